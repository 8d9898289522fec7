/* A depthwise convolution and a pointwise one in one launch, for layers so small that a launch costs
 * more than doing the first again for each tile of columns. A step of depth is one vector. */
KERNEL(ITEMS)
gemm_separable(isn_cl_separable p, INPUT(x), INPUT(weights), DESTINATION_OPERANDS,
               INPUT(first_weights), INPUT(first_channels)) {
    local uint4 shared[ISN_CL_SEPARABLE_VECTORS > EXCHANGE_VECTORS ? ISN_CL_SEPARABLE_VECTORS
                                                                   : EXCHANGE_VECTORS];
    const destination to = DESTINATION;
    const uint item = get_local_id(0);
    const uint2 corner = tile_corner(&p.product);
    const uint2 lane = (uint2)(item % LANES / COLUMN_LANES, item % COLUMN_LANES);
    make_rows(&p, DATA(const element, x), DATA(const weight4, first_weights),
              DATA(const channel_quad, first_channels), corner.x, TILE_ROWS,
              (local element4 *)shared);
    barrier(CLK_LOCAL_MEM_FENCE);

    partial_sums sums;
    clear_sums(&sums);
    _Pragma("unroll 4") for (uint vector = item / LANES; vector < p.product.vectors; vector += SLICES) {
        uint4 a[ROWS];
        UNROLL for (int row = 0; row < ROWS; row++)
            a[row] = shared[(lane.x + row * ROW_LANES) * (p.product.vectors + 1) + vector];
        multiply_vector(&p.product, &sums, a, DATA(const uint4, weights), vector, corner.y + lane.y);
    }
    if (SLICES > 1)
        barrier(CLK_LOCAL_MEM_FENCE);
    store_sums(&p.product, &to, &sums, corner + lane, (local sum4 *)shared);
}
