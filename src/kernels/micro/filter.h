/* The shape of any convolution: grouped, depthwise or transposed. Weights are [outputs][height]
 * [width][inputs of the group]. Buffers: y, x, and the weights if the parameters have none. */
#ifndef ISN_KERNELS_MICRO_FILTER_H
#define ISN_KERNELS_MICRO_FILTER_H

#include "kernels/micro/window.h"

typedef struct isn_filter {
    isn_axis height, width;
    int32_t input_channels, output_channels, group_inputs, group_outputs;
    int32_t is_transposed; /* then x begins at its row 0, whatever the call's rows */
    int32_t tap_steps[2], source_steps[2]; /* from one tap to the next, down and across */
} isn_filter;

/* The products of one output pixel, for the first channel of a group: `rows` times `runs` runs of
 * `length` adjacent elements. Offsets and steps count elements. */
typedef struct isn_products {
    int32_t rows, runs, length;
    int32_t x, x_row, x_run;
    int32_t weights, weight_row, weight_run;
} isn_products;

ISN_MICRO isn_taps isn_filter_taps(const isn_filter *filter, const isn_axis *axis,
                                   int32_t position) {
    if (!filter->is_transposed)
        return isn_taps_at(axis, position);
    isn_taps taps = {0, 0, 0};
    for (int32_t tap = 0; tap < axis->kernel; tap++) {
        const int32_t spread = position + axis->padding - tap * axis->dilation;
        if (spread < 0 || spread % axis->stride != 0 || spread / axis->stride >= axis->input)
            continue;
        if (taps.count++ == 0) {
            taps.first = tap;
            taps.start = spread / axis->stride;
        }
    }
    return taps;
}

ISN_MICRO isn_products isn_products_at(const isn_filter *f, const isn_call *call, int32_t y,
                                       int32_t x) {
    const isn_taps rows = isn_filter_taps(f, &f->height, y);
    const isn_taps columns = isn_filter_taps(f, &f->width, x);
    const int32_t origin = f->is_transposed ? 0 : isn_first_row(&f->height, call);
    isn_products products = {rows.count,
                             columns.count,
                             f->group_inputs,
                             ((rows.start - origin) * f->width.input + columns.start) *
                                 f->input_channels,
                             f->source_steps[0] * f->width.input * f->input_channels,
                             f->source_steps[1] * f->input_channels,
                             (rows.first * f->width.kernel + columns.first) * f->group_inputs,
                             f->tap_steps[0] * f->width.kernel * f->group_inputs,
                             f->tap_steps[1] * f->group_inputs};
    if (products.runs > 1 && products.x_run == products.length &&
        products.weight_run == products.length) {
        products.length *= products.runs;
        products.runs = 1;
    }
    return products;
}

ISN_INLINE int32_t isn_filter_depth(const isn_filter *f) {
    return f->height.kernel * f->width.kernel * f->group_inputs;
}

/* Computes element `index` of the call's output, which is in `channel`. */
typedef void isn_filter_output(const void *params, const isn_call *call,
                               const isn_products *products, int32_t channel, int32_t index);

/* The parameters begin with their isn_filter. */
ISN_INLINE int isn_convolve(const void *params, const isn_call *call, isn_filter_output *output) {
    const isn_filter *f = params;
    const int32_t depth = isn_filter_depth(f);
    int32_t index = 0;
    for (int32_t y = (int32_t)call->begin; y < (int32_t)call->end; y++)
        for (int32_t x = 0; x < f->width.output; x++) {
            isn_products products = isn_products_at(f, call, y, x);
            for (int32_t c = 0; c < f->output_channels; products.x += f->group_inputs)
                for (int32_t n = f->group_outputs; n > 0; n--, products.weights += depth)
                    output(params, call, &products, c++, index++);
        }
    return ISN_KERNEL_OK;
}

#endif
