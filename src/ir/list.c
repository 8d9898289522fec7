#include "ir/list.h"

#include "base/error.h"
#include "ir/ops/binary.h"
#include "ir/ops/move.h"
#include "ir/ops/moved.h"

/* Tensors visited for one element, which bounds the time and the recursion. */
#define TRACE_BUDGET 48

static bool trace(const isn_tensor *tensor, size_t index, int *budget, int64_t *value);

static bool is_static_list(const isn_tensor *tensor) {
    return tensor->shape.rank <= 1 && isn_shape_is_static(&tensor->shape);
}

static bool trace_concat(const isn_node *node, size_t index, int *budget, int64_t *value) {
    for (size_t i = 0; i < node->input_count && (*budget)-- > 0; i++) {
        const isn_tensor *part = node->inputs[i];
        if (!is_static_list(part))
            return false;
        if (index < isn_tensor_elements(part))
            return trace(part, index, budget, value);
        index -= isn_tensor_elements(part);
    }
    return false;
}

static bool trace_gather(const isn_node *node, size_t index, int *budget, int64_t *value) {
    const isn_tensor *x = node->inputs[0], *indices = node->inputs[1];
    if (!is_static_list(x) || !indices->data)
        return false;
    int64_t position = isn_load_integer(indices->type, indices->data, index);
    position += position < 0 ? x->shape.dim[0] : 0;
    return position >= 0 && position < x->shape.dim[0] && trace(x, (size_t)position, budget, value);
}

static bool trace_slice(const isn_node *node, size_t index, int *budget, int64_t *value) {
    if (!is_static_list(node->inputs[0]))
        return false;
    for (size_t i = 1; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->data)
            return false;
    const isn_slice_geometry slice = isn_slice_geometry_of(node);
    const int64_t position = slice.start[0] + (int64_t)index * slice.step[0];
    return trace(node->inputs[0], (size_t)position, budget, value);
}

/* Arithmetic on dimensions, which are small enough that it cannot overflow. */
static bool trace_arithmetic(const isn_node *node, size_t index, int *budget, int64_t *value) {
    const isn_clamp clamp = ((const isn_arithmetic_attrs *)node->attrs)->clamp;
    int64_t operands[2];
    for (size_t i = 0; i < 2; i++) {
        const isn_tensor *x = node->inputs[i];
        if (!is_static_list(x) || isn_tensor_is_quantized(x) ||
            !trace(x, isn_tensor_elements(x) > 1 ? index : 0, budget, &operands[i]) ||
            operands[i] < INT32_MIN || operands[i] > INT32_MAX)
            return false;
    }
    const int64_t a = operands[0], b = operands[1];
    switch (node->op) {
    case ISN_OP_ADD: *value = a + b; break;
    case ISN_OP_SUB: *value = a - b; break;
    case ISN_OP_MUL: *value = a * b; break;
    default: *value = b ? a / b : 0; break;
    }
    return isn_clamp_is_none(clamp) && (b != 0 || node->op != ISN_OP_DIV);
}

static bool trace_producer(const isn_node *node, size_t index, int *budget, int64_t *value) {
    const isn_tensor *x = isn_node_input(node, 0);
    if (node->def->flags & ISN_OP_IS_VIEW || node->op == ISN_OP_CAST)
        return trace(x, index, budget, value);
    switch (node->op) {
    case ISN_OP_SHAPE: *value = x->shape.dim[index]; return *value != ISONN_UNKNOWN;
    case ISN_OP_CONCAT: return trace_concat(node, index, budget, value);
    case ISN_OP_GATHER: return trace_gather(node, index, budget, value);
    case ISN_OP_SLICE: return trace_slice(node, index, budget, value);
    case ISN_OP_ADD:
    case ISN_OP_SUB:
    case ISN_OP_MUL:
    case ISN_OP_DIV: return trace_arithmetic(node, index, budget, value);
    default: return false;
    }
}

static bool trace(const isn_tensor *tensor, size_t index, int *budget, int64_t *value) {
    if (!isn_type_is_integer(tensor->type) || !isn_shape_is_static(&tensor->shape))
        return false;
    if (tensor->data) {
        *value = isn_load_integer(tensor->type, tensor->data, index);
        return true;
    }
    return tensor->producer && !isn_tensor_is_quantized(tensor) && (*budget)-- > 0 &&
           trace_producer(tensor->producer, index, budget, value) &&
           *value >= isn_type_min(tensor->type) && *value <= isn_type_max(tensor->type);
}

bool isn_tensor_known_integer(const isn_tensor *tensor, size_t index, int64_t *value) {
    int budget = TRACE_BUDGET;
    return trace(tensor, index, &budget, value);
}

isonn_status isn_list_read(const isn_tensor *tensor, const char *role, int capacity,
                           isn_list *list) {
    *list = (isn_list){.is_complete = true};
    if (!tensor)
        return ISONN_OK;
    ISN_TRY(isn_check_integer_type(tensor, role));
    if (!isn_shape_is_static(&tensor->shape)) {
        *list = (isn_list){.count = ISONN_UNKNOWN};
        return ISONN_OK;
    }
    const size_t count = isn_tensor_elements(tensor);
    ISN_REQUIRE_VALID(count <= (size_t)capacity, "%s has %zu values, and may have at most %d", role,
                      count, capacity);
    list->count = (int)count;
    for (size_t i = 0; i < count; i++) {
        int64_t value;
        list->is_known[i] = isn_tensor_known_integer(tensor, i, &value);
        list->value[i] = list->is_known[i] ? value : 0;
        list->is_complete &= list->is_known[i];
    }
    return ISONN_OK;
}

isonn_status isn_list_resolve_axes(isn_list *axes, int rank) {
    unsigned seen = 0;
    for (int i = 0; i < axes->count; i++) {
        int axis;
        ISN_TRY(isn_resolve_axis(axes->value[i], rank, &axis));
        ISN_REQUIRE_VALID(!(seen >> axis & 1), "axis %d is given twice", axis);
        seen |= 1U << axis;
        axes->value[i] = axis;
    }
    return ISONN_OK;
}
