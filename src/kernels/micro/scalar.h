/* The scalar forms of the target's loops, for cores without vectors. */
#ifndef ISN_KERNELS_MICRO_SCALAR_H
#define ISN_KERNELS_MICRO_SCALAR_H

#include "kernels/micro/target.h"

ISN_INLINE int32_t isn_dot8(const int8_t *x, const int8_t *weights, int32_t depth) {
    uint32_t sum = 0;
    for (int32_t k = 0; k < depth; k++)
        sum += (uint32_t)(x[k] * weights[k]);
    return (int32_t)sum;
}

ISN_INLINE int32_t isn_offset_dot_bytes(const int8_t *a, int32_t a_offset, const int8_t *b,
                                        int32_t b_offset, int32_t depth, int32_t sum) {
    for (int32_t k = 0; k < depth; k++)
        sum = isn_wrapping_add(sum, (a[k] + a_offset) * (b[k] + b_offset));
    return sum;
}

ISN_INLINE void isn_take_larger_bytes(int8_t *y, const int8_t *a, const int8_t *b, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        y[i] = a[i] > b[i] ? a[i] : b[i];
}

ISN_MICRO int isn_linear8(const void *params, const isn_call *call) {
    const isn_linear_params p = *(const isn_linear_params *)params;
    const int8_t *a = call->buffers[1], *b = call->buffers[2];
    int8_t *y = call->buffers[0];
    for (const int8_t *end = y + (call->end - call->begin); y != end; y++) {
        const int32_t sum = *a++ * p.a_multiplier + p.offset + *b++ * p.b_multiplier;
        *y = (int8_t)isn_bound(sum >> p.shift, p.min, p.max);
    }
    return ISN_KERNEL_OK;
}

#endif
