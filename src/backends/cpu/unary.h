/* Steps of the unary kernels, for the operators that need one on the way. */
#ifndef ISN_BACKENDS_CPU_UNARY_H
#define ISN_BACKENDS_CPU_UNARY_H

#include "backends/cpu/lowering.h"
#include "kernels/elementwise.h"

isonn_status isn_cpu_lookup(isn_lowering *lowering, isn_slot source, isn_slot target, size_t count,
                            const isn_lookup_params *params);

/* The stored value that a byte is in an 8-bit tensor. */
static inline int32_t isn_cpu_stored_value(const isn_tensor *tensor, int byte) {
    return tensor->type == ISONN_INT8 ? (int8_t)byte : byte;
}

/* Fills `table` with what the reference gives for `values`, in the current node, which is unary. */
isonn_status isn_cpu_tabulate(const isn_lowering *lowering, const void *values, size_t count,
                              void *table);

#endif
