/* Each thread has a share of a job's pieces, the same share from job to job, so that it finds its
 * rows in its own cache. It takes from the front of its share, then from the back of the others'.
 * The caller waits for pieces, never for workers, so a worker without a core delays nothing unless
 * it holds a piece. */
#include "base/thread_pool.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/processor.h"
#include "base/thread.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    SPIN_NS = 200000,
    PAUSES_BETWEEN_YIELDS = 256,
    MAX_PIECES = 0xffff
};

typedef struct member {
    /* The pieces left in its share: the first in the low half, one past the last in the high. */
    alignas(ISN_ALIGNMENT) atomic_uint_least32_t share;
    isn_thread_pool *pool;
    isn_thread thread;
    int core; /* negative: not pinned */
} member;

struct isn_thread_pool {
    const isonn_allocator *allocator;
    int threads, started;
    bool never_spin;
    unsigned fork_count;
    isn_mutex mutex;
    isn_condition wake;
    atomic_bool in_use;

    /* The job, which only a thread that holds one of its pieces may read. */
    alignas(ISN_ALIGNMENT) isn_range_task *task;
    void *context;
    size_t count, grain;
    atomic_uint generation;
    atomic_int sleepers;
    atomic_bool stopping;

    alignas(ISN_ALIGNMENT) atomic_uint unfinished;
    member members[];
};

static bool take_piece(member *owner, bool from_front, size_t *piece) {
    uint_least32_t share = atomic_load_explicit(&owner->share, memory_order_relaxed);
    while ((share & MAX_PIECES) < share >> 16) {
        *piece = from_front ? share & MAX_PIECES : (share >> 16) - 1;
        if (atomic_compare_exchange_weak(&owner->share, &share,
                                         from_front ? share + 1 : share - (1U << 16)))
            return true;
    }
    return false;
}

static void work(isn_thread_pool *pool, int thread) {
    unsigned done = 0;
    for (int distance = 0; distance < pool->threads; distance++) {
        member *owner = &pool->members[(thread + distance) % pool->threads];
        for (size_t piece; take_piece(owner, distance == 0, &piece); done++) {
            const size_t begin = piece * pool->grain;
            pool->task(pool->context, begin, ISN_MIN(begin + pool->grain, pool->count), thread);
        }
    }
    if (done > 0)
        atomic_fetch_sub(&pool->unfinished, done);
}

static bool spin_for_job(isn_thread_pool *pool, unsigned seen) {
    const uint64_t deadline = isn_clock_ns() + SPIN_NS;
    do {
        for (int i = 0; i < PAUSES_BETWEEN_YIELDS; i++) {
            if (atomic_load_explicit(&pool->generation, memory_order_acquire) != seen)
                return true;
            isn_processor_pause();
        }
        isn_thread_yield();
    } while (isn_clock_ns() < deadline);
    return false;
}

static void sleep_for_job(isn_thread_pool *pool, unsigned seen) {
    isn_mutex_lock(&pool->mutex);
    atomic_fetch_add(&pool->sleepers, 1);
    while (atomic_load(&pool->generation) == seen)
        isn_condition_wait(&pool->wake, &pool->mutex);
    atomic_fetch_sub(&pool->sleepers, 1);
    isn_mutex_unlock(&pool->mutex);
}

static void *run_worker(void *argument) {
    member *self = argument;
    isn_thread_pool *pool = self->pool;
    if (self->core >= 0)
        isn_processor_pin(self->core);
    for (;;) {
        const unsigned seen = atomic_load(&pool->generation);
        if (atomic_load(&pool->stopping))
            return NULL;
        work(pool, (int)(self - pool->members));
        if (pool->never_spin || !spin_for_job(pool, seen))
            sleep_for_job(pool, seen);
    }
}

static void announce(isn_thread_pool *pool) {
    atomic_fetch_add(&pool->generation, 1);
    if (atomic_load(&pool->sleepers) == 0)
        return;
    isn_mutex_lock(&pool->mutex);
    isn_condition_wake_all(&pool->wake);
    isn_mutex_unlock(&pool->mutex);
}

static isonn_status start_workers(isn_thread_pool *pool) {
    isn_mutex_init(&pool->mutex);
    isn_condition_init(&pool->wake);
    atomic_store(&pool->sleepers, 0);
    pool->fork_count = isn_fork_count();
    for (pool->started = 1; pool->started < pool->threads; pool->started++) {
        member *worker = &pool->members[pool->started];
        ISN_TRY(isn_thread_start(&worker->thread, run_worker, worker));
    }
    return ISONN_OK;
}

isonn_status isn_thread_pool_create(const isonn_allocator *allocator,
                                    const isn_thread_pool_options *options,
                                    isn_thread_pool **pool) {
    ISN_REQUIRE(options->threads >= 1 && options->threads <= ISN_MAX_THREADS, ISONN_ERROR_ARGUMENT,
                "the thread count %d is not from 1 to %d", options->threads, ISN_MAX_THREADS);
    for (size_t i = 0; i < options->core_count; i++)
        ISN_REQUIRE(isn_processor_is_usable(options->cores[i]), ISONN_ERROR_ARGUMENT,
                    "core %d is not available to this process", options->cores[i]);
    isn_thread_pool *created = isn_allocate_zeroed(
        allocator, 1, sizeof *created + (size_t)options->threads * sizeof(member));
    if (!created)
        return ISONN_ERROR_MEMORY;
    created->allocator = allocator;
    created->threads = options->threads;
    created->never_spin = options->never_spin;
    for (int i = 1; i < options->threads; i++) {
        created->members[i].pool = created;
        created->members[i].core =
            options->core_count ? options->cores[(size_t)(i - 1) % options->core_count] : -1;
    }
    const isonn_status status = start_workers(created);
    if (status == ISONN_OK)
        *pool = created;
    else
        isn_thread_pool_destroy(created);
    return status;
}

void isn_thread_pool_destroy(isn_thread_pool *pool) {
    if (!pool)
        return;
    if (pool->fork_count == isn_fork_count()) {
        atomic_store(&pool->stopping, true);
        announce(pool);
        for (int i = 1; i < pool->started; i++)
            isn_thread_join(pool->members[i].thread);
        isn_condition_destroy(&pool->wake);
        isn_mutex_destroy(&pool->mutex);
    }
    isn_release(pool->allocator, pool);
}

static void post_job(isn_thread_pool *pool, size_t count, size_t grain) {
    pool->count = count;
    pool->grain = grain * isn_divide_up(isn_divide_up(count, grain), MAX_PIECES);
    const uint32_t pieces = (uint32_t)isn_divide_up(count, pool->grain);
    const uint32_t threads = (uint32_t)pool->threads;
    atomic_store_explicit(&pool->unfinished, pieces, memory_order_relaxed);
    for (uint32_t i = 0; i < threads; i++) {
        const uint32_t first = (pieces * i + threads - 1) / threads;
        const uint32_t end = (pieces * (i + 1) + threads - 1) / threads;
        atomic_store_explicit(&pool->members[i].share, first | end << 16, memory_order_release);
    }
    announce(pool);
}

void isn_thread_pool_run(isn_thread_pool *pool, size_t count, size_t grain, isn_range_task *task,
                         void *context) {
    if (!pool || pool->threads == 1 || grain == 0 || grain >= count ||
        atomic_exchange_explicit(&pool->in_use, true, memory_order_acquire)) {
        if (count > 0)
            task(context, 0, count, 0);
        return;
    }
    /* If no worker starts in the child of a fork, the caller takes every piece. */
    if (pool->fork_count != isn_fork_count())
        (void)start_workers(pool);
    pool->task = task;
    pool->context = context;
    post_job(pool, count, grain);
    work(pool, 0);
    for (unsigned i = 1; atomic_load_explicit(&pool->unfinished, memory_order_acquire) != 0; i++) {
        if (pool->never_spin || i % PAUSES_BETWEEN_YIELDS == 0)
            isn_thread_yield();
        isn_processor_pause();
    }
    atomic_store_explicit(&pool->in_use, false, memory_order_release);
}
