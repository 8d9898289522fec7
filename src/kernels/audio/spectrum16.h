/* The spectrum of real samples in 16-bit fixed point, divided by their number. Each stage scales
 * its inputs down first, and every rounding is part of the features' definition. Twiddles are the
 * Q15 cosine and sine of -2 * pi * k / half for k below `half`, then of -pi * (k / half + 1 / 2)
 * for k up to half / 2. */
#ifndef ISN_KERNELS_AUDIO_SPECTRUM16_H
#define ISN_KERNELS_AUDIO_SPECTRUM16_H

#include "kernels/micro/element.h"

typedef struct isn_point {
    int16_t real, imaginary;
} isn_point;

ISN_INLINE isn_point isn_point_of(int32_t real, int32_t imaginary) {
    return (isn_point){(int16_t)real, (int16_t)imaginary};
}

ISN_INLINE isn_point isn_point_times(isn_point a, isn_point b) {
    const int32_t real = (int32_t)a.real * b.real - (int32_t)a.imaginary * b.imaginary;
    const int32_t imaginary = (int32_t)a.real * b.imaginary + (int32_t)a.imaginary * b.real;
    return isn_point_of((real + (1 << 14)) >> 15, (imaginary + (1 << 14)) >> 15);
}

ISN_INLINE isn_point isn_point_over(isn_point a, int divisor) {
    return isn_point_times(a, isn_point_of(INT16_MAX / divisor, 0));
}

ISN_INLINE isn_point isn_point_plus(isn_point a, int sign, isn_point b) {
    return isn_point_of(a.real + sign * b.real, a.imaginary + sign * b.imaginary);
}

/* Where pair `index` goes before the stages, which are of radix 4 but for perhaps the first. */
ISN_INLINE int32_t isn_shuffled(int32_t index, int32_t half) {
    int32_t place = 0;
    for (; half >= 4; half /= 4, index /= 4)
        place += index % 4 * (half / 4);
    return place + index;
}

ISN_INLINE void isn_four_way(isn_point *z, int32_t span, const isn_point *twiddles, int32_t turn) {
    isn_point x[4] = {isn_point_over(z[0], 4)};
    for (int i = 1; i < 4; i++)
        x[i] = isn_point_times(isn_point_over(z[i * span], 4), twiddles[i * turn]);
    const isn_point even = isn_point_plus(x[0], 1, x[2]), odd = isn_point_plus(x[1], 1, x[3]);
    const isn_point low = isn_point_plus(x[0], -1, x[2]);
    const isn_point high = isn_point_of(x[1].imaginary - x[3].imaginary, x[3].real - x[1].real);
    z[0] = isn_point_plus(even, 1, odd);
    z[span] = isn_point_plus(low, 1, high);
    z[2 * span] = isn_point_plus(even, -1, odd);
    z[3 * span] = isn_point_plus(low, -1, high);
}

/* `z` holds the samples in pairs, shuffled. */
ISN_MICRO void isn_transform_points(isn_point *z, int32_t half, const isn_point *twiddles) {
    int32_t span = half;
    while (span >= 4)
        span /= 4;
    for (isn_point *pair = z; span == 2 && pair < z + half; pair += 2) {
        const isn_point a = isn_point_over(pair[0], 2);
        const isn_point b = isn_point_times(isn_point_over(pair[1], 2), twiddles[0]);
        pair[0] = isn_point_plus(a, 1, b);
        pair[1] = isn_point_plus(a, -1, b);
    }
    for (; span < half; span *= 4)
        for (int32_t start = 0; start < half; start += 4 * span)
            for (int32_t k = 0; k < span; k++)
                isn_four_way(z + start + k, span, twiddles, k * (half / (4 * span)));
}

/* The squared magnitude of a bin from 1 to half - 1. */
ISN_INLINE uint32_t isn_energy(const isn_point *z, int32_t half, const isn_point *twiddles,
                               int32_t bin) {
    const int32_t k = isn_least(bin, half - bin);
    const isn_point a = isn_point_over(z[k], 2);
    const isn_point b = isn_point_over(isn_point_of(z[half - k].real, -z[half - k].imaginary), 2);
    const isn_point sum = isn_point_plus(a, 1, b);
    const isn_point odd = isn_point_times(isn_point_plus(a, -1, b), twiddles[half + k]);
    const int sign = 2 * bin < half ? 1 : -1;
    const int32_t real = (sum.real + sign * odd.real) >> 1;
    const int32_t imaginary = (odd.imaginary + sign * sum.imaginary) >> 1;
    return (uint32_t)real * (uint32_t)real + (uint32_t)imaginary * (uint32_t)imaginary;
}

#endif
