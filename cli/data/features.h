/* Audio features, from the front end that `isonn compile` puts into firmware. */
#ifndef CLI_DATA_FEATURES_H
#define CLI_DATA_FEATURES_H

#include "cli/data/array.h"
#include "cli/frame/command.h"
#include "isonn/compile.h"

/* What cli_sound_options ask for. Without --features, `features` is 0. */
isonn_status cli_chosen_audio(const cli_call *call, isonn_audio_options *options);

/* Turns float32 samples into frames of float32 features. Silence is added until the features are a
 * multiple of `unit`. */
isonn_status cli_make_features(const isonn_audio_options *options, const cli_array *sound,
                               size_t unit, cli_array *features);

#endif
