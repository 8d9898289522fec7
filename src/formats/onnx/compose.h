/* Shorthand for the expressions that ONNX's operators are composed from. Each gives a new tensor,
 * or its argument where there is nothing to do. Failures collect in graph->status. */
#ifndef ISN_FORMATS_ONNX_COMPOSE_H
#define ISN_FORMATS_ONNX_COMPOSE_H

#include "ir/compose.h"
#include "ir/ops/convert.h"

isn_tensor *isn_onnx_unary(isn_graph *graph, isn_op op, isn_tensor *x);
isn_tensor *isn_onnx_binary(isn_graph *graph, isn_op op, isn_tensor *a, isn_tensor *b);
/* `x op number`, and `number op x`, in x's type. */
isn_tensor *isn_onnx_with(isn_graph *graph, isn_op op, isn_tensor *x, double number);
isn_tensor *isn_onnx_from(isn_graph *graph, isn_op op, double number, isn_tensor *x);
/* These two leave out a NULL `b`. */
isn_tensor *isn_onnx_add(isn_graph *graph, isn_tensor *a, isn_tensor *b);
isn_tensor *isn_onnx_multiply(isn_graph *graph, isn_tensor *a, isn_tensor *b);
isn_tensor *isn_onnx_times(isn_graph *graph, isn_tensor *x, double factor);
/* x where the condition holds, and `otherwise` elsewhere. */
isn_tensor *isn_onnx_where(isn_graph *graph, isn_tensor *condition, isn_tensor *x,
                           double otherwise);
isn_tensor *isn_onnx_clamp(isn_graph *graph, isn_tensor *x, float min, float max);
/* NULL axes are all of them. */
isn_tensor *isn_onnx_reduce(isn_graph *graph, isn_op op, isn_tensor *x, isn_tensor *axes,
                            bool keep_dims);
isn_tensor *isn_onnx_softmax(isn_graph *graph, isn_op op, isn_tensor *x, int axis);

/* Shapes are int64 lists. */
isn_tensor *isn_onnx_shape(isn_graph *graph, isn_tensor *x);
/* The product of x.shape[start:end], as a list of one. */
isn_tensor *isn_onnx_extent(isn_graph *graph, isn_tensor *x, int64_t start, int64_t end);
#define ISN_ONNX_JOIN(graph, ...) isn_emit_concat(graph, ISN_TENSORS(__VA_ARGS__), 0, NULL)
/* A reshape in which 0 keeps the dimension at that place. */
isn_tensor *isn_onnx_regroup(isn_graph *graph, isn_tensor *x, isn_tensor *shape);
#define ISN_ONNX_REGROUP(graph, x, ...)                                                            \
    isn_onnx_regroup(graph, x, ISN_EMIT_INTEGERS(graph, __VA_ARGS__))
isn_tensor *isn_onnx_scalar(isn_graph *graph, isn_tensor *x);
isn_tensor *isn_onnx_filled(isn_graph *graph, isonn_type type, double value, isn_tensor *shape);
/* x's values in a row, followed by `trailing` axes of length 1. */
isn_tensor *isn_onnx_column(isn_graph *graph, isn_tensor *x, int trailing);
/* 0, 1, ... for each position along an axis of x. */
isn_tensor *isn_onnx_positions(isn_graph *graph, isn_tensor *x, int axis);
/* x[start:end:step] along one axis. `step` may be NULL. */
isn_tensor *isn_onnx_slice(isn_graph *graph, isn_tensor *x, int axis, isn_tensor *start,
                           isn_tensor *end, isn_tensor *step);
/* x[index] along one axis, which goes. */
isn_tensor *isn_onnx_pick(isn_graph *graph, isn_tensor *x, int axis, int64_t index);

/* For an x of the given rank. Neither axis is negative. */
isn_tensor *isn_onnx_move_axis(isn_graph *graph, isn_tensor *x, int rank, int from, int to);
isn_tensor *isn_onnx_channels_last(isn_graph *graph, isn_tensor *x, int rank);
isn_tensor *isn_onnx_channels_first(isn_graph *graph, isn_tensor *x, int rank);

/* x's stored values, without its scale. */
isn_tensor *isn_onnx_plain(isn_graph *graph, isn_tensor *x);
/* A constant without a scale that borrows the data of `known`, which may be of another graph. */
isn_tensor *isn_onnx_shared_constant(isn_graph *graph, const isn_tensor *known);

#endif
