/* Lowers a layer to the matrix-product kernels. */
#include "backends/cpu/panels.h"
#include "backends/cpu/strided.h"
#include "backends/cpu/strips.h"
#include "backends/cpu/tiling.h"

enum {
    /* With weights this small, they and the staged patches stay in the first-level cache. */
    SMALL_WEIGHT_BYTES = 16 * 1024,
    SMALL_TILE_BYTES = 12 * 1024,
    /* Otherwise the patches stay in the second level, and each panel is used for as many as fit. */
    LARGE_TILE_BYTES = 160 * 1024,
    FEWEST_TILE_PIXELS = 2 * ISN_TILE_ROWS,
    MOST_TILE_PIXELS = 17 * ISN_TILE_ROWS,
    MOST_SMALL_TILE_PIXELS = 64 * ISN_TILE_ROWS,
    MOST_FLOAT_TILE_PIXELS = 34 * ISN_TILE_ROWS
};

static isn_patches patches_of(const isn_layer *layer) {
    const isn_tensor *x = layer->node->inputs[0];
    const size_t element = isn_layer_is_float(layer) ? sizeof(float) : 1;
    return (isn_patches){.depth = layer->depth,
                         .height = layer->height,
                         .width = layer->width,
                         .tap_bytes = layer->view.size[3] * element,
                         .pixel_bytes = layer->pixel_elements * element,
                         .input_bytes = layer->input_elements * element,
                         .group_offsets = layer->group_inputs,
                         .is_pointwise = isn_axis_is_pointwise(layer->depth) &&
                                         isn_axis_is_pointwise(layer->height) &&
                                         isn_axis_is_pointwise(layer->width),
                         .padding = (uint8_t)isn_tensor_zero_point(x, 0)};
}

/* The depth of `work` and its products per cycle are given. */
static isn_conv_layout lay_out(const isn_lowering *lowering, const isn_layer *layer,
                               isn_product_work work, size_t patch_bytes, isn_step *step) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const bool is_float = isn_layer_is_float(layer);

    const bool is_small =
        work.depth * (is_float ? sizeof(float) : 1) <= SMALL_WEIGHT_BYTES / layer->view.channels;
    const size_t fitting = (is_small ? SMALL_TILE_BYTES : LARGE_TILE_BYTES) / patch_bytes;
    const int64_t most = is_float                                 ? MOST_FLOAT_TILE_PIXELS
                         : is_small && layer->view.channels <= 32 ? MOST_SMALL_TILE_PIXELS
                                                                  : MOST_TILE_PIXELS;
    work.most_pixels = (size_t)isn_clamp_i64((int64_t)fitting, FEWEST_TILE_PIXELS, most);
    work.pixels = isn_layer_pixels(layer);
    work.part_multiple = vectors->lanes * vectors->panel_vectors;
    isn_conv_layout layout = isn_tile_product(lowering, layer, work, step);
    layout.staged_bytes = patch_bytes;
    return layout;
}

isonn_status isn_layer_pad_input(isn_lowering *lowering, isn_layer *layer) {
    isn_axis *const axes[] = {&layer->depth, &layer->height, &layer->width};
    ptrdiff_t source_strides[4] = {[3] = (ptrdiff_t)(layer->pixel_elements * sizeof(float))};
    ptrdiff_t target_strides[4] = {[3] = source_strides[3]};
    isn_axis padded[3];
    bool is_padded = false;
    for (int i = 2; i >= 0; i--) {
        const isn_axis axis = padded[i] = *axes[i];
        const int64_t reach = (int64_t)(axis.output - 1) * axis.stride +
                              (int64_t)(axis.kernel - 1) * axis.dilation + 1;
        const int64_t size =
            ISN_MAX(reach + ISN_MAX(-axis.pad, 0), (int64_t)axis.input + ISN_MAX(axis.pad, 0));
        ISN_REQUIRE(size <= INT32_MAX &&
                        (double)size * (double)target_strides[i + 1] * (double)layer->batch <
                            (double)(PTRDIFF_MAX / 2),
                    ISONN_ERROR_LIMIT, "its padded input would not fit in memory");
        padded[i].input = (int32_t)size;
        is_padded |= size != axis.input;
        source_strides[i] = source_strides[i + 1] * axis.input;
        target_strides[i] = target_strides[i + 1] * padded[i].input;
    }
    if (is_padded) {
        const size_t bytes = layer->batch * (size_t)target_strides[0];
        const isn_slot whole = isn_cpu_temporary(lowering, bytes);
        isn_slot inside = whole;
        isn_walk walk = ISN_EMPTY_WALK;
        isn_walk_add_axis(&walk, layer->batch, source_strides[0], target_strides[0], 0);
        for (int i = 0; i < 3; i++) {
            isn_walk_add_axis(&walk, (size_t)axes[i]->input, source_strides[i + 1],
                              target_strides[i + 1], 0);
            inside.offset += (size_t)(ISN_MAX(axes[i]->pad, 0) * target_strides[i + 1]);
        }
        isn_walk_add_axis(&walk, layer->pixel_elements, sizeof(float), sizeof(float), 0);
        ISN_TRY(isn_cpu_fill_around(lowering, whole, bytes, inside.offset, &walk, &(float){0},
                                    sizeof(float)));
        ISN_TRY(isn_cpu_copy(lowering, layer->input, inside, &walk, sizeof(float)));
        layer->input = isn_cpu_reread(whole);
    }
    for (int i = 0; i < 3; i++) {
        layer->input.offset += (size_t)(ISN_MAX(-axes[i]->pad, 0) * target_strides[i + 1]);
        *axes[i] = padded[i];
        axes[i]->pad = 0;
    }
    return ISONN_OK;
}

/* Taps that follow one another in the input make one run. */
static isonn_status find_runs(isn_lowering *lowering, const isn_layer *layer,
                              isn_conv_f32_params *params) {
    const size_t tap_step = layer->pixel_elements * (size_t)layer->width.dilation;
    const size_t per_line = tap_step == layer->view.size[3] ? 1 : layer->view.size[2];
    params->run_count = layer->view.size[0] * layer->view.size[1] * per_line;
    size_t *offsets = ISN_REGION_NEW(lowering->region, size_t, params->run_count);
    if (!offsets)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < params->run_count; i++) {
        const size_t z = i / per_line / layer->view.size[1] * (size_t)layer->depth.dilation;
        const size_t y = i / per_line % layer->view.size[1] * (size_t)layer->height.dilation;
        offsets[i] = (z * (size_t)layer->height.input + y) * (size_t)layer->width.input *
                         layer->pixel_elements +
                     i % per_line * tap_step;
    }
    params->run_offsets = offsets;
    return ISONN_OK;
}

static isonn_status lower_float_product(isn_lowering *lowering, isn_layer layer, isn_slot panels) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const bool is_narrow = isn_layer_is_narrow(lowering->cpu, &layer);
    ISN_TRY(isn_layer_pad_input(lowering, &layer));
    isn_conv_f32_params params = {
        .patches = patches_of(&layer), .min = layer.clamp.min, .max = layer.clamp.max};
    ISN_TRY(find_runs(lowering, &layer, &params));
    isn_step step = {.name = is_narrow ? "conv_narrow_f32" : "conv_f32",
                     .kernel = is_narrow ? vectors->conv_narrow_f32 : vectors->conv_f32,
                     .params = &params,
                     ISN_SLOTS(layer.input, panels, layer.output, layer.addend)};
    const isn_product_work work = {.depth = isn_patch_values(&layer.view),
                                   .products_per_cycle = 2.0 * (double)vectors->lanes};
    /* Neighbouring patches overlap, so a pixel brings only its own share of the input. */
    const size_t share = layer.view.size[3] * layer.view.size[1] * layer.view.size[0] *
                         ISN_MIN(layer.view.size[2], (size_t)layer.width.stride);
    params.layout = lay_out(lowering, &layer, work, share * sizeof(float), &step);
    if (is_narrow)
        params.layout.padded_channels = layer.view.channels;
    step.scratch_bytes = params.layout.tile_pixels * sizeof(float *);
    return isn_cpu_add_step(lowering, &step, sizeof params);
}

static isonn_status lower_byte_product(isn_lowering *lowering, isn_layer layer,
                                       const isn_packed *packed, isn_slot panels) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const isn_dot_kernels *dots = packed->dots;
    isn_conv_q8_params params = {
        .patches = patches_of(&layer),
        .input_flip = isn_cpu_flip(layer.node->inputs[0], dots->input_is_signed),
        .weight_offsets = packed->weight_offsets,
        .patch_ones = packed->patch_ones,
        .spills = packed->spills,
        .result = packed->requant.blocks ? ISN_CONV_REQUANTIZED : ISN_CONV_SUMS,
        .requant = packed->requant};
    isn_slot scales = isn_cpu_read(lowering, NULL);
    if (packed->dequant.scales) {
        ISN_TRY(isn_layer_quantize_input(lowering, &layer, &scales));
        params.input_flip = dots->input_is_signed ? 0 : 0x80;
        params.result = ISN_CONV_DEQUANTIZED;
        params.dequant =
            (isn_dequant){packed->dequant.scales, packed->dequant.biases,
                          isn_layer_pixels(&layer) / layer.batch, layer.clamp.min, layer.clamp.max};
    }
    if (isn_layer_suits_strips(lowering->cpu, &layer, &params))
        return isn_lower_strips(lowering, &layer, &params, panels);
    isn_step step = {.name = dots == lowering->cpu->dots ? "conv_q8" : "conv_q8_spilling",
                     .kernel = dots->conv_q8,
                     .params = &params,
                     ISN_SLOTS(layer.input, panels, layer.output, scales)};
    const isn_product_work work = {
        .depth = isn_round_up(isn_patch_values(&layer.view), dots->dot_depth),
        .products_per_cycle = 1.5 * (double)(vectors->lanes * dots->dot_depth)};
    params.layout = lay_out(lowering, &layer, work, work.depth * (4 / dots->dot_depth), &step);
    step.scratch_bytes =
        isn_conv_q8_scratch_of(&params.layout, vectors->lanes * vectors->panel_vectors).bytes;
    return isn_cpu_add_step(lowering, &step, sizeof params);
}

isonn_status isn_lower_product(isn_lowering *lowering, const isn_layer *layer) {
    if (layer->node->inputs[0]->type == ISONN_INT16)
        return isn_lower_wide(lowering, layer, false, isn_lower_product);
    const isn_packed *packed;
    isn_slot panels;
    ISN_TRY(isn_layer_panels(lowering, layer, &packed, &panels));
    return isn_layer_is_float(layer) ? lower_float_product(lowering, *layer, panels)
                                     : lower_byte_product(lowering, *layer, packed, panels);
}
