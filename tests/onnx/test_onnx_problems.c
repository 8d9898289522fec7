/* Files that are damaged, or that ask for what the importer lacks. */
#include "support/building.h"
#include "support/onnx_file.h"
#include "support/random.h"
#include "support/test.h"

#include <stdlib.h>

enum {
    OPSET = 21,
    MUTATIONS = 3000,
    MEMORY_LIMIT = 1 << 24
};

/* Loads and compiles a copy of exactly the model's size, so that sanitizers see any overrun. */
static isonn_status compile_with(const onnx_message *file, isonn_model_options options) {
    void *copy = malloc(ISN_MAX(file->size, 1));
    assert_non_null(copy);
    memcpy(copy, file->bytes, file->size);
    options.struct_size = sizeof options;
    isonn_model *model = NULL;
    isonn_program *program = NULL;
    isonn_status status = isonn_model_load_memory(copy, file->size, &options, &model);
    if (status == ISONN_OK)
        status = isonn_program_create(
            model, &(isonn_program_options){sizeof(isonn_program_options), .threads = 1}, &program);
    isonn_program_release(program);
    isonn_model_release(model);
    free(copy);
    return status;
}

static isonn_status compile(const onnx_message *file) {
    return compile_with(file, (isonn_model_options){.memory_limit = MEMORY_LIMIT});
}

/* Compiles a graph from x to y. */
static isonn_status compile_graph(onnx_message graph, int opset) {
    onnx_add_input(&graph, "x", "1 2 4 4");
    onnx_add_output(&graph, "y");
    const onnx_message file = onnx_model(&graph, opset);
    return compile(&file);
}

static isonn_status compile_node(const char *op, const char *inputs, const char *outputs,
                                 const char *attributes) {
    onnx_message graph = {0};
    onnx_add_node(&graph, op, inputs, outputs, attributes);
    return compile_graph(graph, OPSET);
}

static void add_branches(onnx_message *graph, const char *then_op, const char *else_op) {
    onnx_message node = onnx_node("If", "condition", "chosen", "");
    for (int i = 0; i < 2; i++) {
        onnx_message branch = {0};
        onnx_add_node(&branch, i ? else_op : then_op, "x", "result", "");
        onnx_add_output(&branch, "result");
        onnx_add_subgraph(&node, i ? "else_branch" : "then_branch", &branch);
    }
    onnx_put_message(graph, ONNX_GRAPH_NODE, &node);
}

/* Weights, attributes, branches, a loop and a function. */
static onnx_message varied_model(void) {
    static const float weights[] = {1, 2, 3, 4, 5, 6, 7, 8};
    onnx_message graph = {0}, body = {0}, function = onnx_function("Twice");
    onnx_add_input(&graph, "x", "1 2 4 4");
    onnx_add_weights(&graph, "w", "1 2 2 2", weights, ISN_COUNT_OF(weights));
    onnx_add_node(&graph, "ReduceMax", "x", "peak", "keepdims=0");
    onnx_add_node(&graph, "IsNaN", "peak", "condition", "");
    add_branches(&graph, "Relu", "local:Twice");
    onnx_add_node(&graph, "Conv", "chosen w", "c", "pads=[0,0,1,1] strides=[1,2]");
    onnx_add_node(&graph, "Einsum", "c c", "e", "equation=abcd,abed->ce");
    onnx_add_input(&body, "row", "4");
    onnx_add_node(&body, "Add", "row peak", "sum", "");
    onnx_add_output(&body, "sum");
    onnx_message scan = onnx_node("Scan", "e", "y", "num_scan_inputs=1");
    onnx_add_subgraph(&scan, "body", &body);
    onnx_put_message(&graph, ONNX_GRAPH_NODE, &scan);
    onnx_add_output(&graph, "y");

    onnx_message file = onnx_model(&graph, OPSET);
    const onnx_message sum = onnx_node("Add", "x x", "y", "");
    onnx_put_message(&function, ONNX_FUNCTION_NODE, &sum);
    onnx_put_message(&file, ONNX_MODEL_FUNCTION, &function);
    return file;
}

static void every_truncation_is_refused(void **state) {
    (void)state;
    onnx_message file = varied_model();
    assert_ok(compile(&file));
    file.size--;
    assert_fails(compile(&file), ISONN_ERROR_MODEL, "the model is damaged or cut short at byte");
    while (--file.size > 0) {
        const isonn_status status = compile(&file);
        assert_true(status == ISONN_ERROR_MODEL || status == ISONN_ERROR_UNSUPPORTED);
    }
}

static void damage_gives_a_program_or_a_message(void **state) {
    (void)state;
    const onnx_message whole = varied_model();
    test_random random = {1};
    size_t refused = 0;
    for (int i = 0; i < MUTATIONS; i++) {
        onnx_message file = whole;
        for (int changes = random_int(&random, 1, 2); changes > 0; changes--) {
            unsigned char *byte = &file.bytes[random_bits(&random) % file.size];
            *byte = (unsigned char)(i % 2 ? random_bits(&random) : *byte ^ 1U << i / 2 % 8);
        }
        isn_error_set("%s", "");
        if (compile(&file) != ISONN_OK) {
            assert_true(strlen(isonn_error_message()) > 0);
            refused++;
        }
    }
    assert_in_range(refused, MUTATIONS / 2, MUTATIONS - 1);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    const onnx_message file = varied_model();
    for (size_t failing = 1;; failing++) {
        test_heap heap;
        const isonn_model_options options = use_heap(&heap);
        heap.failing_call = failing;
        const isonn_status status = compile_with(&file, options);
        assert_int_equal(heap.blocks, 0);
        if (heap.calls < failing) {
            assert_ok(status);
            return;
        }
        assert_fails(status, ISONN_ERROR_MEMORY, "out of memory");
    }
}

static void all_problems_are_listed_once(void **state) {
    (void)state;
    onnx_message graph = {0};
    onnx_add_node(&graph, "Det", "x", "a", "");
    onnx_add_node(&graph, "Det", "a", "b", "");
    onnx_add_node(&graph, "Relu", "b", "c", "colour=3");
    onnx_add_node(&graph, "Resize", "c", "d", "mode=lanczos antialias=2");
    onnx_add_node(&graph, "acme:Frobnicate", "d", "condition", "");
    add_branches(&graph, "Relu", "ImageDecoder");
    onnx_add_node(&graph, "Cast", "chosen", "y", "to=17");
    const isonn_status status = compile_graph(graph, OPSET);
    static const char *const expected[] = {
        "7 problems",
        "node 0 (Det): this operator is not supported",
        "node 2 (Relu): attribute \"colour\" is not supported",
        "node 3 (Resize): attribute \"mode\" = \"lanczos\" is not supported",
        "node 3 (Resize): attribute \"antialias\" = 2 is not supported",
        "node 4 (acme.Frobnicate): this operator is not supported",
        "node 5 (If): node 0 (ImageDecoder): this operator is not supported",
        "node 6 (Cast): attribute \"to\": element type float8e4m3fn is not supported"};
    for (size_t i = 0; i < ISN_COUNT_OF(expected); i++)
        assert_fails(status, ISONN_ERROR_UNSUPPORTED, expected[i]);
}

static void nothing_on_a_node_is_ignored(void **state) {
    (void)state;
    const isonn_status unsupported = ISONN_ERROR_UNSUPPORTED, invalid = ISONN_ERROR_MODEL;
    assert_fails(compile_node("ReduceSum", "x", "y", "axes=[1]"), unsupported, "\"axes\"");
    assert_fails(compile_node("Relu", "x x", "y", ""), unsupported, "input 1 is not supported");
    assert_fails(compile_node("Relu", "x", "y z", ""), unsupported, "output 1 is not supported");
    assert_fails(compile_node("Softmax", "x", "y", "axis=1 axis=2"), unsupported, "\"axis\"");
    assert_fails(compile_node("Softmax", "x", "y", "axis=last"), invalid, "has the wrong type");
    assert_fails(compile_node("Concat", "x x", "y", ""), invalid, "\"axis\" is missing");
    assert_fails(compile_node("MaxPool", "x", "y", "kernel_shape=[2,2] strides=[1]"), invalid,
                 "\"strides\" has the wrong length");
    assert_fails(
        compile_node("MaxPool", "x", "y", "kernel_shape=[2,2] auto_pad=VALID pads=[1,1,1,1]"),
        invalid, "both \"auto_pad\" and \"pads\"");
}

static void broken_wiring_is_named(void **state) {
    (void)state;
    assert_fails(compile_node("Add", "x y", "y", ""), ISONN_ERROR_MODEL,
                 "node 0 (Add): value \"y\": is read before anything writes it");
    assert_fails(compile_node("Add", "x", "y", ""), ISONN_ERROR_MODEL, "input 1 is missing");
    assert_fails(compile_node("Split", "x", "y y", "axis=1"), ISONN_ERROR_MODEL,
                 "value \"y\": is written twice");
    onnx_message graph = {0};
    onnx_add_node(&graph, "Add", "x w", "y", "");
    onnx_add_weights(&graph, "w", "4", (const float[]){1, 2, 3}, 3);
    assert_fails(compile_graph(graph, OPSET), ISONN_ERROR_MODEL, "\"w\" has 12 bytes");
}

static void a_newer_opset_is_refused(void **state) {
    (void)state;
    onnx_message graph = {0};
    onnx_add_node(&graph, "Relu", "x", "y", "");
    assert_fails(compile_graph(graph, 99), ISONN_ERROR_UNSUPPORTED, "opset 99 is not supported");
}

static void a_function_that_calls_itself_is_refused(void **state) {
    (void)state;
    onnx_message graph = {0}, function = onnx_function("Again");
    const onnx_message call = onnx_node("local:Again", "x", "y", "");
    onnx_put_message(&function, ONNX_FUNCTION_NODE, &call);
    onnx_put_message(&graph, ONNX_GRAPH_NODE, &call);
    onnx_add_input(&graph, "x", "1");
    onnx_add_output(&graph, "y");
    onnx_message file = onnx_model(&graph, OPSET);
    onnx_put_message(&file, ONNX_MODEL_FUNCTION, &function);
    assert_fails(compile(&file), ISONN_ERROR_LIMIT, "nest past the limit");
}

static onnx_message softmax_model(int opset) {
    onnx_message graph = {0};
    onnx_add_node(&graph, "Softmax", "x", "y", "");
    onnx_add_input(&graph, "x", "2 2");
    onnx_add_output(&graph, "y");
    return onnx_model(&graph, opset);
}

static void append(onnx_message *file, const void *bytes, size_t size) {
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

static void an_unknown_group_is_stepped_over(void **state) {
    (void)state;
    /* Field 15 holds a number and the empty group 1. */
    static const unsigned char group[] = {15 << 3 | 3, 1 << 3,     7,
                                          1 << 3 | 3,  1 << 3 | 4, 15 << 3 | 4};
    onnx_message file = softmax_model(OPSET);
    append(&file, group, sizeof group);
    assert_ok(compile(&file));
    file.bytes[file.size - 1] = 14 << 3 | 4;
    assert_fails(compile(&file), ISONN_ERROR_MODEL, "damaged");
}

static void what_is_given_twice_is_not_guessed(void **state) {
    (void)state;
    onnx_message file = softmax_model(OPSET);
    const onnx_message joined = file;
    append(&file, joined.bytes, joined.size);
    assert_fails(compile(&file), ISONN_ERROR_UNSUPPORTED, "in several parts");

    onnx_message graph = {0};
    for (int i = 0; i < 2; i++)
        onnx_add_weights(&graph, "w", "1", &(float){(float)i}, 1);
    onnx_add_node(&graph, "Add", "x w", "y", "");
    assert_fails(compile_graph(graph, OPSET), ISONN_ERROR_MODEL, "\"w\": is given twice");
}

/* ReduceSum's axes were an attribute until opset 13. */
static void the_highest_opset_counts(void **state) {
    (void)state;
    onnx_message graph = {0}, older = {0};
    onnx_add_node(&graph, "ReduceSum", "x", "y", "axes=[0]");
    onnx_add_input(&graph, "x", "2 2");
    onnx_add_output(&graph, "y");
    onnx_put_integer(&older, 2, 11);
    for (int opset = 12; opset <= 13; opset++) {
        onnx_message file = onnx_model(&graph, opset);
        onnx_put_message(&file, 8, &older);
        assert_int_equal(compile(&file), opset == 12 ? ISONN_OK : ISONN_ERROR_UNSUPPORTED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(damage_gives_a_program_or_a_message),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(all_problems_are_listed_once),
        cmocka_unit_test(nothing_on_a_node_is_ignored),
        cmocka_unit_test(broken_wiring_is_named),
        cmocka_unit_test(a_newer_opset_is_refused),
        cmocka_unit_test(an_unknown_group_is_stepped_over),
        cmocka_unit_test(what_is_given_twice_is_not_guessed),
        cmocka_unit_test(the_highest_opset_counts),
        cmocka_unit_test(a_function_that_calls_itself_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
