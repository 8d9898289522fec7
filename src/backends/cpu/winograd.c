/* Lowers a float 3x3 layer to Winograd's algorithm, where that is faster. */
#include "kernels/winograd.h"

#include "backends/cpu/tiling.h"
#include "backends/cpu/weights.h"

#include <string.h>

enum {
    TAPS = 9,
    FEWEST_CHANNELS = 12,
    /* With fewer tiles than this, fetching a weight takes longer than its products. */
    TILES_PER_FETCH = 14,
    /* Transforming one value costs about as much as this many products. */
    TRANSFORM_PRODUCTS = 8,
    SCRATCH_BYTES = 384 * 1024
};

typedef float quad __attribute__((vector_size(16)));

static size_t tile_count(const isn_layer *layer, size_t tile) {
    return layer->batch * isn_divide_up((size_t)layer->height.output, tile) *
           isn_divide_up((size_t)layer->width.output, tile);
}

static bool is_plain_3(isn_axis axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
}

size_t isn_winograd_tile(const isn_lowering *lowering, const isn_layer *layer) {
    const size_t depth = layer->view.size[3];
    const size_t channels = layer->view.channels;
    if (lowering->cpu->options.save_memory || !isn_layer_is_float(layer) ||
        !isn_layer_is_constant(layer) || !isn_layer_is_planar(layer) || layer->view.groups > 1 ||
        !is_plain_3(layer->height) || !is_plain_3(layer->width) ||
        ISN_MIN(depth, channels) < FEWEST_CHANNELS)
        return 0;
    const double pairs = (double)depth * (double)channels;
    double least = TAPS * pairs * (double)ISN_MAX(tile_count(layer, 1), TILES_PER_FETCH);
    size_t best = 0;
    for (size_t tile = 2; tile <= 4; tile += 2) {
        const size_t tiles = tile_count(layer, tile);
        const double cost = (double)isn_winograd_positions(tile) *
                            (pairs * (double)ISN_MAX(tiles, TILES_PER_FETCH) +
                             TRANSFORM_PRODUCTS * (double)tiles * (double)(depth + channels));
        best = cost < least ? tile : best;
        least = ISN_MIN(cost, least);
    }
    return best;
}

/* Three taps, `step` apart, to the tile + 2 weights that go with the kernel's transforms. */
static void transform_taps(const quad *taps, size_t step, quad *weights, size_t tile) {
    const quad outer = taps[0] + taps[2 * step];
    const float scale = tile == 2 ? 0.5F : -1.0F / 6;
    weights[0] = tile == 2 ? taps[0] : taps[0] * 0.25F;
    weights[step] = (outer + taps[step]) * scale;
    weights[2 * step] = (outer - taps[step]) * scale;
    weights[(tile + 1) * step] = taps[2 * step];
    if (tile == 4) {
        const quad far = taps[0] * (1.0F / 24) + taps[2 * step] * (1.0F / 6);
        weights[3 * step] = far + taps[step] * (1.0F / 12);
        weights[4 * step] = far - taps[step] * (1.0F / 12);
    }
}

/* `plain` is the weights of an ordinary panel, of `quads` quads for each tap. */
static void transform_panel(const quad *plain, size_t quads, quad *target, size_t position_quads,
                            size_t tile) {
    for (size_t i = 0; i < quads; i++) {
        quad taps[3][3];
        quad columns[6][3];
        quad weights[6];
        for (size_t tap = 0; tap < TAPS; tap++)
            taps[tap / 3][tap % 3] = plain[tap * quads + i];
        for (size_t x = 0; x < 3; x++)
            transform_taps((const quad *)taps + x, 3, (quad *)columns + x, tile);
        for (size_t y = 0; y < tile + 2; y++) {
            transform_taps(columns[y], 1, weights, tile);
            for (size_t x = 0; x < tile + 2; x++)
                target[(y * (tile + 2) + x) * position_quads + i] = weights[x];
        }
    }
}

static void transform_weights(const isn_cpu *cpu, const isn_layer *layer, const void *weights,
                              float *plain, float *target, size_t tile) {
    const size_t lanes = cpu->vectors->lanes;
    const size_t depth = layer->view.size[3];
    const size_t padded = isn_round_up(layer->view.channels, lanes);
    isn_pack_params pack = {
        .view = layer->view, .lanes = lanes, .panel_channels = lanes * cpu->vectors->panel_vectors};
    for (size_t channel = 0; channel < layer->view.channels; channel += pack.panel_channels) {
        pack.view.offset = layer->view.offset + channel * layer->view.channel_stride;
        pack.view.channels = ISN_MIN(layer->view.channels - channel, pack.panel_channels);
        isn_pack_f32_kernel(&pack,
                            &(isn_call){(void *const[]){(void *)weights, NULL, plain}, NULL, 0, 1});
        const size_t width = isn_round_up(pack.view.channels, lanes);
        const size_t chunk = channel / ISN_WINOGRAD_CHUNK * ISN_WINOGRAD_CHUNK;
        const size_t position_floats = ISN_MIN(padded - chunk, ISN_WINOGRAD_CHUNK) * (depth + 1);
        float *panel =
            target + (chunk * isn_winograd_positions(tile) + channel - chunk) * (depth + 1);
        for (size_t position = 0; position < isn_winograd_positions(tile); position++)
            memset(panel + position * position_floats, 0, width * sizeof(float));
        transform_panel((const void *)(plain + width), depth * width / 4, (void *)(panel + width),
                        position_floats / 4, tile);
    }
}

static isonn_status pack_winograd(const isn_cpu *cpu, const isn_layer *layer, isn_region *region,
                                  isn_packed *packed) {
    const isn_tensor *bias = isn_node_input(layer->node, 2);
    const size_t depth = layer->view.size[3];
    const size_t padded = isn_round_up(layer->view.channels, cpu->vectors->lanes);
    const size_t channel_floats = 1 + isn_winograd_positions(packed->variant) * (depth + 1);
    ISN_TRY(isn_packed_allocate(region, padded * sizeof(float), channel_floats, packed));
    memset(packed->data, 0, padded * sizeof(float));
    if (bias)
        memcpy(packed->data, bias->data, layer->view.channels * sizeof(float));
    isn_region passing = {.allocator = region->allocator};
    const void *weights = isn_plain_weights(layer->node->inputs[1], true, &passing);
    float *plain = ISN_REGION_NEW(&passing, float, (TAPS * depth + 1) * ISN_WINOGRAD_CHUNK);
    if (weights && plain)
        transform_weights(cpu, layer, weights, plain, (float *)packed->data + padded,
                          packed->variant);
    isn_region_clear(&passing);
    return weights && plain ? ISONN_OK : ISONN_ERROR_MEMORY;
}

isonn_status isn_lower_winograd(isn_lowering *lowering, const isn_layer *layer, size_t tile) {
    const isn_vector_kernels *vectors = lowering->cpu->vectors;
    const isn_packed *packed;
    ISN_TRY(
        isn_packed_weights(lowering, layer, ISN_PACKING_WINOGRAD, tile, pack_winograd, &packed));
    isn_winograd_params params = {.height = layer->height,
                                  .width = layer->width,
                                  .tile = tile,
                                  .min = layer->clamp.min,
                                  .max = layer->clamp.max};
    isn_step step = {.name = tile == 2 ? "winograd_2x2_f32" : "winograd_4x4_f32",
                     .kernel = vectors->winograd_f32,
                     .params = &params,
                     ISN_SLOTS(layer->input,
                               isn_cpu_constant(lowering, packed->data, packed->bytes),
                               layer->output, layer->addend)};
    const size_t depth = layer->view.size[3];
    const size_t tile_bytes = isn_winograd_tile_floats(tile, depth) * sizeof(float);
    /* Weights that do not fit the cache are fetched once for each block, so blocks are larger then.
     */
    const size_t fewest = (packed->bytes > 2 * SCRATCH_BYTES ? 9 : 2) * ISN_TILE_ROWS;
    const isn_product_work work = {.pixels = tile_count(layer, tile),
                                   .depth = depth,
                                   .most_pixels = ISN_MAX(SCRATCH_BYTES / tile_bytes, fewest),
                                   .part_multiple = ISN_WINOGRAD_CHUNK,
                                   .products_per_cycle = 2.0 * (double)vectors->lanes /
                                                         (double)isn_winograd_positions(tile)};
    params.layout = isn_tile_product(lowering, layer, work, &step);
    step.scratch_bytes = params.layout.tile_pixels * tile_bytes;
    return isn_cpu_add_step(lowering, &step, sizeof params);
}
