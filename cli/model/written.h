/* What the commands that write a .tflite file share. */
#ifndef CLI_MODEL_WRITTEN_H
#define CLI_MODEL_WRITTEN_H

#include "cli/frame/json.h"
#include "cli/model/session.h"
#include "isonn/quantize.h"

/* --output, which is required. */
extern const cli_option cli_tflite_options[];

typedef struct cli_written {
    isonn_tflite_info info;
    isonn_model *model; /* the file, read back */
    size_t source_bytes;
} cli_written;

/* Loads the model that is the call's operand, unless --output names it or another format. */
isonn_status cli_load_source(cli_call *call, cli_session *source);

/* Gives `tflite` to the call, and stages it as the --output file. */
isonn_status cli_write_tflite(cli_call *call, const cli_session *source, isonn_tflite *tflite,
                              cli_written *written);

/* The file's size, inputs and outputs: as lines, or as members of an open object. */
void cli_print_written(const cli_call *call, const cli_written *written);
void cli_json_written(cli_json *json, const cli_call *call, const cli_written *written);

#endif
