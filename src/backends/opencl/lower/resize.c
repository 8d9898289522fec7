#include "ir/ops/resize.h"

#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/operators.h"

_Static_assert(sizeof(isn_resize_tap) == sizeof(isn_cl_resize_tap) &&
                   offsetof(isn_resize_tap, fraction) == offsetof(isn_cl_resize_tap, fraction),
               "the kernel reads the IR's taps as they are");

static bool is_nearest(const isn_node *node) {
    return ((const isn_resize_attrs *)node->attrs)->mode == ISN_RESIZE_NEAREST;
}

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    const int format = isn_cl_format(backend, node->inputs[0]->type);
    const bool is_exact = is_nearest(node) || node->rounding == ISONN_ROUND_DOUBLE;
    return isn_resize_is_plain(node) &&
           (isn_cl_is_real(format) ||
            ((format == ISN_CL_BYTE || format == ISN_CL_SHORT) && is_exact));
}

static void lower(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const size_t height = (size_t)y->shape.dim[1];
    const size_t width = (size_t)y->shape.dim[2];
    const size_t channels = (size_t)y->shape.dim[3];
    isn_resize_tap *taps = isn_cl_allocate(lowering, height + width, sizeof *taps);
    if (!taps)
        return;
    isn_resize_taps(node, 1, taps);
    isn_resize_taps(node, 2, taps + height);
    isn_cl_value *table = isn_cl_upload(lowering, taps, (height + width) * sizeof *taps);
    isn_cl_release(lowering, taps);

    const size_t quads = isn_divide_up(channels, 4);
    const bool is_fixed = x->type == ISONN_INT8 || x->type == ISONN_INT16;
    const isn_cl_resize params = {(uint32_t)(isn_tensor_elements(y) / channels * quads),
                                  (uint32_t)channels,
                                  (uint32_t)x->shape.dim[1],
                                  (uint32_t)x->shape.dim[2],
                                  isn_cl_divide_by(quads),
                                  isn_cl_divide_by(height),
                                  isn_cl_divide_by(width),
                                  is_nearest(node) ? ISN_CL_NEAREST
                                  : is_fixed       ? ISN_CL_LINEAR_FIXED
                                                   : ISN_CL_LINEAR,
                                  isn_cl_flip_of(x->type)};
    isn_cl_add_launch(
        lowering, isn_cl_format(lowering->backend, x->type), &params, sizeof params,
        ISN_CL_OPERANDS(isn_cl_input(lowering, x), table, isn_cl_output(lowering, y)));
    isn_cl_run_items(lowering, "resize", params.count, 1);
}

const isn_cl_operator isn_cl_resizing = {accepts, lower};
