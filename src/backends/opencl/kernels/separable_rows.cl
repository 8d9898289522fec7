#define VECTOR_QUADS (VECTOR_ELEMENTS / 4)

/* Puts the depthwise results of `count` rows in local memory, as load_x() would give them. */
INLINE void make_rows(const isn_cl_separable *p, global const element *x,
                      global const weight4 *weights, global const channel_quad *channels,
                      uint first_row, uint count, local element4 *rows) {
    const isn_cl_depthwise *depthwise = &p->depthwise;
    const uint quads = p->product.vectors * VECTOR_QUADS;
    _Pragma("unroll 2") for (uint i = get_local_id(0); i < count * quads; i += ITEMS) {
        const uint row = i / quads, quad = min(i % quads, depthwise->quads.divisor - 1);
        uint pixel = min(first_row + row, p->product.rows - 1);
        const uint left = split(&pixel, depthwise->width.output);
        const uint top = split(&pixel, depthwise->height.output);
        sum4 sums[1][1] = {{0}};
        sum_depthwise(depthwise, x, weights, (uint3)(pixel, top, left), quad, sums);
        element4 result = encode4(layer_result(&depthwise->finish, channels[quad], sums[0][0]));
#if FORMAT == ISN_CL_BYTE
        result ^= as_uchar4(p->product.x_flip);
#endif
        rows[i + row * VECTOR_QUADS] = quad == i % quads ? result : (element4)0;
    }
}
