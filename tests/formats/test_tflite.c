#include "backends/reference/reference.h"
#include "formats/source.h"
#include "formats/tflite/flatbuffer.h"
#include "isonn/isonn.h"
#include "support/random.h"
#include "support/test.h"
#include "support/tflite_file.h"

#include <stdlib.h>

static isonn_status load(tflite_file *file, const char *identifier, isonn_model **model) {
    const unsigned char *data = file_finish(file, identifier);
    return isonn_model_load_memory(data, file->size, NULL, model);
}

/* Runs a model of one input, and releases it. Its outputs are joined in order. */
static void check_run(isonn_model *model, const void *input, size_t input_size,
                      const void *expected, size_t expected_size) {
    isonn_program *program;
    isonn_execution *execution;
    assert_ok(isonn_program_create(model, NULL, &program));
    assert_ok(isonn_execution_create(program, NULL, &execution));
    assert_ok(isonn_write_input(execution, 0, input, input_size));
    assert_ok(isonn_run(execution));
    unsigned char outputs[64];
    size_t size = 0;
    for (size_t i = 0; i < isonn_model_output_count(model); i++) {
        isonn_tensor_info info = {sizeof info};
        assert_ok(isonn_output_info(execution, i, &info));
        assert_ok(isonn_read_output(execution, i, outputs + size, sizeof outputs - size));
        size += info.bytes;
    }
    assert_int_equal(size, expected_size);
    assert_memory_equal(outputs, expected, size);
    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
}

static int32_t pair(tflite_file *file, const char *name, int32_t buffer) {
    return file_tensor(file, name, ISN_TFL_TYPE_FLOAT32, INTS(file, 2), buffer, 0);
}

static void add_operator(tflite_file *file, int32_t code, file_part inputs, int32_t output) {
    file_operator(file, file_opcode(file, code, 1), inputs, INTS(file, output), ISN_TFL_NO_OPTIONS,
                  0);
}

static const float constants[] = {10, 20};
static const float x_values[] = {2, 3};
static const float product_and_sum[] = {20, 60, 12, 23};

/* Its outputs are x * constants and then x + constants, against the order of their numbers. */
static void write_product_and_sum(tflite_file *file, int32_t buffer) {
    const int32_t x = pair(file, "x", 0);
    const int32_t sum = pair(file, "sum", 0);
    const int32_t product = pair(file, "product", 0);
    const int32_t constant = pair(file, "constant", buffer);
    add_operator(file, ISN_TFL_ADD, INTS(file, x, constant), sum);
    add_operator(file, ISN_TFL_MUL, INTS(file, x, constant), product);
    file_close_subgraph(file, INTS(file, x), INTS(file, product, sum));
}

static void a_model_loads_at_any_address_and_keeps_its_output_order(void **state) {
    (void)state;
    tflite_file file = {0};
    write_product_and_sum(&file, file_buffer(&file, constants, sizeof constants));
    const unsigned char *data = file_finish(&file, ISN_TFL_IDENTIFIER);
    for (size_t offset = 0; offset < 4; offset++) {
        _Alignas(16) unsigned char moved[FILE_CAPACITY];
        memcpy(moved + offset, data, file.size);
        isonn_model *model;
        assert_ok(isonn_model_load_memory(moved + offset, file.size, NULL, &model));
        check_run(model, x_values, sizeof x_values, product_and_sum, sizeof product_and_sum);
    }
}

static void a_buffer_may_lie_after_the_flatbuffer(void **state) {
    (void)state;
    tflite_file file = {0};
    write_product_and_sum(
        &file, file_add_buffer(&file, TABLE(&file, NUMBER(ISN_TFL_BUFFER_OFFSET, FILE_CAPACITY),
                                            NUMBER(ISN_TFL_BUFFER_SIZE, sizeof constants))));
    unsigned char whole[FILE_CAPACITY + sizeof constants] = {0};
    const unsigned char *data = file_finish(&file, ISN_TFL_IDENTIFIER);
    memcpy(whole, data, file.size);
    memcpy(whole + FILE_CAPACITY, constants, sizeof constants);
    isonn_model *model;
    assert_fails(isonn_model_load_memory(whole, sizeof whole - 1, NULL, &model), ISONN_ERROR_MODEL,
                 "cut short");
    assert_ok(isonn_model_load_memory(whole, sizeof whole, NULL, &model));
    check_run(model, x_values, sizeof x_values, product_and_sum, sizeof product_and_sum);
}

static file_part scales(tflite_file *file, file_part values, int axis) {
    return TABLE(file, PART(ISN_TFL_QUANT_SCALE, values),
                 NUMBER(ISN_TFL_QUANT_QUANTIZED_DIMENSION, axis));
}

/* y = x * (3, 2) + (5, 1), with weights and bias in steps of (1, 1/2). */
static void write_depthwise(tflite_file *file, int bias_axis) {
    const file_part shape = INTS(file, 1, 1, 1, 2);
    const file_part unit = scales(file, VECTOR(file, float, 1), 0);
    const file_part steps = VECTOR(file, float, 1, 0.5F);
    const int32_t x = file_tensor(file, "x", ISN_TFL_TYPE_INT8, shape, 0, unit);
    const int32_t filter =
        file_tensor(file, "filter", ISN_TFL_TYPE_INT8, shape,
                    file_buffer(file, (int8_t[]){3, 4}, 2), scales(file, steps, 3));
    const int32_t bias =
        file_tensor(file, "bias", ISN_TFL_TYPE_INT32, INTS(file, 2),
                    file_buffer(file, (int32_t[]){5, 2}, 8), scales(file, steps, bias_axis));
    const int32_t y = file_tensor(file, "y", ISN_TFL_TYPE_INT8, shape, 0, unit);
    file_operator(file, file_opcode(file, ISN_TFL_DEPTHWISE_CONV_2D, 3),
                  INTS(file, x, filter, bias), INTS(file, y), ISN_TFL_OPTIONS_DEPTHWISE_CONV_2D,
                  TABLE(file, NUMBER(ISN_TFL_DEPTHWISE_CONV_2D_STRIDE_W, 1),
                        NUMBER(ISN_TFL_DEPTHWISE_CONV_2D_STRIDE_H, 1)));
    file_close_subgraph(file, INTS(file, x), INTS(file, y));
}

static void a_bias_may_name_its_filters_quantized_axis(void **state) {
    (void)state;
    for (int axis = 0; axis < 4; axis++) {
        tflite_file file = {0};
        write_depthwise(&file, axis);
        isonn_model *model;
        assert_ok(load(&file, ISN_TFL_IDENTIFIER, &model));
        check_run(model, (int8_t[]){10, -10}, 2, (int8_t[]){35, -19}, 2);
    }
}

static isn_module *import(const unsigned char *data, size_t size, isonn_status *status) {
    isn_module *module = isn_module_create(NULL, isn_reference_evaluate, "test");
    assert_non_null(module);
    *status = isn_import(&(isn_source){data, size}, module);
    return module;
}

static void every_problem_is_listed(void **state) {
    (void)state;
    tflite_file file = {0};
    const int32_t x = pair(&file, "x", 0);
    const int32_t triple = file_tensor(&file, "triple", ISN_TFL_TYPE_FLOAT32, INTS(&file, 3), 0, 0);
    const int32_t text = file_tensor(&file, "text", ISN_TFL_TYPE_STRING, 0, 0, 0);
    const int32_t a = pair(&file, "a", 0);
    const int32_t b = pair(&file, "b", 0);
    add_operator(&file, ISN_TFL_SKIP_GRAM, INTS(&file, x), a);
    add_operator(&file, ISN_TFL_ABS, INTS(&file, a), b);
    file_operator(&file, file_opcode(&file, ISN_TFL_ABS, 99), INTS(&file, b), INTS(&file, triple),
                  ISN_TFL_NO_OPTIONS, 0);
    add_operator(&file, ISN_TFL_ADD, INTS(&file, b, triple), a);
    add_operator(&file, ISN_TFL_CAST, INTS(&file, a), text);
    file_operator(&file, file_opcode(&file, ISN_TFL_MUL, 1), INTS(&file, a, a), INTS(&file, b),
                  ISN_TFL_OPTIONS_MUL,
                  TABLE(&file, NUMBER(ISN_TFL_MUL_ACTIVATION, ISN_TFL_ACTIVATION_SIGN_BIT)));
    add_operator(&file, 5000, INTS(&file, x), a);
    file_close_subgraph(&file, INTS(&file, x), INTS(&file, b));
    static const char *const problems[] = {
        "node 0 (SKIP_GRAM \"a\"): this operator is not supported",
        "node 2 (ABS \"triple\"): version 99 is not supported",
        "node 3 (ADD \"a\"): ",
        "(\"text\"): type string is not supported",
        "SIGN_BIT is not supported",
        "builtin operator 5000 is unknown"};
    const unsigned char *data = file_finish(&file, ISN_TFL_IDENTIFIER);
    isonn_status status;
    isn_module *module = import(data, file.size, &status);
    assert_ok(status);
    assert_int_equal(module->problem_count, ISN_COUNT_OF(problems));
    for (size_t i = 0; i < ISN_COUNT_OF(problems); i++)
        assert_non_null(strstr(module->problems[i], problems[i]));
    isn_module_destroy(module);
}

static void circles_codes_are_negative_however_they_are_stored(void **state) {
    (void)state;
    static const int32_t codes[][2] = {{-6, -6}, {250, 0}, {127, -6}, {250, 250}};
    for (size_t i = 0; i < ISN_COUNT_OF(codes); i++) {
        tflite_file file = {0};
        const int32_t x = pair(&file, "x", 0);
        const int32_t scale = pair(&file, "scale", file_buffer(&file, constants, sizeof constants));
        const int32_t y = pair(&file, "y", 0);
        file_operator(&file,
                      TABLE(&file, NUMBER(ISN_TFL_OPCODE_DEPRECATED_BUILTIN_CODE, codes[i][0]),
                            NUMBER(ISN_TFL_OPCODE_BUILTIN_CODE, codes[i][1])),
                      INTS(&file, x, scale), INTS(&file, y), ISN_TFL_NO_OPTIONS, 0);
        file_close_subgraph(&file, INTS(&file, x), INTS(&file, y));
        isonn_model *model;
        assert_ok(load(&file, ISN_CIRCLE_IDENTIFIER, &model));
        check_run(model, (float[]){4, -4}, 8, (float[]){10, -20}, 8);
    }
}

static file_part tensor_name(tflite_file *file, const char *name, int32_t index) {
    return TABLE(file, PART(ISN_TFL_TENSOR_MAP_NAME, file_string(file, name)),
                 NUMBER(ISN_TFL_TENSOR_MAP_TENSOR_INDEX, index));
}

static void write_signatures(tflite_file *file) {
    const int32_t buffer = file_buffer(file, constants, sizeof constants);
    file_part signatures[2];
    for (int i = 0; i < 2; i++) {
        write_product_and_sum(file, buffer);
        const file_part names[] = {tensor_name(file, "plus", 1), tensor_name(file, "times", 2)};
        const file_part outputs = file_parts(file, names, 2);
        signatures[i] = TABLE(
            file, PART(ISN_TFL_SIGNATURE_SIGNATURE_KEY, file_string(file, i ? "b" : "a")),
            PART(ISN_TFL_SIGNATURE_OUTPUTS, outputs), NUMBER(ISN_TFL_SIGNATURE_SUBGRAPH_INDEX, i));
    }
    file->signatures = file_parts(file, signatures, 2);
    const file_part entry = TABLE(file, PART(ISN_TFL_METADATA_NAME, file_string(file, "note")),
                                  NUMBER(ISN_TFL_METADATA_BUFFER, buffer));
    file->metadata = file_parts(file, &entry, 1);
}

static void signatures_name_tensors_in_graph_order(void **state) {
    (void)state;
    tflite_file file = {0};
    write_signatures(&file);
    isonn_model *model;
    assert_ok(load(&file, ISN_TFL_IDENTIFIER, &model));
    isonn_signature_info info = {sizeof info};
    assert_int_equal(isonn_model_signature_count(model), 2);
    assert_ok(isonn_model_signature_info(model, 1, &info));
    assert_string_equal(info.name, "b");
    assert_null(info.input_names[0]);
    assert_string_equal(info.output_names[0], "times");
    assert_string_equal(info.output_names[1], "plus");
    isonn_metadata metadata = {sizeof metadata};
    assert_ok(isonn_model_metadata(model, 0, &metadata));
    assert_string_equal(metadata.name, "note");
    assert_memory_equal(metadata.data, constants, sizeof constants);
    isonn_model_release(model);
}

static void write_endless_recursion(tflite_file *file) {
    const int32_t x = file_tensor(file, "x", ISN_TFL_TYPE_BOOL, 0, 0, 0);
    const int32_t y = file_tensor(file, "y", ISN_TFL_TYPE_BOOL, 0, 0, 0);
    add_operator(file, ISN_TFL_IF, INTS(file, x, x), y);
    file_close_subgraph(file, INTS(file, x), INTS(file, y));
}

static void a_subgraph_that_calls_itself_is_refused(void **state) {
    (void)state;
    tflite_file file = {0};
    write_endless_recursion(&file);
    isonn_model *model;
    assert_fails(load(&file, ISN_TFL_IDENTIFIER, &model), ISONN_ERROR_LIMIT, "past the limit of");
}

static void an_unknown_custom_operator_is_refused_by_name(void **state) {
    (void)state;
    tflite_file file = {0};
    const int32_t x = pair(&file, "x", 0);
    const int32_t y = pair(&file, "y", 0);
    const file_part opcode = TABLE(&file, NUMBER(ISN_TFL_OPCODE_BUILTIN_CODE, ISN_TFL_CUSTOM),
                                   PART(ISN_TFL_OPCODE_CUSTOM_CODE, file_string(&file, "FlexErf")));
    file_operator(&file, opcode, INTS(&file, x, -1), INTS(&file, y), ISN_TFL_NO_OPTIONS, 0);
    file_close_subgraph(&file, INTS(&file, x), INTS(&file, y));
    isonn_model *model;
    isonn_program *program;
    assert_ok(load(&file, ISN_TFL_IDENTIFIER, &model));
    assert_fails(isonn_program_create(model, NULL, &program), ISONN_ERROR_UNSUPPORTED, "FlexErf");
    isonn_model_release(model);
}

/* The bytes are copied to a block of their own size, so that a sanitizer sees any overrun. */
static bool is_accepted(const unsigned char *data, size_t size) {
    unsigned char *copy = malloc(size);
    assert_non_null(copy);
    memcpy(copy, data, size);
    isonn_status status;
    isn_module *module = import(copy, size, &status);
    const bool accepted = status == ISONN_OK && module->problem_count == 0;
    isn_module_destroy(module);
    free(copy);
    return accepted;
}

static void cut_and_damaged_files_are_survived(void **state) {
    (void)state;
    test_random random = {1};
    for (int kind = 0; kind < 2; kind++) {
        tflite_file file = {0};
        kind ? write_signatures(&file) : write_depthwise(&file, 0);
        unsigned char *data = file_finish(&file, ISN_TFL_IDENTIFIER);
        assert_true(is_accepted(data, file.size));
        /* The last word is padding. */
        for (size_t size = 1; size < file.size - 4; size++)
            assert_false(is_accepted(data, size));
        size_t refused = 0;
        for (size_t i = 0; i < 4 * file.size; i++) {
            const unsigned char original = data[i / 4];
            data[i / 4] = i % 4 ? (unsigned char)random_bits(&random) : UINT8_MAX;
            refused += !is_accepted(data, file.size);
            data[i / 4] = original;
        }
        assert_true(refused > file.size / 2);
    }
}

static void an_option_may_lie_behind_an_offset(void **state) {
    (void)state;
    /* {"a": -300, "b": 1.5}, as FlexBuffers' own builder writes them indirectly. */
    static const unsigned char bytes[] = {97, 0,  212, 254, 98, 0,  0,  0,  0,  0, 192, 63, 2,
                                          13, 10, 2,   1,   2,  16, 11, 25, 34, 4, 36,  1};
    const isn_flat_vector map = {.data = bytes, .count = sizeof bytes, .element_size = 1};
    double value;
    assert_true(isn_flex_number(map, "a", &value) && value == -300);
    assert_true(isn_flex_number(map, "b", &value) && value == 1.5);
    assert_false(isn_flex_number(map, "c", &value));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_loads_at_any_address_and_keeps_its_output_order),
        cmocka_unit_test(a_buffer_may_lie_after_the_flatbuffer),
        cmocka_unit_test(a_bias_may_name_its_filters_quantized_axis),
        cmocka_unit_test(every_problem_is_listed),
        cmocka_unit_test(circles_codes_are_negative_however_they_are_stored),
        cmocka_unit_test(signatures_name_tensors_in_graph_order),
        cmocka_unit_test(a_subgraph_that_calls_itself_is_refused),
        cmocka_unit_test(an_unknown_custom_operator_is_refused_by_name),
        cmocka_unit_test(an_option_may_lie_behind_an_offset),
        cmocka_unit_test(cut_and_damaged_files_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
