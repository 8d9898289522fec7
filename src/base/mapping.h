/* Read-only files, mapped into memory. */
#ifndef ISN_BASE_MAPPING_H
#define ISN_BASE_MAPPING_H

#include "isonn/types.h"

#include <stdbool.h>

typedef struct isn_mapping {
    const unsigned char *data; /* NULL for an empty file */
    size_t size;
    size_t page_offset; /* how far `data` lies into its first page */
    bool is_copy;
} isn_mapping;

/* Messages give the cause, and leave the file's name to the caller. */
isonn_status isn_map_file(const char *path, isn_mapping *mapping);
/* The same with pages of its own, so that the file may then change. */
isonn_status isn_copy_file(const char *path, isn_mapping *mapping);
/* A `size` of 0 maps to the end. The descriptor may be closed afterwards. */
isonn_status isn_map_descriptor(int descriptor, uint64_t offset, size_t size, isn_mapping *mapping);
void isn_unmap(isn_mapping *mapping);

/* Drops from resident memory the pages of a range that has been read and is not needed again soon.
 * The bytes stay readable. A range outside the mapping is ignored. */
void isn_mapping_evict(const isn_mapping *mapping, const void *data, size_t size);

#endif
