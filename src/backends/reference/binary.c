#include "backends/reference/binary_quantized.h"
#include "backends/reference/cursor.h"
#include "backends/reference/ops.h"
#include "backends/reference/plain_integer.h"
#include "base/checked.h"
#include "base/error.h"

#include <string.h>

typedef struct operand {
    isonn_type type;
    const void *data;
    isn_cursor cursor;
} operand;

static operand operand_of(const isn_reference_call *call, size_t index) {
    const isn_tensor *tensor = call->node->inputs[index];
    return (operand){tensor->type, call->inputs[index],
                     isn_cursor_broadcast(&tensor->shape, &call->node->outputs[0]->shape)};
}

static int64_t next_integer(operand *x) {
    return isn_load_integer(x->type, x->data, isn_cursor_next(&x->cursor));
}

static double next_real(operand *x) {
    return isn_load_real(x->type, x->data, isn_cursor_next(&x->cursor));
}

static const void *next_element(operand *x) {
    return (const char *)x->data + isn_cursor_next(&x->cursor) * isn_type_size(x->type);
}

static isonn_status fail_to_divide(size_t position) {
    return ISN_FAIL(ISONN_ERROR_DATA, "integer division by zero at element %zu", position);
}

/* b is not 0. */
static int64_t divide_integers(isn_op op, isonn_type type, int64_t a, int64_t b) {
    const bool wants_rest = op == ISN_OP_MOD || op == ISN_OP_FLOOR_MOD;
    if (type == ISONN_UINT64)
        return (int64_t)(wants_rest ? (uint64_t)a % (uint64_t)b : (uint64_t)a / (uint64_t)b);
    if (b == -1)
        return wants_rest ? 0 : (int64_t)(0 - (uint64_t)a);
    const bool rounds_down = op == ISN_OP_FLOOR_DIV || op == ISN_OP_FLOOR_MOD;
    const bool is_one_too_high = rounds_down && a % b != 0 && (a < 0) != (b < 0);
    return wants_rest ? a % b + (is_one_too_high ? b : 0) : a / b - is_one_too_high;
}

static uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent > 0; exponent >>= 1, base *= base)
        result *= exponent & 1 ? base : 1;
    return result;
}

static int64_t shift(isn_op op, isonn_type type, int64_t a, int64_t b) {
    const uint64_t count = isn_integer_less(type, b, 0) ? 0 : (uint64_t)b;
    if (op == ISN_OP_SHIFT_RIGHT && type != ISONN_UINT64)
        return a >> ISN_MIN(count, 63);
    if (count > 63)
        return 0;
    return (int64_t)(op == ISN_OP_SHIFT_LEFT ? (uint64_t)a << count : (uint64_t)a >> count);
}

/* Returns false on a division by zero. `type` is a's, and `b_type` differs only in POW. */
static bool apply_plain(isn_op op, isonn_type type, isonn_type b_type, int64_t a, int64_t b,
                        int64_t *y) {
    const uint64_t x = (uint64_t)a, z = (uint64_t)b;
    const bool is_less = isn_integer_less(type, a, b);
    switch (op) {
    case ISN_OP_ADD: *y = (int64_t)(x + z); return true;
    case ISN_OP_SUB: *y = (int64_t)(x - z); return true;
    case ISN_OP_MUL: *y = (int64_t)(x * z); return true;
    case ISN_OP_DIV:
    case ISN_OP_MOD:
    case ISN_OP_FLOOR_DIV:
    case ISN_OP_FLOOR_MOD: *y = b ? divide_integers(op, type, a, b) : 0; return b != 0;
    case ISN_OP_POW: {
        const bool divides = isn_integer_less(b_type, b, 0);
        const bool is_unit = a == 1 || (a == -1 && type != ISONN_UINT64);
        *y = divides && !is_unit ? 0 : (int64_t)power(x, z);
        return !divides || a != 0;
    }
    case ISN_OP_MINIMUM: *y = is_less ? a : b; return true;
    case ISN_OP_MAXIMUM: *y = is_less ? b : a; return true;
    case ISN_OP_SQUARED_DIFFERENCE: *y = (int64_t)((x - z) * (x - z)); return true;
    case ISN_OP_PRELU: *y = isn_integer_less(type, a, 0) ? (int64_t)(x * z) : a; return true;
    case ISN_OP_AND: *y = a & b; return true;
    case ISN_OP_OR: *y = a | b; return true;
    case ISN_OP_XOR: *y = a ^ b; return true;
    case ISN_OP_SHIFT_LEFT:
    case ISN_OP_SHIFT_RIGHT: *y = shift(op, type, a, b); return true;
    default: *y = (int64_t)isn_binary_real(op, is_less ? -1 : a != b, 0); return true;
    }
}

static isonn_status run_plain(const isn_reference_call *call, operand *a, operand *b) {
    const isn_tensor *y = call->node->outputs[0];
    const isn_clamp clamp = isn_binary_clamp_of(call->node);
    for (size_t i = 0, count = isn_tensor_elements(y); i < count; i++) {
        int64_t result;
        if (!apply_plain(call->node->op, a->type, b->type, next_integer(a), next_integer(b),
                         &result))
            return fail_to_divide(i);
        isn_store_integer(y->type, call->outputs[0], i, isn_clamp_integer(clamp, y->type, result));
    }
    return ISONN_OK;
}

static isonn_status run_quantized(const isn_reference_call *call, operand *a, operand *b) {
    const isn_tensor *y = call->node->outputs[0];
    const isn_quantized_binary binary = isn_quantized_binary_of(call->node);
    for (size_t i = 0, count = isn_tensor_elements(y); i < count; i++) {
        int64_t result;
        if (!isn_quantized_binary_apply(&binary, next_integer(a), next_integer(b), &result))
            return fail_to_divide(i);
        isn_store_integer(y->type, call->outputs[0], i, result);
    }
    return ISONN_OK;
}

static isonn_status run_real(const isn_reference_call *call, operand *a, operand *b) {
    const isn_tensor *y = call->node->outputs[0];
    const isn_clamp clamp = isn_binary_clamp_of(call->node);
    for (size_t i = 0, count = isn_tensor_elements(y); i < count; i++) {
        const double result = isn_binary_real(call->node->op, next_real(a), next_real(b));
        isn_store_real(y->type, call->outputs[0], i,
                       result < clamp.min   ? clamp.min
                       : result > clamp.max ? clamp.max
                                            : result);
    }
    return ISONN_OK;
}

static isonn_status run_complex(const isn_reference_call *call, operand *a, operand *b) {
    const isn_op op = call->node->op;
    float *y = call->outputs[0];
    for (size_t i = 0, count = isn_tensor_elements(call->node->outputs[0]); i < count; i++) {
        const float *u = next_element(a), *v = next_element(b);
        y[2 * i] =
            op == ISN_OP_MUL ? u[0] * v[0] - u[1] * v[1] : (float)isn_binary_real(op, u[0], v[0]);
        y[2 * i + 1] =
            op == ISN_OP_MUL ? u[0] * v[1] + u[1] * v[0] : (float)isn_binary_real(op, u[1], v[1]);
    }
    return ISONN_OK;
}

static isonn_status run_binary(const isn_reference_call *call) {
    operand a = operand_of(call, 0), b = operand_of(call, 1);
    if (isn_binary_is_quantized(call->node))
        return run_quantized(call, &a, &b);
    if (a.type == ISONN_COMPLEX64)
        return run_complex(call, &a, &b);
    if (isn_type_is_float(a.type) || isn_type_is_float(b.type))
        return run_real(call, &a, &b);
    return run_plain(call, &a, &b);
}

static isonn_status run_select(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_tensor *y = node->outputs[0];
    const size_t size = isn_type_size(y->type);
    const bool is_quantized = isn_binary_is_quantized(node);
    operand condition = operand_of(call, 0), choices[] = {operand_of(call, 1), operand_of(call, 2)};
    const isn_requantization changes[] = {
        isn_requantization_of(node->inputs[1], y, node->rounding),
        isn_requantization_of(node->inputs[2], y, node->rounding)};
    for (size_t i = 0, count = isn_tensor_elements(y); i < count; i++) {
        const void *elements[] = {next_element(&choices[0]), next_element(&choices[1])};
        const int chosen = !next_integer(&condition);
        if (is_quantized)
            isn_store_integer(
                y->type, call->outputs[0], i,
                isn_requantize(&changes[chosen],
                               isn_load_integer(choices[chosen].type, elements[chosen], 0)));
        else
            memcpy((char *)call->outputs[0] + i * size, elements[chosen], size);
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_binary_ops[] = {
    {ISN_OP_ADD, run_binary},
    {ISN_OP_SUB, run_binary},
    {ISN_OP_MUL, run_binary},
    {ISN_OP_DIV, run_binary},
    {ISN_OP_MOD, run_binary},
    {ISN_OP_FLOOR_DIV, run_binary},
    {ISN_OP_FLOOR_MOD, run_binary},
    {ISN_OP_POW, run_binary},
    {ISN_OP_MINIMUM, run_binary},
    {ISN_OP_MAXIMUM, run_binary},
    {ISN_OP_SQUARED_DIFFERENCE, run_binary},
    {ISN_OP_ATAN2, run_binary},
    {ISN_OP_PRELU, run_binary},
    {ISN_OP_AND, run_binary},
    {ISN_OP_OR, run_binary},
    {ISN_OP_XOR, run_binary},
    {ISN_OP_SHIFT_LEFT, run_binary},
    {ISN_OP_SHIFT_RIGHT, run_binary},
    {ISN_OP_EQUAL, run_binary},
    {ISN_OP_NOT_EQUAL, run_binary},
    {ISN_OP_LESS, run_binary},
    {ISN_OP_LESS_EQUAL, run_binary},
    {ISN_OP_GREATER, run_binary},
    {ISN_OP_GREATER_EQUAL, run_binary},
    {ISN_OP_SELECT, run_select},
    {0},
};
