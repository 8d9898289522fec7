/* ONNX models. docs/onnx.md says what is accepted. */
#ifndef ISN_FORMATS_ONNX_ONNX_H
#define ISN_FORMATS_ONNX_ONNX_H

#include "formats/source.h"

bool isn_onnx_recognizes(const isn_source *source);
isonn_status isn_onnx_import(const isn_source *source, isn_module *module);

#endif
