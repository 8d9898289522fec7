/* Lays out a matrix that is not constant as the gemm kernels expect their weights, and writes its
 * channels. Dimension 0 counts columns, then words; dimension 1 counts matrices. */
#define WORD_ELEMENTS (4 / ELEMENT_BYTES)

KERNEL(GROUP_SIZE) pack(isn_cl_pack p, INPUT(b), OUTPUT(weights), OUTPUT(channels)) {
    const uint index = get_global_id(0), matrix = get_global_id(1);
    const uint column = index % p.padded_columns, word = index / p.padded_columns;
    if (word >= p.padded_words)
        return;
    global const element *b = DATA(const element, b) + matrix * p.columns * p.depth +
                              min(column, p.columns - 1) * p.column_stride;
    uint packed = 0;
    UNROLL for (uint i = 0; i < WORD_ELEMENTS; i++) {
        const uint k = word * WORD_ELEMENTS + i;
        if (k >= p.depth)
            break;
#if FORMAT == ISN_CL_FLOAT
        packed = as_uint(b[k * p.depth_stride]);
#else
        packed |= (uint)(b[k * p.depth_stride] ^ p.flip) << 8 * ELEMENT_BYTES * i;
#endif
    }
    DATA(uint, weights)[matrix * p.padded_words * p.padded_columns + index] = packed;
    if (word > 0)
        return;

    global channel_quad *quad = DATA(channel_quad, channels) + (matrix * p.padded_columns + column) / 4;
    sum bias = 0;
#if !IS_REAL
    for (uint k = 0; k < p.depth; k++)
        bias -= p.x_zero * ((char)(b[k * p.depth_stride] ^ p.flip) - p.weight_zero);
    ((global int *)&quad->multiplier)[column % 4] = p.rescale.multiplier;
    ((global int *)&quad->exponent)[column % 4] = p.rescale.exponent;
    ((global int *)&quad->weight_zero)[column % 4] = p.weight_zero;
#endif
    ((global sum *)&quad->bias)[column % 4] = bias;
}
