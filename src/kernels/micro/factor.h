/* Scaling an integer by a real factor under each rounding rule, in integer arithmetic alone. */
#ifndef ISN_KERNELS_MICRO_FACTOR_H
#define ISN_KERNELS_MICRO_FACTOR_H

#include "kernels/micro/element.h"

enum isn_rule {
    ISN_TWICE, /* multiplier * 2^(exponent - 31): ties upward in Q31, then away from zero */
    ISN_ONCE,  /* a 16-bit multiplier * 2^exponent: ties upward */
    ISN_EVEN   /* a 24-bit multiplier * 2^exponent: as float32 multiplies, then ties to even */
};

typedef struct isn_factor {
    int32_t multiplier;
    int16_t exponent, rule;
} isn_factor;

/* value * 2^exponent, ties upward. */
ISN_MICRO int32_t isn_scale_binary(int64_t value, int exponent) {
    if (exponent >= 0)
        return isn_narrow(isn_narrow(value) * ((int64_t)1 << exponent));
    return isn_narrow(((value >> (-exponent - 1)) + 1) >> 1);
}

/* ISN_TWICE, with a positive exponent taken as 0. */
ISN_INLINE int32_t isn_shrink(const isn_factor *factor, int32_t value) {
    const int32_t high = (int32_t)(((int64_t)value * factor->multiplier + (1L << 30)) >> 31);
    if (factor->exponent >= 0)
        return high;
    const int32_t halves = (high - (high < 0)) >> (-factor->exponent - 1);
    return halves - (halves >> 1);
}

ISN_INLINE int32_t isn_scale_twice(int32_t value, int32_t multiplier, int exponent) {
    const isn_factor factor = {multiplier, (int16_t)exponent, ISN_TWICE};
    return isn_shrink(&factor, exponent > 0 ? isn_scale_binary(value, exponent) : value);
}

/* magnitude / 2^shift, ties to even, for a shift in [1, 63]. */
ISN_MICRO uint64_t isn_halve_even(uint64_t magnitude, int shift) {
    return (magnitude + ((uint64_t)1 << (shift - 1)) - 1 + (magnitude >> shift & 1)) >> shift;
}

/* Rounds to the 24 bits of a float32, and moves what was dropped into *exponent. */
ISN_MICRO uint64_t isn_keep_24_bits(uint64_t magnitude, int *exponent) {
    uint64_t excess = magnitude >> 24;
    int shift = 0;
    for (; excess >> 8; excess >>= 8)
        shift += 8;
    for (uint32_t rest = (uint32_t)excess; rest; rest >>= 1)
        shift++;
    *exponent += shift;
    return shift ? isn_halve_even(magnitude, shift) : magnitude;
}

/* Rounds magnitude * 2^exponent to an integer, ties to even. */
ISN_MICRO int32_t isn_round_even(int negative, uint64_t magnitude, int exponent) {
    if (exponent < 0)
        magnitude = exponent < -62 ? 0 : isn_halve_even(magnitude, -exponent);
    else
        magnitude <<= isn_least(exponent, 32);
    return isn_narrow(negative ? -(int64_t)magnitude : (int64_t)magnitude);
}

ISN_MICRO int32_t isn_scale_even(int64_t value, int32_t multiplier, int exponent) {
    const uint64_t rounded = isn_keep_24_bits((uint64_t)(value < 0 ? -value : value), &exponent);
    const uint64_t product = isn_keep_24_bits(rounded * (uint32_t)multiplier, &exponent);
    return isn_round_even(value < 0, product, exponent);
}

/* The value has at most 32 bits for ISN_TWICE, and 48 otherwise. Results saturate. */
ISN_MICRO int32_t isn_scale(const isn_factor *factor, int64_t value) {
    if (factor->rule == ISN_TWICE)
        return isn_scale_twice((int32_t)value, factor->multiplier, factor->exponent);
    if (factor->rule == ISN_ONCE)
        return isn_scale_binary(value * factor->multiplier, factor->exponent);
    return isn_scale_even(value, factor->multiplier, factor->exponent);
}

/* The same, with the commonest case in line. */
ISN_INLINE int32_t isn_scale32(const isn_factor *factor, int32_t value) {
    return factor->rule == ISN_TWICE && factor->exponent < 0 ? isn_shrink(factor, value)
                                                             : isn_scale(factor, value);
}

/* How results are stored. */
typedef struct isn_storage {
    int32_t type, zero, min, max;
} isn_storage;

/* For a type of at most 16 bits. */
ISN_INLINE int32_t isn_stored(const isn_storage *storage, int32_t steps) {
    return isn_bound(steps, storage->min - storage->zero, storage->max - storage->zero) +
           storage->zero;
}

ISN_MICRO void isn_store_steps(const isn_storage *storage, void *data, ptrdiff_t index,
                               int32_t steps) {
    const int32_t value = isn_narrow((int64_t)steps + storage->zero);
    isn_put(storage->type, data, index, isn_bound(value, storage->min, storage->max));
}

#endif
