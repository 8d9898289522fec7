/* How the CPU's vector kernels turn 32-bit sums into 8-bit outputs, with the reference's bits. */
#ifndef ISN_KERNELS_REQUANT_H
#define ISN_KERNELS_REQUANT_H

#include "kernels/kernel.h"

#include <stdbool.h>

/* A block is ISN_REQUANT_WORDS vectors of constants, for one vector of channels. */
#define ISN_REQUANT_WORDS 4

typedef enum isn_requant_form {
    /* Floats (high, low, half, half for negative sums). With f the sum and every step rounded down,
     * the result is floor(fma(f, high, fma(f, low, half))). docs/numerics.md says why that is
     * exact. */
    ISN_REQUANT_SPLIT,
    /* The same where negative results are clamped away, so that the fourth word is not read. */
    ISN_REQUANT_SPLIT_POSITIVE,
    /* Integers (multiplier, left shift, right shift, limit): clamp to [~limit, limit], shift left,
     * multiply in Q31, and shift right with ties away from zero. */
    ISN_REQUANT_FIXED,
    /* The same words, where no lane shifts left; and where negative results are clamped away too,
     * so that ties may go upward. A tier may treat both as ISN_REQUANT_FIXED. */
    ISN_REQUANT_RIGHT,
    ISN_REQUANT_RIGHT_POSITIVE,
    /* A float (factor): multiply, and round to nearest even. */
    ISN_REQUANT_NEAREST
} isn_requant_form;

static inline bool isn_requant_is_split(uint8_t form) {
    return form == ISN_REQUANT_SPLIT || form == ISN_REQUANT_SPLIT_POSITIVE;
}

/* Kernels produce int8 values. A uint8 output is those values plus 128, which `flip` provides. */
typedef struct isn_output_range {
    int16_t zero_point;
    int8_t min, max;
    uint8_t flip; /* XORed in: 0x80 for uint8 */
} isn_output_range;

typedef struct isn_requant {
    const int32_t *blocks;
    const uint8_t *forms; /* an isn_requant_form for each block */
    bool rounds_down;     /* some block has a split form; then none is ISN_REQUANT_NEAREST */
    isn_output_range range;
} isn_requant;

#endif
