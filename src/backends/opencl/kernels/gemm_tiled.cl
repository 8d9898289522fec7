/* The matrix product through local memory. A step of depth is one vector, so its sums are
 * gemm_direct's. */
INLINE void multiply_stage(partial_sums *sums, local const uint4 *stage, uint2 lane, uint slice) {
    local const uint4 *rows = stage + staged_rows(slice) + lane.x;
    local const uint4 *quads = stage + staged_quads(slice) + lane.y;
    UNROLL for (int vector = 0; vector < STAGED; vector += SLICES) {
        uint4 a[ROWS], b[QUADS];
        UNROLL for (int row = 0; row < ROWS; row++)
            a[row] = rows[vector * A_PITCH + row * ROW_LANES];
        UNROLL for (int word = 0; word < 4; word++) {
            UNROLL for (int quad = 0; quad < QUADS; quad++)
                b[quad] = quads[vector * B_PITCH + word * TILE_QUADS + quad * COLUMN_LANES];
            accumulate(sums, a, word, b);
        }
    }
}

KERNEL(ITEMS) gemm_tiled(GEMM_OPERANDS) {
    local uint4 stages[2 * STAGE_VECTORS > EXCHANGE_VECTORS ? 2 * STAGE_VECTORS : EXCHANGE_VECTORS]
        __attribute__((aligned(sizeof(sum4))));
    const destination to = DESTINATION;
    const uint item = get_local_id(0);
    const uint2 lane = (uint2)(item % LANES / COLUMN_LANES, item % COLUMN_LANES);
    fetcher f;
    start_fetching(&p, &f, DATA(const element, x), DATA(const uint4, weights));
    partial_sums sums;
    clear_sums(&sums);
    for (uint vector = 0; vector < p.vectors; vector += STAGED)
        multiply_stage(&sums, next_stage(&p, &f, stages, vector), lane, item / LANES);
    if (SLICES > 1)
        barrier(CLK_LOCAL_MEM_FENCE);
    store_sums(&p, &to, &sums, tile_corner(&p) + lane, (local sum4 *)stages);
}
