/* Integer helpers for sizes, and arithmetic that reports overflow. */
#ifndef ISN_BASE_CHECKED_H
#define ISN_BASE_CHECKED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ISN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ISN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ISN_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Each returns false, leaving *result unspecified, if the exact result does not fit. */
static inline bool isn_add_size(size_t a, size_t b, size_t *result) {
    return !__builtin_add_overflow(a, b, result);
}

static inline bool isn_mul_size(size_t a, size_t b, size_t *result) {
    return !__builtin_mul_overflow(a, b, result);
}

static inline bool isn_mul_i64(int64_t a, int64_t b, int64_t *result) {
    return !__builtin_mul_overflow(a, b, result);
}

static inline size_t isn_divide_up(size_t value, size_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline size_t isn_round_up(size_t value, size_t multiple) {
    return isn_divide_up(value, multiple) * multiple;
}

static inline int64_t isn_clamp_i64(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

#endif
