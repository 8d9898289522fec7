/* Making, running and capturing NNoM models. */
#include "isonn_nnom.h"
#include "stacks.h"
#include "support/test.h"

#define assert_logged(text) assert_non_null(strstr(port_text, text))
#define TEST(name) cmocka_unit_test_setup(name, port_reset)

static nnom_model_t model;
static int8_t input[6], output[6], other[6];

/* Input, the layer, and an output of `size`. */
static nnom_status_t compile_one(nnom_layer_t *layer, size_t size) {
    model.add(&model, Input(shape(1, 2, 3), input));
    model.add(&model, layer);
    model.add(&model, Output(shape(size, 1, 1), output));
    return sequencial_compile(&model);
}

static void expect_refusal(nnom_layer_t *layer, nnom_status_t status, const char *cause) {
    assert_int_equal(compile_one(layer, 6), status);
    assert_logged(cause);
    assert_int_equal(model_run(&model), status);
    assert_int_equal(nnom_predict(&model, NULL, NULL), status);
    isonn_model *captured;
    assert_int_equal(isonn_nnom_capture(&model, &captured), ISONN_ERROR_MODEL);
    model_delete(&model);
    assert_int_equal(port_live_blocks, 0);
    port_reset(NULL);
    new_model(&model);
}

static void faults_are_named_and_stop_every_run(void **state) {
    (void)state;
    assert_int_equal(model_run(NULL), NN_ARGUMENT_ERROR);
    assert_int_equal(model_run(new_model(&model)), NN_ARGUMENT_ERROR);
    expect_refusal(NULL, NN_ARGUMENT_ERROR, "with NULL");
    expect_refusal(conv2d_s(NULL), NN_ARGUMENT_ERROR, "with NULL");
    expect_refusal(MaxPool(kernel(2, 2), stride(1, 1), PADDING_VALID), NN_ARGUMENT_ERROR,
                   "layer #2 (MaxPool \"\"): its output would be empty");
    expect_refusal(MaxPool(kernel(1, 1), stride(0, 1), PADDING_SAME), NN_ARGUMENT_ERROR, "empty");
    expect_refusal(Cropping(border(0, 0, 1, 1)), NN_ARGUMENT_ERROR, "empty");
    expect_refusal(UpSample(kernel(1, 40000)), NN_LENGTH_ERROR, "limit");
    expect_refusal(UpSample(kernel(1, 65537)), NN_LENGTH_ERROR, "limit");
    expect_refusal(UpSample(kernel(1, 2)), NN_SIZE_MISMATCH,
                   "#3 (Output \"\"): its buffer is smaller");
    expect_refusal(Add(-1), NN_ARGUMENT_ERROR, "shift");
    expect_refusal(Concat(4), NN_ARGUMENT_ERROR, "axis");
    expect_refusal(LeakyReLU(2), NN_ARGUMENT_ERROR, "slope");
    expect_refusal(Dense(1, &(nnom_weight_t){input, 32}, NULL), NN_ARGUMENT_ERROR, "shift");
    expect_refusal(reshape_s(&(nnom_reshape_config_t){{"to five"}, (uint16_t[]){5}, 1}),
                   NN_SIZE_MISMATCH, "(Reshape \"to five\")");
    int32_t zero = 0;
    nnom_tensor_t weight = {input, (uint16_t[]){5, 1}, &zero, .num_dim = 2, .bitwidth = 8};
    const nnom_dense_config_t dense = {.weight = &weight, .output_shift = &zero};
    expect_refusal(dense_s(&dense), NN_SIZE_MISMATCH, "do not fit");
    weight.bitwidth = 16;
    expect_refusal(dense_s(&dense), NN_ARGUMENT_ERROR, "8-bit");

    nnom_layer_t *first = Input(shape(1, 2, 3), input);
    nnom_layer_t *sum = model.merge(Add(0), first, model.hook(GlobalMaxPool(), first));
    assert_int_equal(model_compile(&model, first, sum), NN_SIZE_MISMATCH);
    model_delete(&model);
    assert_int_equal(check_model_version(403), NN_SUCCESS);
    assert_int_equal(check_model_version(402), 1);
}

static void running_out_of_memory_is_never_a_shorter_model(void **state) {
    (void)state;
#ifdef NNOM_USING_STATIC_MEMORY
    static char memory[2048];
    nnom_status_t status = NN_NO_MEMORY;
    for (size_t size = 0; status == NN_NO_MEMORY && size < sizeof memory; size++) {
        nnom_set_static_buf(memory + 3, size);
        new_model(&model);
        status = compile_one(ReLU(), 6);
        assert_int_equal(model_run(&model), status);
        assert_true(nnom_mem_stat() <= size && !memory[3 + size]);
    }
    assert_int_equal(status, NN_SUCCESS);
    assert_logged("nnom_set_static_buf() is too small");
#else
    nnom_status_t status = NN_NO_MEMORY;
    for (int allowed = 0; status == NN_NO_MEMORY; allowed++) {
        port_allowance = allowed;
        new_model(&model);
        status = compile_one(Dense(1, &(nnom_weight_t){input, 0}, &(nnom_bias_t){input, 0}), 6);
        assert_int_equal(status, port_allowance < 0 ? NN_NO_MEMORY : NN_SUCCESS);
        model_delete(&model);
        assert_int_equal(port_live_blocks, 0);
    }
#endif
}

static nnom_status_t build_last(nnom_layer_t *layer) {
    layer->out->tensor = new_tensor(NNOM_QTYPE_PER_TENSOR, 1, 1);
    tensor_set_attr_v(layer->out->tensor, 7, 0, (nnom_shape_data_t[]){1}, 1, 8);
    return NN_SUCCESS;
}

static nnom_status_t run_last(nnom_layer_t *layer) {
    const int8_t *x = layer->in->tensor->p_data, *more = ((nnom_lambda_layer_t *)layer)->parameters;
    *(int8_t *)layer->out->tensor->p_data = (int8_t)(x[tensor_size(layer->in->tensor) - 1] + *more);
    return NN_SUCCESS;
}

static nnom_status_t note_layer(nnom_model_t *running, nnom_layer_t *layer) {
    port_log("%s,", default_layer_names[layer->type]);
    return layer == running->tail && input[0] ? NN_TEST_FAILURE : NN_SUCCESS;
}

static void lambdas_and_callbacks_run_depth_first(void **state) {
    (void)state;
    nnom_model_t *own = new_model(NULL);
    nnom_layer_t *first = Input(shape(1, 2, 3), input);
    nnom_layer_t *last = own->hook(Lambda(run_last, build_last, NULL, &(int8_t){60}), first);
    own->hook(Output(shape(6, 1, 1), other), own->hook(Flatten(), first));
    last = own->hook(Output(shape(1, 1, 1), output), last);
    assert_int_equal(model_compile(own, first, last), NN_SUCCESS);
    assert_int_equal(model_set_callback(own, note_layer), NN_SUCCESS);
    assert_int_equal(model_set_callback(own, NULL), NN_LENGTH_ERROR);
    for (int8_t value = 3; value <= 4; value++) {
        memcpy(input, (int8_t[]){0, 1, 2, 3, 4, value}, 6);
        uint32_t label;
        assert_int_equal(nnom_predict(own, &label, NULL), NN_SUCCESS);
        assert_int_equal(output[0], 60 + value);
        assert_int_equal(label, value == 4);
        assert_memory_equal(other, input, 6);
    }
    assert_logged("Input,Lambda,Output,Flatten,Output,");
    input[0] = 1;
    assert_int_equal(model_run(own), NN_TEST_FAILURE);
    isonn_model *captured;
    assert_int_equal(isonn_nnom_capture(own, &captured), ISONN_ERROR_UNSUPPORTED);
    assert_logged("layer #2 (Lambda \"\") cannot be captured: it is the user's own code");
    model_delete(own);
    assert_int_equal(port_live_blocks, 0);
}

static void predictions_are_tallied(void **state) {
    (void)state;
    new_model(&model);
    assert_int_equal(compile_one(Flatten(), 6), NN_SUCCESS);
    nnom_predict_t *tally = prediction_create(&model, output, 6, 2);
    memcpy(input, (int8_t[]){0, 127, 127, 5, 0, 0}, 6);
    uint32_t label;
    float probability;
    for (uint32_t truth = 1; truth <= 3; truth++)
        assert_int_equal(prediction_run(tally, truth, &label, &probability), NN_SUCCESS);
    assert_int_equal(prediction_run(tally, 6, &label, &probability), NN_ARGUMENT_ERROR);
    assert_true(label == 1 && probability == 1);
    assert_int_equal(tally->confusion_mat[3 * 6 + 1], 1);
    prediction_end(tally);
    prediction_summary(tally);
    assert_logged("Top 1 Accuracy: 33.33%\nTop 2 Accuracy: 66.66%\n");
    prediction_delete(tally);
    model_delete(&model);

    new_model(&model);
    assert_int_equal(compile_one(Dense(1, &(nnom_weight_t){input, 3}, NULL), 1), NN_SUCCESS);
    model_stat(&model);
    model_io_format(&model);
    assert_logged("Total ops (MAC): 6\n");
    assert_logged("Q0.7  Q3.4  1x1\n");
    model_delete(&model);
}

static void check_capture(uint32_t seed, unsigned kinds) {
    assert_int_equal(make_stack(&model, seed, kinds), NN_SUCCESS);
    const isonn_program_options options = {sizeof options, seed % 2 ? "cpu" : "reference",
                                           .threads = 1};
    isonn_model *captured;
    isonn_program *program;
    isonn_execution *execution;
    assert_ok(isonn_nnom_capture(&model, &captured));
    assert_ok(isonn_program_create(captured, &options, &program));
    assert_ok(isonn_execution_create(program, NULL, &execution));
    for (int run = 0; run < 2; run++) {
        int8_t found[STACK_MOST_BYTES];
        const size_t size = tensor_size(model.tail->out->tensor);
        fill_stack_input();
        assert_int_equal(model_run(&model), NN_SUCCESS);
        assert_ok(
            isonn_write_input(execution, 0, stack_input, tensor_size(model.head->out->tensor)));
        assert_ok(isonn_run(execution));
        assert_ok(isonn_read_output(execution, 0, found, size));
        if (memcmp(found, stack_output, size) != 0)
            fail_msg("the capture of stack %u differs", (unsigned)seed);
    }
    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(captured);
    model_delete(&model);
    assert_int_equal(port_live_blocks, 0);
}

static void captured_models_have_the_same_bits(void **state) {
    for (uint32_t seed = 0; seed < 200; seed++) {
        port_reset(state);
#ifdef NNOM_USING_CHW
        check_capture(seed, STACK_ALL_KINDS & ~(1U << STACK_TRANSPOSED));
#else
        check_capture(seed, STACK_ALL_KINDS);
#endif
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(faults_are_named_and_stop_every_run),
        TEST(running_out_of_memory_is_never_a_shorter_model),
        TEST(lambdas_and_callbacks_run_depth_first),
        TEST(predictions_are_tallied),
        TEST(captured_models_have_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
