/* Reciprocals and inverse square roots in 32-bit fixed point, by a fixed number of Newton steps.
 * Their small errors are part of isonn's bits. Freestanding. */
#ifndef ISN_BASE_RECIPROCAL_H
#define ISN_BASE_RECIPROCAL_H

#include "base/rescale.h"

static inline int32_t isn_shift_left_saturating(int32_t value, int shift) {
    return isn_saturate_i32(value * (INT64_C(1) << shift));
}

/* For a value above 0. */
static inline int isn_leading_zeros(uint64_t value) {
#if defined(__GNUC__)
    return __builtin_clzll(value);
#else
    int zeros = 0;
    for (; !(value >> 63); value <<= 1)
        zeros++;
    return zeros;
#endif
}

/* 1 / value, for a positive value. The exponent is not positive. */
static inline isn_rescale isn_reciprocal(int32_t value) {
    const int32_t one = 1 << 29, intercept = 1515870810, slope = -1010580540; /* 48/17, -32/17 */
    const int zeros = isn_leading_zeros((uint32_t)value) - 32;
    const int32_t half = (int32_t)((uint32_t)value << (zeros - 1)); /* Q0.31, from 1/2 to 1 */
    int32_t x = intercept + isn_multiply_q31(half, slope);          /* Q2.29 */
    for (int step = 0; step < 3; step++)
        x += isn_shift_left_saturating(isn_multiply_q31(x, one - isn_multiply_q31(half, x)), 2);
    return (isn_rescale){.multiplier = isn_shift_left_saturating(x, 1), .exponent = zeros - 31};
}

/* 1 / sqrt(value), where a value below 1 counts as 1. The multiplier may be below 2^30. */
static inline isn_rescale isn_inverse_sqrt(int32_t value) {
    if (value <= 1)
        return (isn_rescale){.multiplier = INT32_MAX};
    int shift = 11;
    for (; value >= 1 << 29; shift++)
        value /= 4;
    for (; value < 1 << 27; shift--)
        value *= 4;
    const int32_t half = isn_shift_right_away(value >> 1, 1), three_halves = 3 << 27;
    int32_t x = 1 << 28; /* Q3.28 */
    for (int step = 0; step < 5; step++) {
        const int32_t cube =
            isn_shift_left_saturating(isn_multiply_q31(isn_multiply_q31(x, x), x), 6);
        x = isn_shift_left_saturating(
            isn_multiply_q31(three_halves, x) - isn_multiply_q31(half, cube), 3);
    }
    const int32_t half_root_two = 1518500250;
    x = isn_multiply_q31(x, half_root_two);
    return shift < 0 ? (isn_rescale){.multiplier = isn_shift_left_saturating(x, -shift)}
                     : (isn_rescale){.multiplier = x, .exponent = -shift};
}

#endif
