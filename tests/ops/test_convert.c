#include "ir/ops/convert.h"
#include "support/constants.h"

static isn_tensor *quantize(isn_graph *graph, isn_tensor *x, isn_tensor *output) {
    return isn_emit(graph, ISN_OP_QUANTIZE, NULL, &x, 1, output);
}

static void quantizing_rounds_in_the_nodes_mode_and_saturates(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = LIST(graph, ISONN_FLOAT32, -5, -3, 1, 5, 1e30, -INFINITY, NAN);
    const double expected[][4] = {{-2, -1, 2, 4}, {-1, -1, 1, 3}, {-1, 0, 2, 4}};
    for (graph->rounding = 0; graph->rounding <= ISONN_ROUND_SHIFT; graph->rounding++) {
        const double *ties = expected[graph->rounding];
        assert_holds(quantize(graph, x, scaled_output(graph, ISONN_INT8, 2, 1)), ties[0], ties[1],
                     ties[2], ties[3], 127, -128, 1);
    }
}

static void each_channel_has_its_own_encoding(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(1, 3, 3), NUMBERS(4, -4, 40));
    isn_tensor *y = isn_graph_add_tensor(graph, ISONN_INT4);
    isn_tensor_set_quant(graph, y, (float[]){1, 2, 4}, (int32_t[]){0, 1, -7}, 3, 1);
    assert_holds(quantize(graph, x, y), 4, -4, 7, 3, -1, 7, -6, -8, 3);
    assert_holds(isn_emit(graph, ISN_OP_DEQUANTIZE, NULL, &y, 1, NULL), 4, -4, 7, 4, -4, 12, 4, -4,
                 40);
}

static void requantizing_saturates(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = with_scale(graph, LIST(graph, ISONN_INT32, INT32_MIN, 3, INT32_MAX), 1, 1);
    assert_holds(quantize(graph, x, scaled_output(graph, ISONN_UINT8, 0.25F, 100)), 0, 108, 255);
    assert_holds(quantize(graph, x, scaled_output(graph, ISONN_INT16, 1, -1)), -32768, 1, 32767);
}

static void casts_are_defined_on_every_value(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = LIST(graph, ISONN_FLOAT32, -1.9, 0.5, 1e30, -INFINITY, NAN);
    assert_holds(isn_emit_cast(graph, x, ISONN_INT32), -1, 0, INT32_MAX, INT32_MIN, 0);
    assert_holds(isn_emit_cast(graph, x, ISONN_UINT8), 0, 0, 255, 0, 0);
    assert_holds(isn_emit_cast(graph, x, ISONN_BOOL), 1, 1, 1, 1, 1);
    isn_tensor *integers = LIST(graph, ISONN_INT32, 256, -1, 0);
    assert_holds(isn_emit_cast(graph, integers, ISONN_UINT8), 0, 255, 0);
    assert_holds(isn_emit_cast(graph, integers, ISONN_BOOL), 1, 1, 0);
}

static void bitcast_trades_width_for_a_last_axis(void **state) {
    isn_graph *graph = *state;
    isn_tensor *one = LIST(graph, ISONN_FLOAT32, 1);
    isn_tensor *halves =
        isn_emit(graph, ISN_OP_BITCAST, NULL, &one, 1, isn_graph_add_tensor(graph, ISONN_UINT16));
    assert_shape_is(halves, "[1, 2]");
    assert_holds(
        isn_emit(graph, ISN_OP_BITCAST, NULL, &halves, 1, isn_graph_add_tensor(graph, ISONN_INT32)),
        0x3f800000);
    isn_emit(graph, ISN_OP_BITCAST, NULL, &halves, 1, isn_graph_add_tensor(graph, ISONN_INT64));
    assert_fails(evaluate_graph(graph), ISONN_ERROR_MODEL, "needs a last axis of 4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(quantizing_rounds_in_the_nodes_mode_and_saturates),
        graph_test(each_channel_has_its_own_encoding),
        graph_test(requantizing_saturates),
        graph_test(casts_are_defined_on_every_value),
        graph_test(bitcast_trades_width_for_a_last_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
