/* The disk cache of compiled kernels and tuning choices: one file for each entry, written whole or
 * not at all. An entry that is missing, damaged or unwritable only costs the time to redo it. */
#ifndef ISN_BACKENDS_OPENCL_CACHE_H
#define ISN_BACKENDS_OPENCL_CACHE_H

#include "base/file.h"
#include "base/mapping.h"

#include <stdbool.h>

typedef struct isn_cl_cache {
    char folder[ISN_PATH_CAPACITY]; /* empty: there is no cache */
} isn_cl_cache;

/* Uses the folder opencl/ in the first of these that is set: $ISONN_CACHE_DIR,
 * $XDG_CACHE_HOME/isonn and $HOME/.cache/isonn. ISONN_CACHE_DIR=none turns the cache off. */
void isn_cl_cache_locate(isn_cl_cache *cache);

/* `key` is text that names everything the value depends on, and `kind` ends the file's name. After
 * a hit the value lies in `mapping`, which the caller unmaps. */
bool isn_cl_cache_read(const isn_cl_cache *cache, const char *kind, const char *key,
                       isn_mapping *mapping, isn_bytes *value);
void isn_cl_cache_write(const isn_cl_cache *cache, const char *kind, const char *key,
                        isn_bytes value);

#endif
