/* Convolution with the 8-bit matrix multiply, which takes two rows by two channels, eight values
 * deep. The weights are packed with their steps in pairs. */
#include "kernels/neon/bytes.h"

#define HAS_DOT_TILE_LOOP
#define PAIR_BYTES 8 /* of one row or channel, in a pair of steps */

/* Two rows by a panel. Each vector is two channels of the first row, then of the second. */
typedef struct row_pair {
    int32x4_t sums[2 * PANEL_VECTORS];
} row_pair;

ALWAYS_INLINE vi32 low_halves(vi32 a, vi32 b) {
    return (vi32)vzip1q_s64((int64x2_t)a, (int64x2_t)b);
}

ALWAYS_INLINE vi32 high_halves(vi32 a, vi32 b) {
    return (vi32)vzip2q_s64((int64x2_t)a, (int64x2_t)b);
}

/* An odd last row is paired with itself. */
ALWAYS_INLINE size_t partner_of(size_t row, size_t rows) {
    return min_size(row + 1, rows - 1);
}

ALWAYS_INLINE void multiply_step_pair(row_pair pairs[], const vi32 inputs[], const int8_t *packed,
                                      size_t rows, size_t vectors) {
    UNROLLED
    for (size_t i = 0; i < 2 * vectors; i++) {
        const int8x16_t weights = vld1q_s8(packed + i * VECTOR_BYTES);
        UNROLLED
        for (size_t p = 0; p < (rows + 1) / 2; p++)
            pairs[p].sums[i] = vmmlaq_s32(pairs[p].sums[i], (int8x16_t)inputs[p], weights);
    }
}

/* Adds the steps in the first `end` bytes of the patches, which are whole pairs. */
ALWAYS_INLINE void multiply_step_pairs(row_pair pairs[], const uint8_t *const patches[], size_t end,
                                       const int8_t *packed, size_t rows, size_t vectors) {
    const size_t pair_bytes = vectors * LANES * PAIR_BYTES;
    vi32 inputs[2][TILE_ROWS / 2];
    size_t offset = 0;
    for (; offset < end / VECTOR_BYTES * VECTOR_BYTES; offset += VECTOR_BYTES) {
        UNROLLED
        for (size_t row = 0; row < rows; row += 2) {
            const vi32 first = load_i32(patches[row] + offset);
            const vi32 second = load_i32(patches[partner_of(row, rows)] + offset);
            inputs[0][row / 2] = low_halves(first, second);
            inputs[1][row / 2] = high_halves(first, second);
        }
        multiply_step_pair(pairs, inputs[0], packed, rows, vectors);
        multiply_step_pair(pairs, inputs[1], packed + pair_bytes, rows, vectors);
        packed += 2 * pair_bytes;
    }
    if (offset < end) {
        UNROLLED
        for (size_t row = 0; row < rows; row += 2)
            inputs[0][row / 2] = (vi32)vcombine_u8(
                vld1_u8(patches[row] + offset), vld1_u8(patches[partner_of(row, rows)] + offset));
        multiply_step_pair(pairs, inputs[0], packed, rows, vectors);
    }
}

/* As in lane_loop.h. */
ALWAYS_INLINE void dot_tile(vi32 sums[][PANEL_VECTORS], const uint8_t *const patches[], size_t end,
                            const int8_t *packed, size_t rows, size_t vectors) {
    row_pair pairs[TILE_ROWS / 2];
    UNROLLED
    for (size_t row = 0; row < rows; row += 2) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            const vi32 second = sums[partner_of(row, rows)][v];
            pairs[row / 2].sums[2 * v] = (int32x4_t)low_halves(sums[row][v], second);
            pairs[row / 2].sums[2 * v + 1] = (int32x4_t)high_halves(sums[row][v], second);
        }
    }
    const size_t paired = end / PAIR_BYTES * PAIR_BYTES;
    multiply_step_pairs(pairs, patches, paired, packed, rows, vectors);
    UNROLLED
    for (size_t row = 0; row < rows; row++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            const vi32 first = (vi32)pairs[row / 2].sums[2 * v];
            const vi32 second = (vi32)pairs[row / 2].sums[2 * v + 1];
            sums[row][v] = row % 2 ? high_halves(first, second) : low_halves(first, second);
        }
    }
    if (paired < end) {
        vi32 inputs[TILE_ROWS];
        UNROLLED
        for (size_t row = 0; row < rows; row++)
            inputs[row] = splat_word(patches[row] + paired);
        dot_lane(sums, inputs, 0, packed + paired * vectors * LANES, rows, vectors);
    }
}

#include "kernels/simd/conv_q8.h"
#include "kernels/tier.h"

const isn_dot_kernels isn_i8mm_dots = {.dot_depth = DOT_DEPTH,
                                       .input_is_signed = DOT_INPUT_IS_SIGNED,
                                       .pairs_steps = true,
                                       .conv_q8 = conv_q8,
                                       .depthwise_q8 = isn_dotprod_depthwise_q8};
