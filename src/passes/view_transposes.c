/* A TRANSPOSE that moves only axes of length 1 leaves the bytes as they are, and becomes a view. */
#include "passes/rewrite.h"

static size_t list_unit_axes(const isn_shape *shape, int64_t axes[ISONN_MAX_RANK]) {
    size_t count = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dim[axis] == 1)
            axes[count++] = axis;
    return count;
}

static void view(isn_node *node, void *context) {
    (void)context;
    if (node->op != ISN_OP_TRANSPOSE || !isn_node_keeps_encoding(node))
        return;
    isn_graph *graph = node->graph;
    isn_tensor *x = node->inputs[0];
    const isn_permutation order = isn_transpose_permutation_of(node);
    isn_shape moved = {order.rank};
    for (int axis = 0, previous = -1; axis < order.rank; axis++) {
        moved.dim[axis] = x->shape.dim[order.axis[axis]];
        if (moved.dim[axis] != 1 && order.axis[axis] < previous)
            return;
        previous = moved.dim[axis] != 1 ? order.axis[axis] : previous;
    }
    int64_t axes[ISONN_MAX_RANK];
    isn_tensor *dropped = isn_emit_integers(graph, axes, list_unit_axes(&x->shape, axes));
    isn_tensor *added = isn_emit_integers(graph, axes, list_unit_axes(&moved, axes));
    x = isn_emit(graph, ISN_OP_SQUEEZE, NULL, ISN_TENSORS(x, dropped), NULL);
    isn_try_replace(node, ISN_OP_UNSQUEEZE, NULL, ISN_TENSORS(x, added));
}

isonn_status isn_view_transposes(isn_graph *graph) {
    return isn_rewrite_graph(graph, view, NULL);
}
