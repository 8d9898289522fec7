#include "ir/ops/groups.h"

const isn_op_def isn_attention_ops[] = {{0}};
