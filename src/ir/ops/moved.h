/* Checks and default types for operators that copy or pick stored values. */
#ifndef ISN_IR_OPS_MOVED_H
#define ISN_IR_OPS_MOVED_H

#include "ir/ops/operands.h"

/* Gives `output`, if it has no type yet, the type and quantization of x. Quantization along an axis
 * does not survive a move, and is left out. */
void isn_default_moved_type(isn_tensor *output, const isn_tensor *x);
/* The same for all of a node's outputs, as an operator's `default_types`. */
void isn_default_moved_types(isn_node *node);

/* Refuses a tensor, called `role`, whose type is not that of x. */
isonn_status isn_check_moved_type(const isn_tensor *tensor, const char *role, const isn_tensor *x);

/* Refuses a tensor, called `role`, that is not of an integer type. */
isonn_status isn_check_integer_type(const isn_tensor *tensor, const char *role);

/* Refuses a tensor, called `role`, whose shape cannot be `expected`. */
isonn_status isn_check_shape_is(const isn_tensor *tensor, const char *role, isn_shape expected);

/* Refuses a tensor that cannot have exactly one element. NULL passes. */
isonn_status isn_check_single(const isn_tensor *tensor, const char *role);

/* The known one of two compatible dimensions. */
static inline int64_t isn_dim_merge(int64_t a, int64_t b) {
    return a == ISONN_UNKNOWN ? b : a;
}

#endif
