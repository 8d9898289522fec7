/* Bilinear resizing of one image. Buffers: y, x. The call does all of it. */
#ifndef ISN_KERNELS_MICRO_RESIZE_H
#define ISN_KERNELS_MICRO_RESIZE_H

#include "kernels/micro/real.h"

#define ISN_FRACTION_BITS 10

typedef struct isn_blend_tap {
    int32_t low, high; /* offsets, in elements */
    int32_t fixed_fraction;
    float fraction;
} isn_blend_tap;

typedef struct isn_resize_params isn_resize_params;

/* Does one pixel, from those at `corners`: top left, bottom left, top right and bottom right. */
typedef void isn_blend(const isn_resize_params *p, const void *x, const int32_t *corners,
                       const isn_blend_tap *row, const isn_blend_tap *column, void *y,
                       int32_t index);

struct isn_resize_params {
    isn_blend *blend;
    int32_t height, width, channels, type;
    const isn_blend_tap *rows, *columns;
};

ISN_MICRO int isn_resize(const void *params, const isn_call *call) {
    const isn_resize_params *p = params;
    int32_t index = 0;
    for (const isn_blend_tap *y = p->rows; y < p->rows + p->height; y++)
        for (const isn_blend_tap *x = p->columns; x < p->columns + p->width; x++) {
            const int32_t corners[] = {y->low + x->low, y->high + x->low, y->low + x->high,
                                       y->high + x->high};
            p->blend(p, call->buffers[1], corners, y, x, call->buffers[0], index);
            index += p->channels;
        }
    return ISN_KERNEL_OK;
}

/* Two values of int8 or int16, weighed by a fraction of the way from the first to the second. */
ISN_INLINE int32_t isn_between(int type, const void *x, int32_t first, int32_t second,
                               int32_t fraction) {
    const int32_t a = type == ISN_I8 ? ((const int8_t *)x)[first] : ((const int16_t *)x)[first];
    const int32_t b = type == ISN_I8 ? ((const int8_t *)x)[second] : ((const int16_t *)x)[second];
    return a * (1 << ISN_FRACTION_BITS) + (b - a) * fraction;
}

/* Ties go away from zero. */
ISN_INLINE void isn_blend_as(int type, int32_t channels, const void *x, const int32_t *corners,
                             int32_t down, int32_t across, void *y, int32_t index) {
    const int32_t one = 1 << ISN_FRACTION_BITS;
    const int32_t a = corners[0], b = corners[1], c = corners[2], d = corners[3];
    for (int32_t i = 0; i < channels; i++) {
        const int64_t sum = (int64_t)isn_between(type, x, a + i, b + i, down) * (one - across) +
                            (int64_t)isn_between(type, x, c + i, d + i, down) * across;
        const int32_t value = (int32_t)((sum - (sum < 0) + one * one / 2) >> 2 * ISN_FRACTION_BITS);
        if (type == ISN_I8)
            ((int8_t *)y)[index + i] = (int8_t)value;
        else
            ((int16_t *)y)[index + i] = (int16_t)value;
    }
}

ISN_MICRO void isn_blend_fixed(const isn_resize_params *p, const void *x, const int32_t *corners,
                               const isn_blend_tap *row, const isn_blend_tap *column, void *y,
                               int32_t index) {
    const int32_t down = row->fixed_fraction, across = column->fixed_fraction;
    if (p->type == ISN_I8)
        isn_blend_as(ISN_I8, p->channels, x, corners, down, across, y, index);
    else
        isn_blend_as(ISN_I16, p->channels, x, corners, down, across, y, index);
}

ISN_INLINE float isn_weighed(int is_real, const void *x, int32_t at, float down, float across) {
    const float value = is_real ? ((const float *)x)[at] : ((const uint8_t *)x)[at];
    return isn_settled(value * down * across);
}

/* For float32, and uint8. */
ISN_MICRO void isn_blend_real(const isn_resize_params *p, const void *x, const int32_t *corners,
                              const isn_blend_tap *row, const isn_blend_tap *column, void *y,
                              int32_t index) {
    const float down = row->fraction, across = column->fraction;
    const int is_real = p->type == ISN_F32;
    for (int32_t c = 0; c < p->channels; c++) {
        const float sum = isn_weighed(is_real, x, corners[0] + c, 1 - down, 1 - across) +
                          isn_weighed(is_real, x, corners[1] + c, down, 1 - across) +
                          isn_weighed(is_real, x, corners[2] + c, 1 - down, across) +
                          isn_weighed(is_real, x, corners[3] + c, down, across);
        if (is_real)
            ((float *)y)[index + c] = sum;
        else
            ((uint8_t *)y)[index + c] = (uint8_t)isn_bound((int32_t)(sum + 0.5F), 0, UINT8_MAX);
    }
}

#endif
