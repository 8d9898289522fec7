/* Shorthand for the rules. After a failure, tensors have an unknown rank. */
#include "ir/ops/index.h"
#include "ir/ops/unary.h"
#include "passes/permute.h"
#include "quantize/lower/lower.h"

isn_tensor *isn_again(const isn_node *node, const void *attrs, isn_tensor *const *inputs,
                      size_t input_count) {
    return isn_emit(node->graph, node->op, attrs, inputs, input_count,
                    isn_emit_tensor_like(node->graph, node->outputs[0]));
}

isn_tensor *isn_unary(isn_graph *graph, isn_op op, isn_tensor *x) {
    return isn_emit(graph, op, NULL, &x, 1, NULL);
}

isn_tensor *isn_binary(isn_graph *graph, isn_op op, isn_tensor *a, isn_tensor *b) {
    return isn_emit(graph, op, NULL, ISN_TENSORS(a, b), NULL);
}

isn_tensor *isn_scalar_like(isn_graph *graph, const isn_tensor *x, double value) {
    const isn_quant quant = x->quant;
    isn_tensor *scalar = isn_emit_scalar(graph, x->type, value);
    scalar->quant = quant;
    return scalar;
}

isn_tensor *isn_with_scalar(isn_graph *graph, isn_op op, isn_tensor *x, double value) {
    return isn_binary(graph, op, x, isn_scalar_like(graph, x, value));
}

isn_tensor *isn_clamped(isn_graph *graph, isn_tensor *x, float min, float max) {
    return isn_emit(graph, ISN_OP_CLAMP, &(isn_clamp_attrs){{min, max}}, &x, 1, NULL);
}

isn_tensor *isn_chosen(isn_graph *graph, isn_tensor *condition, isn_tensor *a, isn_tensor *b) {
    return isn_emit(graph, ISN_OP_SELECT, NULL, ISN_TENSORS(condition, a, b), NULL);
}

isn_tensor *isn_reshaped(isn_graph *graph, isn_tensor *x, isn_shape shape) {
    if (graph->status != ISONN_OK || isn_shape_equal(&x->shape, &shape))
        return x;
    return isn_emit_reshape(graph, x, isn_emit_integers(graph, shape.dim, (size_t)shape.rank),
                            NULL);
}

isn_tensor *isn_swapped(isn_graph *graph, isn_tensor *x, int axis) {
    const int last = x->shape.rank - 1;
    if (graph->status != ISONN_OK || axis == last)
        return x;
    isn_permutation order = isn_permutation_identity(x->shape.rank);
    order.axis[axis] = last;
    order.axis[last] = axis;
    return isn_emit_permuted(graph, x, order);
}

isn_tensor *isn_padded(isn_graph *graph, isn_tensor *x, const int64_t *amounts, isn_tensor *value) {
    if (graph->status != ISONN_OK)
        return x;
    isn_tensor *list = isn_emit_constant(graph, ISONN_INT64, ISN_SHAPE(x->shape.rank, 2), amounts);
    return isn_emit(graph, ISN_OP_PAD, NULL, ISN_TENSORS(x, list, value), NULL);
}

isn_tensor *isn_blank_positions(isn_graph *graph, int64_t count, int32_t **positions) {
    void *data;
    isn_tensor *list = isn_emit_blank_constant(graph, ISONN_INT32, ISN_SHAPE(count), &data);
    *positions = data;
    return list;
}

isn_tensor *isn_gathered(isn_graph *graph, isn_tensor *x, isn_tensor *positions, int axis) {
    return isn_emit(graph, ISN_OP_GATHER, &(isn_gather_attrs){axis}, ISN_TENSORS(x, positions),
                    NULL);
}
