/* The 8-bit softmax of kernels/normalize.h. A vector of rows shares the search for reciprocals. */
#ifndef ISN_KERNELS_SIMD_SOFTMAX_Q8_H
#define ISN_KERNELS_SIMD_SOFTMAX_Q8_H

#include "kernels/normalize.h"
#include "kernels/simd/pool.h"

/* The multiplier of isn_reciprocal(), for values from 2^30 on. Only its last step can saturate. */
ALWAYS_INLINE vi32 reciprocals_of(vi32 values) {
    vi32 x = 1515870810 + multiply_q31(splat_i32(-1010580540), values);
    for (int step = 0; step < 3; step++)
        x += multiply_q31((1 << 29) - multiply_q31(values, x), x) * 4;
    return min_i32(x, splat_i32(INT32_MAX / 2)) * 2 - (x > INT32_MAX / 2);
}

/* The row's exponentials, such that a byte's is at minus its value. */
ALWAYS_INLINE const int32_t *exponentials_of(const isn_softmax_q8_params *softmax,
                                             const uint8_t *x) {
    if (softmax->length >= LANES)
        return softmax->exponentials + reduce_bytes(x, softmax->length, softmax->flip, false);
    int largest = 0;
    for (size_t i = 0; i < softmax->length; i++)
        largest = (x[i] ^ softmax->flip) > largest ? x[i] ^ softmax->flip : largest;
    return softmax->exponentials + largest;
}

static int softmax_q8(const void *params, const isn_call *call) {
    const isn_softmax_q8_params *softmax = params;
    const size_t length = softmax->length;
    const ptrdiff_t flip = softmax->flip;
    for (size_t row = call->begin; row < call->end; row += LANES) {
        const size_t count = min_size(call->end - row, LANES);
        const uint8_t *x = (const uint8_t *)call->buffers[0] + row * length;
        const int32_t *exponentials[LANES];
        int32_t words[LANES];
        int shifts[LANES];
        store_i32(words, splat_i32(INT32_MAX));
        for (size_t r = 0; r < count; r++, x += length) {
            const int32_t *table = exponentials[r] = exponentials_of(softmax, x);
            uint64_t sum = 0;
            for (size_t i = 0; i < length; i++)
                sum += ((uint32_t)table[-(x[i] ^ flip)] + (1U << (ISN_SOFTMAX_Q8_SUM_BITS - 1))) >>
                       ISN_SOFTMAX_Q8_SUM_BITS;
            const int zeros = __builtin_clzll(sum);
            words[r] = (int32_t)(sum << zeros >> 33);
            shifts[r] = 63 - zeros + ISN_SOFTMAX_Q8_SUM_BITS - 8;
        }
        store_i32(words, reciprocals_of(load_i32(words)));
        x -= count * length;
        uint8_t *y = (uint8_t *)call->buffers[1] + row * length;
        for (size_t r = 0; r < count; r++, x += length, y += length) {
            /* Both roundings are of positive values, so they merge. From 32 on, any shift gives 0.
             */
            const int shift = 31 + (shifts[r] < 32 ? shifts[r] : 32);
            const uint64_t half = (UINT64_C(1) << 30) + (UINT64_C(1) << (shift - 1));
            const uint64_t reciprocal = (uint32_t)words[r];
            const int32_t *table = exponentials[r];
            for (size_t i = 0; i < length; i++) {
                const uint64_t steps =
                    (reciprocal * (uint32_t)table[-(x[i] ^ flip)] + half) >> shift;
                y[i] = (uint8_t)((steps < UINT8_MAX ? steps : UINT8_MAX) ^ (uint64_t)flip);
            }
        }
    }
    return ISN_KERNEL_OK;
}

#endif
