#include "kernels/x86/avx_vnni_dot.h"

#include "kernels/simd/dot_kernels.h"

const isn_dot_kernels isn_avx_vnni_dots = DOT_KERNELS;
