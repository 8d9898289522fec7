#include "ir/ops/groups.h"

const isn_op_def isn_normalize_ops[] = {{0}};
