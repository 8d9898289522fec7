/* portable/vector_ops.h in AVX2 and FMA, but for the dot products, which come in two forms. */
#ifndef ISN_KERNELS_X86_AVX2_H
#define ISN_KERNELS_X86_AVX2_H

#define LANES 8
#define PANEL_VECTORS 2
#define DOT_INPUT_IS_SIGNED false
#define HAS_SPLIT_REQUANT 1

#include "kernels/simd/vector.h"

#include <immintrin.h>

ALWAYS_INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c) {
    return _mm256_fmadd_ps(a, b, c);
}

ALWAYS_INLINE vf32 at_least(vf32 value, vf32 bound) {
    return _mm256_max_ps(bound, value);
}

ALWAYS_INLINE vf32 at_most(vf32 value, vf32 bound) {
    return _mm256_min_ps(bound, value);
}

ALWAYS_INLINE vf32 square_root(vf32 value) {
    return _mm256_sqrt_ps(value);
}

ALWAYS_INLINE vi32 round_to_i32(vf32 value) {
    return (vi32)_mm256_cvtps_epi32(value);
}

ALWAYS_INLINE vf32 load_few_f32(const float *source, size_t count) {
    return _mm256_maskload_ps(source, (__m256i)(lane_numbers() < (int32_t)count));
}

/* A masked store takes some twenty operations on AMD's processors. */
ALWAYS_INLINE void store_few_f32(float *target, vf32 value, size_t count) {
    __m128 part = _mm256_castps256_ps128(value);
    if (count & 4) {
        _mm_storeu_ps(target, part);
        part = _mm256_extractf128_ps(value, 1);
        target += 4;
    }
    if (count & 2) {
        _mm_storeu_si64(target, _mm_castps_si128(part));
        part = _mm_movehl_ps(part, part);
        target += 2;
    }
    if (count & 1)
        _mm_store_ss(target, part);
}

ALWAYS_INLINE vi32 min_i32(vi32 a, vi32 b) {
    return (vi32)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE vi8 min_i8(vi8 a, vi8 b) {
    return (vi8)_mm256_min_epi8((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE vi8 max_i8(vi8 a, vi8 b) {
    return (vi8)_mm256_max_epi8((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE __m128i load_16_bytes(const void *source) {
    return _mm_loadu_si128((const __m128i *)source);
}

ALWAYS_INLINE __m256i splat_8_bytes(const uint8_t *source) {
    long long bytes;
    memcpy(&bytes, source, sizeof bytes);
    return _mm256_set1_epi64x(bytes);
}

ALWAYS_INLINE vi32 widen_bytes(const uint8_t *source) {
    return (vi32)_mm256_cvtepu8_epi32(_mm_loadu_si64(source));
}

ALWAYS_INLINE vi32 multiply_q31(vi32 a, vi32 b) {
    const __m256i half = _mm256_set1_epi64x(1 << 30);
    const __m256i even = _mm256_add_epi64(_mm256_mul_epi32((__m256i)a, (__m256i)b), half);
    const __m256i odd = _mm256_add_epi64(
        _mm256_mul_epi32(_mm256_srli_epi64((__m256i)a, 32), _mm256_srli_epi64((__m256i)b, 32)),
        half);
    return (vi32)_mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xaa);
}

ALWAYS_INLINE vi8 narrow(const vi32 values[4], int16_t zero_point) {
    const __m256i offset = _mm256_set1_epi16(zero_point);
    const __m256i first = _mm256_packs_epi32((__m256i)values[0], (__m256i)values[1]);
    const __m256i second = _mm256_packs_epi32((__m256i)values[2], (__m256i)values[3]);
    const __m256i bytes =
        _mm256_packs_epi16(_mm256_adds_epi16(first, offset), _mm256_adds_epi16(second, offset));
    return (vi8)_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

ALWAYS_INLINE void store_halves(uint8_t *first, uint8_t *second, vi8 bytes) {
    _mm_storeu_si128((__m128i *)first, _mm256_castsi256_si128((__m256i)bytes));
    _mm_storeu_si128((__m128i *)second, _mm256_extracti128_si256((__m256i)bytes, 1));
}

ALWAYS_INLINE void store_quarters(uint8_t *target, size_t stride, vi8 bytes, size_t count) {
    const __m128i halves[2] = {_mm256_castsi256_si128((__m256i)bytes),
                               _mm256_extracti128_si256((__m256i)bytes, 1)};
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        if (i < count)
            memcpy(target + i * stride, (const uint8_t *)&halves[i / 2] + i % 2 * LANES, LANES);
}

/* A shuffle gives 0 where its index has the top bit, so each row of 16 serves two halves of the
 * table at once; the other three bits of the index then choose among the rows. */
ALWAYS_INLINE vi8 look_up_bytes(const uint8_t table[256], vi8 indices) {
    const __m256i low = (__m256i)indices;
    const __m256i high = low ^ _mm256_set1_epi8(INT8_MIN);
    __m256i rows[8];
    UNROLLED
    for (int i = 0; i < 8; i++)
        rows[i] =
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_16_bytes(table + 16 * i)), low) |
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_16_bytes(table + 128 + 16 * i)),
                                high);
    UNROLLED
    for (int level = 0; level < 3; level++) {
        const __m256i is_odd = _mm256_slli_epi16(low, 3 - level);
        UNROLLED
        for (int i = 0; i < 4; i++)
            if (i < 4 >> level)
                rows[i] = _mm256_blendv_epi8(rows[2 * i], rows[2 * i + 1], is_odd);
    }
    return (vi8)rows[0];
}

/* Between these two calls, the three functions after them round toward minus infinity. AVX2 has
 * only the control register for that, and compilers move arithmetic across writes to it: so the
 * work in between must be a call that is never inlined, and must do no other float arithmetic. */
ALWAYS_INLINE unsigned begin_rounding_down(void) {
    const unsigned saved = _mm_getcsr();
    _mm_setcsr((saved & ~(unsigned)_MM_ROUND_MASK) | _MM_ROUND_DOWN);
    return saved;
}

ALWAYS_INLINE void end_rounding_down(unsigned saved) {
    _mm_setcsr(saved);
}

ALWAYS_INLINE vf32 to_f32_down(vi32 value) {
    return _mm256_cvtepi32_ps((__m256i)value);
}

ALWAYS_INLINE vf32 fma_down(vf32 a, vf32 b, vf32 c) {
    return _mm256_fmadd_ps(a, b, c);
}

ALWAYS_INLINE vi32 to_i32_down(vf32 value) {
    return (vi32)_mm256_cvtps_epi32(value);
}

ALWAYS_INLINE vf32 select_by_sign(vi32 value, vf32 if_negative, vf32 otherwise) {
    return _mm256_blendv_ps(otherwise, if_negative, (__m256)value);
}

#endif
