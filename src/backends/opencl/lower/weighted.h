/* What convolutions and matrix products share: their weights, their endings and their launches. */
#ifndef ISN_BACKENDS_OPENCL_LOWER_WEIGHTED_H
#define ISN_BACKENDS_OPENCL_LOWER_WEIGHTED_H

#include "backends/opencl/lower/lowering.h"

/* ---- weights.c ---- */

typedef struct isn_cl_filter_axis {
    size_t taps;
    /* Of a transposed convolution, which becomes `stride` phases that each have some of the taps.
     * Otherwise 0. */
    size_t stride, dilation;
} isn_cl_filter_axis;

/* Where a node's weights lie in its input 1. Compared as bytes, so all fields are of one type. */
typedef struct isn_cl_filter {
    size_t format; /* of x */
    size_t is_depthwise;
    size_t groups, columns, channels; /* the last two are those of one group */
    isn_cl_filter_axis height, width;
    size_t group_stride, column_stride, tap_stride, channel_stride;
} isn_cl_filter;

typedef struct isn_cl_weights {
    isn_cl_value *packed, *channels;
    size_t padded_columns, padded_words;
    bool has_zero_points; /* which the kernel must multiply by the sums of x */
} isn_cl_weights;

/* Whether the kernels take the node's types. Weights that are not known must be x's kind. */
bool isn_cl_accepts_weighted(const isn_cl_backend *backend, const isn_node *node, bool is_known);

/* How many taps one phase has along the axis. */
size_t isn_cl_packed_taps(const isn_cl_filter_axis *axis);

isn_cl_weights isn_cl_pack_known(isn_cl_lowering *lowering, const isn_node *node,
                                 const isn_cl_filter *filter);
/* Adds a launch that packs `b`, which holds the filter's groups one after another. */
isn_cl_weights isn_cl_pack_on_device(isn_cl_lowering *lowering, const isn_node *node,
                                     const isn_cl_filter *filter, isn_cl_value *b);

/* From an output channel's sum to y's steps. */
isn_cl_rescale isn_cl_channel_rescale(const isn_node *node, size_t channel);

/* ---- ending.c ---- */

/* What a launch does with its sums, which includes the work of the nodes fused into it. */
typedef struct isn_cl_ending {
    isn_cl_finish params;
    int activation;
    isn_cl_value *addend, *table, *y;
    const isn_tensor *result; /* whose value is `y` */
} isn_cl_ending;

/* `columns` is the number of output channels in one group. The first of these fuses nothing. */
isn_cl_finish isn_cl_finish_of(const isn_node *node, isn_clamp clamp, size_t columns);
isn_cl_ending isn_cl_end_layer(isn_cl_lowering *lowering, const isn_node *node, isn_clamp clamp,
                               size_t columns);
/* Sets the latest launch's macros for the ending. */
void isn_cl_define_ending(isn_cl_lowering *lowering, const isn_cl_ending *ending);

/* ---- gemm.c ---- */

/* A depthwise convolution whose launch is left to the pointwise one that follows it. */
typedef struct isn_cl_deferred {
    isn_cl_depthwise params;
    isn_cl_value *x;
    isn_cl_weights weights;
} isn_cl_deferred;

typedef struct isn_cl_product {
    isn_cl_gemm params; /* but for what follows from the other fields */
    size_t groups;
    isn_cl_value *x;
    isn_cl_weights weights;
    isn_clamp clamp;
    const isn_cl_deferred *depthwise; /* in place of `x`; or NULL */
} isn_cl_product;

void isn_cl_add_product(isn_cl_lowering *lowering, const isn_node *node,
                        const isn_cl_product *product);

/* The same, with an ending of the caller's own. */
void isn_cl_launch_product(isn_cl_lowering *lowering, const isn_node *node,
                           const isn_cl_product *product, const isn_cl_ending *ending);

/* The parameters whole, but for their finish. */
isn_cl_gemm isn_cl_gemm_of(const isn_cl_backend *backend, const isn_node *node,
                           const isn_cl_product *product);

/* `groups` products of dense matrices: all of the parameters that follow from their sizes. */
isn_cl_product isn_cl_dense_product(size_t groups, size_t rows, size_t columns, size_t depth);

/* ---- winograd.c ---- */

/* If Winograd's method suits the convolution, adds its launches. */
bool isn_cl_add_winograd(isn_cl_lowering *lowering, const isn_node *node);

/* ---- conv.c ---- */

/* Whether the node is a convolution of one group, in which a pixel depends on x's own alone. */
bool isn_cl_is_pointwise(const isn_node *node);
/* Packs the weights, and leaves x to the caller. A depthwise convolution gets no parameters. */
isn_cl_product isn_cl_conv_product(isn_cl_lowering *lowering, const isn_node *node);

/* ---- bottleneck.c ---- */

/* If a second pointwise convolution can share the launch of a separable pair, adds that launch. */
bool isn_cl_add_bottleneck(isn_cl_lowering *lowering, const isn_node *node,
                           const isn_cl_product *product, const isn_cl_gemm *params,
                           const isn_cl_ending *ending);

/* ---- depthwise.c ---- */

/* Takes x, the weights and the clamp from `product`. Returns NULL once it has added a launch; or
 * fills `deferred`, and returns the pointwise convolution that is to do the work. */
const isn_node *isn_cl_add_depthwise(isn_cl_lowering *lowering, const isn_node *node,
                                     const isn_cl_product *product, isn_cl_deferred *deferred);
/* Sets the latest launch's macros for the window. Returns whether its loops are unrolled. */
bool isn_cl_define_depthwise(isn_cl_lowering *lowering, const isn_cl_depthwise *params);

/* ---- tiles.c ---- */

typedef struct isn_cl_product_shape {
    int format;
    size_t groups, rows, columns, vectors;
    bool is_separable;
} isn_cl_product_shape;

bool isn_cl_has_tile(const isn_cl_backend *backend, const isn_cl_product_shape *shape);
/* Adds the variants that suit the product to the latest launch. */
void isn_cl_add_tiles(isn_cl_lowering *lowering, const isn_cl_product_shape *shape);

#endif
