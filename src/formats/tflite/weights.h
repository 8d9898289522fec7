/* What the imports of operators with weights share. */
#ifndef ISN_FORMATS_TFLITE_WEIGHTS_H
#define ISN_FORMATS_TFLITE_WEIGHTS_H

#include "formats/tflite/operator.h"
#include "ir/ops/weighted.h"

/* For a float input and integer weights, says how the input is quantized, and mends the weights of
 * old converters, which call int8 bytes uint8. Otherwise the input stays as it is. */
isn_input_quantization isn_tflite_dynamic_range(isn_graph *graph, const isn_tensor *x,
                                                isn_tensor **weights, bool is_asymmetric);

/* The bias to use. An int16 layer whose option in `type_slot` asks for 32-bit sums gets a bias of
 * zeros if it has none, since the bias's type is what says so in the IR. */
isn_tensor *isn_tflite_bias(isn_tflite_op *op, const isn_tensor *x, const isn_tensor *weights,
                            isn_tensor *bias, int type_slot);

#endif
