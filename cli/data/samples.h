/* Many values for one input, read one at a time, so that memory does not grow with their number. */
#ifndef CLI_DATA_SAMPLES_H
#define CLI_DATA_SAMPLES_H

#include "cli/data/input.h"

typedef struct cli_samples {
    const char *path;
    const cli_input *input;
    size_t count;       /* at least 1 */
    const char **files; /* of a folder; else NULL */
    cli_array *stack;   /* of a file */
} cli_samples;

/* `path` is a file with a leading sample axis, or a folder of pictures, sounds or arrays, which is
 * searched with its subfolders in the order of their names. Hidden files, and files of other kinds,
 * are passed over. The samples belong to the call, and borrow `input`. */
isonn_status cli_open_samples(cli_call *call, const char *path, const cli_input *input,
                              cli_samples *samples);

/* Replaces `array`, which may be empty. Refuses a NaN or an infinity. Messages name the sample. */
isonn_status cli_read_sample(const cli_call *call, const cli_samples *samples, size_t index,
                             cli_array *array);

#endif
