/* Elementwise kernels on int16 values whose zero point is 0. A row is an element. */
#ifndef ISN_KERNELS_INT16_H
#define ISN_KERNELS_INT16_H

#include "kernels/elementwise.h"

/* Laid out like isn_binary_f32_params. ADD and SUB are as ISN_Q8_STAGES, and MUL as ISN_Q8_PRODUCT,
 * with blocks that are all ISN_REQUANT_FIXED. MIN and MAX compare the values as they are. */
typedef struct isn_binary_q16_params {
    isn_walk walk;
    isn_binary_function function;
    const int32_t *blocks;
    int32_t shift, min, max;
} isn_binary_q16_params;

/* Buffers: x, y. To floats, x * scale. From them, x / scale with ties away from zero; NaN is 0. */
typedef struct isn_convert_q16_params {
    float scale;
    bool to_floats;
} isn_convert_q16_params;

#define ISN_INT16_VALUES 65536

/* Buffers: x, y, and a table of y for each x read as unsigned. It has no params. */
isn_kernel isn_lookup_q16_kernel;

#endif
