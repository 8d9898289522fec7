/* Depthwise convolution in two dimensions, with as many outputs as inputs. Buffers: input, packed
 * weights, output. The channels are cut into parts of whole vectors, and row
 * part * part_rows + batch * height + y is that part of that line of the output. */
#ifndef ISN_KERNELS_DEPTHWISE_H
#define ISN_KERNELS_DEPTHWISE_H

#include "kernels/requant.h"
#include "kernels/window.h"

typedef struct isn_depthwise_layout {
    isn_axis height, width;
    size_t channels, part_channels;
    size_t lines, part_rows; /* batch * output height, and that rounded up to whole pieces */
} isn_depthwise_layout;

/* For each vector of channels, the weights are its biases, then each tap's weights. */
typedef struct isn_depthwise_f32_params {
    isn_depthwise_layout layout;
    float min, max;
} isn_depthwise_f32_params;

/* How many channels the 8-bit kernel stages at once. */
#define ISN_DEPTHWISE_STAGED_CHANNELS 32

/* The 8-bit kernel uses the dot-product instructions, on columns of `dot_depth` input lines. It
 * stages a tile in scratch as [vector of channels][band][column], where band b holds the lines from
 * 2 * b on, one channel to a lane. Columns are sorted by their remainder after the stride, so that
 * neighbouring outputs read neighbouring vectors. An output line starts on an even or an odd input
 * line, its phase, and each phase has its own taps.
 *
 * For each vector of channels, the weights are its biases, then a vector for each tap of phase 0
 * and of phase 1: two int16 or four int8 values to a lane. */
typedef struct isn_depthwise_q8_params {
    isn_depthwise_layout layout;
    size_t tile_height, tile_width; /* of the output */
    size_t bands, stride_columns;   /* a band is width.stride runs of stride_columns vectors */
    size_t taps;                    /* of each phase */
    size_t last_bands[2];           /* that a phase's taps read, from the output's first */
    const uint32_t *tap_offsets;    /* [phase][tap], in bytes from the output's first vector */
    /* The window is 3x3 and undilated, both strides are 1 or both 2, and there are 3 or 6 taps. A
     * tier may then do without staging, and use a line of input and one of output as scratch. */
    bool sweeps;
    uint8_t input_flip, padding;
    isn_requant requant;
} isn_depthwise_q8_params;

/* How many bands a tile of so many output lines reads. */
static inline size_t isn_depthwise_bands(const isn_depthwise_q8_params *depthwise, size_t lines) {
    size_t bands = 0;
    for (size_t y = lines > 1 ? lines - 2 : 0; y < lines; y++) {
        const size_t line = y * (size_t)depthwise->layout.height.stride;
        const size_t needed = line / 2 + depthwise->last_bands[line % 2] + 1;
        bands = needed > bands ? needed : bands;
    }
    return bands;
}

#endif
