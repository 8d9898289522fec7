/* A layer's weights in int8, and its bias, corrected for what rounding them adds on average. */
#include "base/checked.h"
#include "ir/ops/conv.h"
#include "quantize/quantizer.h"

#include <string.h>

#define WEIGHT_STEPS 127
/* Leaves room for the products in a sum of 32 bits, or for int16 one of 48. */
#define LARGEST_BIAS 0x1p30
#define LARGEST_WIDE_BIAS 0x1p44
/* A smaller multiplier would be stored as 0, bias and all. */
#define SMALLEST_MULTIPLIER 0x1p-24

/* Channel o has a run of `depth` weights for each tap, at o * output_stride + tap * tap_stride. */
typedef struct layout {
    size_t outputs, taps, depth, output_stride, tap_stride, groups;
    int axis;
} layout;

static layout layout_of(const isn_node *layer) {
    const isn_shape *shape = &layer->inputs[1]->shape;
    const size_t first = (size_t)shape->dim[0], last = (size_t)shape->dim[shape->rank - 1];
    const size_t taps = (size_t)isn_shape_product(shape, 1, shape->rank - 1);
    if (layer->op != ISN_OP_CONV)
        return (layout){first, taps, last, taps * last, last, 1};
    const size_t groups = (size_t)isn_conv_geometry_of(layer).groups;
    if (((const isn_conv_attrs *)layer->attrs)->filter_layout == ISN_FILTER_IHWO)
        return (layout){last, taps, 1, 1, last, groups, shape->rank - 1};
    return (layout){first, taps, last, taps * last, last, groups};
}

static float load(const void *values, size_t index) {
    float value;
    memcpy(&value, (const char *)values + index * sizeof value, sizeof value);
    return value;
}

static double real_bias(const isn_node *layer, size_t channel) {
    const isn_tensor *bias = isn_node_input(layer, 2);
    return bias ? load(bias->data, channel) : 0;
}

/* Dead channels have weights so small that their bias would overflow. */
static float least_scale(const isn_node *layer, size_t channel) {
    const double input = isn_tensor_scale(layer->inputs[0], 0);
    const double limit = layer->inputs[0]->type == ISONN_INT16 ? LARGEST_WIDE_BIAS : LARGEST_BIAS;
    return (float)(fabs(real_bias(layer, channel)) / limit / input);
}

static void choose_scales(const isn_node *layer, const layout *sizes, float *scales, size_t count) {
    const float smallest = (float)(SMALLEST_MULTIPLIER * isn_tensor_scale(layer->outputs[0], 0) /
                                   isn_tensor_scale(layer->inputs[0], 0));
    for (size_t o = 0; o < sizes->outputs; o++) {
        float *scale = &scales[o % count];
        *scale = fmaxf(*scale, fmaxf(smallest, least_scale(layer, o)));
        for (size_t tap = 0; tap < sizes->taps; tap++) {
            const size_t start = o * sizes->output_stride + tap * sizes->tap_stride;
            isn_range range;
            (void)isn_range_of((const char *)layer->inputs[1]->data + start * sizeof(float),
                               sizes->depth, &range);
            *scale = fmaxf(*scale, fmaxf(-range.low, range.high) / WEIGHT_STEPS);
        }
    }
}

static isn_tensor *quantized_weights(const isn_node *layer, const layout *sizes,
                                     size_t scale_count) {
    isn_graph *graph = layer->graph;
    const isn_tensor *source = layer->inputs[1];
    void *data;
    isn_tensor *weights = isn_emit_blank_constant(graph, ISONN_INT8, source->shape, &data);
    float *scales = ISN_REGION_NEW(&graph->region, float, scale_count);
    if (!data || !scales) {
        isn_graph_fail(graph, ISONN_ERROR_MEMORY);
        return weights;
    }
    weights->name = source->name;
    choose_scales(layer, sizes, scales, scale_count);
    isn_tensor_set_quant(graph, weights, scales, NULL, scale_count, sizes->axis);
    for (size_t run = 0; run < sizes->outputs * sizes->taps; run++) {
        const size_t o = run / sizes->taps, depth = sizes->depth;
        const size_t start = o * sizes->output_stride + run % sizes->taps * sizes->tap_stride;
        const float scale = scales[o % scale_count];
        int8_t *restrict steps = data;
        const void *reals = source->data;
        for (size_t i = start; i < start + depth; i++) {
            const float exact = load(reals, i) / scale;
            steps[i] = (int8_t)(int32_t)(exact + copysignf(0.5F, exact));
        }
    }
    return weights;
}

/* The share of an axis's outputs to which a tap brings an input, and not padding. */
static double reach(const isn_node *layer, const isn_window_axis *axis, int32_t tap) {
    const bool is_transposed = layer->op == ISN_OP_TRANSPOSE_CONV;
    const int32_t windows = is_transposed ? axis->input : axis->output;
    const int32_t length = is_transposed ? axis->output : axis->input;
    int32_t count = 0;
    for (int32_t position = 0; position < windows; position++) {
        const int64_t source = isn_window_source(axis, position, tap);
        count += source >= 0 && source < length;
    }
    return (double)count / ISN_MAX(axis->output, 1);
}

/* Adds what rounding the weights takes from the mean of each channel. */
static void add_corrections(const isn_node *layer, const layout *sizes, const isn_tensor *weights,
                            const isn_statistics *input, double *biases) {
    const bool has_window = layer->op != ISN_OP_FULLY_CONNECTED;
    const isn_window_geometry window =
        has_window ? isn_conv_geometry_of(layer).window : (isn_window_geometry){0};
    for (size_t tap = 0; tap < sizes->taps; tap++) {
        const double share =
            has_window ? reach(layer, &window.height, (int32_t)tap / window.width.kernel) *
                             reach(layer, &window.width, (int32_t)tap % window.width.kernel)
                       : 1;
        for (size_t o = 0; o < sizes->outputs; o++) {
            const size_t start = o * sizes->output_stride + tap * sizes->tap_stride;
            const double *sums = input->sums + o / (sizes->outputs / sizes->groups) * sizes->depth;
            const int8_t *steps = (const int8_t *)weights->data + start;
            const float scale = isn_tensor_scale(weights, o);
            double lost = 0;
            for (size_t i = 0; i < sizes->depth; i++)
                lost +=
                    (load(layer->inputs[1]->data, start + i) - (float)steps[i] * scale) * sums[i];
            biases[o] += lost * share / (double)input->rows;
        }
    }
}

static isn_tensor *quantized_bias(const isn_node *layer, const layout *sizes,
                                  const isn_tensor *weights, const isn_statistics *input) {
    isn_graph *graph = layer->graph;
    const bool is_wide = layer->inputs[0]->type == ISONN_INT16;
    void *data;
    isn_tensor *bias = isn_emit_blank_constant(graph, is_wide ? ISONN_INT64 : ISONN_INT32,
                                               ISN_SHAPE((int64_t)sizes->outputs), &data);
    double *reals = ISN_REGION_NEW(&graph->region, double, sizes->outputs);
    isn_tensor_set_quant(graph, bias, weights->quant.scales, NULL, weights->quant.count, 0);
    if (isn_graph_fail(graph, reals ? ISONN_OK : ISONN_ERROR_MEMORY) != ISONN_OK || !reals)
        return bias;
    for (size_t i = 0; i < bias->quant.count; i++)
        ((float *)bias->quant.scales)[i] *= isn_tensor_scale(layer->inputs[0], 0);
    if (input->rows > 0 && input->depth == sizes->depth * sizes->groups)
        add_corrections(layer, sizes, weights, input, reals);
    const double input_scale = isn_tensor_scale(layer->inputs[0], 0);
    for (size_t o = 0; o < sizes->outputs; o++)
        isn_store_real(
            bias->type, data, o,
            round((reals[o] + real_bias(layer, o)) / input_scale / isn_tensor_scale(weights, o)));
    bias->name = isn_node_input(layer, 2) ? layer->inputs[2]->name : "";
    return bias;
}

static bool serves(const isn_node *layer, const layout *sizes, const isn_tensor *weights) {
    if (weights->quant.count > 1 && weights->quant.axis != sizes->axis)
        return false;
    for (size_t o = 0; o < sizes->outputs; o++)
        if (isn_tensor_scale(weights, o) < least_scale(layer, o))
            return false;
    return true;
}

void isn_quantize_layer(const isn_quantizer *self, isn_node *layer, const isn_statistics *input,
                        isn_tensor **shared) {
    const layout sizes = layout_of(layer);
    const bool has_one_scale = sizes.outputs == 0 || (layer->op == ISN_OP_FULLY_CONNECTED &&
                                                      self->options.flags & ISONN_DENSE_PER_TENSOR);
    /* The steps of an unrolled loop would each pay for a bias that only corrects. */
    const isn_use *uses = self->graph->tensors[layer->inputs[1]->id]->uses;
    const bool has_bias = layer->input_count > 2 && (layer->inputs[2] || !uses->next);
    if (!*shared || !serves(layer, &sizes, *shared))
        *shared = quantized_weights(layer, &sizes, has_one_scale ? 1 : sizes.outputs);
    if (layer->graph->status != ISONN_OK)
        return;
    if (has_bias)
        isn_node_set_input(layer, 2, quantized_bias(layer, &sizes, *shared, input));
    isn_node_set_input(layer, 1, *shared);
}
