#include "kernels/x86/avx2_bytes.h"

#include "kernels/x86/avx2_shared.h"

#undef requantize_tile
#undef stage_patches

void isn_avx2_requantize_tile(const isn_requant *requant, size_t first_block, size_t channels,
                              const sum_tile *whole) {
    requantize_tile(requant, first_block, channels, whole);
}

void isn_avx2_stage_bytes(stager stage, const isn_patches *patches, const uint8_t *input,
                          size_t pixel, size_t count, uint8_t *target, size_t staged_bytes) {
    stage_patches(stage, patches, input, pixel, count, target, staged_bytes);
}
