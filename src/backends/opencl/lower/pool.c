#include "ir/ops/pool.h"

#include "backends/opencl/lower/operators.h"

#include <float.h>

/* Keeps every position of a window, padded or dilated, within 32 bits. */
#define MAX_REACH (1 << 24)

static bool axis_fits(const isn_window_axis *axis) {
    return (int64_t)axis->kernel * axis->dilation <= MAX_REACH && axis->stride <= MAX_REACH &&
           axis->pad_before <= MAX_REACH && axis->pad_before >= -MAX_REACH &&
           axis->pad_after <= MAX_REACH;
}

bool isn_cl_window_fits(const isn_window_geometry *window) {
    const isn_window_axis *depth = &window->depth;
    return depth->input == 1 && depth->output == 1 && depth->kernel == 1 && !depth->pad_before &&
           axis_fits(&window->height) && axis_fits(&window->width);
}

isn_cl_axis isn_cl_axis_of(const isn_window_axis *axis) {
    return (isn_cl_axis){axis->input,
                         axis->stride,
                         axis->dilation,
                         axis->pad_before,
                         axis->pad_after,
                         isn_cl_divide_by((size_t)axis->output),
                         isn_cl_divide_by((size_t)axis->kernel)};
}

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    const isn_window_geometry window = isn_pool_geometry_of(node);
    const isn_tensor *x = node->inputs[0];
    const int format = isn_cl_format(backend, x->type);
    if (node->output_count > 1 || isn_pool_dwarfs_input(node) || !isn_cl_window_fits(&window))
        return false;
    /* An integer sum must be exact as a float. */
    return isn_cl_is_real(format) ||
           ((format == ISN_CL_BYTE || format == ISN_CL_SHORT) && node->op != ISN_OP_L2_POOL &&
            x->type == node->outputs[0]->type && x->quant.count <= 1 &&
            (int64_t)window.height.kernel * window.width.kernel <= (1 << FLT_MANT_DIG) >>
                isn_type_bits(x->type));
}

static bool covers_input(const isn_window_axis *axis) {
    return axis->output == 1 && axis->kernel == axis->input && axis->dilation == 1 &&
           !axis->pad_before;
}

static isn_cl_average average_of(const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const bool is_even = node->rounding == ISONN_ROUND_NEAREST_EVEN;
    return (isn_cl_average){
        !isn_tensor_same_encoding(x, y) ? ISN_CL_AVERAGE_REAL
        : is_even                       ? ISN_CL_AVERAGE_EVEN
                                        : ISN_CL_AVERAGE_AWAY,
        isn_cl_quantization_of(node->rounding),
        isn_cl_encoding_of(x, (isn_clamp)ISN_NO_CLAMP, node->rounding),
        isn_cl_encoding_of(y, ((const isn_pool_attrs *)node->attrs)->clamp, node->rounding)};
}

static void lower(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_pool_attrs *attrs = node->attrs;
    const isn_window_geometry window = isn_pool_geometry_of(node);
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const int format = isn_cl_format(lowering->backend, x->type);
    const size_t channels = (size_t)window.input_channels;
    const size_t quads = isn_divide_up(channels, 4);
    const isn_cl_pool params = {.count = (uint32_t)(isn_tensor_elements(y) / channels * quads),
                                .channels = (uint32_t)channels,
                                .quads = isn_cl_divide_by(quads),
                                .height = isn_cl_axis_of(&window.height),
                                .width = isn_cl_axis_of(&window.width),
                                .function = node->op == ISN_OP_MAX_POOL  ? ISN_CL_MAXIMUM
                                            : node->op == ISN_OP_L2_POOL ? ISN_CL_ROOT_MEAN_SQUARE
                                                                         : ISN_CL_MEAN,
                                .count_padding = attrs->count_padding,
                                .min = attrs->clamp.min,
                                .max = attrs->clamp.max,
                                .average = average_of(node)};
    isn_cl_value *input = isn_cl_input(lowering, x);
    isn_cl_value *output = isn_cl_output(lowering, y);
    if (params.function == ISN_CL_MEAN && covers_input(&window.height) &&
        covers_input(&window.width)) {
        const isn_cl_reduce mean = {
            .lines = isn_cl_lines_along(lowering->backend->device, &x->shape, 1, -2),
            .function = ISN_CL_MEAN,
            .y_bytes = (int32_t)isn_type_size(y->type),
            .average = params.average,
            .min = params.min,
            .max = params.max};
        isn_cl_add_reduction(lowering, format, &mean, input, output);
        return;
    }
    isn_cl_add_launch(lowering, format, &params, sizeof params, ISN_CL_OPERANDS(input, output));
    isn_cl_specialize(lowering, "FUNCTION", params.function);
    isn_cl_specialize(lowering, "IS_ALIGNED", channels % 4 == 0);
    isn_cl_run_items(lowering, "pool", params.count, 1);
}

const isn_cl_operator isn_cl_pooling = {accepts, lower};
