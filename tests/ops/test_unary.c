#include "ir/ops/unary.h"
#include "support/constants.h"

static isn_tensor *unary(isn_graph *graph, isn_op op, isn_tensor *x) {
    return isn_emit(graph, op, NULL, &x, 1, NULL);
}

static void nan_passes_through_every_operator(void **state) {
    const isonn_type types[] = {ISONN_FLOAT32, ISONN_FLOAT16, ISONN_BFLOAT16, ISONN_FLOAT64};
    for (size_t i = 0; i < ISN_COUNT_OF(types); i++)
        for (isn_op op = ISN_OP_ABS; op < ISN_OP_NOT; op++)
            assert_holds(unary(*state, op, LIST(*state, types[i], NAN)), NAN);
}

static void infinities_give_the_limits(void **state) {
    const struct {
        isn_op op;
        double below, above;
    } limits[] = {{ISN_OP_SQRT, NAN, INFINITY},
                  {ISN_OP_RSQRT, NAN, 0},
                  {ISN_OP_EXP, 0, INFINITY},
                  {ISN_OP_LOG, NAN, INFINITY},
                  {ISN_OP_TANH, -1, 1},
                  {ISN_OP_LOGISTIC, 0, 1},
                  {ISN_OP_ELU, -1, INFINITY},
                  {ISN_OP_GELU, 0, INFINITY},
                  {ISN_OP_GELU_TANH, 0, INFINITY},
                  {ISN_OP_HARD_SWISH, 0, INFINITY},
                  {ISN_OP_SOFTPLUS, 0, INFINITY}};
    for (size_t i = 0; i < ISN_COUNT_OF(limits); i++)
        assert_holds(unary(*state, limits[i].op, LIST(*state, ISONN_FLOAT32, -INFINITY, INFINITY)),
                     limits[i].below, limits[i].above);
}

static void round_takes_ties_to_even(void **state) {
    assert_holds(unary(*state, ISN_OP_ROUND, LIST(*state, ISONN_FLOAT32, 0.5, 1.5, 2.5, -2.5, 2.6)),
                 0, 2, 2, -2, 3);
}

static void plain_integers_wrap(void **state) {
    isn_graph *graph = *state;
    assert_holds(unary(graph, ISN_OP_ABS, LIST(graph, ISONN_INT64, -0x1p63, -3)), -0x1p63, 3);
    assert_holds(unary(graph, ISN_OP_NEG, LIST(graph, ISONN_INT8, -128, 5)), -128, -5);
    assert_holds(unary(graph, ISN_OP_SQUARE, LIST(graph, ISONN_INT32, 65537)), 131073);
    assert_holds(unary(graph, ISN_OP_SIGN, LIST(graph, ISONN_UINT64, 0x1p63, 0)), 1, 0);
    assert_holds(unary(graph, ISN_OP_NOT, LIST(graph, ISONN_UINT8, 0, 5)), 255, 250);
    assert_holds(unary(graph, ISN_OP_NOT,
                       isn_emit_constant(graph, ISONN_BOOL, ISN_SHAPE(2), (uint8_t[]){0, 2})),
                 1, 0);
}

static void a_quantized_clamp_rescales_in_the_nodes_mode(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = with_scale(graph, LIST(graph, ISONN_INT8, -100, 0, 8, 16, 127), 0.25F, 6);
    const isn_clamp_attrs attrs = {{-3, 6}};
    const double expected[][3] = {{-2, 1, 3}, {-2, 0, 2}, {-1, 1, 3}}; /* of -1.5, 0.5 and 2.5 */
    for (graph->rounding = 0; graph->rounding <= ISONN_ROUND_SHIFT; graph->rounding++) {
        const double *ties = expected[graph->rounding];
        assert_holds(
            isn_emit(graph, ISN_OP_CLAMP, &attrs, &x, 1, scaled_output(graph, ISONN_UINT8, 1, 10)),
            7, 10 + ties[0], 10 + ties[1], 10 + ties[2], 16);
    }
}

static void tables_saturate_where_the_function_is_huge(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = with_scale(graph, LIST(graph, ISONN_INT8, -128, 0, 30, 127), 1, 0);
    assert_holds(unary(graph, ISN_OP_EXP, x), 0, 1, 127, 127);
    assert_holds(unary(graph, ISN_OP_LOG, x), -128, -128, 3, 5);
    assert_holds(unary(graph, ISN_OP_RSQRT, x), 127, 127, 0, 0);
}

static void int16_functions_honour_any_encoding(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = with_scale(graph, LIST(graph, ISONN_INT16, 100, 4196), 0x1p-12F, 100);
    assert_holds(isn_emit(graph, ISN_OP_LOGISTIC, NULL, &x, 1,
                          scaled_output(graph, ISONN_INT16, 0.001F, -7)),
                 493, 724);
    assert_holds_near(
        isn_emit(graph, ISN_OP_EXP, NULL, &x, 1, scaled_output(graph, ISONN_INT16, 0.001F, -7)), 1,
        993, 2711);
}

static isn_tensor *triples(isn_graph *graph, int64_t count) {
    void *data;
    isn_tensor *table = isn_emit_blank_constant(graph, ISONN_INT16, ISN_SHAPE(count), &data);
    for (int64_t i = 0; i < count; i++)
        ((int16_t *)data)[i] = (int16_t)(3 * i);
    return table;
}

static void lookup_counts_from_the_lowest_value(void **state) {
    isn_graph *graph = *state;
    assert_holds(isn_emit(graph, ISN_OP_LOOKUP, NULL,
                          ISN_TENSORS(LIST(graph, ISONN_INT8, -128, 0, 127), triples(graph, 256)),
                          NULL),
                 0, 384, 765);
    assert_holds(
        isn_emit(graph, ISN_OP_LOOKUP, NULL,
                 ISN_TENSORS(LIST(graph, ISONN_INT16, -32768, 64, 32767), triples(graph, 513)),
                 NULL),
        0, 770, 1536);
    isn_emit(graph, ISN_OP_LOOKUP, NULL,
             ISN_TENSORS(LIST(graph, ISONN_INT8, 0), triples(graph, 255)), NULL);
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "has shape [255], not [256]");
}

static void unfit_types_are_refused(void **state) {
    unary(*state, ISN_OP_SQRT, LIST(*state, ISONN_INT32, 4));
    assert_fails(evaluate_graph(*state), ISONN_ERROR_UNSUPPORTED, "the input cannot be int32");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(nan_passes_through_every_operator),
        graph_test(infinities_give_the_limits),
        graph_test(round_takes_ties_to_even),
        graph_test(plain_integers_wrap),
        graph_test(a_quantized_clamp_rescales_in_the_nodes_mode),
        graph_test(tables_saturate_where_the_function_is_huge),
        graph_test(int16_functions_honour_any_encoding),
        graph_test(lookup_counts_from_the_lowest_value),
        graph_test(unfit_types_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
