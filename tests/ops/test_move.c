/* The operators that reshape, move and index data, and the graph printer. */
#include "ir/ops/index.h"
#include "ir/ops/reshape.h"
#include "ir/print.h"
#include "support/passes.h"

#define INTEGERS(...) ISN_EMIT_INTEGERS(graph, __VA_ARGS__)
#define FLOATS(...) LIST(graph, ISONN_FLOAT32, __VA_ARGS__)
#define TEXT_CAPACITY 512

static isn_tensor *matrix(isn_graph *graph, isonn_type type) {
    return constant_of(graph, type, ISN_SHAPE(2, 3), NUMBERS(1, 2, 3, 4, 5, 6));
}

static void concat_rescales_in_every_rounding(void **state) {
    isn_graph *graph = *state;
    isn_tensor *a = with_scale(graph, LIST(graph, ISONN_INT8, -100, 4, 100), 2, 0);
    isn_tensor *b = with_scale(graph, LIST(graph, ISONN_INT8, 0, 2, 4, 6, -2), 0.5F, 1);
    isn_tensor *c = with_scale(graph, LIST(graph, ISONN_INT8, 7), 1, 10), *y[3];
    for (int rounding = 0; rounding < 3; rounding++) {
        graph->rounding = rounding;
        y[rounding] =
            isn_emit_concat(graph, ISN_TENSORS(a, b, c), 0, isn_emit_tensor_like(graph, c));
    }
    assert_holds(y[ISONN_ROUND_DOUBLE], -128, 18, 127, 9, 11, 12, 13, 8, 7);
    assert_holds(y[ISONN_ROUND_NEAREST_EVEN], -128, 18, 127, 10, 10, 12, 12, 8, 7);
    assert_holds(y[ISONN_ROUND_SHIFT], -128, 18, 127, 10, 11, 12, 13, 9, 7);
}

static void concat_rescales_for_a_zero_point_alone(void **state) {
    isn_graph *graph = *state;
    isn_tensor *a = with_scale(graph, matrix(graph, ISONN_UINT8), 1, 0);
    isn_tensor *b = with_scale(graph, matrix(graph, ISONN_UINT8), 1, 3);
    assert_holds(isn_emit_concat(graph, ISN_TENSORS(a, b), -1, NULL), 1, 2, 3, 0, 0, 0, 4, 5, 6, 1,
                 2, 3);
}

static isn_tensor *padded(isn_graph *graph, isn_pad_mode mode, int64_t before, int64_t after) {
    return APPLY(graph, PAD, &(isn_pad_attrs){mode}, FLOATS(1, 2, 3), INTEGERS(before, after));
}

static void padding_repeats_its_pattern_and_crops(void **state) {
    isn_graph *graph = *state;
    assert_holds(padded(graph, ISN_PAD_REFLECT, 5, 1), 2, 1, 2, 3, 2, 1, 2, 3, 2);
    assert_holds(padded(graph, ISN_PAD_SYMMETRIC, 4, 2), 3, 3, 2, 1, 1, 2, 3, 3, 2);
    assert_holds(padded(graph, ISN_PAD_EDGE, 2, 1), 1, 1, 1, 2, 3, 3);
    assert_holds(padded(graph, ISN_PAD_WRAP, 4, 1), 3, 1, 2, 3, 1, 2, 3, 1);
    assert_holds(padded(graph, ISN_PAD_WRAP, -1, 2), 2, 3, 2, 3);
    assert_holds(padded(graph, ISN_PAD_CONSTANT, 1, -2), 0, 1);
    assert_holds(padded(graph, ISN_PAD_CONSTANT, -4, 3), 0, 0);
    isn_tensor *x = with_scale(graph, LIST(graph, ISONN_INT8, 1), 1, -7);
    assert_holds(APPLY(graph, PAD, NULL, x, INTEGERS(1, 0)), -7, 1);
    padded(graph, ISN_PAD_EDGE, -3, 1);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "3 cannot be padded by -3 and 1");
}

static void slices_take_any_bounds(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = matrix(graph, ISONN_INT4), *last = INTEGERS(-1);
    assert_holds(
        APPLY(graph, SLICE, NULL, x, INTEGERS(INT64_MAX), INTEGERS(INT64_MIN), last, INTEGERS(-2)),
        3, 1, 6, 4);
    assert_holds(APPLY(graph, SLICE, NULL, x, last, INTEGERS(INT64_MIN), last, INTEGERS(INT64_MIN)),
                 3, 6);
    assert_shape_is(isn_emit_slice(graph, x, 1, 2, 1, NULL), "[2, 0]");
    APPLY(graph, SLICE, NULL, x, last, last, last, INTEGERS(0));
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "a step is 0");
}

static void inference_keeps_what_can_be_known(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = open_input(graph, ISONN_FLOAT32, ISN_SHAPE(1, 1, 12), 3);
    isn_tensor *third = APPLY(graph, DIV, NULL, isn_emit_dim(graph, x, -1), INTEGERS(3));
    isn_tensor *dims = isn_emit_concat(
        graph, ISN_TENSORS(isn_emit_dims(graph, x, 0, 2), third, INTEGERS(3)), 0, NULL);
    assert_shape_is(isn_emit_reshape(graph, x, dims, NULL), "[?, ?, 4, 3]");
    assert_shape_is(APPLY(graph, RESHAPE, &(isn_reshape_attrs){true}, x, INTEGERS(0, 0, -1, 2)),
                    "[?, ?, 6, 2]");
    assert_shape_is(isn_emit_slice(graph, x, 2, 1, -1, NULL), "[?, ?, 10]");
    assert_shape_is(isn_emit_concat(graph, ISN_TENSORS(x, FLOAT_INPUT(graph, 5, 6, 1)), 2, NULL),
                    "[5, 6, 13]");
    x = open_input(graph, ISONN_FLOAT32, ISN_SHAPE(1, 2, 3, 8), 3);
    assert_shape_is(isn_emit_depth_to_space(graph, x, 2, false, NULL), "[?, ?, 6, 2]");
    assert_ok(graph->status);
}

static void inference_refuses_what_cannot_be(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = matrix(graph, ISONN_FLOAT32);
    isn_emit_reshape(graph, x, INTEGERS(4, -1), NULL);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "[2, 3] cannot become [4, ?]");
    isn_emit_reshape(graph, x, INTEGERS(INT64_MAX, 2, -1), NULL);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_LIMIT, "past the limit");
    isn_emit_transpose(graph, x, ISN_PERMUTATION(1, -1), NULL);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "axis 1 is given twice");
    isn_emit_concat(graph, ISN_TENSORS(x, FLOATS(1, 2)), 1, NULL);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "does not join");
    APPLY(graph, TILE, NULL, x, INTEGERS(1 << 20, 1 << 20));
    assert_fails(evaluate_graph(graph), ISONN_ERROR_LIMIT, "past the limit");
    APPLY(graph, RANGE, NULL, INTEGERS(INT64_MIN), INTEGERS(INT64_MAX), INTEGERS(1));
    assert_fails(evaluate_graph(graph), ISONN_ERROR_LIMIT, "past the limit");
}

static void indices_wrap_or_fail(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = matrix(graph, ISONN_FLOAT16);
    isn_tensor *indices = constant_of(graph, ISONN_INT8, ISN_SHAPE(2, 2), NUMBERS(-1, 0, 1, 1));
    const isn_gather_attrs wraps = {.axis = 1, .wrap_negative = true};
    assert_holds(APPLY(graph, GATHER_ELEMENTS, &wraps, x, indices), 3, 1, 5, 5);
    assert_holds(APPLY(graph, GATHER_ND, &wraps, x, indices), 4, 5);
    isn_tensor *updates = constant_of(graph, ISONN_FLOAT16, indices->shape, NUMBERS(2, 3));
    const isn_scatter_attrs multiplies = {1, ISN_SCATTER_MUL, ISN_NEGATIVE_WRAPS};
    assert_holds(APPLY(graph, SCATTER_ELEMENTS, &multiplies, x, indices, updates), 3, 2, 6, 4, 30,
                 6);
    APPLY(graph, SCATTER_ELEMENTS, NULL, x, indices, updates);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_DATA,
                 "index -1 is out of range for a length of 2");
}

static void unique_sorts_nan_last(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = FLOATS(2, NAN, 1, 2, NAN, -0.0, 0), *y[4];
    for (size_t i = 0; i < ISN_COUNT_OF(y); i++)
        y[i] = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
    isn_graph_add_node(graph, ISN_OP_UNIQUE, &(isn_unique_attrs){.sorted = true}, &x, 1, y, 4);
    assert_holds(y[0], 0, 1, 2, NAN);
    assert_holds(y[1], 2, 3, 1, 2, 3, 0, 0);
    assert_holds(y[2], 5, 2, 0, 1);
    assert_holds(y[3], 2, 1, 2, 2);
}

static void append_text(void *text, const char *piece) {
    strncat(text, piece, TEXT_CAPACITY - 1 - strlen(text));
}

static void the_printer_shows_a_node_a_line(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = with_scale(graph, open_input(graph, ISONN_INT8, ISN_SHAPE(1, 3), 1), 0.5F, -1);
    x->name = "two\nlines";
    isn_graph_add_output(
        graph, APPLY(graph, PAD, &(isn_pad_attrs){ISN_PAD_EDGE}, x, INTEGERS(0, 1, 0, 2), NULL));
    char text[TEXT_CAPACITY] = "";
    isn_print_module(graph->module, append_text, text);
    assert_string_equal(text, "graph 0\n"
                              "input %0 int8[?, 3] (0.5, -1) \"two?lines\"\n"
                              "%2 int8[?, 6] (0.5, -1) = PAD(%0, {0, 1, 0, 2}, _) mode=edge\n"
                              "output %2\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(concat_rescales_in_every_rounding),
        graph_test(concat_rescales_for_a_zero_point_alone),
        graph_test(padding_repeats_its_pattern_and_crops),
        graph_test(slices_take_any_bounds),
        graph_test(inference_keeps_what_can_be_known),
        graph_test(inference_refuses_what_cannot_be),
        graph_test(indices_wrap_or_fail),
        graph_test(unique_sorts_nan_last),
        graph_test(the_printer_shows_a_node_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
