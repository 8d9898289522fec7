#include "backends/reference/weighted.h"

#include "base/checked.h"

size_t isn_weighted_scratch_bytes(size_t depth, size_t values) {
    const uint64_t bytes = ((uint64_t)depth * ISN_TILE_CHANNELS + values) * sizeof(double);
    return (size_t)ISN_MIN(bytes, (uint64_t)PTRDIFF_MAX);
}

double *isn_weighted_begin(isn_weighted_sums *sums, const isn_reference_call *call, size_t depth,
                           int32_t input_quantization, isn_clamp clamp) {
    const isn_node *node = call->node;
    *sums = (isn_weighted_sums){.call = call,
                                .input_quantization = input_quantization,
                                .clamp = clamp,
                                .is_float = isn_type_is_float(node->inputs[0]->type),
                                .is_wide = isn_weighted_is_wide(node),
                                .weights = call->scratch};
    if (!sums->is_float)
        sums->range = isn_clamp_quantized(clamp, node->outputs[0], node->rounding);
    return sums->weights + depth * ISN_TILE_CHANNELS;
}

isn_dynamic_range isn_weighted_range(const isn_weighted_sums *sums, size_t offset, size_t count,
                                     size_t stride) {
    if (sums->input_quantization == ISN_INPUT_STAYS_FLOAT || count == 0)
        return (isn_dynamic_range){1, 1, 0};
    return isn_dynamic_range_of((const float *)sums->call->inputs[0] + offset, count, stride,
                                sums->input_quantization == ISN_INPUT_ASYMMETRIC);
}

static void load_part(const isn_tensor *tensor, const void *data, isn_strided part, size_t channel,
                      double *values, size_t step) {
    const double zero_point = isn_tensor_zero_point(tensor, channel);
    for (size_t row = 0; row < part.rows; row++) {
        for (size_t column = 0; column < part.columns; column++) {
            const size_t index = part.offset + row * part.row_stride + column * part.column_stride;
            values[(row * part.columns + column) * step] =
                isn_load_real(tensor->type, data, index) - zero_point;
        }
    }
}

void isn_weighted_load_input(const isn_weighted_sums *sums, isn_strided part,
                             isn_dynamic_range range, double *values) {
    load_part(sums->call->node->inputs[0], sums->call->inputs[0], part, 0, values, 1);
    if (sums->input_quantization != ISN_INPUT_STAYS_FLOAT)
        for (size_t i = 0; i < part.rows * part.columns; i++)
            values[i] = isn_dynamic_quantize(range, (float)values[i]) - range.zero_point;
}

void isn_weighted_load_tile(isn_weighted_sums *sums, size_t channel, size_t end, isn_strided part,
                            size_t stride) {
    const isn_node *node = sums->call->node;
    const isn_tensor *weights = node->inputs[1];
    const isn_tensor *bias = isn_node_input(node, 2);
    const void *bias_data = isn_reference_input(sums->call, 2);
    sums->channel_count = ISN_MIN(end - channel, (size_t)ISN_TILE_CHANNELS);
    for (size_t i = 0; i < sums->channel_count; i++, channel++, part.offset += stride) {
        const size_t scale_index = channel % ISN_MAX(weights->quant.count, 1U);
        load_part(weights, sums->call->inputs[1], part, scale_index, sums->weights + i,
                  ISN_TILE_CHANNELS);
        if (sums->is_float) {
            sums->channels[i].scale = isn_tensor_scale(weights, scale_index);
            sums->channels[i].real_bias = bias ? isn_load_real(bias->type, bias_data, channel) : 0;
        } else {
            sums->channels[i].rescale = isn_weighted_rescale(node, channel);
            sums->channels[i].bias = bias ? isn_load_integer(bias->type, bias_data, channel) : 0;
        }
    }
    for (size_t i = sums->channel_count; i < ISN_TILE_CHANNELS; i++)
        for (size_t product = 0; product < part.rows * part.columns; product++)
            sums->weights[product * ISN_TILE_CHANNELS + i] = 0;
}

static double finish_real(const isn_weighted_sums *sums, size_t i, double total,
                          float input_scale) {
    const double value =
        total * ((double)input_scale * sums->channels[i].scale) + sums->channels[i].real_bias;
    return value < sums->clamp.min   ? sums->clamp.min
           : value > sums->clamp.max ? sums->clamp.max
                                     : value;
}

static int64_t finish_integer(const isn_weighted_sums *sums, size_t i, double total) {
    const isn_tensor *y = sums->call->node->outputs[0];
    const isn_rescale *rescale = &sums->channels[i].rescale;
    int64_t value = (int64_t)((uint64_t)(int64_t)total + (uint64_t)sums->channels[i].bias);
    if (!sums->is_wide)
        value = (int32_t)(uint32_t)value;
    if (isn_tensor_is_quantized(y))
        value = (int64_t)isn_tensor_zero_point(y, 0) +
                (sums->is_wide ? isn_rescale_apply_wide(rescale, value)
                               : isn_rescale_apply(rescale, (int32_t)value));
    return isn_clamp_i64(value, sums->range.min, sums->range.max);
}

void isn_weighted_store(const isn_weighted_sums *sums, const double *totals, float input_scale,
                        size_t offset) {
    const isonn_type type = sums->call->node->outputs[0]->type;
    void *y = sums->call->outputs[0];
    for (size_t i = 0; i < sums->channel_count; i++) {
        if (sums->is_float)
            isn_store_real(type, y, offset + i, finish_real(sums, i, totals[i], input_scale));
        else
            isn_store_integer(type, y, offset + i, finish_integer(sums, i, totals[i]));
    }
}
