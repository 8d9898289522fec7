/* The operands of 256-bit dot products of four unsigned bytes by four signed ones. */
#ifndef ISN_KERNELS_X86_AVX2_BYTES_H
#define ISN_KERNELS_X86_AVX2_BYTES_H

#include "kernels/x86/avx2.h"

#define DOT_DEPTH 4

ALWAYS_INLINE vi32 load_inputs(const uint8_t *source, uint8_t flip) {
    return load_i32(source) ^ (vi32)splat_i8((int8_t)flip);
}

ALWAYS_INLINE vi32 interleave_inputs(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                     uint8_t flip) {
    const __m256i first = _mm256_blend_epi32(splat_8_bytes(sources[0] + offset),
                                             splat_8_bytes(sources[1] + offset), 0xcc);
    const __m256i second = _mm256_blend_epi32(splat_8_bytes(sources[2] + offset),
                                              splat_8_bytes(sources[3] + offset), 0xcc);
    /* Byte pairs: the low half of the vector takes channels 0 to 3, and the high half 4 to 7. */
    const __m256i order = _mm256_setr_epi64x(0x0b030a0209010800, 0, 0x0f070e060d050c04, 0);
    const __m256i quads = _mm256_unpacklo_epi16(_mm256_shuffle_epi8(first, order),
                                                _mm256_shuffle_epi8(second, order));
    return (vi32)(quads ^ _mm256_set1_epi8((char)flip));
}

ALWAYS_INLINE vi32 load_weights(const int8_t *source) {
    return load_i32(source);
}

#endif
