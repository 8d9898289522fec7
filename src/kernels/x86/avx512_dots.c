#include "kernels/x86/avx512.h"

#include "kernels/simd/dot_kernels.h"

const isn_dot_kernels isn_avx512_dots = {DOT_KERNELS};
