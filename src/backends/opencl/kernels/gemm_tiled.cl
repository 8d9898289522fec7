/* The matrix product that stages STAGED vectors of depth in local memory, and fetches the next ones
 * while it multiplies those. A step of depth is one vector, so its sums are gemm_direct's. */

/* The extra rows spread one row's vectors over the banks of local memory. */
#define A_PITCH (TILE_ROWS + 8 / STAGED)
#define A_VECTORS (STAGED * A_PITCH)
#define B_VECTORS (4 * STAGED * TILE_QUADS)
#define STAGE_VECTORS (A_VECTORS + B_VECTORS)
#define A_FETCHES ((STAGED * TILE_ROWS + ITEMS - 1) / ITEMS)
#define B_FETCHES ((B_VECTORS + ITEMS - 1) / ITEMS)

typedef struct fetcher {
    global const element *x;
    global const uint4 *weights; /* at this work item's quad and word */
    position rows[A_FETCHES];
    uint4 a[A_FETCHES], b[B_FETCHES];
} fetcher;

INLINE uint fetched_row(int fetch) {
    return ((uint)get_local_id(0) + fetch * ITEMS) / STAGED;
}

INLINE bool fetches_a(int fetch) {
    return STAGED * TILE_ROWS % ITEMS == 0 || fetched_row(fetch) < TILE_ROWS;
}

INLINE bool fetches_b(int fetch) {
    return B_VECTORS % ITEMS == 0 || (uint)get_local_id(0) + fetch * ITEMS < B_VECTORS;
}

INLINE void fetch_stage(const isn_cl_gemm *p, fetcher *f, uint vector) {
    UNROLL for (int i = 0; i < A_FETCHES; i++)
        if (fetches_a(i))
            f->a[i] = load_x(p, f->x, f->rows[i], vector + (uint)get_local_id(0) % STAGED);
    UNROLL for (int i = 0; i < B_FETCHES; i++)
        if (fetches_b(i))
            f->b[i] = f->weights[(4 * vector + i * (ITEMS / TILE_QUADS)) * (p->padded_columns / 4)];
}

INLINE void store_stage(const fetcher *f, local uint4 *stage) {
    const uint item = get_local_id(0);
    UNROLL for (int i = 0; i < A_FETCHES; i++)
        if (fetches_a(i))
            stage[item % STAGED * A_PITCH + fetched_row(i)] = f->a[i];
    UNROLL for (int i = 0; i < B_FETCHES; i++)
        if (fetches_b(i))
            stage[A_VECTORS + item + i * ITEMS] = f->b[i];
}

INLINE void multiply_stage(partial_sums *sums, local const uint4 *stage, uint2 lane, uint slice) {
    local const uint4 *rows = stage + slice * A_PITCH + lane.x;
    local const uint4 *quads = stage + A_VECTORS + 4 * slice * TILE_QUADS + lane.y;
    UNROLL for (int vector = 0; vector < STAGED; vector += SLICES) {
        uint4 a[ROWS], b[QUADS];
        UNROLL for (int row = 0; row < ROWS; row++)
            a[row] = rows[vector * A_PITCH + row * ROW_LANES];
        UNROLL for (int word = 0; word < 4; word++) {
            UNROLL for (int quad = 0; quad < QUADS; quad++)
                b[quad] = quads[(4 * vector + word) * TILE_QUADS + quad * COLUMN_LANES];
            accumulate(sums, a, word, b);
        }
    }
}

KERNEL(ITEMS) gemm_tiled(GEMM_OPERANDS) {
    local uint4 stages[2 * STAGE_VECTORS > EXCHANGE_VECTORS ? 2 * STAGE_VECTORS : EXCHANGE_VECTORS]
        __attribute__((aligned(sizeof(sum4))));
    const destination to = DESTINATION;
    const uint item = get_local_id(0);
    const uint2 corner = tile_corner(&p);
    const uint2 lane = (uint2)(item % LANES / COLUMN_LANES, item % COLUMN_LANES);

    fetcher f;
    f.x = group_x(&p, DATA(const element, x));
    f.weights = group_weights(&p, DATA(const uint4, weights)) +
                item / TILE_QUADS * (p.padded_columns / 4) +
                weight_quad(&p, corner.y + item % TILE_QUADS);
    UNROLL for (int i = 0; i < A_FETCHES; i++)
        f.rows[i] = row_position(&p, corner.x + fetched_row(i));
    partial_sums sums;
    clear_sums(&sums);

    fetch_stage(&p, &f, 0);
    for (uint vector = 0; vector < p.vectors; vector += STAGED) {
        local uint4 *stage = stages + vector / STAGED % 2 * STAGE_VECTORS;
        store_stage(&f, stage);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (vector + STAGED < p.vectors)
            fetch_stage(&p, &f, vector + STAGED);
        multiply_stage(&sums, stage, lane, item / LANES);
    }
    if (SLICES > 1)
        barrier(CLK_LOCAL_MEM_FENCE);
    store_sums(&p, &to, &sums, corner + lane, (uint2)(ROW_LANES, COLUMN_LANES),
               (local sum4 *)stages);
}
