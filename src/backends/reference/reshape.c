#include "backends/reference/ops.h"

const isn_reference_op isn_reference_reshape_ops[] = {{0}};
