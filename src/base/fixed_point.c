#include "base/fixed_point.h"

/* In Q0.31. */
enum {
    ONE_EIGHTH = 1 << 28,
    ONE_THIRD = 715827883,
    EXP_MINUS_ONE_EIGHTH = 1895147668,
    LOG_TWO = 1488522236,
    SQRT_HALF = 1518500250,
    FOURTH_ROOT_HALF = 1805811301
};

/* e^x for x in [-1/4, 0), both in Q0.31: four terms of the series about -1/8. */
static int32_t exp_near_zero(int32_t x) {
    const int32_t d = x + ONE_EIGHTH;
    const int32_t square = isn_multiply_q31(d, d);
    const int32_t high =
        isn_shift_right_away(isn_multiply_q31(square, square), 2) + isn_multiply_q31(square, d);
    const int32_t terms = d + isn_shift_right_away(isn_multiply_q31(high, ONE_THIRD) + square, 1);
    return isn_saturate_i32((int64_t)EXP_MINUS_ONE_EIGHTH +
                            isn_multiply_q31(EXP_MINUS_ONE_EIGHTH, terms));
}

int32_t isn_exp_negative(int32_t x, int integer_bits) {
    /* e^-1/4, e^-1/2, ... e^-16 */
    static const int32_t factors[] = {1672461947, 1302514674, 790015084, 290630308,
                                      39332535,   720401,     242};
    const size_t count = sizeof factors / sizeof *factors;
    if (x >= 0)
        return INT32_MAX;
    const int quarter_bit = 29 - integer_bits;
    const int32_t quarter = 1 << quarter_bit;
    const int32_t remainder = (x & (quarter - 1)) - quarter;
    const int64_t quarters = ((int64_t)remainder - x) >> quarter_bit;
    if (quarters >> count)
        return 0;
    int32_t result = exp_near_zero(isn_shift_left_saturating(remainder, integer_bits));
    for (size_t bit = 0; bit < count; bit++)
        if (quarters >> bit & 1)
            result = isn_multiply_q31(result, factors[bit]);
    return result;
}

static int headroom(int32_t positive) {
    return isn_leading_zeros((uint32_t)positive) - 33;
}

/* ln(r * 2^(1/4)) in Q6.25, for r near 2^(-1/4) in Q0.31: a quotient of two polynomials. */
static int32_t log_near_one(int32_t r) {
    enum {
        NUMERATOR_CUBE = 117049297,
        DIVISOR_SQUARE = 127690142,
        DIVISOR_CONSTANT = 1057819769,
        DIVISOR_LINEAR = 638450708
    };
    const int32_t q = 2 * (r - FOURTH_ROOT_HALF);
    const int32_t square = isn_multiply_q31(q, q);
    const int32_t numerator =
        isn_multiply_q31(q, r) + isn_multiply_q31(isn_multiply_q31(q, square), NUMERATOR_CUBE);
    const int32_t divisor_less_one =
        isn_multiply_q31((int32_t)(((int64_t)r + FOURTH_ROOT_HALF + 1) / 2),
                         DIVISOR_CONSTANT + q + isn_multiply_q31(DIVISOR_SQUARE, square)) +
        isn_multiply_q31(DIVISOR_LINEAR, q);
    return isn_multiply_q31(isn_shift_right_away(numerator, 6),
                            isn_reciprocal((1 << 30) + (divisor_less_one >> 1)).multiplier);
}

/* x is r * 2^power, with r in [sqrt(1/2), 1) and the power a multiple of 1/2. Of the two ways to
 * normalize below, the one that overflows r is the one with the lower power. */
int32_t isn_log_q12(int32_t x) {
    enum {
        INTEGER_BITS = 12,
        ONE = 1 << 25 /* in Q6.25 */
    };
    const int odd_shift = headroom(x);
    const int even_shift = headroom(isn_multiply_q31(x, SQRT_HALF));
    const int32_t odd = isn_shift_left_saturating(
        isn_multiply_q31(isn_shift_left_saturating(x, odd_shift), SQRT_HALF), 1);
    const int32_t even = isn_shift_left_saturating(x, even_shift);
    const int32_t odd_power = (INTEGER_BITS - 1 - odd_shift) * ONE + ONE / 4;
    const int32_t even_power = (INTEGER_BITS - even_shift) * ONE - ONE / 4;
    const int32_t power = odd_power > even_power ? odd_power : even_power;
    return isn_shift_left_saturating(
        isn_multiply_q31(power, LOG_TWO) + log_near_one(odd < even ? odd : even), 1);
}
