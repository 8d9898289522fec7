/* Chooses among a launch's variants by timing them. A choice is cached as text: the winner's name
 * on the first line, and then every variant's time in nanoseconds. */
#include "backends/opencl/plan.h"

#include "base/checked.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TIMED_RUNS 5
/* A launch that is over in this time takes the host longer than the device, so it has no race. */
#define SHORT_LAUNCH_NS 10000
#define RECORD_CAPACITY 4096

/* What timing needs, made when the first launch has to be timed. */
typedef struct tuner {
    isn_cl_plan *plan;
    cl_command_queue queue;
    cl_mem arena;
} tuner;

static isonn_status prepare(tuner *tune) {
    if (tune->arena)
        return ISONN_OK;
    const isn_cl_device *device = tune->plan->backend->device;
    cl_int code = CL_SUCCESS;
    tune->queue =
        isn_cl.clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
    ISN_TRY(isn_cl_check(code, "create a queue"));
    return isn_cl_arena_create(tune->plan, tune->queue, &tune->arena);
}

/* The shortest of a few runs; UINT64_MAX if the device cannot run the variant. */
static uint64_t time_kernel(const tuner *tune, const isn_cl_variant *variant, cl_kernel kernel) {
    cl_event events[TIMED_RUNS];
    size_t count = 0;
    while (count < TIMED_RUNS && !isn_cl_enqueue(variant, kernel, tune->queue, &events[count]))
        count++;
    const bool ran = isn_cl.clFinish(tune->queue) == CL_SUCCESS && count == TIMED_RUNS;
    uint64_t shortest = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        cl_ulong start = 0;
        cl_ulong end = 0;
        if (ran &&
            !isn_cl.clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof start,
                                            &start, NULL) &&
            !isn_cl.clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof end, &end,
                                            NULL))
            shortest = ISN_MIN(shortest, end - start);
        isn_cl.clReleaseEvent(events[i]);
    }
    return shortest;
}

/* A variant that does not build, say for lack of registers, is only out of the race. */
static uint64_t time_variant(const tuner *tune, const isn_cl_launch *launch,
                             const isn_cl_variant *variant) {
    cl_program program = NULL;
    if (isn_cl_build_variant(tune->plan->backend, launch, variant, &program) != ISONN_OK)
        return UINT64_MAX;
    cl_kernel kernel = isn_cl.clCreateKernel(program, variant->kernel, NULL);
    if (!kernel)
        return UINT64_MAX;
    const uint64_t time = isn_cl_set_arguments(tune->plan->backend->device, launch, kernel,
                                               tune->arena, NULL) == ISONN_OK
                              ? time_kernel(tune, variant, kernel)
                              : UINT64_MAX;
    isn_cl.clReleaseKernel(kernel);
    return time;
}

static const isn_cl_variant *find_variant(const isn_cl_launch *launch, const char *name,
                                          size_t length) {
    for (size_t i = 0; i < launch->variant_count; i++)
        if (strlen(launch->variants[i].name) == length &&
            memcmp(launch->variants[i].name, name, length) == 0)
            return &launch->variants[i];
    return NULL;
}

static void make_key(const isn_cl_backend *backend, const isn_cl_launch *launch,
                     char key[ISN_CL_KEY_CAPACITY]) {
    uint64_t hash = isn_hash(ISN_HASH_START, launch->params, launch->shape_size);
    for (size_t i = 0; i < launch->variant_count; i++)
        if (isn_cl_may_race(backend, &launch->variants[i]))
            hash = isn_hash(hash, launch->variants[i].name, strlen(launch->variants[i].name));
    char subject[2 * ISN_CL_OPTIONS_CAPACITY];
    (void)snprintf(subject, sizeof subject, "%s %016" PRIx64 "%s", launch->label, hash,
                   launch->options);
    isn_cl_cache_key(backend->device, subject, key);
}

static const isn_cl_variant *recall(const isn_cl_backend *backend, const isn_cl_launch *launch,
                                    const char *key) {
    isn_mapping mapping;
    isn_bytes record;
    if (!isn_cl_cache_read(&backend->cache, "choice", key, &mapping, &record))
        return NULL;
    const char *end = memchr(record.data, '\n', record.size);
    const isn_cl_variant *variant =
        end ? find_variant(launch, record.data, (size_t)(end - (const char *)record.data)) : NULL;
    isn_unmap(&mapping);
    return variant;
}

/* Times the first `count` variants. It chooses one if its time is within `limit`. */
static void race(const tuner *tune, isn_cl_launch *launch, const char *key, size_t count,
                 uint64_t limit) {
    char times[RECORD_CAPACITY] = "";
    uint64_t shortest = UINT64_MAX;
    const isn_cl_variant *best = &launch->variants[0];
    for (size_t i = 0; i < count; i++) {
        const isn_cl_variant *variant = &launch->variants[i];
        if (!isn_cl_may_race(tune->plan->backend, variant))
            continue;
        const uint64_t time = time_variant(tune, launch, variant);
        const size_t length = strlen(times);
        (void)snprintf(times + length, sizeof times - length, "%s %" PRIu64 "\n", variant->name,
                       time);
        if (time < shortest) {
            shortest = time;
            best = variant;
        }
    }
    if (shortest > limit)
        return;
    launch->chosen = best;
    char record[RECORD_CAPACITY + sizeof launch->chosen->name + 1];
    const int length = snprintf(record, sizeof record, "%s\n%s", launch->chosen->name, times);
    if (shortest != UINT64_MAX)
        isn_cl_cache_write(&tune->plan->backend->cache, "choice", key,
                           (isn_bytes){record, (size_t)length});
}

/* Leaves `chosen` NULL if the launch needs a race. */
static void choose_untimed(const isn_cl_backend *backend, isn_cl_launch *launch) {
    if (backend->tuning == ISN_CL_TUNE_BY_NAME) {
        launch->chosen = find_variant(launch, backend->tuning_name, strlen(backend->tuning_name));
    } else if (backend->tuning != ISN_CL_TUNE_NOTHING && launch->variant_count > 1) {
        char key[ISN_CL_KEY_CAPACITY];
        make_key(backend, launch, key);
        launch->chosen = recall(backend, launch, key);
        return;
    }
    if (!launch->chosen)
        launch->chosen = &launch->variants[0];
}

/* One round for the launches that have no choice yet: with their first variants, or with all. */
static isonn_status hold_round(tuner *tune, bool is_final) {
    isn_cl_plan *plan = tune->plan;
    isn_cl_build_ahead(plan, is_final);
    for (isn_cl_launch *launch = plan->launches; launch < plan->launches + plan->launch_count;
         launch++) {
        if (launch->chosen)
            continue;
        char key[ISN_CL_KEY_CAPACITY];
        make_key(plan->backend, launch, key);
        /* An earlier launch of the same shape may have had the race by now. */
        launch->chosen = recall(plan->backend, launch, key);
        if (launch->chosen)
            continue;
        ISN_TRY(prepare(tune));
        race(tune, launch, key, is_final ? launch->variant_count : 1,
             is_final ? UINT64_MAX : SHORT_LAUNCH_NS);
    }
    return ISONN_OK;
}

isonn_status isn_cl_choose_variants(isn_cl_plan *plan) {
    for (size_t i = 0; i < plan->launch_count; i++)
        choose_untimed(plan->backend, &plan->launches[i]);
    tuner tune = {.plan = plan};
    isonn_status status = hold_round(&tune, false);
    if (status == ISONN_OK)
        status = hold_round(&tune, true);
    if (tune.arena)
        isn_cl.clReleaseMemObject(tune.arena);
    if (tune.queue)
        isn_cl.clReleaseCommandQueue(tune.queue);
    for (size_t i = 0; i < plan->launch_count && status == ISONN_OK; i++) {
        isn_cl_launch *launch = &plan->launches[i];
        status = isn_cl_build_variant(plan->backend, launch, launch->chosen, &launch->program);
        if (status != ISONN_OK)
            isn_fail_at_node(status, launch->node);
    }
    return status;
}
