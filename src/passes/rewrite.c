#include "passes/rewrite.h"

#include "base/error.h"

/* Longer dead chains are left for folding to drop. */
#define DROP_DEPTH 24

static bool ranks_are_known(isn_tensor *const *tensors, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tensors[i] && tensors[i]->shape.rank == ISONN_UNKNOWN)
            return false;
    return true;
}

static bool is_verified(const isn_node *node) {
    return ranks_are_known(node->inputs, node->input_count) &&
           ranks_are_known(node->outputs, node->output_count);
}

isonn_status isn_rewrite_graph(isn_graph *graph, isn_rewrite *rewrite, void *context) {
    ISN_FOR_EACH_NODE(node, graph) {
        if (node->def->flags & ISN_OP_HAS_EFFECTS || !is_verified(node))
            continue;
        isn_graph_build_before(graph, node);
        rewrite(node, context);
        if (graph->status != ISONN_OK)
            return isn_fail_at_node(graph->status, node);
    }
    graph->insert_before = NULL;
    return ISONN_OK;
}

isn_node *isn_producer(const isn_tensor *tensor, isn_op op) {
    isn_node *node = tensor ? tensor->producer : NULL;
    return node && node->op == op && is_verified(node) ? node : NULL;
}

isn_node *isn_private_producer(const isn_tensor *tensor, isn_op op) {
    return tensor && isn_tensor_sole_user(tensor) ? isn_producer(tensor, op) : NULL;
}

bool isn_scalar_value(const isn_tensor *tensor, double *value) {
    if (!tensor->data || !isn_type_is_float(tensor->type) || isn_tensor_elements(tensor) != 1)
        return false;
    *value = isn_load_real(tensor->type, tensor->data, 0);
    return true;
}

bool isn_node_keeps_encoding(const isn_node *node) {
    return node->inputs[0]->quant.count <= 1 &&
           isn_tensor_same_encoding(node->inputs[0], node->outputs[0]);
}

bool isn_shape_can_be_named(const isn_shape *shape) {
    int open = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dim[axis] == 0)
            return false;
        open += shape->dim[axis] == ISONN_UNKNOWN;
    }
    return shape->rank != ISONN_UNKNOWN && open <= 1;
}

isn_node *isn_try_node(isn_graph *graph, isn_op op, const void *attrs, isn_tensor *const *inputs,
                       size_t input_count, isn_tensor *const *like, size_t output_count) {
    isn_tensor **outputs = ISN_REGION_NEW(&graph->region, isn_tensor *, output_count);
    if (isn_graph_fail(graph, outputs ? ISONN_OK : ISONN_ERROR_MEMORY) != ISONN_OK)
        return NULL;
    for (size_t i = 0; i < output_count; i++)
        outputs[i] = isn_emit_tensor_like(graph, like[i]);
    if (graph->status != ISONN_OK)
        return NULL;
    isn_node *node =
        isn_graph_add_node(graph, op, attrs, inputs, input_count, outputs, output_count);
    if (graph->status != ISONN_ERROR_MEMORY)
        graph->status = ISONN_OK;
    return node;
}

static void drop(isn_node *node, int depth) {
    if (!node || depth == 0 || node->def->flags & ISN_OP_HAS_EFFECTS)
        return;
    for (size_t i = node->output_count; i-- > 0;) {
        const isn_tensor *output = node->outputs[i];
        if (output->producer == node && (output->uses || output->is_output))
            return;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        const isn_tensor *input = node->inputs[i];
        isn_node_set_input(node, i, NULL);
        if (input)
            drop(input->producer, depth - 1);
    }
    isn_node_remove(node);
}

void isn_drop_if_unused(isn_node *node) {
    drop(node, DROP_DEPTH);
}

void isn_change_input(isn_node *node, size_t index, isn_tensor *tensor) {
    const isn_tensor *former = node->inputs[index];
    isn_node_set_input(node, index, tensor);
    if (former)
        isn_drop_if_unused(former->producer);
}

/* The producer of `source` writes `value` instead, and the readers of `source` follow. */
static void hand_over(isn_tensor *source, isn_tensor *value) {
    isn_node *producer = source->producer;
    for (size_t i = 0; i < producer->output_count; i++)
        if (producer->outputs[i] == source)
            producer->outputs[i] = value;
    value->producer = producer;
    source->producer = NULL;
    isn_tensor_redirect_uses(source, value);
}

isn_node *isn_try_replace(isn_node *node, isn_op op, const void *attrs, isn_tensor *const *inputs,
                          size_t input_count) {
    node->graph->insert_before = node;
    isn_node *added = isn_try_node(node->graph, op, attrs, inputs, input_count, node->outputs,
                                   node->output_count);
    for (size_t i = 0; added && i < node->output_count; i++) {
        if (!isn_shape_compatible(&added->outputs[i]->shape, &node->outputs[i]->shape)) {
            isn_node_remove(added);
            return NULL;
        }
    }
    for (size_t i = 0; added && i < node->output_count; i++)
        hand_over(added->outputs[i], node->outputs[i]);
    if (added)
        isn_drop_if_unused(node);
    return added;
}

void isn_replace_output(isn_node *node, size_t index, isn_tensor *source) {
    isn_tensor *value = node->outputs[index];
    if (node->graph->status != ISONN_OK)
        return;
    if (!value->is_output) {
        isn_tensor_redirect_uses(value, source);
    } else {
        /* A graph keeps its output tensors, so some node must go on writing this one. */
        if (!source->producer || source->is_output ||
            source->producer->def->flags & ISN_OP_HAS_EFFECTS) {
            node->graph->insert_before = node;
            source = isn_emit(node->graph, ISN_OP_IDENTITY, NULL, &source, 1, NULL);
        }
        if (node->graph->status != ISONN_OK)
            return;
        hand_over(source, value);
    }
    isn_drop_if_unused(node);
}
