#include "ir/ops/groups.h"

const isn_op_def isn_matmul_ops[] = {{0}};
