/* Operations on each element. */
#include "op.h"

/* The operator takes the operation's inputs as they are. */
static void lower_direct(isnn_op *op) {
    isonn_tensor inputs[3];
    const size_t count = op->operation->inputs.count;
    for (size_t i = 0; i < count; i++)
        inputs[i] = isnn_in(op, i);
    isnn_emit(op, op->target, NULL, inputs, count, isnn_out(op, 0));
}

static void lower_arithmetic(isnn_op *op) {
    const isonn_tensor inputs[] = {isnn_in(op, 0), isnn_in(op, 1)};
    if (isnn_input_type(op, 0)->code != ANEURALNETWORKS_TENSOR_INT32) {
        isnn_emit(op, op->target, ISNN_WITH(isnn_fused(op, 2)), inputs, 2, isnn_out(op, 0));
        return;
    }
    isnn_require(op, isnn_int(op, 2) == ANEURALNETWORKS_FUSED_NONE, "int32 takes no activation");
    isnn_emit(op, op->code == ANEURALNETWORKS_DIV ? "FLOOR_DIV" : op->target, NULL, inputs, 2,
              isnn_out(op, 0));
}

static void lower_relu(isnn_op *op) {
    const int32_t activation = op->code - ANEURALNETWORKS_RELU + ANEURALNETWORKS_FUSED_RELU;
    isnn_emit(op, "CLAMP", ISNN_WITH(isnn_clamp_of(op, activation)), ISNN_OF(isnn_in(op, 0)),
              isnn_out(op, 0));
}

static void lower_elu(isnn_op *op) {
    isnn_emit(op, "ELU", ISNN_WITH({"alpha", 1, {isnn_float(op, 1)}}), ISNN_OF(isnn_in(op, 0)),
              isnn_out(op, 0));
}

/* Quantized values are compared as the floats that they stand for, and bools as 0 and 1. */
static isonn_tensor comparable(isnn_op *op, size_t index) {
    const isonn_tensor x = isnn_in(op, index);
    if (isnn_input_type(op, index)->code == ANEURALNETWORKS_TENSOR_BOOL8)
        return isnn_emit(op, "CAST", NULL, ISNN_OF(x), isnn_new(op, ISONN_UINT8, 0));
    return isnn_widen(op, x);
}

static void lower_comparison(isnn_op *op) {
    isnn_emit(op, op->target, NULL, ISNN_OF(comparable(op, 0), comparable(op, 1)), isnn_out(op, 0));
}

/* Unlike C, the interface saturates from int32 to 8 bits. */
static void lower_cast(isnn_op *op) {
    isonn_tensor x = isnn_in(op, 0);
    const isonn_tensor y = isnn_out(op, 0);
    if (isnn_input_type(op, 0)->code == ANEURALNETWORKS_TENSOR_INT32 &&
        isnn_tensor_info(op->lowering, y).type == ISONN_UINT8)
        x = isnn_emit(op, "CLAMP", ISNN_WITH({"clamp", 2, {0, UINT8_MAX}}), ISNN_OF(x), ISNN_NEW);
    isnn_emit(op, "CAST", NULL, ISNN_OF(x), y);
}

#define COMPARABLE (ISNN_NUMBERS | ISNN_BOOLS)

const isnn_definition isnn_elementwise_ops[] = {
    {ANEURALNETWORKS_ADD, ISNN_NUMBERS | ISNN_4D, "TTi>T", lower_arithmetic, "ADD"},
    {ANEURALNETWORKS_SUB, ISNN_NUMBERS | ISNN_4D, "TTi>T", lower_arithmetic, "SUB"},
    {ANEURALNETWORKS_MUL, ISNN_NUMBERS | ISNN_4D, "TTi>T", lower_arithmetic, "MUL"},
    {ANEURALNETWORKS_DIV, ISNN_FLOATS | ISNN_INTS | ISNN_4D, "TTi>T", lower_arithmetic, "DIV"},
    {ANEURALNETWORKS_POW, ISNN_FLOATS, "TT>T", lower_direct, "POW"},
    {ANEURALNETWORKS_PRELU, ISNN_REALS, "TT>T", lower_direct, "PRELU"},
    {ANEURALNETWORKS_MAXIMUM, ISNN_NUMBERS, "TT>T", lower_direct, "MAXIMUM"},
    {ANEURALNETWORKS_MINIMUM, ISNN_NUMBERS, "TT>T", lower_direct, "MINIMUM"},
    {ANEURALNETWORKS_SELECT, ISNN_NUMBERS, "BTT>T", lower_direct, "SELECT"},
    {ANEURALNETWORKS_LOGICAL_AND, ISNN_BOOLS, "TT>T", lower_direct, "AND"},
    {ANEURALNETWORKS_LOGICAL_OR, ISNN_BOOLS, "TT>T", lower_direct, "OR"},
    {ANEURALNETWORKS_LOGICAL_NOT, ISNN_BOOLS, "T>T", lower_direct, "NOT"},
    {ANEURALNETWORKS_EQUAL, COMPARABLE, "TT>B", lower_comparison, "EQUAL"},
    {ANEURALNETWORKS_NOT_EQUAL, COMPARABLE, "TT>B", lower_comparison, "NOT_EQUAL"},
    {ANEURALNETWORKS_LESS, COMPARABLE, "TT>B", lower_comparison, "LESS"},
    {ANEURALNETWORKS_LESS_EQUAL, COMPARABLE, "TT>B", lower_comparison, "LESS_EQUAL"},
    {ANEURALNETWORKS_GREATER, COMPARABLE, "TT>B", lower_comparison, "GREATER"},
    {ANEURALNETWORKS_GREATER_EQUAL, COMPARABLE, "TT>B", lower_comparison, "GREATER_EQUAL"},
    {ANEURALNETWORKS_ABS, ISNN_FLOATS | ISNN_INTS, "T>T", lower_direct, "ABS"},
    {ANEURALNETWORKS_NEG, ISNN_FLOATS | ISNN_INTS, "T>T", lower_direct, "NEG"},
    {ANEURALNETWORKS_FLOOR, ISNN_FLOATS | ISNN_4D, "T>T", lower_direct, "FLOOR"},
    {ANEURALNETWORKS_EXP, ISNN_FLOATS, "T>T", lower_direct, "EXP"},
    {ANEURALNETWORKS_LOG, ISNN_FLOATS, "T>T", lower_direct, "LOG"},
    {ANEURALNETWORKS_SIN, ISNN_FLOATS, "T>T", lower_direct, "SIN"},
    {ANEURALNETWORKS_SQRT, ISNN_FLOATS, "T>T", lower_direct, "SQRT"},
    {ANEURALNETWORKS_RSQRT, ISNN_REALS, "T>T", lower_direct, "RSQRT"},
    {ANEURALNETWORKS_LOGISTIC, ISNN_REALS | ISNN_4D, "T>T", lower_direct, "LOGISTIC"},
    {ANEURALNETWORKS_TANH, ISNN_REALS | ISNN_4D, "T>T", lower_direct, "TANH"},
    {ANEURALNETWORKS_HARD_SWISH, ISNN_REALS, "T>T", lower_direct, "HARD_SWISH"},
    {ANEURALNETWORKS_RELU, ISNN_REALS | ISNN_4D, "T>T", lower_relu},
    {ANEURALNETWORKS_RELU1, ISNN_REALS | ISNN_4D, "T>T", lower_relu},
    {ANEURALNETWORKS_RELU6, ISNN_REALS | ISNN_4D, "T>T", lower_relu},
    {ANEURALNETWORKS_ELU, ISNN_FLOATS, "Tf>T", lower_elu},
    {ANEURALNETWORKS_QUANTIZE, ISNN_FLOATS, "T>Q", lower_direct, "QUANTIZE"},
    {ANEURALNETWORKS_DEQUANTIZE, ISNN_BYTES | ISNN_WEIGHTS | ISNN_4D, "T>F", lower_direct,
     "DEQUANTIZE"},
    {ANEURALNETWORKS_CAST, ISNN_ANY_TENSOR, "T>T;T>F;T>I;T>Q", lower_cast},
    {0},
};
