#include "kernels/int16.h"

int isn_lookup_q16_kernel(const void *params, const isn_call *call) {
    (void)params;
    const uint16_t *x = call->buffers[0];
    uint16_t *y = call->buffers[1];
    const uint16_t *table = call->buffers[2];
    for (size_t i = call->begin, end = call->end; i < end; i++)
        y[i] = table[x[i]];
    return ISN_KERNEL_OK;
}
