/* Builds a WHILE that counts its steps. Failures collect in the two graphs' statuses. */
#ifndef ISN_FORMATS_ONNX_LOOP_H
#define ISN_FORMATS_ONNX_LOOP_H

#include "formats/onnx/call.h"

typedef struct isn_onnx_loop_value {
    isn_tensor *initial, *result; /* of the outer graph */
    isn_tensor *current, *next;   /* of the body */
} isn_onnx_loop_value;

typedef struct isn_onnx_loop {
    isn_onnx_call *call;
    isn_graph *outer, *body;
    isn_tensor *step; /* in the body: an int64 scalar, from 0 */
    isn_onnx_loop_value *values;
    size_t count, stack_count;
} isn_onnx_loop;

/* The loop runs at most `limit` times, and while value ISN_ONNX_LOOP_GOES_ON is true. */
enum {
    ISN_ONNX_LOOP_STEP,
    ISN_ONNX_LOOP_LIMIT,
    ISN_ONNX_LOOP_GOES_ON,
    ISN_ONNX_LOOP_FIRST_VALUE
};

/* `limit` and `goes_on` hold one value each, or are NULL. */
isonn_status isn_onnx_loop_begin(isn_onnx_loop *loop, isn_onnx_call *call, isn_graph *outer,
                                 isn_tensor *limit, isn_tensor *goes_on);
/* Appends a value, and gives it as the body sees it. It stays as it is until its `next` is set. */
isn_tensor *isn_onnx_loop_carry(isn_onnx_loop *loop, isn_tensor *initial);
/* In the body: this step's position of `x`, an outer tensor, along an axis. */
isn_tensor *isn_onnx_loop_scan(isn_onnx_loop *loop, isn_tensor *x, int axis, bool backwards);
/* After all other values: appends one whose result is each step's `row`, along a new first axis.
 * With no step, `declared` gives what is not known of the row's shape. */
isonn_status isn_onnx_loop_stack(isn_onnx_loop *loop, isn_tensor *row, const isn_shape *declared);
/* Adds the node, and sets each value's `result`. */
isonn_status isn_onnx_loop_end(isn_onnx_loop *loop);

/* A new input of a called graph that receives `argument`. */
isn_tensor *isn_onnx_add_parameter(isn_graph *graph, const isn_tensor *argument);
/* Adds an output of a called graph, as a tensor of its own. */
void isn_onnx_add_result(isn_graph *graph, isn_tensor *value);

#endif
