/* A convolution, a fully connected layer or a matrix product, seen as one kind of thing. */
#ifndef ISN_CODEGEN_PRODUCT_H
#define ISN_CODEGEN_PRODUCT_H

#include "codegen/fields.h"

typedef struct isn_product {
    const isn_tensor *x, *weights, *bias, *y;
    isn_place input, output;
    isn_place live_weights; /* if they are not constants: [outputs][depth] */
    isn_plane plane;
    size_t groups;
    bool is_transposed;
    size_t group_stride, output_stride, tap_stride, input_stride; /* in the constant weights */
    isn_clamp clamp;
    int32_t input_quantization;
} isn_product;

static inline size_t isn_product_taps(const isn_product *product) {
    return (size_t)product->plane.height.kernel * (size_t)product->plane.width.kernel;
}

static inline size_t isn_product_depth(const isn_product *product) {
    return isn_product_taps(product) * (product->plane.input_channels / product->groups);
}

/* Where the weight of an output channel at [tap][input of the group] lies. */
static inline size_t isn_product_index(const isn_product *product, size_t channel, size_t k) {
    const size_t inputs = product->plane.input_channels / product->groups;
    const size_t outputs = product->plane.output_channels / product->groups;
    return channel / outputs * product->group_stride + channel % outputs * product->output_stride +
           k / inputs * product->tap_stride + k % inputs * product->input_stride;
}

/* Which of the weights' scales and zero points goes with an output channel. */
static inline size_t isn_product_scale_index(const isn_product *product, size_t channel) {
    return channel % ISN_MAX(product->weights->quant.count, 1);
}

/* Whether the tiled kernels can do it; and the layer that they then make. */
bool isn_product_is_tiled(const isn_node *node, const isn_product *product);
void isn_add_tiled_product(isn_unit *unit, const isn_product *product);

/* The same two for a transposed convolution, which becomes several tiled layers. */
bool isn_product_has_phases(const isn_node *node, const isn_product *product);
void isn_add_phases(isn_unit *unit, const isn_product *product);

/* Rearranges [channels][depth] weights for the target's isn_row_sums(). NULL if memory ran out. */
const int8_t *isn_pack_rows(isn_unit *unit, const int8_t *rows, size_t channels, size_t depth);

#endif
