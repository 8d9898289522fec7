/* A walk over the positions of up to three strided arrays, in runs along the last axis. A kernel
 * that takes one has a row for each position, in C order. */
#ifndef ISN_KERNELS_WALK_H
#define ISN_KERNELS_WALK_H

#include "kernels/kernel.h"

#include <stdbool.h>

#define ISN_WALK_AXES 17
#define ISN_WALK_ARRAYS 3

typedef struct isn_walk_axis {
    size_t size;
    ptrdiff_t stride[ISN_WALK_ARRAYS]; /* in bytes */
} isn_walk_axis;

typedef struct isn_walk {
    int rank; /* at least 1 */
    isn_walk_axis axis[ISN_WALK_AXES];
} isn_walk;

typedef struct isn_run {
    ptrdiff_t offset[ISN_WALK_ARRAYS]; /* of its first position */
    size_t length;                     /* 0 once the rows are done */
    size_t remaining, index[ISN_WALK_AXES];
} isn_run;

static inline void isn_first_run(const isn_walk *walk, const isn_call *call, isn_run *run) {
    for (int array = 0; array < ISN_WALK_ARRAYS; array++)
        run->offset[array] = 0;
    size_t position = call->begin;
    for (int i = walk->rank - 1; i >= 0; i--) {
        const isn_walk_axis *axis = &walk->axis[i];
        const size_t carry = position == 0 || position < axis->size ? 0 : position / axis->size;
        run->index[i] = position - carry * axis->size;
        position = carry;
        for (int array = 0; array < ISN_WALK_ARRAYS; array++)
            run->offset[array] += (ptrdiff_t)run->index[i] * axis->stride[array];
    }
    const size_t available = walk->axis[walk->rank - 1].size - run->index[walk->rank - 1];
    run->remaining = call->end - call->begin;
    run->length = available < run->remaining ? available : run->remaining;
}

static inline void isn_next_run(const isn_walk *walk, isn_run *run) {
    const size_t longest = walk->axis[walk->rank - 1].size;
    run->remaining -= run->length;
    run->length = longest < run->remaining ? longest : run->remaining;
    for (int i = walk->rank - 1; i >= 0; i--) {
        const isn_walk_axis *axis = &walk->axis[i];
        if (i < walk->rank - 1 && run->index[i] + 1 < axis->size) {
            run->index[i]++;
            for (int array = 0; array < ISN_WALK_ARRAYS; array++)
                run->offset[array] += axis->stride[array];
            return;
        }
        for (int array = 0; array < ISN_WALK_ARRAYS && run->index[i] > 0; array++)
            run->offset[array] -= (ptrdiff_t)run->index[i] * axis->stride[array];
        run->index[i] = 0;
    }
}

#endif
