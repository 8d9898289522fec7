#include "ir/op.h"

#include "base/checked.h"
#include "ir/ops/groups.h"

#include <string.h>

static const isn_op_def *const groups[] = {
    isn_attention_ops, isn_binary_ops,   isn_control_ops, isn_conv_ops,      isn_convert_ops,
    isn_detection_ops, isn_index_ops,    isn_matmul_ops,  isn_move_ops,      isn_normalize_ops,
    isn_pool_ops,      isn_q_format_ops, isn_random_ops,  isn_recurrent_ops, isn_reduce_ops,
    isn_reshape_ops,   isn_resize_ops,   isn_sample_ops,  isn_signal_ops,    isn_unary_ops,
};

const isn_op_def *isn_op_definition(isn_op op) {
    for (size_t group = 0; group < ISN_COUNT_OF(groups); group++)
        for (const isn_op_def *def = groups[group]; def->name; def++)
            if (def->op == op)
                return def;
    return NULL;
}

const isn_op_def *isn_op_find(const char *name) {
    for (size_t group = 0; group < ISN_COUNT_OF(groups); group++)
        for (const isn_op_def *def = groups[group]; def->name; def++)
            if (strcmp(def->name, name) == 0)
                return def;
    return NULL;
}

void isn_op_default_attrs(isn_op op, void *attrs) {
    const isn_op_def *def = isn_op_definition(op);
    if (def && def->attrs)
        memcpy(attrs, def->attrs->defaults, def->attrs->size);
}
