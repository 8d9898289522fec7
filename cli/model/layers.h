/* The named tensors that a run makes, one after another. */
#ifndef CLI_MODEL_LAYERS_H
#define CLI_MODEL_LAYERS_H

#include "cli/model/session.h"

typedef struct cli_layer {
    size_t node; /* the operator's place in the file */
    const char *op, *name;
    cli_array array;
} cli_layer;

/* The layer and its data last only during the call. */
typedef isonn_status cli_layer_taker(void *context, const cli_layer *layer);

/* Like cli_compile_model(), but fuses nothing, and has each run hand over its layers. */
isonn_status cli_compile_observed(cli_call *call, const isonn_program_options *options,
                                  cli_layer_taker *take, void *context, cli_session *session);

/* Compiles so that each run's layers are written to a folder, and listed in its index.json. */
typedef struct cli_dump cli_dump;
isonn_status cli_compile_dumping(cli_call *call, const char *folder, cli_session *session,
                                 cli_dump **dump);
isonn_status cli_dump_input(cli_dump *dump, const isonn_tensor_info *input, const cli_array *array);
void cli_dump_set_step(cli_dump *dump, size_t step);
void cli_dump_finish(cli_dump *dump);

#endif
