/* Functions on 32-bit fixed-point numbers, whose every rounding defines isonn's bits. Qm.n has m
 * integer bits and n fraction bits. Freestanding. */
#ifndef ISN_BASE_FIXED_POINT_H
#define ISN_BASE_FIXED_POINT_H

#include "base/rescale.h"

/* For a shift in [0, 31]. */
static inline int32_t isn_shift_left_saturating(int32_t value, int shift) {
    return isn_saturate_i32(value * (INT64_C(1) << shift));
}

/* (a + b) / 2, ties away from zero. */
static inline int32_t isn_half_sum(int32_t a, int32_t b) {
    const int64_t sum = (int64_t)a + b;
    return (int32_t)((sum + (sum >= 0 ? 1 : -1)) / 2);
}

/* 1 / (1 + x) for x in [0, 1), both in Q0.31: three Newton steps in Q2.29 from 48/17 - 32/17 d. */
static inline int32_t isn_reciprocal_one_plus(int32_t x) {
    const int32_t half_divisor = isn_half_sum(x, INT32_MAX);
    int32_t estimate = 1515870810 + isn_multiply_q31(half_divisor, -1010580540);
    for (int step = 0; step < 3; step++) {
        const int32_t error = (1 << 29) - isn_multiply_q31(half_divisor, estimate);
        estimate += isn_shift_left_saturating(isn_multiply_q31(estimate, error), 2);
    }
    return isn_shift_left_saturating(estimate, 1);
}

/* 1 / value, for a value above 0, is the result / 2^(31 + *shift). */
static inline int32_t isn_reciprocal(uint64_t value, int *shift) {
    const int zeros = __builtin_clzll(value);
    *shift = 63 - zeros;
    return isn_reciprocal_one_plus((int32_t)(value << zeros >> 32 & INT32_MAX));
}

/* e^x in Q0.31, for an x of 0 or less with `integer_bits` from 0 to 12. */
int32_t isn_exp_negative(int32_t x, int integer_bits);

/* ln(x) in Q5.26, for an x of 1 or more in Q12.19. */
int32_t isn_log_q12(int32_t x);

/* Multiplies by 1 / sqrt(value) with ISONN_ROUND_DOUBLE, or by 1 if the value is below 2. The
 * multiplier may be below 2^30. */
isn_rescale isn_inverse_sqrt(int32_t value);

#endif
