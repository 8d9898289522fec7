/* Dot products in plain AVX2. They multiply 16-bit values, since the 8-bit form saturates. */
#include "kernels/x86/avx2.h"

#define DOT_DEPTH 2

ALWAYS_INLINE vi32 load_inputs(const uint8_t *source, uint8_t flip) {
    return (vi32)(_mm256_cvtepu8_epi16(load_16_bytes(source)) ^ _mm256_set1_epi16(flip));
}

ALWAYS_INLINE vi32 interleave_inputs(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                     uint8_t flip) {
    const __m256i both = _mm256_blend_epi32(splat_8_bytes(sources[0] + offset),
                                            splat_8_bytes(sources[1] + offset), 0xcc);
    /* Lane i takes bytes i and 8 + i, each with a zero above it. */
    const vi32 order = (vi32)((vu32)lane_numbers() * 0x00010001U + 0x80088000U);
    return (vi32)_mm256_shuffle_epi8(both ^ _mm256_set1_epi8((char)flip), (__m256i)order);
}

ALWAYS_INLINE vi32 load_weights(const int8_t *source) {
    return (vi32)_mm256_cvtepi8_epi16(load_16_bytes(source));
}

/* The assembly keeps compilers from regrouping the sums, which spills them. */
ALWAYS_INLINE vi32 dot(vi32 sums, vi32 inputs, vi32 weights) {
    const __m256i products = _mm256_madd_epi16((__m256i)inputs, (__m256i)weights);
    __asm__("vpaddd %1, %0, %0" : "+x"(sums) : "x"(products));
    return sums;
}

#include "kernels/x86/avx2_shared.h"

#include "kernels/simd/dot_kernels.h"

const isn_dot_kernels isn_avx2_dots = {DOT_KERNELS, .spilling = &isn_avx2_byte_dots};
