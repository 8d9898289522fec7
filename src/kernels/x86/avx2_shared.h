/* What the tiers of dot products on AVX2's vectors would each compile alike. The kernels that are
 * included after this call the one copy in avx2_shared.c. */
#ifndef ISN_KERNELS_X86_AVX2_SHARED_H
#define ISN_KERNELS_X86_AVX2_SHARED_H

#include "kernels/simd/patches.h"
#include "kernels/simd/requantize_tile.h"

void isn_avx2_requantize_tile(const isn_requant *requant, size_t first_block, size_t channels,
                              const sum_tile *whole);
void isn_avx2_stage_bytes(stager stage, const isn_patches *patches, const uint8_t *input,
                          size_t pixel, size_t count, uint8_t *target, size_t staged_bytes);

#define requantize_tile isn_avx2_requantize_tile
#if DOT_DEPTH == 4
#define stage_patches isn_avx2_stage_bytes
#endif

#endif
