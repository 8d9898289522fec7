/* Shapes that change between runs or depend on data, and control flow. */
#include "support/building.h"

static void count_plans(void *user, isonn_log_level level, const char *message) {
    (void)message;
    *(int *)user += level == ISONN_LOG_INFO;
}

static test_builder begin_counting(int *plans) {
    return begin_model(&(isonn_model_options){
        .struct_size = sizeof(isonn_model_options), .log = count_plans, .log_user = plans});
}

static isonn_tensor open_list(test_builder *b) {
    return TENSOR(b, INPUT, .type = ISONN_INT32, WITH_SHAPE(ISONN_UNKNOWN));
}

static isonn_tensor length_of(test_builder *b, isonn_tensor list) {
    return APPLY_TO(b, TENSOR(b, TRANSIENT, .type = ISONN_INT32), "SHAPE", list);
}

#define give_list(execution, index, ...)                                                           \
    do {                                                                                           \
        assert_ok(isonn_set_input_shape(execution, index, 1,                                       \
                                        (int64_t[]){COUNT_OF_LIST(int32_t, __VA_ARGS__)}));        \
        write_values(execution, index, int32_t, __VA_ARGS__);                                      \
    } while (0)

static void plans_are_shared_and_bounded(void **state) {
    (void)state;
    int plans = 0;
    test_builder b = begin_counting(&plans);
    const isonn_tensor x = open_list(&b);
    APPLY_TO(&b, OUTPUT(&b), "MUL", x, length_of(&b, x));
    isonn_program *program = compile_model(&b, (isonn_program_options){.cached_plans = 2});
    isonn_execution *first;
    assert_ok(isonn_execution_create(program, NULL, &first));
    isonn_execution *second = open_execution(program);
    assert_fails(isonn_run(first), ISONN_ERROR_STATE, "has the open shape [?]");
    for (int round = 0; round < 4; round++) {
        isonn_execution *execution = round % 2 ? first : second;
        give_list(execution, 0, 1, 2);
        assert_ok(isonn_run(execution));
        assert_output(execution, 0, int32_t, 2, 4);
        give_list(execution, 0, 1, 2, 3);
        assert_ok(isonn_run(execution));
        assert_output(execution, 0, int32_t, 3, 6, 9);
    }
    assert_int_equal(plans, 2);
    assert_ok(isonn_set_input_shape(first, 0, 1, (int64_t[]){0}));
    assert_ok(isonn_run(first));
    assert_ok(isonn_read_output(first, 0, NULL, 0));
    give_list(first, 0, 1, 2);
    assert_ok(isonn_prepare(first));
    assert_int_equal(plans, 4);
    /* Its plan has left the cache by now. */
    assert_ok(isonn_run(second));
    assert_output(second, 0, int32_t, 3, 6, 9);
    isonn_execution_release(first);
    isonn_execution_release(second);
}

static void shapes_follow_from_data(void **state) {
    (void)state;
    int plans = 0;
    test_builder b = begin_counting(&plans);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(4));
    const isonn_tensor negated = APPLY(&b, "NEG", x);
    const isonn_tensor kept = APPLY(&b, "GATHER_ND", negated, APPLY(&b, "NONZERO", x));
    APPLY_TO(&b, OUTPUT(&b), "MUL", kept, length_of(&b, kept));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, int32_t, 0, 5, 0, 7);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, -10, -14);
    write_values(execution, 0, int32_t, 1, 2, 0, 0);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, -2, -4);
    assert_int_equal(plans, 2);
    int32_t room[2];
    assert_ok(isonn_bind_output(
        execution, 0,
        &(isonn_buffer){.struct_size = sizeof(isonn_buffer), .data = room, .size = 8}));
    write_values(execution, 0, int32_t, 1, 2, 3, 0);
    assert_fails(isonn_run(execution), ISONN_ERROR_ARGUMENT, "has 8 bytes, but int32 [3] needs 12");
    write_values(execution, 0, int32_t, 0, 0, 3, 0);
    assert_ok(isonn_run(execution));
    assert_int_equal(room[0], -3);
    isonn_execution_release(execution);
}

static void an_input_may_decide_a_shape(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor shape = TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(2));
    APPLY_TO(&b, OUTPUT(&b), "TRANSPOSE",
             APPLY(&b, "RESHAPE", INTEGERS(&b, 1, 2, 3, 4, 5, 6), shape));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, int32_t, 2, 3);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, 1, 4, 2, 5, 3, 6);
    write_values(execution, 0, int32_t, 4, 3);
    assert_fails(isonn_run(execution), ISONN_ERROR_MODEL, "node 0 (RESHAPE)");
    write_values(execution, 0, int32_t, 3, 2);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, 1, 3, 5, 2, 4, 6);
    isonn_execution_release(execution);
}

/* Adds IF (condition, x) that gives x's values that are not 0 or x twice over, or else x. */
static void add_branching(test_builder *b, isonn_tensor condition, isonn_tensor x, bool measures) {
    const size_t then_graph = add_graph(b, NULL);
    const isonn_tensor inner = open_list(b);
    if (measures)
        APPLY_TO(b, OUTPUT(b), "GATHER_ND", inner, APPLY(b, "NONZERO", inner));
    else
        APPLY_TO(b, OUTPUT(b), "CONCAT", inner, inner);
    const size_t else_graph = add_graph(b, NULL);
    APPLY_TO(b, OUTPUT(b), "IDENTITY", open_list(b));
    select_graph(b, 0);
    OP(b, "IF", WITH_INPUTS(condition, x), WITH_OUTPUTS(OUTPUT(b)),
       WITH_ATTRIBUTES({"then_graph", 1, {(double)then_graph}},
                       {"else_graph", 1, {(double)else_graph}}));
}

static void a_branch_is_chosen_by_data(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor x = open_list(&b);
    add_branching(&b, TENSOR(&b, INPUT, .type = ISONN_BOOL), x, false);
    isonn_execution *execution = execute_model(&b);
    give_list(execution, 0, 1, 2);
    write_values(execution, 1, uint8_t, 9);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, 1, 2, 1, 2);
    write_values(execution, 1, uint8_t, 0);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, 1, 2);
    isonn_execution_release(execution);
}

static void a_branch_chosen_by_shape_is_part_of_the_plan(void **state) {
    (void)state;
    for (int measures = 0; measures < 2; measures++) {
        test_builder b = begin_model(NULL);
        const isonn_tensor x = open_list(&b);
        add_branching(&b, APPLY(&b, "GREATER", length_of(&b, x), INTEGERS(&b, 1)), x, measures);
        isonn_execution *execution = execute_model(&b);
        give_list(execution, 0, 0, 2);
        assert_ok(isonn_prepare(execution));
        isonn_tensor_info info = {.struct_size = sizeof info};
        assert_ok(isonn_output_info(execution, 0, &info));
        assert_int_equal(info.shape[0], measures ? ISONN_UNKNOWN : 4);
        assert_ok(isonn_run(execution));
        if (measures)
            assert_output(execution, 0, int32_t, 2);
        else
            assert_output(execution, 0, int32_t, 0, 2, 0, 2);
        give_list(execution, 0, 0);
        assert_ok(isonn_run(execution));
        assert_output(execution, 0, int32_t, 0);
        isonn_execution_release(execution);
    }
}

/* while (a < limit) { list += a; a, b = b, a + b; } */
static test_builder fibonacci_model(int *plans) {
    test_builder b = begin_counting(plans);
    isonn_tensor v[4];
    for (int graph = 1; graph <= 2; graph++) {
        add_graph(&b, NULL);
        for (int i = 0; i < 4; i++)
            v[i] = TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(1));
        if (graph == 1)
            APPLY_TO(&b, OUTPUT(&b), "LESS", v[0], v[2]);
    }
    APPLY_TO(&b, OUTPUT(&b), "IDENTITY", v[1]);
    APPLY_TO(&b, OUTPUT(&b), "ADD", v[0], v[1]);
    APPLY_TO(&b, OUTPUT(&b), "IDENTITY", v[2]);
    APPLY_TO(&b, OUTPUT(&b), "CONCAT", v[3], v[0]);
    select_graph(&b, 0);
    const isonn_tensor limit = TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(1));
    for (int i = 0; i < 4; i++)
        v[i] = TENSOR(&b, TRANSIENT, .name = "result");
    OP(&b, "WHILE", WITH_INPUTS(INTEGERS(&b, 1), INTEGERS(&b, 2), limit, INTEGERS(&b, 0)),
       WITH_OUTPUTS(v[0], v[1], v[2], v[3]),
       WITH_ATTRIBUTES({"condition_graph", 1, {1}}, {"body_graph", 1, {2}}));
    APPLY_TO(&b, OUTPUT(&b), "NEG", v[3]);
    return b;
}

static void a_loop_grows_its_values(void **state) {
    (void)state;
    int plans = 0;
    test_builder b = fibonacci_model(&plans);
    isonn_execution *execution = execute_model(&b);
    for (int round = 0; round < 2; round++) {
        plans = 0;
        write_values(execution, 0, int32_t, 10);
        assert_ok(isonn_run(execution));
        assert_output(execution, 0, int32_t, 0, -1, -2, -3, -5, -8);
        write_values(execution, 0, int32_t, 0);
        assert_ok(isonn_run(execution));
        assert_output(execution, 0, int32_t, 0);
    }
    assert_int_equal(plans, 0);
    isonn_execution_release(execution);
}

/* Multiplies x by constant weights, which the loop carries, until its largest value reaches 100. */
static void a_loop_keeps_its_weights_constant(void **state) {
    (void)state;
    int plans = 0;
    test_builder b = begin_counting(&plans);
    isonn_tensor v[2];
    for (int graph = 1; graph <= 2; graph++) {
        add_graph(&b, NULL);
        for (int i = 0; i < 2; i++)
            v[i] = TENSOR(&b, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(-1, -1));
        if (graph == 1)
            APPLY_TO(&b, OUTPUT(&b), "LESS", APPLY(&b, "REDUCE_MAX", v[0]), FLOATS(&b, 100));
    }
    APPLY_TO(&b, OUTPUT(&b), "FULLY_CONNECTED", v[0], v[1]);
    APPLY_TO(&b, OUTPUT(&b), "IDENTITY", v[1]);
    select_graph(&b, 0);
    v[0] = TENSOR(&b, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(1, 2));
    v[1] =
        TENSOR(&b, CONSTANT, .type = ISONN_FLOAT32, WITH_SHAPE(2, 2), WITH_DATA(float, 1, 1, 1, 0));
    const isonn_tensor y = OUTPUT(&b);
    OP(&b, "WHILE", WITH_INPUTS(v[0], v[1]), WITH_OUTPUTS(y, OUTPUT(&b)),
       WITH_ATTRIBUTES({"condition_graph", 1, {1}}, {"body_graph", 1, {2}}));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, float, 1, 0);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, float, 144, 89);
    assert_output(execution, 1, float, 1, 1, 1, 0);
    assert_int_equal(plans, 2);
    isonn_execution_release(execution);
}

/* Each graph calls the one before it from both branches. A circle leads back to the main one. */
static isonn_status compile_nested(int depth, bool is_circular) {
    test_builder b = begin_model(NULL);
    const isonn_tensor main_input = TENSOR(&b, INPUT, .type = ISONN_BOOL);
    const isonn_tensor main_output = TENSOR(&b, OUTPUT, .type = ISONN_BOOL);
    for (int level = 0; level <= depth; level++) {
        if (level < depth)
            add_graph(&b, NULL);
        else
            select_graph(&b, 0);
        const isonn_tensor x = level < depth ? TENSOR(&b, INPUT, .type = ISONN_BOOL) : main_input;
        const isonn_tensor y = level < depth ? OUTPUT(&b) : main_output;
        if (level == 0 && !is_circular)
            APPLY_TO(&b, y, "NOT", x);
        else
            OP(&b, "IF", WITH_INPUTS(x, x), WITH_OUTPUTS(y),
               WITH_ATTRIBUTES({"then_graph", 1, {level}}, {"else_graph", 1, {level}}));
    }
    isonn_model *model;
    isonn_program *program;
    assert_ok(end_model(&b, &model));
    const isonn_status status = isonn_program_create(model, NULL, &program);
    isonn_model_release(model);
    if (status == ISONN_OK) {
        isonn_execution *execution = open_execution(program);
        write_values(execution, 0, uint8_t, 0);
        assert_ok(isonn_run(execution));
        assert_output(execution, 0, uint8_t, 1);
        isonn_execution_release(execution);
    }
    return status;
}

static void nesting_has_a_limit(void **state) {
    (void)state;
    assert_ok(compile_nested(32, false));
    assert_fails(compile_nested(33, false), ISONN_ERROR_LIMIT, "nested past the limit of 32");
    assert_fails(compile_nested(3, true), ISONN_ERROR_MODEL, "graph 0 calls itself");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_are_shared_and_bounded),
        cmocka_unit_test(shapes_follow_from_data),
        cmocka_unit_test(an_input_may_decide_a_shape),
        cmocka_unit_test(a_branch_is_chosen_by_data),
        cmocka_unit_test(a_branch_chosen_by_shape_is_part_of_the_plan),
        cmocka_unit_test(a_loop_grows_its_values),
        cmocka_unit_test(a_loop_keeps_its_weights_constant),
        cmocka_unit_test(nesting_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
