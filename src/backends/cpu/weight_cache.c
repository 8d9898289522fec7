#include "backends/cpu/weight_cache.h"

#include "base/checked.h"
#include "base/hash.h"

#include <string.h>

enum {
    FIRST_BUCKET_COUNT = 64
};

typedef struct isn_weight_entry {
    struct isn_weight_entry *next;
    uint64_t hash;
    const void *value;
    size_t key_size;
    unsigned char key[];
} entry;

const void *isn_weight_cache_find(const isn_weight_cache *cache, const void *key, size_t key_size) {
    if (cache->entry_count == 0)
        return NULL;
    const uint64_t hash = isn_hash(ISN_HASH_START, key, key_size);
    for (const entry *at = cache->buckets[hash % cache->bucket_count]; at; at = at->next)
        if (at->key_size == key_size && memcmp(at->key, key, key_size) == 0)
            return at->value;
    return NULL;
}

static void link_entry(entry **buckets, size_t count, entry *item) {
    item->next = buckets[item->hash % count];
    buckets[item->hash % count] = item;
}

static isonn_status grow(isn_weight_cache *cache) {
    const size_t count = ISN_MAX(2 * cache->bucket_count, FIRST_BUCKET_COUNT) + 1;
    entry **buckets = ISN_REGION_NEW(&cache->region, entry *, count);
    if (!buckets)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < cache->bucket_count; i++) {
        for (entry *item = cache->buckets[i], *next; item; item = next) {
            next = item->next;
            link_entry(buckets, count, item);
        }
    }
    cache->buckets = buckets;
    cache->bucket_count = count;
    return ISONN_OK;
}

isonn_status isn_weight_cache_add(isn_weight_cache *cache, const void *key, size_t key_size,
                                  const void *value) {
    entry *item = isn_region_array(&cache->region, 1, sizeof *item + key_size);
    if (!item || (cache->entry_count == cache->bucket_count && grow(cache) != ISONN_OK))
        return ISONN_ERROR_MEMORY;
    item->hash = isn_hash(ISN_HASH_START, key, key_size);
    item->value = value;
    item->key_size = key_size;
    memcpy(item->key, key, key_size);
    link_entry(cache->buckets, cache->bucket_count, item);
    cache->entry_count++;
    return ISONN_OK;
}
