/* The target's loops for the DSP extension of the Cortex-M4, M7 and M33. SMLAD multiplies two pairs
 * of 16-bit values, so bytes are widened two at a time: the even ones, then the odd ones. */
#ifndef ISN_KERNELS_CORTEX_M_DSP_H
#define ISN_KERNELS_CORTEX_M_DSP_H

#if !defined(__ARM_FEATURE_DSP) || !defined(__thumb2__) || defined(__ARM_BIG_ENDIAN)
#error "This model was compiled for cortex-m4: build it with -mcpu=cortex-m4, m7 or m33."
#endif
#if !defined(__ARM_FEATURE_UNALIGNED)
#error "The cortex-m4 target makes unaligned loads: allow them, or compile the model for portable."
#endif

#include "kernels/cortex_m/dsp_products.h"
#include "kernels/micro/scalar.h"

#define ISN_LANES 4

ISN_INLINE uint32_t isn_word(const void *from) {
    uint32_t word;
    __builtin_memcpy(&word, from, sizeof word);
    return word;
}

ISN_INLINE void isn_set_word(void *to, uint32_t word) {
    __builtin_memcpy(to, &word, sizeof word);
}

ISN_INLINE uint32_t isn_even_bytes(uint32_t word) {
    __asm__("sxtb16 %0, %1" : "=r"(word) : "r"(word));
    return word;
}

ISN_INLINE uint32_t isn_odd_bytes(uint32_t word) {
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(word) : "r"(word));
    return word;
}

ISN_INLINE void isn_copy(void *to, const void *from, int32_t bytes) {
    uint8_t *target = to;
    const uint8_t *source = from;
    for (int32_t n = bytes >> 4; n > 0; n--, target += 16, source += 16) {
        const uint32_t a = isn_word(source), b = isn_word(source + 4);
        const uint32_t c = isn_word(source + 8), d = isn_word(source + 12);
        isn_set_word(target, a);
        isn_set_word(target + 4, b);
        isn_set_word(target + 8, c);
        isn_set_word(target + 12, d);
    }
    if (bytes & 8) {
        isn_set_word(target, isn_word(source));
        isn_set_word(target + 4, isn_word(source + 4));
        target += 8;
        source += 8;
    }
    if (bytes & 4) {
        isn_set_word(target, isn_word(source));
        target += 4;
        source += 4;
    }
    if (bytes & 2) {
        *target++ = *source++;
        *target++ = *source++;
    }
    if (bytes & 1)
        *target = *source;
}

ISN_INLINE void isn_fill(void *to, int8_t value, int32_t bytes) {
    __builtin_memset(to, value, (size_t)bytes);
}

ISN_INLINE void isn_take_larger(int8_t *y, const int8_t *a, const int8_t *b, int32_t count) {
    for (const int8_t *end = y + (count & ~3); y != end; y += 4, a += 4, b += 4) {
        uint32_t larger;
        __asm__("ssub8 %0, %1, %2\n sel %0, %1, %2"
                : "=&r"(larger)
                : "r"(isn_word(a)), "r"(isn_word(b))
                : "cc");
        isn_set_word(y, larger);
    }
    isn_take_larger_bytes(y, a, b, count & 3);
}

ISN_MICRO void isn_tile_arrange(const int8_t *const *patches, int32_t depth, void *work) {
    const int8_t *x0 = patches[0], *x1 = patches[1], *x2 = patches[2], *x3 = patches[3];
    uint32_t *words = work;
    for (int32_t n = (depth + 3) >> 2; n > 0; n--, x0 += 4, x1 += 4, x2 += 4, x3 += 4, words += 8) {
        const uint32_t a = isn_word(x0), b = isn_word(x1), c = isn_word(x2), d = isn_word(x3);
        words[0] = isn_even_bytes(a);
        words[1] = isn_even_bytes(b);
        words[2] = isn_even_bytes(c);
        words[3] = isn_even_bytes(d);
        words[4] = isn_odd_bytes(a);
        words[5] = isn_odd_bytes(b);
        words[6] = isn_odd_bytes(c);
        words[7] = isn_odd_bytes(d);
    }
}

ISN_MICRO void isn_tile_sums(const void *work, const int8_t *weights, int32_t depth,
                             int32_t channels, int32_t *sums) {
    isn_tile_products(work, weights, sums, sums + channels, (depth + 3) >> 2);
}

/* Each four channels are [depth / 4][4][4], then [4][depth % 4]. Other channels are plain rows. */
ISN_MICRO void isn_row_sums(const int8_t *x, const int8_t *weights, int32_t depth, int32_t channels,
                            int32_t *sums) {
    const int32_t whole = depth & ~3, rest = depth & 3;
    for (; channels >= 4; channels -= 4, sums += 4, weights += 4 * depth) {
        isn_row_products(x, weights, sums, whole >> 2);
        for (int32_t c = 0; rest && c < 4; c++)
            sums[c] = isn_wrapping_add(sums[c],
                                       isn_dot8(x + whole, weights + 4 * whole + c * rest, rest));
    }
    for (; channels > 0; channels--, weights += depth) {
        int32_t sum = isn_dot8(x + whole, weights + whole, rest);
        for (int32_t k = 0; k < whole; k += 4) {
            const uint32_t a = isn_word(x + k), b = isn_word(weights + k);
            __asm__("smlad %0, %1, %2, %0"
                    : "+r"(sum)
                    : "r"(isn_even_bytes(a)), "r"(isn_even_bytes(b)));
            __asm__("smlad %0, %1, %2, %0"
                    : "+r"(sum)
                    : "r"(isn_odd_bytes(a)), "r"(isn_odd_bytes(b)));
        }
        *sums++ = sum;
    }
}

ISN_MICRO void isn_window_sums(const isn_window_steps *steps, const isn_window_part *part,
                               int32_t first, int32_t count, int32_t *sums) {
    if (part->rows == 0) {
        isn_fill(sums, 0, count * (int32_t)sizeof *sums);
        return;
    }
    isn_window_products(steps, part, first, sums + count, sums);
}

ISN_INLINE int32_t isn_offset_dot(const int8_t *a, int32_t a_offset, const int8_t *b,
                                  int32_t b_offset, int32_t depth, int32_t sum) {
    const uint32_t a_pair = (uint16_t)a_offset * 0x10001U, b_pair = (uint16_t)b_offset * 0x10001U;
    for (const int8_t *end = a + (depth & ~3); a != end; a += 4, b += 4) {
        uint32_t u = isn_word(a), v = isn_word(b), even_u, even_v;
        __asm__("sxtab16 %3, %5, %1\n sxtab16 %4, %6, %2\n"
                "sxtab16 %1, %5, %1, ror #8\n sxtab16 %2, %6, %2, ror #8\n"
                "smlad %0, %3, %4, %0\n smlad %0, %1, %2, %0"
                : "+&r"(sum), "+&r"(u), "+&r"(v), "=&r"(even_u), "=&r"(even_v)
                : "r"(a_pair), "r"(b_pair));
    }
    return isn_offset_dot_bytes(a, a_offset, b, b_offset, depth & 3, sum);
}

/* Sums in 64 bits. */
ISN_MICRO int64_t isn_dot16(const int16_t *x, const int8_t *weights, int32_t depth) {
    int64_t sum = 0;
    for (int32_t n = depth >> 2; n > 0; n--, x += 4, weights += 4) {
        const uint32_t word = isn_word(weights), low = isn_word(x), high = isn_word(x + 2);
        __asm__("smlald %Q0, %R0, %1, %2"
                : "+r"(sum)
                : "r"((low & 0xffffU) | high << 16), "r"(isn_even_bytes(word)));
        __asm__("smlald %Q0, %R0, %1, %2"
                : "+r"(sum)
                : "r"(low >> 16 | (high & 0xffff0000U)), "r"(isn_odd_bytes(word)));
    }
    for (int32_t k = 0; k < (depth & 3); k++)
        sum += x[k] * weights[k];
    return sum;
}

ISN_MICRO void isn_row_sums16(const int16_t *x, const int8_t *weights, int32_t depth,
                              int32_t channels, int32_t *sums) {
    const int32_t whole = depth & ~3, rest = depth & 3;
    for (; channels >= 4; channels -= 4, sums += 4, weights += 4 * depth) {
        isn_row_products16(x, weights, sums, whole >> 2);
        for (int32_t k = 0; k < rest; k++)
            for (int32_t c = 0; c < 4; c++)
                sums[c] =
                    isn_wrapping_add(sums[c], x[whole + k] * weights[4 * whole + c * rest + k]);
    }
    for (; channels > 0; channels--, weights += depth)
        *sums++ = (int32_t)(uint32_t)isn_dot16(x, weights, depth);
}

/* SMMLAR rounds at bit 32, so the sum is doubled. The last shift by one, which rounds, takes the
 * zero point along in `odd_zero`, and SSAT does it. */
ISN_INLINE int8_t isn_finish_one(int away, int32_t sum, uint32_t doubled_bias, int32_t multiplier,
                                 int shift, int32_t odd_zero) {
    int32_t value = (int32_t)(doubled_bias + ((uint32_t)sum << 1));
    if (away)
        __asm__("smmlar %0, %1, %2, %3"
                : "=r"(value)
                : "r"(value), "r"(multiplier), "r"(value >> 31));
    else
        __asm__("smmulr %0, %1, %2" : "=r"(value) : "r"(value), "r"(multiplier));
    __asm__("ssat %0, #8, %1, asr #1" : "=r"(value) : "r"((value >> shift) + odd_zero));
    return (int8_t)value;
}

ISN_INLINE void isn_finish_pixels(int away, int whole_tile, const isn_scaling *scaling,
                                  const int32_t *sums, int32_t first, int32_t count, int8_t *y) {
    const int32_t step = scaling->step, stride = scaling->channels;
    const int32_t odd_zero = 2 * scaling->zero + 1;
    const int32_t *biases = scaling->biases + first, *end = sums + count;
    const int32_t *multipliers = scaling->multipliers + first * step;
    const int8_t *exponents = scaling->exponents + first * step;
    do {
        const uint32_t bias = (uint32_t)*biases++ << 1;
        const int32_t multiplier = *multipliers;
        const int shift = ~*exponents;
        if (whole_tile) {
            y[stride] = isn_finish_one(away, sums[ISN_CHUNK], bias, multiplier, shift, odd_zero);
            y[2 * stride] =
                isn_finish_one(away, sums[2 * ISN_CHUNK], bias, multiplier, shift, odd_zero);
            y[3 * stride] =
                isn_finish_one(away, sums[3 * ISN_CHUNK], bias, multiplier, shift, odd_zero);
        }
        *y++ = isn_finish_one(away, *sums++, bias, multiplier, shift, odd_zero);
        multipliers += step;
        exponents += step;
    } while (sums != end);
}

ISN_OUTLINE void isn_limit(const isn_scaling *scaling, int32_t count, int32_t pixels, int8_t *y) {
    const int32_t min = scaling->min, max = scaling->max, flip = scaling->flip;
    for (int32_t p = 0; p < pixels; p++, y += scaling->channels)
        for (int32_t c = 0; c < count; c++)
            y[c] = (int8_t)(isn_bound(y[c], min, max) ^ flip);
}

ISN_INLINE void isn_finish_with(int away, const isn_scaling *scaling, const int32_t *sums,
                                int32_t first, int32_t count, int32_t pixels, int8_t *y) {
    if (pixels == ISN_TILE)
        isn_finish_pixels(away, 1, scaling, sums, first, count, y);
    else
        for (int32_t p = 0; p < pixels; p++)
            isn_finish_pixels(away, 0, scaling, sums + p * ISN_CHUNK, first, count,
                              y + p * scaling->channels);
    if (scaling->max - scaling->min != UINT8_MAX || scaling->flip)
        isn_limit(scaling, count, pixels, y);
}

ISN_MICRO void isn_finish_away(const isn_scaling *scaling, const int32_t *sums, int32_t first,
                               int32_t count, int32_t pixels, void *output) {
    isn_finish_with(1, scaling, sums, first, count, pixels, (int8_t *)output + first);
}

ISN_MICRO void isn_finish_upward(const isn_scaling *scaling, const int32_t *sums, int32_t first,
                                 int32_t count, int32_t pixels, void *output) {
    isn_finish_with(0, scaling, sums, first, count, pixels, (int8_t *)output + first);
}

#endif
