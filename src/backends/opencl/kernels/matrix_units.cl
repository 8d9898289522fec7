/* Sums on NVIDIA's matrix units, for bytes and halves. A step is four vectors.
 *
 * One mma multiplies 16 rows by 8 columns over 8 words. Lane 4 * g + t of a warp gives words t and
 * t + 4 of rows g and g + 8 and of column g, and gets columns 2 * t and 2 * t + 1 of those rows. Any
 * order of depth and columns will do, so each lane loads whole vectors: vector t of its rows, and
 * quad g of the weights, whose four columns go to four mmas. It then gets quads 2 * t and 2 * t + 1.
 * ROW_LANES is a multiple of 8, COLUMN_LANES of 4, and ROWS and QUADS are even. */
#define WARP 32

/* Returns (row g, row g + 8) by (quad 2 * t, quad 2 * t + 1). */
INLINE sum4 mma(uint2 upper, uint2 lower, uint b0, uint b1, sum4 c) {
    sum c0 = c.x, c1 = c.y, c2 = c.z, c3 = c.w;
#if FORMAT == ISN_CL_HALF
    __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
                     : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(b0), "r"(b1));
#else
    __asm__ volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+r"(c0), "+r"(c1), "+r"(c2), "+r"(c3)
                     : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(b0), "r"(b1));
#endif
    return (sum4)(c0, c1, c2, c3);
}

INLINE sum4 mma_step(uint4 upper, uint4 lower, uint4 b, sum4 c) {
    return mma(upper.zw, lower.zw, b.z, b.w, mma(upper.xy, lower.xy, b.x, b.y, c));
}

typedef struct fragments {
    sum4 products[ROWS / 2][QUADS / 2][4]; /* the last index is the column within a quad */
    sum4 rows[ROWS / 2];
} fragments;

INLINE void multiply_step(fragments *f, const uint4 a[ROWS], const uint4 b[QUADS / 2][4]) {
    UNROLL for (int row = 0; row < ROWS / 2; row++) {
        UNROLL for (int pair = 0; pair < QUADS / 2; pair++)
            UNROLL for (int c = 0; c < 4; c++) {
                const uint4 column = (uint4)(word_of(b[pair][0], c), word_of(b[pair][1], c),
                                             word_of(b[pair][2], c), word_of(b[pair][3], c));
                f->products[row][pair][c] =
                    mma_step(a[2 * row], a[2 * row + 1], column, f->products[row][pair][c]);
            }
        if (HAS_WEIGHT_ZERO)
            f->rows[row] = mma_step(a[2 * row], a[2 * row + 1], EVERY_BYTE_ONE, f->rows[row]);
    }
}

INLINE void gather_sums(const fragments *f, partial_sums *sums) {
    UNROLL for (int row = 0; row < ROWS / 2; row++) {
        sums->rows[2 * row] = f->rows[row].x;
        sums->rows[2 * row + 1] = f->rows[row].z;
        UNROLL for (int pair = 0; pair < QUADS / 2; pair++) {
            const sum4 *c = f->products[row][pair];
            sums->products[2 * row][2 * pair] = (sum4)(c[0].x, c[1].x, c[2].x, c[3].x);
            sums->products[2 * row][2 * pair + 1] = (sum4)(c[0].y, c[1].y, c[2].y, c[3].y);
            sums->products[2 * row + 1][2 * pair] = (sum4)(c[0].z, c[1].z, c[2].z, c[3].z);
            sums->products[2 * row + 1][2 * pair + 1] = (sum4)(c[0].w, c[1].w, c[2].w, c[3].w);
        }
    }
}

/* Within the group's tile: the first row and quad of this work item's warp. */
INLINE uint2 warp_corner(void) {
    const uint warp = (uint)get_local_id(0) % LANES / WARP;
    return (uint2)(warp / (COLUMN_LANES / 4) * 8 * ROWS, warp % (COLUMN_LANES / 4) * 4 * QUADS);
}

INLINE void store_fragments(const isn_cl_gemm *p, const destination *to, const fragments *f,
                            local sum4 *exchange) {
    const uint lane = (uint)get_local_id(0) % WARP;
    partial_sums sums;
    gather_sums(f, &sums);
    store_sums(p, to, &sums, tile_corner(p) + warp_corner() + (uint2)(lane / 4, lane % 4 * 2),
               exchange);
}
