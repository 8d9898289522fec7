/* When the runtime allocates, how much, and what it does when it cannot. */
#include "support/building.h"
#include "support/random.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    LENGTH = 4096,
    RUNS = 8000,
    LENGTHS = 24 /* more than stay planned */
};

/* Counts its runs in a variable, and gives the count times each value of x that is not 0, if x is
 * long, or else times x. It has all kinds of segment. */
static test_builder varied_model(const isonn_model_options *options) {
    test_builder b = begin_model(options);
    for (int graph = 1; graph <= 2; graph++) {
        add_graph(&b, NULL);
        const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(-1));
        if (graph == 1)
            APPLY_TO(&b, OUTPUT(&b), "GATHER_ND", x, APPLY(&b, "NONZERO", x));
        else
            APPLY_TO(&b, OUTPUT(&b), "IDENTITY", x);
    }
    select_graph(&b, 0);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(-1));
    const isonn_tensor runs = TENSOR(&b, VARIABLE, .type = ISONN_FLOAT32, WITH_SHAPE(1));
    APPLY_TO(&b, runs, "ADD", runs, FLOATS(&b, 1));
    const isonn_tensor length =
        APPLY_TO(&b, TENSOR(&b, TRANSIENT, .type = ISONN_INT32), "SHAPE", x);
    const isonn_tensor kept =
        apply_op(&b, ISONN_NO_TENSOR,
                 (isonn_op_spec){.op = "IF",
                                 WITH_INPUTS(APPLY(&b, "GREATER", length, INTEGERS(&b, 2)), x),
                                 WITH_ATTRIBUTES({"then_graph", 1, {1}}, {"else_graph", 1, {2}})});
    APPLY_TO(&b, OUTPUT(&b), "MUL", kept, runs);
    return b;
}

static isonn_status run_varied(isonn_execution *execution, int64_t length, bool is_started) {
    static uint8_t values[LENGTHS] = {3, 0, 5, 1, 0, 0, 2, [LENGTHS - 2] = 7};
    const isonn_buffer buffer = {.struct_size = sizeof buffer,
                                 .data = values,
                                 .size = sizeof values,
                                 .type = ISONN_UINT8,
                                 WITH_SHAPE(length)};
    ISN_TRY(isonn_bind_input(execution, 0, &buffer));
    if (!is_started)
        return isonn_run(execution);
    ISN_TRY(isonn_start(execution, NULL, NULL));
    return isonn_wait(execution, ISONN_FOREVER);
}

static void a_steady_run_allocates_nothing(void **state) {
    (void)state;
    test_heap heap;
    const isonn_model_options options = use_heap(&heap);
    test_builder b = varied_model(&options);
    isonn_execution *execution = execute_model(&b);
    size_t calls = 0;
    for (int round = 0; round < 12; round++) {
        assert_ok(run_varied(execution, 2 + round % 2, round / 2 % 2));
        calls = round == 3 ? heap.calls : calls;
    }
    assert_output(execution, 0, float, 36, 60);
    assert_int_equal(heap.calls, calls);
    isonn_execution_release(execution);
    assert_int_equal(heap.blocks, 0);
}

static long peak_resident_kilobytes(void) {
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

/* The same runs leave the same plans cached, whatever came before. */
static size_t settled_bytes(isonn_execution *execution, const test_heap *heap) {
    for (int run = 0; run < 4 * LENGTHS; run++)
        assert_ok(run_varied(execution, 1 + run % LENGTHS, false));
    return heap->bytes;
}

/* ISONN_TEST_RUNS=1000000 makes it a soak. */
static void changing_shapes_keep_memory_flat(void **state) {
    (void)state;
    const char *wanted = getenv("ISONN_TEST_RUNS");
    const size_t runs = wanted ? strtoul(wanted, NULL, 10) : RUNS;
    test_heap heap;
    const isonn_model_options options = use_heap(&heap);
    test_builder b = varied_model(&options);
    isonn_execution *execution = execute_model(&b);
    test_random random = {1};
    size_t early_bytes = 0;
    size_t early_peak = 0;
    long early_resident = 0;
    for (size_t run = 0; run < runs; run++) {
        assert_ok(run_varied(execution, random_int(&random, 1, LENGTHS), run % 4 == 0));
        if (run == RUNS / 4) {
            early_bytes = settled_bytes(execution, &heap);
            early_peak = heap.peak_bytes;
            early_resident = peak_resident_kilobytes();
        }
    }
    const size_t late_bytes = settled_bytes(execution, &heap);
    print_message(
        "%zu runs: the heap went from %zu to %zu bytes, its peak from %zu to %zu, and the "
        "resident peak from %ld to %ld kB\n",
        runs, early_bytes, late_bytes, early_peak, (size_t)heap.peak_bytes, early_resident,
        peak_resident_kilobytes());
    assert_int_equal(late_bytes, early_bytes);
    /* The peak depends on which plans happen to be cached together. */
    assert_in_range(heap.peak_bytes, early_peak, early_peak + early_peak / 8);
    isonn_execution_release(execution);
    assert_int_equal(heap.blocks, 0);
}

/* A run that fails for memory is tried again, and must then go well. */
static isonn_status use_varied(const isonn_model_options *options) {
    test_builder b = varied_model(options);
    isonn_model *model;
    isonn_program *program = NULL;
    isonn_execution *execution = NULL;
    const isonn_program_options two_threads = {.struct_size = sizeof two_threads, .threads = 2};
    isonn_status status = end_model(&b, &model);
    if (status == ISONN_OK)
        status = isonn_program_create(model, &two_threads, &program);
    if (status == ISONN_OK)
        status = isonn_execution_create(program, NULL, &execution);
    for (int length = 2; length <= 3 && status == ISONN_OK; length++) {
        status = run_varied(execution, length, length == 3);
        assert_ok(isonn_reset_state(execution));
        if (status != ISONN_OK)
            assert_fails(status, ISONN_ERROR_MEMORY, "out of memory");
        assert_ok(run_varied(execution, length, false));
        assert_output(execution, 0, float, 3, length == 3 ? 5 : 0);
    }
    isonn_model_release(model);
    isonn_program_release(program);
    isonn_execution_release(execution);
    return status;
}

static isonn_status use_demo_model(const isonn_model_options *options) {
    isonn_model *model;
    isonn_program *program = NULL;
    isonn_execution *execution = NULL;
    void *input;
    isonn_status status = isonn_model_load(PROJECT_DIR "/demo/shapes.tflite", options, &model);
    if (status == ISONN_OK)
        status = isonn_program_create(model, NULL, &program);
    if (status == ISONN_OK)
        status = isonn_execution_create(program, NULL, &execution);
    if (status == ISONN_OK)
        status = isonn_input_data(execution, 0, &input);
    if (status == ISONN_OK)
        status = isonn_run(execution);
    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return status;
}

static void fail_each_allocation(isonn_status (*use)(const isonn_model_options *options)) {
    for (size_t call = 1;; call++) {
        test_heap heap;
        const isonn_model_options options = use_heap(&heap);
        heap.failing_call = call;
        const isonn_status status = use(&options);
        assert_int_equal(heap.blocks, 0);
        if (heap.calls < call) {
            assert_ok(status);
            assert_true(call > 10);
            return;
        }
        /* A pass or a back end may do without. */
        if (status != ISONN_OK)
            assert_fails(status, ISONN_ERROR_MEMORY, "out of memory");
    }
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(use_varied);
    fail_each_allocation(use_demo_model);
}

static test_builder chain_model(const isonn_model_options *options, int64_t length) {
    test_builder b = begin_model(options);
    isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(length));
    for (int i = 0; i < 10; i++)
        x = APPLY(&b, "RESHAPE", APPLY(&b, "ADD", x, INTEGERS(&b, i)), INTEGERS(&b, -1));
    APPLY_TO(&b, OUTPUT(&b), "NEG", x);
    return b;
}

static void the_stated_arena_serves_a_larger_signature(void **state) {
    (void)state;
    test_builder b = chain_model(NULL, 1);
    add_graph(&b, "wide");
    APPLY_TO(&b, OUTPUT(&b), "NEG", TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(LENGTH)));
    isonn_program *program = compile_model(&b, (isonn_program_options){0});
    const size_t size = isonn_program_arena_size(program);
    const isonn_execution_options options = {.struct_size = sizeof options,
                                             .signature = "wide",
                                             .arena = malloc(size),
                                             .arena_size = size};
    isonn_execution *execution;
    void *input;
    const void *output;
    assert_ok(isonn_execution_create(program, &options, &execution));
    assert_ok(isonn_input_data(execution, 0, &input));
    ((int32_t *)input)[LENGTH - 1] = 7;
    assert_ok(isonn_run(execution));
    assert_ok(isonn_output_data(execution, 0, &output));
    assert_int_equal(((const int32_t *)output)[LENGTH - 1], -7);
    isonn_execution_release(execution);
    isonn_program_release(program);
    free(options.arena);
}

static void an_execution_costs_its_arena(void **state) {
    (void)state;
    test_heap heap;
    const isonn_model_options model_options = use_heap(&heap);
    test_builder b = chain_model(&model_options, LENGTH);
    isonn_program *program = compile_model(&b, (isonn_program_options){0});
    const size_t size = isonn_program_arena_size(program);
    const size_t tensor_bytes = LENGTH * sizeof(int32_t);
    assert_in_range(size, 2 * tensor_bytes, 4 * tensor_bytes + 1024);
    unsigned char *memory = malloc(size + 1);
    isonn_execution_options options = {
        .struct_size = sizeof options, .arena = memory + 1, .arena_size = size - 1};
    isonn_execution *execution;
    assert_fails(isonn_execution_create(program, &options, &execution), ISONN_ERROR_ARGUMENT,
                 "but the program needs");
    options.arena_size = size;
    const size_t before = heap.bytes;
    assert_ok(isonn_execution_create(program, &options, &execution));
    const size_t calls = heap.calls;
    void *input;
    const void *output;
    assert_ok(isonn_input_data(execution, 0, &input));
    assert_ok(isonn_run(execution));
    assert_ok(isonn_output_data(execution, 0, &output));
    assert_int_equal(((const int32_t *)output)[LENGTH - 1], -45);
    assert_int_equal(heap.calls, calls);
    assert_true(heap.bytes - before < tensor_bytes / 2);
    isonn_execution_release(execution);
    isonn_program_release(program);
    free(memory);
}

static void the_memory_limit_holds(void **state) {
    (void)state;
    test_heap heap;
    isonn_model_options options = use_heap(&heap);
    options.memory_limit = 1000000;
    test_builder b = chain_model(&options, ISONN_UNKNOWN);
    isonn_execution *execution = execute_model(&b);
    assert_ok(isonn_set_input_shape(execution, 0, 1, (int64_t[]){1000000}));
    assert_fails(isonn_prepare(execution), ISONN_ERROR_MEMORY, "the limit is 1000000 bytes");
    assert_ok(isonn_set_input_shape(execution, 0, 1, (int64_t[]){1}));
    write_values(execution, 0, int32_t, 5);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, -50);
    isonn_execution_release(execution);
    assert_int_equal(heap.blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_run_allocates_nothing),
        cmocka_unit_test(changing_shapes_keep_memory_flat),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(an_execution_costs_its_arena),
        cmocka_unit_test(the_stated_arena_serves_a_larger_signature),
        cmocka_unit_test(the_memory_limit_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
