/* The sizes of a recurrent layer. Buffers: y, x, hidden, cell. The states are updated in place,
 * and the call does the whole batch. */
#ifndef ISN_KERNELS_MICRO_SEQUENCE_H
#define ISN_KERNELS_MICRO_SEQUENCE_H

#include "kernels/micro/element.h"

enum {
    ISN_INPUT_GATE,
    ISN_FORGET_GATE,
    ISN_CANDIDATE_GATE,
    ISN_OUTPUT_GATE,
    ISN_GATES
};

typedef struct isn_sequence {
    int32_t batch, steps, depth, units, outputs;
    int32_t batch_stride, step_stride, is_reversed; /* strides count rows of x and y */
} isn_sequence;

ISN_INLINE int32_t isn_sequence_row(const isn_sequence *s, int32_t entry, int32_t step) {
    return entry * s->batch_stride + (s->is_reversed ? s->steps - 1 - step : step) * s->step_stride;
}

#endif
