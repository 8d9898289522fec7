#include "ir/ops/groups.h"

const isn_op_def isn_signal_ops[] = {{0}};
