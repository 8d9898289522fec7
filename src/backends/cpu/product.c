/* Lowers a layer to the matrix-product kernels: how its work is tiled, and shared among threads. */
#include "backends/cpu/panels.h"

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
    const size_t element = isn_type_size(x->type);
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

typedef struct product_work {
    size_t depth, patch_bytes, weight_bytes, most_pixels;
    double products_per_cycle;
} product_work;

/* Threads split whichever of the pixels and the channels there are more of, since each must read
 * all of the other. Sets the step's rows and grain. */
static isn_conv_layout lay_out(const isn_lowering *lowering, const isn_layer *layer,
                               product_work work, isn_step *step) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const size_t panel = vectors->lanes * vectors->panel_vectors;
    const size_t groups = layer->view.groups;
    isn_conv_layout layout = {.pixels = layer->batch * (size_t)layer->depth.output *
                                        (size_t)layer->height.output * (size_t)layer->width.output,
                              .depth = work.depth,
                              .channels = layer->view.channels,
                              .padded_channels = isn_round_up(layer->view.channels, vectors->lanes),
                              .staged_bytes = work.patch_bytes,
                              .output_stride = layer->output_stride,
                              .group_stride = layer->group_stride};
    const double products = (double)ISN_MAX(layout.pixels, 3) * (double)(work.depth + 8) *
                            (double)(groups * layout.padded_channels);
    const size_t threads = isn_cpu_threads_for(lowering, products / work.products_per_cycle);
    const size_t threads_per_group = isn_divide_up(threads, groups);
    const bool splits_channels = layout.channels > 2 * layout.pixels;
    layout.part_channels = isn_round_up(
        isn_divide_up(layout.channels, splits_channels ? threads_per_group : 1), panel);
    layout.parts_per_group = isn_divide_up(layout.channels, layout.part_channels);

    const size_t tile_bytes =
        work.weight_bytes / groups <= SMALL_WEIGHT_BYTES ? SMALL_TILE_BYTES : LARGE_TILE_BYTES;
    const size_t limit = (size_t)isn_clamp_i64((int64_t)(tile_bytes / work.patch_bytes),
                                               FEWEST_TILE_PIXELS, (int64_t)work.most_pixels);
    const size_t sharers = isn_divide_up(threads_per_group, layout.parts_per_group);
    const size_t tiles = isn_round_up(isn_divide_up(layout.pixels, limit), sharers);
    layout.tile_pixels = isn_divide_up(layout.pixels, tiles);
    if (tiles >= 8 * sharers)
        layout.tile_pixels = isn_round_up(layout.tile_pixels, ISN_TILE_ROWS);
    layout.part_rows = isn_round_up(layout.pixels, layout.tile_pixels);
    step->rows = groups * layout.parts_per_group * layout.part_rows;
    step->grain =
        isn_cpu_grain(lowering, step->rows, products / work.products_per_cycle / (double)step->rows,
                      layout.tile_pixels);
    return layout;
}

static isonn_status lower_float_product(isn_lowering *lowering, const isn_layer *layer,
                                        const isn_packed *packed, isn_slot panels) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const size_t depth = isn_patch_values(&layer->view);
    isn_conv_f32_params params = {
        .patches = patches_of(layer), .min = layer->clamp.min, .max = layer->clamp.max};
    isn_step step = {.name = "conv_f32",
                     .kernel = vectors->conv_f32,
                     .params = &params,
                     ISN_SLOTS(layer->input, panels, layer->output, layer->addend)};
    const product_work work = {depth, depth * sizeof(float), packed->bytes, MOST_FLOAT_TILE_PIXELS,
                               2.0 * (double)vectors->lanes};
    params.layout = lay_out(lowering, layer, work, &step);
    if (params.patches.is_pointwise)
        params.layout.staged_bytes = 0;
    else
        step.scratch_bytes = params.layout.tile_pixels * work.patch_bytes + ISN_STAGING_SLACK;
    return isn_cpu_add_step(lowering, &step, sizeof params);
}

static isonn_status lower_byte_product(isn_lowering *lowering, const isn_layer *layer,
                                       const isn_packed *packed, isn_slot panels) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const isn_dot_kernels *dots = lowering->cpu->dots;
    const size_t depth = isn_round_up(isn_patch_values(&layer->view), dots->dot_depth);
    isn_conv_q8_params params = {
        .patches = patches_of(layer),
        .input_flip = isn_cpu_flip(layer->node->inputs[0], dots->input_is_signed),
        .weight_offsets = packed->weight_offsets,
        .patch_ones = packed->patch_ones,
        .result = packed->requant.blocks ? ISN_CONV_REQUANTIZED : ISN_CONV_SUMS,
        .requant = packed->requant};
    isn_step step = {.name = "conv_q8",
                     .kernel = dots->conv_q8,
                     .params = &params,
                     ISN_SLOTS(layer->input, panels, layer->output)};
    const product_work work = {depth, depth * (4 / dots->dot_depth), packed->bytes,
                               MOST_TILE_PIXELS, 2.0 * (double)(vectors->lanes * dots->dot_depth)};
    params.layout = lay_out(lowering, layer, work, &step);
    step.scratch_bytes =
        isn_conv_q8_scratch_of(&params.layout, vectors->lanes * vectors->panel_vectors).bytes;
    return isn_cpu_add_step(lowering, &step, sizeof params);
}

isonn_status isn_lower_product(isn_lowering *lowering, const isn_layer *layer) {
    const isn_packed *packed;
    isn_slot panels;
    ISN_TRY(isn_layer_panels(lowering, layer, &packed, &panels));
    return isn_cpu_is_f32(layer->node->inputs[0])
               ? lower_float_product(lowering, layer, packed, panels)
               : lower_byte_product(lowering, layer, packed, panels);
}
