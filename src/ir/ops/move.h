/* Operators that move elements of any type along regular paths. They copy stored values, so an
 * output has the type of x; only CONCAT looks at quantization. Lists are tensors of any integer
 * type, and a negative axis counts from the end.
 *
 * TRANSPOSE (x) -> y
 * CONCAT (x...) -> y: an input whose quantization is not y's is rescaled.
 * SPLIT (x, sizes?) -> y...: one size may be -1, and takes what the others leave. Without sizes the
 *     parts have length ceil(n / count), and the last has what remains.
 * SLICE (x, starts, ends, axes?, steps?) -> y: Python's x[start:end:step] on each listed axis (by
 *     default the first ones). Negative positions count from the end, and all are then clamped.
 * UPDATE_SLICE (x, update, starts) -> y: x with `update`, of the same rank, written at `starts`,
 *     which are clamped so that it fits.
 * PAD (x, amounts, value?, axes?) -> y: `amounts` is [n, 2], a pair for each axis, or [2 * n], all
 *     the befores and then all the afters. Negative amounts crop, before the other side is padded.
 *     `value` holds one stored value of x's type, by default y's zero point.
 * TILE (x, repeats) -> y: one count for each axis.
 * BROADCAST (x, shape) -> y: y's shape is that of x broadcast with `shape`, by numpy's rule. */
#ifndef ISN_IR_OPS_MOVE_H
#define ISN_IR_OPS_MOVE_H

#include "ir/op.h"

/* Axis i of y is axis permutation[i] of x. */
typedef struct isn_transpose_attrs {
    int32_t rank; /* of the permutation; 0 reverses the axes, however many there are */
    int32_t permutation[ISONN_MAX_RANK];
} isn_transpose_attrs;

/* For CONCAT and SPLIT. */
typedef struct isn_join_attrs {
    int32_t axis;
} isn_join_attrs;

typedef struct isn_slice_attrs {
    /* `ends` holds lengths, where -1 reaches the end. Nothing is clamped: the slice must fit. */
    int32_t takes_lengths;
} isn_slice_attrs;

/* What two places in front of (a b c d) hold. Patterns repeat as far as the padding goes. */
typedef enum isn_pad_mode {
    ISN_PAD_CONSTANT,  /* the value */
    ISN_PAD_REFLECT,   /* c b */
    ISN_PAD_SYMMETRIC, /* b a */
    ISN_PAD_EDGE,      /* a a */
    ISN_PAD_WRAP       /* c d */
} isn_pad_mode;

typedef struct isn_pad_attrs {
    int32_t mode; /* isn_pad_mode */
} isn_pad_attrs;

/* The functions below take a verified node whose x has a known rank. */

typedef struct isn_permutation {
    int rank;
    int axis[ISONN_MAX_RANK]; /* none is negative */
} isn_permutation;

isn_permutation isn_transpose_permutation_of(const isn_node *node);

/* The axis of a CONCAT or SPLIT, not negative. The parts' lengths are in their shapes. */
int isn_join_axis_of(const isn_node *node);

/* Whether a CONCAT rescales this input, and what a stored value of it then becomes. */
bool isn_concat_rescales(const isn_node *node, size_t input);
int32_t isn_concat_rescale(const isn_node *node, size_t input, int32_t stored);

/* Position i along an axis of y is position start + i * step of x. */
typedef struct isn_slice_geometry {
    int64_t start[ISONN_MAX_RANK], step[ISONN_MAX_RANK];
} isn_slice_geometry;

/* Needs static shapes and the lists' values. The step is 1 where y has fewer than two positions. */
isn_slice_geometry isn_slice_geometry_of(const isn_node *node);

typedef struct isn_pad_geometry {
    int64_t before[ISONN_MAX_RANK], after[ISONN_MAX_RANK];
} isn_pad_geometry;

/* Needs the values of `amounts` and `axes`. */
isn_pad_geometry isn_pad_geometry_of(const isn_node *node);

/* The position of x that `position` of y copies, along one axis where x has `length`; or -1 where y
 * holds the value. */
int64_t isn_pad_source(isn_pad_mode mode, int64_t position, int64_t length, int64_t before,
                       int64_t after);

#endif
