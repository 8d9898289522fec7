/* The narrow 8-bit convolution of kernels/conv.h that stages each input line only once. */
#ifndef ISN_KERNELS_SIMD_CONV_STRIPS_H
#define ISN_KERNELS_SIMD_CONV_STRIPS_H

#include "kernels/simd/multiply_q8.h"

static void stage_strip(const isn_conv_strips_params *conv, const uint8_t *input, size_t picture,
                        int32_t first_line, int32_t lines, uint8_t *strip) {
    const stager stage = {conv->input_flip, conv->patches.padding,
                          input + conv->patches.input_bytes};
    isn_patches whole_line = conv->patches;
    whole_line.width.kernel = (int32_t)isn_strip_reach(whole_line.width, whole_line.width.output);
    const isn_tap_span x = isn_taps_inside(&whole_line.width, 0);
    const isn_axis height = whole_line.height;
    const size_t input_line_bytes = (size_t)whole_line.width.input * whole_line.pixel_bytes;
    input += picture * (size_t)height.input * input_line_bytes;
    int32_t y = first_line * height.stride - height.pad;
    for (size_t left = isn_strip_reach(height, lines); left > 0; left--, y++) {
        if (y < 0 || y >= height.input)
            stage_padding(stage, strip, conv->line_bytes);
        else
            stage_line(stage, &whole_line, strip, input + (size_t)y * input_line_bytes, x);
        strip += conv->line_bytes;
    }
}

ALWAYS_INLINE void multiply_strip(const isn_conv_strips_params *conv, const uint8_t *strip,
                                  const int8_t *panel, const direct_output *direct, size_t pixels,
                                  size_t vectors) {
    const size_t fold = PANEL_VECTORS / vectors;
    const size_t tile_pixels = fold * TILE_ROWS;
    const uint32_t width = (uint32_t)conv->patches.width.output;
    const size_t pixel_step = (size_t)conv->patches.width.stride * conv->patches.pixel_bytes;
    const size_t run_bytes = (size_t)conv->patches.width.kernel * conv->patches.pixel_bytes;
    const size_t line_bytes = conv->line_bytes;
    const size_t line_step = (size_t)conv->patches.height.stride * line_bytes;
    const size_t end = (size_t)conv->patches.height.kernel * line_bytes;
    for (size_t next = 0; next < pixels; next += tile_pixels) {
        /* The last tile may do some pixels again. */
        const uint32_t first = (uint32_t)min_size(next, pixels - tile_pixels);
        const uint8_t *patches[ISN_TILE_ROWS];
        size_t line = first / width * line_step;
        size_t x = first % width;
        UNROLLED
        for (size_t row = 0; row < TILE_ROWS; row++) {
            patches[row] = strip + line + x * pixel_step;
            line += x + fold == width ? line_step : 0;
            x = x + fold == width ? 0 : x + fold;
        }
        vi32 sums[ISN_TILE_ROWS][PANEL_VECTORS];
        const int8_t *packed = begin_folded(sums, panel, vectors);
        for (size_t run = 0; run < end; run += line_bytes)
            packed = sum_folded(sums, patches, pixel_step, run, run + run_bytes, packed, vectors);
        output_folded(direct, first, sums, vectors);
    }
}

NEVER_INLINE int conv_strips_body(const void *params, const isn_call *call) {
    const isn_conv_strips_params *conv = params;
    const size_t height = (size_t)conv->patches.height.output;
    const size_t width = (size_t)conv->patches.width.output;
    for (size_t row = call->begin; row < call->end; row++) {
        const size_t picture = row / conv->strips;
        const size_t first = row % conv->strips * height / conv->strips;
        const size_t lines = (row % conv->strips + 1) * height / conv->strips - first;
        stage_strip(conv, call->buffers[0], picture, (int32_t)first, (int32_t)lines, call->scratch);
        const size_t pixel = (picture * height + first) * width;
        const direct_output direct = direct_output_of(
            &conv->requant, 0, conv->channels,
            (uint8_t *)call->buffers[2] + pixel * conv->output_stride, conv->output_stride);
        if (conv->channels <= LANES)
            multiply_strip(conv, call->scratch, call->buffers[1], &direct, lines * width, 1);
        else if (conv->channels <= 2 * LANES)
            multiply_strip(conv, call->scratch, call->buffers[1], &direct, lines * width, 2);
        else
            multiply_strip(conv, call->scratch, call->buffers[1], &direct, lines * width, 4);
    }
    return ISN_KERNEL_OK;
}

static int conv_strips_q8(const void *params, const isn_call *call) {
    const isn_conv_strips_params *conv = params;
    return with_rounding(&conv->requant, conv_strips_body, params, call);
}

#endif
