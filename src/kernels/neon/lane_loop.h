/* A tile's loop for tiers that multiply by one lane of a vector, so that one load serves four steps
 * of a row. The tier supplies dot_lane(). */
#ifndef ISN_KERNELS_NEON_LANE_LOOP_H
#define ISN_KERNELS_NEON_LANE_LOOP_H

#define HAS_DOT_TILE_LOOP

/* Adds all of a panel's steps. `end` counts the bytes of a staged patch. */
ALWAYS_INLINE void dot_tile(vi32 sums[][PANEL_VECTORS], const uint8_t *const patches[], size_t end,
                            const int8_t *packed, size_t rows, size_t vectors) {
    const size_t step_bytes = vectors * LANES * DOT_DEPTH;
    vi32 inputs[TILE_ROWS];
    size_t offset = 0;
    for (; offset < end / VECTOR_BYTES * VECTOR_BYTES; offset += VECTOR_BYTES) {
        UNROLLED
        for (size_t row = 0; row < rows; row++)
            inputs[row] = load_i32(patches[row] + offset);
        UNROLLED
        for (size_t lane = 0; lane < LANES; lane++, packed += step_bytes)
            dot_lane(sums, inputs, lane, packed, rows, vectors);
    }
    for (; offset < end; offset += sizeof(int32_t), packed += step_bytes) {
        UNROLLED
        for (size_t row = 0; row < rows; row++)
            inputs[row] = splat_word(patches[row] + offset);
        dot_lane(sums, inputs, 0, packed, rows, vectors);
    }
}

#endif
