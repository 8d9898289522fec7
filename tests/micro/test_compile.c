/* The compiler's public call. What the generated code computes is tested by micro_self_tests. */
#include "isonn/compile.h"
#include "support/building.h"

#include <stdlib.h>

#define DEMO_MODEL PROJECT_DIR "/demo/shapes.tflite"

static isonn_code_info describe(const isonn_code *code) {
    isonn_code_info info = {sizeof info};
    assert_ok(isonn_code_describe(code, &info));
    return info;
}

static isonn_model *load_demo(void) {
    isonn_model *model;
    assert_ok(isonn_model_load(DEMO_MODEL, NULL, &model));
    return model;
}

static void output_is_deterministic_and_has_only_what_is_used(void **state) {
    (void)state;
    isonn_code *codes[2];
    for (size_t i = 0; i < 2; i++) {
        isonn_model *model = load_demo();
        const isonn_code_options options = {sizeof options, "cortex-m4", "shapes"};
        assert_ok(isonn_compile(model, &options, &codes[i]));
        isonn_model_release(model);
    }
    const isonn_code_info first = describe(codes[0]), second = describe(codes[1]);
    for (size_t i = 0; i < first.file_count; i++)
        assert_string_equal(first.file_texts[i], second.file_texts[i]);
    assert_string_equal(first.file_names[0], "shapes.h");
    assert_non_null(strstr(first.file_texts[0], "#define SHAPES_INPUT0_BYTES 3072\n"));
    assert_non_null(strstr(first.file_texts[1], "kernels/cortex_m/dsp.h"));
    assert_null(strstr(first.file_texts[1], "kernels/micro/recurrent8.h"));
    assert_null(strstr(first.file_texts[1], "<math.h>"));
    isonn_code_release(codes[0]);
    isonn_code_release(codes[1]);
}

static void the_least_ram_that_is_named_fits_and_less_does_not(void **state) {
    (void)state;
    isonn_model *model = load_demo();
    isonn_code_options options = {sizeof options, .ram_bytes = 100};
    isonn_code *code;
    assert_fails(isonn_compile(model, &options, &code), ISONN_ERROR_LIMIT, "the least is ");
    assert_null(code);
    options.ram_bytes = strtoul(strrchr(isonn_error_message(), ' '), NULL, 10);
    assert_ok(isonn_compile(model, &options, &code));
    assert_int_equal(describe(code).arena_bytes, options.ram_bytes);
    isonn_code_release(code);
    options.ram_bytes--;
    assert_fails(isonn_compile(model, &options, &code), ISONN_ERROR_LIMIT, "no plan fits");
    isonn_model_release(model);
}

static void bad_names_and_targets_are_refused(void **state) {
    (void)state;
    static const char *const names[] = {"",       "1net", "a-b",
                                        "../net", "a b",  "math",
                                        "isn_x",  "_net", "a_name_that_is_longer_than_32_letters"};
    isonn_model *model = load_demo();
    isonn_code *code;
    for (size_t i = 0; i < ISN_COUNT_OF(names); i++) {
        const isonn_code_options options = {sizeof options, .name = names[i]};
        assert_fails(isonn_compile(model, &options, &code), ISONN_ERROR_ARGUMENT, "the name");
    }
    const isonn_code_options options = {sizeof options, "cortex-a7"};
    assert_fails(isonn_compile(model, &options, &code), ISONN_ERROR_ARGUMENT, "no target");
    isonn_model_release(model);
}

static void names_from_the_model_stay_in_their_comments(void **state) {
    (void)state;
    static const char hostile[] = "*/ evil(); /* \"\\\n#define ?\?/\r\xff";
    test_builder test = begin_model(NULL);
    const isonn_tensor x =
        TENSOR(&test, INPUT, .name = hostile, .type = ISONN_FLOAT32, WITH_SHAPE(4));
    OP(&test, "NEG", WITH_INPUTS(x), WITH_OUTPUTS(TENSOR(&test, OUTPUT, .name = hostile + 1)));
    isonn_model *model;
    isonn_code *code;
    assert_ok(end_model(&test, &model));
    assert_ok(isonn_compile(model, NULL, &code));
    const isonn_code_info info = describe(code);
    assert_non_null(strstr(info.file_texts[0], "/* \"_/ evil(); /_ ___#define __/__\": float32"));
    assert_non_null(strstr(info.file_texts[1], " \"/ evil(); /_ ___#define __/__\" */\n"));
    isonn_code_release(code);
    isonn_model_release(model);
}

static void every_obstacle_is_listed(void **state) {
    (void)state;
    test_builder test = begin_model(NULL);
    const isonn_tensor x = TENSOR(&test, INPUT, .name = "x", .type = ISONN_FLOAT32, WITH_SHAPE(4));
    const isonn_tensor open =
        TENSOR(&test, INPUT, .name = "open", .type = ISONN_FLOAT32, WITH_SHAPE(2, ISONN_UNKNOWN));
    OP(&test, "ATANH", WITH_INPUTS(x), WITH_OUTPUTS(TENSOR(&test, OUTPUT, .name = "a")));
    OP(&test, "NONZERO", WITH_INPUTS(x), WITH_OUTPUTS(TENSOR(&test, OUTPUT, .name = "b")));
    OP(&test, "NEG", WITH_INPUTS(open), WITH_OUTPUTS(TENSOR(&test, OUTPUT, .name = "c")));
    isonn_model *model;
    isonn_code *code;
    assert_ok(end_model(&test, &model));
    assert_fails(isonn_compile(model, NULL, &code), ISONN_ERROR_UNSUPPORTED,
                 "(\"open\"): its shape");
    assert_non_null(strstr(isonn_error_message(), "does ATANH"));
    assert_non_null(strstr(isonn_error_message(), "does NONZERO"));
    isonn_model_release(model);
}

/* Takes the sine of x again and again, while it counts to ten from 0 or from x. */
static isonn_model *count_to_ten(bool starts_at_input) {
    test_builder test = begin_model(NULL);
    const size_t condition = add_graph(&test, NULL), body = add_graph(&test, NULL);
    for (size_t graph = condition; graph <= body; graph++) {
        select_graph(&test, graph);
        const isonn_tensor count = TENSOR(&test, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(1));
        const isonn_tensor x = TENSOR(&test, INPUT, .type = ISONN_FLOAT32, WITH_SHAPE(1));
        APPLY_TO(&test, OUTPUT(&test), graph == body ? "ADD" : "LESS", count,
                 FLOATS(&test, graph == body ? 1 : 10));
        if (graph == body)
            APPLY_TO(&test, TENSOR(&test, OUTPUT, .name = "next"), "SIN", x);
    }
    select_graph(&test, 0);
    const isonn_tensor x = TENSOR(&test, INPUT, .name = "x", .type = ISONN_FLOAT32, WITH_SHAPE(1));
    OP(&test, "WHILE", WITH_INPUTS(starts_at_input ? x : FLOATS(&test, 0), x),
       WITH_OUTPUTS(TENSOR(&test, TRANSIENT, .name = "count"), OUTPUT(&test)),
       WITH_ATTRIBUTES({"condition_graph", 1, {1}}, {"body_graph", 1, {2}}));
    isonn_model *model;
    assert_ok(end_model(&test, &model));
    return model;
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void only_loops_of_a_known_length_are_unrolled(void **state) {
    (void)state;
    isonn_code *code;
    isonn_model *model = count_to_ten(false);
    assert_ok(isonn_compile(model, NULL, &code));
    assert_int_equal(occurrences(describe(code).file_texts[1], "{isn_each, &net_layer0, "), 10);
    isonn_code_release(code);
    isonn_model_release(model);
    model = count_to_ten(true);
    assert_fails(isonn_compile(model, NULL, &code), ISONN_ERROR_UNSUPPORTED,
                 "its condition is not known until the model runs");
    isonn_model_release(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_is_deterministic_and_has_only_what_is_used),
        cmocka_unit_test(the_least_ram_that_is_named_fits_and_less_does_not),
        cmocka_unit_test(bad_names_and_targets_are_refused),
        cmocka_unit_test(names_from_the_model_stay_in_their_comments),
        cmocka_unit_test(every_obstacle_is_listed),
        cmocka_unit_test(only_loops_of_a_known_length_are_unrolled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
