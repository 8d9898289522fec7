/* Softmax and the norms. Quantized forms that need a logarithm or a power stay on the CPU, because
 * a device's own could not promise their bits. */
#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/operators.h"
#include "ir/ops/softmax.h"

#include <string.h>

#define L2_STEPS 128 /* in 1, in the fixed-point form */

/* Whether element e of x takes element e / step % count of the parameter, for some step. */
static bool find_step(const isn_node *node, const isn_tensor *parameter, size_t *step) {
    const isn_tensor *x = node->inputs[0];
    const size_t count = isn_tensor_elements(parameter);
    *step = 1;
    if (node->op == ISN_OP_INSTANCE_NORM) {
        *step = (size_t)isn_tensor_dim(x, -1) / count;
        return true;
    }
    size_t covered = 1;
    for (int axis = -1; covered < count; axis--) {
        const size_t size = (size_t)isn_tensor_dim(x, axis);
        if ((size_t)isn_tensor_dim(parameter, axis) == size)
            covered *= size;
        else if (covered == 1)
            *step *= size;
        else
            return false;
    }
    return true;
}

static bool accepts_real(const isn_cl_backend *backend, const isn_node *node) {
    const isonn_type type = node->inputs[0]->type;
    for (size_t i = 1, step = 0; i < node->input_count; i++)
        if (node->inputs[i] &&
            (node->inputs[i]->type != type || !find_step(node, node->inputs[i], &step)))
            return false;
    return isn_cl_is_real(isn_cl_format(backend, type)) && node->output_count == 1 &&
           node->outputs[0]->type == type;
}

static void add_normalization(isn_cl_lowering *lowering, int format, const isn_cl_normalize *params,
                              isn_cl_value *const *operands, size_t operand_count) {
    isn_cl_add_launch(lowering, format, params, sizeof *params, operands, operand_count);
    isn_cl_specialize(lowering, "NORM", params->norm);
    isn_cl_run_lines(lowering, "normalize_lines", &params->lines);
}

static isn_cl_normalize describe(const isn_cl_device *device, const isn_node *node) {
    const isn_shape *x = &node->inputs[0]->shape;
    if (node->op == ISN_OP_SOFTMAX || node->op == ISN_OP_LOG_SOFTMAX) {
        const isn_softmax_attrs *attrs = node->attrs;
        return (isn_cl_normalize){isn_cl_lines_along(device, x, attrs->axis, attrs->axis),
                                  node->op == ISN_OP_SOFTMAX ? ISN_CL_SOFTMAX : ISN_CL_LOG_SOFTMAX,
                                  .beta = attrs->beta};
    }
    if (node->op == ISN_OP_INSTANCE_NORM) {
        const isn_instance_norm_attrs *attrs = node->attrs;
        const size_t channels = (size_t)x->dim[x->rank - 1];
        const size_t groups = attrs->groups ? (size_t)attrs->groups : channels;
        const size_t length = (size_t)isn_shape_product(x, 1, x->rank) / groups;
        return (isn_cl_normalize){
            isn_cl_lines_of(device, (size_t)x->dim[0], length, groups, channels / groups),
            ISN_CL_STANDARDIZE, .beta = 1, .epsilon = attrs->epsilon};
    }
    const isn_norm_attrs *attrs = node->attrs;
    return (isn_cl_normalize){
        isn_cl_lines_along(device, x, attrs->axis, node->op == ISN_OP_L2_NORM ? attrs->axis : -1),
        node->op == ISN_OP_L2_NORM    ? ISN_CL_L2_NORM
        : node->op == ISN_OP_RMS_NORM ? ISN_CL_RMS_NORM
                                      : ISN_CL_STANDARDIZE,
        .beta = 1, .epsilon = attrs->epsilon};
}

static int32_t describe_parameter(const isn_node *node, const isn_tensor *parameter,
                                  isn_cl_divider *step, isn_cl_divider *count) {
    size_t elements = 1;
    if (!parameter || !find_step(node, parameter, &elements))
        return false;
    *step = isn_cl_divide_by(elements);
    *count = isn_cl_divide_by(isn_tensor_elements(parameter));
    return true;
}

static isn_cl_normalize describe_with_parameters(const isn_cl_device *device,
                                                 const isn_node *node) {
    isn_cl_normalize params = describe(device, node);
    params.has_scale =
        describe_parameter(node, isn_node_input(node, 1), &params.scale_step, &params.scale_count);
    params.has_bias =
        describe_parameter(node, isn_node_input(node, 2), &params.bias_step, &params.bias_count);
    return params;
}

static void lower_real(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *scale = isn_node_input(node, 1);
    const isn_tensor *bias = isn_node_input(node, 2);
    const isn_cl_normalize params = describe_with_parameters(lowering->backend->device, node);
    add_normalization(lowering, isn_cl_format(lowering->backend, x->type), &params,
                      ISN_CL_OPERANDS(isn_cl_input(lowering, x), isn_cl_input(lowering, scale),
                                      isn_cl_input(lowering, bias),
                                      isn_cl_output(lowering, node->outputs[0])));
}

const isn_cl_operator isn_cl_normalization = {accepts_real, lower_real};

isn_cl_value *isn_cl_round_to_steps(isn_cl_lowering *lowering, int format, isn_cl_value *x,
                                    size_t count, size_t length, bool is_asymmetric) {
    const isn_cl_normalize params = {
        isn_cl_lines_of(lowering->backend->device, count, length, 1, 1),
        is_asymmetric ? ISN_CL_ASYMMETRIC_STEPS : ISN_CL_SYMMETRIC_STEPS, .beta = 1};
    isn_cl_value *y = isn_cl_temporary(lowering, x ? x->bytes : 0);
    add_normalization(lowering, format, &params, ISN_CL_OPERANDS(x, NULL, NULL, y));
    return y;
}

static bool is_narrow(const isn_tensor *tensor) {
    return isn_tensor_is_quantized(tensor) &&
           (isn_type_is_8bit(tensor->type) || tensor->type == ISONN_INT16);
}

static bool is_fixed_l2_norm(const isn_node *node) {
    const isn_tensor *y = node->outputs[0];
    return node->op == ISN_OP_L2_NORM && node->rounding == ISONN_ROUND_DOUBLE &&
           isn_type_is_8bit(y->type) && y->type == node->inputs[0]->type &&
           isn_tensor_scale(y, 0) * L2_STEPS == 1;
}

static bool accepts_quantized(const isn_cl_backend *backend, const isn_node *node) {
    if (!is_narrow(node->inputs[0]) || !is_narrow(node->outputs[0]) || node->output_count > 1)
        return false;
    if (is_fixed_l2_norm(node))
        return describe(backend->device, node).lines.length <= INT32_MAX / (UINT8_MAX * UINT8_MAX);
    for (size_t i = 1, step = 0; i < node->input_count; i++)
        if (node->inputs[i] && (!node->inputs[i]->data || !find_step(node, node->inputs[i], &step)))
            return false;
    /* Without a beta to round it, an exponent follows from the distance to the largest byte. */
    return backend->device->has_doubles &&
           (node->op != ISN_OP_SOFTMAX || (isn_type_is_8bit(node->inputs[0]->type) &&
                                           ((const isn_softmax_attrs *)node->attrs)->beta == 1));
}

static isn_cl_value *upload_values(isn_cl_lowering *lowering, const isn_tensor *tensor) {
    if (!tensor)
        return NULL;
    const size_t count = isn_tensor_elements(tensor);
    double *values = isn_cl_allocate(lowering, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] =
            (isn_load_real(tensor->type, tensor->data, i) - isn_tensor_zero_point(tensor, 0)) *
            isn_tensor_scale(tensor, 0);
    isn_cl_value *value = isn_cl_upload(lowering, values, count * sizeof *values);
    isn_cl_release(lowering, values);
    return value;
}

static isn_cl_value *upload_exponentials(isn_cl_lowering *lowering, const isn_tensor *x) {
    double exponentials[ISN_CL_BYTE_VALUES];
    for (int distance = 0; distance < ISN_CL_BYTE_VALUES; distance++)
        exponentials[distance] = exp(-distance * (double)isn_tensor_scale(x, 0));
    return isn_cl_upload(lowering, exponentials, sizeof exponentials);
}

static void lower_quantized(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const isn_clamp none = ISN_NO_CLAMP;
    const isn_cl_normalize_quantized params = {
        describe_with_parameters(lowering->backend->device, node),
        isn_cl_encoding_of(x, none, node->rounding), isn_cl_encoding_of(y, none, node->rounding),
        isn_cl_quantization_of(node->rounding), (int32_t)isn_type_size(y->type)};
    const int format = isn_cl_format(lowering->backend, x->type);
    isn_cl_value *input = isn_cl_input(lowering, x);
    isn_cl_value *output = isn_cl_output(lowering, y);
    if (is_fixed_l2_norm(node)) {
        isn_cl_add_launch(lowering, format, &params, sizeof params, ISN_CL_OPERANDS(input, output));
        isn_cl_run_lines(lowering, "l2_norm_fixed", &params.norm.lines);
        return;
    }
    isn_cl_value *scale = node->op == ISN_OP_SOFTMAX
                              ? upload_exponentials(lowering, x)
                              : upload_values(lowering, isn_node_input(node, 1));
    isn_cl_value *bias = upload_values(lowering, isn_node_input(node, 2));
    isn_cl_add_launch(lowering, format, &params, sizeof params,
                      ISN_CL_OPERANDS(input, scale, bias, output));
    isn_cl_run_lines(lowering, "normalize_quantized", &params.norm.lines);
}

const isn_cl_operator isn_cl_quantized_normalization = {accepts_quantized, lower_quantized};

static bool accepts_integer_softmax(const isn_cl_backend *backend, const isn_node *node) {
    return isn_softmax_form_of(node) != ISN_SOFTMAX_REAL || accepts_quantized(backend, node);
}

static void lower_integer_softmax(isn_cl_lowering *lowering, const isn_node *node) {
    if (isn_softmax_form_of(node) == ISN_SOFTMAX_REAL) {
        lower_quantized(lowering, node);
        return;
    }
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const int axis = ((const isn_softmax_attrs *)node->attrs)->axis;
    isn_cl_softmax_integer params = {
        isn_cl_lines_along(lowering->backend->device, &x->shape, axis, axis),
        isn_cl_flip_of(x->type), (int32_t)isn_type_size(y->type), (int32_t)isn_type_min(y->type),
        (int32_t)isn_type_max(y->type)};
    isn_cl_value *table = NULL;
    if (isn_softmax_form_of(node) == ISN_SOFTMAX_8BIT) {
        int32_t exponentials[ISN_SOFTMAX_DISTANCES];
        isn_softmax_exponentials(node, exponentials);
        table = isn_cl_upload(lowering, exponentials, sizeof exponentials);
    } else {
        isn_softmax_int16 form;
        int16_t knots[2][ISN_INTERPOLATED_KNOTS];
        isn_softmax_int16_of(node, &form);
        memcpy(knots[0], form.exp_knots, sizeof knots[0]);
        memcpy(knots[1], form.reciprocal_knots, sizeof knots[1]);
        table = isn_cl_upload(lowering, knots, sizeof knots);
        params.rescale = isn_cl_rescale_of(&form.rescale, false);
    }
    isn_cl_add_launch(
        lowering, isn_cl_format(lowering->backend, x->type), &params, sizeof params,
        ISN_CL_OPERANDS(isn_cl_input(lowering, x), table, isn_cl_output(lowering, y)));
    isn_cl_run_lines(lowering, "softmax_integer", &params.lines);
}

const isn_cl_operator isn_cl_integer_softmax = {accepts_integer_softmax, lower_integer_softmax};

static void lower_response_norm(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_local_response_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0];
    const isn_cl_local_response params = {(uint32_t)isn_tensor_elements(x),
                                          isn_cl_divide_by((size_t)isn_tensor_dim(x, -1)),
                                          attrs->before,
                                          attrs->after,
                                          attrs->bias,
                                          attrs->alpha,
                                          attrs->beta};
    isn_cl_add_launch(
        lowering, isn_cl_format(lowering->backend, x->type), &params, sizeof params,
        ISN_CL_OPERANDS(isn_cl_input(lowering, x), isn_cl_output(lowering, node->outputs[0])));
    isn_cl_run_items(lowering, "local_response", params.count, 1);
}

const isn_cl_operator isn_cl_response_norm = {accepts_real, lower_response_norm};
