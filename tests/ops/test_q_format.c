#include "ir/ops/pool.h"
#include "ir/ops/q_format.h"
#include "support/constants.h"

typedef struct layer {
    isn_tensor *inputs[ISN_CELL_INPUT_COUNT], *outputs[2];
} layer;

/* One unit, over the inputs 3 and 5. Every weight is 2, and knot i of each curve is i * rise. */
static layer layer_of(isn_graph *graph, isn_cell_kind cell, double rise) {
    const int64_t rows = isn_cell_gate_count(cell);
    double knots[ISN_CELL_KNOTS];
    for (int i = 0; i < ISN_CELL_KNOTS; i++)
        knots[i] = (int8_t)i * rise;
    return (layer){
        {constant_of(graph, ISONN_INT8, ISN_SHAPE(2, 1), NUMBERS(3, 5)),
         constant_of(graph, ISONN_INT16, ISN_SHAPE(cell == ISN_LSTM_CELL ? 2 : 1, 1), NUMBERS(8)),
         constant_of(graph, ISONN_INT8, ISN_SHAPE(rows, 1), NUMBERS(2)),
         constant_of(graph, ISONN_INT8, ISN_SHAPE(rows, 1), NUMBERS(2)),
         constant_of(graph, ISONN_INT32, ISN_SHAPE(2, rows), NUMBERS(0)),
         constant_of(graph, ISONN_INT16, ISN_SHAPE(cell == ISN_SIMPLE_CELL ? 1 : 2, ISN_CELL_KNOTS),
                     knots, ISN_CELL_KNOTS)},
        {isn_graph_add_tensor(graph, ISONN_INT8), isn_graph_add_tensor(graph, ISONN_INT16)}};
}

static void add(isn_graph *graph, layer *l, isn_cell_attrs attrs) {
    isn_graph_add_node(graph, ISN_OP_FIXED_POINT_RNN, &attrs, l->inputs, ISN_CELL_INPUT_COUNT,
                       l->outputs, 2);
}

static void a_simple_cell_runs_both_ways_and_saturates(void **state) {
    layer forward = layer_of(*state, ISN_SIMPLE_CELL, 1),
          back = layer_of(*state, ISN_SIMPLE_CELL, 1);
    add(*state, &forward, (isn_cell_attrs){.recurrent_shift = 2});
    assert_holds(forward.outputs[0], 6 + 4, 10 + 5);
    add(*state, &back, (isn_cell_attrs){.reverse = true, .input_shift = -2});
    assert_holds(back.outputs[0], 127, 40 + 16);
    assert_holds(back.outputs[1], 127);
}

/* The curves are the identity, and a is 6144 and then 10240. */
static void gated_cells_follow_their_formulas(void **state) {
    isn_cell_attrs attrs = {ISN_GRU_CELL, .input_shift = -10, .admit_shift = 15, .gate_bits = 8,
                            .cell_bits = 8};
    layer gru = layer_of(*state, ISN_GRU_CELL, 256), lstm = layer_of(*state, ISN_LSTM_CELL, 256);
    add(*state, &gru, attrs);
    /* 6160 * 8 + 26607 * (6144 + 3) is 4993; 20226 * 4993 + 12541 * (10240 + 6164) is 9360. */
    assert_holds(gru.outputs[0], 4993 >> 8, 9360 >> 8);
    assert_holds(gru.outputs[1], 9360);
    attrs.cell = ISN_LSTM_CELL;
    attrs.last_only = attrs.truncate = true;
    add(*state, &lstm, attrs);
    /* The cell is 1 + 1158, and hidden 217. Then the gates are 10674, and the cell 377 + 3476. */
    assert_holds(lstm.outputs[0], 1255 >> 8);
    assert_holds(lstm.outputs[1], 1255, 3853);
}

static void operands_and_shifts_are_checked(void **state) {
    layer l = layer_of(*state, ISN_GRU_CELL, 1);
    add(*state, &l, (isn_cell_attrs){ISN_LSTM_CELL});
    assert_fails(evaluate_graph(*state), ISONN_ERROR_MODEL, "the state must be int16 [2, ");
    l = layer_of(*state, ISN_GRU_CELL, 1);
    add(*state, &l, (isn_cell_attrs){ISN_GRU_CELL, .gate_bits = 16});
    assert_fails(evaluate_graph(*state), ISONN_ERROR_MODEL, "gate_bits must be from 0 to 15");
}

static void an_average_truncates_and_counts_no_padding(void **state) {
    isn_pool_attrs attrs;
    isn_op_default_attrs(ISN_OP_FIXED_POINT_POOL, &attrs);
    attrs.kernel[0] = 3;
    attrs.window.pad_before[0] = 1;
    isn_tensor *x = constant_of(*state, ISONN_INT8, ISN_SHAPE(1, 4, 1), NUMBERS(-4, -3, 99, 100));
    assert_holds(isn_emit(*state, ISN_OP_FIXED_POINT_POOL, &attrs, ISN_TENSORS(x), NULL), -3, 30,
                 65);
    attrs.divisor_shift = 2;
    assert_holds(isn_emit(*state, ISN_OP_FIXED_POINT_POOL, &attrs, ISN_TENSORS(x), NULL), -7, 92,
                 196 - 256);
}

/* The first line's powers are 256, 128 and 0, and 2^20 / 384 is 2730. */
static void a_softmax_is_in_base_two(void **state) {
    isn_tensor *x =
        constant_of(*state, ISONN_INT8, ISN_SHAPE(2, 3), NUMBERS(9, 8, 1, -128, 127, 0));
    assert_holds(isn_emit(*state, ISN_OP_FIXED_POINT_SOFTMAX, NULL, ISN_TENSORS(x), NULL), 85, 42,
                 0, 0, 127, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(a_simple_cell_runs_both_ways_and_saturates),
        graph_test(gated_cells_follow_their_formulas),
        graph_test(an_average_truncates_and_counts_no_padding),
        graph_test(a_softmax_is_in_base_two),
        graph_test(operands_and_shifts_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
