#include "ir/ops/groups.h"

const isn_op_def isn_convert_ops[] = {{0}};
