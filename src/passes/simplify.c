/* Removes nodes that change nothing, joins chains of views, and settles dimensions that are known
 * although their shape is open. */
#include "ir/list.h"
#include "passes/rewrite.h"

static bool settle_known_integers(isn_node *node) {
    isn_tensor *y = node->outputs[0];
    if (node->output_count != 1 || y->data || !isn_type_is_integer(y->type) ||
        !isn_shape_is_static(&y->shape) || isn_tensor_elements(y) > ISN_LIST_CAPACITY)
        return false;
    isn_list list;
    if (isn_list_read(y, "", ISN_LIST_CAPACITY, &list) != ISONN_OK || !list.is_complete ||
        list.count == 0)
        return false;
    void *data;
    isn_tensor *constant = isn_emit_blank_constant(node->graph, y->type, y->shape, &data);
    for (int i = 0; data && i < list.count; i++)
        isn_store_integer(y->type, data, (size_t)i, list.value[i]);
    isn_replace_output(node, 0, constant);
    return true;
}

static bool is_filled_with(const isn_tensor *tensor, double value) {
    double own;
    return isn_scalar_value(tensor, &own) && own == value;
}

static bool pads_nothing(const isn_node *node) {
    const isn_tensor *amounts = node->inputs[1];
    for (size_t i = 0; amounts->data && i < isn_tensor_elements(amounts); i++)
        if (isn_load_integer(amounts->type, amounts->data, i) != 0)
            return false;
    return amounts->data != NULL;
}

static bool slices_forward(const isn_node *node) {
    const isn_slice_geometry slice = isn_slice_geometry_of(node);
    for (int axis = 0; axis < node->inputs[0]->shape.rank; axis++)
        if (slice.step[axis] != 1)
            return false;
    return true;
}

static bool returns_its_input(const isn_node *node) {
    const isn_shape *x = &node->inputs[0]->shape;
    if (!isn_tensor_same_encoding(node->inputs[0], node->outputs[0]) ||
        !isn_shape_equal(x, &node->outputs[0]->shape) || isn_node_clamps(node))
        return false;
    if (node->def->flags & ISN_OP_IS_VIEW)
        return node->op != ISN_OP_RESHAPE || isn_shape_can_be_named(x) || isn_shape_is_static(x);
    switch (node->op) {
    case ISN_OP_CAST: return true;
    case ISN_OP_CLAMP: return isn_type_is_float(node->inputs[0]->type);
    case ISN_OP_CONCAT: return node->input_count == 1;
    case ISN_OP_SPLIT: return node->output_count == 1;
    case ISN_OP_PAD: return pads_nothing(node);
    case ISN_OP_TILE:
    case ISN_OP_BROADCAST: return isn_shape_is_static(x);
    case ISN_OP_SLICE: return isn_shape_is_static(x) && slices_forward(node);
    case ISN_OP_SUB: return is_filled_with(node->inputs[1], 0);
    case ISN_OP_MUL:
    case ISN_OP_DIV: return is_filled_with(node->inputs[1], 1);
    default: return false;
    }
}

/* Views of views read the first one's input, through a constant shape where there is one. */
static isn_node *shorten_view(isn_node *node) {
    isn_tensor *x = node->inputs[0];
    const isn_shape *shape = &node->outputs[0]->shape;
    if (isn_producer(x, ISN_OP_IDENTITY)) {
        x = x->producer->inputs[0];
        isn_change_input(node, 0, x);
    }
    const bool follows_view = x->producer && x->producer->def->flags & ISN_OP_IS_VIEW;
    const bool computes_shape = node->op == ISN_OP_RESHAPE && !node->inputs[1]->data;
    if (!(follows_view || computes_shape) || !isn_shape_can_be_named(shape))
        return node;
    isn_tensor *dims = isn_emit_integers(node->graph, shape->dim, (size_t)shape->rank);
    isn_node *direct = isn_try_replace(
        node, ISN_OP_RESHAPE, NULL, ISN_TENSORS(follows_view ? x->producer->inputs[0] : x, dims));
    return direct ? direct : node;
}

static void simplify(isn_node *node, void *context) {
    (void)context;
    if (!isn_node_input(node, 0) || settle_known_integers(node))
        return;
    if (node->def->flags & ISN_OP_IS_VIEW)
        node = shorten_view(node);
    if (returns_its_input(node))
        isn_replace_output(node, 0, node->inputs[0]);
}

isonn_status isn_simplify(isn_graph *graph) {
    return isn_rewrite_graph(graph, simplify, NULL);
}
