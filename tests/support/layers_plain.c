/* Random layers without weights. */
#include "base/checked.h"
#include "ir/emit.h"
#include "ir/ops/binary.h"
#include "ir/ops/index.h"
#include "ir/ops/move.h"
#include "ir/ops/normalize.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "support/layers.h"

#define PICK(layer, choices) ((choices)[layer_int(layer, 0, ISN_COUNT_OF(choices) - 1)])

static isn_shape random_shape(test_layer *layer) {
    isn_shape shape = {.rank = layer_int(layer, 1, 5)};
    const int longest = layer_int(layer, 0, shape.rank - 1);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dim[axis] = layer_int(layer, 1, 4);
    shape.dim[longest] = layer_int(layer, 1, 21);
    shape.dim[shape.rank - 1] = layer_channels(layer, 150);
    return shape;
}

static isn_shape random_image(test_layer *layer, int32_t least) {
    isn_shape shape = {4, {layer_int(layer, 1, 2)}};
    for (int axis = 1; axis <= 2; axis++)
        shape.dim[axis] = least + layer_int(layer, 0, 8);
    shape.dim[3] = layer_channels(layer, 90);
    return shape;
}

static void build_binary(test_layer *layer) {
    static const isn_op ops[] = {ISN_OP_ADD, ISN_OP_ADD,     ISN_OP_SUB,
                                 ISN_OP_MUL, ISN_OP_PRELU,   ISN_OP_SQUARED_DIFFERENCE,
                                 ISN_OP_DIV, ISN_OP_MINIMUM, ISN_OP_MAXIMUM};
    const isn_op op =
        ops[layer_int(layer, 0, layer->type == ISONN_FLOAT32 ? ISN_COUNT_OF(ops) - 1 : 5)];
    isn_shape shapes[2];
    shapes[0] = shapes[1] = random_shape(layer);
    for (int axis = layer_one_in(layer, 2) ? shapes[0].rank : 0; axis < shapes[0].rank; axis++)
        if (layer_one_in(layer, 2))
            shapes[layer_int(layer, 0, 1)].dim[axis] = 1;
    isn_arithmetic_attrs attrs = {0};
    layer_clamp(layer, &attrs.clamp.min, &attrs.clamp.max);
    isn_tensor *a = layer_activations(layer, shapes[0]);
    isn_tensor *b = layer_activations(layer, shapes[1]);
    isn_emit(layer->graph, op, &attrs, ISN_TENSORS(a, b), layer_tensor(layer, 1.0F / 32));
}

/* Every pair of bytes. */
static void build_whole_add(test_layer *layer) {
    layer->type = layer->type == ISONN_FLOAT32 ? ISONN_INT8 : layer->type;
    isn_tensor *inputs[2];
    for (int i = 0; i < 2; i++) {
        inputs[i] = layer_tensor(layer, layer_one_in(layer, 4) ? 0.1F : 0.02F);
        uint8_t *bytes =
            (uint8_t *)layer_constant(layer, inputs[i], i ? ISN_SHAPE(256) : ISN_SHAPE(256, 1))
                ->data;
        for (int value = 0; value < 256; value++)
            bytes[value] = (uint8_t)value;
    }
    isn_arithmetic_attrs attrs = {0};
    layer_clamp(layer, &attrs.clamp.min, &attrs.clamp.max);
    isn_emit(layer->graph, layer_one_in(layer, 3) ? ISN_OP_SUB : ISN_OP_ADD, &attrs, inputs, 2,
             layer_tensor(layer, 0.03F));
}

static void build_unary(test_layer *layer) {
    static const isn_op ops[] = {ISN_OP_ABS,        ISN_OP_NEG,      ISN_OP_ROUND, ISN_OP_SQUARE,
                                 ISN_OP_SQRT,       ISN_OP_RSQRT,    ISN_OP_EXP,   ISN_OP_LOG,
                                 ISN_OP_TANH,       ISN_OP_LOGISTIC, ISN_OP_ERF,   ISN_OP_CLAMP,
                                 ISN_OP_LEAKY_RELU, ISN_OP_ELU,      ISN_OP_GELU,  ISN_OP_GELU_TANH,
                                 ISN_OP_HARD_SWISH};
    const isn_op op = PICK(layer, ops);
    isn_tensor *x = layer_activations(layer, random_shape(layer));
    isn_tensor *y = isn_emit(layer->graph, op, NULL, &x, 1, layer_tensor(layer, 1.0F / 64));
    if (op == ISN_OP_LOGISTIC && layer_one_in(layer, 2))
        isn_emit(layer->graph, ISN_OP_MUL, NULL, ISN_TENSORS(x, y), layer_tensor(layer, 1.0F / 64));
}

/* The sine or cosine of angles both small and huge, perhaps squared. */
static void build_wave(test_layer *layer) {
    static const float factors[] = {1, 30, 5000, 1e9F};
    isn_graph *graph = layer->graph;
    layer->type = ISONN_FLOAT32;
    isn_tensor *x = layer_activations(layer, random_shape(layer));
    isn_tensor *factor = isn_emit_scalar(graph, ISONN_FLOAT32, PICK(layer, factors));
    x = isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(x, factor), NULL);
    x = isn_emit(graph, layer_one_in(layer, 2) ? ISN_OP_SIN : ISN_OP_COS, NULL, &x, 1, NULL);
    if (layer_one_in(layer, 4))
        isn_emit(graph, ISN_OP_POW, NULL, ISN_TENSORS(x, isn_emit_scalar(graph, ISONN_FLOAT32, 2)),
                 NULL);
}

static void build_convert(test_layer *layer) {
    const bool from_float = layer->type == ISONN_FLOAT32;
    isn_tensor *x = layer_activations(layer, random_shape(layer));
    layer->type = !from_float && layer_one_in(layer, 2) ? ISONN_FLOAT32
                  : layer_one_in(layer, 2)              ? ISONN_INT8
                                                        : ISONN_UINT8;
    const isn_op op = layer->type == ISONN_FLOAT32 ? ISN_OP_DEQUANTIZE : ISN_OP_QUANTIZE;
    isn_tensor *y = layer_tensor(layer, 1.0F / 64);
    isn_emit(layer->graph, layer_one_in(layer, 5) ? ISN_OP_CAST : op, NULL, &x, 1, y);
}

static void build_pool(test_layer *layer) {
    const isn_op op = layer_one_in(layer, 2) ? ISN_OP_MAX_POOL : ISN_OP_AVERAGE_POOL;
    isn_pool_attrs attrs;
    isn_op_default_attrs(op, &attrs);
    attrs.window.padding = layer_int(layer, ISN_PADDING_EXPLICIT, ISN_PADDING_SAME_LOWER);
    attrs.ceil_mode = layer_one_in(layer, 4);
    attrs.count_padding = layer_one_in(layer, 4);
    for (int i = 0; i < 2; i++) {
        attrs.kernel[i] = layer_int(layer, 1, 4);
        attrs.window.stride[i] = layer_int(layer, 1, 3);
        attrs.window.dilation[i] = layer_one_in(layer, 6) ? 2 : 1;
        attrs.window.pad_before[i] = layer_int(layer, 0, attrs.kernel[i] - 1);
        attrs.window.pad_after[i] = layer_int(layer, 0, attrs.kernel[i] - 1);
    }
    layer_clamp(layer, &attrs.clamp.min, &attrs.clamp.max);
    isn_emit(layer->graph, op, &attrs,
             ISN_TENSORS(layer_activations(layer, random_image(layer, 7))), NULL);
}

static void build_reduce(test_layer *layer) {
    static const isn_op ops[] = {ISN_OP_SUM,        ISN_OP_MEAN,       ISN_OP_MEAN,
                                 ISN_OP_REDUCE_MAX, ISN_OP_REDUCE_MIN, ISN_OP_ARG_MAX,
                                 ISN_OP_ARG_MIN};
    const isn_op op = PICK(layer, ops);
    isn_tensor *x = layer_activations(layer, random_shape(layer));
    const bool is_arg = op == ISN_OP_ARG_MAX || op == ISN_OP_ARG_MIN;
    const int64_t axes[2] = {layer_one_in(layer, 2) ? -1 : layer_int(layer, 0, x->shape.rank - 1),
                             layer_int(layer, 0, x->shape.rank - 1)};
    isn_tensor *y = op == ISN_OP_SUM || op == ISN_OP_MEAN
                        ? layer_tensor(layer, op == ISN_OP_SUM ? 0.1F : 0.01F)
                        : NULL;
    isn_emit(layer->graph, op, NULL,
             ISN_TENSORS(x, isn_emit_integers(layer->graph, axes,
                                              is_arg ? 1 : (size_t)layer_int(layer, 1, 2))),
             y);
}

static void build_softmax(test_layer *layer) {
    const bool is_log = layer->type == ISONN_FLOAT32 && layer_one_in(layer, 3);
    isn_tensor *x = layer_input(layer, layer_tensor(layer, layer_one_in(layer, 2) ? 0.1F : 0.02F),
                                random_shape(layer));
    isn_tensor *y = isn_graph_add_tensor(layer->graph, layer->type);
    const int32_t zero_point = (int32_t)isn_type_min(layer->type);
    if (layer->type != ISONN_FLOAT32)
        isn_tensor_set_quant(layer->graph, y, &(float){1.0F / 256}, &zero_point, 1, 0);
    const isn_softmax_attrs attrs = {layer_one_in(layer, 5) ? 0 : -1,
                                     layer_one_in(layer, 2) ? 1 : 7.5F};
    isn_emit(layer->graph, is_log ? ISN_OP_LOG_SOFTMAX : ISN_OP_SOFTMAX, &attrs, &x, 1, y);
}

static void build_norm(test_layer *layer) {
    layer->type = ISONN_FLOAT32;
    isn_tensor *inputs[3] = {layer_activations(layer, random_shape(layer))};
    for (int i = 1; i < 3; i++)
        if (!layer_one_in(layer, 4))
            inputs[i] = layer_constant(layer, layer_tensor(layer, 1),
                                       ISN_SHAPE(isn_tensor_dim(inputs[0], -1)));
    const isn_norm_attrs attrs = {-1, 1e-3F};
    isn_emit(layer->graph, layer_one_in(layer, 3) ? ISN_OP_RMS_NORM : ISN_OP_LAYER_NORM, &attrs,
             inputs, 3, NULL);
}

static void build_resize(test_layer *layer) {
    isn_resize_attrs attrs;
    isn_op_default_attrs(ISN_OP_RESIZE, &attrs);
    attrs.mode = layer_one_in(layer, 3) ? ISN_RESIZE_NEAREST : ISN_RESIZE_LINEAR;
    attrs.coordinates = layer_int(layer, ISN_COORDINATES_HALF_PIXEL, ISN_COORDINATES_ALIGN_CORNERS);
    attrs.axis_count = 2;
    attrs.axes[0] = 1;
    attrs.axes[1] = 2;
    const int64_t sizes[2] = {layer_int(layer, 1, 13), layer_int(layer, 1, 13)};
    isn_tensor *x = layer_activations(layer, random_image(layer, 1));
    isn_emit(layer->graph, ISN_OP_RESIZE, &attrs,
             ISN_TENSORS(x, isn_emit_integers(layer->graph, sizes, 2)), NULL);
}

static void build_transpose(test_layer *layer) {
    isn_tensor *x = layer_activations(layer, random_shape(layer));
    isn_transpose_attrs attrs = {.rank = x->shape.rank};
    for (int i = 0; i < attrs.rank; i++) {
        const int other = layer_int(layer, 0, i);
        attrs.permutation[i] = attrs.permutation[other];
        attrs.permutation[other] = i;
    }
    isn_emit(layer->graph, ISN_OP_TRANSPOSE, &attrs, &x, 1, NULL);
}

static void build_concat(test_layer *layer) {
    isn_shape shape = random_shape(layer);
    const isn_join_attrs attrs = {layer_int(layer, 0, shape.rank - 1)};
    isn_tensor *y = layer_tensor(layer, 1.0F / 64);
    isn_tensor *inputs[3];
    const size_t count = (size_t)layer_int(layer, 1, 3);
    for (size_t i = 0; i < count; i++) {
        shape.dim[attrs.axis] = layer_int(layer, 1, 9);
        inputs[i] = layer_one_in(layer, 2)
                        ? layer_activations(layer, shape)
                        : layer_input(layer, isn_emit_tensor_like(layer->graph, y), shape);
    }
    isn_emit(layer->graph, ISN_OP_CONCAT, &attrs, inputs, count, y);
}

static void build_split(test_layer *layer) {
    isn_shape shape = random_shape(layer);
    const isn_join_attrs attrs = {layer_int(layer, 0, shape.rank - 1)};
    const int64_t sizes[2] = {layer_int(layer, 1, 9), layer_int(layer, 1, 9)};
    shape.dim[attrs.axis] = sizes[0] + sizes[1];
    isn_graph *graph = layer->graph;
    isn_tensor *x = layer_activations(layer, shape);
    isn_graph_add_node(graph, ISN_OP_SPLIT, &attrs,
                       ISN_TENSORS(x, isn_emit_integers(graph, sizes, 2)),
                       ISN_TENSORS(isn_emit_tensor_like(graph, x), isn_emit_tensor_like(graph, x)));
}

static void build_slice(test_layer *layer) {
    isn_graph *graph = layer->graph;
    isn_tensor *x = layer_activations(layer, random_shape(layer));
    int64_t lists[4][ISONN_MAX_RANK]; /* starts, ends, axes, steps */
    for (int axis = 0; axis < x->shape.rank; axis++) {
        lists[3][axis] =
            layer_one_in(layer, 2) ? 1 : 3 * layer_int(layer, 0, 1) - layer_int(layer, 1, 2);
        lists[0][axis] =
            layer_one_in(layer, 2) ? 0 : layer_int(layer, 0, (int32_t)x->shape.dim[axis] - 1);
        lists[1][axis] = lists[3][axis] > 0 ? lists[0][axis] + layer_int(layer, 1, 99) : INT32_MIN;
        lists[2][axis] = axis;
    }
    isn_tensor *inputs[5] = {x};
    for (int i = 0; i < 4; i++)
        inputs[1 + i] = isn_emit_integers(graph, lists[i], (size_t)x->shape.rank);
    isn_emit(graph, ISN_OP_SLICE, NULL, inputs, 5, NULL);
}

static void build_pad(test_layer *layer) {
    isn_tensor *x = layer_activations(layer, random_image(layer, 2));
    const isn_pad_attrs attrs = {layer_one_in(layer, 2)
                                     ? ISN_PAD_CONSTANT
                                     : layer_int(layer, ISN_PAD_REFLECT, ISN_PAD_WRAP)};
    int64_t amounts[8];
    for (size_t i = 0; i < ISN_COUNT_OF(amounts); i++)
        amounts[i] = i % 4 == 0 || layer_one_in(layer, 2) ? 0 : layer_int(layer, 1, 3);
    isn_tensor *value =
        layer_one_in(layer, 2)
            ? layer_constant(layer, isn_emit_tensor_like(layer->graph, x), ISN_SHAPE(1))
            : NULL;
    isn_emit(layer->graph, ISN_OP_PAD, &attrs,
             ISN_TENSORS(x, isn_emit_integers(layer->graph, amounts, 8), value), NULL);
}

static void build_repeat(test_layer *layer) {
    const bool is_tile = layer_one_in(layer, 2);
    isn_shape shape = random_shape(layer);
    int64_t list[ISONN_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++) {
        list[axis] = is_tile ? layer_int(layer, 1, 2) : shape.dim[axis];
        shape.dim[axis] = layer_one_in(layer, 2) ? 1 : shape.dim[axis];
    }
    isn_tensor *x = layer_activations(layer, shape);
    isn_emit(layer->graph, is_tile ? ISN_OP_TILE : ISN_OP_BROADCAST, NULL,
             ISN_TENSORS(x, isn_emit_integers(layer->graph, list, (size_t)shape.rank)), NULL);
}

static void build_gather(test_layer *layer) {
    isn_tensor *x = layer_activations(layer, random_shape(layer));
    const isn_gather_attrs attrs = {layer_int(layer, 0, x->shape.rank - 1), 0, true};
    const int32_t length = (int32_t)x->shape.dim[attrs.axis];
    int64_t indices[7];
    for (size_t i = 0; i < ISN_COUNT_OF(indices); i++)
        indices[i] = layer_int(layer, -length, length - 1);
    isn_emit(
        layer->graph, ISN_OP_GATHER, &attrs,
        ISN_TENSORS(x, isn_emit_integers(layer->graph, indices, (size_t)layer_int(layer, 1, 7))),
        NULL);
}

/* Arithmetic, pools and conversions of int16, and functions of enough of it to repay a table. */
static void build_plain_int16(test_layer *layer) {
    static const isn_op functions[] = {ISN_OP_LOGISTIC, ISN_OP_TANH, ISN_OP_LEAKY_RELU,
                                       ISN_OP_QUANTIZE};
    static const isn_op binaries[] = {ISN_OP_ADD, ISN_OP_SUB, ISN_OP_MUL, ISN_OP_MINIMUM,
                                      ISN_OP_MAXIMUM};
    isn_graph *graph = layer->graph;
    layer->type = ISONN_INT16;
    const int32_t kind = layer_int(layer, 0, 15);
    if (kind < 3) {
        build_pool(layer);
        return;
    }
    isn_shape shape = kind == 3 ? ISN_SHAPE(layer_int(layer, 8192, 8300)) : random_shape(layer);
    isn_tensor *x = layer_input(layer, layer_tensor(layer, 1.0F / 4096), shape);
    if (kind == 3) {
        isn_tensor *y = isn_graph_add_tensor(graph, ISONN_INT16);
        isn_tensor_set_quant(graph, y, &(float){1.0F / 32768}, NULL, 1, 0);
        isn_emit(graph, PICK(layer, functions), NULL, &x, 1, y);
    } else if (kind < 6) {
        x = isn_emit(graph, ISN_OP_DEQUANTIZE, NULL, &x, 1,
                     isn_graph_add_tensor(graph, ISONN_FLOAT32));
        isn_emit(graph, ISN_OP_QUANTIZE, NULL, &x, 1, layer_tensor(layer, 1.0F / 2048));
    } else {
        const isn_op op = PICK(layer, binaries);
        const bool chooses = op == ISN_OP_MINIMUM || op == ISN_OP_MAXIMUM;
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dim[axis] = layer_one_in(layer, 4) ? 1 : shape.dim[axis];
        isn_tensor *other = layer_tensor(layer, 1.0F / 4096);
        isn_tensor *y = layer_tensor(layer, op == ISN_OP_MUL ? 1.0F / 512 : 1.0F / 2048);
        if (chooses)
            other->quant = y->quant = x->quant;
        isn_arithmetic_attrs attrs = {0};
        layer_clamp(layer, &attrs.clamp.min, &attrs.clamp.max);
        isn_tensor *inputs[] = {x, x};
        inputs[layer_int(layer, 0, 1)] = layer_input(layer, other, shape);
        isn_emit(graph, op, &attrs, inputs, 2, y);
    }
}

const test_layer_kind plain_layer_kinds[] = {
    {"binary", build_binary},
    {"whole_add", build_whole_add},
    {"unary", build_unary},
    {"wave", build_wave},
    {"convert", build_convert},
    {"pool", build_pool},
    {"reduce", build_reduce},
    {"plain_int16", build_plain_int16},
    {"softmax", build_softmax},
    {"norm", build_norm},
    {"resize", build_resize},
    {"transpose", build_transpose},
    {"concat", build_concat},
    {"split", build_split},
    {"slice", build_slice},
    {"pad", build_pad},
    {"repeat", build_repeat},
    {"gather", build_gather},
    {0},
};
