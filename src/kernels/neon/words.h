/* What the kernels share where there is no dot product, and 16-bit values are multiplied. */
#ifndef ISN_KERNELS_NEON_WORDS_H
#define ISN_KERNELS_NEON_WORDS_H

#include "kernels/neon/neon.h"

#define DOT_DEPTH 2
#define DOT_INPUT_IS_SIGNED false

ALWAYS_INLINE vi32 widen_inputs(uint8x8_t bytes, uint8_t flip) {
    return (vi32)vmovl_u8(veor_u8(bytes, vdup_n_u8(flip)));
}

ALWAYS_INLINE vi32 load_inputs(const uint8_t *source, uint8_t flip) {
    return widen_inputs(vld1_u8(source), flip);
}

isn_kernel isn_neon_depthwise_q8;

#endif
