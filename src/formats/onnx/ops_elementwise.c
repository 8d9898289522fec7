/* Arithmetic, logic, comparisons and casts. */
#include "formats/onnx/operators.h"

#include <math.h>

static isonn_status import_direct(isn_onnx_call *call) {
    return isn_onnx_return(call, isn_emit(call->graph, (isn_op)call->variant, NULL, call->inputs,
                                          call->input_count, NULL));
}

static isonn_status import_variadic(isn_onnx_call *call) {
    isn_tensor *y = call->inputs[0];
    for (size_t i = 1; i < call->input_count; i++)
        y = isn_onnx_binary(call->graph, (isn_op)call->variant, y, call->inputs[i]);
    return isn_onnx_return(call, y);
}

static isonn_status import_mean(isn_onnx_call *call) {
    ISN_TRY(import_variadic(call));
    return isn_onnx_return(
        call, isn_onnx_with(call->graph, ISN_OP_DIV, call->outputs[0], (double)call->input_count));
}

static isonn_status import_mod(isn_onnx_call *call) {
    call->variant = isn_onnx_flag(call, "fmod", false) ? ISN_OP_MOD : ISN_OP_FLOOR_MOD;
    return import_direct(call);
}

static isonn_status import_bit_shift(isn_onnx_call *call) {
    isn_onnx_required(call, "direction", ISN_ONNX_STRING);
    call->variant = isn_onnx_choice(call, "direction", "LEFT RIGHT", 0) ? ISN_OP_SHIFT_RIGHT
                                                                        : ISN_OP_SHIFT_LEFT;
    return import_direct(call);
}

static isonn_status import_reciprocal(isn_onnx_call *call) {
    return isn_onnx_return(call, isn_onnx_from(call->graph, ISN_OP_DIV, 1, call->inputs[0]));
}

static isonn_status import_is_nan(isn_onnx_call *call) {
    isn_tensor *x = call->inputs[0];
    return isn_onnx_return(call, isn_onnx_binary(call->graph, ISN_OP_NOT_EQUAL, x, x));
}

static isonn_status import_is_inf(isn_onnx_call *call) {
    /* Nothing equals NaN. */
    const double low = isn_onnx_flag(call, "detect_negative", true) ? -INFINITY : NAN;
    const double high = isn_onnx_flag(call, "detect_positive", true) ? INFINITY : NAN;
    isn_graph *graph = call->graph;
    isn_tensor *is_low = isn_onnx_with(graph, ISN_OP_EQUAL, call->inputs[0], low);
    isn_tensor *is_high = isn_onnx_with(graph, ISN_OP_EQUAL, call->inputs[0], high);
    return isn_onnx_return(call, isn_onnx_binary(graph, ISN_OP_OR, is_low, is_high));
}

static isonn_type target_type(isn_onnx_call *call) {
    isn_onnx_required(call, "to", ISN_ONNX_INT);
    return isn_onnx_type(call, "to", ISONN_TYPE_NONE);
}

static isonn_status import_cast(isn_onnx_call *call) {
    /* These two govern only the 8-bit floats, which are refused. */
    isn_onnx_flag(call, "saturate", true);
    isn_onnx_choice(call, "round_mode", "up down nearest", 0);
    const isonn_type type = call->inputs[1] ? call->inputs[1]->type : target_type(call);
    ISN_ONNX_VALID(call, type, "has no type to cast to");
    isn_tensor *x = call->inputs[0];
    if (isn_type_bits(type) == 4 &&
        isn_type_is_float(x->type)) /* these wrap, and do not saturate */
        x = isn_emit_cast(call->graph, x, ISONN_INT32);
    return isn_onnx_return(call, isn_emit_cast(call->graph, x, type));
}

static isonn_status import_bit_cast(isn_onnx_call *call) {
    const isonn_type type = target_type(call);
    ISN_ONNX_VALID(call, isn_type_bits(type) == isn_type_bits(call->inputs[0]->type),
                   "%s and %s differ in width", isn_type_name(call->inputs[0]->type),
                   isn_type_name(type));
    return isn_onnx_return(call, isn_emit(call->graph, ISN_OP_BITCAST, NULL, call->inputs, 1,
                                          isn_graph_add_tensor(call->graph, type)));
}

const isn_onnx_operator isn_onnx_elementwise_operators[] = {
    {"Abs", import_direct, 1, 1, ISN_OP_ABS},
    {"Acos", import_direct, 1, 1, ISN_OP_ACOS},
    {"Acosh", import_direct, 1, 1, ISN_OP_ACOSH},
    {"Add", import_direct, 2, 2, ISN_OP_ADD},
    {"And", import_direct, 2, 2, ISN_OP_AND},
    {"Asin", import_direct, 1, 1, ISN_OP_ASIN},
    {"Asinh", import_direct, 1, 1, ISN_OP_ASINH},
    {"Atan", import_direct, 1, 1, ISN_OP_ATAN},
    {"Atanh", import_direct, 1, 1, ISN_OP_ATANH},
    {"BitCast", import_bit_cast, 1, 1},
    {"BitShift", import_bit_shift, 2, 2},
    {"BitwiseAnd", import_direct, 2, 2, ISN_OP_AND},
    {"BitwiseNot", import_direct, 1, 1, ISN_OP_NOT},
    {"BitwiseOr", import_direct, 2, 2, ISN_OP_OR},
    {"BitwiseXor", import_direct, 2, 2, ISN_OP_XOR},
    {"Cast", import_cast, 1, 1},
    {"CastLike", import_cast, 2, 2},
    {"Ceil", import_direct, 1, 1, ISN_OP_CEIL},
    {"Cos", import_direct, 1, 1, ISN_OP_COS},
    {"Cosh", import_direct, 1, 1, ISN_OP_COSH},
    {"Div", import_direct, 2, 2, ISN_OP_DIV},
    {"Equal", import_direct, 2, 2, ISN_OP_EQUAL},
    {"Erf", import_direct, 1, 1, ISN_OP_ERF},
    {"Exp", import_direct, 1, 1, ISN_OP_EXP},
    {"Floor", import_direct, 1, 1, ISN_OP_FLOOR},
    {"Greater", import_direct, 2, 2, ISN_OP_GREATER},
    {"GreaterOrEqual", import_direct, 2, 2, ISN_OP_GREATER_EQUAL},
    {"HardSwish", import_direct, 1, 1, ISN_OP_HARD_SWISH},
    {"IsInf", import_is_inf, 1, 1},
    {"IsNaN", import_is_nan, 1, 1},
    {"Less", import_direct, 2, 2, ISN_OP_LESS},
    {"LessOrEqual", import_direct, 2, 2, ISN_OP_LESS_EQUAL},
    {"Log", import_direct, 1, 1, ISN_OP_LOG},
    {"Max", import_variadic, 1, ISN_ANY_COUNT, ISN_OP_MAXIMUM},
    {"Mean", import_mean, 1, ISN_ANY_COUNT, ISN_OP_ADD, ISN_ONNX_WIDENS},
    {"Min", import_variadic, 1, ISN_ANY_COUNT, ISN_OP_MINIMUM},
    {"Mod", import_mod, 2, 2},
    {"Mul", import_direct, 2, 2, ISN_OP_MUL},
    {"Neg", import_direct, 1, 1, ISN_OP_NEG},
    {"Not", import_direct, 1, 1, ISN_OP_NOT},
    {"Or", import_direct, 2, 2, ISN_OP_OR},
    {"Pow", import_direct, 2, 2, ISN_OP_POW},
    {"Reciprocal", import_reciprocal, 1, 1},
    {"Round", import_direct, 1, 1, ISN_OP_ROUND},
    {"Sigmoid", import_direct, 1, 1, ISN_OP_LOGISTIC},
    {"Sign", import_direct, 1, 1, ISN_OP_SIGN},
    {"Sin", import_direct, 1, 1, ISN_OP_SIN},
    {"Sinh", import_direct, 1, 1, ISN_OP_SINH},
    {"Softplus", import_direct, 1, 1, ISN_OP_SOFTPLUS},
    {"Sqrt", import_direct, 1, 1, ISN_OP_SQRT},
    {"Sub", import_direct, 2, 2, ISN_OP_SUB},
    {"Sum", import_variadic, 1, ISN_ANY_COUNT, ISN_OP_ADD},
    {"Tan", import_direct, 1, 1, ISN_OP_TAN},
    {"Tanh", import_direct, 1, 1, ISN_OP_TANH},
    {"Where", import_direct, 3, 3, ISN_OP_SELECT},
    {"Xor", import_direct, 2, 2, ISN_OP_XOR},
    {0}};
