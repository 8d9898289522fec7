/* The launch that convolutions and matrix products come down to. */
#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/weighted.h"

#include <stdio.h>

static bool reads_one_pixel(const isn_cl_axis *axis) {
    return axis->kernel_size.divisor == 1 && axis->stride == 1 && axis->pad == 0 &&
           (int32_t)axis->output.divisor == axis->input;
}

/* The most bytes of depth that are always contiguous and aligned in x. */
static int unit_bytes(const isn_cl_backend *backend, const isn_cl_gemm *params,
                      size_t element_bytes) {
    const size_t steps = params->channels.divisor | params->x_pixel_stride | params->x_group_stride;
    size_t bytes = element_bytes;
    while (bytes < ISN_CL_VECTOR_BYTES && steps * element_bytes % (2 * bytes) == 0)
        bytes *= 2;
    const bool is_worth_a_build = backend->specializes || bytes == ISN_CL_VECTOR_BYTES;
    return (int)(params->x_channel_stride == 1 && is_worth_a_build ? bytes : element_bytes);
}

static void add_launch(isn_cl_lowering *lowering, int format, const isn_cl_gemm *params,
                       const isn_cl_product *product, const isn_cl_ending *ending) {
    const isn_cl_deferred *first = product->depthwise;
    const isn_cl_weights *weights = &product->weights;
    if (!first) {
        isn_cl_add_launch(lowering, format, params, sizeof *params,
                          ISN_CL_OPERANDS(product->x, weights->packed, weights->channels,
                                          ending->addend, ending->table, ending->y));
        return;
    }
    const isn_cl_separable both = {*params, first->params};
    isn_cl_add_launch(lowering, format, &both, sizeof both,
                      ISN_CL_OPERANDS(first->x, weights->packed, weights->channels, ending->addend,
                                      ending->table, ending->y, first->weights.packed,
                                      first->weights.channels));
    isn_cl_define_depthwise(lowering, &first->params);
}

/* A matrix product is a convolution over a picture of one row. */
isn_cl_product isn_cl_dense_product(size_t groups, size_t rows, size_t columns, size_t depth) {
    const isn_window_axis one = {.input = 1, .output = 1, .kernel = 1, .stride = 1, .dilation = 1};
    isn_window_axis along = one;
    along.input = along.output = (int32_t)rows;
    return (isn_cl_product){.params = {.rows = (uint32_t)rows,
                                       .columns = (uint32_t)columns,
                                       .height = isn_cl_axis_of(&one),
                                       .width = isn_cl_axis_of(&along),
                                       .channels = isn_cl_divide_by(depth),
                                       .x_pixel_stride = (uint32_t)depth,
                                       .x_channel_stride = 1,
                                       .x_group_stride = (uint32_t)(rows * depth),
                                       .y_pixel_stride = (uint32_t)columns,
                                       .y_group_stride = (uint32_t)(rows * columns)},
                            .groups = groups};
}

isn_cl_gemm isn_cl_gemm_of(const isn_cl_backend *backend, const isn_node *node,
                           const isn_cl_product *product) {
    const isn_tensor *x = node->inputs[0];
    const isn_cl_weights *weights = &product->weights;
    const int format = isn_cl_format(backend, x->type);
    const size_t element_bytes = isn_cl_element_bytes(backend, x->type);
    isn_cl_gemm params = product->params;
    params.depth = params.height.kernel_size.divisor * params.width.kernel_size.divisor *
                   params.channels.divisor;
    params.vectors = (uint32_t)isn_divide_up(params.depth * element_bytes, ISN_CL_VECTOR_BYTES);
    params.padded_columns = (uint32_t)weights->padded_columns;
    params.channel_group_stride = params.padded_columns / 4;
    params.weight_group_stride = params.channel_group_stride * (uint32_t)weights->padded_words;
    const uint32_t zero = (uint32_t)isn_tensor_zero_point(x, 0);
    params.x_zero = format == ISN_CL_BYTE ? (uint8_t)zero * 0x01010101U : (uint16_t)zero * 0x10001U;
    params.x_flip = (uint32_t)isn_cl_flip_of(x->type) * 0x01010101U;
    return params;
}

void isn_cl_add_product(isn_cl_lowering *lowering, const isn_node *node,
                        const isn_cl_product *product) {
    const isn_cl_ending ending =
        isn_cl_end_layer(lowering, node, product->clamp, product->params.columns);
    isn_cl_launch_product(lowering, node, product, &ending);
}

void isn_cl_launch_product(isn_cl_lowering *lowering, const isn_node *node,
                           const isn_cl_product *product, const isn_cl_ending *ending) {
    const isn_tensor *x = node->inputs[0];
    const isn_cl_weights *weights = &product->weights;
    const int format = isn_cl_format(lowering->backend, x->type);
    const size_t element_bytes = isn_cl_element_bytes(lowering->backend, x->type);
    isn_cl_gemm params = isn_cl_gemm_of(lowering->backend, node, product);
    params.finish = ending->params;
    if (product->depthwise && isn_cl_add_bottleneck(lowering, node, product, &params, ending))
        return;

    add_launch(lowering, format, &params, product, ending);
    isn_cl_define_ending(lowering, ending);
    isn_cl_specialize(lowering, "HAS_PAIRS", params.finish.is_aligned && params.columns % 8 == 0);
    isn_cl_define(lowering, "UNIT_BYTES",
                  product->depthwise ? ISN_CL_VECTOR_BYTES
                                     : unit_bytes(lowering->backend, &params, element_bytes));
    isn_cl_define(lowering, "HAS_WEIGHT_ZERO", weights->has_zero_points);
    isn_cl_specialize(lowering, "HAS_PHASES", params.phases.divisor > 0);
    isn_cl_specialize(lowering, "IS_POINTWISE",
                      reads_one_pixel(&params.height) && reads_one_pixel(&params.width) &&
                          params.x_channel_stride == 1);
    lowering->launch->shape_size = offsetof(isn_cl_gemm, x_zero);
    (void)snprintf(lowering->launch->label, sizeof lowering->launch->label,
                   "product %zu x %u x %u x %u", product->groups, params.rows, params.columns,
                   params.depth);
    isn_cl_add_tiles(lowering,
                     &(isn_cl_product_shape){format, product->groups, params.rows, params.columns,
                                             params.vectors, product->depthwise != NULL});
}
