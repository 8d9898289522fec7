#include "backends/cpu/tiling.h"

enum {
    /* Storing an output costs about this many products, and fetching a weight this many pixels'. */
    OUTPUT_PRODUCTS = 8,
    FETCH_PIXELS = 3,
    LARGE_WEIGHT_BYTES = 400 * 1024,
    /* With this many tiles for each thread, a short last one hardly unbalances them. */
    PLENTY_OF_TILES = 8,
    /* The most pixels that a tier multiplies at once by a narrow panel. */
    FOLDED_ROWS = 4 * ISN_TILE_ROWS
};

/* Threads split whichever of the pixels and the channels there are more of, since each must read
 * all of the other. */
isn_conv_layout isn_tile_product(const isn_lowering *lowering, const isn_layer *layer,
                                 isn_product_work work, isn_step *step) {
    const size_t groups = layer->view.groups;
    isn_conv_layout layout = {.pixels = work.pixels,
                              .depth = work.depth,
                              .channels = layer->view.channels,
                              .padded_channels =
                                  isn_round_up(layer->view.channels, lowering->cpu->vectors->lanes),
                              .output_stride = layer->output_stride,
                              .group_stride = layer->group_stride};
    const double cycles = (double)ISN_MAX(layout.pixels, FETCH_PIXELS) *
                          (double)(work.depth + OUTPUT_PRODUCTS) *
                          (double)(groups * layout.padded_channels) / work.products_per_cycle;
    const size_t threads_per_group = isn_divide_up(isn_cpu_threads_for(lowering, cycles), groups);
    const double weight_bytes = (double)work.depth * (double)layout.channels *
                                (isn_layer_is_float(layer) ? sizeof(float) : 1);
    const size_t fewest_tiles = weight_bytes > LARGE_WEIGHT_BYTES ? 16 : 4;
    const bool splits_channels = layout.channels > layout.pixels &&
                                 layout.pixels < threads_per_group * fewest_tiles * ISN_TILE_ROWS;
    layout.part_channels =
        isn_round_up(isn_divide_up(layout.channels, splits_channels ? threads_per_group : 1),
                     work.part_multiple);
    layout.parts_per_group = isn_divide_up(layout.channels, layout.part_channels);

    const size_t sharers = isn_divide_up(threads_per_group, layout.parts_per_group);
    const size_t tiles = isn_round_up(isn_divide_up(layout.pixels, work.most_pixels), sharers);
    layout.tile_pixels = isn_divide_up(layout.pixels, tiles);
    if (tiles >= PLENTY_OF_TILES * sharers)
        layout.tile_pixels = isn_round_up(
            layout.tile_pixels, layout.tile_pixels > 2 * FOLDED_ROWS ? FOLDED_ROWS : ISN_TILE_ROWS);
    layout.part_rows = isn_round_up(layout.pixels, layout.tile_pixels);
    step->rows = groups * layout.parts_per_group * layout.part_rows;
    step->grain =
        isn_cpu_grain(lowering, step->rows, cycles / (double)step->rows, layout.tile_pixels);
    return layout;
}
