/* Convolutions and pools: two dimensions, SAME or no padding, and the builtins' filter layouts. */
#include "base/checked.h"
#include "base/error.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "passes/permute.h"
#include "quantize/lower/lower.h"

#include <string.h>

/* A window as the builtin sees it: one of one dimension has a height of 1. */
typedef struct plane {
    int count;
    isn_window_axis axes[ISN_SPATIAL_AXES];
} plane;

static plane plane_of(const isn_node *node, isn_window_geometry geometry) {
    if (node->inputs[0]->shape.rank == 2 + ISN_SPATIAL_AXES)
        return (plane){3, {geometry.depth, geometry.height, geometry.width}};
    return (plane){2, {geometry.height, geometry.width}};
}

static isn_tensor *with_height(isn_graph *graph, isn_tensor *x) {
    const int64_t *dim = x->shape.dim;
    return x->shape.rank == 3 ? isn_reshaped(graph, x, ISN_SHAPE(dim[0], 1, dim[1], dim[2])) : x;
}

static int64_t span_of(const isn_window_axis *axis) {
    return (int64_t)(axis->kernel - 1) * axis->dilation + 1;
}

/* How far `windows` windows reach past `length` positions. */
static int64_t excess(const isn_window_axis *axis, int64_t windows, int64_t length) {
    return ISN_MAX((windows - 1) * axis->stride + span_of(axis) - length, 0);
}

static bool is_same_padding(const isn_window_axis *axis, int64_t windows, int64_t length) {
    return length <= windows * axis->stride && length > (windows - 1) * axis->stride &&
           axis->pad_before == excess(axis, windows, length) / 2;
}

static bool is_builtin_window(const isn_node *node, const isn_window *window) {
    bool pads = false;
    for (int i = 0; i < node->inputs[0]->shape.rank - 2; i++)
        pads |= window->pad_before[i] || window->pad_after[i];
    return node->inputs[0]->shape.rank > 3 && (window->padding == ISN_PADDING_SAME ||
                                               (window->padding == ISN_PADDING_EXPLICIT && !pads));
}

/* Sets the builtin's window. If neither of its paddings serves, this pads x with `value`. */
static isn_tensor *fit_window(isn_graph *graph, isn_tensor *x, const plane *view, bool may_be_same,
                              isn_tensor *value, isn_window *window) {
    int64_t amounts[2 * ISONN_MAX_RANK] = {0};
    bool is_valid = true, is_same = may_be_same;
    *window = (isn_window)ISN_DEFAULT_WINDOW;
    for (int i = 0; i < view->count; i++) {
        const isn_window_axis *axis = &view->axes[i];
        window->stride[i] = axis->stride;
        window->dilation[i] = axis->dilation;
        amounts[2 * i + 2] = axis->pad_before;
        amounts[2 * i + 3] = excess(axis, axis->output, (int64_t)axis->input + axis->pad_before);
        is_valid &= amounts[2 * i + 2] == 0 && amounts[2 * i + 3] == 0;
        is_same &= is_same_padding(axis, axis->output, axis->input);
    }
    x = with_height(graph, x);
    if (is_same && !is_valid)
        window->padding = ISN_PADDING_SAME;
    return is_same || is_valid ? x : isn_padded(graph, x, amounts, value);
}

/* For each of a filter's axes, its place in the order O, I, and the spatial ones. */
static isn_permutation axes_of(isn_filter_layout layout, int rank) {
    isn_permutation order = {rank};
    const int first_spatial = layout == ISN_FILTER_HWIO ? 0 : layout == ISN_FILTER_OIHW ? 2 : 1;
    for (int i = 2; i < rank; i++)
        order.axis[first_spatial + i - 2] = i;
    order.axis[layout == ISN_FILTER_IHWO   ? 0
               : layout == ISN_FILTER_OIHW ? 1
               : layout == ISN_FILTER_OHWI ? rank - 1
                                           : rank - 2] = 1;
    return order;
}

static isn_tensor *filter_in(const isn_node *node, isn_filter_layout layout) {
    isn_graph *graph = node->graph;
    isn_tensor *filter = node->inputs[1];
    const int rank = filter->shape.rank;
    const isn_permutation own = axes_of(((const isn_conv_attrs *)node->attrs)->filter_layout, rank);
    const isn_permutation order =
        isn_permutation_then(isn_permutation_inverse(own), axes_of(layout, rank));
    isn_tensor *turned = isn_emit_tensor_like(graph, filter);
    turned->name = filter->name;
    turned->quant.axis = layout == ISN_FILTER_OHWI ? 0 : rank - 1;
    isn_emit_transpose(graph, filter, order, turned);
    if (rank > 3)
        return turned;
    isn_tensor *flat = isn_emit_tensor_like(graph, turned);
    flat->name = filter->name;
    flat->quant.axis = layout == ISN_FILTER_OHWI ? 0 : rank;
    return isn_emit_unsqueeze(graph, turned, 1, flat);
}

isn_tensor *isn_conv_rule(isn_lowering *self, isn_node *node) {
    isn_conv_attrs attrs = *(const isn_conv_attrs *)node->attrs;
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    const plane view = plane_of(node, geometry.window);
    const bool is_depthwise = geometry.groups == geometry.window.input_channels &&
                              (geometry.groups > 1 || attrs.filter_layout == ISN_FILTER_IHWO);
    const isn_filter_layout layout = view.count == 3 ? ISN_FILTER_HWIO
                                     : is_depthwise  ? ISN_FILTER_IHWO
                                                     : ISN_FILTER_OHWI;
    const bool keeps_filter =
        attrs.filter_layout == (int32_t)layout && node->inputs[1]->shape.rank > 3;
    if (keeps_filter && is_builtin_window(node, &attrs.window))
        return NULL;
    isn_tensor *filter = keeps_filter ? node->inputs[1] : filter_in(node, layout);
    isn_tensor *x = fit_window(self->graph, node->inputs[0], &view, true, NULL, &attrs.window);
    attrs.filter_layout = layout;
    isn_tensor *y = isn_again(node, &attrs, ISN_TENSORS(x, filter, isn_node_input(node, 2)));
    return isn_reshaped(self->graph, y, node->outputs[0]->shape);
}

/* The filter as [y's channels, height, width, x's channels], with zeros for its dilation, and
 * between its groups. */
static isn_tensor *dense_filter(const isn_node *node, const isn_conv_geometry *geometry) {
    const isn_tensor *filter = node->inputs[1];
    const isn_window_geometry *window = &geometry->window;
    const size_t inputs = (size_t)window->input_channels, outputs = (size_t)window->output_channels;
    const size_t depth = inputs / (size_t)geometry->groups,
                 share = outputs / (size_t)geometry->groups;
    const isn_shape shape = ISN_SHAPE(window->output_channels, span_of(&window->height),
                                      span_of(&window->width), window->input_channels);
    void *data;
    isn_tensor *dense = isn_emit_blank_constant(node->graph, filter->type, shape, &data);
    dense->name = filter->name;
    dense->quant = filter->quant;
    dense->quant.axis = 0;
    const size_t size = isn_type_size(filter->type), columns = (size_t)window->width.kernel;
    const size_t places = (size_t)(shape.dim[1] * shape.dim[2]);
    for (size_t o = 0; data && o < outputs; o++) {
        if (size == 1)
            memset((char *)data + o * places * inputs, isn_tensor_zero_point(filter, o),
                   places * inputs);
        for (size_t tap = 0; tap < (size_t)window->height.kernel * columns; tap++) {
            const size_t place = tap / columns * (size_t)(window->height.dilation * shape.dim[2]) +
                                 tap % columns * (size_t)window->width.dilation;
            const size_t source = o % share * geometry->input_stride + tap * geometry->tap_stride;
            for (size_t i = o / share * depth; i < (o / share + 1) * depth; i++)
                memcpy((char *)data + ((o * places + place) * inputs + i) * size,
                       (const char *)filter->data + (source + i * geometry->output_stride) * size,
                       size);
        }
    }
    return dense;
}

/* The builtin's output must be a size from which CONV would come back to x's. Any other is cut from
 * the whole result. */
isn_tensor *isn_transpose_conv_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    const isn_transpose_conv_attrs *own = node->attrs;
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    const plane view = plane_of(node, geometry.window);
    const isn_tensor *filter = node->inputs[1];
    isn_transpose_conv_attrs attrs = {
        {ISN_DEFAULT_WINDOW, 1, ISN_FILTER_IHWO, own->conv.input_quantization, own->conv.clamp}};
    bool is_same = true, is_whole = true, is_dense = geometry.groups == 1;
    int64_t sizes[2];
    for (int i = 0; i < 2; i++) {
        const isn_window_axis *axis = &view.axes[i];
        attrs.conv.window.stride[i] = axis->stride;
        sizes[i] = ISN_MAX(excess(axis, axis->input, 0), (int64_t)axis->pad_before + axis->output);
        is_same &= is_same_padding(axis, axis->input, axis->output);
        is_whole &= sizes[i] == axis->output;
        is_dense &= axis->dilation == 1;
    }
    is_dense &= own->conv.filter_layout == ISN_FILTER_IHWO && filter->shape.rank == 4;
    const bool is_padded = own->conv.window.padding == ISN_PADDING_SAME;
    if (view.count == 3 ||
        (is_dense ? is_builtin_window(node, &own->conv.window) && (is_padded ? is_same : is_whole)
                  : !filter->data || isn_type_bits(filter->type) < 8 ||
                        (filter->quant.count > 1 && geometry.groups > 1)))
        return NULL;
    for (int i = 0; i < 2 && is_same; i++)
        sizes[i] = view.axes[i].output;
    attrs.conv.window.padding = is_same ? ISN_PADDING_SAME : ISN_PADDING_EXPLICIT;
    isn_tensor *inputs[] = {with_height(graph, node->inputs[0]),
                            is_dense ? node->inputs[1] : dense_filter(node, &geometry),
                            isn_node_input(node, 2), isn_emit_integers(graph, sizes, 2)};
    isn_tensor *y = isn_again(node, &attrs, inputs, ISN_COUNT_OF(inputs));
    if (!is_same && !is_whole) {
        const int64_t top = view.axes[0].pad_before, left = view.axes[1].pad_before;
        isn_tensor *starts = ISN_EMIT_INTEGERS(graph, 0, top, left);
        isn_tensor *ends = ISN_EMIT_INTEGERS(graph, INT64_MAX, top + view.axes[0].output,
                                             left + view.axes[1].output);
        y = isn_emit(graph, ISN_OP_SLICE, NULL, ISN_TENSORS(y, starts, ends), NULL);
    }
    return isn_reshaped(graph, y, node->outputs[0]->shape);
}

/* Each slice is pooled, and then the slices. */
static isn_tensor *pool_in_two_steps(const isn_node *node) {
    isn_graph *graph = node->graph;
    const isn_pool_attrs *own = node->attrs;
    const int64_t *from = node->inputs[0]->shape.dim, *to = node->outputs[0]->shape.dim;
    isn_pool_attrs across = *own, down = *own;
    across.clamp = (isn_clamp)ISN_NO_CLAMP;
    int32_t *const shifted[] = {across.window.stride, across.window.dilation, across.kernel,
                                across.window.pad_before, across.window.pad_after};
    for (size_t i = 0; i < ISN_COUNT_OF(shifted); i++)
        memmove(shifted[i], shifted[i] + 1, 2 * sizeof(int32_t));
    down.window.stride[1] = down.window.dilation[1] = down.kernel[1] = 1;
    down.window.pad_before[1] = down.window.pad_after[1] = 0;
    isn_tensor *x = isn_reshaped(graph, node->inputs[0],
                                 ISN_SHAPE(from[0] * from[1], from[2], from[3], from[4]));
    x = isn_again(node, &across, &x, 1);
    x = isn_reshaped(graph, x, ISN_SHAPE(from[0], from[1], to[2] * to[3], to[4]));
    return isn_reshaped(graph, isn_again(node, &down, &x, 1), node->outputs[0]->shape);
}

static int64_t counted_taps(const isn_window_axis *axis, int32_t position, bool counts_padding) {
    const int64_t start = isn_window_source(axis, position, 0);
    const int64_t end = (int64_t)axis->input + (counts_padding ? axis->pad_after : 0);
    return ISN_MAX(
        ISN_MIN(start + axis->kernel, end) - (counts_padding ? start : ISN_MAX(start, 0)), 1);
}

/* What corrects averages over whole windows of a padded input; NULL if they need nothing. */
static isn_tensor *divisor_correction(const isn_node *node, const plane *view) {
    const bool counts_padding = ((const isn_pool_attrs *)node->attrs)->count_padding;
    const isn_window_axis *height = &view->axes[0], *width = &view->axes[1];
    void *data;
    isn_tensor *factors = isn_emit_blank_constant(
        node->graph, ISONN_FLOAT32, ISN_SHAPE(1, height->output, width->output, 1), &data);
    bool is_needed = false;
    float *factor = data;
    for (int32_t row = 0; data && row < height->output; row++) {
        for (int32_t column = 0; column < width->output; column++) {
            const int64_t count = counted_taps(height, row, counts_padding) *
                                  counted_taps(width, column, counts_padding);
            const float ratio = (float)height->kernel * (float)width->kernel / (float)count;
            *factor++ = node->op == ISN_OP_L2_POOL ? sqrtf(ratio) : ratio;
            is_needed |= ratio != 1;
        }
    }
    return is_needed ? factors : NULL;
}

/* An average pool must keep its input's scale, but a MEAN may have a finer one. */
static isn_tensor *global_mean(const isn_lowering *self, const isn_node *node, const plane *view) {
    bool is_global =
        self->target != ISONN_FLOAT32 && node->op == ISN_OP_AVERAGE_POOL && !isn_node_clamps(node);
    for (int i = 0; i < view->count; i++)
        is_global &= view->axes[i].output == 1 && view->axes[i].pad_before == 0 &&
                     view->axes[i].kernel == view->axes[i].input;
    if (!is_global)
        return NULL;
    static const int64_t spatial[] = {1, 2, 3};
    isn_tensor *x = node->inputs[0];
    isn_tensor *axes = isn_emit_integers(self->graph, spatial, (size_t)x->shape.rank - 2);
    return isn_emit(self->graph, ISN_OP_MEAN, &(isn_reduce_attrs){true}, ISN_TENSORS(x, axes),
                    NULL);
}

isn_tensor *isn_pool_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    const isn_pool_attrs *own = node->attrs;
    const plane view = plane_of(node, isn_pool_geometry_of(node));
    isn_tensor *x = node->inputs[0], *mean = global_mean(self, node, &view);
    const bool is_maximum = node->op == ISN_OP_MAX_POOL;
    const bool counts_padding = !is_maximum && own->count_padding;
    const bool needs_indices =
        node->output_count > 1 && (node->outputs[1]->uses || node->outputs[1]->is_output);
    if (mean || needs_indices || view.axes[0].dilation != 1 || view.axes[1].dilation != 1 ||
        (view.count == 2 && node->output_count == 1 && is_builtin_window(node, &own->window) &&
         !own->ceil_mode && !counts_padding))
        return mean;
    const bool rounds = !is_maximum && isn_tensor_is_quantized(x);
    isn_error_set("no integer kernel averages over its window");
    if (view.count == 3)
        return rounds ? isn_through_float(self, node) : pool_in_two_steps(node);
    isn_pool_attrs attrs = {.kernel = {view.axes[0].kernel, view.axes[1].kernel, 1},
                            .clamp = own->clamp};
    const double lowest = isn_type_is_float(x->type) ? -INFINITY : (double)isn_type_min(x->type);
    x = fit_window(graph, x, &view, !counts_padding,
                   is_maximum ? isn_scalar_like(graph, x, lowest) : NULL, &attrs.window);
    const bool needs_none = is_maximum || attrs.window.padding == ISN_PADDING_SAME;
    isn_tensor *factors = needs_none ? NULL : divisor_correction(node, &view);
    if (factors && rounds)
        return isn_through_float(self, node);
    if (factors)
        attrs.clamp = (isn_clamp)ISN_NO_CLAMP;
    isn_tensor *y = isn_again(node, &attrs, &x, 1);
    if (factors)
        y = isn_emit(graph, ISN_OP_MUL, &(isn_arithmetic_attrs){own->clamp},
                     ISN_TENSORS(y, factors), NULL);
    return isn_reshaped(graph, y, node->outputs[0]->shape);
}
