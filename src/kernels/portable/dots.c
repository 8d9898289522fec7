#include "kernels/portable/vector_ops.h"

#include "kernels/simd/dot_kernels.h"

const isn_dot_kernels isn_portable_dots = {DOT_KERNELS};
