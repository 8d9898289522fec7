/* Kernels that normalize rows of `length` values. They may run in place. */
#ifndef ISN_KERNELS_NORMALIZE_H
#define ISN_KERNELS_NORMALIZE_H

#include "kernels/kernel.h"

#include <stdbool.h>

/* Buffers: x, y. `beta` is positive. */
typedef struct isn_softmax_params {
    size_t length;
    float beta;
    bool is_log;
} isn_softmax_params;

#define ISN_SOFTMAX_Q8_SUM_BITS 12

/* Buffers: x, y, of one 8-bit type. */
typedef struct isn_softmax_q8_params {
    size_t length;
    uint8_t flip;              /* XORed in, to read bytes as unsigned */
    int32_t exponentials[256]; /* in Q0.31, by distance below the row's largest value */
} isn_softmax_q8_params;

/* Buffers: x, scale or NULL, bias or NULL, y. */
typedef struct isn_layer_norm_params {
    size_t length;
    float epsilon;
    bool is_centered; /* the mean is subtracted */
} isn_layer_norm_params;

#endif
