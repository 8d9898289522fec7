#include "backends/reference/recurrent_real.h"

#include "base/dynamic_range.h"

static double clamp(double x, double min, double max) {
    return x < min ? min : x > max ? max : x;
}

double isn_activate(isn_activation activation, double x) {
    const double alpha = activation.alpha, beta = activation.beta;
    switch (activation.kind) {
    case ISN_ACTIVATION_LOGISTIC: return 1 / (1 + exp(-x));
    case ISN_ACTIVATION_TANH: return tanh(x);
    case ISN_ACTIVATION_RELU: return x < 0 ? 0 : x;
    case ISN_ACTIVATION_CLAMP: return clamp(x, alpha, beta);
    case ISN_ACTIVATION_AFFINE: return alpha * x + beta;
    case ISN_ACTIVATION_LEAKY_RELU: return x < 0 ? alpha * x : x;
    case ISN_ACTIVATION_THRESHOLDED_RELU: return x <= alpha ? 0 : x;
    case ISN_ACTIVATION_SCALED_TANH: return alpha * tanh(beta * x);
    case ISN_ACTIVATION_HARD_SIGMOID: return clamp(alpha * x + beta, 0, 1);
    case ISN_ACTIVATION_ELU: return x < 0 ? alpha * expm1(x) : x;
    case ISN_ACTIVATION_SOFTSIGN: return x / (1 + fabs(x));
    default: return fmax(x, 0) + log1p(exp(-fabs(x)));
    }
}

double isn_recurrent_value(const isn_reference_call *call, size_t input, size_t row, size_t index) {
    const isn_tensor *tensor = isn_node_input(call->node, input);
    if (!tensor)
        return 0;
    const double stored = isn_load_real(tensor->type, call->inputs[input], index);
    return (stored - isn_tensor_zero_point(tensor, row)) * isn_tensor_scale(tensor, row);
}

void isn_recurrent_read_row(const isn_reference_call *call, size_t input, size_t row, size_t length,
                            double *values) {
    for (size_t i = 0; i < length; i++)
        values[i] = isn_recurrent_value(call, input, row, row * length + i);
}

static void round_to_int8(const double *vector, size_t length, bool is_asymmetric,
                          double *rounded) {
    float low = 0, high = 0;
    for (size_t i = 0; i < length; i++) {
        low = fminf(low, (float)vector[i]);
        high = fmaxf(high, (float)vector[i]);
    }
    const isn_dynamic_range range = isn_dynamic_range_between(low, high, is_asymmetric);
    for (size_t i = 0; i < length; i++) {
        const int32_t steps = isn_dynamic_quantize(range, (float)vector[i]) - range.zero_point;
        rounded[i] = isnan(vector[i]) ? vector[i] : (double)range.scale * steps;
    }
}

void isn_recurrent_add_product(const isn_reference_call *call, size_t matrix, const double *vector,
                               int32_t input_quantization, double *spare, double *sums) {
    const isn_tensor *weights = isn_node_input(call->node, matrix);
    if (!weights)
        return;
    const size_t rows = (size_t)weights->shape.dim[0], length = (size_t)weights->shape.dim[1];
    if (isn_tensor_is_quantized(weights) && input_quantization != ISN_INPUT_STAYS_FLOAT) {
        round_to_int8(vector, length, input_quantization == ISN_INPUT_ASYMMETRIC, spare);
        vector = spare;
    }
    const float *floats = weights->type == ISONN_FLOAT32 ? call->inputs[matrix] : NULL;
    for (size_t row = 0; row < rows; row++) {
        double sum = 0;
        for (size_t i = 0, at = row * length; i < length; i++, at++)
            sum += vector[i] * (floats ? floats[at] : isn_recurrent_value(call, matrix, row, at));
        sums[row] += sum;
    }
}

size_t isn_recurrent_scratch_bytes(uint64_t count) {
    return count < PTRDIFF_MAX / sizeof(double) ? (size_t)(count + 1) * sizeof(double)
                                                : PTRDIFF_MAX;
}
