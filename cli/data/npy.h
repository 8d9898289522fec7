/* numpy's .npy files: versions 1 to 3, in either byte order, in C or Fortran order. */
#ifndef CLI_DATA_NPY_H
#define CLI_DATA_NPY_H

#include "cli/data/array.h"

#include <stdio.h>

/* The type that stands in a file for one that numpy lacks: int8, uint8 or float32. */
isonn_type cli_npy_type(isonn_type type);

bool cli_is_npy(const isn_mapping *file);

/* For an array whose `mapping` alone is set. A file as numpy usually saves it stays mapped, and
 * takes no heap. Messages leave the name to the caller. */
isonn_status cli_parse_npy(cli_array *array);

isonn_status cli_write_npy(cli_call *call, const char *path, const cli_array *array);

/* The two parts of a file, for writing it piece by piece. */
void cli_write_npy_header(FILE *stream, isonn_type type, const int64_t *shape, int rank);
void cli_write_npy_values(FILE *stream, const cli_array *array);

#endif
