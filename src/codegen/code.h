/* What compiling makes, and the stages that print it. */
#ifndef ISN_CODEGEN_CODE_H
#define ISN_CODEGEN_CODE_H

#include "codegen/unit.h"
#include "isonn/compile.h"

#define ISN_LONGEST_CODE_NAME 32
#define ISN_ARENA_ALIGNMENT 16
#define ISN_STEP_BYTES 40 /* an isn_step on a 32-bit core */

typedef enum isn_code_file {
    ISN_HEADER_FILE,
    ISN_SOURCE_FILE,
    ISN_WEIGHTS_FILE,
    ISN_CODE_FILES
} isn_code_file;

/* What the self-test expects of one output. */
typedef struct isn_expectation {
    size_t array;
    float tolerance;
} isn_expectation;

struct isonn_code {
    isonn_model *model;
    isn_unit unit;
    char name[ISN_LONGEST_CODE_NAME + 1], macro[ISN_LONGEST_CODE_NAME + 1];
    size_t scratch_bytes, arena_bytes, constant_bytes;
    isonn_layout *layouts;         /* of the inputs */
    isn_expectation *expectations; /* NULL without a self-test */
    int test_runs;
    isn_text texts[ISN_CODE_FILES], report;
    isn_text audio_header, audio_source; /* for the ends of those files */
    isn_token names[ISN_CODE_FILES];
    const char *file_names[ISN_CODE_FILES], *file_texts[ISN_CODE_FILES];
};

/* One row of the report. */
typedef struct isn_layer_report {
    const isn_node *node; /* NULL for the copying of outputs */
    size_t calls, ram_bytes, flash_bytes;
} isn_layer_report;

/* One for each layer, or NULL. */
isn_layer_report *isn_report_layers(isn_unit *unit);
/* The operator's name in its file, and the best name that the node has. */
const char *isn_operator_name(const isn_node *node);
const char *isn_node_name(const isn_node *node);

isonn_status isn_check_code_name(const char *name);

/* Runs the model on the self-test's inputs, and adds its outputs to the constants. */
isonn_status isn_prepare_self_test(isonn_code *code, const isonn_program_options *options);

isonn_status isn_print_audio(isonn_code *code, const isonn_audio_options *options);

/* Each leaves a failure in its text, or in the unit. */
void isn_print_header(isonn_code *code);
void isn_print_source(isonn_code *code);
void isn_print_weights(isonn_code *code);
void isn_print_report(isonn_code *code);

/* The comment that begins each file. */
void isn_print_banner(const isonn_code *code, isn_text *text, const char *what);
/* Prints a pattern in which $ stands for the name, and @ for the name in capitals. */
void isn_print_named(const isonn_code *code, isn_text *text, const char *pattern);
const char *isn_c_type(isonn_type type);

#endif
