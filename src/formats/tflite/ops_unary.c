#include "formats/tflite/stored.h"
#include "ir/compose.h"
#include "ir/ops/unary.h"

static isonn_status import_relu(isn_tflite_op *op) {
    const isn_tflite_code code = op->builtin->code;
    const float max = code == ISN_TFL_RELU ? INFINITY : code == ISN_TFL_RELU6 ? 6 : 1;
    const isn_clamp_attrs attrs = {{code == ISN_TFL_RELU_N1_TO_1 ? -1 : 0, max}};
    return isn_tflite_emit_numbers(op, &attrs);
}

static isonn_status import_leaky_relu(isn_tflite_op *op) {
    const isn_alpha_attrs attrs = {isn_flat_float(op->options, ISN_TFL_LEAKY_RELU_ALPHA, 0)};
    return isn_tflite_emit(op, &attrs);
}

static isonn_status import_gelu(isn_tflite_op *op) {
    const bool approximates = isn_tflite_flag(op, ISN_TFL_GELU_APPROXIMATE);
    isn_emit(op->graph, approximates ? ISN_OP_GELU_TANH : ISN_OP_GELU, NULL, op->inputs, 1,
             op->outputs[0]);
    return ISONN_OK;
}

static isonn_status import_zeros_like(isn_tflite_op *op) {
    isn_tensor *y = op->outputs[0];
    ISN_REQUIRE_SUPPORTED(y->type != ISONN_COMPLEX64 && y->quant.count <= 1,
                          "the output cannot be complex, or quantized per axis");
    isn_tensor *zero = isn_emit_scalar(op->graph, y->type, isn_tensor_zero_point(y, 0));
    zero->quant = y->quant;
    isn_emit_fill(op->graph, zero, isn_emit_dims(op->graph, op->inputs[0], 0, INT64_MAX), y);
    return ISONN_OK;
}

#define ROW(code, version, import, ir_op, types)                                                   \
    { code, version, 1, 1, 1, ISN_TFL_NO_OPTIONS, import, ir_op, types }
#define NUMBERS(code, version, ir_op, types)                                                       \
    ROW(code, version, isn_tflite_import_numbers, ir_op, types)
#define USUAL "float32 int8 uint8 int16"

const isn_tflite_builtin isn_tflite_unary_ops[] = {
    NUMBERS(ISN_TFL_ABS, 5, ISN_OP_ABS, "float32 int8 int16 int32"),
    NUMBERS(ISN_TFL_NEG, 1, ISN_OP_NEG, "float32 int32 int64"),
    NUMBERS(ISN_TFL_SIGN, 2, ISN_OP_SIGN, "float32 float64 int32"),
    NUMBERS(ISN_TFL_FLOOR, 2, ISN_OP_FLOOR, "float32"),
    NUMBERS(ISN_TFL_CEIL, 1, ISN_OP_CEIL, "float32"),
    NUMBERS(ISN_TFL_ROUND, 2, ISN_OP_ROUND, "float32"),
    NUMBERS(ISN_TFL_SQUARE, 1, ISN_OP_SQUARE, "float32"),
    NUMBERS(ISN_TFL_SQRT, 2, ISN_OP_SQRT, "float32"),
    NUMBERS(ISN_TFL_RSQRT, 3, ISN_OP_RSQRT, "float32 int8 int16"),
    NUMBERS(ISN_TFL_EXP, 2, ISN_OP_EXP, "float32 int8 int16"),
    NUMBERS(ISN_TFL_LOG, 2, ISN_OP_LOG, "float32 int8 int16"),
    NUMBERS(ISN_TFL_SIN, 2, ISN_OP_SIN, "float32"),
    NUMBERS(ISN_TFL_COS, 2, ISN_OP_COS, "float32"),
    NUMBERS(ISN_TFL_TANH, 4, ISN_OP_TANH, USUAL),
    NUMBERS(ISN_TFL_LOGISTIC, 4, ISN_OP_LOGISTIC, USUAL),
    NUMBERS(ISN_TFL_ELU, 1, ISN_OP_ELU, "float32 int8"),
    NUMBERS(ISN_TFL_HARD_SWISH, 1, ISN_OP_HARD_SWISH, "float32 int8 uint8"),
    NUMBERS(ISN_TFL_LOGICAL_NOT, 1, ISN_OP_NOT, "bool"),
    ROW(ISN_TFL_RELU, 3, import_relu, ISN_OP_CLAMP, USUAL),
    ROW(ISN_TFL_RELU6, 3, import_relu, ISN_OP_CLAMP, USUAL),
    ROW(ISN_TFL_RELU_N1_TO_1, 1, import_relu, ISN_OP_CLAMP, "float32 int8 uint8"),
    ROW(ISN_TFL_RELU_0_TO_1, 1, import_relu, ISN_OP_CLAMP, "float32 int8 uint8"),
    ROW(ISN_TFL_ZEROS_LIKE, 1, import_zeros_like, ISN_OP_BROADCAST, "float32 int32 int64"),
    {ISN_TFL_LEAKY_RELU, 2, 1, 1, 1, ISN_TFL_OPTIONS_LEAKY_RELU, import_leaky_relu,
     ISN_OP_LEAKY_RELU, USUAL},
    {ISN_TFL_GELU, 3, 1, 1, 1, ISN_TFL_OPTIONS_GELU, import_gelu, ISN_OP_GELU,
     "float32 int8 uint8"},
    {0},
};
