#include "formats/source.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/file.h"
#include "formats/nnpackage/nnpackage.h"
#include "formats/onnx/onnx.h"
#include "formats/tflite/tflite.h"

/* A format without a mark of its own goes last. */
static const isn_format formats[] = {
    {"tflite", isn_tflite_recognizes, isn_tflite_import},
    {"nnpackage", isn_nnpackage_recognizes, isn_nnpackage_import},
    {"onnx", isn_onnx_recognizes, isn_onnx_import},
};

isonn_status isn_import(const isn_source *source, isn_module *module) {
    ISN_REQUIRE_VALID(source->size > 0, "the file is empty");
    for (size_t i = 0; i < ISN_COUNT_OF(formats); i++) {
        if (formats[i].recognizes(source)) {
            module->format = formats[i].name;
            return formats[i].import(source, module);
        }
    }
    return ISN_FAIL(ISONN_ERROR_MODEL, "not a TensorFlow Lite, circle, nnpackage or ONNX model");
}

isonn_status isn_import_path(const char *path, isn_module *module) {
    if (isn_is_folder(path))
        return isn_nnpackage_import(&(isn_source){.path = path}, module);
    isn_mapping mapping;
    ISN_TRY(isn_map_file(path, &mapping));
    ISN_TRY(isn_module_add_mapping(module, mapping));
    return isn_import(&(isn_source){mapping.data, mapping.size, path}, module);
}
