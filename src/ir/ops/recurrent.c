#include "ir/ops/groups.h"

const isn_op_def isn_recurrent_ops[] = {{0}};
