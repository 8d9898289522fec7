/* isonn_convert() and isonn_quantize() on built graphs. */
#include "isonn/quantize.h"
#include "support/building.h"

#include <math.h>

static isonn_model *finish(test_builder *b) {
    isonn_model *model;
    assert_ok(b->status);
    assert_ok(isonn_builder_finish(b->builder, &model));
    isonn_builder_release(b->builder);
    return model;
}

static isonn_execution *execute_file(const isonn_tflite *tflite) {
    isonn_tflite_info info = {.struct_size = sizeof info};
    isonn_model *model;
    isonn_program *program;
    isonn_execution *execution;
    assert_ok(isonn_tflite_describe(tflite, &info));
    assert_memory_equal((const char *)info.data + 4, "TFL3", 4);
    assert_ok(isonn_model_load_memory(info.data, info.size, NULL, &model));
    assert_ok(isonn_program_create(model, NULL, &program));
    assert_ok(isonn_execution_create(program, NULL, &execution));
    isonn_program_release(program);
    isonn_model_release(model);
    return execution;
}

static isonn_model *quarters_to_wholes(isonn_rounding rounding) {
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_INT8, WITH_SHAPE(3), .scale = 0.25F);
    OP(&b, "QUANTIZE", WITH_INPUTS(x), .rounding = rounding,
       WITH_OUTPUTS(TENSOR(&b, OUTPUT, .type = ISONN_INT8, .scale = 1)));
    return finish(&b);
}

static void other_rounding_is_written_only_when_allowed(void **state) {
    (void)state;
    for (int rounding = ISONN_ROUND_DOUBLE; rounding <= ISONN_ROUND_SHIFT; rounding++) {
        const bool is_inexact = rounding != ISONN_ROUND_DOUBLE;
        isonn_model *model = quarters_to_wholes((isonn_rounding)rounding);
        isonn_tflite *tflite;
        if (is_inexact)
            assert_fails(isonn_convert(model, NULL, &tflite), ISONN_ERROR_UNSUPPORTED,
                         "(QUANTIZE): rounds ties");
        const isonn_convert_options options = {sizeof options, .allow_inexact = is_inexact};
        assert_ok(isonn_convert(model, &options, &tflite));
        isonn_model_release(model);
        isonn_tflite_info info = {.struct_size = sizeof info};
        assert_ok(isonn_tflite_describe(tflite, &info));
        assert_int_equal(info.inexact_count, is_inexact);
        isonn_execution *execution = execute_file(tflite);
        write_values(execution, 0, int8_t, -10, 2, 6);
        assert_ok(isonn_run(execution));
        assert_output(execution, 0, int8_t, -3, 1, 2);
        isonn_execution_release(execution);
        isonn_tflite_release(tflite);
    }
}

static void plain_integers_with_ties_to_even_are_refused(void **state) {
    (void)state;
    static const isonn_attribute attributes[] = {{"kernel", 1, {2}}, {"clamp", 2, {0.5, 6}}};
    for (int i = 0; i < 2; i++) {
        test_builder b = begin_model(NULL);
        const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_INT16, WITH_SHAPE(1, 2, 2, 1));
        OP(&b, i ? "CLAMP" : "AVERAGE_POOL", WITH_INPUTS(x), WITH_OUTPUTS(OUTPUT(&b)),
           .attributes = &attributes[i], .attribute_count = 1,
           .rounding = ISONN_ROUND_NEAREST_EVEN);
        isonn_model *model = finish(&b);
        isonn_tflite *tflite;
        assert_fails(isonn_convert(model, NULL, &tflite), ISONN_ERROR_UNSUPPORTED, "ties to even");
        isonn_model_release(model);
    }
}

static void moves_are_written_with_their_stored_values(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_INT8, WITH_SHAPE(2), .scale = 1);
    const isonn_tensor_spec other = {
        .role = ISONN_ROLE_OUTPUT, .type = ISONN_INT8, .scale = 4, .zero_point = 9};
    APPLY_TO(&b, add_tensor(&b, other), "PAD", x, INTEGERS(&b, -1, 1));
    APPLY_TO(&b, add_tensor(&b, other), "PAD", x, INTEGERS(&b, 4, -3));
    const isonn_tensor tiled = APPLY_TO(&b, TENSOR(&b, TRANSIENT, .type = ISONN_INT8, .scale = 4),
                                        "TILE", x, INTEGERS(&b, 2));
    APPLY_TO(&b, OUTPUT(&b), "DEQUANTIZE", tiled);
    isonn_model *model = finish(&b);
    isonn_tflite *tflite;
    assert_ok(isonn_convert(model, NULL, &tflite));
    isonn_model_release(model);
    isonn_execution *execution = execute_file(tflite);
    write_values(execution, 0, int8_t, 1, 2);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, int8_t, 2, 9);
    assert_output(execution, 1, int8_t, 9, 9, 9);
    assert_output(execution, 2, float, 4, 8, 4, 8);
    isonn_execution_release(execution);
    isonn_tflite_release(tflite);
}

static isonn_model *sum_and_difference(void) {
    test_builder b = begin_model(NULL);
    const isonn_tensor x = TENSOR(&b, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(1, 2));
    const isonn_tensor weights = TENSOR(&b, CONSTANT, .type = ISONN_FLOAT32, WITH_SHAPE(2, 2),
                                        WITH_DATA(float, 1, 1, 1, -1));
    APPLY_TO(&b, OUTPUT(&b), "FULLY_CONNECTED", x, weights);
    return finish(&b);
}

static isonn_status read_sample(void *user, size_t sample, size_t index,
                                const isonn_tensor_info *input) {
    (void)index;
    if (sample > 2)
        return ISONN_ERROR_IO;
    memcpy(input->data, (const float *)user + 2 * sample, input->bytes);
    return ISONN_OK;
}

static void a_built_graph_is_quantized(void **state) {
    (void)state;
    float samples[] = {255, 0, 100, 55, NAN, 0};
    isonn_quantize_options options = {sizeof options,
                                      read_sample,
                                      samples,
                                      .sample_count = 2,
                                      .input_type = ISONN_UINT8,
                                      .output_type = ISONN_UINT8};
    isonn_model *model = sum_and_difference();
    isonn_tflite *tflite;
    assert_ok(isonn_quantize(model, &options, &tflite));
    isonn_quantized_layer layer = {.struct_size = sizeof layer};
    assert_ok(isonn_tflite_layer(tflite, 0, &layer));
    assert_true(layer.scale == 1 && layer.type == ISONN_INT8 && isinf(layer.decibels));
    assert_fails(isonn_tflite_layer(tflite, 1, &layer), ISONN_ERROR_ARGUMENT, "no layer 1");
    assert_fails(isonn_tflite_save(tflite, "no/such/folder"), ISONN_ERROR_IO, "no/such/folder");
    isonn_execution *execution = execute_file(tflite);
    write_values(execution, 0, uint8_t, 70, 30);
    assert_ok(isonn_run(execution));
    assert_output(execution, 0, uint8_t, 100, 40);
    isonn_execution_release(execution);
    isonn_tflite_release(tflite);

    options.sample_count = 3;
    assert_fails(isonn_quantize(model, &options, &tflite), ISONN_ERROR_DATA, "sample 2");
    samples[4] = 0;
    options.sample_count = 4;
    assert_fails(isonn_quantize(model, &options, &tflite), ISONN_ERROR_IO, "sample 3");
    options.sample_count = 0;
    assert_fails(isonn_quantize(model, &options, &tflite), ISONN_ERROR_ARGUMENT, "no samples");
    assert_null(tflite);
    isonn_model_release(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_rounding_is_written_only_when_allowed),
        cmocka_unit_test(plain_integers_with_ties_to_even_are_refused),
        cmocka_unit_test(moves_are_written_with_their_stored_values),
        cmocka_unit_test(a_built_graph_is_quantized),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
