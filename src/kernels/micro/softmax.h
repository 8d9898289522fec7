/* Softmax and its kin in fixed point. Results are stored as they are, without a zero point. */
#ifndef ISN_KERNELS_MICRO_SOFTMAX_H
#define ISN_KERNELS_MICRO_SOFTMAX_H

#include "kernels/micro/private.h"

#include "base/activation.h"
#include "base/fixed_point.h"
#include "kernels/micro/along.h"

#define ISN_SUM_BITS 12

/* `table` has the exponentials of the first `divisor` distances, and the others are 0. */
ISN_INLINE int32_t isn_exponential(const isn_along_params *p, int32_t distance) {
    return distance < p->divisor ? ((const int32_t *)p->table)[distance] : 0;
}

ISN_MICRO uint64_t isn_exponential_sum(const isn_along_params *p, const void *x, int32_t start,
                                       int32_t largest) {
    uint64_t sum = 0;
    for (int32_t i = 0; i < p->length; i++)
        sum += (uint32_t)isn_scale_binary(isn_exponential(p, largest - isn_item(p, x, start, i)),
                                          -ISN_SUM_BITS);
    return sum;
}

/* `options` is the bits of y. */
ISN_MICRO void isn_softmax8(const isn_along_params *p, const void *x, void *y, int32_t start,
                            int32_t index) {
    const int32_t largest = isn_item(p, x, start, isn_best_place(p, x, start));
    int shift;
    const int32_t reciprocal =
        isn_reciprocal_wide(isn_exponential_sum(p, x, start, largest), &shift);
    (void)index;
    for (int32_t i = 0; i < p->length; i++) {
        const int32_t power = isn_exponential(p, largest - isn_item(p, x, start, i));
        const int32_t share = isn_scale_binary(isn_multiply_q31(reciprocal, power),
                                               p->options - ISN_SUM_BITS - shift);
        isn_put(p->y.type, y, start + i * p->inner, isn_least(p->y.min + share, p->y.max));
    }
}

/* `other_table` has the exponents, in Q5.26. The line is short enough for a 32-bit sum. */
ISN_MICRO void isn_log_softmax8(const isn_along_params *p, const void *x, void *y, int32_t start,
                                int32_t index) {
    const int to_sixteenths = 22;
    const int32_t largest = isn_item(p, x, start, isn_best_place(p, x, start));
    const int64_t log_sum = isn_log_q12((int32_t)isn_exponential_sum(p, x, start, largest));
    (void)index;
    for (int32_t i = 0; i < p->length; i++) {
        const int32_t exponent =
            ((const int32_t *)p->other_table)[largest - isn_item(p, x, start, i)];
        const int32_t steps = isn_shift_right_away(isn_narrow(exponent - log_sum), to_sixteenths);
        isn_put(p->y.type, y, start + i * p->inner,
                isn_bound(p->y.max + steps, p->y.min, p->y.max));
    }
}

ISN_MICRO int32_t isn_knot_value(const void *knots, int64_t x) {
    return isn_interpolate_i16(knots, (int16_t)isn_bound(isn_narrow(x), INT16_MIN, INT16_MAX));
}

/* The tables are the knots of the exponential, and of the reciprocal. */
ISN_MICRO void isn_softmax16(const isn_along_params *p, const void *x, void *y, int32_t start,
                             int32_t index) {
    const int32_t largest = isn_item(p, x, start, isn_best_place(p, x, start));
    int16_t *results = (int16_t *)y + start;
    int64_t sum = 0;
    (void)index;
    for (int32_t i = 0; i < p->length; i++) {
        const int64_t exponent = isn_scale(&p->factor, isn_item(p, x, start, i) - largest);
        sum += results[i * p->inner] = (int16_t)isn_knot_value(p->table, exponent + INT16_MAX);
    }
    const int shift = 63 - isn_leading_zeros((uint64_t)sum);
    const int64_t mantissa = isn_scale_binary(sum << 16, -shift);
    const int32_t reciprocal = isn_knot_value(p->other_table, mantissa + 3 * (int32_t)INT16_MIN);
    for (int32_t i = 0; i < p->length; i++)
        results[i * p->inner] = (int16_t)isn_least(
            isn_scale_binary(results[i * p->inner] * reciprocal, -shift), INT16_MAX);
}

/* For 8 bits, to a scale of 1/128. The line is short enough for a 32-bit sum. */
ISN_MICRO void isn_l2_norm8(const isn_along_params *p, const void *x, void *y, int32_t start,
                            int32_t index) {
    const int fraction_bits = 7, early_bits = p->y.type == ISN_U8 ? fraction_bits : 0;
    int32_t sum = 0;
    (void)index;
    for (int32_t i = 0; i < p->length; i++) {
        const int32_t steps = isn_item(p, x, start, i) - p->input_zero;
        sum += steps * steps;
    }
    const isn_rescale inverse = isn_inverse_sqrt(sum);
    for (int32_t i = 0; i < p->length; i++) {
        const int32_t steps = (isn_item(p, x, start, i) - p->input_zero) * (1 << early_bits);
        isn_store_steps(&p->y, y, start + i * p->inner,
                        isn_scale_twice(steps, inverse.multiplier,
                                        inverse.exponent + fraction_bits - early_bits));
    }
}

#endif
