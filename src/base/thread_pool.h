/* A persistent pool that shares ranges of work. Idle workers spin briefly, then sleep. */
#ifndef ISN_BASE_THREAD_POOL_H
#define ISN_BASE_THREAD_POOL_H

#include "isonn/types.h"

#include <stdbool.h>

#define ISN_MAX_THREADS 256

typedef struct isn_thread_pool isn_thread_pool;

typedef struct isn_thread_pool_options {
    int threads;       /* 1 to ISN_MAX_THREADS, the caller's own included */
    bool never_spin;   /* sleep as soon as there is no work */
    const int *cores;  /* the workers are pinned to these in turn; the caller is left alone */
    size_t core_count; /* 0: no pinning */
} isn_thread_pool_options;

/* Does the items [begin, end). No two calls that overlap in time have the same `thread`. */
typedef void isn_range_task(void *context, size_t begin, size_t end, int thread);

isonn_status isn_thread_pool_create(const isonn_allocator *allocator,
                                    const isn_thread_pool_options *options, isn_thread_pool **pool);
void isn_thread_pool_destroy(isn_thread_pool *pool);

/* Does the items [0, count) in pieces of `grain`, and returns when all are done. The caller works
 * too, as thread 0, and works alone if `pool` is NULL or is serving another caller. */
void isn_thread_pool_run(isn_thread_pool *pool, size_t count, size_t grain, isn_range_task *task,
                         void *context);

#endif
