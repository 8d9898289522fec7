/* A graph: tensors, and nodes in the order in which they run.
 *
 * Building never hands back NULL. The first failure is kept in graph->status, with its message;
 * from then on calls change nothing and return inert placeholders. So check once, after a series.
 */
#ifndef ISN_IR_GRAPH_H
#define ISN_IR_GRAPH_H

#include "base/memory.h"
#include "ir/op.h"

typedef struct isn_graph isn_graph;
typedef struct isn_module isn_module;

/* What a node came from, as its file calls it. Nodes composed from one operator share this. */
typedef struct isn_origin {
    const char *op_name; /* NULL: the IR's name serves */
    const char *name;    /* may be NULL */
    size_t index;
} isn_origin;

struct isn_node {
    isn_op op;
    const isn_op_def *def;
    size_t id; /* unique in its graph and below graph->node_id_limit; a clone keeps it */
    isonn_rounding rounding;
    void *attrs; /* the struct that the operator's header names */
    size_t input_count, output_count;
    isn_tensor **inputs; /* change them only through isn_node_set_input() */
    isn_tensor **outputs;
    isn_origin origin;
    isn_graph *graph;
    isn_node *previous, *next;
    isn_use *uses; /* one for each input */
};

struct isn_graph {
    isn_module *module;
    const char *name;
    isn_region region; /* owns the tensors, the nodes, and the constants made for this graph */
    isn_tensor **tensors, **inputs, **outputs;
    size_t tensor_count, input_count, output_count;
    isn_node *first, *last;
    size_t node_count, node_id_limit;

    /* What new nodes get, and the node that they go in front of (NULL: at the end). */
    isn_origin origin;
    isonn_rounding rounding;
    isn_node *insert_before;

    isonn_status status;
    isn_tensor placeholder;
};

/* The body may insert nodes in front of `node`, and may remove `node` or any earlier one. */
#define ISN_FOR_EACH_NODE(node, graph)                                                             \
    for (isn_node * (node) = (graph)->first; (node); (node) = (node)->next)

/* An optional input, or NULL. */
static inline isn_tensor *isn_node_input(const isn_node *node, size_t index) {
    return index < node->input_count ? node->inputs[index] : NULL;
}

/* These two return NULL when memory runs out. A clone borrows names, quantization and data from the
 * original, which must outlive it. Neither graph is added to module->graphs. */
isn_graph *isn_graph_create(isn_module *module);
isn_graph *isn_graph_clone(const isn_graph *graph, isn_module *module);
void isn_graph_destroy(isn_graph *graph);

/* Keeps `status` if it is the graph's first failure. Returns graph->status. */
isonn_status isn_graph_fail(isn_graph *graph, isonn_status status);

/* A nameless tensor of unknown rank. With ISONN_TYPE_NONE, its producer will give it a type. */
isn_tensor *isn_graph_add_tensor(isn_graph *graph, isonn_type type);
void isn_graph_add_input(isn_graph *graph, isn_tensor *tensor);
void isn_graph_add_output(isn_graph *graph, isn_tensor *tensor);

/* Adds a node and infers its outputs. The arrays and `attrs` (NULL: the defaults) are copied.
 * This alone returns NULL after a failure. Messages leave the node's place to the caller. */
isn_node *isn_graph_add_node(isn_graph *graph, isn_op op, const void *attrs,
                             isn_tensor *const *inputs, size_t input_count,
                             isn_tensor *const *outputs, size_t output_count);

/* Makes new nodes go in front of `node`, with its origin and rounding. */
void isn_graph_build_before(isn_graph *graph, isn_node *node);

void isn_node_set_input(isn_node *node, size_t index, isn_tensor *tensor);
/* Unlinks the node. Its outputs lose their producer, and another node may then write them. */
void isn_node_remove(isn_node *node);
/* Points every node that reads `old` at `replacement`. The graph's outputs stay as they are. */
void isn_tensor_redirect_uses(isn_tensor *old, isn_tensor *replacement);

/* Puts `node 12 (CONV_2D "name")` in front of the message, and returns `status`. */
isonn_status isn_fail_at_origin(isonn_status status, const isn_origin *origin);
isonn_status isn_fail_at_node(isonn_status status, const isn_node *node);

#endif
