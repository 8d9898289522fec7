/* A model, a program and an execution, which a call owns and drives with arrays. */
#ifndef CLI_MODEL_SESSION_H
#define CLI_MODEL_SESSION_H

#include "cli/data/array.h"

/* --backend, --threads and the like. */
extern const cli_option cli_program_options[];

typedef struct cli_session {
    const char *path;
    isonn_model *model;
    isonn_program *program;
    isonn_execution *execution;
    size_t input_count, output_count;
    isonn_tensor_info *inputs, *outputs; /* as the model declares them */
} cli_session;

/* The three steps below in one, with the options that the user gave. */
isonn_status cli_open_session(cli_call *call, const char *path, cli_session *session);

isonn_status cli_load_model(cli_call *call, const char *path, cli_session *session);
isonn_program_options cli_chosen_program_options(const cli_call *call);
isonn_status cli_compile_model(cli_call *call, const isonn_program_options *options,
                               cli_session *session);

/* Gives each input its file from arguments that are FILE, in graph order, or NAME=FILE. An input
 * without one gets NULL. */
isonn_status cli_assign_files(cli_call *call, const cli_session *session, char *const *arguments,
                              size_t count, const char ***paths);
/* Refuses a NULL among them. */
isonn_status cli_require_files(const cli_session *session, const char *const *paths);

/* Sets the input's shape, and copies the array in. */
isonn_status cli_feed(const cli_session *session, size_t index, const cli_array *array);
/* Replaces the array with a copy of an output of the latest run. */
isonn_status cli_fetch(const cli_session *session, size_t index, cli_array *array);

#endif
