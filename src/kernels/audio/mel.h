/* Log-mel features and their cosine transform in float32, as tf.signal defines them. The taper
 * includes the samples' scale. Twiddles are the cosine and sine of -pi * k / half, for k below
 * `half`. A bin's slope is its share of the falling band. `table` is the transform, or NULL. */
#ifndef ISN_KERNELS_AUDIO_MEL_H
#define ISN_KERNELS_AUDIO_MEL_H

#include "kernels/audio/stream.h"

#include <math.h>

#define ISN_MEL_FLOOR 1e-6F

typedef struct isn_phasor {
    float real, imaginary;
} isn_phasor;

ISN_INLINE isn_phasor isn_turn(isn_phasor a, isn_phasor b) {
    return (isn_phasor){a.real * b.real - a.imaginary * b.imaginary,
                        a.real * b.imaginary + a.imaginary * b.real};
}

/* Transforms the even samples as real parts and the odd ones as imaginary parts. */
ISN_MICRO void isn_transform_pairs(const isn_audio *audio, const int16_t *frame, isn_phasor *z) {
    const float *taper = audio->taper;
    const isn_phasor *twiddles = audio->twiddles;
    for (int32_t i = 0, reversed = 0; i < 2 * audio->half; i += 2) {
        z[reversed].real = i < audio->window ? (float)frame[i] * taper[i] : 0;
        z[reversed].imaginary = i + 1 < audio->window ? (float)frame[i + 1] * taper[i + 1] : 0;
        int32_t bit = audio->half >> 1;
        for (; reversed & bit; bit >>= 1)
            reversed ^= bit;
        reversed |= bit;
    }
    for (int32_t span = 1, step = audio->half; span < audio->half; span *= 2, step /= 2)
        for (isn_phasor *low = z; low < z + audio->half; low += span)
            for (int32_t k = 0; k < span; k++, low++) {
                const isn_phasor a = low[0], b = isn_turn(low[span], twiddles[k * step]);
                low[0] = (isn_phasor){a.real + b.real, a.imaginary + b.imaginary};
                low[span] = (isn_phasor){a.real - b.real, a.imaginary - b.imaginary};
            }
}

/* For a bin from 1 to half - 1. */
ISN_INLINE float isn_magnitude(const isn_audio *audio, const isn_phasor *z, int32_t bin) {
    const isn_phasor a = z[bin], b = z[audio->half - bin];
    const isn_phasor odd = isn_turn((isn_phasor){a.imaginary + b.imaginary, b.real - a.real},
                                    ((const isn_phasor *)audio->twiddles)[bin]);
    const float real = a.real + b.real + odd.real;
    const float imaginary = a.imaginary - b.imaginary + odd.imaginary;
    return 0.5F * sqrtf(real * real + imaginary * imaginary);
}

ISN_MICRO void isn_mel_analysis(const isn_audio *audio, const int16_t *frame, uint32_t *noise,
                                void *work, float *features) {
    const float *slopes = audio->slopes, *cosines = audio->table;
    float rising = 0, *bands = work;
    (void)noise;
    isn_transform_pairs(audio, frame, work);
    for (int32_t band = 0; band <= audio->bands; band++) {
        float total = rising;
        rising = 0;
        for (int32_t bin = audio->edges[band]; bin < audio->edges[band + 1]; bin++) {
            const float magnitude = isn_magnitude(audio, work, bin);
            total += magnitude * *slopes;
            rising += magnitude * (1 - *slopes++);
        }
        if (band > 0)
            features[band - 1] = logf(total + ISN_MEL_FLOOR);
    }
    for (int32_t band = 0; cosines && band < audio->bands; band++)
        bands[band] = features[band];
    for (int32_t i = 0; cosines && i < audio->features; i++) {
        features[i] = 0;
        for (int32_t band = 0; band < audio->bands; band++)
            features[i] += bands[band] * *cosines++;
    }
}

#endif
