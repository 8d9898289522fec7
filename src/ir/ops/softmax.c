#include "ir/ops/softmax.h"

#include "ir/graph.h"

#include <math.h>

#define EXPONENT_INTEGER_BITS 5
#define EXPONENT_ONE 0x1p26
/* The 16-bit form tabulates e^x from this to 0. */
#define LOWEST_EXPONENT (-10.0)

static double beta_scale(const isn_node *node) {
    const isn_softmax_attrs *attrs = node->attrs;
    return (double)attrs->beta * isn_tensor_scale(node->inputs[0], 0);
}

/* Files have 1/255 where 1/256 is meant. */
static bool is_encoded(const isn_tensor *y, double scale, int64_t zero_point) {
    return fabs(isn_tensor_scale(y, 0) / scale - 1) < 0.01 &&
           isn_tensor_zero_point(y, 0) == zero_point;
}

isn_softmax_form isn_softmax_form_of(const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    if (node->rounding != ISONN_ROUND_DOUBLE || !(beta_scale(node) * EXPONENT_ONE > 1))
        return ISN_SOFTMAX_REAL;
    if (x->type == ISONN_INT16 && y->type == ISONN_INT16 && node->op == ISN_OP_SOFTMAX)
        return is_encoded(y, 0x1p-15, 0) ? ISN_SOFTMAX_16BIT : ISN_SOFTMAX_REAL;
    const bool is_customary =
        node->op == ISN_OP_SOFTMAX
            ? (y->type == x->type || y->type == ISONN_INT16) &&
                  is_encoded(y, ldexp(1, -(int)isn_type_bits(y->type)), isn_type_min(y->type))
            : y->type == x->type && is_encoded(y, 0x1p-4, isn_type_max(y->type));
    return isn_type_is_8bit(x->type) && is_customary ? ISN_SOFTMAX_8BIT : ISN_SOFTMAX_REAL;
}

void isn_softmax_exponents(const isn_node *node, int32_t exponents[ISN_SOFTMAX_DISTANCES]) {
    const isn_rescale rescale =
        isn_rescale_make(beta_scale(node) * EXPONENT_ONE, ISONN_ROUND_DOUBLE);
    const int32_t radius = (int32_t)(31 * EXPONENT_ONE) >> rescale.exponent;
    for (int32_t distance = 0; distance < ISN_SOFTMAX_DISTANCES; distance++)
        exponents[distance] =
            distance <= radius ? isn_rescale_apply(&rescale, -distance) : INT32_MIN;
}

void isn_softmax_exponentials(const isn_node *node, int32_t exponentials[ISN_SOFTMAX_DISTANCES]) {
    isn_softmax_exponents(node, exponentials);
    for (size_t i = 0; i < ISN_SOFTMAX_DISTANCES; i++)
        exponentials[i] = exponentials[i] == INT32_MIN
                              ? 0
                              : isn_exp_negative(exponentials[i], EXPONENT_INTEGER_BITS);
}

/* In Q0.15. Each knot is moved by half of the error that interpolation makes after it. */
static void fill_knots(double (*function)(double), double low, double high, int16_t *knots) {
    const int last = ISN_INTERPOLATED_KNOTS - 1;
    const double step = (high - low) / last;
    for (int i = 0; i <= last; i++) {
        const double start = round(function(low + i * step) * 0x1p15);
        const double middle = round(function(low + i * step + step / 2) * 0x1p15);
        const double end = function(low + (i + 1) * step) * 0x1p15;
        const double error = i < last ? round((start + end) / 2) - middle : 0;
        knots[i] = (int16_t)fmin(start - round(error / 2), INT16_MAX);
    }
}

static double one_over_one_plus(double x) {
    return 1 / (1 + x);
}

void isn_softmax_int16_of(const isn_node *node, isn_softmax_int16 *tables) {
    const double steps = (float)beta_scale(node) / (-LOWEST_EXPONENT / UINT16_MAX);
    tables->rescale = isn_rescale_make(steps, ISONN_ROUND_DOUBLE);
    fill_knots(exp, LOWEST_EXPONENT, 0, tables->exp_knots);
    fill_knots(one_over_one_plus, 0, 1, tables->reciprocal_knots);
}
