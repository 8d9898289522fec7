/* All of the library's heap memory comes from here. A NULL allocator means the C library's. */
#ifndef ISN_BASE_MEMORY_H
#define ISN_BASE_MEMORY_H

#include "isonn/types.h"

#include <stdbool.h>

/* Tensors and packed weights start on a cache line. */
#define ISN_ALIGNMENT 64

/* Each returns NULL, with the message set, when memory runs out or the size overflows. A size of
 * 0 gives a valid pointer. */
void *isn_allocate(const isonn_allocator *allocator, size_t size); /* aligned to ISN_ALIGNMENT */
void *isn_allocate_zeroed(const isonn_allocator *allocator, size_t count, size_t size);
void isn_release(const isonn_allocator *allocator, void *memory);

/* Many allocations with one lifetime. Zero it and set `allocator` to begin. Not thread-safe. */
typedef struct isn_region {
    const isonn_allocator *allocator;
    bool may_grow_large; /* past a megabyte, take blocks of huge pages from the system */
    struct isn_region_block *blocks;
    unsigned char *next;
    size_t remaining;
    size_t bytes; /* taken from the allocator so far */
} isn_region;

/* Zeroed, and aligned to 16. */
void *isn_region_array(isn_region *region, size_t count, size_t size);
/* Not zeroed, and aligned to ISN_ALIGNMENT. */
void *isn_region_buffer(isn_region *region, size_t size);
void *isn_region_copy(isn_region *region, const void *data, size_t size);
/* A terminated copy of `length` bytes. */
char *isn_region_string(isn_region *region, const char *text, size_t length);
/* Makes room for one more item in an array that only this function has grown. Returns the array,
 * perhaps moved, or NULL. */
void *isn_region_grow(isn_region *region, void *array, size_t count, size_t size);
/* Frees everything, and leaves the region ready for use. */
void isn_region_clear(isn_region *region);

#define ISN_REGION_NEW(region, type, count) ((type *)isn_region_array(region, count, sizeof(type)))

#endif
