#include "backends/reference/ops.h"

const isn_reference_op isn_reference_resize_ops[] = {{0}};
