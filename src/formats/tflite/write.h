/* Writes a graph with static shapes as a .tflite file, one builtin for each node. Nodes must have
 * the builtins' forms already: windows with SAME or no padding, filters in TensorFlow Lite's
 * layouts, and clamps that are fused activations. Rounding is not recorded. */
#ifndef ISN_FORMATS_TFLITE_WRITE_H
#define ISN_FORMATS_TFLITE_WRITE_H

#include "formats/tflite/write_flatbuffer.h"
#include "ir/module.h"
#include "ir/ops/clamp.h"

#define ISN_TFLITE_NO_ACTIVATION (-1)

/* The fused activation that clamps `y` so, or ISN_TFLITE_NO_ACTIVATION. */
int isn_tflite_activation_of(isn_clamp clamp, const isn_tensor *y);

/* Whether the operator's builtin has a kernel for quantized tensors of this type. */
bool isn_tflite_computes_in(isn_op op, isonn_type type);

int isn_tflite_max_rank(isn_op op);

/* Whether the node is an LSTM or an SVDF whose state lies in variables that nothing else touches.
 * Its builtin then holds that state, and the reads and assignments are inner: they are not written.
 * `node` may be NULL in the first. */
bool isn_tflite_keeps_state(const isn_node *node);
bool isn_tflite_is_inner_access(const isn_node *node);
/* One that keeps its state, and has four gates of constant weights and nothing more: the form that
 * TensorFlow Lite Micro runs. */
bool isn_tflite_is_plain_lstm(const isn_node *node);
bool isn_tflite_is_dynamic_range_lstm(const isn_node *node);

/* Says why a node cannot be written, if it cannot. Messages leave the place to the caller. This
 * and the next function add constants to the graph, and may name its tensors. */
isonn_status isn_tflite_check_node(isn_node *node);

typedef struct isn_tflite_contents {
    isn_graph *graph;
    isn_graph *initializer;         /* gives each variable its first value; NULL without any */
    const isn_signature *signature; /* may be NULL */
    const isn_metadata *metadata;
    size_t metadata_count;
} isn_tflite_contents;

isonn_status isn_tflite_write(const isn_tflite_contents *contents, isn_flat_builder *builder,
                              isn_bytes *bytes);

#endif
