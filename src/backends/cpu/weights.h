/* Reading a layer's constants, and keeping what is packed from them. */
#ifndef ISN_BACKENDS_CPU_WEIGHTS_H
#define ISN_BACKENDS_CPU_WEIGHTS_H

#include "backends/cpu/layer.h"

typedef enum isn_packing {
    ISN_PACKING_PANELS,
    ISN_PACKING_DEPTHWISE,
    ISN_PACKING_WINOGRAD
} isn_packing;

/* Whatever a layer's kernel needs that follows from its weights, bias and quantization. */
typedef struct isn_packed {
    size_t variant; /* set before the packer is called */
    void *data;     /* NULL if the weights or bias are computed as the model runs */
    size_t bytes;
    const isn_dot_kernels *dots; /* that byte panels are for */
    isn_spills spills;
    isn_dequant dequant;
    isn_requant requant;
    const int32_t *weight_offsets;
    const void *patch_ones;
    size_t taps;
} isn_packed;

/* Fills a zeroed isn_packed, with memory from `region`. */
typedef isonn_status isn_packer(const isn_cpu *cpu, const isn_layer *layer, isn_region *region,
                                isn_packed *packed);

/* Packs, unless the back end already has this layer in this packing and variant. */
isonn_status isn_packed_weights(isn_lowering *lowering, const isn_layer *layer, isn_packing packing,
                                size_t variant, isn_packer *packer, const isn_packed **packed);

/* Gives `packed` count * size bytes, which are not zeroed. */
isonn_status isn_packed_allocate(isn_region *region, size_t count, size_t size, isn_packed *packed);

bool isn_layer_is_constant(const isn_layer *layer);

/* The index of a channel's scale and bias. */
static inline size_t isn_layer_channel(const isn_layer *layer, size_t group, size_t channel) {
    return layer->groups_are_batches ? channel : group * layer->view.channels + channel;
}

/* The weights as float32, int8 or uint8, at any alignment: the tensor's own data, or a copy in
 * `region`. With `as_floats`, quantized weights become their real values. NULL if memory runs out.
 */
const void *isn_plain_weights(const isn_tensor *weights, bool as_floats, isn_region *region);

/* The element of the weights for value `k` of a channel's patch. */
size_t isn_weight_index(const isn_weight_view *view, size_t group, size_t channel, size_t k);

/* The requantization of an 8-bit layer, with `padded_channels` lanes for each run of `channels`. */
isonn_status isn_layer_requant(const isn_cpu *cpu, const isn_layer *layer, size_t channels,
                               size_t padded_channels, isn_region *region, isn_requant *requant);

/* An element of constant integer weights. */
static inline int32_t isn_stored_weight(const isn_tensor *weights, size_t index) {
    return weights->type == ISONN_INT8
               ? ((const int8_t *)weights->data)[index]
               : (int32_t)isn_load_integer(weights->type, weights->data, index);
}

#endif
