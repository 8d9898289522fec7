#include "ir/ops/index.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/sort.h"
#include "ir/ops/groups.h"
#include "ir/ops/moved.h"

#include <inttypes.h>
#include <math.h>

static isonn_status append_dims(isn_shape *shape, const isn_shape *from, int begin, int end) {
    ISN_REQUIRE(shape->rank + end - begin <= ISONN_MAX_RANK, ISONN_ERROR_LIMIT,
                "the result's rank is past the limit of %d", ISONN_MAX_RANK);
    for (int axis = begin; axis < end; axis++)
        shape->dim[shape->rank++] = from->dim[axis];
    return ISONN_OK;
}

static isonn_status check_types(const isn_node *node) {
    ISN_TRY(isn_check_integer_type(node->inputs[1], "the indices"));
    return isn_check_moved_type(node->outputs[0], "the output", node->inputs[0]);
}

/* Checks the leading axes that x and the indices share, and gives `result` the known ones. */
static isonn_status merge_batch(const isn_node *node, int batch_axes, isn_shape *result) {
    const isn_shape *x = &node->inputs[0]->shape, *indices = &node->inputs[1]->shape;
    for (int axis = 0; axis < batch_axes; axis++) {
        ISN_REQUIRE_VALID(isn_dim_compatible(x->dim[axis], indices->dim[axis]),
                          "shapes %s and %s differ in their %d batch axes", isn_shape_text(x).text,
                          isn_shape_text(indices).text, batch_axes);
        result->dim[axis] = isn_dim_merge(x->dim[axis], indices->dim[axis]);
    }
    return ISONN_OK;
}

static int gather_batch_axes(const isn_node *node) {
    const int count = ((const isn_gather_attrs *)node->attrs)->batch_axes;
    return isn_shape_axis(&node->inputs[1]->shape, count);
}

static isonn_status infer_gather(isn_node *node) {
    const isn_gather_attrs *attrs = node->attrs;
    const isn_shape *x = &node->inputs[0]->shape, *indices = &node->inputs[1]->shape;
    isn_shape *y = &node->outputs[0]->shape;
    int axis;
    ISN_TRY(check_types(node));
    ISN_TRY(isn_resolve_axis(attrs->axis, x->rank, &axis));
    const int batch_axes = gather_batch_axes(node);
    ISN_REQUIRE_VALID(batch_axes >= 0 && batch_axes <= axis && batch_axes <= indices->rank,
                      "%" PRId32 " batch axes do not suit axis %d and indices of rank %d",
                      attrs->batch_axes, axis, indices->rank);
    y->rank = 0;
    ISN_TRY(append_dims(y, x, 0, axis));
    ISN_TRY(append_dims(y, indices, batch_axes, indices->rank));
    ISN_TRY(append_dims(y, x, axis + 1, x->rank));
    return merge_batch(node, batch_axes, y);
}

isn_gather_geometry isn_gather_geometry_of(const isn_node *node) {
    const isn_gather_attrs *attrs = node->attrs;
    const isn_shape *x = &node->inputs[0]->shape, *indices = &node->inputs[1]->shape;
    const int axis = isn_shape_axis(x, attrs->axis);
    const int batch_axes = gather_batch_axes(node);
    return (isn_gather_geometry){.batches = (size_t)isn_shape_product(x, 0, batch_axes),
                                 .outer = (size_t)isn_shape_product(x, batch_axes, axis),
                                 .length = (size_t)x->dim[axis],
                                 .inner = (size_t)isn_shape_product(x, axis + 1, x->rank),
                                 .count =
                                     (size_t)isn_shape_product(indices, batch_axes, indices->rank)};
}

/* The shape of what the indices of a GATHER_ND or SCATTER_ND select. */
static isonn_status selected_slices(const isn_node *node, int batch_axes, isn_shape *shape) {
    const isn_shape *x = &node->inputs[0]->shape, *indices = &node->inputs[1]->shape;
    ISN_TRY(check_types(node));
    ISN_REQUIRE_VALID(batch_axes >= 0 && batch_axes < indices->rank && batch_axes <= x->rank &&
                          indices->dim[indices->rank - 1] <= x->rank - batch_axes,
                      "indices of shape %s do not suit shape %s with %d batch axes",
                      isn_shape_text(indices).text, isn_shape_text(x).text, batch_axes);
    const int depth = (int)indices->dim[indices->rank - 1];
    *shape = isn_shape_unknown(depth == ISONN_UNKNOWN ? ISONN_UNKNOWN : 0);
    if (depth == ISONN_UNKNOWN)
        return ISONN_OK;
    ISN_TRY(append_dims(shape, indices, 0, indices->rank - 1));
    ISN_TRY(append_dims(shape, x, batch_axes + depth, x->rank));
    return merge_batch(node, batch_axes, shape);
}

static isonn_status selected_elements(const isn_node *node, int given_axis, isn_shape *shape) {
    const isn_shape *x = &node->inputs[0]->shape, *indices = &node->inputs[1]->shape;
    int axis;
    ISN_TRY(check_types(node));
    ISN_TRY(isn_resolve_axis(given_axis, x->rank, &axis));
    bool fits = indices->rank == x->rank;
    for (int other = 0; fits && other < x->rank; other++)
        fits = other == axis || x->dim[other] < 0 || indices->dim[other] <= x->dim[other];
    ISN_REQUIRE_VALID(fits, "indices of shape %s do not suit shape %s",
                      isn_shape_text(indices).text, isn_shape_text(x).text);
    *shape = *indices;
    return ISONN_OK;
}

static isonn_status infer_gather_nd(isn_node *node) {
    const isn_gather_attrs *attrs = node->attrs;
    return selected_slices(node, attrs->batch_axes, &node->outputs[0]->shape);
}

static isonn_status infer_gather_elements(isn_node *node) {
    const isn_gather_attrs *attrs = node->attrs;
    return selected_elements(node, attrs->axis, &node->outputs[0]->shape);
}

static isonn_status infer_scatter(isn_node *node) {
    const isn_scatter_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0], *updates = node->inputs[2];
    isn_shape selected;
    ISN_TRY(node->op == ISN_OP_SCATTER_ND ? selected_slices(node, 0, &selected)
                                          : selected_elements(node, attrs->axis, &selected));
    ISN_TRY(isn_check_moved_type(updates, "the update", x));
    ISN_REQUIRE_SUPPORTED(attrs->reduction == ISN_SCATTER_REPLACE || x->type != ISONN_COMPLEX64,
                          "complex64 updates cannot be reduced");
    ISN_REQUIRE_VALID(isn_shape_compatible(&updates->shape, &selected),
                      "the updates have shape %s, but the indices select %s",
                      isn_shape_text(&updates->shape).text, isn_shape_text(&selected).text);
    node->outputs[0]->shape = x->shape;
    return ISONN_OK;
}

static isonn_status infer_reverse_sequence(isn_node *node) {
    const isn_reverse_sequence_attrs *attrs = node->attrs;
    const isn_shape *x = &node->inputs[0]->shape, *lengths = &node->inputs[1]->shape;
    int batch_axis, sequence_axis;
    ISN_TRY(check_types(node));
    ISN_TRY(isn_resolve_axis(attrs->batch_axis, x->rank, &batch_axis));
    ISN_TRY(isn_resolve_axis(attrs->sequence_axis, x->rank, &sequence_axis));
    ISN_REQUIRE_VALID(batch_axis != sequence_axis, "axis %d is both the batch and the sequence",
                      batch_axis);
    ISN_REQUIRE_VALID(lengths->rank == 1 && isn_dim_compatible(lengths->dim[0], x->dim[batch_axis]),
                      "lengths of shape %s do not suit axis %d of shape %s",
                      isn_shape_text(lengths).text, batch_axis, isn_shape_text(x).text);
    node->outputs[0]->shape = *x;
    return ISONN_OK;
}

static void default_position_types(isn_node *node) {
    if (node->op == ISN_OP_UNIQUE)
        isn_default_moved_type(node->outputs[0], node->inputs[0]);
    for (size_t i = 0; i < node->output_count; i++)
        isn_default_output_type(node, i, ISONN_INT64);
}

static isonn_status check_comparable(const isn_tensor *x) {
    ISN_REQUIRE_SUPPORTED(x->type != ISONN_COMPLEX64, "the input cannot be complex64");
    return ISONN_OK;
}

static isonn_status infer_nonzero(isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    ISN_TRY(check_comparable(x));
    ISN_TRY(isn_check_integer_type(node->outputs[0], "the output"));
    int64_t count = x->data ? 0 : ISONN_UNKNOWN;
    for (size_t i = 0, elements = x->data ? isn_tensor_elements(x) : 0; i < elements; i++)
        count += isn_load_real(x->type, x->data, i) != 0;
    node->outputs[0]->shape = ISN_SHAPE(count, x->shape.rank);
    return ISONN_OK;
}

typedef struct slices {
    isonn_type type;
    const void *data;
    size_t outer, length, inner;
} slices;

static int compare_elements(isonn_type type, const void *data, size_t a, size_t b) {
    if (isn_type_is_float(type) || type == ISONN_UINT64) {
        const double x = isn_load_real(type, data, a), y = isn_load_real(type, data, b);
        if (isnan(x) || isnan(y))
            return !isnan(y) - !isnan(x);
        if (x != y || type != ISONN_UINT64)
            return (x > y) - (x < y);
    }
    const int64_t x = isn_load_integer(type, data, a), y = isn_load_integer(type, data, b);
    return (x > y) - (x < y);
}

static int compare_slices(const void *context, uint32_t a, uint32_t b) {
    const slices *x = context;
    int order = 0;
    for (size_t outer = 0; outer < x->outer && order == 0; outer++)
        for (size_t inner = 0; inner < x->inner && order == 0; inner++)
            order = compare_elements(x->type, x->data, (outer * x->length + a) * x->inner + inner,
                                     (outer * x->length + b) * x->inner + inner);
    return order;
}

size_t isn_unique_sort(const isn_node *node, const void *data, uint32_t *order, uint32_t *group) {
    const isn_shape *shape = &node->inputs[0]->shape;
    const int given_axis = ((const isn_unique_attrs *)node->attrs)->axis;
    const int axis = isn_shape_axis(shape, given_axis);
    const slices x = {node->inputs[0]->type, data, (size_t)isn_shape_product(shape, 0, axis),
                      (size_t)shape->dim[axis],
                      (size_t)isn_shape_product(shape, axis + 1, shape->rank)};
    for (size_t i = 0; i < x.length; i++)
        order[i] = (uint32_t)i;
    isn_sort(order, group, x.length, compare_slices, &x);
    uint32_t count = 0;
    for (size_t i = 0; i < x.length; i++) {
        count += i == 0 || compare_slices(&x, order[i - 1], order[i]) != 0;
        group[i] = count - 1;
    }
    return count;
}

static isonn_status infer_unique(isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    int axis;
    ISN_TRY(check_comparable(x));
    ISN_TRY(isn_check_moved_type(node->outputs[0], "the output", x));
    ISN_TRY(isn_resolve_axis(((const isn_unique_attrs *)node->attrs)->axis, x->shape.rank, &axis));
    const int64_t length = x->shape.dim[axis];
    int64_t count = ISONN_UNKNOWN;
    if (x->data) {
        const isonn_allocator *allocator = node->graph->region.allocator;
        uint32_t *order = isn_allocate_zeroed(allocator, (size_t)length, 2 * sizeof *order);
        if (!order)
            return ISONN_ERROR_MEMORY;
        count = (int64_t)isn_unique_sort(node, x->data, order, order + length);
        isn_release(allocator, order);
    }
    node->outputs[0]->shape = x->shape;
    node->outputs[0]->shape.dim[axis] = count;
    for (size_t i = 1; i < node->output_count; i++) {
        ISN_TRY(isn_check_integer_type(node->outputs[i], "the positions and counts"));
        node->outputs[i]->shape = ISN_SHAPE(i == 1 ? length : count);
    }
    return ISONN_OK;
}

static const isn_attr_layout gather_attrs = {
    sizeof(isn_gather_attrs), &(const isn_gather_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_gather_attrs, axis),
                             ISN_INT_FIELD(isn_gather_attrs, batch_axes),
                             ISN_INT_FIELD(isn_gather_attrs, wrap_negative),
                             {0}}};

static const char *const reductions[] = {"replace", "add", "mul", "min", "max", NULL};
static const char *const negative_rules[] = {"fails", "wraps", "skips", NULL};

static const isn_attr_layout scatter_attrs = {
    sizeof(isn_scatter_attrs), &(const isn_scatter_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_scatter_attrs, axis),
                             ISN_ENUM_FIELD(isn_scatter_attrs, reduction, reductions),
                             ISN_ENUM_FIELD(isn_scatter_attrs, negative, negative_rules),
                             {0}}};

static const isn_attr_layout reverse_sequence_attrs = {
    sizeof(isn_reverse_sequence_attrs), &(const isn_reverse_sequence_attrs){.sequence_axis = 1},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_reverse_sequence_attrs, batch_axis),
                             ISN_INT_FIELD(isn_reverse_sequence_attrs, sequence_axis),
                             {0}}};

static const isn_attr_layout unique_attrs = {
    sizeof(isn_unique_attrs), &(const isn_unique_attrs){0},
    (const isn_attr_field[]){
        ISN_INT_FIELD(isn_unique_attrs, axis), ISN_INT_FIELD(isn_unique_attrs, sorted), {0}}};

const isn_op_def isn_index_ops[] = {
    {ISN_OP_GATHER, "GATHER", 2, 2, 1, 1, &gather_attrs, infer_gather, 0, 0,
     isn_default_moved_types},
    {ISN_OP_GATHER_ND, "GATHER_ND", 2, 2, 1, 1, &gather_attrs, infer_gather_nd, 0, 0,
     isn_default_moved_types},
    {ISN_OP_GATHER_ELEMENTS, "GATHER_ELEMENTS", 2, 2, 1, 1, &gather_attrs, infer_gather_elements, 0,
     0, isn_default_moved_types},
    {ISN_OP_SCATTER_ND, "SCATTER_ND", 3, 3, 1, 1, &scatter_attrs, infer_scatter},
    {ISN_OP_SCATTER_ELEMENTS, "SCATTER_ELEMENTS", 3, 3, 1, 1, &scatter_attrs, infer_scatter},
    {ISN_OP_REVERSE_SEQUENCE, "REVERSE_SEQUENCE", 2, 2, 1, 1, &reverse_sequence_attrs,
     infer_reverse_sequence},
    {ISN_OP_NONZERO, "NONZERO", 1, 1, 1, 1, NULL, infer_nonzero, 0, 1 << 0, default_position_types},
    {ISN_OP_UNIQUE, "UNIQUE", 1, 1, 1, 4, &unique_attrs, infer_unique, 0, 1 << 0,
     default_position_types},
    {0},
};
