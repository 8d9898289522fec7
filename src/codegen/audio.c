#include "codegen/audio.h"

#include "base/checked.h"
#include "kernels/audio/denoised.h"
#include "kernels/audio/mel.h"
#include "runtime/api.h"

#define DEFAULT_RATE 16000
#define DEFAULT_WINDOW_MS 30
#define DEFAULT_HOP_MS 20
#define DEFAULT_BANDS 40
#define DEFAULT_COEFFICIENTS 10
#define SHORTEST_WINDOW 33
#define LONGEST_WINDOW 8192
#define LONGEST_HOP (1 << 20)
#define GAIN_OCTAVES 33
#define GAIN_OFFSET 80.0F
#define GAIN_STRENGTH 0.95F

typedef struct designer {
    isonn_audio_options options;
    isn_region *region;
    isn_audio_design *design;
    isn_audio *audio;
} designer;

#define ADD_TABLE(d, member, type, count)                                                          \
    add_table(d, #member, type, (size_t)(count), &(d)->audio->member)

static void *add_table(const designer *d, const char *name, isonn_type type, size_t count,
                       const void **member) {
    void *data = isn_region_array(d->region, count, isn_type_size(type));
    d->design->tables[d->design->table_count++] = (isn_audio_table){name, type, data, count};
    *member = data;
    return data;
}

/* In float32, as are the filters that models were trained with. */
static float mel_of(float hertz) {
    return (float)(1127 * log1p(hertz / 700.0));
}

/* Sets the edges, and returns each bin's share of the falling band, or NULL. */
static float *design_bands(const designer *d, int32_t first_bin) {
    isn_audio *audio = d->audio;
    const float bin_hertz = (float)(0.5 * d->options.sample_rate / audio->half);
    const float low = mel_of(d->options.low_hertz);
    const float spacing = (mel_of(d->options.high_hertz) - low) / (float)(audio->bands + 1);
    const void *table;
    int16_t *edges = add_table(d, "edges", ISONN_INT16, (size_t)audio->bands + 2, &table);
    float *shares = ISN_REGION_NEW(d->region, float, (size_t)audio->half);
    if (!edges || !shares)
        return NULL;
    int32_t bin = edges[0] = (int16_t)ISN_MIN(first_bin, audio->half);
    for (int32_t band = 0; band <= audio->bands; band++) {
        const float start = low + spacing * (float)band, peak = low + spacing * (float)(band + 1);
        for (; bin < audio->half && mel_of((float)bin * bin_hertz) <= peak; bin++)
            shares[bin - edges[0]] = (peak - mel_of((float)bin * bin_hertz)) / (peak - start);
        edges[band + 1] = (int16_t)bin;
    }
    audio->edges = edges;
    return shares;
}

static int32_t bin_count(const isn_audio *audio) {
    return audio->edges[audio->bands + 1] - audio->edges[0];
}

static double low_bin(const designer *d) {
    return d->options.low_hertz / (0.5 * d->options.sample_rate / d->audio->half);
}

static isonn_status design_mel(const designer *d) {
    isn_audio *audio = d->audio;
    const float *shares = design_bands(d, (int32_t)low_bin(d) + 1);
    if (!shares)
        return ISONN_ERROR_MEMORY;
    float *slopes = ADD_TABLE(d, slopes, ISONN_FLOAT32, bin_count(audio));
    float *taper = ADD_TABLE(d, taper, ISONN_FLOAT32, audio->window);
    float *twiddles = ADD_TABLE(d, twiddles, ISONN_FLOAT32, 2 * audio->half);
    if (!slopes || !taper || !twiddles)
        return ISONN_ERROR_MEMORY;
    for (int32_t i = 0; i < bin_count(audio); i++)
        slopes[i] = shares[i];
    /* Hann's window is periodic, but tf.signal keeps one of odd length symmetric. */
    const int32_t period = audio->window - audio->window % 2;
    for (int32_t i = 0; i < audio->window; i++)
        taper[i] = (float)((0.5 - 0.5 * cos(2 * M_PI * i / period)) * d->options.gain / -INT16_MIN);
    for (int32_t k = 0; k < audio->half; k++) {
        twiddles[2 * k] = (float)cos(-M_PI * k / audio->half);
        twiddles[2 * k + 1] = (float)sin(-M_PI * k / audio->half);
    }
    if (d->options.features != ISONN_FEATURES_MFCC)
        return ISONN_OK;
    float *cosines = ADD_TABLE(d, table, ISONN_FLOAT32, audio->features * audio->bands);
    for (int32_t row = 0; cosines && row < audio->features; row++)
        for (int32_t band = 0; band < audio->bands; band++)
            cosines[row * audio->bands + band] =
                (float)(sqrt(2.0 / audio->bands) * cos(M_PI * row * (band + 0.5) / audio->bands));
    return cosines ? ISONN_OK : ISONN_ERROR_MEMORY;
}

static int16_t fixed(double value, int32_t one) {
    return (int16_t)floor(value * one + 0.5);
}

static int32_t gain_at(const isn_audio *audio, uint32_t noise) {
    const float level = ldexpf((float)noise, isn_missing_bits(audio->half) - ISN_NOISE_BITS);
    const float gain = (1 << ISN_GAIN_BITS) * powf(level + GAIN_OFFSET, -GAIN_STRENGTH);
    return gain > INT16_MAX ? INT16_MAX : (int32_t)floorf(gain + 0.5F);
}

/* Each parabola passes through the start, the middle and the end of its octave. */
static void design_gains(const isn_audio *audio, int16_t *terms) {
    for (int octave = 0; octave < GAIN_OCTAVES; octave++, terms += 3) {
        const uint64_t start = UINT64_C(1) << octave >> 1;
        const int32_t first = gain_at(audio, (uint32_t)start);
        const int32_t to_middle = gain_at(audio, (uint32_t)(start + start / 2)) - first;
        const int32_t to_end = gain_at(audio, (uint32_t)ISN_MIN(2 * start, UINT32_MAX)) - first;
        terms[0] = (int16_t)first;
        terms[1] = (int16_t)(4 * to_middle - to_end);
        terms[2] = (int16_t)(2 * to_end - 4 * to_middle);
    }
}

static isonn_status design_denoised(const designer *d) {
    isn_audio *audio = d->audio;
    const int32_t half = audio->half, one = 1 << ISN_SHARE_BITS;
    const float *shares = design_bands(d, (int32_t)(low_bin(d) + 1.5));
    if (!shares)
        return ISONN_ERROR_MEMORY;
    int16_t *slopes = ADD_TABLE(d, slopes, ISONN_INT16, 2 * bin_count(audio));
    int16_t *taper = ADD_TABLE(d, taper, ISONN_INT16, audio->window);
    int16_t *twiddles = ADD_TABLE(d, twiddles, ISONN_INT16, 3 * half + 2);
    int16_t *gains = ADD_TABLE(d, table, ISONN_INT16, 3 * GAIN_OCTAVES);
    int16_t *knots = ADD_TABLE(d, other_table, ISONN_INT16, ISN_LOG_KNOTS);
    if (!slopes || !taper || !twiddles || !gains || !knots)
        return ISONN_ERROR_MEMORY;
    for (int32_t i = 0; i < bin_count(audio); i++) {
        slopes[2 * i] = fixed(shares[i], one);
        slopes[2 * i + 1] = fixed(1.0 - shares[i], one);
    }
    const float step = (float)(2 * M_PI / audio->window);
    for (int32_t i = 0; i < audio->window; i++)
        taper[i] = fixed((float)(0.5 - 0.5 * cos(step * (i + 0.5))), one);
    for (int32_t k = 0; k <= half + half / 2; k++) {
        const double angle =
            k < half ? -2 * M_PI * k / half : -M_PI * ((double)(k - half) / half + 0.5);
        twiddles[2 * k] = fixed(cos(angle), INT16_MAX);
        twiddles[2 * k + 1] = fixed(sin(angle), INT16_MAX);
    }
    design_gains(audio, gains);
    for (int i = 0; i < ISN_LOG_KNOTS; i++) {
        const double x = (double)i / (ISN_LOG_KNOTS - 1);
        knots[i] = fixed(log2(1 + x) - x, 1 << 16);
    }
    return ISONN_OK;
}

#define OR_DEFAULT(field, value) ((field) = (field) ? (field) : (value))

static isonn_status complete_options(isonn_audio_options *o) {
    ISN_REQUIRE_ARGUMENT(o->features >= ISONN_FEATURES_LOG_MEL &&
                             o->features <= ISONN_FEATURES_MICROFRONTEND,
                         "there are no audio features of kind %d", (int)o->features);
    const bool is_denoised = o->features == ISONN_FEATURES_MICROFRONTEND;
    OR_DEFAULT(o->sample_rate, DEFAULT_RATE);
    OR_DEFAULT(o->window, (int)((int64_t)o->sample_rate * DEFAULT_WINDOW_MS / 1000));
    OR_DEFAULT(o->hop, (int)((int64_t)o->sample_rate * DEFAULT_HOP_MS / 1000));
    OR_DEFAULT(o->bands, DEFAULT_BANDS);
    OR_DEFAULT(o->gain, 1);
    if (o->high_hertz == 0) {
        OR_DEFAULT(o->low_hertz, is_denoised ? 125 : 20);
        o->high_hertz = is_denoised ? 7500 : 4000;
    }
    ISN_REQUIRE_ARGUMENT(!o->coefficients || o->features == ISONN_FEATURES_MFCC,
                         "only MFCC features have coefficients");
    ISN_REQUIRE_ARGUMENT(isfinite(o->gain) && (o->gain == 1 || !is_denoised),
                         "a gain must be finite, and the microfrontend sets its own");
    OR_DEFAULT(o->coefficients, o->features == ISONN_FEATURES_MFCC
                                    ? ISN_MIN(DEFAULT_COEFFICIENTS, o->bands)
                                    : o->bands);
    ISN_REQUIRE_ARGUMENT(o->window >= SHORTEST_WINDOW && o->window <= LONGEST_WINDOW,
                         "a window has from %d to %d samples, not %d", SHORTEST_WINDOW,
                         LONGEST_WINDOW, o->window);
    ISN_REQUIRE_ARGUMENT(o->hop > 0 && o->hop <= LONGEST_HOP,
                         "a hop has from 1 to %d samples, not %d", LONGEST_HOP, o->hop);
    ISN_REQUIRE_ARGUMENT(o->bands > 0 && o->bands <= o->window && o->coefficients > 0 &&
                             o->coefficients <= o->bands,
                         "%d coefficients of %d bands do not suit a window of %d samples",
                         o->coefficients, o->bands, o->window);
    ISN_REQUIRE_ARGUMENT(o->low_hertz >= 0 && o->low_hertz + 1 < o->high_hertz &&
                             o->high_hertz <= 0.5 * o->sample_rate,
                         "bands from %g to %g Hz do not suit a sample rate of %d Hz", o->low_hertz,
                         o->high_hertz, o->sample_rate);
    return ISONN_OK;
}

isonn_status isn_design_audio(const isonn_audio_options *options, isn_region *region,
                              isn_audio_design *design) {
    designer d = {.region = region, .design = design, .audio = &design->audio};
    ISN_TRY(ISN_READ_STRUCT(options, &d.options));
    ISN_TRY(complete_options(&d.options));
    const bool is_denoised = d.options.features == ISONN_FEATURES_MICROFRONTEND;
    *design = (isn_audio_design){{.analyze = is_denoised ? isn_denoised_analysis : isn_mel_analysis,
                                  .window = d.options.window,
                                  .hop = d.options.hop,
                                  .half = 1 << isn_bit_length((uint32_t)d.options.window - 1) >> 1,
                                  .bands = d.options.bands,
                                  .features = d.options.coefficients,
                                  .frames = 1,
                                  .storage = {ISN_F32},
                                  .element_bytes = sizeof(float)},
                                 d.options.sample_rate,
                                 is_denoised ? "kernels/audio/denoised.h" : "kernels/audio/mel.h",
                                 is_denoised ? "isn_denoised_analysis" : "isn_mel_analysis"};
    return is_denoised ? design_denoised(&d) : design_mel(&d);
}
