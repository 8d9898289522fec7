/* Sums to 8-bit outputs, in the forms of kernels/requant.h. */
#ifndef ISN_KERNELS_SIMD_REQUANTIZE_H
#define ISN_KERNELS_SIMD_REQUANTIZE_H

#include "kernels/requant.h"
#include "kernels/simd/lanes.h"

#define BLOCK_WORDS ((size_t)ISN_REQUANT_WORDS * LANES)

typedef struct requant_block {
    vi32 word[ISN_REQUANT_WORDS];
} requant_block;

ALWAYS_INLINE requant_block load_block(const int32_t *words) {
    return (requant_block){{load_i32(words), load_i32(words + LANES), load_i32(words + 2 * LANES),
                            load_i32(words + 3 * LANES)}};
}

/* value / 2^shift, ties away from zero. */
ALWAYS_INLINE vi32 shift_right_away(vi32 value, vi32 shift) {
    const vi32 mask = (vi32)(((vu32)splat_i32(1) << (vu32)shift) - 1);
    return (value >> shift) - ((value & mask) > (mask >> 1) - (value >> 31));
}

/* Rounds a float that may be far outside any 8-bit range. */
ALWAYS_INLINE vi32 round_saturating(vf32 value) {
    return round_to_i32(clamp_f32(value, splat_f32(-0x1p20F), splat_f32(0x1p20F)));
}

#if !defined(HAS_ROUNDING_SHIFT)
#if defined(HAS_LONG_RESCALE)
NEVER_INLINE
#else
ALWAYS_INLINE
#endif
vi32 rescale_fixed(vi32 sums, const vi32 word[ISN_REQUANT_WORDS]) {
    const vi32 bounded = min_i32(max_i32(sums, ~word[3]), word[3]);
    return shift_right_away(multiply_q31((vi32)((vu32)bounded << (vu32)word[1]), word[0]), word[2]);
}
#endif

ALWAYS_INLINE vi32 rescale(vi32 sums, const requant_block *block, isn_requant_form form) {
    const vi32 *word = block->word;
#if HAS_SPLIT_REQUANT
    if (form == ISN_REQUANT_SPLIT || form == ISN_REQUANT_SPLIT_POSITIVE) {
        const vf32 value = to_f32_down(sums);
        const vf32 half = form == ISN_REQUANT_SPLIT
                              ? select_by_sign(sums, (vf32)word[3], (vf32)word[2])
                              : (vf32)word[2];
        return to_i32_down(fma_down(value, (vf32)word[0], fma_down(value, (vf32)word[1], half)));
    }
#endif
    if (form == ISN_REQUANT_NEAREST)
        return round_saturating(to_f32(sums) * (vf32)word[0]);
#if defined(HAS_ROUNDING_SHIFT)
    const bool shifts_left = form != ISN_REQUANT_RIGHT && form != ISN_REQUANT_RIGHT_POSITIVE;
    vi32 product = multiply_q31(shifts_left ? shift_left_saturating(sums, word[1]) : sums, word[0]);
    /* One less, if it is negative and will be shifted, turns ties upward into ties away. */
    if (form != ISN_REQUANT_RIGHT_POSITIVE)
        product += (product & -word[2]) >> 31;
    return shift_right_rounding(product, word[2]);
#else
    return rescale_fixed(sums, word);
#endif
}

/* Converters fold most activations into the output's scale, which leaves nothing to clamp. */
ALWAYS_INLINE bool is_whole_int8(isn_output_range range) {
    return range.min == INT8_MIN && range.max == INT8_MAX && range.flip == 0;
}

ALWAYS_INLINE vi8 fit_range(vi8 bytes, isn_output_range range) {
    return min_i8(max_i8(bytes, splat_i8(range.min)), splat_i8(range.max)) ^
           splat_i8((int8_t)range.flip);
}

ALWAYS_INLINE vi8 to_output_bytes(const vi32 values[4], isn_output_range range) {
    return fit_range(narrow(values, range.zero_point), range);
}

/* Stores the first `channels` bytes of the first `count` quarters, `stride` bytes apart. */
ALWAYS_INLINE void store_pixels(uint8_t *target, size_t stride, vi8 bytes, size_t count,
                                size_t channels) {
    if (channels >= LANES) {
        store_quarters(target, stride, bytes, count);
        return;
    }
#if defined(HAS_BYTE_MASKS)
    store_short_quarters(target, stride, bytes, count, channels);
#else
    uint8_t quarters[VECTOR_BYTES];
    store_i32(quarters, (vi32)bytes);
    for (size_t i = 0; i < count; i++)
        copy_few(target + i * stride, quarters + i * LANES, channels % LANES);
#endif
}

/* Runs `call` with `constant_form` a compile-time constant equal to `form`. */
#if HAS_SPLIT_REQUANT
#define WITH_CONSTANT_FORM(form, call)                                                             \
    switch (form) {                                                                                \
        FORM_CASE(ISN_REQUANT_SPLIT, call)                                                         \
        FORM_CASE(ISN_REQUANT_SPLIT_POSITIVE, call)                                                \
        FORM_CASE(ISN_REQUANT_NEAREST, call)                                                       \
    default: FORM_CASE(ISN_REQUANT_FIXED, call)                                                    \
    }
#elif defined(HAS_ROUNDING_SHIFT)
#define WITH_CONSTANT_FORM(form, call)                                                             \
    switch (form) {                                                                                \
        FORM_CASE(ISN_REQUANT_RIGHT, call)                                                         \
        FORM_CASE(ISN_REQUANT_RIGHT_POSITIVE, call)                                                \
        FORM_CASE(ISN_REQUANT_NEAREST, call)                                                       \
    default: FORM_CASE(ISN_REQUANT_FIXED, call)                                                    \
    }
#else
#define WITH_CONSTANT_FORM(form, call)                                                             \
    switch (form) {                                                                                \
        FORM_CASE(ISN_REQUANT_NEAREST, call)                                                       \
    default: FORM_CASE(ISN_REQUANT_FIXED, call)                                                    \
    }
#endif
#define FORM_CASE(value, call)                                                                     \
    case value: {                                                                                  \
        const isn_requant_form constant_form = value;                                              \
        call;                                                                                      \
        break;                                                                                     \
    }

/* Runs a kernel's body in the rounding mode that its blocks need. */
ALWAYS_INLINE int with_rounding(const isn_requant *requant, isn_kernel *body, const void *params,
                                const isn_call *call) {
#if HAS_SPLIT_REQUANT
    if (requant->rounds_down) {
        const unsigned saved = begin_rounding_down();
        const int status = body(params, call);
        end_rounding_down(saved);
        return status;
    }
#endif
    (void)requant;
    return body(params, call);
}

#endif
