/* Any integer convolution, one output at a time: groups, or weights that are not constants. */
#ifndef ISN_KERNELS_MICRO_CONV_INTEGER_H
#define ISN_KERNELS_MICRO_CONV_INTEGER_H

#include "kernels/micro/factor.h"
#include "kernels/micro/filter.h"
#include "kernels/micro/target.h"

typedef struct isn_conv_integer_params {
    isn_filter filter;
    int32_t input_type, input_zero, weight_type;
    const void *weights;
    const int32_t *weight_zeros; /* one for each channel, or NULL */
    const int64_t *biases;       /* or NULL */
    const isn_factor *factors;   /* for each channel if `step` is 1, or for all if it is 0 */
    int32_t step, is_wide;       /* the sum has 48 bits, and does not wrap at 32 */
    isn_storage y;
} isn_conv_integer_params;

ISN_INLINE int64_t isn_integer_run(const isn_conv_integer_params *p, const void *input, int32_t x,
                                   const void *weights, int32_t w, int32_t length, int32_t zero) {
    if (p->weight_type == ISN_I8 && p->input_type == ISN_I16 && (zero | p->input_zero) == 0) {
        if (length == 1)
            return (int32_t)((const int16_t *)input)[x] * ((const int8_t *)weights)[w];
        return isn_dot16((const int16_t *)input + x, (const int8_t *)weights + w, length);
    }
    int64_t sum = 0;
    for (int32_t k = 0; k < length; k++)
        sum += (int64_t)(isn_get(p->input_type, input, x + k) - p->input_zero) *
               (isn_get(p->weight_type, weights, w + k) - zero);
    return sum;
}

ISN_MICRO void isn_integer_output(const void *params, const isn_call *call, const isn_products *at,
                                  int32_t channel, int32_t index) {
    const isn_conv_integer_params *p = params;
    const void *weights = p->weights ? p->weights : call->buffers[2];
    const int32_t zero = p->weight_zeros ? p->weight_zeros[channel] : 0;
    const int64_t limit = (int64_t)1 << 47;
    int64_t sum = p->biases ? p->biases[channel] : 0;
    for (int32_t row = 0; row < at->rows; row++)
        for (int32_t run = 0; run < at->runs; run++)
            sum += isn_integer_run(
                p, call->buffers[1], at->x + row * at->x_row + run * at->x_run, weights,
                at->weights + row * at->weight_row + run * at->weight_run, at->length, zero);
    sum = !p->is_wide ? (int32_t)(uint32_t)sum : sum < -limit ? -limit : sum > limit ? limit : sum;
    isn_store_steps(&p->y, call->buffers[0], index, isn_scale(&p->factors[channel * p->step], sum));
}

ISN_MICRO int isn_conv_integer(const void *params, const isn_call *call) {
    return isn_convolve(params, call, isn_integer_output);
}

/* For int8 throughout. */
ISN_INLINE void isn_int8_output(const void *params, const isn_call *call, const isn_products *at,
                                int32_t channel, int32_t index) {
    const isn_conv_integer_params *p = params;
    const int8_t *x = call->buffers[1], *weights = p->weights ? p->weights : call->buffers[2];
    const int32_t zero = p->weight_zeros ? p->weight_zeros[channel] : 0;
    int32_t sum = p->biases ? (int32_t)p->biases[channel] : 0;
    for (int32_t row = 0; row < at->rows; row++)
        for (int32_t run = 0; run < at->runs; run++)
            sum = isn_offset_dot(x + (at->x + row * at->x_row + run * at->x_run), -p->input_zero,
                                 weights +
                                     (at->weights + row * at->weight_row + run * at->weight_run),
                                 -zero, at->length, sum);
    const int32_t steps = isn_scale32(&p->factors[channel * p->step], sum);
    ((int8_t *)call->buffers[0])[index] = (int8_t)isn_stored(&p->y, steps);
}

ISN_MICRO int isn_conv_int8(const void *params, const isn_call *call) {
    return isn_convolve(params, call, isn_int8_output);
}

#endif
