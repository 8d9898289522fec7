#include "ir/emit.h"
#include "ir/ops/pool.h"
#include "ir/ops/q_format.h"
#include "ir/ops/recurrent.h"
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

/* A wide average leaves values close enough for the softmax to tell apart. */
static void build_q_format(test_layer *layer) {
    isn_pool_attrs attrs;
    isn_op_default_attrs(ISN_OP_FIXED_POINT_POOL, &attrs);
    attrs.window.padding = ISN_PADDING_SAME;
    attrs.divisor_shift = layer_one_in(layer, 3);
    isn_shape shape = ISN_SHAPE(1, 0, 0, layer_channels(layer, 20));
    for (int axis = 0; axis < 2; axis++) {
        shape.dim[axis + 1] = layer_int(layer, 4, 9);
        attrs.kernel[axis] = layer_int(layer, 3, 7);
        attrs.window.stride[axis] = layer_int(layer, 1, 2);
    }
    isn_tensor *x = layer_input(layer, isn_graph_add_tensor(layer->graph, ISONN_INT8), shape);
    x = isn_emit(layer->graph, ISN_OP_FIXED_POINT_POOL, &attrs, ISN_TENSORS(x), NULL);
    if (layer->seed % 2)
        isn_emit(layer->graph, ISN_OP_FIXED_POINT_SOFTMAX, NULL, ISN_TENSORS(x), NULL);
}

static isn_tensor *scaled(test_layer *layer, isonn_type type, float scale) {
    layer->type = type;
    return layer_tensor(layer, scale);
}

static isn_tensor *weights(test_layer *layer, isonn_type type, float scale, isn_shape shape) {
    isn_tensor *tensor = isn_graph_add_tensor(layer->graph, type);
    isn_tensor_set_quant(layer->graph, tensor, &scale, NULL, 1, 0);
    return layer_constant(layer, tensor, shape);
}

static void build_svdf(test_layer *layer) {
    isn_graph *graph = layer->graph;
    graph->rounding = ISONN_ROUND_DOUBLE;
    isn_svdf_attrs attrs;
    isn_op_default_attrs(ISN_OP_SVDF, &attrs);
    attrs.rank = layer_int(layer, 1, 3);
    const isonn_type type = layer->seed % 2 ? ISONN_INT8 : ISONN_INT16;
    const float step = type == ISONN_INT8 ? 0x1p-7F : 0x1p-15F;
    const int64_t batch = layer_int(layer, 1, 2), depth = layer_channels(layer, 30);
    const int64_t filters = (int64_t)attrs.rank * layer_channels(layer, 20),
                  memory = layer_int(layer, 1, 11);
    isn_tensor *inputs[4], *outputs[2];
    inputs[ISN_SVDF_X] =
        layer_input(layer, scaled(layer, ISONN_INT8, 0x1p-7F), ISN_SHAPE(batch, depth));
    inputs[ISN_SVDF_FEATURE] = weights(layer, ISONN_INT8, 0.002F, ISN_SHAPE(filters, depth));
    inputs[ISN_SVDF_TIME] = weights(layer, type, step, ISN_SHAPE(filters, memory));
    inputs[ISN_SVDF_STATE] =
        layer_input(layer, scaled(layer, type, step), ISN_SHAPE(batch, filters * memory));
    outputs[0] = scaled(layer, ISONN_INT8, 0.03F);
    outputs[1] = isn_emit_tensor_like(graph, inputs[ISN_SVDF_STATE]);
    isn_graph_add_node(graph, ISN_OP_SVDF, &attrs, inputs, 4, outputs, 2);
}

static isn_tensor *then(test_layer *layer, isn_op op, isn_tensor *a, isn_tensor *b, float scale) {
    isn_tensor *inputs[] = {a, b};
    return isn_emit(layer->graph, op, NULL, inputs, b ? 2 : 1, scaled(layer, ISONN_INT16, scale));
}

static void build_block16(test_layer *layer) {
    const float step = 0x1p-13F;
    layer->graph->rounding = ISONN_ROUND_DOUBLE;
    const int64_t rows = layer_int(layer, 1, 2), depth = layer_channels(layer, 40);
    isn_tensor *narrow = layer_input(layer, scaled(layer, ISONN_INT8, 0x1p-7F), ISN_SHAPE(depth));
    isn_tensor *x =
        layer_input(layer, scaled(layer, ISONN_INT16, step / 2), ISN_SHAPE(rows, depth));
    isn_tensor *gate = then(layer, ISN_OP_QUANTIZE, narrow, NULL, step);
    isn_tensor *bent = then(layer, ISN_OP_LEAKY_RELU, x, NULL, step / 2);
    isn_tensor *gated = then(layer, ISN_OP_MUL, bent, gate, step);
    x = then(layer, layer->seed % 2 ? ISN_OP_ADD : ISN_OP_SUB, x, gated, step);
    isn_emit(layer->graph, ISN_OP_QUANTIZE, NULL, ISN_TENSORS(x), scaled(layer, ISONN_INT8, 0.03F));
    then(layer, ISN_OP_FULLY_CONNECTED, x,
         weights(layer, ISONN_INT8, 0.002F, ISN_SHAPE(layer_channels(layer, 40), depth)), step);
}

const test_layer_kind micro_layer_kinds[] = {
    {"cells", build_cells},
    {"q_format", build_q_format},
    {"svdf", build_svdf},
    {"block16", build_block16},
    {0},
};
