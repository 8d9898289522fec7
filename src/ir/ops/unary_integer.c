/* What each quantized unary operator does to a stored value. Where ISONN_ROUND_DOUBLE goes through
 * float32, the order of the operations is part of the result. */
#include "ir/ops/unary.h"

#include "base/checked.h"
#include "base/reciprocal.h"

#define KNOT_INTERVALS (ISN_INTERPOLATED_KNOTS - 1)
#define RSQRT_FRACTION_BITS 20
#define HARD_SWISH_INPUT_SHIFT 7
#define SIGMOID_UNITS (3 * 4096.0)

static float scale_of_input(const isn_node *node) {
    return isn_tensor_scale(node->inputs[0], 0);
}

static float scale_of_output(const isn_node *node) {
    return isn_tensor_scale(node->outputs[0], 0);
}

static bool has_two_slopes(const isn_node *node) {
    return node->rounding != ISONN_ROUND_NEAREST_EVEN &&
           (node->op == ISN_OP_ABS || node->op == ISN_OP_NEG || node->op == ISN_OP_CLAMP ||
            node->op == ISN_OP_LEAKY_RELU);
}

static isn_slope slope_of(const isn_node *node, float slope) {
    const float factor = scale_of_input(node) * fabsf(slope) / scale_of_output(node);
    return (isn_slope){slope < 0 ? -1 : 1, isn_rescale_make(factor, node->rounding)};
}

static isn_two_slopes two_slopes_of(const isn_node *node) {
    float below = node->op == ISN_OP_ABS || node->op == ISN_OP_NEG ? -1 : 1;
    isn_clamp clamp = ISN_NO_CLAMP;
    if (node->op == ISN_OP_LEAKY_RELU)
        below = ((const isn_alpha_attrs *)node->attrs)->alpha;
    if (node->op == ISN_OP_CLAMP)
        clamp = ((const isn_clamp_attrs *)node->attrs)->clamp;
    return (isn_two_slopes){slope_of(node, below), slope_of(node, node->op == ISN_OP_NEG ? -1 : 1),
                            isn_clamp_quantized(clamp, node->outputs[0], node->rounding)};
}

int64_t isn_two_slopes_apply(const isn_two_slopes *slopes, int32_t steps, int32_t y_zero) {
    const isn_slope *slope = steps < 0 ? &slopes->below : &slopes->above;
    return isn_clamp_i64((int64_t)isn_rescale_apply(&slope->rescale, slope->sign * steps) + y_zero,
                         slopes->range.min, slopes->range.max);
}

/* Quantized RSQRT and LOG saturate where they are not defined. */
static float within_domain(const isn_node *node, float x) {
    return (node->op == ISN_OP_RSQRT || node->op == ISN_OP_LOG) && x <= 0 ? 0 : x;
}

int64_t isn_unary_through_float(const isn_node *node, int64_t stored) {
    const isn_encoding x = isn_encoding_of(node->inputs[0], 0);
    const isn_encoding y = isn_encoding_of(node->outputs[0], 0);
    const double result = isn_unary_real(node, within_domain(node, isn_dequantize(&x, stored)));
    return isn_quantize(&y, (float)result, node->rounding);
}

static float in_float32(const isn_node *node, float x) {
    const float gelu_slope = (float)(M_2_SQRTPI * M_SQRT1_2), gelu_cubic_weight = 0.044715F;
    switch (node->op) {
    case ISN_OP_LOGISTIC: return 1 / (1 + expf(-x));
    case ISN_OP_TANH: return tanhf(x);
    case ISN_OP_EXP: return expf(x);
    case ISN_OP_LOG: return logf(within_domain(node, x));
    case ISN_OP_RSQRT: return 1 / sqrtf(within_domain(node, x));
    case ISN_OP_ELU: return x < 0 ? ((const isn_alpha_attrs *)node->attrs)->alpha * expm1f(x) : x;
    case ISN_OP_GELU: return 0.5F * x * erfcf(x * (float)-M_SQRT1_2);
    case ISN_OP_GELU_TANH:
        return 0.5F * x * (1 + tanhf(gelu_slope * (x + gelu_cubic_weight * x * x * x)));
    default: return (float)isn_unary_real(node, x);
    }
}

static int32_t rsqrt_steps(const isn_node *node, int32_t steps) {
    if (steps <= 0)
        return INT32_MAX;
    isn_rescale inverse_root = isn_inverse_sqrt(steps);
    inverse_root.exponent += RSQRT_FRACTION_BITS;
    isn_rescale to_output = isn_rescale_make(
        1.0 / (sqrtf(scale_of_input(node)) * scale_of_output(node)), ISONN_ROUND_DOUBLE);
    to_output.exponent -= RSQRT_FRACTION_BITS;
    return isn_rescale_apply(&to_output, isn_rescale_apply(&inverse_root, 1));
}

static int32_t saturate_i16(int64_t value) {
    return (int32_t)isn_clamp_i64(value, INT16_MIN, INT16_MAX);
}

/* value * multiplier / 2^31, with the multiplier cut to 16 bits. */
static int32_t multiply_narrow(int32_t value, const isn_rescale *rescale) {
    const int64_t multiplier = saturate_i16(((int64_t)rescale->multiplier + (1 << 15)) >> 16);
    return (int32_t)((value * multiplier + (1 << 14)) >> 15);
}

static isn_rescale hard_swish_rescale(const isn_node *node, float to_scale) {
    const float fine_scale = scale_of_input(node) / (1 << HARD_SWISH_INPUT_SHIFT);
    return isn_rescale_make(fine_scale / to_scale, ISONN_ROUND_DOUBLE);
}

/* Sixteen-bit fixed point, which needs an output scale of at least 1/128 of the input's. */
static int32_t hard_swish_steps(const isn_node *node, int32_t steps) {
    const isn_rescale to_output = hard_swish_rescale(node, scale_of_output(node));
    const isn_rescale to_third = hard_swish_rescale(node, 3 * 0x1p-15F);
    const int32_t fine = steps * (1 << HARD_SWISH_INPUT_SHIFT);
    int32_t third; /* x / 3, saturated to Q0.15 */
    if (to_third.exponent > 0) {
        const int32_t half = saturate_i16(fine * (INT64_C(1) << (to_third.exponent - 1)));
        third = saturate_i16(2 * multiply_narrow(half, &to_third));
    } else {
        third = isn_shift_right_away(multiply_narrow(fine, &to_third), -to_third.exponent);
    }
    const int32_t gate = (third + (1 << 15)) >> 1;
    return isn_shift_right_away(gate * multiply_narrow(fine, &to_output) / (1 << 15),
                                -to_output.exponent);
}

static int64_t byte_entry(const isn_node *node, int64_t stored) {
    const isn_encoding x = isn_encoding_of(node->inputs[0], 0);
    isn_encoding y = isn_encoding_of(node->outputs[0], 0);
    const int32_t steps = (int32_t)stored - x.zero_point;
    if (has_two_slopes(node)) {
        const isn_two_slopes slopes = two_slopes_of(node);
        return isn_two_slopes_apply(&slopes, steps, y.zero_point);
    }
    if (node->rounding != ISONN_ROUND_DOUBLE)
        return isn_unary_through_float(node, stored);
    if (node->op == ISN_OP_RSQRT)
        return isn_encode_steps(&y, rsqrt_steps(node, steps));
    if (node->op == ISN_OP_HARD_SWISH && hard_swish_rescale(node, y.scale).exponent <= 0)
        return isn_encode_steps(&y, hard_swish_steps(node, steps));
    const float inverse_scale = 1 / y.scale;
    y.scale = 1;
    return isn_quantize(&y, in_float32(node, isn_dequantize(&x, stored)) * inverse_scale,
                        ISONN_ROUND_DOUBLE);
}

void isn_unary_byte_table(const isn_node *node, uint8_t table[ISN_BYTE_TABLE_SIZE]) {
    const isonn_type type = node->inputs[0]->type;
    for (int64_t stored = isn_type_min(type); stored <= isn_type_max(type); stored++)
        table[(uint8_t)stored] = (uint8_t)byte_entry(node, stored);
}

/* The function in output steps, before the zero point. */
static float knot_height(const isn_node *node, float x) {
    const isn_encoding y = isn_encoding_of(node->outputs[0], 0);
    const float lowest = isn_dequantize(&y, INT16_MIN), highest = isn_dequantize(&y, INT16_MAX);
    float value = in_float32(node, x);
    if (x <= 0 && (node->op == ISN_OP_LOG || node->op == ISN_OP_RSQRT))
        value = node->op == ISN_OP_LOG ? lowest : highest;
    return fminf(fmaxf(value * (0x1p16F / (highest - lowest)), -0x1p30F), 0x1p30F);
}

/* Each knot is moved by half of the error that interpolation makes midway to the next. */
static void fill_knots(const isn_node *node, int16_t knots[ISN_INTERPOLATED_KNOTS]) {
    const isn_encoding x = isn_encoding_of(node->inputs[0], 0);
    const isn_encoding y = isn_encoding_of(node->outputs[0], 0);
    const float first = isn_dequantize(&x, INT16_MIN), last = isn_dequantize(&x, INT16_MAX);
    const float interval = (last - first) / KNOT_INTERVALS;
    for (int i = 0; i < KNOT_INTERVALS; i++) {
        const float position = first + (float)i * interval;
        const float here = roundf(knot_height(node, position));
        const float middle = roundf(knot_height(node, position + interval / 2));
        const float next = knot_height(node, first + (float)(i + 1) * interval);
        const float error = roundf((next + here) / 2) - middle;
        knots[i] = (int16_t)isn_encode_steps(&y, (int64_t)(here - roundf(error / 2)));
    }
    knots[KNOT_INTERVALS] = (int16_t)isn_encode_steps(&y, (int64_t)roundf(knot_height(node, last)));
}

static bool fits_sigmoid_knots(const isn_node *node) {
    int exponent;
    return isn_tensor_zero_point(node->inputs[0], 0) == 0 &&
           isn_tensor_zero_point(node->outputs[0], 0) == 0 &&
           isn_scale_is_power_of_two(scale_of_output(node), &exponent) && exponent == -15;
}

static isn_sigmoid_input sigmoid_input_of(const isn_node *node) {
    int exponent;
    if (isn_scale_is_power_of_two(scale_of_input(node), &exponent) &&
        (exponent == -12 || (exponent == -11 && node->op == ISN_OP_TANH)))
        return (isn_sigmoid_input){3 << (exponent + 12), 0};
    double multiplier = fmin(scale_of_input(node) * SIGMOID_UNITS, INT32_MAX);
    int32_t shift = 0;
    for (; multiplier <= INT16_MAX / 2.0 && shift < 31; shift++)
        multiplier *= 2;
    return (isn_sigmoid_input){(int32_t)multiplier, shift};
}

static isn_unary_form form_of(const isn_node *node) {
    if (isn_type_is_8bit(node->inputs[0]->type))
        return ISN_UNARY_BYTE_TABLE;
    if (has_two_slopes(node))
        return ISN_UNARY_TWO_SLOPES;
    if (node->rounding != ISONN_ROUND_DOUBLE)
        return ISN_UNARY_THROUGH_FLOAT;
    switch (node->op) {
    case ISN_OP_LOGISTIC:
        return fits_sigmoid_knots(node) ? ISN_UNARY_LOGISTIC : ISN_UNARY_THROUGH_FLOAT;
    case ISN_OP_TANH: return fits_sigmoid_knots(node) ? ISN_UNARY_TANH : ISN_UNARY_THROUGH_FLOAT;
    case ISN_OP_EXP:
    case ISN_OP_LOG:
    case ISN_OP_RSQRT:
    case ISN_OP_GELU:
    case ISN_OP_GELU_TANH: return ISN_UNARY_INTERPOLATED;
    default: return ISN_UNARY_THROUGH_FLOAT;
    }
}

void isn_unary_integer_of(const isn_node *node, isn_unary_integer *function) {
    function->form = form_of(node);
    switch (function->form) {
    case ISN_UNARY_BYTE_TABLE: isn_unary_byte_table(node, function->bytes); break;
    case ISN_UNARY_TWO_SLOPES: function->slopes = two_slopes_of(node); break;
    case ISN_UNARY_LOGISTIC:
    case ISN_UNARY_TANH: function->sigmoid = sigmoid_input_of(node); break;
    case ISN_UNARY_INTERPOLATED: fill_knots(node, function->knots); break;
    case ISN_UNARY_THROUGH_FLOAT: break;
    }
}
