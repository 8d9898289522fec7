/* Requantizing a tile of sums in memory. */
#ifndef ISN_KERNELS_SIMD_REQUANTIZE_TILE_H
#define ISN_KERNELS_SIMD_REQUANTIZE_TILE_H

#include "kernels/simd/requantize.h"

/* A tile of sums, readable up to a multiple of four rows, and where its outputs go. */
typedef struct sum_tile {
    const int32_t *sums;
    size_t sum_stride, rows;
    uint8_t *output;
    size_t output_stride;
} sum_tile;

/* Two vectors of channels, two rows at a time. */
ALWAYS_INLINE void requantize_pair(sum_tile tile, const int32_t *words, isn_requant_form form,
                                   isn_output_range range) {
    const requant_block blocks[2] = {load_block(words), load_block(words + BLOCK_WORDS)};
    for (size_t row = 0; row < tile.rows; row += 2) {
        vi32 values[4];
        UNROLLED
        for (size_t i = 0; i < 4; i++)
            values[i] = rescale(load_i32(tile.sums + i / 2 * tile.sum_stride + i % 2 * LANES),
                                &blocks[i % 2], form);
        uint8_t unused[2 * LANES];
        store_halves(tile.output, row + 1 < tile.rows ? tile.output + tile.output_stride : unused,
                     to_output_bytes(values, range));
        tile.sums += 2 * tile.sum_stride;
        tile.output += 2 * tile.output_stride;
    }
}

/* Up to one vector of channels, four rows at a time. */
ALWAYS_INLINE void requantize_single(sum_tile tile, size_t channels, const int32_t *words,
                                     isn_requant_form form, isn_output_range range) {
    const requant_block block = load_block(words);
    for (size_t row = 0; row < tile.rows; row += 4) {
        vi32 values[4];
        UNROLLED
        for (size_t i = 0; i < 4; i++)
            values[i] = rescale(load_i32(tile.sums + (row + i) * tile.sum_stride), &block, form);
        store_pixels(tile.output + row * tile.output_stride, tile.output_stride,
                     to_output_bytes(values, range), min_size(tile.rows - row, 4), channels);
    }
}

/* Requantizes `channels` columns of the tile, by the blocks from `first_block` on. */
NEVER_INLINE void requantize_tile(const isn_requant *requant, size_t first_block, size_t channels,
                                  const sum_tile *whole) {
    const isn_output_range range = requant->range;
    for (size_t channel = 0; channel < channels;) {
        const size_t block = first_block + channel / LANES;
        const int32_t *words = requant->blocks + block * BLOCK_WORDS;
        const uint8_t form = requant->forms[block];
        sum_tile tile = *whole;
        tile.sums += channel;
        tile.output += channel;
        if (channels - channel >= 2 * LANES && requant->forms[block + 1] == form) {
            WITH_CONSTANT_FORM(form, requantize_pair(tile, words, constant_form, range))
            channel += 2 * LANES;
        } else {
            WITH_CONSTANT_FORM(
                form, requantize_single(tile, channels - channel, words, constant_form, range))
            channel += LANES;
        }
    }
}

#endif
