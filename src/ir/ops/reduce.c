#include "ir/ops/groups.h"

const isn_op_def isn_reduce_ops[] = {{0}};
