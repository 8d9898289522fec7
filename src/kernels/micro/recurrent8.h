/* The integer LSTM and SVDF. */
#ifndef ISN_KERNELS_MICRO_RECURRENT8_H
#define ISN_KERNELS_MICRO_RECURRENT8_H

#include "kernels/micro/private.h"

#include "base/gate.h"
#include "kernels/micro/factor.h"
#include "kernels/micro/sequence.h"
#include "kernels/micro/target.h"

int32_t isn_rescale_apply(const isn_rescale *rescale, int32_t value) {
    return isn_scale_twice(value, rescale->multiplier, rescale->exponent);
}

/* Weights are in the order of isn_row_sums(), and the biases hold the vector's zero point. */
typedef struct isn_matrix8 {
    const int8_t *weights;
    const int32_t *biases;
    isn_factor factor;
} isn_matrix8;

/* Sets `sums` to the scaled products of the rows from `first`, and returns how many they are. */
ISN_MICRO int32_t isn_scaled_rows(const isn_matrix8 *matrix, const int8_t *x, int32_t depth,
                                  int32_t first, int32_t rows, int32_t *sums) {
    const int32_t count = isn_least(ISN_CHUNK, rows - first);
    isn_row_sums(x, matrix->weights + first * depth, depth, count, sums);
    const isn_factor factor = matrix->factor;
    const int32_t *biases = matrix->biases + first;
    for (int32_t i = 0; i < count; i++)
        sums[i] = isn_scale32(&factor, isn_wrapping_add(sums[i], biases[i]));
    return count;
}

typedef struct isn_gate8 {
    isn_matrix8 input, recurrent; /* a gate without weights is one less the other */
    const int16_t *peephole, *norm;
    const int32_t *norm_biases;
    isn_factor peephole_factor, norm_factor;
    int32_t least_variance;
} isn_gate8;

typedef struct isn_lstm8_params {
    isn_sequence sequence;
    isn_gate8 gates[ISN_GATES];
    int32_t cell_integer_bits, cell_min, cell_max;
    isn_factor product_factor;
    isn_storage product, hidden;
    isn_matrix8 projection;
} isn_lstm8_params;

typedef struct isn_lstm8_step {
    const int8_t *x;
    int8_t *hidden;
    int16_t *cell;
    int32_t *sums;
} isn_lstm8_step;

ISN_MICRO void isn_compute_gate(const isn_lstm8_params *p, const isn_lstm8_step *step, int which,
                                int16_t *values) {
    const isn_gate8 *gate = &p->gates[which];
    const isn_sequence *s = &p->sequence;
    for (int32_t first = 0; first < s->units; first += ISN_CHUNK) {
        const int32_t count =
            isn_scaled_rows(&gate->input, step->x, s->depth, first, s->units, step->sums);
        for (int32_t i = 0; i < count; i++)
            values[first + i] = isn_gate_saturate(step->sums[i]);
        isn_scaled_rows(&gate->recurrent, step->hidden, s->outputs, first, s->units, step->sums);
        for (int32_t i = 0; i < count; i++)
            values[first + i] = isn_gate_saturate((int64_t)values[first + i] + step->sums[i]);
    }
    for (int32_t i = 0; gate->peephole && i < s->units; i++)
        values[i] =
            isn_gate_saturate((int64_t)values[i] +
                              isn_scale(&gate->peephole_factor, gate->peephole[i] * step->cell[i]));
    if (gate->norm) {
        const isn_rescale rescale = {.multiplier = gate->norm_factor.multiplier,
                                     .exponent = gate->norm_factor.exponent};
        isn_gate_normalize(values, (size_t)s->units, gate->norm, gate->norm_biases, &rescale,
                           gate->least_variance);
    }
    for (int32_t i = 0; i < s->units; i++)
        values[i] = which == ISN_CANDIDATE_GATE ? isn_gate_tanh(values[i], ISN_GATE_INTEGER_BITS)
                                                : isn_gate_logistic(values[i]);
}

ISN_MICRO void isn_lstm8_advance(const isn_lstm8_params *p, const isn_lstm8_step *step) {
    const int32_t units = p->sequence.units, outputs = p->sequence.outputs;
    int16_t *input = (int16_t *)(step->sums + ISN_CHUNK), *forget = input + units;
    int16_t *candidate = forget + units, *output = input;
    const int has_input = p->gates[ISN_INPUT_GATE].input.weights != NULL;
    const int has_forget = p->gates[ISN_FORGET_GATE].input.weights != NULL;
    if (has_input)
        isn_compute_gate(p, step, ISN_INPUT_GATE, input);
    if (has_forget)
        isn_compute_gate(p, step, ISN_FORGET_GATE, forget);
    isn_compute_gate(p, step, ISN_CANDIDATE_GATE, candidate);
    for (int32_t i = 0; i < units; i++) {
        const int16_t kept = (int16_t)(has_forget ? forget[i] : INT16_MAX - input[i]);
        const int16_t admitted = (int16_t)(has_input ? input[i] : INT16_MAX - kept);
        step->cell[i] = (int16_t)isn_bound(
            isn_gate_update_cell(step->cell[i], kept, admitted, candidate[i], p->cell_integer_bits),
            p->cell_min, p->cell_max);
    }
    isn_compute_gate(p, step, ISN_OUTPUT_GATE, output);
    int8_t *product = p->projection.weights ? (int8_t *)candidate : step->hidden;
    for (int32_t i = 0; i < units; i++) {
        const int32_t gated = output[i] * isn_gate_tanh(step->cell[i], p->cell_integer_bits);
        product[i] = (int8_t)isn_stored(&p->product, isn_scale32(&p->product_factor, gated));
    }
    for (int32_t first = 0; p->projection.weights && first < outputs; first += ISN_CHUNK)
        for (int32_t i =
                 isn_scaled_rows(&p->projection, product, units, first, outputs, step->sums);
             i-- > 0;)
            isn_store_steps(&p->hidden, step->hidden, first + i, step->sums[i]);
}

/* Scratch: a chunk of sums, then three int16 for each unit. */
ISN_MICRO int isn_lstm8(const void *params, const isn_call *call) {
    const isn_lstm8_params *p = params;
    const isn_sequence *s = &p->sequence;
    for (int32_t entry = 0; entry < s->batch; entry++)
        for (int32_t time = 0; time < s->steps; time++) {
            const int32_t row = isn_sequence_row(s, entry, time);
            const isn_lstm8_step step = {(const int8_t *)call->buffers[1] + row * s->depth,
                                         (int8_t *)call->buffers[2] + entry * s->outputs,
                                         (int16_t *)call->buffers[3] + entry * s->units,
                                         call->scratch};
            isn_lstm8_advance(p, &step);
            isn_copy((int8_t *)call->buffers[0] + row * s->outputs, step.hidden, s->outputs);
        }
    return ISN_KERNEL_OK;
}

typedef struct isn_svdf8_params {
    int32_t batch, depth, units, rank, memory;
    isn_matrix8 feature;
    const void *time; /* of the state's type */
    const int32_t *biases;
    isn_factor factor;
    isn_storage state, y;
} isn_svdf8_params;

/* The products of a filter's memory, less its zero point, with its weights. */
ISN_INLINE int32_t isn_recall(const isn_svdf8_params *p, const void *state, int32_t filter,
                              int32_t sum) {
    const int32_t length = p->memory, start = filter * length, zero = p->state.zero;
    if (p->state.type == ISN_I8)
        return isn_offset_dot((const int8_t *)state + start, -zero, (const int8_t *)p->time + start,
                              0, length, sum);
    const int16_t *a = (const int16_t *)state + start, *b = (const int16_t *)p->time + start;
    uint32_t total = (uint32_t)sum;
    const int32_t whole = zero ? 0 : length & ~3;
    for (const int16_t *end = a + whole; a != end; a += 4, b += 4)
        total += (uint32_t)(a[0] * b[0]) + (uint32_t)(a[1] * b[1]) + (uint32_t)(a[2] * b[2]) +
                 (uint32_t)(a[3] * b[3]);
    for (int32_t k = whole; k < length; k++)
        total += (uint32_t)(*a++ - zero) * (uint32_t)*b++;
    return (int32_t)total;
}

/* One entry of the batch. All the memories move down at once: the value that each takes from the
 * next is then replaced. */
ISN_MICRO void isn_svdf8_advance(const isn_svdf8_params *p, const int8_t *x, char *state,
                                 int32_t *features, int8_t *y) {
    const int32_t filters = p->units * p->rank, size = p->state.type == ISN_I16 ? 2 : 1;
    isn_copy(state, state + size, (filters * p->memory - 1) * size);
    for (int32_t first = 0; first < filters; first += ISN_CHUNK)
        for (int32_t i = isn_scaled_rows(&p->feature, x, p->depth, first, filters, features);
             i-- > 0;)
            isn_put(p->state.type, state, (first + i + 1) * p->memory - 1,
                    isn_stored(&p->state, features[i]));
    for (int32_t unit = 0, filter = 0; unit < p->units; unit++) {
        int32_t sum = p->biases[unit];
        for (const int32_t end = filter + p->rank; filter < end; filter++)
            sum = isn_recall(p, state, filter, sum);
        y[unit] = (int8_t)isn_stored(&p->y, isn_scale32(&p->factor, sum));
    }
}

/* Buffers: y, x, and the state, which is updated in place. Scratch: a chunk of sums. */
ISN_MICRO int isn_svdf8(const void *params, const isn_call *call) {
    const isn_svdf8_params *p = params;
    const int32_t bytes = p->units * p->rank * p->memory * (p->state.type == ISN_I16 ? 2 : 1);
    for (int32_t entry = 0; entry < p->batch; entry++)
        isn_svdf8_advance(p, (const int8_t *)call->buffers[1] + entry * p->depth,
                          (char *)call->buffers[2] + entry * bytes, call->scratch,
                          (int8_t *)call->buffers[0] + entry * p->units);
    return ISN_KERNEL_OK;
}

#endif
