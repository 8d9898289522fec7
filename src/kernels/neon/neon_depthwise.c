/* Depthwise convolution without a dot product. A staged vector holds one line's channels in its low
 * half and the next line's in its high half, since that is what widening multiplies take. */
#include "kernels/neon/words.h"

#define INTERLEAVED_VECTORS 4

ALWAYS_INLINE vi32 interleave_inputs(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                     uint8_t flip) {
    return widen_inputs(
        vext_u8(load_4_bytes(sources[0] + offset), load_4_bytes(sources[1] + offset), 4), flip);
}

ALWAYS_INLINE void interleave_vectors(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                      uint8_t flip, vi32 vectors[INTERLEAVED_VECTORS]) {
    const vi32 flips = (vi32)vdupq_n_u8(flip);
    const int32x4x2_t halves = vzipq_s32((int32x4_t)(load_i32(sources[0] + offset) ^ flips),
                                         (int32x4_t)(load_i32(sources[1] + offset) ^ flips));
    UNROLLED
    for (size_t i = 0; i < 2; i++) {
        vectors[2 * i] = (vi32)vmovl_u8(vget_low_u8((uint8x16_t)halves.val[i]));
        vectors[2 * i + 1] = (vi32)vmovl_high_u8((uint8x16_t)halves.val[i]);
    }
}

/* The weights are packed in pairs. All the pixels of a strip share the one sorting of them. */
ALWAYS_INLINE vi32 dot(vi32 sums, vi32 inputs, vi32 weights) {
    const int16x8x2_t lines = vuzpq_s16((int16x8_t)weights, (int16x8_t)weights);
    const int32x4_t first =
        vmlal_s16((int32x4_t)sums, vget_low_s16((int16x8_t)inputs), vget_low_s16(lines.val[0]));
    return (vi32)vmlal_high_s16(first, (int16x8_t)inputs, lines.val[1]);
}

#include "kernels/simd/depthwise_q8.h"

int isn_neon_depthwise_q8(const void *params, const isn_call *call) {
    return depthwise_q8(params, call);
}
