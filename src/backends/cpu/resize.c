/* Nearest and bilinear resizing of images. */
#include "ir/ops/resize.h"

#include "backends/cpu/lowering.h"
#include "kernels/resize.h"

_Static_assert(ISN_FIXED_FRACTION_BITS == ISN_RESIZE_FRACTION_BITS,
               "the kernel takes the IR's taps");

static bool is_nearest(const isn_node *node) {
    return ((const isn_resize_attrs *)node->attrs)->mode == ISN_RESIZE_NEAREST;
}

static bool supports_resize(const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    for (size_t i = 1; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->data)
            return false;
    if (!isn_resize_is_plain(node))
        return false;
    if (is_nearest(node))
        return isn_type_bits(x->type) >= 8;
    return isn_cpu_is_f32(x) || (isn_type_is_8bit(x->type) && node->rounding == ISONN_ROUND_DOUBLE);
}

static const isn_blend *blends_of(isn_lowering *lowering, int axis) {
    const size_t count = (size_t)lowering->node->outputs[0]->shape.dim[axis];
    isn_resize_tap *taps = ISN_REGION_NEW(lowering->region, isn_resize_tap, count);
    isn_blend *blends = ISN_REGION_NEW(lowering->region, isn_blend, count);
    if (!taps || !blends)
        return NULL;
    isn_resize_taps(lowering->node, axis, taps);
    for (size_t i = 0; i < count; i++)
        blends[i] =
            (isn_blend){taps[i].low, taps[i].high, taps[i].fixed_fraction, taps[i].fraction};
    return blends;
}

static isonn_status lower_resize(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const isn_resize_params params = {.lines = blends_of(lowering, 1),
                                      .columns = blends_of(lowering, 2),
                                      .input_height = (size_t)x->shape.dim[1],
                                      .input_width = (size_t)x->shape.dim[2],
                                      .output_height = (size_t)y->shape.dim[1],
                                      .output_width = (size_t)y->shape.dim[2],
                                      .channels = (size_t)x->shape.dim[3] *
                                                  (is_nearest(node) ? isn_type_size(x->type) : 1),
                                      .values = isn_cpu_is_f32(x)       ? ISN_RESIZE_F32
                                                : x->type == ISONN_INT8 ? ISN_RESIZE_I8
                                                                        : ISN_RESIZE_U8};
    if (!params.lines || !params.columns)
        return ISONN_ERROR_MEMORY;
    const size_t rows = (size_t)y->shape.dim[0] * params.output_height;
    const double cycles =
        (double)(params.output_width * (params.channels + 8)) / (is_nearest(node) ? 8 : 2);
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = is_nearest(node) ? "resize_nearest" : "resize_bilinear",
                    .kernel = is_nearest(node) ? isn_resize_nearest_kernel
                                               : lowering->cpu->vectors->resize_bilinear,
                    .params = &params,
                    ISN_SLOTS(isn_cpu_read(lowering, x), isn_cpu_write(lowering, y)),
                    .rows = rows,
                    .grain = isn_cpu_grain(lowering, rows, cycles, 1),
                    .scratch_bytes = is_nearest(node) ? 0 : isn_resize_scratch_bytes(&params)},
        sizeof params);
}

const isn_cpu_op isn_cpu_resize_ops[] = {
    {ISN_OP_RESIZE, supports_resize, lower_resize},
    {0},
};
