/* Computes float16 and bfloat16 graphs in float32. Each narrow value gets a float32 twin, and is
 * itself kept only where something needs its very bits. A CAST that the model asks for still
 * rounds.
 */
#include "ir/ops/convert.h"
#include "passes/rewrite.h"

static bool is_narrow(const isn_tensor *tensor) {
    return tensor && (tensor->type == ISONN_FLOAT16 || tensor->type == ISONN_BFLOAT16);
}

/* Whether the node is as fast and as exact on narrow values. */
static bool only_moves(const isn_node *node) {
    return (node->op >= ISN_OP_IDENTITY && node->op <= ISN_OP_GATHER_ELEMENTS) ||
           node->op == ISN_OP_CAST;
}

static bool should_widen(const isn_node *node, isn_tensor *const *twins) {
    if (node->op == ISN_OP_BITCAST || (node->op == ISN_OP_CAST && is_narrow(node->outputs[0])))
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (is_narrow(node->inputs[i]) && (!only_moves(node) || twins[node->inputs[i]->id]))
            return true;
    return !only_moves(node) && is_narrow(node->outputs[0]);
}

static void widen(isn_node *node, void *context) {
    isn_tensor **twins = context;
    isn_graph *graph = node->graph;
    if (!should_widen(node, twins))
        return;
    for (size_t i = 0; i < node->input_count; i++) {
        isn_tensor *x = node->inputs[i];
        if (is_narrow(x) && !twins[x->id])
            twins[x->id] = isn_emit_cast(graph, x, ISONN_FLOAT32);
        if (is_narrow(x) && graph->status == ISONN_OK)
            isn_node_set_input(node, i, twins[x->id]);
    }
    graph->insert_before = node->next;
    for (size_t i = 0; i < node->output_count; i++) {
        isn_tensor *y = node->outputs[i];
        isn_tensor *twin = is_narrow(y) ? isn_graph_add_tensor(graph, ISONN_FLOAT32) : NULL;
        if (!twin || graph->status != ISONN_OK)
            continue;
        twin->shape = y->shape;
        twin->producer = node;
        y->producer = NULL;
        node->outputs[i] = twins[y->id] = twin;
        isn_emit(graph, ISN_OP_CAST, NULL, &twin, 1, y);
    }
}

isonn_status isn_widen_floats(isn_graph *graph) {
    const isonn_allocator *allocator = graph->region.allocator;
    isn_tensor **twins = isn_allocate_zeroed(allocator, graph->tensor_count, sizeof(isn_tensor *));
    if (!twins)
        return ISONN_ERROR_MEMORY;
    const isonn_status status = isn_rewrite_graph(graph, widen, twins);
    isn_release(allocator, twins);
    return status;
}
