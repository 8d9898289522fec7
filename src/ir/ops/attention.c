#include "ir/ops/attention.h"

#include "base/error.h"
#include "ir/ops/groups.h"
#include "ir/ops/moved.h"

#include <math.h>

enum {
    BATCH,
    HEADS,
    ROWS,
    COLUMNS,
    RANK
};

/* Swaps between the stored order of axes and [batch, heads, rows, columns]. */
static isn_shape reorder(const isn_node *node, const isn_shape *shape) {
    if (!((const isn_attention_attrs *)node->attrs)->sequence_first)
        return *shape;
    return ISN_SHAPE(shape->dim[BATCH], shape->dim[ROWS], shape->dim[HEADS], shape->dim[COLUMNS]);
}

static isonn_status check_mask(const isn_node *node, const isn_shape *scores) {
    const isn_tensor *mask = node->inputs[3];
    if (mask->type != ISONN_BOOL)
        ISN_TRY(isn_check_moved_type(mask, "the mask", node->inputs[0]));
    bool fits = mask->shape.rank <= RANK;
    for (int back = 1; fits && back <= mask->shape.rank; back++)
        fits = isn_tensor_dim(mask, -back) == 1 ||
               isn_dim_compatible(isn_tensor_dim(mask, -back), scores->dim[RANK - back]);
    ISN_REQUIRE_VALID(fits, "a mask of shape %s does not broadcast to %s",
                      isn_shape_text(&mask->shape).text, isn_shape_text(scores).text);
    return ISONN_OK;
}

static isonn_status infer_attention(isn_node *node) {
    static const char *const roles[] = {"the query", "the key", "the value"};
    ISN_TRY(isn_require_kind(node->inputs[0], roles[0], ISN_FLOATS));
    ISN_TRY(isn_check_moved_type(node->outputs[0], "the output", node->inputs[0]));
    isn_shape shapes[3];
    for (size_t i = 0; i < 3; i++) {
        ISN_TRY(isn_check_moved_type(node->inputs[i], roles[i], node->inputs[0]));
        ISN_TRY(isn_check_shape_is(node->inputs[i], roles[i], isn_shape_unknown(RANK)));
        shapes[i] = reorder(node, &node->inputs[i]->shape);
    }
    const int64_t *q = shapes[0].dim, *k = shapes[1].dim, *v = shapes[2].dim;
    const bool heads_divide =
        q[HEADS] <= 0 || k[HEADS] < 0 || (k[HEADS] && q[HEADS] % k[HEADS] == 0);
    ISN_REQUIRE_VALID(
        heads_divide && isn_dim_compatible(q[COLUMNS], k[COLUMNS]) &&
            isn_dim_compatible(k[HEADS], v[HEADS]) && isn_dim_compatible(k[ROWS], v[ROWS]),
        "query %s, key %s and value %s do not suit each other",
        isn_shape_text(&node->inputs[0]->shape).text, isn_shape_text(&node->inputs[1]->shape).text,
        isn_shape_text(&node->inputs[2]->shape).text);
    isn_shape batch = ISN_SHAPE(1);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->shape.rank == RANK)
            ISN_TRY(
                isn_shape_broadcast(&batch, &ISN_SHAPE(node->inputs[i]->shape.dim[BATCH]), &batch));
    const int64_t entries = batch.dim[0];
    if (isn_node_input(node, 3))
        ISN_TRY(check_mask(node, &ISN_SHAPE(entries, q[HEADS], q[ROWS], k[ROWS])));
    node->outputs[0]->shape = reorder(node, &ISN_SHAPE(entries, q[HEADS], q[ROWS], v[COLUMNS]));
    return ISONN_OK;
}

static isn_attention_strides strides_of(const isn_shape *shape, bool is_swapped) {
    size_t own[ISONN_MAX_RANK], steps[RANK] = {0};
    isn_shape_strides(shape, own);
    for (int axis = 0; axis < shape->rank; axis++)
        steps[RANK - shape->rank + axis] = shape->dim[axis] == 1 ? 0 : own[axis];
    return (isn_attention_strides){steps[BATCH], steps[is_swapped ? ROWS : HEADS],
                                   steps[is_swapped ? HEADS : ROWS], steps[COLUMNS]};
}

static isn_attention_strides operand_strides(const isn_node *node, const isn_tensor *operand) {
    isn_attention_strides strides =
        strides_of(&operand->shape, ((const isn_attention_attrs *)node->attrs)->sequence_first);
    strides.column = 1;
    return strides;
}

isn_attention_geometry isn_attention_geometry_of(const isn_node *node) {
    const float scale = ((const isn_attention_attrs *)node->attrs)->scale;
    const isn_shape q = reorder(node, &node->inputs[0]->shape);
    const isn_shape v = reorder(node, &node->inputs[2]->shape);
    const isn_tensor *mask = isn_node_input(node, 3);
    return (isn_attention_geometry){
        .batch = (size_t)node->outputs[0]->shape.dim[BATCH],
        .heads = (size_t)q.dim[HEADS],
        .key_heads = (size_t)v.dim[HEADS],
        .queries = (size_t)q.dim[ROWS],
        .keys = (size_t)v.dim[ROWS],
        .depth = (size_t)q.dim[COLUMNS],
        .value_depth = (size_t)v.dim[COLUMNS],
        .scale = scale != 0 || q.dim[COLUMNS] == 0 ? scale : 1 / sqrtf((float)q.dim[COLUMNS]),
        .q = operand_strides(node, node->inputs[0]),
        .k = operand_strides(node, node->inputs[1]),
        .v = operand_strides(node, node->inputs[2]),
        .y = operand_strides(node, node->outputs[0]),
        .mask = mask ? strides_of(&mask->shape, false) : (isn_attention_strides){0}};
}

static const isn_attr_layout attention_attrs = {
    sizeof(isn_attention_attrs), &(const isn_attention_attrs){0},
    (const isn_attr_field[]){ISN_FLOAT_FIELD(isn_attention_attrs, scale),
                             ISN_INT_FIELD(isn_attention_attrs, causal),
                             ISN_INT_FIELD(isn_attention_attrs, sequence_first),
                             {0}}};

const isn_op_def isn_attention_ops[] = {
    {ISN_OP_ATTENTION, "ATTENTION", 3, 4, 1, 1, &attention_attrs, infer_attention},
    {0},
};
