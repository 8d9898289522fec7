/* What the runtime adds to a model's own work: overhead MODEL, for a model of one NHWC picture.
 * It prints a run's fixed cost, the cost of an NCHW binding, and that of a second execution. */
#include "base/thread.h"
#include "isonn/builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 101,
    TINY_RUNS = 1000,
    BINDING_COUNT = 3
};

static void check(isonn_status status) {
    if (status == ISONN_OK)
        return;
    fprintf(stderr, "overhead: %s\n", isonn_error_message());
    exit(1);
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double times[ROUNDS]) {
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return times[ROUNDS / 2];
}

static double time_runs(isonn_execution *execution, int count) {
    const uint64_t start = isn_clock_ns();
    for (int run = 0; run < count; run++)
        check(isonn_run(execution));
    return (double)(isn_clock_ns() - start) / count;
}

static isonn_model *one_operator_model(void) {
    isonn_builder *builder;
    isonn_model *model;
    isonn_tensor x;
    isonn_tensor y;
    isonn_tensor_spec spec = {.struct_size = sizeof spec,
                              .role = ISONN_ROLE_INPUT,
                              .type = ISONN_FLOAT32,
                              .rank = 1,
                              .shape = {4}};
    check(isonn_builder_create(NULL, &builder));
    check(isonn_builder_add_tensor(builder, &spec, &x));
    spec.role = ISONN_ROLE_OUTPUT;
    check(isonn_builder_add_tensor(builder, &spec, &y));
    check(isonn_builder_add_op(builder, &(isonn_op_spec){sizeof(isonn_op_spec), "ADD", NULL,
                                                         (isonn_tensor[]){x, x}, 2, &y, 1}));
    check(isonn_builder_finish(builder, &model));
    isonn_builder_release(builder);
    return model;
}

static void measure_fixed_cost(void) {
    isonn_model *model = one_operator_model();
    isonn_program *program;
    isonn_execution *execution;
    void *input;
    check(isonn_program_create(model, NULL, &program));
    check(isonn_execution_create(program, NULL, &execution));
    check(isonn_input_data(execution, 0, &input));
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        times[round] = time_runs(execution, TINY_RUNS);
    printf("a run of one ADD on 4 floats: %.0f ns\n", median(times));
    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
}

/* One execution takes the bindings by turns, so all see the same memory and the same machine. */
static void measure_bindings(isonn_execution *execution) {
    isonn_tensor_info info = {.struct_size = sizeof info};
    check(isonn_input_info(execution, 0, &info));
    void *pixels = malloc(info.bytes * sizeof(float));
    if (!pixels)
        exit(1);
    memset(pixels, 0x3e, info.bytes * sizeof(float));
    const isonn_buffer plain = {sizeof plain, pixels, info.bytes * sizeof(float)};
    isonn_buffer buffers[BINDING_COUNT] = {plain, plain, plain};
    buffers[1].layout = buffers[2].layout = ISONN_LAYOUT_NCHW;
    buffers[2].type = ISONN_FLOAT32;
    double times[BINDING_COUNT][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < BINDING_COUNT; i++) {
            check(isonn_bind_input(execution, 0, &buffers[i]));
            times[i][round] = time_runs(execution, 1);
        }
        for (int i = 1; i < BINDING_COUNT; i++)
            times[i][round] -= times[0][round];
    }
    const double own = median(times[0]);
    printf("a run on one thread, bound in place: %.3f ms\n", own / 1e6);
    for (int i = 1; i < BINDING_COUNT; i++)
        printf("bound as NCHW %s: %+.0f us, %+.1f%%\n",
               isonn_type_name(buffers[i].type ? buffers[i].type : info.type),
               median(times[i]) / 1e3, 100 * median(times[i]) / own);
    check(isonn_bind_input(execution, 0, NULL));
    free(pixels);
}

static void *allocate_counting(void *user, size_t size, size_t alignment) {
    *(size_t *)user += size;
    return aligned_alloc(alignment, size);
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

static void measure_second_execution(isonn_program *program, const size_t *allocated) {
    const size_t before = *allocated;
    isonn_execution *execution;
    void *input;
    check(isonn_execution_create(program, NULL, &execution));
    check(isonn_input_data(execution, 0, &input));
    check(isonn_run(execution));
    const size_t arena = isonn_program_arena_size(program);
    const size_t state = isonn_program_state_size(program);
    printf("a second execution: %zu bytes of arena, %zu of state and %zu more\n", arena, state,
           *allocated - before - arena - state);
    isonn_execution_release(execution);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: overhead MODEL\n");
        return 2;
    }
    size_t allocated = 0;
    const isonn_allocator allocator = {allocate_counting, release, &allocated};
    const isonn_program_options one_thread = {.struct_size = sizeof one_thread, .threads = 1};
    isonn_model *model;
    isonn_program *program;
    isonn_execution *execution;
    check(isonn_model_load(argv[1], &(isonn_model_options){sizeof(isonn_model_options), &allocator},
                           &model));
    check(isonn_program_create(model, &one_thread, &program));
    check(isonn_execution_create(program, NULL, &execution));
    measure_fixed_cost();
    measure_bindings(execution);
    measure_second_execution(program, &allocated);
    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return 0;
}
