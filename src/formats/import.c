#include "formats/source.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/file.h"
#include "formats/nnpackage/nnpackage.h"
#include "formats/onnx/onnx.h"
#include "formats/tflite/tflite.h"

/* A format without a mark of its own goes last. */
static const isn_format formats[] = {
#ifndef ISN_WITHOUT_TFLITE
    {"tflite", isn_tflite_recognizes, isn_tflite_import},
#else
    {"tflite", isn_tflite_recognizes},
#endif
#ifndef ISN_WITHOUT_NNPACKAGE
    {"nnpackage", isn_nnpackage_recognizes, isn_nnpackage_import},
#else
    {"nnpackage", isn_nnpackage_recognizes},
#endif
#ifndef ISN_WITHOUT_ONNX
    {"onnx", isn_onnx_recognizes, isn_onnx_import},
#endif
};

isonn_status isn_import(const isn_source *source, isn_module *module) {
    ISN_REQUIRE_VALID(source->size > 0, "the file is empty");
    for (size_t i = 0; i < ISN_COUNT_OF(formats); i++) {
        if (formats[i].recognizes(source)) {
            ISN_REQUIRE_SUPPORTED(formats[i].import, "this build was made without the %s format",
                                  formats[i].name);
            module->format = formats[i].name;
            return formats[i].import(source, module);
        }
    }
#ifndef ISN_WITHOUT_ONNX
    return ISN_FAIL(ISONN_ERROR_MODEL, "not a TensorFlow Lite, circle, nnpackage or ONNX model");
#else
    return ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "not a TensorFlow Lite, circle or nnpackage model, "
                                             "and this build was made without the onnx format");
#endif
}

isonn_status isn_import_path(const char *path, isn_module *module) {
#ifndef ISN_WITHOUT_NNPACKAGE
    if (isn_is_folder(path))
        return isn_nnpackage_import(&(isn_source){.path = path}, module);
#else
    ISN_REQUIRE_SUPPORTED(!isn_is_folder(path),
                          "is a folder, and this build was made without the nnpackage format");
#endif
    isn_mapping mapping;
    ISN_TRY(isn_module_add_file(module, path, &mapping));
    return isn_import(&(isn_source){mapping.data, mapping.size, path}, module);
}
