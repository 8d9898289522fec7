/* The 16-bit fixed-point arithmetic of an integer LSTM, which defines its bits. Gates take Q3.12
 * and give Q0.15. Freestanding. */
#ifndef ISN_BASE_GATE_H
#define ISN_BASE_GATE_H

#include "base/reciprocal.h"

#define ISN_GATE_INTEGER_BITS 3

static inline int16_t isn_gate_saturate(int64_t value) {
    return (int16_t)(value < INT16_MIN ? INT16_MIN : value > INT16_MAX ? INT16_MAX : value);
}

/* a * b / 2^15, ties upward. No caller has -1 twice, so it fits 16 bits. */
static inline int32_t isn_gate_multiply(int32_t a, int32_t b) {
    return (a * b + (1 << 14)) >> 15;
}

/* e^x for x in [-1/4, 0) in Q0.15: four terms of the series about -1/8. */
static inline int32_t isn_gate_exp_near_zero(int32_t value) {
    const int32_t at_centre = 28918, third = 10923, x = value + (1 << 12);
    const int32_t x2 = isn_gate_multiply(x, x);
    const int32_t high =
        isn_shift_right_away(isn_gate_multiply(x2, x2), 2) + isn_gate_multiply(x2, x);
    const int32_t rest = isn_shift_right_away(isn_gate_multiply(high, third) + x2, 1);
    return isn_gate_saturate(at_centre + isn_gate_multiply(at_centre, x + rest));
}

/* e^-distance in Q0.15, for a positive distance with up to 7 integer bits. */
static inline int32_t isn_gate_decay(int32_t distance, int integer_bits) {
    static const int16_t powers[] = {25520, 19875, 12055, 4435, 600, 11}; /* e^(-2^i / 4) */
    const int quarter_bits = 13 - integer_bits;
    const int32_t quarters = (distance - 1) >> quarter_bits;
    if (quarters >> (sizeof powers / sizeof *powers))
        return 0;
    int32_t result =
        isn_gate_exp_near_zero(((quarters << quarter_bits) - distance) * (1 << integer_bits));
    for (int bit = 0; quarters >> bit; bit++)
        if (quarters >> bit & 1)
            result = isn_gate_multiply(result, powers[bit]);
    return result;
}

/* 2 / (1 + x) in Q2.13, for x in Q0.15: three Newton steps. */
static inline int32_t isn_gate_two_over_one_plus(int32_t value) {
    const int32_t one = 1 << 13, intercept = 23130, slope = -15420; /* 48/17, -32/17 */
    const int32_t half = (value + INT16_MAX + 1) / 2;
    int32_t x = intercept + isn_gate_multiply(half, slope);
    for (int step = 0; step < 3; step++)
        x += 4 * isn_gate_multiply(x, one - isn_gate_multiply(half, x));
    return x;
}

static inline int16_t isn_gate_logistic(int16_t x) {
    if (x == 0)
        return 1 << 14;
    const int32_t decay = isn_gate_decay(x < 0 ? -x : x, ISN_GATE_INTEGER_BITS);
    const int16_t upper = isn_gate_saturate(2 * isn_gate_two_over_one_plus(decay));
    return (int16_t)(x < 0 ? INT16_MAX - upper : upper);
}

/* x has from 0 to 6 integer bits. */
static inline int16_t isn_gate_tanh(int16_t x, int integer_bits) {
    if (x == 0)
        return 0;
    const int32_t decay = isn_gate_decay(x < 0 ? -x : x, integer_bits + 1);
    const int16_t size = isn_gate_saturate(4 * (isn_gate_two_over_one_plus(decay) - (1 << 13)));
    return (int16_t)(x < 0 ? -size : size);
}

/* forget * cell + input * candidate, before the cell's clip. A missing gate is INT16_MAX less the
 * other. */
static inline int16_t isn_gate_update_cell(int16_t cell, int16_t forget, int16_t input,
                                           int16_t candidate, int cell_integer_bits) {
    return isn_gate_saturate(isn_shift_right_away(forget * cell, 15) +
                             isn_shift_right_away(input * candidate, 15 + cell_integer_bits));
}

/* Normalizes one gate's `count` sums in place, then applies weights, bias (or NULL) and `rescale`.
 * A variance below 1 is taken as `least_variance`. */
static inline void isn_gate_normalize(int16_t *sums, size_t count, const int16_t *weights,
                                      const int32_t *bias, const isn_rescale *rescale,
                                      int32_t least_variance) {
    const int64_t fine = 1 << 10, length = (int64_t)count;
    int64_t total = 0, squares = 0;
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        total += sums[i];
        squares += sums[i] * sums[i];
    }
    const int64_t mean = total * fine / length;
    const int64_t variance = (squares * (fine * fine / length) - mean * mean) / (fine * fine);
    const isn_rescale inverse = isn_inverse_sqrt(variance < 1 ? least_variance : (int32_t)variance);
    for (size_t i = 0; i < count; i++) {
        const int64_t deviations = isn_rescale_apply(&inverse, (int32_t)(sums[i] * fine - mean));
        const int64_t weighted = deviations * weights[i] + (bias ? bias[i] : 0);
        const int64_t rounded = (weighted + (weighted > 0 ? fine : -fine) / 2) / fine;
        sums[i] = isn_gate_saturate(isn_rescale_apply(rescale, isn_saturate_i32(rounded)));
    }
}

#endif
