#include "ir/emit.h"
#include "ir/ops/fixed_point_rnn.h"
#include "micro/generate/kinds.h"

static isn_tensor *matrix(test_layer *layer, isonn_type type, int64_t rows, int64_t columns) {
    return layer_constant(layer, isn_graph_add_tensor(layer->graph, type),
                          ISN_SHAPE(rows, columns));
}

static void build_cells(test_layer *layer) {
    isn_graph *graph = layer->graph;
    isn_cell_attrs attrs = {(int32_t)(layer->seed % 3)};
    const bool is_simple = attrs.cell == ISN_SIMPLE_CELL;
    attrs.reverse = layer_one_in(layer, 2);
    attrs.last_only = layer_one_in(layer, 3);
    attrs.truncate = layer_one_in(layer, 2);
    attrs.input_shift = is_simple ? layer_int(layer, 7, 10) : layer_int(layer, -2, 4);
    attrs.recurrent_shift = is_simple ? layer_int(layer, 15, 18) : layer_int(layer, 8, 12);
    attrs.admit_shift = layer_int(layer, 12, 20);
    attrs.gate_bits = layer_int(layer, 5, 15);
    attrs.cell_bits = layer_int(layer, 0, 10);
    const int64_t steps = layer_int(layer, 1, 5), depth = layer_channels(layer, 70);
    const int64_t units = layer_channels(layer, 45), rows = units * isn_cell_gate_count(attrs.cell);
    isn_tensor *inputs[ISN_CELL_INPUT_COUNT], *outputs[2];
    inputs[ISN_CELL_X] =
        layer_input(layer, isn_graph_add_tensor(graph, ISONN_INT8), ISN_SHAPE(steps, depth));
    inputs[ISN_CELL_STATE] = matrix(layer, ISONN_INT16, attrs.cell == ISN_LSTM_CELL ? 2 : 1, units);
    inputs[ISN_CELL_WEIGHTS] = matrix(layer, ISONN_INT8, rows, depth);
    inputs[ISN_CELL_RECURRENT] = matrix(layer, ISONN_INT8, rows, units);
    inputs[ISN_CELL_BIASES] = matrix(layer, ISONN_INT32, 2, rows);
    inputs[ISN_CELL_CURVES] = matrix(layer, ISONN_INT16, is_simple ? 1 : 2, ISN_CELL_KNOTS);
    outputs[0] = isn_graph_add_tensor(graph, ISONN_INT8);
    outputs[1] = isn_graph_add_tensor(graph, ISONN_INT16);
    isn_graph_add_node(graph, ISN_OP_FIXED_POINT_RNN, &attrs, inputs, ISN_CELL_INPUT_COUNT, outputs,
                       2);
}

const test_layer_kind cell_kinds[] = {
    {"cells", build_cells},
    {0},
};
