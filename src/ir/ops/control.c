#include "ir/ops/groups.h"

const isn_op_def isn_control_ops[] = {{0}};
