#include "passes/permute.h"

#include "base/checked.h"
#include "base/limits.h"
#include "ir/list.h"
#include "ir/ops/index.h"
#include "ir/ops/normalize.h"
#include "ir/ops/reduce.h"
#include "ir/ops/reshape.h"
#include "ir/ops/resize.h"

/* SLICE and PAD gain their optional list of axes. */
#define AXES_INPUT 3
/* A prime that no product of known dimensions can equal, to stand for an open one. */
#define OPEN_DIMENSION ((int64_t)ISN_MAX_ELEMENTS)

isn_permutation isn_permutation_identity(int rank) {
    return (isn_permutation){rank, {0, 1, 2, 3, 4, 5, 6, 7}};
}

isn_permutation isn_permutation_inverse(isn_permutation order) {
    isn_permutation inverse = {order.rank};
    for (int axis = 0; axis < order.rank; axis++)
        inverse.axis[order.axis[axis]] = axis;
    return inverse;
}

isn_permutation isn_permutation_then(isn_permutation first, isn_permutation second) {
    for (int axis = 0; axis < second.rank; axis++)
        second.axis[axis] = first.axis[second.axis[axis]];
    return second;
}

bool isn_permutation_equal(isn_permutation a, isn_permutation b) {
    for (int axis = 0; axis < a.rank && a.rank == b.rank; axis++)
        if (a.axis[axis] != b.axis[axis])
            return false;
    return a.rank == b.rank;
}

isn_permutation isn_permutation_swap(int rank) {
    isn_permutation order = isn_permutation_identity(rank);
    order.axis[rank - 2] = rank - 1;
    order.axis[rank - 1] = rank - 2;
    return order;
}

isn_tensor *isn_emit_permuted_list(isn_graph *graph, isn_tensor *list, isn_permutation order,
                                   isn_tensor *output) {
    int64_t places[ISONN_MAX_RANK];
    for (int axis = 0; axis < order.rank; axis++)
        places[axis] = order.axis[axis];
    return isn_emit_gather(graph, list, isn_emit_integers(graph, places, (size_t)order.rank), 0,
                           output);
}

isn_tensor *isn_emit_permuted(isn_graph *graph, isn_tensor *x, isn_permutation order) {
    const isn_node *earlier = isn_producer(x, ISN_OP_TRANSPOSE);
    if (earlier && isn_node_keeps_encoding(earlier)) {
        order = isn_permutation_then(isn_transpose_permutation_of(earlier), order);
        x = earlier->inputs[0];
    }
    if (isn_permutation_equal(order, isn_permutation_identity(order.rank)))
        return x;
    const isn_node *fill = isn_producer(x, ISN_OP_BROADCAST);
    if (fill && fill->inputs[0]->shape.rank == 0 && fill->inputs[1]->shape.rank == 1)
        return isn_emit_fill(graph, fill->inputs[0],
                             isn_emit_permuted_list(graph, fill->inputs[1], order, NULL),
                             isn_emit_tensor_like(graph, x));
    return isn_emit_transpose(graph, x, order, NULL);
}

size_t isn_permutable_operands(const isn_node *node) {
    switch (node->op) {
    case ISN_OP_CONCAT: return node->input_count;
    case ISN_OP_IDENTITY:
    case ISN_OP_RESHAPE:
    case ISN_OP_SQUEEZE:
    case ISN_OP_UNSQUEEZE:
    case ISN_OP_SPLIT:
    case ISN_OP_SLICE:
    case ISN_OP_PAD:
    case ISN_OP_TILE:
    case ISN_OP_GATHER:
    case ISN_OP_LOOKUP:
    case ISN_OP_SUM:
    case ISN_OP_MEAN:
    case ISN_OP_REDUCE_MAX:
    case ISN_OP_REDUCE_MIN:
    case ISN_OP_ARG_MAX:
    case ISN_OP_ARG_MIN:
    case ISN_OP_SOFTMAX:
    case ISN_OP_LOG_SOFTMAX:
    case ISN_OP_RESIZE: return 1;
    default: return node->def->flags & ISN_OP_IS_ELEMENTWISE ? node->input_count : 0;
    }
}

static int map_axis(isn_permutation order, int64_t axis) {
    return order.axis[axis < 0 ? axis + order.rank : axis];
}

/* `order` once the axes in `dropped`, as the untransposed tensor counts them, are gone. */
static isn_permutation without_axes(isn_permutation order, unsigned dropped) {
    isn_permutation rest = {0};
    for (int i = 0; i < order.rank; i++) {
        const unsigned bit = 1U << order.axis[i];
        if (!(dropped & bit))
            rest.axis[rest.rank++] = order.axis[i] - __builtin_popcount(dropped & (bit - 1));
    }
    return rest;
}

/* Maps the known list of axes that is input `index`, or if it is absent the first `count` axes. */
static bool map_list(const isn_node *node, size_t index, int count, isn_permutation order,
                     isn_permuted_node *permuted, unsigned *mask) {
    const isn_tensor *given = isn_node_input(node, index);
    isn_list axes;
    if (isn_list_read(given, "", ISN_LIST_CAPACITY, &axes) != ISONN_OK || !axes.is_complete ||
        (!given && count == ISONN_UNKNOWN))
        return false;
    axes.count = given ? axes.count : count;
    for (int i = 0; i < axes.count; i++) {
        if (axes.value[i] < -order.rank || axes.value[i] >= order.rank)
            return false;
        axes.value[i] = map_axis(order, given ? axes.value[i] : i);
        *mask |= 1U << axes.value[i];
    }
    permuted->inputs[index] = isn_emit_integers(node->graph, axes.value, (size_t)axes.count);
    permuted->input_count = ISN_MAX(permuted->input_count, index + 1);
    return true;
}

static bool permute_dropping(const isn_node *node, isn_permutation order, bool keeps_axes,
                             isn_permuted_node *permuted) {
    unsigned axes = 0;
    if (!map_list(node, 1, node->op == ISN_OP_SQUEEZE ? ISONN_UNKNOWN : order.rank, order, permuted,
                  &axes))
        return false;
    permuted->result = without_axes(order, keeps_axes ? 0 : axes);
    return true;
}

/* The new axes keep their places, and the others are permuted around them. */
static bool permute_unsqueeze(const isn_node *node, isn_permutation order,
                              isn_permuted_node *permuted) {
    const int rank = node->outputs[0]->shape.rank;
    isn_list axes;
    if (isn_list_read(node->inputs[1], "", rank, &axes) != ISONN_OK || !axes.is_complete ||
        isn_list_resolve_axes(&axes, rank) != ISONN_OK)
        return false;
    unsigned added = 0;
    for (int i = 0; i < axes.count; i++)
        added |= 1U << axes.value[i];
    int places[ISONN_MAX_RANK], count = 0;
    for (int axis = 0; axis < rank; axis++)
        if (!(added >> axis & 1))
            places[count++] = axis;
    permuted->result = isn_permutation_identity(rank);
    for (int i = 0; i < count; i++)
        permuted->result.axis[places[i]] = places[order.axis[i]];
    return true;
}

static int64_t stand_in(int64_t dim) {
    return dim == ISONN_UNKNOWN ? OPEN_DIMENSION : dim;
}

/* Gives each axis of the result a key, which is its place in memory before the transpose. That
 * takes a reshape that splits axes, or merges only those that were neighbours. */
static bool find_places(const isn_shape *from, const isn_shape *to, isn_permutation order,
                        int keys[ISONN_MAX_RANK]) {
    unsigned units = 0;
    for (int axis = 0; axis < from->rank; axis++)
        units |= from->dim[axis] == 1 ? 1U << order.axis[axis] : 0;
    const isn_permutation sources = without_axes(order, units);
    int64_t left = 1, right = 1;
    int taken = 0, key = -1;
    for (int axis = 0, next = 0; axis < to->rank; axis++) {
        const bool starts_group = left == right && to->dim[axis] != 1;
        if (starts_group && taken < sources.rank)
            key = sources.axis[taken] * ISONN_MAX_RANK + axis;
        keys[axis] = key;
        right *= stand_in(to->dim[axis]);
        for (bool is_first = starts_group; left < right && next < from->rank; next++) {
            if (from->dim[next] == 1)
                continue;
            if (!is_first && sources.axis[taken] != sources.axis[taken - 1] + 1)
                return false;
            left *= stand_in(from->dim[next]);
            taken++;
            is_first = false;
        }
    }
    return left == right && taken == sources.rank;
}

bool isn_commute_reshape(const isn_shape *from, const isn_shape *to, isn_permutation order,
                         isn_shape *between, isn_permutation *result) {
    int keys[ISONN_MAX_RANK];
    if (!isn_shape_can_be_named(from) || !isn_shape_can_be_named(to) ||
        !find_places(from, to, order, keys))
        return false;
    *result = (isn_permutation){to->rank};
    *between = *to;
    for (int axis = 0; axis < to->rank; axis++) {
        int *place = &result->axis[axis];
        for (int other = 0; other < to->rank; other++)
            *place += keys[other] < keys[axis] || (keys[other] == keys[axis] && other < axis);
        between->dim[*place] = to->dim[axis];
    }
    return true;
}

static bool permute_reshape(const isn_node *node, isn_permutation order,
                            isn_permuted_node *permuted) {
    isn_shape shape;
    if (!isn_commute_reshape(&node->inputs[0]->shape, &node->outputs[0]->shape, order, &shape,
                             &permuted->result))
        return false;
    ((isn_reshape_attrs *)permuted->attrs)->zero_copies = false;
    permuted->inputs[1] = isn_emit_integers(node->graph, shape.dim, (size_t)shape.rank);
    return true;
}

static bool permute_gather(const isn_node *node, isn_permutation order,
                           isn_permuted_node *permuted) {
    isn_gather_attrs *attrs = permuted->attrs;
    const int rank = node->inputs[1]->shape.rank;
    attrs->axis = map_axis(order, attrs->axis);
    permuted->result = without_axes(order, rank == 0 ? 1U << attrs->axis : 0);
    return attrs->batch_axes == 0 && rank <= 1;
}

/* Both are fastest along the last axis, and TensorFlow Lite's integer forms know no other. */
static bool permute_softmax(const isn_node *node, isn_permutation order, isn_softmax_attrs *attrs) {
    const bool was_last = attrs->axis == -1 || attrs->axis == order.rank - 1;
    attrs->axis = map_axis(order, attrs->axis);
    const bool is_last = attrs->axis == order.rank - 1;
    return was_last == is_last || (is_last && (isn_type_is_float(node->inputs[0]->type) ||
                                               node->rounding == ISONN_ROUND_NEAREST_EVEN));
}

/* TensorFlow Lite's arithmetic holds only for the axes that it has. */
static bool permute_resize(const isn_node *node, isn_permutation order, isn_resize_attrs *attrs) {
    const int count = attrs->axis_count ? attrs->axis_count : order.rank;
    for (int i = 0; i < count; i++)
        attrs->axes[i] = map_axis(order, attrs->axis_count ? attrs->axes[i] : i);
    attrs->axis_count = count;
    return node->rounding == ISONN_ROUND_NEAREST_EVEN;
}

static bool permute_tile(const isn_node *node, isn_permutation order, isn_permuted_node *permuted) {
    if (node->inputs[1]->shape.rank != 1)
        return false;
    permuted->inputs[1] =
        isn_emit_permuted_list(node->graph, node->inputs[1], isn_permutation_inverse(order), NULL);
    return true;
}

static bool permute_parameters(const isn_node *node, isn_permutation order,
                               isn_permuted_node *permuted) {
    unsigned axes = 0;
    switch (node->op) {
    case ISN_OP_RESHAPE: return permute_reshape(node, order, permuted);
    case ISN_OP_SQUEEZE: return permute_dropping(node, order, false, permuted);
    case ISN_OP_UNSQUEEZE: return permute_unsqueeze(node, order, permuted);
    case ISN_OP_CONCAT:
    case ISN_OP_SPLIT:
        ((isn_join_attrs *)permuted->attrs)->axis = order.axis[isn_join_axis_of(node)];
        return true;
    case ISN_OP_SLICE: {
        const isn_shape *starts = &node->inputs[1]->shape;
        const int count = (int)isn_shape_product(starts, 0, starts->rank);
        return map_list(node, AXES_INPUT, count, order, permuted, &axes);
    }
    case ISN_OP_PAD: return map_list(node, AXES_INPUT, order.rank, order, permuted, &axes);
    case ISN_OP_TILE: return permute_tile(node, order, permuted);
    case ISN_OP_GATHER: return permute_gather(node, order, permuted);
    case ISN_OP_SUM:
    case ISN_OP_MEAN:
    case ISN_OP_REDUCE_MAX:
    case ISN_OP_REDUCE_MIN:
        return permute_dropping(node, order, ((const isn_reduce_attrs *)node->attrs)->keep_dims,
                                permuted);
    case ISN_OP_ARG_MAX:
    case ISN_OP_ARG_MIN:
        return permute_dropping(node, order, ((const isn_arg_attrs *)node->attrs)->keep_dims,
                                permuted);
    case ISN_OP_SOFTMAX:
    case ISN_OP_LOG_SOFTMAX: return permute_softmax(node, order, permuted->attrs);
    case ISN_OP_RESIZE: return permute_resize(node, order, permuted->attrs);
    default: return node->outputs[0]->shape.rank == order.rank;
    }
}

bool isn_permute_node(const isn_node *node, isn_permutation order, isn_permuted_node *permuted) {
    isn_region *region = &node->graph->region;
    const isn_attr_layout *layout = node->def->attrs;
    *permuted = (isn_permuted_node){
        layout ? isn_region_copy(region, node->attrs, layout->size) : NULL,
        ISN_REGION_NEW(region, isn_tensor *, ISN_MAX(node->input_count, AXES_INPUT + 1)),
        node->input_count, order};
    if (!permuted->inputs || (layout && !permuted->attrs)) {
        isn_graph_fail(node->graph, ISONN_ERROR_MEMORY);
        return false;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        permuted->inputs[i] = node->inputs[i];
        if (node->inputs[i] && node->inputs[i]->quant.count > 1)
            return false;
    }
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->quant.count > 1)
            return false;
    return permute_parameters(node, order, permuted);
}
