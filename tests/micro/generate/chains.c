#include "micro/generate/kinds.h"

#include "base/checked.h"
#include "ir/compose.h"
#include "ir/emit.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/pool.h"

#define ACTIVATION_SCALE (1.0F / 32)

static isn_window random_window(test_layer *layer, bool keeps_size) {
    isn_window window = ISN_DEFAULT_WINDOW;
    window.padding = layer_one_in(layer, 2) ? ISN_PADDING_SAME : ISN_PADDING_SAME_LOWER;
    for (int axis = 0; axis < 2; axis++) {
        window.stride[axis] = !keeps_size && layer_one_in(layer, 4) ? layer_int(layer, 2, 3) : 1;
        window.dilation[axis] = layer_one_in(layer, 6) ? 2 : 1;
    }
    return window;
}

/* With 0 channels it is depthwise. */
static isn_tensor *convolve(test_layer *layer, isn_tensor *x, int32_t channels, bool keeps_size) {
    const int64_t inputs = isn_tensor_dim(x, -1);
    const int32_t size = layer_one_in(layer, 2) ? 3 : 1;
    const int32_t height = layer_one_in(layer, 4) ? layer_int(layer, 1, 4) : size;
    const isn_shape shape =
        ISN_SHAPE(channels ? channels : inputs, height, size, channels ? inputs : 1);
    isn_conv_attrs attrs = {random_window(layer, keeps_size)};
    layer_clamp(layer, &attrs.clamp.min, &attrs.clamp.max);
    isn_tensor *filter = isn_graph_add_tensor(layer->graph, layer->type);
    const float scale = layer_scale(layer, 0.012F / sqrtf((float)isn_shape_product(&shape, 1, 4)));
    if (layer->type != ISONN_FLOAT32)
        isn_tensor_set_quant(layer->graph, filter, &scale,
                             &(int32_t){layer->type == ISONN_UINT8 ? 125 : 0}, 1, 0);
    return isn_emit(layer->graph, ISN_OP_CONV, &attrs,
                    ISN_TENSORS(x, layer_constant(layer, filter, shape)),
                    layer_tensor(layer, ACTIVATION_SCALE));
}

static isn_tensor *pool(test_layer *layer, isn_tensor *x) {
    const isn_pool_attrs attrs = {.window = random_window(layer, false),
                                  .kernel = {layer_int(layer, 1, 3), layer_int(layer, 1, 3), 1},
                                  .clamp = ISN_NO_CLAMP};
    return isn_emit(layer->graph, layer_one_in(layer, 2) ? ISN_OP_MAX_POOL : ISN_OP_AVERAGE_POOL,
                    &attrs, ISN_TENSORS(x), NULL);
}

static isn_tensor *add_block(test_layer *layer, isn_tensor *x) {
    isn_graph *graph = layer->graph;
    const int32_t channels = (int32_t)isn_tensor_dim(x, -1);
    switch (layer_int(layer, 0, 7)) {
    case 0: return convolve(layer, x, 0, false);
    case 1: return layer->type == ISONN_FLOAT32 ? x : pool(layer, x);
    case 2:
        return isn_emit(graph, ISN_OP_LEAKY_RELU, NULL, ISN_TENSORS(x),
                        layer_tensor(layer, ACTIVATION_SCALE));
    case 3:
        return isn_emit_concat(graph, ISN_TENSORS(x, convolve(layer, x, 3, true)), -1,
                               layer_tensor(layer, ACTIVATION_SCALE));
    case 4:
    case 5: {
        isn_tensor *wide = convolve(layer, x, layer_channels(layer, 40), true);
        isn_tensor *branch = convolve(layer, convolve(layer, wide, 0, true), channels, true);
        return isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(x, branch),
                        layer_tensor(layer, ACTIVATION_SCALE));
    }
    default: return convolve(layer, x, layer_channels(layer, 40), false);
    }
}

static void build_chain(test_layer *layer) {
    isn_tensor *x =
        layer_activations(layer, ISN_SHAPE(1, layer_int(layer, 9, 28), layer_int(layer, 1, 9),
                                           layer_int(layer, 1, 4)));
    x = convolve(layer, x, layer_channels(layer, 40), false);
    for (int32_t blocks = layer_int(layer, 2, 5); blocks > 0; blocks--)
        x = add_block(layer, x);
    convolve(layer, x, layer_int(layer, 1, 4), false);
}

const test_layer_kind chain_kinds[] = {
    {"chain", build_chain},
    {0},
};
