/* A model, a program and an execution, which a call owns and drives with arrays. */
#ifndef CLI_MODEL_SESSION_H
#define CLI_MODEL_SESSION_H

#include "cli/data/input.h"
#include "ir/module.h"

/* --signature and --shape; and --backend, --threads and the like. */
extern const cli_option cli_model_options[], cli_program_options[];

typedef struct cli_session {
    const char *path;
    isonn_model *model;
    isonn_program *program;
    isonn_execution *execution;
    const char *signature; /* or NULL */
    size_t graph;          /* the signature's, or the main one */
    size_t input_count, output_count;
    cli_input *inputs;          /* as the model declares them, or as --shape says */
    isonn_tensor_info *outputs; /* as the model declares them */
    isonn_shape *shapes;        /* of the inputs, if --shape gave any; else NULL */
} cli_session;

/* The three steps below in one, with the options that the user gave. */
isonn_status cli_open_session(cli_call *call, const char *path, cli_session *session);

isonn_status cli_load_model(cli_call *call, const char *path, cli_session *session);
isonn_program_options cli_chosen_program_options(cli_call *call);
isonn_status cli_compile_model(cli_call *call, const isonn_program_options *options,
                               cli_session *session);

/* The second half of cli_load_model(), for a session that has its path and its model. */
isonn_status cli_describe_model(cli_call *call, cli_session *session);

/* The input that an argument NAME=... names, or input_count. Names and paths may both hold '='. */
size_t cli_find_named_input(const cli_session *session, const char *argument, const char **rest);
isonn_status cli_refuse_input_name(const cli_session *session, const char *argument);

/* The output that --output names, by name or number; 0 without it. */
isonn_status cli_choose_output(const cli_call *call, const cli_session *session, size_t *index);
/* The length of the axis that holds an output's scores. Any other is a batch. */
isonn_status cli_count_classes(const cli_session *session, size_t index, const cli_array *output,
                               size_t *count);

/* Sets the input's shape, and copies the array in. */
isonn_status cli_feed(const cli_session *session, size_t index, const cli_array *array);
/* Replaces the array with a copy of an output of the latest run. */
isonn_status cli_fetch(const cli_session *session, size_t index, cli_array *array);

#endif
