#include "ir/ops/reduce.h"

#include "backends/reference/cursor.h"
#include "backends/reference/ops.h"
#include "backends/reference/plain_integer.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/sort.h"
#include "ir/ops/convert.h"

#include <string.h>

/* The input, as groups of elements that each give one result. */
typedef struct groups {
    const isn_node *node;
    isonn_type type;
    const void *data;
    size_t count, length; /* of the groups, and of each */
    isn_cursor across, within;
    size_t start; /* of the current group */
} groups;

static groups groups_of(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0];
    const uint32_t mask = isn_reduced_axes_of(call->node);
    groups all = {.node = call->node,
                  .type = x->type,
                  .data = call->inputs[0],
                  .count = 1,
                  .length = isn_reduced_count_of(call->node),
                  .across = isn_cursor_along(&x->shape, ~mask),
                  .within = isn_cursor_along(&x->shape, mask)};
    for (int axis = 0; axis < all.across.rank; axis++)
        all.count *= all.across.axes[axis].size;
    return all;
}

static size_t next_position(groups *x) {
    return x->start + isn_cursor_next(&x->within);
}

static int64_t next_integer(groups *x) {
    return isn_load_integer(x->type, x->data, next_position(x));
}

static double reduce_reals(groups *x) {
    const isn_op op = x->node->op;
    double result = op == ISN_OP_REDUCE_MAX       ? -INFINITY
                    : op == ISN_OP_REDUCE_MIN     ? INFINITY
                    : op == ISN_OP_REDUCE_PRODUCT ? 1.0F
                                                  : 0.0F;
    for (size_t i = 0; i < x->length; i++) {
        const double value = isn_load_real(x->type, x->data, next_position(x));
        if (op == ISN_OP_SUM || op == ISN_OP_MEAN)
            result += value;
        else if (op == ISN_OP_REDUCE_PRODUCT)
            result *= value;
        else if (isnan(value) || (op == ISN_OP_REDUCE_MAX ? value > result : value < result))
            result = value;
    }
    return op == ISN_OP_MEAN ? result / (double)x->length : result;
}

static int64_t extreme_integer(groups *x) {
    const bool wants_max = x->node->op == ISN_OP_REDUCE_MAX;
    int64_t result = wants_max                 ? isn_type_min(x->type)
                     : x->type == ISONN_UINT64 ? -1
                                               : isn_type_max(x->type);
    for (size_t i = 0; i < x->length; i++) {
        const int64_t value = next_integer(x);
        if (isn_integer_less(x->type, result, value) == wants_max)
            result = value;
    }
    return result;
}

static int64_t accumulate_plain(groups *x) {
    const bool multiplies = x->node->op == ISN_OP_REDUCE_PRODUCT;
    uint64_t result = multiplies;
    for (size_t i = 0; i < x->length; i++) {
        const uint64_t value = (uint64_t)next_integer(x);
        result = multiplies ? result * value : result + value;
    }
    if (x->node->op != ISN_OP_MEAN || x->length == 0)
        return (int64_t)result;
    return x->type == ISONN_UINT64 ? (int64_t)(result / x->length)
                                   : (int64_t)result / (int64_t)x->length;
}

static int64_t multiply_quantized(groups *x, const isn_requantization *change,
                                  const isn_rescale *rescale) {
    if (x->length == 0)
        return isn_quantize(&change->to, 1, rescale->rounding);
    int64_t product = next_integer(x) - change->from.zero_point;
    for (size_t i = 1; i < x->length; i++)
        product =
            isn_rescale_apply_wide(rescale, product * (next_integer(x) - change->from.zero_point));
    return isn_encode_steps(&change->to, isn_rescale_apply_wide(rescale, product));
}

static int64_t sum_quantized(groups *x, const isn_requantization *change,
                             const isn_rescale *rescale) {
    const bool is_mean = x->node->op == ISN_OP_MEAN;
    if (is_mean && x->length == 0)
        return 0;
    int64_t sum = 0;
    for (size_t i = 0; i < x->length; i++)
        sum += next_integer(x) - change->from.zero_point;
    const int64_t divisor =
        is_mean && rescale->rounding == ISONN_ROUND_SHIFT ? (int64_t)x->length : 1;
    const bool is_narrow = sum == isn_saturate_i32(sum);
    const int64_t steps = is_narrow ? isn_rescale_apply(rescale, (int32_t)sum) / divisor
                                    : isn_rescale_apply_wide(rescale, sum / divisor);
    return isn_encode_steps(&change->to, steps);
}

static int64_t reduce_quantized(groups *x, const isn_requantization *change,
                                const isn_rescale *rescale) {
    switch (x->node->op) {
    case ISN_OP_SUM:
    case ISN_OP_MEAN: return sum_quantized(x, change, rescale);
    case ISN_OP_REDUCE_PRODUCT: return multiply_quantized(x, change, rescale);
    default: return isn_requantize(change, extreme_integer(x));
    }
}

static isonn_status run_reduction(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_tensor *y = node->outputs[0];
    const bool is_quantized =
        isn_tensor_is_quantized(node->inputs[0]) || isn_tensor_is_quantized(y);
    const bool chooses = node->op == ISN_OP_REDUCE_MAX || node->op == ISN_OP_REDUCE_MIN;
    const isn_requantization change = isn_requantization_of(node->inputs[0], y, node->rounding);
    const isn_rescale rescale = isn_reduce_rescale_of(node);
    groups x = groups_of(call);
    for (size_t i = 0; i < x.count; i++) {
        x.start = isn_cursor_next(&x.across);
        if (isn_type_is_float(x.type))
            isn_store_real(y->type, call->outputs[0], i, reduce_reals(&x));
        else
            isn_store_integer(y->type, call->outputs[0], i,
                              is_quantized ? reduce_quantized(&x, &change, &rescale)
                              : chooses    ? extreme_integer(&x)
                                           : accumulate_plain(&x));
    }
    return ISONN_OK;
}

/* The rest work along one axis. */
static size_t position_of(const groups *x, size_t index) {
    return x->start + index * x->within.axes[0].stride;
}

/* The sign of item a less item b, in the current group. NaN is the largest value. */
static int compare_rising(const void *context, uint32_t a, uint32_t b) {
    const groups *x = context;
    if (isn_type_is_float(x->type)) {
        const double u = isn_load_real(x->type, x->data, position_of(x, a));
        const double v = isn_load_real(x->type, x->data, position_of(x, b));
        return isnan(u) || isnan(v) ? !isnan(v) - !isnan(u) : (u > v) - (u < v);
    }
    const int64_t u = isn_load_integer(x->type, x->data, position_of(x, a));
    const int64_t v = isn_load_integer(x->type, x->data, position_of(x, b));
    return isn_integer_less(x->type, u, v) ? -1 : u != v;
}

static int compare_falling(const void *context, uint32_t a, uint32_t b) {
    return compare_rising(context, b, a);
}

static isonn_status run_arg(const isn_reference_call *call) {
    const isn_arg_attrs *attrs = call->node->attrs;
    isn_compare *compare = call->node->op == ISN_OP_ARG_MAX ? compare_falling : compare_rising;
    groups x = groups_of(call);
    ISN_REQUIRE(x.length > 0 || x.count == 0, ISONN_ERROR_DATA, "the axis to search is empty");
    for (size_t i = 0; i < x.count; i++) {
        x.start = isn_cursor_next(&x.across);
        uint32_t best = 0;
        for (uint32_t index = 1; index < x.length; index++)
            if (compare(&x, index, best) < (attrs->last_index != 0))
                best = index;
        isn_store_integer(call->node->outputs[0]->type, call->outputs[0], i, best);
    }
    return ISONN_OK;
}

static isonn_status run_cumsum(const isn_reference_call *call) {
    const isn_cumsum_attrs *attrs = call->node->attrs;
    groups x = groups_of(call);
    for (size_t i = 0; i < x.count && x.length > 0; i++) {
        x.start = isn_cursor_next(&x.across);
        uint64_t integer = attrs->product ? 1 : 0;
        double real = (double)integer;
        for (size_t step = 0; step < x.length; step++) {
            const size_t at = position_of(&x, attrs->reverse ? x.length - 1 - step : step);
            if (isn_type_is_float(x.type)) {
                const double value = isn_load_real(x.type, x.data, at);
                const double sum = attrs->product ? real * value : real + value;
                isn_store_real(x.type, call->outputs[0], at, attrs->exclusive ? real : sum);
                real = sum;
            } else {
                const uint64_t value = (uint64_t)isn_load_integer(x.type, x.data, at);
                const uint64_t sum = attrs->product ? integer * value : integer + value;
                isn_store_integer(x.type, call->outputs[0], at,
                                  (int64_t)(attrs->exclusive ? integer : sum));
                integer = sum;
            }
        }
    }
    return ISONN_OK;
}

static size_t top_k_scratch_bytes(const isn_node *node) {
    size_t bytes;
    if (isn_tensor_elements(node->outputs[0]) == 0)
        return 0;
    return isn_mul_size(isn_reduced_count_of(node), 2 * sizeof(uint32_t), &bytes) ? bytes
                                                                                  : PTRDIFF_MAX;
}

static isonn_status run_top_k(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_top_k_attrs *attrs = node->attrs;
    const isn_tensor *y = node->outputs[0];
    const isn_requantization change = isn_requantization_of(node->inputs[0], y, node->rounding);
    const bool is_copied = isn_tensor_same_encoding(node->inputs[0], y);
    const size_t size = isn_type_size(y->type), k = (size_t)isn_tensor_dim(y, attrs->axis);
    isn_cursor results = isn_cursor_along(&y->shape, ~isn_reduced_axes_of(node));
    uint32_t *order = call->scratch;
    groups x = groups_of(call);
    for (size_t i = 0; i < x.count && k > 0; i++) {
        x.start = isn_cursor_next(&x.across);
        for (uint32_t index = 0; index < x.length; index++)
            order[index] = index;
        isn_sort(order, order + x.length, x.length,
                 attrs->smallest ? compare_rising : compare_falling, &x);
        size_t to = isn_cursor_next(&results);
        for (size_t place = 0; place < k; place++, to += x.within.axes[0].stride) {
            const size_t from = position_of(&x, order[place]);
            if (is_copied)
                memcpy((char *)call->outputs[0] + to * size, (const char *)x.data + from * size,
                       size);
            else
                isn_store_integer(y->type, call->outputs[0], to,
                                  isn_requantize(&change, isn_load_integer(x.type, x.data, from)));
            isn_store_integer(node->outputs[1]->type, call->outputs[1], to, order[place]);
        }
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_reduce_ops[] = {
    {ISN_OP_SUM, run_reduction},
    {ISN_OP_MEAN, run_reduction},
    {ISN_OP_REDUCE_PRODUCT, run_reduction},
    {ISN_OP_REDUCE_MAX, run_reduction},
    {ISN_OP_REDUCE_MIN, run_reduction},
    {ISN_OP_ARG_MAX, run_arg},
    {ISN_OP_ARG_MIN, run_arg},
    {ISN_OP_CUMSUM, run_cumsum},
    {ISN_OP_TOP_K, run_top_k, top_k_scratch_bytes},
    {0},
};
