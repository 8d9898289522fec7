/* onnxruntime's quantized forms of float operators. Each operand is followed by its scale and its
 * zero point. With those constant the IR's operator works on the integers, and otherwise on floats.
 */
#include "formats/onnx/layers.h"
#include "formats/onnx/operators.h"
#include "formats/onnx/quantized.h"
#include "ir/ops/normalize.h"
#include "ir/ops/reduce.h"
#include "ir/ops/unary.h"

enum {
    INPUTS_PER_OPERAND = 3
};

typedef struct layer {
    isn_onnx_call *call;
    isn_onnx_encoding output;
    isonn_type type;
    bool is_fixed;
} layer;

/* Turns `count` operands, from input `first` on, into what the operator reads. They end up side by
 * side from that input on. */
static isonn_status open_layer(isn_onnx_call *call, size_t first, size_t count, size_t output_scale,
                               layer *opened) {
    isn_tensor **inputs = call->inputs;
    ISN_ONNX_VALID(call, inputs[output_scale] && inputs[first], "an input is missing");
    *opened = (layer){call, isn_onnx_encoding_at(call, output_scale), inputs[first]->type};
    opened->is_fixed = isn_onnx_is_fixed(&opened->output);
    for (size_t i = 0, at = first; i < count; i++, at += INPUTS_PER_OPERAND) {
        ISN_REQUIRE_VALID(inputs[at] && inputs[at + 1], "input %zu or its scale is missing", at);
        const isn_onnx_encoding encoding = isn_onnx_encoding_at(call, at + 1);
        ISN_REQUIRE_VALID(isn_onnx_is_per_tensor(&encoding), "input %zu must have one scale", at);
        opened->is_fixed &= isn_onnx_is_fixed(&encoding);
    }
    for (size_t i = 0, at = first; i < count; i++, at += INPUTS_PER_OPERAND) {
        const isn_onnx_encoding encoding = isn_onnx_encoding_at(call, at + 1);
        inputs[first + i] = opened->is_fixed
                                ? isn_onnx_encoded(call, inputs[at], &encoding)
                                : isn_onnx_dequantize(call, inputs[at], &encoding, ISONN_FLOAT32);
    }
    return call->graph->status;
}

static isn_tensor *apply(const layer *opened, isn_op op, const void *attrs,
                         isn_tensor *const *inputs, size_t count) {
    isn_onnx_call *call = opened->call;
    if (opened->is_fixed)
        return isn_emit(
            call->graph, op, attrs, inputs, count,
            isn_onnx_encoded_output(call, opened->type, ISONN_UNKNOWN, &opened->output));
    isn_tensor *real = isn_emit(call->graph, op, attrs, inputs, count, NULL);
    return isn_onnx_quantize(call, real, &opened->output, opened->type);
}

static isonn_status import_binary(isn_onnx_call *call) {
    layer opened;
    ISN_TRY(open_layer(call, 0, 2, 6, &opened));
    return isn_onnx_return(call, apply(&opened, (isn_op)call->variant, NULL, call->inputs, 2));
}

static isonn_status import_where(isn_onnx_call *call) {
    layer opened;
    ISN_TRY(open_layer(call, 1, 2, 7, &opened));
    return isn_onnx_return(call, apply(&opened, ISN_OP_SELECT, NULL, call->inputs, 3));
}

static isonn_status import_unary(isn_onnx_call *call) {
    const isn_op op = (isn_op)call->variant;
    const isn_alpha_attrs attrs = {op == ISN_OP_LEAKY_RELU ? isn_onnx_float(call, "alpha", 0.01F)
                                                           : 0};
    layer opened;
    ISN_TRY(open_layer(call, 0, 1, 3, &opened));
    return isn_onnx_return(call, apply(&opened, op, &attrs, call->inputs, 1));
}

static isonn_status import_softmax(isn_onnx_call *call) {
    const int32_t axis = isn_onnx_int(call, "axis", -1);
    const bool flattens = isn_onnx_positive(call, "opset") < 13;
    layer opened;
    ISN_TRY(open_layer(call, 0, 1, 3, &opened));
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0], *shape = isn_onnx_shape(graph, x);
    if (flattens)
        x = isn_emit_reshape(graph, x,
                             ISN_ONNX_JOIN(graph, isn_emit_dims(graph, x, 0, axis),
                                           isn_onnx_extent(graph, x, axis, INT64_MAX)),
                             NULL);
    const isn_softmax_attrs attrs = {.axis = flattens ? -1 : axis, .beta = 1};
    isn_tensor *y = apply(&opened, ISN_OP_SOFTMAX, &attrs, &x, 1);
    return isn_onnx_return(call, flattens ? isn_emit_reshape(graph, y, shape, NULL) : y);
}

static isonn_status import_concat(isn_onnx_call *call) {
    isn_onnx_required(call, "axis", ISN_ONNX_INT);
    const isn_join_attrs attrs = {isn_onnx_int(call, "axis", 0)};
    const size_t count = isn_divide_up(call->input_count - 2, INPUTS_PER_OPERAND);
    layer opened;
    ISN_TRY(open_layer(call, 2, count, 0, &opened));
    return isn_onnx_return(call, apply(&opened, ISN_OP_CONCAT, &attrs, call->inputs + 2, count));
}

static isonn_status import_pool(isn_onnx_call *call) {
    const bool moves = !isn_onnx_flag(call, "channels_last", false);
    isn_pool_attrs attrs = {0};
    int rank;
    if (call->variant == ISN_OP_AVERAGE_POOL) {
        attrs.count_padding = isn_onnx_flag(call, "count_include_pad", false);
        ISN_TRY(isn_onnx_read_pool(call, &attrs, &rank));
    } else {
        ISN_TRY(isn_onnx_rank(call, call->inputs[0], "the input", &rank));
        ISN_REQUIRE_VALID(rank >= 2, "the input has rank %d, and so no channels", rank);
    }
    layer opened;
    ISN_TRY(open_layer(call, 0, 1, 3, &opened));
    isn_graph *graph = call->graph;
    isn_tensor *x = moves ? isn_onnx_channels_last(graph, call->inputs[0], rank) : call->inputs[0];
    isn_tensor *y = call->variant == ISN_OP_AVERAGE_POOL
                        ? apply(&opened, ISN_OP_AVERAGE_POOL, &attrs, &x, 1)
                        : apply(&opened, ISN_OP_MEAN, &(isn_reduce_attrs){.keep_dims = true},
                                ISN_TENSORS(x, isn_onnx_spatial_axes(graph, rank)));
    return isn_onnx_return(call, moves ? isn_onnx_channels_first(graph, y, rank) : y);
}

#define ROW(name, import, min, max, op)                                                            \
    { "com.microsoft.QLinear" name, import, min, max, op, ISN_ONNX_SEES_SCALES }

const isn_onnx_operator isn_onnx_qlinear_operators[] = {
    ROW("Add", import_binary, 2, 8, ISN_OP_ADD),
    ROW("AveragePool", import_pool, 2, 5, ISN_OP_AVERAGE_POOL),
    ROW("Concat", import_concat, 4, ISN_ANY_COUNT, ISN_OP_CONCAT),
    ROW("GlobalAveragePool", import_pool, 2, 5, ISN_OP_MEAN),
    ROW("LeakyRelu", import_unary, 2, 5, ISN_OP_LEAKY_RELU),
    ROW("Mul", import_binary, 2, 8, ISN_OP_MUL),
    ROW("Sigmoid", import_unary, 2, 5, ISN_OP_LOGISTIC),
    ROW("Softmax", import_softmax, 2, 5, ISN_OP_SOFTMAX),
    ROW("Where", import_where, 2, 9, ISN_OP_SELECT),
    {0}};
