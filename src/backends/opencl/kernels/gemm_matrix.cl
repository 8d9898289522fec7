/* The matrix product on matrix units, straight from global memory. */
KERNEL(ITEMS) gemm_matrix(GEMM_OPERANDS) {
    local sum4 exchange[SLICES > 1 ? ITEMS * EXCHANGED : 1];
    const destination to = DESTINATION;
    const uint item = get_local_id(0), t = item % 4;
    const uint2 first = tile_corner(&p) + warp_corner() + item % WARP / 4;
    global const element *x = group_x(&p, DATA(const element, x));
    global const uint4 *weights = group_weights(&p, DATA(const uint4, weights));
    const uint word_stride = p.padded_columns / 4;

    position rows[ROWS];
    UNROLL for (int row = 0; row < ROWS; row++)
        rows[row] = row_position(&p, first.x + 8 * row);
    fragments f = {0};
    UNROLL_TWICE for (uint step = item / LANES * 4; step < p.vectors; step += SLICES * 4) {
        uint4 a[ROWS], b[QUADS / 2][4];
        UNROLL for (int row = 0; row < ROWS; row++)
            a[row] = load_x(&p, x, rows[row], step + t);
        UNROLL for (int pair = 0; pair < QUADS / 2; pair++)
            UNROLL for (int word = 0; word < 4; word++)
                b[pair][word] = weights[(4 * (step + t) + word) * word_stride +
                                        weight_quad(&p, first.y + 8 * pair)];
        multiply_step(&f, a, b);
    }
    store_fragments(&p, &to, &f, exchange);
}
