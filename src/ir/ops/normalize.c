#include "ir/ops/normalize.h"

#include "base/error.h"
#include "ir/graph.h"
#include "ir/ops/groups.h"

#include <inttypes.h>
#include <math.h>

static isonn_status check_real(const isn_tensor *tensor) {
    ISN_REQUIRE_SUPPORTED(!tensor || isn_type_is_float(tensor->type) ||
                              (tensor->quant.count == 1 && isn_type_bits(tensor->type) >= 8 &&
                               isn_type_bits(tensor->type) <= 32),
                          "%s is not supported without one scale", isn_type_name(tensor->type));
    return ISONN_OK;
}

/* What all of them share. */
static isonn_status infer_along(isn_node *node, int32_t axis, int *resolved) {
    for (size_t i = 0; i < node->input_count; i++)
        ISN_TRY(check_real(node->inputs[i]));
    for (size_t i = 0; i < node->output_count; i++)
        ISN_TRY(check_real(node->outputs[i]));
    node->outputs[0]->shape = node->inputs[0]->shape;
    return isn_resolve_axis(axis, node->inputs[0]->shape.rank, resolved);
}

static isonn_status infer_softmax(isn_node *node) {
    const isn_softmax_attrs *attrs = node->attrs;
    ISN_REQUIRE_VALID(isfinite(attrs->beta), "beta is %g", attrs->beta);
    int axis;
    return infer_along(node, attrs->axis, &axis);
}

static bool broadcasts_to(const isn_shape *from, const isn_shape *to) {
    for (int i = 0; i < from->rank && from->rank <= to->rank; i++)
        if (from->dim[i] != 1 &&
            !isn_dim_compatible(from->dim[i], to->dim[i + to->rank - from->rank]))
            return false;
    return from->rank <= to->rank;
}

static isonn_status infer_norm(isn_node *node) {
    const isn_shape *shape = &node->inputs[0]->shape;
    int axis;
    ISN_TRY(infer_along(node, ((const isn_norm_attrs *)node->attrs)->axis, &axis));
    for (size_t i = 1; i < node->input_count; i++)
        ISN_REQUIRE_VALID(!node->inputs[i] || broadcasts_to(&node->inputs[i]->shape, shape),
                          "its %s %s does not fit its input %s", i == 1 ? "scale" : "bias",
                          isn_shape_text(&node->inputs[i]->shape).text, isn_shape_text(shape).text);
    for (size_t i = 1; i < node->output_count; i++) {
        node->outputs[i]->shape = *shape;
        for (int reduced = axis; reduced < shape->rank; reduced++)
            node->outputs[i]->shape.dim[reduced] = 1;
    }
    return ISONN_OK;
}

static void statistic_types(isn_node *node) {
    for (size_t i = 1; i < node->output_count; i++)
        if (node->outputs[i]->type == ISONN_TYPE_NONE)
            node->outputs[i]->type = ISONN_FLOAT32;
}

static isonn_status infer_instance_norm(isn_node *node) {
    const int32_t groups = ((const isn_instance_norm_attrs *)node->attrs)->groups;
    int axis;
    ISN_TRY(infer_along(node, -1, &axis));
    ISN_REQUIRE_VALID(axis > 0, "its input needs a batch and channels");
    const int64_t channels = node->inputs[0]->shape.dim[axis];
    ISN_REQUIRE_VALID(
        groups == 0 || (groups > 0 && (channels == ISONN_UNKNOWN || channels % groups == 0)),
        "%" PRId64 " channels do not divide into %" PRId32 " groups", channels, groups);
    for (size_t i = 1; i < node->input_count; i++) {
        const isn_tensor *input = node->inputs[i];
        const int64_t count = input ? isn_shape_product(&input->shape, 0, input->shape.rank) : 1;
        ISN_REQUIRE_VALID(count == 1 || (groups && count == groups) ||
                              isn_dim_compatible(count, channels),
                          "its %s has %" PRId64 " values for %" PRId64 " channels",
                          i == 1 ? "scale" : "bias", count, channels);
    }
    return ISONN_OK;
}

static isonn_status infer_local_response(isn_node *node) {
    const isn_local_response_attrs *attrs = node->attrs;
    ISN_REQUIRE_VALID(attrs->before >= 0 && attrs->after >= 0, "the radius is negative");
    int axis;
    return infer_along(node, -1, &axis);
}

static const isn_softmax_attrs softmax_defaults = {-1, 1};
static const isn_attr_field softmax_fields[] = {
    ISN_INT_FIELD(isn_softmax_attrs, axis), ISN_FLOAT_FIELD(isn_softmax_attrs, beta), {0}};
static const isn_attr_layout softmax_layout = {sizeof softmax_defaults, &softmax_defaults,
                                               softmax_fields};

static const isn_norm_attrs norm_defaults = {-1, 1e-5F};
static const isn_norm_attrs l2_defaults = {-1, 1e-6F};
static const isn_attr_field norm_fields[] = {
    ISN_INT_FIELD(isn_norm_attrs, axis), ISN_FLOAT_FIELD(isn_norm_attrs, epsilon), {0}};
static const isn_attr_layout norm_layout = {sizeof norm_defaults, &norm_defaults, norm_fields};
static const isn_attr_layout l2_layout = {sizeof l2_defaults, &l2_defaults, norm_fields};

static const isn_instance_norm_attrs instance_defaults = {0, 1e-5F};
static const isn_attr_field instance_fields[] = {ISN_INT_FIELD(isn_instance_norm_attrs, groups),
                                                 ISN_FLOAT_FIELD(isn_instance_norm_attrs, epsilon),
                                                 {0}};
static const isn_attr_layout instance_layout = {sizeof instance_defaults, &instance_defaults,
                                                instance_fields};

static const isn_local_response_attrs local_defaults = {5, 5, 1, 1, 0.5F};
static const isn_attr_field local_fields[] = {ISN_INT_FIELD(isn_local_response_attrs, before),
                                              ISN_INT_FIELD(isn_local_response_attrs, after),
                                              ISN_FLOAT_FIELD(isn_local_response_attrs, bias),
                                              ISN_FLOAT_FIELD(isn_local_response_attrs, alpha),
                                              ISN_FLOAT_FIELD(isn_local_response_attrs, beta),
                                              {0}};
static const isn_attr_layout local_layout = {sizeof local_defaults, &local_defaults, local_fields};

const isn_op_def isn_normalize_ops[] = {
    {ISN_OP_SOFTMAX, "SOFTMAX", 1, 1, 1, 1, &softmax_layout, infer_softmax},
    {ISN_OP_LOG_SOFTMAX, "LOG_SOFTMAX", 1, 1, 1, 1, &softmax_layout, infer_softmax},
    {ISN_OP_LAYER_NORM, "LAYER_NORM", 1, 3, 1, 3, &norm_layout, infer_norm,
     .default_types = statistic_types},
    {ISN_OP_RMS_NORM, "RMS_NORM", 1, 3, 1, 1, &norm_layout, infer_norm},
    {ISN_OP_INSTANCE_NORM, "INSTANCE_NORM", 1, 3, 1, 1, &instance_layout, infer_instance_norm},
    {ISN_OP_L2_NORM, "L2_NORM", 1, 1, 1, 1, &l2_layout, infer_norm},
    {ISN_OP_LOCAL_RESPONSE_NORM, "LOCAL_RESPONSE_NORM", 1, 1, 1, 1, &local_layout,
     infer_local_response},
    {0},
};
