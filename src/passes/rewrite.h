/* What the passes share. A rewrite looks at one node and at those before it, builds the replacement
 * aside, and only then applies it. Failures collect in graph->status. */
#ifndef ISN_PASSES_REWRITE_H
#define ISN_PASSES_REWRITE_H

#include "ir/compose.h"
#include "ir/module.h"
#include "ir/ops/clamp.h"

/* The passes, each in the file of its name. */
isonn_status isn_absorb_affine(isn_graph *graph);
isonn_status isn_absorb_clamps(isn_graph *graph);
isonn_status isn_absorb_padding(isn_graph *graph);
isonn_status isn_fuse_activations(isn_graph *graph);
isonn_status isn_fuse_attention(isn_graph *graph);
isonn_status isn_fuse_dilation(isn_graph *graph);
isonn_status isn_fuse_group_norms(isn_graph *graph);
isonn_status isn_fuse_norms(isn_graph *graph);
isonn_status isn_fuse_quantization(isn_graph *graph);
isonn_status isn_hoist_strides(isn_graph *graph);
isonn_status isn_inline_branches(isn_graph *graph);
isonn_status isn_merge_duplicates(isn_graph *graph);
isonn_status isn_name_weights(isn_graph *graph);
isonn_status isn_simplify(isn_graph *graph);
isonn_status isn_sink_dequantization(isn_graph *graph);
isonn_status isn_sink_transposes(isn_graph *graph);
isonn_status isn_tabulate(isn_graph *graph);
isonn_status isn_view_transposes(isn_graph *graph);
isonn_status isn_widen_floats(isn_graph *graph);

typedef void isn_rewrite(isn_node *node, void *context);

/* Calls `rewrite` on each node in order, with the graph set to build in front of it. It passes over
 * nodes with effects, or with an operand of unknown rank. */
isonn_status isn_rewrite_graph(isn_graph *graph, isn_rewrite *rewrite, void *context);

/* ---- Matching ---- */

/* The node of operator `op` that writes `tensor`, or NULL. `tensor` may be NULL. */
isn_node *isn_producer(const isn_tensor *tensor, isn_op op);
/* The same, but only if the tensor is read once, so that the node can go with its reader. */
isn_node *isn_private_producer(const isn_tensor *tensor, isn_op op);

/* Whether the tensor is a known float with one element. */
bool isn_scalar_value(const isn_tensor *tensor, double *value);

/* Whether the node's input 0 and output 0 have one encoding, with at most one scale. */
bool isn_node_keeps_encoding(const isn_node *node);

/* Whether a shape has at most one open dimension and none of 0, so that RESHAPE can name it. */
bool isn_shape_can_be_named(const isn_shape *shape);

/* ---- Applying ---- */

/* Like isn_graph_add_node(), but if inference refuses the node this returns NULL and the graph
 * stays sound. The outputs are new tensors, encoded like those in `like`. */
isn_node *isn_try_node(isn_graph *graph, isn_op op, const void *attrs, isn_tensor *const *inputs,
                       size_t input_count, isn_tensor *const *like, size_t output_count);

/* Puts a new node, with the same outputs, in the place of `node`. Returns it, or NULL if inference
 * refuses it or finds other shapes: then nothing has changed. */
isn_node *isn_try_replace(isn_node *node, isn_op op, const void *attrs, isn_tensor *const *inputs,
                          size_t input_count);

/* Makes `source`, which comes before `node`, stand for the value of its output `index`. The node
 * goes when none of its outputs is needed. */
void isn_replace_output(isn_node *node, size_t index, isn_tensor *source);

/* Removes the node if nothing needs it, and then likewise those that fed it. It may be NULL. */
void isn_drop_if_unused(isn_node *node);

/* Changes an input, and drops its former producer if nothing else needs that. */
void isn_change_input(isn_node *node, size_t index, isn_tensor *tensor);

#endif
