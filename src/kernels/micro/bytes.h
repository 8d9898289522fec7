/* Whole runs of bytes. Rows are bytes. */
#ifndef ISN_KERNELS_MICRO_BYTES_H
#define ISN_KERNELS_MICRO_BYTES_H

#include "kernels/micro/target.h"

/* Buffers: to, from. They may overlap in any way. */
ISN_MICRO int isn_move(const void *params, const isn_call *call) {
    char *to = call->buffers[0];
    const char *from = call->buffers[1];
    const uintptr_t ahead = (uintptr_t)to - (uintptr_t)from;
    int32_t bytes = (int32_t)(call->end - call->begin);
    const int32_t piece = ahead > 0 && ahead < (uintptr_t)bytes ? (int32_t)ahead : bytes;
    (void)params;
    while (bytes > 0) {
        const int32_t count = isn_least(piece, bytes);
        bytes -= count;
        isn_copy(to + bytes, from + bytes, count);
    }
    return ISN_KERNEL_OK;
}

typedef struct isn_set_params {
    int8_t value;
} isn_set_params;

/* Buffers: to. */
ISN_MICRO int isn_set(const void *params, const isn_call *call) {
    isn_fill(call->buffers[0], ((const isn_set_params *)params)->value,
             (int32_t)(call->end - call->begin));
    return ISN_KERNEL_OK;
}

#endif
