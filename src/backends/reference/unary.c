#include "ir/ops/unary.h"

#include "backends/reference/ops.h"
#include "backends/reference/plain_integer.h"

#include <string.h>

static int64_t apply_quantized(const isn_node *node, const isn_unary_integer *function, int64_t x) {
    switch (function->form) {
    case ISN_UNARY_BYTE_TABLE: return function->bytes[(uint8_t)x];
    case ISN_UNARY_TWO_SLOPES:
        return isn_two_slopes_apply(&function->slopes,
                                    (int32_t)x - isn_tensor_zero_point(node->inputs[0], 0),
                                    isn_tensor_zero_point(node->outputs[0], 0));
    case ISN_UNARY_LOGISTIC: return isn_logistic_i16(function->sigmoid, (int16_t)x);
    case ISN_UNARY_TANH: return isn_tanh_i16(function->sigmoid, (int16_t)x);
    case ISN_UNARY_INTERPOLATED: return isn_interpolate_i16(function->knots, (int16_t)x);
    default: return isn_unary_through_float(node, x);
    }
}

static int64_t apply_plain(const isn_node *node, int64_t x) {
    const isonn_type type = node->inputs[0]->type;
    const bool is_negative = x < 0 && type != ISONN_UINT64;
    const uint64_t bits = (uint64_t)x;
    switch (node->op) {
    case ISN_OP_ABS: return (int64_t)(is_negative ? -bits : bits);
    case ISN_OP_NEG: return (int64_t)-bits;
    case ISN_OP_SIGN: return is_negative ? -1 : x != 0;
    case ISN_OP_SQUARE: return (int64_t)(bits * bits);
    case ISN_OP_NOT: return type == ISONN_BOOL ? !x : ~x;
    case ISN_OP_CLAMP:
        return isn_clamp_integer(((const isn_clamp_attrs *)node->attrs)->clamp, type, x);
    default: return x;
    }
}

static isonn_status run_unary(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    const size_t count = isn_tensor_elements(x);
    const void *input = call->inputs[0];
    void *output = call->outputs[0];
    if (isn_type_is_float(x->type)) {
        for (size_t i = 0; i < count; i++)
            isn_store_real(y->type, output, i,
                           isn_unary_real(node, isn_load_real(x->type, input, i)));
    } else if (node->op != ISN_OP_NOT &&
               (isn_tensor_is_quantized(x) || isn_tensor_is_quantized(y))) {
        isn_unary_integer function;
        isn_unary_integer_of(node, &function);
        for (size_t i = 0; i < count; i++)
            isn_store_integer(
                y->type, output, i,
                apply_quantized(node, &function, isn_load_integer(x->type, input, i)));
    } else {
        for (size_t i = 0; i < count; i++)
            isn_store_integer(y->type, output, i,
                              apply_plain(node, isn_load_integer(x->type, input, i)));
    }
    return ISONN_OK;
}

static isonn_status run_lookup(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0];
    const size_t size = isn_type_size(call->node->outputs[0]->type);
    for (size_t i = 0, count = isn_tensor_elements(x); i < count; i++) {
        const int64_t value = isn_load_integer(x->type, call->inputs[0], i);
        const size_t entry = (size_t)(value - isn_type_min(x->type));
        if (x->type == ISONN_INT16)
            ((int16_t *)call->outputs[0])[i] = isn_interpolate_i16(call->inputs[1], (int16_t)value);
        else
            memcpy((char *)call->outputs[0] + i * size,
                   (const char *)call->inputs[1] + entry * size, size);
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_unary_ops[] = {
    {ISN_OP_ABS, run_unary},
    {ISN_OP_NEG, run_unary},
    {ISN_OP_SIGN, run_unary},
    {ISN_OP_FLOOR, run_unary},
    {ISN_OP_CEIL, run_unary},
    {ISN_OP_ROUND, run_unary},
    {ISN_OP_SQUARE, run_unary},
    {ISN_OP_SQRT, run_unary},
    {ISN_OP_RSQRT, run_unary},
    {ISN_OP_EXP, run_unary},
    {ISN_OP_LOG, run_unary},
    {ISN_OP_SIN, run_unary},
    {ISN_OP_COS, run_unary},
    {ISN_OP_TAN, run_unary},
    {ISN_OP_ASIN, run_unary},
    {ISN_OP_ACOS, run_unary},
    {ISN_OP_ATAN, run_unary},
    {ISN_OP_SINH, run_unary},
    {ISN_OP_COSH, run_unary},
    {ISN_OP_TANH, run_unary},
    {ISN_OP_ASINH, run_unary},
    {ISN_OP_ACOSH, run_unary},
    {ISN_OP_ATANH, run_unary},
    {ISN_OP_ERF, run_unary},
    {ISN_OP_LOGISTIC, run_unary},
    {ISN_OP_GELU, run_unary},
    {ISN_OP_GELU_TANH, run_unary},
    {ISN_OP_HARD_SWISH, run_unary},
    {ISN_OP_SOFTPLUS, run_unary},
    {ISN_OP_CLAMP, run_unary},
    {ISN_OP_LEAKY_RELU, run_unary},
    {ISN_OP_ELU, run_unary},
    {ISN_OP_NOT, run_unary},
    {ISN_OP_LOOKUP, run_lookup},
    {0},
};
