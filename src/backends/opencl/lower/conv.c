/* CONV and TRANSPOSE_CONV, in one and two dimensions. */
#include "ir/ops/conv.h"

#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/weighted.h"

#define MAX_PLANES 3

static bool is_depthwise(const isn_node *node, const isn_conv_geometry *geometry) {
    return node->op == ISN_OP_CONV && geometry->groups > 1 &&
           geometry->groups == geometry->window.input_channels;
}

static isn_cl_filter_axis filter_axis(const isn_node *node, const isn_window_axis *axis) {
    if (node->op == ISN_OP_CONV)
        return (isn_cl_filter_axis){(size_t)axis->kernel};
    return (isn_cl_filter_axis){(size_t)axis->kernel, (size_t)axis->stride, (size_t)axis->dilation};
}

static isn_cl_filter filter_of(const isn_cl_backend *backend, const isn_node *node,
                               const isn_conv_geometry *geometry) {
    const isn_window_geometry *window = &geometry->window;
    const bool is_transposed = node->op == ISN_OP_TRANSPOSE_CONV;
    isn_cl_filter filter = {
        .format = (size_t)isn_cl_format(backend, node->inputs[0]->type),
        .is_depthwise = is_depthwise(node, geometry),
        .channels = (size_t)(window->input_channels / geometry->groups),
        .height = filter_axis(node, &window->height),
        .width = filter_axis(node, &window->width),
        .column_stride = is_transposed ? geometry->input_stride : geometry->output_stride,
        .tap_stride = geometry->tap_stride,
        .channel_stride = is_transposed ? geometry->output_stride : geometry->input_stride};
    filter.groups = filter.is_depthwise ? 1 : (size_t)geometry->groups;
    filter.columns = (size_t)window->output_channels / filter.groups;
    filter.group_stride =
        (is_transposed ? filter.channels : filter.columns) * geometry->output_stride;
    return filter;
}

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    if (!node->inputs[1]->data || !isn_cl_accepts_weighted(backend, node, true) ||
        !isn_cl_window_fits(&geometry.window))
        return false;
    const isn_cl_filter f = filter_of(backend, node, &geometry);
    const double depth = (double)isn_cl_packed_taps(&f.height) *
                         (double)isn_cl_packed_taps(&f.width) * (double)f.channels;
    const double phases =
        node->op == ISN_OP_CONV ? 1 : (double)f.height.stride * (double)f.width.stride;
    return (double)f.groups * phases * (double)(f.columns + ISN_CL_WEIGHT_COLUMNS) *
               (depth + ISN_CL_WEIGHT_VECTORS * ISN_CL_VECTOR_BYTES) <=
           ISN_CL_MAX_ELEMENTS;
}

bool isn_cl_conv_reads_planes(const isn_node *node) {
    if (node->op != ISN_OP_CONV)
        return false;
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    return geometry.groups == 1 && geometry.window.input_channels <= MAX_PLANES;
}

/* Turns an axis of a transposed convolution into that of the convolution that each phase is. */
static isn_cl_phase_axis split_into_phases(isn_window_axis *axis,
                                           const isn_cl_filter_axis *filter) {
    const int32_t stride = axis->stride;
    const int32_t crop = (axis->pad_before % stride + stride) % stride;
    const int32_t taps = (int32_t)isn_cl_packed_taps(filter);
    const isn_cl_phase_axis phases = {isn_cl_divide_by((size_t)stride), crop, axis->output};
    *axis = (isn_window_axis){.input = axis->input,
                              .output = (axis->output - 1 + crop) / stride + 1,
                              .kernel = taps,
                              .stride = 1,
                              .dilation = 1,
                              .pad_before = taps - 1 - (axis->pad_before - crop) / stride};
    return phases;
}

static bool reads_own_pixel(const isn_window_axis *axis) {
    return axis->kernel == 1 && axis->stride == 1 && !axis->pad_before &&
           axis->output == axis->input;
}

bool isn_cl_is_pointwise(const isn_node *node) {
    if (node->op != ISN_OP_CONV)
        return false;
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    return geometry.groups == 1 && reads_own_pixel(&geometry.window.height) &&
           reads_own_pixel(&geometry.window.width);
}

isn_cl_product isn_cl_conv_product(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    isn_conv_geometry geometry = isn_conv_geometry_of(node);
    isn_window_geometry *window = &geometry.window;
    const isn_cl_filter filter = filter_of(lowering->backend, node, &geometry);
    const uint32_t pixels = (uint32_t)(window->height.input * window->width.input);
    isn_cl_product product = {.groups = filter.groups,
                              .weights = isn_cl_pack_known(lowering, node, &filter),
                              .clamp = ((const isn_conv_attrs *)node->attrs)->clamp};
    if (filter.is_depthwise)
        return product;
    isn_cl_gemm *params = &product.params;
    if (node->op == ISN_OP_TRANSPOSE_CONV) {
        params->phase_height = split_into_phases(&window->height, &filter.height);
        params->phase_width = split_into_phases(&window->width, &filter.width);
        params->phases = isn_cl_divide_by(filter.height.stride * filter.width.stride);
        product.groups *= params->phases.divisor;
    }
    const bool is_planar = isn_cl_state(lowering, x)->is_planar;
    params->rows = (uint32_t)(window->batch * window->height.output * window->width.output);
    params->columns = params->y_group_stride = (uint32_t)filter.columns;
    params->height = isn_cl_axis_of(&window->height);
    params->width = isn_cl_axis_of(&window->width);
    params->channels = isn_cl_divide_by(filter.channels);
    params->x_batch_stride = pixels * (uint32_t)window->input_channels;
    params->x_pixel_stride = is_planar ? 1 : (uint32_t)window->input_channels;
    params->x_channel_stride = is_planar ? pixels : 1;
    params->x_group_stride = (uint32_t)filter.channels;
    params->y_pixel_stride = (uint32_t)window->output_channels;
    return product;
}

static void lower(isn_cl_lowering *lowering, const isn_node *node) {
    if (isn_cl_add_winograd(lowering, node))
        return;
    const int32_t quantization = ((const isn_conv_attrs *)node->attrs)->input_quantization;
    const isn_tensor *x = node->inputs[0];
    const size_t batch = (size_t)x->shape.dim[0];
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    isn_cl_product product = isn_cl_conv_product(lowering, node);
    product.x = isn_cl_input(lowering, x);
    if (quantization != ISN_INPUT_STAYS_FLOAT)
        product.x = isn_cl_round_to_steps(lowering, isn_cl_format(lowering->backend, x->type),
                                          product.x, batch, isn_tensor_elements(x) / batch,
                                          quantization == ISN_INPUT_ASYMMETRIC);
    isn_cl_deferred deferred;
    if (is_depthwise(node, &geometry)) {
        node = isn_cl_add_depthwise(lowering, node, &product, &deferred);
        if (!node)
            return;
        product = isn_cl_conv_product(lowering, node);
        product.depthwise = &deferred;
    }
    isn_cl_add_product(lowering, node, &product);
}

const isn_cl_operator isn_cl_conv = {accepts, lower};
