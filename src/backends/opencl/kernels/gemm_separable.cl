/* A depthwise convolution and a pointwise one in one launch, for layers so small that a launch costs
 * more than doing the first again for each tile of columns. A step of depth is one vector. */
#define VECTOR_QUADS (VECTOR_ELEMENTS / 4)

/* Puts the depthwise results of the tile's rows in local memory, as load_x() would give them. */
INLINE void make_rows(const isn_cl_separable *p, global const element *x,
                      global const weight4 *weights, global const channel_quad *channels,
                      uint first_row, local element4 *rows) {
    const isn_cl_depthwise *depthwise = &p->depthwise;
    const uint quads = p->product.vectors * VECTOR_QUADS;
    _Pragma("unroll 2") for (uint i = get_local_id(0); i < TILE_ROWS * quads; i += ITEMS) {
        const uint row = i / quads, quad = min(i % quads, depthwise->quads.divisor - 1);
        uint pixel = min(first_row + row, p->product.rows - 1);
        const uint left = split(&pixel, depthwise->width.output);
        const uint top = split(&pixel, depthwise->height.output);
        sum4 sums[1][1] = {{0}};
        sum_depthwise(depthwise, x, weights, (uint3)(pixel, top, left), quad, sums);
        element4 result = encode4(layer_result(&depthwise->finish, channels + quad, sums[0][0]));
#if FORMAT == ISN_CL_BYTE
        result ^= as_uchar4(p->product.x_flip);
#endif
        rows[i + row * VECTOR_QUADS] = quad == i % quads ? result : (element4)0;
    }
}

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
              DATA(const channel_quad, first_channels), corner.x, (local element4 *)shared);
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
    store_sums(&p.product, &to, &sums, corner + lane, (uint2)(ROW_LANES, COLUMN_LANES),
               (local sum4 *)shared);
}
