/* The inner loops of the 8-bit convolution. */
#ifndef ISN_KERNELS_SIMD_MULTIPLY_Q8_H
#define ISN_KERNELS_SIMD_MULTIPLY_Q8_H

#include "kernels/simd/patches.h"
#include "kernels/simd/requantize_registers.h"

/* Staged patches times one panel, into rows of PANEL_CHANNELS sums. */
typedef struct panel_product {
    const uint8_t *patches;
    size_t staged_bytes, steps;
    const int8_t *panel;
    const int32_t *patch_sums, *weight_offsets; /* NULL without weight zero points */
    isn_spills spills;                          /* `starts` is at the panel's first vector */
    /* The rows share out the fetching of the next panel: bytes for each row, and for each step. */
    uintptr_t prefetch;
    size_t prefetch_row, prefetch_step;
    int32_t *sums;
    direct_output direct; /* used in place of `sums` if it has an output */
} panel_product;

ALWAYS_INLINE void add_spills(const isn_spills *spills, const uint8_t *patches[ISN_TILE_ROWS],
                              vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS], size_t rows,
                              size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        for (size_t i = spills->starts[v]; i < spills->starts[v + 1]; i++) {
            const vi32 weights = load_weights(spills->weights + i * ISN_SPILL_BYTES);
            UNROLLED
            for (size_t row = 0; row < rows; row++)
                sums[row][v] =
                    dot(sums[row][v], splat_word(patches[row] + spills->offsets[i]), weights);
        }
    }
}

/* One narrow row has too few sums to keep the multipliers busy, so four neighbouring steps get
 * their own. Returns the offset of the steps that are left, which are at least one. */
ALWAYS_INLINE size_t sum_lone_row(vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS], const uint8_t *patch,
                                  size_t end, const int8_t *packed, size_t vectors) {
    UNROLLED
    for (size_t i = 1; i < 4; i++)
        sums[i][0] = sums[i][1] = (vi32){0};
    size_t offset = 0;
    for (; offset + 4 * sizeof(int32_t) < end; offset += 4 * sizeof(int32_t)) {
        UNROLLED
        for (size_t i = 0; i < 4; i++) {
            const vi32 inputs = splat_word(patch + offset + i * sizeof(int32_t));
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                sums[i][v] = dot(sums[i][v], inputs, load_weights(packed + v * STEP_BYTES));
            packed += vectors * STEP_BYTES;
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        sums[0][v] = add_wrapping(add_wrapping(sums[0][v], sums[1][v]),
                                  add_wrapping(sums[2][v], sums[3][v]));
    return offset;
}

ALWAYS_INLINE void multiply_q8_tile(const panel_product *product, size_t first_row, size_t rows,
                                    size_t vectors) {
    vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS];
    const uint8_t *patches[ISN_TILE_ROWS];
    UNROLLED
    for (size_t row = 0; row < rows; row++) {
        patches[row] = product->patches + (first_row + row) * product->staged_bytes;
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[row][v] = load_i32(product->panel + v * VECTOR_BYTES);
    }
    const int8_t *packed = product->panel + vectors * VECTOR_BYTES;
    const size_t end = product->steps * sizeof(int32_t);
#if defined(HAS_DOT_TILE_LOOP)
    dot_tile(sums, patches, end, packed, rows, vectors);
#else
    const bool prefetches = vectors == PANEL_VECTORS && rows + 1 >= TILE_ROWS;
    const size_t prefetch_step = product->prefetch_step;
    uintptr_t prefetch = product->prefetch + first_row * product->prefetch_row;
    size_t offset = 0;
    if (rows == 1 && vectors <= 2) {
        offset = sum_lone_row(sums, patches[0], end, packed, vectors);
        packed += offset / sizeof(int32_t) * vectors * STEP_BYTES;
    }
    do {
        if (prefetches) {
            prefetch_weights(prefetch);
            prefetch += prefetch_step;
        }
        vi32 weights[PANEL_VECTORS];
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            weights[v] = load_weights(packed + v * STEP_BYTES);
        UNROLLED
        for (size_t row = 0; row < rows; row++) {
            const vi32 inputs = splat_word(patches[row] + offset);
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                sums[row][v] = dot(sums[row][v], inputs, weights[v]);
        }
        packed += vectors * STEP_BYTES;
        offset += sizeof(int32_t);
    } while (offset < end);
#endif
#if defined(DOT_HAS_SPILLS)
    if (product->spills.starts)
        add_spills(&product->spills, patches, sums, rows, vectors);
#endif
    if (product->weight_offsets) {
        UNROLLED
        for (size_t row = 0; row < rows; row++) {
            const vi32 patch_sum = splat_i32(product->patch_sums[first_row + row]);
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                sums[row][v] = add_wrapping(
                    sums[row][v],
                    multiply_wrapping(patch_sum, load_i32(product->weight_offsets + v * LANES)));
        }
    }
    if (can_output_directly(rows, vectors) && product->direct.output) {
        output_directly(&product->direct, first_row, sums, rows, vectors);
        return;
    }
    int32_t *target = product->sums + first_row * PANEL_CHANNELS;
    UNROLLED
    for (size_t row = 0; row < rows; row++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            store_i32(target + row * PANEL_CHANNELS + v * LANES, sums[row][v]);
    }
}

ALWAYS_INLINE void multiply_q8_rows(const panel_product *product, size_t row, size_t end,
                                    size_t rows, size_t vectors) {
    for (; row < end; row += rows)
        multiply_q8_tile(product, row, rows, vectors);
}

NEVER_INLINE void multiply_q8_tiles(const panel_product *product, size_t row, size_t tiles,
                                    size_t rows, size_t vectors) {
    const size_t end = row + tiles * rows;
    WITH_CONSTANT_TILE(rows, vectors,
                       multiply_q8_rows(product, row, end, constant_rows, constant_vectors))
}

#if defined(HAS_FOLDED_TILES)
/* A narrow panel would leave most registers idle, so each row of a folded tile is several pixels,
 * whose patches lie `stride` apart. Both of these return the weights that come next. */
ALWAYS_INLINE const int8_t *begin_folded(vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS],
                                         const int8_t *panel, size_t vectors) {
    UNROLLED
    for (size_t row = 0; row < TILE_ROWS; row++) {
        UNROLLED
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            sums[row][v] = load_i32(panel + v % vectors * VECTOR_BYTES);
    }
    return panel + vectors * VECTOR_BYTES;
}

ALWAYS_INLINE const int8_t *sum_folded(vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS],
                                       const uint8_t *const patches[ISN_TILE_ROWS], size_t stride,
                                       size_t offset, size_t end, const int8_t *packed,
                                       size_t vectors) {
    do {
        UNROLLED
        for (size_t pixel = 0; pixel < PANEL_VECTORS / vectors; pixel++) {
            const size_t at = opaque_size(offset + pixel * stride);
            UNROLLED
            for (size_t row = 0; row < TILE_ROWS; row++) {
                const vi32 inputs = splat_word(patches[row] + at);
                vi32 *own = &sums[row][pixel * vectors];
                UNROLLED
                for (size_t v = 0; v < vectors; v++)
                    own[v] = dot(own[v], inputs, load_weights(packed + v * STEP_BYTES));
            }
        }
        packed += vectors * STEP_BYTES;
        offset += sizeof(int32_t);
    } while (offset < end);
    return packed;
}

ALWAYS_INLINE void multiply_q8_folded(const panel_product *product, size_t first, size_t vectors) {
    const size_t fold = PANEL_VECTORS / vectors;
    vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS];
    const uint8_t *patches[ISN_TILE_ROWS];
    UNROLLED
    for (size_t row = 0; row < TILE_ROWS; row++)
        patches[row] = product->patches + (first + row * fold) * product->staged_bytes;
    sum_folded(sums, patches, product->staged_bytes, 0, product->steps * sizeof(int32_t),
               begin_folded(sums, product->panel, vectors), vectors);
    if (product->weight_offsets) {
        UNROLLED
        for (size_t row = 0; row < TILE_ROWS; row++) {
            const int32_t *patch_sums = product->patch_sums + first + row * fold;
            UNROLLED
            for (size_t v = 0; v < PANEL_VECTORS; v++)
                sums[row][v] = add_wrapping(
                    sums[row][v],
                    multiply_wrapping(splat_i32(patch_sums[v / vectors]),
                                      load_i32(product->weight_offsets + v % vectors * LANES)));
        }
    }
    output_folded(&product->direct, first, sums, vectors);
}

/* Returns the first row that is left. */
NEVER_INLINE size_t multiply_q8_narrow(const panel_product *product, size_t rows, size_t vectors) {
    size_t row = 0;
    if (vectors == 1)
        for (; rows - row >= 4 * TILE_ROWS; row += 4 * TILE_ROWS)
            multiply_q8_folded(product, row, 1);
    else
        for (; rows - row >= 2 * TILE_ROWS; row += 2 * TILE_ROWS)
            multiply_q8_folded(product, row, 2);
    return row;
}
#endif

ALWAYS_INLINE void multiply_q8(const panel_product *product, size_t rows, even_tiles split,
                               size_t vectors) {
#if defined(HAS_FOLDED_TILES)
    if (product->direct.output && vectors <= 2 && rows >= 4 * TILE_ROWS) {
        /* The last tiles may do some rows again. */
        const size_t left = rows - multiply_q8_narrow(product, rows, vectors);
        const size_t tiles = (left + TILE_ROWS - 1) / TILE_ROWS;
        if (tiles > 0)
            multiply_q8_tiles(product, rows - tiles * TILE_ROWS, tiles, TILE_ROWS, vectors);
        return;
    }
#endif
    (void)rows;
    if (split.larger > 0)
        multiply_q8_tiles(product, 0, split.larger, split.size + 1, vectors);
    multiply_q8_tiles(product, split.larger * (split.size + 1), split.tiles - split.larger,
                      split.size, vectors);
}

#endif
