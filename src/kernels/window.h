/* A sliding window over [batch, depth, height, width, channels], as kernels see it. */
#ifndef ISN_KERNELS_WINDOW_H
#define ISN_KERNELS_WINDOW_H

#include "kernels/kernel.h"

/* Tap t of output o reads position o * stride + t * dilation - pad, which fits an int32_t. */
typedef struct isn_axis {
    int32_t input, output, kernel, stride, dilation, pad;
} isn_axis;

typedef struct isn_tap_span {
    int32_t begin, end; /* the taps that fall inside the input; end is never below begin */
    int32_t origin;     /* the position of tap 0 */
} isn_tap_span;

static inline isn_tap_span isn_taps_inside(const isn_axis *axis, int32_t output) {
    isn_tap_span taps = {0, axis->kernel, output * axis->stride - axis->pad};
    while (taps.begin < taps.end && taps.origin + taps.begin * axis->dilation < 0)
        taps.begin++;
    while (taps.end > taps.begin && taps.origin + (taps.end - 1) * axis->dilation >= axis->input)
        taps.end--;
    return taps;
}

#endif
