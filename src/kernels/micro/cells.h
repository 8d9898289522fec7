/* Recurrent cells in Q formats, whose gates are tables of 256 knots. */
#ifndef ISN_KERNELS_MICRO_CELLS_H
#define ISN_KERNELS_MICRO_CELLS_H

#include "kernels/micro/target.h"

#define ISN_KNOTS 256
#define ISN_Q15 15

typedef struct isn_cell_params isn_cell_params;

/* Takes the state one step on, and writes y. `terms` holds each gate's products with the input,
 * then each gate's with the state, and is overwritten. */
typedef void isn_cell_advance(const isn_cell_params *p, int16_t *terms, int16_t *state, int8_t *y);

/* A term is ((product << left) + bias) >> right. Weights are in the order of isn_row_sums(). */
typedef struct isn_cell_matrix {
    const int8_t *weights;
    const int32_t *biases;
    int32_t left, right;
} isn_cell_matrix;

struct isn_cell_params {
    isn_cell_advance *advance;
    int32_t steps, depth, units, rows, reverse;
    int32_t y_step; /* the units, or 0 to keep only the last step */
    isn_cell_matrix input, recurrent;
    const int16_t *curves;        /* of the gates, then of the candidate */
    int32_t gate_bits, cell_bits; /* from one knot to the next */
    int32_t half, admit_half, admit_shift;
};

ISN_INLINE int32_t isn_saturate16(int32_t value) {
#if defined(__GNUC__) && defined(__ARM_FEATURE_SAT)
    __asm__("ssat %0, #16, %1" : "=r"(value) : "r"(value));
    return value;
#else
    return isn_bound(value, INT16_MIN, INT16_MAX);
#endif
}

ISN_INLINE int32_t isn_multiply16(int32_t u, int32_t v, int32_t half, int32_t shift) {
    return isn_saturate16((u * v + half) >> shift);
}

/* y = curve(a + b), or curve(a) if `adds` is 0. y may be a. */
ISN_INLINE void isn_follow_knots(int adds, const int16_t *knots, int32_t bits, const int16_t *a,
                                 const int16_t *b, int32_t count, int16_t *y) {
    const int32_t mask = ((int32_t)1 << bits) - 1;
    for (const int16_t *end = y + count; y != end; y++) {
        const int32_t value = adds ? isn_saturate16((int32_t)*a++ + *b++) : *a++;
        const int32_t i = value >> bits;
        int32_t result = knots[i & (ISN_KNOTS - 1)];
        if (i != INT8_MAX)
            result += ((knots[(i + 1) & (ISN_KNOTS - 1)] - result) * (value & mask)) >> bits;
        *y = (int16_t)result;
    }
}

ISN_OUTLINE void isn_open_gates(const int16_t *knots, int32_t bits, int16_t *a, const int16_t *b,
                                int32_t count) {
    isn_follow_knots(1, knots, bits, a, b, count, a);
}

ISN_MICRO void isn_simple_cell(const isn_cell_params *p, int16_t *terms, int16_t *state,
                               int8_t *y) {
    const int32_t units = p->units;
    const int16_t *table = p->curves;
    for (int32_t i = 0; i < units; i++) {
        const int32_t sum = isn_bound(terms[i], INT8_MIN, INT8_MAX) +
                            isn_bound(terms[units + i], INT8_MIN, INT8_MAX);
        state[i] = table[(uint8_t)isn_bound(sum, INT8_MIN, INT8_MAX)];
        y[i] = (int8_t)state[i];
    }
}

ISN_MICRO void isn_gru_cell(const isn_cell_params *p, int16_t *terms, int16_t *state, int8_t *y) {
    const int32_t units = p->units, half = p->half;
    int16_t *update = terms, *reset = update + units, *candidate = reset + units;
    const int16_t *recalled = terms + 5 * units;
    isn_open_gates(p->curves, p->gate_bits, update, terms + 3 * units, 2 * units);
    for (int32_t i = 0; i < units; i++)
        reset[i] = (int16_t)isn_multiply16(reset[i], recalled[i], half, ISN_Q15);
    isn_open_gates(p->curves + ISN_KNOTS, p->gate_bits, candidate, reset, units);
    for (int32_t i = 0; i < units; i++) {
        const int32_t rest = isn_saturate16(INT16_MAX - (int32_t)update[i]);
        const int32_t hidden = isn_saturate16(isn_multiply16(update[i], state[i], half, ISN_Q15) +
                                              isn_multiply16(rest, candidate[i], half, ISN_Q15));
        state[i] = (int16_t)hidden;
        y[i] = (int8_t)(hidden >> 8);
    }
}

ISN_MICRO void isn_lstm_cell(const isn_cell_params *p, int16_t *terms, int16_t *state, int8_t *y) {
    const int32_t units = p->units, half = p->half;
    const int32_t admit_half = p->admit_half, admit_shift = p->admit_shift;
    int16_t *admit = terms, *keep = admit + units, *candidate = keep + units;
    int16_t *show = candidate + units, *cell = state + units;
    isn_open_gates(p->curves, p->gate_bits, admit, admit + 4 * units, 2 * units);
    isn_open_gates(p->curves + ISN_KNOTS, p->gate_bits, candidate, candidate + 4 * units, units);
    isn_open_gates(p->curves, p->gate_bits, show, show + 4 * units, units);
    for (int32_t i = 0; i < units; i++)
        cell[i] = (int16_t)isn_saturate16(
            isn_multiply16(keep[i], cell[i], half, ISN_Q15) +
            isn_multiply16(admit[i], candidate[i], admit_half, admit_shift));
    isn_follow_knots(0, p->curves + ISN_KNOTS, p->cell_bits, cell, NULL, units, state);
    for (int32_t i = 0; i < units; i++) {
        const int32_t hidden = isn_multiply16(show[i], state[i], half, ISN_Q15);
        state[i] = (int16_t)hidden;
        y[i] = (int8_t)(hidden >> 8);
    }
}

ISN_OUTLINE void isn_finish_terms(const isn_cell_matrix *matrix, const int32_t *sums, int32_t first,
                                  int32_t count, int16_t *terms) {
    const uint32_t factor = (uint32_t)1 << matrix->left;
    const int32_t *biases = matrix->biases + first, *end = sums + count, right = matrix->right;
    terms += first;
    do {
        const uint32_t sum = (uint32_t)*sums++ * factor + (uint32_t)*biases++;
        *terms++ = (int16_t)isn_saturate16((int32_t)sum >> right);
    } while (sums != end);
}

/* Buffers: y, x, and the state, which is updated in place. Scratch: a chunk of sums, then two int16
 * for each row. */
ISN_MICRO int isn_cells(const void *params, const isn_call *call) {
    const isn_cell_params *p = params;
    int32_t *sums = call->scratch;
    int16_t *terms = (int16_t *)(sums + ISN_CHUNK), *state = call->buffers[2];
    for (int32_t time = 0; time < p->steps; time++) {
        const int32_t step = p->reverse ? p->steps - 1 - time : time;
        const int8_t *x = (const int8_t *)call->buffers[1] + step * p->depth;
        for (int32_t first = 0; first < p->rows; first += ISN_CHUNK) {
            const int32_t count = isn_least(ISN_CHUNK, p->rows - first);
            isn_row_sums(x, p->input.weights + first * p->depth, p->depth, count, sums);
            isn_finish_terms(&p->input, sums, first, count, terms);
            isn_row_sums16(state, p->recurrent.weights + first * p->units, p->units, count, sums);
            isn_finish_terms(&p->recurrent, sums, first, count, terms + p->rows);
        }
        p->advance(p, terms, state, (int8_t *)call->buffers[0] + step * p->y_step);
    }
    return ISN_KERNEL_OK;
}

#endif
