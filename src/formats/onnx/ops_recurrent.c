/* LSTM, GRU and RNN: one node for each direction, with the weights cut into gates. */
#include "formats/onnx/operators.h"
#include "ir/ops/recurrent.h"

enum input {
    X,
    WEIGHTS,
    RECURRENT,
    BIAS,
    LENGTHS,
    HIDDEN,
    CELL,
    PEEPHOLES
};

enum direction {
    FORWARD,
    REVERSE,
    BIDIRECTIONAL
};

enum {
    MAX_ACTIVATIONS = 3,
    MAX_OUTPUTS = 3
};

typedef struct layer {
    isn_op op;
    int gate_count, activation_count, direction;
    int64_t units;
    bool couples_gates; /* the forget gate is one minus the input gate */
    isn_recurrent_attrs attrs[2];
} layer;

static const char activation_names[] = "Sigmoid Tanh Relu Affine LeakyRelu ThresholdedRelu "
                                       "ScaledTanh HardSigmoid Elu Softsign Softplus";

/* In the order of the names, with their defaults. */
static const struct {
    isn_activation activation;
    int parameter_count;
} activations[] = {{{ISN_ACTIVATION_LOGISTIC}, 0},
                   {{ISN_ACTIVATION_TANH}, 0},
                   {{ISN_ACTIVATION_RELU}, 0},
                   {{ISN_ACTIVATION_AFFINE, 1, 0}, 2},
                   {{ISN_ACTIVATION_LEAKY_RELU, 0.01F}, 1},
                   {{ISN_ACTIVATION_THRESHOLDED_RELU, 1}, 1},
                   {{ISN_ACTIVATION_SCALED_TANH, 1, 1}, 2},
                   {{ISN_ACTIVATION_HARD_SIGMOID, 0.2F, 0.5F}, 2},
                   {{ISN_ACTIVATION_ELU, 1}, 1},
                   {{ISN_ACTIVATION_SOFTSIGN}, 0},
                   {{ISN_ACTIVATION_SOFTPLUS}, 0}};

static int direction_count(const layer *each) {
    return each->direction == BIDIRECTIONAL ? 2 : 1;
}

/* The alphas and the betas go in order to those activations that take them. */
static void read_activations(isn_onnx_call *call, layer *each) {
    const isn_onnx_attribute *names = isn_onnx_list_of(call, "activations", ISN_ONNX_STRINGS);
    const isn_onnx_attribute *alphas = isn_onnx_list_of(call, "activation_alpha", ISN_ONNX_FLOATS);
    const isn_onnx_attribute *betas = isn_onnx_list_of(call, "activation_beta", ISN_ONNX_FLOATS);
    const size_t per_direction = (size_t)each->activation_count;
    const size_t needed = per_direction * (size_t)direction_count(each);
    if (names->count && names->count != needed && names->count != 2 * per_direction)
        ISN_ONNX_REFUSE(call, ISONN_ERROR_MODEL, "has %zu activations, and needs %zu", names->count,
                        needed);
    for (size_t i = 0, alpha = 0, beta = 0; i < ISN_MIN(names->count, needed); i++) {
        const int found = isn_onnx_find_choice(names->strings[i], activation_names);
        if (found < 0) {
            ISN_ONNX_REFUSE(call, ISONN_ERROR_UNSUPPORTED, "activation \"%.*s\" is not supported",
                            ISN_BYTES_TEXT(names->strings[i]));
            continue;
        }
        isn_recurrent_attrs *attrs = &each->attrs[i / per_direction];
        isn_activation *const places[MAX_ACTIVATIONS] = {&attrs->gate, &attrs->candidate,
                                                         &attrs->output};
        isn_activation *place = places[each->op == ISN_OP_RNN ? 1 : i % per_direction];
        *place = activations[found].activation;
        if (activations[found].parameter_count > 0 && alpha < alphas->count)
            place->alpha = alphas->reals[alpha++];
        if (activations[found].parameter_count > 1 && beta < betas->count)
            place->beta = betas->reals[beta++];
    }
}

static layer read_layer(isn_onnx_call *call) {
    const isn_op op = (isn_op)call->variant;
    layer each = {.op = op,
                  .gate_count = op == ISN_OP_LSTM  ? 4
                                : op == ISN_OP_GRU ? 3
                                                   : 1,
                  .activation_count = op == ISN_OP_LSTM  ? 3
                                      : op == ISN_OP_GRU ? 2
                                                         : 1};
    isn_recurrent_attrs *attrs = &each.attrs[0];
    isn_op_default_attrs(op, attrs);
    each.direction = isn_onnx_choice(call, "direction", "forward reverse bidirectional", FORWARD);
    const isn_shape *shape = &call->inputs[RECURRENT]->shape;
    each.units = isn_onnx_int(call, "hidden_size", shape->rank == 3 ? (int32_t)shape->dim[2] : 0);
    each.couples_gates = op == ISN_OP_LSTM && isn_onnx_flag(call, "input_forget", false);
    attrs->time_major = !isn_onnx_flag(call, "layout", false);
    attrs->sum_clip = isn_onnx_float(call, "clip", 0);
    attrs->linear_before_reset = op == ISN_OP_GRU && isn_onnx_int(call, "linear_before_reset", 0);
    attrs->reverse = each.direction == REVERSE;
    each.attrs[1] = *attrs;
    each.attrs[1].reverse = true;
    read_activations(call, &each);
    return each;
}

/* One direction of an input that has `parts` blocks of rows, as [parts, units, ...]. */
static isn_tensor *blocks_of(isn_onnx_call *call, const layer *each, size_t input, int direction,
                             int parts) {
    if (!call->inputs[input])
        return NULL;
    const int64_t shape[] = {direction_count(each), parts, each->units, -1};
    isn_tensor *dims = isn_emit_integers(call->graph, shape, input <= RECURRENT ? 4 : 3);
    return isn_onnx_pick(
        call->graph, isn_emit_reshape(call->graph, call->inputs[input], dims, NULL), 0, direction);
}

static void cut_gates(isn_onnx_call *call, const layer *each, int direction, isn_tensor **inputs) {
    static const int lstm_gates[] = {ISN_LSTM_INPUT, ISN_LSTM_OUTPUT, ISN_LSTM_FORGET,
                                     ISN_LSTM_CANDIDATE};
    isn_graph *graph = call->graph;
    const int count = each->gate_count;
    isn_tensor *weights = blocks_of(call, each, WEIGHTS, direction, count);
    isn_tensor *recurrent = blocks_of(call, each, RECURRENT, direction, count);
    isn_tensor *biases = blocks_of(call, each, BIAS, direction, 2 * count);
    isn_tensor *peepholes = blocks_of(call, each, PEEPHOLES, direction, count - 1);
    for (int block = 0; block < count; block++) {
        const int gate = each->op == ISN_OP_LSTM ? lstm_gates[block] : block;
        if (each->couples_gates && gate == ISN_LSTM_FORGET)
            continue;
        inputs[ISN_RECURRENT_WEIGHTS + gate] = isn_onnx_pick(graph, weights, 0, block);
        inputs[ISN_RECURRENT_RECURRENT + gate] = isn_onnx_pick(graph, recurrent, 0, block);
        if (peepholes && gate != ISN_LSTM_CANDIDATE)
            inputs[ISN_RECURRENT_PEEPHOLE + gate] = isn_onnx_pick(graph, peepholes, 0, block);
        if (!biases)
            continue;
        isn_tensor *bias = isn_onnx_pick(graph, biases, 0, block);
        isn_tensor *recurrent_bias = isn_onnx_pick(graph, biases, 0, count + block);
        if (each->op == ISN_OP_GRU && gate == ISN_GRU_CANDIDATE)
            inputs[ISN_RECURRENT_CANDIDATE_BIAS] = recurrent_bias;
        else
            bias = isn_onnx_add(graph, bias, recurrent_bias);
        inputs[ISN_RECURRENT_BIAS + gate] = bias;
    }
}

static isonn_status import_recurrent(isn_onnx_call *call) {
    const layer each = read_layer(call);
    ISN_ONNX_VALID(call, each.units > 0, "hidden_size must be given, and positive");
    isn_graph *graph = call->graph;
    const size_t output_count = each.op == ISN_OP_LSTM ? MAX_OUTPUTS : MAX_OUTPUTS - 1;
    const int state_axis = each.attrs[0].time_major ? 0 : 1;
    for (int direction = 0; direction < direction_count(&each); direction++) {
        isn_tensor *inputs[ISN_RECURRENT_INPUT_COUNT] = {
            [ISN_RECURRENT_X] = call->inputs[X], [ISN_RECURRENT_LENGTHS] = call->inputs[LENGTHS]};
        for (size_t i = HIDDEN; i <= CELL; i++)
            if (call->inputs[i])
                inputs[ISN_RECURRENT_HIDDEN + i - HIDDEN] =
                    isn_onnx_pick(graph, call->inputs[i], state_axis, direction);
        cut_gates(call, &each, direction, inputs);
        isn_tensor *outputs[MAX_OUTPUTS];
        for (size_t i = 0; i < output_count; i++)
            outputs[i] = isn_graph_add_tensor(graph, call->inputs[X]->type);
        isn_graph_add_node(graph, each.op, &each.attrs[direction], inputs,
                           ISN_RECURRENT_INPUT_COUNT, outputs, output_count);
        for (size_t i = 0; i < output_count; i++) {
            const int axis = state_axis + (i == 0);
            isn_tensor *part = isn_emit_unsqueeze(graph, outputs[i], axis, NULL);
            call->outputs[i] =
                direction ? isn_emit_concat(graph, ISN_TENSORS(call->outputs[i], part), axis, NULL)
                          : part;
        }
    }
    return graph->status;
}

const isn_onnx_operator isn_onnx_recurrent_operators[] = {
    {"GRU", import_recurrent, 3, HIDDEN + 1, ISN_OP_GRU, ISN_ONNX_WIDENS},
    {"LSTM", import_recurrent, 3, PEEPHOLES + 1, ISN_OP_LSTM, ISN_ONNX_WIDENS},
    {"RNN", import_recurrent, 3, HIDDEN + 1, ISN_OP_RNN, ISN_ONNX_WIDENS},
    {0}};
