/* Operators that work along axes. Axes arrive as integer tensors, and may be negative.
 *
 * SUM, MEAN, REDUCE_PRODUCT, REDUCE_MAX, REDUCE_MIN (x, axes?) -> y: without `axes` every axis is
 *     reduced, and with an empty tensor none. An axis may be given twice. Reducing nothing gives
 *     the operation's identity, such as -infinity, and for MEAN NaN or a stored 0. NaN spreads.
 *     Plain integers wrap, and their MEAN truncates. On bool, MAX is "any" and MIN is "all".
 *     Quantized tensors have 8 or 16 bits and one scale; MAX and MIN end with isn_requantize().
 * ARG_MAX, ARG_MIN (x, axis) -> indices, of any integer type (by default int64).
 * CUMSUM (x, axis) -> y, on floats and plain integers.
 * TOP_K (x, k) -> values, indices (by default int64): best first, and among equals the earliest.
 * In ARG_MAX, ARG_MIN and TOP_K, NaN counts as the largest value. */
#ifndef ISN_IR_OPS_REDUCE_H
#define ISN_IR_OPS_REDUCE_H

#include "base/rescale.h"
#include "ir/op.h"

typedef struct isn_reduce_attrs {
    int32_t keep_dims; /* reduced axes stay, with size 1 */
} isn_reduce_attrs;

typedef struct isn_arg_attrs {
    int32_t keep_dims;
    int32_t last_index; /* among equals the last wins, not the first */
} isn_arg_attrs;

typedef struct isn_cumsum_attrs {
    int32_t exclusive; /* each sum leaves out its own position */
    int32_t reverse;
    int32_t product; /* running products, not sums */
} isn_cumsum_attrs;

typedef struct isn_top_k_attrs {
    int32_t axis; /* by default -1 */
    int32_t smallest;
} isn_top_k_attrs;

/* These are for a verified node with static shapes. */

/* Bit i is set if the node, which may be any of this group, works along axis i. */
uint32_t isn_reduced_axes_of(const isn_node *node);

/* How many elements of x go into each result. */
size_t isn_reduced_count_of(const isn_node *node);

/* A quantized SUM or MEAN is rescale(sum(x - x_zero)) + y_zero.
 * MEAN's rescale includes 1 / count, so its multiplier may be below 2^30. Only with
 * ISONN_ROUND_SHIFT is the rescaled sum divided by the count instead, truncating. A sum past
 * 32 bits goes through isn_rescale_apply_wide(), after any such division.
 *
 * A quantized REDUCE_PRODUCT applies it with isn_rescale_apply_wide() after each multiplication,
 * in C order, and once more at the end. */
isn_rescale isn_reduce_rescale_of(const isn_node *node);

#endif
