/* Arithmetic on integers that are not quantized. Values are as isn_load_integer() gives them, so a
 * large uint64 arrives negative. */
#ifndef ISN_BACKENDS_REFERENCE_PLAIN_INTEGER_H
#define ISN_BACKENDS_REFERENCE_PLAIN_INTEGER_H

#include "ir/ops/clamp.h"

static inline bool isn_integer_less(isonn_type type, int64_t a, int64_t b) {
    return type == ISONN_UINT64 ? (uint64_t)a < (uint64_t)b : a < b;
}

/* Wraps `value` into the type, of 8 bits or more, and then clamps it. */
static inline int64_t isn_clamp_integer(isn_clamp clamp, isonn_type type, int64_t value) {
    union {
        int64_t wide;
        uint32_t word;
        uint16_t half;
    } stored = {0};
    isn_store_integer(type, &stored, 0, value);
    const double real = isn_load_real(type, &stored, 0);
    if (real < clamp.min || real > clamp.max)
        isn_store_real(type, &stored, 0, roundf(real < clamp.min ? clamp.min : clamp.max));
    return isn_load_integer(type, &stored, 0);
}

#endif
