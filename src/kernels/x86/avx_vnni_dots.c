/* Dot products in AVX-VNNI. */
#include "kernels/x86/avx2_bytes.h"

/* With the intrinsic, GCC copies each sum to another register and back. */
ALWAYS_INLINE vi32 dot(vi32 sums, vi32 inputs, vi32 weights) {
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(inputs), "x"(weights));
    return sums;
}

#include "kernels/x86/avx2_shared.h"

#include "kernels/simd/dot_kernels.h"

const isn_dot_kernels isn_avx_vnni_dots = {DOT_KERNELS};
