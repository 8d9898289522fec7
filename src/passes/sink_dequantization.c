/* Moves a DEQUANTIZE past the operators that only pick values, which then work on the integers.
 * That brings it up to the arithmetic that it belongs to, and keeps embedding tables quantized. */
#include "ir/ops/resize.h"
#include "passes/rewrite.h"

#define MAX_PICKING_INPUTS 5

static bool pads_with_zero(const isn_node *node) {
    double value;
    return !isn_node_input(node, 2) || (isn_scalar_value(node->inputs[2], &value) && value == 0);
}

static bool only_picks(const isn_node *node) {
    const isn_resize_attrs *resize = node->attrs;
    switch (node->op) {
    case ISN_OP_TRANSPOSE:
    case ISN_OP_SPLIT:
    case ISN_OP_SLICE:
    case ISN_OP_GATHER:
    case ISN_OP_GATHER_ND:
    case ISN_OP_GATHER_ELEMENTS: return true;
    case ISN_OP_PAD: return pads_with_zero(node);
    case ISN_OP_MAX_POOL: return node->output_count == 1 && !isn_node_clamps(node);
    case ISN_OP_RESIZE:
        return resize->mode == ISN_RESIZE_NEAREST && resize->coordinates != ISN_COORDINATES_CROP;
    default: return node->def->flags & ISN_OP_IS_VIEW;
    }
}

static void sink(isn_node *node, void *context) {
    (void)context;
    isn_graph *graph = node->graph;
    const isn_node *dequantize = isn_producer(isn_node_input(node, 0), ISN_OP_DEQUANTIZE);
    if (!dequantize || node->input_count > MAX_PICKING_INPUTS)
        return;
    isn_tensor *x = dequantize->inputs[0], *inputs[MAX_PICKING_INPUTS] = {x};
    if (node->op == ISN_OP_SHAPE) {
        isn_change_input(node, 0, x);
        return;
    }
    const bool follows_axis = x->quant.count > 1 && node->op == ISN_OP_TRANSPOSE;
    if (!only_picks(node) || (x->quant.count != 1 && !follows_axis))
        return;
    for (size_t i = 1; i < node->input_count; i++)
        inputs[i] = node->op == ISN_OP_PAD && i == 2 ? NULL : node->inputs[i];
    isn_tensor **like = ISN_REGION_NEW(&graph->region, isn_tensor *, node->output_count);
    if (isn_graph_fail(graph, like ? ISONN_OK : ISONN_ERROR_MEMORY) != ISONN_OK)
        return;
    for (size_t i = 0; i < node->output_count; i++)
        like[i] = follows_axis ? isn_graph_add_tensor(graph, ISONN_TYPE_NONE) : x;
    const isn_node *picker = isn_try_node(graph, node->op, node->attrs, inputs, node->input_count,
                                          like, node->output_count);
    if (!picker)
        return;
    graph->origin = dequantize->origin;
    graph->rounding = dequantize->rounding;
    graph->insert_before = node->next;
    isn_node *former = node->inputs[0]->producer;
    isn_node_remove(node);
    for (size_t i = 0; i < node->output_count; i++)
        isn_emit(graph, ISN_OP_DEQUANTIZE, NULL, &picker->outputs[i], 1, node->outputs[i]);
    isn_drop_if_unused(former);
}

isonn_status isn_sink_dequantization(isn_graph *graph) {
    return isn_rewrite_graph(graph, sink, NULL);
}
