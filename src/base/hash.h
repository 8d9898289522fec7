/* FNV-1a: for tables, cache keys and spotting damage. It resists no attacker. */
#ifndef ISN_BASE_HASH_H
#define ISN_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define ISN_HASH_START UINT64_C(0xcbf29ce484222325)

/* Continues `hash` over more bytes. */
static inline uint64_t isn_hash(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif
