/* CONV and TRANSPOSE_CONV as layers. */
#include "ir/ops/conv.h"

#include "backends/cpu/bands.h"
#include "backends/cpu/lines.h"
#include "backends/cpu/strided.h"
#include "backends/cpu/weights.h"

static bool supports_conv(const isn_node *node) {
    return isn_layer_is_supported(node, (size_t)isn_tensor_dim(node->outputs[0], -1));
}

static isn_layer layer_of(const isn_node *node, const isn_conv_geometry *geometry) {
    const isn_window_geometry *window = &geometry->window;
    const size_t groups = (size_t)geometry->groups;
    const size_t channels = (size_t)window->output_channels / groups;
    const ptrdiff_t tap = (ptrdiff_t)geometry->tap_stride;
    return (isn_layer){
        .node = node,
        .view = {.groups = groups,
                 .channels = channels,
                 .group_stride = channels * geometry->output_stride,
                 .channel_stride = geometry->output_stride,
                 .size = {(size_t)window->depth.kernel, (size_t)window->height.kernel,
                          (size_t)window->width.kernel, (size_t)window->input_channels / groups},
                 .stride = {tap * window->width.kernel * window->height.kernel,
                            tap * window->width.kernel, tap, (ptrdiff_t)geometry->input_stride}},
        .clamp = ((const isn_conv_attrs *)node->attrs)->clamp,
        .input_quantization = ((const isn_conv_attrs *)node->attrs)->input_quantization,
        .batch = (size_t)window->batch,
        .depth = isn_cpu_axis(window->depth),
        .height = isn_cpu_axis(window->height),
        .width = isn_cpu_axis(window->width),
        .pixel_elements = (size_t)window->input_channels,
        .input_elements = isn_tensor_elements(node->inputs[0]),
        .output_stride = (size_t)window->output_channels,
        .group_stride = channels};
}

/* With a depth multiplier, each input channel is first repeated for each of its outputs. */
static isonn_status repeat_channels(isn_lowering *lowering, isn_layer *layer) {
    const size_t element = isn_type_size(layer->node->inputs[0]->type);
    const size_t copies = layer->view.channels;
    const isn_slot repeated = isn_cpu_temporary(lowering, layer->input_elements * copies * element);
    isn_walk walk = ISN_EMPTY_WALK;
    isn_walk_add_axis(&walk, layer->input_elements, (ptrdiff_t)element,
                      (ptrdiff_t)(copies * element), 0);
    isn_walk_add_axis(&walk, copies, 0, (ptrdiff_t)element, 0);
    ISN_TRY(isn_cpu_copy(lowering, layer->input, repeated, &walk, element));
    layer->input = isn_cpu_reread(repeated);
    layer->input_elements *= copies;
    return ISONN_OK;
}

/* The kernels work along the width, so a picture one pixel wide is better taken as one line. */
static void turn_column_into_line(isn_layer *layer) {
    const isn_axis width = layer->width;
    if (width.input > 1 || width.output > 1 || width.kernel > 1 || width.pad > 0)
        return;
    layer->width = layer->height;
    layer->height = ISN_POINT_AXIS;
    layer->view.size[2] = layer->view.size[1];
    layer->view.stride[2] = layer->view.stride[1];
    layer->view.size[1] = 1;
}

static bool suits_depthwise(const isn_lowering *lowering, const isn_layer *layer) {
    return layer->view.size[3] == 1 && layer->view.groups > 1 &&
           layer->view.channels < lowering->cpu->vectors->lanes &&
           layer->input_elements <= PTRDIFF_MAX / sizeof(float) / layer->view.channels &&
           isn_depthwise_is_suitable(layer);
}

static bool is_narrowing_pointwise(const isn_layer *layer) {
    return isn_axis_is_pointwise(layer->height) && isn_axis_is_pointwise(layer->width) &&
           layer->output_stride <= layer->pixel_elements;
}

/* Whether the node is a layer that one plain step does, with the weights packed ahead. */
static bool can_chain(const isn_lowering *lowering, const isn_node *node, isn_layer *layer) {
    if (!node || node->op != ISN_OP_CONV || !supports_conv(node))
        return false;
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    *layer = layer_of(node, &geometry);
    const isn_tensor *y = node->outputs[0];
    return (isn_layer_is_float(layer) || isn_type_is_8bit(y->type)) && isn_tensor_elements(y) > 0 &&
           layer->input_elements > 0 && isn_layer_is_constant(layer) &&
           isn_layer_is_planar(layer) &&
           (layer->view.groups == 1
                ? !isn_winograd_tile(lowering, layer)
                : layer->view.channels == 1 && suits_depthwise(lowering, layer));
}

/* From the current node on: perhaps any layer, a depthwise one, and perhaps a pointwise one. */
static bool find_chain(const isn_lowering *lowering, isn_chain *chain) {
    isn_lowering ahead = *lowering;
    bool has_depthwise = false;
    const isn_node *node = lowering->node;
    for (isn_layer layer; can_chain(lowering, node, &layer); ahead.fused_nodes++) {
        const bool is_depthwise = layer.view.groups > 1;
        if (has_depthwise ? is_depthwise || !is_narrowing_pointwise(&layer)
                          : !is_depthwise && chain->count > 0)
            break;
        chain->depthwise = is_depthwise ? chain->count : chain->depthwise;
        chain->layers[chain->count++] = layer;
        if (has_depthwise)
            break;
        has_depthwise = is_depthwise;
        node = isn_cpu_fusable_user(&ahead);
    }
    if (!has_depthwise || chain->count < 2)
        return false;
    const isn_axis first = chain->layers[0].height;
    return first.pad >= 0 && first.pad <= (first.kernel - 1) * first.dilation &&
           (int64_t)(first.output - 1) * first.stride - first.pad < first.input;
}

static isonn_status lower_chain(isn_lowering *lowering, isn_chain *chain, size_t bands) {
    lowering->fused_nodes = chain->count - 1;
    isn_layer *last = &chain->layers[chain->count - 1];
    isn_layer_connect_output(lowering, last, chain->depthwise + 1 < chain->count);
    chain->layers[0].input = isn_cpu_read(lowering, lowering->node->inputs[0]);
    return isn_lower_bands(lowering, chain, bands);
}

static isonn_status lower_conv(isn_lowering *lowering) {
    isn_chain chain = {0};
    const size_t bands = find_chain(lowering, &chain) ? isn_band_count(lowering, &chain) : 0;
    if (bands > 0)
        return lower_chain(lowering, &chain, bands);
    const isn_conv_geometry geometry = isn_conv_geometry_of(lowering->node);
    isn_layer layer = layer_of(lowering->node, &geometry);
    turn_column_into_line(&layer);
    const bool is_depthwise = suits_depthwise(lowering, &layer);
    isn_layer_connect(lowering, &layer, !is_depthwise);
    if (!is_depthwise) {
        const size_t tile = isn_winograd_tile(lowering, &layer);
        return tile ? isn_lower_winograd(lowering, &layer, tile)
                    : isn_lower_product(lowering, &layer);
    }
    if (layer.input_quantization != ISN_INPUT_STAYS_FLOAT)
        ISN_TRY(isn_layer_quantize_input(lowering, &layer, NULL));
    if (layer.view.channels > 1)
        ISN_TRY(repeat_channels(lowering, &layer));
    return isn_lower_depthwise(lowering, &layer);
}

/* The outputs of a transposed convolution that are `phase` past a multiple of the stride all meet
 * the same taps, so they are an ordinary convolution: with those taps, reversed. */
typedef struct phase_axis {
    isn_axis axis; /* its output is 0 if the phase has no outputs */
    int32_t last_tap, tap_step;
} phase_axis;

/* Every phase has a tap, since the dilation is 1 unless the stride is, and no kernel is shorter
 * than its stride. */
static phase_axis phase_of(isn_axis whole, int32_t phase) {
    const int32_t shifted = phase + whole.pad;
    const int32_t first_tap = shifted % whole.stride;
    const int32_t taps = (whole.kernel - first_tap - 1) / whole.stride + 1;
    const isn_axis axis = {
        .input = whole.input,
        .output = phase < whole.output ? (whole.output - phase - 1) / whole.stride + 1 : 0,
        .kernel = taps,
        .stride = 1,
        .dilation = whole.dilation,
        .pad = (taps - 1) * whole.dilation - shifted / whole.stride};
    return (phase_axis){axis, first_tap + (taps - 1) * whole.stride, whole.stride};
}

static bool has_phases(isn_window_axis axis) {
    return axis.pad_before >= 0 && axis.kernel >= axis.stride &&
           (axis.stride == 1 || axis.dilation == 1);
}

static bool supports_transpose_conv(const isn_node *node) {
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    const isn_window_geometry *window = &geometry.window;
    return supports_conv(node) && window->depth.kernel == 1 && window->depth.output == 1 &&
           window->depth.input == 1 && window->depth.pad_before == 0 &&
           has_phases(window->height) && has_phases(window->width) &&
           (geometry.groups == 1 || node->inputs[1]->quant.count <= 1);
}

static isonn_status lower_phase(isn_lowering *lowering, const isn_layer *whole, int32_t y,
                                int32_t x) {
    const phase_axis axes[2] = {phase_of(whole->height, y), phase_of(whole->width, x)};
    if (axes[0].axis.output == 0 || axes[1].axis.output == 0)
        return ISONN_OK;
    isn_layer layer = *whole;
    layer.height = axes[0].axis;
    layer.width = axes[1].axis;
    for (int i = 0; i < 2; i++) {
        layer.view.offset += (size_t)(axes[i].last_tap * whole->view.stride[1 + i]);
        layer.view.size[1 + i] = (size_t)axes[i].axis.kernel;
        layer.view.stride[1 + i] *= -axes[i].tap_step;
    }
    if (whole->height.stride == 1 && whole->width.stride == 1)
        return isn_lower_product(lowering, &layer);

    const size_t element = isn_type_size(layer.node->outputs[0]->type);
    const ptrdiff_t pixel = (ptrdiff_t)(layer.output_stride * element);
    const ptrdiff_t line = layer.width.output * pixel;
    const ptrdiff_t whole_line = whole->width.output * pixel;
    layer.output = isn_cpu_temporary(lowering, layer.batch * (size_t)(layer.height.output * line));
    ISN_TRY(isn_lower_product(lowering, &layer));
    isn_walk walk = ISN_EMPTY_WALK;
    isn_walk_add_axis(&walk, layer.batch, layer.height.output * line,
                      whole->height.output * whole_line, 0);
    isn_walk_add_axis(&walk, (size_t)layer.height.output, line, whole->height.stride * whole_line,
                      0);
    isn_walk_add_axis(&walk, (size_t)layer.width.output, pixel, whole->width.stride * pixel, 0);
    isn_walk_add_axis(&walk, layer.output_stride, (ptrdiff_t)element, (ptrdiff_t)element, 0);
    isn_slot target = whole->output;
    target.offset += (size_t)(y * whole_line + x * pixel);
    return isn_cpu_copy(lowering, isn_cpu_reread(layer.output), target, &walk, element);
}

static isonn_status lower_transpose_conv(isn_lowering *lowering) {
    const isn_conv_geometry geometry = isn_conv_geometry_of(lowering->node);
    isn_layer layer = layer_of(lowering->node, &geometry);
    layer.view.channel_stride = geometry.input_stride;
    layer.view.stride[3] = (ptrdiff_t)geometry.output_stride;
    layer.view.group_stride = layer.view.size[3] * geometry.output_stride;
    isn_layer_connect(lowering, &layer, false);
    for (int32_t y = 0; y < layer.height.stride; y++)
        for (int32_t x = 0; x < layer.width.stride; x++)
            ISN_TRY(lower_phase(lowering, &layer, y, x));
    return ISONN_OK;
}

const isn_cpu_op isn_cpu_conv_ops[] = {
    {ISN_OP_CONV, supports_conv, lower_conv},
    {ISN_OP_TRANSPOSE_CONV, supports_transpose_conv, lower_transpose_conv},
    {0},
};
