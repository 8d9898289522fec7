#include "kernels/x86/avx2.h"

#include "kernels/simd/vector_kernels.h"

const isn_vector_kernels isn_avx2_vectors = VECTOR_KERNELS;
