/* The kernel of kernels/winograd.h, with the interpolation points 0, +-1, +-2 and infinity. */
#ifndef ISN_KERNELS_SIMD_WINOGRAD_F32_H
#define ISN_KERNELS_SIMD_WINOGRAD_F32_H

#include "kernels/simd/conv_f32.h"
#include "kernels/winograd.h"

#define LARGEST_TILE 4
#define LARGEST_PATCH (LARGEST_TILE + 2)

/* Both transforms work in place, along one axis. */
ALWAYS_INLINE void transform_inputs(vf32 d[LARGEST_PATCH], size_t tile) {
    if (tile == 2) {
        const vf32 first = d[1];
        d[0] -= d[2];
        d[1] += d[2];
        d[2] -= first;
        d[3] = first - d[3];
        return;
    }
    const vf32 four = splat_f32(4);
    const vf32 even_wide = multiply_add(d[2], -four, d[4]);
    const vf32 odd_wide = multiply_add(d[1], -four, d[3]);
    const vf32 even = d[4] - d[2];
    const vf32 odd = d[3] - d[1];
    d[0] = multiply_add(d[0] - d[2], four, even);
    d[5] = multiply_add(odd, -four, d[5] - d[3]);
    d[1] = even_wide + odd_wide;
    d[2] = even_wide - odd_wide;
    d[3] = multiply_add(odd, splat_f32(2), even);
    d[4] = multiply_add(odd, splat_f32(-2), even);
}

ALWAYS_INLINE void transform_products(vf32 m[LARGEST_PATCH], size_t tile) {
    const vf32 near_sum = m[1] + m[2];
    const vf32 near_difference = m[1] - m[2];
    if (tile == 2) {
        m[0] += near_sum;
        m[1] = near_difference - m[3];
        return;
    }
    const vf32 far_sum = m[3] + m[4];
    const vf32 far_difference = m[3] - m[4];
    m[0] += near_sum + far_sum;
    m[1] = multiply_add(far_difference, splat_f32(2), near_difference);
    m[2] = multiply_add(far_sum, splat_f32(4), near_sum);
    m[3] = multiply_add(far_difference, splat_f32(8), near_difference) + m[5];
}

typedef struct tile_place {
    size_t batch;
    int32_t y, x; /* of its first output */
} tile_place;

ALWAYS_INLINE tile_place place_of(const isn_winograd_params *winograd, size_t index, size_t tile) {
    const uint32_t across = (uint32_t)(((size_t)winograd->width.output + tile - 1) / tile);
    const uint32_t down = (uint32_t)(((size_t)winograd->height.output + tile - 1) / tile);
    const uint32_t line = (uint32_t)index / across;
    return (tile_place){line / down, (int32_t)(line % down * tile),
                        (int32_t)((uint32_t)index % across * tile)};
}

/* `pixels` has a NULL for each position that is padding, unless `is_inside`. */
ALWAYS_INLINE void stage_winograd_vector(const float *pixels[LARGEST_PATCH][LARGEST_PATCH],
                                         size_t channel, size_t lanes, bool is_inside,
                                         float *target, size_t stride, size_t tile) {
    vf32 rows[LARGEST_PATCH][LARGEST_PATCH];
    vf32 line[LARGEST_PATCH];
    for (size_t y = 0; y < tile + 2; y++) {
        UNROLLED
        for (size_t x = 0; x < tile + 2; x++)
            line[x] = is_inside || pixels[y][x] ? load_up_to_f32(pixels[y][x] + channel, lanes)
                                                : (vf32){0};
        transform_inputs(line, tile);
        UNROLLED
        for (size_t x = 0; x < tile + 2; x++)
            rows[x][y] = line[x];
    }
    for (size_t x = 0; x < tile + 2; x++) {
        UNROLLED
        for (size_t y = 0; y < tile + 2; y++)
            line[y] = rows[x][y];
        transform_inputs(line, tile);
        UNROLLED
        for (size_t y = 0; y < tile + 2; y++)
            store_f32(target + (y * (tile + 2) + x) * stride + channel, line[y]);
    }
}

ALWAYS_INLINE void stage_winograd_tile(const isn_winograd_params *winograd, const float *input,
                                       size_t index, float *target, size_t tile) {
    const tile_place place = place_of(winograd, index, tile);
    const size_t depth = winograd->layout.depth;
    const size_t height = (size_t)winograd->height.input;
    const size_t width = (size_t)winograd->width.input;
    const float *pixels[LARGEST_PATCH][LARGEST_PATCH];
    bool is_inside = true;
    for (size_t i = 0; i < tile + 2; i++) {
        const size_t y = (size_t)(place.y - winograd->height.pad) + i;
        UNROLLED
        for (size_t j = 0; j < tile + 2; j++) {
            const size_t x = (size_t)(place.x - winograd->width.pad) + j;
            pixels[i][j] = y < height && x < width
                               ? input + ((place.batch * height + y) * width + x) * depth
                               : NULL;
            is_inside &= pixels[i][j] != NULL;
        }
    }
    const size_t stride = isn_winograd_stride(depth);
    for (size_t channel = 0; channel < depth; channel += LANES) {
        if (is_inside && depth - channel >= LANES)
            stage_winograd_vector(pixels, channel, LANES, true, target, stride, tile);
        else
            stage_winograd_vector(pixels, channel, depth - channel, false, target, stride, tile);
    }
}

/* One vector of channels of one tile. `first` is its first element in the output and the addend. */
ALWAYS_INLINE void finish_winograd_vector(const isn_winograd_params *winograd, const isn_call *call,
                                          const float *products, vf32 bias, size_t first,
                                          size_t lines, size_t columns, size_t lanes, size_t tile) {
    const size_t stride = isn_winograd_stride(ISN_WINOGRAD_CHUNK);
    const size_t pixel = winograd->layout.output_stride;
    const size_t line_floats = (size_t)winograd->width.output * pixel;
    const vf32 min = splat_f32(winograd->min);
    const vf32 max = splat_f32(winograd->max);
    const float *addend = call->buffers[3];
    float *output = call->buffers[2];
    vf32 rows[LARGEST_TILE][LARGEST_PATCH];
    vf32 line[LARGEST_PATCH];
    for (size_t x = 0; x < tile + 2; x++) {
        UNROLLED
        for (size_t y = 0; y < tile + 2; y++)
            line[y] = load_f32(products + (y * (tile + 2) + x) * stride);
        transform_products(line, tile);
        UNROLLED
        for (size_t y = 0; y < tile; y++)
            rows[y][x] = line[y];
    }
    for (size_t y = 0; y < lines; y++, first += line_floats) {
        UNROLLED
        for (size_t x = 0; x < tile + 2; x++)
            line[x] = rows[y][x];
        transform_products(line, tile);
        UNROLLED
        for (size_t x = 0; x < tile; x++) {
            if (x >= columns)
                continue;
            vf32 value = line[x] + bias;
            if (addend)
                value += load_up_to_f32(addend + first + x * pixel, lanes);
            store_up_to_f32(output + first + x * pixel, clamp_f32(value, min, max), lanes);
        }
    }
}

ALWAYS_INLINE void finish_winograd_tile(const isn_winograd_params *winograd, const isn_call *call,
                                        const float *products, size_t index, size_t channel,
                                        size_t channels, size_t tile) {
    const tile_place place = place_of(winograd, index, tile);
    const size_t lines = min_size((size_t)(winograd->height.output - place.y), tile);
    const size_t columns = min_size((size_t)(winograd->width.output - place.x), tile);
    const size_t line = place.batch * (size_t)winograd->height.output + (size_t)place.y;
    const size_t first =
        (line * (size_t)winograd->width.output + (size_t)place.x) * winograd->layout.output_stride +
        channel;
    for (size_t i = 0; i < channels; i += LANES) {
        const vf32 bias = load_f32((const float *)call->buffers[1] + channel + i);
        if (columns == tile && channels - i >= LANES)
            finish_winograd_vector(winograd, call, products + i, bias, first + i, lines, tile,
                                   LANES, tile);
        else
            finish_winograd_vector(winograd, call, products + i, bias, first + i, lines, columns,
                                   channels - i, tile);
    }
}

ALWAYS_INLINE void convolve_tiles(const isn_winograd_params *winograd, const isn_call *call,
                                  const conv_tile *block, size_t tile) {
    const isn_conv_layout *layout = &winograd->layout;
    const size_t positions = isn_winograd_positions(tile);
    const size_t input_stride = isn_winograd_stride(layout->depth);
    const size_t product_stride = isn_winograd_stride(ISN_WINOGRAD_CHUNK);
    float *inputs = call->scratch;
    float *products = inputs + block->pixels * positions * input_stride;
    for (size_t i = 0; i < block->pixels; i++)
        stage_winograd_tile(winograd, call->buffers[0], block->pixel + i,
                            inputs + i * positions * input_stride, tile);
    for (size_t channel = block->channel; channel < block->channel_end;
         channel += ISN_WINOGRAD_CHUNK) {
        const size_t padded = min_size(layout->padded_channels - channel, ISN_WINOGRAD_CHUNK);
        const float *panels = (const float *)call->buffers[1] + layout->padded_channels +
                              channel * positions * (layout->depth + 1);
        for (size_t position = 0; position < positions; position++)
            multiply_f32((float_product){.input = inputs + position * input_stride,
                                         .input_stride = positions * input_stride,
                                         .depth = layout->depth,
                                         .panel = panels + position * padded * (layout->depth + 1),
                                         .output = products + position * product_stride,
                                         .output_stride = positions * product_stride,
                                         .min = -INFINITY,
                                         .max = INFINITY},
                         block->pixels, padded);
        for (size_t i = 0; i < block->pixels; i++)
            finish_winograd_tile(winograd, call, products + i * positions * product_stride,
                                 block->pixel + i, channel,
                                 min_size(block->channel_end - channel, ISN_WINOGRAD_CHUNK), tile);
    }
}

static int winograd_f32(const void *params, const isn_call *call) {
    const isn_winograd_params *winograd = params;
    conv_tile block;
    for (size_t row = call->begin; next_conv_tile(&winograd->layout, &row, call->end, &block);) {
        if (winograd->tile == 2)
            convolve_tiles(winograd, call, &block, 2);
        else
            convolve_tiles(winograd, call, &block, LARGEST_TILE);
    }
    return ISN_KERNEL_OK;
}

#endif
