/* The kernels of kernels/normalize.h. */
#ifndef ISN_KERNELS_SIMD_NORMALIZE_F32_H
#define ISN_KERNELS_SIMD_NORMALIZE_F32_H

#include "kernels/normalize.h"
#include "kernels/simd/functions.h"
#include "kernels/simd/pool.h"

/* In every lane. It may pass over a NaN, which the sum that follows then catches. */
ALWAYS_INLINE vf32 largest_of(const float *x, size_t length) {
    vf32 largest[2] = {splat_f32(-INFINITY), splat_f32(-INFINITY)};
    size_t at = 0;
    for (; length - at >= 2 * LANES; at += 2 * LANES) {
        largest[0] = at_least(largest[0], load_f32(x + at));
        largest[1] = at_least(largest[1], load_f32(x + at + LANES));
    }
    vf32 result = at_least(largest[0], largest[1]);
    for (; at < length; at += LANES)
        result = at_least(result,
                          first_lanes_or(load_up_to_f32(x + at, length - at), length - at, result));
    FOLD_LANES(vf32, result, at_least);
    return result;
}

/* Returns the sum of exp((x - largest) * beta), and stores the terms unless `y` is NULL. */
ALWAYS_INLINE float sum_exponentials(const float *x, float *y, size_t length, vf32 largest,
                                     float beta) {
    vf32 sums = {0};
    size_t at = 0;
    for (; length - at >= LANES; at += LANES) {
        const vf32 terms = exp_bounded((load_f32(x + at) - largest) * beta);
        sums += terms;
        if (y)
            store_f32(y + at, terms);
    }
    if (at < length) {
        const vf32 last = first_lanes_or(load_few_f32(x + at, length - at), length - at, largest);
        const vf32 terms = exp_bounded((last - largest) * beta);
        sums += first_lanes_or(terms, length - at, (vf32){0});
        if (y)
            store_few_f32(y + at, terms, length - at);
    }
    return sum_lanes_f32(sums);
}

/* y = (x - origin) * factor + offset */
ALWAYS_INLINE void shift_and_scale(const float *x, float *y, size_t length, float origin,
                                   float factor, float offset) {
    for (size_t at = 0; at < length; at += LANES) {
        const vf32 value = load_up_to_f32(x + at, length - at) - origin;
        store_up_to_f32(y + at, multiply_add(value, splat_f32(factor), splat_f32(offset)),
                        length - at);
    }
}

static int softmax_f32(const void *params, const isn_call *call) {
    const isn_softmax_params softmax = *(const isn_softmax_params *)params;
    const size_t length = softmax.length;
    for (size_t row = call->begin; row < call->end; row++) {
        const float *x = (const float *)call->buffers[0] + row * length;
        float *y = (float *)call->buffers[1] + row * length;
        if (length <= LANES && !softmax.is_log) {
            const vf32 values =
                first_lanes_or(load_up_to_f32(x, length), length, splat_f32(-INFINITY));
            vf32 largest = values;
            FOLD_LANES(vf32, largest, at_least);
            const vf32 terms = exp_bounded((values - largest) * softmax.beta);
            store_up_to_f32(y, terms / sum_lanes_f32(terms), length);
            continue;
        }
        const vf32 largest = largest_of(x, length);
        const float sum =
            sum_exponentials(x, softmax.is_log ? NULL : y, length, largest, softmax.beta);
        if (softmax.is_log)
            shift_and_scale(x, y, length, largest[0], softmax.beta, -log_f32(splat_f32(sum))[0]);
        else
            shift_and_scale(y, y, length, 0, 1.0F / sum, 0);
    }
    return ISN_KERNEL_OK;
}

ALWAYS_INLINE float sum_squared_deviations(const float *x, size_t length, float mean) {
    vf32 sums[2] = {{0}};
    size_t at = 0;
    for (; length - at >= 2 * LANES; at += 2 * LANES) {
        UNROLLED
        for (size_t v = 0; v < 2; v++) {
            const vf32 deviation = load_f32(x + at + v * LANES) - mean;
            sums[v] = multiply_add(deviation, deviation, sums[v]);
        }
    }
    for (; at < length; at += LANES) {
        const vf32 deviation =
            first_lanes_or(load_up_to_f32(x + at, length - at) - mean, length - at, (vf32){0});
        sums[0] = multiply_add(deviation, deviation, sums[0]);
    }
    return sum_lanes_f32(sums[0] + sums[1]);
}

static int layer_norm_f32(const void *params, const isn_call *call) {
    const isn_layer_norm_params norm = *(const isn_layer_norm_params *)params;
    const size_t length = norm.length;
    const float *scale = call->buffers[1];
    const float *bias = call->buffers[2];
    for (size_t row = call->begin; row < call->end; row++) {
        const float *x = (const float *)call->buffers[0] + row * length;
        float *y = (float *)call->buffers[3] + row * length;
        const float mean =
            norm.is_centered ? reduce_floats(x, length, ISN_POOL_SUM) / (float)length : 0;
        const float variance = sum_squared_deviations(x, length, mean) / (float)length;
        const vf32 factor = 1.0F / square_root(splat_f32(variance + norm.epsilon));
        for (size_t at = 0; at < length; at += LANES) {
            const size_t left = length - at;
            vf32 value = (load_up_to_f32(x + at, left) - mean) * factor;
            if (scale)
                value *= load_up_to_f32(scale + at, left);
            if (bias)
                value += load_up_to_f32(bias + at, left);
            store_up_to_f32(y + at, value, left);
        }
    }
    return ISN_KERNEL_OK;
}

#endif
