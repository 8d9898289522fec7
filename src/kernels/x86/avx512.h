/* portable/vector_ops.h in AVX-512 F, BW, DQ, VL and VNNI. */
#ifndef ISN_KERNELS_X86_AVX512_H
#define ISN_KERNELS_X86_AVX512_H

#define LANES 16
#define PANEL_VECTORS 4
#define DOT_DEPTH 4
#define DOT_INPUT_IS_SIGNED false
#define HAS_SPLIT_REQUANT 1
#define INTERLEAVED_VECTORS 2
#define HAS_DEPTHWISE_SWEEP
#define HAS_BYTE_MASKS
#define HAS_FOLDED_TILES

#include "kernels/simd/vector.h"

#include <immintrin.h>

#define ROUND_DOWN (_MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)

ALWAYS_INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c) {
    return _mm512_fmadd_ps(a, b, c);
}

ALWAYS_INLINE vf32 at_least(vf32 value, vf32 bound) {
    return _mm512_max_ps(bound, value);
}

ALWAYS_INLINE vf32 at_most(vf32 value, vf32 bound) {
    return _mm512_min_ps(bound, value);
}

ALWAYS_INLINE vf32 square_root(vf32 value) {
    return _mm512_sqrt_ps(value);
}

ALWAYS_INLINE vi32 round_to_i32(vf32 value) {
    return (vi32)_mm512_cvtps_epi32(value);
}

ALWAYS_INLINE __mmask16 first_lanes(size_t count) {
    return (__mmask16)((1U << count) - 1);
}

ALWAYS_INLINE vf32 load_few_f32(const float *source, size_t count) {
    return _mm512_maskz_loadu_ps(first_lanes(count), source);
}

ALWAYS_INLINE void store_few_f32(float *target, vf32 value, size_t count) {
    _mm512_mask_storeu_ps(target, first_lanes(count), value);
}

ALWAYS_INLINE vi32 min_i32(vi32 a, vi32 b) {
    return (vi32)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

ALWAYS_INLINE vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

ALWAYS_INLINE vi8 min_i8(vi8 a, vi8 b) {
    return (vi8)_mm512_min_epi8((__m512i)a, (__m512i)b);
}

ALWAYS_INLINE vi8 max_i8(vi8 a, vi8 b) {
    return (vi8)_mm512_max_epi8((__m512i)a, (__m512i)b);
}

ALWAYS_INLINE __m128i load_16_bytes(const void *source) {
    return _mm_loadu_si128((const __m128i *)source);
}

ALWAYS_INLINE vi32 widen_bytes(const uint8_t *source) {
    return (vi32)_mm512_cvtepu8_epi32(load_16_bytes(source));
}

ALWAYS_INLINE vi32 multiply_q31(vi32 a, vi32 b) {
    const __m512i half = _mm512_set1_epi64(1 << 30);
    const __m512i even = _mm512_add_epi64(_mm512_mul_epi32((__m512i)a, (__m512i)b), half);
    const __m512i odd = _mm512_add_epi64(
        _mm512_mul_epi32(_mm512_srli_epi64((__m512i)a, 32), _mm512_srli_epi64((__m512i)b, 32)),
        half);
    return (vi32)_mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(even, 31),
                                         _mm512_add_epi64(odd, odd));
}

/* The indices that transpose a 4 x 4 matrix. */
ALWAYS_INLINE __m512i transposing_lanes(void) {
    return _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
}

ALWAYS_INLINE vi8 narrow(const vi32 values[4], int16_t zero_point) {
    const __m512i offset = _mm512_set1_epi16(zero_point);
    const __m512i first = _mm512_packs_epi32((__m512i)values[0], (__m512i)values[1]);
    const __m512i second = _mm512_packs_epi32((__m512i)values[2], (__m512i)values[3]);
    const __m512i bytes =
        _mm512_packs_epi16(_mm512_adds_epi16(first, offset), _mm512_adds_epi16(second, offset));
    return (vi8)_mm512_permutexvar_epi32(transposing_lanes(), bytes);
}

ALWAYS_INLINE void store_halves(uint8_t *first, uint8_t *second, vi8 bytes) {
    _mm256_storeu_si256((__m256i *)first, _mm512_castsi512_si256((__m512i)bytes));
    _mm256_storeu_si256((__m256i *)second, _mm512_extracti64x4_epi64((__m512i)bytes, 1));
}

ALWAYS_INLINE void store_quarters(uint8_t *target, size_t stride, vi8 bytes, size_t count) {
    const __m512i all = (__m512i)bytes;
    const __m128i quarters[4] = {_mm512_castsi512_si128(all), _mm512_extracti32x4_epi32(all, 1),
                                 _mm512_extracti32x4_epi32(all, 2),
                                 _mm512_extracti32x4_epi32(all, 3)};
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        if (i < count)
            _mm_storeu_si128((__m128i *)(target + i * stride), quarters[i]);
}

/* The first `count` bytes, fewer than a vector's. The others load as 0. */
ALWAYS_INLINE vi8 load_few_i8(const uint8_t *source, size_t count) {
    return (vi8)_mm512_maskz_loadu_epi8((UINT64_C(1) << count) - 1, source);
}

ALWAYS_INLINE void store_few_i8(uint8_t *target, vi8 value, size_t count) {
    _mm512_mask_storeu_epi8(target, (UINT64_C(1) << count) - 1, (__m512i)value);
}

ALWAYS_INLINE vi32 widen_few(const uint8_t *source, size_t count) {
    return (vi32)_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(first_lanes(count), source));
}

/* As store_halves() and store_quarters(), for the first `width` bytes of each part. */
ALWAYS_INLINE void store_short_halves(uint8_t *first, uint8_t *second, vi8 bytes, size_t width) {
    const __mmask32 mask = (__mmask32)((UINT64_C(1) << width) - 1);
    _mm256_mask_storeu_epi8(first, mask, _mm512_castsi512_si256((__m512i)bytes));
    _mm256_mask_storeu_epi8(second, mask, _mm512_extracti64x4_epi64((__m512i)bytes, 1));
}

ALWAYS_INLINE void store_short_quarters(uint8_t *target, size_t stride, vi8 bytes, size_t count,
                                        size_t width) {
    const __m512i all = (__m512i)bytes;
    const __m128i quarters[4] = {_mm512_castsi512_si128(all), _mm512_extracti32x4_epi32(all, 1),
                                 _mm512_extracti32x4_epi32(all, 2),
                                 _mm512_extracti32x4_epi32(all, 3)};
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        if (i < count)
            _mm_mask_storeu_epi8(target + i * stride, first_lanes(width), quarters[i]);
}

/* Read as 128 words, the table gives a pair of entries for the index's upper seven bits. */
ALWAYS_INLINE __m512i look_up_words(const uint8_t table[256], __m512i indices) {
    const __m512i pair = _mm512_srli_epi16(indices, 1);
    const __m512i low =
        _mm512_permutex2var_epi16(_mm512_loadu_si512(table), pair, _mm512_loadu_si512(table + 64));
    const __m512i high = _mm512_permutex2var_epi16(_mm512_loadu_si512(table + 128), pair,
                                                   _mm512_loadu_si512(table + 192));
    const __m512i both = _mm512_mask_blend_epi16(
        _mm512_test_epi16_mask(indices, _mm512_set1_epi16(0x80)), low, high);
    return _mm512_mask_srli_epi16(both, _mm512_test_epi16_mask(indices, _mm512_set1_epi16(1)), both,
                                  8);
}

ALWAYS_INLINE vi8 look_up_bytes(const uint8_t table[256], vi8 indices) {
    const __m512i even = look_up_words(table, (__m512i)indices);
    const __m512i odd = look_up_words(table, _mm512_srli_epi16((__m512i)indices, 8));
    return (vi8)((even & _mm512_set1_epi16(0xff)) | _mm512_slli_epi16(odd, 8));
}

ALWAYS_INLINE vi32 load_inputs(const uint8_t *source, uint8_t flip) {
    return load_i32(source) ^ (vi32)splat_i8((int8_t)flip);
}

/* Transposes each quarter as 4 x 4 bytes, and XORs `flip` in. */
ALWAYS_INLINE vi32 transpose_bytes(__m512i bytes, uint8_t flip) {
    const __m512i order = _mm512_set4_epi32(0x0f0b0703, 0x0e0a0602, 0x0d090501, 0x0c080400);
    return (vi32)_mm512_shuffle_epi8(bytes, order) ^ (vi32)splat_i8((int8_t)flip);
}

ALWAYS_INLINE vi32 interleave_inputs(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                     uint8_t flip) {
    __m512i all = _mm512_castsi128_si512(load_16_bytes(sources[0] + offset));
    all = _mm512_inserti32x4(all, load_16_bytes(sources[1] + offset), 1);
    all = _mm512_inserti32x4(all, load_16_bytes(sources[2] + offset), 2);
    all = _mm512_inserti32x4(all, load_16_bytes(sources[3] + offset), 3);
    return transpose_bytes(_mm512_permutexvar_epi32(transposing_lanes(), all), flip);
}

ALWAYS_INLINE __m512i load_two_lines(const uint8_t *const sources[2], size_t offset) {
    const __m256i first = _mm256_loadu_si256((const __m256i *)(sources[0] + offset));
    const __m256i second = _mm256_loadu_si256((const __m256i *)(sources[1] + offset));
    return _mm512_inserti64x4(_mm512_castsi256_si512(first), second, 1);
}

ALWAYS_INLINE void interleave_vectors(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                      uint8_t flip, vi32 vectors[INTERLEAVED_VECTORS]) {
    const __m512i upper = load_two_lines(sources, offset);
    const __m512i lower = load_two_lines(sources + 2, offset);
    /* Each quarter takes the same word of the four lines. */
    const vi32 words = {0, 8, 16, 24, 1, 9, 17, 25, 2, 10, 18, 26, 3, 11, 19, 27};
    vectors[0] = transpose_bytes(_mm512_permutex2var_epi32(upper, (__m512i)words, lower), flip);
    vectors[1] =
        transpose_bytes(_mm512_permutex2var_epi32(upper, (__m512i)(words + 4), lower), flip);
}

ALWAYS_INLINE vi32 load_weights(const int8_t *source) {
    return load_i32(source);
}

/* With the intrinsic, GCC copies each sum to another register and back. */
ALWAYS_INLINE vi32 dot(vi32 sums, vi32 inputs, vi32 weights) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
    return sums;
}

/* Each instruction names its own rounding, so there is no mode to set. */
ALWAYS_INLINE unsigned begin_rounding_down(void) {
    return 0;
}

ALWAYS_INLINE void end_rounding_down(unsigned saved) {
    (void)saved;
}

ALWAYS_INLINE vf32 to_f32_down(vi32 value) {
    return _mm512_cvt_roundepi32_ps((__m512i)value, ROUND_DOWN);
}

ALWAYS_INLINE vf32 fma_down(vf32 a, vf32 b, vf32 c) {
    return _mm512_fmadd_round_ps(a, b, c, ROUND_DOWN);
}

ALWAYS_INLINE vi32 to_i32_down(vf32 value) {
    return (vi32)_mm512_cvt_roundps_epi32(value, ROUND_DOWN);
}

ALWAYS_INLINE vf32 select_by_sign(vi32 value, vf32 if_negative, vf32 otherwise) {
    return _mm512_mask_blend_ps(_mm512_movepi32_mask((__m512i)value), otherwise, if_negative);
}

#endif
