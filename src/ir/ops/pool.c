#include "ir/ops/groups.h"

const isn_op_def isn_pool_ops[] = {{0}};
