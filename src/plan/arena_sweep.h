/* The planner's method for thousands of buffers alive at once: allocate and free them in step
 * order, as a heap would, in linear time. It lets no buffers overlap. */
#ifndef ISN_PLAN_ARENA_SWEEP_H
#define ISN_PLAN_ARENA_SWEEP_H

#include "base/memory.h"
#include "plan/arena.h"

typedef struct isn_sweep {
    isn_arena_buffer *buffers;
    size_t count, alignment;
    const uint32_t *by_first, *by_last; /* the buffers, ordered by each end of their lifetimes */
} isn_sweep;

isonn_status isn_sweep_arena(const isn_sweep *sweep, isn_region *region, uint64_t *arena_bytes);

#endif
