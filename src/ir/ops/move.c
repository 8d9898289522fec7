#include "ir/ops/groups.h"

const isn_op_def isn_move_ops[] = {{0}};
