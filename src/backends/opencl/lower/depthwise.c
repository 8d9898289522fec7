/* Depthwise convolutions: alone, or inside the launch of the pointwise one that follows. */
#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/weighted.h"
#include "ir/ops/conv.h"

#include <stdio.h>

#define GROUP_SIZE 128
#define MAX_UNROLLED_TAPS 49
/* Up to here a launch costs more than the work that sharing one repeats. */
#define SEPARABLE_ELEMENTS_PER_UNIT 4096
#define MAX_SEPARABLE_COLUMNS 512

bool isn_cl_define_depthwise(isn_cl_lowering *lowering, const isn_cl_depthwise *params) {
    const isn_cl_axis *height = &params->height;
    const isn_cl_axis *width = &params->width;
    isn_cl_specialize(lowering, "IS_CONTIGUOUS",
                      params->multiplier.divisor == 1 && params->channels % 4 == 0);
    if (!lowering->backend->specializes || height->dilation > 1 || width->dilation > 1 ||
        height->kernel_size.divisor * width->kernel_size.divisor > MAX_UNROLLED_TAPS ||
        height->stride > 2 || width->stride > 2)
        return false;
    isn_cl_define(lowering, "KERNEL_HEIGHT", (int)height->kernel_size.divisor);
    isn_cl_define(lowering, "KERNEL_WIDTH", (int)width->kernel_size.divisor);
    isn_cl_define(lowering, "STRIDE_HEIGHT", height->stride);
    isn_cl_define(lowering, "STRIDE_WIDTH", width->stride);
    return true;
}

static void add_tiles(isn_cl_lowering *lowering, const isn_cl_depthwise *params, bool is_unrolled) {
    static const struct { unsigned height, width; } tiles[] = {{1, 1}, {2, 2}, {4, 2}};
    const size_t height = params->height.output.divisor;
    const size_t width = params->width.output.divisor;
    const size_t group_size = ISN_MIN(lowering->backend->device->group_size, GROUP_SIZE);
    for (size_t i = 0; i < (is_unrolled ? ISN_COUNT_OF(tiles) : 1); i++) {
        if (tiles[i].height > height || tiles[i].width > width)
            continue;
        const size_t items = (size_t)params->batch * params->quads.divisor *
                             isn_divide_up(height, tiles[i].height) *
                             isn_divide_up(width, tiles[i].width);
        isn_cl_variant variant = {"depthwise", .groups = {isn_divide_up(items, group_size), 1},
                                  .group_size = group_size};
        (void)snprintf(variant.name, sizeof variant.name, "depthwise-%ux%u", tiles[i].height,
                       tiles[i].width);
        (void)snprintf(variant.options, sizeof variant.options,
                       " -DITEMS=%zu -DTILE_HEIGHT=%u -DTILE_WIDTH=%u", group_size, tiles[i].height,
                       tiles[i].width);
        isn_cl_add_variant(lowering, &variant);
    }
}

static const isn_node *pointwise_after(const isn_cl_lowering *lowering, const isn_node *node) {
    const isn_cl_backend *backend = lowering->backend;
    const isn_tensor *y = node->outputs[0];
    const isn_node *next = isn_cl_sole_user(lowering, y);
    const size_t elements = isn_tensor_elements(y);
    if (!backend->specializes || !next || !isn_cl_is_pointwise(next) || next->inputs[0] != y ||
        next->rounding != node->rounding || y->type != node->inputs[0]->type ||
        ((const isn_conv_attrs *)next->attrs)->input_quantization != ISN_INPUT_STAYS_FLOAT ||
        elements > (size_t)backend->device->info.compute_units * SEPARABLE_ELEMENTS_PER_UNIT)
        return NULL;
    const isn_conv_geometry geometry = isn_conv_geometry_of(next);
    const size_t channels = (size_t)geometry.window.input_channels;
    const isn_cl_product_shape shape = {
        isn_cl_format(backend, y->type),
        1,
        elements / channels,
        (size_t)geometry.window.output_channels,
        isn_divide_up(channels * isn_cl_element_bytes(backend, y->type), ISN_CL_VECTOR_BYTES),
        true};
    return channels % 4 == 0 && shape.columns <= MAX_SEPARABLE_COLUMNS &&
                   shape.format != ISN_CL_SHORT && next->outputs[0]->type == y->type &&
                   isn_cl_has_tile(backend, &shape)
               ? next
               : NULL;
}

const isn_node *isn_cl_add_depthwise(isn_cl_lowering *lowering, const isn_node *node,
                                     const isn_cl_product *product, isn_cl_deferred *deferred) {
    const isn_tensor *x = node->inputs[0];
    const isn_window_geometry window = isn_conv_geometry_of(node).window;
    const size_t channels = (size_t)window.output_channels;
    isn_cl_depthwise params = {(uint32_t)window.batch,
                               (uint32_t)window.input_channels,
                               (uint32_t)channels,
                               isn_cl_divide_by(isn_divide_up(channels, 4)),
                               isn_cl_divide_by(channels / (size_t)window.input_channels),
                               isn_cl_axis_of(&window.height),
                               isn_cl_axis_of(&window.width),
                               isn_tensor_zero_point(x, 0) - isn_cl_flip_of(x->type),
                               isn_cl_flip_of(x->type),
                               isn_cl_finish_of(node, product->clamp, channels)};
    const isn_node *pointwise = pointwise_after(lowering, node);
    if (pointwise) {
        *deferred = (isn_cl_deferred){params, product->x, product->weights};
        isn_cl_assign(lowering, node->outputs[0], NULL);
        return pointwise;
    }
    const isn_cl_ending ending = isn_cl_end_layer(lowering, node, product->clamp, channels);
    params.finish = ending.params;
    isn_cl_add_launch(lowering, isn_cl_format(lowering->backend, x->type), &params, sizeof params,
                      ISN_CL_OPERANDS(product->x, product->weights.packed,
                                      product->weights.channels, ending.addend, ending.table,
                                      ending.y));
    isn_cl_define_ending(lowering, &ending);
    lowering->launch->shape_size = offsetof(isn_cl_depthwise, x_zero);
    (void)snprintf(lowering->launch->label, sizeof lowering->launch->label,
                   "depthwise %d x %d x %d x %zu", window.batch, window.height.output,
                   window.width.output, channels);
    add_tiles(lowering, &params, isn_cl_define_depthwise(lowering, &params));
    return NULL;
}
