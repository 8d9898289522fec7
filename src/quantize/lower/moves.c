/* Operators that move data. Every rule here is exact, for any type. */
#include "base/checked.h"
#include "ir/ops/convert.h"
#include "ir/ops/index.h"
#include "ir/ops/move.h"
#include "passes/permute.h"
#include "quantize/lower/lower.h"

/* What both the reference kernels and TensorFlow Lite Micro's take. */
#define MAX_TRANSPOSED_RANK 5
#define MAX_JOINED 10

/* Drops the axes of length 1, and merges those that stay neighbours. */
static isn_permutation merge_axes(isn_permutation order, isn_shape *shape) {
    const isn_permutation places = isn_permutation_inverse(order);
    isn_shape merged = {0};
    int group[ISONN_MAX_RANK];
    for (int axis = 0, previous = -1; axis < shape->rank; axis++) {
        group[axis] = -1;
        if (shape->dim[axis] == 1)
            continue;
        bool follows = previous >= 0 && places.axis[axis] > places.axis[previous];
        for (int place = follows ? places.axis[previous] + 1 : 0;
             follows && place < places.axis[axis]; place++)
            follows = shape->dim[order.axis[place]] == 1;
        if (!follows) {
            group[axis] = merged.rank;
            merged.dim[merged.rank++] = 1;
        }
        merged.dim[merged.rank - 1] *= shape->dim[axis];
        previous = axis;
    }
    isn_permutation result = {0};
    for (int place = 0; place < order.rank; place++)
        if (group[order.axis[place]] >= 0)
            result.axis[result.rank++] = group[order.axis[place]];
    *shape = merged;
    return result;
}

isn_tensor *isn_transpose_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    isn_shape shape = node->inputs[0]->shape;
    if (shape.rank <= MAX_TRANSPOSED_RANK)
        return NULL;
    const isn_permutation order = merge_axes(isn_transpose_permutation_of(node), &shape);
    isn_tensor *x = isn_reshaped(graph, node->inputs[0], shape);
    if (order.rank > MAX_TRANSPOSED_RANK) {
        /* Moving the first misplaced axis alone has rank 4, once merged. */
        isn_permutation first = isn_permutation_identity(order.rank);
        int place = 0;
        while (order.axis[place] == place)
            place++;
        for (int i = order.axis[place]; i > place; i--)
            first.axis[i] = i - 1;
        first.axis[place] = order.axis[place];
        x = isn_emit_transpose(graph, x, first, NULL);
        x = isn_emit_transpose(graph, x,
                               isn_permutation_then(isn_permutation_inverse(first), order), NULL);
    } else if (order.rank > 1) {
        x = isn_emit_transpose(graph, x, order, NULL);
    }
    return isn_reshaped(graph, x, node->outputs[0]->shape);
}

isn_tensor *isn_concat_rule(isn_lowering *self, isn_node *node) {
    if (node->input_count <= MAX_JOINED)
        return NULL;
    isn_tensor *parts[MAX_JOINED];
    const size_t share = isn_divide_up(node->input_count, MAX_JOINED);
    size_t count = 0;
    for (size_t first = 0; first < node->input_count; first += share)
        parts[count++] = isn_again(node, node->attrs, node->inputs + first,
                                   ISN_MIN(share, node->input_count - first));
    (void)self;
    return isn_again(node, node->attrs, parts, count);
}

/* The builtin takes no booleans. */
isn_tensor *isn_split_rule(isn_lowering *self, isn_node *node) {
    isn_tensor *x = node->inputs[0];
    if (x->type != ISONN_BOOL)
        return NULL;
    const int axis = isn_join_axis_of(node);
    int64_t end = x->shape.dim[axis];
    for (size_t i = node->output_count; i-- > 1;) {
        const int64_t start = end - node->outputs[i]->shape.dim[axis];
        isn_set_result(node, i, isn_emit_slice(self->graph, x, axis, start, end, NULL));
        end = start;
        if (!node->inputs[0])
            return NULL;
    }
    return isn_emit_slice(self->graph, x, axis, 0, end, NULL);
}

/* The reference kernels have no TILE for int8. */
isn_tensor *isn_tile_rule(isn_lowering *self, isn_node *node) {
    isn_tensor *x = node->inputs[0];
    const isn_shape from = x->shape, *to = &node->outputs[0]->shape;
    if (isn_tensor_elements(node->outputs[0]) == 0)
        return NULL;
    for (int axis = 0; axis < from.rank; axis++) {
        if (from.dim[axis] == to->dim[axis])
            continue;
        int32_t *positions;
        isn_tensor *list = isn_blank_positions(self->graph, to->dim[axis], &positions);
        for (int64_t i = 0; positions && i < to->dim[axis]; i++)
            positions[i] = (int32_t)(i % from.dim[axis]);
        x = isn_gathered(self->graph, x, list, axis);
    }
    return x;
}

static bool is_builtin_pad(isn_pad_mode mode, const isn_pad_geometry *pad, const isn_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t widest = ISN_MAX(pad->before[axis], pad->after[axis]);
        if (pad->before[axis] < 0 || pad->after[axis] < 0 ||
            (mode != ISN_PAD_CONSTANT && widest > shape->dim[axis] - (mode == ISN_PAD_REFLECT)))
            return false;
    }
    return mode == ISN_PAD_CONSTANT || mode == ISN_PAD_REFLECT || mode == ISN_PAD_SYMMETRIC;
}

isn_tensor *isn_pad_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    const isn_pad_mode mode = ((const isn_pad_attrs *)node->attrs)->mode;
    const isn_pad_geometry pad = isn_pad_geometry_of(node);
    isn_tensor *x = node->inputs[0];
    const isn_shape from = x->shape;
    if (is_builtin_pad(mode, &pad, &from))
        return NULL;
    int64_t amounts[2 * ISONN_MAX_RANK] = {0};
    for (int axis = 0; axis < from.rank; axis++) {
        const int64_t before = pad.before[axis], after = pad.after[axis];
        const int64_t length = node->outputs[0]->shape.dim[axis];
        if (mode == ISN_PAD_CONSTANT) {
            /* A crop may reach past x, into the other side's padding. */
            const int64_t start = ISN_MAX(-before, 0);
            const int64_t kept = ISN_MAX(from.dim[axis] - start + ISN_MIN(after, 0), 0);
            amounts[2 * (size_t)axis] = isn_clamp_i64(before, 0, length);
            amounts[2 * (size_t)axis + 1] = length - kept - amounts[2 * (size_t)axis];
            if (before < 0 || after < 0)
                x = isn_emit_slice(graph, x, axis, start, start + kept, NULL);
        } else if (before || after) {
            int32_t *positions;
            isn_tensor *list = isn_blank_positions(graph, length, &positions);
            for (int64_t i = 0; positions && i < length; i++)
                positions[i] = (int32_t)isn_pad_source(mode, i, from.dim[axis], before, after);
            x = isn_gathered(graph, x, list, axis);
        }
    }
    return mode == ISN_PAD_CONSTANT ? isn_padded(graph, x, amounts, isn_node_input(node, 2)) : x;
}

/* 0, 1, 2 ... from `first` on, in x's shape. */
static isn_tensor *numbered(isn_graph *graph, const isn_tensor *x, size_t first) {
    const size_t count = isn_tensor_elements(x);
    int32_t *positions;
    isn_tensor *list = isn_blank_positions(graph, (int64_t)count, &positions);
    for (size_t i = 0; positions && i < count; i++)
        positions[i] = (int32_t)(first + i);
    return isn_reshaped(graph, list, x->shape);
}

/* Moves positions in place of values, and gathers by the result. With constant indices, that folds.
 */
isn_tensor *isn_by_positions_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    const bool scatters = node->op == ISN_OP_SCATTER_ND || node->op == ISN_OP_SCATTER_ELEMENTS;
    const size_t updates = scatters ? 2 : node->op == ISN_OP_UPDATE_SLICE;
    isn_tensor *x = node->inputs[0];
    isn_tensor *inputs[] = {x, node->inputs[1], isn_node_input(node, 2)};
    if (!node->inputs[updates == 1 ? 2 : 1]->data ||
        (scatters && ((const isn_scatter_attrs *)node->attrs)->reduction != ISN_SCATTER_REPLACE))
        return NULL;
    isn_tensor *values = isn_reshaped(graph, x, ISN_SHAPE(-1));
    inputs[0] = numbered(graph, x, 0);
    if (updates) {
        isn_tensor *more = isn_reshaped(graph, inputs[updates], ISN_SHAPE(-1));
        values = isn_emit_concat(graph, ISN_TENSORS(values, more), 0, NULL);
        inputs[updates] = numbered(graph, node->inputs[updates], isn_tensor_elements(x));
    }
    return isn_gathered(graph, values,
                        isn_emit(graph, node->op, node->attrs, inputs, node->input_count, NULL), 0);
}

/* Each element's place in x, but for what its index adds. */
static isn_tensor *element_offsets(const isn_node *node, int axis, const size_t *strides) {
    const isn_shape *shape = &node->inputs[1]->shape;
    void *data;
    isn_tensor *offsets = isn_emit_blank_constant(node->graph, ISONN_INT32, *shape, &data);
    for (size_t i = 0; data && i < isn_tensor_elements(offsets); i++) {
        size_t rest = i, offset = 0;
        for (int k = shape->rank; k-- > 0; rest /= (size_t)shape->dim[k])
            offset += k == axis ? 0 : rest % (size_t)shape->dim[k] * strides[k];
        ((int32_t *)data)[i] = (int32_t)offset;
    }
    return offsets;
}

/* The reference kernels misread the nibbles of a table. */
static isn_tensor *gathered_from_bytes(const isn_node *node) {
    const isn_tensor *nibbles = node->inputs[0];
    void *data;
    isn_tensor *table = isn_emit_blank_constant(node->graph, ISONN_INT8, nibbles->shape, &data);
    table->name = nibbles->name;
    table->quant = nibbles->quant;
    for (size_t i = 0; data && i < isn_tensor_elements(table); i++)
        ((int8_t *)data)[i] = (int8_t)isn_load_integer(ISONN_INT4, nibbles->data, i);
    return isn_emit(node->graph, node->op, node->attrs, ISN_TENSORS(table, node->inputs[1]), NULL);
}

isn_tensor *isn_gather_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    isn_gather_attrs attrs = *(const isn_gather_attrs *)node->attrs;
    isn_tensor *x = node->inputs[0], *indices = node->inputs[1];
    if (x->type == ISONN_INT4 && x->data && !node->outputs[0]->is_output)
        return gathered_from_bytes(node);
    /* TensorFlow Lite Micro takes only int32 indices, and casts no int64. */
    const bool keeps_indices =
        indices->type == ISONN_INT32 || (indices->type == ISONN_INT64 && !indices->data);
    if (keeps_indices && !attrs.wrap_negative && node->op != ISN_OP_GATHER_ELEMENTS)
        return NULL;
    const int axis = attrs.axis < 0 ? attrs.axis + x->shape.rank : attrs.axis;
    indices = isn_emit_cast(graph, indices, ISONN_INT32);
    if (attrs.wrap_negative) {
        isn_tensor *lengths =
            node->op == ISN_OP_GATHER_ND
                ? isn_emit_cast(graph,
                                isn_emit_integers(graph, x->shape.dim + attrs.batch_axes,
                                                  (size_t)isn_tensor_dim(node->inputs[1], -1)),
                                ISONN_INT32)
                : isn_emit_scalar(graph, ISONN_INT32, (double)x->shape.dim[axis]);
        isn_tensor *is_negative = isn_with_scalar(graph, ISN_OP_LESS, indices, 0);
        isn_tensor *turns =
            isn_binary(graph, ISN_OP_MUL, isn_emit_cast(graph, is_negative, ISONN_INT32), lengths);
        indices = isn_binary(graph, ISN_OP_ADD, indices, turns);
    }
    attrs.wrap_negative = false;
    if (node->op != ISN_OP_GATHER_ELEMENTS)
        return isn_again(node, &attrs, ISN_TENSORS(x, indices));
    size_t strides[ISONN_MAX_RANK];
    isn_shape_strides(&x->shape, strides);
    indices = isn_with_scalar(graph, ISN_OP_MUL, indices, (double)strides[axis]);
    indices = isn_binary(graph, ISN_OP_ADD, indices, element_offsets(node, axis, strides));
    return isn_gathered(graph, isn_reshaped(graph, x, ISN_SHAPE(-1)), indices, 0);
}
