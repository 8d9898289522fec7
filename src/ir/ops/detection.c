#include "ir/ops/groups.h"

const isn_op_def isn_detection_ops[] = {{0}};
