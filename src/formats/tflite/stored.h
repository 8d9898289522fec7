/* TensorFlow Lite ignores scales where a kernel has no quantized form: always on integers of 32
 * bits or more, and in some operators on all types. */
#ifndef ISN_FORMATS_TFLITE_STORED_H
#define ISN_FORMATS_TFLITE_STORED_H

#include "formats/tflite/operator.h"

/* isn_tflite_emit(), ignoring the scales of tensors of 32 bits or more. */
isonn_status isn_tflite_emit_numbers(isn_tflite_op *op, const void *attrs);

/* Each with default attributes, to stand in a row. */
isonn_status isn_tflite_import_stored(isn_tflite_op *op);
isonn_status isn_tflite_import_numbers(isn_tflite_op *op);

#endif
