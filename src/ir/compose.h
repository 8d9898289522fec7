/* Shorthand for the operators that move data, and rarer ones composed from them. All work on open
 * shapes. As with isn_emit(), `output` may be NULL, and failures collect in graph->status. */
#ifndef ISN_IR_COMPOSE_H
#define ISN_IR_COMPOSE_H

#include "ir/emit.h"
#include "ir/ops/move.h"

/* isn_emit_transpose(graph, x, ISN_PERMUTATION(0, 2, 3, 1), NULL) */
#define ISN_PERMUTATION(...)                                                                       \
    ((isn_permutation){(int)(sizeof((int[]){__VA_ARGS__}) / sizeof(int)), {__VA_ARGS__}})

isn_tensor *isn_emit_transpose(isn_graph *graph, isn_tensor *x, isn_permutation permutation,
                               isn_tensor *output);
isn_tensor *isn_emit_reshape(isn_graph *graph, isn_tensor *x, isn_tensor *shape,
                             isn_tensor *output);
isn_tensor *isn_emit_squeeze(isn_graph *graph, isn_tensor *x, int axis, isn_tensor *output);
isn_tensor *isn_emit_unsqueeze(isn_graph *graph, isn_tensor *x, int axis, isn_tensor *output);
isn_tensor *isn_emit_concat(isn_graph *graph, isn_tensor *const *inputs, size_t count, int axis,
                            isn_tensor *output);
/* x[start:end] along one axis. INT64_MAX reaches the end. */
isn_tensor *isn_emit_slice(isn_graph *graph, isn_tensor *x, int axis, int64_t start, int64_t end,
                           isn_tensor *output);
isn_tensor *isn_emit_gather(isn_graph *graph, isn_tensor *x, isn_tensor *indices, int axis,
                            isn_tensor *output);
/* `value`, of one element, repeated over `shape`. */
isn_tensor *isn_emit_fill(isn_graph *graph, isn_tensor *value, isn_tensor *shape,
                          isn_tensor *output);

/* The int64 list x.shape[start:end], and the list of one dimension. They follow a resized x. */
isn_tensor *isn_emit_dims(isn_graph *graph, isn_tensor *x, int64_t start, int64_t end);
isn_tensor *isn_emit_dim(isn_graph *graph, isn_tensor *x, int axis);
/* Integers of any type and shape as an int64 list. */
isn_tensor *isn_emit_list(isn_graph *graph, isn_tensor *integers);
/* The int64 list 0, 1, ... count - 1, where `count` holds one integer. */
isn_tensor *isn_emit_positions(isn_graph *graph, isn_tensor *count);

/* Over [batch, height, width, channels]. The deep tensor's channels are ordered (row, column,
 * channel), or with `channel_major` (channel, row, column), which is ONNX's CRD. */
isn_tensor *isn_emit_depth_to_space(isn_graph *graph, isn_tensor *x, int64_t block,
                                    bool channel_major, isn_tensor *output);
isn_tensor *isn_emit_space_to_depth(isn_graph *graph, isn_tensor *x, int64_t block,
                                    isn_tensor *output);

/* Gains `axis`, of length `depth`, which is `on` at each index and `off` elsewhere. An index
 * outside [0, depth) is off throughout. The indices are integers of known rank. */
isn_tensor *isn_emit_one_hot(isn_graph *graph, isn_tensor *indices, isn_tensor *depth,
                             isn_tensor *on, isn_tensor *off, int axis, isn_tensor *output);

#endif
