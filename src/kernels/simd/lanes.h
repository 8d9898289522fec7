/* What the kernels build from a tier's operations: partial vectors, clamps and reductions. */
#ifndef ISN_KERNELS_SIMD_LANES_H
#define ISN_KERNELS_SIMD_LANES_H

/* The first `count` lanes, or all if it is LANES or more. The others load as 0. */
ALWAYS_INLINE vf32 load_up_to_f32(const float *source, size_t count) {
    return count >= LANES ? load_f32(source) : load_few_f32(source, count);
}

ALWAYS_INLINE void store_up_to_f32(float *target, vf32 value, size_t count) {
    if (count >= LANES)
        store_f32(target, value);
    else
        store_few_f32(target, value, count);
}

#if !defined(HAS_BYTE_MASKS)
ALWAYS_INLINE vi8 load_few_i8(const uint8_t *source, size_t count) {
    uint8_t bytes[VECTOR_BYTES] = {0};
    copy_few(bytes, source, count);
    return (vi8)load_i32(bytes);
}

ALWAYS_INLINE void store_few_i8(uint8_t *target, vi8 value, size_t count) {
    uint8_t bytes[VECTOR_BYTES];
    store_i32(bytes, (vi32)value);
    copy_few(target, bytes, count);
}

ALWAYS_INLINE vi32 widen_few(const uint8_t *source, size_t count) {
    uint8_t bytes[LANES] = {0};
    copy_few(bytes, source, count);
    return widen_bytes(bytes);
}
#endif

ALWAYS_INLINE vi32 widen_up_to(const uint8_t *source, size_t count) {
    return count >= LANES ? widen_bytes(source) : widen_few(source, count);
}

/* For these two, `count` is in bytes, and a whole vector is VECTOR_BYTES. */
ALWAYS_INLINE vi8 load_up_to_i8(const uint8_t *source, size_t count) {
    return count >= VECTOR_BYTES ? (vi8)load_i32(source) : load_few_i8(source, count);
}

ALWAYS_INLINE void store_up_to_i8(uint8_t *target, vi8 value, size_t count) {
    if (count >= VECTOR_BYTES)
        store_i32(target, (vi32)value);
    else
        store_few_i8(target, value, count);
}

ALWAYS_INLINE vf32 clamp_f32(vf32 value, vf32 min, vf32 max) {
    return at_most(at_least(value, min), max);
}

ALWAYS_INLINE vf32 abs_f32(vf32 value) {
    return (vf32)((vi32)value & INT32_MAX);
}

/* As at_least() and at_most(), but NaN on either side gives NaN. */
ALWAYS_INLINE vf32 max_or_nan(vf32 a, vf32 b) {
    return (vf32)((vi32)at_least(a, b) | (b != b)); // NOLINT(misc-redundant-expression)
}

ALWAYS_INLINE vf32 min_or_nan(vf32 a, vf32 b) {
    return (vf32)((vi32)at_most(a, b) | (b != b)); // NOLINT(misc-redundant-expression)
}

/* The first `count` lanes of `value`, and `rest` in the others. */
ALWAYS_INLINE vf32 first_lanes_or(vf32 value, size_t count, vf32 rest) {
    return count >= LANES ? value : select_f32(lane_numbers() < (int32_t)count, value, rest);
}

/* Lane i gets lane i XOR `distance`. */
ALWAYS_INLINE vi32 swap_lanes(vi32 value, int distance) {
    vi32 swapped = value;
#if defined(__clang__)
    UNROLLED
    for (int i = 0; i < LANES; i++)
        swapped[i] = value[i ^ distance];
#else
    swapped = __builtin_shuffle(value, lane_numbers() ^ distance);
#endif
    return swapped;
}

/* Folds all the lanes of `value` into each, by a function of two vectors of its type. */
#define FOLD_LANES(type, value, function)                                                          \
    do {                                                                                           \
        UNROLLED                                                                                   \
        for (int level = 3; level >= 0; level--)                                                   \
            if (1 << level < LANES)                                                                \
                (value) = function(value, (type)swap_lanes((vi32)(value), 1 << level));            \
    } while (0)

ALWAYS_INLINE vf32 add_f32(vf32 a, vf32 b) {
    return a + b;
}

ALWAYS_INLINE int32_t sum_lanes_i32(vi32 value) {
    FOLD_LANES(vi32, value, add_wrapping);
    return value[0];
}

ALWAYS_INLINE float sum_lanes_f32(vf32 value) {
    FOLD_LANES(vf32, value, add_f32);
    return value[0];
}

/* Cuts `count` items into the fewest tiles of at most `limit`, as equal as can be: tiles of one or
 * two rows would wait on their own results. The first `larger` tiles have one item more than
 * `size`. */
typedef struct even_tiles {
    size_t tiles, size, larger;
} even_tiles;

ALWAYS_INLINE even_tiles split_evenly(size_t count, size_t limit) {
    const size_t tiles = (count + limit - 1) / limit;
    size_t size = limit;
    while (size * tiles > count)
        size--;
    return (even_tiles){tiles, size, count - size * tiles};
}

#endif
