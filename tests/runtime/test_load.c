#include "base/mapping.h"
#include "support/building.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MODEL_PATH PROJECT_DIR "/demo/shapes.tflite"

enum {
    MAX_OUTPUT_BYTES = 256
};

/* Runs the model on a fixed pattern, and releases it. */
static void run_pattern(isonn_model *model, uint8_t output[MAX_OUTPUT_BYTES]) {
    isonn_program *program;
    isonn_tensor_info info = {.struct_size = sizeof info};
    assert_ok(isonn_model_input_info(model, 0, &info));
    assert_int_equal(info.layout, ISONN_LAYOUT_NHWC);
    assert_ok(isonn_program_create(model, NULL, &program));
    isonn_model_release(model);
    isonn_execution *execution = open_execution(program);
    void *input;
    assert_ok(isonn_input_data(execution, 0, &input));
    assert_ok(isonn_input_info(execution, 0, &info));
    for (size_t i = 0; i < info.bytes; i++)
        ((uint8_t *)input)[i] = (uint8_t)(i / 7);
    assert_ok(isonn_run(execution));
    memset(output, 0, MAX_OUTPUT_BYTES);
    assert_ok(isonn_read_output(execution, 0, output, MAX_OUTPUT_BYTES));
    isonn_execution_release(execution);
}

static void paths_odd_addresses_and_descriptors_agree(void **state) {
    (void)state;
    isonn_model *model;
    uint8_t expected[MAX_OUTPUT_BYTES];
    uint8_t actual[MAX_OUTPUT_BYTES];
    assert_ok(isonn_model_load(MODEL_PATH, NULL, &model));
    run_pattern(model, expected);

    isn_mapping file;
    assert_ok(isn_map_file(MODEL_PATH, &file));
    unsigned char *memory = malloc(file.size + 1);
    memcpy(memory + 1, file.data, file.size);
    assert_ok(isonn_model_load_memory(memory + 1, file.size, NULL, &model));
    run_pattern(model, actual);
    assert_memory_equal(actual, expected, sizeof actual);
    free(memory);

    const int descriptor = memfd_create("bundle", 0);
    assert_int_equal(pwrite(descriptor, file.data, file.size, 5001), file.size);
    assert_fails(isonn_model_load_descriptor(descriptor, 5002, file.size, NULL, &model),
                 ISONN_ERROR_ARGUMENT, "pass the end");
    assert_ok(isonn_model_load_descriptor(descriptor, 5001, 0, NULL, &model));
    close(descriptor);
    run_pattern(model, actual);
    assert_memory_equal(actual, expected, sizeof actual);
    isn_unmap(&file);
}

static void a_failed_load_names_its_source(void **state) {
    (void)state;
    isonn_model *model;
    assert_fails(isonn_model_load("absent.tflite", NULL, &model), ISONN_ERROR_IO,
                 "absent.tflite: ");
    assert_null(model);
    assert_fails(isonn_model_load(NULL, NULL, &model), ISONN_ERROR_ARGUMENT, "`path` is NULL");
    assert_fails(isonn_model_load_memory("plain words", 11, NULL, &model), ISONN_ERROR_MODEL,
                 "model in memory: ");
    assert_fails(isonn_model_load_descriptor(-1, 0, 0, NULL, &model), ISONN_ERROR_IO,
                 "descriptor -1: ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_odd_addresses_and_descriptors_agree),
        cmocka_unit_test(a_failed_load_names_its_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
