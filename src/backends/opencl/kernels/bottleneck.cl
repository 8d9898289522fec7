/* A depthwise convolution and two pointwise ones on bytes, in one launch. The groups share the pixels
 * evenly, and each reads all the weights, which only bytes are small enough for. ROWS and QUADS
 * are 1, and both layers' columns come in fours. */

typedef struct stage {
    const isn_cl_gemm *p;
    global const uint4 *weights;
    destination to;
    local const uint4 *rows;
} stage;

/* Slice `slice` of `slices` of one quad of one row. */
INLINE sum4 sum_slice(const stage *s, uint row, uint quad, uint slice, uint slices) {
    partial_sums sums;
    clear_sums(&sums);
    _Pragma("unroll 4") for (uint vector = slice; vector < s->p->vectors; vector += slices) {
        const uint4 a[1] = {s->rows[row * (s->p->vectors + 1) + vector]};
        multiply_vector(s->p, &sums, a, s->weights, vector, quad);
    }
    return HAS_WEIGHT_ZERO ? sums.products[0][0] - s->to.channels[quad].weight_zero * sums.rows[0]
                           : sums.products[0][0];
}

/* Work items to spare slice the depth. If there is a `next` layer, it gets its rows in `kept`. */
INLINE void run_stage(const stage *s, uint first_row, uint count, local sum4 *exchange,
                      const isn_cl_gemm *next, local uint *kept) {
    const uint item = get_local_id(0), quads = s->p->columns / 4, lanes = count * quads;
    const uint slices = clamp(ITEMS / lanes, 1U, s->p->vectors);
    for (uint done = 0; done < lanes; done += ITEMS) {
        const uint task = done + item, lane = task % lanes, row = lane / quads, quad = lane % quads;
        sum4 total = task < lanes * slices ? sum_slice(s, row, quad, task / lanes, slices) : 0;
        if (slices > 1)
            exchange[item] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (task < lanes) {
            for (uint slice = 1; slice < slices; slice++)
                total += exchange[slice * lanes + lane];
            const int4 v = finish(&s->p->finish, &s->to, total, s->to.channels[quad],
                                  (first_row + row) * s->p->columns + 4 * quad, 4);
            if (next)
                kept[row * 4 * (next->vectors + 1) + quad] = as_uint(encode4(v)) ^ next->x_flip;
        }
    }
}

KERNEL(ITEMS)
bottleneck(isn_cl_bottleneck p, INPUT(x), INPUT(weights), DESTINATION_OPERANDS, INPUT(first_weights),
           INPUT(first_channels), INPUT(second_weights), INPUT(second_channels), OUTPUT(second_y)) {
    local uint4 shared[ISN_CL_SEPARABLE_VECTORS];
    const uint all_rows = p.second.rows, groups = get_num_groups(0);
    const uint share = (all_rows + groups - 1) / groups, first_row = (uint)get_group_id(0) * share;
    const uint count = min(share, all_rows - first_row);
    local uint4 *first_rows = shared + ITEMS;
    local uint4 *second_rows = first_rows + share * (p.first.product.vectors + 1);
    const stage first = {&p.first.product, DATA(const uint4, weights), DESTINATION, first_rows};
    const stage second = {&p.second,
                          DATA(const uint4, second_weights),
                          {DATA(const channel_quad, second_channels), first.to.addend,
                           first.to.table, DATA(element, second_y)},
                          second_rows};

    for (uint i = get_local_id(0); i < count * (p.second.vectors + 1); i += ITEMS)
        second_rows[i] = 0;
    make_rows(&p.first, DATA(const element, x), DATA(const weight4, first_weights),
              DATA(const channel_quad, first_channels), first_row, count, (local element4 *)first_rows);
    barrier(CLK_LOCAL_MEM_FENCE);
    run_stage(&first, first_row, count, (local sum4 *)shared, &p.second, (local uint *)second_rows);
    barrier(CLK_LOCAL_MEM_FENCE);
    run_stage(&second, first_row, count, (local sum4 *)shared, 0, 0);
}
