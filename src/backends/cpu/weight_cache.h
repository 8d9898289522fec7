/* Packed weights, kept by what they were made from, so that every shape of a program shares them.
 */
#ifndef ISN_BACKENDS_CPU_WEIGHT_CACHE_H
#define ISN_BACKENDS_CPU_WEIGHT_CACHE_H

#include "base/memory.h"

/* Zero it and set the region's allocator to begin; clear the region to end. */
typedef struct isn_weight_cache {
    isn_region region; /* also holds the weights */
    struct isn_weight_entry **buckets;
    size_t bucket_count, entry_count;
} isn_weight_cache;

/* Keys are compared as bytes, padding included. Returns NULL if there is no such key. */
const void *isn_weight_cache_find(const isn_weight_cache *cache, const void *key, size_t key_size);
/* Copies the key, and borrows the value. */
isonn_status isn_weight_cache_add(isn_weight_cache *cache, const void *key, size_t key_size,
                                  const void *value);

#endif
