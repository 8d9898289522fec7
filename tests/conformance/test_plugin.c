/* Loading plug-ins, sharing memory with them, and their failures. */
#include "ir/emit.h"
#include "runtime/execution.h"
#include "support/test.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define COUNT 4

static const int32_t input[COUNT] = {1, -2, 3, 40};
static const int32_t doubled[COUNT] = {2, -4, 6, 80};

static isonn_status create(isonn_program_options options, const char *path,
                           isonn_execution **execution) {
    isonn_model *model = NULL;
    isn_graph *graph = NULL;
    assert_ok(isn_model_create(NULL, "doubler", &model));
    assert_ok(isn_module_add_graph(model->module, &graph));
    isn_tensor *x = isn_graph_add_tensor(graph, ISONN_INT32);
    x->shape = ISN_SHAPE(COUNT);
    isn_graph_add_input(graph, x);
    isn_graph_add_output(graph, isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(x, x), NULL));
    options.struct_size = sizeof options;
    options.threads = 1;
    options.plugins = (const char *[]){path, path};
    options.plugin_count = ISN_MAX(options.plugin_count, 1);
    isonn_program *program = NULL;
    isonn_status status = isonn_program_create(model, &options, &program);
    if (status == ISONN_OK)
        status = isonn_execution_create(program, NULL, execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return status;
}

static isonn_execution *open_mirror(isonn_program_options options) {
    isonn_execution *execution = NULL;
    assert_ok(create(options, MIRROR_PLUGIN, &execution));
    assert_ok(isonn_write_input(execution, 0, input, sizeof input));
    return execution;
}

/* Releases the execution. */
static void assert_doubles(isonn_execution *execution, bool is_on_mirror) {
    int32_t output[COUNT];
    assert_ok(isonn_start(execution, NULL, NULL));
    assert_ok(isonn_wait(execution, ISONN_FOREVER));
    assert_ok(isonn_read_output(execution, 0, output, sizeof output));
    assert_memory_equal(output, doubled, sizeof output);
    assert_int_equal(strcmp(isn_execution_schedule(execution)->steps[0].backend, "mirror") == 0,
                     is_on_mirror);
    isonn_execution_release(execution);
}

static void files_that_are_no_plugins_are_refused(void **state) {
    (void)state;
    isonn_execution *execution = NULL;
    const isonn_program_options none = {0};
    assert_fails(create(none, "absent.so", &execution), ISONN_ERROR_DEVICE, "plug-in absent.so");
    assert_fails(create(none, PROJECT_DIR "/LICENSE", &execution), ISONN_ERROR_DEVICE, "LICENSE");
    assert_fails(create((isonn_program_options){.plugin_count = 2}, MIRROR_PLUGIN, &execution),
                 ISONN_ERROR_ARGUMENT, "already a back end");
    setenv("MIRROR_VERSION", "7", 1);
    const isonn_status status = create(none, MIRROR_PLUGIN, &execution);
    unsetenv("MIRROR_VERSION");
    assert_fails(status, ISONN_ERROR_DEVICE, "built for version 7 of the plug-in interface");
}

static void failures_carry_the_plugins_reason(void **state) {
    (void)state;
    isonn_execution *execution = NULL;
    assert_fails(
        create((isonn_program_options){.device = "fails-to-open"}, MIRROR_PLUGIN, &execution),
        ISONN_ERROR_DEVICE, "could not open: the mirror is broken");
    assert_fails(
        create((isonn_program_options){.device = "fails-to-compile"}, MIRROR_PLUGIN, &execution),
        ISONN_ERROR_DEVICE, "could not compile: too many layers");
    execution = open_mirror((isonn_program_options){.device = "fails-to-run"});
    assert_fails(isonn_run(execution), ISONN_ERROR_DEVICE, "could not run: it gave no reason");
    isonn_execution_release(execution);
}

static void inexact_integers_need_permission_and_pins_hold(void **state) {
    (void)state;
    assert_doubles(open_mirror((isonn_program_options){.device = "approximates"}), false);
    assert_doubles(open_mirror((isonn_program_options){.device = "approximates",
                                                       .flags = ISONN_ALLOW_INEXACT}),
                   true);
    assert_doubles(open_mirror((isonn_program_options){.pins = &(isonn_pin){"ADD", "reference"},
                                                       .pin_count = 1}),
                   false);
}

static void the_arena_is_the_plugins_memory(void **state) {
    (void)state;
    assert_doubles(open_mirror((isonn_program_options){.device = "needs-own-memory"}), true);
}

static void descriptors_reach_the_plugin(void **state) {
    (void)state;
    const off_t offset = 4096 + 32;
    isonn_execution *execution =
        open_mirror((isonn_program_options){.device = "reads-descriptors"});
    assert_fails(isonn_run(execution), ISONN_ERROR_DEVICE, "no descriptor");
    const int descriptor = memfd_create("input", 0);
    assert_int_equal(pwrite(descriptor, input, sizeof input, offset), sizeof input);
    assert_ok(isonn_bind_input(
        execution, 0,
        &(isonn_buffer){sizeof(isonn_buffer), .descriptor = descriptor, .offset = offset}));
    close(descriptor);
    assert_doubles(execution, true);
}

static void converting_bindings_work(void **state) {
    (void)state;
    float reals[COUNT] = {1, -2, 3, 40};
    isonn_execution *execution = open_mirror((isonn_program_options){0});
    assert_ok(isonn_bind_input(
        execution, 0,
        &(isonn_buffer){sizeof(isonn_buffer), reals, sizeof reals, .type = ISONN_FLOAT32}));
    assert_doubles(execution, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_that_are_no_plugins_are_refused),
        cmocka_unit_test(failures_carry_the_plugins_reason),
        cmocka_unit_test(inexact_integers_need_permission_and_pins_hold),
        cmocka_unit_test(the_arena_is_the_plugins_memory),
        cmocka_unit_test(descriptors_reach_the_plugin),
        cmocka_unit_test(converting_bindings_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
