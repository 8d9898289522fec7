#include "backends/cpu/weights.h"

#include "backends/cpu/requant.h"

#include <stdlib.h>
#include <string.h>

/* Clones of a graph share their data and quantization arrays, so addresses identify them. */
typedef struct weight_key {
    size_t packing, variant, op, rounding, types[3];
    const void *weights, *bias, *scales[3], *zero_points[3];
    isn_weight_view view;
    isn_clamp clamp;
} weight_key;

static void make_key(const isn_layer *layer, isn_packing packing, size_t variant, weight_key *key) {
    const isn_node *node = layer->node;
    const isn_tensor *const tensors[] = {node->inputs[0], node->inputs[1], node->outputs[0]};
    memset(key, 0, sizeof *key);
    key->packing = packing;
    key->variant = variant;
    key->op = node->op;
    key->rounding = node->rounding;
    key->weights = node->inputs[1]->data;
    key->bias = isn_node_input(node, 2) ? node->inputs[2]->data : NULL;
    for (size_t i = 0; i < ISN_COUNT_OF(tensors); i++) {
        key->types[i] = tensors[i]->type;
        key->scales[i] = tensors[i]->quant.scales;
        key->zero_points[i] = tensors[i]->quant.zero_points;
    }
    key->view = layer->view;
    if (!isn_cpu_is_f32(node->outputs[0]))
        key->clamp = layer->clamp;
}

isonn_status isn_packed_allocate(isn_region *region, size_t count, size_t size,
                                 isn_packed *packed) {
    packed->data = isn_region_buffer(
        region, isn_mul_size(count, size, &packed->bytes) ? packed->bytes : SIZE_MAX);
    return packed->data ? ISONN_OK : ISONN_ERROR_MEMORY;
}

bool isn_layer_is_constant(const isn_layer *layer) {
    const isn_tensor *bias = isn_node_input(layer->node, 2);
    return layer->node->inputs[1]->data && (!bias || bias->data);
}

isonn_status isn_packed_weights(isn_lowering *lowering, const isn_layer *layer, isn_packing packing,
                                size_t variant, isn_packer *packer, const isn_packed **packed) {
    const isn_node *node = layer->node;
    isn_weight_cache *cache = &lowering->cpu->weights;
    const bool is_lasting = isn_cpu_is_lasting(lowering, node->inputs[1]) &&
                            isn_cpu_is_lasting(lowering, isn_node_input(node, 2)) &&
                            !layer->view.group_offsets;
    weight_key key;
    make_key(layer, packing, variant, &key);
    *packed = is_lasting ? isn_weight_cache_find(cache, &key, sizeof key) : NULL;
    if (*packed)
        return ISONN_OK;
    isn_region *region = is_lasting ? &cache->region : lowering->region;
    isn_packed *made = ISN_REGION_NEW(region, isn_packed, 1);
    if (!made)
        return ISONN_ERROR_MEMORY;
    made->variant = variant;
    ISN_TRY(packer(lowering->cpu, layer, region, made));
    *packed = made;
    if (!is_lasting)
        return ISONN_OK;
    isn_module_evict(node->graph->module, node->inputs[1]);
    return isn_weight_cache_add(cache, &key, sizeof key, made);
}

const void *isn_plain_weights(const isn_tensor *weights, bool as_floats, isn_region *region) {
    if (as_floats ? isn_cpu_is_f32(weights) : isn_type_is_8bit(weights->type))
        return weights->data;
    const size_t count = isn_tensor_elements(weights);
    void *plain = isn_region_array(region, count, as_floats ? sizeof(float) : 1);
    const size_t channels = ISN_MAX(weights->quant.count, 1);
    const size_t run = channels > 1
                           ? (size_t)isn_shape_product(&weights->shape, weights->quant.axis + 1,
                                                       weights->shape.rank)
                           : count;
    for (size_t start = 0; plain && start < count; start += run) {
        const float scale = isn_tensor_scale(weights, start / run % channels);
        const int32_t zero_point = isn_tensor_zero_point(weights, start / run % channels);
        for (size_t i = start; i < start + run; i++) {
            const int64_t stored = isn_load_integer(weights->type, weights->data, i);
            if (as_floats)
                ((float *)plain)[i] = (float)(stored - zero_point) * scale;
            else
                ((int8_t *)plain)[i] = (int8_t)stored;
        }
    }
    return plain;
}

size_t isn_weight_index(const isn_weight_view *view, size_t group, size_t channel, size_t k) {
    size_t index = isn_channel_offset(view, group, channel);
    for (int axis = ISN_PATCH_AXES - 1; axis >= 0 && k > 0; axis--) {
        index += (size_t)((ptrdiff_t)(k % view->size[axis]) * view->stride[axis]);
        k /= view->size[axis];
    }
    return index;
}

/* A pruned channel has a minute scale and a huge bias, which the split forms cannot take. But no
 * input can move its output, so they can give that output outright. */
static void find_constant_output(const isn_layer *layer, size_t index, isn_output_range range,
                                 isn_lane_rescale *lane) {
    const isn_tensor *x = layer->node->inputs[0];
    const isn_tensor *weights = layer->node->inputs[1];
    const isn_tensor *bias = isn_node_input(layer->node, 2);
    const size_t group = index / layer->view.channels;
    const size_t channel = index % layer->view.channels;
    const size_t scaled = isn_layer_channel(layer, group, channel);
    int32_t start = 0;
    if (bias)
        memcpy(&start, (const uint8_t *)bias->data + scaled * sizeof start, sizeof start);
    const int32_t zero_point = isn_tensor_zero_point(weights, scaled);
    int64_t total = 0;
    int64_t magnitude = 0;
    const isn_weight_view *view = &layer->view;
    for (size_t k = 0; k < isn_patch_values(view); k += view->size[3]) {
        size_t element = isn_weight_index(view, group, channel, k);
        for (size_t i = 0; i < view->size[3]; i++, element += (size_t)view->stride[3]) {
            const int32_t weight = isn_stored_weight(weights, element) - zero_point;
            total += weight;
            magnitude += abs(weight);
        }
    }
    const int64_t lowest = isn_type_min(x->type) - isn_tensor_zero_point(x, 0);
    const int64_t sums[2] = {start + total * lowest + (total - magnitude) / 2 * UINT8_MAX,
                             start + total * lowest + (total + magnitude) / 2 * UINT8_MAX};
    if (sums[0] < INT32_MIN || sums[1] > INT32_MAX)
        return;
    int64_t outputs[2];
    for (int i = 0; i < 2; i++)
        outputs[i] = isn_clamp_i64(isn_rescale_apply(&lane->rescale, (int32_t)sums[i]),
                                   range.min - range.zero_point, range.max - range.zero_point);
    lane->is_constant = outputs[0] == outputs[1];
    lane->constant = (int32_t)outputs[0];
}

isonn_status isn_layer_requant(const isn_cpu *cpu, const isn_layer *layer, size_t channels,
                               size_t padded_channels, isn_region *region, isn_requant *requant) {
    const isn_node *node = layer->node;
    const isn_weight_view *view = &layer->view;
    const isn_output_range range =
        isn_cpu_output_range(node->outputs[0], layer->clamp, node->rounding);
    const size_t count = view->groups * view->channels / channels * padded_channels;
    isn_lane_rescale *lanes = isn_allocate_zeroed(region->allocator, count, sizeof *lanes);
    if (!lanes)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (i % padded_channels >= channels) {
            lanes[i] = lanes[i - 1];
            continue;
        }
        const size_t index = i / padded_channels * channels + i % padded_channels;
        lanes[i].rescale =
            i > 0 && node->inputs[1]->quant.count <= 1
                ? lanes[0].rescale
                : isn_weighted_rescale(node, layer->groups_are_batches ? index % channels : index);
        if (isn_cpu_rescale_is_tiny(lanes[i].rescale) && cpu->vectors->has_split_requant &&
            isn_layer_is_constant(layer))
            find_constant_output(layer, index, range, &lanes[i]);
    }
    const isonn_status status =
        isn_cpu_build_requant(cpu, region, lanes, count / cpu->vectors->lanes, range, requant);
    isn_release(region->allocator, lanes);
    return status;
}
