#include "formats/onnx/names.h"

#include "base/hash.h"

enum {
    FIRST_CAPACITY = 8
};

typedef struct isn_name_entry {
    isn_bytes name;
    void *value;
} entry;

/* The name's entry, or the empty one where it belongs. The hash is seeded with the table's
 * address so that a file cannot choose names that collide. */
static entry *locate(const isn_names *names, isn_bytes name) {
    const uint64_t hash =
        isn_hash(ISN_HASH_START ^ (uintptr_t)names->entries, name.data, name.size);
    for (size_t i = (size_t)(hash ^ hash >> 32);; i++) {
        entry *found = &names->entries[i & (names->capacity - 1)];
        if (!found->value || isn_bytes_equal(found->name, name))
            return found;
    }
}

void *isn_names_find(const isn_names *names, isn_bytes name) {
    return names->count ? locate(names, name)->value : NULL;
}

static isonn_status grow(isn_names *names, isn_region *region) {
    isn_names larger = {.count = names->count,
                        .capacity = names->capacity ? 2 * names->capacity : FIRST_CAPACITY};
    larger.entries = ISN_REGION_NEW(region, entry, larger.capacity);
    if (!larger.entries)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->entries[i].value)
            *locate(&larger, names->entries[i].name) = names->entries[i];
    *names = larger;
    return ISONN_OK;
}

isonn_status isn_names_set(isn_names *names, isn_region *region, isn_bytes name, void *value) {
    if (2 * names->count >= names->capacity && grow(names, region) != ISONN_OK)
        return ISONN_ERROR_MEMORY;
    entry *place = locate(names, name);
    names->count += !place->value;
    *place = (entry){name, value};
    return ISONN_OK;
}
