#include "backends/reference/binary_quantized.h"

#include "base/checked.h"
#include "base/reciprocal.h"

static double floor_mod(double a, double b) {
    const double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double isn_binary_real(isn_op op, double a, double b) {
    switch (op) {
    case ISN_OP_ADD: return a + b;
    case ISN_OP_SUB: return a - b;
    case ISN_OP_MUL: return a * b;
    case ISN_OP_DIV: return a / b;
    case ISN_OP_MOD: return fmod(a, b);
    case ISN_OP_FLOOR_DIV: return floor(a / b);
    case ISN_OP_FLOOR_MOD: return floor_mod(a, b);
    case ISN_OP_POW: return pow(a, b);
    case ISN_OP_MINIMUM: return a < b || isnan(a) ? a : b;
    case ISN_OP_MAXIMUM: return a > b || isnan(a) ? a : b;
    case ISN_OP_SQUARED_DIFFERENCE: return (a - b) * (a - b);
    case ISN_OP_ATAN2: return atan2(a, b);
    case ISN_OP_PRELU: return a < 0 ? a * b : a;
    case ISN_OP_EQUAL: return a == b;
    case ISN_OP_NOT_EQUAL: return a != b;
    case ISN_OP_LESS: return a < b;
    case ISN_OP_LESS_EQUAL: return a <= b;
    case ISN_OP_GREATER: return a > b;
    default: return a >= b;
    }
}

static bool has_integer_form(const isn_node *node) {
    const isn_op op = node->op;
    const bool is_8bit =
        isn_type_is_8bit(node->inputs[0]->type) && isn_type_is_8bit(node->inputs[1]->type);
    if (op == ISN_OP_MINIMUM || op == ISN_OP_MAXIMUM)
        return true;
    if (op == ISN_OP_DIV || isn_op_is_comparison(op))
        return is_8bit && node->rounding == ISONN_ROUND_DOUBLE;
    return node->rounding != ISONN_ROUND_NEAREST_EVEN &&
           (op == ISN_OP_ADD || op == ISN_OP_SUB || op == ISN_OP_MUL || op == ISN_OP_PRELU ||
            (op == ISN_OP_SQUARED_DIFFERENCE && is_8bit));
}

isn_quantized_binary isn_quantized_binary_of(const isn_node *node) {
    const isn_tensor *y = node->outputs[0];
    const isn_op op = node->op;
    isn_quantized_binary binary = {
        .op = op,
        .rounding = node->rounding,
        .goes_through_float = !has_integer_form(node),
        .a = isn_requantization_of(node->inputs[0], y, node->rounding),
        .b = isn_requantization_of(node->inputs[1], y, node->rounding),
        .range = isn_clamp_quantized(isn_binary_clamp_of(node), y, node->rounding),
        .product = op == ISN_OP_DIV ? isn_div_rescale_of(node) : isn_mul_rescale_of(node),
        .plain = isn_prelu_rescale_of(node)};
    if (op == ISN_OP_ADD || op == ISN_OP_SUB || op == ISN_OP_SQUARED_DIFFERENCE ||
        isn_op_is_comparison(op))
        binary.add = isn_add_rescales_of(node);
    return binary;
}

static int32_t rescale(const isn_rescale *factor, int64_t value) {
    return isn_rescale_apply(factor, isn_saturate_i32(value));
}

/* The dividend is shifted as far left as it goes, and multiplied by the divisor's reciprocal. */
static int32_t divide(isn_rescale factor, int32_t dividend, int32_t divisor) {
    if (divisor < 0)
        return divide(factor, -dividend, -divisor);
    const isn_rescale reciprocal = isn_reciprocal(divisor);
    const int headroom = __builtin_clrsb(dividend);
    const int32_t quotient =
        isn_multiply_q31(isn_shift_left_saturating(dividend, headroom), reciprocal.multiplier);
    factor.exponent = ISN_MAX(factor.exponent + reciprocal.exponent - headroom, -62);
    return isn_rescale_apply(&factor, quotient);
}

/* Takes and gives steps from the zero points. */
static int64_t apply_to_steps(const isn_quantized_binary *binary, int64_t a, int64_t b) {
    if (binary->op == ISN_OP_DIV)
        return divide(binary->product, (int32_t)a, (int32_t)b);
    if (binary->op == ISN_OP_PRELU && a >= 0)
        return rescale(&binary->plain, a);
    if (binary->op == ISN_OP_PRELU || binary->op == ISN_OP_MUL)
        return rescale(&binary->product, a * b);
    const isn_add_rescales *add = &binary->add;
    const int64_t first = rescale(&add->a, a * (1 << add->left_shift));
    const int64_t second = rescale(&add->b, b * (1 << add->left_shift));
    switch (binary->op) {
    case ISN_OP_ADD: return rescale(&add->y, first + second);
    case ISN_OP_SUB: return rescale(&add->y, first - second);
    case ISN_OP_SQUARED_DIFFERENCE: return rescale(&add->y, (first - second) * (first - second));
    default: return (int64_t)isn_binary_real(binary->op, (double)first, (double)second);
    }
}

static float in_float32(isn_op op, float a, float b) {
    return op == ISN_OP_SQUARED_DIFFERENCE ? (a - b) * (a - b) : (float)isn_binary_real(op, a, b);
}

bool isn_quantized_binary_apply(const isn_quantized_binary *binary, int64_t a, int64_t b,
                                int64_t *y) {
    const isn_encoding *from_a = &binary->a.from, *from_b = &binary->b.from, *to = &binary->a.to;
    int64_t result;
    if (binary->goes_through_float) {
        const float real =
            in_float32(binary->op, isn_dequantize(from_a, a), isn_dequantize(from_b, b));
        result = isn_quantize(to, real, binary->rounding);
    } else if (binary->op == ISN_OP_MINIMUM || binary->op == ISN_OP_MAXIMUM) {
        result = (int64_t)isn_binary_real(binary->op, (double)isn_requantize(&binary->a, a),
                                          (double)isn_requantize(&binary->b, b));
    } else if (binary->op == ISN_OP_DIV && b == from_b->zero_point) {
        return false;
    } else {
        result = isn_encode_steps(
            to, apply_to_steps(binary, a - from_a->zero_point, b - from_b->zero_point));
    }
    *y = isn_clamp_i64(result, binary->range.min, binary->range.max);
    return true;
}
