/* Lowers a layer to the depthwise kernels, and packs its weights for them. */
#include "backends/cpu/lines.h"
#include "backends/cpu/weights.h"

#include <string.h>

enum {
    TILE_BYTES = 20 * 1024, /* stays in the first-level cache, beside the input and output */
    WIDEST_TILE = 32,
    MOST_WINDOW_VECTORS = 8192,
    MOST_WINDOW_LINES = 128,
    STAGED_PIXEL_BYTES = ISN_DEPTHWISE_STAGED_CHANNELS * sizeof(int32_t)
};

static int64_t reach_of(isn_axis axis) {
    return (int64_t)(axis.kernel - 1) * axis.dilation + 1;
}

bool isn_depthwise_is_suitable(const isn_layer *layer) {
    const isn_tensor *y = layer->node->outputs[0];
    if (!isn_layer_is_constant(layer) || !isn_layer_is_planar(layer))
        return false;
    return isn_cpu_is_f32(y) || (y->type == ISONN_INT16 && isn_wide_layer_fits_floats(layer)) ||
           (isn_type_is_8bit(y->type) && layer->height.kernel <= MOST_WINDOW_LINES &&
            (double)(reach_of(layer->height) + layer->height.stride) *
                    (double)(reach_of(layer->width) + layer->width.stride) <=
                MOST_WINDOW_VECTORS);
}

static size_t channels_of(const isn_layer *layer) {
    return layer->view.groups * layer->view.channels;
}

static size_t weight_index(const isn_layer *layer, size_t channel, int32_t y, int32_t x) {
    const isn_weight_view *view = &layer->view;
    return view->offset + channel * view->channel_stride +
           (size_t)(y * view->stride[1] + x * view->stride[2]);
}

static void copy_bias(const isn_layer *layer, size_t channel, void *target) {
    const isn_tensor *bias = isn_node_input(layer->node, 2);
    if (bias)
        memcpy(target, (const uint8_t *)bias->data + channel * sizeof(int32_t), sizeof(int32_t));
}

static isonn_status allocate_vectors(const isn_cpu *cpu, const isn_layer *layer, size_t per_block,
                                     isn_region *region, isn_packed *packed) {
    const size_t padded = isn_round_up(channels_of(layer), cpu->vectors->lanes);
    ISN_TRY(isn_packed_allocate(region, padded * sizeof(int32_t), per_block, packed));
    memset(packed->data, 0, packed->bytes);
    return ISONN_OK;
}

static isonn_status pack_floats(const isn_cpu *cpu, const isn_layer *layer, isn_region *region,
                                isn_packed *packed) {
    const size_t lanes = cpu->vectors->lanes;
    const size_t per_block = 1 + isn_patch_values(&layer->view);
    ISN_TRY(allocate_vectors(cpu, layer, per_block, region, packed));
    isn_region passing = {.allocator = region->allocator};
    const uint8_t *weights = isn_plain_weights(layer->node->inputs[1], true, &passing);
    for (size_t channel = 0; weights && channel < channels_of(layer); channel++) {
        float *target =
            (float *)packed->data + channel / lanes * lanes * per_block + channel % lanes;
        copy_bias(layer, channel, target);
        for (int32_t y = 0; y < layer->height.kernel; y++)
            for (int32_t x = 0; x < layer->width.kernel; x++)
                memcpy(target += lanes,
                       weights + weight_index(layer, channel, y, x) * sizeof(float), sizeof(float));
    }
    isn_region_clear(&passing);
    return weights ? ISONN_OK : ISONN_ERROR_MEMORY;
}

/* Which bands the window's lines fall in, for an output line of either phase. */
typedef struct band_plan {
    size_t count;                       /* the larger of the two phases' */
    size_t bands[2][MOST_WINDOW_LINES]; /* unused ones are 0 */
    size_t last_bands[2];
    uint8_t band_of[2][MOST_WINDOW_LINES],
        lane_of[2][MOST_WINDOW_LINES]; /* by line of the window */
} band_plan;

static band_plan plan_bands(isn_axis height, size_t dot_depth) {
    band_plan plan = {.count = 1};
    for (size_t phase = 0; phase < 2; phase++) {
        size_t count = 0;
        for (int32_t y = 0; y < height.kernel; y++) {
            const size_t line = phase + (size_t)y * (size_t)height.dilation;
            if (count == 0 || line >= 2 * plan.last_bands[phase] + dot_depth)
                plan.last_bands[phase] = plan.bands[phase][count++] = line / 2;
            plan.band_of[phase][y] = (uint8_t)(count - 1);
            plan.lane_of[phase][y] = (uint8_t)(line - 2 * plan.last_bands[phase]);
        }
        plan.count = ISN_MAX(plan.count, count);
    }
    return plan;
}

static inline int32_t weight_at(const isn_layer *layer, size_t channel, int32_t y, int32_t x) {
    const isn_tensor *weights = layer->node->inputs[1];
    return isn_stored_weight(weights, weight_index(layer, channel, y, x)) -
           isn_tensor_zero_point(weights, channel);
}

/* A weight less its zero point may need nine bits: then byte products take it in several pieces. */
static size_t count_pieces(const isn_cpu *cpu, const isn_layer *layer) {
    int32_t pieces = 1;
    const isn_tensor *weights = layer->node->inputs[1];
    for (size_t channel = 0; cpu->dots->dot_depth == 4 && channel < channels_of(layer); channel++) {
        if (weights->type != ISONN_UINT8 && isn_tensor_zero_point(weights, channel) == 0)
            continue;
        for (int32_t y = 0; y < layer->height.kernel; y++) {
            for (int32_t x = 0; x < layer->width.kernel; x++) {
                const int32_t weight = weight_at(layer, channel, y, x);
                while (weight < pieces * INT8_MIN || weight > pieces * INT8_MAX)
                    pieces++;
            }
        }
    }
    return (size_t)pieces;
}

/* Tap (piece * bands + band) * kernel width + x of each phase. */
static void pack_channel(const isn_cpu *cpu, const isn_layer *layer, const band_plan *plan,
                         size_t channel, const isn_packed *packed) {
    const size_t lanes = cpu->vectors->lanes;
    const size_t width = (size_t)layer->width.kernel;
    const bool is_wide = cpu->dots->dot_depth == 2;
    uint32_t *lane = (uint32_t *)packed->data + channel / lanes * lanes * (1 + 2 * packed->taps) +
                     channel % lanes;
    uint32_t sum = 0;
    for (int32_t y = 0; y < layer->height.kernel; y++) {
        for (int32_t x = 0; x < layer->width.kernel; x++) {
            int32_t rest = weight_at(layer, channel, y, x);
            sum += (uint32_t)rest;
            for (size_t first = (size_t)x; rest != 0; first += plan->count * width) {
                const int32_t piece =
                    is_wide ? rest : (int32_t)isn_clamp_i64(rest, INT8_MIN, INT8_MAX);
                rest -= piece;
                for (size_t phase = 0; phase < 2; phase++) {
                    const size_t tap =
                        phase * packed->taps + first + plan->band_of[phase][y] * width;
                    lane[(1 + tap) * lanes] |= ((uint32_t)piece & (is_wide ? 0xffffU : 0xffU))
                                               << plan->lane_of[phase][y] * (is_wide ? 16 : 8);
                }
            }
        }
    }
    copy_bias(layer, channel, lane);
    *lane -=
        sum * (uint32_t)isn_cpu_zero_point(layer->node->inputs[0], 0, cpu->dots->input_is_signed);
}

static isonn_status pack_bytes(const isn_cpu *cpu, const isn_layer *layer, isn_region *region,
                               isn_packed *packed) {
    const band_plan plan = plan_bands(layer->height, cpu->dots->dot_depth);
    const size_t channels = channels_of(layer);
    packed->taps = count_pieces(cpu, layer) * plan.count * (size_t)layer->width.kernel;
    ISN_TRY(allocate_vectors(cpu, layer, 1 + 2 * packed->taps, region, packed));
    for (size_t channel = 0; channel < channels; channel++)
        pack_channel(cpu, layer, &plan, channel, packed);
    return isn_layer_requant(cpu, layer, channels, isn_round_up(channels, cpu->vectors->lanes),
                             region, &packed->requant);
}

static size_t set_tile(isn_depthwise_q8_params *params, size_t height, size_t width) {
    const isn_axis *axis = &params->layout.width;
    params->tile_height = height;
    params->tile_width = width;
    params->bands = isn_depthwise_bands(params, height);
    params->stride_columns = width + (size_t)((reach_of(*axis) - 1) / axis->stride);
    return params->bands * (size_t)axis->stride * params->stride_columns * STAGED_PIXEL_BYTES;
}

/* Returns the bytes that the tile takes. It may outgrow the cache when the window is wide, so that
 * the lines and columns that neighbouring tiles both stage stay a small share. */
static size_t choose_tile(isn_depthwise_q8_params *params) {
    const size_t height = (size_t)params->layout.height.output;
    const size_t width = (size_t)params->layout.width.output;
    const size_t budget = ISN_MAX(TILE_BYTES, 6 * set_tile(params, 1, 1));
    const size_t widest = ISN_MAX(WIDEST_TILE / (size_t)params->layout.width.stride, 1);
    const size_t tile_width = isn_divide_up(width, isn_divide_up(width, widest));
    size_t tallest = 2;
    while (tallest < height && set_tile(params, tallest + 2, tile_width) <= budget)
        tallest += 2;
    const size_t even = isn_round_up(isn_divide_up(height, isn_divide_up(height, tallest)), 2);
    return set_tile(params, ISN_MIN(even, height), tile_width);
}

static const uint32_t *tap_offsets(isn_lowering *lowering, const isn_depthwise_q8_params *params,
                                   const band_plan *plan) {
    const isn_axis *width = &params->layout.width;
    const size_t stride = (size_t)width->stride;
    uint32_t *offsets = ISN_REGION_NEW(lowering->region, uint32_t, 2 * params->taps);
    for (size_t i = 0; offsets && i < 2 * params->taps; i++) {
        const size_t tap = i % params->taps;
        const size_t band =
            plan->bands[i / params->taps][tap / (size_t)width->kernel % plan->count];
        const size_t column = tap % (size_t)width->kernel * (size_t)width->dilation;
        const size_t vector =
            (band * stride + column % stride) * params->stride_columns + column / stride;
        offsets[i] = (uint32_t)(vector * lowering->cpu->vectors->lanes * sizeof(int32_t));
    }
    return offsets;
}

static bool is_dense_3(isn_axis axis) {
    return axis.kernel == 3 && axis.dilation == 1 && axis.stride <= 2;
}

static isonn_status lower_bytes(isn_lowering *lowering, const isn_layer *layer,
                                isn_depthwise_layout layout) {
    const isn_dot_kernels *dots = lowering->cpu->dots;
    const isn_tensor *x = layer->node->inputs[0];
    const isn_packed *packed;
    ISN_TRY(isn_packed_weights(lowering, layer, ISN_PACKING_DEPTHWISE,
                               (size_t)layer->height.dilation, pack_bytes, &packed));
    const band_plan plan = plan_bands(layer->height, dots->dot_depth);
    isn_depthwise_q8_params params = {.layout = layout,
                                      .taps = packed->taps,
                                      .last_bands = {plan.last_bands[0], plan.last_bands[1]},
                                      .input_flip = isn_cpu_flip(x, dots->input_is_signed),
                                      .padding = (uint8_t)isn_tensor_zero_point(x, 0),
                                      .requant = packed->requant};
    isn_step step = {.name = "depthwise_q8",
                     .kernel = dots->depthwise_q8,
                     .params = &params,
                     ISN_SLOTS(layer->input,
                               isn_cpu_constant(lowering, packed->data, packed->bytes),
                               layer->output),
                     .scratch_bytes = choose_tile(&params)};
    params.sweeps = is_dense_3(layer->height) && is_dense_3(layer->width) &&
                    layer->height.stride == layer->width.stride && packed->taps <= 6;
    if (params.sweeps)
        step.scratch_bytes =
            ISN_MAX(step.scratch_bytes,
                    ((size_t)layer->width.input + (size_t)layer->width.output) * layout.channels);
    params.tap_offsets = tap_offsets(lowering, &params, &plan);
    if (!params.tap_offsets)
        return ISONN_ERROR_MEMORY;
    isn_cpu_share_lines(lowering, layer->batch, 1.5 * (double)lowering->cpu->vectors->lanes,
                        params.tile_height, &params.layout, &step);
    return isn_cpu_add_step(lowering, &step, sizeof params);
}

isonn_status isn_lower_depthwise(isn_lowering *lowering, const isn_layer *layer) {
    if (layer->node->inputs[0]->type == ISONN_INT16)
        return isn_lower_wide(lowering, layer, true, isn_lower_depthwise);
    const isn_depthwise_layout layout = {
        .height = layer->height, .width = layer->width, .channels = channels_of(layer)};
    if (!isn_cpu_is_f32(layer->node->inputs[0]))
        return lower_bytes(lowering, layer, layout);
    const isn_packed *packed;
    ISN_TRY(isn_packed_weights(lowering, layer, ISN_PACKING_DEPTHWISE, 0, pack_floats, &packed));
    isn_depthwise_f32_params params = {layout, layer->clamp.min, layer->clamp.max};
    isn_step step = {.name = "depthwise_f32",
                     .kernel = lowering->cpu->vectors->depthwise_f32,
                     .params = &params,
                     ISN_SLOTS(layer->input,
                               isn_cpu_constant(lowering, packed->data, packed->bytes),
                               layer->output)};
    isn_cpu_share_lines(lowering, layer->batch, (double)lowering->cpu->vectors->lanes, 2,
                        &params.layout, &step);
    return isn_cpu_add_step(lowering, &step, sizeof params);
}
