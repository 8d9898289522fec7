#include "formats/source.h"
#include "runtime/model.h"

#include <stdio.h>

/* Hands over the model if the import went well, and otherwise releases it. */
static isonn_status finish(isonn_status status, isonn_model **model) {
    status = isn_model_report(*model, status == ISONN_OK ? isn_model_check(*model) : status);
    if (status != ISONN_OK) {
        isonn_model_release(*model);
        *model = NULL;
    }
    return status;
}

isonn_status isonn_model_load(const char *path, const isonn_model_options *options,
                              isonn_model **model) {
    ISN_REQUIRE_POINTER(model);
    *model = NULL;
    ISN_REQUIRE_POINTER(path);
    ISN_TRY(isn_model_create(options, path, model));
    return finish(isn_import_path(path, (*model)->module), model);
}

isonn_status isonn_model_load_memory(const void *data, size_t size,
                                     const isonn_model_options *options, isonn_model **model) {
    ISN_REQUIRE_POINTER(model);
    *model = NULL;
    ISN_REQUIRE_POINTER(data);
    ISN_TRY(isn_model_create(options, "model in memory", model));
    return finish(isn_import(&(isn_source){data, size, NULL}, (*model)->module), model);
}

static isonn_status import_descriptor(int descriptor, uint64_t offset, size_t size,
                                      isn_module *module) {
    isn_mapping mapping;
    ISN_TRY(isn_map_descriptor(descriptor, offset, size, &mapping));
    ISN_TRY(isn_module_add_mapping(module, mapping));
    return isn_import(&(isn_source){mapping.data, mapping.size, NULL}, module);
}

isonn_status isonn_model_load_descriptor(int descriptor, uint64_t offset, size_t size,
                                         const isonn_model_options *options, isonn_model **model) {
    ISN_REQUIRE_POINTER(model);
    char name[sizeof "descriptor -2147483648"];
    (void)snprintf(name, sizeof name, "descriptor %d", descriptor);
    ISN_TRY(isn_model_create(options, name, model));
    return finish(import_descriptor(descriptor, offset, size, (*model)->module), model);
}
