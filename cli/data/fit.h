/* Gives an array the shape and the type that an input takes. Messages go on from a file's name. */
#ifndef CLI_DATA_FIT_H
#define CLI_DATA_FIT_H

#include "cli/data/array.h"

/* For an array whose file states its shape: axes of length 1 are added or dropped at either end. */
isonn_status cli_fit_shape(const isonn_tensor_info *input, cli_array *array);

/* For values in C order: the input's shape, in which one free dimension takes what is left,
 * and a free batch beside it is 1. With `is_stack`, a new leading axis takes what is left.
 */
isonn_status cli_fit_count(const isonn_tensor_info *input, bool is_stack, cli_array *array);

/* Converts in place. With `are_real`, the values are quantized if the input is; else they are the
 * stored ones already. */
isonn_status cli_fit_type(const isonn_tensor_info *input, bool are_real, cli_array *array);

/* The input's shape, with 1 for each free dimension. */
isn_shape cli_smallest_shape(const isonn_tensor_info *input);

#endif
