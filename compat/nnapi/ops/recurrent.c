/* Recurrent operations. Their state comes in as inputs, and goes out as outputs. */
#include "op.h"

/* The places of the inputs of isonn's layers. From WEIGHTS on, a gate's number is added. */
enum {
    X,
    HIDDEN,
    CELL,
    WEIGHTS = 4,
    RECURRENT = 8,
    BIAS = 12,
    PEEPHOLE = 16,
    NORM = 20,
    AUX_WEIGHTS = 24,
    AUX = 28,
    PROJECTION,
    PROJECTION_BIAS,
    PLACES
};

enum {
    INPUT_GATE,
    FORGET_GATE,
    CANDIDATE,
    OUTPUT_GATE,
    GATES
};

enum {
    ACTIVATION_TANH = 4,
    ACTIVATION_LOGISTIC = 6,
    MOST_ATTRIBUTES = 16
};

/* One direction of a layer. */
typedef struct layer {
    const char *name;
    isonn_tensor inputs[PLACES];
    isonn_attribute attributes[MOST_ATTRIBUTES];
    size_t attribute_count;
} layer;

static void add_attribute(layer *self, isonn_attribute attribute) {
    self->attributes[self->attribute_count++] = attribute;
}

static void add_number(layer *self, const char *name, double value) {
    add_attribute(self, (isonn_attribute){name, 1, {value}});
}

/* `names` are those of the activation's attribute, and of its two parameters. */
static void add_activation(isnn_op *op, size_t index, const char *const names[3], layer *self) {
    const int32_t code = isnn_int(op, index);
    if (code == ACTIVATION_TANH || code == ACTIVATION_LOGISTIC) {
        add_attribute(self, (isonn_attribute){
                                names[0], .choice = code == ACTIVATION_TANH ? "tanh" : "logistic"});
        return;
    }
    const isonn_attribute clamp = isnn_clamp_of(op, code);
    add_attribute(self, (isonn_attribute){names[0], .choice = "clamp"});
    add_number(self, names[1], clamp.values[0]);
    add_number(self, names[2], clamp.values[1]);
}

static const char *const candidate_names[] = {"candidate", "candidate_alpha", "candidate_beta"};

static void emit_layer(isnn_op *op, const layer *self, const isonn_tensor *outputs, size_t count) {
    isnn_emit_several(op, self->name, self->attributes, self->inputs, PLACES, outputs, count);
}

/* Each direction has `states` outputs after the sequences, or none. The auxiliary input feeds both
 * directions if it has weights, and otherwise is the backward input. */
static void emit_both(isnn_op *op, layer layers[2], isonn_tensor aux, bool merges, size_t states) {
    const size_t sequences = merges ? 1 : 2, count = op->operation->outputs.count;
    if (!isnn_require(op, count == sequences || count == sequences + 2 * states,
                      "the count of outputs does not suit the merging"))
        return;
    if (layers[0].inputs[AUX_WEIGHTS] || layers[0].inputs[AUX_WEIGHTS + OUTPUT_GATE])
        layers[0].inputs[AUX] = layers[1].inputs[AUX] = aux;
    else if (aux)
        layers[1].inputs[X] = aux;
    add_number(&layers[1], "reverse", true);
    const size_t given_states = count > sequences ? states : 0;
    isonn_tensor halves[2];
    for (size_t i = 0; i < 2; i++) {
        isonn_tensor outputs[3] = {merges ? isnn_like(op, isnn_out(op, 0)) : isnn_out(op, i)};
        for (size_t state = 0; state < given_states; state++)
            outputs[1 + state] = isnn_out(op, sequences + i * states + state);
        emit_layer(op, &layers[i], outputs, 1 + given_states);
        halves[i] = outputs[0];
    }
    if (merges)
        isnn_emit(op, "CONCAT", ISNN_WITH({"axis", 1, {-1}}), halves, 2, isnn_out(op, 0));
}

/* For a layer whose outputs are the operation's, in order. */
static void emit_sequence(isnn_op *op, const layer *self) {
    isonn_tensor outputs[3];
    for (size_t i = 0; i < op->operation->outputs.count; i++)
        outputs[i] = isnn_out(op, i);
    emit_layer(op, self, outputs, op->operation->outputs.count);
}

static layer read_rnn(isnn_op *op, size_t first, size_t activation) {
    layer self = {"RNN",
                  {[X] = isnn_in(op, 0),
                   [WEIGHTS] = isnn_in(op, first),
                   [RECURRENT] = isnn_in(op, first + 1),
                   [BIAS] = isnn_in(op, first + 2),
                   [HIDDEN] = isnn_in(op, first + 3)}};
    add_activation(op, activation, candidate_names, &self);
    return self;
}

static void lower_rnn(isnn_op *op) {
    const layer self = read_rnn(op, 1, 5);
    emit_layer(op, &self, ISNN_OF(isnn_out(op, 1), isnn_out(op, 0)));
}

static void lower_sequence_rnn(isnn_op *op) {
    layer self = read_rnn(op, 1, 5);
    const int32_t is_time_major = isnn_int(op, 6);
    isnn_require(op, is_time_major == 0 || is_time_major == 1, "timeMajor must be 0 or 1");
    add_number(&self, "time_major", is_time_major);
    emit_sequence(op, &self);
}

static void lower_bidirectional_rnn(isnn_op *op) {
    layer layers[2];
    for (size_t i = 0; i < 2; i++) {
        layers[i] = read_rnn(op, 1 + 4 * i, 12);
        layers[i].inputs[AUX_WEIGHTS] = isnn_optional(op, 10 + i);
        add_number(&layers[i], "time_major", isnn_flag(op, 13));
    }
    emit_both(op, layers, isnn_optional(op, 9), isnn_flag(op, 14), 1);
}

/* Where the parts of an LSTM lie among its operation's inputs. */
typedef struct lstm_places {
    size_t
        parameters; /* 4 weights, 4 recurrent ones, 3 peepholes, 4 biases, and the projection's 2 */
    size_t states, norms, clips;
} lstm_places;

static layer read_lstm(isnn_op *op, lstm_places at) {
    layer self = {"LSTM",
                  {[X] = isnn_in(op, 0),
                   [HIDDEN] = isnn_in(op, at.states),
                   [CELL] = isnn_in(op, at.states + 1),
                   [PROJECTION] = isnn_optional(op, at.parameters + 15),
                   [PROJECTION_BIAS] = isnn_optional(op, at.parameters + 16)}};
    for (size_t gate = 0; gate < GATES; gate++) {
        const size_t first = at.parameters + gate;
        if (gate == INPUT_GATE && !isnn_optional(op, first)) {
            isnn_require(op, !isnn_optional(op, first + 4),
                         "the input gate has only some of its weights");
            continue;
        }
        self.inputs[WEIGHTS + gate] = isnn_in(op, first);
        self.inputs[RECURRENT + gate] = isnn_in(op, first + 4);
        self.inputs[BIAS + gate] = isnn_in(op, first + 11);
        self.inputs[NORM + gate] = isnn_optional(op, at.norms + gate);
        if (gate != CANDIDATE)
            self.inputs[PEEPHOLE + gate] = isnn_optional(op, first + 8 - (gate == OUTPUT_GATE));
    }
    add_number(&self, "cell_clip", isnn_optional(op, at.clips) ? isnn_float(op, at.clips) : 0);
    add_number(&self, "projection_clip",
               isnn_optional(op, at.clips + 1) ? isnn_float(op, at.clips + 1) : 0);
    return self;
}

/* The activation comes just before the clips. */
static layer read_float_lstm(isnn_op *op, lstm_places at) {
    layer self = read_lstm(op, at);
    add_activation(op, at.clips - 1, candidate_names, &self);
    add_activation(op, at.clips - 1, (const char *[]){"output", "output_alpha", "output_beta"},
                   &self);
    return self;
}

/* The first output is scratch space, of which only the shape is defined. */
static void lower_lstm(isnn_op *op) {
    const layer self = read_float_lstm(op, (lstm_places){1, 18, 23, 21});
    emit_layer(op, &self, ISNN_OF(isnn_out(op, 3), isnn_out(op, 1), isnn_out(op, 2)));
    const int64_t gates = self.inputs[WEIGHTS + INPUT_GATE] ? GATES : GATES - 1;
    isnn_emit(op, "TILE", NULL, ISNN_OF(self.inputs[CELL], ISNN_LIST(op, 1, gates)),
              isnn_out(op, 0));
}

static void lower_sequence_lstm(isnn_op *op) {
    layer self = read_float_lstm(op, (lstm_places){1, 18, 24, 21});
    add_number(&self, "time_major", isnn_flag(op, 23));
    emit_sequence(op, &self);
}

static void lower_bidirectional_lstm(isnn_op *op) {
    layer layers[2];
    for (size_t i = 0; i < 2; i++) {
        layers[i] = read_float_lstm(op, (lstm_places){1 + 17 * i, 35 + 2 * i, 53 + GATES * i, 49});
        for (size_t gate = 0; gate < GATES; gate++)
            layers[i].inputs[AUX_WEIGHTS + gate] = isnn_optional(op, 40 + GATES * i + gate);
        add_number(&layers[i], "time_major", isnn_flag(op, 52));
    }
    emit_both(op, layers, isnn_optional(op, 39), isnn_flag(op, 51), 2);
}

/* On the way to a projection Android subtracts the zero point, which moves where values saturate.
 */
static void lower_quantized_lstm(isnn_op *op) {
    layer self = read_lstm(op, (lstm_places){1, 18, 20, 24});
    isonn_attribute scales = {"norm_input_scales", GATES};
    for (size_t gate = 0; gate < GATES; gate++)
        scales.values[gate] = isnn_float(op, 26 + gate);
    add_attribute(&self, scales);
    const double zero_point = isnn_int(op, 30);
    add_number(&self, "product_zero_point", self.inputs[PROJECTION] ? -zero_point : zero_point);
    add_number(&self, "product_scale", isnn_float(op, 31));
    emit_layer(op, &self, ISNN_OF(isnn_out(op, 2), isnn_out(op, 0), isnn_out(op, 1)));
}

static isonn_tensor new_fraction(isnn_op *op) {
    return isnn_new(op, ISONN_INT16, ISONN_FIXED_POINT(15));
}

/* Gates are summed in Q3.12. Android joins the weights in the other order than their inputs, and
 * its clients cut theirs to suit. */
static void lower_16bit_lstm(isnn_op *op) {
    const isonn_attribute *across = ISNN_WITH({"axis", 1, {1}});
    const isonn_tensor x =
        isnn_emit(op, "CONCAT", across, ISNN_OF(isnn_in(op, 0), isnn_in(op, 14)), ISNN_NEW);
    isonn_tensor gates[GATES];
    for (size_t gate = 0; gate < GATES; gate++) {
        const isonn_tensor weights = isnn_emit(
            op, "CONCAT", across, ISNN_OF(isnn_in(op, 5 + gate), isnn_in(op, 1 + gate)), ISNN_NEW);
        const isonn_tensor sum =
            isnn_emit(op, "FULLY_CONNECTED", NULL, ISNN_OF(x, weights, isnn_in(op, 9 + gate)),
                      isnn_new(op, ISONN_INT16, ISONN_FIXED_POINT(12)));
        gates[gate] = isnn_emit(op, gate == CANDIDATE ? "TANH" : "LOGISTIC", NULL, ISNN_OF(sum),
                                new_fraction(op));
    }
    const isonn_tensor cell = isnn_out(op, 0);
    const isonn_tensor admitted = isnn_emit(
        op, "MUL", NULL, ISNN_OF(gates[INPUT_GATE], gates[CANDIDATE]), isnn_like(op, cell));
    const isonn_tensor kept = isnn_emit(
        op, "MUL", NULL, ISNN_OF(gates[FORGET_GATE], isnn_in(op, 13)), isnn_like(op, cell));
    isnn_emit(op, "ADD", NULL, ISNN_OF(admitted, kept), cell);
    const isonn_tensor squashed = isnn_emit(op, "TANH", NULL, ISNN_OF(cell), new_fraction(op));
    isnn_narrow(op,
                isnn_emit(op, "MUL", NULL, ISNN_OF(gates[OUTPUT_GATE], squashed), new_fraction(op)),
                isnn_out(op, 1));
}

/* Moves each filter's memory up by `places`, filling with zeros. */
static void shift_memory(isnn_op *op, isonn_tensor state, int64_t places, isonn_tensor shifted) {
    const int64_t filters = isnn_dim(op, isnn_in(op, 2), 0),
                  memory = isnn_dim(op, isnn_in(op, 2), 1);
    const isonn_tensor rows =
        isnn_reshape(op, state, ISNN_ARRAY(int64_t, -1, filters, memory), ISNN_NEW);
    const isonn_tensor moved = isnn_emit(
        op, "PAD", NULL, ISNN_OF(rows, ISNN_LIST(op, 0, 0, places, 0, 0, -places)), ISNN_NEW);
    isnn_reshape(op, moved, ISNN_ARRAY(int64_t, -1, filters * memory), shifted);
}

/* The interface makes room in the memory after a step, and isonn before it. */
static void lower_svdf(isnn_op *op) {
    layer self = {0};
    add_activation(op, 6, (const char *[]){"activation", "activation_alpha", "activation_beta"},
                   &self);
    add_number(&self, "rank", isnn_int(op, 5));
    const isonn_tensor before = isnn_like(op, isnn_in(op, 4)), after = isnn_like(op, before);
    shift_memory(op, isnn_in(op, 4), 1, before);
    isnn_emit_several(
        op, "SVDF", self.attributes,
        ISNN_OF(isnn_in(op, 0), isnn_in(op, 1), isnn_in(op, 2), before, isnn_optional(op, 3)),
        ISNN_OF(isnn_out(op, 1), after));
    shift_memory(op, after, -1, isnn_out(op, 0));
}

const isnn_definition isnn_recurrent_ops[] = {
    {ANEURALNETWORKS_RNN, ISNN_FLOATS, "5Ti>TT", lower_rnn},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN, ISNN_FLOATS, "5Tii>T|T", lower_sequence_rnn},
    {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN, ISNN_FLOATS, "12Tibb>T*", lower_bidirectional_rnn},
    {ANEURALNETWORKS_LSTM, ISNN_FLOATS, "20Tiff|4T>4T", lower_lstm},
    {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, ISNN_FLOATS, "20Tiffb4T>T|TT",
     lower_sequence_lstm},
    {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM, ISNN_FLOATS, "48Tiffbb8T>T*",
     lower_bidirectional_lstm},
    {ANEURALNETWORKS_QUANTIZED_LSTM, ISNN_TYPE(TENSOR_QUANT8_ASYMM_SIGNED), "T8Y3H4IYIT5H6fif>THT",
     lower_quantized_lstm},
    {ANEURALNETWORKS_QUANTIZED_16BIT_LSTM, ISNN_TYPE(TENSOR_QUANT8_ASYMM), "9T4IHS>HT",
     lower_16bit_lstm},
    {ANEURALNETWORKS_SVDF, ISNN_FLOATS, "5Tii>TT", lower_svdf},
    {0},
};
