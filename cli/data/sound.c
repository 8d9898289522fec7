#include "cli/data/sound.h"

#include "cli/data/features.h"
#include "cli/data/fit.h"
#include "cli/data/input.h"

#include <math.h>
#include <string.h>

#define DEFAULT_RATE 16000

const cli_option cli_sound_options[] = {
    {"sample-rate", CLI_INTEGER, "HZ", "The rate that the model takes sound at (default: 16000)",
     .minimum = 1, .maximum = 1000000},
    {"features", CLI_CHOICE, "log-mel|mfcc|microfrontend", "Turn sound into frames of features"},
    {"window", CLI_INTEGER, "N", "The samples in a frame (default: 30 ms)", .minimum = 1,
     .maximum = INT32_MAX},
    {"hop", CLI_INTEGER, "N", "The samples from one frame to the next (default: 20 ms)",
     .minimum = 1, .maximum = INT32_MAX},
    {"bands", CLI_INTEGER, "N", "The number of mel bands (default: 40)", .minimum = 1,
     .maximum = INT32_MAX},
    {"coefficients", CLI_INTEGER, "N", "The features in an MFCC frame (default: 10)", .minimum = 1,
     .maximum = INT32_MAX},
    {"hertz", CLI_REALS, "LOW,HIGH", "The bands' range (default: 20,4000; microfrontend: 125,7500)",
     .maximum = 2},
    {"gain", CLI_REAL, "X", "Multiply the samples for log-mel and MFCC features", .minimum = 1e-6,
     .maximum = 1e6},
    {0},
};

bool cli_is_sound(const isn_mapping *file) {
    static const char *const marks[] = {"fLaC", "OggS", "FORM", "RF64"};
    if (file->size < 12)
        return false;
    for (size_t i = 0; i < ISN_COUNT_OF(marks); i++)
        if (memcmp(file->data, marks[i], 4) == 0)
            return true;
    return memcmp(file->data + 8, "WAVE", 4) == 0;
}

static size_t unit_of(const isonn_tensor_info *input) {
    const isn_shape smallest = cli_smallest_shape(input);
    return (size_t)ISN_MAX(isn_shape_product(&smallest, 0, smallest.rank), 1);
}

/* How many values the input takes of `count`, with the silence that fills it up. */
static isonn_status padded_count(const isonn_tensor_info *input, bool is_stack, size_t count,
                                 size_t *padded) {
    const size_t unit = unit_of(input);
    const isn_shape shape = cli_info_shape(input);
    CLI_REQUIRE_INPUT(is_stack || count <= unit || !isn_shape_is_static(&shape),
                      "has %zu samples, but input \"%s\" takes %zu; --steps cuts a sound into "
                      "pieces, and --features turns it into a spectrum",
                      count, input->name, unit);
    *padded = isn_round_up(count, unit);
    return ISONN_OK;
}

static isonn_status take_samples(const cli_array *sound, const isonn_tensor_info *input,
                                 bool is_stack, cli_array *array) {
    const size_t count = cli_array_elements(sound);
    size_t padded = 0;
    ISN_TRY(padded_count(input, is_stack, count, &padded));
    ISN_TRY(cli_array_create(ISONN_FLOAT32, &ISN_SHAPE((int64_t)padded), array));
    float *samples = memcpy(array->buffer, sound->data, sound->bytes);
    /* A plain integer input takes 16-bit PCM. */
    for (size_t i = 0; i < count && !isn_type_is_float(input->type) && !input->scale_count; i++)
        samples[i] = fmaxf(fminf(roundf(samples[i] * -INT16_MIN), INT16_MAX), INT16_MIN);
    return ISONN_OK;
}

static isonn_status read_sound(const cli_call *call, const char *path,
                               const isonn_tensor_info *input, bool is_stack, cli_array *sound,
                               cli_array *array) {
    int rate = 0;
    ISN_TRY(cli_decode_sound(path, sound, &rate));
    const int wanted = (int)cli_integer(call, "sample-rate", DEFAULT_RATE);
    CLI_REQUIRE_INPUT(rate == wanted,
                      "has a sample rate of %d Hz, not %d; resample it or, if the model takes that "
                      "rate, give --sample-rate %d",
                      rate, wanted, rate);
    isonn_audio_options audio;
    ISN_TRY(cli_chosen_audio(call, &audio));
    if (audio.features)
        ISN_TRY(cli_make_features(&audio, sound, unit_of(input), array));
    else
        ISN_TRY(take_samples(sound, input, is_stack, array));
    ISN_TRY(cli_fit_count(input, is_stack, array));
    return cli_fit_type(input, true, array);
}

isonn_status cli_read_sound(const cli_call *call, const char *path, const isonn_tensor_info *input,
                            bool is_stack, cli_array *array) {
    cli_array sound = {0};
    const isonn_status status = read_sound(call, path, input, is_stack, &sound, array);
    cli_array_release(&sound);
    return status;
}
