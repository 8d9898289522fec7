/* NNAPI's objects, their states and their error codes. */
#include "nnapi_model.h"

#include <sys/mman.h>
#include <unistd.h>

#define assert_floats(data, ...)                                                                   \
    assert_memory_equal(data, ((float[]){__VA_ARGS__}), sizeof((float[]){__VA_ARGS__}))
#define CONSTANT(self, ...) add_constant(self, (operand)__VA_ARGS__)
#define FLOATS_OF(...)                                                                             \
    (&(ANeuralNetworksOperandType){ANEURALNETWORKS_TENSOR_FLOAT32, INDICES(__VA_ARGS__)})

typedef struct compiled {
    ANeuralNetworksModel *model;
    ANeuralNetworksCompilation *compilation;
} compiled;

static compiled compile(ANeuralNetworksModel *model) {
    return (compiled){model, compile_for(model, 0)};
}

static void release(compiled self) {
    ANeuralNetworksCompilation_free(self.compilation);
    ANeuralNetworksModel_free(self.model);
}

static void add_binary(draft *self, int32_t code, uint32_t a, uint32_t b, uint32_t y) {
    const uint32_t linear = CONSTANT(self, INT(0));
    assert_done(
        ANeuralNetworksModel_addOperation(self->model, code, INDICES(a, b, linear), INDICES(y)));
}

/* y = (x + 1) * factor, with the operations out of order. */
static ANeuralNetworksModel *affine_model(const char *shape, double factor) {
    draft self = begin_model();
    const uint32_t x = add_floats(&self, shape), sum = add_floats(&self, ""),
                   y = add_floats(&self, shape);
    add_binary(&self, ANEURALNETWORKS_MUL, sum, CONSTANT(&self, FLOATS("1", factor)), y);
    add_binary(&self, ANEURALNETWORKS_ADD, x, CONSTANT(&self, FLOATS("1", 1)), sum);
    return finish_model(&self, INDICES(x), INDICES(y));
}

static ANeuralNetworksExecution *execution_of(compiled self) {
    ANeuralNetworksExecution *execution;
    assert_done(ANeuralNetworksExecution_create(self.compilation, &execution));
    return execution;
}

static ANeuralNetworksExecution *prepare(compiled self, const float *x, float *y, size_t count) {
    ANeuralNetworksExecution *execution = execution_of(self);
    assert_done(ANeuralNetworksExecution_setInput(execution, 0, NULL, x, count * sizeof *x));
    assert_done(ANeuralNetworksExecution_setOutput(execution, 0, NULL, y, count * sizeof *y));
    return execution;
}

static int compute_and_free(ANeuralNetworksExecution *execution) {
    const int result = ANeuralNetworksExecution_compute(execution);
    ANeuralNetworksExecution_free(execution);
    return result;
}

static void bad_operands_and_operations_are_refused(void **state) {
    (void)state;
    draft self = begin_model();
    ANeuralNetworksModel *model = self.model;
    const ANeuralNetworksOperandType bad[] = {
        {99},
        {ANEURALNETWORKS_INT32, INDICES(1)},
        {ANEURALNETWORKS_TENSOR_FLOAT32, 0, NULL, 1},
        {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM},
        {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, 0, NULL, 1, 256},
        {ANEURALNETWORKS_TENSOR_FLOAT32, 2},
        {ANEURALNETWORKS_TENSOR_FLOAT32, INDICES(1 << 20, 1 << 20)}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_result(ANeuralNetworksModel_addOperand(model, &bad[i]), BAD_DATA);
    assert_result(ANeuralNetworksModel_addOperand(model, NULL), UNEXPECTED_NULL);
    const uint32_t x = add_floats(&self, "2"), y = add_floats(&self, "2"),
                   deep = add_floats(&self, "11111");
    const uint32_t whole = CONSTANT(&self, INTS("1", 2));
    assert_result(ANeuralNetworksModel_setOperandValue(model, 0, &x, 4), BAD_DATA);
    assert_result(ANeuralNetworksModel_setOperandValue(model, 9, &x, 4), BAD_DATA);
    assert_result(ANeuralNetworksModel_addOperation(model, 999, INDICES(x), INDICES(y)), BAD_DATA);
    assert_result(
        ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD, INDICES(x, x), INDICES(y)),
        BAD_DATA);
    assert_result(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_POW, INDICES(x, whole),
                                                    INDICES(y)),
                  BAD_DATA);
    assert_result(
        ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_RELU, INDICES(deep), INDICES(y)),
        BAD_DATA);
    assert_result(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD,
                                                    INDICES(x, deep, CONSTANT(&self, INT(0))),
                                                    INDICES(y)),
                  BAD_DATA);
    assert_result(
        ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_RELU, INDICES(x), INDICES(9)),
        BAD_DATA);
    assert_result(ANeuralNetworksModel_identifyInputsAndOutputs(model, INDICES(x), INDICES(x)),
                  BAD_DATA);
    ANeuralNetworksCompilation *compilation;
    assert_result(ANeuralNetworksCompilation_create(model, &compilation), BAD_STATE);
    assert_done(
        ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_RELU, INDICES(x), INDICES(y)));
    finish_model(&self, INDICES(x), INDICES(y));
    assert_result(ANeuralNetworksModel_finish(model), BAD_STATE);
    assert_result(ANeuralNetworksModel_addOperand(model, FLOATS_OF(1)), BAD_STATE);
    ANeuralNetworksModel_free(model);
}

static void an_operand_has_one_source_and_no_cycle(void **state) {
    (void)state;
    static const uint32_t edges[][4] = {
        {0, 1, 0, 1}, {2, 1, 1, 2}, {2, 1, 0, 3}, {0, 2, 2, 3}, {0, 1, 1, 0}};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) {
        draft self = begin_model();
        while (add_floats(&self, "1") < 3) {
        }
        for (size_t j = 0; j < 4; j += 2)
            assert_done(ANeuralNetworksModel_addOperation(self.model, ANEURALNETWORKS_ABS, 1,
                                                          &edges[i][j], 1, &edges[i][j + 1]));
        assert_done(
            ANeuralNetworksModel_identifyInputsAndOutputs(self.model, INDICES(0), INDICES(1)));
        assert_result(ANeuralNetworksModel_finish(self.model), BAD_DATA);
        ANeuralNetworksModel_free(self.model);
    }
}

static void what_is_not_supported_says_so(void **state) {
    (void)state;
    draft self = begin_model();
    const uint32_t x = add_floats(&self, "12"),
                   drawn = add_operand(&self, (operand){ANEURALNETWORKS_TENSOR_INT32, "13"}),
                   y = add_floats(&self, "13");
    const uint32_t count = CONSTANT(&self, INT(3)), seeds = CONSTANT(&self, INTS("2", 1, 2));
    assert_done(ANeuralNetworksModel_addOperation(self.model, ANEURALNETWORKS_CAST, INDICES(drawn),
                                                  INDICES(y)));
    assert_done(ANeuralNetworksModel_addOperation(self.model, ANEURALNETWORKS_RANDOM_MULTINOMIAL,
                                                  INDICES(x, count, seeds), INDICES(drawn)));
    ANeuralNetworksModel *model = finish_model(&self, INDICES(x), INDICES(y));
    ANeuralNetworksDevice *device;
    assert_result(ANeuralNetworks_getDevice(99, &device), BAD_DATA);
    assert_done(ANeuralNetworks_getDevice(0, &device));
    const ANeuralNetworksDevice *twice[] = {device, device};
    bool supported[2];
    assert_result(ANeuralNetworksModel_getSupportedOperationsForDevices(model, twice, 2, supported),
                  BAD_DATA);
    assert_done(ANeuralNetworksModel_getSupportedOperationsForDevices(model, twice, 1, supported));
    assert_true(supported[0] && !supported[1]);
    ANeuralNetworksCompilation *compilation;
    assert_done(ANeuralNetworksCompilation_create(model, &compilation));
    assert_result(ANeuralNetworksCompilation_setTimeout(compilation, 1), BAD_DATA);
    assert_result(ANeuralNetworksCompilation_finish(compilation), BAD_DATA);
    ANeuralNetworksExecution *execution;
    assert_result(ANeuralNetworksExecution_create(compilation, &execution), BAD_STATE);
    ANeuralNetworksMemory *memory;
    assert_result(ANeuralNetworksMemory_createFromAHardwareBuffer(&self, &memory), UNMAPPABLE);
    release((compiled){model, compilation});
}

static void overrides_close_shapes_and_lengths_are_checked(void **state) {
    (void)state;
    const compiled self = compile(affine_model("02", 2));
    float x[] = {1, 2, 3, 4}, y[4];
    for (uint32_t rows = 1; rows <= 2; rows++) {
        ANeuralNetworksExecution *execution = execution_of(self);
        assert_result(ANeuralNetworksExecution_setInput(execution, 0, NULL, x, 8), BAD_DATA);
        assert_result(ANeuralNetworksExecution_setInput(execution, 0, FLOATS_OF(2, 1), x, 8),
                      BAD_DATA);
        assert_result(ANeuralNetworksExecution_setInput(execution, 0, FLOATS_OF(1, 2), x, 12),
                      BAD_DATA);
        assert_result(
            ANeuralNetworksExecution_setInput(
                execution, 0,
                &(ANeuralNetworksOperandType){ANEURALNETWORKS_TENSOR_INT32, INDICES(1, 2)}, x, 8),
            BAD_DATA);
        assert_result(ANeuralNetworksExecution_setInput(execution, 0, FLOATS_OF(1, 0), x, 8),
                      BAD_DATA);
        assert_result(ANeuralNetworksExecution_setInput(execution, 1, FLOATS_OF(1, 2), x, 8),
                      BAD_DATA);
        assert_done(
            ANeuralNetworksExecution_setInput(execution, 0, FLOATS_OF(rows, 2), x, 8 * rows));
        assert_result(ANeuralNetworksExecution_setInput(execution, 0, FLOATS_OF(1, 2), x, 8),
                      BAD_STATE);
        assert_result(ANeuralNetworksExecution_setOutput(execution, 0, FLOATS_OF(1, 2), y, 4),
                      BAD_DATA);
        assert_done(ANeuralNetworksExecution_setOutput(execution, 0, NULL, y, 12));
        uint32_t shape[2];
        assert_result(ANeuralNetworksExecution_getOutputOperandDimensions(execution, 0, shape),
                      BAD_STATE);
        const int expected = rows == 1 ? 0 : ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE;
        assert_int_equal(ANeuralNetworksExecution_compute(execution), expected);
        assert_int_equal(ANeuralNetworksExecution_getOutputOperandDimensions(execution, 0, shape),
                         expected);
        assert_true(shape[0] == rows && shape[1] == 2);
        assert_floats(y, 4, 6);
        assert_result(compute_and_free(execution), BAD_STATE);
    }
    assert_result(compute_and_free(execution_of(self)), BAD_DATA);
    ANeuralNetworksExecution *execution = execution_of(self);
    assert_done(ANeuralNetworksExecution_setInput(execution, 0, FLOATS_OF(1, 2), x, 8));
    assert_done(ANeuralNetworksExecution_setOutput(execution, 0, FLOATS_OF(2, 2), y, 16));
    assert_result(compute_and_free(execution), OP_FAILED);
    release(self);
}

/* More values than a compilation remembers, twice over. */
static void shapes_that_clash_fail_the_computation(void **state) {
    (void)state;
    draft model = begin_model();
    const uint32_t any = add_floats(&model, "0"), sum = add_floats(&model, "0");
    add_binary(&model, ANEURALNETWORKS_ADD, any, CONSTANT(&model, FLOATS("2", 1, 2)), sum);
    const compiled self = compile(finish_model(&model, INDICES(any), INDICES(sum)));
    float x[] = {1, 2, 3}, y[3];
    ANeuralNetworksExecution *execution = execution_of(self);
    assert_done(ANeuralNetworksExecution_setInput(execution, 0, FLOATS_OF(3), x, sizeof x));
    assert_done(ANeuralNetworksExecution_setOutput(execution, 0, NULL, y, sizeof y));
    assert_result(compute_and_free(execution), OP_FAILED);
    release(self);
}

static void a_parameter_may_change_between_executions(void **state) {
    (void)state;
    draft model = begin_model();
    const uint32_t x = add_floats(&model, "1"),
                   alpha = add_operand(&model, (operand){ANEURALNETWORKS_FLOAT32, ""}),
                   y = add_floats(&model, "1");
    assert_done(ANeuralNetworksModel_addOperation(model.model, ANEURALNETWORKS_ELU,
                                                  INDICES(x, alpha), INDICES(y)));
    const compiled self = compile(finish_model(&model, INDICES(x, alpha), INDICES(y)));
    for (int i = 0; i < 24; i++) {
        float very_low = -100, factor = (float)(i % 12 + 1), result;
        ANeuralNetworksExecution *execution = prepare(self, &very_low, &result, 1);
        assert_done(ANeuralNetworksExecution_setInput(execution, 1, NULL, &factor, 4));
        assert_done(compute_and_free(execution));
        assert_floats(&result, -factor);
    }
    release(self);
}

static void weights_are_quantized_per_channel(void **state) {
    (void)state;
    draft model = begin_model();
    const operand picture = {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, "1112", 1, 10};
    const uint32_t x = add_operand(&model, picture), y = add_operand(&model, picture);
    const uint32_t filter =
        CONSTANT(&model, SCALED(TENSOR_QUANT8_SYMM_PER_CHANNEL, "2112", 0, 0, 2, 4, 1, -1));
    const uint32_t bias = CONSTANT(&model, INTS("2", 2, 0)), one = CONSTANT(&model, INT(1)),
                   linear = CONSTANT(&model, INT(0));
    ANeuralNetworksSymmPerChannelQuantParams scales = {1, 2, (float[]){0.5F, 3}};
    assert_result(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
                      model.model, (int32_t)filter, &scales),
                  BAD_DATA);
    scales.channelDim = 0;
    assert_done(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model.model,
                                                                         (int32_t)filter, &scales));
    assert_done(ANeuralNetworksModel_addOperation(model.model, ANEURALNETWORKS_CONV_2D,
                                                  INDICES(x, filter, bias, one, one, one, linear),
                                                  INDICES(y)));
    const compiled self = compile(finish_model(&model, INDICES(x), INDICES(y)));
    uint8_t input[] = {13, 15}, output[2];
    ANeuralNetworksExecution *execution = execution_of(self);
    assert_done(ANeuralNetworksExecution_setInput(execution, 0, NULL, input, 2));
    assert_done(ANeuralNetworksExecution_setOutput(execution, 0, NULL, output, 2));
    assert_done(compute_and_free(execution));
    assert_memory_equal(output, ((uint8_t[]){24, 4}), 2);
    release(self);
}

static void an_execution_is_reused_in_a_burst(void **state) {
    (void)state;
    const compiled self = compile(affine_model("1", 2)), other = compile(affine_model("1", 3));
    float x = 0, y;
    ANeuralNetworksExecution *execution = prepare(self, &x, &y, 1);
    assert_done(ANeuralNetworksExecution_setReusable(execution, true));
    assert_done(ANeuralNetworksExecution_setMeasureTiming(execution, true));
    ANeuralNetworksBurst *burst, *foreign;
    assert_done(ANeuralNetworksBurst_create(self.compilation, &burst));
    assert_done(ANeuralNetworksBurst_create(other.compilation, &foreign));
    assert_result(ANeuralNetworksExecution_burstCompute(execution, foreign), BAD_DATA);
    uint64_t duration;
    assert_result(ANeuralNetworksExecution_getDuration(execution, 0, &duration), BAD_STATE);
    for (int i = 0; i < 3; i++) {
        assert_done(ANeuralNetworksExecution_burstCompute(execution, burst));
        x = y;
    }
    assert_floats(&y, 14);
    assert_done(ANeuralNetworksExecution_getDuration(execution, 0, &duration));
    assert_int_not_equal(duration, UINT64_MAX);
    assert_result(ANeuralNetworksExecution_setReusable(execution, false), BAD_STATE);
    ANeuralNetworksExecution_free(execution);
    ANeuralNetworksBurst_free(burst);
    ANeuralNetworksBurst_free(foreign);
    release(self);
    release(other);
}

/* A pipe stands for the fence: it is signalled by a byte, and fails if it is closed without one. */
static void computations_wait_for_their_dependencies(void **state) {
    (void)state;
    const compiled self = compile(affine_model("1", 2));
    for (int signals = 0; signals < 2; signals++) {
        int ends[2], copy;
        assert_int_equal(pipe(ends), 0);
        ANeuralNetworksEvent *events[3];
        assert_done(ANeuralNetworksEvent_createFromSyncFenceFd(ends[0], &events[0]));
        assert_done(ANeuralNetworksEvent_getSyncFenceFd(events[0], &copy));
        float values[3] = {0};
        ANeuralNetworksExecution *executions[2];
        for (int i = 0; i < 2; i++) {
            executions[i] = prepare(self, &values[i], &values[i + 1], 1);
            assert_done(ANeuralNetworksExecution_startComputeWithDependencies(
                executions[i], (const ANeuralNetworksEvent *[]){events[i]}, 1, 0, &events[i + 1]));
        }
        ANeuralNetworksEvent_free(events[0]);
        assert_result(ANeuralNetworksExecution_compute(executions[0]), BAD_STATE);
        values[0] = 4;
        assert_int_equal(write(ends[1], "", (size_t)signals), signals);
        assert_true(close(ends[1]) == 0 && close(ends[0]) == 0 && close(copy) == 0);
        assert_int_equal(ANeuralNetworksEvent_wait(events[2]),
                         signals ? 0 : ANEURALNETWORKS_OP_FAILED);
        assert_floats(&values[2], signals ? 22 : 0);
        assert_result(ANeuralNetworksEvent_getSyncFenceFd(events[2], &copy), BAD_DATA);
        for (int i = 0; i < 2; i++) {
            ANeuralNetworksEvent_free(events[i + 1]);
            ANeuralNetworksExecution_free(executions[i]);
        }
    }
    release(self);
}

static void many_computations_share_a_compilation(void **state) {
    (void)state;
    enum {
        COUNT = 12
    };
    const compiled self = compile(affine_model("1", 2));
    float x[COUNT], y[COUNT];
    ANeuralNetworksExecution *executions[COUNT];
    ANeuralNetworksEvent *events[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        executions[i] = prepare(self, &x[i], &y[i], 1);
        assert_done(ANeuralNetworksExecution_startCompute(executions[i], &events[i]));
    }
    for (int i = 0; i < COUNT; i++) {
        assert_done(ANeuralNetworksEvent_wait(events[i]));
        assert_floats(&y[i], (float)(2 * i + 2));
        ANeuralNetworksExecution_free(executions[i]);
        ANeuralNetworksEvent_free(events[i]);
    }
    release(self);
}

static int file_of(const float *values, size_t size) {
    const int file = memfd_create("tensors", 0);
    assert_int_equal(write(file, values, size), size);
    return file;
}

static void a_descriptor_holds_weights_inputs_and_outputs(void **state) {
    (void)state;
    const int file = file_of((float[]){0, 10, 20, 1, 2, 0, 0}, 28);
    ANeuralNetworksMemory *memory, *read_only;
    assert_result(ANeuralNetworksMemory_createFromFd(28, PROT_READ, file, 4, &memory), BAD_DATA);
    assert_result(ANeuralNetworksMemory_createFromFd(4, PROT_READ, -1, 0, &memory), BAD_DATA);
    assert_done(ANeuralNetworksMemory_createFromFd(24, PROT_READ, file, 4, &read_only));
    assert_done(ANeuralNetworksMemory_createFromFd(28, PROT_READ | PROT_WRITE, file, 0, &memory));
    draft model = begin_model();
    const uint32_t x = add_floats(&model, "2"), weights = add_floats(&model, "2"),
                   y = add_floats(&model, "2");
    assert_result(ANeuralNetworksModel_setOperandValueFromMemory(model.model, 1, read_only, 20, 8),
                  BAD_DATA);
    assert_done(ANeuralNetworksModel_setOperandValueFromMemory(model.model, 1, read_only, 0, 8));
    add_binary(&model, ANEURALNETWORKS_MUL, x, weights, y);
    const compiled self = compile(finish_model(&model, INDICES(x), INDICES(y)));
    ANeuralNetworksExecution *execution = execution_of(self);
    assert_result(
        ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL, memory, SIZE_MAX, 8),
        BAD_DATA);
    assert_done(ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL, read_only, 8, 8));
    assert_result(
        ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, read_only, 16, 8),
        UNMAPPABLE);
    assert_done(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, memory, 20, 8));
    assert_done(compute_and_free(execution));
    float result[2];
    assert_int_equal(pread(file, result, 8, 20), 8);
    assert_floats(result, 10, 40);
    release(self);
    ANeuralNetworksMemory_free(memory);
    ANeuralNetworksMemory_free(read_only);
    close(file);
}

static void memory_with_roles_links_two_computations(void **state) {
    (void)state;
    const compiled self = compile(affine_model("0", 2));
    ANeuralNetworksMemoryDesc *desc;
    assert_done(ANeuralNetworksMemoryDesc_create(&desc));
    assert_result(ANeuralNetworksMemoryDesc_finish(desc), BAD_DATA);
    assert_done(ANeuralNetworksMemoryDesc_addInputRole(desc, self.compilation, 0, 1));
    assert_result(ANeuralNetworksMemoryDesc_addInputRole(desc, self.compilation, 0, 1), BAD_DATA);
    assert_done(ANeuralNetworksMemoryDesc_addOutputRole(desc, self.compilation, 0, 1));
    assert_result(ANeuralNetworksMemoryDesc_setDimensions(desc, INDICES(2, 1)), BAD_DATA);
    assert_done(ANeuralNetworksMemoryDesc_setDimensions(desc, INDICES(2)));
    ANeuralNetworksMemory *memories[3];
    assert_result(ANeuralNetworksMemory_createFromDesc(desc, &memories[0]), BAD_STATE);
    assert_done(ANeuralNetworksMemoryDesc_finish(desc));
    for (int i = 0; i < 2; i++)
        assert_done(ANeuralNetworksMemory_createFromDesc(desc, &memories[i]));
    ANeuralNetworksMemoryDesc_free(desc);
    const int file = file_of((float[]){1, 2}, 8);
    assert_done(
        ANeuralNetworksMemory_createFromFd(8, PROT_READ | PROT_WRITE, file, 0, &memories[2]));
    assert_result(ANeuralNetworksMemory_copy(memories[0], memories[2]), BAD_DATA);
    for (int round = 0; round < 3; round++) {
        ANeuralNetworksExecution *execution = execution_of(self);
        assert_result(
            ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL, memories[0], 0, 8),
            BAD_DATA);
        assert_done(ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL,
                                                                memories[round % 2], 0, 0));
        assert_done(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL,
                                                                 memories[1 - round % 2], 0, 0));
        assert_int_equal(compute_and_free(execution), round == 0 ? ANEURALNETWORKS_OP_FAILED : 0);
        if (round == 0)
            assert_done(ANeuralNetworksMemory_copy(memories[2], memories[1]));
    }
    assert_done(ANeuralNetworksMemory_copy(memories[1], memories[2]));
    float result[2];
    assert_int_equal(pread(file, result, 8, 0), 8);
    assert_floats(result, 10, 14);
    for (int i = 0; i < 3; i++)
        ANeuralNetworksMemory_free(memories[i]);
    release(self);
    close(file);
}

static uint32_t add_submodel(draft *self, const ANeuralNetworksModel *submodel) {
    const uint32_t index = add_operand(self, (operand){ANEURALNETWORKS_MODEL, ""});
    assert_done(
        ANeuralNetworksModel_setOperandValueFromModel(self->model, (int32_t)index, submodel));
    return index;
}

static uint32_t add_less(draft *self, uint32_t a, uint32_t b) {
    const uint32_t is_less = add_operand(self, (operand){ANEURALNETWORKS_TENSOR_BOOL8, "1"});
    assert_done(ANeuralNetworksModel_addOperation(self->model, ANEURALNETWORKS_LESS, INDICES(a, b),
                                                  INDICES(is_less)));
    return is_less;
}

static void a_condition_picks_a_submodel(void **state) {
    (void)state;
    ANeuralNetworksModel *branches[] = {affine_model("1", 2), affine_model("1", 3)};
    draft model = begin_model();
    const uint32_t x = add_floats(&model, "1"), y = add_floats(&model, "1");
    const uint32_t is_small = add_less(&model, x, CONSTANT(&model, FLOATS("1", 5)));
    const uint32_t twice = add_submodel(&model, branches[0]),
                   thrice = add_submodel(&model, branches[1]);
    assert_done(ANeuralNetworksModel_addOperation(model.model, ANEURALNETWORKS_IF,
                                                  INDICES(is_small, twice, thrice, x), INDICES(y)));
    const compiled self = compile(finish_model(&model, INDICES(x), INDICES(y)));
    float results[2];
    assert_done(compute_and_free(prepare(self, &(float){4}, &results[0], 1)));
    assert_done(compute_and_free(prepare(self, &(float){5}, &results[1], 1)));
    assert_floats(results, 10, 18);
    release(self);
    ANeuralNetworksModel_free(branches[0]);
    ANeuralNetworksModel_free(branches[1]);
}

/* while (x < 10) x += step, where only x is an output of the body. */
static void a_loop_ends_or_runs_out_of_time(void **state) {
    (void)state;
    draft drafts[] = {begin_model(), begin_model(), begin_model()};
    for (int i = 0; i < 9; i++)
        add_floats(&drafts[i / 3], "1");
    const uint32_t goes_on = add_less(&drafts[0], 0, CONSTANT(&drafts[0], FLOATS("1", 10)));
    const uint32_t condition =
        add_submodel(&drafts[2], finish_model(&drafts[0], INDICES(0, 1), 1, &goes_on));
    add_binary(&drafts[1], ANEURALNETWORKS_ADD, 0, 1, 2);
    const uint32_t body =
        add_submodel(&drafts[2], finish_model(&drafts[1], INDICES(0, 1), INDICES(2)));
    assert_done(ANeuralNetworksModel_addOperation(drafts[2].model, ANEURALNETWORKS_WHILE,
                                                  INDICES(condition, body, 0, 1), INDICES(2)));
    const compiled self = compile(finish_model(&drafts[2], INDICES(0, 1), INDICES(2)));
    float x = 1, y;
    for (int ends = 0; ends < 2; ends++) {
        const float step = ends ? 4 : 0;
        ANeuralNetworksExecution *execution = prepare(self, &x, &y, 1);
        assert_done(ANeuralNetworksExecution_setInput(execution, 1, NULL, &step, 4));
        assert_done(
            ANeuralNetworksExecution_setLoopTimeout(execution, ends ? UINT64_MAX : 1000000));
        assert_int_equal(compute_and_free(execution),
                         ends ? 0 : ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT);
    }
    assert_floats(&y, 13);
    release(self);
    ANeuralNetworksModel_free(drafts[0].model);
    ANeuralNetworksModel_free(drafts[1].model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_operands_and_operations_are_refused),
        cmocka_unit_test(an_operand_has_one_source_and_no_cycle),
        cmocka_unit_test(what_is_not_supported_says_so),
        cmocka_unit_test(overrides_close_shapes_and_lengths_are_checked),
        cmocka_unit_test(shapes_that_clash_fail_the_computation),
        cmocka_unit_test(a_parameter_may_change_between_executions),
        cmocka_unit_test(weights_are_quantized_per_channel),
        cmocka_unit_test(an_execution_is_reused_in_a_burst),
        cmocka_unit_test(computations_wait_for_their_dependencies),
        cmocka_unit_test(many_computations_share_a_compilation),
        cmocka_unit_test(a_descriptor_holds_weights_inputs_and_outputs),
        cmocka_unit_test(memory_with_roles_links_two_computations),
        cmocka_unit_test(a_condition_picks_a_submodel),
        cmocka_unit_test(a_loop_ends_or_runs_out_of_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
