/* Sequences, which exist only while the model loads. A scope holds one as a tensor of no graph. */
#ifndef ISN_FORMATS_ONNX_SEQUENCE_H
#define ISN_FORMATS_ONNX_SEQUENCE_H

#include "formats/onnx/call.h"

bool isn_onnx_is_sequence(const isn_tensor *value);

/* Makes a sequence of the parent's graph known as `name` in the scope's. */
isonn_status isn_onnx_capture_sequence(isn_onnx_scope *scope, isn_bytes name,
                                       const isn_tensor *outer);

/* A Loop may carry a sequence that starts empty and gains one tensor at its end in each step. These
 * give that sequence as the body sees it, the tensor that the body's output `next` has gained, and
 * the sequence of the rows of the loop's stack. */
isonn_status isn_onnx_open_sequence(isn_onnx_call *call, const isn_tensor *initial,
                                    isn_tensor **opened);
isonn_status isn_onnx_appended(const isn_tensor *opened, const isn_tensor *next, isn_tensor **row);
isonn_status isn_onnx_stacked_sequence(isn_onnx_call *call, isn_tensor *stack, isn_tensor **rows);

#endif
