#include "cli/data/features.h"

#include "codegen/audio.h"

#include <math.h>
#include <string.h>

isonn_status cli_chosen_audio(const cli_call *call, isonn_audio_options *options) {
    static const char *const settings[] = {"window",       "hop",   "bands",
                                           "coefficients", "hertz", "gain"};
    for (size_t i = 0; i < ISN_COUNT_OF(settings); i++)
        CLI_REQUIRE_USAGE(cli_has(call, "features") || !cli_has(call, settings[i]),
                          "--%s needs --features", settings[i]);
    double hertz[2] = {0, 0};
    CLI_REQUIRE_USAGE(!cli_has(call, "hertz") ||
                          (cli_reals(call, "hertz", hertz) == 2 && hertz[1] > 0),
                      "--hertz takes the lowest and the highest frequency, such as 20,4000");
    *options =
        (isonn_audio_options){.struct_size = sizeof *options,
                              .features = (isonn_features)(cli_choice(call, "features", -1) + 1),
                              .sample_rate = (int)cli_integer(call, "sample-rate", 0),
                              .window = (int)cli_integer(call, "window", 0),
                              .hop = (int)cli_integer(call, "hop", 0),
                              .bands = (int)cli_integer(call, "bands", 0),
                              .coefficients = (int)cli_integer(call, "coefficients", 0),
                              .low_hertz = (float)hertz[0],
                              .high_hertz = (float)hertz[1],
                              .gain = (float)cli_real(call, "gain", 0)};
    return ISONN_OK;
}

static isonn_status make_features(const isn_audio *audio, isn_region *region,
                                  const cli_array *sound, size_t unit, cli_array *features) {
    const size_t count = cli_array_elements(sound), width = (size_t)audio->features;
    const size_t window = (size_t)audio->window;
    CLI_REQUIRE_INPUT(unit % width == 0 || width % unit == 0,
                      "gives frames of %zu features, but the input takes %zu values", width, unit);
    const size_t heard = count < window ? 1 : (count - window) / (size_t)audio->hop + 1;
    const size_t frames = isn_round_up(heard, isn_divide_up(unit, width));
    void *state = isn_region_buffer(region, (size_t)isn_audio_state_bytes(audio));
    if (!state)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(cli_array_create(ISONN_FLOAT32, &ISN_SHAPE((int64_t)frames, (int64_t)width), features));
    isn_audio_reset(audio, state);
    for (size_t i = 0, frame = 0, used; frame < frames; i++) {
        const float value = i < count ? roundf(((const float *)sound->data)[i] * -INT16_MIN) : 0;
        const int16_t sample = (int16_t)fmaxf(fminf(value, INT16_MAX), INT16_MIN);
        if (isn_audio_push(audio, state, &sample, 1, &used))
            memcpy((float *)features->buffer + frame++ * width,
                   isn_audio_state_in(audio, state).history, width * sizeof(float));
    }
    return ISONN_OK;
}

isonn_status cli_make_features(const isonn_audio_options *options, const cli_array *sound,
                               size_t unit, cli_array *features) {
    isn_region region = {0};
    isn_audio_design design;
    isonn_status status = isn_design_audio(options, &region, &design);
    if (status == ISONN_OK)
        status = make_features(&design.audio, &region, sound, unit, features);
    isn_region_clear(&region);
    return status;
}
