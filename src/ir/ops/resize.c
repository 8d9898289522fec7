#include "ir/ops/groups.h"

const isn_op_def isn_resize_ops[] = {{0}};
