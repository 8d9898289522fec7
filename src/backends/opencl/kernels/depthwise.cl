/* Depthwise convolution: see isn_cl_depthwise. A work item makes one tile of four channels. */
KERNEL(ITEMS) depthwise(isn_cl_depthwise p, INPUT(x), INPUT(weights), DESTINATION_OPERANDS) {
    const destination to = DESTINATION;
    const uint height = p.height.output.divisor, width = p.width.output.divisor;
    const uint across = (width + TILE_WIDTH - 1) / TILE_WIDTH;
    const uint down = (height + TILE_HEIGHT - 1) / TILE_HEIGHT;
    uint index = get_global_id(0);
    const uint quad = split(&index, p.quads);
    const uint left = index % across * TILE_WIDTH, top = index / across % down * TILE_HEIGHT;
    const uint batch = index / across / down;
    if (batch >= p.batch)
        return;
    const channel_quad channels = to.channels[quad];
    sum4 sums[TILE_HEIGHT][TILE_WIDTH] = {{0}};
    sum_depthwise(&p, DATA(const element, x), DATA(const weight4, weights),
                  (uint3)(batch, top, left), quad, sums);
    UNROLL for (uint i = 0; i < TILE_HEIGHT; i++)
        UNROLL for (uint j = 0; j < TILE_WIDTH; j++)
            if ((top + i < height) & (left + j < width))
                finish(&p.finish, &to, sums[i][j], channels,
                       ((batch * height + top + i) * width + left + j) * p.channels + 4 * quad,
                       p.channels - 4 * quad);
}
