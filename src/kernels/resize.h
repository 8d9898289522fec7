/* Resizing the height and width of an image. Buffers: x, y. A row is a line of y, over all batches.
 * Scratch, for the bilinear kernels: isn_resize_scratch_bytes(). */
#ifndef ISN_KERNELS_RESIZE_H
#define ISN_KERNELS_RESIZE_H

#include "kernels/kernel.h"

#define ISN_FIXED_FRACTION_BITS 10

typedef struct isn_blend {
    int32_t low, high, fixed_fraction;
    float fraction;
} isn_blend;

typedef enum isn_resize_values {
    ISN_RESIZE_F32,
    ISN_RESIZE_I8, /* by the fixed fractions, ties away from zero */
    ISN_RESIZE_U8 /* in floats, as TensorFlow Lite: the four terms by column, plus 0.5, truncated */
} isn_resize_values;

typedef struct isn_resize_params {
    const isn_blend *lines, *columns; /* one for each of y's; the nearest kernel takes `low` */
    size_t input_height, input_width, output_height, output_width;
    size_t channels; /* bytes, for the nearest kernel */
    isn_resize_values values;
} isn_resize_params;

/* One line of x in 32 bits, with room for the widest vector after it. */
static inline size_t isn_resize_line_words(const isn_resize_params *resize) {
    return resize->input_width * resize->channels + 80;
}

static inline size_t isn_resize_scratch_bytes(const isn_resize_params *resize) {
    return 2 * isn_resize_line_words(resize) * sizeof(int32_t);
}

isn_kernel isn_resize_nearest_kernel;

#endif
