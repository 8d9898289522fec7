/* The matrix product on matrix units, through local memory. It has one slice. */
KERNEL(ITEMS) gemm_staged(GEMM_OPERANDS) {
    local uint4 stages[2 * STAGE_VECTORS];
    const destination to = DESTINATION;
    const uint item = get_local_id(0), t = item % 4;
    const uint2 first = warp_corner() + item % WARP / 4;
    fetcher fetched;
    start_fetching(&p, &fetched, DATA(const element, x), DATA(const uint4, weights));
    fragments f = {0};
    for (uint vector = 0; vector < p.vectors; vector += STAGED) {
        local const uint4 *stage = next_stage(&p, &fetched, stages, vector);
        UNROLL for (uint step = 0; step < STAGED; step += 4) {
            uint4 a[ROWS], b[QUADS / 2][4];
            UNROLL for (int row = 0; row < ROWS; row++)
                a[row] = stage[staged_rows(step + t) + first.x + 8 * row];
            UNROLL for (int pair = 0; pair < QUADS / 2; pair++)
                UNROLL for (int word = 0; word < 4; word++)
                    b[pair][word] =
                        stage[staged_quads(step + t) + word * TILE_QUADS + first.y + 8 * pair];
            multiply_step(&f, a, b);
        }
    }
    store_fragments(&p, &to, &f, 0);
}
