/* The features of TensorFlow's audio_microfrontend, bit for bit and without libm: mel bands, less
 * an estimate of their noise, under a gain that follows that noise, on a log scale.
 *
 * The taper is in Q12, and so are the slopes: each bin's falling share, then its rising one.
 * `table` has three terms of a parabola for the gain in each octave of noise; `other_table` has how
 * far log2(1 + x) lies above x, in Q16, at each 128th. */
#ifndef ISN_KERNELS_AUDIO_DENOISED_H
#define ISN_KERNELS_AUDIO_DENOISED_H

#include "kernels/audio/spectrum16.h"
#include "kernels/audio/stream.h"

enum {
    ISN_SHARE_BITS = 12,
    ISN_NOISE_BITS = 10,
    ISN_GAIN_BITS = 21,
    ISN_LOG_KNOTS = 129,
    /* In Q14: how fast the noise of even and of odd bands adapts, and the least that is left. */
    ISN_EVEN_RATE = 409,
    ISN_ODD_RATE = 983,
    ISN_LEAST_LEFT = 819
};

/* What models take the integers to mean. */
#define ISN_DENOISED_UNIT (10.0F / 256)

ISN_MICRO int isn_bit_length(uint32_t value) {
    int length = 0;
    for (; value; value >>= 1)
        length++;
    return length;
}

/* The bits by which a band's level falls short of that of an unscaled transform. */
ISN_INLINE int isn_missing_bits(int32_t half) {
    return isn_bit_length((uint32_t)half) - ISN_SHARE_BITS / 2;
}

/* To nearest, but within 16 bits if the value has 32. */
ISN_MICRO uint32_t isn_root(uint64_t value) {
    uint64_t root = 0;
    for (uint32_t bit = 1UL << 31; bit; bit >>= 1)
        if ((root | bit) * (root | bit) <= value)
            root |= bit;
    return (uint32_t)root + (value - root * root > root && (root != UINT16_MAX));
}

ISN_INLINE uint32_t isn_less_noise(uint32_t level, uint32_t rate, uint32_t *noise) {
    const uint32_t fine = level << ISN_NOISE_BITS;
    *noise = (uint32_t)(((uint64_t)fine * rate + (uint64_t)*noise * ((1U << 14) - rate)) >> 14);
    const uint32_t left = fine > *noise ? (fine - *noise) >> ISN_NOISE_BITS : 0;
    const uint32_t least = (uint32_t)((uint64_t)level * ISN_LEAST_LEFT >> 14);
    return left > least ? left : least;
}

/* The level in units of the noise, squared below 2 and straight above it, in Q6. */
ISN_INLINE uint32_t isn_over_noise(const isn_audio *audio, uint32_t level, uint32_t noise) {
    const int octave = isn_bit_length(noise);
    const int16_t *terms = (const int16_t *)audio->table + 3 * octave;
    const int32_t along = (int32_t)((uint64_t)noise << 11 >> octave & 1023);
    const int32_t rise = ((terms[2] * along >> 5) + terms[1] * 32) * along;
    const uint32_t gain = (uint32_t)(terms[0] + ((rise + (1 << 14)) >> 15));
    const uint32_t ratio =
        (uint32_t)((uint64_t)level * gain >> (ISN_GAIN_BITS - isn_missing_bits(audio->half) - 12));
    return ratio < 2U << 12 ? ratio * ratio >> 20 : (ratio >> 6) - (1U << 6);
}

/* ln(value) in Q6, for a value above 1. */
ISN_INLINE uint32_t isn_logarithm(const uint16_t *knots, uint32_t value) {
    const uint32_t log_two = 45426, one_half = 1UL << 15; /* in Q16 */
    const int whole = isn_bit_length(value) - 1;
    const int32_t fraction = (int32_t)((uint64_t)value << 16 >> whole & UINT16_MAX);
    const uint16_t *left = knots + (fraction >> 9);
    const int32_t excess = left[0] + (((int32_t)left[1] - left[0]) * (fraction & 511) >> 16);
    const uint64_t binary = ((uint32_t)whole << 16) + (uint32_t)(fraction + excess);
    return (((uint32_t)((binary * log_two + one_half) >> 16) << 6) + one_half) >> 16;
}

/* Tapers the frame, and shifts it up to fill 16 bits. Returns that shift. */
ISN_INLINE int isn_load_points(const isn_audio *audio, const int16_t *frame, isn_point *z) {
    const int16_t *taper = audio->taper;
    uint32_t sizes = 0;
    for (int32_t i = 0; i < audio->window; i++) {
        const int32_t value = (int32_t)frame[i] * taper[i] >> ISN_SHARE_BITS;
        sizes |= (uint32_t)(value < 0 ? -value : value) & INT16_MAX;
    }
    const int shift = 15 - isn_bit_length(sizes);
    for (int32_t i = 0; i < 2 * audio->half; i++) {
        const int32_t value =
            i < audio->window ? (int32_t)frame[i] * taper[i] >> ISN_SHARE_BITS : 0;
        isn_point *point = &z[isn_shuffled(i / 2, audio->half)];
        *(i % 2 ? &point->imaginary : &point->real) = (int16_t)((uint32_t)value << shift);
    }
    return shift;
}

ISN_MICRO void isn_denoised_analysis(const isn_audio *audio, const int16_t *frame, uint32_t *noise,
                                     void *work, float *features) {
    const uint16_t *shares = audio->slopes;
    const int shift = isn_load_points(audio, frame, work), missing = isn_missing_bits(audio->half);
    uint64_t rising = 0;
    isn_transform_points(work, audio->half, audio->twiddles);
    for (int32_t band = -1; band < audio->bands; band++) {
        uint64_t total = rising;
        rising = 0;
        for (int32_t bin = audio->edges[band + 1]; bin < audio->edges[band + 2]; bin++) {
            const uint64_t energy = isn_energy(work, audio->half, audio->twiddles, bin);
            total += energy * *shares++;
            rising += energy * *shares++;
        }
        if (band < 0)
            continue;
        const uint32_t left = isn_less_noise(isn_root(total) >> shift,
                                             band % 2 ? ISN_ODD_RATE : ISN_EVEN_RATE, &noise[band]);
        const uint32_t level = isn_over_noise(audio, left, noise[band]) << missing;
        features[band] =
            level > 1 ? (float)isn_logarithm(audio->other_table, level) * ISN_DENOISED_UNIT : 0;
    }
}

#endif
