#include "backends/reference/copy.h"
#include "backends/reference/recurrent_integer.h"
#include "backends/reference/recurrent_real.h"
#include "base/checked.h"
#include "base/error.h"

#include <inttypes.h>

#define NORM_EPSILON 1e-8

/* One sequence of the batch. The vectors lie in scratch, and each has room for the longest. */
typedef struct layer {
    const isn_reference_call *call;
    const isn_recurrent_attrs *attrs;
    isn_recurrent_sizes sizes;
    double *x, *aux, *hidden, *cell, *spare, *gates[ISN_MAX_GATES];
} layer;

#define LAYER_VECTORS (5 + ISN_MAX_GATES)

static size_t longest_vector(const isn_recurrent_sizes *sizes) {
    return ISN_MAX(ISN_MAX(sizes->depth, sizes->aux_depth), ISN_MAX(sizes->units, sizes->outputs));
}

static size_t layer_scratch_bytes(const isn_node *node) {
    const isn_recurrent_sizes sizes = isn_recurrent_sizes_of(node);
    return isn_recurrent_scratch_bytes((uint64_t)LAYER_VECTORS * longest_vector(&sizes));
}

static double clip(double x, double limit) {
    return limit > 0 && fabs(x) > limit ? copysign(limit, x) : x;
}

static double entry_of(const layer *self, size_t input, size_t index) {
    return isn_recurrent_value(self->call, input, index, index);
}

static void add_product(const layer *self, size_t matrix, const double *vector, double *sums) {
    isn_recurrent_add_product(self->call, matrix, vector, self->attrs->input_quantization,
                              self->spare, sums);
}

static void normalize(const layer *self, size_t gate, double *sums) {
    const size_t units = self->sizes.units;
    double mean = 0, variance = 0;
    for (size_t i = 0; i < units; i++)
        mean += sums[i] / (double)units;
    for (size_t i = 0; i < units; i++)
        variance += (sums[i] - mean) * (sums[i] - mean) / (double)units;
    for (size_t i = 0; i < units; i++)
        sums[i] = (sums[i] - mean) / sqrt(variance + NORM_EPSILON) *
                  entry_of(self, ISN_RECURRENT_NORM + gate, i);
}

/* Sets a gate to its RECURRENT product with `hidden`. */
static double *begin_gate(const layer *self, size_t gate, const double *hidden) {
    memset(self->gates[gate], 0, self->sizes.units * sizeof(double));
    add_product(self, ISN_RECURRENT_RECURRENT + gate, hidden, self->gates[gate]);
    return self->gates[gate];
}

/* Adds the gate's other terms, and applies the activation. */
static double *finish_gate(const layer *self, size_t gate, isn_activation activation) {
    const isn_node *node = self->call->node;
    double *sums = self->gates[gate];
    add_product(self, ISN_RECURRENT_WEIGHTS + gate, self->x, sums);
    add_product(self, ISN_RECURRENT_AUX_WEIGHTS + gate, self->aux, sums);
    if (isn_node_input(node, ISN_RECURRENT_PEEPHOLE + gate))
        for (size_t i = 0; i < self->sizes.units; i++)
            sums[i] += entry_of(self, ISN_RECURRENT_PEEPHOLE + gate, i) * self->cell[i];
    if (isn_node_input(node, ISN_RECURRENT_NORM + gate))
        normalize(self, gate, sums);
    for (size_t i = 0; i < self->sizes.units; i++)
        sums[i] =
            isn_activate(activation, clip(sums[i] + entry_of(self, ISN_RECURRENT_BIAS + gate, i),
                                          self->attrs->sum_clip));
    return sums;
}

static double *compute_gate(const layer *self, size_t gate, isn_activation activation) {
    begin_gate(self, gate, self->hidden);
    return finish_gate(self, gate, activation);
}

static void step_rnn(const layer *self) {
    memcpy(self->hidden, compute_gate(self, 0, self->attrs->candidate),
           self->sizes.units * sizeof(double));
}

static void step_gru(const layer *self) {
    const bool resets_product = self->attrs->linear_before_reset;
    const double *update = compute_gate(self, ISN_GRU_UPDATE, self->attrs->gate);
    double *reset = compute_gate(self, ISN_GRU_RESET, self->attrs->gate);
    for (size_t i = 0; i < self->sizes.units && !resets_product; i++)
        reset[i] *= self->hidden[i];
    double *candidate = begin_gate(self, ISN_GRU_CANDIDATE, resets_product ? self->hidden : reset);
    for (size_t i = 0; i < self->sizes.units; i++)
        candidate[i] = (candidate[i] + entry_of(self, ISN_RECURRENT_CANDIDATE_BIAS, i)) *
                       (resets_product ? reset[i] : 1);
    finish_gate(self, ISN_GRU_CANDIDATE, self->attrs->candidate);
    for (size_t i = 0; i < self->sizes.units; i++)
        self->hidden[i] = (1 - update[i]) * candidate[i] + update[i] * self->hidden[i];
}

static void step_lstm(const layer *self) {
    const isn_node *node = self->call->node;
    const isn_recurrent_attrs *attrs = self->attrs;
    const bool has_input = node->inputs[ISN_RECURRENT_WEIGHTS + ISN_LSTM_INPUT];
    const bool has_forget = node->inputs[ISN_RECURRENT_WEIGHTS + ISN_LSTM_FORGET];
    const double *input = compute_gate(self, ISN_LSTM_INPUT, attrs->gate);
    const double *forget = compute_gate(self, ISN_LSTM_FORGET, attrs->gate);
    const double *candidate = compute_gate(self, ISN_LSTM_CANDIDATE, attrs->candidate);
    for (size_t i = 0; i < self->sizes.units; i++) {
        const double kept = (has_forget ? forget[i] : 1 - input[i]) * self->cell[i];
        const double admitted = (has_input ? input[i] : 1 - forget[i]) * candidate[i];
        self->cell[i] = clip(kept + admitted, attrs->cell_clip);
    }
    double *product = compute_gate(self, ISN_LSTM_OUTPUT, attrs->gate);
    for (size_t i = 0; i < self->sizes.units; i++)
        product[i] *= isn_activate(attrs->output, self->cell[i]);
    if (!isn_node_input(node, ISN_RECURRENT_PROJECTION)) {
        memcpy(self->hidden, product, self->sizes.units * sizeof(double));
        return;
    }
    for (size_t i = 0; i < self->sizes.outputs; i++)
        self->hidden[i] = entry_of(self, ISN_RECURRENT_PROJECTION_BIAS, i);
    add_product(self, ISN_RECURRENT_PROJECTION, product, self->hidden);
    for (size_t i = 0; i < self->sizes.outputs; i++)
        self->hidden[i] = clip(self->hidden[i], attrs->projection_clip);
}

/* NULL values are zeros. */
static void write_row(const isn_reference_call *call, size_t output, size_t row, size_t length,
                      const double *values) {
    for (size_t i = 0; output < call->node->output_count && i < length; i++)
        isn_store_real(call->node->outputs[output]->type, call->outputs[output], row * length + i,
                       values ? values[i] : 0);
}

static void run_sequence(const layer *self, size_t entry, size_t length) {
    const isn_reference_call *call = self->call;
    const isn_recurrent_sizes *sizes = &self->sizes;
    const isn_op op = call->node->op;
    isn_recurrent_read_row(call, ISN_RECURRENT_HIDDEN, entry, sizes->outputs, self->hidden);
    isn_recurrent_read_row(call, ISN_RECURRENT_CELL, entry, sizes->units, self->cell);
    for (size_t step = 0; step < sizes->steps; step++) {
        const size_t time = self->attrs->reverse && step < length ? length - 1 - step : step;
        const size_t row = entry * sizes->batch_stride + time * sizes->step_stride;
        if (step < length) {
            isn_recurrent_read_row(call, ISN_RECURRENT_X, row, sizes->depth, self->x);
            isn_recurrent_read_row(call, ISN_RECURRENT_AUX, row, sizes->aux_depth, self->aux);
            (op == ISN_OP_LSTM ? step_lstm : op == ISN_OP_GRU ? step_gru : step_rnn)(self);
        }
        write_row(call, 0, row, sizes->outputs, step < length ? self->hidden : NULL);
    }
    write_row(call, 1, entry, sizes->outputs, self->hidden);
    write_row(call, 2, entry, sizes->units, self->cell);
}

static isonn_status run_layer(const isn_reference_call *call) {
    if (call->node->inputs[ISN_RECURRENT_X]->type == ISONN_INT8) {
        isn_reference_integer_lstm(call);
        return ISONN_OK;
    }
    layer self = {call, call->node->attrs, isn_recurrent_sizes_of(call->node)};
    double **const vectors[LAYER_VECTORS] = {&self.x,        &self.aux,      &self.hidden,
                                             &self.cell,     &self.spare,    &self.gates[0],
                                             &self.gates[1], &self.gates[2], &self.gates[3]};
    for (size_t i = 0; i < LAYER_VECTORS; i++)
        *vectors[i] = (double *)call->scratch + i * longest_vector(&self.sizes);
    const isn_tensor *lengths = isn_node_input(call->node, ISN_RECURRENT_LENGTHS);
    for (size_t entry = 0; entry < self.sizes.batch; entry++) {
        const int64_t length =
            lengths ? isn_load_integer(lengths->type, call->inputs[ISN_RECURRENT_LENGTHS], entry)
                    : (int64_t)self.sizes.steps;
        ISN_REQUIRE((uint64_t)length <= self.sizes.steps, ISONN_ERROR_DATA,
                    "sequence %zu has length %" PRId64 ", but there are %zu steps", entry, length,
                    self.sizes.steps);
        run_sequence(&self, entry, (size_t)length);
    }
    return ISONN_OK;
}

static size_t svdf_scratch_bytes(const isn_node *node) {
    const isn_shape *feature = &node->inputs[ISN_SVDF_FEATURE]->shape;
    return isn_recurrent_scratch_bytes((uint64_t)(feature->dim[0] + 2 * feature->dim[1]));
}

/* Moves one filter's memory on, and returns its sum over time. */
static double advance_filter(const isn_reference_call *call, size_t entry, size_t filter,
                             double newest) {
    const isn_tensor *time = call->node->inputs[ISN_SVDF_TIME];
    const isonn_type type = call->node->outputs[1]->type;
    const size_t memory = (size_t)time->shape.dim[1];
    const size_t start = entry * isn_tensor_elements(time) + filter * memory;
    isn_copy_elements(type, call->outputs[1], start, call->inputs[ISN_SVDF_STATE], start + 1,
                      memory - 1);
    isn_store_real(type, call->outputs[1], start + memory - 1, newest);
    double sum = 0;
    for (size_t i = 0; i < memory; i++)
        sum += isn_recurrent_value(call, ISN_SVDF_TIME, filter, filter * memory + i) *
               isn_load_real(type, call->outputs[1], start + i);
    return sum;
}

static isonn_status run_svdf(const isn_reference_call *call) {
    const isn_tensor *y = call->node->outputs[0];
    if (y->type == ISONN_INT8) {
        isn_reference_integer_svdf(call);
        return ISONN_OK;
    }
    const isn_svdf_attrs *attrs = call->node->attrs;
    const size_t depth = (size_t)call->node->inputs[ISN_SVDF_X]->shape.dim[1];
    const size_t units = (size_t)y->shape.dim[1], rank = (size_t)attrs->rank;
    double *x = call->scratch, *spare = x + depth, *features = spare + depth;
    for (size_t entry = 0; entry < (size_t)y->shape.dim[0]; entry++) {
        isn_recurrent_read_row(call, ISN_SVDF_X, entry, depth, x);
        memset(features, 0, units * rank * sizeof *features);
        isn_recurrent_add_product(call, ISN_SVDF_FEATURE, x, attrs->input_quantization, spare,
                                  features);
        for (size_t unit = 0; unit < units; unit++) {
            double sum = isn_recurrent_value(call, ISN_SVDF_BIAS, unit, unit);
            for (size_t filter = unit * rank; filter < (unit + 1) * rank; filter++)
                sum += advance_filter(call, entry, filter, features[filter]);
            isn_store_real(y->type, call->outputs[0], entry * units + unit,
                           isn_activate(attrs->activation, sum));
        }
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_recurrent_ops[] = {
    {ISN_OP_LSTM, run_layer, layer_scratch_bytes},
    {ISN_OP_GRU, run_layer, layer_scratch_bytes},
    {ISN_OP_RNN, run_layer, layer_scratch_bytes},
    {ISN_OP_SVDF, run_svdf, svdf_scratch_bytes},
    {0},
};
