/* Setting an operator's attributes by name. */
#ifndef ISN_RUNTIME_ATTRIBUTES_H
#define ISN_RUNTIME_ATTRIBUTES_H

#include "ir/op.h"
#include "isonn/builder.h"

/* `attrs` is the operator's struct, or NULL if it has none. */
isonn_status isn_set_attribute(const isn_op_def *def, void *attrs,
                               const isonn_attribute *attribute);

#endif
