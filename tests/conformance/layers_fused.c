/* Random chains of nodes that a back end may do in one step. */
#include "conformance/kinds.h"
#include "ir/emit.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/move.h"
#include "ir/ops/unary.h"

#define WEIGHT_SCALE (1.0F / 128)

/* A 2-D convolution whose results are about as large as its inputs. */
static isn_tensor *emit_conv(test_layer *layer, isn_tensor *x, int32_t kernel, int32_t groups,
                             int32_t outputs) {
    isn_graph *graph = layer->graph;
    if (graph->status != ISONN_OK)
        return x;
    isn_conv_attrs attrs;
    isn_op_default_attrs(ISN_OP_CONV, &attrs);
    attrs.groups = groups;
    attrs.window.padding = ISN_PADDING_SAME;
    attrs.window.stride[0] = attrs.window.stride[1] = kernel > 1 ? layer_int(layer, 1, 2) : 1;
    layer_clamp(layer, &attrs.clamp.min, &attrs.clamp.max);
    const int64_t inputs = x->shape.dim[3] / groups;
    const float size = 1 / sqrtf((float)(kernel * kernel * inputs));
    const bool is_float = layer->type == ISONN_FLOAT32;
    isn_tensor *filter = isn_graph_add_tensor(graph, layer->type);
    const float scale = layer_scale(layer, WEIGHT_SCALE * size);
    const int32_t zero_point = layer->type == ISONN_UINT8 ? layer_int(layer, 110, 140) : 0;
    if (!is_float)
        isn_tensor_set_quant(graph, filter, &scale, &zero_point, 1, 0);
    layer_constant(layer, filter, ISN_SHAPE(outputs, kernel, kernel, inputs));
    for (size_t i = 0; is_float && i < isn_tensor_elements(filter); i++)
        ((float *)filter->data)[i] *= size;
    isn_tensor *bias =
        layer_constant(layer, isn_graph_add_tensor(graph, is_float ? ISONN_FLOAT32 : ISONN_INT32),
                       ISN_SHAPE(outputs));
    return isn_emit(graph, ISN_OP_CONV, &attrs, ISN_TENSORS(x, filter, bias),
                    layer_tensor(layer, 1.0F / 24));
}

static isn_tensor *picture(test_layer *layer, int32_t longest, int32_t channels) {
    const int32_t batch = layer_int(layer, 1, 2);
    const int32_t height = layer_int(layer, 1, longest);
    return layer_activations(layer,
                             ISN_SHAPE(batch, height, layer_int(layer, 1, longest), channels));
}

static isn_tensor *emit_plain(test_layer *layer, isn_op op, isn_tensor *a, isn_tensor *b) {
    return isn_emit(layer->graph, op, NULL, (isn_tensor *[]){a, b}, b ? 2 : 1,
                    layer_tensor(layer, 1.0F / 32));
}

static isn_tensor *emit_residual(test_layer *layer, isn_tensor *y) {
    const isn_op op =
        layer->type != ISONN_FLOAT32 && layer_one_in(layer, 2) ? ISN_OP_SUB : ISN_OP_ADD;
    isn_tensor *other = layer_activations(layer, y->shape);
    return layer_one_in(layer, 2) ? emit_plain(layer, op, y, other)
                                  : emit_plain(layer, op, other, y);
}

static void build_separable(test_layer *layer) {
    const int32_t channels = 4 * layer_int(layer, 1, layer_one_in(layer, 2) ? 10 : 150);
    isn_tensor *x = picture(layer, channels > 40 ? 7 : 15, channels);
    x = emit_conv(layer, x, layer_one_in(layer, 4) ? 5 : 3, channels, channels);
    x = emit_conv(layer, x, 1, 1, layer_channels(layer, 100));
    if (layer_one_in(layer, 2))
        emit_residual(layer, x);
}

/* An inverted residual block, up to the next one's widening layer. */
static void build_bottleneck(test_layer *layer) {
    const int32_t channels = 4 * layer_int(layer, 1, layer_one_in(layer, 2) ? 10 : 150);
    isn_tensor *x =
        emit_conv(layer, picture(layer, channels > 40 ? 7 : 25, channels), 3, channels, channels);
    x = emit_conv(layer, x, 1, 1, 4 * layer_int(layer, 1, 40));
    if (layer_one_in(layer, 2))
        x = emit_residual(layer, x);
    emit_conv(layer, x, 1, 1, 4 * layer_int(layer, 1, channels > 40 ? 300 : 20));
    if (layer_one_in(layer, 2))
        emit_plain(layer, ISN_OP_ABS, x, NULL);
}

static void build_ending(test_layer *layer) {
    isn_tensor *y = emit_conv(layer, picture(layer, 6, 16), 1, 1, layer_channels(layer, 24));
    if (layer_one_in(layer, 2))
        y = emit_residual(layer, y);
    const int32_t choice = layer_int(layer, 0, layer->type == ISONN_FLOAT32 ? 1 : 3);
    if (choice == 0)
        y = emit_plain(layer, ISN_OP_HARD_SWISH, y, NULL);
    else if (choice == 1)
        y = emit_plain(layer, ISN_OP_MUL, emit_plain(layer, ISN_OP_LOGISTIC, y, NULL), y);
    else if (choice == 2)
        y = emit_plain(layer, ISN_OP_SUB,
                       layer_constant(layer, layer_tensor(layer, 1.0F / 64), ISN_SHAPE(1)), y);
    if (choice == 3)
        isn_emit(layer->graph, ISN_OP_DEQUANTIZE, NULL, &y, 1, NULL);
    else if (layer_one_in(layer, 3))
        emit_residual(layer, y);
}

/* An integer network with float32 at its ends. Its integers stay exact when float16 is allowed. */
static void build_real_ends(test_layer *layer) {
    layer->type = ISONN_FLOAT32;
    isn_tensor *x = picture(layer, 6, 16);
    layer->type = ISONN_INT8;
    x = emit_conv(layer, emit_plain(layer, ISN_OP_QUANTIZE, x, NULL), 1, 1, 16);
    emit_plain(layer, ISN_OP_ABS, x, NULL);
    x = isn_emit(layer->graph, ISN_OP_DEQUANTIZE, NULL, &x, 1, NULL);
    isn_emit(layer->graph, ISN_OP_LOGISTIC, NULL, &x, 1, NULL);
}

/* Two binary nodes whose other inputs broadcast, and perhaps an activation. */
static void build_chain(test_layer *layer) {
    static const isn_op ops[] = {ISN_OP_ADD, ISN_OP_SUB, ISN_OP_MUL, ISN_OP_MAXIMUM};
    layer->type = ISONN_FLOAT32;
    isn_tensor *y = picture(layer, 6, layer_channels(layer, 24));
    for (int link = 0; link < 2; link++) {
        isn_shape shape = y->shape;
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dim[axis] = layer_one_in(layer, 3) ? 1 : shape.dim[axis];
        isn_tensor *other = layer_one_in(layer, 6) ? y : layer_activations(layer, shape);
        const isn_op op = ops[layer_int(layer, 0, 3)];
        y = layer_one_in(layer, 2) ? emit_plain(layer, op, y, other)
                                   : emit_plain(layer, op, other, y);
    }
    if (layer_one_in(layer, 2))
        emit_plain(layer, ISN_OP_HARD_SWISH, y, NULL);
    else if (layer_one_in(layer, 2))
        isn_emit(layer->graph, ISN_OP_CLAMP, &(isn_clamp_attrs){{-1, 0.5F}}, &y, 1, NULL);
}

/* One result has two readers, and both of theirs are needed. */
static void build_branches(test_layer *layer) {
    isn_tensor *shared = emit_conv(layer, picture(layer, 6, 16), 1, 1, 16);
    isn_tensor *left = emit_conv(layer, shared, 1, 1, 16);
    isn_tensor *right = emit_conv(layer, shared, 1, 1, 16);
    emit_plain(layer, ISN_OP_ADD, emit_plain(layer, ISN_OP_ADD, left, right), shared);
    emit_plain(layer, ISN_OP_MAXIMUM, shared, left);
}

/* How ONNX models begin. */
static void build_planes(test_layer *layer) {
    const int32_t channels = layer_int(layer, 1, 3);
    const int32_t height = layer_int(layer, 2, 20);
    isn_tensor *x =
        layer_activations(layer, ISN_SHAPE(2, channels, height, layer_int(layer, 2, 20)));
    const isn_transpose_attrs attrs = {4, {0, 2, 3, 1}};
    x = isn_emit(layer->graph, ISN_OP_TRANSPOSE, &attrs, &x, 1, NULL);
    emit_conv(layer, x, 2 * layer_int(layer, 0, 3) + 1, 1, layer_channels(layer, 40));
}

/* Several of the largest tiles in each direction, with ragged edges. */
static void build_large_conv(test_layer *layer) {
    const int32_t channels = 16 * layer_int(layer, 1, 4);
    isn_tensor *x = layer_activations(layer, ISN_SHAPE(1, 19, layer_int(layer, 14, 22), channels));
    emit_conv(layer, x, layer_one_in(layer, 2) ? 1 : 3, 1, 4 * layer_int(layer, 33, 40));
}

/* The middle of a residual block, for which there are fast methods in float. */
static void build_residual_conv(test_layer *layer) {
    layer->type = ISONN_FLOAT32;
    isn_tensor *x = picture(layer, 14, 4 * layer_int(layer, 1, 12));
    x = emit_conv(layer, x, 3, 1, 4 * layer_int(layer, 1, 12));
    if (layer_one_in(layer, 2))
        emit_residual(layer, x);
}

const test_layer_kind fused_layer_kinds[] = {
    {"separable", build_separable},
    {"bottleneck", build_bottleneck},
    {"ending", build_ending},
    {"real_ends", build_real_ends},
    {"chain", build_chain},
    {"branches", build_branches},
    {"planes", build_planes},
    {"large_conv", build_large_conv},
    {"residual_conv", build_residual_conv},
    {0},
};
