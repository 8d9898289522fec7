/* Random blocks of mobile networks, whose usual shapes and scales have kernels of their own. */
#include "ir/emit.h"
#include "ir/ops/conv.h"
#include "support/layers.h"

typedef struct mobile_conv {
    int32_t kernel, stride, dilation, groups, outputs;
} mobile_conv;

/* A convolution whose results are about as large as its inputs. */
static isn_tensor *emit_conv(test_layer *layer, isn_tensor *x, mobile_conv conv) {
    isn_graph *graph = layer->graph;
    isn_conv_attrs attrs;
    isn_op_default_attrs(ISN_OP_CONV, &attrs);
    attrs.groups = conv.groups;
    attrs.window.padding = layer_one_in(layer, 2) ? ISN_PADDING_SAME : ISN_PADDING_SAME_LOWER;
    attrs.window.stride[0] = attrs.window.stride[1] = conv.stride;
    attrs.window.dilation[0] = attrs.window.dilation[1] = conv.dilation;
    layer_clamp(layer, &attrs.clamp.min, &attrs.clamp.max);
    const int64_t inputs = x->shape.dim[3] / conv.groups;
    const float size = 1 / sqrtf((float)(inputs * conv.kernel * conv.kernel));
    const bool is_float = layer->type == ISONN_FLOAT32;
    isn_tensor *filter = isn_graph_add_tensor(graph, layer->type);
    float *scales = ISN_REGION_NEW(&graph->region, float, (size_t)conv.outputs);
    for (int32_t i = 0; i < conv.outputs; i++)
        scales[i] = layer_scale(layer, size / 128);
    if (layer->type == ISONN_INT8)
        isn_tensor_set_quant(graph, filter, scales, NULL, (size_t)conv.outputs, 0);
    else if (!is_float)
        isn_tensor_set_quant(graph, filter, scales, &(int32_t){layer_int(layer, 100, 150)}, 1, 0);
    layer_constant(layer, filter, ISN_SHAPE(conv.outputs, conv.kernel, conv.kernel, inputs));
    for (size_t i = 0; is_float && i < isn_tensor_elements(filter); i++)
        ((float *)filter->data)[i] *= size;
    isn_tensor *bias =
        layer_constant(layer, isn_graph_add_tensor(graph, is_float ? ISONN_FLOAT32 : ISONN_INT32),
                       ISN_SHAPE(conv.outputs));
    isn_tensor *y = layer_tensor(layer, 1.0F / 24);
    if (!is_float && attrs.clamp.min == 0 && layer_one_in(layer, 2))
        isn_tensor_set_quant(graph, y, &(float){1.0F / 64},
                             &(int32_t){(int32_t)isn_type_min(layer->type)}, 1, 0);
    return isn_emit(graph, ISN_OP_CONV, &attrs, ISN_TENSORS(x, filter, bias), y);
}

static int32_t some_channels(test_layer *layer, int32_t most) {
    return layer_one_in(layer, 4) ? layer_int(layer, 2, most) : 8 * layer_int(layer, 1, most / 8);
}

/* Perhaps a widening or first layer, a depthwise one, and perhaps a narrowing one with an ADD. */
static void build_block(test_layer *layer) {
    const int32_t channels = some_channels(layer, 88);
    const bool widens = !layer_one_in(layer, 3);
    const bool is_first = widens && layer_one_in(layer, 2);
    const int32_t batch = layer_one_in(layer, 4) ? 2 : 1;
    const int32_t height = layer_int(layer, 1, 24 / batch);
    const int32_t width = layer_int(layer, 1, channels > 40 ? 6 : 15);
    const int32_t inputs = is_first ? layer_int(layer, 1, 4) : widens ? 8 : channels;
    isn_tensor *input = layer_activations(layer, ISN_SHAPE(batch, height, width, inputs));
    isn_tensor *x = input;
    if (widens)
        x = emit_conv(
            layer, x,
            (mobile_conv){is_first ? 3 : 1, is_first ? layer_int(layer, 1, 2) : 1, 1, 1, channels});
    const int32_t kernel = layer_one_in(layer, 6) ? 5 : 3;
    const int32_t dilation = layer_one_in(layer, 6) ? 2 : 1;
    x = emit_conv(layer, x,
                  (mobile_conv){kernel, layer_int(layer, 1, 2), dilation, channels, channels});
    if (layer_one_in(layer, 4))
        return;
    x = emit_conv(layer, x,
                  (mobile_conv){1, 1, 1, 1, layer_one_in(layer, 2) ? 8 : some_channels(layer, 32)});
    if (layer_one_in(layer, 2))
        return;
    isn_tensor *addend =
        isn_shape_equal(&x->shape, &input->shape) ? input : layer_activations(layer, x->shape);
    isn_emit(layer->graph, ISN_OP_ADD, NULL, ISN_TENSORS(addend, x), layer_tensor(layer, 0.05F));
}

/* Dense layers of few channels, as in a small ResNet. */
static void build_narrow(test_layer *layer) {
    const int32_t batch = layer_int(layer, 1, 2);
    const int32_t height = layer_int(layer, 1, 20 / batch);
    const int32_t stride = layer_int(layer, 1, 2);
    const int32_t width =
        layer_one_in(layer, 3) ? layer_int(layer, 1, 12) : stride * 4 * layer_int(layer, 1, 4);
    const int32_t kernel = layer_one_in(layer, 2) ? 3 : layer_int(layer, 2, 5);
    const int32_t inputs = kernel == 4 ? layer_int(layer, 1, 5) : 4 * layer_int(layer, 1, 4);
    isn_tensor *x = layer_activations(layer, ISN_SHAPE(batch, height, width, inputs));
    const int32_t outputs = layer_one_in(layer, 4) ? 64 : some_channels(layer, 32);
    emit_conv(layer, x, (mobile_conv){kernel, stride, 1, 1, outputs});
}

const test_layer_kind mobile_layer_kinds[] = {
    {"block", build_block},
    {"narrow", build_narrow},
    {0},
};
