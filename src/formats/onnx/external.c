/* Tensors that are stored in other files. A model may name only files in its own folder. */
#include "base/error.h"
#include "base/path.h"
#include "formats/onnx/tensor.h"

#include <inttypes.h>
#include <string.h>

#define LEAVES_FOLDER "lies outside the model's folder"

/* Up to and with the last slash. */
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* `location` beside the model. Windows separates folders with backslashes. */
static char *beside_model(isn_onnx_importer *importer, isn_bytes location) {
    const size_t folder = folder_length(importer->path);
    char *path = isn_region_array(&importer->region, folder + location.size + 1, 1);
    if (!path)
        return NULL;
    memcpy(path, importer->path, folder);
    for (size_t i = 0; i < location.size; i++)
        path[folder + i] = (char)(location.data[i] == '\\' ? '/' : location.data[i]);
    return path;
}

static bool climbs_or_is_absolute(const char *location) {
    for (const char *part = location; *part; part += strspn(part, "/")) {
        const size_t length = strcspn(part, "/");
        if (length == 0 || (length == 2 && part[0] == '.' && part[1] == '.'))
            return true;
        part += length;
    }
    return false;
}

/* Links may lead into the folder that the model was named in, or the one where it really is: a
 * download cache links both files to one store. */
static isonn_status check_confined(isn_onnx_importer *importer, const char *real) {
    const char *here = beside_model(importer, isn_bytes_of("."));
    char *folder, *model;
    if (!here)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(isn_real_path(&importer->region, here, &folder));
    ISN_TRY(isn_real_path(&importer->region, importer->path, &model));
    ISN_REQUIRE_VALID(isn_path_is_inside(real, folder) ||
                          strncmp(real, model, folder_length(model)) == 0,
                      LEAVES_FOLDER);
    return ISONN_OK;
}

static isonn_status map_file(isn_onnx_importer *importer, isn_bytes location, isn_bytes **file) {
    ISN_REQUIRE_SUPPORTED(importer->path, "cannot be found for a model that is loaded from memory");
    ISN_REQUIRE_VALID(location.size > 0 && !memchr(location.data, 0, location.size),
                      "is not a file's name");
    const char *path = beside_model(importer, location);
    *file = ISN_REGION_NEW(&importer->region, isn_bytes, 1);
    if (!path || !*file)
        return ISONN_ERROR_MEMORY;
    ISN_REQUIRE_VALID(!climbs_or_is_absolute(path + folder_length(importer->path)), LEAVES_FOLDER);
    char *real;
    ISN_TRY(isn_real_path(&importer->region, path, &real));
    ISN_TRY(check_confined(importer, real));
    isn_mapping mapping;
    ISN_TRY(isn_module_add_file(importer->module, real, &mapping));
    **file = (isn_bytes){mapping.data, mapping.size};
    return isn_names_set(&importer->external_files, &importer->region, location, *file);
}

/* Leaves *value as it is if the text is empty. */
static isonn_status parse_count(isn_bytes text, const char *key, uint64_t *value) {
    for (size_t i = 0; i < text.size; i++) {
        const uint64_t before = i ? *value : 0;
        const unsigned digit = (unsigned)text.data[i] - '0';
        ISN_REQUIRE_VALID(digit <= 9 && before < INT64_MAX / 10,
                          "its %s \"%.*s\" is not a number of bytes", key, ISN_BYTES_TEXT(text));
        *value = before * 10 + digit;
    }
    return ISONN_OK;
}

static isonn_status find_data(isn_onnx_importer *importer, const isn_onnx_external *external,
                              size_t expected_size, isn_bytes *data) {
    isn_bytes *file = isn_names_find(&importer->external_files, external->location);
    if (!file)
        ISN_TRY(map_file(importer, external->location, &file));
    uint64_t offset = 0, length = expected_size;
    ISN_TRY(parse_count(external->offset, "offset", &offset));
    ISN_TRY(parse_count(external->length, "length", &length));
    ISN_REQUIRE_VALID(offset <= file->size && length <= file->size - offset,
                      "is cut short: a tensor passes the end of its %zu bytes", file->size);
    *data = (isn_bytes){length ? file->data + offset : NULL, (size_t)length};
    return ISONN_OK;
}

isonn_status isn_onnx_external_data(isn_onnx_importer *importer, const isn_onnx_external *external,
                                    size_t expected_size, isn_bytes *data) {
    const isonn_status status = find_data(importer, external, expected_size, data);
    return status == ISONN_OK ? status
                              : ISN_FAIL_AT(status, "external data file \"%.*s\"",
                                            ISN_BYTES_TEXT(external->location));
}
