#include "isonn/isonn.h"
#include "support/package.h"
#include "support/test.h"

#include <stdio.h>
#include <unistd.h>
#include <zip.h>

#define MODELS "{\"models\": [\"square.circle\", \"minus.tflite\", \"bytes.tflite\"]"
/* The first model runs last: (b - a)^2 and b - a, for the inputs (a, b). */
#define WIRING                                                                                     \
    ", \"pkg-inputs\": [\"1:0:1\", \"1:0:0\"], \"pkg-outputs\": [\"0:0:0\", \"1:0:0\"],"           \
    " \"model-connect\": [{\"from\": \"1:0:0\", \"to\": [\"2:0:0\"]},"

static test_package package;

/* The working folder becomes the package. */
static int make_package(void **state) {
    (void)state;
    package_create(&package);
    return chdir(package.folder);
}

static int remove_package(void **state) {
    (void)state;
    package_remove(&package);
    return 0;
}

static void write_manifest(const char *text) {
    package_write(&package, package_files[0], text, strlen(text));
}

static void write_zip(const char *top, size_t first) {
    zip_t *zip = zip_open("package.zip", ZIP_CREATE | ZIP_TRUNCATE, NULL);
    assert_non_null(zip);
    for (size_t i = first; i < ISN_COUNT_OF(package_files); i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s%s", top, package_files[i]);
        assert_true(zip_file_add(zip, name, zip_source_file(zip, package_files[i], 0, -1), 0) >= 0);
    }
    assert_int_equal(zip_close(zip), 0);
}

static void check_run(const char *path, const float *inputs, const float *outputs, size_t count) {
    isonn_model *model;
    isonn_program *program;
    isonn_execution *execution;
    assert_ok(isonn_model_load(path, NULL, &model));
    assert_int_equal(isonn_model_input_count(model), count);
    assert_int_equal(isonn_model_output_count(model), count);
    assert_ok(isonn_program_create(model, NULL, &program));
    assert_ok(isonn_execution_create(program, NULL, &execution));
    for (size_t i = 0; i < count; i++)
        assert_ok(isonn_write_input(execution, i, &inputs[i], sizeof *inputs));
    assert_ok(isonn_run(execution));
    for (size_t i = 0; i < count; i++) {
        float output;
        assert_ok(isonn_read_output(execution, i, &output, sizeof output));
        assert_float_equal(output, outputs[i], 0);
    }
    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
}

static void check_folder_and_zips(const float *inputs, const float *outputs, size_t count) {
    check_run(".", inputs, outputs, count);
    write_zip("", 0);
    check_run("package.zip", inputs, outputs, count);
    write_zip("some folder/", 0);
    check_run("package.zip", inputs, outputs, count);
}

static void without_wiring_the_first_model_runs(void **state) {
    (void)state;
    write_manifest("\xef\xbb\xbf" MODELS ",\r\n\"configs\": [\"\"]}\r\n");
    check_folder_and_zips((float[]){3}, (float[]){9}, 1);
}

static void connected_models_run_in_order_and_convert_types(void **state) {
    (void)state;
    write_manifest(MODELS WIRING "{\"from\": \"2:0:0\", \"to\": [\"0:0:0\"]}]}");
    /* The int8 model in between rounds 3.125 to 3. */
    check_folder_and_zips((float[]){4.125F, 1}, (float[]){9, -3.125F}, 2);
}

static void bad_manifests_are_explained(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "metadata/MANIFEST: is not a JSON object"},
        {"{\"models\": []}", "lists no \"models\""},
        {"{\"models\": [\"absent.circle\"]}", "absent.circle: "},
        {"{\"models\": [\"metadata/../../a\"]}", "lies outside the package"},
        {"{\"models\": [\"metadata/MANIFEST\"]}", "not a TensorFlow Lite or circle model"},
        {MODELS ", \"pkg-inputs\": [\"0:0\"]}", "\"0:0\" is not an address"},
        {MODELS ", \"pkg-inputs\": [\"3:0:0\"]}", "not listed"},
        {MODELS WIRING "{\"from\": \"2:0:0\", \"to\": []}]}", "nothing feeds input 0 of square"},
        {MODELS WIRING "{\"from\": \"2:0:0\", \"to\": [\"1:0:0\"]}]}", "is fed twice"},
        {MODELS WIRING "{\"from\": \"2:0:1\", \"to\": [\"0:0:0\"]}]}", "has no output 1"},
        {MODELS WIRING "{\"from\": \"0:0:0\", \"to\": [\"0:0:0\"]}]}", "connected in a circle"},
    };
    for (size_t i = 0; i < ISN_COUNT_OF(cases); i++) {
        write_manifest(cases[i][0]);
        isonn_model *model;
        assert_fails(isonn_model_load(".", NULL, &model),
                     strstr(cases[i][0], "absent") ? ISONN_ERROR_IO : ISONN_ERROR_MODEL,
                     cases[i][1]);
    }
}

static void links_may_not_leave_the_package(void **state) {
    (void)state;
    test_package other;
    package_create(&other);
    assert_int_equal(symlink(other.folder, "elsewhere"), 0);
    assert_int_equal(symlink(package_files[1], "inside"), 0);
    write_manifest("{\"models\": [\"elsewhere/square.circle\"]}");
    isonn_model *model;
    assert_fails(isonn_model_load(".", NULL, &model), ISONN_ERROR_MODEL, "outside the package");
    write_manifest("{\"models\": [\"inside\"]}");
    check_run(".", (float[]){3}, (float[]){9}, 1);
    package_remove(&other);
}

static void other_zips_are_refused(void **state) {
    (void)state;
    isonn_model *model;
    write_zip("", 1);
    assert_fails(isonn_model_load("package.zip", NULL, &model), ISONN_ERROR_MODEL,
                 "not an nnpackage");
    assert_int_equal(truncate("package.zip", 100), 0);
    assert_fails(isonn_model_load("package.zip", NULL, &model), ISONN_ERROR_MODEL, "cut short");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_wiring_the_first_model_runs),
        cmocka_unit_test(connected_models_run_in_order_and_convert_types),
        cmocka_unit_test(bad_manifests_are_explained),
        cmocka_unit_test(links_may_not_leave_the_package),
        cmocka_unit_test(other_zips_are_refused),
    };
    return cmocka_run_group_tests(tests, make_package, remove_package);
}
