/* Layers with int16 activations, as kernels/wide.h describes. */
#include "kernels/wide.h"

#include "backends/cpu/layer.h"

enum {
    /* So many products of bytes sum exactly in an int32, and in a float. */
    MOST_INTEGER_PRODUCTS = 1 << 16,
    MOST_FLOAT_PRODUCTS = 1 << 9
};

bool isn_wide_layer_is_supported(const isn_node *node, size_t channels) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *weights = node->inputs[1];
    const isn_tensor *bias = isn_node_input(node, 2);
    for (size_t i = 0; i < weights->quant.count; i++)
        if (weights->quant.zero_points[i] != 0)
            return false;
    return x->type == ISONN_INT16 && isn_tensor_zero_point(x, 0) == 0 &&
           node->outputs[0]->type == ISONN_INT16 && (!bias || bias->data) &&
           (weights->type == ISONN_INT8 || (weights->type == ISONN_INT4 && weights->data)) &&
           isn_tensor_elements(weights) / channels <= MOST_INTEGER_PRODUCTS;
}

bool isn_wide_layer_fits_floats(const isn_layer *layer) {
    return isn_patch_values(&layer->view) <= MOST_FLOAT_PRODUCTS;
}

static isonn_status join_sums(isn_lowering *lowering, const isn_layer *layer,
                              const isn_slot sums[2], size_t count, bool from_floats) {
    const isn_node *node = layer->node;
    const isn_tensor *bias = isn_node_input(node, 2);
    isn_wide_channel *channels =
        ISN_REGION_NEW(lowering->region, isn_wide_channel, layer->output_stride);
    if (!channels)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < layer->output_stride; i++)
        channels[i] = (isn_wide_channel){bias ? isn_load_integer(bias->type, bias->data, i) : 0,
                                         isn_weighted_rescale(node, i)};
    const isn_int_range range = isn_clamp_quantized(layer->clamp, node->outputs[0], node->rounding);
    const isn_join_wide_params params = {channels,
                                         layer->output_stride,
                                         from_floats,
                                         isn_weighted_is_wide(node),
                                         isn_tensor_zero_point(node->outputs[0], 0),
                                         (int32_t)range.min,
                                         (int32_t)range.max};
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "join_wide",
                    .kernel = isn_join_wide_kernel,
                    .params = &params,
                    ISN_SLOTS(isn_cpu_reread(sums[0]), isn_cpu_reread(sums[1]), layer->output),
                    .rows = count,
                    .grain = isn_cpu_grain(lowering, count, 10, ISN_ALIGNMENT)},
        sizeof params);
}

isonn_status isn_lower_wide(isn_lowering *lowering, const isn_layer *layer, bool as_floats,
                            isn_layer_lowerer *lower) {
    const size_t inputs = layer->input_elements;
    const size_t outputs = isn_layer_pixels(layer) * layer->view.groups * layer->view.channels;
    const size_t part_bytes = inputs * (as_floats ? sizeof(float) : 1);
    const isn_slot parts[2] = {isn_cpu_temporary(lowering, part_bytes),
                               isn_cpu_temporary(lowering, part_bytes)};
    const isn_split_wide_params params = {as_floats};
    ISN_TRY(
        isn_cpu_add_step(lowering,
                         &(isn_step){.name = "split_wide",
                                     .kernel = lowering->cpu->vectors->split_wide,
                                     .params = &params,
                                     ISN_SLOTS(layer->input, parts[0], parts[1]),
                                     .rows = inputs,
                                     .grain = isn_cpu_grain(lowering, inputs, 0.3, ISN_ALIGNMENT)},
                         sizeof params));
    isn_tensor *weights =
        isn_region_copy(lowering->region, layer->node->inputs[1], sizeof *weights);
    if (!weights)
        return ISONN_ERROR_MEMORY;
    weights->quant = (isn_quant){0};
    isn_slot sums[2];
    for (int i = 0; i < 2; i++) {
        isn_tensor x = {.type = as_floats ? ISONN_FLOAT32 : i == 0 ? ISONN_INT8 : ISONN_UINT8};
        isn_stand_in stand_in;
        isn_layer part = *layer;
        part.node = isn_stand_in_node(&stand_in, layer->node, &x, weights, NULL);
        part.clamp = (isn_clamp)ISN_NO_CLAMP;
        part.input = isn_cpu_reread(parts[i]);
        part.output = sums[i] = isn_cpu_temporary(lowering, outputs * sizeof(int32_t));
        ISN_TRY(lower(lowering, &part));
    }
    return join_sums(lowering, layer, sums, outputs, as_floats);
}
