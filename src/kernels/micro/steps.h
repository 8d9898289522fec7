/* Runs a list of steps, each a call of one layer's kernel. */
#ifndef ISN_KERNELS_MICRO_STEPS_H
#define ISN_KERNELS_MICRO_STEPS_H

#include "kernels/micro/element.h"

#define ISN_STEP_BUFFERS 4

/* Where a buffer lies: a place alone is an offset in the scratch memory. */
#define ISN_IN_STATE 0x40000000UL
#define ISN_IN_CONSTANTS 0x80000000UL /* the rest is an index into the list of constants */
#define ISN_STATE(offset) (ISN_IN_STATE + (offset))
#define ISN_CONSTANT(index) (ISN_IN_CONSTANTS + (index))

typedef struct isn_step {
    isn_kernel *kernel; /* NULL ends the list */
    const void *params;
    uint32_t layer, begin, end, scratch, places[ISN_STEP_BUFFERS];
} isn_step;

ISN_INLINE int isn_run_step(const isn_step *step, const void *const *constants, char *scratch,
                            char *state) {
    void *buffers[ISN_STEP_BUFFERS];
    for (int i = 0; i < ISN_STEP_BUFFERS; i++) {
        const uint32_t place = step->places[i], rest = place % ISN_IN_STATE;
        buffers[i] = place & ISN_IN_CONSTANTS ? (void *)constants[rest]
                     : place & ISN_IN_STATE   ? state + rest
                                              : scratch + rest;
    }
    const isn_call call = {buffers, scratch + step->scratch, step->begin, step->end};
    return step->kernel(step->params, &call);
}

#endif
