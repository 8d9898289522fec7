/* libtensorflowlite_c.so, on small models whose results are plain arithmetic. */
#include "support/test.h"
#include "support/tflite_file.h"
#include "tflite_c.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

static char reported[512];

static void report(void *user, const char *format, va_list arguments) {
    (void)vsnprintf(user, sizeof reported, format, arguments);
}

static TfLiteInterpreter *interpret(tflite_file *file, TfLiteInterpreterOptions *options) {
    const unsigned char *data = file_finish(file, ISN_TFL_IDENTIFIER);
    TfLiteModel *model = TfLiteModelCreateWithErrorReporter(data, file->size, report, reported);
    assert_non_null(model);
    TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, options);
    TfLiteModelDelete(model);
    TfLiteInterpreterOptionsDelete(options);
    return interpreter;
}

static void add_operator(tflite_file *file, int32_t code, file_part inputs, int32_t output) {
    file_operator(file, file_opcode(file, code, 1), inputs, INTS(file, output), ISN_TFL_NO_OPTIONS,
                  0);
}

static file_part named(tflite_file *file, const char *name, int32_t tensor) {
    return TABLE(file, PART(ISN_TFL_TENSOR_MAP_NAME, file_string(file, name)),
                 NUMBER(ISN_TFL_TENSOR_MAP_TENSOR_INDEX, tensor));
}

/* x [1, 2] -> x * (10, 20), and the positions of the x that are above 0. */
static void write_model(tflite_file *file) {
    const int32_t factors = file_buffer(file, (float[]){10, 20}, 8);
    const int32_t x = file_tensor(file, "x", ISN_TFL_TYPE_FLOAT32, INTS(file, 1, 2), 0, 0);
    const int32_t factor =
        file_tensor(file, "factor", ISN_TFL_TYPE_FLOAT32, INTS(file, 2), factors, 0);
    const int32_t places = file_tensor(file, "places", ISN_TFL_TYPE_INT64, INTS(file, 1, 2), 0, 0);
    const int32_t product =
        file_tensor(file, "product", ISN_TFL_TYPE_FLOAT32, INTS(file, 1, 2), 0, 0);
    const int32_t positive =
        file_tensor(file, "positive", ISN_TFL_TYPE_FLOAT32, INTS(file, 1, 2), 0, 0);
    add_operator(file, ISN_TFL_MUL, INTS(file, x, factor), product);
    add_operator(file, ISN_TFL_RELU, INTS(file, x), positive);
    add_operator(file, ISN_TFL_WHERE, INTS(file, positive), places);
    file_close_subgraph(file, INTS(file, x), INTS(file, product, places));
    const file_part input = named(file, "in", x);
    const file_part outputs[] = {named(file, "times", product), named(file, "at", places)};
    const file_part signature =
        TABLE(file, PART(ISN_TFL_SIGNATURE_SIGNATURE_KEY, file_string(file, "serve")),
              PART(ISN_TFL_SIGNATURE_INPUTS, file_parts(file, &input, 1)),
              PART(ISN_TFL_SIGNATURE_OUTPUTS, file_parts(file, outputs, 2)));
    file->signatures = file_parts(file, &signature, 1);
}

static void tensors_describe_themselves(void **state) {
    (void)state;
    tflite_file file = {0};
    write_model(&file);
    TfLiteInterpreter *interpreter = interpret(&file, NULL);
    assert_int_equal(TfLiteInterpreterGetInputTensorCount(interpreter), 1);
    assert_memory_equal(TfLiteInterpreterOutputTensorIndices(interpreter), ((int[]){3, 2}), 8);
    const TfLiteTensor *x = TfLiteInterpreterGetInputTensor(interpreter, 0);
    assert_ptr_equal(x, TfLiteInterpreterGetTensor(interpreter, 0));
    assert_string_equal(TfLiteTensorName(x), "x");
    assert_string_equal(TfLiteTypeGetName(x->type), "FLOAT32");
    assert_memory_equal(x->dims, ((int[]){2, 1, 2}), 12);
    assert_int_equal(TfLiteTensorByteSize(x), 8);
    assert_null(TfLiteTensorData(x));
    TfLiteTensor *factor = TfLiteInterpreterGetTensor(interpreter, 1);
    assert_memory_equal(factor->data, ((float[]){10, 20}), 8);
    assert_int_equal(TfLiteTensorCopyFromBuffer(factor, (float[]){1, 2}, 8), kTfLiteError);
    assert_null(TfLiteInterpreterGetInputTensor(interpreter, -1));
    assert_null(TfLiteInterpreterGetOutputTensor(interpreter, 2));
    assert_null(TfLiteInterpreterGetTensor(interpreter, 5));
    TfLiteInterpreterDelete(interpreter);
}

static void a_fixed_input_can_be_resized(void **state) {
    (void)state;
    tflite_file file = {0};
    write_model(&file);
    TfLiteInterpreter *interpreter = interpret(&file, NULL);
    TfLiteTensor *x = TfLiteInterpreterGetInputTensor(interpreter, 0);
    const TfLiteTensor *product = TfLiteInterpreterGetOutputTensor(interpreter, 0);
    const TfLiteTensor *places = TfLiteInterpreterGetOutputTensor(interpreter, 1);
    for (int rows = 1; rows <= 2; rows++) {
        assert_int_equal(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){rows, 2}, 2),
                         kTfLiteOk);
        assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteError);
        assert_non_null(strstr(reported, "must be allocated"));
        assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
        assert_int_equal(TfLiteTensorDim(product, 0), rows);
        const float values[] = {-2, 3, 4, -5};
        assert_int_equal(TfLiteTensorCopyFromBuffer(x, values, 4), kTfLiteError);
        assert_int_equal(TfLiteTensorCopyFromBuffer(x, values, 8 * (size_t)rows), kTfLiteOk);
        assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
        assert_memory_equal(product->data, ((float[]){-20, 60, 40, -100}), 8 * (size_t)rows);
        int64_t found[4];
        assert_int_equal(TfLiteTensorCopyToBuffer(places, found, 16 * (size_t)rows), kTfLiteOk);
        assert_memory_equal(found, ((int64_t[]){0, 1, 1, 0}), 16 * (size_t)rows);
    }
    assert_int_equal(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){3}, 1), kTfLiteOk);
    assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteError);
    assert_non_null(strstr(reported, "do not broadcast"));
    assert_int_equal(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){-1}, 1),
                     kTfLiteError);
    TfLiteInterpreterDelete(interpreter);
}

static void a_signature_runs_by_name(void **state) {
    (void)state;
    tflite_file file = {0};
    write_model(&file);
    TfLiteInterpreter *interpreter = interpret(&file, NULL);
    assert_string_equal(TfLiteInterpreterGetSignatureKey(interpreter, 0), "serve");
    assert_null(TfLiteInterpreterGetSignatureRunner(interpreter, "other"));
    TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(interpreter, "serve");
    assert_int_equal(TfLiteSignatureRunnerGetOutputCount(runner), 2);
    assert_string_equal(TfLiteSignatureRunnerGetOutputName(runner, 0), "at");
    assert_null(TfLiteSignatureRunnerGetInputTensor(runner, "x"));
    assert_int_equal(TfLiteSignatureRunnerResizeInputTensor(runner, "in", (int[]){2, 1}, 2),
                     kTfLiteOk);
    assert_int_equal(TfLiteSignatureRunnerAllocateTensors(runner), kTfLiteOk);
    memcpy(TfLiteSignatureRunnerGetInputTensor(runner, "in")->data, (float[]){1, 2}, 8);
    assert_int_equal(TfLiteSignatureRunnerInvoke(runner), kTfLiteOk);
    assert_memory_equal(TfLiteSignatureRunnerGetOutputTensor(runner, "times")->data,
                        ((float[]){10, 20, 20, 40}), 16);
    TfLiteSignatureRunnerDelete(runner);
    TfLiteInterpreterDelete(interpreter);
}

static void the_main_graphs_runner_has_the_interpreters_tensors(void **state) {
    (void)state;
    for (int has_signature = 0; has_signature < 2; has_signature++) {
        tflite_file file = {0};
        write_model(&file);
        if (!has_signature)
            file.signatures = 0;
        TfLiteInterpreter *interpreter = interpret(&file, NULL);
        TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(interpreter, NULL);
        TfLiteTensor *x = TfLiteInterpreterGetInputTensor(interpreter, 0);
        assert_ptr_equal(TfLiteSignatureRunnerGetInputTensor(runner, has_signature ? "in" : "x"),
                         x);
        assert_string_equal(TfLiteSignatureRunnerGetOutputName(runner, 1),
                            has_signature ? "times" : "product");
        assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
        memcpy(x->data, (float[]){1, 2}, 8);
        assert_int_equal(TfLiteSignatureRunnerInvoke(runner), kTfLiteOk);
        TfLiteSignatureRunnerDelete(runner);
        assert_memory_equal(TfLiteInterpreterGetOutputTensor(interpreter, 0)->data,
                            ((float[]){10, 40}), 8);
        TfLiteInterpreterDelete(interpreter);
    }
}

/* The main graph loops for as long as its input is true, and never changes it. The signature "not"
 * is a graph of its own. */
static void write_endless_loop(tflite_file *file) {
    for (int graph = 0; graph < 4; graph++) {
        const int32_t x = file_tensor(file, "x", ISN_TFL_TYPE_BOOL, INTS(file, 1), 0, 0);
        const int32_t y = file_tensor(file, "y", ISN_TFL_TYPE_BOOL, INTS(file, 1), 0, 0);
        if (graph == 0)
            file_operator(file, file_opcode(file, ISN_TFL_WHILE, 1), INTS(file, x), INTS(file, y),
                          ISN_TFL_OPTIONS_WHILE,
                          TABLE(file, NUMBER(ISN_TFL_WHILE_COND_SUBGRAPH_INDEX, 1),
                                NUMBER(ISN_TFL_WHILE_BODY_SUBGRAPH_INDEX, 2)));
        else if (graph < 3)
            add_operator(file, ISN_TFL_LOGICAL_AND, INTS(file, x, x), y);
        else
            add_operator(file, ISN_TFL_LOGICAL_NOT, INTS(file, x), y);
        file_close_subgraph(file, INTS(file, x), INTS(file, y));
    }
    const file_part input = named(file, "in", 0), output = named(file, "out", 1);
    const file_part signature =
        TABLE(file, PART(ISN_TFL_SIGNATURE_SIGNATURE_KEY, file_string(file, "not")),
              PART(ISN_TFL_SIGNATURE_INPUTS, file_parts(file, &input, 1)),
              PART(ISN_TFL_SIGNATURE_OUTPUTS, file_parts(file, &output, 1)),
              NUMBER(ISN_TFL_SIGNATURE_SUBGRAPH_INDEX, 3));
    file->signatures = file_parts(file, &signature, 1);
}

static void another_graphs_runner_has_its_own_tensors(void **state) {
    (void)state;
    tflite_file file = {0};
    write_endless_loop(&file);
    TfLiteInterpreter *interpreter = interpret(&file, NULL);
    assert_null(TfLiteInterpreterGetSignatureRunner(interpreter, NULL));
    TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(interpreter, "not");
    assert_int_equal(TfLiteSignatureRunnerResizeInputTensor(runner, "in", (int[]){2}, 1),
                     kTfLiteOk);
    assert_int_equal(TfLiteSignatureRunnerAllocateTensors(runner), kTfLiteOk);
    memcpy(TfLiteSignatureRunnerGetInputTensor(runner, "in")->data, (bool[]){true, false}, 2);
    assert_int_equal(TfLiteSignatureRunnerInvoke(runner), kTfLiteOk);
    assert_memory_equal(TfLiteSignatureRunnerGetOutputTensor(runner, "out")->data,
                        ((bool[]){false, true}), 2);
    assert_int_equal(TfLiteTensorDim(TfLiteInterpreterGetInputTensor(interpreter, 0), 0), 1);
    assert_null(TfLiteSignatureRunnerGetOutputTensor(runner, "%s"));
    assert_string_equal(reported, "the signature has no output \"%s\"");
    TfLiteSignatureRunnerDelete(runner);
    TfLiteInterpreterDelete(interpreter);
}

static atomic_bool has_returned;

static void *keep_cancelling(void *interpreter) {
    while (!has_returned && TfLiteInterpreterCancel(interpreter) == kTfLiteOk)
        sched_yield();
    return NULL;
}

static void cancelling_stops_only_the_run_in_progress(void **state) {
    (void)state;
    tflite_file file = {0};
    write_endless_loop(&file);
    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    assert_int_equal(TfLiteInterpreterOptionsEnableCancellation(options, true), kTfLiteOk);
    TfLiteInterpreter *interpreter = interpret(&file, options);
    assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
    bool *goes_on = TfLiteInterpreterGetInputTensor(interpreter, 0)->data;
    assert_int_equal(TfLiteInterpreterCancel(interpreter), kTfLiteOk);
    assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    *goes_on = true;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_cancelling, interpreter), 0);
    const TfLiteStatus status = TfLiteInterpreterInvoke(interpreter);
    has_returned = true;
    pthread_join(thread, NULL);
    assert_int_equal(status, kTfLiteCancelled);
    *goes_on = false;
    assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    TfLiteInterpreterDelete(interpreter);
}

/* An RNN of one unit: its state, and the output that is returned, is x + 2 * state. */
static int32_t add_rnn(tflite_file *file, int32_t x) {
    static const float constants[] = {1, 2, 0};
    int32_t inputs[5] = {x};
    for (int i = 0; i < 3; i++)
        inputs[1 + i] =
            file_tensor(file, "t", ISN_TFL_TYPE_FLOAT32, i == 2 ? INTS(file, 1) : INTS(file, 1, 1),
                        file_buffer(file, &constants[i], 4), 0);
    inputs[4] = file_add_tensor(file, TABLE(file, PART(ISN_TFL_TENSOR_SHAPE, INTS(file, 1, 1)),
                                            PART(ISN_TFL_TENSOR_NAME, file_string(file, "state")),
                                            NUMBER(ISN_TFL_TENSOR_IS_VARIABLE, 1)));
    const int32_t y = file_tensor(file, "y", ISN_TFL_TYPE_FLOAT32, INTS(file, 1, 1), 0, 0);
    add_operator(file, ISN_TFL_RNN, file_vector(file, inputs, 5, 4), y);
    return y;
}

static TfLiteInterpreter *interpret_rnns(tflite_file *file, int count) {
    const int32_t x = file_tensor(file, "x", ISN_TFL_TYPE_FLOAT32, INTS(file, 1, 1), 0, 0);
    int32_t y = x;
    for (int i = 0; i < count; i++)
        y = add_rnn(file, y);
    file_close_subgraph(file, INTS(file, x), INTS(file, y));
    return interpret(file, NULL);
}

static void variables_persist_and_reset(void **state) {
    (void)state;
    tflite_file file = {0};
    TfLiteInterpreter *interpreter = interpret_rnns(&file, 1);
    assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
    *(float *)TfLiteInterpreterGetInputTensor(interpreter, 0)->data = 1;
    const float *y = TfLiteInterpreterGetOutputTensor(interpreter, 0)->data;
    assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    assert_true(*y == 3);
    assert_int_equal(TfLiteInterpreterGetVariableTensorCount(interpreter), 1);
    float *variable = TfLiteInterpreterGetVariableTensor(interpreter, 0)->data;
    assert_true(*variable == 3);
    *variable = 10;
    assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    assert_true(*y == 21 && *variable == 21);
    assert_int_equal(TfLiteInterpreterResetVariableTensors(interpreter), kTfLiteOk);
    assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    assert_true(*y == 1);
    TfLiteInterpreterDelete(interpreter);
}

static void variables_of_one_name_stay_apart(void **state) {
    (void)state;
    tflite_file file = {0};
    TfLiteInterpreter *interpreter = interpret_rnns(&file, 2);
    assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
    *(float *)TfLiteInterpreterGetInputTensor(interpreter, 0)->data = 1;
    float *second = TfLiteInterpreterGetVariableTensor(interpreter, 1)->data;
    *second = 10;
    assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    assert_true(*(float *)TfLiteInterpreterGetVariableTensor(interpreter, 0)->data == 1);
    assert_true(*second == 21);
    TfLiteInterpreterDelete(interpreter);
}

static void a_late_delegate_keeps_tensors_and_variables(void **state) {
    (void)state;
    tflite_file file = {0};
    TfLiteInterpreter *interpreter = interpret_rnns(&file, 1);
    assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
    *(float *)TfLiteInterpreterGetInputTensor(interpreter, 0)->data = 1;
    const float *y = TfLiteInterpreterGetOutputTensor(interpreter, 0)->data;
    assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    TfLiteDelegate *xnnpack =
        TfLiteXNNPackDelegateCreate(&(TfLiteXNNPackDelegateOptions){.num_threads = 2});
    assert_int_equal(TfLiteInterpreterModifyGraphWithDelegate(interpreter, xnnpack), kTfLiteOk);
    assert_int_equal(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    assert_true(*y == 3);
    TfLiteInterpreterDelete(interpreter);
    TfLiteXNNPackDelegateDelete(xnnpack);
}

static void the_same_shape_or_a_new_buffer_needs_no_allocation(void **state) {
    (void)state;
    tflite_file file = {0};
    write_model(&file);
    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    TfLiteInterpreterOptionsSetUseNNAPI(options, true);
    TfLiteInterpreterOptionsSetUseNNAPI(options, false);
    TfLiteInterpreter *interpreter = interpret(&file, options);
    assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
    assert_int_equal(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){1, 2}, 2),
                     kTfLiteOk);
    float x[] = {3, 4};
    for (size_t bytes = 8; bytes > 0; bytes -= 4) {
        assert_int_equal(TfLiteInterpreterSetCustomAllocationForTensor(
                             interpreter, 0, &(TfLiteCustomAllocation){x, bytes}, 0),
                         kTfLiteOk);
        assert_int_equal(TfLiteInterpreterInvoke(interpreter),
                         bytes == 8 ? kTfLiteOk : kTfLiteError);
    }
    assert_memory_equal(TfLiteInterpreterGetOutputTensor(interpreter, 0)->data, ((float[]){30, 80}),
                        8);
    assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteError);
    TfLiteInterpreterDelete(interpreter);
}

static void only_what_is_supported_is_accepted(void **state) {
    (void)state;
    assert_null(TfLiteModelCreateWithErrorReporter("not a model", 11, report, reported));
    assert_non_null(strstr(reported, "not a"));
    TfLiteDelegate *xnnpack =
        TfLiteXNNPackDelegateCreate(&(TfLiteXNNPackDelegateOptions){.num_threads = 2});
    void *foreign[8] = {0};
    for (int is_foreign = 0; is_foreign < 2; is_foreign++) {
        tflite_file file = {0};
        write_model(&file);
        TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
        TfLiteInterpreterOptionsAddDelegate(options,
                                            is_foreign ? (TfLiteDelegate *)foreign : xnnpack);
        TfLiteInterpreter *interpreter = interpret(&file, options);
        assert_int_equal(interpreter == NULL, is_foreign);
        if (interpreter)
            assert_int_equal(TfLiteInterpreterCancel(interpreter), kTfLiteError);
        TfLiteInterpreterDelete(interpreter);
    }
    assert_non_null(strstr(reported, "a delegate other than XNNPACK"));
    TfLiteXNNPackDelegateDelete(xnnpack);
}

static void finder(void) {
    fail();
}

static void the_clients_kernels_and_buffer_handles_are_refused(void **state) {
    (void)state;
    for (int has_kernels = 0; has_kernels < 2; has_kernels++) {
        tflite_file file = {0};
        write_model(&file);
        TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
        TfLiteInterpreterOptionsSetOpResolver(options, NULL, has_kernels ? finder : NULL, NULL);
        TfLiteInterpreter *interpreter = interpret(&file, options);
        assert_int_equal(interpreter == NULL, has_kernels);
        if (!interpreter)
            continue;
        TfLiteTensor *x = TfLiteInterpreterGetInputTensor(interpreter, 0);
        assert_int_equal(TfLiteInterpreterSetBufferHandle(interpreter, x, 1, NULL), kTfLiteError);
        assert_int_equal(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
        assert_int_equal(TfLiteInterpreterEnsureTensorDataIsReadable(interpreter, 3), kTfLiteOk);
        assert_int_equal(TfLiteInterpreterEnsureTensorDataIsReadable(interpreter, 4), kTfLiteError);
        TfLiteInterpreterDelete(interpreter);
    }
    assert_non_null(strstr(reported, "own kernels"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensors_describe_themselves),
        cmocka_unit_test(a_fixed_input_can_be_resized),
        cmocka_unit_test(a_signature_runs_by_name),
        cmocka_unit_test(the_main_graphs_runner_has_the_interpreters_tensors),
        cmocka_unit_test(another_graphs_runner_has_its_own_tensors),
        cmocka_unit_test(cancelling_stops_only_the_run_in_progress),
        cmocka_unit_test(variables_persist_and_reset),
        cmocka_unit_test(variables_of_one_name_stay_apart),
        cmocka_unit_test(a_late_delegate_keeps_tensors_and_variables),
        cmocka_unit_test(the_same_shape_or_a_new_buffer_needs_no_allocation),
        cmocka_unit_test(only_what_is_supported_is_accepted),
        cmocka_unit_test(the_clients_kernels_and_buffer_handles_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
