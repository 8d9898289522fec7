/* Lowers a narrow 8-bit convolution to the kernel that reads its patches from strips of lines. */
#ifndef ISN_BACKENDS_CPU_STRIPS_H
#define ISN_BACKENDS_CPU_STRIPS_H

#include "backends/cpu/weights.h"

bool isn_layer_suits_strips(const isn_cpu *cpu, const isn_layer *layer,
                            const isn_conv_q8_params *general);
/* `general` has the layer's patches, flip and requantization. */
isonn_status isn_lower_strips(isn_lowering *lowering, const isn_layer *layer,
                              const isn_conv_q8_params *general, isn_slot panels);

#endif
