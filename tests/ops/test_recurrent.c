#include "ir/ops/recurrent.h"
#include "support/constants.h"

/* A layer of one unit whose activations are all the identity, so that its sums can be followed. */
typedef struct layer {
    isn_graph *graph;
    isn_op op;
    isn_recurrent_attrs attrs;
    isn_tensor *inputs[ISN_RECURRENT_INPUT_COUNT], *outputs[3];
} layer;

static isn_tensor *matrix(isn_graph *graph, double value) {
    return constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(1, 1), &value, 1);
}

static layer layer_of(isn_graph *graph, isn_op op, isn_shape shape, const double *x, size_t count) {
    const isn_activation identity = {ISN_ACTIVATION_AFFINE, 1, 0};
    return (layer){graph,
                   op,
                   {.gate = identity, .candidate = identity, .output = identity},
                   {constant_of(graph, ISONN_FLOAT32, shape, x, count)}};
}

static void set_gate(layer *self, size_t gate, double weight, double recurrent, double bias) {
    self->inputs[ISN_RECURRENT_WEIGHTS + gate] = matrix(self->graph, weight);
    self->inputs[ISN_RECURRENT_RECURRENT + gate] = matrix(self->graph, recurrent);
    self->inputs[ISN_RECURRENT_BIAS + gate] = LIST(self->graph, ISONN_FLOAT32, bias);
}

static isn_tensor *add_layer(layer *self) {
    const size_t count = self->op == ISN_OP_LSTM ? 3 : 2;
    for (size_t i = 0; i < count; i++)
        self->outputs[i] = isn_graph_add_tensor(self->graph, ISONN_TYPE_NONE);
    isn_graph_add_node(self->graph, self->op, &self->attrs, self->inputs, ISN_RECURRENT_INPUT_COUNT,
                       self->outputs, count);
    return self->outputs[0];
}

static void lengths_end_each_sequence_in_both_directions(void **state) {
    layer rnn = layer_of(*state, ISN_OP_RNN, ISN_SHAPE(2, 3, 1), NUMBERS(1, 2, 3, 4, 5, 6));
    set_gate(&rnn, 0, 1, 10, 0);
    rnn.inputs[ISN_RECURRENT_LENGTHS] = LIST(*state, ISONN_INT32, 3, 2);
    assert_holds(add_layer(&rnn), 1, 12, 123, 4, 45, 0);
    assert_holds(rnn.outputs[1], 123, 45);
    rnn.attrs.reverse = true;
    assert_holds(add_layer(&rnn), 321, 32, 3, 54, 5, 0);
    rnn.inputs[ISN_RECURRENT_LENGTHS] = LIST(*state, ISONN_INT32, 3, 4);
    add_layer(&rnn);
    assert_fails(evaluate_graph(*state), ISONN_ERROR_DATA, "sequence 1 has length 4");
    rnn.inputs[ISN_RECURRENT_LENGTHS] = NULL;
    rnn.attrs.time_major = true;
    assert_holds(add_layer(&rnn), 41, 52, 63, 4, 5, 6);
}

static void a_gru_resets_before_or_after_its_product(void **state) {
    layer gru = layer_of(*state, ISN_OP_GRU, ISN_SHAPE(1, 1), NUMBERS(1));
    gru.inputs[ISN_RECURRENT_HIDDEN] = matrix(*state, 8);
    set_gate(&gru, ISN_GRU_UPDATE, 0, 0, 0.25);
    set_gate(&gru, ISN_GRU_RESET, 0.5, 0, 0);
    set_gate(&gru, ISN_GRU_CANDIDATE, 3, 2, 1);
    gru.inputs[ISN_RECURRENT_CANDIDATE_BIAS] = LIST(*state, ISONN_FLOAT32, 8);
    assert_holds(add_layer(&gru), 0.75 * (3 + 1 + 2 * 0.5 * 8 + 8) + 0.25 * 8);
    gru.attrs.linear_before_reset = true;
    assert_holds(add_layer(&gru), 0.75 * (3 + 1 + 0.5 * (2 * 8 + 8)) + 0.25 * 8);
}

static void a_missing_gate_is_one_less_the_other(void **state) {
    for (size_t gate = ISN_LSTM_INPUT; gate <= ISN_LSTM_FORGET; gate++) {
        layer lstm = layer_of(*state, ISN_OP_LSTM, ISN_SHAPE(1, 1), NUMBERS(1));
        lstm.inputs[ISN_RECURRENT_CELL] = matrix(*state, 8);
        set_gate(&lstm, ISN_LSTM_CANDIDATE, 4, 0, 0);
        set_gate(&lstm, ISN_LSTM_OUTPUT, 0, 0, 0);
        lstm.inputs[ISN_RECURRENT_PEEPHOLE + ISN_LSTM_OUTPUT] = LIST(*state, ISONN_FLOAT32, 1);
        add_layer(&lstm);
        assert_fails(evaluate_graph(*state), ISONN_ERROR_MODEL, "gate 0 needs its weights");
        set_gate(&lstm, gate, 0.25, 0, 0);
        const double cell = gate == ISN_LSTM_INPUT ? 0.75 * 8 + 0.25 * 4 : 0.25 * 8 + 0.75 * 4;
        assert_holds(add_layer(&lstm), cell * cell);
        assert_holds(lstm.outputs[2], cell);
    }
}

static void operands_must_agree(void **state) {
    layer rnn = layer_of(*state, ISN_OP_RNN, ISN_SHAPE(1, 3, 2), NUMBERS(1));
    set_gate(&rnn, 0, 1, 1, 0);
    add_layer(&rnn);
    assert_fails(evaluate_graph(*state), ISONN_ERROR_MODEL,
                 "gate 0: the weights must have shape [?, 2], not [1, 1]");
    rnn.inputs[ISN_RECURRENT_PROJECTION] = matrix(*state, 1);
    add_layer(&rnn);
    assert_fails(evaluate_graph(*state), ISONN_ERROR_MODEL, "has no use");
}

static void svdf_remembers_its_last_features(void **state) {
    isn_graph *graph = *state;
    isn_svdf_attrs attrs;
    isn_op_default_attrs(ISN_OP_SVDF, &attrs);
    attrs.rank = 2;
    isn_tensor *inputs[] = {
        matrix(graph, 3), constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(2, 1), NUMBERS(1, 2)),
        constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(2, 2), NUMBERS(1000, 100, 10, 1)),
        constant_of(graph, ISONN_FLOAT32, ISN_SHAPE(1, 4), NUMBERS(9, 1, 9, 2))};
    isn_tensor *outputs[] = {isn_emit_tensor_like(graph, inputs[0]),
                             isn_emit_tensor_like(graph, inputs[0])};
    isn_graph_add_node(graph, ISN_OP_SVDF, &attrs, inputs, 4, outputs, 2);
    assert_holds(outputs[0], 1326);
    assert_holds(outputs[1], 1, 3, 2, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(lengths_end_each_sequence_in_both_directions),
        graph_test(a_gru_resets_before_or_after_its_product),
        graph_test(a_missing_gate_is_one_less_the_other),
        graph_test(operands_must_agree),
        graph_test(svdf_remembers_its_last_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
