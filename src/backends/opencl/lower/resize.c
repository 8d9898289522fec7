#include "ir/ops/resize.h"

#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/operators.h"

_Static_assert(sizeof(isn_resize_tap) == sizeof(isn_cl_resize_tap) &&
                   offsetof(isn_resize_tap, fraction) == offsetof(isn_cl_resize_tap, fraction),
               "the kernel reads the IR's taps as they are");

static bool is_nearest(const isn_node *node) {
    return ((const isn_resize_attrs *)node->attrs)->mode == ISN_RESIZE_NEAREST;
}

static bool uses_doubles(const isn_node *node) {
    return !isn_type_is_float(node->inputs[0]->type) && !is_nearest(node) &&
           node->rounding != ISONN_ROUND_DOUBLE;
}

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    const int format = isn_cl_format(backend, node->inputs[0]->type);
    return isn_resize_is_plain(node) && (!uses_doubles(node) || backend->device->has_doubles) &&
           (isn_cl_is_real(format) || format == ISN_CL_BYTE || format == ISN_CL_SHORT);
}

static int32_t interpolation_of(const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const int64_t *to = node->outputs[0]->shape.dim;
    if (is_nearest(node))
        return ISN_CL_NEAREST;
    /* An axis that grows goes last. */
    if (uses_doubles(node))
        return to[1] > x->shape.dim[1] && to[2] <= x->shape.dim[2] ? ISN_CL_LINEAR_ACROSS_FIRST
                                                                   : ISN_CL_LINEAR_DOWN_FIRST;
    return x->type == ISONN_INT8 || x->type == ISONN_INT16 ? ISN_CL_LINEAR_FIXED : ISN_CL_LINEAR;
}

/* Replaces an axis's taps with those of the reference's filter, which weighs edges twice. */
static void weigh_taps(const isn_node *node, int index, isn_resize_tap *taps, double *weights) {
    const isn_resize_axis axis = isn_resize_axis_of(node, index);
    const bool is_unchanged = axis.input == axis.output && axis.scale == 1;
    const bool excludes = ((const isn_resize_attrs *)node->attrs)->exclude_outside;
    for (int32_t i = 0; i < axis.output; i++) {
        const double source = is_unchanged ? (double)i : isn_resize_source(node, &axis, i);
        for (int side = 0; side < 2; side++) {
            const int64_t tap = (int64_t)floor(source) + side;
            const int64_t inside = isn_clamp_i64(tap, 0, axis.input - 1);
            *(side ? &taps[i].high : &taps[i].low) = (int32_t)inside;
            *weights++ = excludes && inside != tap ? 0 : 1 - fabs((double)tap - source);
        }
    }
}

static isn_cl_value *upload_weights(isn_cl_lowering *lowering, const isn_node *node,
                                    isn_resize_tap *taps) {
    const size_t height = (size_t)node->outputs[0]->shape.dim[1];
    const size_t count = 2 * (height + (size_t)node->outputs[0]->shape.dim[2]);
    double *weights = isn_cl_allocate(lowering, count, sizeof *weights);
    if (!weights)
        return NULL;
    weigh_taps(node, 1, taps, weights);
    weigh_taps(node, 2, taps + height, weights + 2 * height);
    isn_cl_value *value = isn_cl_upload(lowering, weights, count * sizeof *weights);
    isn_cl_release(lowering, weights);
    return value;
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
    isn_cl_value *weights = uses_doubles(node) ? upload_weights(lowering, node, taps) : NULL;
    isn_cl_value *table = isn_cl_upload(lowering, taps, (height + width) * sizeof *taps);
    isn_cl_release(lowering, taps);

    const size_t quads = isn_divide_up(channels, 4);
    const isn_cl_resize params = {(uint32_t)(isn_tensor_elements(y) / channels * quads),
                                  (uint32_t)channels,
                                  (uint32_t)x->shape.dim[1],
                                  (uint32_t)x->shape.dim[2],
                                  isn_cl_divide_by(quads),
                                  isn_cl_divide_by(height),
                                  isn_cl_divide_by(width),
                                  interpolation_of(node),
                                  isn_cl_flip_of(x->type)};
    isn_cl_add_launch(
        lowering, isn_cl_format(lowering->backend, x->type), &params, sizeof params,
        ISN_CL_OPERANDS(isn_cl_input(lowering, x), table, weights, isn_cl_output(lowering, y)));
    isn_cl_define(lowering, "USES_DOUBLES", uses_doubles(node));
    isn_cl_run_items(lowering, "resize", params.count, 1);
}

const isn_cl_operator isn_cl_resizing = {accepts, lower};
