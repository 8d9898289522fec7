/* Layers run one after another on a band of lines, so that what lies between them stays in the
 * cache. Row batch * band_count + band is that band of that picture.
 *
 * Buffers: the first layer's input, the last one's output and addend or NULL, and then each layer's
 * packed weights. Scratch: the outputs of all layers but the last, and then the kernels' own. */
#ifndef ISN_KERNELS_BANDS_H
#define ISN_KERNELS_BANDS_H

#include "kernels/kernel.h"

#define ISN_MOST_BAND_LAYERS 3

/* A kernel whose buffers are input, weights, output and addend. */
typedef struct isn_band_call {
    isn_kernel *kernel;
    const void *params;
    size_t rows;
} isn_band_call;

typedef struct isn_band {
    size_t input_offset, output_offset; /* in bytes, within a picture */
    isn_band_call calls[ISN_MOST_BAND_LAYERS];
} isn_band;

typedef struct isn_bands_params {
    const isn_band *bands;
    size_t band_count, layer_count;
    size_t input_bytes, output_bytes;             /* of a picture */
    size_t scratch_offsets[ISN_MOST_BAND_LAYERS]; /* the last layer's is the kernels' scratch */
} isn_bands_params;

isn_kernel isn_bands_kernel;

#endif
