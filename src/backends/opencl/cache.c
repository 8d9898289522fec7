/* A file holds a line with the checksum of its value, a line with its key, and the value. */
#include "backends/opencl/cache.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CHECKSUM_LINE_LENGTH 17

void isn_cl_cache_locate(isn_cl_cache *cache) {
    static const struct {
        const char *variable, *below;
    } places[] = {{"ISONN_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/isonn"}, {"HOME", "/.cache/isonn"}};
    cache->folder[0] = '\0';
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *root = isn_environment(places[i].variable);
        if (!root)
            continue;
        if (strcmp(root, "none") == 0 ||
            snprintf(cache->folder, sizeof cache->folder, "%s%s/opencl", root, places[i].below) >=
                ISN_PATH_CAPACITY)
            cache->folder[0] = '\0';
        return;
    }
}

static bool find_path(const isn_cl_cache *cache, const char *kind, const char *key,
                      char path[ISN_PATH_CAPACITY]) {
    return cache->folder[0] &&
           snprintf(path, ISN_PATH_CAPACITY, "%s/%016" PRIx64 ".%s", cache->folder,
                    isn_hash(ISN_HASH_START, key, strlen(key)), kind) < ISN_PATH_CAPACITY;
}

static void format_checksum(isn_bytes value, char line[CHECKSUM_LINE_LENGTH + 1]) {
    (void)snprintf(line, CHECKSUM_LINE_LENGTH + 1, "%016" PRIx64 "\n",
                   isn_hash(ISN_HASH_START, value.data, value.size));
}

bool isn_cl_cache_read(const isn_cl_cache *cache, const char *kind, const char *key,
                       isn_mapping *mapping, isn_bytes *value) {
    char path[ISN_PATH_CAPACITY];
    if (!find_path(cache, kind, key, path) || isn_map_file(path, mapping) != ISONN_OK)
        return false;
    const size_t start = CHECKSUM_LINE_LENGTH + strlen(key) + 1;
    if (mapping->size > start && mapping->data[start - 1] == '\n' &&
        memcmp(mapping->data + CHECKSUM_LINE_LENGTH, key, strlen(key)) == 0) {
        char checksum[CHECKSUM_LINE_LENGTH + 1];
        *value = (isn_bytes){mapping->data + start, mapping->size - start};
        format_checksum(*value, checksum);
        if (memcmp(mapping->data, checksum, CHECKSUM_LINE_LENGTH) == 0)
            return true;
    }
    isn_unmap(mapping);
    return false;
}

void isn_cl_cache_write(const isn_cl_cache *cache, const char *kind, const char *key,
                        isn_bytes value) {
    char path[ISN_PATH_CAPACITY];
    if (!find_path(cache, kind, key, path) || isn_make_folder(cache->folder) != ISONN_OK)
        return;
    char checksum[CHECKSUM_LINE_LENGTH + 1];
    format_checksum(value, checksum);
    const isn_bytes pieces[] = {
        {checksum, CHECKSUM_LINE_LENGTH}, {key, strlen(key)}, {"\n", 1}, value};
    (void)isn_write_file(path, pieces, sizeof pieces / sizeof *pieces);
}
