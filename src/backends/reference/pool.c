#include "backends/reference/ops.h"

const isn_reference_op isn_reference_pool_ops[] = {{0}};
