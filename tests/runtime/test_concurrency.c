/* Started runs, and many threads on one program. CI also runs this under ThreadSanitizer. */
#include "base/thread.h"
#include "support/building.h"
#include "support/random.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 8,
    CHANNELS = 16,
    WIDTH = 12,
    HEIGHTS = 4,
    ROW_BYTES = WIDTH * CHANNELS
};

/* Counts from 0 by the input's step until it gets to 12, and gives 12 / (step - 1). With a step of
 * 0 it never ends. */
static isonn_execution *open_counter(const isonn_model_options *options, int32_t step) {
    test_builder b = begin_model(options);
    isonn_tensor v[2];
    for (int graph = 1; graph <= 2; graph++) {
        add_graph(&b, NULL);
        for (int i = 0; i < 2; i++)
            v[i] = TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(1));
        APPLY_TO(&b, OUTPUT(&b), graph == 1 ? "LESS" : "ADD", v[0],
                 graph == 1 ? INTEGERS(&b, 12) : v[1]);
    }
    APPLY_TO(&b, OUTPUT(&b), "IDENTITY", v[1]);
    select_graph(&b, 0);
    for (int i = 0; i < 2; i++)
        v[i] = TENSOR(&b, TRANSIENT, .name = "result");
    OP(&b, "WHILE",
       WITH_INPUTS(INTEGERS(&b, 0), TENSOR(&b, INPUT, .type = ISONN_INT32, WITH_SHAPE(1))),
       WITH_OUTPUTS(v[0], v[1]),
       WITH_ATTRIBUTES({"condition_graph", 1, {1}}, {"body_graph", 1, {2}}));
    APPLY_TO(&b, OUTPUT(&b), "DIV", v[0], APPLY(&b, "SUB", v[1], INTEGERS(&b, 1)));
    isonn_execution *execution = execute_model(&b);
    write_values(execution, 0, int32_t, step);
    return execution;
}

typedef struct outcome {
    int calls, restarts;
    isonn_status status, wait_status;
    bool is_explained;
    int32_t output;
} outcome;

static void record(void *user, isonn_execution *execution, isonn_status status) {
    outcome *seen = user;
    seen->calls++;
    seen->status = status;
    seen->is_explained = strstr(isonn_error_message(), "division by zero");
    seen->wait_status = isonn_wait(execution, ISONN_FOREVER);
    if (isonn_read_output(execution, 0, &seen->output, sizeof seen->output) == ISONN_OK &&
        seen->calls <= seen->restarts)
        isonn_start(execution, record, seen);
}

static void a_callback_reads_and_restarts(void **state) {
    (void)state;
    isonn_execution *execution = open_counter(NULL, 4);
    outcome seen = {.restarts = 5};
    assert_ok(isonn_start(execution, record, &seen));
    assert_ok(isonn_wait(execution, ISONN_FOREVER));
    assert_true(seen.calls == 6 && seen.output == 4 && seen.wait_status == ISONN_ERROR_STATE);
    isonn_execution_release(execution);
}

static void an_error_reaches_the_callback_and_the_waiter(void **state) {
    (void)state;
    isonn_execution *execution = open_counter(NULL, 1);
    outcome seen = {0};
    assert_ok(isonn_start(execution, record, &seen));
    for (int i = 0; i < 2; i++)
        assert_fails(isonn_wait(execution, ISONN_FOREVER), ISONN_ERROR_DATA, "division by zero");
    assert_true(seen.calls == 1 && seen.status == ISONN_ERROR_DATA && seen.is_explained);
    isonn_execution_release(execution);
}

static void a_busy_execution_refuses_until_cancelled(void **state) {
    (void)state;
    isonn_execution *execution = open_counter(NULL, 0);
    int32_t value = 3;
    assert_ok(isonn_start(execution, NULL, NULL));
    assert_fails(isonn_start(execution, NULL, NULL), ISONN_ERROR_STATE, "is running");
    assert_fails(isonn_run(execution), ISONN_ERROR_STATE, "is running");
    assert_fails(isonn_bind_input(execution, 0, NULL), ISONN_ERROR_STATE, "is running");
    assert_fails(isonn_reset_state(execution), ISONN_ERROR_STATE, "is running");
    assert_int_equal(isonn_wait(execution, 0), ISONN_PENDING);
    assert_int_equal(isonn_wait(execution, 1000000), ISONN_PENDING);
    assert_ok(isonn_cancel(execution));
    assert_fails(isonn_wait(execution, ISONN_FOREVER), ISONN_ERROR_CANCELLED, "cancelled");
    assert_fails(isonn_read_output(execution, 0, &value, sizeof value), ISONN_ERROR_STATE,
                 "no value");
    assert_ok(isonn_set_timeout(execution, 1000000));
    assert_fails(isonn_run(execution), ISONN_ERROR_TIMEOUT, "timeout");
    assert_ok(isonn_set_timeout(execution, ISONN_FOREVER));
    assert_ok(isonn_cancel(execution));
    write_values(execution, 0, int32_t, 3);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int32_t, 6);
    isonn_execution_release(execution);
}

static void release_it(void *user, isonn_execution *execution, isonn_status status) {
    (void)user;
    (void)status;
    isonn_execution_release(execution);
}

static void a_running_execution_can_be_released(void **state) {
    (void)state;
    static test_heap heap;
    const isonn_model_options options = use_heap(&heap);
    isonn_execution *execution = open_counter(&options, 0);
    outcome seen = {0};
    assert_ok(isonn_start(execution, record, &seen));
    isonn_execution_release(execution);
    assert_true(seen.calls == 1 && seen.status == ISONN_ERROR_CANCELLED && heap.blocks == 0);
    /* Here the worker is left with the last reference to its own program. */
    assert_ok(isonn_start(open_counter(&options, 4), release_it, NULL));
    while (atomic_load(&heap.blocks) > 0)
        isn_thread_yield();
}

static isonn_program *convolution_program(int threads) {
    int8_t weights[CHANNELS * 3 * 3 * CHANNELS];
    test_random random = {4};
    for (size_t i = 0; i < sizeof weights; i++)
        weights[i] = (int8_t)random_int(&random, -127, 127);
    test_builder b = begin_model(NULL);
    const isonn_tensor x =
        TENSOR(&b, INPUT, .type = ISONN_INT8, WITH_SHAPE(1, -1, WIDTH, CHANNELS), .scale = 1);
    const isonn_tensor filter =
        TENSOR(&b, CONSTANT, .type = ISONN_INT8, WITH_SHAPE(CHANNELS, 3, 3, CHANNELS),
               .scale = 0.001F, .data = weights, .size = sizeof weights);
    const isonn_tensor sum = apply_op(
        &b, ISONN_NO_TENSOR,
        (isonn_op_spec){
            .op = "CONV", WITH_INPUTS(x, filter), WITH_ATTRIBUTES({"padding", .choice = "same"})});
    APPLY_TO(&b, OUTPUT(&b), "ADD", sum, x);
    return compile_model(&b, (isonn_program_options){.threads = threads, .cached_plans = 2});
}

typedef struct client {
    isonn_program *program;
    int index;
    isonn_status status;
    int8_t outputs[HEIGHTS][4 * HEIGHTS * ROW_BYTES];
} client;

static isonn_status run_heights(client *self, isonn_execution *execution) {
    int8_t input[sizeof self->outputs[0]];
    for (size_t i = 0; i < sizeof input; i++)
        input[i] = (int8_t)(i * 37 % 101);
    for (int round = 0; round < 2 * HEIGHTS; round++) {
        const int which = (round + self->index) % HEIGHTS;
        const isonn_buffer buffer = {.struct_size = sizeof buffer,
                                     .data = input,
                                     .size = sizeof input,
                                     WITH_SHAPE(1, 4 * (which + 1), WIDTH, CHANNELS)};
        ISN_TRY(isonn_bind_input(execution, 0, &buffer));
        ISN_TRY(round % 2 ? isonn_start(execution, NULL, NULL) : isonn_run(execution));
        ISN_TRY(round % 2 ? isonn_wait(execution, ISONN_FOREVER) : ISONN_OK);
        ISN_TRY(isonn_read_output(execution, 0, self->outputs[which], sizeof input));
    }
    return ISONN_OK;
}

static void *run_client(void *argument) {
    client *self = argument;
    isonn_execution *execution;
    self->status = isonn_execution_create(self->program, NULL, &execution);
    if (self->status == ISONN_OK)
        self->status = run_heights(self, execution);
    isonn_execution_release(execution);
    return NULL;
}

static void eight_threads_get_the_same_bits(void **state) {
    (void)state;
    static client alone;
    static client clients[THREADS];
    alone.program = convolution_program(1);
    run_client(&alone);
    assert_ok(alone.status);
    isonn_program_release(alone.program);
    isonn_program *program = convolution_program(3);
    isn_thread threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        clients[i] = (client){program, i};
        assert_ok(isn_thread_start(&threads[i], run_client, &clients[i]));
    }
    for (int i = 0; i < THREADS; i++) {
        isn_thread_join(threads[i]);
        assert_ok(clients[i].status);
        assert_memory_equal(clients[i].outputs, alone.outputs, sizeof alone.outputs);
    }
    isonn_program_release(program);
}

/* Sanitizers and emulators cannot start a thread in the child of a threaded process. */
static void a_forked_child_goes_on(void **state) {
    (void)state;
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__) || !defined(__x86_64__)
    skip();
#endif
    static client before;
    static client after;
    before.program = after.program = convolution_program(2);
    run_client(&before);
    isonn_execution *endless = open_counter(NULL, 0);
    assert_ok(isonn_start(endless, NULL, NULL));
    const pid_t child = fork();
    if (child == 0) {
        run_client(&after);
        const bool is_right = after.status == ISONN_OK &&
                              memcmp(before.outputs, after.outputs, sizeof after.outputs) == 0 &&
                              isonn_wait(endless, ISONN_FOREVER) == ISONN_ERROR_CANCELLED;
        isonn_program_release(after.program);
        _exit(!is_right);
    }
    int result;
    assert_int_equal(waitpid(child, &result, 0), child);
    assert_int_equal(result, 0);
    isonn_execution_release(endless);
    isonn_program_release(before.program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_reads_and_restarts),
        cmocka_unit_test(an_error_reaches_the_callback_and_the_waiter),
        cmocka_unit_test(a_busy_execution_refuses_until_cancelled),
        cmocka_unit_test(a_running_execution_can_be_released),
        cmocka_unit_test(eight_threads_get_the_same_bits),
        cmocka_unit_test(a_forked_child_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
