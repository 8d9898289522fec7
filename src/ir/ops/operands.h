/* Checks on operands that the elementwise and reducing operators share. */
#ifndef ISN_IR_OPS_OPERANDS_H
#define ISN_IR_OPS_OPERANDS_H

#include "ir/graph.h"

/* Kinds of element, as a set. */
enum {
    ISN_FLOATS = 1 << 0,
    ISN_INTEGERS = 1 << 1,  /* of 8 bits or more, and not quantized */
    ISN_QUANTIZED = 1 << 2, /* of 8 or 16 bits, with one scale */
    ISN_BOOLS = 1 << 3,
    ISN_COMPLEX = 1 << 4,
    ISN_NUMBERS = ISN_FLOATS | ISN_INTEGERS | ISN_QUANTIZED
};

/* Refuses a tensor that is of none of `kinds`. `role` names it in messages. */
isonn_status isn_require_kind(const isn_tensor *tensor, const char *role, unsigned kinds);

isonn_status isn_require_same_type(const isn_tensor *tensor, const char *role,
                                   const isn_tensor *other, const char *other_role);

/* Refuses a tensor that cannot be an operand of quantized arithmetic. An integer tensor without a
 * scale can, as if its scale were 1. */
isonn_status isn_require_narrow_integers(const isn_tensor *tensor, const char *role);

/* Gives the node's output `index` the type, if it has none yet. */
void isn_default_output_type(isn_node *node, size_t index, isonn_type type);

#endif
