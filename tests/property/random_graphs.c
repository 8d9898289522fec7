/* Random graphs of many operators give what the reference gives node by node, without any pass:
 * integers bit for bit, and floats within their tolerance.
 *
 *   random_graphs BACKEND FIRST_SEED COUNT
 *
 * "cpu" tries every tier with 1, 2 and 3 threads, unfused and saving memory, and the reference back
 * end too. "c" generates code and builds it with $CC, in the working folder. A path names a
 * plug-in. */
#include "backends/cpu/cpu.h"
#include "base/file.h"
#include "ir/print.h"
#include "isonn/compile.h"
#include "runtime/model.h"
#include "support/passes.h"
#include "support/random_graph.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TOLERANCE 1e-3

enum {
    LARGE_EVERY = 3,
    MOST_THREADS = 3,
    INPUTS = 2
};

typedef struct trial {
    uint64_t seed;
    isonn_model *model;
    const isn_graph *expected; /* its inputs and outputs have their values */
    isonn_shape shapes[INPUTS];
} trial;

static const char *backend;
static uint64_t first_seed, seed_count;
static size_t graph_count, node_count, run_count, declined_count;
/* Keeps a device open, and its kernels built, from one graph to the next. */
static isonn_program *previous;

static void compare(const trial *work, size_t index, const isn_shape *shape, const void *data,
                    const char *who) {
    const isn_tensor *expected = work->expected->outputs[index];
    isn_tensor actual = *expected;
    actual.shape = *shape;
    actual.data = data;
    if (tensors_agree(expected, &actual, (pass_check){.tolerance = TOLERANCE}))
        return;
    isn_print_graph(work->model->module->graphs[0], isn_write_to_file, stderr);
    fail_msg("seed %" PRIu64 ", %s: output %zu differs", work->seed, who, index);
}

static void check_program(const trial *work, isonn_program_options options) {
    char who[128];
    (void)snprintf(who, sizeof who, "%s, tier %s, %d threads, flags %u", options.backend,
                   options.isa ? options.isa : "any", options.threads, options.flags);
    options.struct_size = sizeof options;
    options.flags |= ISONN_NEVER_SPIN;
    isonn_program *program;
    isonn_execution *execution;
    assert_ok(isonn_program_create(work->model, &options, &program));
    isonn_program_release(previous);
    previous = program;
    assert_ok(isonn_execution_create(program, NULL, &execution));
    for (size_t i = 0; i < INPUTS; i++) {
        const isn_tensor *input = work->expected->inputs[i];
        assert_ok(isonn_write_input(execution, i, input->data, isn_tensor_bytes(input)));
    }
    assert_ok(isonn_run(execution));
    for (size_t i = 0; i < work->expected->output_count; i++) {
        isonn_tensor_info info = {sizeof info};
        const void *data;
        assert_ok(isonn_output_info(execution, i, &info));
        assert_ok(isonn_output_data(execution, i, &data));
        isn_shape shape = {info.rank};
        memcpy(shape.dim, info.shape, sizeof shape.dim);
        compare(work, i, &shape, data, who);
    }
    isonn_execution_release(execution);
    run_count++;
}

static void check_tiers(const trial *work) {
    for (size_t tier = 0; isn_cpu_tier_name(tier); tier++)
        for (int threads = 1; threads <= MOST_THREADS; threads++)
            check_program(work,
                          (isonn_program_options){0, "cpu", isn_cpu_tier_name(tier), threads});
    check_program(work, (isonn_program_options){0, "cpu", NULL, 2, ISONN_OBSERVABLE});
    check_program(work, (isonn_program_options){0, "cpu", NULL, 2, ISONN_SAVE_MEMORY});
    check_program(work, (isonn_program_options){0, "reference", NULL, 1});
}

/* Stores a function's address in a pointer to that kind of function. */
static void find_function(void *library, const char *name, void *pointer) {
    void *address = dlsym(library, name);
    assert_non_null(address);
    memcpy(pointer, &address, sizeof address);
}

static void run_library(const trial *work, const char *path, size_t arena_bytes) {
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    void (*init)(void *);
    int (*run)(void *);
    void *(*input)(void *, int);
    const void *(*output)(void *, int);
    find_function(library, "net_init", &init);
    find_function(library, "net_run", &run);
    find_function(library, "net_input", &input);
    find_function(library, "net_output", &output);
    void *arena = isn_allocate(NULL, arena_bytes);
    assert_non_null(arena);
    init(memset(arena, 0xa5, arena_bytes));
    const isn_graph *graph = work->expected;
    for (int i = 0; i < INPUTS; i++)
        memcpy(input(arena, i), graph->inputs[i]->data, isn_tensor_bytes(graph->inputs[i]));
    assert_int_equal(run(arena), 0);
    for (size_t i = 0; i < graph->output_count; i++)
        compare(work, i, &graph->outputs[i]->shape, output(arena, (int)i), "generated C");
    isn_release(NULL, arena);
    dlclose(library);
    run_count++;
}

static void check_code(const trial *work) {
    const isonn_code_options options = {sizeof options, .input_shapes = work->shapes,
                                        .input_shape_count = INPUTS};
    isonn_code *code;
    const isonn_status status = isonn_compile(work->model, &options, &code);
    if (status == ISONN_ERROR_UNSUPPORTED) {
        declined_count++;
        return;
    }
    assert_ok(status);
    isonn_code_info info = {sizeof info};
    assert_ok(isonn_code_describe(code, &info));
    for (size_t i = 0; i < info.file_count; i++) {
        const isn_bytes text = {info.file_texts[i], strlen(info.file_texts[i])};
        assert_ok(isn_write_file(info.file_names[i], &text, 1));
    }
    /* NOLINTNEXTLINE(cert-env33-c): a fixed command */
    assert_int_equal(system("${CC:-cc} -std=c99 -shared -fPIC net*.c -lm -o net.so && rm net*.c"),
                     0);
    run_library(work, "./net.so", info.arena_bytes);
    isonn_code_release(code);
}

static void check_seed(uint64_t seed) {
    void *state;
    assert_int_equal(open_graph(&state), 0);
    isn_graph *graph = state;
    make_random_graph(graph, seed, seed % LARGE_EVERY == 0);
    isn_module *plain = isn_module_clone(graph->module);
    assert_ok(run_on_seeded_inputs(plain->graphs[0]));
    trial work = {seed, .expected = plain->graphs[0]};
    for (size_t i = 0; i < INPUTS; i++) {
        const isn_shape *shape = &work.expected->inputs[i]->shape;
        work.shapes[i].rank = shape->rank;
        memcpy(work.shapes[i].dim, shape->dim, sizeof shape->dim);
    }
    assert_ok(isn_model_wrap(graph->module, &work.model));
    graph_count++;
    node_count += graph->node_count;
    if (strcmp(backend, "cpu") == 0)
        check_tiers(&work);
    else if (strcmp(backend, "c") == 0)
        check_code(&work);
    else if (strchr(backend, '/'))
        check_program(&work, (isonn_program_options){0, "cpu", NULL, 1, .plugins = &backend,
                                                     .plugin_count = 1});
    else
        check_program(&work, (isonn_program_options){0, backend, NULL, 1});
    isn_module_destroy(plain);
    isonn_model_release(work.model);
}

static void results_are_the_same(void **state) {
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++)
        check_seed(seed);
    isonn_program_release(previous);
    assert_true(declined_count < graph_count / 2 + 1);
}

int main(int count, char **arguments) {
    if (count != 4) {
        (void)fputs("usage: random_graphs BACKEND FIRST_SEED COUNT\n", stderr);
        return 2;
    }
    backend = arguments[1];
    first_seed = strtoull(arguments[2], NULL, 10);
    seed_count = strtoull(arguments[3], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_are_the_same)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    printf("%s: %zu graphs of %zu nodes agree in %zu runs; %zu were declined\n", backend,
           graph_count - (size_t)failures, node_count, run_count, declined_count);
    return failures;
}
