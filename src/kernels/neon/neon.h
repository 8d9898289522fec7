/* portable/vector_ops.h in AArch64's NEON, but for the dot products, which come in three forms. */
#ifndef ISN_KERNELS_NEON_NEON_H
#define ISN_KERNELS_NEON_NEON_H

#define LANES 4
#define PANEL_VECTORS 4
/* Sixteen sums leave registers for a vector of each row's inputs, and for loading weights early. */
#define TILE_ROWS 4
#define HAS_SPLIT_REQUANT 0
#define HAS_ROUNDING_SHIFT

#include "kernels/simd/vector.h"

#include <arm_neon.h>

/* An intrinsic whose lane must be a constant expression, for a lane that only becomes constant. */
#define BY_LANE(intrinsic, sums, a, b, lane, first, step)                                          \
    ((lane) == 0   ? intrinsic(sums, a, b, first)                                                  \
     : (lane) == 1 ? intrinsic(sums, a, b, (first) + (step))                                       \
     : (lane) == 2 ? intrinsic(sums, a, b, (first) + 2 * (step))                                   \
                   : intrinsic(sums, a, b, (first) + 3 * (step)))

ALWAYS_INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c) {
    return (vf32)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

ALWAYS_INLINE vf32 at_least(vf32 value, vf32 bound) {
    return (vf32)vmaxq_f32((float32x4_t)value, (float32x4_t)bound);
}

ALWAYS_INLINE vf32 at_most(vf32 value, vf32 bound) {
    return (vf32)vminq_f32((float32x4_t)value, (float32x4_t)bound);
}

ALWAYS_INLINE vf32 square_root(vf32 value) {
    return (vf32)vsqrtq_f32((float32x4_t)value);
}

ALWAYS_INLINE vi32 round_to_i32(vf32 value) {
    return (vi32)vcvtnq_s32_f32((float32x4_t)value);
}

ALWAYS_INLINE vf32 load_few_f32(const float *source, size_t count) {
    vf32 value = {0};
    UNROLLED
    for (size_t i = 0; i < LANES - 1; i++)
        if (i < count)
            value[i] = ((vf32)splat_word(source + i))[0];
    return value;
}

ALWAYS_INLINE void store_few_f32(float *target, vf32 value, size_t count) {
    UNROLLED
    for (size_t i = 0; i < LANES - 1; i++)
        if (i < count)
            memcpy(target + i, &(float){value[i]}, sizeof(float));
}

ALWAYS_INLINE vi32 min_i32(vi32 a, vi32 b) {
    return (vi32)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

ALWAYS_INLINE vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

ALWAYS_INLINE vi8 min_i8(vi8 a, vi8 b) {
    return (vi8)vminq_s8((int8x16_t)a, (int8x16_t)b);
}

ALWAYS_INLINE vi8 max_i8(vi8 a, vi8 b) {
    return (vi8)vmaxq_s8((int8x16_t)a, (int8x16_t)b);
}

/* Four bytes, in each half. */
ALWAYS_INLINE uint8x8_t load_4_bytes(const uint8_t *source) {
    return vget_low_u8((uint8x16_t)splat_word(source));
}

ALWAYS_INLINE vi32 widen_bytes(const uint8_t *source) {
    const vu32 order = {0xffffff00, 0xffffff01, 0xffffff02, 0xffffff03};
    return (vi32)vqtbl1q_u8((uint8x16_t)splat_word(source), (uint8x16_t)order);
}

ALWAYS_INLINE vi32 multiply_q31(vi32 a, vi32 b) {
    return (vi32)vqrdmulhq_s32((int32x4_t)a, (int32x4_t)b);
}

ALWAYS_INLINE vi32 shift_left_saturating(vi32 value, vi32 shift) {
    return (vi32)vqshlq_s32((int32x4_t)value, (int32x4_t)shift);
}

/* value / 2^shift, ties upward. */
ALWAYS_INLINE vi32 shift_right_rounding(vi32 value, vi32 shift) {
    return (vi32)vrshlq_s32((int32x4_t)value, (int32x4_t)-shift);
}

ALWAYS_INLINE int16x8_t narrow_pair(const vi32 values[2], int16_t zero_point) {
    const int16x8_t both = vqmovn_high_s32(vqmovn_s32((int32x4_t)values[0]), (int32x4_t)values[1]);
    return vqaddq_s16(both, vdupq_n_s16(zero_point));
}

ALWAYS_INLINE vi8 narrow(const vi32 values[4], int16_t zero_point) {
    return (vi8)vqmovn_high_s16(vqmovn_s16(narrow_pair(values, zero_point)),
                                narrow_pair(values + 2, zero_point));
}

ALWAYS_INLINE void store_halves(uint8_t *first, uint8_t *second, vi8 bytes) {
    vst1_u8(first, vget_low_u8((uint8x16_t)bytes));
    memcpy(second, &(uint64_t){vgetq_lane_u64((uint64x2_t)bytes, 1)}, sizeof(uint64_t));
}

ALWAYS_INLINE void store_quarters(uint8_t *target, size_t stride, vi8 bytes, size_t count) {
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        if (i < count)
            memcpy(target + i * stride, &(int32_t){((vi32)bytes)[i]}, LANES);
}

/* Each lookup covers 64 entries, and leaves the bytes whose index is past them as they were. */
ALWAYS_INLINE vi8 look_up_bytes(const uint8_t table[256], vi8 indices) {
    uint8x16_t bytes = vqtbl4q_u8(vld1q_u8_x4(table), (uint8x16_t)indices);
    UNROLLED
    for (int first = 64; first < 256; first += 64)
        bytes = vqtbx4q_u8(bytes, vld1q_u8_x4(table + first),
                           veorq_u8((uint8x16_t)indices, vdupq_n_u8((uint8_t)first)));
    return (vi8)bytes;
}

#endif
