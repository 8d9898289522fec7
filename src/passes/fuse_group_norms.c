/* PyTorch exports a group norm as an instance norm of its input reshaped to [batch, groups, rest].
 * As one INSTANCE_NORM with groups, it lets the channels stay last. */
#include "ir/ops/normalize.h"
#include "ir/ops/reshape.h"
#include "passes/permute.h"

static isn_tensor *unswapped(const isn_tensor *x) {
    const isn_node *node = isn_private_producer(x, ISN_OP_TRANSPOSE);
    return node && isn_permutation_equal(isn_transpose_permutation_of(node),
                                         isn_permutation_swap(3))
               ? node->inputs[0]
               : NULL;
}

static bool keeps_batch(const isn_node *reshape) {
    const isn_tensor *dims = reshape->inputs[1];
    const int64_t batch = reshape->inputs[0]->shape.dim[0];
    if (batch != ISONN_UNKNOWN)
        return reshape->outputs[0]->shape.dim[0] == batch;
    return dims->data && isn_tensor_elements(dims) > 0 &&
           isn_load_integer(dims->type, dims->data, 0) == 0 &&
           ((const isn_reshape_attrs *)reshape->attrs)->zero_copies;
}

static void fuse(isn_node *node, void *context) {
    (void)context;
    isn_graph *graph = node->graph;
    const isn_node *norm =
        node->op == ISN_OP_RESHAPE
            ? isn_private_producer(unswapped(node->inputs[0]), ISN_OP_INSTANCE_NORM)
            : NULL;
    const isn_node *split =
        norm ? isn_private_producer(unswapped(norm->inputs[0]), ISN_OP_RESHAPE) : NULL;
    if (!split || node->outputs[0]->type != ISONN_FLOAT32)
        return;
    isn_tensor *x = split->inputs[0];
    isn_instance_norm_attrs attrs = *(const isn_instance_norm_attrs *)norm->attrs;
    const int64_t groups = split->outputs[0]->shape.dim[1];
    const isn_node *shape = isn_producer(node->inputs[1], ISN_OP_SHAPE);
    const bool restores =
        (shape && shape->inputs[0] == x) ||
        (isn_shape_can_be_named(&x->shape) && isn_shape_equal(&x->shape, &node->outputs[0]->shape));
    if (!restores || x->shape.rank < 3 || !keeps_batch(split) || attrs.groups != 0 || groups <= 0 ||
        x->shape.dim[1] <= 0 || x->shape.dim[1] % groups != 0)
        return;
    attrs.groups = (int32_t)groups;
    isn_permutation order = {x->shape.rank};
    for (int axis = 1; axis < order.rank; axis++)
        order.axis[axis] = axis + 1 < order.rank ? axis + 1 : 1;
    graph->origin = norm->origin;
    isn_tensor *y = isn_emit_transpose(graph, x, order, NULL);
    y = isn_emit(graph, ISN_OP_INSTANCE_NORM, &attrs,
                 ISN_TENSORS(y, isn_node_input(norm, 1), isn_node_input(norm, 2)), NULL);
    isn_replace_output(node, 0, isn_emit_transpose(graph, y, isn_permutation_inverse(order), NULL));
}

isonn_status isn_fuse_group_norms(isn_graph *graph) {
    return isn_rewrite_graph(graph, fuse, NULL);
}
