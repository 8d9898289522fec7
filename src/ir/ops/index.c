#include "ir/ops/groups.h"

const isn_op_def isn_index_ops[] = {{0}};
