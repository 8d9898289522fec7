/* A value for each of a model's inputs, from the files on a command line. */
#ifndef CLI_MODEL_INPUTS_H
#define CLI_MODEL_INPUTS_H

#include "cli/model/session.h"

typedef enum cli_input_mode {
    CLI_FILES,          /* each input needs a file */
    CLI_STACKS,         /* the same, with one more leading axis, of one length in all */
    CLI_FILES_OR_RANDOM /* an input without one gets seeded noise; plain integers get ones */
} cli_input_mode;

typedef struct cli_inputs {
    const char **paths; /* NULL where there was no file */
    cli_array *arrays;
    size_t picture; /* the first input that was a picture, or the count of inputs */
    isonn_frame_map map;
} cli_inputs;

/* Each argument is FILE, in graph order, or NAME=FILE. The result belongs to the call. */
isonn_status cli_gather_inputs(cli_call *call, const cli_session *session, char *const *arguments,
                               size_t count, cli_input_mode mode, cli_inputs *inputs);

/* Its first step: sets the entries of `paths`, one for each input, that the arguments give. */
isonn_status cli_assign_files(const cli_session *session, char *const *arguments, size_t count,
                              const char **paths);

/* Feeds each input its array. */
isonn_status cli_feed_all(const cli_session *session, const cli_array *arrays);

/* The shape to try an input at when no file gives one. */
isn_shape cli_trial_shape(const cli_session *session, size_t index);

#endif
