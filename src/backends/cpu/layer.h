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
    isn_input_quantization input_quantization;

    size_t batch;
    isn_axis depth, height, width;
    size_t pixel_elements, input_elements;
    const size_t *group_inputs; /* as isn_patches has them */
    size_t output_stride, group_stride;
    isn_slot input, output, addend;
} isn_layer;

/* Whether its products are of floats. Those of a dynamic-range layer are of bytes. */
static inline bool isn_layer_is_float(const isn_layer *layer) {
    return isn_cpu_is_f32(layer->node->inputs[0]) &&
           layer->input_quantization == ISN_INPUT_STAYS_FLOAT;
}

/* Whether it has at most two spatial axes. */
static inline bool isn_layer_is_planar(const isn_layer *layer) {
    return layer->depth.input == 1 && layer->depth.output == 1 && layer->depth.kernel == 1 &&
           layer->depth.pad == 0;
}

static inline bool isn_axis_is_pointwise(isn_axis axis) {
    return axis.kernel == 1 && axis.pad == 0 && axis.input == axis.output &&
           (axis.stride == 1 || axis.output == 1);
}

/* A spatial axis that a layer does not have. The rows of a matrix are its batch. */
#define ISN_POINT_AXIS ((isn_axis){1, 1, 1, 1, 1, 0})

/* [rows, depth] times weights that are [channels, depth], or [depth, channels] if `is_transposed`.
 */
isn_layer isn_matrix_layer(const isn_node *node, size_t rows, size_t depth, size_t channels,
                           bool is_transposed);

static inline size_t isn_layer_pixels(const isn_layer *layer) {
    return layer->batch * (size_t)layer->depth.output * (size_t)layer->height.output *
           (size_t)layer->width.output;
}

/* The node of a layer that is only part of a real node's work. It gives plain sums, and is no part
 * of any graph. Of `x`, only the type and quantization count. */
typedef struct isn_stand_in {
    isn_node node;
    isn_tensor *tensors[4], sums;
} isn_stand_in;

const isn_node *isn_stand_in_node(isn_stand_in *stand_in, const isn_node *like, isn_tensor *x,
                                  isn_tensor *weights, isn_tensor *bias);

/* Whether there are kernels for the node's types. Only float32 and 8-bit weights may be computed.
 */
bool isn_layer_is_supported(const isn_node *node, size_t channels);

/* Sets the input and output slots to the node's tensors. A float layer that an ADD follows takes
 * that over, if `may_add`: then the addend, the output and the clamp are the ADD's. */
void isn_layer_connect(isn_lowering *lowering, isn_layer *layer, bool may_add);
/* The same without the input. */
void isn_layer_connect_output(isn_lowering *lowering, isn_layer *layer, bool may_add);

/* Quantizes a dynamic-range layer's input, each batch entry by its own range, and makes the result
 * its input: as int8 with `scales` to read, or if that is NULL as the floats that those stand for.
 */
isonn_status isn_layer_quantize_input(isn_lowering *lowering, isn_layer *layer, isn_slot *scales);

/* Gives a float layer an input that holds its padding, unless it has none. A negative padding,
 * which only a phase of a transposed convolution has, skips the first positions. */
isonn_status isn_layer_pad_input(isn_lowering *lowering, isn_layer *layer);

/* Lowers a layer as a matrix product. */
isonn_status isn_lower_product(isn_lowering *lowering, const isn_layer *layer);

typedef isonn_status isn_layer_lowerer(isn_lowering *lowering, const isn_layer *layer);

/* Layers with int16 activations are lowered as two of bytes or, if they fit, as two of floats. */
bool isn_wide_layer_is_supported(const isn_node *node, size_t channels);
bool isn_wide_layer_fits_floats(const isn_layer *layer);
isonn_status isn_lower_wide(isn_lowering *lowering, const isn_layer *layer, bool as_floats,
                            isn_layer_lowerer *lower);

/* The size of the Winograd tile that suits the layer, or 0 if none does. */
size_t isn_winograd_tile(const isn_lowering *lowering, const isn_layer *layer);
isonn_status isn_lower_winograd(isn_lowering *lowering, const isn_layer *layer, size_t tile);

/* For a layer with no addend, whose input has one channel for each of its output channels. */
bool isn_depthwise_is_suitable(const isn_layer *layer);
isonn_status isn_lower_depthwise(isn_lowering *lowering, const isn_layer *layer);

#endif
