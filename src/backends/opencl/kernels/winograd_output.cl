/* The last step of isn_cl_winograd. A work item makes four channels of one tile. */
#define SIDE ISN_CL_WINOGRAD_SIDE
#define TILE ISN_CL_WINOGRAD_TILE

/* From six values to four, each `step` apart. */
INLINE void transform(const float4 *v, float4 *y, int step) {
    const float4 near_even = v[step] + v[2 * step], far_even = v[3 * step] + v[4 * step];
    const float4 near_odd = v[step] - v[2 * step], far_odd = v[3 * step] - v[4 * step];
    y[0] = v[0] + near_even + far_even;
    y[step] = near_odd + 2 * far_odd;
    y[2 * step] = near_even + 4 * far_even;
    y[3 * step] = near_odd + 8 * far_odd + v[5 * step];
}

KERNEL(ITEMS) winograd_output(isn_cl_winograd p, INPUT(x), DESTINATION_OPERANDS) {
    const destination to = DESTINATION;
    const uint index = get_global_id(0), quads = p.quads.divisor, count = p.tiles * quads;
    if (index >= count)
        return;
    uint rest = index;
    const uint quad = split(&rest, p.quads);
    const uint left = split(&rest, p.across) * TILE, top = split(&rest, p.down) * TILE;
    const uint height = p.height.output.divisor, width = p.width.output.divisor;
    const channel_quad channels = to.channels[quad];
    float4 rows[SIDE * TILE], sums[TILE * TILE];
    UNROLL for (int i = 0; i < SIDE; i++) {
        float4 v[SIDE];
        UNROLL for (int j = 0; j < SIDE; j++)
            v[j] = DATA(const float4, x)[(i * SIDE + j) * count + index];
        transform(v, rows + i * TILE, 1);
    }
    UNROLL for (int i = 0; i < TILE; i++)
        transform(rows + i, sums + i, TILE);
    UNROLL for (uint i = 0; i < TILE * TILE; i++) {
        const uint row = top + i / TILE, column = left + i % TILE;
        if ((row < height) & (column < width))
            finish(&p.finish, &to, sums[i], channels,
                   4 * (((rest * height + row) * width + column) * quads + quad), 4);
    }
}
