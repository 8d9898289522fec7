#include "formats/nnpackage/archive.h"

#include "base/error.h"
#include "base/file.h"
#include "base/library.h"
#include "base/path.h"

#include <stdio.h>
#include <string.h>

#define LEAVES_PACKAGE "lies outside the package"

static isonn_status join(char path[ISN_PATH_CAPACITY], const char *top, size_t length,
                         const char *separator, const char *name) {
    const int needed =
        snprintf(path, ISN_PATH_CAPACITY, "%.*s%s%s", (int)length, top, separator, name);
    ISN_REQUIRE(needed < ISN_PATH_CAPACITY, ISONN_ERROR_LIMIT, "the path is too long");
    return ISONN_OK;
}

static isonn_status read_from_folder(const char *folder, const char *name, isn_module *module,
                                     isn_source *file) {
    char path[ISN_PATH_CAPACITY];
    isn_mapping mapping;
    ISN_TRY(join(path, folder, strlen(folder), "/", name));
    char *real_folder, *real_path;
    ISN_TRY(isn_real_path(&module->region, folder, &real_folder));
    ISN_TRY(isn_real_path(&module->region, path, &real_path));
    ISN_REQUIRE_VALID(isn_path_is_inside(real_path, real_folder),
                      "is a link to what " LEAVES_PACKAGE);
    ISN_TRY(isn_module_add_file(module, real_path, &mapping));
    *file = (isn_source){mapping.data, mapping.size};
    return ISONN_OK;
}

#if __has_include(<zip.h>)
#include <zip.h>

#define MAX_ENTRY_BYTES INT32_MAX
/* clang-format off */
#define FUNCTIONS(X) \
    X(zip_source_buffer_create) \
    X(zip_source_free) \
    X(zip_open_from_source) \
    X(zip_discard) \
    X(zip_get_num_entries) \
    X(zip_get_name) \
    X(zip_stat) \
    X(zip_fopen) \
    X(zip_fread) \
    X(zip_fclose) \
    X(zip_strerror)
/* clang-format on */

typedef struct libzip {
#define MEMBER(function) __typeof__(function) *(function);
    FUNCTIONS(MEMBER)
} libzip;

/* The manifest's entry, whose name may start with the folder that was zipped. */
static const char *find_manifest(const libzip *lib, zip_t *zip) {
    const size_t tail = strlen(ISN_MANIFEST_PATH);
    const char *shortest = NULL;
    for (zip_int64_t i = 0; i < lib->zip_get_num_entries(zip, 0); i++) {
        const char *name = lib->zip_get_name(zip, (zip_uint64_t)i, 0);
        const size_t length = name ? strlen(name) : 0;
        if (length >= tail && strcmp(name + length - tail, ISN_MANIFEST_PATH) == 0 &&
            (length == tail || name[length - tail - 1] == '/') &&
            (!shortest || length < strlen(shortest)))
            shortest = name;
    }
    return shortest;
}

static isonn_status extract(const libzip *lib, zip_t *zip, const char *name, isn_module *module,
                            isn_source *file) {
    const char *manifest = find_manifest(lib, zip);
    ISN_REQUIRE_VALID(manifest || strcmp(name, ISN_MANIFEST_PATH) != 0,
                      "the zip has none, so it is not an nnpackage");
    manifest = manifest ? manifest : ISN_MANIFEST_PATH; /* any other zip is read from its top */
    char path[ISN_PATH_CAPACITY];
    ISN_TRY(join(path, manifest, strlen(manifest) - strlen(ISN_MANIFEST_PATH), "", name));
    zip_stat_t entry;
    ISN_REQUIRE_VALID(lib->zip_stat(zip, path, 0, &entry) == 0, "%s", lib->zip_strerror(zip));
    ISN_REQUIRE(entry.size < MAX_ENTRY_BYTES, ISONN_ERROR_LIMIT,
                "is past the limit of 2 GB for a zip: unpack the package");
    /* Asking for one byte more reaches the end, where the checksum is compared. */
    unsigned char *data = isn_region_buffer(&module->region, (size_t)entry.size + 1);
    if (!data)
        return ISONN_ERROR_MEMORY;
    zip_file_t *stream = lib->zip_fopen(zip, path, 0);
    ISN_REQUIRE_VALID(stream, "%s", lib->zip_strerror(zip));
    const bool is_whole = lib->zip_fread(stream, data, entry.size) == (zip_int64_t)entry.size &&
                          lib->zip_fread(stream, data + entry.size, 1) == 0;
    lib->zip_fclose(stream);
    ISN_REQUIRE_VALID(is_whole, "is damaged in the zip");
    *file = (isn_source){data, (size_t)entry.size};
    return ISONN_OK;
}

static isonn_status open_and_extract(const libzip *lib, const isn_source *package, const char *name,
                                     isn_module *module, isn_source *file) {
    zip_source_t *bytes = lib->zip_source_buffer_create(package->data, package->size, 0, NULL);
    if (!bytes)
        return ISN_OUT_OF_MEMORY();
    zip_t *zip = lib->zip_open_from_source(bytes, ZIP_RDONLY, NULL);
    if (!zip) {
        lib->zip_source_free(bytes);
        return ISN_FAIL(ISONN_ERROR_MODEL, "the zip is cut short or damaged");
    }
    const isonn_status status = extract(lib, zip, name, module, file);
    lib->zip_discard(zip);
    return status;
}

static isonn_status read_from_zip(const isn_source *package, const char *name, isn_module *module,
                                  isn_source *file) {
#define SYMBOL(function) ISN_SYMBOL(libzip, function),
    static const isn_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    const size_t count = sizeof symbols / sizeof *symbols;
    libzip lib;
    isn_library *library;
    /* Distributions give the same interface either number. */
    if (isn_library_open("libzip.so.5", symbols, count, &lib, ISONN_ERROR_UNSUPPORTED, &library) &&
        isn_library_open("libzip.so.4", symbols, count, &lib, ISONN_ERROR_UNSUPPORTED, &library))
        return ISN_FAIL_AT(ISONN_ERROR_UNSUPPORTED, "reading a zip needs libzip");
    const isonn_status status = open_and_extract(&lib, package, name, module, file);
    isn_library_close(library);
    return status;
}
#else
static isonn_status read_from_zip(const isn_source *package, const char *name, isn_module *module,
                                  isn_source *file) {
    (void)package, (void)name, (void)module, (void)file;
    return ISN_FAIL(ISONN_ERROR_UNSUPPORTED,
                    "this build of isonn lacks libzip: unpack the package");
}
#endif

static bool leaves_package(const char *name) {
    for (const char *dots = strstr(name, ".."); dots; dots = strstr(dots + 1, ".."))
        if ((dots == name || dots[-1] == '/') && (dots[2] == '/' || dots[2] == '\0'))
            return true;
    return name[0] == '/';
}

isonn_status isn_archive_read(const isn_source *package, const char *name, isn_module *module,
                              isn_source *file) {
    ISN_REQUIRE_VALID(!leaves_package(name), LEAVES_PACKAGE);
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    return package->data ? read_from_zip(package, name, module, file)
                         : read_from_folder(package->path, name, module, file);
}
