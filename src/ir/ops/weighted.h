/* What the operators that sum products share: CONV, TRANSPOSE_CONV, FULLY_CONNECTED and MATMUL. */
#ifndef ISN_IR_OPS_WEIGHTED_H
#define ISN_IR_OPS_WEIGHTED_H

#include "base/rescale.h"
#include "ir/op.h"

/* How a float input meets quantized weights, as in dynamic-range models. */
typedef enum isn_input_quantization {
    ISN_INPUT_STAYS_FLOAT, /* the weights are read as the real values that they stand for */
    ISN_INPUT_SYMMETRIC,   /* each batch entry is quantized to int8 by its largest magnitude */
    ISN_INPUT_ASYMMETRIC   /* each batch entry is quantized to int8 by its range */
} isn_input_quantization;

/* From the sum of one output channel to the output's scale, derived as the node's rounding asks. */
isn_rescale isn_weighted_rescale(const isn_node *node, size_t channel);

#endif
