/* The 8-bit convolution of kernels/conv.h. */
#ifndef ISN_KERNELS_SIMD_CONV_Q8_H
#define ISN_KERNELS_SIMD_CONV_Q8_H

#include "kernels/simd/multiply_q8.h"
#include "kernels/simd/requantize_tile.h"

NEVER_INLINE void stage_q8_patches(const isn_conv_q8_params *conv, const isn_call *call,
                                   const conv_tile *tile, uint8_t *staged) {
    const uint8_t *input = call->buffers[0];
    stager stage = {conv->input_flip, conv->patches.padding, input + conv->patches.input_bytes};
    for (size_t done = 0, count = tile->pixels; done < tile->pixels; done += count) {
        const size_t pixel = tile->pixel + done;
        if (conv->result == ISN_CONV_DEQUANTIZED && !conv->patches.is_pointwise) {
            const isn_row_scale *scales = call->buffers[3];
            const size_t shared = conv->dequant.pixels_per_scale;
            stage.padding = (uint8_t)(scales[pixel / shared].zero_point ^ conv->input_flip);
            count = min_size(tile->pixels - done, shared - pixel % shared);
        }
        stage_patches(stage, &conv->patches,
                      input + isn_group_input(&conv->patches, tile->group, 1), pixel, count,
                      staged + done * conv->layout.staged_bytes, conv->layout.staged_bytes);
    }
}

static void sum_patches(const isn_conv_q8_params *conv, const uint8_t *staged, size_t count,
                        int32_t *patch_sums) {
    const size_t bytes = conv->layout.depth * (4 / DOT_DEPTH);
    const uint8_t *ones = conv->patch_ones;
    for (size_t row = 0; row < count; row++, staged += conv->layout.staged_bytes) {
        vi32 sums = {0};
        for (size_t done = 0; done < bytes; done += VECTOR_BYTES)
            sums = dot(sums, load_i32(staged + done), load_i32(ones + done));
        patch_sums[row] = sum_lanes_i32(sums);
    }
}

/* `channel` counts padded channels, over all groups. */
static void dequantize_tile(const isn_dequant *dequant, const isn_row_scale *scales, size_t pixel,
                            size_t channel, size_t channels, const int8_t *panel,
                            const sum_tile *tile) {
    const vf32 min = splat_f32(dequant->min);
    const vf32 max = splat_f32(dequant->max);
    scales += pixel / dequant->pixels_per_scale;
    size_t rows_left = dequant->pixels_per_scale - pixel % dequant->pixels_per_scale;
    for (size_t row = 0; row < tile->rows; row++, rows_left--) {
        if (rows_left == 0) {
            scales++;
            rows_left = dequant->pixels_per_scale;
        }
        float *output = (float *)(void *)(tile->output + row * tile->output_stride);
        for (size_t i = 0; i < channels; i += LANES) {
            /* The sums started from one of the sum of weights. */
            const vi32 offset = multiply_wrapping(load_i32(panel + i * sizeof(int32_t)),
                                                  splat_i32(-1 - scales->zero_point));
            const vi32 sums =
                add_wrapping(load_i32(tile->sums + row * tile->sum_stride + i), offset);
            const vf32 value =
                to_f32(sums) * (load_f32(dequant->scales + channel + i) * scales->scale) +
                load_f32(dequant->biases + channel + i);
            store_up_to_f32(output + i, clamp_f32(value, min, max), channels - i);
        }
    }
}

ALWAYS_INLINE size_t first_output(const isn_conv_layout *layout, const conv_tile *tile,
                                  size_t channel) {
    return tile->pixel * layout->output_stride + tile->group * layout->group_stride + channel;
}

static void finish_panel(const isn_conv_q8_params *conv, const isn_call *call,
                         const conv_tile *tile, const int8_t *panel, size_t channel,
                         size_t channels) {
    const isn_conv_layout *layout = &conv->layout;
    const size_t element = conv->result == ISN_CONV_REQUANTIZED ? 1 : sizeof(int32_t);
    const size_t padded = tile->group * layout->padded_channels + channel;
    const sum_tile sums = {call->scratch, PANEL_CHANNELS, tile->pixels,
                           (uint8_t *)call->buffers[2] +
                               first_output(layout, tile, channel) * element,
                           layout->output_stride * element};
    if (conv->result == ISN_CONV_REQUANTIZED)
        requantize_tile(&conv->requant, padded / LANES, channels, &sums);
    else if (conv->result == ISN_CONV_DEQUANTIZED)
        dequantize_tile(&conv->dequant, call->buffers[3], tile->pixel, padded, channels, panel,
                        &sums);
    else
        for (size_t row = 0; row < sums.rows; row++)
            memcpy(sums.output + row * sums.output_stride, sums.sums + row * PANEL_CHANNELS,
                   channels * element);
}

ALWAYS_INLINE void select_panel(const isn_conv_q8_params *conv, const isn_call *call, size_t padded,
                                panel_product *product) {
    product->panel = (const int8_t *)call->buffers[1] + padded * (4 + conv->layout.depth);
    product->prefetch = (uintptr_t)product->panel + PANEL_CHANNELS * (4 + conv->layout.depth);
    product->weight_offsets = conv->weight_offsets ? conv->weight_offsets + padded : NULL;
    product->spills.starts = conv->spills.starts ? conv->spills.starts + padded / LANES : NULL;
}

/* A lone pixel does so little with each panel that the calls would cost as much. So its sums of
 * many whole panels are requantized together, as one row. Returns the first channel that is left.
 */
NEVER_INLINE size_t multiply_lone_pixel(const isn_conv_q8_params *conv, const isn_call *call,
                                        const conv_tile *tile, panel_product product) {
    const isn_conv_layout *layout = &conv->layout;
    const size_t group_start = tile->group * layout->padded_channels;
    uint8_t *output = (uint8_t *)call->buffers[2] + first_output(layout, tile, 0);
    size_t channel = tile->channel;
    for (; can_output_directly(1, PANEL_VECTORS) && tile->channel_end - channel >= PANEL_CHANNELS;
         channel += PANEL_CHANNELS) {
        product.direct.output = NULL;
        aim_directly(&conv->requant, (group_start + channel) / LANES, PANEL_CHANNELS,
                     output + channel, 0, &product.direct);
        if (!product.direct.output)
            break;
        select_panel(conv, call, group_start + channel, &product);
        multiply_q8_tile(&product, 0, 1, PANEL_VECTORS);
    }
    product.direct.output = NULL;
    while (tile->channel_end - channel >= PANEL_CHANNELS) {
        const size_t panels =
            min_size((tile->channel_end - channel) / PANEL_CHANNELS, ISN_FEWEST_SUM_ROWS);
        for (size_t i = 0; i < panels; i++) {
            select_panel(conv, call, group_start + channel + i * PANEL_CHANNELS, &product);
            product.sums = (int32_t *)call->scratch + i * PANEL_CHANNELS;
            multiply_q8_tile(&product, 0, 1, PANEL_VECTORS);
        }
        requantize_tile(&conv->requant, (group_start + channel) / LANES, panels * PANEL_CHANNELS,
                        &(sum_tile){call->scratch, 0, 1, output + channel, 0});
        channel += panels * PANEL_CHANNELS;
    }
    return channel;
}

NEVER_INLINE int conv_q8_body(const void *params, const isn_call *call) {
    const isn_conv_q8_params *conv = params;
    const isn_conv_layout *layout = &conv->layout;
    const isn_conv_q8_scratch offsets = isn_conv_q8_scratch_of(layout, PANEL_CHANNELS);
    uint8_t *staged = (uint8_t *)call->scratch + offsets.patches;
    int32_t *patch_sums = (int32_t *)call->scratch + offsets.patch_sums / sizeof(int32_t);
    panel_product product = {.patches = staged,
                             .staged_bytes = layout->staged_bytes,
                             .steps = layout->depth / DOT_DEPTH,
                             .patch_sums = patch_sums,
                             .spills = conv->spills,
                             .sums = call->scratch};
    conv_tile tile;
    for (size_t row = call->begin; next_conv_tile(layout, &row, call->end, &tile);) {
        stage_q8_patches(conv, call, &tile, staged);
        if (conv->weight_offsets)
            sum_patches(conv, staged, tile.pixels, patch_sums);
        if (tile.pixels == 1 && conv->result == ISN_CONV_REQUANTIZED)
            tile.channel = multiply_lone_pixel(conv, call, &tile, product);
        if (tile.channel == tile.channel_end)
            continue;
        const even_tiles split = split_evenly(tile.pixels, TILE_ROWS);
        const uint32_t step_share =
            (uint32_t)(PANEL_CHANNELS * DOT_DEPTH - 1) / (uint32_t)split.tiles + 1;
        product.prefetch_step = step_share;
        product.prefetch_row = step_share * product.steps / TILE_ROWS;
        for (size_t channel = tile.channel; channel < tile.channel_end; channel += PANEL_CHANNELS) {
            const size_t channels = min_size(tile.channel_end - channel, PANEL_CHANNELS);
            const size_t vectors = (channels + LANES - 1) / LANES;
            const size_t padded = tile.group * layout->padded_channels + channel;
            select_panel(conv, call, padded, &product);
            product.direct.output = NULL;
            if (conv->result == ISN_CONV_REQUANTIZED && can_output_directly(split.size, vectors))
                aim_directly(&conv->requant, padded / LANES, channels,
                             (uint8_t *)call->buffers[2] + first_output(layout, &tile, channel),
                             layout->output_stride, &product.direct);
            multiply_q8(&product, tile.pixels, split, vectors);
            if (!product.direct.output)
                finish_panel(conv, call, &tile, product.panel, channel, channels);
        }
    }
    return ISN_KERNEL_OK;
}

static int conv_q8(const void *params, const isn_call *call) {
    const isn_conv_q8_params *conv = params;
    return with_rounding(&conv->requant, conv_q8_body, params, call);
}

#endif
