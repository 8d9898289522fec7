/* A layer: any node that sums products of an input and weights, described as a convolution. */
#ifndef ISN_BACKENDS_CPU_LAYER_H
#define ISN_BACKENDS_CPU_LAYER_H

#include "backends/cpu/lowering.h"
#include "ir/ops/clamp.h"
#include "ir/ops/weighted.h"
#include "kernels/conv.h"
#include "kernels/pack.h"

typedef struct isn_layer {
    const isn_node *node; /* its inputs are x, the weights and perhaps a bias */
    isn_weight_view view;
    bool
        groups_are_batches; /* the groups are matrices of a batch, and share the channels' scales */
    isn_clamp clamp;

    size_t batch;
    isn_axis depth, height, width;
    size_t pixel_elements, input_elements;
    const size_t *group_inputs; /* as isn_patches has them */
    size_t output_stride, group_stride;
    isn_slot input, output, addend;
} isn_layer;

/* A one-pixel window over `rows` pixels. */
#define ISN_POINTWISE_AXIS(rows) ((isn_axis){(int32_t)(rows), (int32_t)(rows), 1, 1, 1, 0})

/* Whether there are kernels for the node's types. Only float32 and 8-bit weights may be computed.
 */
bool isn_layer_is_supported(const isn_node *node, size_t channels,
                            isn_input_quantization input_quantization);

/* Sets the input and output slots to the node's tensors. A float layer that an ADD follows takes
 * that over, if `may_add`: then the addend, the output and the clamp are the ADD's. */
void isn_layer_connect(isn_lowering *lowering, isn_layer *layer, bool may_add);

/* Lowers a layer as a matrix product. */
isonn_status isn_lower_product(isn_lowering *lowering, const isn_layer *layer);

/* For a layer with no addend, whose input has one channel for each of its output channels. */
bool isn_depthwise_is_suitable(const isn_layer *layer);
isonn_status isn_lower_depthwise(isn_lowering *lowering, const isn_layer *layer);

#endif
