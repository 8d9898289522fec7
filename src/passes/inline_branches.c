/* Puts the branch of an IF whose condition is known in its place, where the other passes see it. */
#include "base/error.h"
#include "base/limits.h"
#include "ir/infer.h"
#include "ir/ops/control.h"
#include "passes/inline.h"
#include "passes/rewrite.h"

/* Nested branches can double at each level. Past this many copied nodes, the rest stay calls. */
#define MAX_COPIED_NODES (ISN_MAX_NODES / 8)

/* The tensor of `graph` that stands for one of the branch's. Constants are borrowed. */
static isn_tensor *counterpart(isn_graph *graph, isn_tensor **copies, const isn_tensor *tensor) {
    if (tensor && !copies[tensor->id]) {
        isn_tensor *copy = copies[tensor->id] = isn_emit_tensor_like(graph, tensor);
        copy->name = tensor->name;
        copy->declared_shape = tensor->declared_shape;
        copy->shape = tensor->shape;
        copy->data = tensor->producer ? NULL : tensor->data;
    }
    return tensor ? copies[tensor->id] : NULL;
}

static void copy_node(isn_graph *graph, isn_tensor **copies, const isn_node *node) {
    const size_t inputs = node->input_count, outputs = node->output_count;
    isn_tensor **tensors = ISN_REGION_NEW(&graph->region, isn_tensor *, inputs + outputs);
    if (isn_graph_fail(graph, tensors ? ISONN_OK : ISONN_ERROR_MEMORY) != ISONN_OK)
        return;
    for (size_t i = 0; i < inputs + outputs; i++)
        tensors[i] =
            counterpart(graph, copies, i < inputs ? node->inputs[i] : node->outputs[i - inputs]);
    graph->origin = node->origin;
    graph->rounding = node->rounding;
    isn_graph_add_node(graph, node->op, node->attrs, tensors, inputs, tensors + inputs, outputs);
    if (graph->status != ISONN_OK)
        isn_fail_at_node(graph->status, node);
}

isn_tensor **isn_inline_graph(isn_graph *graph, const isn_graph *callee,
                              isn_tensor *const *arguments) {
    isn_tensor **copies =
        ISN_REGION_NEW(&graph->region, isn_tensor *, callee->tensor_count + callee->output_count);
    if (!copies) {
        isn_graph_fail(graph, ISONN_ERROR_MEMORY);
        return NULL;
    }
    for (size_t i = 0; i < callee->input_count; i++) {
        isn_tensor *argument = arguments[i];
        if (!isn_tensor_same_encoding(argument, callee->inputs[i]))
            argument = isn_emit(graph, ISN_OP_IDENTITY, NULL, &argument, 1,
                                isn_emit_tensor_like(graph, callee->inputs[i]));
        copies[callee->inputs[i]->id] = argument;
    }
    for (const isn_node *node = callee->first; node && graph->status == ISONN_OK; node = node->next)
        copy_node(graph, copies, node);
    isn_tensor **results = copies + callee->tensor_count;
    for (size_t i = 0; i < callee->output_count; i++)
        results[i] = counterpart(graph, copies, callee->outputs[i]);
    return graph->status == ISONN_OK ? results : NULL;
}

static isonn_status copy_branch(isn_node *call, const isn_graph *branch) {
    isn_graph *graph = call->graph;
    graph->insert_before = call;
    isn_tensor **results = isn_inline_graph(graph, branch, call->inputs + 1);
    isn_graph_build_before(graph, call);
    isn_node_remove(call);
    for (size_t i = 0; results && i < call->output_count; i++)
        isn_emit(graph, ISN_OP_IDENTITY, NULL, &results[i], 1, call->outputs[i]);
    return graph->status;
}

static const isn_graph *known_branch(const isn_node *node) {
    if (node->op != ISN_OP_IF || !node->inputs[0]->data ||
        isn_tensor_elements(node->inputs[0]) != 1)
        return NULL;
    const isn_if_attrs *attrs = node->attrs;
    const bool is_true = isn_load_integer(ISONN_BOOL, node->inputs[0]->data, 0);
    return node->graph->module->graphs[is_true ? attrs->then_graph : attrs->else_graph];
}

/* What a branch settles may settle later conditions, so nodes after one are inferred again. */
isonn_status isn_inline_branches(isn_graph *graph) {
    size_t copied = 0;
    for (isn_node *node = graph->first; node;) {
        isonn_status status = copied > 0 ? isn_infer_node(node) : ISONN_OK;
        const isn_graph *branch = status == ISONN_OK ? known_branch(node) : NULL;
        isn_node *done = node;
        if (branch && copied + branch->tensor_count < MAX_COPIED_NODES) {
            copied += branch->tensor_count + 1;
            done = node->previous;
            status = copy_branch(node, branch);
        }
        if (status != ISONN_OK)
            return isn_fail_at_node(status, node);
        node = done ? done->next : graph->first;
    }
    return ISONN_OK;
}
