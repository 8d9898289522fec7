#include "formats/nnpackage/manifest.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/library.h"

#if __has_include(<cjson/cJSON.h>)
#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BYTES = 1 << 18,
    MAX_MODELS = 1024
};

typedef struct reader {
    __typeof__(cJSON_ParseWithLength) *cJSON_ParseWithLength;
    __typeof__(cJSON_GetObjectItem) *cJSON_GetObjectItem;
    __typeof__(cJSON_Delete) *cJSON_Delete;
    isn_region *region;
    isn_manifest *manifest;
} reader;

/* The first item of a list, which may be absent. */
static isonn_status read_list(const reader *r, const cJSON *object, const char *key,
                              const cJSON **first) {
    const cJSON *list = r->cJSON_GetObjectItem(object, key);
    ISN_REQUIRE_VALID(!list || list->type == cJSON_Array, "\"%s\" must be a list", key);
    *first = list ? list->child : NULL;
    return ISONN_OK;
}

/* "model:subgraph:position" */
static isonn_status read_port(const reader *r, const cJSON *item, isn_port *port) {
    ISN_REQUIRE_VALID(item && item->valuestring, "an address must be text, such as \"0:0:0\"");
    unsigned long numbers[3];
    const char *text = item->valuestring;
    for (size_t i = 0; i < ISN_COUNT_OF(numbers); i++) {
        char *end;
        numbers[i] = strtoul(text, &end, 10);
        ISN_REQUIRE_VALID(end != text && *end == (i + 1 < ISN_COUNT_OF(numbers) ? ':' : '\0'),
                          "\"%s\" is not an address, such as \"0:0:0\"", item->valuestring);
        text = end + 1;
    }
    ISN_REQUIRE_VALID(numbers[0] < r->manifest->model_count,
                      "\"%s\" names a model that is not listed", item->valuestring);
    ISN_REQUIRE_SUPPORTED(numbers[1] == 0, "\"%s\" names a subgraph other than the main one",
                          item->valuestring);
    *port = (isn_port){numbers[0], numbers[2]};
    return ISONN_OK;
}

static isonn_status read_ports(const reader *r, const cJSON *root, const char *key,
                               isn_port **ports, size_t *count) {
    const cJSON *item;
    ISN_TRY(read_list(r, root, key, &item));
    for (; item; item = item->next) {
        *ports = isn_region_grow(r->region, *ports, *count, sizeof **ports);
        if (!*ports)
            return ISONN_ERROR_MEMORY;
        ISN_TRY(read_port(r, item, &(*ports)[(*count)++]));
    }
    return ISONN_OK;
}

static isonn_status read_connections(const reader *r, const cJSON *item) {
    isn_manifest *manifest = r->manifest;
    isn_connection connection;
    const cJSON *target;
    ISN_TRY(read_port(r, r->cJSON_GetObjectItem(item, "from"), &connection.from));
    ISN_TRY(read_list(r, item, "to", &target));
    for (; target; target = target->next) {
        ISN_TRY(read_port(r, target, &connection.to));
        manifest->connections = isn_region_grow(r->region, manifest->connections,
                                                manifest->connection_count, sizeof connection);
        if (!manifest->connections)
            return ISONN_ERROR_MEMORY;
        manifest->connections[manifest->connection_count++] = connection;
    }
    return ISONN_OK;
}

static isonn_status read_models(const reader *r, const cJSON *root) {
    isn_manifest *manifest = r->manifest;
    const cJSON *item;
    ISN_TRY(read_list(r, root, "models", &item));
    ISN_REQUIRE_VALID(item, "lists no \"models\"");
    for (; item; item = item->next) {
        ISN_REQUIRE_VALID(item->valuestring, "\"models\" must list file names");
        ISN_REQUIRE(manifest->model_count < MAX_MODELS, ISONN_ERROR_LIMIT,
                    "is past the limit of %d models", MAX_MODELS);
        const char *name =
            isn_region_string(r->region, item->valuestring, strlen(item->valuestring));
        manifest->models =
            isn_region_grow(r->region, manifest->models, manifest->model_count, sizeof name);
        if (!name || !manifest->models)
            return ISONN_ERROR_MEMORY;
        manifest->models[manifest->model_count++] = name;
    }
    return ISONN_OK;
}

static isonn_status read_manifest(const reader *r, const cJSON *root) {
    isn_manifest *manifest = r->manifest;
    ISN_REQUIRE_VALID(root && root->type == cJSON_Object, "is not a JSON object");
    ISN_TRY(read_models(r, root));
    ISN_TRY(read_ports(r, root, "pkg-inputs", &manifest->inputs, &manifest->input_count));
    ISN_TRY(read_ports(r, root, "pkg-outputs", &manifest->outputs, &manifest->output_count));
    const cJSON *item;
    ISN_TRY(read_list(r, root, "model-connect", &item));
    for (; item; item = item->next)
        ISN_TRY(read_connections(r, item));
    return ISONN_OK;
}

isonn_status isn_manifest_parse(const isn_source *text, isn_region *region,
                                isn_manifest *manifest) {
    static const isn_symbol symbols[] = {ISN_SYMBOL(reader, cJSON_ParseWithLength),
                                         ISN_SYMBOL(reader, cJSON_GetObjectItem),
                                         ISN_SYMBOL(reader, cJSON_Delete)};
    ISN_REQUIRE(text->size <= MAX_BYTES, ISONN_ERROR_LIMIT, "is past the limit of %d bytes",
                MAX_BYTES);
    /* Old versions of cJSON read a byte past text that is not terminated. */
    const char *terminated =
        isn_region_string(region, text->size ? (const char *)text->data : "", text->size);
    if (!terminated)
        return ISONN_ERROR_MEMORY;
    *manifest = (isn_manifest){0};
    reader r = {.region = region, .manifest = manifest};
    isn_library *library;
    if (isn_library_open("libcjson.so.1", symbols, ISN_COUNT_OF(symbols), &r,
                         ISONN_ERROR_UNSUPPORTED, &library) != ISONN_OK)
        return ISN_FAIL_AT(ISONN_ERROR_UNSUPPORTED, "reading it needs cJSON");
    cJSON *root = r.cJSON_ParseWithLength(terminated, text->size + 1);
    const isonn_status status = read_manifest(&r, root);
    r.cJSON_Delete(root);
    isn_library_close(library);
    return status;
}
#else
isonn_status isn_manifest_parse(const isn_source *text, isn_region *region,
                                isn_manifest *manifest) {
    (void)text, (void)region, (void)manifest;
    return ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "this build of isonn lacks cJSON, and cannot read it");
}
#endif
