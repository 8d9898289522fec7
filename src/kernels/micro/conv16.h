/* Convolutions on int16, by the target's 8-bit loops: a pixel is two patches, its high bytes and
 * its low bytes less 128. That 128 is folded into the biases. Buffers: y, x. */
#ifndef ISN_KERNELS_MICRO_CONV16_H
#define ISN_KERNELS_MICRO_CONV16_H

#include "kernels/micro/conv8.h"

#define ISN_TILE16 (ISN_TILE / 2)

ISN_INLINE void isn_split_patch(const isn_conv8_params *p, const int16_t *input, int32_t origin,
                                isn_taps rows, isn_taps columns, int8_t *high, int8_t *low) {
    const int32_t channels = p->input_channels, is_dense = p->width.dilation == 1;
    const int32_t runs = is_dense ? columns.count > 0 : columns.count;
    const int32_t length = is_dense ? columns.count * channels : channels;
    if (rows.count != p->height.kernel || columns.count != p->width.kernel) {
        isn_fill(high, 0, p->depth);
        isn_fill(low, INT8_MIN, p->depth);
    }
    for (int32_t row = 0; row < rows.count; row++) {
        const int32_t line = (rows.start - origin + row * p->height.dilation) * p->width.input;
        for (int32_t run = 0; run < runs; run++) {
            const int16_t *x = input + (line + columns.start + run * p->width.dilation) * channels;
            const int32_t to =
                ((rows.first + row) * p->width.kernel + columns.first + run) * channels;
            for (int32_t k = 0; k < length; k++) {
                const int32_t value = x[k];
                high[to + k] = (int8_t)(value >> 8);
                low[to + k] = (int8_t)(value ^ 0x80);
            }
        }
    }
}

ISN_OUTLINE void isn_conv16_tile(const isn_conv8_params *p, const int8_t *const *patches,
                                 int32_t pixels, int32_t *sums, void *output) {
    void *work = sums + ISN_TILE * ISN_CHUNK;
    uint32_t *words = (uint32_t *)sums;
    isn_tile_arrange(patches, p->depth, work);
    for (int32_t first = 0; first < p->scaling.channels; first += ISN_CHUNK) {
        const int32_t count = isn_least(ISN_CHUNK, p->scaling.channels - first);
        isn_tile_sums(work, p->weights + first * p->weight_stride, p->depth, count, sums);
        for (int32_t c = 0; c < count; c++) {
            words[c] = (words[c] << 8) + words[ISN_CHUNK + c];
            words[ISN_CHUNK + c] = (words[2 * ISN_CHUNK + c] << 8) + words[3 * ISN_CHUNK + c];
        }
        p->scaling.finish(&p->scaling, sums, first, count, pixels, output);
    }
}

/* Scratch is as for an isn_conv8() that is not direct. */
ISN_MICRO int isn_conv16(const void *params, const isn_call *call) {
    const isn_conv8_params *p = params;
    int8_t *output = call->buffers[0];
    int32_t *sums = call->scratch;
    int8_t *staging = (int8_t *)(sums + ISN_TILE * ISN_CHUNK) + p->work_bytes;
    const int32_t origin = isn_first_row(&p->height, call), stride = (p->depth + 3) & ~3;
    const int8_t *const patches[ISN_TILE] = {staging, staging + stride, staging + 2 * stride,
                                             staging + 3 * stride};
    int32_t pixels = 0;
    for (int32_t y = (int32_t)call->begin; y < (int32_t)call->end; y++) {
        const isn_taps rows = isn_taps_at(&p->height, y);
        for (int32_t x = 0; x < p->width.output; x++) {
            int8_t *high = staging + 2 * pixels * stride;
            isn_split_patch(p, call->buffers[1], origin, rows, isn_taps_at(&p->width, x), high,
                            high + stride);
            if (++pixels < ISN_TILE16 && (x + 1 < p->width.output || y + 1 < (int32_t)call->end))
                continue;
            isn_conv16_tile(p, patches, pixels, sums, output);
            output += pixels * p->output_pixel_bytes;
            pixels = 0;
        }
    }
    return ISN_KERNEL_OK;
}

/* As isn_dense8(). It multiplies whole values, so nothing is folded into its biases. */
ISN_MICRO int isn_dense16(const void *params, const isn_call *call) {
    const isn_conv8_params *p = params;
    int32_t *sums = call->scratch;
    for (size_t row = 0; row < call->end - call->begin; row++) {
        const int16_t *x = (const int16_t *)call->buffers[1] + row * (size_t)p->depth;
        int8_t *y = (int8_t *)call->buffers[0] + row * (size_t)p->output_pixel_bytes;
        for (int32_t first = 0; first < p->scaling.channels; first += ISN_CHUNK) {
            const int32_t count = isn_least(ISN_CHUNK, p->scaling.channels - first);
            isn_row_sums16(x, p->weights + first * p->weight_stride, p->depth, count, sums);
            p->scaling.finish(&p->scaling, sums, first, count, 1, y);
        }
    }
    return ISN_KERNEL_OK;
}

#endif
