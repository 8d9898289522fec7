#include "kernels/x86/avx512.h"

#include "kernels/simd/vector_kernels.h"

const isn_vector_kernels isn_avx512_vectors = VECTOR_KERNELS;
