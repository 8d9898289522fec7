/* Shorthand for composing graphs. Failures collect in graph->status, as graph.h describes. */
#ifndef ISN_IR_EMIT_H
#define ISN_IR_EMIT_H

#include "ir/graph.h"

/* A list of tensors as the two arguments `array, count`. */
#define ISN_TENSORS(...)                                                                           \
    (isn_tensor *[]){__VA_ARGS__}, sizeof((isn_tensor *[]){__VA_ARGS__}) / sizeof(isn_tensor *)

/* Adds a node with one output, and returns that output. NULL asks for a new one of the default
 * type: isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(a, b), NULL). */
isn_tensor *isn_emit(isn_graph *graph, isn_op op, const void *attrs, isn_tensor *const *inputs,
                     size_t input_count, isn_tensor *output);

/* A new tensor, still to be written, with the type and quantization of `like`. */
isn_tensor *isn_emit_tensor_like(isn_graph *graph, const isn_tensor *like);

/* A constant for the caller to fill through *data, which is NULL after a failure. */
isn_tensor *isn_emit_blank_constant(isn_graph *graph, isonn_type type, isn_shape shape,
                                    void **data);
/* Constants that copy their values. */
isn_tensor *isn_emit_constant(isn_graph *graph, isonn_type type, isn_shape shape, const void *data);
isn_tensor *isn_emit_scalar(isn_graph *graph, isonn_type type, double value);
isn_tensor *isn_emit_integers(isn_graph *graph, const int64_t *values, size_t count);

#define ISN_EMIT_INTEGERS(graph, ...)                                                              \
    isn_emit_integers(graph, (const int64_t[]){__VA_ARGS__},                                       \
                      sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/* Makes a tensor that has its type and shape a constant. `data` is borrowed and must outlive the
 * graph, unless it is misaligned for the type: then it is copied. `size` must be the tensor's. */
void isn_tensor_borrow_data(isn_graph *graph, isn_tensor *tensor, const void *data, size_t size);

/* Each copies its arguments. NULL zero points are all 0. */
void isn_tensor_set_name(isn_graph *graph, isn_tensor *tensor, const char *name, size_t length);
void isn_tensor_set_quant(isn_graph *graph, isn_tensor *tensor, const float *scales,
                          const int32_t *zero_points, size_t count, int axis);

#endif
