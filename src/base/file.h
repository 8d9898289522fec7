/* Writing files. Messages give the cause, and leave the file's name to the caller. */
#ifndef ISN_BASE_FILE_H
#define ISN_BASE_FILE_H

#include "isonn/types.h"

#include <stdbool.h>

#define ISN_PATH_CAPACITY 4096

typedef struct isn_bytes {
    const void *data;
    size_t size;
} isn_bytes;

/* Writes the pieces, in order, to a new file beside `path`, which then takes its place. Readers see
 * the old file or the new one, whole. */
isonn_status isn_write_file(const char *path, const isn_bytes *pieces, size_t count);

bool isn_is_folder(const char *path);

/* Makes the folder and any missing parents. */
isonn_status isn_make_folder(const char *path);

/* The variable's value; NULL if it is unset or empty, or if the program runs with raised rights. */
const char *isn_environment(const char *name);

#endif
