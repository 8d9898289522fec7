#include "ir/ops/groups.h"

const isn_op_def isn_reshape_ops[] = {{0}};
