/* Operators on shapes. Lists of dimensions or axes are tensors of any integer type, of rank 0 or 1,
 * and a negative axis counts from the end.
 *
 * These four are views: y has the type and the bytes of x, whatever its own quantization says.
 * IDENTITY (x) -> y
 * RESHAPE (x, shape) -> y: one dimension may be -1, and takes what the others leave.
 * SQUEEZE (x, axes?) -> y: drops the given axes, which have length 1, or else all such axes.
 * UNSQUEEZE (x, axes) -> y: the given axes of y are new, and have length 1.
 *
 * SHAPE (x) -> [rank]: int64, unless the output is int32.
 * RANGE (start, limit, delta) -> [count]: start + i * delta, up to but without `limit`. The inputs
 *     hold one number each, of the output's type. A delta that leads away gives no values. */
#ifndef ISN_IR_OPS_RESHAPE_H
#define ISN_IR_OPS_RESHAPE_H

#include "ir/op.h"

typedef struct isn_reshape_attrs {
    int32_t zero_copies; /* a 0 in `shape` stands for x's dimension at that place, as in ONNX */
} isn_reshape_attrs;

#endif
