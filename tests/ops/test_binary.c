#include "ir/ops/binary.h"
#include "support/constants.h"

static isn_tensor *binary(isn_graph *graph, isn_op op, isn_tensor *a, isn_tensor *b) {
    return isn_emit(graph, op, NULL, ISN_TENSORS(a, b), NULL);
}

static void floor_division_rounds_down(void **state) {
    isn_graph *graph = *state;
    const isonn_type types[] = {ISONN_INT32, ISONN_INT8, ISONN_INT16, ISONN_INT64, ISONN_FLOAT32};
    for (size_t i = 0; i < ISN_COUNT_OF(types); i++) {
        isn_tensor *a = LIST(graph, types[i], -3, -7, -10, 7);
        isn_tensor *three = LIST(graph, types[i], 3), *minus_three = LIST(graph, types[i], -3);
        assert_holds(binary(graph, ISN_OP_FLOOR_DIV, a, three), -1, -3, -4, 2);
        assert_holds(binary(graph, ISN_OP_FLOOR_DIV, a, minus_three), 1, 2, 3, -3);
        assert_holds(binary(graph, ISN_OP_FLOOR_MOD, a, three), 0, 2, 2, 1);
        assert_holds(binary(graph, ISN_OP_FLOOR_MOD, a, minus_three), 0, -1, -1, -2);
        assert_holds(binary(graph, ISN_OP_MOD, a, three), 0, -1, -1, 1);
    }
    assert_holds(
        binary(graph, ISN_OP_DIV, LIST(graph, ISONN_INT32, -7, 7), LIST(graph, ISONN_INT32, 3)), -2,
        2);
}

static void integer_division_by_zero_is_an_error(void **state) {
    isn_graph *graph = *state;
    for (isn_op op = ISN_OP_DIV; op <= ISN_OP_FLOOR_MOD; op++) {
        binary(graph, op, LIST(graph, ISONN_INT32, 1), LIST(graph, ISONN_INT32, 1, 0));
        assert_fails(evaluate_graph(graph), ISONN_ERROR_DATA, "division by zero at element 1");
    }
    isn_tensor *zero = with_scale(graph, LIST(graph, ISONN_UINT8, 9), 1, 9);
    binary(graph, ISN_OP_DIV, zero, zero);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_DATA, "division by zero");
    binary(graph, ISN_OP_POW, LIST(graph, ISONN_INT32, 0), LIST(graph, ISONN_INT32, -1));
    assert_fails(evaluate_graph(graph), ISONN_ERROR_DATA, "division by zero");
    assert_holds(
        binary(graph, ISN_OP_DIV, LIST(graph, ISONN_FLOAT32, -1, 0), LIST(graph, ISONN_FLOAT32, 0)),
        -INFINITY, NAN);
}

static void extreme_integers_are_defined(void **state) {
    isn_graph *graph = *state;
    isn_tensor *lowest = LIST(graph, ISONN_INT64, -0x1p63),
               *minus_one = LIST(graph, ISONN_INT64, -1);
    assert_holds(binary(graph, ISN_OP_FLOOR_DIV, lowest, minus_one), -0x1p63);
    assert_holds(binary(graph, ISN_OP_MOD, lowest, minus_one), 0);
    assert_holds(binary(graph, ISN_OP_ADD, lowest, lowest), 0);
    assert_holds(binary(graph, ISN_OP_SHIFT_RIGHT, lowest, LIST(graph, ISONN_INT64, 62, 64, -1)),
                 -2, -1, -0x1p63);
    assert_holds(binary(graph, ISN_OP_SHIFT_LEFT, LIST(graph, ISONN_UINT8, 3),
                        LIST(graph, ISONN_UINT8, 7, 8, 200)),
                 128, 0, 0);
    assert_holds(binary(graph, ISN_OP_POW, LIST(graph, ISONN_INT32, 2, -1, 2, 0),
                        LIST(graph, ISONN_INT64, 31, -3, -1, 0)),
                 INT32_MIN, -1, 0, 1);
    isn_tensor *huge = LIST(graph, ISONN_UINT64, 0x1p63), *two = LIST(graph, ISONN_UINT64, 2);
    assert_holds(binary(graph, ISN_OP_GREATER, huge, two), 1);
    assert_holds(binary(graph, ISN_OP_DIV, huge, two), 0x1p62);
    /* A double cannot tell these apart. */
    assert_holds(binary(graph, ISN_OP_EQUAL, ISN_EMIT_INTEGERS(graph, INT64_MAX),
                        ISN_EMIT_INTEGERS(graph, INT64_MAX - 1)),
                 0);
}

static void nan_and_infinity_survive(void **state) {
    isn_graph *graph = *state;
    isn_tensor *a = LIST(graph, ISONN_FLOAT32, NAN, 1, INFINITY),
               *b = LIST(graph, ISONN_FLOAT32, 1, NAN, 1);
    assert_holds(binary(graph, ISN_OP_ADD, a, b), NAN, NAN, INFINITY);
    assert_holds(binary(graph, ISN_OP_MAXIMUM, a, b), NAN, NAN, INFINITY);
    assert_holds(binary(graph, ISN_OP_MINIMUM, a, b), NAN, NAN, 1);
    assert_holds(binary(graph, ISN_OP_GREATER_EQUAL, a, b), 0, 0, 1);
    assert_holds(binary(graph, ISN_OP_NOT_EQUAL, a, a), 1, 0, 0);
}

static void both_operands_broadcast(void **state) {
    isn_graph *graph = *state;
    isn_tensor *column = constant_of(graph, ISONN_FLOAT16, ISN_SHAPE(2, 1), NUMBERS(10, 20));
    assert_holds(binary(graph, ISN_OP_SUB, column, LIST(graph, ISONN_FLOAT16, 1, 2, 3)), 9, 8, 7,
                 19, 18, 17);
    assert_shape_is(binary(graph, ISN_OP_SUB, column,
                           constant_of(graph, ISONN_FLOAT16, ISN_SHAPE(0), NUMBERS(0))),
                    "[2, 0]");
    binary(graph, ISN_OP_ADD, LIST(graph, ISONN_INT32, 1, 2), LIST(graph, ISONN_INT32, 1, 2, 3));
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "shapes [2] and [3] do not broadcast");
    binary(graph, ISN_OP_ADD, column, LIST(graph, ISONN_INT32, 1));
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "is int32, but the first is float16");
}

static void quantized_sums_and_products_follow_the_nodes_mode(void **state) {
    isn_graph *graph = *state;
    isn_tensor *a = with_scale(graph, LIST(graph, ISONN_INT8, -4, 4, 20, 127), 0.125F, 0);
    isn_tensor *one = with_scale(graph, LIST(graph, ISONN_INT8, 5), 0.5F, 3);
    /* The sums are 0.5, 1.5, 3.5 and 16.875, and the products are one less. */
    const double sums[][3] = {{1, 2, 4}, {0, 2, 4}, {1, 2, 4}};
    const double products[][3] = {{-1, 1, 3}, {0, 0, 2}, {0, 1, 3}};
    for (graph->rounding = 0; graph->rounding <= ISONN_ROUND_SHIFT; graph->rounding++) {
        const double *sum = sums[graph->rounding], *product = products[graph->rounding];
        assert_holds(isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(a, one),
                              scaled_output(graph, ISONN_INT8, 1, 0)),
                     sum[0], sum[1], sum[2], 17);
        assert_holds(isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(a, one),
                              scaled_output(graph, ISONN_INT8, 1, 0)),
                     product[0], product[1], product[2], 16);
    }
}

static void choices_between_unequal_scales_are_rescaled(void **state) {
    isn_graph *graph = *state;
    isn_tensor *a = with_scale(graph, LIST(graph, ISONN_INT8, 10, 100), 1, 0);
    isn_tensor *b = with_scale(graph, LIST(graph, ISONN_INT8, 6, 6), 4, 1);
    assert_holds(binary(graph, ISN_OP_MAXIMUM, a, b), 20, 100);
    assert_holds(binary(graph, ISN_OP_MINIMUM, a, b), 10, 20);
    assert_holds(binary(graph, ISN_OP_LESS, a, b), 1, 0);
    assert_holds(isn_emit(graph, ISN_OP_SELECT, NULL,
                          ISN_TENSORS(LIST(graph, ISONN_BOOL, 0, 1), a, b), NULL),
                 20, 100);
}

static void logic_is_bitwise_only_on_integers(void **state) {
    isn_graph *graph = *state;
    isn_tensor *two = isn_emit_constant(graph, ISONN_BOOL, ISN_SHAPE(1), (uint8_t[]){2});
    assert_holds(binary(graph, ISN_OP_AND, two, LIST(graph, ISONN_BOOL, 1, 0)), 1, 0);
    assert_holds(binary(graph, ISN_OP_XOR, two, LIST(graph, ISONN_BOOL, 1, 0)), 0, 1);
    assert_holds(
        binary(graph, ISN_OP_OR, LIST(graph, ISONN_INT8, 2), LIST(graph, ISONN_INT8, 1, -128)), 3,
        -126);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(floor_division_rounds_down),
        graph_test(integer_division_by_zero_is_an_error),
        graph_test(extreme_integers_are_defined),
        graph_test(nan_and_infinity_survive),
        graph_test(both_operands_broadcast),
        graph_test(quantized_sums_and_products_follow_the_nodes_mode),
        graph_test(choices_between_unequal_scales_are_rescaled),
        graph_test(logic_is_bitwise_only_on_integers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
