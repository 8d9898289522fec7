/* Operators that move elements of any type to or from places that are data. Indices have any
 * integer type, and one out of range is ISONN_ERROR_DATA. Stored values are copied, so an output
 * has the type of x. A negative axis counts from the end.
 *
 * GATHER (x, indices) -> x.shape[:axis] + indices.shape[batch_axes:] + x.shape[axis + 1:]
 * GATHER_ND (x, indices [..., k]) -> indices.shape[:-1] + x.shape[batch_axes + k:]
 * GATHER_ELEMENTS (x, indices) -> indices.shape: y[i][j] = x[i][indices[i][j]] for axis 1. The
 *     indices have x's rank, and are no longer than x on the other axes.
 * SCATTER_ND (x, indices, updates) -> y and SCATTER_ELEMENTS (x, indices, updates) -> y: x, with
 *     the places that the matching gather would read updated, in C order. `updates` has the shape
 *     that the gather would give.
 * REVERSE_SEQUENCE (x, lengths [batch]) -> y: the first lengths[b] steps of entry b are reversed.
 * NONZERO (x) -> [count, rank]: the positions of the stored values that are not 0, in C order.
 * UNIQUE (x) -> values, inverse?, firsts?, counts?: the distinct slices of x along the axis; for
 *     each slice of x, its place among them; and for each of them, where it first occurs in x and
 *     how often. NaNs equal each other, and sort last.
 *
 * Outputs that hold positions or counts are int64, unless they are given another integer type. */
#ifndef ISN_IR_OPS_INDEX_H
#define ISN_IR_OPS_INDEX_H

#include "ir/op.h"

/* For the three gathers. */
typedef struct isn_gather_attrs {
    int32_t axis;          /* GATHER_ND has none */
    int32_t batch_axes;    /* leading axes that x and the indices share; not for GATHER_ELEMENTS */
    int32_t wrap_negative; /* an index in [-n, 0) counts from the end, as in ONNX */
} isn_gather_attrs;

typedef enum isn_scatter_reduction {
    ISN_SCATTER_REPLACE,
    ISN_SCATTER_ADD, /* integers wrap; for bool, this and MAX are OR, and the other two AND */
    ISN_SCATTER_MUL,
    ISN_SCATTER_MIN,
    ISN_SCATTER_MAX
} isn_scatter_reduction;

/* What a negative index does in a scatter. */
typedef enum isn_negative_index {
    ISN_NEGATIVE_FAILS,
    ISN_NEGATIVE_WRAPS,
    ISN_NEGATIVE_SKIPS /* its update is dropped */
} isn_negative_index;

typedef struct isn_scatter_attrs {
    int32_t axis;      /* SCATTER_ND has none */
    int32_t reduction; /* isn_scatter_reduction */
    int32_t negative;  /* isn_negative_index */
} isn_scatter_attrs;

typedef struct isn_reverse_sequence_attrs {
    int32_t batch_axis, sequence_axis;
} isn_reverse_sequence_attrs;

typedef struct isn_unique_attrs {
    int32_t axis;
    int32_t sorted; /* ascending, and not in order of first occurrence */
} isn_unique_attrs;

/* A GATHER reads x as [batches, outer, length, inner] and the indices as [batches, count], and
 * writes [batches, outer, count, inner]. */
typedef struct isn_gather_geometry {
    size_t batches, outer, length, inner, count;
} isn_gather_geometry;

/* For a verified node with static shapes. */
isn_gather_geometry isn_gather_geometry_of(const isn_node *node);

/* Sorts the n slices of a UNIQUE's input, whose values are `data`. `order` gets their positions,
 * equal slices in their own order, and `group` gets for each place in `order` the count of distinct
 * slices before it. Both hold n. Returns the count of distinct slices. */
size_t isn_unique_sort(const isn_node *node, const void *data, uint32_t *order, uint32_t *group);

#endif
