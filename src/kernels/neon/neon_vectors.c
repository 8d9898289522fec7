#include "kernels/neon/neon.h"

#define HAS_FLOAT_TILE_LOOP

/* One step of a tile, whose inputs are in one lane of each row's vector. */
ALWAYS_INLINE void multiply_lane(vf32 sums[][PANEL_VECTORS], const vf32 inputs[], size_t lane,
                                 const float *packed, size_t rows, size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        const float32x4_t weights = (float32x4_t)load_f32(packed + v * LANES);
        UNROLLED
        for (size_t row = 0; row < rows; row++)
            sums[row][v] = (vf32)BY_LANE(vfmaq_laneq_f32, (float32x4_t)sums[row][v], weights,
                                         (float32x4_t)inputs[row], lane, 0, 1);
    }
}

/* Adds the LANES steps from `k` on, with one load for each row. */
ALWAYS_INLINE void multiply_f32_steps(vf32 sums[][PANEL_VECTORS], const float *const starts[],
                                      size_t k, const float *packed, size_t rows, size_t vectors) {
    vf32 inputs[TILE_ROWS];
    UNROLLED
    for (size_t row = 0; row < rows; row++)
        inputs[row] = load_f32(starts[row] + k);
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        multiply_lane(sums, inputs, lane, packed + lane * vectors * LANES, rows, vectors);
}

#include "kernels/simd/vector_kernels.h"

const isn_vector_kernels isn_neon_vectors = VECTOR_KERNELS;
