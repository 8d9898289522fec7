/* Computing on the calling thread, alone or in a burst. */
#include "execution.h"

#include "memory.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct ANeuralNetworksBurst {
    const ANeuralNetworksCompilation *compilation;
    atomic_bool is_busy;
};

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool isnn_is_in_flight(const ANeuralNetworksExecution *execution) {
    return execution->is_computing || (execution->event && !isnn_event_is_over(execution->event));
}

static int check_arguments(const ANeuralNetworksExecution *execution) {
    for (size_t i = 0; i < execution->input_count; i++)
        ISNN_REQUIRE_DATA(execution->inputs[i].is_set, "input %zu is not set", i);
    for (size_t i = 0; i < execution->output_count; i++)
        ISNN_REQUIRE_DATA(execution->outputs[i].is_set, "output %zu is not set", i);
    return 0;
}

int isnn_begin(ANeuralNetworksExecution *execution) {
    ISNN_REQUIRE_STATE(!isnn_is_in_flight(execution), "the execution is computing");
    ISNN_REQUIRE_STATE(!execution->has_begun || execution->is_reusable,
                       "the execution has computed, and is not reusable");
    ISNN_REQUIRE_STATE(!atomic_exchange(&execution->is_computing, true),
                       "the execution is computing");
    ANeuralNetworksEvent_free(execution->event);
    execution->event = NULL;
    execution->has_begun = true;
    execution->begun_at = now();
    const int result = check_arguments(execution);
    return result ? isnn_end(execution, result) : 0;
}

int isnn_end(ANeuralNetworksExecution *execution, int result) {
    for (size_t i = 0; i < execution->output_count; i++)
        if (execution->outputs[i].memory)
            execution->outputs[i].memory->has_value = !result;
    execution->result = result;
    execution->ended_at = now();
    execution->is_computing = false;
    return result;
}

static isonn_buffer buffer_of(const isnn_argument *argument) {
    return (isonn_buffer){
        .struct_size = sizeof(isonn_buffer), .data = argument->data, .size = argument->length};
}

static int bind_inputs(const ANeuralNetworksExecution *execution, isonn_execution *own) {
    for (size_t i = 0, port = 0; i < execution->input_count; i++) {
        const isnn_argument *input = &execution->inputs[i];
        if (!input->data)
            continue;
        isonn_buffer buffer = buffer_of(input);
        buffer.rank = input->shape.rank;
        memcpy(buffer.shape, input->shape.dim, sizeof buffer.shape);
        ISNN_TRY(isnn_check(isonn_bind_input(own, port++, &buffer)));
    }
    return 0;
}

/* The run writes an output in place if its size is fixed, and fits. Any other is copied. */
static bool is_written_in_place(const isnn_variant *variant, size_t index,
                                const isnn_argument *output) {
    isonn_tensor_info info = {.struct_size = sizeof info};
    return isonn_model_output_info(variant->model, index, &info) == ISONN_OK && info.bytes > 0 &&
           info.bytes <= output->length;
}

static int collect_output(const isnn_variant *variant, const isonn_execution *own, size_t index,
                          isnn_argument *output) {
    isonn_tensor_info info = {.struct_size = sizeof info};
    ISNN_TRY(isnn_check(isonn_output_info(own, index, &info)));
    output->result = isnn_shape_of_info(&info);
    ISNN_REQUIRE(isnn_merge_shape(&output->result, &output->shape), ANEURALNETWORKS_OP_FAILED,
                 "output %zu comes out with another shape than it was given", index);
    output->is_too_short = output->data && info.bytes > output->length;
    if (!output->data || output->is_too_short || is_written_in_place(variant, index, output))
        return 0;
    return isnn_check(isonn_read_output(own, index, output->data, output->length));
}

/* The shorter of two timeouts, where 0 is none. */
static uint64_t shorter(uint64_t a, uint64_t b) {
    return a == 0 || (b != 0 && b < a) ? b : a;
}

static int run(ANeuralNetworksExecution *execution, const isnn_variant *variant,
               isonn_execution *own, uint64_t timeout) {
    ISNN_TRY(bind_inputs(execution, own));
    for (size_t i = 0; i < execution->output_count; i++) {
        const isonn_buffer buffer = buffer_of(&execution->outputs[i]);
        const bool binds = is_written_in_place(variant, i, &execution->outputs[i]);
        ISNN_TRY(isnn_check(isonn_bind_output(own, i, binds ? &buffer : NULL)));
    }
    if (execution->timeout > 0) {
        const uint64_t spent = now() - execution->begun_at;
        ISNN_REQUIRE(spent < execution->timeout, ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT,
                     "the time ran out before the run began");
        timeout = shorter(timeout, execution->timeout - spent);
    }
    if (variant->has_loop)
        timeout = shorter(timeout, execution->loop_timeout);
    ISNN_TRY(isnn_check(isonn_set_timeout(own, timeout)));
    ISNN_TRY(isnn_check(isonn_run(own)));
    for (size_t i = 0; i < execution->output_count; i++)
        ISNN_TRY(collect_output(variant, own, i, &execution->outputs[i]));
    for (size_t i = 0; i < execution->output_count; i++)
        ISNN_REQUIRE(!execution->outputs[i].is_too_short, ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE,
                     "the buffer of output %zu is too short", i);
    return 0;
}

static int borrow_and_run(ANeuralNetworksExecution *execution, uint64_t timeout) {
    for (size_t i = 0; i < execution->input_count; i++)
        ISNN_REQUIRE(!execution->inputs[i].memory || execution->inputs[i].memory->has_value,
                     ANEURALNETWORKS_OP_FAILED, "the memory of input %zu has no value yet", i);
    isnn_variant *variant;
    isonn_execution *own;
    ISNN_TRY(isnn_borrow(execution->compilation, execution->inputs, &variant, &own));
    const int result = run(execution, variant, own, timeout);
    isnn_give_back(execution->compilation, variant, own);
    return result;
}

/* The arguments have been accepted, so whatever is found wrong now is an operation's failure. */
int isnn_compute(ANeuralNetworksExecution *execution, uint64_t timeout) {
    execution->unblocked_at = now();
    const int result = borrow_and_run(execution, timeout);
    return isnn_end(execution,
                    result == ANEURALNETWORKS_BAD_DATA ? ANEURALNETWORKS_OP_FAILED : result);
}

int ANeuralNetworksExecution_compute(ANeuralNetworksExecution *execution) {
    ISNN_REQUIRE_POINTERS(execution);
    ISNN_TRY(isnn_begin(execution));
    return isnn_compute(execution, 0);
}

/* A burst holds nothing, since the compilation keeps what one run hands to the next. */
int ANeuralNetworksBurst_create(ANeuralNetworksCompilation *compilation,
                                ANeuralNetworksBurst **burst) {
    if (burst)
        *burst = NULL;
    ISNN_REQUIRE_POINTERS(compilation && burst);
    ISNN_REQUIRE_STATE(compilation->is_valid, "the compilation is not finished");
    *burst = calloc(1, sizeof **burst);
    ISNN_REQUIRE_MEMORY(*burst);
    (*burst)->compilation = compilation;
    return 0;
}

void ANeuralNetworksBurst_free(ANeuralNetworksBurst *burst) {
    free(burst);
}

int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksBurst *burst) {
    ISNN_REQUIRE_POINTERS(execution && burst);
    ISNN_REQUIRE_DATA(execution->compilation == burst->compilation,
                      "the burst belongs to another compilation");
    ISNN_REQUIRE_STATE(!atomic_exchange(&burst->is_busy, true), "the burst is computing");
    const int result = ANeuralNetworksExecution_compute(execution);
    burst->is_busy = false;
    return result;
}
