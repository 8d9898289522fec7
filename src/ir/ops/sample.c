#include "ir/ops/groups.h"

const isn_op_def isn_sample_ops[] = {{0}};
