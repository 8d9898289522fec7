#include "cli/data/optional.h"
#include "cli/data/sound.h"

#ifdef CLI_HAS_SNDFILE

#include <sndfile.h>

#define BLOCK_SAMPLES 4096 /* more than libsndfile allows channels */

#define FUNCTIONS(ROW) ROW(sf_open) ROW(sf_close) ROW(sf_strerror) ROW(sf_readf_float)

static struct functions { FUNCTIONS(CLI_FUNCTION) } libsndfile;
static const isn_symbol symbols[] = {FUNCTIONS(CLI_SYMBOL)};
static cli_library library = {"libsndfile.so.1", symbols, ISN_COUNT_OF(symbols), &libsndfile};

static isonn_status read_samples(SNDFILE *file, const SF_INFO *info, cli_array *sound) {
    CLI_REQUIRE_INPUT(info->frames > 0, "holds no samples");
    ISN_REQUIRE(info->frames <= CLI_MAX_SAMPLES, ISONN_ERROR_LIMIT,
                "has more than %d samples, or does not say how many", CLI_MAX_SAMPLES);
    ISN_TRY(cli_array_create(ISONN_FLOAT32, &ISN_SHAPE(info->frames), sound));
    float *samples = sound->buffer;
    for (sf_count_t done = 0; done < info->frames;) {
        float block[BLOCK_SAMPLES];
        const sf_count_t wanted = ISN_MIN(BLOCK_SAMPLES / info->channels, info->frames - done);
        const sf_count_t count = libsndfile.sf_readf_float(file, block, wanted);
        CLI_REQUIRE_INPUT(count > 0, "is damaged or cut short, after %lld of %lld samples",
                          (long long)done, (long long)info->frames);
        for (sf_count_t i = 0; i < count; i++, done++) {
            for (int channel = 0; channel < info->channels; channel++)
                samples[done] += block[i * info->channels + channel];
            samples[done] /= (float)info->channels;
        }
    }
    return cli_array_require_finite(sound);
}

isonn_status cli_decode_sound(const char *path, cli_array *sound, int *rate) {
    ISN_TRY(cli_open_library(&library));
    SF_INFO info = {0};
    SNDFILE *file = libsndfile.sf_open(path, SFM_READ, &info);
    CLI_REQUIRE_INPUT(file, "is not a sound that can be read: %s", libsndfile.sf_strerror(NULL));
    *rate = info.samplerate;
    const isonn_status status = read_samples(file, &info, sound);
    libsndfile.sf_close(file);
    return status;
}

#else

isonn_status cli_decode_sound(const char *path, cli_array *sound, int *rate) {
    (void)path, (void)sound, (void)rate;
    return CLI_BUILT_WITHOUT("libsndfile", "libsndfile1-dev");
}

#endif
