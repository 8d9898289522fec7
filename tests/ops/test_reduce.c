#include "ir/ops/reduce.h"
#include "support/constants.h"

static isn_tensor *reduce_all(isn_graph *graph, isn_op op, isn_tensor *x, isn_tensor *output) {
    return isn_emit(graph, op, NULL, &x, 1, output);
}

static isn_tensor *along(isn_graph *graph, isn_op op, const void *attrs, isn_tensor *x,
                         int64_t axis) {
    return isn_emit(graph, op, attrs, ISN_TENSORS(x, ISN_EMIT_INTEGERS(graph, axis)), NULL);
}

static void quantized_sums_saturate_and_keep_their_sign(void **state) {
    isn_graph *graph = *state;
    for (graph->rounding = 0; graph->rounding <= ISONN_ROUND_SHIFT; graph->rounding++) {
        isn_tensor *twos =
            with_scale(graph, constant_of(graph, ISONN_INT8, ISN_SHAPE(128), NUMBERS(2)), 1, 0);
        assert_holds(reduce_all(graph, ISN_OP_SUM, twos, NULL), 127);
        isn_tensor *negatives = with_scale(graph, LIST(graph, ISONN_INT8, -2, -4, -6, -8), 1, 0);
        assert_holds(
            reduce_all(graph, ISN_OP_SUM, negatives, scaled_output(graph, ISONN_INT8, 2, 0)), -10);
        assert_holds(reduce_all(graph, ISN_OP_MEAN, negatives, NULL), -5);
        isn_tensor *shifted = with_scale(graph, LIST(graph, ISONN_UINT8, 90, 96), 1, 100);
        assert_holds(reduce_all(graph, ISN_OP_SUM, shifted, NULL), 86);
        assert_holds(
            reduce_all(graph, ISN_OP_REDUCE_MAX, shifted, scaled_output(graph, ISONN_INT8, 2, 0)),
            -2);
        /* This sum passes 32 bits. */
        isn_tensor *wide = with_scale(
            graph, constant_of(graph, ISONN_INT16, ISN_SHAPE(70000), NUMBERS(32000)), 1, 0);
        assert_holds(reduce_all(graph, ISN_OP_SUM, wide, NULL), 32767);
        assert_holds_near(reduce_all(graph, ISN_OP_MEAN, wide, NULL), 1, 32000);
    }
}

static void a_quantized_mean_follows_the_nodes_mode(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = with_scale(graph,
                               constant_of(graph, ISONN_INT8, ISN_SHAPE(3, 4),
                                           NUMBERS(2, 2, 3, 3, -3, -3, -4, -4, 3, 4, 4, 4)),
                               1, 0);
    assert_holds(along(graph, ISN_OP_MEAN, NULL, x, 1), 3, -4, 4);
    graph->rounding = ISONN_ROUND_NEAREST_EVEN;
    assert_holds(along(graph, ISN_OP_MEAN, NULL, x, 1), 2, -4, 4);
    graph->rounding = ISONN_ROUND_SHIFT;
    assert_holds(along(graph, ISN_OP_MEAN, NULL, x, 1), 2, -3, 3);
}

static void axes_may_be_negative_repeated_or_empty(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x =
        constant_of(graph, ISONN_INT32, ISN_SHAPE(2, 2, 2), NUMBERS(1, 2, 3, 4, 5, 6, 7, 8));
    isn_tensor *y = isn_emit(graph, ISN_OP_SUM, &(isn_reduce_attrs){.keep_dims = true},
                             ISN_TENSORS(x, ISN_EMIT_INTEGERS(graph, -1, 0, 2)), NULL);
    assert_shape_is(y, "[1, 2, 1]");
    assert_holds(y, 14, 22);
    assert_holds(
        isn_emit(graph, ISN_OP_SUM, NULL, ISN_TENSORS(x, isn_emit_integers(graph, NULL, 0)), NULL),
        1, 2, 3, 4, 5, 6, 7, 8);
    along(graph, ISN_OP_SUM, NULL, x, 3);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "axis 3 is outside rank 3");
}

static void reducing_nothing_gives_the_identity(void **state) {
    isn_graph *graph = *state;
    isn_tensor *none = constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(0), NUMBERS(0));
    const double identities[] = {0, NAN, 1, -INFINITY, INFINITY};
    for (isn_op op = ISN_OP_SUM; op <= ISN_OP_REDUCE_MIN; op++)
        assert_holds(reduce_all(graph, op, none, NULL), identities[op - ISN_OP_SUM]);
    assert_holds(reduce_all(graph, ISN_OP_REDUCE_MIN,
                            constant_of(graph, ISONN_BOOL, ISN_SHAPE(0), NUMBERS(0)), NULL),
                 1);
    isn_tensor *quantized =
        with_scale(graph, constant_of(graph, ISONN_INT8, ISN_SHAPE(0), NUMBERS(0)), 1, -9);
    assert_holds(reduce_all(graph, ISN_OP_SUM, quantized, NULL), -9);
    along(graph, ISN_OP_ARG_MAX, NULL, none, 0);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_DATA, "empty");
}

static void nan_spreads(void **state) {
    for (isn_op op = ISN_OP_SUM; op <= ISN_OP_REDUCE_MIN; op++)
        assert_holds(reduce_all(*state, op, LIST(*state, ISONN_FLOAT32, 1, NAN, 2), NULL), NAN);
}

static void ties_go_to_the_first_index_unless_asked(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = LIST(graph, ISONN_FLOAT32, 1, 5, 5, 1, 3);
    assert_holds(along(graph, ISN_OP_ARG_MAX, NULL, x, 0), 1);
    assert_holds(along(graph, ISN_OP_ARG_MIN, NULL, x, -1), 0);
    assert_holds(along(graph, ISN_OP_ARG_MIN, &(isn_arg_attrs){.last_index = true}, x, 0), 3);
}

static void cumsum_runs_either_way(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = constant_of(graph, ISONN_INT64, ISN_SHAPE(3, 2), NUMBERS(1, 10, 2, 20, 3, 30));
    assert_holds(along(graph, ISN_OP_CUMSUM, NULL, x, 0), 1, 10, 3, 30, 6, 60);
    assert_holds(along(graph, ISN_OP_CUMSUM, &(isn_cumsum_attrs){true, true}, x, -2), 5, 50, 3, 30,
                 0, 0);
}

static void top_k_is_stable_along_any_axis(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(3, 2), NUMBERS(7, 1, 2, NAN, 7, 3));
    isn_tensor *outputs[] = {isn_emit_tensor_like(graph, x),
                             isn_graph_add_tensor(graph, ISONN_INT32)};
    isn_graph_add_node(graph, ISN_OP_TOP_K, &(isn_top_k_attrs){.axis = 0},
                       ISN_TENSORS(x, ISN_EMIT_INTEGERS(graph, 2)), outputs, 2);
    assert_holds(outputs[0], 7, NAN, 7, 3);
    assert_holds(outputs[1], 0, 1, 2, 2);
    isn_tensor *others[] = {isn_emit_tensor_like(graph, x),
                            isn_graph_add_tensor(graph, ISONN_INT32)};
    isn_graph_add_node(graph, ISN_OP_TOP_K, NULL, ISN_TENSORS(x, ISN_EMIT_INTEGERS(graph, 3)),
                       others, 2);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "k is 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(quantized_sums_saturate_and_keep_their_sign),
        graph_test(a_quantized_mean_follows_the_nodes_mode),
        graph_test(axes_may_be_negative_repeated_or_empty),
        graph_test(reducing_nothing_gives_the_identity),
        graph_test(nan_spreads),
        graph_test(ties_go_to_the_first_index_unless_asked),
        graph_test(cumsum_runs_either_way),
        graph_test(top_k_is_stable_along_any_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
