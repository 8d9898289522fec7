/* Random layers of the rarer operators and types. */
#include "base/checked.h"
#include "conformance/kinds.h"
#include "ir/emit.h"
#include "ir/ops/attention.h"
#include "ir/ops/conv.h"
#include "ir/ops/index.h"
#include "ir/ops/move.h"
#include "ir/ops/normalize.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"

#define PICK(layer, array)                                                                         \
    (array)[layer_int(layer, 0, (int32_t)(sizeof(array) / sizeof *(array)) - 1)]

static isn_shape picture_shape(test_layer *layer, int32_t channels) {
    const int32_t batch = layer_int(layer, 1, 2);
    const int32_t height = layer_int(layer, 1, 9);
    return ISN_SHAPE(batch, height, layer_int(layer, 1, 9), channels);
}

static isn_tensor *plain_tensor(test_layer *layer, isonn_type type) {
    return isn_graph_add_tensor(layer->graph, type);
}

static isn_tensor *symmetric_tensor(test_layer *layer, isonn_type type, float scale) {
    isn_tensor *tensor = plain_tensor(layer, type);
    isn_tensor_set_quant(layer->graph, tensor, &scale, NULL, 1, 0);
    return tensor;
}

static void build_int16_conv(test_layer *layer) {
    isn_graph *graph = layer->graph;
    const int32_t channels = layer_channels(layer, 24);
    const int32_t groups = layer_one_in(layer, 2) ? channels : 1;
    isn_tensor *x =
        layer_input(layer, symmetric_tensor(layer, ISONN_INT16, layer_scale(layer, 0x1p-14F)),
                    picture_shape(layer, channels));
    isn_tensor *filter =
        layer_constant(layer, symmetric_tensor(layer, ISONN_INT8, layer_scale(layer, 0x1p-9F)),
                       ISN_SHAPE(channels, 3, 3, channels / groups));
    isn_tensor *bias = layer_constant(
        layer, plain_tensor(layer, layer_one_in(layer, 3) ? ISONN_INT32 : ISONN_INT64),
        ISN_SHAPE(channels));
    const isn_conv_attrs attrs = {
        {ISN_PADDING_SAME, {1, 1, 1}, {1, 1, 1}}, groups, .clamp = ISN_NO_CLAMP};
    isn_tensor *y = isn_emit(graph, ISN_OP_CONV, &attrs, ISN_TENSORS(x, filter, bias),
                             symmetric_tensor(layer, ISONN_INT16, layer_scale(layer, 0x1p-13F)));
    if (layer_one_in(layer, 2))
        isn_emit(graph, layer_one_in(layer, 2) ? ISN_OP_SOFTMAX : ISN_OP_LOGISTIC, NULL, &y, 1,
                 symmetric_tensor(layer, ISONN_INT16, 0x1p-15F));
}

static void build_rescaling_pool(test_layer *layer) {
    isn_tensor *x = layer_activations(layer, picture_shape(layer, layer_channels(layer, 40)));
    isn_pool_attrs attrs = {ISN_DEFAULT_WINDOW,
                            {(int32_t)x->shape.dim[1], (int32_t)x->shape.dim[2]},
                            .clamp = ISN_NO_CLAMP};
    attrs.window.padding = layer_one_in(layer, 2) ? ISN_PADDING_SAME : ISN_PADDING_EXPLICIT;
    isn_emit(layer->graph, layer_one_in(layer, 3) ? ISN_OP_MAX_POOL : ISN_OP_AVERAGE_POOL, &attrs,
             &x, 1, layer_tensor(layer, 1.0F / 64));
}

static void build_arg(test_layer *layer) {
    isn_tensor *x = layer_activations(layer, picture_shape(layer, layer_channels(layer, 700)));
    const isn_arg_attrs attrs = {layer_one_in(layer, 2), layer_one_in(layer, 2)};
    isn_tensor *axis = ISN_EMIT_INTEGERS(layer->graph, layer_int(layer, 1, 3));
    const isn_op op = layer_one_in(layer, 2) ? ISN_OP_ARG_MAX : ISN_OP_ARG_MIN;
    isn_emit(layer->graph, op, &attrs, ISN_TENSORS(x, axis),
             plain_tensor(layer, layer_one_in(layer, 2) ? ISONN_INT32 : ISONN_INT64));
}

static void build_choice(test_layer *layer) {
    static const isn_op comparisons[] = {ISN_OP_EQUAL,      ISN_OP_NOT_EQUAL, ISN_OP_LESS,
                                         ISN_OP_LESS_EQUAL, ISN_OP_GREATER,   ISN_OP_GREATER_EQUAL};
    const isn_shape shape = picture_shape(layer, layer_channels(layer, 16));
    isn_tensor *a = layer_activations(layer, shape);
    isn_tensor *b = layer_input(layer, isn_emit_tensor_like(layer->graph, a),
                                ISN_SHAPE(shape.dim[2], layer_one_in(layer, 2) ? 1 : shape.dim[3]));
    isn_tensor *truth =
        isn_emit(layer->graph, PICK(layer, comparisons), NULL, ISN_TENSORS(a, b), NULL);
    isn_emit(layer->graph, ISN_OP_SELECT, NULL, ISN_TENSORS(truth, a, b),
             isn_emit_tensor_like(layer->graph, a));
}

static void build_cast(test_layer *layer) {
    static const isonn_type sources[] = {ISONN_FLOAT32, ISONN_INT8, ISONN_UINT8, ISONN_INT32,
                                         ISONN_INT64};
    static const isonn_type targets[] = {ISONN_FLOAT32, ISONN_FLOAT16, ISONN_UINT8, ISONN_INT16,
                                         ISONN_INT32,   ISONN_INT64,   ISONN_BOOL};
    isn_tensor *x = plain_tensor(layer, PICK(layer, sources));
    layer_input(layer, x, picture_shape(layer, 5));
    if (x->type == ISONN_INT32)
        x = isn_emit(
            layer->graph, ISN_OP_SUB, NULL,
            ISN_TENSORS(x, layer_input(layer, plain_tensor(layer, ISONN_INT32), ISN_SHAPE(5))),
            NULL);
    isn_emit(layer->graph, ISN_OP_CAST, NULL, &x, 1, plain_tensor(layer, PICK(layer, targets)));
}

static void build_other_norm(test_layer *layer) {
    layer->type = ISONN_FLOAT32;
    const int32_t groups = layer_int(layer, 1, 4);
    const int32_t channels = groups * layer_int(layer, 2, 20);
    isn_tensor *x = layer_activations(layer, picture_shape(layer, channels));
    if (layer->seed % 3 == 0) {
        const isn_instance_norm_attrs attrs = {layer_one_in(layer, 2) ? groups : 0, 1e-3F};
        isn_tensor *scale = layer_constant(layer, layer_tensor(layer, 1), ISN_SHAPE(channels));
        isn_tensor *bias = layer_constant(layer, layer_tensor(layer, 1), ISN_SHAPE(channels));
        isn_emit(layer->graph, ISN_OP_INSTANCE_NORM, &attrs, ISN_TENSORS(x, scale, bias), NULL);
    } else if (layer->seed % 3 == 1) {
        isn_emit(layer->graph, ISN_OP_L2_NORM, &(isn_norm_attrs){layer_int(layer, 1, 3), 1e-6F}, &x,
                 1, NULL);
    } else {
        const isn_local_response_attrs attrs = {2, layer_int(layer, 0, 5), 1, 0.3F, 0.75F};
        isn_emit(layer->graph, ISN_OP_LOCAL_RESPONSE_NORM, &attrs, &x, 1, NULL);
    }
}

static void build_quantized_norm(test_layer *layer) {
    static const isn_op ops[] = {ISN_OP_LAYER_NORM, ISN_OP_RMS_NORM, ISN_OP_INSTANCE_NORM,
                                 ISN_OP_L2_NORM, ISN_OP_L2_NORM};
    const isn_op op = PICK(layer, ops);
    layer->type = layer->type == ISONN_FLOAT32 ? ISONN_INT16 : layer->type;
    const int32_t channels = layer_channels(layer, 300);
    isn_tensor *inputs[3] = {layer_activations(layer, picture_shape(layer, channels))};
    if (op == ISN_OP_L2_NORM) {
        isn_tensor *y = plain_tensor(layer, layer->type);
        isn_tensor_set_quant(layer->graph, y, &(float){1.0F / 128},
                             &(int32_t){layer->type == ISONN_UINT8 ? 128 : 0}, 1, 0);
        isn_emit(layer->graph, op, &(isn_norm_attrs){layer_int(layer, 2, 3), 1e-6F}, inputs, 1, y);
        return;
    }
    for (size_t i = 1; i < ISN_COUNT_OF(inputs); i++)
        inputs[i] = layer_constant(layer, layer_tensor(layer, 1.0F / 128), ISN_SHAPE(channels));
    const isn_norm_attrs along_channels = {-1, 1e-3F};
    const isn_instance_norm_attrs by_channel = {0, 1e-3F};
    isn_emit(layer->graph, op,
             op == ISN_OP_INSTANCE_NORM ? (const void *)&by_channel : &along_channels, inputs, 3,
             layer_tensor(layer, 1.0F / 32));
}

static void build_large_transpose(test_layer *layer) {
    const int32_t rows = layer_int(layer, 16, 70);
    isn_tensor *x = layer_activations(layer, ISN_SHAPE(2, rows, 3, layer_int(layer, 16, 70)));
    const isn_transpose_attrs attrs[] = {{4, {0, 3, 2, 1}}, {4, {3, 2, 0, 1}}};
    isn_emit(layer->graph, ISN_OP_TRANSPOSE, &PICK(layer, attrs), &x, 1, NULL);
}

/* Division by 0 and the logarithm of a negative number bring in the infinities and NaN. */
static void build_not_finite(test_layer *layer) {
    static const isn_op ops[] = {ISN_OP_SQRT, ISN_OP_EXP, ISN_OP_LOGISTIC,
                                 ISN_OP_TANH, ISN_OP_ABS, ISN_OP_CLAMP};
    layer->type = ISONN_FLOAT32;
    isn_graph *graph = layer->graph;
    isn_tensor *x = layer_activations(layer, ISN_SHAPE(layer_int(layer, 20, 40)));
    isn_tensor *zero = isn_emit(graph, ISN_OP_SUB, NULL, ISN_TENSORS(x, x), NULL);
    isn_tensor *strange[] = {isn_emit(graph, ISN_OP_DIV, NULL, ISN_TENSORS(x, zero), NULL),
                             isn_emit(graph, ISN_OP_LOG, NULL, &x, 1, NULL)};
    for (size_t i = 0; i < 2; i++)
        isn_emit(graph, ops[layer->seed % (sizeof ops / sizeof *ops)], NULL, &strange[i], 1, NULL);
}

/* Several blocks of queries, keys and depth. */
static void build_large_attention(test_layer *layer) {
    layer->type = ISONN_FLOAT32;
    const isn_attention_attrs attrs = {.causal = layer_one_in(layer, 2)};
    const int32_t queries = layer_int(layer, 33, 100);
    const int32_t keys = layer_int(layer, 65, 200);
    const int32_t depth = layer_int(layer, 33, 80);
    isn_tensor *q = layer_activations(layer, ISN_SHAPE(2, 2, queries, depth));
    isn_tensor *k = layer_activations(layer, ISN_SHAPE(1, 1, keys, depth));
    isn_tensor *v = layer_activations(layer, ISN_SHAPE(2, 1, keys, layer_int(layer, 60, 140)));
    isn_tensor *mask =
        layer_input(layer, plain_tensor(layer, ISONN_BOOL), ISN_SHAPE(queries, keys));
    isn_emit(layer->graph, ISN_OP_ATTENTION, &attrs, ISN_TENSORS(q, k, v, mask), NULL);
}

static void build_long_concat(test_layer *layer) {
    isn_shape shape = picture_shape(layer, 1 << layer_int(layer, 0, 4));
    const isn_join_attrs attrs = {layer_int(layer, 0, shape.rank - 1)};
    const int64_t unit = shape.dim[attrs.axis];
    isn_tensor *inputs[20];
    const size_t count = (size_t)layer_int(layer, 7, ISN_COUNT_OF(inputs));
    for (size_t i = 0; i < count; i++) {
        shape.dim[attrs.axis] = unit * layer_int(layer, 1, 3);
        inputs[i] = layer_activations(layer, shape);
    }
    isn_emit(layer->graph, ISN_OP_CONCAT, &attrs, inputs, count, layer_tensor(layer, 1.0F / 64));
}

static void build_batched_gather(test_layer *layer) {
    isn_tensor *x = layer_activations(layer, picture_shape(layer, layer_channels(layer, 16)));
    const isn_gather_attrs attrs = {layer_int(layer, 1, 3), .batch_axes = 1};
    int32_t rows[2 * 3];
    for (size_t i = 0; i < ISN_COUNT_OF(rows); i++)
        rows[i] = layer_int(layer, 0, (int32_t)x->shape.dim[attrs.axis] - 1);
    isn_tensor *indices =
        isn_emit_constant(layer->graph, ISONN_INT32, ISN_SHAPE(x->shape.dim[0], 3), rows);
    isn_emit(layer->graph, ISN_OP_GATHER, &attrs, ISN_TENSORS(x, indices), NULL);
}

const test_layer_kind rare_layer_kinds[] = {
    {"int16_conv", build_int16_conv},
    {"rescaling_pool", build_rescaling_pool},
    {"arg", build_arg},
    {"choice", build_choice},
    {"cast", build_cast},
    {"other_norm", build_other_norm},
    {"quantized_norm", build_quantized_norm},
    {"large_transpose", build_large_transpose},
    {"large_attention", build_large_attention},
    {"long_concat", build_long_concat},
    {"batched_gather", build_batched_gather},
    {"not_finite", build_not_finite},
    {0},
};
