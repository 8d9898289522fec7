/* Walking the rows of a convolution as tiles, and a tile as blocks of registers. */
#ifndef ISN_KERNELS_SIMD_CONV_TILES_H
#define ISN_KERNELS_SIMD_CONV_TILES_H

#include "kernels/conv.h"
#include "kernels/simd/lanes.h"

typedef struct conv_tile {
    size_t pixel, pixels;
    size_t group, channel, channel_end; /* channels within the group */
} conv_tile;

/* Takes the next tile from the rows [*row, end). Returns false when there is none. */
ALWAYS_INLINE bool next_conv_tile(const isn_conv_layout *layout, size_t *row, size_t end,
                                  conv_tile *tile) {
    while (*row < end) {
        const size_t part = *row / layout->part_rows;
        tile->pixel = *row - part * layout->part_rows;
        if (tile->pixel >= layout->pixels) {
            *row = (part + 1) * layout->part_rows;
            continue;
        }
        tile->pixels =
            min_size(min_size(layout->pixels - tile->pixel, end - *row), layout->tile_pixels);
        tile->group = part / layout->parts_per_group;
        tile->channel = part % layout->parts_per_group * layout->part_channels;
        tile->channel_end = min_size(tile->channel + layout->part_channels, layout->channels);
        *row += tile->pixels;
        return true;
    }
    return false;
}

/* Into the second-level cache. An integer, since it may lie past the end of the weights. */
ALWAYS_INLINE void prefetch_weights(uintptr_t address) {
    __builtin_prefetch((const void *)address, 0, 2); // NOLINT(performance-no-int-to-ptr)
}

#if !defined(TILE_ROWS)
#define TILE_ROWS ISN_TILE_ROWS
#endif
#define PANEL_CHANNELS ((size_t)PANEL_VECTORS * LANES)

/* Runs `call` with `constant_rows` and `constant_vectors` compile-time constants equal to `rows`,
 * from 1 to TILE_ROWS, and `vectors`, from 1 to PANEL_VECTORS. */
#define WITH_CONSTANT_TILE(rows, vectors, call)                                                    \
    switch ((vectors)*8 + (rows)) {                                                                \
        TILE_CASES(1, call) TILE_CASES(2, call) WIDE_TILE_CASES(call) default : break;             \
    }
#if PANEL_VECTORS == 4
#define WIDE_TILE_CASES(call) TILE_CASES(3, call) TILE_CASES(4, call)
#else
#define WIDE_TILE_CASES(call)
#endif
#define TILE_CASES(vectors, call)                                                                  \
    TILE_CASE(1, vectors, call)                                                                    \
    TILE_CASE(2, vectors, call)                                                                    \
    TILE_CASE(3, vectors, call)                                                                    \
    TILE_CASE(4, vectors, call) TILE_CASE(5, vectors, call) TILE_CASE(6, vectors, call)
#define TILE_CASE(rows, vectors, call)                                                             \
    case (vectors)*8 + (rows): {                                                                   \
        const size_t constant_rows = rows;                                                         \
        const size_t constant_vectors = vectors;                                                   \
        if ((rows) <= TILE_ROWS)                                                                   \
            (call);                                                                                \
        break;                                                                                     \
    }

#endif
