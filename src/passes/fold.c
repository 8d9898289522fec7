/* Constant folding, and the removal of nodes that nothing needs. */
#include "base/checked.h"
#include "base/error.h"
#include "ir/infer.h"
#include "passes/passes.h"

enum {
    /* A result may be this large whatever it is made from. */
    ALWAYS_FOLDED_BYTES = 1 << 20,
    /* Beyond that, this many times its inputs: enough to widen 4-bit weights to float32. */
    MAX_GROWTH = 8
};

static bool is_needed(const isn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->uses || node->outputs[i]->is_output)
            return true;
    return node->def->flags & ISN_OP_HAS_EFFECTS;
}

static void drop_dead_nodes(isn_graph *graph) {
    for (isn_node *node = graph->last, *previous; node; node = previous) {
        previous = node->previous;
        if (!is_needed(node))
            isn_node_remove(node);
    }
}

static uint64_t total_bytes(isn_tensor *const *tensors, size_t count) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += tensors[i] ? isn_tensor_bytes(tensors[i]) : 0;
    return bytes;
}

/* An embedding table is better left quantized: a run reads only a few of its rows. */
static bool is_only_gathered(const isn_tensor *tensor) {
    ISN_FOR_EACH_USE(use, tensor)
        if (use->node->op != ISN_OP_GATHER || use->node->inputs[0] != tensor)
            return false;
    return !tensor->is_output;
}

static bool is_worth_folding(const isn_node *node) {
    const uint64_t bytes = total_bytes(node->outputs, node->output_count);
    if (bytes <= ALWAYS_FOLDED_BYTES)
        return true;
    if (node->op == ISN_OP_DEQUANTIZE && isn_type_is_integer(node->inputs[0]->type) &&
        is_only_gathered(node->outputs[0]))
        return false;
    return bytes <= MAX_GROWTH * total_bytes(node->inputs, node->input_count);
}

static bool outputs_are_known(const isn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i]->data)
            return false;
    return node->output_count > 0;
}

static isonn_status fold_node(isn_node *node) {
    /* A value that folding has just found may settle this node's shapes. */
    if (!isn_node_is_static(node) || node->def->shape_inputs)
        ISN_TRY(isn_infer_node(node));
    if (!outputs_are_known(node) && isn_node_can_be_evaluated(node) && is_worth_folding(node)) {
        const isonn_status status = isn_node_evaluate(node);
        /* A bad value is an error only if a run comes to it. */
        if (status != ISONN_OK && status != ISONN_ERROR_DATA)
            return status;
        for (size_t i = 0; i < node->input_count && !(node->def->flags & ISN_OP_IS_VIEW); i++)
            if (node->inputs[i] && node->inputs[i]->data)
                isn_module_evict(node->graph->module, node->inputs[i]);
    }
    if (outputs_are_known(node))
        isn_node_remove(node);
    return ISONN_OK;
}

isonn_status isn_fold_graph(isn_graph *graph) {
    drop_dead_nodes(graph);
    ISN_FOR_EACH_NODE(node, graph) {
        const isonn_status status = fold_node(node);
        if (status != ISONN_OK)
            return isn_fail_at_node(status, node);
    }
    drop_dead_nodes(graph);
    return ISONN_OK;
}
