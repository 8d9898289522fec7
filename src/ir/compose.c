#include "ir/compose.h"

#include "base/error.h"
#include "ir/ops/convert.h"
#include "ir/ops/index.h"

#include <inttypes.h>

isn_tensor *isn_emit_transpose(isn_graph *graph, isn_tensor *x, isn_permutation permutation,
                               isn_tensor *output) {
    isn_transpose_attrs attrs = {.rank = permutation.rank};
    for (int axis = 0; axis < permutation.rank; axis++)
        attrs.permutation[axis] = permutation.axis[axis];
    return isn_emit(graph, ISN_OP_TRANSPOSE, &attrs, &x, 1, output);
}

isn_tensor *isn_emit_reshape(isn_graph *graph, isn_tensor *x, isn_tensor *shape,
                             isn_tensor *output) {
    return isn_emit(graph, ISN_OP_RESHAPE, NULL, ISN_TENSORS(x, shape), output);
}

isn_tensor *isn_emit_squeeze(isn_graph *graph, isn_tensor *x, int axis, isn_tensor *output) {
    isn_tensor *axes = ISN_EMIT_INTEGERS(graph, axis);
    return isn_emit(graph, ISN_OP_SQUEEZE, NULL, ISN_TENSORS(x, axes), output);
}

isn_tensor *isn_emit_unsqueeze(isn_graph *graph, isn_tensor *x, int axis, isn_tensor *output) {
    isn_tensor *axes = ISN_EMIT_INTEGERS(graph, axis);
    return isn_emit(graph, ISN_OP_UNSQUEEZE, NULL, ISN_TENSORS(x, axes), output);
}

isn_tensor *isn_emit_concat(isn_graph *graph, isn_tensor *const *inputs, size_t count, int axis,
                            isn_tensor *output) {
    return isn_emit(graph, ISN_OP_CONCAT, &(isn_join_attrs){axis}, inputs, count, output);
}

isn_tensor *isn_emit_slice(isn_graph *graph, isn_tensor *x, int axis, int64_t start, int64_t end,
                           isn_tensor *output) {
    isn_tensor *starts = ISN_EMIT_INTEGERS(graph, start);
    isn_tensor *ends = ISN_EMIT_INTEGERS(graph, end);
    isn_tensor *axes = ISN_EMIT_INTEGERS(graph, axis);
    return isn_emit(graph, ISN_OP_SLICE, NULL, ISN_TENSORS(x, starts, ends, axes), output);
}

isn_tensor *isn_emit_gather(isn_graph *graph, isn_tensor *x, isn_tensor *indices, int axis,
                            isn_tensor *output) {
    const isn_gather_attrs attrs = {.axis = axis, .wrap_negative = true};
    return isn_emit(graph, ISN_OP_GATHER, &attrs, ISN_TENSORS(x, indices), output);
}

isn_tensor *isn_emit_fill(isn_graph *graph, isn_tensor *value, isn_tensor *shape,
                          isn_tensor *output) {
    if (value->shape.rank != 0)
        value = isn_emit_reshape(graph, value, isn_emit_integers(graph, NULL, 0), NULL);
    return isn_emit(graph, ISN_OP_BROADCAST, NULL, ISN_TENSORS(value, shape), output);
}

isn_tensor *isn_emit_dims(isn_graph *graph, isn_tensor *x, int64_t start, int64_t end) {
    isn_tensor *shape = isn_emit(graph, ISN_OP_SHAPE, NULL, &x, 1, NULL);
    const bool is_whole = start == 0 && end >= ISONN_MAX_RANK;
    return is_whole ? shape : isn_emit_slice(graph, shape, 0, start, end, NULL);
}

isn_tensor *isn_emit_dim(isn_graph *graph, isn_tensor *x, int axis) {
    return isn_emit_dims(graph, x, axis, axis == -1 ? INT64_MAX : (int64_t)axis + 1);
}

isn_tensor *isn_emit_list(isn_graph *graph, isn_tensor *integers) {
    if (integers->shape.rank != 1)
        integers = isn_emit_reshape(graph, integers, ISN_EMIT_INTEGERS(graph, -1), NULL);
    return isn_emit_cast(graph, integers, ISONN_INT64);
}

isn_tensor *isn_emit_positions(isn_graph *graph, isn_tensor *count) {
    isn_tensor *limit = isn_emit_cast(graph, count, ISONN_INT64);
    isn_tensor *zero = isn_emit_scalar(graph, ISONN_INT64, 0);
    isn_tensor *one = isn_emit_scalar(graph, ISONN_INT64, 1);
    return isn_emit(graph, ISN_OP_RANGE, NULL, ISN_TENSORS(zero, limit, one), NULL);
}

/* The list of one dimension of x, multiplied or divided. */
static isn_tensor *scaled_dim(isn_graph *graph, isn_tensor *x, int axis, isn_op op,
                              int64_t factor) {
    isn_tensor *dim = isn_emit_dim(graph, x, axis);
    isn_tensor *operand = ISN_EMIT_INTEGERS(graph, factor);
    return isn_emit(graph, op, NULL, ISN_TENSORS(dim, operand), NULL);
}

static isn_tensor *reshape_to_parts(isn_graph *graph, isn_tensor *x, isn_tensor *const *parts,
                                    size_t count, isn_tensor *output) {
    return isn_emit_reshape(graph, x, isn_emit_concat(graph, parts, count, 0, NULL), output);
}

static bool check_blocks(isn_graph *graph, const isn_tensor *x, int64_t block) {
    if (graph->status == ISONN_OK &&
        (!isn_dim_compatible(x->shape.rank, 4) || block < 1 || block > INT16_MAX))
        isn_graph_fail(graph, ISN_FAIL(ISONN_ERROR_MODEL,
                                       "blocks of %" PRId64 " do not suit an input of shape %s",
                                       block, isn_shape_text(&x->shape).text));
    return graph->status == ISONN_OK;
}

isn_tensor *isn_emit_depth_to_space(isn_graph *graph, isn_tensor *x, int64_t block,
                                    bool channel_major, isn_tensor *output) {
    if (!check_blocks(graph, x, block))
        return isn_graph_add_tensor(graph, x->type);
    isn_tensor *pixels = isn_emit_dims(graph, x, 0, 3);
    isn_tensor *blocks = ISN_EMIT_INTEGERS(graph, block, block);
    isn_tensor *channels = scaled_dim(graph, x, 3, ISN_OP_DIV, block * block);
    isn_tensor *split = reshape_to_parts(
        graph, x,
        ISN_TENSORS(pixels, channel_major ? channels : blocks, channel_major ? blocks : channels),
        NULL);
    isn_tensor *moved = isn_emit_transpose(graph, split,
                                           channel_major ? ISN_PERMUTATION(0, 1, 4, 2, 5, 3)
                                                         : ISN_PERMUTATION(0, 1, 3, 2, 4, 5),
                                           NULL);
    isn_tensor *batch = isn_emit_dim(graph, x, 0);
    isn_tensor *height = scaled_dim(graph, x, 1, ISN_OP_MUL, block);
    isn_tensor *width = scaled_dim(graph, x, 2, ISN_OP_MUL, block);
    return reshape_to_parts(graph, moved, ISN_TENSORS(batch, height, width, channels), output);
}

isn_tensor *isn_emit_space_to_depth(isn_graph *graph, isn_tensor *x, int64_t block,
                                    isn_tensor *output) {
    if (!check_blocks(graph, x, block))
        return isn_graph_add_tensor(graph, x->type);
    isn_tensor *batch = isn_emit_dim(graph, x, 0);
    isn_tensor *height = scaled_dim(graph, x, 1, ISN_OP_DIV, block);
    isn_tensor *width = scaled_dim(graph, x, 2, ISN_OP_DIV, block);
    isn_tensor *side = ISN_EMIT_INTEGERS(graph, block);
    isn_tensor *channels = isn_emit_dim(graph, x, 3);
    isn_tensor *split =
        reshape_to_parts(graph, x, ISN_TENSORS(batch, height, side, width, side, channels), NULL);
    isn_tensor *moved = isn_emit_transpose(graph, split, ISN_PERMUTATION(0, 1, 3, 2, 4, 5), NULL);
    isn_tensor *depth = scaled_dim(graph, x, 3, ISN_OP_MUL, block * block);
    return reshape_to_parts(graph, moved, ISN_TENSORS(batch, height, width, depth), output);
}

isn_tensor *isn_emit_one_hot(isn_graph *graph, isn_tensor *indices, isn_tensor *depth,
                             isn_tensor *on, isn_tensor *off, int axis, isn_tensor *output) {
    const int rank = indices->shape.rank + 1;
    if (graph->status != ISONN_OK || isn_graph_fail(graph, isn_resolve_axis(axis, rank, &axis)))
        return isn_graph_add_tensor(graph, on->type);
    isn_tensor *wanted =
        isn_emit_unsqueeze(graph, isn_emit_cast(graph, indices, ISONN_INT64), axis, NULL);
    isn_tensor *positions = isn_emit_positions(graph, depth);
    for (int inner = axis + 1; inner < rank; inner++)
        positions = isn_emit_unsqueeze(graph, positions, -1, NULL);
    isn_tensor *is_on = isn_emit(graph, ISN_OP_EQUAL, NULL, ISN_TENSORS(wanted, positions), NULL);
    isn_tensor *scalar = isn_emit_integers(graph, NULL, 0);
    on = isn_emit_reshape(graph, on, scalar, NULL);
    off = isn_emit_reshape(graph, off, scalar, NULL);
    return isn_emit(graph, ISN_OP_SELECT, NULL, ISN_TENSORS(is_on, on, off), output);
}
