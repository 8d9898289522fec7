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

/* Whether an integer node sums in 64 bits and scales with isn_rescale_apply_wide(). That is so for
 * int16 inputs, except with an int32 bias and ISONN_ROUND_DOUBLE. */
bool isn_weighted_is_wide(const isn_node *node);

/* From the sum of one output channel to the output's scale, derived as the node's rounding asks. */
isn_rescale isn_weighted_rescale(const isn_node *node, size_t channel);

/* ---- For the definitions of operators ---- */

extern const char *const isn_input_quantization_names[];

/* Checks the types of (x, weights, bias?) -> y, where the weights may be quantized along
 * `channel_axis`, and the bias has a value for each of `channels`. These go together:
 * - floats of one type throughout;
 * - such floats with quantized integer weights, or with weights of another float type;
 * - 8-bit or int16 x, weights of up to 16 bits and an integer bias, to 8 or 16 bits or to int32. */
isonn_status isn_weighted_check(const isn_node *node, int channel_axis, int64_t channels,
                                int32_t input_quantization);

#endif
