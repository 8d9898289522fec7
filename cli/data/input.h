/* Reads a file as the value of one of a model's inputs. Messages name the file. */
#ifndef CLI_DATA_INPUT_H
#define CLI_DATA_INPUT_H

#include "cli/data/array.h"

/* The options that decide how files become tensors. */
extern const cli_option cli_input_options[];

/* The array gets the input's type and quantization, and a shape that the input allows. */
isonn_status cli_read_input(const cli_call *call, const char *path, const isonn_tensor_info *input,
                            cli_array *array);

/* Reads many values of the input, along one more leading axis. The array stays as the file has it,
 * so that a large one takes no memory; cli_take_entry() makes each entry fit. */
isonn_status cli_read_stack(const cli_call *call, const char *path, const isonn_tensor_info *input,
                            cli_array *stack);
/* The entry may borrow from the stack. Messages leave the place to the caller. */
isonn_status cli_take_entry(const cli_call *call, const cli_array *stack, size_t index,
                            const isonn_tensor_info *input, cli_array *entry);

#endif
