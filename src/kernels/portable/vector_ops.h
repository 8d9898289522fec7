/* The operations that a tier supplies, in plain C: this is also where each is specified. */
#ifndef ISN_KERNELS_PORTABLE_VECTOR_OPS_H
#define ISN_KERNELS_PORTABLE_VECTOR_OPS_H

#define LANES 4
/* The vectors of channels in a panel. ISN_TILE_ROWS times as many sums must fit the registers. */
#define PANEL_VECTORS 2
/* More rows would not fit the registers of the processors that get this tier. */
#define TILE_ROWS 4
/* The products that dot() adds to each lane: 2 of 16-bit values, or 4 of bytes. */
#define DOT_DEPTH 2
/* Whether dot() takes its inputs as signed. Weights always are. */
#define DOT_INPUT_IS_SIGNED false
/* Whether the tier has fma_down() and its kin, for ISN_REQUANT_SPLIT: see x86/avx2.h. */
#define HAS_SPLIT_REQUANT 0
/* Without wide products or a shift for each lane, a fixed-point rescale is too long to inline. */
#define HAS_LONG_RESCALE

#include "kernels/requant.h"
#include "kernels/simd/vector.h"

#include <math.h>

/* ---- Floats ---- */

/* a * b + c, rounded once or twice. */
ALWAYS_INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c) {
    return a * b + c;
}

/* Each gives NaN where `value` is NaN. Where only `bound` is, either may come. */
ALWAYS_INLINE vf32 at_least(vf32 value, vf32 bound) {
    return select_f32(value < bound, bound, value);
}

ALWAYS_INLINE vf32 at_most(vf32 value, vf32 bound) {
    return select_f32(value > bound, bound, value);
}

ALWAYS_INLINE vf32 square_root(vf32 value) {
    for (int i = 0; i < LANES; i++)
        value[i] = sqrtf(value[i]);
    return value;
}

/* Ties to even, for magnitudes below 2^22. NaN gives any value. */
ALWAYS_INLINE vi32 round_to_i32(vf32 value) {
    const vf32 shifter = splat_f32(0x1.8p23F);
    return (vi32)((vu32)(value + shifter) - (vu32)shifter);
}

/* The first `count` lanes, fewer than LANES. The others load as 0. */
NEVER_INLINE vf32 load_few_f32(const float *source, size_t count) {
    vf32 value = {0};
    copy_few(&value, source, count * sizeof(float));
    return value;
}

NEVER_INLINE void store_few_f32(float *target, vf32 value, size_t count) {
    copy_few(target, &value, count * sizeof(float));
}

/* ---- Integers ---- */

ALWAYS_INLINE vi32 min_i32(vi32 a, vi32 b) {
    return select_i32(a < b, a, b);
}

ALWAYS_INLINE vi32 max_i32(vi32 a, vi32 b) {
    return select_i32(a > b, a, b);
}

ALWAYS_INLINE vi8 min_i8(vi8 a, vi8 b) {
    return a ^ ((a ^ b) & (vi8)(b < a));
}

ALWAYS_INLINE vi8 max_i8(vi8 a, vi8 b) {
    return a ^ ((a ^ b) & (vi8)(b > a));
}

/* Each byte of the first half, twice over. Compilers find one instruction for it. */
ALWAYS_INLINE vi8 double_bytes(vi8 b) {
    return (vi8){b[0], b[0], b[1], b[1], b[2], b[2], b[3], b[3],
                 b[4], b[4], b[5], b[5], b[6], b[6], b[7], b[7]};
}

ALWAYS_INLINE vi16 load_doubled(const void *source) {
    typedef int64_t vi64 __attribute__((vector_size(VECTOR_BYTES)));
    int64_t half;
    memcpy(&half, source, sizeof half);
    return (vi16)double_bytes((vi8)(vi64){half});
}

/* LANES unsigned bytes, one to a lane. */
ALWAYS_INLINE vi32 widen_bytes(const uint8_t *source) {
    int32_t word;
    memcpy(&word, source, sizeof word);
    return (vi32)((vu32)double_bytes(double_bytes((vi8)(vi32){word})) >> 24);
}

/* a * b / 2^31 with ties upward, where b is not negative. */
ALWAYS_INLINE vi32 multiply_q31(vi32 a, vi32 b) {
    for (int i = 0; i < LANES; i++)
        a[i] = (int32_t)(((int64_t)a[i] * b[i] + (1 << 30)) >> 31);
    return a;
}

/* The four vectors' lanes in order, each plus the zero point and saturated to int8. */
NEVER_INLINE vi8 narrow(const vi32 values[4], int16_t zero_point) {
    vi8 bytes = {0};
    for (int part = 0; part < 4; part++) {
        const vi32 low = splat_i32(INT8_MIN - zero_point);
        const vi32 fitted = min_i32(max_i32(values[part], low), low + UINT8_MAX) + zero_point;
        for (int i = 0; i < LANES; i++)
            bytes[part * LANES + i] = (int8_t)fitted[i];
    }
    return bytes;
}

ALWAYS_INLINE void store_halves(uint8_t *first, uint8_t *second, vi8 bytes) {
    memcpy(first, &bytes, sizeof bytes / 2);
    memcpy(second, (const uint8_t *)&bytes + sizeof bytes / 2, sizeof bytes / 2);
}

/* Stores the first `count` quarters, `stride` bytes apart. */
ALWAYS_INLINE void store_quarters(uint8_t *target, size_t stride, vi8 bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(target + i * stride, (const uint8_t *)&bytes + i * LANES, LANES);
}

/* table[index] for each byte, read as unsigned. */
ALWAYS_INLINE vi8 look_up_bytes(const uint8_t table[256], vi8 indices) {
    uint8_t bytes[VECTOR_BYTES];
    store_i32(bytes, (vi32)indices);
    for (size_t i = 0; i < VECTOR_BYTES; i++)
        bytes[i] = table[bytes[i]];
    return (vi8)load_i32(bytes);
}

/* ---- Dot products ---- */

/* LANES * DOT_DEPTH input bytes, XORed with `flip`, as dot() takes them. */
ALWAYS_INLINE vi32 load_inputs(const uint8_t *source, uint8_t flip) {
    return (vi32)((load_doubled(source) & 0xff) ^ flip);
}

/* The same from DOT_DEPTH places: lane i gets byte i of each. */
ALWAYS_INLINE vi32 interleave_inputs(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                     uint8_t flip) {
    const vi32 first = widen_bytes(sources[0] + offset) ^ flip;
    return first | (widen_bytes(sources[1] + offset) ^ flip) << 16;
}

/* LANES * DOT_DEPTH weights, as dot() takes them. */
ALWAYS_INLINE vi32 load_weights(const int8_t *source) {
    return (vi32)(load_doubled(source) >> 8);
}

/* Adds to each lane of `sums` the products of the values in that lane of the other two. */
ALWAYS_INLINE vi32 dot(vi32 sums, vi32 inputs, vi32 weights) {
#if defined(__SSE2__) /* which has no product of 32-bit lanes */
    return add_wrapping(sums, __builtin_ia32_pmaddwd128((vi16)inputs, (vi16)weights));
#else
    const vi32 low_weights = (vi32)((vu32)weights << 16) >> 16;
    return add_wrapping(sums, (inputs & 0xffff) * low_weights + (inputs >> 16) * (weights >> 16));
#endif
}

#endif
