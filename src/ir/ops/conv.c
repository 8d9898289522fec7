#include "ir/ops/groups.h"

const isn_op_def isn_conv_ops[] = {{0}};
