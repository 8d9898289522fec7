/* Moves a CLAMP into the operator before it, where that gives the same bits. */
#include "base/checked.h"
#include "ir/ops/unary.h"
#include "passes/rewrite.h"

/* A float MINIMUM or MAXIMUM with a constant is a CLAMP too. */
static isn_node *as_clamp(isn_node *node) {
    if (node->op != ISN_OP_MINIMUM && node->op != ISN_OP_MAXIMUM)
        return node->op == ISN_OP_CLAMP ? node : NULL;
    const size_t side = node->inputs[0]->data != NULL;
    double limit;
    if (node->outputs[0]->type != ISONN_FLOAT32 ||
        !isn_scalar_value(node->inputs[1 - side], &limit) || isnan(limit))
        return NULL;
    isn_clamp_attrs attrs = {ISN_NO_CLAMP};
    *(node->op == ISN_OP_MINIMUM ? &attrs.clamp.max : &attrs.clamp.min) = (float)limit;
    return isn_try_replace(node, ISN_OP_CLAMP, &attrs, &node->inputs[side], 1);
}

/* Whether the producer, with `joint`, would give what the two nodes give for each byte. */
static bool keeps_bytes(const isn_node *node, const isn_node *producer, isn_clamp joint) {
    const isn_tensor *x = node->inputs[0];
    if (!isn_type_is_8bit(x->type) || x->quant.count != 1 || producer->op == ISN_OP_CLAMP)
        return false;
    const isn_int_range old = isn_clamp_quantized(*isn_node_clamp(producer), x, producer->rounding);
    const isn_int_range range = isn_clamp_quantized(joint, x, producer->rounding);
    uint8_t table[ISN_BYTE_TABLE_SIZE];
    isn_unary_byte_table(node, table);
    for (int64_t value = old.min; value <= old.max; value++)
        if (table[(uint8_t)value] != (uint8_t)isn_clamp_i64(value, range.min, range.max))
            return false;
    return true;
}

static void absorb(isn_node *node, void *context) {
    (void)context;
    node = as_clamp(node);
    if (!node || !isn_node_keeps_encoding(node))
        return;
    isn_tensor *x = node->inputs[0];
    const isn_node *producer = isn_tensor_sole_user(x) && !x->data ? x->producer : NULL;
    isn_clamp *first = producer && producer->output_count == 1 ? isn_node_clamp(producer) : NULL;
    if (!first)
        return;
    const isn_clamp *second = isn_node_clamp(node);
    const isn_clamp joint = {ISN_MAX(first->min, second->min), ISN_MIN(first->max, second->max)};
    if (joint.min > joint.max || (x->type != ISONN_FLOAT32 && !keeps_bytes(node, producer, joint)))
        return;
    *first = joint;
    isn_replace_output(node, 0, x);
}

isonn_status isn_absorb_clamps(isn_graph *graph) {
    return isn_rewrite_graph(graph, absorb, NULL);
}
