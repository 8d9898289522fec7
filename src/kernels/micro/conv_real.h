/* Any convolution to float32. */
#ifndef ISN_KERNELS_MICRO_CONV_REAL_H
#define ISN_KERNELS_MICRO_CONV_REAL_H

#include "kernels/micro/filter.h"
#include "kernels/micro/real.h"

typedef struct isn_conv_real_params {
    isn_filter filter;
    const void *weights;
    const float *biases; /* or NULL */
    const float *scales; /* of int8 weights, one for each channel */
    float min, max;
} isn_conv_real_params;

ISN_INLINE float isn_dot_real(const float *x, const float *weights, int32_t length, float sum) {
    for (int32_t n = length >> 2; n > 0; n--, x += 4, weights += 4)
        sum += (x[0] * weights[0] + x[1] * weights[1]) + (x[2] * weights[2] + x[3] * weights[3]);
    for (int32_t k = 0; k < (length & 3); k++)
        sum += x[k] * weights[k];
    return sum;
}

ISN_INLINE void isn_real_output(const void *params, const isn_call *call, const isn_products *at,
                                int32_t channel, int32_t index) {
    const isn_conv_real_params *p = params;
    const float *x = call->buffers[1], *weights = p->weights ? p->weights : call->buffers[2];
    float sum = p->biases ? p->biases[channel] : 0;
    for (int32_t row = 0; row < at->rows; row++)
        for (int32_t run = 0; run < at->runs; run++)
            sum =
                isn_dot_real(x + (at->x + row * at->x_row + run * at->x_run),
                             weights + (at->weights + row * at->weight_row + run * at->weight_run),
                             at->length, sum);
    ((float *)call->buffers[0])[index] = isn_limited(sum, p->min, p->max);
}

/* Four channels, whose weights lie `depth` apart and whose inputs `spacing` apart. */
ISN_INLINE void isn_four_reals(const isn_conv_real_params *p, const isn_call *call,
                               const isn_products *at, int32_t spacing, int32_t channel, float *y) {
    const float *input = call->buffers[1], *filter = p->weights ? p->weights : call->buffers[2];
    const int32_t depth = isn_filter_depth(&p->filter);
    float sums[4] = {0, 0, 0, 0};
    for (int32_t row = 0; row < at->rows; row++)
        for (int32_t run = 0; run < at->runs; run++) {
            const float *x = input + (at->x + row * at->x_row + run * at->x_run);
            const float *a = filter + (at->weights + row * at->weight_row + run * at->weight_run);
            const float *b = a + depth, *c = b + depth, *d = c + depth;
            for (const float *end = x + (spacing ? 1 : at->length); x != end; x++) {
                sums[0] += x[0] * *a++;
                sums[1] += x[spacing] * *b++;
                sums[2] += x[2 * spacing] * *c++;
                sums[3] += x[3 * spacing] * *d++;
            }
        }
    const float min = p->min, max = p->max, none[4] = {0, 0, 0, 0};
    const float *biases = p->biases ? p->biases + channel : none;
    y[0] = isn_limited(sums[0] + biases[0], min, max);
    y[1] = isn_limited(sums[1] + biases[1], min, max);
    y[2] = isn_limited(sums[2] + biases[2], min, max);
    y[3] = isn_limited(sums[3] + biases[3], min, max);
}

/* For one group with a `spacing` of 0, and a depthwise filter with 1. */
ISN_INLINE int isn_convolve_by_fours(const isn_conv_real_params *p, const isn_call *call,
                                     int32_t spacing) {
    const isn_filter *f = &p->filter;
    const int32_t depth = isn_filter_depth(f), channels = f->output_channels;
    int32_t index = 0;
    for (int32_t y = (int32_t)call->begin; y < (int32_t)call->end; y++)
        for (int32_t x = 0; x < f->width.output; x++, index += channels) {
            isn_products at = isn_products_at(f, call, y, x);
            int32_t c = 0;
            for (; c + 4 <= channels; c += 4, at.x += 4 * spacing, at.weights += 4 * depth)
                isn_four_reals(p, call, &at, spacing, c, (float *)call->buffers[0] + index + c);
            for (; c < channels; c++, at.x += spacing, at.weights += depth)
                isn_real_output(p, call, &at, c, index + c);
        }
    return ISN_KERNEL_OK;
}

ISN_MICRO int isn_conv_real(const void *params, const isn_call *call) {
    return isn_convolve_by_fours(params, call, 0);
}

ISN_MICRO int isn_depthwise_real(const void *params, const isn_call *call) {
    return isn_convolve_by_fours(params, call, 1);
}

ISN_MICRO int isn_grouped_real(const void *params, const isn_call *call) {
    return isn_convolve(params, call, isn_real_output);
}

#endif
