#include "ir/ops/conv.h"

#include "backends/reference/weighted.h"

/* One group of one batch entry. */
typedef struct convolution {
    isn_weighted_sums sums;
    isn_conv_geometry geometry;
    bool is_transposed;
    size_t depth;  /* input channels in a group */
    double *input; /* [positions][depth] */
} convolution;

static size_t input_positions(const isn_window_geometry *window) {
    return (size_t)window->depth.input * (size_t)window->height.input * (size_t)window->width.input;
}

static size_t tap_count(const isn_window_geometry *window) {
    return (size_t)window->depth.kernel * (size_t)window->height.kernel *
           (size_t)window->width.kernel;
}

/* The input position that a tap of an output position reads, or -1 if there is none. */
static int64_t source_of(const convolution *conv, const isn_window_axis *axis, int32_t position,
                         int32_t tap) {
    int64_t source = isn_window_source(axis, position, tap);
    if (conv->is_transposed) {
        const int32_t spread = position + axis->pad_before;
        const int32_t reach = tap * axis->dilation;
        const bool is_written = spread >= reach && (spread - reach) % axis->stride == 0;
        source = is_written ? (spread - reach) / axis->stride : -1;
    }
    return source >= 0 && source < axis->input ? source : -1;
}

static void sum_window(const convolution *conv, int32_t z, int32_t y, int32_t x,
                       double *restrict totals) {
    const isn_window_geometry *window = &conv->geometry.window;
    for (int32_t tap_z = 0; tap_z < window->depth.kernel; tap_z++) {
        const int64_t plane = source_of(conv, &window->depth, z, tap_z);
        for (int32_t tap_y = 0; tap_y < window->height.kernel && plane >= 0; tap_y++) {
            const int64_t row = source_of(conv, &window->height, y, tap_y);
            for (int32_t tap_x = 0; tap_x < window->width.kernel && row >= 0; tap_x++) {
                const int64_t column = source_of(conv, &window->width, x, tap_x);
                if (column < 0)
                    continue;
                const size_t source =
                    (size_t)((plane * window->height.input + row) * window->width.input + column);
                const size_t tap =
                    (size_t)(tap_z * window->height.kernel + tap_y) * window->width.kernel + tap_x;
                isn_weighted_accumulate(totals, conv->input + source * conv->depth,
                                        conv->sums.weights + tap * conv->depth * ISN_TILE_CHANNELS,
                                        conv->depth);
            }
        }
    }
}

/* `offset` is where the tile's first channel starts in the batch entry's output. */
static void convolve_tile(const convolution *conv, float input_scale, size_t offset) {
    const isn_window_geometry *window = &conv->geometry.window;
    for (int32_t z = 0; z < window->depth.output; z++) {
        for (int32_t y = 0; y < window->height.output; y++) {
            for (int32_t x = 0; x < window->width.output; x++) {
                double totals[ISN_TILE_CHANNELS] = {0};
                if (conv->depth > 0)
                    sum_window(conv, z, y, x, totals);
                isn_weighted_store(&conv->sums, totals, input_scale, offset);
                offset += (size_t)window->output_channels;
            }
        }
    }
}

static void load_tile(convolution *conv, size_t group, size_t channel) {
    const isn_conv_geometry *geometry = &conv->geometry;
    const size_t outputs = (size_t)(geometry->window.output_channels / geometry->groups);
    const size_t first = group * outputs + channel;
    isn_strided part = {first * geometry->output_stride,
                        conv->depth ? tap_count(&geometry->window) : 0, geometry->tap_stride,
                        conv->depth, geometry->input_stride};
    if (conv->is_transposed) {
        part.offset =
            group * conv->depth * geometry->output_stride + channel * geometry->input_stride;
        part.column_stride = geometry->output_stride;
    }
    isn_weighted_load_tile(&conv->sums, first, (group + 1) * outputs, part,
                           conv->is_transposed ? geometry->input_stride : geometry->output_stride);
}

static isonn_status run_conv(const isn_reference_call *call) {
    const isn_conv_attrs *attrs = call->node->attrs;
    if (isn_tensor_elements(call->node->outputs[0]) == 0)
        return ISONN_OK;
    convolution conv = {.geometry = isn_conv_geometry_of(call->node),
                        .is_transposed = call->node->op == ISN_OP_TRANSPOSE_CONV};
    const isn_window_geometry *window = &conv.geometry.window;
    const size_t groups = (size_t)conv.geometry.groups;
    const size_t channels = (size_t)window->input_channels;
    const size_t outputs = (size_t)window->output_channels / groups;
    const size_t positions = input_positions(window);
    const size_t entry_size = isn_tensor_elements(call->node->outputs[0]) / (size_t)window->batch;
    conv.depth = channels / groups;
    conv.input = isn_weighted_begin(&conv.sums, call, tap_count(window) * conv.depth,
                                    attrs->input_quantization, attrs->clamp);
    for (size_t entry = 0; entry < (size_t)window->batch; entry++) {
        const size_t start = entry * positions * channels;
        const isn_dynamic_range range =
            isn_weighted_range(&conv.sums, start, positions * channels, 1);
        for (size_t group = 0; group < groups; group++) {
            const isn_strided part = {start + group * conv.depth, positions, channels, conv.depth,
                                      1};
            isn_weighted_load_input(&conv.sums, part, range, conv.input);
            for (size_t channel = 0; channel < outputs; channel += ISN_TILE_CHANNELS) {
                load_tile(&conv, group, channel);
                convolve_tile(&conv, range.scale, entry * entry_size + group * outputs + channel);
            }
        }
    }
    return ISONN_OK;
}

static size_t conv_scratch_bytes(const isn_node *node) {
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    const size_t depth = (size_t)(geometry.window.input_channels / geometry.groups);
    return isn_weighted_scratch_bytes(tap_count(&geometry.window) * depth,
                                      input_positions(&geometry.window) * depth + 1);
}

const isn_reference_op isn_reference_conv_ops[] = {
    {ISN_OP_CONV, run_conv, conv_scratch_bytes},
    {ISN_OP_TRANSPOSE_CONV, run_conv, conv_scratch_bytes},
    {0},
};
