/* Depthwise convolution on integers. Buffers: y, x. Scratch: a tile of sums. */
#ifndef ISN_KERNELS_MICRO_DEPTHWISE8_H
#define ISN_KERNELS_MICRO_DEPTHWISE8_H

#include "kernels/micro/target.h"
#include "kernels/micro/window.h"

typedef struct isn_depthwise8_params isn_depthwise8_params;

/* The sums of the channels [first, first + count) of one pixel. */
typedef void isn_depthwise_sums(const isn_depthwise8_params *p, const isn_window_part *part,
                                int32_t first, int32_t count, int32_t *sums);

struct isn_depthwise8_params {
    isn_axis height, width;
    isn_window_steps steps;
    int32_t weight_column;     /* a step; in the target's filter, ISN_LANES */
    int32_t quick_channels;    /* the first so many are the target's to do */
    isn_depthwise_sums *other; /* does the rest, if there are any */
    int32_t multiplier, input_pixel_bytes, output_pixel_bytes;
    const void *weights;
    isn_scaling scaling;
};

/* For the last channels of the target's filter, which do not fill its lanes. */
ISN_MICRO void isn_last_lanes(const isn_depthwise8_params *p, const isn_window_part *part,
                              int32_t first, int32_t count, int32_t *sums) {
    const isn_window_steps *steps = &p->steps;
    const int8_t *group = part->weights + first / p->weight_column * steps->weight_group;
    for (int32_t c = 0; c < count; c++) {
        int32_t sum = 0;
        for (int32_t row = 0; row < part->rows; row++) {
            const int8_t *x = part->x + (first + c + row * steps->x_row);
            const int8_t *weights = group + (c + row * steps->weight_row);
            for (int32_t i = 0; i < part->columns; i++)
                sum += (x[i * steps->x_column] + steps->x_offset) * weights[i * p->weight_column];
        }
        sums[c] = sum;
    }
}

ISN_OUTLINE void isn_depthwise8_tile(const isn_depthwise8_params *p, const isn_window_part *parts,
                                     int32_t pixels, int32_t *sums, void *output) {
    for (int32_t first = 0; first < p->scaling.channels; first += ISN_CHUNK) {
        const int32_t count = isn_least(ISN_CHUNK, p->scaling.channels - first);
        const int32_t quick = isn_bound(p->quick_channels - first, 0, count);
        for (int32_t i = 0; quick > 0 && i < pixels; i++)
            isn_window_sums(&p->steps, &parts[i], first, quick, sums + i * ISN_CHUNK);
        for (int32_t i = 0; quick < count && i < pixels; i++)
            p->other(p, &parts[i], first + quick, count - quick, sums + i * ISN_CHUNK + quick);
        p->scaling.finish(&p->scaling, sums, first, count, pixels, output);
    }
}

/* With more than one chunk of channels, a tile is partly written before it is wholly read. */
ISN_MICRO int isn_depthwise8(const void *params, const isn_call *call) {
    const isn_depthwise8_params *p = params;
    int8_t *output = call->buffers[0];
    const int8_t *input = call->buffers[1], *weights = p->weights;
    const int32_t origin = isn_first_row(&p->height, call), pixel_bytes = p->input_pixel_bytes;
    isn_window_part parts[ISN_TILE];
    int32_t pixels = 0;
    for (int32_t y = (int32_t)call->begin; y < (int32_t)call->end; y++) {
        const isn_taps rows = isn_taps_at(&p->height, y);
        const int32_t row = (rows.start - origin) * p->width.input;
        const int32_t weight_row = rows.first * p->steps.weight_row;
        for (int32_t x = 0; x < p->width.output; x++) {
            const isn_taps columns = isn_taps_at(&p->width, x);
            if (rows.count > 0 && columns.count > 0)
                parts[pixels] =
                    (isn_window_part){input + (row + columns.start) * pixel_bytes,
                                      weights + weight_row + columns.first * p->weight_column,
                                      rows.count, columns.count};
            else
                parts[pixels] = (isn_window_part){(const int8_t *)call->scratch, weights, 0, 0};
            if (++pixels < ISN_TILE && (x + 1 < p->width.output || y + 1 < (int32_t)call->end))
                continue;
            isn_depthwise8_tile(p, parts, pixels, call->scratch, output);
            output += pixels * p->output_pixel_bytes;
            pixels = 0;
        }
    }
    return ISN_KERNEL_OK;
}

#endif
