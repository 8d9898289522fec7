/* From a work item's partial sums to y. HAS_PAIRS says that y's quads come in aligned pairs. */

/* Where a work item's rows and quads lie, from its first. Matrix units give it quads in pairs. */
#define ROW_STEP (IS_MATRIX ? 8 : ROW_LANES)
#define QUAD_AT(quad) (IS_MATRIX ? (quad) / 2 * 8 + (quad) % 2 : (quad) * COLUMN_LANES)
#if IS_MATRIX && HAS_PAIRS
#define RUN 2
#else
#define RUN 1
#endif

/* Slices add up their sums through local memory, this many quads from each work item at a time. */
#define EXCHANGED (ROWS * QUADS < 4 ? ROWS * QUADS : 4)
#define EXCHANGE_VECTORS (SLICES > 1 ? ITEMS * EXCHANGED * sizeof(sum4) / sizeof(uint4) : 1)

#define NOWHERE UINT_MAX

/* Where a row starts in y, or NOWHERE. */
INLINE uint row_start(const isn_cl_gemm *p, uint row) {
    uint group = get_group_id(1);
    bool is_inside = row < p->rows;
    if (HAS_PHASES) {
        const isn_cl_phase_axis h = p->phase_height, w = p->phase_width;
        const uint x = split(&row, p->width.output) * w.stride.divisor + split(&group, w.stride);
        const uint y = split(&row, p->height.output) * h.stride.divisor + split(&group, h.stride);
        is_inside &= (x - w.crop < (uint)w.size) & (y - h.crop < (uint)h.size);
        row = (row * h.size + y - h.crop) * w.size + x - w.crop;
    }
    return is_inside ? row * p->y_pixel_stride + group * p->y_group_stride : NOWHERE;
}

INLINE channel_quad channels_of(const isn_cl_gemm *p, const destination *to, uint quad) {
    return to->channels[(uint)get_group_id(1) * p->channel_group_stride + quad];
}

typedef struct quad_run {
    element4 quads[RUN];
} quad_run;

INLINE quad_run load_addend_run(const isn_cl_gemm *p, const destination *to, uint offset,
                                uint count) {
#if RUN == 1
    return (quad_run){{load_addend(&p->finish, to, offset, count)}};
#elif FORMAT == ISN_CL_BYTE
    const uint2 both = *(global const uint2 *)(to->addend + offset);
    return (quad_run){{as_uchar4(both.x), as_uchar4(both.y)}};
#else
    const uint4 both = *(global const uint4 *)(to->addend + offset);
    return (quad_run){{as_ushort4(both.xy), as_ushort4(both.zw)}};
#endif
}

INLINE void store_run(const isn_cl_gemm *p, const destination *to, const number4 v[RUN],
                      uint offset, uint count) {
#if RUN == 1
    store_result(&p->finish, to, v[0], offset, count);
#elif FORMAT == ISN_CL_BYTE
    *(global uint2 *)(to->y + offset) = (uint2)(as_uint(encode4(v[0])), as_uint(encode4(v[1])));
#else
    *(global uint4 *)(to->y + offset) = (uint4)(as_uint2(encode4(v[0])), as_uint2(encode4(v[1])));
#endif
}

/* Stores the work item's quads from `own` on, for all its rows. Every load comes before the first
 * store, since a compiler would not move it there. */
INLINE void store_runs(const isn_cl_gemm *p, const destination *to, const partial_sums *sums,
                       uint2 first, int own) {
    const uint column = 4 * (first.y + QUAD_AT(own)), count = p->columns - column;
    if (column >= p->columns)
        return;
    channel_quad channels[RUN];
    UNROLL for (int i = 0; i < RUN; i++)
        channels[i] = channels_of(p, to, column / 4 + i);
    uint starts[ROWS];
    quad_run addends[ROWS];
    UNROLL for (int row = 0; row < ROWS; row++) {
        starts[row] = row_start(p, first.x + row * ROW_STEP);
        UNROLL for (int i = 0; i < RUN; i++)
            addends[row].quads[i] = 0;
    }
    if (p->finish.has_addend)
        UNROLL for (int row = 0; row < ROWS; row++)
            addends[row] =
                load_addend_run(p, to, (starts[row] == NOWHERE ? 0 : starts[row]) + column, count);
    number4 results[ROWS][RUN];
    UNROLL for (int row = 0; row < ROWS; row++)
        UNROLL for (int i = 0; i < RUN; i++)
            results[row][i] = layer_result(&p->finish, channels[i], sums->products[row][own + i]);
    UNROLL for (int row = 0; row < ROWS; row++)
        UNROLL for (int i = 0; i < RUN; i++)
            results[row][i] = fused_result(&p->finish, to, results[row][i], addends[row].quads[i]);
    UNROLL for (int row = 0; row < ROWS; row++)
        if (starts[row] != NOWHERE)
            store_run(p, to, results[row], starts[row] + column, count);
}

INLINE void store_slices(const isn_cl_gemm *p, const destination *to, const partial_sums *sums,
                         uint2 first, local sum4 *exchange) {
    const uint slice = (uint)get_local_id(0) / LANES;
    exchange += (uint)get_local_id(0) % LANES;
    UNROLL for (int done = 0; done < ROWS * QUADS; done += EXCHANGED) {
        if (done > 0)
            barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int i = 0; i < EXCHANGED; i++)
            exchange[(slice * EXCHANGED + i) * LANES] =
                sums->products[(done + i) / QUADS][(done + i) % QUADS];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = slice; i < EXCHANGED; i += SLICES) {
            const uint start = row_start(p, first.x + (done + i) / QUADS * ROW_STEP);
            const uint quad = first.y + QUAD_AT((done + i) % QUADS);
            if (start == NOWHERE || 4 * quad >= p->columns)
                continue;
            const channel_quad channels = channels_of(p, to, quad);
            sum4 total = exchange[i * LANES];
            for (int other = 1; other < SLICES; other++)
                total += exchange[(other * EXCHANGED + i) * LANES];
            finish(&p->finish, to, total, channels, start + 4 * quad, p->columns - 4 * quad);
        }
    }
}

/* `first` is the work item's first row and quad. */
INLINE void store_sums(const isn_cl_gemm *p, const destination *to, partial_sums *sums, uint2 first,
                       local sum4 *exchange) {
#if HAS_WEIGHT_ZERO
    UNROLL for (int quad = 0; quad < QUADS; quad++) {
        const int4 zero = channels_of(p, to, weight_quad(p, first.y + QUAD_AT(quad))).weight_zero;
        UNROLL for (int row = 0; row < ROWS; row++)
            sums->products[row][quad] -= zero * sums->rows[row];
    }
#endif
#if SLICES == 1
    UNROLL for (int own = 0; own < QUADS; own += RUN)
        store_runs(p, to, sums, first, own);
#else
    store_slices(p, to, sums, first, exchange);
#endif
}
