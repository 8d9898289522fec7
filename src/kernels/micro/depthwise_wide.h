/* The sums of the depthwise layers that are not the target's: on uint8 or int16, with zero points
 * in the filter, or with several outputs for each input. The filter is int16
 * [height][width][outputs], less its zero points. */
#ifndef ISN_KERNELS_MICRO_DEPTHWISE_WIDE_H
#define ISN_KERNELS_MICRO_DEPTHWISE_WIDE_H

#include "kernels/micro/depthwise8.h"

ISN_INLINE int32_t isn_wide_product(int type, const int8_t *x, const int8_t *weights, int lane,
                                    int32_t offset) {
    const int32_t value = type == ISN_I16  ? ((const int16_t *)(const void *)x)[lane]
                          : type == ISN_U8 ? ((const uint8_t *)x)[lane] + offset
                                           : x[lane] + offset;
    return value * ((const int16_t *)(const void *)weights)[lane];
}

/* One channel, or four. */
ISN_INLINE void isn_wide_lanes(int type, int lanes, const isn_depthwise8_params *p,
                               const isn_window_part *part, int32_t input, int32_t output,
                               int32_t *sums) {
    const int32_t offset = p->steps.x_offset, x_step = p->steps.x_column, step = p->weight_column;
    int32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
    for (int32_t row = 0; row < part->rows; row++) {
        const int8_t *x = part->x + (row * p->steps.x_row + input * (type == ISN_I16 ? 2 : 1));
        const int8_t *weights = part->weights + (row * p->steps.weight_row + 2 * output);
        for (int32_t n = part->columns;; x += x_step, weights += step) {
            sum0 += isn_wide_product(type, x, weights, 0, offset);
            if (lanes > 1) {
                sum1 += isn_wide_product(type, x, weights, 1, offset);
                sum2 += isn_wide_product(type, x, weights, 2, offset);
                sum3 += isn_wide_product(type, x, weights, 3, offset);
            }
            if (--n == 0)
                break;
        }
    }
    sums[0] = sum0;
    if (lanes > 1) {
        sums[1] = sum1;
        sums[2] = sum2;
        sums[3] = sum3;
    }
}

#define ISN_WIDE_SUMS(name, type)                                                                  \
    ISN_MICRO void name(const isn_depthwise8_params *p, const isn_window_part *part,               \
                        int32_t first, int32_t count, int32_t *sums) {                             \
        for (; count >= 4 && p->multiplier == 1; count -= 4, first += 4, sums += 4)                \
            isn_wide_lanes(type, 4, p, part, first, first, sums);                                  \
        for (; count > 0; count--, first++, sums++)                                                \
            isn_wide_lanes(type, 1, p, part, first / p->multiplier, first, sums);                  \
    }

ISN_WIDE_SUMS(isn_wide_sums_int8, ISN_I8)
ISN_WIDE_SUMS(isn_wide_sums_uint8, ISN_U8)
ISN_WIDE_SUMS(isn_wide_sums_int16, ISN_I16)

#endif
