#include "ir/ops/groups.h"

const isn_op_def isn_unary_ops[] = {{0}};
