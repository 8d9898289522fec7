/* Puts the branch of an IF whose condition is known in its place, where the other passes see it. */
#include "base/error.h"
#include "base/limits.h"
#include "ir/infer.h"
#include "ir/ops/control.h"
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

static isonn_status copy_branch(isn_node *call, const isn_graph *branch) {
    isn_graph *graph = call->graph;
    isn_tensor **copies = ISN_REGION_NEW(&graph->region, isn_tensor *, branch->tensor_count);
    if (!copies)
        return ISONN_ERROR_MEMORY;
    graph->insert_before = call;
    for (size_t i = 0; i < branch->input_count; i++) {
        isn_tensor *argument = call->inputs[i + 1];
        if (!isn_tensor_same_encoding(argument, branch->inputs[i]))
            argument = isn_emit(graph, ISN_OP_IDENTITY, NULL, &argument, 1,
                                isn_emit_tensor_like(graph, branch->inputs[i]));
        copies[branch->inputs[i]->id] = argument;
    }
    for (const isn_node *node = branch->first; node && graph->status == ISONN_OK; node = node->next)
        copy_node(graph, copies, node);
    isn_graph_build_before(graph, call);
    isn_node_remove(call);
    for (size_t i = 0; i < call->output_count; i++) {
        isn_tensor *result = counterpart(graph, copies, branch->outputs[i]);
        isn_emit(graph, ISN_OP_IDENTITY, NULL, &result, 1, call->outputs[i]);
    }
    return graph->status;
}

static const isn_graph *known_branch(const isn_node *node) {
    if (node->op != ISN_OP_IF || !node->inputs[0]->data)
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
