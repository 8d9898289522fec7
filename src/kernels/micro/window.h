/* One axis of a sliding window. Rows of a windowed kernel are rows of its output. */
#ifndef ISN_KERNELS_MICRO_WINDOW_H
#define ISN_KERNELS_MICRO_WINDOW_H

#include "kernels/micro/element.h"

typedef struct isn_axis {
    int32_t input, output, kernel, stride, dilation, padding;
} isn_axis;

/* The taps of one output position that lie inside the input, and where the first of them lies. */
typedef struct isn_taps {
    int32_t first, count, start;
} isn_taps;

ISN_INLINE isn_taps isn_taps_at(const isn_axis *axis, int32_t position) {
    isn_taps taps = {0, axis->kernel, position * axis->stride - axis->padding};
    if (taps.start >= 0 && taps.start + (taps.count - 1) * axis->dilation < axis->input)
        return taps;
    for (; taps.count > 0 && taps.start < 0; taps.start += axis->dilation) {
        taps.first++;
        taps.count--;
    }
    while (taps.count > 0 && taps.start + (taps.count - 1) * axis->dilation >= axis->input)
        taps.count--;
    return taps;
}

/* The input row at which a call's input buffer begins. */
ISN_INLINE int32_t isn_first_row(const isn_axis *height, const isn_call *call) {
    return isn_bound((int32_t)call->begin * height->stride - height->padding, 0, height->input);
}

#endif
