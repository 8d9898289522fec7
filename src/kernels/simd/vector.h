/* The vector types that the kernels in this folder are written in. A tier defines LANES, includes
 * this, supplies the operations that portable/vector_ops.h documents, and then includes the
 * kernels. Nothing here needs aligned memory. */
#ifndef ISN_KERNELS_SIMD_VECTOR_H
#define ISN_KERNELS_SIMD_VECTOR_H

#include "kernels/kernel.h"

#include <stdbool.h>
#include <string.h>

#define VECTOR_BYTES ((size_t)4 * LANES)
#define NEVER_INLINE static __attribute__((noinline, unused))
/* For functions whose arguments must become constants, so that their loops unroll into registers. A
 * sanitizer would take minutes over that much code, and checks the same accesses without it. */
#if defined(ISN_SANITIZED)
#define ALWAYS_INLINE static inline
#define UNROLLED
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#if defined(__clang__)
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#endif

typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t vi8 __attribute__((vector_size(VECTOR_BYTES)));

ALWAYS_INLINE size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Keeps the compiler from folding a sum into each address that uses it, which takes registers. */
ALWAYS_INLINE size_t opaque_size(size_t value) {
    __asm__("" : "+r"(value));
    return value;
}

ALWAYS_INLINE vf32 load_f32(const void *source) {
    vf32 value;
    memcpy(&value, source, sizeof value);
    return value;
}

ALWAYS_INLINE vi32 load_i32(const void *source) {
    vi32 value;
    memcpy(&value, source, sizeof value);
    return value;
}

ALWAYS_INLINE void store_f32(void *target, vf32 value) {
    memcpy(target, &value, sizeof value);
}

ALWAYS_INLINE void store_i32(void *target, vi32 value) {
    memcpy(target, &value, sizeof value);
}

ALWAYS_INLINE vf32 splat_f32(float value) {
    return value - (vf32){0};
}

ALWAYS_INLINE vi32 splat_i32(int32_t value) {
    return value + (vi32){0};
}

ALWAYS_INLINE vi8 splat_i8(int8_t value) {
    return value + (vi8){0};
}

ALWAYS_INLINE vi32 splat_word(const void *source) {
    int32_t word;
    memcpy(&word, source, sizeof word);
    return splat_i32(word);
}

/* Sums wrap, as the reference's do. */
ALWAYS_INLINE vi32 add_wrapping(vi32 a, vi32 b) {
    return (vi32)((vu32)a + (vu32)b);
}

ALWAYS_INLINE vi32 multiply_wrapping(vi32 a, vi32 b) {
    return (vi32)((vu32)a * (vu32)b);
}

ALWAYS_INLINE vf32 to_f32(vi32 value) {
    return __builtin_convertvector(value, vf32);
}

/* `mask` is the result of a comparison. */
ALWAYS_INLINE vi32 select_i32(vi32 mask, vi32 if_true, vi32 if_false) {
    return (mask & if_true) | (~mask & if_false);
}

ALWAYS_INLINE vf32 select_f32(vi32 mask, vf32 if_true, vf32 if_false) {
    return (vf32)select_i32(mask, (vi32)if_true, (vi32)if_false);
}

ALWAYS_INLINE vi32 lane_numbers(void) {
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_i32(numbers);
}

/* A copy of fewer than VECTOR_BYTES bytes, without a call. */
ALWAYS_INLINE void copy_few(void *target, const void *source, size_t count) {
    size_t done = 0;
    UNROLLED
    for (int power = 5; power >= 0; power--) {
        const size_t size = (size_t)1 << power;
        if (size < VECTOR_BYTES && count & size) {
            memcpy((uint8_t *)target + done, (const uint8_t *)source + done, size);
            done += size;
        }
    }
}

#endif
