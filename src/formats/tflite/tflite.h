/* TensorFlow Lite's format, and circle, which has the same tables. */
#ifndef ISN_FORMATS_TFLITE_TFLITE_H
#define ISN_FORMATS_TFLITE_TFLITE_H

#include "formats/source.h"

bool isn_tflite_recognizes(const isn_source *source);
isonn_status isn_tflite_import(const isn_source *source, isn_module *module);

#endif
