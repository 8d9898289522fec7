#include "ir/ops/reduce.h"

#include "base/checked.h"
#include "base/error.h"
#include "ir/ops/groups.h"
#include "ir/ops/operands.h"

#include <inttypes.h>
#include <math.h>

static isonn_status read_axes(const isn_node *node, uint32_t *mask) {
    const int rank = node->inputs[0]->shape.rank;
    const isn_tensor *axes = isn_node_input(node, 1);
    int axis;
    *mask = axes ? 0 : (1U << rank) - 1;
    if (node->op == ISN_OP_TOP_K) {
        ISN_TRY(isn_resolve_axis(((const isn_top_k_attrs *)node->attrs)->axis, rank, &axis));
        *mask = 1U << axis;
        return ISONN_OK;
    }
    /* Converters write axis 0 for a scalar, which is its own reduction. */
    for (size_t i = 0; axes && rank > 0 && i < isn_tensor_elements(axes); i++) {
        ISN_TRY(isn_resolve_axis(isn_load_integer(axes->type, axes->data, i), rank, &axis));
        *mask |= 1U << axis;
    }
    return ISONN_OK;
}

uint32_t isn_reduced_axes_of(const isn_node *node) {
    uint32_t mask;
    return read_axes(node, &mask) == ISONN_OK ? mask : 0;
}

size_t isn_reduced_count_of(const isn_node *node) {
    const isn_shape *shape = &node->inputs[0]->shape;
    const uint32_t mask = isn_reduced_axes_of(node);
    size_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= mask >> axis & 1 ? (size_t)shape->dim[axis] : 1;
    return count;
}

/* The multiplier is divided with as many extra bits as the exponent has room for. */
static isn_rescale divide_rescale(isn_rescale rescale, size_t count) {
    int shift = 0;
    while (count >> (shift + 1) > 0 && shift < 31 + rescale.exponent)
        shift++;
    rescale.multiplier = (int32_t)(((int64_t)rescale.multiplier << shift) / (int64_t)count);
    rescale.exponent -= shift;
    return rescale;
}

isn_rescale isn_reduce_rescale_of(const isn_node *node) {
    const float x_scale = isn_tensor_scale(node->inputs[0], 0);
    const float y_scale = isn_tensor_scale(node->outputs[0], 0);
    const size_t count = ISN_MAX(isn_reduced_count_of(node), 1);
    if (node->op == ISN_OP_REDUCE_PRODUCT)
        return isn_rescale_make(x_scale / pow(y_scale, 1 / (double)count), node->rounding);
    if (node->op == ISN_OP_MEAN && node->rounding == ISONN_ROUND_NEAREST_EVEN)
        return isn_rescale_make(x_scale / (y_scale * (float)count), node->rounding);
    const isn_rescale rescale = isn_rescale_make((double)x_scale / y_scale, node->rounding);
    const bool divides = node->op == ISN_OP_MEAN && node->rounding == ISONN_ROUND_DOUBLE;
    return divides ? divide_rescale(rescale, count) : rescale;
}

static isonn_status check_values(const isn_node *node, unsigned kinds) {
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (kinds & ISN_QUANTIZED && (isn_tensor_is_quantized(x) || isn_tensor_is_quantized(y))) {
        ISN_TRY(isn_require_narrow_integers(x, "the input"));
        return isn_require_narrow_integers(y, "the output");
    }
    ISN_TRY(isn_require_kind(x, "the input", kinds));
    ISN_TRY(isn_require_kind(y, "the output", kinds));
    return isn_require_same_type(y, "the output", x, "the input");
}

static isonn_status check_one_integer(const isn_tensor *tensor, const char *role) {
    ISN_REQUIRE_VALID(
        isn_type_is_integer(tensor->type) &&
            isn_dim_compatible(isn_shape_product(&tensor->shape, 0, tensor->shape.rank), 1),
        "%s must be one integer, not %s %s", role, isn_type_name(tensor->type),
        isn_shape_text(&tensor->shape).text);
    return ISONN_OK;
}

static isonn_status infer_reduced_shape(isn_node *node, bool keep_dims) {
    const isn_shape *input = &node->inputs[0]->shape;
    const isn_tensor *axes = isn_node_input(node, 1);
    ISN_REQUIRE_VALID(!axes || isn_type_is_integer(axes->type), "the axes must be integers, not %s",
                      isn_type_name(axes->type));
    if (axes && !axes->data) {
        const int64_t count = isn_shape_product(&axes->shape, 0, axes->shape.rank);
        const int rank = keep_dims    ? input->rank
                         : count == 1 ? ISN_MAX(input->rank - 1, 0)
                                      : ISONN_UNKNOWN;
        node->outputs[0]->shape = count == 0 ? *input : isn_shape_unknown(rank);
        return ISONN_OK;
    }
    uint32_t mask;
    ISN_TRY(read_axes(node, &mask));
    isn_shape shape = {0};
    for (int axis = 0; axis < input->rank; axis++)
        if (!(mask >> axis & 1) || keep_dims)
            shape.dim[shape.rank++] = mask >> axis & 1 ? 1 : input->dim[axis];
    node->outputs[0]->shape = shape;
    return ISONN_OK;
}

static isonn_status infer_reduction(isn_node *node) {
    const bool chooses = node->op == ISN_OP_REDUCE_MAX || node->op == ISN_OP_REDUCE_MIN;
    ISN_TRY(check_values(node, chooses ? ISN_NUMBERS | ISN_BOOLS : ISN_NUMBERS));
    return infer_reduced_shape(node, ((const isn_reduce_attrs *)node->attrs)->keep_dims);
}

static isonn_status check_indices(const isn_tensor *indices, int64_t length) {
    ISN_TRY(isn_require_kind(indices, "the indices", ISN_INTEGERS));
    ISN_REQUIRE_VALID(length - 1 <= isn_type_max(indices->type),
                      "%s cannot index %" PRId64 " values", isn_type_name(indices->type), length);
    return ISONN_OK;
}

static isonn_status read_one_axis(const isn_node *node, int *axis) {
    const isn_tensor *tensor = node->inputs[1];
    ISN_TRY(check_one_integer(tensor, "the axis"));
    *axis = ISONN_UNKNOWN;
    return tensor->data ? isn_resolve_axis(isn_load_integer(tensor->type, tensor->data, 0),
                                           node->inputs[0]->shape.rank, axis)
                        : ISONN_OK;
}

static isonn_status infer_arg(isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    int axis;
    ISN_TRY(isn_require_kind(x, "the input", ISN_NUMBERS | ISN_BOOLS));
    ISN_TRY(read_one_axis(node, &axis));
    ISN_TRY(check_indices(node->outputs[0], axis == ISONN_UNKNOWN ? 1 : x->shape.dim[axis]));
    return infer_reduced_shape(node, ((const isn_arg_attrs *)node->attrs)->keep_dims);
}

static isonn_status infer_cumsum(isn_node *node) {
    int axis;
    ISN_TRY(check_values(node, ISN_FLOATS | ISN_INTEGERS));
    ISN_TRY(read_one_axis(node, &axis));
    /* An open shape holds the node back until its axis is known, and has been checked. */
    const isn_shape *shape = &node->inputs[0]->shape;
    node->outputs[0]->shape = axis == ISONN_UNKNOWN ? isn_shape_unknown(shape->rank) : *shape;
    return ISONN_OK;
}

static isonn_status infer_top_k(isn_node *node) {
    const isn_tensor *x = node->inputs[0], *k = node->inputs[1];
    int axis;
    ISN_TRY(check_values(node, ISN_NUMBERS));
    ISN_TRY(check_one_integer(k, "k"));
    ISN_TRY(isn_resolve_axis(((const isn_top_k_attrs *)node->attrs)->axis, x->shape.rank, &axis));
    const int64_t length = x->shape.dim[axis];
    ISN_TRY(check_indices(node->outputs[1], length));
    isn_shape shape = x->shape;
    shape.dim[axis] = k->data ? isn_load_integer(k->type, k->data, 0) : ISONN_UNKNOWN;
    ISN_REQUIRE_VALID(!k->data || (shape.dim[axis] >= 0 &&
                                   (length == ISONN_UNKNOWN || shape.dim[axis] <= length)),
                      "k is %" PRId64 ", but axis %d of %s is to be searched", shape.dim[axis],
                      axis, isn_shape_text(&x->shape).text);
    node->outputs[0]->shape = node->outputs[1]->shape = shape;
    return ISONN_OK;
}

static void default_index_type(isn_node *node) {
    isn_default_output_type(node, node->output_count - 1, ISONN_INT64);
}

static const isn_attr_layout reduce_attrs = {
    sizeof(isn_reduce_attrs), &(const isn_reduce_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_reduce_attrs, keep_dims), {0}}};

static const isn_attr_layout arg_attrs = {
    sizeof(isn_arg_attrs), &(const isn_arg_attrs){0},
    (const isn_attr_field[]){
        ISN_INT_FIELD(isn_arg_attrs, keep_dims), ISN_INT_FIELD(isn_arg_attrs, last_index), {0}}};

static const isn_attr_layout cumsum_attrs = {
    sizeof(isn_cumsum_attrs), &(const isn_cumsum_attrs){0},
    (const isn_attr_field[]){ISN_INT_FIELD(isn_cumsum_attrs, exclusive),
                             ISN_INT_FIELD(isn_cumsum_attrs, reverse),
                             ISN_INT_FIELD(isn_cumsum_attrs, product),
                             {0}}};

static const isn_attr_layout top_k_attrs = {
    sizeof(isn_top_k_attrs), &(const isn_top_k_attrs){.axis = -1},
    (const isn_attr_field[]){
        ISN_INT_FIELD(isn_top_k_attrs, axis), ISN_INT_FIELD(isn_top_k_attrs, smallest), {0}}};

#define SECOND_INPUT (1U << 1)
#define REDUCTION(op, name)                                                                        \
    { op, name, 1, 2, 1, 1, &reduce_attrs, infer_reduction, 0, SECOND_INPUT }

const isn_op_def isn_reduce_ops[] = {
    REDUCTION(ISN_OP_SUM, "SUM"),
    REDUCTION(ISN_OP_MEAN, "MEAN"),
    REDUCTION(ISN_OP_REDUCE_PRODUCT, "REDUCE_PRODUCT"),
    REDUCTION(ISN_OP_REDUCE_MAX, "REDUCE_MAX"),
    REDUCTION(ISN_OP_REDUCE_MIN, "REDUCE_MIN"),
    {ISN_OP_ARG_MAX, "ARG_MAX", 2, 2, 1, 1, &arg_attrs, infer_arg, 0, SECOND_INPUT,
     default_index_type},
    {ISN_OP_ARG_MIN, "ARG_MIN", 2, 2, 1, 1, &arg_attrs, infer_arg, 0, SECOND_INPUT,
     default_index_type},
    {ISN_OP_CUMSUM, "CUMSUM", 2, 2, 1, 1, &cumsum_attrs, infer_cumsum, 0, SECOND_INPUT},
    {ISN_OP_TOP_K, "TOP_K", 2, 2, 2, 2, &top_k_attrs, infer_top_k, 0, SECOND_INPUT,
     default_index_type},
    {0},
};
