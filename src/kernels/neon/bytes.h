/* Dot products of four signed bytes by four, with the dot-product extension. */
#ifndef ISN_KERNELS_NEON_BYTES_H
#define ISN_KERNELS_NEON_BYTES_H

#include "kernels/neon/neon.h"

#define DOT_DEPTH 4
#define DOT_INPUT_IS_SIGNED true
#define INTERLEAVED_VECTORS 4

ALWAYS_INLINE vi32 load_inputs(const uint8_t *source, uint8_t flip) {
    return load_i32(source) ^ (vi32)vdupq_n_u8(flip);
}

ALWAYS_INLINE void interleave_lines(const vi32 lines[DOT_DEPTH],
                                    vi32 vectors[INTERLEAVED_VECTORS]) {
    const int8x16x2_t upper = vzipq_s8((int8x16_t)lines[0], (int8x16_t)lines[1]);
    const int8x16x2_t lower = vzipq_s8((int8x16_t)lines[2], (int8x16_t)lines[3]);
    UNROLLED
    for (size_t i = 0; i < 2; i++) {
        vectors[2 * i] = (vi32)vzip1q_s16((int16x8_t)upper.val[i], (int16x8_t)lower.val[i]);
        vectors[2 * i + 1] = (vi32)vzip2q_s16((int16x8_t)upper.val[i], (int16x8_t)lower.val[i]);
    }
}

ALWAYS_INLINE vi32 interleave_inputs(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                     uint8_t flip) {
    vi32 lines[DOT_DEPTH];
    vi32 vectors[INTERLEAVED_VECTORS];
    UNROLLED
    for (size_t i = 0; i < DOT_DEPTH; i++)
        lines[i] = splat_word(sources[i] + offset);
    interleave_lines(lines, vectors);
    return vectors[0] ^ (vi32)vdupq_n_u8(flip);
}

ALWAYS_INLINE void interleave_vectors(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                      uint8_t flip, vi32 vectors[INTERLEAVED_VECTORS]) {
    vi32 lines[DOT_DEPTH];
    UNROLLED
    for (size_t i = 0; i < DOT_DEPTH; i++)
        lines[i] = load_inputs(sources[i] + offset, flip);
    interleave_lines(lines, vectors);
}

ALWAYS_INLINE vi32 load_weights(const int8_t *source) {
    return load_i32(source);
}

ALWAYS_INLINE vi32 dot(vi32 sums, vi32 inputs, vi32 weights) {
    return (vi32)vdotq_s32((int32x4_t)sums, (int8x16_t)inputs, (int8x16_t)weights);
}

/* One step of a tile, whose inputs are in one lane of each row's vector. */
ALWAYS_INLINE void dot_lane(vi32 sums[][PANEL_VECTORS], const vi32 inputs[], size_t lane,
                            const int8_t *packed, size_t rows, size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        const int8x16_t weights = vld1q_s8(packed + v * VECTOR_BYTES);
        UNROLLED
        for (size_t row = 0; row < rows; row++)
            sums[row][v] = (vi32)BY_LANE(vdotq_laneq_s32, (int32x4_t)sums[row][v], weights,
                                         (int8x16_t)inputs[row], lane, 0, 1);
    }
}

isn_kernel isn_dotprod_depthwise_q8;

#endif
