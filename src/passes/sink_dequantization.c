/* Moves a DEQUANTIZE past the operators that only pick values, which then work on the integers.
 * That brings it up to the arithmetic that it belongs to, and keeps embedding tables quantized. */
#include "ir/ops/convert.h"
#include "ir/ops/index.h"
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

/* A table's scales or zero points as floats that broadcast to what a GATHER takes from it. */
static isn_tensor *gather_like(const isn_node *node, const isn_tensor *table, isonn_type type,
                               const void *values) {
    isn_shape shape = {table->shape.rank, {1, 1, 1, 1, 1, 1, 1, 1}};
    shape.dim[table->quant.axis] = (int64_t)table->quant.count;
    isn_graph *graph = node->graph;
    isn_tensor *all =
        isn_emit_cast(graph, isn_emit_constant(graph, type, shape, values), ISONN_FLOAT32);
    const int axis = ((const isn_gather_attrs *)node->attrs)->axis;
    isn_tensor *indices = node->inputs[1];
    if (table->quant.axis != isn_shape_axis(&shape, axis)) {
        const isn_shape single = {indices->shape.rank, {1, 1, 1, 1, 1, 1, 1, 1}};
        indices = isn_emit_constant(graph, ISONN_INT64, single, &(int64_t){0});
    }
    return isn_emit(graph, ISN_OP_GATHER, node->attrs, ISN_TENSORS(all, indices), NULL);
}

/* Rows of a table with a scale for each row or column are dequantized as arithmetic. */
static void gather_with_scales(isn_node *node, isn_tensor *table) {
    isn_graph *graph = node->graph;
    if (((const isn_gather_attrs *)node->attrs)->batch_axes != 0 ||
        node->outputs[0]->type != ISONN_FLOAT32 || isn_type_bits(table->type) > 16)
        return;
    isn_tensor *rows =
        isn_emit(graph, ISN_OP_GATHER, node->attrs, ISN_TENSORS(table, node->inputs[1]), NULL);
    rows = isn_emit_cast(graph, rows, ISONN_FLOAT32);
    isn_tensor *zeros = gather_like(node, table, ISONN_INT32, table->quant.zero_points);
    isn_tensor *scales = gather_like(node, table, ISONN_FLOAT32, table->quant.scales);
    rows = isn_emit(graph, ISN_OP_SUB, NULL, ISN_TENSORS(rows, zeros), NULL);
    isn_try_replace(node, ISN_OP_MUL, NULL, ISN_TENSORS(rows, scales));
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
    if (node->op == ISN_OP_GATHER && x->quant.count > 1 && x->data) {
        gather_with_scales(node, x);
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
