#include "base/file.h"
#include "isonn/isonn.h"
#include "support/test.h"
#include "support/tflite_file.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

#define MODELS "{\"models\": [\"square.circle\", \"minus.tflite\", \"bytes.tflite\"]"
/* The first model runs last: (b - a)^2 and b - a, for the inputs (a, b). */
#define WIRING                                                                                     \
    ", \"pkg-inputs\": [\"1:0:1\", \"1:0:0\"], \"pkg-outputs\": [\"0:0:0\", \"1:0:0\"],"           \
    " \"model-connect\": [{\"from\": \"1:0:0\", \"to\": [\"2:0:0\"]},"

static const char *const files[] = {"metadata/MANIFEST", "square.circle", "minus.tflite",
                                    "bytes.tflite"};

static void write_model(const char *name, const char *identifier, int32_t code, int type) {
    tflite_file file = {0};
    const file_part half = TABLE(&file, PART(ISN_TFL_QUANT_SCALE, VECTOR(&file, float, 0.5F)));
    for (int i = 0; i < 3; i++)
        file_tensor(&file, "t", type, INTS(&file, 1), 0, half);
    const file_part inputs = code == ISN_TFL_SUB ? INTS(&file, 0, 1) : INTS(&file, 0);
    file_operator(&file, file_opcode(&file, code, 1), inputs, INTS(&file, 2), ISN_TFL_NO_OPTIONS,
                  0);
    file_close_subgraph(&file, inputs, INTS(&file, 2));
    const unsigned char *data = file_finish(&file, identifier);
    assert_ok(isn_write_file(name, &(isn_bytes){data, file.size}, 1));
}

/* The working folder becomes the package. */
static int make_package(void **state) {
    static char folder[] = "/tmp/isonn-package-XXXXXX";
    *state = mkdtemp(folder);
    assert_true(*state && chdir(folder) == 0);
    assert_ok(isn_make_folder("metadata"));
    write_model(files[1], ISN_CIRCLE_IDENTIFIER, ISN_TFL_SQUARE, ISN_TFL_TYPE_FLOAT32);
    write_model(files[2], ISN_TFL_IDENTIFIER, ISN_TFL_SUB, ISN_TFL_TYPE_FLOAT32);
    write_model(files[3], ISN_TFL_IDENTIFIER, ISN_TFL_ABS, ISN_TFL_TYPE_INT8);
    return 0;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk) {
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

static int remove_package(void **state) {
    return nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void write_manifest(const char *text) {
    assert_ok(isn_write_file(files[0], &(isn_bytes){text, strlen(text)}, 1));
}

static void write_zip(const char *top, size_t first) {
    zip_t *zip = zip_open("package.zip", ZIP_CREATE | ZIP_TRUNCATE, NULL);
    assert_non_null(zip);
    for (size_t i = first; i < ISN_COUNT_OF(files); i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s%s", top, files[i]);
        assert_true(zip_file_add(zip, name, zip_source_file(zip, files[i], 0, -1), 0) >= 0);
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
        cmocka_unit_test(other_zips_are_refused),
    };
    return cmocka_run_group_tests(tests, make_package, remove_package);
}
