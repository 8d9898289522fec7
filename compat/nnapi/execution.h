/* An execution: the arguments of a computation, and its outcome. */
#ifndef ISONN_COMPAT_NNAPI_EXECUTION_H
#define ISONN_COMPAT_NNAPI_EXECUTION_H

#include "compilation.h"

#include <stdatomic.h>

struct ANeuralNetworksExecution {
    ANeuralNetworksCompilation *compilation;
    isnn_argument *inputs, *outputs; /* one array */
    size_t input_count, output_count;
    bool allows_padding, is_reusable, measures;
    uint64_t timeout, loop_timeout; /* in nanoseconds; the first may be 0, for none */
    bool has_begun;
    atomic_bool is_computing;
    ANeuralNetworksEvent *event; /* of the latest computation, if that was started and not run */
    int result;
    uint64_t begun_at, unblocked_at, ended_at;
};

/* Takes the execution for one computation, which isnn_compute() or isnn_end() must end. */
int isnn_begin(ANeuralNetworksExecution *execution);
/* `timeout` counts from now, and may be 0. */
int isnn_compute(ANeuralNetworksExecution *execution, uint64_t timeout);
int isnn_end(ANeuralNetworksExecution *execution, int result);
/* A started computation lasts until it has been waited for. */
bool isnn_is_in_flight(const ANeuralNetworksExecution *execution);

bool isnn_event_is_over(const ANeuralNetworksEvent *event);

#endif
