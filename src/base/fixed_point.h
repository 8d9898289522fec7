/* Functions on 32-bit fixed-point numbers, whose every rounding defines isonn's bits. Qm.n has m
 * integer bits and n fraction bits. Freestanding. */
#ifndef ISN_BASE_FIXED_POINT_H
#define ISN_BASE_FIXED_POINT_H

#include "base/reciprocal.h"

/* 1 / value, for a value above 0, is the result / 2^(31 + *shift). */
static inline int32_t isn_reciprocal_wide(uint64_t value, int *shift) {
    const int zeros = isn_leading_zeros(value);
    *shift = 63 - zeros;
    return isn_reciprocal((int32_t)(value << zeros >> 33)).multiplier;
}

/* e^x in Q0.31, for an x of 0 or less with `integer_bits` from 0 to 12. */
int32_t isn_exp_negative(int32_t x, int integer_bits);

/* ln(x) in Q5.26, for an x of 1 or more in Q12.19. */
int32_t isn_log_q12(int32_t x);

#endif
