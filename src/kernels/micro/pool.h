/* Pools of integers. Buffers: y, x. */
#ifndef ISN_KERNELS_MICRO_POOL_H
#define ISN_KERNELS_MICRO_POOL_H

#include "kernels/micro/factor.h"
#include "kernels/micro/target.h"
#include "kernels/micro/window.h"

/* What a window holds of one channel. Offsets and steps count elements. */
typedef struct isn_area {
    int32_t start, rows, columns, row_step, column_step, divisor;
} isn_area;

typedef struct isn_pool_params isn_pool_params;

typedef void isn_pool_function(const isn_pool_params *p, const isn_area *area, const void *x,
                               void *y, int32_t index);

struct isn_pool_params {
    isn_axis height, width;
    int32_t channels;                    /* of a pixel */
    int32_t per_call;                    /* how many of them the function does */
    int32_t padded_height, padded_width; /* if padding counts in an average; else 0 */
    isn_pool_function *function;
    int32_t input_type, input_zero, rule;
    isn_storage y;
    const void *more; /* what the function says */
};

ISN_MICRO int32_t isn_padded_taps(const isn_axis *axis, int32_t padded, int32_t position) {
    const isn_axis whole = {padded, axis->output, axis->kernel, axis->stride, axis->dilation, 0};
    return isn_taps_at(&whole, position).count;
}

ISN_MICRO int isn_pool(const void *params, const isn_call *call) {
    const isn_pool_params *p = params;
    const int32_t origin = isn_first_row(&p->height, call), row_size = p->width.input * p->channels;
    int32_t index = 0;
    for (int32_t y = (int32_t)call->begin; y < (int32_t)call->end; y++) {
        const isn_taps rows = isn_taps_at(&p->height, y);
        for (int32_t x = 0; x < p->width.output; x++) {
            const isn_taps columns = isn_taps_at(&p->width, x);
            isn_area area = {(rows.start - origin) * row_size + columns.start * p->channels,
                             rows.count,
                             columns.count,
                             p->height.dilation * row_size,
                             p->width.dilation * p->channels,
                             rows.count * columns.count};
            if (p->padded_height)
                area.divisor = isn_padded_taps(&p->height, p->padded_height, y) *
                               isn_padded_taps(&p->width, p->padded_width, x);
            area.divisor += area.divisor == 0;
            for (const int32_t end = index + p->channels; index < end;
                 index += p->per_call, area.start += p->per_call)
                p->function(p, &area, call->buffers[1], call->buffers[0], index);
        }
    }
    return ISN_KERNEL_OK;
}

/* The sum of the stored values, or the largest of them. */
ISN_INLINE int32_t isn_area_fold(int is_sum, int type, const isn_area *area, const void *x) {
    int32_t result = is_sum ? 0 : INT16_MIN;
    for (int32_t row = 0; row < area->rows; row++) {
        int32_t at = area->start + row * area->row_step;
        for (int32_t n = area->columns; n > 0; n--, at += area->column_step) {
            const int32_t value = type == ISN_I8 ? ((const int8_t *)x)[at] : isn_get(type, x, at);
            result = is_sum ? result + value : value > result ? value : result;
        }
    }
    return result;
}

ISN_MICRO int32_t isn_area_steps(const isn_pool_params *p, const isn_area *area, const void *x) {
    const int32_t sum = p->input_type == ISN_I8 ? isn_area_fold(1, ISN_I8, area, x)
                                                : isn_area_fold(1, p->input_type, area, x);
    return sum - area->rows * area->columns * p->input_zero;
}

/* For x and y quantized alike, and a whole pixel. Ties go to an even number of steps, or else away
 * from a stored 0. */
ISN_INLINE void isn_average_as(int type, const isn_pool_params *p, isn_area area, const void *x,
                               void *y, int32_t index) {
    const int32_t is_even = p->rule == ISN_EVEN, divisor = area.divisor;
    const int32_t zero = is_even ? 0 : p->input_zero;
    const int32_t offset = zero * divisor - area.rows * area.columns * p->input_zero;
    const isn_storage storage = p->y;
    for (const int32_t end = index + p->channels; index < end; index++, area.start++) {
        const int32_t sum = isn_area_fold(1, type, &area, x) + offset;
        const int32_t size = sum < 0 ? -sum : sum, whole = size / divisor;
        const int32_t excess = 2 * (size - whole * divisor) - divisor;
        const int32_t rounded = whole + (excess > 0 || (!excess && (!is_even || whole & 1)));
        const int32_t value = isn_bound((sum < 0 ? -rounded : rounded) - zero + storage.zero,
                                        storage.min, storage.max);
        if (type == ISN_I8)
            ((int8_t *)y)[index] = (int8_t)value;
        else
            isn_put(type, y, index, value);
    }
}

ISN_MICRO void isn_average(const isn_pool_params *p, const isn_area *area, const void *x, void *y,
                           int32_t index) {
    isn_average_as(p->input_type, p, *area, x, y, index);
}

ISN_MICRO void isn_average8(const isn_pool_params *p, const isn_area *area, const void *x, void *y,
                            int32_t index) {
    isn_average_as(ISN_I8, p, *area, x, y, index);
}

/* For x and y quantized alike. */
ISN_MICRO void isn_largest(const isn_pool_params *p, const isn_area *area, const void *x, void *y,
                           int32_t index) {
    const int32_t value = isn_area_fold(0, p->input_type, area, x);
    isn_put(p->y.type, y, index, isn_bound(value, p->y.min, p->y.max));
}

/* The same on int8, for a whole pixel. */
ISN_MICRO void isn_largest8(const isn_pool_params *p, const isn_area *area, const void *x, void *y,
                            int32_t index) {
    const int32_t channels = p->channels;
    const int8_t *best = NULL;
    int8_t *pixel = (int8_t *)y + index;
    for (int32_t row = 0; row < area->rows; row++) {
        int32_t at = area->start + row * area->row_step;
        for (int32_t n = area->columns; n > 0; n--, at += area->column_step) {
            if (best)
                isn_take_larger(pixel, best, (const int8_t *)x + at, channels);
            best = best ? pixel : (const int8_t *)x + at;
        }
    }
    if (best != pixel || p->y.max - p->y.min != UINT8_MAX)
        for (int32_t c = 0; c < channels; c++)
            pixel[c] = (int8_t)isn_bound(best ? best[c] : INT8_MIN, p->y.min, p->y.max);
}

#endif
