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

/* The corners are the elements at top left, bottom left, top right and bottom right. */
typedef void isn_blend(int type, const void *x, const int32_t *corners, const isn_blend_tap *row,
                       const isn_blend_tap *column, void *y, int32_t index);

struct isn_resize_params {
    isn_blend *blend;
    int32_t height, width, channels, type;
    const isn_blend_tap *rows, *columns;
};

ISN_MICRO int isn_resize(const void *params, const isn_call *call) {
    const isn_resize_params *p = params;
    int32_t index = 0;
    for (const isn_blend_tap *y = p->rows; y < p->rows + p->height; y++)
        for (const isn_blend_tap *x = p->columns; x < p->columns + p->width; x++)
            for (int32_t c = 0; c < p->channels; c++) {
                const int32_t corners[] = {y->low + x->low + c, y->high + x->low + c,
                                           y->low + x->high + c, y->high + x->high + c};
                p->blend(p->type, call->buffers[1], corners, y, x, call->buffers[0], index++);
            }
    return ISN_KERNEL_OK;
}

ISN_MICRO void isn_blend_fixed(int type, const void *x, const int32_t *corners,
                               const isn_blend_tap *row, const isn_blend_tap *column, void *y,
                               int32_t index) {
    const int32_t one = 1 << ISN_FRACTION_BITS;
    int64_t sum = 0;
    for (int i = 0; i < 4; i++)
        sum += (int64_t)(isn_get(type, x, corners[i]) *
                         (i & 1 ? row->fixed_fraction : one - row->fixed_fraction)) *
               (i & 2 ? column->fixed_fraction : one - column->fixed_fraction);
    isn_put(type, y, index, isn_scale_binary(sum - (sum < 0), -2 * ISN_FRACTION_BITS));
}

/* For float32, and uint8. */
ISN_MICRO void isn_blend_real(int type, const void *x, const int32_t *corners,
                              const isn_blend_tap *row, const isn_blend_tap *column, void *y,
                              int32_t index) {
    float sum = 0;
    for (int i = 0; i < 4; i++) {
        const float value =
            type == ISN_F32 ? ((const float *)x)[corners[i]] : ((const uint8_t *)x)[corners[i]];
        sum += isn_settled(value * (i & 1 ? row->fraction : 1 - row->fraction) *
                           (i & 2 ? column->fraction : 1 - column->fraction));
    }
    if (type == ISN_F32)
        ((float *)y)[index] = sum;
    else
        ((uint8_t *)y)[index] = (uint8_t)isn_bound((int32_t)(sum + 0.5F), 0, UINT8_MAX);
}

#endif
