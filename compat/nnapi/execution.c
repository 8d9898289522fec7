/* Preparing an execution, and asking about its outcome. */
#include "execution.h"

#include "memory.h"

#include <stdlib.h>

#define SECOND UINT64_C(1000000000)

uint64_t ANeuralNetworks_getDefaultLoopTimeout(void) {
    return 2 * SECOND;
}

uint64_t ANeuralNetworks_getMaximumLoopTimeout(void) {
    return 15 * SECOND;
}

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation *compilation,
                                    ANeuralNetworksExecution **execution) {
    if (execution)
        *execution = NULL;
    ISNN_REQUIRE_POINTERS(compilation && execution);
    ISNN_REQUIRE_STATE(compilation->is_valid, "the compilation is not finished");
    const size_t inputs = compilation->model->inputs.count;
    const size_t outputs = compilation->model->outputs.count;
    ANeuralNetworksExecution *made =
        calloc(1, sizeof *made + (inputs + outputs) * sizeof(isnn_argument));
    ISNN_REQUIRE_MEMORY(made);
    isnn_argument *arguments = (isnn_argument *)(made + 1);
    *made = (ANeuralNetworksExecution){
        compilation, arguments, arguments + inputs,
        inputs,      outputs,   .loop_timeout = ANeuralNetworks_getDefaultLoopTimeout()};
    *execution = made;
    return 0;
}

void ANeuralNetworksExecution_free(ANeuralNetworksExecution *execution) {
    if (execution)
        ANeuralNetworksEvent_free(execution->event);
    free(execution);
}

static int check_preparing(const ANeuralNetworksExecution *execution) {
    ISNN_REQUIRE_POINTERS(execution);
    ISNN_REQUIRE_STATE(!execution->has_begun, "an execution cannot change once it has computed");
    return 0;
}

static bool keeps_what_is_known(const isonn_shape *declared, const isonn_shape *given) {
    if (declared->rank != ISONN_UNKNOWN && declared->rank != given->rank)
        return false;
    for (int axis = 0; axis < declared->rank; axis++)
        if (declared->dim[axis] != ISONN_UNKNOWN && declared->dim[axis] != given->dim[axis])
            return false;
    return true;
}

/* An override may close what the model leaves open, and change nothing else. */
static int apply_override(const isnn_operand *operand, const ANeuralNetworksOperandType *override,
                          isonn_shape *shape) {
    *shape = operand->type.shape;
    if (!override)
        return 0;
    isnn_type type;
    ISNN_TRY(isnn_read_type(override, &type));
    ISNN_REQUIRE_DATA(isnn_same_encoding(&type, &operand->type),
                      "the type or quantization is not that of the model's operand");
    ISNN_REQUIRE_DATA(keeps_what_is_known(shape, &type.shape),
                      "the shape is not that of the model's operand");
    *shape = type.shape;
    return 0;
}

static int set_argument(ANeuralNetworksExecution *execution, bool is_output, int32_t index,
                        const ANeuralNetworksOperandType *override, isnn_argument given) {
    const isnn_operand *operand;
    ISNN_TRY(isnn_find_port(execution->compilation, is_output, (uint32_t)index, &operand));
    const char *side = is_output ? "output" : "input";
    ISNN_TRY(apply_override(operand, override, &given.shape));
    ISNN_REQUIRE_DATA(!given.memory ||
                          isnn_merge_shape(&given.shape, &given.memory->desc.type.shape),
                      "%s %d has another shape than its memory", side, index);
    const size_t bytes = isnn_bytes(operand->type.code, &given.shape);
    ISNN_REQUIRE_DATA(bytes > 0 || is_output || !given.data, "input %d needs its whole shape",
                      index);
    ISNN_REQUIRE_DATA(given.length <= UINT32_MAX, "%s %d must be under 4 GiB", side, index);
    if (given.data && bytes > 0) {
        ISNN_REQUIRE_DATA(given.length == bytes ||
                              (execution->allows_padding && given.length > bytes),
                          "%s %d takes %zu bytes, not %zu", side, index, bytes, given.length);
        given.length = bytes;
    }
    isnn_argument *argument = is_output ? &execution->outputs[index] : &execution->inputs[index];
    ISNN_REQUIRE_STATE(!argument->is_set, "%s %d is set already", side, index);
    *argument = given;
    argument->is_set = true;
    return 0;
}

static int set_buffer(ANeuralNetworksExecution *execution, bool is_output, int32_t index,
                      const ANeuralNetworksOperandType *override, void *data, size_t length) {
    ISNN_REQUIRE_POINTERS(data || length == 0);
    ISNN_TRY(check_preparing(execution));
    return set_argument(execution, is_output, index, override,
                        (isnn_argument){.data = data, .length = length});
}

static int set_memory(ANeuralNetworksExecution *execution, bool is_output, int32_t index,
                      const ANeuralNetworksOperandType *override,
                      const ANeuralNetworksMemory *memory, size_t offset, size_t length) {
    ISNN_REQUIRE_POINTERS(memory);
    ISNN_TRY(check_preparing(execution));
    isnn_argument given = {.length = length};
    const isnn_role role = {execution->compilation, is_output, (uint32_t)index};
    if (offset == 0 && length == 0 && isnn_has_role(&memory->desc, role))
        given = (isnn_argument){.data = memory->data,
                                .length = memory->size,
                                .memory = (ANeuralNetworksMemory *)memory};
    else
        ISNN_TRY(isnn_memory_region(memory, is_output, offset, length, &given.data));
    return set_argument(execution, is_output, index, override, given);
}

int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution *execution, int32_t index,
                                      const ANeuralNetworksOperandType *type, const void *data,
                                      size_t length) {
    return set_buffer(execution, false, index, type, (void *)data, length);
}

int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution *execution, int32_t index,
                                       const ANeuralNetworksOperandType *type, void *data,
                                       size_t length) {
    return set_buffer(execution, true, index, type, data, length);
}

int ANeuralNetworksExecution_setInputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                const ANeuralNetworksOperandType *type,
                                                const ANeuralNetworksMemory *memory, size_t offset,
                                                size_t length) {
    return set_memory(execution, false, index, type, memory, offset, length);
}

int ANeuralNetworksExecution_setOutputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                 const ANeuralNetworksOperandType *type,
                                                 const ANeuralNetworksMemory *memory, size_t offset,
                                                 size_t length) {
    return set_memory(execution, true, index, type, memory, offset, length);
}

int ANeuralNetworksExecution_enableInputAndOutputPadding(ANeuralNetworksExecution *execution,
                                                         bool enable) {
    ISNN_TRY(check_preparing(execution));
    for (size_t i = 0; i < execution->input_count + execution->output_count; i++)
        ISNN_REQUIRE_STATE(!execution->inputs[i].is_set,
                           "padding is chosen before any argument is set");
    execution->allows_padding = enable;
    return 0;
}

int ANeuralNetworksExecution_setReusable(ANeuralNetworksExecution *execution, bool is_reusable) {
    ISNN_TRY(check_preparing(execution));
    execution->is_reusable = is_reusable;
    return 0;
}

static int check_timed(const ANeuralNetworksExecution *execution) {
    ISNN_REQUIRE_POINTERS(execution);
    ISNN_REQUIRE_DATA(execution->compilation->has_one_device,
                      "timing needs a compilation for one device");
    return check_preparing(execution);
}

int ANeuralNetworksExecution_setMeasureTiming(ANeuralNetworksExecution *execution, bool measure) {
    ISNN_TRY(check_timed(execution));
    execution->measures = measure;
    return 0;
}

int ANeuralNetworksExecution_setTimeout(ANeuralNetworksExecution *execution, uint64_t nanoseconds) {
    ISNN_TRY(check_timed(execution));
    execution->timeout = nanoseconds;
    return 0;
}

int ANeuralNetworksExecution_setLoopTimeout(ANeuralNetworksExecution *execution,
                                            uint64_t nanoseconds) {
    ISNN_TRY(check_preparing(execution));
    const uint64_t most = ANeuralNetworks_getMaximumLoopTimeout();
    execution->loop_timeout = nanoseconds > most ? most : nanoseconds > 0 ? nanoseconds : 1;
    return 0;
}

static bool is_completed(const ANeuralNetworksExecution *execution) {
    return execution->has_begun && !isnn_is_in_flight(execution);
}

static int find_outcome(const ANeuralNetworksExecution *execution, int32_t index,
                        const isnn_argument **output) {
    ISNN_REQUIRE_STATE(
        is_completed(execution) &&
            (!execution->result || execution->result == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE),
        "no computation has given the outputs their shapes");
    ISNN_REQUIRE_DATA((size_t)index < execution->output_count, "there is no output %d", index);
    *output = &execution->outputs[index];
    return 0;
}

int ANeuralNetworksExecution_getOutputOperandRank(ANeuralNetworksExecution *execution,
                                                  int32_t index, uint32_t *rank) {
    ISNN_REQUIRE_POINTERS(execution && rank);
    const isnn_argument *output;
    ISNN_TRY(find_outcome(execution, index, &output));
    *rank = (uint32_t)output->result.rank;
    return output->is_too_short ? ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE : 0;
}

int ANeuralNetworksExecution_getOutputOperandDimensions(ANeuralNetworksExecution *execution,
                                                        int32_t index, uint32_t *dimensions) {
    ISNN_REQUIRE_POINTERS(execution && dimensions);
    const isnn_argument *output;
    ISNN_TRY(find_outcome(execution, index, &output));
    ISNN_REQUIRE_DATA(output->result.rank > 0, "output %d is a scalar", index);
    for (int axis = 0; axis < output->result.rank; axis++)
        dimensions[axis] = (uint32_t)output->result.dim[axis];
    return output->is_too_short ? ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE : 0;
}

int ANeuralNetworksExecution_getDuration(const ANeuralNetworksExecution *execution, int32_t code,
                                         uint64_t *nanoseconds) {
    ISNN_REQUIRE_POINTERS(execution && nanoseconds);
    ISNN_REQUIRE_DATA((uint32_t)code <= ANEURALNETWORKS_FENCED_DURATION_IN_DRIVER,
                      "there is no duration %d", code);
    *nanoseconds = UINT64_MAX;
    ISNN_REQUIRE_STATE(is_completed(execution) && !execution->result && execution->measures,
                       "no computation has been measured");
    const bool counts_waiting = code == ANEURALNETWORKS_DURATION_IN_DRIVER;
    *nanoseconds =
        execution->ended_at - (counts_waiting ? execution->begun_at : execution->unblocked_at);
    return 0;
}
