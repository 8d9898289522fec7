/* Shape inference, which is also the verifier: a node that passes is safe to hand to a kernel. */
#ifndef ISN_IR_INFER_H
#define ISN_IR_INFER_H

#include "ir/graph.h"

/* Inference works out results up to this size, which is how shapes computed in a graph get known.
 */
#define ISN_SMALL_TENSOR_ELEMENTS 64

/* Checks the node and sets its outputs' shapes, and their values if they are small and follow from
 * what is known. Whatever an earlier call found is dropped. Messages leave the place to the caller.
 */
isonn_status isn_infer_node(isn_node *node);

/* Infers every node from the graph's inputs and constants as they now stand, and checks that each
 * tensor is written before it is read. Messages name the node. */
isonn_status isn_infer_graph(isn_graph *graph);

/* Whether the node has no effects, its outputs have static shapes, and all that it reads is known.
 */
bool isn_node_can_be_evaluated(const isn_node *node);

/* Computes such a node's outputs into their `data`, in the graph's region. */
isonn_status isn_node_evaluate(isn_node *node);

/* Whether every input and output has a static shape. */
bool isn_node_is_static(const isn_node *node);

#endif
