/* The float convolution of kernels/conv.h. */
#ifndef ISN_KERNELS_SIMD_CONV_F32_H
#define ISN_KERNELS_SIMD_CONV_F32_H

#include "kernels/simd/conv_tiles.h"

/* Rows of `depth` floats times one panel, straight into the output. Strides count floats. */
typedef struct float_product {
    const float *input;
    size_t input_stride, depth;
    /* If not NULL, where each row starts, in place of `input`; a row is then the runs that follow.
     */
    const float *const *rows;
    const size_t *run_offsets;
    size_t run_count, run_length;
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
        inputs[row] = product->rows ? product->rows[first_row + row]
                                    : product->input + (first_row + row) * product->input_stride;
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[row][v] = load_f32(product->panel + v * LANES);
    }
    const float *packed = product->panel + vectors * LANES;
    const size_t prefetch_step = product->prefetch_step;
    uintptr_t prefetch = product->prefetch;
    size_t run = 0;
    do {
        size_t k = product->run_offsets[run];
        const size_t end = k + product->run_length;
#if defined(HAS_FLOAT_TILE_LOOP)
        for (; k + LANES <= end; k += LANES, packed += LANES * vectors * LANES) {
            prefetch_weights(prefetch);
            prefetch += LANES * prefetch_step;
            multiply_f32_steps(sums, inputs, k, packed, rows, vectors);
        }
        if (k == end)
            continue;
#endif
        do {
            vf32 weights[PANEL_VECTORS];
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                weights[v] = load_f32(packed + v * LANES);
            if (vectors > 1)
                prefetch_weights(prefetch);
            prefetch += vectors > 1 ? prefetch_step : 0;
            UNROLLED
            for (size_t row = 0; row < rows; row++) {
                const vf32 input = splat_f32(inputs[row][k]);
                UNROLLED
                for (size_t v = 0; v < vectors; v++)
                    sums[row][v] = multiply_add(input, weights[v], sums[row][v]);
            }
            packed += vectors * LANES;
        } while (++k < end);
    } while (++run < product->run_count);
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

#if defined(HAS_FOLDED_TILES)
#define FOLDED_ROWS (2 * TILE_ROWS)

/* A narrow panel would leave most registers idle, so this tile has twice the rows. Those of its
 * second half lie `distance` floats after those of the first. */
ALWAYS_INLINE void multiply_f32_folded(const float_product *product, size_t first_row,
                                       size_t distance, size_t vectors) {
    vf32 sums[2][ISN_TILE_ROWS][PANEL_VECTORS];
    const float *inputs[ISN_TILE_ROWS];
    UNROLLED
    for (size_t row = 0; row < TILE_ROWS; row++) {
        inputs[row] = product->rows[first_row + row];
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[0][row][v] = sums[1][row][v] = load_f32(product->panel + v * LANES);
    }
    const float *packed = product->panel + vectors * LANES;
    size_t run = 0;
    do {
        size_t k = product->run_offsets[run];
        const size_t end = k + product->run_length;
        do {
            UNROLLED
            for (size_t half = 0; half < 2; half++) {
                const size_t at = half ? opaque_size(k + distance) : k;
                UNROLLED
                for (size_t row = 0; row < TILE_ROWS; row++) {
                    const vf32 input = splat_f32(inputs[row][at]);
                    vf32 *own = sums[half][row];
                    UNROLLED
                    for (size_t v = 0; v < vectors; v++)
                        own[v] = multiply_add(input, load_f32(packed + v * LANES), own[v]);
                }
            }
            packed += vectors * LANES;
        } while (++k < end);
    } while (++run < product->run_count);
    store_f32_tile(product, first_row, sums[0], TILE_ROWS, vectors);
    store_f32_tile(product, first_row + TILE_ROWS, sums[1], TILE_ROWS, vectors);
}

/* Does all but fewer than FOLDED_ROWS rows, and returns how many that was. */
NEVER_INLINE size_t multiply_f32_narrow(float_product *product, size_t rows, size_t vectors) {
    size_t row = 0;
    while (rows - row >= FOLDED_ROWS) {
        const float *const *starts = product->rows + row;
        const size_t distance = (size_t)(starts[TILE_ROWS] - starts[0]);
        bool is_even = true;
        UNROLLED
        for (size_t i = 1; i < TILE_ROWS; i++)
            is_even &= (size_t)(starts[TILE_ROWS + i] - starts[i]) == distance;
        if (!is_even) {
            multiply_f32_tiles(product, row, 1, TILE_ROWS, vectors);
            row += TILE_ROWS;
            continue;
        }
        if (vectors == 1)
            multiply_f32_folded(product, row, distance, 1);
        else
            multiply_f32_folded(product, row, distance, 2);
        row += FOLDED_ROWS;
    }
    return row;
}
#endif

/* `rows` rows times the panels that hold `channels` channels. `product` describes the first. */
static void multiply_f32(float_product product, size_t rows, size_t channels) {
    const even_tiles split = split_evenly(rows, TILE_ROWS);
    const size_t panel_floats = PANEL_CHANNELS * (product.depth + 1);
    if (!product.rows) {
        static const size_t whole_row[] = {0};
        product.run_offsets = whole_row;
        product.run_count = 1;
        product.run_length = product.depth;
    }
    product.prefetch_step = (PANEL_CHANNELS * sizeof(float) + split.tiles - 1) / split.tiles;
    for (;;) {
        product.channels = min_size(channels, PANEL_CHANNELS);
        product.prefetch = (uintptr_t)product.panel + panel_floats * sizeof(float);
        const size_t vectors = (product.channels + LANES - 1) / LANES;
        size_t row = 0;
#if defined(HAS_FOLDED_TILES)
        if (vectors <= 2 && product.rows)
            row = multiply_f32_narrow(&product, rows, vectors);
#endif
        const even_tiles rest = row == 0 ? split : split_evenly(rows - row, TILE_ROWS);
        if (rest.larger > 0)
            multiply_f32_tiles(&product, row, rest.larger, rest.size + 1, vectors);
        if (rest.tiles > 0)
            multiply_f32_tiles(&product, row + rest.larger * (rest.size + 1),
                               rest.tiles - rest.larger, rest.size, vectors);
        channels -= product.channels;
        if (channels == 0)
            return;
        product.panel += panel_floats;
        product.output += PANEL_CHANNELS;
        product.addend = product.addend ? product.addend + PANEL_CHANNELS : NULL;
    }
}

/* Finds where each of a tile's patches starts. */
static void locate_patches(const isn_patches *patches, const uint8_t *input, const conv_tile *tile,
                           const float **starts) {
    const size_t line_bytes = (size_t)patches->width.input * patches->pixel_bytes;
    const size_t pixel_step = (size_t)patches->width.stride * patches->pixel_bytes;
    const uint32_t width = (uint32_t)patches->width.output;
    uint32_t line = (uint32_t)tile->pixel / width;
    uint32_t x = (uint32_t)tile->pixel % width;
    for (size_t done = 0; done < tile->pixels; line++, x = 0) {
        const uint32_t plane = line / (uint32_t)patches->height.output;
        const size_t z =
            (size_t)(plane / (uint32_t)patches->depth.output) * (size_t)patches->depth.input +
            (size_t)(plane % (uint32_t)patches->depth.output) * (size_t)patches->depth.stride;
        const size_t y =
            z * (size_t)patches->height.input +
            (size_t)(line % (uint32_t)patches->height.output) * (size_t)patches->height.stride;
        for (; x < width && done < tile->pixels; x++)
            starts[done++] = (const void *)(input + y * line_bytes + x * pixel_step);
    }
}

static float_product product_of(const isn_conv_f32_params *conv, const isn_call *call,
                                const conv_tile *tile) {
    const isn_conv_layout *layout = &conv->layout;
    const isn_patches *patches = &conv->patches;
    const uint8_t *input =
        (const uint8_t *)call->buffers[0] + isn_group_input(patches, tile->group, sizeof(float));
    const float *addend = call->buffers[3];
    const size_t padded = tile->group * layout->padded_channels + tile->channel;
    const size_t first =
        tile->pixel * layout->output_stride + tile->group * layout->group_stride + tile->channel;
    const float **starts = call->scratch;
    if (patches->is_pointwise)
        for (size_t i = 0; i < tile->pixels; i++)
            starts[i] = (const void *)(input + (tile->pixel + i) * patches->pixel_bytes);
    else
        locate_patches(patches, input, tile, starts);
    return (float_product){.depth = layout->depth,
                           .rows = starts,
                           .run_offsets = conv->run_offsets,
                           .run_count = conv->run_count,
                           .run_length = layout->depth / conv->run_count,
                           .panel = (const float *)call->buffers[1] + padded * (layout->depth + 1),
                           .output = (float *)call->buffers[2] + first,
                           .addend = addend ? addend + first : NULL,
                           .output_stride = layout->output_stride,
                           .min = conv->min,
                           .max = conv->max};
}

static int conv_f32(const void *params, const isn_call *call) {
    const isn_conv_f32_params *conv = params;
    conv_tile tile;
    for (size_t row = call->begin; next_conv_tile(&conv->layout, &row, call->end, &tile);)
        multiply_f32(product_of(conv, call, &tile), tile.pixels, tile.channel_end - tile.channel);
    return ISN_KERNEL_OK;
}

#define NARROW_ROWS 8

/* One channel of some rows. Short of NARROW_ROWS, the last row is summed again. */
static void multiply_narrow(const float_product *product, size_t first_row, size_t rows,
                            size_t channel) {
    const float *weights = product->panel + channel * (product->depth + 1);
    const vf32 bias = splat_f32(*weights++);
    const size_t length = product->run_length;
    const float *inputs[NARROW_ROWS];
    vf32 sums[NARROW_ROWS];
    UNROLLED
    for (size_t row = 0; row < NARROW_ROWS; row++) {
        inputs[row] = product->rows[first_row + min_size(row, rows - 1)];
        sums[row] = (vf32){0};
    }
    for (size_t run = 0; run < product->run_count; run++) {
        size_t k = product->run_offsets[run];
        for (const size_t end = k + length / LANES * LANES; k < end; k += LANES, weights += LANES) {
            UNROLLED
            for (size_t row = 0; row < NARROW_ROWS; row++)
                sums[row] = multiply_add(load_f32(inputs[row] + k), load_f32(weights), sums[row]);
        }
        if (length % LANES != 0) {
            const vf32 last = load_few_f32(weights, length % LANES);
            UNROLLED
            for (size_t row = 0; row < NARROW_ROWS; row++)
                sums[row] =
                    multiply_add(load_few_f32(inputs[row] + k, length % LANES), last, sums[row]);
            weights += length % LANES;
        }
    }
    UNROLLED
    for (size_t row = 0; row < NARROW_ROWS; row++) {
        const size_t at = (first_row + row) * product->output_stride + channel;
        if (row >= rows)
            continue;
        const vf32 value =
            bias + sum_lanes_f32(sums[row]) + (product->addend ? product->addend[at] : 0);
        product->output[at] = clamp_f32(value, splat_f32(product->min), splat_f32(product->max))[0];
    }
}

static int conv_narrow_f32(const void *params, const isn_call *call) {
    const isn_conv_f32_params *conv = params;
    conv_tile tile;
    for (size_t row = call->begin; next_conv_tile(&conv->layout, &row, call->end, &tile);) {
        const float_product product = product_of(conv, call, &tile);
        for (size_t i = 0; i < tile.pixels; i += NARROW_ROWS)
            for (size_t channel = 0; channel < tile.channel_end - tile.channel; channel++)
                multiply_narrow(&product, i, min_size(tile.pixels - i, NARROW_ROWS), channel);
    }
    return ISN_KERNEL_OK;
}

#endif
