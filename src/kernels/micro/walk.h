/* Visits up to four strided buffers together. A row is one position along the first axis. */
#ifndef ISN_KERNELS_MICRO_WALK_H
#define ISN_KERNELS_MICRO_WALK_H

#include "kernels/micro/element.h"

#define ISN_WALK_BUFFERS 4
#define ISN_WALK_AXES 16

typedef struct isn_walk_axis {
    int32_t size, steps[ISN_WALK_BUFFERS]; /* in bytes */
} isn_walk_axis;

/* Does `count` positions of the last axis, starting from `at`, whose first is the output. */
typedef int isn_line(const void *params, char *const *at, const int32_t *steps, int32_t count);

/* The first member of each walking kernel's parameters. */
typedef struct isn_walk {
    isn_line *line;
    const isn_walk_axis *axes;
    int32_t rank;
} isn_walk;

#define ISN_AT(type, buffer, position) (*(type *)(void *)(at[buffer] + (position)*steps[buffer]))

ISN_MICRO int isn_each(const void *params, const isn_call *call) {
    const isn_walk *walk = params;
    const int32_t last = walk->rank - 1, rows = (int32_t)(call->end - call->begin);
    int32_t index[ISN_WALK_AXES];
    char *at[ISN_WALK_BUFFERS];
    for (int32_t axis = 0; axis < last; axis++)
        index[axis] = 0;
    for (int i = 0; i < ISN_WALK_BUFFERS; i++)
        at[i] = call->buffers[i];
    for (;;) {
        const int status =
            walk->line(params, at, walk->axes[last].steps, last ? walk->axes[last].size : rows);
        int32_t axis = last - 1;
        while (axis >= 0 && index[axis] + 1 == (axis ? walk->axes[axis].size : rows))
            axis--;
        if (axis < 0 || status != ISN_KERNEL_OK)
            return status;
        for (int32_t moved = axis; moved < last; moved++) {
            const int32_t distance = moved == axis ? 1 : -index[moved];
            index[moved] += distance;
            for (int i = 0; i < ISN_WALK_BUFFERS; i++)
                at[i] += distance * walk->axes[moved].steps[i];
        }
    }
}

#endif
