/* The command itself, on the demo's model. The Python tests beside this go much further. */
#include "cli/data/input.h"
#include "support/test.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEMO(file) (PROJECT_DIR "/demo/" file)
#define MODEL DEMO("shapes.tflite")
#define ISONN(...) run_isonn((const char *[]){ISONN_COMMAND, __VA_ARGS__, NULL})

static char folder[] = "command-XXXXXX";
static char printed[1 << 16];

/* Returns the exit status, with both of its streams in `printed`. */
static int run_isonn(const char **arguments) {
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child = 0;
    assert_int_equal(posix_spawn(&child, arguments[0], &actions, NULL, (char **)arguments, environ),
                     0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    size_t length = 0;
    for (ssize_t count; (count = read(ends[0], printed + length, sizeof printed - 1 - length)) > 0;)
        length += (size_t)count;
    printed[length] = '\0';
    close(ends[0]);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void expect(int status, int expected, const char *fragment) {
    if (status != expected || !strstr(printed, fragment))
        fail_msg("expected exit %d and \"%s\", got exit %d:\n%s", expected, fragment, status,
                 printed);
}

static void test_the_demo_sees_a_star(void **state) {
    (void)state;
    const int status =
        ISONN("run", MODEL, DEMO("star.png"), "--labels", DEMO("labels.txt"), "--top=1");
#ifdef CLI_HAS_PNG
    expect(status, 0, "star (class 3)");
#else
    expect(status, 1, "libpng");
#endif
}

static void test_outputs_are_tensorflows(void **state) {
    (void)state;
    const cli_call call = {0};
    cli_array golden;
    assert_ok(cli_read_numbers(&call, DEMO("test_outputs.npy"), &golden));
    static const char *const settings[] = {"--backend=reference", "--isa=portable", "--threads=1",
                                           "--threads=3"};
    for (size_t i = 0; i < ISN_COUNT_OF(settings); i++) {
        expect(ISONN("run", MODEL, DEMO("test_inputs.npy"), "--steps", "-o", "out", settings[i]), 0,
               "4 steps");
        cli_array output;
        assert_ok(cli_read_numbers(&call, "out/output_0.npy", &output));
        assert_string_equal(isn_shape_text(&output.shape).text, "[4, 1, 5]");
        assert_int_equal(output.type, ISONN_INT8);
        assert_memory_equal(output.data, golden.data, golden.bytes);
        cli_array_release(&output);
        assert_int_equal(unlink("out/output_0.npy"), 0);
        assert_int_equal(rmdir("out"), 0);
    }
    cli_array_release(&golden);
}

static void test_reports(void **state) {
    (void)state;
    /* 16*16*16*27 + 8*8*(24*144 + 24*9 + 32*24) + 4*4*(32*9 + 48*32) + 48*5 */
    expect(ISONN("info", MODEL, "--json"), 0, "\"multiply_adds\": 424176");
    expect(ISONN("check", MODEL), 0, "has no problems");
    expect(ISONN("bench", MODEL, "--runs", "2", "--warmup", "0", "--json"), 0, "\"median_ms\": ");
    expect(ISONN("profile", MODEL, "--runs", "1"), 0, "DEPTHWISE_CONV_2D");
    expect(ISONN("diff", MODEL), 0, "the outputs are identical");
    expect(ISONN("--version"), 0, isonn_version());
}

static void test_bad_input_and_bad_usage(void **state) {
    (void)state;
    expect(ISONN("run", DEMO("labels.txt"), "-o", "out"), 1, "labels.txt: ");
    expect(ISONN("run", MODEL, DEMO("test_outputs.npy"), "-o", "out"), 1, "has the shape [4, 5]");
    expect(ISONN("run", MODEL, "absent.npy", "-o", "out"), 1, "absent.npy: No such file");
    assert_int_not_equal(access("out", F_OK), 0);
    expect(ISONN("run", MODEL, "--thraeds", "2"), 2, "did you mean --threads?");
    expect(ISONN("run"), 2, "needs MODEL");
}

static int enter_folder(void **state) {
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int leave_folder(void **state) {
    (void)state;
    return chdir("..") || rmdir(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_demo_sees_a_star),
        cmocka_unit_test(test_outputs_are_tensorflows),
        cmocka_unit_test(test_reports),
        cmocka_unit_test(test_bad_input_and_bad_usage),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
