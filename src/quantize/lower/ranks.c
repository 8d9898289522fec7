/* Nodes with more axes than their builtin takes lose some, where neighbours can be taken as one. */
#include "formats/tflite/write.h"
#include "quantize/lower/lower.h"

#define MAX_OPERANDS 3

/* The operand's length along an axis of the result, to which it is broadcast. */
static int64_t length_at(const isn_tensor *x, const isn_shape *result, int axis) {
    const int own = axis - (result->rank - x->shape.rank);
    return own < 0 ? 1 : x->shape.dim[own];
}

/* Merges neighbours along which the same operands are broadcast, and drops axes of length 1. The
 * last `kept` axes stay as they are. */
static void merge_axes(const isn_node *node, int kept, isn_shape *shapes) {
    const isn_shape *result = &node->outputs[0]->shape;
    int previous = -1;
    for (int axis = 0; axis < result->rank; axis++) {
        const bool is_kept = axis >= result->rank - kept;
        if (result->dim[axis] == 1 && !is_kept)
            continue;
        int pattern = 0;
        for (size_t i = 0; i < node->input_count; i++)
            pattern |= (length_at(node->inputs[i], result, axis) == 1) << i;
        for (size_t i = 0; i < node->input_count; i++) {
            if (is_kept || pattern != previous)
                shapes[i].dim[shapes[i].rank++] = 1;
            shapes[i].dim[shapes[i].rank - 1] *= length_at(node->inputs[i], result, axis);
        }
        previous = pattern;
    }
}

isn_tensor *isn_rank_rule(isn_lowering *self, isn_node *node) {
    const isn_shape *result = &node->outputs[0]->shape;
    const int kept = node->op == ISN_OP_MATMUL ? 2 : node->op == ISN_OP_SOFTMAX;
    if (!(kept || node->def->flags & ISN_OP_IS_ELEMENTWISE) || node->input_count > MAX_OPERANDS ||
        result->rank <= isn_tflite_max_rank(node->op) || isn_tensor_elements(node->outputs[0]) == 0)
        return NULL;
    for (size_t i = 0; i < node->input_count; i++)
        if (!node->inputs[i] || node->inputs[i]->quant.count > 1 ||
            node->inputs[i]->shape.rank < kept)
            return NULL;
    isn_shape shapes[MAX_OPERANDS] = {{0}};
    merge_axes(node, kept, shapes);
    if (shapes[0].rank == result->rank)
        return NULL;
    isn_tensor *inputs[MAX_OPERANDS];
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = isn_reshaped(self->graph, node->inputs[i], shapes[i]);
    isn_tensor *y = isn_again(node, node->attrs, inputs, node->input_count);
    return isn_reshaped(self->graph, y, *result);
}
