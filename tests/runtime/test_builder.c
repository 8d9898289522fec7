#include "support/building.h"

#define assert_refused(test, expected, fragment)                                                   \
    do {                                                                                           \
        assert_fails((test)->status, expected, fragment);                                          \
        (test)->status = ISONN_OK;                                                                 \
    } while (0)

static void a_per_channel_convolution_is_built(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_UINT8, WITH_SHAPE(1, 1, 3, 1),
                                  .scale = 1, .zero_point = 10);
    const isonn_tensor signed_x =
        APPLY_TO(&b, TENSOR(&b, TRANSIENT, .type = ISONN_INT8, .scale = 1), "QUANTIZE", x);
    const isonn_tensor filter =
        TENSOR(&b, CONSTANT, .type = ISONN_INT8, WITH_SHAPE(2, 1, 2, 1), .scale_count = 2,
               .scales = (float[]){1, 2}, WITH_DATA(int8_t, 1, 2, 1, -3));
    const isonn_tensor y = TENSOR(&b, OUTPUT, .type = ISONN_INT8, .scale = 1);
    OP(&b, "conv", WITH_INPUTS(signed_x, filter, ISONN_NO_TENSOR), WITH_OUTPUTS(y),
       WITH_ATTRIBUTES({"stride", 1, {2}}, {"padding", .choice = "same"}, {"clamp", 2, {-8, 100}}));
    isonn_tensor_info info = {.struct_size = sizeof info};
    assert_ok(isonn_builder_tensor_info(b.builder, y, &info));
    assert_memory_equal(info.shape, ((int64_t[]){1, 1, 2, 2}), 4 * sizeof(int64_t));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, uint8_t, 11, 12, 13);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int8_t, 5, -8, 3, 6);
    isonn_execution_release(execution);
}

static void raw_sums_are_clamped(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_INT8, WITH_SHAPE(1, 3, 1));
    const isonn_tensor filter =
        TENSOR(&b, CONSTANT, .type = ISONN_INT8, WITH_SHAPE(1, 1, 1), WITH_DATA(int8_t, 100));
    const isonn_tensor weights = APPLY(&b, "SQUEEZE", filter, INTEGERS(&b, 0));
    for (int i = 0; i < 2; i++)
        OP(&b, i ? "FULLY_CONNECTED" : "CONV", WITH_INPUTS(x, i ? weights : filter),
           WITH_OUTPUTS(TENSOR(&b, OUTPUT, .type = ISONN_INT32)),
           WITH_ATTRIBUTES({"clamp", 2, {0, 250}}));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, int8_t, -1, 2, 3);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, 0, 200, 250);
    assert_output(execution, 1, int32_t, 0, 200, 250);
    isonn_execution_release(execution);
}

static void each_rounding_takes_ties_its_own_way(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor x =
        TENSOR(&b, INPUT, .type = ISONN_INT8, WITH_SHAPE(3), .scale = ISONN_FIXED_POINT(2));
    for (int rounding = ISONN_ROUND_DOUBLE; rounding <= ISONN_ROUND_SHIFT; rounding++)
        OP(&b, "QUANTIZE", WITH_INPUTS(x), .rounding = (isonn_rounding)rounding,
           WITH_OUTPUTS(TENSOR(&b, OUTPUT, .type = ISONN_INT8, .scale = ISONN_FIXED_POINT(0))));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, int8_t, -10, 2, 6);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int8_t, -3, 1, 2);
    assert_output(execution, 1, int8_t, -2, 0, 2);
    assert_output(execution, 2, int8_t, -2, 1, 2);
    isonn_execution_release(execution);
}

static void a_borrowed_table_is_looked_up(void **state) {
    (void)state;
    uint8_t table[256];
    for (int i = 0; i < 256; i++)
        table[i] = (uint8_t)(255 - i);
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_UINT8, WITH_SHAPE(1, 1, 2, 2));
    const isonn_tensor turned = apply_op(
        &b, ISONN_NO_TENSOR,
        (isonn_op_spec){
            .op = "TRANSPOSE", WITH_INPUTS(x), WITH_ATTRIBUTES({"permutation", 4, {0, 2, 3, 1}})});
    APPLY_TO(&b, OUTPUT(&b), "LOOKUP", turned,
             TENSOR(&b, CONSTANT, .type = ISONN_UINT8, WITH_SHAPE(256), .data = table,
                    .size = sizeof table, .borrow = 1));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, uint8_t, 0, 1, 2, 3);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, uint8_t, 255, 254, 253, 252);
    isonn_tensor_info info = {.struct_size = sizeof info};
    assert_ok(isonn_input_info(execution, 0, &info));
    assert_int_equal(info.layout, ISONN_LAYOUT_NCHW);
    isonn_execution_release(execution);
}

static void a_list_attribute_sets_its_length(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(1, 4));
    OP(&b, "RESIZE", WITH_INPUTS(x, INTEGERS(&b, 2)), WITH_OUTPUTS(OUTPUT(&b)),
       WITH_ATTRIBUTES({"axes", 1, {1}}, {"nearest", .choice = "round_up"}));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, float, 10, 20, 30, 40);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, float, 20, 40);
    isonn_execution_release(execution);
}

static void a_refusal_leaves_the_builder_as_it_was(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(2));
    const isonn_tensor y = TENSOR(&b, OUTPUT, .name = "y", WITH_SHAPE(2));
    const isonn_tensor three = INTEGERS(&b, 1, 2, 3);
    TENSOR(&b, CONSTANT, .type = ISONN_INT8, WITH_SHAPE(2), WITH_DATA(int8_t, 1));
    assert_refused(&b, ISONN_ERROR_ARGUMENT, "1 bytes are given, but int8 [2] takes 2");
    TENSOR(&b, INPUT, .type = ISONN_INT8, .scale = 1, .zero_point = 300);
    assert_refused(&b, ISONN_ERROR_MODEL, "zero point 300 is outside int8");
    APPLY_TO(&b, y, "JUGGLE", x);
    assert_refused(&b, ISONN_ERROR_UNSUPPORTED, "node 0 (JUGGLE): there is no such operator");
    APPLY_TO(&b, y, "NEG", 99);
    assert_refused(&b, ISONN_ERROR_ARGUMENT, "there is no tensor 99");
    APPLY_TO(&b, y, "NEG", three);
    assert_refused(&b, ISONN_ERROR_MODEL, "is declared [2], but comes out as [3]");
    APPLY_TO(&b, three, "NEG", x);
    assert_refused(&b, ISONN_ERROR_ARGUMENT, "is a constant");
    OP(&b, "ADD", WITH_INPUTS(x, x), WITH_OUTPUTS(y), WITH_ATTRIBUTES({"axis", 1, {0}}));
    assert_refused(&b, ISONN_ERROR_ARGUMENT, "has no attribute \"axis\"; it has clamp");
    OP(&b, "PAD", WITH_INPUTS(x), WITH_OUTPUTS(y), WITH_ATTRIBUTES({"mode", .choice = "odd"}));
    assert_refused(&b, ISONN_ERROR_ARGUMENT, "it can be constant, reflect");
    isonn_model *model;
    assert_fails(isonn_builder_finish(b.builder, &model), ISONN_ERROR_MODEL,
                 "nothing writes output 0");
    OP(&b, "TRANSPOSE", WITH_INPUTS(x), WITH_OUTPUTS(y), WITH_ATTRIBUTES({"rank", 1, {1}}));
    assert_refused(&b, ISONN_ERROR_ARGUMENT, "it has permutation");
    APPLY_TO(&b, y, "NEG", x);
    isonn_execution *execution = execute_model(&b);
    assert_int_equal(isonn_input_count(execution), 1);
    write_values(execution, 0, float, 1, 2);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, float, -1, -2);
    isonn_execution_release(execution);
}

/* Repeats the first value of its input as often as the second says. */
static isonn_status infer_repeat(void *user, isonn_custom_call *call) {
    (void)user;
    const int32_t *input = call->inputs[0]->data;
    call->outputs[0]->rank = 1;
    call->outputs[0]->shape[0] = input ? input[1] : ISONN_UNKNOWN;
    return ISONN_OK;
}

static isonn_status run_repeat(void *user, isonn_custom_call *call) {
    const int32_t value = *(const int32_t *)call->inputs[0]->data;
    call->error = "it is negative";
    for (int64_t i = 0; i < call->outputs[0]->shape[0]; i++)
        ((int32_t *)call->outputs[0]->data)[i] =
            value + *(const int32_t *)user + *(const char *)call->options;
    return value < 0 ? ISONN_ERROR_DATA : ISONN_OK;
}

static void custom_operators_take_declared_or_measured_shapes(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(2));
    for (int i = 0; i < 2; i++)
        OP(&b, i ? "Repeat" : "Twice", .is_custom = 1, .custom_options = "\x0a",
           .custom_options_size = 1, WITH_INPUTS(x, ISONN_NO_TENSOR),
           WITH_OUTPUTS(TENSOR(&b, OUTPUT, WITH_SHAPE(2))));
    isonn_model *model;
    isonn_program *program;
    assert_ok(end_model(&b, &model));
    assert_fails(isonn_program_create(model, NULL, &program), ISONN_ERROR_UNSUPPORTED,
                 "custom operator \"Twice\", nor for \"Repeat\"");
    int32_t offset = 100;
    const isonn_custom_op twice = {sizeof twice, "Twice", NULL, run_repeat, &offset};
    const isonn_custom_op repeat = {sizeof repeat, "Repeat", infer_repeat, run_repeat, &offset};
    const isonn_program_options options = {.struct_size = sizeof options,
                                           .custom_ops =
                                               (const isonn_custom_op *[]){&twice, &repeat},
                                           .custom_op_count = 2};
    assert_ok(isonn_program_create(model, &options, &program));
    isonn_model_release(model);
    isonn_execution *execution = open_execution(program);
    write_values(execution, 0, int32_t, -1, 3);
    assert_fails(isonn_run(execution), ISONN_ERROR_DATA,
                 "node 0 (Twice): custom operator \"Twice\": it is negative");
    write_values(execution, 0, int32_t, 1, 3);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, 111, 111);
    assert_output(execution, 1, int32_t, 111, 111, 111);
    isonn_execution_release(execution);
}

static void each_missing_custom_operator_is_named_once(void **state) {
    (void)state;
    static const char *const names[] = {"FlexAddN", "FlexAdd", "FlexAddN", "custom"};
    test_builder b = begin_model(NULL);
    for (size_t i = 0; i < ISN_COUNT_OF(names); i++)
        OP(&b, names[i], .is_custom = 1, WITH_OUTPUTS(TENSOR(&b, OUTPUT, .type = ISONN_INT32)));
    isonn_model *model;
    isonn_program *program;
    assert_ok(end_model(&b, &model));
    assert_fails(isonn_program_create(model, NULL, &program), ISONN_ERROR_UNSUPPORTED,
                 "\"FlexAddN\", nor for \"FlexAdd\", nor for \"custom\"");
    isonn_model_release(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_per_channel_convolution_is_built),
        cmocka_unit_test(raw_sums_are_clamped),
        cmocka_unit_test(each_rounding_takes_ties_its_own_way),
        cmocka_unit_test(a_borrowed_table_is_looked_up),
        cmocka_unit_test(a_list_attribute_sets_its_length),
        cmocka_unit_test(a_refusal_leaves_the_builder_as_it_was),
        cmocka_unit_test(custom_operators_take_declared_or_measured_shapes),
        cmocka_unit_test(each_missing_custom_operator_is_named_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
