/* Lowers a layer to the matrix-product kernels. */
#include "backends/cpu/panels.h"
#include "backends/cpu/tiling.h"

enum {
    /* With weights this small, they and the staged patches stay in the first-level cache. */
    SMALL_WEIGHT_BYTES = 16 * 1024,
    SMALL_TILE_BYTES = 12 * 1024,
    /* Otherwise the patches stay in the second level, and each panel is used for as many as fit. */
    LARGE_TILE_BYTES = 160 * 1024,
    FEWEST_TILE_PIXELS = 2 * ISN_TILE_ROWS,
    MOST_TILE_PIXELS = 17 * ISN_TILE_ROWS,
    MOST_FLOAT_TILE_PIXELS = 34 * ISN_TILE_ROWS
};

static bool axis_is_pointwise(isn_axis axis) {
    return axis.kernel == 1 && axis.pad == 0 && axis.input == axis.output &&
           (axis.stride == 1 || axis.output == 1);
}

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
                         .is_pointwise = axis_is_pointwise(layer->depth) &&
                                         axis_is_pointwise(layer->height) &&
                                         axis_is_pointwise(layer->width),
                         .padding = (uint8_t)isn_tensor_zero_point(x, 0)};
}

/* The depth of `work` and its products per cycle are given. */
static isn_conv_layout lay_out(const isn_lowering *lowering, const isn_layer *layer,
                               isn_product_work work, size_t value_bytes, isn_step *step) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const bool is_float = isn_layer_is_float(layer);
    const size_t patch_bytes = work.depth * value_bytes;
    const bool is_small =
        work.depth * (is_float ? sizeof(float) : 1) <= SMALL_WEIGHT_BYTES / layer->view.channels;
    const size_t fitting = (is_small ? SMALL_TILE_BYTES : LARGE_TILE_BYTES) / patch_bytes;
    work.most_pixels = (size_t)isn_clamp_i64((int64_t)fitting, FEWEST_TILE_PIXELS,
                                             is_float ? MOST_FLOAT_TILE_PIXELS : MOST_TILE_PIXELS);
    work.pixels = layer->batch * (size_t)layer->depth.output * (size_t)layer->height.output *
                  (size_t)layer->width.output;
    work.part_multiple = vectors->lanes * vectors->panel_vectors;
    isn_conv_layout layout = isn_tile_product(lowering, layer, work, step);
    layout.staged_bytes = patch_bytes;
    return layout;
}

static isonn_status lower_float_product(isn_lowering *lowering, const isn_layer *layer,
                                        isn_slot panels) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const size_t depth = isn_patch_values(&layer->view);
    isn_conv_f32_params params = {
        .patches = patches_of(layer), .min = layer->clamp.min, .max = layer->clamp.max};
    isn_step step = {.name = "conv_f32",
                     .kernel = vectors->conv_f32,
                     .params = &params,
                     ISN_SLOTS(layer->input, panels, layer->output, layer->addend)};
    const isn_product_work work = {.depth = depth,
                                   .products_per_cycle = 2.0 * (double)vectors->lanes};
    params.layout = lay_out(lowering, layer, work, sizeof(float), &step);
    if (params.patches.is_pointwise)
        params.layout.staged_bytes = 0;
    else
        step.scratch_bytes =
            params.layout.tile_pixels * params.layout.staged_bytes + ISN_STAGING_SLACK;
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
        params.dequant = (isn_dequant){packed->dequant.scales, packed->dequant.biases,
                                       (size_t)layer.depth.output * (size_t)layer.height.output *
                                           (size_t)layer.width.output,
                                       layer.clamp.min, layer.clamp.max};
    }
    isn_step step = {.name = dots == lowering->cpu->dots ? "conv_q8" : "conv_q8_spilling",
                     .kernel = dots->conv_q8,
                     .params = &params,
                     ISN_SLOTS(layer.input, panels, layer.output, scales)};
    const isn_product_work work = {
        .depth = isn_round_up(isn_patch_values(&layer.view), dots->dot_depth),
        .products_per_cycle = 1.5 * (double)(vectors->lanes * dots->dot_depth)};
    params.layout = lay_out(lowering, &layer, work, 4 / dots->dot_depth, &step);
    step.scratch_bytes =
        isn_conv_q8_scratch_of(&params.layout, vectors->lanes * vectors->panel_vectors).bytes;
    return isn_cpu_add_step(lowering, &step, sizeof params);
}

isonn_status isn_lower_product(isn_lowering *lowering, const isn_layer *layer) {
    const isn_packed *packed;
    isn_slot panels;
    ISN_TRY(isn_layer_panels(lowering, layer, &packed, &panels));
    return isn_layer_is_float(layer) ? lower_float_product(lowering, layer, panels)
                                     : lower_byte_product(lowering, *layer, packed, panels);
}
