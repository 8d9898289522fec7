#include "backends/cpu/bands.h"

#include <string.h>

enum {
    TYPICAL_CACHE_BYTES = 1024 * 1024,
    /* In tenths of the cache: a tensor that is evicted before it is read, and a band. */
    EVICTED_TENTHS = 7,
    BAND_TENTHS = 4,
    /* Neighbouring bands both compute the lines that their windows share: at most one in this. */
    LINES_PER_SHARED_LINE = 4
};

static size_t line_bytes(const isn_layer *layer, bool of_output) {
    const size_t elements = of_output ? (size_t)layer->width.output * layer->output_stride
                                      : (size_t)layer->width.input * layer->pixel_elements;
    return elements * isn_type_size(layer->node->inputs[0]->type);
}

static int64_t reach_of(isn_axis axis) {
    return (int64_t)(axis.kernel - 1) * axis.dilation + 1;
}

size_t isn_band_count(const isn_lowering *lowering, const isn_chain *chain) {
    const isn_layer *middle = &chain->layers[chain->depthwise];
    const isn_axis height = middle->height;
    const size_t threads = (size_t)lowering->cpu->options.threads;
    const size_t given = lowering->cpu->options.cache_bytes;
    const size_t tenth = (given ? given : TYPICAL_CACHE_BYTES) / 10;
    const size_t before = chain->depthwise > 0 ? line_bytes(middle, false) : 0;
    const size_t after = chain->depthwise + 1 < chain->count ? line_bytes(middle, true) : 0;
    const size_t largest = ISN_MAX(before * (size_t)height.input, after * (size_t)height.output);
    /* Each band must read some line of the picture. */
    if (largest * middle->batch / threads < EVICTED_TENTHS * tenth ||
        height.pad >= reach_of(height) ||
        (int64_t)(height.output - 1) * height.stride - height.pad >= height.input)
        return 0;
    const size_t shared = before ? (size_t)ISN_MAX(reach_of(height) - height.stride, 0) : 0;
    const size_t lines =
        ISN_MAX(BAND_TENTHS * tenth / (before * (size_t)height.stride + after),
                ISN_MAX(isn_divide_up(shared * LINES_PER_SHARED_LINE, (size_t)height.stride), 1));
    const size_t sharers = middle->batch % threads == 0 ? 1 : threads;
    const size_t count = isn_round_up(isn_divide_up((size_t)height.output, lines), sharers);
    return count <= (size_t)height.output && count * middle->batch > 1 ? count : 0;
}

/* The axis of the outputs from `*first` on, `count` of them. Sets `*first` to its first input. */
static isn_axis crop(isn_axis axis, int32_t *first, int32_t count) {
    const int64_t start = (int64_t)*first * axis.stride - axis.pad;
    const int64_t end = start + (int64_t)(count - 1) * axis.stride + reach_of(axis);
    *first = (int32_t)ISN_MAX(start, 0);
    axis.input = (int32_t)ISN_MIN(end, axis.input) - *first;
    axis.output = count;
    axis.pad = (int32_t)(*first - start);
    return axis;
}

/* What one layer needs over all bands, and its latest step, which most bands can share. */
typedef struct band_layer {
    isn_axis height;
    isn_captured_step latest;
    size_t output_bytes, scratch_bytes;
} band_layer;

static isonn_status lower_part(isn_lowering *lowering, const isn_layer *whole, bool is_depthwise,
                               isn_axis height, band_layer *part) {
    if (memcmp(&height, &part->height, sizeof height) == 0)
        return ISONN_OK;
    isn_layer layer = *whole;
    layer.batch = 1;
    layer.height = part->height = height;
    layer.input_elements = (size_t)height.input * (size_t)layer.width.input * layer.pixel_elements;
    isn_lowering inner = *lowering;
    inner.node = layer.node;
    inner.captured = &part->latest;
    ISN_TRY((is_depthwise ? isn_lower_depthwise : isn_lower_product)(&inner, &layer));
    part->output_bytes =
        ISN_MAX(part->output_bytes, (size_t)height.output * line_bytes(&layer, true));
    part->scratch_bytes = ISN_MAX(part->scratch_bytes, part->latest.step.scratch_bytes);
    return ISONN_OK;
}

static isonn_status lower_band(isn_lowering *lowering, const isn_chain *chain, int32_t first,
                               int32_t lines, band_layer *parts, isn_band *band) {
    band->output_offset = (size_t)first * line_bytes(&chain->layers[chain->count - 1], true);
    for (size_t i = chain->count; i-- > 0;) {
        const isn_axis height = crop(chain->layers[i].height, &first, lines);
        ISN_TRY(lower_part(lowering, &chain->layers[i], i == chain->depthwise, height, &parts[i]));
        const isn_step *step = &parts[i].latest.step;
        band->calls[i] = (isn_band_call){step->kernel, step->params, step->rows};
        lines = height.input;
    }
    band->input_offset = (size_t)first * line_bytes(&chain->layers[0], false);
    return ISONN_OK;
}

isonn_status isn_lower_bands(isn_lowering *lowering, isn_chain *chain, size_t band_count) {
    isn_layer *first = &chain->layers[0];
    const isn_layer *last = &chain->layers[chain->count - 1];
    if (chain->depthwise > 0 && isn_layer_is_float(first))
        ISN_TRY(isn_layer_pad_input(lowering, first));
    isn_band *bands = ISN_REGION_NEW(lowering->region, isn_band, band_count);
    if (!bands)
        return ISONN_ERROR_MEMORY;
    band_layer parts[ISN_MOST_BAND_LAYERS] = {0};
    const size_t height = (size_t)last->height.output;
    for (size_t i = 0, line = 0; i < band_count; i++) {
        const size_t lines = height / band_count + (i < height % band_count);
        ISN_TRY(lower_band(lowering, chain, (int32_t)line, (int32_t)lines, parts, &bands[i]));
        line += lines;
    }

    isn_bands_params params = {.bands = bands,
                               .band_count = band_count,
                               .layer_count = chain->count,
                               .input_bytes =
                                   (size_t)first->height.input * line_bytes(first, false),
                               .output_bytes = height * line_bytes(last, true)};
    isn_slot slots[3 + ISN_MOST_BAND_LAYERS] = {first->input, last->output, last->addend};
    if (last->addend.buffer == first->input.buffer)
        slots[2].access = ISN_READ;
    size_t own_scratch = 0;
    for (size_t i = 0; i < chain->count; i++) {
        slots[3 + i] = parts[i].latest.weights;
        own_scratch = ISN_MAX(own_scratch, parts[i].scratch_bytes);
        if (i > 0)
            params.scratch_offsets[i] = params.scratch_offsets[i - 1] +
                                        isn_round_up(parts[i - 1].output_bytes, ISN_ALIGNMENT);
    }
    const isn_step step = {.name = isn_layer_is_float(first) ? "bands_f32" : "bands_q8",
                           .kernel = isn_bands_kernel,
                           .params = &params,
                           .slots = slots,
                           .slot_count = 3 + chain->count,
                           .rows = first->batch * band_count,
                           .grain = lowering->cpu->options.threads > 1,
                           .scratch_bytes = params.scratch_offsets[chain->count - 1] + own_scratch};
    return isn_cpu_add_step(lowering, &step, sizeof params);
}
