/* The builtins that move or reduce data. Their lists are made anew from the static shapes. */
#include "base/error.h"
#include "formats/tflite/write_call.h"
#include "ir/emit.h"
#include "ir/ops/index.h"
#include "ir/ops/move.h"
#include "ir/ops/reduce.h"

static isn_tensor *int32_constant(isn_graph *graph, isn_shape shape, const int64_t *values) {
    void *data;
    isn_tensor *constant = isn_emit_blank_constant(graph, ISONN_INT32, shape, &data);
    for (size_t i = 0; data && i < isn_tensor_elements(constant); i++)
        isn_store_integer(ISONN_INT32, data, i, values[i]);
    return constant;
}

isn_tensor *isn_tflite_list(isn_graph *graph, const int64_t *values, int count) {
    return int32_constant(graph, ISN_SHAPE(count), values);
}

static isn_tensor *scalar(const isn_node *node, int64_t value) {
    return isn_emit_scalar(node->graph, ISONN_INT32, (double)value);
}

static isonn_status with_list(const isn_node *node, isn_tflite_call *call, const int64_t *values,
                              int count) {
    isn_tflite_set_inputs(
        call, ISN_TENSORS(node->inputs[0], isn_tflite_list(node->graph, values, count)));
    return ISONN_OK;
}

isonn_status isn_export_shaped(const isn_node *node, isn_tflite_call *call) {
    isn_tflite_need_version(call, node->op == ISN_OP_BROADCAST, 2);
    return with_list(node, call, node->outputs[0]->shape.dim, node->outputs[0]->shape.rank);
}

isonn_status isn_export_transpose(const isn_node *node, isn_tflite_call *call) {
    const isn_permutation permutation = isn_transpose_permutation_of(node);
    int64_t axes[ISONN_MAX_RANK];
    for (int i = 0; i < permutation.rank; i++)
        axes[i] = permutation.axis[i];
    isn_tflite_need_version(call, node->inputs[0]->type == ISONN_BOOL, 3);
    isn_tflite_need_version(call, permutation.rank > 4, 4);
    return with_list(node, call, axes, permutation.rank);
}

isonn_status isn_export_join(const isn_node *node, isn_tflite_call *call) {
    const int axis = isn_join_axis_of(node);
    if (node->op == ISN_OP_CONCAT) {
        call->options.slot[ISN_TFL_CONCATENATION_AXIS] = isn_flat_word(axis);
        return ISONN_OK;
    }
    void *data;
    isn_tensor *sizes = isn_emit_blank_constant(node->graph, ISONN_INT32,
                                                ISN_SHAPE((int64_t)node->output_count), &data);
    for (size_t i = 0; data && i < node->output_count; i++)
        isn_store_integer(ISONN_INT32, data, i, node->outputs[i]->shape.dim[axis]);
    call->options.slot[ISN_TFL_SPLIT_V_NUM_SPLITS] = isn_flat_word((int64_t)node->output_count);
    isn_tflite_set_inputs(call, ISN_TENSORS(node->inputs[0], sizes, scalar(node, axis)));
    return ISONN_OK;
}

isonn_status isn_export_slice(const isn_node *node, isn_tflite_call *call) {
    for (size_t i = 1; i < node->input_count; i++)
        ISN_REQUIRE_SUPPORTED(!node->inputs[i] || node->inputs[i]->data,
                              "its bounds depend on the data");
    isn_graph *graph = node->graph;
    isn_tensor *x = node->inputs[0];
    const int rank = x->shape.rank;
    const isn_slice_geometry slice = isn_slice_geometry_of(node);
    int64_t ends[ISONN_MAX_RANK], end_mask = 0;
    for (int axis = 0; axis < rank; axis++) {
        ends[axis] = slice.start[axis] + node->outputs[0]->shape.dim[axis] * slice.step[axis];
        end_mask |= (int64_t)(ends[axis] < 0) << axis;
    }
    call->options.slot[ISN_TFL_STRIDED_SLICE_END_MASK] = isn_flat_word(end_mask);
    isn_tflite_need_version(call, x->type == ISONN_BOOL, 3);
    isn_tflite_need_version(call, rank > 4, 4);
    isn_tflite_set_inputs(call, ISN_TENSORS(x, isn_tflite_list(graph, slice.start, rank),
                                            isn_tflite_list(graph, ends, rank),
                                            isn_tflite_list(graph, slice.step, rank)));
    return ISONN_OK;
}

isonn_status isn_export_pad(const isn_node *node, isn_tflite_call *call) {
    const int32_t mode = ((const isn_pad_attrs *)node->attrs)->mode;
    isn_tensor *x = node->inputs[0], *value = isn_node_input(node, 2);
    const isn_pad_geometry pad = isn_pad_geometry_of(node);
    int64_t amounts[2 * ISONN_MAX_RANK] = {0};
    for (size_t axis = 0; axis < (size_t)x->shape.rank; axis++) {
        amounts[2 * axis] = pad.before[axis];
        amounts[2 * axis + 1] = pad.after[axis];
    }
    isn_tensor *list = int32_constant(node->graph, ISN_SHAPE(x->shape.rank, 2), amounts);
    isn_tflite_set_inputs(call, ISN_TENSORS(x, list));
    if (mode != ISN_PAD_CONSTANT) {
        call->code = ISN_TFL_MIRROR_PAD;
        call->tag = ISN_TFL_OPTIONS_MIRROR_PAD;
        call->options.slot[ISN_TFL_MIRROR_PAD_MODE] = isn_flat_byte(
            mode == ISN_PAD_REFLECT ? ISN_TFL_MIRROR_REFLECT : ISN_TFL_MIRROR_SYMMETRIC);
        return ISONN_OK;
    }
    isn_tflite_need_version(call, x->shape.rank > 4, 4);
    if (value && value->data) {
        const double stored = isn_load_real(value->type, value->data, 0);
        if (stored == isn_tensor_zero_point(x, 0))
            return ISONN_OK;
        value = isn_emit_constant(node->graph, x->type, (isn_shape){0}, value->data);
        value->quant = x->quant;
    }
    if (value) {
        call->code = ISN_TFL_PADV2;
        isn_tflite_set_inputs(call, ISN_TENSORS(x, list, value));
    }
    return ISONN_OK;
}

isonn_status isn_export_gather(const isn_node *node, isn_tflite_call *call) {
    const isn_gather_attrs *attrs = node->attrs;
    const isonn_type index_type = node->inputs[1]->type;
    ISN_REQUIRE_SUPPORTED(index_type == ISONN_INT32 || index_type == ISONN_INT64,
                          "its indices are %s, not int32 or int64", isn_type_name(index_type));
    ISN_REQUIRE_SUPPORTED(!attrs->wrap_negative, "its indices may be negative");
    if (node->op == ISN_OP_GATHER_ND) {
        ISN_REQUIRE_SUPPORTED(attrs->batch_axes == 0, "GATHER_ND has no batch axes");
        return ISONN_OK;
    }
    call->options.slot[ISN_TFL_GATHER_AXIS] = isn_flat_word(attrs->axis);
    call->options.slot[ISN_TFL_GATHER_BATCH_DIMS] = isn_flat_word(attrs->batch_axes);
    isn_tflite_need_version(call, node->inputs[0]->type == ISONN_BOOL, 3);
    isn_tflite_need_version(call, attrs->batch_axes != 0, 5);
    return ISONN_OK;
}

static isonn_status read_axes(const isn_node *node, int64_t *axes, int *count) {
    const isn_tensor *list = isn_node_input(node, 1);
    ISN_REQUIRE_SUPPORTED(!list || list->data, "its axes depend on the data");
    const uint32_t mask = isn_reduced_axes_of(node);
    *count = 0;
    for (int axis = 0; axis < node->inputs[0]->shape.rank; axis++)
        if (mask >> axis & 1)
            axes[(*count)++] = axis;
    return ISONN_OK;
}

isonn_status isn_export_reduction(const isn_node *node, isn_tflite_call *call) {
    int64_t axes[ISONN_MAX_RANK] = {0};
    int count;
    ISN_TRY(read_axes(node, axes, &count));
    if (node->inputs[0]->type == ISONN_BOOL && node->op == ISN_OP_REDUCE_MAX)
        call->code = ISN_TFL_REDUCE_ANY;
    if (node->inputs[0]->type == ISONN_BOOL && node->op == ISN_OP_REDUCE_MIN)
        call->code = ISN_TFL_REDUCE_ALL;
    call->options.slot[ISN_TFL_REDUCER_KEEP_DIMS] =
        isn_flat_byte(((const isn_reduce_attrs *)node->attrs)->keep_dims != 0);
    return with_list(node, call, axes, count);
}

isonn_status isn_export_along(const isn_node *node, isn_tflite_call *call) {
    int64_t axes[ISONN_MAX_RANK] = {0};
    int count;
    ISN_TRY(read_axes(node, axes, &count));
    const isn_tensor *last = node->outputs[node->output_count - 1];
    int64_t operand = axes[0];
    if (node->op == ISN_OP_TOP_K) {
        ISN_REQUIRE_SUPPORTED(!((const isn_top_k_attrs *)node->attrs)->smallest &&
                                  axes[0] == last->shape.rank - 1 && last->type == ISONN_INT32,
                              "TOPK_V2 takes only the largest values along the last axis");
        operand = isn_tensor_dim(last, -1);
    } else {
        ISN_REQUIRE_SUPPORTED(!((const isn_arg_attrs *)node->attrs)->last_index,
                              "the builtin takes the first of equal values, not the last");
        ISN_REQUIRE_SUPPORTED(last->type == ISONN_INT32 || last->type == ISONN_INT64,
                              "its result is %s, not int32 or int64", isn_type_name(last->type));
        call->options.slot[ISN_TFL_ARG_MAX_OUTPUT_TYPE] =
            isn_flat_byte(last->type == ISONN_INT32 ? ISN_TFL_TYPE_INT32 : ISN_TFL_TYPE_INT64);
    }
    isn_tflite_set_inputs(call, ISN_TENSORS(node->inputs[0], scalar(node, operand)));
    return ISONN_OK;
}
