/* The plain uses of an execution, and each misuse. */
#include "support/building.h"

#include <stdio.h>

/* y = (x + bias)^2, through the transient "sum". */
static test_builder square_model(const isonn_model_options *options, int64_t length) {
    test_builder b = begin_model(options);
    const isonn_tensor x =
        TENSOR(&b, INPUT, .name = "x", .type = ISONN_FLOAT32, WITH_SHAPE(length));
    const isonn_tensor bias = TENSOR(&b, CONSTANT, .name = "bias", .type = ISONN_FLOAT32,
                                     WITH_SHAPE(1), WITH_DATA(float, 1));
    const isonn_tensor sum = APPLY_TO(&b, TENSOR(&b, TRANSIENT, .name = "sum"), "ADD", x, bias);
    APPLY_TO(&b, OUTPUT(&b), "MUL", sum, sum);
    return b;
}

static void a_second_run_keeps_the_input(void **state) {
    (void)state;
    test_builder b = square_model(NULL, 3);
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, float, 1, 2, 3);
    for (int run = 0; run < 2; run++) {
        assert_ok(isonn_run(execution));
        assert_output(execution, 0, float, 4, 9, 16);
    }
    isonn_execution_release(execution);
}

static void misuse_is_refused_and_harmless(void **state) {
    (void)state;
    test_builder b = square_model(NULL, 3);
    isonn_execution *execution = execute_model(&b);
    float values[4] = {0};
    assert_fails(isonn_run(NULL), ISONN_ERROR_ARGUMENT, "`execution` is NULL");
    assert_fails(isonn_run(execution), ISONN_ERROR_STATE, "input 0 (\"x\"): has no value");
    assert_fails(isonn_read_output(execution, 0, values, 12), ISONN_ERROR_STATE, "until a run");
    assert_fails(isonn_write_input(execution, 1, values, 12), ISONN_ERROR_ARGUMENT,
                 "there is no input 1: the model has 1");
    assert_fails(isonn_write_input(execution, 0, values, 16), ISONN_ERROR_ARGUMENT,
                 "16 bytes are given, but float32 [3] takes 12");
    assert_fails(isonn_write_input(execution, 0, NULL, 12), ISONN_ERROR_ARGUMENT, "NULL");
    assert_fails(isonn_set_input_shape(execution, 0, 1, (int64_t[]){4}), ISONN_ERROR_ARGUMENT,
                 "has shape [3], which cannot become [4]");
    assert_fails(isonn_set_input_shape(execution, 0, 9, NULL), ISONN_ERROR_ARGUMENT, "rank 9");
    assert_fails(isonn_input_info(execution, 0, &(isonn_tensor_info){0}), ISONN_ERROR_ARGUMENT,
                 "struct_size");
    isonn_tensor_info sized_as_a_pointer = {.struct_size = sizeof(void *)};
    assert_fails(isonn_input_info(execution, 0, &sized_as_a_pointer), ISONN_ERROR_ARGUMENT,
                 "set it to the struct's sizeof");
    assert_fails(isonn_wait(execution, 0), ISONN_ERROR_STATE, "no run has been started");
    assert_ok(isonn_write_input(execution, 0, values, 12));
    assert_ok(isonn_run(execution));
    assert_fails(isonn_read_output(execution, 0, values, 8), ISONN_ERROR_ARGUMENT, "takes 12");
    assert_output(execution, 0, float, 1, 1, 1);
    isonn_execution_release(execution);
}

static void tensors_are_reached_by_name(void **state) {
    (void)state;
    test_builder b = square_model(NULL, 1);
    isonn_execution *execution = execute_model(&b);
    float value = 2;
    assert_ok(isonn_write_tensor(execution, "x", &value, sizeof value));
    assert_ok(isonn_run(execution));
    const char *names[] = {"bias", "x", "y"};
    const float expected[] = {1, 2, 9};
    for (size_t i = 0; i < ISN_COUNT_OF(names); i++) {
        assert_ok(isonn_read_tensor(execution, names[i], &value, sizeof value));
        assert_true(value == expected[i]);
    }
    assert_fails(isonn_read_tensor(execution, "sum", &value, sizeof value), ISONN_ERROR_ARGUMENT,
                 "tensor \"sum\": is transient");
    assert_fails(isonn_write_tensor(execution, "bias", &value, sizeof value), ISONN_ERROR_ARGUMENT,
                 "tensor \"bias\": is a constant");
    assert_fails(isonn_read_tensor(execution, "z", &value, sizeof value), ISONN_ERROR_ARGUMENT,
                 "no such tensor");
    isonn_execution_release(execution);
}

static void a_model_describes_itself(void **state) {
    (void)state;
    test_builder b = square_model(NULL, ISONN_UNKNOWN);
    isonn_model *model;
    assert_ok(end_model(&b, &model));
    isonn_tensor_info info = {.struct_size = sizeof info};
    const isonn_role roles[] = {ISONN_ROLE_INPUT, ISONN_ROLE_CONSTANT, ISONN_ROLE_TRANSIENT,
                                ISONN_ROLE_OUTPUT};
    assert_int_equal(isonn_model_tensor_count(model), ISN_COUNT_OF(roles));
    for (size_t i = 0; i < ISN_COUNT_OF(roles); i++) {
        assert_ok(isonn_model_tensor_info(model, i, &info));
        assert_int_equal(info.role, roles[i]);
        assert_int_equal(info.bytes, roles[i] == ISONN_ROLE_CONSTANT ? 4 : 0);
    }
    size_t index;
    assert_ok(isonn_model_find_output(model, "y", &index));
    assert_fails(isonn_model_find_input(model, "y", &index), ISONN_ERROR_ARGUMENT,
                 "there is no input \"y\"; the model has \"x\"");
    /* A caller that was compiled against a shorter struct. */
    info = (isonn_tensor_info){.struct_size = offsetof(isonn_tensor_info, rank), .rank = 77};
    assert_ok(isonn_model_input_info(model, 0, &info));
    assert_true(info.type == ISONN_FLOAT32 && info.rank == 77);
    isonn_model_release(model);
}

static void bad_program_options_are_named(void **state) {
    (void)state;
    test_builder b = square_model(NULL, 1);
    isonn_model *model;
    assert_ok(end_model(&b, &model));
    struct {
        isonn_program_options options;
        const char *message;
    } cases[] = {
        {{.backend = "abacus"}, "there is no back end \"abacus\"; this build has cpu"},
        {{.threads = -1}, "thread count -1"},
        {{.flags = 1U << 20}, "flags 0x100000"},
        {{.cores = (int[]){100000}, .core_count = 1}, "core 100000"},
        {{.pins = &(isonn_pin){"CONV", "cpu"}, .pin_count = 1}, "no operator or node \"CONV\""},
        {{.input_shapes = (isonn_shape[2]){{0}}, .input_shape_count = 2}, "2 shapes are given"},
    };
    for (size_t i = 0; i < ISN_COUNT_OF(cases); i++) {
        isonn_program *program;
        cases[i].options.struct_size = sizeof cases[i].options;
        assert_fails(isonn_program_create(model, &cases[i].options, &program), ISONN_ERROR_ARGUMENT,
                     cases[i].message);
        assert_null(program);
    }
    isonn_model_release(model);
}

static void a_fixed_input_is_resized_and_filled_in_place(void **state) {
    (void)state;
    test_builder b = square_model(NULL, 3);
    isonn_execution *execution = open_execution(
        compile_model(&b, (isonn_program_options){.input_shapes = &(isonn_shape){2, {2, 1}},
                                                  .input_shape_count = 1}));
    void *input;
    const void *output;
    assert_ok(isonn_input_data(execution, 0, &input));
    assert_ok(isonn_output_data(execution, 0, &output));
    ((float *)input)[1] = 4;
    assert_ok(isonn_run(execution));
    assert_memory_equal(output, ((float[]){1, 25}), 2 * sizeof(float));
    isonn_execution_release(execution);
}

static void outputs_may_repeat_inputs_and_constants(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(2));
    const isonn_tensor negated = APPLY_TO(&b, OUTPUT(&b), "NEG", x);
    APPLY_TO(&b, OUTPUT(&b), "IDENTITY", x);
    APPLY_TO(&b, OUTPUT(&b), "IDENTITY", negated);
    APPLY_TO(&b, OUTPUT(&b), "NEG", FLOATS(&b, 7));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, float, 1, 2);
    assert_ok(isonn_run(execution));
    write_values(execution, 0, float, 5, 5);
    assert_output(execution, 0, float, -1, -2);
    assert_output(execution, 1, float, 1, 2);
    assert_output(execution, 2, float, -1, -2);
    assert_output(execution, 3, float, -7);
    isonn_execution_release(execution);
}

static isonn_status note_node(void *user, const isonn_node_event *event) {
    char *notes = user;
    const isonn_tensor_info *output = event->outputs[0];
    const size_t length = strlen(notes);
    (void)snprintf(notes + length, 100 - length, "%zu %s %s#%zu=%g;", event->index, event->op,
                   output->name, output->number, *(const float *)output->data);
    if (event->index == 0)
        assert_string_equal(event->backend, "reference");
    return *(const float *)output->data > 0 ? ISONN_OK : ISONN_ERROR_DATA;
}

static void an_observer_sees_each_node(void **state) {
    (void)state;
    test_builder b = square_model(NULL, 1);
    isonn_execution *execution = open_execution(
        compile_model(&b, (isonn_program_options){.flags = ISONN_OBSERVABLE,
                                                  .pins = &(isonn_pin){"add", "reference"},
                                                  .pin_count = 1}));
    char notes[100] = "";
    assert_ok(isonn_set_observer(execution, note_node, notes));
    write_values(execution, 0, float, 2);
    assert_ok(isonn_run(execution));
    assert_string_equal(notes, "0 ADD sum#2=3;1 MUL y#3=9;");
    write_values(execution, 0, float, -2);
    assert_fails(isonn_run(execution), ISONN_ERROR_DATA,
                 "the observer stopped the run after node 0");
    isonn_execution_release(execution);
}

static void count_messages(void *user, isonn_log_level level, const char *message) {
    ((int *)user)[level] += strncmp(message, "net: ", 5) == 0;
}

static void failures_and_plans_are_logged(void **state) {
    (void)state;
    int counts[ISONN_LOG_INFO + 1] = {0};
    const isonn_model_options options = {
        .struct_size = sizeof options, .log = count_messages, .log_user = counts, .name = "net"};
    test_builder b = square_model(&options, 1);
    isonn_execution *execution = execute_model(&b);
    assert_fails(isonn_run(execution), ISONN_ERROR_STATE, "net: input 0");
    assert_true(counts[ISONN_LOG_ERROR] == 1 && counts[ISONN_LOG_INFO] == 1);
    isonn_execution_release(execution);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_run_keeps_the_input),
        cmocka_unit_test(misuse_is_refused_and_harmless),
        cmocka_unit_test(tensors_are_reached_by_name),
        cmocka_unit_test(a_model_describes_itself),
        cmocka_unit_test(bad_program_options_are_named),
        cmocka_unit_test(a_fixed_input_is_resized_and_filled_in_place),
        cmocka_unit_test(outputs_may_repeat_inputs_and_constants),
        cmocka_unit_test(an_observer_sees_each_node),
        cmocka_unit_test(failures_and_plans_are_logged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
