#include "kernels/x86/avx2_dot.h"

#include "kernels/simd/dot_kernels.h"

const isn_dot_kernels isn_avx2_dots = DOT_KERNELS;
