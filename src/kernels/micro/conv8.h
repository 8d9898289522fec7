/* Convolutions and fully connected layers on 8-bit inputs. Buffers: y, x. The input's zero point is
 * folded into the biases, so padding holds it. */
#ifndef ISN_KERNELS_MICRO_CONV8_H
#define ISN_KERNELS_MICRO_CONV8_H

#include "kernels/micro/target.h"
#include "kernels/micro/window.h"

typedef struct isn_conv8_params {
    isn_axis height, width;
    int32_t input_channels, depth;
    int32_t input_zero, input_flip; /* as stored; and 0x80 to turn uint8 into int8 */
    int32_t direct;                 /* each patch is one pixel, and can be read where it lies */
    int32_t work_bytes, output_pixel_bytes;
    const int8_t *weights; /* in the target's order, with `weight_stride` bytes for each channel */
    int32_t weight_stride;
    const int8_t *weight_zeros; /* one for each channel, or NULL */
    isn_scaling scaling;
} isn_conv8_params;

ISN_OUTLINE void isn_flip(int8_t *to, const int8_t *from, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        to[i] = (int8_t)(from[i] ^ 0x80);
}

ISN_OUTLINE uint32_t isn_total(const int8_t *x, int32_t count) {
    uint32_t total = 0;
    for (int32_t i = 0; i < count; i++)
        total += (uint32_t)x[i];
    return total;
}

ISN_OUTLINE void isn_remove_weight_zeros(const int8_t *zeros, uint32_t total, int32_t count,
                                         int32_t *sums) {
    for (int32_t c = 0; c < count; c++)
        sums[c] = (int32_t)((uint32_t)sums[c] - total * (uint32_t)zeros[c]);
}

/* `origin` is the row at which `input` begins. */
ISN_INLINE void isn_gather_patch(const isn_conv8_params *p, const int8_t *input, int32_t origin,
                                 isn_taps rows, isn_taps columns, int8_t *patch) {
    const int32_t channels = p->input_channels, patch_row = p->width.kernel * channels;
    const int32_t row_step = p->width.input * channels * p->height.dilation;
    if (rows.count != p->height.kernel || columns.count != p->width.kernel)
        isn_fill(patch, (int8_t)p->input_zero, p->depth);
    int32_t to = rows.first * patch_row + columns.first * channels;
    int32_t from = ((rows.start - origin) * p->width.input + columns.start) * channels;
    if (p->width.dilation == 1 && columns.count > 0) {
        for (int32_t n = rows.count; n > 0; n--, to += patch_row, from += row_step)
            isn_copy(patch + to, input + from, columns.count * channels);
    } else {
        for (int32_t n = rows.count; n > 0; n--, to += patch_row, from += row_step)
            for (int32_t i = 0; i < columns.count; i++)
                isn_copy(patch + to + i * channels, input + from + i * channels * p->width.dilation,
                         channels);
    }
    if (p->input_flip)
        isn_flip(patch, patch, p->depth);
}

ISN_INLINE void isn_conv8_tile(const isn_conv8_params *p, const int8_t *const *patches,
                               int32_t pixels, int32_t *sums, void *output) {
    void *work = sums + ISN_TILE * ISN_CHUNK;
    uint32_t totals[ISN_TILE];
    isn_tile_arrange(patches, p->depth, work);
    const int8_t *zeros = p->weight_zeros;
    for (int32_t i = 0; zeros && i < ISN_TILE; i++)
        totals[i] = isn_total(patches[i], p->depth);
    for (int32_t first = 0; first < p->scaling.channels; first += ISN_CHUNK) {
        const int32_t count = isn_least(ISN_CHUNK, p->scaling.channels - first);
        isn_tile_sums(work, p->weights + first * p->weight_stride, p->depth, count, sums);
        for (int32_t i = 0; zeros && i < ISN_TILE; i++)
            isn_remove_weight_zeros(zeros + first, totals[i], count, sums + i * ISN_CHUNK);
        p->scaling.finish(&p->scaling, sums, first, count, pixels, output);
    }
}

/* A tile's inputs are read before its outputs are written. Scratch: a tile of sums, `work_bytes`,
 * then, unless the layer is direct, a tile of patches, each rounded up to 4 bytes. */
ISN_MICRO int isn_conv8(const void *params, const isn_call *call) {
    const isn_conv8_params *p = params;
    int8_t *output = call->buffers[0];
    const int8_t *input = call->buffers[1];
    int32_t *sums = call->scratch;
    int8_t *staging = (int8_t *)(sums + ISN_TILE * ISN_CHUNK) + p->work_bytes;
    const int32_t origin = isn_first_row(&p->height, call);
    const int8_t *patches[ISN_TILE];
    int32_t pixels = 0;
    for (int32_t y = (int32_t)call->begin; y < (int32_t)call->end; y++) {
        const isn_taps rows = isn_taps_at(&p->height, y);
        const int32_t row = (rows.start - origin) * p->width.input;
        for (int32_t x = 0; x < p->width.output; x++) {
            if (p->direct) {
                patches[pixels] = input + (row + x * p->width.stride) * p->input_channels;
            } else {
                int8_t *patch = staging + pixels * ((p->depth + 3) & ~3);
                isn_gather_patch(p, input, origin, rows, isn_taps_at(&p->width, x), patch);
                patches[pixels] = patch;
            }
            if (++pixels < ISN_TILE && (x + 1 < p->width.output || y + 1 < (int32_t)call->end))
                continue;
            for (int32_t i = pixels; i < ISN_TILE; i++)
                patches[i] = patches[0];
            isn_conv8_tile(p, patches, pixels, sums, output);
            output += pixels * p->output_pixel_bytes;
            pixels = 0;
        }
    }
    return ISN_KERNEL_OK;
}

/* A row is one vector of `depth` inputs. Scratch: a chunk of sums, then a vector if it flips. */
ISN_MICRO int isn_dense8(const void *params, const isn_call *call) {
    const isn_conv8_params *p = params;
    int32_t *sums = call->scratch;
    for (size_t row = 0; row < call->end - call->begin; row++) {
        const int8_t *x = (const int8_t *)call->buffers[1] + row * (size_t)p->depth;
        int8_t *y = (int8_t *)call->buffers[0] + row * (size_t)p->output_pixel_bytes;
        if (p->input_flip) {
            isn_flip((int8_t *)(sums + ISN_CHUNK), x, p->depth);
            x = (const int8_t *)(sums + ISN_CHUNK);
        }
        const uint32_t total = p->weight_zeros ? isn_total(x, p->depth) : 0;
        for (int32_t first = 0; first < p->scaling.channels; first += ISN_CHUNK) {
            const int32_t count = isn_least(ISN_CHUNK, p->scaling.channels - first);
            isn_row_sums(x, p->weights + first * p->weight_stride, p->depth, count, sums);
            if (p->weight_zeros)
                isn_remove_weight_zeros(p->weight_zeros + first, total, count, sums);
            p->scaling.finish(&p->scaling, sums, first, count, 1, y);
        }
    }
    return ISN_KERNEL_OK;
}

#endif
