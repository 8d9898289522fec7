/* Scaling an integer by a real factor, in each rounding mode. These define isonn's integer bits. */
#ifndef ISN_BASE_RESCALE_H
#define ISN_BASE_RESCALE_H

#include "isonn/types.h"

/* The factor is multiplier * 2^(exponent - 31). */
typedef struct isn_rescale {
    isonn_rounding rounding;
    int32_t multiplier; /* 0, or in [2^30, 2^31) */
    int32_t exponent;   /* in [-31, 31]; positive exponents shift left */
    float factor;       /* what ISONN_ROUND_NEAREST_EVEN multiplies by */
} isn_rescale;

/* `factor` is not negative. Below 2^-32 it counts as 0, and from 2^31 it saturates. */
isn_rescale isn_rescale_make(double factor, isonn_rounding rounding);

/* Results past 32 bits saturate, and so does the left shift of ISONN_ROUND_DOUBLE. */
int32_t isn_rescale_apply(const isn_rescale *rescale, int32_t value);

/* For the 48-bit accumulators of int16 layers: ISONN_ROUND_DOUBLE cuts the multiplier to 16 bits,
 * and rounds once. */
int32_t isn_rescale_apply_wide(const isn_rescale *rescale, int64_t value);

static inline int32_t isn_saturate_i32(int64_t value) {
    return value < INT32_MIN ? INT32_MIN : value > INT32_MAX ? INT32_MAX : (int32_t)value;
}

/* a * b / 2^31, ties upward. */
static inline int32_t isn_multiply_q31(int32_t a, int32_t b) {
    return isn_saturate_i32(((int64_t)a * b + (INT64_C(1) << 30)) >> 31);
}

/* value / 2^shift, ties away from zero, for a shift in [0, 62]. */
static inline int32_t isn_shift_right_away(int32_t value, int shift) {
    if (shift == 0)
        return value;
    return (int32_t)(((int64_t)value + (INT64_C(1) << (shift - 1)) - (value < 0)) >> shift);
}

#endif
