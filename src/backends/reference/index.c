#include "ir/ops/index.h"

#include "backends/reference/copy.h"
#include "backends/reference/ops.h"
#include "base/checked.h"
#include "base/error.h"

#include <inttypes.h>
#include <math.h>

#define SKIPPED SIZE_MAX

/* Entry `place` of the indices, as a position along an axis of `length`, or SKIPPED. */
static isonn_status read_index(const isn_reference_call *call, size_t place, int64_t length,
                               isn_negative_index negative, size_t *position) {
    const isonn_type type = call->node->inputs[1]->type;
    const int64_t index = isn_load_integer(type, call->inputs[1], place);
    const bool is_negative = index < 0 && type != ISONN_UINT64;
    const int64_t wrapped = is_negative && negative == ISN_NEGATIVE_WRAPS ? index + length : index;
    *position = SKIPPED;
    if (is_negative && negative == ISN_NEGATIVE_SKIPS)
        return ISONN_OK;
    ISN_REQUIRE(wrapped >= 0 && wrapped < length, ISONN_ERROR_DATA,
                "index %" PRId64 " is out of range for a length of %" PRId64, index, length);
    *position = (size_t)wrapped;
    return ISONN_OK;
}

static isn_negative_index gather_rule(const isn_node *node) {
    return ((const isn_gather_attrs *)node->attrs)->wrap_negative ? ISN_NEGATIVE_WRAPS
                                                                  : ISN_NEGATIVE_FAILS;
}

static isonn_status run_gather(const isn_reference_call *call) {
    const isn_gather_geometry gather = isn_gather_geometry_of(call->node);
    for (size_t row = 0; row < gather.batches * gather.outer; row++) {
        for (size_t i = 0; i < gather.count; i++) {
            size_t position;
            ISN_TRY(read_index(call, row / gather.outer * gather.count + i, (int64_t)gather.length,
                               gather_rule(call->node), &position));
            isn_copy_elements(call->node->inputs[0]->type, call->outputs[0],
                              (row * gather.count + i) * gather.inner, call->inputs[0],
                              (row * gather.length + position) * gather.inner, gather.inner);
        }
    }
    return ISONN_OK;
}

static int64_t reduce_integers(isn_scatter_reduction reduction, isonn_type type, int64_t a,
                               int64_t b) {
    const bool is_less = type == ISONN_UINT64 ? (uint64_t)a < (uint64_t)b : a < b;
    switch (reduction) {
    case ISN_SCATTER_ADD: return (int64_t)((uint64_t)a + (uint64_t)b);
    case ISN_SCATTER_MUL: return (int64_t)((uint64_t)a * (uint64_t)b);
    case ISN_SCATTER_MIN: return is_less ? a : b;
    default: return is_less ? b : a;
    }
}

static double reduce_reals(isn_scatter_reduction reduction, double a, double b) {
    switch (reduction) {
    case ISN_SCATTER_ADD: return a + b;
    case ISN_SCATTER_MUL: return a * b;
    case ISN_SCATTER_MIN: return a < b || isnan(a) ? a : b;
    default: return a > b || isnan(a) ? a : b;
    }
}

static bool is_scatter(const isn_node *node) {
    return node->op == ISN_OP_SCATTER_ND || node->op == ISN_OP_SCATTER_ELEMENTS;
}

/* Moves `count` elements between `place` in x's shape and `selected` in the selection's: out of x
 * for a gather, and into y for a scatter. */
static void transfer(const isn_reference_call *call, size_t place, size_t selected, size_t count) {
    const isonn_type type = call->node->inputs[0]->type;
    void *y = call->outputs[0];
    if (!is_scatter(call->node)) {
        isn_copy_elements(type, y, selected, call->inputs[0], place, count);
        return;
    }
    const void *updates = call->inputs[2];
    const isn_scatter_reduction reduction =
        ((const isn_scatter_attrs *)call->node->attrs)->reduction;
    for (size_t i = place, j = selected; i < place + count; i++, j++) {
        if (reduction == ISN_SCATTER_REPLACE)
            isn_copy_elements(type, y, i, updates, j, 1);
        else if (isn_type_is_float(type))
            isn_store_real(type, y, i,
                           reduce_reals(reduction, isn_load_real(type, y, i),
                                        isn_load_real(type, updates, j)));
        else
            isn_store_integer(type, y, i,
                              reduce_integers(reduction, type, isn_load_integer(type, y, i),
                                              isn_load_integer(type, updates, j)));
    }
}

static isonn_status transfer_slices(const isn_reference_call *call, int batch_axes,
                                    isn_negative_index negative) {
    const isn_shape *x = &call->node->inputs[0]->shape, *indices = &call->node->inputs[1]->shape;
    const int depth = (int)indices->dim[indices->rank - 1];
    const size_t count = (size_t)isn_shape_product(indices, 0, indices->rank - 1);
    const size_t per_batch = (size_t)isn_shape_product(indices, batch_axes, indices->rank - 1);
    const size_t run = (size_t)isn_shape_product(x, batch_axes + depth, x->rank);
    for (size_t i = 0; i < count; i++) {
        size_t slice = i / per_batch, position = 0;
        for (int k = 0; k < depth && position != SKIPPED; k++) {
            const int64_t length = x->dim[batch_axes + k];
            ISN_TRY(read_index(call, i * (size_t)depth + (size_t)k, length, negative, &position));
            slice = slice * (size_t)length + position;
        }
        if (position != SKIPPED)
            transfer(call, slice * run, i * run, run);
    }
    return ISONN_OK;
}

static isonn_status transfer_elements(const isn_reference_call *call, int indexed_axis,
                                      isn_negative_index negative) {
    const isn_shape *x = &call->node->inputs[0]->shape;
    const isn_tensor *indices = call->node->inputs[1];
    int64_t position[ISONN_MAX_RANK] = {0};
    for (size_t i = 0, count = isn_tensor_elements(indices); i < count; i++) {
        size_t index, place = 0;
        ISN_TRY(read_index(call, i, x->dim[indexed_axis], negative, &index));
        for (int axis = 0; axis < x->rank; axis++)
            place = place * (size_t)x->dim[axis] +
                    (axis == indexed_axis ? index : (size_t)position[axis]);
        if (index != SKIPPED)
            transfer(call, place, i, 1);
        isn_advance_position(position, &indices->shape, x->rank);
    }
    return ISONN_OK;
}

static isonn_status run_gather_nd(const isn_reference_call *call) {
    const isn_gather_attrs *attrs = call->node->attrs;
    return transfer_slices(call, attrs->batch_axes, gather_rule(call->node));
}

static isonn_status run_gather_elements(const isn_reference_call *call) {
    const isn_gather_attrs *attrs = call->node->attrs;
    return transfer_elements(call, isn_shape_axis(&call->node->inputs[0]->shape, attrs->axis),
                             gather_rule(call->node));
}

static isonn_status run_scatter(const isn_reference_call *call) {
    const isn_scatter_attrs *attrs = call->node->attrs;
    const isn_tensor *x = call->node->inputs[0];
    isn_copy_elements(x->type, call->outputs[0], 0, call->inputs[0], 0, isn_tensor_elements(x));
    if (call->node->op == ISN_OP_SCATTER_ND)
        return transfer_slices(call, 0, attrs->negative);
    return transfer_elements(call, isn_shape_axis(&call->node->inputs[0]->shape, attrs->axis),
                             attrs->negative);
}

static isonn_status run_reverse_sequence(const isn_reference_call *call) {
    const isn_reverse_sequence_attrs *attrs = call->node->attrs;
    const isn_tensor *x = call->node->inputs[0];
    const int batch_axis = isn_shape_axis(&call->node->inputs[0]->shape, attrs->batch_axis);
    const int sequence_axis = isn_shape_axis(&call->node->inputs[0]->shape, attrs->sequence_axis);
    const int64_t steps = x->shape.dim[sequence_axis];
    const int64_t stride = isn_shape_product(&x->shape, sequence_axis + 1, x->shape.rank);
    int64_t position[ISONN_MAX_RANK] = {0};
    for (size_t i = 0, count = isn_tensor_elements(x); i < count; i++) {
        const int64_t length = isn_load_integer(call->node->inputs[1]->type, call->inputs[1],
                                                (size_t)position[batch_axis]);
        ISN_REQUIRE(length >= 0 && length <= steps, ISONN_ERROR_DATA,
                    "length %" PRId64 " is outside a sequence of %" PRId64, length, steps);
        const int64_t step = position[sequence_axis];
        const int64_t shift = step < length ? (length - 1 - 2 * step) * stride : 0;
        isn_copy_elements(x->type, call->outputs[0], i, call->inputs[0],
                          (size_t)((int64_t)i + shift), 1);
        isn_advance_position(position, &x->shape, x->shape.rank);
    }
    return ISONN_OK;
}

static isonn_status run_nonzero(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0], *y = call->node->outputs[0];
    const size_t capacity = isn_tensor_elements(y);
    int64_t position[ISONN_MAX_RANK] = {0};
    for (size_t i = 0, written = 0, count = isn_tensor_elements(x); i < count; i++) {
        const bool is_set = isn_load_real(x->type, call->inputs[0], i) != 0;
        for (int axis = 0; is_set && axis < x->shape.rank && written < capacity; axis++)
            isn_store_integer(y->type, call->outputs[0], written++, position[axis]);
        isn_advance_position(position, &x->shape, x->shape.rank);
    }
    return ISONN_OK;
}

/* The sorted order, its groups, each slice's group, each group's place, and each place's count. */
#define UNIQUE_TABLES 5

static int unique_axis(const isn_node *node) {
    return isn_shape_axis(&node->inputs[0]->shape, ((const isn_unique_attrs *)node->attrs)->axis);
}

static size_t unique_scratch_bytes(const isn_node *node) {
    size_t bytes;
    const size_t length = (size_t)node->inputs[0]->shape.dim[unique_axis(node)];
    return isn_mul_size(length, UNIQUE_TABLES * sizeof(uint32_t), &bytes) ? bytes : SIZE_MAX;
}

static void store_position(const isn_reference_call *call, size_t output, size_t index,
                           size_t value) {
    if (output < call->node->output_count)
        isn_store_integer(call->node->outputs[output]->type, call->outputs[output], index,
                          (int64_t)value);
}

static isonn_status run_unique(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0];
    const int axis = unique_axis(call->node);
    const size_t length = (size_t)x->shape.dim[axis];
    const size_t outer = (size_t)isn_shape_product(&x->shape, 0, axis);
    const size_t inner = (size_t)isn_shape_product(&x->shape, axis + 1, x->shape.rank);
    if (length == 0)
        return ISONN_OK;
    uint32_t *order = call->scratch, *groups = order + length, *group_of = groups + length;
    uint32_t *place_of = group_of + length, *counts = place_of + length;
    const size_t distinct = isn_unique_sort(call->node, call->inputs[0], order, groups);
    ISN_REQUIRE((int64_t)distinct == call->node->outputs[0]->shape.dim[axis], ISONN_ERROR_DATA,
                "the input changed after it was measured");
    for (size_t i = 0; i < length; i++)
        group_of[order[i]] = groups[i];
    memset(counts, 0, distinct * sizeof *counts);
    const bool is_sorted = ((const isn_unique_attrs *)call->node->attrs)->sorted;
    for (size_t i = 0, seen = 0; i < length; i++) {
        const uint32_t group = group_of[i];
        if (counts[group]++ == 0) {
            place_of[group] = is_sorted ? group : (uint32_t)seen++;
            store_position(call, 2, place_of[group], i);
            for (size_t row = 0; row < outer; row++)
                isn_copy_elements(x->type, call->outputs[0],
                                  (row * distinct + place_of[group]) * inner, call->inputs[0],
                                  (row * length + i) * inner, inner);
        }
        store_position(call, 1, i, place_of[group]);
        store_position(call, 3, place_of[group], counts[group]);
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_index_ops[] = {
    {ISN_OP_GATHER, run_gather},
    {ISN_OP_GATHER_ND, run_gather_nd},
    {ISN_OP_GATHER_ELEMENTS, run_gather_elements},
    {ISN_OP_SCATTER_ND, run_scatter},
    {ISN_OP_SCATTER_ELEMENTS, run_scatter},
    {ISN_OP_REVERSE_SEQUENCE, run_reverse_sequence},
    {ISN_OP_NONZERO, run_nonzero},
    {ISN_OP_UNIQUE, run_unique, unique_scratch_bytes},
    {0},
};
