/* The float convolution of kernels/conv.h. */
#ifndef ISN_KERNELS_SIMD_CONV_F32_H
#define ISN_KERNELS_SIMD_CONV_F32_H

#include "kernels/simd/patches.h"

/* Rows of `depth` floats times one panel, straight into the output. Strides count floats. */
typedef struct float_product {
    const float *input;
    size_t input_stride, depth;
    const float *panel;
    size_t channels; /* of the panel that are stored */
    float *output;
    const float *addend; /* or NULL */
    size_t output_stride;
    float min, max;
    /* The tiles of one panel share out the fetching of the next: this many bytes for each step. */
    size_t prefetch_step;
    uintptr_t prefetch;
} float_product;

ALWAYS_INLINE void store_f32_tile(const float_product *product, size_t first_row,
                                  vf32 sums[ISN_TILE_ROWS][PANEL_VECTORS], size_t rows,
                                  size_t vectors) {
    const size_t stride = product->output_stride;
    const size_t last_lanes = product->channels - (vectors - 1) * LANES;
    if (product->addend) {
        const float *addend = product->addend + first_row * stride;
        UNROLLED
        for (size_t row = 0; row < rows; row++) {
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                sums[row][v] += load_up_to_f32(addend + row * stride + v * LANES,
                                               v + 1 < vectors ? LANES : last_lanes);
        }
    }
    const vf32 min = splat_f32(product->min);
    const vf32 max = splat_f32(product->max);
    float *output = product->output + first_row * stride;
    UNROLLED
    for (size_t row = 0; row < rows; row++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            store_up_to_f32(output + row * stride + v * LANES, clamp_f32(sums[row][v], min, max),
                            v + 1 < vectors ? LANES : last_lanes);
    }
}

ALWAYS_INLINE void multiply_f32_tile(float_product *product, size_t first_row, size_t rows,
                                     size_t vectors) {
    vf32 sums[ISN_TILE_ROWS][PANEL_VECTORS];
    const float *inputs[ISN_TILE_ROWS];
    UNROLLED
    for (size_t row = 0; row < rows; row++) {
        inputs[row] = product->input + (first_row + row) * product->input_stride;
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[row][v] = load_f32(product->panel + v * LANES);
    }
    const float *packed = product->panel + vectors * LANES;
    const size_t depth = product->depth;
    const size_t prefetch_step = product->prefetch_step;
    uintptr_t prefetch = product->prefetch;
    size_t k = 0;
    do {
        vf32 weights[PANEL_VECTORS];
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            weights[v] = load_f32(packed + v * LANES);
        __builtin_prefetch((const void *)prefetch, 0, 2); // NOLINT(performance-no-int-to-ptr)
        prefetch += prefetch_step;
        UNROLLED
        for (size_t row = 0; row < rows; row++) {
            const vf32 input = splat_f32(inputs[row][k]);
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                sums[row][v] = multiply_add(input, weights[v], sums[row][v]);
        }
        packed += vectors * LANES;
    } while (++k < depth);
    product->prefetch = prefetch;
    store_f32_tile(product, first_row, sums, rows, vectors);
}

ALWAYS_INLINE void multiply_f32_rows(float_product *product, size_t row, size_t end, size_t rows,
                                     size_t vectors) {
    for (; row < end; row += rows)
        multiply_f32_tile(product, row, rows, vectors);
}

NEVER_INLINE void multiply_f32_tiles(float_product *product, size_t row, size_t tiles, size_t rows,
                                     size_t vectors) {
    const size_t end = row + tiles * rows;
    WITH_CONSTANT_TILE(rows, vectors,
                       multiply_f32_rows(product, row, end, constant_rows, constant_vectors))
}

/* `rows` rows times the panels that hold `channels` channels. `product` describes the first. */
static void multiply_f32(float_product product, size_t rows, size_t channels) {
    const even_tiles split = split_evenly(rows, ISN_TILE_ROWS);
    const size_t panel_floats = PANEL_CHANNELS * (product.depth + 1);
    product.prefetch_step = (PANEL_CHANNELS * sizeof(float) + split.tiles - 1) / split.tiles;
    for (;;) {
        product.channels = min_size(channels, PANEL_CHANNELS);
        product.prefetch = (uintptr_t)product.panel + panel_floats * sizeof(float);
        const size_t vectors = (product.channels + LANES - 1) / LANES;
        if (split.larger > 0)
            multiply_f32_tiles(&product, 0, split.larger, split.size + 1, vectors);
        multiply_f32_tiles(&product, split.larger * (split.size + 1), split.tiles - split.larger,
                           split.size, vectors);
        channels -= product.channels;
        if (channels == 0)
            return;
        product.panel += panel_floats;
        product.output += PANEL_CHANNELS;
        product.addend = product.addend ? product.addend + PANEL_CHANNELS : NULL;
    }
}

ALWAYS_INLINE vi32 load_unchanged(const uint8_t *source, uint8_t flip) {
    (void)flip;
    return load_i32(source);
}

static int conv_f32(const void *params, const isn_call *call) {
    const isn_conv_f32_params *conv = params;
    const isn_conv_layout *layout = &conv->layout;
    const isn_patches *patches = &conv->patches;
    const uint8_t *input = call->buffers[0];
    const float *addend = call->buffers[3];
    conv_tile tile;
    for (size_t row = call->begin; next_conv_tile(layout, &row, call->end, &tile);) {
        const uint8_t *group_input = input + isn_group_input(patches, tile.group);
        const size_t padded = tile.group * layout->padded_channels + tile.channel;
        const size_t first =
            tile.pixel * layout->output_stride + tile.group * layout->group_stride + tile.channel;
        float_product product = {.input = call->scratch,
                                 .input_stride = layout->staged_bytes / sizeof(float),
                                 .depth = layout->depth,
                                 .panel =
                                     (const float *)call->buffers[1] + padded * (layout->depth + 1),
                                 .output = (float *)call->buffers[2] + first,
                                 .addend = addend ? addend + first : NULL,
                                 .output_stride = layout->output_stride,
                                 .min = conv->min,
                                 .max = conv->max};
        if (layout->staged_bytes == 0) {
            product.input = (const void *)(group_input + tile.pixel * patches->pixel_bytes);
            product.input_stride = patches->pixel_bytes / sizeof(float);
        } else {
            const stager stage = {load_unchanged, VECTOR_BYTES, 0, 0, input + patches->input_bytes};
            stage_patches(stage, patches, group_input, tile.pixel, tile.pixels, call->scratch,
                          layout->staged_bytes);
        }
        multiply_f32(product, tile.pixels, tile.channel_end - tile.channel);
    }
    return ISN_KERNEL_OK;
}

#endif
