#include "ir/ops/groups.h"

const isn_op_def isn_binary_ops[] = {{0}};
