/* The unary operators on int16, and the way from int16 to floats and back. */
#ifndef ISN_BACKENDS_CPU_INT16_H
#define ISN_BACKENDS_CPU_INT16_H

#include "backends/cpu/lowering.h"
#include "kernels/int16.h"

/* Whether it is int16 with one scale and a zero point of 0. */
static inline bool isn_cpu_is_q16(const isn_tensor *tensor) {
    return tensor->type == ISONN_INT16 && tensor->quant.count == 1 &&
           isn_tensor_zero_point(tensor, 0) == 0;
}

isonn_status isn_cpu_convert_q16(isn_lowering *lowering, isn_slot source, isn_slot target,
                                 size_t count, isn_convert_q16_params params);

#endif
