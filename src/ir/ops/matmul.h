/* Matrix products. Quantized arithmetic is CONV's.
 *
 * FULLY_CONNECTED (x, weights [outputs, depth], bias?) -> y: x is read as rows of `depth` values.
 * MATMUL (a [..., m, k], b [..., k, n]) -> [..., m, n]: the leading axes broadcast. */
#ifndef ISN_IR_OPS_MATMUL_H
#define ISN_IR_OPS_MATMUL_H

#include "ir/ops/clamp.h"
#include "ir/ops/weighted.h"

typedef struct isn_fully_connected_attrs {
    int32_t keep_rank;          /* y is x's shape with a new last axis, not [rows, outputs] */
    int32_t weights_transposed; /* the weights are [depth, outputs] */
    int32_t input_quantization; /* isn_input_quantization */
    isn_clamp clamp;
} isn_fully_connected_attrs;

typedef struct isn_matmul_attrs {
    int32_t transpose_a, transpose_b; /* the last two axes are stored swapped */
    int32_t input_quantization;       /* isn_input_quantization */
} isn_matmul_attrs;

/* Either operator, with static shapes, as
 * y [count, rows, columns] = a [.., rows, depth] * b [b_count, depth, columns]. */
typedef struct isn_matrices {
    size_t count, b_count, rows, depth, columns;
    bool transpose_a, transpose_b;
    int32_t input_quantization;
    isn_clamp clamp;
} isn_matrices;

isn_matrices isn_matrices_of(const isn_node *node);

/* Whether it is a MATMUL in one integer type of 32 or 64 bits, which wraps and has no scales. */
bool isn_matmul_is_plain_integer(const isn_node *node);

#endif
