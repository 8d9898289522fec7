/* The matrix product that reads straight from global memory: for small layers, and for devices
 * whose local memory is no faster than their caches. A step of depth is one vector. */
KERNEL(ITEMS) gemm_direct(GEMM_OPERANDS) {
    local sum4 exchange[SLICES > 1 ? ITEMS * EXCHANGED : 1];
    const destination to = DESTINATION;
    const uint item = get_local_id(0);
    const uint2 first = tile_corner(&p) + (uint2)(item % LANES / COLUMN_LANES, item % COLUMN_LANES);
    global const element *x = group_x(&p, DATA(const element, x));
    global const uint4 *weights = group_weights(&p, DATA(const uint4, weights));

    position rows[ROWS];
    UNROLL for (int row = 0; row < ROWS; row++)
        rows[row] = row_position(&p, first.x + row * ROW_LANES);
    partial_sums sums;
    clear_sums(&sums);
    UNROLL_TWICE for (uint vector = item / LANES; vector < p.vectors; vector += SLICES) {
        uint4 a[ROWS];
        UNROLL for (int row = 0; row < ROWS; row++)
            a[row] = load_x(&p, x, rows[row], vector);
        multiply_vector(&p, &sums, a, weights, vector, first.y);
    }
    store_sums(&p, &to, &sums, first, exchange);
}
