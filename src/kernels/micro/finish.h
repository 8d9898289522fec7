/* The finishes that are not the target's. The first takes any rounding rule and integer type. */
#ifndef ISN_KERNELS_MICRO_FINISH_H
#define ISN_KERNELS_MICRO_FINISH_H

#include "kernels/micro/factor.h"
#include "kernels/micro/target.h"

ISN_MICRO void isn_finish_exactly(const isn_scaling *scaling, const int32_t *sums, int32_t first,
                                  int32_t count, int32_t pixels, void *output) {
    const isn_storage storage = {scaling->type, scaling->zero, scaling->min, scaling->max};
    for (int32_t c = first; c < first + count; c++, sums++) {
        const isn_factor factor = {scaling->multipliers[c * scaling->step],
                                   scaling->exponents[c * scaling->step], (int16_t)scaling->rule};
        for (int32_t p = 0; p < pixels; p++) {
            const int32_t sum = isn_wrapping_add(sums[p * ISN_CHUNK], scaling->biases[c]);
            isn_store_steps(&storage, output, p * scaling->channels + c, isn_scale(&factor, sum));
        }
    }
}

/* ISN_EVEN into 8 bits, with exponents from -55 to -26. The product's high word decides, unless it
 * lies so near a tie that float32's two roundings could: below 512, they move it by 2^-14. */
ISN_MICRO void isn_finish_even(const isn_scaling *scaling, const int32_t *sums, int32_t first,
                               int32_t count, int32_t pixels, void *output) {
    const isn_scaling s = *scaling;
    for (int32_t c = first; c < first + count; c++, sums++) {
        const int32_t bias = s.biases[c], multiplier = s.multipliers[c * s.step];
        const int shift = -s.exponents[c * s.step] - 25;
        const int32_t half = (int32_t)1 << (shift - 1), margin = 2 + (half >> 12);
        for (int32_t p = 0; p < pixels; p++) {
            const int32_t sum = isn_wrapping_add(sums[p * ISN_CHUNK], bias);
            const int32_t high = (int32_t)((int64_t)sum * (multiplier << 7) >> 32) + half;
            int32_t steps = (high - margin) >> shift;
            if (steps != (high + margin) >> shift)
                steps = isn_scale_even(sum, multiplier, -shift - 25);
            ((uint8_t *)output)[p * s.channels + c] =
                (uint8_t)isn_bound(steps + s.zero, s.min, s.max);
        }
    }
}

/* ISN_ONCE into int16, with negative exponents, and biases below 2^46 in magnitude. */
ISN_MICRO void isn_finish_wide(const isn_scaling *scaling, const int32_t *sums, int32_t first,
                               int32_t count, int32_t pixels, void *output) {
    const isn_scaling s = *scaling;
    for (int32_t c = first; c < first + count; c++, sums++) {
        const int32_t multiplier = s.multipliers[c * s.step];
        const int shift = -s.exponents[c * s.step] - 1;
        const int64_t bias = s.wide_biases[c] * multiplier;
        for (int32_t p = 0; p < pixels; p++) {
            const int64_t halves = (bias + (int64_t)sums[p * ISN_CHUNK] * multiplier) >> shift;
            const int32_t kept = halves == (int32_t)halves ? (int32_t)halves
                                 : halves < 0              ? INT32_MIN
                                                           : INT32_MAX;
            ((int16_t *)output)[p * s.channels + c] =
                (int16_t)isn_bound(kept - (kept >> 1) + s.zero, s.min, s.max);
        }
    }
}

#endif
