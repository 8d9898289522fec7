/* Requantizing a tile of sums while it is in registers, so that the next tile's products overlap
 * with it. Only the usual tiles and forms are compiled so; the others go through memory. */
#ifndef ISN_KERNELS_SIMD_REQUANTIZE_REGISTERS_H
#define ISN_KERNELS_SIMD_REQUANTIZE_REGISTERS_H

#include "kernels/simd/conv_tiles.h"
#include "kernels/simd/requantize.h"

#if defined(HAS_BYTE_MASKS)
#define MOST_SHORT_CHANNELS (2 * LANES)
#else
#define MOST_SHORT_CHANNELS LANES
#endif

typedef struct direct_output {
    uint8_t *output;
    size_t stride, channels;
    const int32_t *words;
    isn_output_range range;
    bool is_positive, is_whole_int8;
} direct_output;

ALWAYS_INLINE bool can_output_directly(size_t rows, size_t vectors) {
    return HAS_SPLIT_REQUANT && (rows == 1 || rows + 1 >= TILE_ROWS) && vectors != 3;
}

ALWAYS_INLINE direct_output direct_output_of(const isn_requant *requant, size_t block,
                                             size_t channels, uint8_t *output, size_t stride) {
    return (direct_output){output,
                           stride,
                           channels,
                           requant->blocks + block * BLOCK_WORDS,
                           requant->range,
                           requant->forms[block] == ISN_REQUANT_SPLIT_POSITIVE,
                           is_whole_int8(requant->range)};
}

/* Fills `direct` if the channels' blocks suit it. */
ALWAYS_INLINE void aim_directly(const isn_requant *requant, size_t block, size_t channels,
                                uint8_t *output, size_t stride, direct_output *direct) {
    const uint8_t form = requant->forms[block];
    bool suits =
        isn_requant_is_split(form) && (channels % LANES == 0 || channels < MOST_SHORT_CHANNELS);
    for (size_t v = 1; v * LANES < channels; v++)
        suits &= requant->forms[block + v] == form;
    if (suits)
        *direct = direct_output_of(requant, block, channels, output, stride);
}

/* Vector v of each row takes block v % `blocks`. */
ALWAYS_INLINE void rescale_registers(const int32_t *words, isn_requant_form form,
                                     vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS], size_t rows,
                                     size_t vectors, size_t blocks) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        const requant_block block = load_block(words + v % blocks * BLOCK_WORDS);
        UNROLLED
        for (size_t row = 0; row < rows; row++)
            sums[row][v] = rescale(sums[row][v], &block, form);
    }
}

/* Gives a vector of bytes for each four of sums. The last row fills up what is left. */
ALWAYS_INLINE void requantize_registers(const direct_output *direct,
                                        vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS], size_t rows,
                                        size_t vectors, size_t blocks, vi8 bytes[ISN_TILE_ROWS]) {
    if (direct->is_positive)
        rescale_registers(direct->words, ISN_REQUANT_SPLIT_POSITIVE, sums, rows, vectors, blocks);
    else
        rescale_registers(direct->words, ISN_REQUANT_SPLIT, sums, rows, vectors, blocks);
    const size_t count = (rows * vectors + 3) / 4;
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        vi32 values[4];
        UNROLLED
        for (size_t j = 0; j < 4; j++)
            values[j] = sums[min_size((4 * i + j) / vectors, rows - 1)][j % vectors];
        bytes[i] = narrow(values, direct->range.zero_point);
    }
    if (!direct->is_whole_int8) {
        UNROLLED
        for (size_t i = 0; i < count; i++)
            bytes[i] = fit_range(bytes[i], direct->range);
    }
}

/* `bytes` holds the pixels one after another, each `vectors` quarters long. */
ALWAYS_INLINE void store_directly(const direct_output *direct, size_t first, const vi8 *bytes,
                                  size_t pixels, size_t vectors) {
    const size_t together = 4 / vectors;
    const size_t stride = direct->stride;
    const size_t channels = direct->channels;
    uint8_t *output = direct->output + first * stride;
    UNROLLED
    for (size_t i = 0; i < (pixels + together - 1) / together; i++) {
        uint8_t *target = output + i * together * stride;
        const size_t left = min_size(pixels - i * together, together);
        uint8_t *second = target + (left > 1) * stride; /* a last odd pixel is in both halves */
        if (vectors == 4)
            store_i32(target, (vi32)bytes[i]);
#if defined(HAS_BYTE_MASKS)
        else if (vectors == 2)
            store_short_halves(target, second, bytes[i], channels);
        else
            store_short_quarters(target, stride, bytes[i], left, channels);
#else
        else if (vectors == 2)
            store_halves(target, second, bytes[i]);
        else
            store_pixels(target, stride, bytes[i], left, channels);
#endif
    }
}

ALWAYS_INLINE void output_directly(const direct_output *direct, size_t first,
                                   vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS], size_t rows,
                                   size_t vectors) {
    vi8 bytes[ISN_TILE_ROWS];
    requantize_registers(direct, sums, rows, vectors, vectors, bytes);
    store_directly(direct, first, bytes, rows, vectors);
}

#if defined(HAS_FOLDED_TILES)
/* For a whole tile whose rows are several pixels of `vectors` each. */
ALWAYS_INLINE void output_folded(const direct_output *direct, size_t first,
                                 vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS], size_t vectors) {
    vi8 bytes[ISN_TILE_ROWS];
    requantize_registers(direct, sums, TILE_ROWS, PANEL_VECTORS, vectors, bytes);
    if (direct->stride == vectors * LANES && direct->channels == direct->stride) {
        uint8_t *output = direct->output + first * vectors * LANES;
        UNROLLED
        for (size_t row = 0; row < TILE_ROWS; row++)
            store_i32(output + row * VECTOR_BYTES, (vi32)bytes[row]);
    } else {
        store_directly(direct, first, bytes, TILE_ROWS * PANEL_VECTORS / vectors, vectors);
    }
}
#endif

#endif
