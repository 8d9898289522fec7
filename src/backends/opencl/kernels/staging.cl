/* Brings STAGED vectors of depth to local memory, by way of registers: so the next stage can be on
 * its way while this one is multiplied. */

/* The gaps spread what neighbouring work items touch over the banks of local memory. */
#define A_PITCH (TILE_ROWS + (IS_MATRIX ? 2 : 8 / STAGED))
#define B_PITCH (4 * TILE_QUADS + (IS_MATRIX ? 2 : 0))
#define A_VECTORS (STAGED * A_PITCH)
#define STAGE_VECTORS (A_VECTORS + STAGED * B_PITCH)
#define B_VECTORS (4 * STAGED * TILE_QUADS)
#define A_FETCHES ((STAGED * TILE_ROWS + ITEMS - 1) / ITEMS)
#define B_FETCHES ((B_VECTORS + ITEMS - 1) / ITEMS)

/* Within a stage: where one vector of depth starts, as [row] for x and [word][quad] for weights. */
INLINE uint staged_rows(uint vector) {
    return vector * A_PITCH + (IS_MATRIX ? vector / 4 : 0);
}

INLINE uint staged_quads(uint vector) {
    return A_VECTORS + vector * B_PITCH;
}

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

/* Fetches the first stage too. */
INLINE void start_fetching(const isn_cl_gemm *p, fetcher *f, global const element *x,
                           global const uint4 *weights) {
    const uint item = get_local_id(0);
    const uint2 corner = tile_corner(p);
    f->x = group_x(p, x);
    f->weights = group_weights(p, weights) + item / TILE_QUADS * (p->padded_columns / 4) +
                 weight_quad(p, corner.y + item % TILE_QUADS);
    UNROLL for (int i = 0; i < A_FETCHES; i++)
        f->rows[i] = row_position(p, corner.x + fetched_row(i));
    fetch_stage(p, f, 0);
}

/* Gives the stage that starts at `vector`, out of the two in `stages`, and fetches the next. */
INLINE local const uint4 *next_stage(const isn_cl_gemm *p, fetcher *f, local uint4 *stages,
                                     uint vector) {
    local uint4 *stage = stages + vector / STAGED % 2 * STAGE_VECTORS;
    const uint item = get_local_id(0);
    UNROLL for (int i = 0; i < A_FETCHES; i++)
        if (fetches_a(i))
            stage[staged_rows(item % STAGED) + fetched_row(i)] = f->a[i];
    UNROLL for (int i = 0; i < B_FETCHES; i++) {
        const uint index = item + i * ITEMS;
        if (fetches_b(i))
            stage[staged_quads(index / (4 * TILE_QUADS)) + index % (4 * TILE_QUADS)] = f->b[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (vector + STAGED < p->vectors)
        fetch_stage(p, f, vector + STAGED);
    return stage;
}
