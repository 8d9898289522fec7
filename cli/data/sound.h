/* Sound files as a model's input. Messages leave the file's name to the caller. */
#ifndef CLI_DATA_SOUND_H
#define CLI_DATA_SOUND_H

#include "cli/data/array.h"

#define CLI_MAX_SAMPLES 500000000

bool cli_is_sound(const isn_mapping *file);

/* Gives float32 [samples] from -1 to 1, the mean of the channels, and the rate in hertz. */
isonn_status cli_decode_sound(const char *path, cli_array *sound, int *rate);

/* The samples or, if the options ask, their features. Silence fills what the sound leaves empty.
 * With `is_stack`, the sound is cut into as many values of the input as it takes. */
isonn_status cli_read_sound(const cli_call *call, const char *path, const isonn_tensor_info *input,
                            bool is_stack, cli_array *array);

#endif
