/* Reads a file as the value of one of a model's inputs: an .npy, raw bytes (.bin, .raw), a table
 * (.csv, .tsv, .txt), a picture or a sound. Messages name the file. */
#ifndef CLI_DATA_INPUT_H
#define CLI_DATA_INPUT_H

#include "cli/data/array.h"
#include "isonn/vision.h"

/* The options that decide how files become tensors. A command lists CLI_INPUT_OPTIONS. */
extern const cli_option cli_array_options[], cli_picture_options[], cli_sound_options[];
#define CLI_INPUT_OPTIONS cli_array_options, cli_picture_options, cli_sound_options

typedef struct cli_normalization {
    float mean[3], std[3];
} cli_normalization;

typedef struct cli_input {
    isonn_tensor_info info;
    cli_normalization normalization; /* for pictures, if the model says; else zeroed */
    bool was_calibrated_so;          /* then it holds for an 8-bit input too */
    bool takes_any_float;            /* a float input, as if --convert were given for floats */
} cli_input;

/* The array gets the input's type and quantization, and a shape that the input allows. For a
 * picture this also sets `map`, unless that is NULL. */
isonn_status cli_read_input(const cli_call *call, const char *path, const cli_input *input,
                            cli_array *array, isonn_frame_map *map);

/* Reads many values of the input, along one more leading axis. The array stays as the file has it,
 * so that a large one takes no memory; cli_take_entry() makes each entry fit. */
isonn_status cli_read_stack(const cli_call *call, const char *path, const cli_input *input,
                            cli_array *stack);
/* The entry may borrow from the stack. Messages leave the place to the caller. */
isonn_status cli_take_entry(const cli_call *call, const cli_array *stack, size_t index,
                            const cli_input *input, cli_array *entry);

/* An .npy or a table, as the file has it. */
isonn_status cli_read_numbers(const cli_call *call, const char *path, cli_array *array);

/* Whether the path ends in one of the extensions, such as "png|jpg", in any letter case. */
bool cli_has_extension(const char *path, const char *extensions);

#endif
