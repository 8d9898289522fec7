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

ISN_MICRO int isn_conv_real(const void *params, const isn_call *call) {
    return isn_convolve(params, call, isn_real_output);
}

#endif
