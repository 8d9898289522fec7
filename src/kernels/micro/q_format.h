/* The average and the softmax of Q formats, on int8. */
#ifndef ISN_KERNELS_MICRO_Q_FORMAT_H
#define ISN_KERNELS_MICRO_Q_FORMAT_H

#include "kernels/micro/pool.h"

/* For a whole pixel. `more` is the int16 shift of the divisor. */
ISN_MICRO void isn_truncated_average(const isn_pool_params *p, const isn_area *whole, const void *x,
                                     void *y, int32_t index) {
    isn_area area = *whole;
    const int32_t shifted = area.divisor >> *(const int16_t *)p->more;
    const int32_t divisor = shifted > 0 ? shifted : 1;
    for (const int32_t end = index + p->channels; index < end; index++, area.start++)
        ((int8_t *)y)[index] = (int8_t)(isn_area_fold(1, ISN_I8, &area, x) / divisor);
}

typedef struct isn_softmax2_params {
    int32_t length;
} isn_softmax2_params;

ISN_INLINE int32_t isn_halved(int32_t value, int32_t times) {
    return times < 8 ? value >> times : 0;
}

/* Buffers: y, x. A row is one line, of less than 2^23 values. */
ISN_MICRO int isn_softmax2(const void *params, const isn_call *call) {
    const int32_t length = ((const isn_softmax2_params *)params)->length;
    const int8_t *x = call->buffers[1];
    int8_t *y = call->buffers[0];
    for (size_t row = call->begin; row < call->end; row++, x += length, y += length) {
        int32_t largest = INT8_MIN, sum = 0;
        for (int32_t i = 0; i < length; i++)
            largest = x[i] > largest ? x[i] : largest;
        for (int32_t i = 0; i < length; i++)
            sum += isn_halved(256, largest - x[i]);
        const int32_t share = sum ? ((int32_t)1 << 20) / sum >> 5 : 0;
        for (int32_t i = 0; i < length; i++)
            y[i] = (int8_t)isn_least(isn_halved(share, largest - x[i]), INT8_MAX);
    }
    return ISN_KERNEL_OK;
}

#endif
