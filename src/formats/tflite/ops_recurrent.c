#include "formats/tflite/operator.h"
#include "ir/compose.h"
#include "ir/ops/recurrent.h"

/* Where an LSTM's tensors lie, from its first weights. Gates come in the IR's order, and there is
 * no peephole for the candidate. */
enum {
    LSTM_WEIGHTS = 0,
    LSTM_RECURRENT = 4,
    LSTM_PEEPHOLE = 8,
    LSTM_BIAS = 11,
    LSTM_PROJECTION = 15,
    LSTM_PROJECTION_BIAS = 16,
    LSTM_PARAMETERS = 17
};
enum {
    LSTM_HIDDEN = 18,
    LSTM_NORM = 20,
    LSTM_INPUTS = 24,
    LSTM_INTERMEDIATES = 5
};
enum {
    BOTH_LSTM_STATES = 35,
    BOTH_LSTM_AUX = 39,
    BOTH_LSTM_AUX_WEIGHTS = 40,
    BOTH_LSTM_INPUTS = 48
};
enum {
    RNN_WEIGHTS,
    RNN_RECURRENT,
    RNN_BIAS,
    RNN_HIDDEN,
    RNN_PARAMETERS
};
enum {
    BOTH_RNN_AUX = 9,
    BOTH_RNN_AUX_WEIGHTS = 10,
    BOTH_RNN_INPUTS = 12
};
enum {
    SVDF_BIAS = 3,
    SVDF_STATE = 4
};
enum {
    GRU_WEIGHTS = 1,
    GRU_BIAS,
    GRU_RECURRENT,
    GRU_RECURRENT_BIAS,
    GRU_STATE
};
enum {
    BASIC_X,
    BASIC_HIDDEN,
    BASIC_WEIGHTS,
    BASIC_BIAS,
    BASIC_CELL,
    BASIC_INPUTS
};

/* One direction of a layer, as the IR takes it. */
typedef struct layer {
    isn_op op;
    isn_recurrent_attrs attrs;
    isn_tensor *inputs[ISN_RECURRENT_INPUT_COUNT];
    size_t first_state; /* among the operator's inputs: the hidden state, then any cell */
} layer;

static isonn_status read_activation(const isn_tflite_op *op, int slot, isn_activation *activation) {
    const int code = isn_flat_int8(op->options, slot, ISN_TFL_ACTIVATION_NONE);
    if (code == ISN_TFL_ACTIVATION_TANH || code == ISN_TFL_ACTIVATION_NONE) {
        *activation = (isn_activation){
            code == ISN_TFL_ACTIVATION_TANH ? ISN_ACTIVATION_TANH : ISN_ACTIVATION_AFFINE, 1, 0};
        return ISONN_OK;
    }
    isn_clamp clamp;
    ISN_TRY(isn_tflite_clamp(op, slot, &clamp));
    *activation = (isn_activation){code == ISN_TFL_ACTIVATION_RELU ? ISN_ACTIVATION_RELU
                                                                   : ISN_ACTIVATION_CLAMP,
                                   clamp.min, clamp.max};
    return ISONN_OK;
}

static int32_t input_quantization(const isn_tflite_op *op, int slot) {
    return isn_tflite_flag(op, slot) ? ISN_INPUT_ASYMMETRIC : ISN_INPUT_SYMMETRIC;
}

/* Old dynamic-range files call their symmetric int8 weights uint8. */
static isn_tensor *parameter(const isn_tflite_op *op, size_t index) {
    isn_tensor *tensor = isn_tflite_input(op, index);
    if (!tensor || tensor->type != ISONN_UINT8 || !isn_type_is_float(op->inputs[0]->type))
        return tensor;
    isn_tensor *weights = isn_graph_add_tensor(op->graph, ISONN_INT8);
    isn_tensor_set_quant(op->graph, weights, tensor->quant.scales, NULL, tensor->quant.count,
                         tensor->quant.axis);
    return isn_emit(op->graph, ISN_OP_BITCAST, NULL, &tensor, 1, weights);
}

static isonn_status begin_layer(const isn_tflite_op *op, isn_op ir_op, int activation_slot,
                                int asymmetric_slot, layer *self) {
    *self = (layer){.op = ir_op, .inputs = {op->inputs[0]}};
    isn_op_default_attrs(ir_op, &self->attrs);
    ISN_TRY(read_activation(op, activation_slot, &self->attrs.candidate));
    self->attrs.output = self->attrs.candidate;
    self->attrs.input_quantization = input_quantization(op, asymmetric_slot);
    return ISONN_OK;
}

/* Adds the node between reads and writes of its state. `y` is a tensor still to be written. */
static isonn_status emit_layer(isn_tflite_op *op, layer *self, isn_tensor *y) {
    const size_t states = self->op == ISN_OP_LSTM ? 2 : 1;
    isn_tensor *outputs[3] = {y};
    for (size_t i = 0; i < states; i++) {
        isn_tensor *state = isn_tflite_input(op, self->first_state + i);
        ISN_REQUIRE_VALID(state, "input %zu is missing", self->first_state + i);
        self->inputs[ISN_RECURRENT_HIDDEN + i] = state;
        outputs[1 + i] = isn_emit_tensor_like(op->graph, state);
    }
    isn_graph_add_node(op->graph, self->op, &self->attrs, self->inputs, ISN_RECURRENT_INPUT_COUNT,
                       outputs, 1 + states);
    for (size_t i = 0; i < states; i++)
        ISN_TRY(isn_tflite_store_state(op, self->first_state + i, outputs[1 + i]));
    return ISONN_OK;
}

/* The auxiliary input feeds both directions if it has weights, and otherwise is the backward input.
 */
static isonn_status emit_both(isn_tflite_op *op, layer layers[2], isn_tensor *aux, bool merges) {
    ISN_REQUIRE_VALID(op->output_count == (merges ? 1U : 2U), "has %zu outputs, and needs %d",
                      op->output_count, merges ? 1 : 2);
    const size_t last_gate = (size_t)isn_recurrent_gate_count(layers[0].op) - 1;
    if (layers[0].inputs[ISN_RECURRENT_AUX_WEIGHTS + last_gate])
        layers[0].inputs[ISN_RECURRENT_AUX] = layers[1].inputs[ISN_RECURRENT_AUX] = aux;
    else if (aux)
        layers[1].inputs[ISN_RECURRENT_X] = aux;
    layers[1].attrs.reverse = true;
    isn_tensor *halves[2];
    for (size_t i = 0; i < 2; i++) {
        halves[i] = merges ? isn_emit_tensor_like(op->graph, op->outputs[0]) : op->outputs[i];
        ISN_TRY(emit_layer(op, &layers[i], halves[i]));
    }
    if (merges)
        isn_emit_concat(op->graph, halves, 2, -1, op->outputs[0]);
    return ISONN_OK;
}

static void read_rnn(const isn_tflite_op *op, size_t first, layer *self) {
    self->inputs[ISN_RECURRENT_WEIGHTS] = parameter(op, first + RNN_WEIGHTS);
    self->inputs[ISN_RECURRENT_RECURRENT] = parameter(op, first + RNN_RECURRENT);
    self->inputs[ISN_RECURRENT_BIAS] = parameter(op, first + RNN_BIAS);
    self->first_state = first + RNN_HIDDEN;
}

static isonn_status import_rnn(isn_tflite_op *op) {
    const bool is_sequence = op->builtin->code != ISN_TFL_RNN;
    layer self;
    ISN_TRY(is_sequence ? begin_layer(op, ISN_OP_RNN, ISN_TFL_SEQUENCE_RNN_ACTIVATION,
                                      ISN_TFL_SEQUENCE_RNN_ASYMMETRIC, &self)
                        : begin_layer(op, ISN_OP_RNN, ISN_TFL_RNN_ACTIVATION,
                                      ISN_TFL_RNN_ASYMMETRIC, &self));
    self.attrs.time_major = is_sequence && isn_tflite_flag(op, ISN_TFL_SEQUENCE_RNN_TIME_MAJOR);
    read_rnn(op, 1, &self);
    return emit_layer(op, &self, op->outputs[0]);
}

static isonn_status import_bidirectional_rnn(isn_tflite_op *op) {
    layer layers[2];
    for (size_t i = 0; i < 2; i++) {
        ISN_TRY(begin_layer(op, ISN_OP_RNN, ISN_TFL_BIDIRECTIONAL_SEQUENCE_RNN_ACTIVATION,
                            ISN_TFL_BIDIRECTIONAL_SEQUENCE_RNN_ASYMMETRIC, &layers[i]));
        layers[i].attrs.time_major =
            isn_tflite_flag(op, ISN_TFL_BIDIRECTIONAL_SEQUENCE_RNN_TIME_MAJOR);
        layers[i].inputs[ISN_RECURRENT_AUX_WEIGHTS] = parameter(op, BOTH_RNN_AUX_WEIGHTS + i);
        read_rnn(op, 1 + i * RNN_PARAMETERS, &layers[i]);
    }
    return emit_both(op, layers, isn_tflite_input(op, BOTH_RNN_AUX),
                     isn_tflite_flag(op, ISN_TFL_BIDIRECTIONAL_SEQUENCE_RNN_MERGE_OUTPUTS));
}

/* Recurrent weights may be given as just their diagonal. */
static isn_tensor *as_matrix(isn_graph *graph, isn_tensor *weights) {
    if (!weights || weights->shape.rank != 1 || !isn_type_is_float(weights->type))
        return weights;
    isn_tensor *units = isn_emit_dim(graph, weights, 0);
    isn_tensor *identity = isn_emit_one_hot(graph, isn_emit_positions(graph, units), units,
                                            isn_emit_scalar(graph, weights->type, 1),
                                            isn_emit_scalar(graph, weights->type, 0), -1, NULL);
    return isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(identity, weights), NULL);
}

/* Every LSTM's options begin with the activation and the two clips. */
static isonn_status read_lstm(const isn_tflite_op *op, size_t first, int asymmetric_slot,
                              layer *self) {
    ISN_TRY(begin_layer(op, ISN_OP_LSTM, ISN_TFL_LSTM_ACTIVATION, asymmetric_slot, self));
    self->attrs.cell_clip = isn_flat_float(op->options, ISN_TFL_LSTM_CELL_CLIP, 0);
    self->attrs.projection_clip = isn_flat_float(op->options, ISN_TFL_LSTM_PROJ_CLIP, 0);
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++) {
        self->inputs[ISN_RECURRENT_WEIGHTS + gate] = parameter(op, first + LSTM_WEIGHTS + gate);
        self->inputs[ISN_RECURRENT_RECURRENT + gate] =
            as_matrix(op->graph, parameter(op, first + LSTM_RECURRENT + gate));
        self->inputs[ISN_RECURRENT_BIAS + gate] = parameter(op, first + LSTM_BIAS + gate);
        if (gate != ISN_LSTM_CANDIDATE && self->inputs[ISN_RECURRENT_WEIGHTS + gate])
            self->inputs[ISN_RECURRENT_PEEPHOLE + gate] =
                parameter(op, first + LSTM_PEEPHOLE + gate - (gate == ISN_LSTM_OUTPUT));
    }
    self->inputs[ISN_RECURRENT_PROJECTION] = parameter(op, first + LSTM_PROJECTION);
    self->inputs[ISN_RECURRENT_PROJECTION_BIAS] = parameter(op, first + LSTM_PROJECTION_BIAS);
    return ISONN_OK;
}

/* The integer kernel takes its inner scales from intermediates, and always uses tanh. */
static isonn_status read_inner_scales(const isn_tflite_op *op, isn_recurrent_attrs *attrs) {
    ISN_REQUIRE_SUPPORTED(op->intermediate_count == LSTM_INTERMEDIATES,
                          "an integer LSTM needs %d intermediate tensors, not %zu",
                          LSTM_INTERMEDIATES, op->intermediate_count);
    float *const scales[] = {&attrs->norm_input_scales[0], &attrs->norm_input_scales[1],
                             &attrs->norm_input_scales[2], &attrs->norm_input_scales[3],
                             &attrs->product_scale};
    for (size_t i = 0; i < LSTM_INTERMEDIATES; i++)
        if (isn_tensor_is_quantized(op->intermediates[i]))
            *scales[i] = isn_tensor_scale(op->intermediates[i], 0);
    /* On the way to a projection it subtracts the zero point, which moves where values saturate. */
    const int32_t zero_point = isn_tensor_zero_point(op->intermediates[ISN_MAX_GATES], 0);
    const bool is_negated = isn_tflite_input(op, 1 + LSTM_PROJECTION) && zero_point >= INT8_MIN;
    attrs->product_zero_point = is_negated ? -zero_point : zero_point;
    attrs->candidate = attrs->output = (isn_activation){ISN_ACTIVATION_TANH};
    return ISONN_OK;
}

/* Part `index` of an axis that is cut into `count` equal parts. */
static isonn_status cut(isn_graph *graph, isn_tensor *whole, int axis, int64_t index, int64_t count,
                        isn_tensor **part) {
    ISN_TRY(graph->status);
    const int64_t length = whole->shape.rank > axis ? whole->shape.dim[axis] : ISONN_UNKNOWN;
    ISN_REQUIRE_VALID(length >= 0 && length % count == 0, "shape %s does not divide among %d gates",
                      isn_shape_text(&whole->shape).text, (int)count);
    *part = isn_emit_slice(graph, whole, axis, index * (length / count),
                           (index + 1) * (length / count), NULL);
    return ISONN_OK;
}

/* The oldest form: one matrix over the input and the hidden state, whose rows are the input gate,
 * the candidate, the forget gate and the output gate. Its last two outputs are its workings. */
static isonn_status import_basic_lstm(isn_tflite_op *op) {
    ISN_REQUIRE_VALID(op->input_count == BASIC_INPUTS && op->output_count == 4,
                      "the basic kernel has 5 inputs and 4 outputs");
    for (size_t i = 0; i < BASIC_INPUTS; i++)
        ISN_REQUIRE_SUPPORTED(op->inputs[i] && op->inputs[i]->type == ISONN_FLOAT32,
                              "the basic kernel is supported only in float32");
    isn_graph *graph = op->graph;
    isn_tensor **in = op->inputs, **out = op->outputs, *gates[ISN_MAX_GATES];
    isn_emit_concat(graph, ISN_TENSORS(in[BASIC_X], in[BASIC_HIDDEN]), -1, out[2]);
    isn_emit(graph, ISN_OP_FULLY_CONNECTED, NULL,
             ISN_TENSORS(out[2], in[BASIC_WEIGHTS], in[BASIC_BIAS]), out[3]);
    for (int gate = 0; gate < ISN_MAX_GATES; gate++) {
        ISN_TRY(cut(graph, out[3], 1, gate, ISN_MAX_GATES, &gates[gate]));
        gates[gate] =
            isn_emit(graph, gate == 1 ? ISN_OP_TANH : ISN_OP_LOGISTIC, NULL, &gates[gate], 1, NULL);
    }
    isn_tensor *admitted = isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(gates[0], gates[1]), NULL);
    isn_tensor *kept =
        isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(gates[2], in[BASIC_CELL]), NULL);
    isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(admitted, kept), out[1]);
    isn_tensor *squashed = isn_emit(graph, ISN_OP_TANH, NULL, &out[1], 1, NULL);
    isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(gates[3], squashed), out[0]);
    if (!in[BASIC_HIDDEN]->is_input)
        ISN_TRY(isn_tflite_store_state(op, BASIC_HIDDEN, out[0]));
    return in[BASIC_CELL]->is_input ? ISONN_OK : isn_tflite_store_state(op, BASIC_CELL, out[1]);
}

static isonn_status import_lstm(isn_tflite_op *op) {
    const bool is_sequence = op->builtin->code != ISN_TFL_LSTM;
    if (!is_sequence && isn_tflite_flag(op, ISN_TFL_LSTM_KERNEL_TYPE))
        return import_basic_lstm(op);
    ISN_REQUIRE_VALID(op->output_count == 1, "has %zu outputs, and needs 1", op->output_count);
    layer self;
    ISN_TRY(read_lstm(op, 1,
                      is_sequence ? (int)ISN_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM_ASYMMETRIC
                                  : (int)ISN_TFL_LSTM_ASYMMETRIC,
                      &self));
    self.first_state = LSTM_HIDDEN;
    self.attrs.time_major =
        !is_sequence || isn_tflite_flag(op, ISN_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM_TIME_MAJOR);
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++)
        self.inputs[ISN_RECURRENT_NORM + gate] = parameter(op, LSTM_NORM + gate);
    if (op->inputs[0]->type == ISONN_INT8)
        ISN_TRY(read_inner_scales(op, &self.attrs));
    return emit_layer(op, &self, op->outputs[0]);
}

static isonn_status import_bidirectional_lstm(isn_tflite_op *op) {
    layer layers[2];
    for (size_t i = 0; i < 2; i++) {
        ISN_TRY(read_lstm(op, 1 + i * LSTM_PARAMETERS,
                          ISN_TFL_BIDIRECTIONAL_SEQUENCE_LSTM_ASYMMETRIC, &layers[i]));
        layers[i].first_state = BOTH_LSTM_STATES + 2 * i;
        layers[i].attrs.time_major =
            isn_flat_int8(op->options, ISN_TFL_BIDIRECTIONAL_SEQUENCE_LSTM_TIME_MAJOR, 1) != 0;
        for (size_t gate = 0; gate < ISN_MAX_GATES; gate++)
            layers[i].inputs[ISN_RECURRENT_AUX_WEIGHTS + gate] =
                parameter(op, BOTH_LSTM_AUX_WEIGHTS + i * ISN_MAX_GATES + gate);
    }
    return emit_both(op, layers, isn_tflite_input(op, BOTH_LSTM_AUX),
                     isn_tflite_flag(op, ISN_TFL_BIDIRECTIONAL_SEQUENCE_LSTM_MERGE_OUTPUTS));
}

static isonn_status import_svdf(isn_tflite_op *op) {
    isn_tensor *state = isn_tflite_input(op, SVDF_STATE);
    ISN_REQUIRE_VALID(state, "input %d is missing", SVDF_STATE);
    isn_svdf_attrs attrs;
    isn_op_default_attrs(ISN_OP_SVDF, &attrs);
    attrs.rank = isn_tflite_int(op, ISN_TFL_SVDF_RANK);
    attrs.input_quantization = input_quantization(op, ISN_TFL_SVDF_ASYMMETRIC);
    /* The integer kernel leaves its ReLU to the output's range. */
    if (op->inputs[0]->type != ISONN_INT8)
        ISN_TRY(read_activation(op, ISN_TFL_SVDF_ACTIVATION, &attrs.activation));
    isn_tensor *inputs[] = {op->inputs[0], parameter(op, ISN_SVDF_FEATURE),
                            parameter(op, ISN_SVDF_TIME), state, op->inputs[SVDF_BIAS]};
    isn_tensor *outputs[] = {op->outputs[0], isn_emit_tensor_like(op->graph, state)};
    isn_graph_add_node(op->graph, ISN_OP_SVDF, &attrs, inputs, ISN_SVDF_BIAS + 1, outputs, 2);
    return isn_tflite_store_state(op, SVDF_STATE, outputs[1]);
}

static isonn_status read_gru_gate(const isn_tflite_op *op, int gate, layer *self) {
    isn_tensor *parts[GRU_STATE] = {NULL};
    for (size_t i = GRU_WEIGHTS; i < GRU_STATE; i++)
        if (op->inputs[i])
            ISN_TRY(cut(op->graph, op->inputs[i], 0, gate, ISN_GRU_CANDIDATE + 1, &parts[i]));
    isn_tensor *bias = parts[GRU_BIAS], *recurrent_bias = parts[GRU_RECURRENT_BIAS];
    if (gate == ISN_GRU_CANDIDATE)
        self->inputs[ISN_RECURRENT_CANDIDATE_BIAS] = recurrent_bias;
    else if (recurrent_bias)
        bias = bias ? isn_emit(op->graph, ISN_OP_ADD, NULL, ISN_TENSORS(bias, recurrent_bias), NULL)
                    : recurrent_bias;
    self->inputs[ISN_RECURRENT_WEIGHTS + gate] = parts[GRU_WEIGHTS];
    self->inputs[ISN_RECURRENT_RECURRENT + gate] = parts[GRU_RECURRENT];
    self->inputs[ISN_RECURRENT_BIAS + gate] = bias;
    return ISONN_OK;
}

/* circle's GRU is Keras's, with reset_after. Its state is where each run starts, and is not kept.
 * Its writers leave time_major unset, so the state's batch tells the axes apart. */
static isonn_status import_gru(isn_tflite_op *op) {
    isn_tensor *x = op->inputs[0], *state = isn_tflite_input(op, GRU_STATE), *y = op->outputs[0];
    ISN_REQUIRE_VALID(state && state->shape.rank == 2 && x->shape.rank == 3,
                      "the input must have rank 3, and the state rank 2");
    layer self = {.inputs = {x, state}};
    isn_op_default_attrs(ISN_OP_GRU, &self.attrs);
    if (isn_tflite_flag(op, ISN_TFL_GRU_ACTIVATION))
        ISN_TRY(read_activation(op, ISN_TFL_GRU_ACTIVATION, &self.attrs.candidate));
    self.attrs.linear_before_reset = true;
    self.attrs.time_major =
        isn_tflite_flag(op, ISN_TFL_GRU_TIME_MAJOR) || x->shape.dim[1] == state->shape.dim[0];
    for (int gate = 0; gate <= ISN_GRU_CANDIDATE; gate++)
        ISN_TRY(read_gru_gate(op, gate, &self));
    const bool gives_steps = isn_tflite_flag(op, ISN_TFL_GRU_RETURN_SEQUENCES);
    isn_tensor *outputs[] = {gives_steps ? y : isn_emit_tensor_like(op->graph, y),
                             isn_emit_tensor_like(op->graph, y)};
    isn_graph_add_node(op->graph, ISN_OP_GRU, &self.attrs, self.inputs, ISN_RECURRENT_INPUT_COUNT,
                       outputs, 2);
    if (!gives_steps && y->declared_shape && y->declared_shape->rank == 3)
        isn_emit_unsqueeze(op->graph, outputs[1], self.attrs.time_major ? 0 : 1, y);
    else if (!gives_steps)
        isn_emit(op->graph, ISN_OP_IDENTITY, NULL, &outputs[1], 1, y);
    return ISONN_OK;
}

#define FLOATS "float32 dynamic-range"

const isn_tflite_builtin isn_tflite_recurrent_ops[] = {
    {ISN_TFL_RNN, 3, 5, 5, 1, ISN_TFL_OPTIONS_RNN, import_rnn, ISN_OP_RNN, FLOATS},
    {ISN_TFL_UNIDIRECTIONAL_SEQUENCE_RNN, 3, 5, 5, 1, ISN_TFL_OPTIONS_SEQUENCE_RNN, import_rnn,
     ISN_OP_RNN, FLOATS},
    {ISN_TFL_BIDIRECTIONAL_SEQUENCE_RNN, 3, BOTH_RNN_AUX, BOTH_RNN_INPUTS, ISN_ANY_COUNT,
     ISN_TFL_OPTIONS_BIDIRECTIONAL_SEQUENCE_RNN, import_bidirectional_rnn, ISN_OP_RNN, FLOATS},
    {ISN_TFL_LSTM, 4, 1, LSTM_INPUTS, ISN_ANY_COUNT, ISN_TFL_OPTIONS_LSTM, import_lstm, ISN_OP_LSTM,
     FLOATS " int8"},
    {ISN_TFL_UNIDIRECTIONAL_SEQUENCE_LSTM, 4, 1, LSTM_INPUTS, 1,
     ISN_TFL_OPTIONS_UNIDIRECTIONAL_SEQUENCE_LSTM, import_lstm, ISN_OP_LSTM, FLOATS " int8"},
    {ISN_TFL_BIDIRECTIONAL_SEQUENCE_LSTM, 3, 1, BOTH_LSTM_INPUTS, ISN_ANY_COUNT,
     ISN_TFL_OPTIONS_BIDIRECTIONAL_SEQUENCE_LSTM, import_bidirectional_lstm, ISN_OP_LSTM, FLOATS},
    {ISN_TFL_SVDF, 4, 3, 5, 1, ISN_TFL_OPTIONS_SVDF, import_svdf, ISN_OP_SVDF, FLOATS " int8"},
    {ISN_TFL_GRU, 1, 2, 6, 1, ISN_TFL_OPTIONS_GRU, import_gru, ISN_OP_GRU, "float32"},
    {0},
};
