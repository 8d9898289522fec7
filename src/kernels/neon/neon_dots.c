/* Convolution without a dot product, as on a Cortex-A53. It multiplies 16-bit values, since two
 * products of bytes can overflow 16 bits. */
#include "kernels/neon/words.h"

ALWAYS_INLINE vi32 load_weights(const int8_t *source) {
    return (vi32)vmovl_s8(vld1_s8(source));
}

ALWAYS_INLINE vi32 dot(vi32 sums, vi32 inputs, vi32 weights) {
    const int16x8_t a = (int16x8_t)inputs;
    const int16x8_t b = (int16x8_t)weights;
    return add_wrapping(
        sums, (vi32)vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)));
}

/* The first and the second weight of a step, for two vectors of channels or only one. */
ALWAYS_INLINE int16x8x2_t load_step(const int8_t *source, bool has_two_vectors) {
    const int8x8x2_t bytes =
        has_two_vectors ? vld2_s8(source) : vuzp_s8(vld1_s8(source), vld1_s8(source));
    return (int16x8x2_t){{vmovl_s8(bytes.val[0]), vmovl_s8(bytes.val[1])}};
}

ALWAYS_INLINE int32x4_t multiply_low(int32x4_t sums, int16x8_t weights, int16x8_t inputs,
                                     size_t lane, size_t k) {
    return k == 0 ? BY_LANE(vmlal_laneq_s16, sums, vget_low_s16(weights), inputs, lane, 0, 2)
                  : BY_LANE(vmlal_laneq_s16, sums, vget_low_s16(weights), inputs, lane, 1, 2);
}

ALWAYS_INLINE int32x4_t multiply_high(int32x4_t sums, int16x8_t weights, int16x8_t inputs,
                                      size_t lane, size_t k) {
    return k == 0 ? BY_LANE(vmlal_high_laneq_s16, sums, weights, inputs, lane, 0, 2)
                  : BY_LANE(vmlal_high_laneq_s16, sums, weights, inputs, lane, 1, 2);
}

ALWAYS_INLINE void dot_lane(vi32 sums[][PANEL_VECTORS], const vi32 inputs[], size_t lane,
                            const int8_t *packed, size_t rows, size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v += 2) {
        const int16x8x2_t weights = load_step(packed + v * LANES * DOT_DEPTH, v + 1 < vectors);
        UNROLLED
        for (size_t i = 0; i < DOT_DEPTH * rows; i++) {
            const size_t k = i / rows;
            const int16x8_t input = (int16x8_t)inputs[i % rows];
            vi32 *pair = &sums[i % rows][v];
            pair[0] = (vi32)multiply_low((int32x4_t)pair[0], weights.val[k], input, lane, k);
            if (v + 1 < vectors)
                pair[1] = (vi32)multiply_high((int32x4_t)pair[1], weights.val[k], input, lane, k);
        }
    }
}

#include "kernels/neon/lane_loop.h"
#include "kernels/simd/conv_q8.h"
#include "kernels/tier.h"

const isn_dot_kernels isn_neon_dots = {.dot_depth = DOT_DEPTH,
                                       .input_is_signed = DOT_INPUT_IS_SIGNED,
                                       .conv_q8 = conv_q8,
                                       .depthwise_q8 = isn_neon_depthwise_q8};
