#include "backends/cpu/panels.h"

#include "backends/cpu/spills.h"

#include <string.h>

bool isn_layer_is_narrow(const isn_cpu *cpu, const isn_layer *layer) {
    return isn_layer_is_float(layer) && layer->view.channels <= ISN_NARROW_CHANNELS &&
           layer->view.size[2] * layer->view.size[3] >= 2 * layer->view.channels &&
           isn_patch_values(&layer->view) >= cpu->vectors->lanes * layer->view.channels;
}

static size_t padded_channels(const isn_cpu *cpu, const isn_layer *layer) {
    return isn_round_up(layer->view.channels,
                        isn_layer_is_narrow(cpu, layer) ? 1 : cpu->vectors->lanes);
}

/* Weights are packed as int8, whatever they were. */
static int32_t weight_zero_point(const isn_tensor *weights, size_t channel) {
    return isn_tensor_zero_point(weights, channel) - (weights->type == ISONN_UINT8 ? 128 : 0);
}

static isn_step packing_step(const isn_cpu *cpu, const isn_layer *layer, const isn_packed *packed,
                             isn_pack_params *params) {
    *params = (isn_pack_params){
        .view = layer->view,
        .lanes = cpu->vectors->lanes,
        .panel_channels = cpu->vectors->lanes * cpu->vectors->panel_vectors,
        .dot_depth = packed->dots->dot_depth,
        .pairs_steps = packed->dots->pairs_steps,
        .flip = layer->node->inputs[1]->type == ISONN_UINT8 ? 0x80 : 0,
        .input_zero_point =
            packed->dequant.scales
                ? -1
                : isn_cpu_zero_point(layer->node->inputs[0], 0, packed->dots->input_is_signed),
        .weight_offsets = packed->weight_offsets};
    if (isn_layer_is_narrow(cpu, layer))
        params->lanes = params->panel_channels = 1;
    return (isn_step){
        .name = "pack",
        .kernel = isn_layer_is_float(layer) ? isn_pack_f32_kernel : isn_pack_q8_kernel,
        .params = params,
        .rows = layer->view.groups * isn_divide_up(layer->view.channels, params->panel_channels),
        .scratch_bytes =
            isn_layer_is_float(layer)
                ? 0
                : ISN_PACKED_TOGETHER * (isn_patch_values(&layer->view) + params->dot_depth)};
}

static isonn_status prepare_zero_points(const isn_cpu *cpu, const isn_layer *layer,
                                        isn_region *region, isn_packed *packed) {
    const isn_tensor *weights = layer->node->inputs[1];
    bool has_any = false;
    for (size_t i = 0; i < ISN_MAX(weights->quant.count, 1); i++)
        has_any |= weight_zero_point(weights, i) != 0;
    if (!has_any)
        return ISONN_OK;
    const size_t padded = padded_channels(cpu, layer);
    const size_t values = isn_patch_values(&layer->view);
    const size_t width = 4 / packed->dots->dot_depth;
    int32_t *offsets = ISN_REGION_NEW(region, int32_t, layer->view.groups * padded);
    void *ones = isn_region_array(region, values * width + ISN_STAGING_SLACK, 1);
    if (!offsets || !ones)
        return ISONN_ERROR_MEMORY;
    for (size_t group = 0; group < layer->view.groups; group++)
        for (size_t i = 0; i < layer->view.channels; i++)
            offsets[group * padded + i] =
                -weight_zero_point(weights, isn_layer_channel(layer, group, i));
    for (size_t i = 0; i < values; i++)
        isn_store_integer(width == 2 ? ISONN_INT16 : ISONN_INT8, ones, i, 1);
    packed->weight_offsets = offsets;
    packed->patch_ones = ones;
    return ISONN_OK;
}

static isonn_status prepare_dequant(const isn_cpu *cpu, const isn_layer *layer, isn_region *region,
                                    isn_dequant *dequant) {
    const isn_tensor *bias = isn_node_input(layer->node, 2);
    const size_t padded = padded_channels(cpu, layer);
    float *scales = ISN_REGION_NEW(region, float, layer->view.groups *padded);
    float *biases = ISN_REGION_NEW(region, float, layer->view.groups *padded);
    if (!scales || !biases)
        return ISONN_ERROR_MEMORY;
    for (size_t group = 0; group < layer->view.groups; group++) {
        for (size_t i = 0; i < layer->view.channels; i++) {
            const size_t channel = isn_layer_channel(layer, group, i);
            scales[group * padded + i] = isn_tensor_scale(layer->node->inputs[1], channel);
            biases[group * padded + i] =
                bias ? (float)isn_load_real(bias->type, bias->data, channel) : 0;
        }
    }
    *dequant = (isn_dequant){.scales = scales, .biases = biases};
    return ISONN_OK;
}

static isonn_status pack_now(const isn_cpu *cpu, const isn_layer *layer, isn_region *region,
                             isn_packed *packed) {
    const isn_tensor *bias = packed->dequant.scales ? NULL : isn_node_input(layer->node, 2);
    isn_pack_params params;
    const isn_step step = packing_step(cpu, layer, packed, &params);
    isn_region passing = {.allocator = region->allocator};
    const void *weights =
        isn_plain_weights(layer->node->inputs[1], isn_layer_is_float(layer), &passing);
    void *scratch = isn_region_buffer(&passing, step.scratch_bytes);
    packed->data = weights && scratch ? isn_region_buffer(region, packed->bytes) : NULL;
    void *const buffers[] = {(void *)weights, bias ? (void *)bias->data : NULL, packed->data};
    if (packed->data)
        step.kernel(&params, &(isn_call){buffers, scratch, 0, step.rows});
    isn_region_clear(&passing);
    if (!packed->data)
        return ISONN_ERROR_MEMORY;
    return packed->dots == cpu->dots ? ISONN_OK : isn_spill_weights(cpu, layer, region, packed);
}

static isonn_status pack_panels(const isn_cpu *cpu, const isn_layer *layer, isn_region *region,
                                isn_packed *packed) {
    const bool may_spill =
        cpu->dots->spilling && !isn_layer_is_float(layer) && isn_layer_is_constant(layer);
    packed->dots =
        may_spill && isn_layer_spills_little(cpu, layer) ? cpu->dots->spilling : cpu->dots;
    const size_t values = isn_patch_values(&layer->view);
    const size_t padded = padded_channels(cpu, layer);
    const uint64_t channel_bytes =
        isn_layer_is_float(layer) ? ((uint64_t)values + 1) * sizeof(float)
                                  : isn_round_up(values, packed->dots->dot_depth) + sizeof(int32_t);
    const uint64_t bytes = channel_bytes * padded * layer->view.groups;
    ISN_REQUIRE(bytes < PTRDIFF_MAX, ISONN_ERROR_LIMIT,
                "its packed weights would not fit in memory");
    packed->bytes = (size_t)bytes;
    if (!isn_layer_is_float(layer))
        ISN_TRY(prepare_zero_points(cpu, layer, region, packed));
    if (layer->input_quantization != ISN_INPUT_STAYS_FLOAT)
        ISN_TRY(prepare_dequant(cpu, layer, region, &packed->dequant));
    if (isn_type_is_8bit(layer->node->outputs[0]->type))
        ISN_TRY(
            isn_layer_requant(cpu, layer, layer->view.channels, padded, region, &packed->requant));
    return isn_layer_is_constant(layer) ? pack_now(cpu, layer, region, packed) : ISONN_OK;
}

isonn_status isn_layer_panels(isn_lowering *lowering, const isn_layer *layer,
                              const isn_packed **packed, isn_slot *panels) {
    ISN_TRY(isn_packed_weights(lowering, layer, ISN_PACKING_PANELS, isn_layer_is_float(layer),
                               pack_panels, packed));
    if ((*packed)->data) {
        *panels = isn_cpu_constant(lowering, (*packed)->data, (*packed)->bytes);
        return ISONN_OK;
    }
    isn_pack_params params;
    isn_step step = packing_step(lowering->cpu, layer, *packed, &params);
    const isn_slot slots[] = {isn_cpu_read(lowering, layer->node->inputs[1]),
                              isn_cpu_read(lowering, isn_node_input(layer->node, 2)),
                              isn_cpu_temporary(lowering, (*packed)->bytes)};
    step.slots = slots;
    step.slot_count = ISN_COUNT_OF(slots);
    step.grain = isn_cpu_grain(lowering, step.rows,
                               (double)(params.panel_channels * isn_patch_values(&layer->view)), 1);
    *panels = isn_cpu_reread(slots[2]);
    return isn_cpu_add_step(lowering, &step, sizeof params);
}
