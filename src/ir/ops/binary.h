/* Elementwise operators (a, b) -> y, with numpy's broadcasting, and SELECT (condition, a, b). */
#ifndef ISN_IR_OPS_BINARY_H
#define ISN_IR_OPS_BINARY_H

#include "base/rescale.h"
#include "ir/ops/clamp.h"

/* For ADD, SUB, MUL and DIV. */
typedef struct isn_arithmetic_attrs {
    isn_clamp clamp;
} isn_arithmetic_attrs;

/* A quantized ADD or SUB with ISONN_ROUND_DOUBLE, in which `a`, `b` and `y` are rescales:
 * y(a((x0 - zero0) << left_shift) +- b((x1 - zero1) << left_shift)) + zero. */
typedef struct isn_add_rescales {
    int left_shift;
    isn_rescale a, b, y;
} isn_add_rescales;

isn_add_rescales isn_add_rescales_of(const isn_node *node);

/* A quantized MUL: rescale((x0 - zero0) * (x1 - zero1)) + zero. */
isn_rescale isn_mul_rescale_of(const isn_node *node);

#endif
