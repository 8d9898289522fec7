#include "backends/opencl/plan.h"

#include "base/checked.h"
#include "base/processor.h"
#include "base/thread_pool.h"

#include <string.h>

/* Each compiler takes a few hundred megabytes. */
#define MAX_BUILD_THREADS 16

typedef struct job {
    const isn_cl_launch *launch;
    const isn_cl_variant *variant;
} job;

typedef struct job_list {
    isn_cl_backend *backend;
    job *jobs;
    size_t count;
} job_list;

static void add_if_new(job_list *list, job added) {
    for (const job *listed = list->jobs; listed < list->jobs + list->count; listed++)
        if (strcmp(listed->variant->options, added.variant->options) == 0 &&
            strcmp(listed->variant->kernel, added.variant->kernel) == 0 &&
            strcmp(listed->launch->options, added.launch->options) == 0)
            return;
    list->jobs[list->count++] = added;
}

static void build_range(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const job_list *list = context;
    for (const job *own = list->jobs + begin; own < list->jobs + end; own++) {
        cl_program program = NULL;
        (void)isn_cl_build_variant(list->backend, own->launch, own->variant, &program);
    }
}

void isn_cl_build_ahead(const isn_cl_plan *plan, bool builds_all) {
    isn_cl_backend *backend = plan->backend;
    const isonn_allocator *allocator = backend->options.allocator;
    size_t most = 0;
    for (size_t i = 0; i < plan->launch_count; i++)
        most += plan->launches[i].variant_count;
    /* A driver for the processor builds one program at a time. */
    if (!backend->device->is_gpu)
        return;
    job_list list = {backend, isn_allocate_zeroed(allocator, most, sizeof(job))};
    for (size_t i = 0; list.jobs && i < plan->launch_count; i++) {
        const isn_cl_launch *launch = &plan->launches[i];
        for (size_t j = 0; j < launch->variant_count; j++) {
            const isn_cl_variant *variant = &launch->variants[j];
            if (!launch->chosen && (builds_all ? isn_cl_may_race(backend, variant) : j == 0))
                add_if_new(&list, (job){launch, variant});
        }
    }
    const size_t threads =
        ISN_MIN(list.count, (size_t)ISN_MIN(isn_usable_cores(), MAX_BUILD_THREADS));
    const isn_thread_pool_options options = {(int)threads, .never_spin = true};
    isn_thread_pool *pool = NULL;
    if (threads > 1 && isn_thread_pool_create(allocator, &options, &pool) == ISONN_OK) {
        isn_thread_pool_run(pool, list.count, 1, build_range, &list);
        isn_thread_pool_destroy(pool);
    }
    isn_release(allocator, list.jobs);
}
