/* Convolutions of float32 with int8 weights, whose input is quantized as the model runs. */
#ifndef ISN_KERNELS_MICRO_CONV_DYNAMIC_H
#define ISN_KERNELS_MICRO_CONV_DYNAMIC_H

#include "base/dynamic_range.h"
#include "kernels/micro/conv_real.h"
#include "kernels/micro/target.h"

typedef struct isn_measure_params {
    int32_t count, is_asymmetric;
} isn_measure_params;

#define ISN_RANGE_BYTES 16

/* Buffers: y, x. y receives the range in ISN_RANGE_BYTES, then the quantized values. */
ISN_MICRO int isn_measure(const void *params, const isn_call *call) {
    const isn_measure_params *p = params;
    const float *x = call->buffers[1];
    int8_t *y = (int8_t *)call->buffers[0] + ISN_RANGE_BYTES;
    const isn_dynamic_range range = isn_dynamic_range_of(x, (size_t)p->count, 1, p->is_asymmetric);
    *(isn_dynamic_range *)call->buffers[0] = range;
    for (int32_t i = 0; i < p->count; i++)
        y[i] = isn_dynamic_quantize(range, x[i]);
    return ISN_KERNEL_OK;
}

ISN_INLINE void isn_dynamic_output(const void *params, const isn_call *call, const isn_products *at,
                                   int32_t channel, int32_t index) {
    const isn_conv_real_params *p = params;
    const isn_dynamic_range *range = call->buffers[1];
    const int8_t *input = (const int8_t *)call->buffers[1] + ISN_RANGE_BYTES;
    const int8_t *weights = p->weights;
    int32_t sum = 0;
    for (int32_t row = 0; row < at->rows; row++)
        for (int32_t run = 0; run < at->runs; run++)
            sum += isn_offset_dot(
                input + (at->x + row * at->x_row + run * at->x_run), -range->zero_point,
                weights + (at->weights + row * at->weight_row + run * at->weight_run), 0,
                at->length, 0);
    const float value = (float)sum * (range->scale * p->scales[channel]);
    ((float *)call->buffers[0])[index] =
        isn_limited(p->biases ? value + p->biases[channel] : value, p->min, p->max);
}

/* x is what isn_measure() made, and the call does all rows. */
ISN_MICRO int isn_conv_dynamic(const void *params, const isn_call *call) {
    return isn_convolve(params, call, isn_dynamic_output);
}

#endif
