#include "backends/reference/ops.h"

const isn_reference_op isn_reference_signal_ops[] = {{0}};
