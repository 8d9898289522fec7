#include "kernels/portable/vector_ops.h"

#include "kernels/simd/vector_kernels.h"

const isn_vector_kernels isn_portable_vectors = VECTOR_KERNELS;
