/* Fourier transforms, their windows, and mel filters. */
#include "formats/onnx/operators.h"
#include "ir/ops/signal.h"

#include <math.h>

/* A mel is proportional to log(1 + hertz / this). */
#define MEL_BREAK_HERTZ 700

/* With an axis that arrives as data, x is folded to [outer, axis, inner, parts] and back. */
static isn_tensor *transform_any_axis(isn_graph *graph, isn_dft_attrs attrs, isn_tensor *x,
                                      isn_tensor *length, isn_tensor *axis) {
    isn_tensor *shape = isn_onnx_shape(graph, x), *start = isn_emit_list(graph, axis);
    isn_tensor *end = isn_onnx_with(graph, ISN_OP_ADD, start, 1);
    isn_tensor *before = isn_onnx_slice(graph, shape, 0, ISN_EMIT_INTEGERS(graph, 0), start, NULL);
    isn_tensor *after = isn_onnx_slice(graph, shape, 0, end, ISN_EMIT_INTEGERS(graph, -1), NULL);
    isn_tensor *folded =
        ISN_ONNX_JOIN(graph, isn_onnx_reduce(graph, ISN_OP_REDUCE_PRODUCT, before, NULL, true),
                      isn_emit_gather(graph, shape, start, 0, NULL),
                      isn_onnx_reduce(graph, ISN_OP_REDUCE_PRODUCT, after, NULL, true),
                      isn_emit_dim(graph, x, -1));
    attrs.axis = 1;
    isn_tensor *y = isn_emit_reshape(graph, x, folded, NULL);
    y = isn_emit(graph, ISN_OP_DFT, &attrs, ISN_TENSORS(y, length), NULL);
    shape =
        ISN_ONNX_JOIN(graph, before, isn_emit_dim(graph, y, 1), after, isn_emit_dim(graph, y, 3));
    if (x->shape.rank != ISONN_UNKNOWN)
        shape = ISN_ONNX_REGROUP(graph, shape, x->shape.rank);
    return isn_emit_reshape(graph, y, shape, NULL);
}

static isonn_status import_dft(isn_onnx_call *call) {
    isn_dft_attrs attrs = {.axis = call->version < 20 ? isn_onnx_int(call, "axis", 1) : -2};
    attrs.inverse = isn_onnx_flag(call, "inverse", false);
    attrs.one_sided = isn_onnx_flag(call, "onesided", false);
    isn_tensor *axis = call->inputs[2];
    if (axis && !axis->data)
        return isn_onnx_return(
            call, transform_any_axis(call->graph, attrs, call->inputs[0], call->inputs[1], axis));
    if (axis) {
        int64_t value;
        ISN_TRY(isn_onnx_constant_integer(call, axis, "the axis", &value));
        attrs.axis = isn_saturate_i32(value);
    }
    return isn_onnx_return(call, isn_emit(call->graph, ISN_OP_DFT, &attrs, call->inputs, 2, NULL));
}

static isonn_status import_stft(isn_onnx_call *call) {
    const isn_dft_attrs attrs = {.axis = 2, .one_sided = isn_onnx_flag(call, "onesided", true)};
    isn_graph *graph = call->graph;
    isn_tensor *signal = call->inputs[0], *window = call->inputs[2];
    ISN_ONNX_VALID(call, window || call->inputs[3], "has neither a window nor a frame length");
    if (signal->shape.rank == 2) /* PyTorch leaves out the last axis of a real signal */
        signal = isn_emit_unsqueeze(graph, signal, 2, NULL);
    isn_tensor *length =
        call->inputs[3] ? isn_emit_list(graph, call->inputs[3]) : isn_emit_dim(graph, window, 0);
    isn_tensor *last = isn_onnx_binary(graph, ISN_OP_SUB, isn_emit_dim(graph, signal, 1), length);
    isn_tensor *starts =
        isn_emit(graph, ISN_OP_RANGE, NULL,
                 ISN_TENSORS(ISN_EMIT_INTEGERS(graph, 0), isn_onnx_with(graph, ISN_OP_ADD, last, 1),
                             isn_emit_list(graph, call->inputs[1])),
                 NULL);
    starts = isn_emit_unsqueeze(graph, starts, 1, NULL);
    isn_tensor *places = isn_onnx_add(graph, starts, isn_emit_positions(graph, length));
    isn_tensor *frames = isn_emit_gather(graph, signal, places, 1, NULL);
    if (window)
        frames = isn_onnx_multiply(graph, frames, isn_emit_unsqueeze(graph, window, 1, NULL));
    return isn_onnx_return(call, isn_emit(graph, ISN_OP_DFT, &attrs, &frames, 1, NULL));
}

static isn_tensor *real_scalar(isn_graph *graph, isn_tensor *x) {
    return isn_onnx_scalar(graph, isn_emit_cast(graph, x, ISONN_FLOAT64));
}

static isn_tensor *real_positions(isn_graph *graph, isn_tensor *count) {
    return isn_emit_cast(graph, isn_emit_positions(graph, count), ISONN_FLOAT64);
}

typedef enum window_kind {
    HANN,
    HAMMING,
    BLACKMAN
} window_kind;

static isonn_status import_window(isn_onnx_call *call) {
    static const double weights[][3] = {[HANN] = {0.5, -0.5, 0},
                                        [HAMMING] = {25.0 / 46, -21.0 / 46, 0},
                                        [BLACKMAN] = {0.42, -0.5, 0.08}};
    const isonn_type type = isn_onnx_type(call, "output_datatype", ISONN_FLOAT32);
    const bool is_periodic = isn_onnx_flag(call, "periodic", true);
    isn_graph *graph = call->graph;
    isn_tensor *period =
        isn_onnx_with(graph, ISN_OP_SUB, real_scalar(graph, call->inputs[0]), !is_periodic);
    isn_tensor *turns =
        isn_onnx_binary(graph, ISN_OP_DIV, real_positions(graph, call->inputs[0]), period);
    isn_tensor *sum = isn_emit_scalar(graph, ISONN_FLOAT64, weights[call->variant][0]);
    for (int harmonic = 1; harmonic <= 2; harmonic++) {
        isn_tensor *wave =
            isn_onnx_unary(graph, ISN_OP_COS, isn_onnx_times(graph, turns, 2 * M_PI * harmonic));
        sum =
            isn_onnx_add(graph, sum, isn_onnx_times(graph, wave, weights[call->variant][harmonic]));
    }
    return isn_onnx_return(call, isn_emit_cast(graph, sum, type));
}

static isn_tensor *mel_of(isn_graph *graph, isn_tensor *hertz) {
    isn_tensor *ratio =
        isn_onnx_with(graph, ISN_OP_DIV, real_scalar(graph, hertz), MEL_BREAK_HERTZ);
    return isn_onnx_unary(graph, ISN_OP_LOG, isn_onnx_with(graph, ISN_OP_ADD, ratio, 1));
}

/* The frequency bins on which the triangles' corners lie: two more than there are triangles. */
static isn_tensor *mel_corners(isn_graph *graph, isn_tensor *const *inputs) {
    isn_tensor *count = isn_onnx_with(graph, ISN_OP_ADD, inputs[0], 2);
    isn_tensor *low = mel_of(graph, inputs[3]);
    isn_tensor *span = isn_onnx_binary(graph, ISN_OP_SUB, mel_of(graph, inputs[4]), low);
    isn_tensor *step = isn_onnx_binary(graph, ISN_OP_DIV, span, real_scalar(graph, count));
    isn_tensor *mels =
        isn_onnx_add(graph, isn_onnx_multiply(graph, real_positions(graph, count), step), low);
    isn_tensor *ratios =
        isn_onnx_with(graph, ISN_OP_SUB, isn_onnx_unary(graph, ISN_OP_EXP, mels), 1);
    isn_tensor *hertz = isn_onnx_times(graph, ratios, MEL_BREAK_HERTZ);
    isn_tensor *length = isn_onnx_with(graph, ISN_OP_ADD, real_scalar(graph, inputs[1]), 1);
    hertz = isn_onnx_multiply(graph, hertz, length);
    return isn_onnx_binary(graph, ISN_OP_FLOOR_DIV, hertz, real_scalar(graph, inputs[2]));
}

/* The line that is 0 at `foot` and 1 at `peak`. */
static isn_tensor *slope(isn_graph *graph, isn_tensor *bins, isn_tensor *foot, isn_tensor *peak) {
    isn_tensor *run = isn_onnx_binary(graph, ISN_OP_SUB, bins, foot);
    return isn_onnx_binary(graph, ISN_OP_DIV, run, isn_onnx_binary(graph, ISN_OP_SUB, peak, foot));
}

static isonn_status import_mel_weights(isn_onnx_call *call) {
    const isonn_type type = isn_onnx_type(call, "output_datatype", ISONN_FLOAT32);
    isn_graph *graph = call->graph;
    isn_tensor *corners = mel_corners(graph, call->inputs);
    isn_tensor *left = isn_emit_slice(graph, corners, 0, 0, -2, NULL);
    isn_tensor *peak = isn_emit_slice(graph, corners, 0, 1, -1, NULL);
    isn_tensor *right = isn_emit_slice(graph, corners, 0, 2, INT64_MAX, NULL);
    isn_tensor *count =
        isn_onnx_with(graph, ISN_OP_ADD, isn_onnx_with(graph, ISN_OP_DIV, call->inputs[1], 2), 1);
    isn_tensor *bins = isn_emit_unsqueeze(graph, real_positions(graph, count), 1, NULL);
    /* Sides of no width give infinities, which the signs of these differences make negative. */
    isn_tensor *rise = slope(graph, bins, left, peak);
    isn_tensor *fall =
        slope(graph, isn_onnx_unary(graph, ISN_OP_NEG, bins),
              isn_onnx_unary(graph, ISN_OP_NEG, right), isn_onnx_unary(graph, ISN_OP_NEG, peak));
    isn_tensor *y =
        isn_onnx_with(graph, ISN_OP_MAXIMUM, isn_onnx_binary(graph, ISN_OP_MINIMUM, rise, fall), 0);
    y = isn_onnx_where(graph, isn_onnx_binary(graph, ISN_OP_NOT_EQUAL, bins, peak), y, 1);
    return isn_onnx_return(call, isn_emit_cast(graph, y, type));
}

const isn_onnx_operator isn_onnx_signal_operators[] = {
    {"BlackmanWindow", import_window, 1, 1, BLACKMAN},
    {"DFT", import_dft, 1, 3},
    {"HammingWindow", import_window, 1, 1, HAMMING},
    {"HannWindow", import_window, 1, 1, HANN},
    {"MelWeightMatrix", import_mel_weights, 5, 5},
    {"STFT", import_stft, 2, 4, .flags = ISN_ONNX_WIDENS},
    {0}};
