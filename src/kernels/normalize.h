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

/* Buffers: x, scale or NULL, bias or NULL, y. */
typedef struct isn_layer_norm_params {
    size_t length;
    float epsilon;
    bool is_centered; /* the mean is subtracted */
} isn_layer_norm_params;

#endif
