/* The target's loops in plain C, for any core. Dense weights are [channels][depth]. */
#ifndef ISN_KERNELS_MICRO_PORTABLE_H
#define ISN_KERNELS_MICRO_PORTABLE_H

#include "kernels/micro/scalar.h"

#define ISN_LANES 4

ISN_INLINE void isn_copy(void *to, const void *from, int32_t bytes) {
    for (int32_t i = 0; i < bytes; i++)
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}

ISN_INLINE void isn_fill(void *to, int8_t value, int32_t bytes) {
    for (int32_t i = 0; i < bytes; i++)
        ((int8_t *)to)[i] = value;
}

ISN_INLINE void isn_take_larger(int8_t *y, const int8_t *a, const int8_t *b, int32_t count) {
    isn_take_larger_bytes(y, a, b, count);
}

/* Two pixels share a word, so that one multiplication serves both: `work` is [depth][2] of them. */
ISN_MICRO void isn_tile_arrange(const int8_t *const *patches, int32_t depth, void *work) {
    const int8_t *x0 = patches[0], *x1 = patches[1], *x2 = patches[2], *x3 = patches[3];
    int32_t *pairs = work;
    for (int32_t k = 0; k < depth; k++) {
        *pairs++ = x0[k] + x1[k] * (int32_t)65536;
        *pairs++ = x2[k] + x3[k] * (int32_t)65536;
    }
}

/* The low pixel's products are biased to fill the low half of a word without carrying. `whole`
 * gathers the words and `high` their high halves, and what they differ by is the low pixel's sum.
 */
#define ISN_LOW_BIAS 0x8000U

ISN_INLINE void isn_add_pair(uint32_t products, uint32_t *whole, uint32_t *high) {
    *whole += products;
    *high += (uint32_t)((int32_t)(products + ISN_LOW_BIAS) >> 16);
}

ISN_MICRO void isn_tile_sums(const void *work, const int8_t *weights, int32_t depth,
                             int32_t channels, int32_t *sums) {
    for (int32_t c = 0; c < channels; c++, sums++) {
        const uint32_t *x = work;
        uint32_t whole0 = 0, high0 = 0, whole1 = 0, high1 = 0;
        for (const int8_t *end = weights + depth; weights != end; x += 2) {
            const uint32_t weight = (uint32_t)*weights++;
            isn_add_pair(x[0] * weight, &whole0, &high0);
            isn_add_pair(x[1] * weight, &whole1, &high1);
        }
        sums[0] = (int32_t)(whole0 - (high0 << 16));
        sums[ISN_CHUNK] = (int32_t)high0;
        sums[2 * ISN_CHUNK] = (int32_t)(whole1 - (high1 << 16));
        sums[3 * ISN_CHUNK] = (int32_t)high1;
    }
}

ISN_MICRO void isn_row_sums(const int8_t *x, const int8_t *weights, int32_t depth, int32_t channels,
                            int32_t *sums) {
    for (int32_t c = 0; c < channels; c++, weights += depth) {
        uint32_t sum = 0;
        const int8_t *a = x, *b = weights;
        for (const int8_t *end = x + (depth & ~3); a != end; a += 4, b += 4)
            sum += (uint32_t)((int32_t)a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]);
        sums[c] = isn_wrapping_add((int32_t)sum, isn_dot8(a, b, depth & 3));
    }
}

ISN_MICRO void isn_window_sums(const isn_window_steps *steps, const isn_window_part *part,
                               int32_t first, int32_t count, int32_t *sums) {
    const int32_t offset = steps->x_offset;
    for (int32_t c = first; c < first + count; c += ISN_LANES, sums += ISN_LANES) {
        int32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
        const int8_t *group = part->weights + c / ISN_LANES * steps->weight_group;
        for (int32_t row = 0; row < part->rows; row++) {
            const int8_t *weights = group + row * steps->weight_row;
            int32_t at = c + row * steps->x_row;
            for (int32_t n = part->columns; n > 0; n--, at += steps->x_column) {
                sum0 += (part->x[at] + offset) * *weights++;
                sum1 += (part->x[at + 1] + offset) * *weights++;
                sum2 += (part->x[at + 2] + offset) * *weights++;
                sum3 += (part->x[at + 3] + offset) * *weights++;
            }
        }
        sums[0] = sum0;
        sums[1] = sum1;
        sums[2] = sum2;
        sums[3] = sum3;
    }
}

ISN_INLINE int32_t isn_offset_dot(const int8_t *a, int32_t a_offset, const int8_t *b,
                                  int32_t b_offset, int32_t depth, int32_t sum) {
    return isn_offset_dot_bytes(a, a_offset, b, b_offset, depth, sum);
}

ISN_MICRO int64_t isn_dot16(const int16_t *x, const int8_t *weights, int32_t depth) {
    const int32_t span = 256; /* so many products fit 32 bits */
    int64_t total = 0;
    for (int32_t k = 0; k < depth;) {
        int32_t sum = 0;
        for (const int32_t end = isn_least(k + span, depth); k < end; k++)
            sum += (int32_t)x[k] * weights[k];
        total += sum;
    }
    return total;
}

ISN_MICRO void isn_row_sums16(const int16_t *x, const int8_t *weights, int32_t depth,
                              int32_t channels, int32_t *sums) {
    for (int32_t c = 0; c < channels; c++)
        sums[c] = (int32_t)(uint32_t)isn_dot16(x, weights + c * depth, depth);
}

/* (value * multiplier + 2^30) >> 31 from 32-bit products, which is all that small cores have. */
ISN_INLINE int32_t isn_high_product(int32_t value, int32_t multiplier) {
    const int32_t doubled = value * 2;
    const int32_t a = doubled >> 16, c = multiplier >> 16;
    const uint32_t b = (uint32_t)doubled & 0xffffU, d = (uint32_t)multiplier & 0xffffU;
    const int32_t middle = a * (int32_t)d + (int32_t)(b * d >> 16);
    const uint32_t other = b * (uint32_t)c + ((uint32_t)middle & 0xffffU) + 0x8000U;
    return a * c + (middle >> 16) + (int32_t)(other >> 16);
}

ISN_MICRO void isn_finish_with(int32_t away, const isn_scaling *scaling, const int32_t *sums,
                               int32_t first, int32_t count, int32_t pixels, int8_t *output) {
    const isn_scaling s = *scaling;
    for (int32_t c = first; c < first + count; c++, sums++) {
        const int32_t bias = s.biases[c], multiplier = s.multipliers[c * s.step];
        const int shift = -s.exponents[c * s.step] - 1;
        for (int32_t p = 0; p < pixels; p++) {
            const int32_t sum = isn_wrapping_add(sums[p * ISN_CHUNK], bias);
            const int32_t halves =
                (isn_high_product(sum, multiplier) + (sum >> 31 & away)) >> shift;
            const int32_t value = isn_bound(((halves + 1) >> 1) + s.zero, s.min, s.max);
            output[p * s.channels + c] = (int8_t)(value ^ s.flip);
        }
    }
}

ISN_MICRO void isn_finish_away(const isn_scaling *scaling, const int32_t *sums, int32_t first,
                               int32_t count, int32_t pixels, void *output) {
    isn_finish_with(-1, scaling, sums, first, count, pixels, output);
}

ISN_MICRO void isn_finish_upward(const isn_scaling *scaling, const int32_t *sums, int32_t first,
                                 int32_t count, int32_t pixels, void *output) {
    isn_finish_with(0, scaling, sums, first, count, pixels, output);
}

#endif
