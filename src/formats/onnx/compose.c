#include "formats/onnx/compose.h"

#include "base/error.h"
#include "ir/ops/normalize.h"
#include "ir/ops/reduce.h"
#include "ir/ops/reshape.h"
#include "ir/ops/unary.h"

isn_tensor *isn_onnx_unary(isn_graph *graph, isn_op op, isn_tensor *x) {
    return isn_emit(graph, op, NULL, &x, 1, NULL);
}

isn_tensor *isn_onnx_binary(isn_graph *graph, isn_op op, isn_tensor *a, isn_tensor *b) {
    return isn_emit(graph, op, NULL, ISN_TENSORS(a, b), NULL);
}

isn_tensor *isn_onnx_with(isn_graph *graph, isn_op op, isn_tensor *x, double number) {
    return isn_onnx_binary(graph, op, x, isn_emit_scalar(graph, x->type, number));
}

isn_tensor *isn_onnx_from(isn_graph *graph, isn_op op, double number, isn_tensor *x) {
    return isn_onnx_binary(graph, op, isn_emit_scalar(graph, x->type, number), x);
}

isn_tensor *isn_onnx_add(isn_graph *graph, isn_tensor *a, isn_tensor *b) {
    return b ? isn_onnx_binary(graph, ISN_OP_ADD, a, b) : a;
}

isn_tensor *isn_onnx_multiply(isn_graph *graph, isn_tensor *a, isn_tensor *b) {
    return b ? isn_onnx_binary(graph, ISN_OP_MUL, a, b) : a;
}

isn_tensor *isn_onnx_times(isn_graph *graph, isn_tensor *x, double factor) {
    return factor == 1 ? x : isn_onnx_with(graph, ISN_OP_MUL, x, factor);
}

isn_tensor *isn_onnx_where(isn_graph *graph, isn_tensor *condition, isn_tensor *x,
                           double otherwise) {
    isn_tensor *other = isn_emit_scalar(graph, x->type, otherwise);
    return isn_emit(graph, ISN_OP_SELECT, NULL, ISN_TENSORS(condition, x, other), NULL);
}

isn_tensor *isn_onnx_clamp(isn_graph *graph, isn_tensor *x, float min, float max) {
    return isn_emit(graph, ISN_OP_CLAMP, &(isn_clamp_attrs){{min, max}}, &x, 1, NULL);
}

isn_tensor *isn_onnx_reduce(isn_graph *graph, isn_op op, isn_tensor *x, isn_tensor *axes,
                            bool keep_dims) {
    return isn_emit(graph, op, &(isn_reduce_attrs){keep_dims}, ISN_TENSORS(x, axes), NULL);
}

isn_tensor *isn_onnx_softmax(isn_graph *graph, isn_op op, isn_tensor *x, int axis) {
    return isn_emit(graph, op, &(isn_softmax_attrs){.axis = axis, .beta = 1}, &x, 1, NULL);
}

isn_tensor *isn_onnx_shape(isn_graph *graph, isn_tensor *x) {
    return isn_emit_dims(graph, x, 0, INT64_MAX);
}

isn_tensor *isn_onnx_extent(isn_graph *graph, isn_tensor *x, int64_t start, int64_t end) {
    isn_tensor *dims = isn_emit_dims(graph, x, start, end);
    if (dims->shape.rank == 1 && dims->shape.dim[0] == 1)
        return dims;
    return isn_onnx_reduce(graph, ISN_OP_REDUCE_PRODUCT, dims, NULL, true);
}

isn_tensor *isn_onnx_regroup(isn_graph *graph, isn_tensor *x, isn_tensor *shape) {
    return isn_emit(graph, ISN_OP_RESHAPE, &(isn_reshape_attrs){.zero_copies = true},
                    ISN_TENSORS(x, shape), NULL);
}

isn_tensor *isn_onnx_scalar(isn_graph *graph, isn_tensor *x) {
    return x->shape.rank == 0 ? x
                              : isn_emit_reshape(graph, x, isn_emit_integers(graph, NULL, 0), NULL);
}

isn_tensor *isn_onnx_filled(isn_graph *graph, isonn_type type, double value, isn_tensor *shape) {
    return isn_emit_fill(graph, isn_emit_scalar(graph, type, value), shape, NULL);
}

isn_tensor *isn_onnx_column(isn_graph *graph, isn_tensor *x, int trailing) {
    static const int64_t shape[ISONN_MAX_RANK] = {-1, 1, 1, 1, 1, 1, 1, 1};
    if (trailing == 0 && x->shape.rank == 1)
        return x;
    return isn_emit_reshape(graph, x, isn_emit_integers(graph, shape, (size_t)trailing + 1), NULL);
}

isn_tensor *isn_onnx_positions(isn_graph *graph, isn_tensor *x, int axis) {
    return isn_emit_positions(graph, isn_emit_dim(graph, x, axis));
}

isn_tensor *isn_onnx_slice(isn_graph *graph, isn_tensor *x, int axis, isn_tensor *start,
                           isn_tensor *end, isn_tensor *step) {
    return isn_emit(graph, ISN_OP_SLICE, NULL,
                    ISN_TENSORS(x, start, end, ISN_EMIT_INTEGERS(graph, axis), step), NULL);
}

isn_tensor *isn_onnx_pick(isn_graph *graph, isn_tensor *x, int axis, int64_t index) {
    return isn_emit_squeeze(graph, isn_emit_slice(graph, x, axis, index, index + 1, NULL), axis,
                            NULL);
}

isn_tensor *isn_onnx_move_axis(isn_graph *graph, isn_tensor *x, int rank, int from, int to) {
    if (from == to)
        return x;
    isn_permutation permutation = {.rank = rank};
    for (int axis = 0, source = 0; axis < rank; axis++) {
        source += source == from;
        permutation.axis[axis] = axis == to ? from : source++;
    }
    return isn_emit_transpose(graph, x, permutation, NULL);
}

isn_tensor *isn_onnx_channels_last(isn_graph *graph, isn_tensor *x, int rank) {
    return isn_onnx_move_axis(graph, x, rank, 1, rank - 1);
}

isn_tensor *isn_onnx_channels_first(isn_graph *graph, isn_tensor *x, int rank) {
    return isn_onnx_move_axis(graph, x, rank, rank - 1, 1);
}

isn_tensor *isn_onnx_plain(isn_graph *graph, isn_tensor *x) {
    if (!isn_tensor_is_quantized(x))
        return x;
    return isn_emit(graph, ISN_OP_IDENTITY, NULL, &x, 1, isn_graph_add_tensor(graph, x->type));
}

isn_tensor *isn_onnx_shared_constant(isn_graph *graph, const isn_tensor *known) {
    isn_tensor *constant = isn_graph_add_tensor(graph, known->type);
    if (graph->status == ISONN_OK) {
        constant->name = known->name;
        constant->shape = known->shape;
        constant->data = known->data;
    }
    return constant;
}
