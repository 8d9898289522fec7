#include "backends/cpu/strips.h"

enum {
    /* A strip and its outputs stay in the first-level cache. */
    STRIP_BYTES = 28 * 1024,
    LONGEST_LINE_BYTES = 64 * 1024,
    PRODUCTS_PER_CYCLE = 100
};

/* Patches overlap along it, which is what a strip saves. */
static bool overlaps(isn_axis axis) {
    return axis.dilation == 1 && axis.kernel > axis.stride;
}

static size_t vectors_of(const isn_cpu *cpu, const isn_layer *layer) {
    return isn_divide_up(layer->view.channels, cpu->vectors->lanes);
}

static size_t pixels_per_row(const isn_cpu *cpu, const isn_layer *layer) {
    return cpu->vectors->panel_vectors / vectors_of(cpu, layer);
}

static size_t fewest_lines(const isn_cpu *cpu, const isn_layer *layer) {
    return isn_divide_up(ISN_TILE_ROWS * pixels_per_row(cpu, layer), (size_t)layer->width.output);
}

bool isn_layer_suits_strips(const isn_cpu *cpu, const isn_layer *layer,
                            const isn_conv_q8_params *general) {
    const size_t panel = cpu->vectors->lanes * cpu->vectors->panel_vectors;
    if (!cpu->dots->conv_strips_q8 || general->result != ISN_CONV_REQUANTIZED ||
        general->weight_offsets || layer->view.groups > 1 ||
        (layer->view.channels > panel / 2 && layer->view.channels != panel))
        return false;
    const uint8_t *forms = general->requant.forms;
    for (size_t i = 1; i < vectors_of(cpu, layer); i++)
        if (forms[i] != forms[0])
            return false;
    const size_t pixel_bytes = general->patches.pixel_bytes;
    return isn_requant_is_split(forms[0]) && isn_layer_is_planar(layer) &&
           overlaps(layer->height) && overlaps(layer->width) &&
           pixel_bytes == general->patches.tap_bytes &&
           (size_t)layer->width.kernel * pixel_bytes % 4 == 0 &&
           (size_t)layer->width.output % pixels_per_row(cpu, layer) == 0 &&
           (size_t)layer->height.output >= fewest_lines(cpu, layer) &&
           isn_strip_reach(layer->width, layer->width.output) <= LONGEST_LINE_BYTES / pixel_bytes;
}

isonn_status isn_lower_strips(isn_lowering *lowering, const isn_layer *layer,
                              const isn_conv_q8_params *general, isn_slot panels) {
    const size_t height = (size_t)layer->height.output;
    const size_t width = (size_t)layer->width.output;
    const size_t span = isn_strip_reach(layer->width, layer->width.output);
    isn_conv_strips_params params = {
        .patches = general->patches,
        .channels = layer->view.channels,
        .output_stride = layer->output_stride,
        .line_bytes = isn_round_up(span * general->patches.pixel_bytes, ISN_ALIGNMENT),
        .input_flip = general->input_flip,
        .requant = general->requant};
    const double cycles = (double)(height * width) * (double)isn_patch_values(&layer->view) *
                          (double)isn_round_up(params.channels, lowering->cpu->vectors->lanes) /
                          PRODUCTS_PER_CYCLE;
    const size_t threads = isn_cpu_threads_for(lowering, cycles * (double)layer->batch);
    const size_t bytes_per_line =
        (size_t)layer->height.stride * params.line_bytes + width * params.channels;
    const size_t lines = ISN_MAX(STRIP_BYTES / bytes_per_line, (size_t)layer->height.kernel);
    params.strips = ISN_MIN(
        isn_round_up(isn_divide_up(height, lines), layer->batch % threads == 0 ? 1 : threads),
        height / fewest_lines(lowering->cpu, layer));
    const size_t tallest =
        isn_strip_reach(layer->height, (int32_t)isn_divide_up(height, params.strips));
    const size_t rows = layer->batch * params.strips;
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "conv_strips_q8",
                    .kernel = lowering->cpu->dots->conv_strips_q8,
                    .params = &params,
                    ISN_SLOTS(layer->input, panels, layer->output, isn_cpu_read(lowering, NULL)),
                    .rows = rows,
                    .grain = isn_cpu_grain(lowering, rows, cycles / (double)params.strips, 1),
                    .scratch_bytes = tallest * params.line_bytes + ISN_STAGING_SLACK},
        sizeof params);
}
