/* The memory planner: a pure function from sizes, lifetimes and allowed overlaps to offsets. */
#ifndef ISN_PLAN_ARENA_H
#define ISN_PLAN_ARENA_H

#include "isonn/types.h"

#include <stdbool.h>

typedef struct isn_arena_buffer {
    size_t bytes;
    size_t first, last; /* the steps at which it is alive, both included */
    /* If `may_overlap`, it may share bytes with the buffer `input`, whose last step is its first,
     * as long as it starts at least `lead` bytes before that buffer. A lead of 0 allows in place.
     */
    bool may_overlap;
    size_t input, lead;
    size_t offset; /* the result */
} isn_arena_buffer;

typedef struct isn_arena_options {
    const isonn_allocator *allocator;
    size_t alignment; /* of every offset and of the total; a power of two */
    /* How many more placement orders to try after the standard ones, stopping early at a size that
     * none could beat. A round takes microseconds on a small model; large ones get fewer rounds. */
    size_t search_rounds;
} isn_arena_options;

/* Sets each buffer's offset, and the arena's size. Equal arguments give equal results. */
isonn_status isn_plan_arena(isn_arena_buffer *buffers, size_t count,
                            const isn_arena_options *options, size_t *arena_bytes);

#endif
