/* Buffers: y [batches][outer][count][block], x [batches][outer][lengths...][block], and indices
 * [batches][count][depth]. The call does all of it. */
#ifndef ISN_KERNELS_MICRO_GATHER_H
#define ISN_KERNELS_MICRO_GATHER_H

#include "kernels/micro/target.h"

typedef struct isn_gather_params {
    int32_t batches, outer, count, depth, block_bytes, outer_bytes;
    const int32_t *lengths;
    int32_t index_type, wraps; /* a negative index counts from the end */
} isn_gather_params;

ISN_MICRO int isn_gather(const void *params, const isn_call *call) {
    const isn_gather_params *p = params;
    char *y = call->buffers[0];
    const char *x = call->buffers[1];
    for (int32_t slab = 0; slab < p->batches * p->outer; slab++, x += p->outer_bytes) {
        int32_t next = slab / p->outer * p->count * p->depth;
        for (int32_t i = 0; i < p->count; i++, y += p->block_bytes) {
            int32_t block = 0;
            for (int32_t axis = 0; axis < p->depth; axis++) {
                int32_t index = isn_get(p->index_type, call->buffers[2], next++);
                if (index < 0 && p->wraps)
                    index += p->lengths[axis];
                if (index < 0 || index >= p->lengths[axis])
                    return ISN_KERNEL_BAD_INDEX;
                block = block * p->lengths[axis] + index;
            }
            isn_copy(y, x + block * p->block_bytes, p->block_bytes);
        }
    }
    return ISN_KERNEL_OK;
}

#endif
