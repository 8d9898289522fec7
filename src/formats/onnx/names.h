/* A hash table from the file's names to pointers. Zero it to begin. */
#ifndef ISN_FORMATS_ONNX_NAMES_H
#define ISN_FORMATS_ONNX_NAMES_H

#include "base/memory.h"
#include "formats/onnx/protobuf.h"

typedef struct isn_names {
    struct isn_name_entry *entries;
    size_t count, capacity;
} isn_names;

/* NULL if the name is not there. */
void *isn_names_find(const isn_names *names, isn_bytes name);
/* Adds or replaces. The name is borrowed, and `value` is not NULL. */
isonn_status isn_names_set(isn_names *names, isn_region *region, isn_bytes name, void *value);

#endif
