/* Pools and reductions. Buffers: x, y. */
#ifndef ISN_KERNELS_POOL_H
#define ISN_KERNELS_POOL_H

#include "kernels/depthwise.h"

typedef enum isn_pool_function {
    ISN_POOL_MAX,
    ISN_POOL_MIN,
    ISN_POOL_AVERAGE, /* over the taps inside the input; of bytes as stored, ties away from zero */
    ISN_POOL_SUM      /* times `scale`, or for bytes plus `bias` and requantized by block 0 */
} isn_pool_function;

/* Rows are a depthwise convolution's. Every window has a tap inside the input. */
typedef struct isn_pool_params {
    isn_depthwise_layout layout;
    isn_pool_function function;
    float scale, min, max;
    uint8_t input_flip; /* XORed in, to read bytes as unsigned */
    int32_t bias;
    isn_requant requant;
} isn_pool_params;

/* Reduces each row of `length` floats to one. A sum is multiplied by `scale`. The kernel for rows
 * of bytes takes isn_pool_params, in which the row is the width. */
typedef struct isn_reduce_rows_params {
    size_t length;
    isn_pool_function function;
    float scale;
} isn_reduce_rows_params;

/* The position of the first largest of each row of `length` bytes, each XORed with `flip` and read
 * as unsigned. `length` is below 2^23. */
typedef struct isn_arg_max_params {
    size_t length, input_bytes;
    uint8_t flip;
    bool is_int64; /* else int32 */
} isn_arg_max_params;

/* The same down each column of [length, columns] floats or bytes. A row is one such matrix. A float
 * is XORed with `flip` in its top byte, and before that NaN counts as the largest. */
typedef struct isn_arg_columns_params {
    isn_arg_max_params arg;
    size_t columns;
    bool is_float;
} isn_arg_columns_params;

#endif
