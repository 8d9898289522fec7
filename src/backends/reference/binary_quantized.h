/* The binary operators on one pair of quantized values, and what they share with real ones. */
#ifndef ISN_BACKENDS_REFERENCE_BINARY_QUANTIZED_H
#define ISN_BACKENDS_REFERENCE_BINARY_QUANTIZED_H

#include "ir/ops/binary.h"
#include "ir/ops/convert.h"

/* Any operator that takes floats, before its clamp. Comparisons give 0 or 1. */
double isn_binary_real(isn_op op, double a, double b);

typedef struct isn_quantized_binary {
    isn_op op;
    isonn_rounding rounding;
    bool goes_through_float;
    isn_requantization a, b; /* from each operand to the output */
    isn_int_range range;
    isn_add_rescales add;
    isn_rescale product, plain;
} isn_quantized_binary;

isn_quantized_binary isn_quantized_binary_of(const isn_node *node);

/* Returns false on a division by zero. */
bool isn_quantized_binary_apply(const isn_quantized_binary *binary, int64_t a, int64_t b,
                                int64_t *y);

#endif
