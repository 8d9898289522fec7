/* Events: a computation on a thread of its own, or a sync fence. */
#include "execution.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* It is held by the application, its execution, and the computations that depend on it. */
struct ANeuralNetworksEvent {
    atomic_size_t references;
    pthread_mutex_t lock; /* lets one waiter in */
    atomic_bool is_over;
    int result;
    int fence; /* -1 for a computation */

    pthread_t thread;
    ANeuralNetworksExecution *execution;
    uint64_t timeout;
    uint32_t dependency_count;
    ANeuralNetworksEvent *dependencies[];
};

static ANeuralNetworksEvent *make_event(int fence, size_t references, uint32_t dependency_count) {
    ANeuralNetworksEvent *event =
        calloc(1, sizeof *event + (size_t)dependency_count * sizeof(ANeuralNetworksEvent *));
    if (event)
        *event = (ANeuralNetworksEvent){references, PTHREAD_MUTEX_INITIALIZER, .fence = fence,
                                        .dependency_count = dependency_count};
    return event;
}

static void release(ANeuralNetworksEvent *event) {
    if (atomic_fetch_sub(&event->references, 1) > 1)
        return;
    if (event->fence >= 0)
        close(event->fence);
    pthread_mutex_destroy(&event->lock);
    free(event);
}

static int await_fence(int fence) {
    struct pollfd entry = {.fd = fence, .events = POLLIN};
    while (poll(&entry, 1, -1) < 0 && errno == EINTR) {
    }
    ISNN_REQUIRE((entry.revents & (POLLIN | POLLERR)) == POLLIN, ANEURALNETWORKS_OP_FAILED,
                 "a sync fence failed");
    return 0;
}

int ANeuralNetworksEvent_wait(ANeuralNetworksEvent *event) {
    ISNN_REQUIRE_POINTERS(event);
    pthread_mutex_lock(&event->lock);
    if (!event->is_over && event->fence >= 0)
        event->result = await_fence(event->fence);
    else if (!event->is_over)
        pthread_join(event->thread, NULL);
    event->is_over = true;
    pthread_mutex_unlock(&event->lock);
    return event->result;
}

bool isnn_event_is_over(const ANeuralNetworksEvent *event) {
    return event->is_over;
}

void ANeuralNetworksEvent_free(ANeuralNetworksEvent *event) {
    if (!event)
        return;
    if (event->fence < 0)
        (void)ANeuralNetworksEvent_wait(event);
    release(event);
}

int ANeuralNetworksEvent_createFromSyncFenceFd(int descriptor, ANeuralNetworksEvent **event) {
    ISNN_REQUIRE_POINTERS(event);
    *event = NULL;
    const int fence = descriptor > 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 1) : -1;
    ISNN_REQUIRE_DATA(fence >= 0, "descriptor %d is no sync fence", descriptor);
    *event = make_event(fence, 1, 0);
    if (!*event)
        close(fence);
    ISNN_REQUIRE_MEMORY(*event);
    return 0;
}

int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent *event, int *descriptor) {
    if (descriptor)
        *descriptor = -1;
    ISNN_REQUIRE_POINTERS(event && descriptor);
    *descriptor = fcntl(event->fence, F_DUPFD_CLOEXEC, 1);
    ISNN_REQUIRE_DATA(*descriptor >= 0, "the event has no sync fence");
    return 0;
}

static void *compute(void *argument) {
    ANeuralNetworksEvent *event = argument;
    bool is_ready = true;
    for (uint32_t i = 0; i < event->dependency_count; i++) {
        is_ready &= ANeuralNetworksEvent_wait(event->dependencies[i]) == 0;
        release(event->dependencies[i]);
    }
    event->result = is_ready ? isnn_compute(event->execution, event->timeout)
                             : isnn_end(event->execution, ANEURALNETWORKS_OP_FAILED);
    return NULL;
}

static int start(ANeuralNetworksExecution *execution,
                 const ANeuralNetworksEvent *const *dependencies, uint32_t count, uint64_t timeout,
                 ANeuralNetworksEvent **started) {
    ISNN_TRY(isnn_begin(execution));
    ANeuralNetworksEvent *event = make_event(-1, 2, count);
    if (!event)
        return isnn_end(execution, ANEURALNETWORKS_OUT_OF_MEMORY);
    event->execution = execution;
    event->timeout = timeout;
    for (uint32_t i = 0; i < count; i++) {
        event->dependencies[i] = (ANeuralNetworksEvent *)dependencies[i];
        event->dependencies[i]->references++;
    }
    if (pthread_create(&event->thread, NULL, compute, event) == 0) {
        *started = execution->event = event;
        return 0;
    }
    for (uint32_t i = 0; i < count; i++)
        release(event->dependencies[i]);
    free(event);
    return isnn_end(execution, ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT);
}

int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksEvent **event) {
    if (event)
        *event = NULL;
    ISNN_REQUIRE_POINTERS(execution && event);
    return start(execution, NULL, 0, 0, event);
}

int ANeuralNetworksExecution_startComputeWithDependencies(
    ANeuralNetworksExecution *execution, const ANeuralNetworksEvent *const *dependencies,
    uint32_t count, uint64_t nanoseconds, ANeuralNetworksEvent **event) {
    if (event)
        *event = NULL;
    ISNN_REQUIRE_POINTERS(execution && event && (dependencies || count == 0));
    for (uint32_t i = 0; i < count; i++) {
        ISNN_REQUIRE_POINTERS(dependencies[i]);
        ISNN_REQUIRE(!dependencies[i]->is_over || !dependencies[i]->result,
                     ANEURALNETWORKS_OP_FAILED, "dependency %u has failed", i);
    }
    ISNN_REQUIRE_DATA(nanoseconds == 0 || execution->compilation->has_one_device,
                      "a timeout needs a compilation for one device");
    for (size_t i = 0; i < execution->output_count; i++)
        ISNN_REQUIRE_DATA(!execution->outputs[i].data ||
                              isnn_shape_is_known(&execution->outputs[i].shape),
                          "with dependencies, output %zu needs its whole shape", i);
    return start(execution, dependencies, count, nanoseconds, event);
}
