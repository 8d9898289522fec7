#include "support/building.h"

/* The main graph adds its input to "total" and gives the sum. The signature "peek" gives "level".
 */
static isonn_program *accumulator(int64_t length) {
    test_builder b = begin_model(NULL);
    const isonn_tensor total = TENSOR(&b, VARIABLE, .name = "total", .type = ISONN_INT32,
                                      WITH_SHAPE(1), WITH_DATA(int32_t, 100));
    const isonn_tensor level = TENSOR(&b, VARIABLE, .name = "level", .type = ISONN_INT8,
                                      WITH_SHAPE(length), .scale = 1, .zero_point = -5);
    const isonn_tensor before = APPLY(&b, "IDENTITY", total);
    APPLY_TO(&b, total, "ADD", total, TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(1)));
    APPLY_TO(&b, OUTPUT(&b), "CONCAT", before, total);
    add_graph(&b, "peek");
    APPLY_TO(&b, TENSOR(&b, OUTPUT, .name = "seen"), "IDENTITY", total);
    APPLY_TO(&b, OUTPUT(&b), "IDENTITY", level);
    return compile_model(&b, (isonn_program_options){0});
}

static void assert_step(isonn_execution *execution, int32_t before) {
    write_values(execution, 0, int32_t, 1);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, before, before + 1);
}

static void state_persists_until_it_is_reset_or_written(void **state) {
    (void)state;
    isonn_execution *execution = open_execution(accumulator(2));
    assert_step(execution, 100);
    assert_step(execution, 101);
    int32_t total;
    assert_ok(isonn_read_tensor(execution, "total", &total, sizeof total));
    assert_int_equal(total, 102);
    assert_ok(isonn_reset_state(execution));
    assert_step(execution, 100);
    assert_fails(isonn_write_tensor(execution, "total", &total, 2), ISONN_ERROR_ARGUMENT,
                 "takes 4");
    assert_ok(isonn_write_tensor(execution, "total", &(int32_t){7}, sizeof total));
    assert_step(execution, 7);
    isonn_execution_release(execution);
}

static void saved_state_moves_between_executions(void **state) {
    (void)state;
    isonn_program *program = accumulator(2);
    unsigned char saved[64];
    const size_t size = isonn_program_state_size(program);
    isonn_execution *first = open_execution(program);
    isonn_execution *second = open_execution(accumulator(2));
    isonn_execution *stranger = open_execution(accumulator(1));
    assert_step(first, 100);
    assert_fails(isonn_save_state(first, saved, size - 1), ISONN_ERROR_ARGUMENT,
                 "the state takes 14");
    assert_ok(isonn_save_state(first, saved, size));
    assert_step(first, 101);
    assert_ok(isonn_restore_state(second, saved, size));
    assert_step(second, 101);
    assert_fails(isonn_restore_state(stranger, saved, size), ISONN_ERROR_ARGUMENT,
                 "not a saved state");
    assert_step(stranger, 100);
    isonn_execution_release(first);
    isonn_execution_release(second);
    isonn_execution_release(stranger);
}

static void signatures_can_share_state(void **state) {
    (void)state;
    isonn_program *program = accumulator(2);
    isonn_execution *adder;
    isonn_execution *peeker;
    assert_ok(isonn_execution_create(program, NULL, &adder));
    assert_step(adder, 100);
    isonn_execution_options options = {
        .struct_size = sizeof options, .signature = "poke", .share_state = adder};
    assert_fails(isonn_execution_create(program, &options, &peeker), ISONN_ERROR_ARGUMENT,
                 "no signature \"poke\"; the model has \"peek\"");
    options.signature = "peek";
    assert_ok(isonn_execution_create(program, &options, &peeker));
    isonn_program_release(program);
    assert_step(adder, 101);
    isonn_execution_release(adder);
    assert_ok(isonn_run(peeker));
    assert_output(peeker, 0, int32_t, 102);
    assert_output(peeker, 1, int8_t, -5, -5);
    isonn_execution_release(peeker);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(state_persists_until_it_is_reset_or_written),
        cmocka_unit_test(saved_state_moves_between_executions),
        cmocka_unit_test(signatures_can_share_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
