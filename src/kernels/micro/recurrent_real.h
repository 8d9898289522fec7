/* Recurrent layers in float32. Absent arrays are NULL, and absent clips infinite. */
#ifndef ISN_KERNELS_MICRO_RECURRENT_REAL_H
#define ISN_KERNELS_MICRO_RECURRENT_REAL_H

#include "kernels/micro/conv_real.h"
#include "kernels/micro/sequence.h"

#include <math.h>

/* function(slope * x + offset), held between `min` and `max`. */
typedef struct isn_curve {
    float (*function)(float x, float unused);
    float slope, offset, min, max;
} isn_curve;

ISN_MICRO float isn_follow(const isn_curve *curve, float x) {
    return isn_limited(curve->function(curve->slope * x + curve->offset, 0), curve->min,
                       curve->max);
}

typedef struct isn_real_gate {
    const float *input, *recurrent, *biases, *peephole;
} isn_real_gate;

typedef struct isn_recurrent_params isn_recurrent_params;

typedef void isn_advance(const isn_recurrent_params *p, const float *x, float *hidden, float *cell,
                         float *spare);

struct isn_recurrent_params {
    isn_sequence sequence;
    isn_advance *advance;
    isn_real_gate gates[ISN_GATES];
    isn_curve gate, candidate, output;
    float sum_clip, cell_clip, projection_clip;
    const float *projection, *projection_biases, *candidate_biases;
    int32_t linear_before_reset;
};

ISN_MICRO float isn_affine(const float *matrix, const float *biases, int32_t row, const float *x,
                           int32_t depth) {
    return isn_dot_real(x, matrix + row * depth, depth, biases ? biases[row] : 0);
}

/* One unit of a gate, given what the hidden state adds to it. */
ISN_MICRO float isn_gate_with(const isn_recurrent_params *p, int which, const isn_curve *curve,
                              int32_t unit, const float *x, float recurrent) {
    const isn_real_gate *gate = &p->gates[which];
    const float sum = isn_affine(gate->input, gate->biases, unit, x, p->sequence.depth) + recurrent;
    return isn_follow(curve, isn_limited(sum, -p->sum_clip, p->sum_clip));
}

ISN_MICRO float isn_gate_at(const isn_recurrent_params *p, int which, const isn_curve *curve,
                            int32_t unit, const float *x, const float *hidden, float cell) {
    const isn_real_gate *gate = &p->gates[which];
    const float sum = isn_affine(gate->recurrent, NULL, unit, hidden, p->sequence.outputs);
    return isn_gate_with(p, which, curve, unit, x,
                         gate->peephole ? sum + gate->peephole[unit] * cell : sum);
}

ISN_MICRO void isn_lstm_advance(const isn_recurrent_params *p, const float *x, float *hidden,
                                float *cell, float *spare) {
    const int32_t units = p->sequence.units;
    for (int32_t i = 0; i < units; i++) {
        float open[2] = {0, 0};
        for (int which = ISN_INPUT_GATE; which <= ISN_FORGET_GATE; which++)
            if (p->gates[which].input)
                open[which] = isn_gate_at(p, which, &p->gate, i, x, hidden, cell[i]);
        for (int which = ISN_INPUT_GATE; which <= ISN_FORGET_GATE; which++)
            if (!p->gates[which].input)
                open[which] = 1 - open[1 - which];
        const float candidate =
            isn_gate_at(p, ISN_CANDIDATE_GATE, &p->candidate, i, x, hidden, cell[i]);
        cell[i] = isn_limited(open[ISN_FORGET_GATE] * cell[i] + open[ISN_INPUT_GATE] * candidate,
                              -p->cell_clip, p->cell_clip);
        spare[i] = isn_gate_at(p, ISN_OUTPUT_GATE, &p->gate, i, x, hidden, cell[i]) *
                   isn_follow(&p->output, cell[i]);
    }
    for (int32_t i = 0; i < p->sequence.outputs; i++)
        hidden[i] =
            !p->projection
                ? spare[i]
                : isn_limited(isn_affine(p->projection, p->projection_biases, i, spare, units),
                              -p->projection_clip, p->projection_clip);
}

/* Its gates are update, reset and candidate. */
ISN_MICRO void isn_gru_advance(const isn_recurrent_params *p, const float *x, float *hidden,
                               float *cell, float *spare) {
    const int32_t units = p->sequence.units;
    float *reset = spare + units;
    (void)cell;
    for (int32_t i = 0; i < units; i++)
        reset[i] =
            isn_gate_at(p, 1, &p->gate, i, x, hidden, 0) * (p->linear_before_reset ? 1 : hidden[i]);
    for (int32_t i = 0; i < units; i++) {
        const float update = isn_gate_at(p, 0, &p->gate, i, x, hidden, 0);
        const float sum = isn_affine(p->gates[ISN_CANDIDATE_GATE].recurrent, p->candidate_biases, i,
                                     p->linear_before_reset ? hidden : reset, units);
        const float candidate = isn_gate_with(p, ISN_CANDIDATE_GATE, &p->candidate, i, x,
                                              p->linear_before_reset ? reset[i] * sum : sum);
        spare[i] = (1 - update) * candidate + update * hidden[i];
    }
    for (int32_t i = 0; i < units; i++)
        hidden[i] = spare[i];
}

ISN_MICRO void isn_rnn_advance(const isn_recurrent_params *p, const float *x, float *hidden,
                               float *cell, float *spare) {
    (void)cell;
    for (int32_t i = 0; i < p->sequence.units; i++)
        spare[i] = isn_gate_at(p, 0, &p->candidate, i, x, hidden, 0);
    for (int32_t i = 0; i < p->sequence.units; i++)
        hidden[i] = spare[i];
}

/* Scratch: two floats for each unit. Layers without a cell are given the hidden state twice. */
ISN_MICRO int isn_recurrent(const void *params, const isn_call *call) {
    const isn_recurrent_params *p = params;
    const isn_sequence *s = &p->sequence;
    for (int32_t entry = 0; entry < s->batch; entry++)
        for (int32_t time = 0; time < s->steps; time++) {
            const int32_t row = isn_sequence_row(s, entry, time);
            float *hidden = (float *)call->buffers[2] + entry * s->outputs;
            p->advance(p, (const float *)call->buffers[1] + row * s->depth, hidden,
                       (float *)call->buffers[3] + entry * s->units, call->scratch);
            for (int32_t i = 0; i < s->outputs; i++)
                ((float *)call->buffers[0])[row * s->outputs + i] = hidden[i];
        }
    return ISN_KERNEL_OK;
}

typedef struct isn_svdf_params {
    int32_t batch, depth, units, rank, memory;
    const float *feature, *time, *biases;
    isn_curve curve;
} isn_svdf_params;

/* Buffers: y, x, and the state, which is updated in place. */
ISN_MICRO int isn_svdf(const void *params, const isn_call *call) {
    const isn_svdf_params *p = params;
    float *y = call->buffers[0], *state = call->buffers[2];
    for (int32_t i = 0; i < p->batch * p->units; i++) {
        const int32_t unit = i % p->units;
        const float *x = (const float *)call->buffers[1] + i / p->units * p->depth;
        float sum = p->biases ? p->biases[unit] : 0;
        for (int32_t f = unit * p->rank; f < (unit + 1) * p->rank; f++, state += p->memory) {
            for (int32_t age = 1; age < p->memory; age++)
                state[age - 1] = state[age];
            state[p->memory - 1] = isn_affine(p->feature, NULL, f, x, p->depth);
            sum += isn_affine(p->time, NULL, f, state, p->memory);
        }
        y[i] = isn_follow(&p->curve, sum);
    }
    return ISN_KERNEL_OK;
}

#endif
