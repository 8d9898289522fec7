#include "kernels/x86/avx512.h"

#include "kernels/simd/conv_strips.h"
#include "kernels/simd/dot_kernels.h"

const isn_dot_kernels isn_avx512_dots = {DOT_KERNELS, .conv_strips_q8 = conv_strips_q8};
