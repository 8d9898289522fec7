/* Fails each allocation and each thread's creation in turn, through load, compile and run.
 *
 * The linker sends the library's requests here, those to regions too: an allocator would see only
 * the few that need a new block. */
#include "base/memory.h"
#include "fuzz/exercise.h"
#include "support/building.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define USAGE                                                                                      \
    "usage: starve [-n] [-b BACKEND] [-t THREADS] MODEL...\n"                                      \
    "-n fails only the requests from places where none has failed yet. BACKEND may also\n"         \
    "be c or tflite.\n"

enum {
    MAX_REQUESTS = 1 << 20,
    PLACE_BITS = 24
};

static size_t request_count, failing_request; /* counted from 1; with 0, they are noted */
static bool is_new[MAX_REQUESTS], was_thread;
static unsigned char places_seen[1 << PLACE_BITS];

/* A place is the caller with the stack's depth, which tells most chains of calls apart. */
static bool fails(const void *caller, const void *frame) {
    if (++request_count >= MAX_REQUESTS)
        abort();
    if (failing_request == 0) {
        const uint64_t place = (uint64_t)(uintptr_t)caller << 20 ^ (uintptr_t)frame;
        unsigned char *seen = &places_seen[place * 0x9e3779b97f4a7c15U >> (64 - PLACE_BITS)];
        is_new[request_count] = !*seen;
        *seen = true;
    }
    if (request_count == failing_request)
        isn_error_set("out of memory");
    return request_count == failing_request;
}

/* NOLINTBEGIN: the linker's names, and a macro of declarations */
#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fails(__builtin_return_address(0), __builtin_frame_address(0))                      \
                   ? failure                                                                       \
                   : __real_##name arguments;                                                      \
    }

/* clang-format off */
WRAP(void *, isn_allocate, (const isonn_allocator *a, size_t b), (a, b), NULL)
WRAP(void *, isn_allocate_zeroed, (const isonn_allocator *a, size_t b, size_t c), (a, b, c), NULL)
WRAP(void *, isn_region_array, (isn_region *a, size_t b, size_t c), (a, b, c), NULL)
WRAP(void *, isn_region_buffer, (isn_region *a, size_t b), (a, b), NULL)
WRAP(void *, isn_region_copy, (isn_region *a, const void *b, size_t c), (a, b, c), NULL)
WRAP(char *, isn_region_string, (isn_region *a, const char *b, size_t c), (a, b, c), NULL)
WRAP(void *, isn_region_grow, (isn_region *a, void *b, size_t c, size_t d), (a, b, c, d), NULL)
WRAP(int, pthread_create, (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d),
     (a, b, c, d), (was_thread = true, EAGAIN))
/* clang-format on */
/* NOLINTEND */

typedef struct tally {
    size_t models, allocations, threads, survived, faults;
} tally;

static isonn_status attempt(const char *path, const fuzz_plan *plan, uint64_t *digest,
                            size_t *leaked) {
    test_heap heap;
    const isonn_model_options options = use_heap(&heap);
    isonn_model *model;
    request_count = 0;
    was_thread = false;
    isonn_status status = isonn_model_load(path, &options, &model);
    if (status == ISONN_OK)
        status = fuzz_run(model, plan, digest);
    isonn_model_release(model);
    *leaked = heap.blocks;
    return status;
}

/* A pass or a back end may do without, but then the results are the same. */
static const char *find_fault(isonn_status status, bool is_same, size_t leaked) {
    if (leaked > 0)
        return "leaks";
    if (status == ISONN_OK)
        return is_same ? NULL : "changes the results";
    const bool is_explained = strstr(isonn_error_message(), was_thread ? "thread" : "memory");
    return status == ISONN_ERROR_MEMORY && is_explained ? NULL : "gives another error";
}

static void starve(const char *path, const fuzz_plan *plan, bool only_new, tally *total) {
    uint64_t expected = 0;
    uint64_t digest = 0;
    size_t leaked;
    failing_request = 0;
    /* A model that fails anyway is still starved, for crashes and leaks. */
    const bool works = attempt(path, plan, &expected, &leaked) == ISONN_OK;
    total->models += works;
    const size_t count = request_count;
    for (failing_request = 1; failing_request <= count; failing_request++) {
        if (only_new && !is_new[failing_request])
            continue;
        const isonn_status status = attempt(path, plan, &digest, &leaked);
        const char *fault = find_fault(status, digest == expected, leaked);
        *(was_thread ? &total->threads : &total->allocations) += 1;
        total->survived += status == ISONN_OK;
        if (fault && (works || leaked > 0)) {
            printf("%s: failing request %zu %s: %s\n", path, failing_request, fault,
                   status == ISONN_OK ? "" : isonn_error_message());
            total->faults++;
        }
    }
}

int main(int count, char **arguments) {
    fuzz_plan plan = {"cpu", .threads = 1};
    bool only_new = false;
    int flag;
    while ((flag = getopt(count, arguments, "nb:t:")) != -1 && flag != '?') {
        only_new |= flag == 'n';
        plan.backend = flag == 'b' ? optarg : plan.backend;
        plan.threads = flag == 't' ? (int)strtol(optarg, NULL, 10) : plan.threads;
    }
    if (flag == '?' || optind == count) {
        (void)fputs(USAGE, stderr);
        return 2;
    }
    tally total = {0};
    for (int i = optind; i < count; i++)
        starve(arguments[i], &plan, only_new, &total);
    printf("%s: failed %zu allocations and %zu threads in %zu working models: %zu did without, "
           "%zu faults\n",
           plan.backend, total.allocations, total.threads, total.models, total.survived,
           total.faults);
    return total.faults > 0 || total.models == 0 || (plan.threads > 1 && total.threads == 0);
}
