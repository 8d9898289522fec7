#include "ir/ops/reduce.h"

#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/path.h"

static bool finds_position(const isn_node *node) {
    return node->op == ISN_OP_ARG_MAX || node->op == ISN_OP_ARG_MIN;
}

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const int format = isn_cl_format(backend, x->type);
    const bool is_narrow = format == ISN_CL_BYTE || format == ISN_CL_SHORT;
    if (finds_position(node))
        return (isn_cl_is_real(format) || is_narrow || format == ISN_CL_INT) &&
               isn_type_bits(y->type) >= 8;
    if (isn_cl_is_real(format))
        return true;
    if (node->op == ISN_OP_REDUCE_MAX || node->op == ISN_OP_REDUCE_MIN)
        return (is_narrow || format == ISN_CL_INT) && isn_tensor_same_encoding(x, y);
    /* The kernel's sum must not pass 32 bits. */
    return is_narrow && node->op != ISN_OP_REDUCE_PRODUCT && isn_tensor_is_quantized(x) &&
           isn_reduced_count_of(node) <= (size_t)INT32_MAX >> isn_type_bits(x->type);
}

static int32_t function_of(isn_op op) {
    switch (op) {
    case ISN_OP_SUM: return ISN_CL_ADD;
    case ISN_OP_MEAN: return ISN_CL_MEAN;
    case ISN_OP_REDUCE_PRODUCT: return ISN_CL_MUL;
    case ISN_OP_REDUCE_MAX: return ISN_CL_MAXIMUM;
    case ISN_OP_REDUCE_MIN: return ISN_CL_MINIMUM;
    case ISN_OP_ARG_MAX: return ISN_CL_ARG_MAX;
    default: return ISN_CL_ARG_MIN;
    }
}

void isn_cl_add_reduction(isn_cl_lowering *lowering, int format, const isn_cl_reduce *params,
                          isn_cl_value *x, isn_cl_value *y) {
    isn_cl_add_launch(lowering, format, params, sizeof *params, ISN_CL_OPERANDS(x, y));
    isn_cl_specialize(lowering, "FUNCTION", params->function);
    isn_cl_run_lines(lowering, "reduce", &params->lines);
}

/* Moves the reduced axes next to the last of them, and returns how many elements follow them. */
static size_t gather_axes(isn_cl_lowering *lowering, const isn_node *node, isn_cl_value **x) {
    const isn_tensor *input = node->inputs[0];
    const uint32_t mask = isn_reduced_axes_of(node);
    int order[ISONN_MAX_RANK];
    int count = 0;
    int end = 0;
    while (mask >> end)
        end++;
    for (uint32_t is_reduced = 0; is_reduced < 2; is_reduced++)
        for (int axis = 0; axis < end; axis++)
            if ((mask >> axis & 1) == is_reduced)
                order[count++] = axis;
    for (; count < input->shape.rank; count++)
        order[count] = count;
    *x = isn_cl_permute(lowering, *x, &input->shape, order,
                        isn_cl_element_bytes(lowering->backend, input->type));
    return (size_t)isn_shape_product(&input->shape, end, input->shape.rank);
}

static void lower(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    isn_cl_value *value = isn_cl_input(lowering, x);
    const size_t inner = gather_axes(lowering, node, &value);
    const size_t length = isn_reduced_count_of(node);
    const isn_rescale rescale = isn_reduce_rescale_of(node);
    const isn_clamp none = ISN_NO_CLAMP;
    const bool divides = node->op == ISN_OP_MEAN && node->rounding == ISONN_ROUND_SHIFT;
    const isn_cl_reduce params = {
        .lines = isn_cl_lines_of(lowering->backend->device, isn_tensor_elements(y) / inner, length,
                                 inner, 1),
        .function = function_of(node->op),
        .last_index = finds_position(node) && ((const isn_arg_attrs *)node->attrs)->last_index,
        .y_bytes = (int32_t)isn_type_size(y->type),
        .divisor = divides ? (int32_t)length : 1,
        .min = none.min,
        .max = none.max,
        .average = {ISN_CL_AVERAGE_RESCALED, .x = isn_cl_encoding_of(x, none, node->rounding),
                    .y = isn_cl_encoding_of(y, none, node->rounding)},
        .rescale = isn_cl_rescale_of(&rescale, false)};
    isn_cl_add_reduction(lowering, isn_cl_format(lowering->backend, x->type), &params, value,
                         isn_cl_output(lowering, y));
}

const isn_cl_operator isn_cl_reduction = {accepts, lower};
