#include "runtime/workers.h"

#include "base/processor.h"
#include "runtime/execution.h"

#include <stdio.h>

enum {
    MAX_WORKERS = 64,
    MESSAGE_BYTES = 1024
};

typedef struct worker {
    isn_workers *workers;
    isn_thread thread;
    isonn_execution *execution; /* that it is running or calling back for */
} worker;

/* It lies in its program's region. */
struct isn_workers {
    isn_mutex mutex;
    isn_condition has_work, has_finished;
    isonn_execution *first, *last;
    size_t queued, idle, count;
    bool is_stopping;
    unsigned fork_count;
    const int *cores;
    size_t core_count;
    worker members[MAX_WORKERS];
};

/* NULL on other threads, and once the worker has destroyed its own program. */
static _Thread_local worker *this_worker;

static void start_afresh(isn_workers *workers) {
    isn_mutex_init(&workers->mutex);
    isn_condition_init(&workers->has_work);
    isn_condition_init(&workers->has_finished);
    workers->first = workers->last = NULL;
    workers->queued = workers->idle = workers->count = 0;
    workers->fork_count = isn_fork_count();
}

isonn_status isn_workers_create(isonn_program *program, const isonn_program_options *options,
                                isn_workers **workers) {
    isn_workers *created = ISN_REGION_NEW(&program->region, isn_workers, 1);
    const int *cores =
        isn_region_copy(&program->region, options->cores, options->core_count * sizeof(int));
    if (!created || !cores)
        return ISONN_ERROR_MEMORY;
    created->cores = cores;
    created->core_count = options->core_count;
    start_afresh(created);
    *workers = created;
    return ISONN_OK;
}

static void finish(isonn_execution *execution, isonn_status status, const char *message) {
    execution->job.is_pending = false;
    execution->job.status = status;
    if (status != ISONN_OK)
        (void)snprintf(execution->job.message, MESSAGE_BYTES, "%s", message);
    atomic_store(&execution->machine.activity, ISN_IDLE);
}

static void abandon(isonn_execution *execution) {
    execution->job.is_calling_back = false;
    execution->job.waiters = 0;
    isn_state_unlock(execution);
    if (execution->job.is_pending)
        finish(execution, ISONN_ERROR_CANCELLED, "the run was left behind by a fork");
}

/* In the child of a fork the workers are gone, and so are the runs that they had. */
static void lock(isn_workers *workers) {
    if (workers->fork_count != isn_fork_count()) {
        for (isonn_execution *queued = workers->first; queued; queued = queued->job.next)
            abandon(queued);
        for (size_t i = 0; i < workers->count; i++)
            if (workers->members[i].execution)
                abandon(workers->members[i].execution);
        start_afresh(workers);
    }
    isn_mutex_lock(&workers->mutex);
}

static void enqueue(isn_workers *workers, isonn_execution *execution) {
    execution->job.next = NULL;
    *(workers->last ? &workers->last->job.next : &workers->first) = execution;
    workers->last = execution;
    workers->queued++;
    isn_condition_wake_all(&workers->has_work);
}

/* Returns NULL when it is time to stop. */
static isonn_execution *dequeue(isn_workers *workers) {
    while (!workers->first && !workers->is_stopping)
        isn_condition_wait(&workers->has_work, &workers->mutex);
    isonn_execution *execution = workers->first;
    if (!execution)
        return NULL;
    workers->first = execution->job.next;
    if (!workers->first)
        workers->last = NULL;
    workers->queued--;
    workers->idle--;
    return execution;
}

/* Called, and returns, with the mutex held. Returns whether the execution is to be destroyed. */
static bool serve(isn_workers *workers, isonn_execution *execution) {
    isn_job *job = &execution->job;
    isonn_done_callback *done = job->done;
    void *user = job->user;
    isn_mutex_unlock(&workers->mutex);
    const isonn_status status = isn_execution_report(execution, isn_execution_perform(execution));
    isn_mutex_lock(&workers->mutex);
    job->is_calling_back = done;
    finish(execution, status, isn_error_message());
    if (done) {
        isn_mutex_unlock(&workers->mutex);
        done(user, execution, status);
        isn_mutex_lock(&workers->mutex);
        job->is_calling_back = false;
    }
    /* A start during the callback has waited, so that callbacks never overlap. */
    if (job->is_pending)
        enqueue(workers, execution);
    isn_condition_wake_all(&workers->has_finished);
    if (!job->is_orphaned || job->is_pending)
        return false;
    while (job->waiters > 0)
        isn_condition_wait(&workers->has_finished, &workers->mutex);
    return true;
}

static void *run_worker(void *argument) {
    worker *self = this_worker = argument;
    isn_workers *workers = self->workers;
    if (workers->core_count > 0)
        isn_processor_pin(workers->cores[workers->core_count - 1 -
                                         (size_t)(self - workers->members) % workers->core_count]);
    isn_mutex_lock(&workers->mutex);
    for (isonn_execution *execution; (execution = self->execution = dequeue(workers));) {
        const bool is_orphaned = serve(workers, execution);
        self->execution = NULL;
        workers->idle++;
        if (!is_orphaned)
            continue;
        isn_mutex_unlock(&workers->mutex);
        isn_execution_destroy(execution);
        if (!this_worker)
            return NULL;
        isn_mutex_lock(&workers->mutex);
    }
    isn_mutex_unlock(&workers->mutex);
    return NULL;
}

void isn_workers_destroy(isn_workers *workers) {
    if (!workers)
        return;
    lock(workers);
    workers->is_stopping = true;
    isn_condition_wake_all(&workers->has_work);
    isn_mutex_unlock(&workers->mutex);
    for (size_t i = 0; i < workers->count; i++) {
        if (&workers->members[i] == this_worker) {
            isn_thread_detach(workers->members[i].thread);
            this_worker = NULL;
        } else {
            isn_thread_join(workers->members[i].thread);
        }
    }
    isn_condition_destroy(&workers->has_work);
    isn_condition_destroy(&workers->has_finished);
    isn_mutex_destroy(&workers->mutex);
}

/* One worker is enough to get every run done, so only the first must start. */
static isonn_status find_worker(isn_workers *workers) {
    if (workers->idle > workers->queued || workers->count == MAX_WORKERS)
        return ISONN_OK;
    worker *added = &workers->members[workers->count];
    *added = (worker){.workers = workers};
    const isonn_status status = isn_thread_start(&added->thread, run_worker, added);
    workers->count += status == ISONN_OK;
    workers->idle += status == ISONN_OK;
    return workers->count > 0 ? ISONN_OK : status;
}

static isonn_status submit(isn_workers *workers, isonn_execution *execution) {
    isn_job *job = &execution->job;
    ISN_REQUIRE(!job->is_released && !job->is_orphaned, ISONN_ERROR_STATE,
                "the execution is being released");
    if (!job->is_calling_back)
        ISN_TRY(find_worker(workers));
    if (!job->message &&
        !(job->message = isn_region_array(&execution->machine.region, MESSAGE_BYTES, 1)))
        return ISONN_ERROR_MEMORY;
    job->is_pending = true;
    if (!job->is_calling_back)
        enqueue(workers, execution);
    return ISONN_OK;
}

isonn_status isonn_start(isonn_execution *execution, isonn_done_callback *done, void *user) {
    ISN_REQUIRE_POINTER(execution);
    isn_workers *workers = execution->machine.program->workers;
    lock(workers);
    isonn_status status = isn_execution_claim(execution);
    if (status == ISONN_OK) {
        execution->job.done = done;
        execution->job.user = user;
        status = isn_execution_report(execution, submit(workers, execution));
        if (status != ISONN_OK)
            atomic_store(&execution->machine.activity, ISN_IDLE);
    }
    isn_mutex_unlock(&workers->mutex);
    return status;
}

static bool is_own_callback(const isonn_execution *execution) {
    return this_worker && this_worker->execution == execution;
}

static isonn_status await(isn_workers *workers, isonn_execution *execution, uint64_t timeout_ns) {
    isn_job *job = &execution->job;
    ISN_REQUIRE(job->message, ISONN_ERROR_STATE, "no run has been started");
    ISN_REQUIRE(!is_own_callback(execution), ISONN_ERROR_STATE,
                "a callback cannot wait for its own execution");
    const uint64_t deadline_ns = isn_deadline_after(timeout_ns);
    job->waiters++;
    for (bool in_time = timeout_ns > 0; in_time && (job->is_pending || job->is_calling_back);)
        in_time = isn_condition_wait_until(&workers->has_finished, &workers->mutex, deadline_ns);
    if (--job->waiters == 0 && (job->is_released || job->is_orphaned))
        isn_condition_wake_all(&workers->has_finished);
    ISN_REQUIRE(!job->is_pending && !job->is_calling_back, ISONN_PENDING, "the run is still going");
    ISN_REQUIRE(job->status == ISONN_OK, job->status, "%s", job->message);
    return ISONN_OK;
}

isonn_status isonn_wait(isonn_execution *execution, uint64_t timeout_ns) {
    ISN_REQUIRE_POINTER(execution);
    isn_workers *workers = execution->machine.program->workers;
    lock(workers);
    const isonn_status status = await(workers, execution, timeout_ns);
    isn_mutex_unlock(&workers->mutex);
    return status;
}

bool isn_workers_let_go(isonn_execution *execution) {
    isn_workers *workers = execution->machine.program->workers;
    isn_job *job = &execution->job;
    lock(workers);
    const bool is_callback = is_own_callback(execution);
    *(is_callback ? &job->is_orphaned : &job->is_released) = true;
    isonn_cancel(execution);
    while (!is_callback && (job->is_pending || job->is_calling_back || job->waiters > 0))
        isn_condition_wait(&workers->has_finished, &workers->mutex);
    isn_mutex_unlock(&workers->mutex);
    /* Another thread may be inside isonn_run(). */
    while (!is_callback && atomic_load(&execution->machine.activity) != ISN_IDLE)
        isn_thread_yield();
    return !is_callback;
}
