/* Memory that a descriptor stands for, shared with other processes or devices. */
#ifndef ISN_BASE_SHARED_MEMORY_H
#define ISN_BASE_SHARED_MEMORY_H

#include "isonn/types.h"

#include <stdbool.h>

typedef struct isn_shared_memory {
    unsigned char *data; /* NULL: nothing is mapped */
    size_t size, page_offset;
    bool is_writable, is_dma;
    int descriptor;  /* duplicated, for as long as it is mapped */
    uint64_t offset; /* of `data` in it */
    uint64_t device, inode;
} isn_shared_memory;

/* A `size` of 0 maps to the end. The descriptor may be closed afterwards. */
isonn_status isn_shared_memory_map(int descriptor, uint64_t offset, size_t size, bool is_writable,
                                   isn_shared_memory *memory);
void isn_shared_memory_unmap(isn_shared_memory *memory);

/* Whether the first bytes of the two mappings may be the same memory, at different addresses. */
bool isn_shared_memory_overlaps(const isn_shared_memory *a, size_t a_bytes,
                                const isn_shared_memory *b, size_t b_bytes);

/* The processor's use of a DMA-BUF lies between these. For other memory they do nothing. */
isonn_status isn_shared_memory_begin(const isn_shared_memory *memory);
isonn_status isn_shared_memory_end(const isn_shared_memory *memory);

#endif
