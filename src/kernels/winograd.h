/* 3x3 float convolution with stride 1, by Winograd's minimal filtering: a tile of m x m outputs
 * takes (m + 2)^2 products for each pair of channels, not 9 m^2. m is 2 or 4.
 *
 * Buffers: as for isn_conv_f32_params. The layout is that of one group, with tiles for its pixels,
 * the input channels for its depth, and parts of whole chunks. The weights are all the biases, and
 * then for each chunk of channels and each position of the transformed filter, that chunk's panels.
 */
#ifndef ISN_KERNELS_WINOGRAD_H
#define ISN_KERNELS_WINOGRAD_H

#include "kernels/conv.h"

#define ISN_WINOGRAD_CHUNK 64

typedef struct isn_winograd_params {
    isn_axis height, width;
    isn_conv_layout layout;
    size_t tile; /* m */
    float min, max;
} isn_winograd_params;

static inline size_t isn_winograd_positions(size_t tile) {
    return (tile + 2) * (tile + 2);
}

/* Floats from one position of a tile in scratch to the next. An odd number of cache lines spreads
 * the positions over the cache's sets. */
static inline size_t isn_winograd_stride(size_t channels) {
    return ((channels + 15) / 16 | 1) * 16;
}

/* The transformed inputs of a tile's positions, and one chunk of their products. */
static inline size_t isn_winograd_tile_floats(size_t tile, size_t depth) {
    return isn_winograd_positions(tile) *
           (isn_winograd_stride(depth) + isn_winograd_stride(ISN_WINOGRAD_CHUNK));
}

#endif
