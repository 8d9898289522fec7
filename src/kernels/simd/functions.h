/* Elementary functions of vectors, each within a few units in the last place. NaN gives NaN. The
 * polynomials are minimax fits, highest power first. */
#ifndef ISN_KERNELS_SIMD_FUNCTIONS_H
#define ISN_KERNELS_SIMD_FUNCTIONS_H

#include "kernels/simd/lanes.h"

#include <math.h>

#define POLYNOMIAL(x, terms) polynomial(x, terms, sizeof(terms) / sizeof((terms)[0]))
/* ln 2, as a part whose multiples are exact, and the rest. */
#define LN2_HIGH 0.693359375F
#define LN2_LOW (-2.12194440e-4F)

ALWAYS_INLINE vf32 polynomial(vf32 x, const float *terms, size_t count) {
    vf32 sum = splat_f32(terms[0]);
    UNROLLED
    for (size_t i = 1; i < count; i++)
        sum = multiply_add(sum, x, splat_f32(terms[i]));
    return sum;
}

ALWAYS_INLINE vf32 with_sign_of(vf32 magnitude, vf32 sign) {
    return (vf32)((vi32)magnitude | ((vi32)sign & INT32_MIN));
}

/* e^x = 2^exponent * (1 + fraction) */
typedef struct exp_parts {
    vi32 exponent;
    vf32 fraction;
} exp_parts;

ALWAYS_INLINE exp_parts split_exp(vf32 x) {
    static const float terms[] = {0.00837938127F, 0.041899448F, 0.166663592F, 0.499991346F, 1.0F};
    const vf32 shifter = splat_f32(0x1.8p23F);
    const vf32 shifted = multiply_add(x, splat_f32(1.44269504F), shifter);
    const vf32 whole = shifted - shifter;
    const vf32 rest =
        multiply_add(whole, splat_f32(-LN2_LOW), multiply_add(whole, splat_f32(-LN2_HIGH), x));
    return (exp_parts){(vi32)((vu32)shifted - (vu32)shifter), POLYNOMIAL(rest, terms) * rest};
}

/* 2^exponent; an exponent of -127 gives 0. */
ALWAYS_INLINE vf32 power_of_two(vi32 exponent) {
    return (vf32)(((vu32)exponent + 127) << 23);
}

/* For x up to 88. Results too small for a normal float are 0, so that nothing after is slowed. */
ALWAYS_INLINE vf32 exp_bounded(vf32 x) {
    const exp_parts parts = split_exp(at_least(x, splat_f32(-88.0F)));
    const vf32 scale = (vf32)((vi32)power_of_two(parts.exponent) & (x > -87.0F));
    return multiply_add(parts.fraction, scale, scale);
}

ALWAYS_INLINE vf32 exp_f32(vf32 x) {
    const exp_parts parts = split_exp(clamp_f32(x, splat_f32(-105.0F), splat_f32(89.0F)));
    const vi32 half = parts.exponent >> 1;
    return (parts.fraction + 1.0F) * power_of_two(half) * power_of_two(parts.exponent - half);
}

/* e^x - 1, for x up to 88. */
ALWAYS_INLINE vf32 exp_minus_one(vf32 x) {
    const exp_parts parts = split_exp(at_least(x, splat_f32(-20.0F)));
    const vf32 scale = power_of_two(parts.exponent);
    return multiply_add(parts.fraction, scale, scale - 1.0F);
}

ALWAYS_INLINE vf32 log_f32(vf32 x) {
    /* ln m = 2 atanh((m - 1) / (m + 1)), by its series, for m between the roots of 1/2 and 2. */
    static const float terms[] = {2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F};
    const vi32 is_subnormal = x < 0x1p-126F;
    const vu32 bits = (vu32)select_f32(is_subnormal, x * 0x1p24F, x);
    const vi32 exponent = (vi32)(bits - (vu32)splat_f32(0.70710678F)) >> 23;
    const vf32 mantissa = (vf32)(bits - ((vu32)exponent << 23));
    const vf32 ratio = (mantissa - 1.0F) / (mantissa + 1.0F);
    const vf32 result =
        multiply_add(to_f32(exponent - (is_subnormal & 24)), splat_f32(0.693147181F),
                     ratio * POLYNOMIAL(ratio * ratio, terms));
    const vf32 outside = select_f32(x == 0.0F, splat_f32(-INFINITY), splat_f32(NAN));
    return select_f32(x > 0.0F, select_f32(x < INFINITY, result, x), outside);
}

ALWAYS_INLINE vf32 logistic_f32(vf32 x) {
    const vf32 small = exp_bounded(-abs_f32(x));
    return select_f32(x < 0.0F, small, splat_f32(1.0F)) / (small + 1.0F);
}

ALWAYS_INLINE vf32 tanh_f32(vf32 x) {
    const vf32 less = exp_minus_one(abs_f32(x) * -2.0F);
    return with_sign_of(abs_f32(less / (less + 2.0F)), x);
}

/* 1 - erf(x) for x from 0 on, within 4e-7. */
ALWAYS_INLINE vf32 erfc_positive(vf32 x) {
    static const float terms[] = {0.000161957497F, -0.00283358825F, 0.0219023377F,  -0.104119455F,
                                  -0.636310354F,   -1.12840497F,    3.33946292e-07F};
    const exp_parts parts = split_exp(POLYNOMIAL(at_most(x, splat_f32(4.0F)), terms));
    const vf32 scale = (vf32)((vi32)power_of_two(parts.exponent) & (x < 4.0F));
    return multiply_add(parts.fraction, scale, scale);
}

ALWAYS_INLINE vf32 erf_f32(vf32 x) {
    static const float terms[] = {0.00471992793F, -0.0267581556F, 0.11282838F, -0.376126093F,
                                  1.12837917F};
    const vf32 size = abs_f32(x);
    return select_f32(size < 0.5F, x * POLYNOMIAL(x * x, terms),
                      with_sign_of(1.0F - erfc_positive(size), x));
}

ALWAYS_INLINE vf32 gelu_f32(vf32 x) {
    const vf32 tail = erfc_positive(abs_f32(x) * 0.70710678F) * 0.5F;
    return x * select_f32(x < 0.0F, tail, 1.0F - tail);
}

ALWAYS_INLINE vf32 gelu_tanh_f32(vf32 x) {
    const float root_8_over_pi = 1.59576912F;
    return x * logistic_f32(x * multiply_add(x * x, splat_f32(0.044715F * root_8_over_pi),
                                             splat_f32(root_8_over_pi)));
}

/* The sine, or the cosine, within 3e-7. */
ALWAYS_INLINE vf32 wave_f32(vf32 x, bool is_cosine) {
    /* Pi in parts whose multiples are exact while x is small, and the sine's series. */
    static const float pi[] = {0x1.92p1F, 0x1.fb4p-11F, 0x1.444p-23F, 5.12656584e-12F};
    static const float terms[] = {1.0F / 6227020800.0F, -1.0F / 39916800, 1.0F / 362880,
                                  -1.0F / 5040,         1.0F / 120,       -1.0F / 6};
    const float offset = is_cosine ? 0.5F : 0;
    const vi32 is_small = abs_f32(x) < 8192.0F;
    const vi32 turns = round_to_i32((vf32)((vi32)x & is_small) * 0.318309886F + offset);
    const vf32 multiple = offset - to_f32(turns);
    vf32 rest = x;
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        rest = multiply_add(multiple, splat_f32(pi[i]), rest);
    const vf32 square = rest * rest;
    vf32 y = multiply_add(POLYNOMIAL(square, terms) * square, rest, rest);
    y = (vf32)((vu32)y ^ (vu32)turns << 31);
    if (sum_lanes_i32(is_small) != -LANES)
        for (int i = 0; i < LANES; i++)
            y[i] = is_small[i] ? y[i] : is_cosine ? cosf(x[i]) : sinf(x[i]);
    return y;
}

/* To the nearest whole number, ties to even. */
ALWAYS_INLINE vf32 round_f32(vf32 x) {
    const vf32 size = abs_f32(x);
    return select_f32(size < 0x1p23F, with_sign_of(size + 0x1p23F - 0x1p23F, x), x);
}

#endif
