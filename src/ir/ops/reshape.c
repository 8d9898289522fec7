#include "ir/ops/reshape.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "ir/list.h"
#include "ir/ops/groups.h"
#include "ir/ops/moved.h"

#include <inttypes.h>
#include <math.h>

static isonn_status check_view(const isn_node *node) {
    return isn_check_moved_type(node->outputs[0], "the output", node->inputs[0]);
}

static isonn_status infer_identity(isn_node *node) {
    node->outputs[0]->shape = node->inputs[0]->shape;
    return check_view(node);
}

/* Fills in the free dimension (-1: there is none), or checks that the counts of elements agree.
 * Axes that both shapes share are left out, since they may be open. */
static isonn_status balance_reshape(const isn_shape *from, isn_shape *to, int free_axis,
                                    unsigned copied_axes) {
    isn_shape given = *from, wanted = *to;
    for (int axis = 0; axis < to->rank; axis++)
        if (copied_axes >> axis & 1 && from->rank > axis && (free_axis >= 0 || to->dim[axis] != 0))
            given.dim[axis] = wanted.dim[axis] = 1;
    if (free_axis >= 0)
        wanted.dim[free_axis] = 1;
    const int64_t elements = isn_shape_product(&given, 0, given.rank);
    const int64_t fixed = isn_shape_product(&wanted, 0, wanted.rank);
    if (elements == ISONN_UNKNOWN || fixed == ISONN_UNKNOWN)
        return ISONN_OK;
    if (free_axis >= 0 && fixed == 0 && elements == 0) {
        /* Any length would do, and TensorFlow takes the one that balances the other axes. */
        int64_t available = 1, taken = 1;
        for (int axis = 0; axis < given.rank; axis++)
            available *= ISN_MAX(given.dim[axis], 1);
        for (int axis = 0; axis < wanted.rank; axis++)
            taken *= ISN_MAX(wanted.dim[axis], 1);
        to->dim[free_axis] = available / taken;
        return ISONN_OK;
    }
    ISN_REQUIRE_VALID(free_axis >= 0 ? fixed > 0 && elements % fixed == 0 : elements == fixed,
                      "shape %s cannot become %s", isn_shape_text(from).text,
                      isn_shape_text(to).text);
    if (free_axis >= 0)
        to->dim[free_axis] = elements / fixed;
    return ISONN_OK;
}

static isonn_status infer_reshape(isn_node *node) {
    const isn_reshape_attrs *attrs = node->attrs;
    const isn_shape *from = &node->inputs[0]->shape;
    ISN_TRY(check_view(node));
    isn_list list;
    ISN_TRY(isn_list_read(node->inputs[1], "the shape", ISONN_MAX_RANK, &list));
    isn_shape to = isn_shape_unknown(list.count);
    int free_axis = -1;
    unsigned copied_axes = 0;
    for (int axis = 0; axis < list.count; axis++) {
        const int64_t dim = list.value[axis];
        if (!list.is_known[axis])
            continue;
        ISN_REQUIRE_VALID(dim >= -1, "the shape has the dimension %" PRId64, dim);
        ISN_REQUIRE_VALID(dim >= 0 || free_axis < 0, "the shape has more than one -1");
        free_axis = dim < 0 ? axis : free_axis;
        to.dim[axis] = dim;
        if (dim == 0 && attrs->zero_copies) {
            ISN_REQUIRE_VALID(axis < from->rank || from->rank == ISONN_UNKNOWN,
                              "the shape copies axis %d, but the input has rank %d", axis,
                              from->rank);
            to.dim[axis] = axis < from->rank ? from->dim[axis] : ISONN_UNKNOWN;
            copied_axes |= 1U << axis;
        }
    }
    ISN_TRY(isn_shape_check(&to));
    ISN_TRY(balance_reshape(from, &to, free_axis, copied_axes));
    node->outputs[0]->shape = to;
    return ISONN_OK;
}

static unsigned axis_mask(const isn_list *axes) {
    unsigned mask = 0;
    for (int i = 0; i < axes->count; i++)
        mask |= 1U << axes->value[i];
    return mask;
}

static isonn_status infer_squeeze(isn_node *node) {
    const isn_shape *from = &node->inputs[0]->shape;
    isn_shape *to = &node->outputs[0]->shape;
    const bool drops_all = !isn_node_input(node, 1);
    ISN_TRY(check_view(node));
    isn_list axes;
    ISN_TRY(isn_list_read(isn_node_input(node, 1), "the list of axes", from->rank, &axes));
    if (axes.count == ISONN_UNKNOWN || (drops_all && !isn_shape_is_static(from)))
        return ISONN_OK;
    if (!axes.is_complete) {
        *to = isn_shape_unknown(from->rank - axes.count);
        return ISONN_OK;
    }
    ISN_TRY(isn_list_resolve_axes(&axes, from->rank));
    to->rank = 0;
    for (int axis = 0; axis < from->rank; axis++) {
        const bool is_dropped = drops_all ? from->dim[axis] == 1 : axis_mask(&axes) >> axis & 1;
        ISN_REQUIRE_VALID(!is_dropped || isn_dim_compatible(from->dim[axis], 1),
                          "axis %d of shape %s does not have length 1", axis,
                          isn_shape_text(from).text);
        if (!is_dropped)
            to->dim[to->rank++] = from->dim[axis];
    }
    return ISONN_OK;
}

static isonn_status infer_unsqueeze(isn_node *node) {
    const isn_shape *from = &node->inputs[0]->shape;
    isn_shape *to = &node->outputs[0]->shape;
    ISN_TRY(check_view(node));
    isn_list axes;
    ISN_TRY(isn_list_read(node->inputs[1], "the list of axes", ISONN_MAX_RANK, &axes));
    if (axes.count == ISONN_UNKNOWN)
        return ISONN_OK;
    const int rank = from->rank + axes.count;
    ISN_REQUIRE(rank <= ISONN_MAX_RANK, ISONN_ERROR_LIMIT, "rank %d is past the limit of %d", rank,
                ISONN_MAX_RANK);
    *to = isn_shape_unknown(rank);
    if (!axes.is_complete)
        return ISONN_OK;
    ISN_TRY(isn_list_resolve_axes(&axes, rank));
    for (int axis = 0, next = 0; axis < rank; axis++)
        to->dim[axis] = axis_mask(&axes) >> axis & 1 ? 1 : from->dim[next++];
    return ISONN_OK;
}

static void default_shape_type(isn_node *node) {
    isn_default_output_type(node, 0, ISONN_INT64);
}

static isonn_status infer_shape(isn_node *node) {
    isn_tensor *y = node->outputs[0];
    ISN_REQUIRE_VALID(y->type == ISONN_INT32 || y->type == ISONN_INT64,
                      "the output must be int32 or int64, not %s", isn_type_name(y->type));
    y->shape = ISN_SHAPE(node->inputs[0]->shape.rank);
    return ISONN_OK;
}

static double integer_range_count(int64_t start, int64_t limit, int64_t delta) {
    if (delta > 0 ? limit <= start : limit >= start)
        return 0;
    const uint64_t span =
        delta > 0 ? (uint64_t)limit - (uint64_t)start : (uint64_t)start - (uint64_t)limit;
    const uint64_t count = (span - 1) / (delta > 0 ? (uint64_t)delta : -(uint64_t)delta) + 1;
    return (double)count;
}

static double range_count(const isn_node *node) {
    const isonn_type type = node->inputs[0]->type;
    const void *start = node->inputs[0]->data, *limit = node->inputs[1]->data;
    const void *delta = node->inputs[2]->data;
    if (isn_type_is_integer(type))
        return integer_range_count(isn_load_integer(type, start, 0),
                                   isn_load_integer(type, limit, 0),
                                   isn_load_integer(type, delta, 0));
    const double span = isn_load_real(type, limit, 0) - isn_load_real(type, start, 0);
    const double step = isn_load_real(type, delta, 0);
    if (type != ISONN_FLOAT32)
        return ceil(span / step);
    /* TensorFlow Lite divides in float32 and ONNX in double, which can differ by one value. */
    return node->rounding == ISONN_ROUND_DOUBLE ? ceilf((float)span / (float)step)
                                                : ceil((float)span / step);
}

static isonn_status infer_range(isn_node *node) {
    static const char *const roles[] = {"the start", "the limit", "the delta"};
    const isn_tensor *start = node->inputs[0], *delta = node->inputs[2];
    ISN_REQUIRE_SUPPORTED(isn_type_is_integer(start->type) || isn_type_is_float(start->type),
                          "a range cannot be %s", isn_type_name(start->type));
    ISN_TRY(check_view(node));
    bool is_known = true;
    for (size_t i = 0; i < ISN_COUNT_OF(roles); i++) {
        ISN_TRY(isn_check_moved_type(node->inputs[i], roles[i], start));
        ISN_TRY(isn_check_single(node->inputs[i], roles[i]));
        is_known &= node->inputs[i]->data != NULL;
    }
    node->outputs[0]->shape = isn_shape_unknown(1);
    if (!is_known)
        return ISONN_OK;
    ISN_REQUIRE_VALID(isn_load_real(delta->type, delta->data, 0) != 0, "the delta is 0");
    const double count = range_count(node);
    ISN_REQUIRE(count <= ISN_MAX_ELEMENTS, ISONN_ERROR_LIMIT,
                "a range of %g values is past the limit of %d", count, ISN_MAX_ELEMENTS);
    node->outputs[0]->shape.dim[0] = count > 0 ? (int64_t)count : 0;
    return ISONN_OK;
}

static const isn_attr_layout reshape_attrs = {
    sizeof(isn_reshape_attrs), &(const isn_reshape_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_reshape_attrs, zero_copies), {0}}};

const isn_op_def isn_reshape_ops[] = {
    {ISN_OP_IDENTITY, "IDENTITY", 1, 1, 1, 1, NULL, infer_identity, ISN_OP_IS_VIEW},
    {ISN_OP_RESHAPE, "RESHAPE", 2, 2, 1, 1, &reshape_attrs, infer_reshape,
     ISN_OP_IS_VIEW | ISN_OP_INFERS_ANY_RANK, 1 << 1, isn_default_moved_types},
    {ISN_OP_SQUEEZE, "SQUEEZE", 1, 2, 1, 1, NULL, infer_squeeze, ISN_OP_IS_VIEW, 1 << 1,
     isn_default_moved_types},
    {ISN_OP_UNSQUEEZE, "UNSQUEEZE", 2, 2, 1, 1, NULL, infer_unsqueeze, ISN_OP_IS_VIEW, 1 << 1,
     isn_default_moved_types},
    {ISN_OP_SHAPE, "SHAPE", 1, 1, 1, 1, NULL, infer_shape,
     ISN_OP_READS_SHAPES | ISN_OP_INFERS_ANY_RANK, 0, default_shape_type},
    {ISN_OP_RANGE, "RANGE", 3, 3, 1, 1, NULL, infer_range, 0, 1 << 0 | 1 << 1 | 1 << 2},
    {0},
};
