/* Dot products of bytes in plain AVX2, a third faster than those of 16-bit values. Each pair of
 * products is summed in 16 bits and would saturate, so they need the spills of kernels/conv.h. */
#include "kernels/x86/avx2_bytes.h"

#define DOT_HAS_SPILLS

ALWAYS_INLINE vi32 dot(vi32 sums, vi32 inputs, vi32 weights) {
    static const vi16 ones = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    __m256i pairs = _mm256_maddubs_epi16((__m256i)inputs, (__m256i)weights);
    /* No register is left for the ones. */
    __asm__("vpmaddwd %2, %1, %1\n\tvpaddd %1, %0, %0" : "+x"(sums), "+x"(pairs) : "m"(ones));
    return sums;
}

#include "kernels/x86/avx2_shared.h"

#include "kernels/simd/conv_q8.h"
#include "kernels/tier.h"

const isn_dot_kernels isn_avx2_byte_dots = {
    .dot_depth = DOT_DEPTH, .input_is_signed = DOT_INPUT_IS_SIGNED, .conv_q8 = conv_q8};
