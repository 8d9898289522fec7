/* Recurrent layers. State is explicit: it comes in as inputs, and goes out as outputs.
 *
 * LSTM -> y, hidden?, cell?; GRU and RNN -> y, hidden?. Their inputs are isn_recurrent_input. y is
 * the hidden state after each step, laid out like x. A gate's sum is
 *     s = WEIGHTS x + AUX_WEIGHTS aux + RECURRENT hidden + PEEPHOLE * cell,
 * normalized and multiplied by NORM if that is given, plus BIAS. With activations f, g and h:
 *     RNN   hidden = g(s)
 *     GRU   hidden = (1 - f(update)) * g(candidate) + f(update) * hidden, where the candidate reads
 *           f(reset) * hidden, or with linear_before_reset f(reset) * (RECURRENT hidden + its bias)
 *     LSTM  cell = f(forget) * cell + f(input) * g(candidate), which the output gate's peephole
 * sees hidden = PROJECTION (f(output) * h(cell)) + PROJECTION_BIAS, if there is a projection An
 * LSTM may lack its input gate or its forget gate, which is then one minus the other.
 *
 * With a float x, weights are floats or quantized (per tensor or per row). An int8 x makes an
 * integer LSTM, which isn_lstm_integer describes.
 *
 * SVDF (x [batch, depth], feature [filters, depth], time [filters, memory], state [batch,
 *     filters * memory], bias? [units]) -> y [batch, units], state: each filter's memory moves down
 *     one place and takes feature x as its last; y sums time * memory over `rank` filters. */
#ifndef ISN_IR_OPS_RECURRENT_H
#define ISN_IR_OPS_RECURRENT_H

#include "ir/ops/clamp.h"
#include "ir/ops/weighted.h"

#define ISN_MAX_GATES 4

enum isn_lstm_gate {
    ISN_LSTM_INPUT,
    ISN_LSTM_FORGET,
    ISN_LSTM_CANDIDATE,
    ISN_LSTM_OUTPUT
};

enum isn_gru_gate {
    ISN_GRU_UPDATE,
    ISN_GRU_RESET,
    ISN_GRU_CANDIDATE
};

/* Only X, and each gate's WEIGHTS and RECURRENT, are required. Absent states start as zeros. From
 * WEIGHTS to AUX_WEIGHTS, add the gate to the position; an RNN has the one gate 0. */
typedef enum isn_recurrent_input {
    ISN_RECURRENT_X,       /* [batch, steps, depth], time major, or [batch, depth] for one step */
    ISN_RECURRENT_HIDDEN,  /* [batch, outputs] */
    ISN_RECURRENT_CELL,    /* [batch, units]: LSTM */
    ISN_RECURRENT_LENGTHS, /* [batch] integers: later steps leave the state, and give zeros */
    ISN_RECURRENT_WEIGHTS, /* [units, depth] */
    ISN_RECURRENT_RECURRENT = ISN_RECURRENT_WEIGHTS + ISN_MAX_GATES, /* [units, outputs] */
    ISN_RECURRENT_BIAS = ISN_RECURRENT_RECURRENT + ISN_MAX_GATES,    /* [units] */
    ISN_RECURRENT_PEEPHOLE = ISN_RECURRENT_BIAS + ISN_MAX_GATES,     /* [units]: LSTM */
    ISN_RECURRENT_NORM = ISN_RECURRENT_PEEPHOLE + ISN_MAX_GATES,     /* [units]: LSTM */
    ISN_RECURRENT_AUX_WEIGHTS = ISN_RECURRENT_NORM + ISN_MAX_GATES,  /* [units, aux depth] */
    ISN_RECURRENT_AUX = ISN_RECURRENT_AUX_WEIGHTS + ISN_MAX_GATES,   /* laid out like x */
    ISN_RECURRENT_PROJECTION,      /* [outputs, units]: LSTM; without it, outputs = units */
    ISN_RECURRENT_PROJECTION_BIAS, /* [outputs] */
    ISN_RECURRENT_CANDIDATE_BIAS,  /* [units]: GRU, added to the candidate's RECURRENT product */
    ISN_RECURRENT_INPUT_COUNT
} isn_recurrent_input;

typedef enum isn_activation_kind {
    ISN_ACTIVATION_LOGISTIC,
    ISN_ACTIVATION_TANH,
    ISN_ACTIVATION_RELU,
    ISN_ACTIVATION_CLAMP,            /* from alpha to beta */
    ISN_ACTIVATION_AFFINE,           /* alpha * x + beta */
    ISN_ACTIVATION_LEAKY_RELU,       /* x < 0 ? alpha * x : x */
    ISN_ACTIVATION_THRESHOLDED_RELU, /* x > alpha ? x : 0 */
    ISN_ACTIVATION_SCALED_TANH,      /* alpha * tanh(beta * x) */
    ISN_ACTIVATION_HARD_SIGMOID,     /* alpha * x + beta, clamped from 0 to 1 */
    ISN_ACTIVATION_ELU,              /* x < 0 ? alpha * (e^x - 1) : x */
    ISN_ACTIVATION_SOFTSIGN,
    ISN_ACTIVATION_SOFTPLUS
} isn_activation_kind;

typedef struct isn_activation {
    int32_t kind; /* isn_activation_kind */
    float alpha, beta;
} isn_activation;

/* For LSTM, GRU and RNN. Start from isn_op_default_attrs(). Each clip is a limit on magnitude, or 0
 * for none. */
typedef struct isn_recurrent_attrs {
    int32_t time_major;                     /* x is [steps, batch, depth] */
    int32_t reverse;                        /* from each sequence's last step to its first */
    isn_activation gate, candidate, output; /* f, g and h: by default logistic, tanh and tanh */
    float sum_clip;                         /* on each gate's sum */
    float cell_clip, projection_clip;
    int32_t linear_before_reset;
    int32_t input_quantization; /* isn_input_quantization, of each vector that meets int8 weights */
    /* An integer LSTM's own encodings: of the sums that are normalized, and of f(output) * h(cell).
     */
    float norm_input_scales[ISN_MAX_GATES];
    float product_scale;
    int32_t product_zero_point;
} isn_recurrent_attrs;

typedef struct isn_recurrent_sizes {
    size_t batch, steps, depth, aux_depth, units, outputs;
    size_t batch_stride, step_stride; /* in rows of x, aux and y */
} isn_recurrent_sizes;

/* For a verified node with static shapes. */
isn_recurrent_sizes isn_recurrent_sizes_of(const isn_node *node);

/* How many gates the operator has: 4, 3 or 1. */
int isn_recurrent_gate_count(isn_op op);

/* An integer LSTM has int8 x, hidden and y, int8 matrices, int16 peepholes and norms, int32 biases,
 * and an int16 cell with a power-of-two scale. Both states are given. Each gate is, saturating to
 * int16 after each term,
 *     input(WEIGHTS (x - x_zero) + BIAS) + recurrent(RECURRENT (hidden - hidden_zero))
 *         + peephole(PEEPHOLE * cell)
 * in Q3.12; with NORM, BIAS goes to isn_gate_normalize() instead. base/gate.h has the rest. Then
 *     hidden = saturate8(product(output * tanh(cell)) + product_zero_point), or with a projection
 *     hidden = clamp(projection(PROJECTION (that - product_zero_point) + its bias) + hidden_zero).
 */
typedef struct isn_lstm_integer {
    struct {
        isn_rescale input, recurrent, peephole, norm;
        int32_t least_variance;
    } gates[ISN_MAX_GATES];
    int cell_integer_bits; /* 0 to 6 */
    isn_int_range cell_range, projection_range;
    isn_rescale product, projection;
} isn_lstm_integer;

isn_lstm_integer isn_lstm_integer_of(const isn_node *node);

enum isn_svdf_input {
    ISN_SVDF_X,
    ISN_SVDF_FEATURE,
    ISN_SVDF_TIME,
    ISN_SVDF_STATE,
    ISN_SVDF_BIAS
};

typedef struct isn_svdf_attrs {
    int32_t rank;
    isn_activation activation;  /* by default the identity */
    int32_t input_quantization; /* isn_input_quantization */
} isn_svdf_attrs;

/* An integer SVDF has int8 x, feature and y, an int32 bias, and time and state of 8 or 16 bits.
 * The newest memory is saturate(feature(feature (x - x_zero)) + state_zero), and
 * y = saturate(time(time (state - state_zero) + bias) + y_zero). It has no activation. */
typedef struct isn_svdf_integer {
    isn_rescale feature, time;
} isn_svdf_integer;

isn_svdf_integer isn_svdf_integer_of(const isn_node *node);

#endif
