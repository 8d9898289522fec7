/* Weights in other files. Each test works in a new folder of its own, which holds model/. */
#include "support/building.h"
#include "support/onnx_file.h"
#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TEXT_CAPACITY = 256
};

static const float stored[] = {1, 2, 3, 4};
static char root[TEXT_CAPACITY];

static void write_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static int enter_folder(void **state) {
    (void)state;
    strcpy(root, "/tmp/isonn-onnx-XXXXXX"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    if (!mkdtemp(root) || chdir(root) || mkdir("model", S_IRWXU) || mkdir("model/data", S_IRWXU) ||
        mkdir("model2", S_IRWXU))
        return -1;
    write_file("model/data/weights.bin", stored, sizeof stored);
    write_file("model2/other.bin", stored, sizeof stored);
    return 0;
}

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *walk) {
    (void)entry, (void)kind, (void)walk;
    return remove(path);
}

static int leave_folder(void **state) {
    (void)state;
    return chdir("/") || nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* y = x + w + v, where both are two floats that `entries` locate. */
static onnx_message model_with(const char *entries) {
    onnx_message graph = {0};
    onnx_add_input(&graph, "x", "2");
    onnx_add_external(&graph, "w", "2", entries);
    onnx_add_external(&graph, "v", "2", entries);
    onnx_add_node(&graph, "Sum", "x w v", "y", "");
    onnx_add_output(&graph, "y");
    return onnx_model(&graph, 13);
}

/* Loads the model, and if that works checks that w starts at `first`. */
static isonn_status run(const char *path, float first) {
    isonn_model *model;
    ISN_TRY(isonn_model_load(path, NULL, &model));
    isonn_program *program;
    assert_ok(isonn_program_create(model, NULL, &program));
    isonn_model_release(model);
    isonn_execution *execution = open_execution(program);
    const float x[] = {10, 20}, y[] = {10 + 2 * first, 22 + 2 * first};
    assert_ok(isonn_write_input(execution, 0, x, sizeof x));
    assert_ok(isonn_run(execution));
    check_output(execution, 0, y, sizeof y, __FILE__, __LINE__);
    isonn_execution_release(execution);
    return ISONN_OK;
}

static isonn_status run_with(const char *entries, float first) {
    const onnx_message file = model_with(entries);
    write_file("model/net.onnx", file.bytes, file.size);
    return run("model/net.onnx", first);
}

static void data_is_found_beside_the_model(void **state) {
    (void)state;
    assert_ok(run_with("location=data/weights.bin", 1));
    assert_ok(run_with("location=data\\weights.bin offset=4", 2));
    assert_ok(run_with("location=./data/weights.bin offset=8 length=8", 3));
    assert_int_equal(chdir("model"), 0);
    assert_ok(run("net.onnx", 3));
}

static void a_missing_file_is_named_once(void **state) {
    (void)state;
    assert_fails(run_with("location=gone.bin", 0), ISONN_ERROR_IO,
                 "initializer \"w\": external data file \"gone.bin\": No such file");
    assert_null(strstr(isonn_error_message(), "\"v\""));
    assert_fails(run_with("location=data", 0), ISONN_ERROR_IO, "is a folder");
    assert_fails(run_with("offset=0", 0), ISONN_ERROR_MODEL, "is not a file's name");
}

static void data_may_not_leave_the_folder(void **state) {
    (void)state;
    char absolute[2 * TEXT_CAPACITY];
    (void)snprintf(absolute, sizeof absolute, "location=%s/model2/other.bin", root);
    assert_int_equal(symlink("../model2/other.bin", "model/file_link"), 0);
    assert_int_equal(symlink("../model2", "model/folder_link"), 0);
    const char *const escapes[] = {absolute,
                                   "location=../model2/other.bin",
                                   "location=..\\model2\\other.bin",
                                   "location=data/../../model2/other.bin",
                                   "location=../not_there",
                                   "location=file_link",
                                   "location=folder_link/other.bin"};
    for (size_t i = 0; i < ISN_COUNT_OF(escapes); i++)
        assert_fails(run_with(escapes[i], 1), ISONN_ERROR_MODEL, "outside the model's folder");
}

static void a_cache_may_link_both_files_to_one_store(void **state) {
    (void)state;
    const onnx_message file = model_with("location=net.data");
    write_file("model2/blob", file.bytes, file.size);
    assert_int_equal(symlink("../model2/blob", "model/net.onnx"), 0);
    assert_int_equal(symlink("../model2/other.bin", "model/net.data"), 0);
    assert_ok(run("model/net.onnx", 1));
}

static void ranges_are_checked(void **state) {
    (void)state;
    const isonn_status invalid = ISONN_ERROR_MODEL;
    assert_fails(run_with("location=data/weights.bin offset=9", 0), invalid, "is cut short");
    assert_fails(run_with("location=data/weights.bin length=4", 0), invalid, "has 4 bytes");
    assert_fails(run_with("location=data/weights.bin offset=-4", 0), invalid, "not a number");
    assert_fails(run_with("location=data/weights.bin offset=18446744073709551616", 0), invalid,
                 "not a number");
}

static void a_model_in_memory_reads_no_files(void **state) {
    (void)state;
    const onnx_message file = model_with("location=model2/other.bin");
    isonn_model *model;
    assert_fails(isonn_model_load_memory(file.bytes, file.size, NULL, &model),
                 ISONN_ERROR_UNSUPPORTED, "loaded from memory");
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(data_is_found_beside_the_model),
        IN_FOLDER(a_missing_file_is_named_once),
        IN_FOLDER(data_may_not_leave_the_folder),
        IN_FOLDER(a_cache_may_link_both_files_to_one_store),
        IN_FOLDER(ranges_are_checked),
        IN_FOLDER(a_model_in_memory_reads_no_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
