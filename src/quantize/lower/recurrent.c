/* Float recurrent layers are unrolled, so that each step is quantized like any other layer. The
 * products have 8 bits, and the gates and the state 16. An LSTM that suits the builtin stays whole,
 * but for int16 activations, which that lacks. */
#include "ir/ops/recurrent.h"

#include "formats/tflite/write.h"
#include "ir/ops/matmul.h"
#include "ir/ops/unary.h"
#include "passes/permute.h"
#include "quantize/lower/lower.h"

#define MAX_UNROLLED_STEPS 1024

/* Sequences are [steps, batch, values], and one step is [1, batch, values]. */
typedef struct cell {
    isn_graph *graph;
    const isn_node *node;
    const isn_recurrent_attrs *attrs;
    isn_tensor *sums[ISN_MAX_GATES]; /* of the input and the bias, for the whole sequence */
    isn_tensor *hidden, *memory;
    int64_t step;
} cell;

static isn_tensor *given(const cell *self, int input) {
    return isn_node_input(self->node, (size_t)input);
}

static isn_tensor *product(const cell *self, isn_tensor *x, int weights, isn_tensor *bias) {
    const isn_fully_connected_attrs attrs = {.keep_rank = true, .clamp = ISN_NO_CLAMP};
    return isn_emit(self->graph, ISN_OP_FULLY_CONNECTED, &attrs,
                    ISN_TENSORS(x, given(self, weights), bias), NULL);
}

static isn_tensor *clipped(isn_graph *graph, isn_tensor *x, float limit) {
    return limit > 0 ? isn_clamped(graph, x, -limit, limit) : x;
}

static bool is_composed(isn_activation activation) {
    return activation.kind <= ISN_ACTIVATION_LEAKY_RELU ||
           activation.kind == ISN_ACTIVATION_HARD_SIGMOID;
}

static isn_tensor *activated(isn_graph *graph, isn_activation activation, isn_tensor *x) {
    switch (activation.kind) {
    case ISN_ACTIVATION_LOGISTIC: return isn_unary(graph, ISN_OP_LOGISTIC, x);
    case ISN_ACTIVATION_TANH: return isn_unary(graph, ISN_OP_TANH, x);
    case ISN_ACTIVATION_RELU: return isn_clamped(graph, x, 0, INFINITY);
    case ISN_ACTIVATION_CLAMP: return isn_clamped(graph, x, activation.alpha, activation.beta);
    case ISN_ACTIVATION_LEAKY_RELU:
        return isn_emit(graph, ISN_OP_LEAKY_RELU, &(isn_alpha_attrs){activation.alpha}, &x, 1,
                        NULL);
    default:
        x = isn_with_scalar(graph, ISN_OP_MUL, x, activation.alpha);
        x = isn_with_scalar(graph, ISN_OP_ADD, x, activation.beta);
        return activation.kind == ISN_ACTIVATION_AFFINE ? x : isn_clamped(graph, x, 0, 1);
    }
}

/* `recurrent` is what the hidden state adds; NULL for the plain product. */
static isn_tensor *gate(const cell *self, int index, isn_activation activation,
                        isn_tensor *recurrent) {
    isn_graph *graph = self->graph;
    if (!recurrent)
        recurrent = product(self, self->hidden, ISN_RECURRENT_RECURRENT + index, NULL);
    isn_tensor *sum = isn_emit_slice(graph, self->sums[index], 0, self->step, self->step + 1, NULL);
    sum = isn_binary(graph, ISN_OP_ADD, sum, recurrent);
    isn_tensor *peephole = given(self, ISN_RECURRENT_PEEPHOLE + index);
    if (peephole)
        sum = isn_binary(graph, ISN_OP_ADD, sum,
                         isn_binary(graph, ISN_OP_MUL, self->memory, peephole));
    return activated(graph, activation, clipped(graph, sum, self->attrs->sum_clip));
}

static isn_tensor *complement(isn_graph *graph, isn_tensor *x) {
    return isn_binary(graph, ISN_OP_SUB, isn_scalar_like(graph, x, 1), x);
}

/* a * x + b * y */
static isn_tensor *mixed(isn_graph *graph, isn_tensor *a, isn_tensor *x, isn_tensor *b,
                         isn_tensor *y) {
    isn_tensor *first = isn_binary(graph, ISN_OP_MUL, a, x);
    return isn_binary(graph, ISN_OP_ADD, first, isn_binary(graph, ISN_OP_MUL, b, y));
}

static void lstm_step(cell *self) {
    isn_graph *graph = self->graph;
    const isn_recurrent_attrs *attrs = self->attrs;
    isn_tensor *input =
        self->sums[ISN_LSTM_INPUT] ? gate(self, ISN_LSTM_INPUT, attrs->gate, NULL) : NULL;
    isn_tensor *forget = self->sums[ISN_LSTM_FORGET] || !input
                             ? gate(self, ISN_LSTM_FORGET, attrs->gate, NULL)
                             : complement(graph, input);
    input = input ? input : complement(graph, forget);
    isn_tensor *candidate = gate(self, ISN_LSTM_CANDIDATE, attrs->candidate, NULL);
    self->memory =
        clipped(graph, mixed(graph, forget, self->memory, input, candidate), attrs->cell_clip);
    isn_tensor *output = gate(self, ISN_LSTM_OUTPUT, attrs->gate, NULL);
    self->hidden =
        isn_binary(graph, ISN_OP_MUL, output, activated(graph, attrs->output, self->memory));
    if (given(self, ISN_RECURRENT_PROJECTION))
        self->hidden = clipped(graph,
                               product(self, self->hidden, ISN_RECURRENT_PROJECTION,
                                       given(self, ISN_RECURRENT_PROJECTION_BIAS)),
                               attrs->projection_clip);
}

static void gru_step(cell *self) {
    isn_graph *graph = self->graph;
    const isn_recurrent_attrs *attrs = self->attrs;
    isn_tensor *update = gate(self, ISN_GRU_UPDATE, attrs->gate, NULL);
    isn_tensor *reset = gate(self, ISN_GRU_RESET, attrs->gate, NULL);
    isn_tensor *past = attrs->linear_before_reset
                           ? self->hidden
                           : isn_binary(graph, ISN_OP_MUL, reset, self->hidden);
    past = product(self, past, ISN_RECURRENT_RECURRENT + ISN_GRU_CANDIDATE, NULL);
    if (given(self, ISN_RECURRENT_CANDIDATE_BIAS))
        past = isn_binary(graph, ISN_OP_ADD, past, given(self, ISN_RECURRENT_CANDIDATE_BIAS));
    if (attrs->linear_before_reset)
        past = isn_binary(graph, ISN_OP_MUL, reset, past);
    isn_tensor *candidate = gate(self, ISN_GRU_CANDIDATE, attrs->candidate, past);
    self->hidden = mixed(graph, complement(graph, update), candidate, update, self->hidden);
}

static bool can_unroll(const cell *self, const isn_recurrent_sizes *sizes) {
    const isn_tensor *lengths = given(self, ISN_RECURRENT_LENGTHS);
    for (size_t i = 0; lengths && i < sizes->batch; i++)
        if (!lengths->data ||
            isn_load_integer(lengths->type, lengths->data, i) != (int64_t)sizes->steps)
            return false;
    for (int input = ISN_RECURRENT_NORM; input <= ISN_RECURRENT_AUX; input++)
        if (given(self, input))
            return false;
    return given(self, ISN_RECURRENT_X)->type == ISONN_FLOAT32 && sizes->steps > 0 &&
           sizes->steps <= MAX_UNROLLED_STEPS && is_composed(self->attrs->gate) &&
           is_composed(self->attrs->candidate) && is_composed(self->attrs->output);
}

static isn_tensor *first_state(const cell *self, int input, size_t batch, size_t width) {
    const isn_shape shape = ISN_SHAPE(1, (int64_t)batch, (int64_t)width);
    void *zeros;
    return given(self, input) ? isn_reshaped(self->graph, given(self, input), shape)
                              : isn_emit_blank_constant(self->graph, ISONN_FLOAT32, shape, &zeros);
}

isn_tensor *isn_recurrent_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    const isn_recurrent_sizes sizes = isn_recurrent_sizes_of(node);
    cell state = {graph, node, node->attrs};
    if (!can_unroll(&state, &sizes) || isn_tflite_is_dynamic_range_lstm(node) ||
        (self->target != ISONN_INT16 && isn_tflite_is_plain_lstm(node)))
        return NULL;
    isn_tensor **steps = ISN_REGION_NEW(&graph->region, isn_tensor *, sizes.steps);
    if (!steps) {
        isn_graph_fail(graph, ISONN_ERROR_MEMORY);
        return NULL;
    }
    const isn_node *before = node->previous;
    isn_tensor *x = node->inputs[ISN_RECURRENT_X];
    const isn_permutation order = x->shape.rank == 3 && !state.attrs->time_major
                                      ? ISN_PERMUTATION(1, 0, 2)
                                      : isn_permutation_identity(3);
    if (x->shape.rank == 2)
        x = isn_emit_unsqueeze(graph, x, 0, NULL);
    x = isn_emit_permuted(graph, x, order);
    for (int i = 0; i < isn_recurrent_gate_count(node->op); i++)
        if (given(&state, ISN_RECURRENT_WEIGHTS + i))
            state.sums[i] = product(&state, x, ISN_RECURRENT_WEIGHTS + i,
                                    given(&state, ISN_RECURRENT_BIAS + i));
    state.hidden = first_state(&state, ISN_RECURRENT_HIDDEN, sizes.batch, sizes.outputs);
    state.memory = first_state(&state, ISN_RECURRENT_CELL, sizes.batch, sizes.units);
    for (size_t i = 0; i < sizes.steps; i++) {
        state.step = (int64_t)(state.attrs->reverse ? sizes.steps - 1 - i : i);
        if (node->op == ISN_OP_RNN)
            state.hidden = gate(&state, 0, state.attrs->candidate, NULL);
        else
            (node->op == ISN_OP_LSTM ? lstm_step : gru_step)(&state);
        steps[state.step] = state.hidden;
    }
    for (const isn_node *added = node->previous; added != before; added = added->previous)
        if (added->op != ISN_OP_FULLY_CONNECTED)
            isn_add_marks(self, added->id, added->id + 1, ISN_MARK_16_BITS);
    isn_tensor *y =
        isn_emit_permuted(graph, isn_emit_concat(graph, steps, sizes.steps, 0, NULL), order);
    y = isn_reshaped(graph, y, node->outputs[0]->shape);
    for (size_t i = 1; i < node->output_count; i++)
        isn_set_result(
            node, i,
            isn_reshaped(graph, i == 1 ? state.hidden : state.memory, node->outputs[i]->shape));
    return y;
}
