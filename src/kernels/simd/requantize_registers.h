/* Requantizing a tile of sums while it is in registers, so that the next tile's products overlap
 * with it. Only the usual tiles and forms are compiled so; the others go through memory. */
#ifndef ISN_KERNELS_SIMD_REQUANTIZE_REGISTERS_H
#define ISN_KERNELS_SIMD_REQUANTIZE_REGISTERS_H

#include "kernels/simd/conv_tiles.h"
#include "kernels/simd/requantize.h"

typedef struct direct_output {
    uint8_t *output;
    size_t stride, channels;
    const int32_t *words;
    isn_output_range range;
    bool is_positive, is_whole_int8;
} direct_output;

ALWAYS_INLINE bool can_output_directly(size_t rows, size_t vectors) {
    return HAS_SPLIT_REQUANT && rows + 1 >= TILE_ROWS && vectors != 3;
}

/* Fills `direct` if the channels' blocks suit it. */
ALWAYS_INLINE void aim_directly(const isn_requant *requant, size_t block, size_t channels,
                                uint8_t *output, size_t stride, direct_output *direct) {
    const uint8_t form = requant->forms[block];
    bool suits = (form == ISN_REQUANT_SPLIT || form == ISN_REQUANT_SPLIT_POSITIVE) &&
                 (channels % LANES == 0 || channels < LANES);
    for (size_t v = 1; v < channels / LANES; v++)
        suits &= requant->forms[block + v] == form;
    if (suits)
        *direct = (direct_output){output,
                                  stride,
                                  channels,
                                  requant->blocks + block * BLOCK_WORDS,
                                  requant->range,
                                  form == ISN_REQUANT_SPLIT_POSITIVE,
                                  is_whole_int8(requant->range)};
}

ALWAYS_INLINE void rescale_registers(const int32_t *words, isn_requant_form form,
                                     vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS], size_t rows,
                                     size_t vectors) {
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        const requant_block block = load_block(words + v * BLOCK_WORDS);
        UNROLLED
        for (size_t row = 0; row < rows; row++)
            sums[row][v] = rescale(sums[row][v], &block, form);
    }
}

ALWAYS_INLINE void output_directly(const direct_output *direct, size_t first_row,
                                   vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS], size_t rows,
                                   size_t vectors) {
    if (direct->is_positive)
        rescale_registers(direct->words, ISN_REQUANT_SPLIT_POSITIVE, sums, rows, vectors);
    else
        rescale_registers(direct->words, ISN_REQUANT_SPLIT, sums, rows, vectors);

    const size_t together = 4 / vectors; /* rows in a vector of bytes */
    const size_t count = (rows + together - 1) / together;
    vi8 bytes[ISN_TILE_ROWS];
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        vi32 values[4];
        UNROLLED
        for (size_t j = 0; j < 4; j++)
            values[j] = sums[min_size(i * together + j / vectors, rows - 1)][j % vectors];
        bytes[i] = narrow(values, direct->range.zero_point);
    }
    if (!direct->is_whole_int8) {
        UNROLLED
        for (size_t i = 0; i < count; i++)
            bytes[i] = fit_range(bytes[i], direct->range);
    }

    const size_t stride = direct->stride;
    const size_t channels = direct->channels;
    uint8_t *output = direct->output + first_row * stride;
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        uint8_t *target = output + i * together * stride;
        const size_t left = min_size(rows - i * together, together);
        if (vectors == 4)
            store_i32(target, (vi32)bytes[i]);
        else if (vectors == 2) /* a last odd row is in both halves */
            store_halves(target, target + (left - 1) * stride, bytes[i]);
        else
            store_pixels(target, stride, bytes[i], left, channels);
    }
}

#endif
