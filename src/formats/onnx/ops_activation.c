/* Activations that have attributes or take several steps, and the softmax family. */
#include "formats/onnx/operators.h"
#include "ir/ops/reduce.h"
#include "ir/ops/unary.h"

#include <float.h>
#include <math.h>

#define SELU_ALPHA 1.67326319217681884765625F
#define SELU_GAMMA 1.05070102214813232421875F

static isn_tensor *with_alpha(isn_graph *graph, isn_op op, isn_tensor *x, float alpha) {
    return isn_emit(graph, op, &(isn_alpha_attrs){alpha}, &x, 1, NULL);
}

static isonn_status import_relu(isn_onnx_call *call) {
    return isn_onnx_return(call, isn_onnx_clamp(call->graph, call->inputs[0], 0, INFINITY));
}

static isonn_status import_sloped(isn_onnx_call *call) {
    const isn_op op = (isn_op)call->variant;
    const float alpha = isn_onnx_float(call, "alpha", op == ISN_OP_ELU ? 1 : 0.01F);
    return isn_onnx_return(call, with_alpha(call->graph, op, call->inputs[0], alpha));
}

static isonn_status import_prelu(isn_onnx_call *call) {
    isn_tensor *x = call->inputs[0], *slope = call->inputs[1];
    /* Before opset 7 a list of slopes lay along the channels. */
    if (call->version < 7 && slope->shape.rank == 1) {
        int rank;
        ISN_TRY(isn_onnx_rank(call, x, "the input", &rank));
        slope = isn_onnx_column(call->graph, slope, ISN_MAX(rank - 2, 0));
    }
    return isn_onnx_return(call, isn_onnx_binary(call->graph, ISN_OP_PRELU, x, slope));
}

static isonn_status import_selu(isn_onnx_call *call) {
    const float alpha = isn_onnx_float(call, "alpha", SELU_ALPHA);
    const float gamma = isn_onnx_float(call, "gamma", SELU_GAMMA);
    isn_tensor *elu = with_alpha(call->graph, ISN_OP_ELU, call->inputs[0], alpha);
    return isn_onnx_return(call, isn_onnx_times(call->graph, elu, gamma));
}

static isonn_status import_celu(isn_onnx_call *call) {
    const float alpha = isn_onnx_float(call, "alpha", 1);
    ISN_ONNX_SUPPORTED(call, alpha > 0, "attribute \"alpha\" = %g is not supported", alpha);
    isn_graph *graph = call->graph;
    isn_tensor *scaled = isn_onnx_with(graph, ISN_OP_DIV, call->inputs[0], alpha);
    return isn_onnx_return(call,
                           isn_onnx_times(graph, with_alpha(graph, ISN_OP_ELU, scaled, 1), alpha));
}

static isonn_status import_hard_sigmoid(isn_onnx_call *call) {
    const float alpha = isn_onnx_float(call, "alpha", 0.2F);
    const float beta = isn_onnx_float(call, "beta", 0.5F);
    isn_graph *graph = call->graph;
    isn_tensor *line =
        isn_onnx_with(graph, ISN_OP_ADD, isn_onnx_times(graph, call->inputs[0], alpha), beta);
    return isn_onnx_return(call, isn_onnx_clamp(graph, line, 0, 1));
}

static isonn_status import_softsign(isn_onnx_call *call) {
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0];
    isn_tensor *divisor = isn_onnx_with(graph, ISN_OP_ADD, isn_onnx_unary(graph, ISN_OP_ABS, x), 1);
    return isn_onnx_return(call, isn_onnx_binary(graph, ISN_OP_DIV, x, divisor));
}

static isonn_status import_thresholded_relu(isn_onnx_call *call) {
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0];
    isn_tensor *is_above =
        isn_onnx_with(graph, ISN_OP_GREATER, x, isn_onnx_float(call, "alpha", 1));
    return isn_onnx_return(call, isn_onnx_where(graph, is_above, x, 0));
}

static isonn_status import_shrink(isn_onnx_call *call) {
    const float bias = isn_onnx_float(call, "bias", 0), limit = isn_onnx_float(call, "lambd", 0.5F);
    isn_graph *graph = call->graph;
    const isonn_type type = call->inputs[0]->type;
    isn_tensor *x =
        isn_emit_cast(graph, call->inputs[0], isn_type_is_integer(type) ? ISONN_FLOAT64 : type);
    isn_tensor *is_above = isn_onnx_with(graph, ISN_OP_GREATER, x, limit);
    isn_tensor *upper =
        isn_onnx_where(graph, is_above, isn_onnx_with(graph, ISN_OP_SUB, x, bias), 0);
    isn_tensor *is_below = isn_onnx_with(graph, ISN_OP_LESS, x, -limit);
    isn_tensor *lower = isn_onnx_with(graph, ISN_OP_ADD, x, bias);
    isn_tensor *y = isn_emit(graph, ISN_OP_SELECT, NULL, ISN_TENSORS(is_below, lower, upper), NULL);
    return isn_onnx_return(call, isn_emit_cast(graph, y, type));
}

static isonn_status import_mish(isn_onnx_call *call) {
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0];
    isn_tensor *gate =
        isn_onnx_unary(graph, ISN_OP_TANH, isn_onnx_unary(graph, ISN_OP_SOFTPLUS, x));
    return isn_onnx_return(call, isn_onnx_multiply(graph, x, gate));
}

/* The variant says that it is QuickGelu, which has another default. */
static isonn_status import_swish(isn_onnx_call *call) {
    const float alpha = isn_onnx_float(call, "alpha", call->variant ? 1.702F : 1);
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0];
    isn_tensor *gate = isn_onnx_unary(graph, ISN_OP_LOGISTIC, isn_onnx_times(graph, x, alpha));
    return isn_onnx_return(call, isn_onnx_multiply(graph, x, gate));
}

static isonn_status import_biased_gelu(isn_onnx_call *call) {
    isn_tensor *x = isn_onnx_add(call->graph, call->inputs[0], call->inputs[1]);
    return isn_onnx_return(call, isn_onnx_unary(call->graph, (isn_op)call->variant, x));
}

static isonn_status import_gelu(isn_onnx_call *call) {
    call->variant =
        isn_onnx_choice(call, "approximate", "none tanh", 0) ? ISN_OP_GELU_TANH : ISN_OP_GELU;
    return import_biased_gelu(call);
}

/* Whether the limit is absent, or a constant that a float holds. */
static bool is_fixed_limit(const isn_tensor *limit, float *value) {
    if (!limit)
        return true;
    if (!limit->data || isn_tensor_elements(limit) != 1 || !isn_type_is_float(limit->type) ||
        limit->type == ISONN_FLOAT64)
        return false;
    *value = (float)isn_load_real(limit->type, limit->data, 0);
    return true;
}

static isonn_status import_clip(isn_onnx_call *call) {
    isn_graph *graph = call->graph;
    isn_tensor *y = call->inputs[0], *low = call->inputs[1], *high = call->inputs[2];
    float min = -INFINITY, max = INFINITY;
    if (call->version < 11) {
        min = isn_onnx_float(call, "min", -FLT_MAX);
        max = isn_onnx_float(call, "max", FLT_MAX);
    }
    if (is_fixed_limit(low, &min) && is_fixed_limit(high, &max) && !isnan(min) && !isnan(max))
        return isn_onnx_return(call, isn_onnx_clamp(graph, y, ISN_MIN(min, max), max));
    if (low)
        y = isn_onnx_binary(graph, ISN_OP_MAXIMUM, y, isn_onnx_scalar(graph, low));
    if (high)
        y = isn_onnx_binary(graph, ISN_OP_MINIMUM, y, isn_onnx_scalar(graph, high));
    return isn_onnx_return(call, y);
}

static isn_tensor *hardmax(isn_graph *graph, isn_tensor *x, int axis) {
    isn_tensor *best = isn_emit(graph, ISN_OP_ARG_MAX, &(isn_arg_attrs){.keep_dims = false},
                                ISN_TENSORS(x, ISN_EMIT_INTEGERS(graph, axis)), NULL);
    return isn_emit_one_hot(graph, best, isn_emit_dim(graph, x, axis),
                            isn_emit_scalar(graph, x->type, 1), isn_emit_scalar(graph, x->type, 0),
                            axis, NULL);
}

/* Before opset 13 these worked over all the axes from `axis` on, taken as one. */
static isonn_status import_softmax(isn_onnx_call *call) {
    const bool flattens = call->version < 13;
    int axis = isn_onnx_int(call, "axis", flattens ? 1 : -1);
    isn_graph *graph = call->graph;
    isn_tensor *input = call->inputs[0], *x = input;
    if (x->shape.rank != ISONN_UNKNOWN || call->variant == ISN_OP_ARG_MAX)
        ISN_TRY(isn_onnx_axis(call, axis, &axis));
    if (flattens && axis != -1 && axis != x->shape.rank - 1) {
        isn_tensor *leading = isn_emit_dims(graph, x, 0, axis);
        isn_tensor *rest = isn_onnx_extent(graph, x, axis, INT64_MAX);
        x = isn_emit_reshape(graph, x, ISN_ONNX_JOIN(graph, leading, rest), NULL);
        axis = -1;
    }
    isn_tensor *y = call->variant == ISN_OP_ARG_MAX
                        ? hardmax(graph, x, axis)
                        : isn_onnx_softmax(graph, (isn_op)call->variant, x, axis);
    return isn_onnx_return(
        call, x == input ? y : isn_emit_reshape(graph, y, isn_onnx_shape(graph, input), NULL));
}

const isn_onnx_operator isn_onnx_activation_operators[] = {
    {"Celu", import_celu, 1, 1, .flags = ISN_ONNX_WIDENS},
    {"Clip", import_clip, 1, 3},
    {"Elu", import_sloped, 1, 1, ISN_OP_ELU},
    {"Gelu", import_gelu, 1, 1},
    {"HardSigmoid", import_hard_sigmoid, 1, 1, .flags = ISN_ONNX_WIDENS},
    {"Hardmax", import_softmax, 1, 1, ISN_OP_ARG_MAX},
    {"LeakyRelu", import_sloped, 1, 1, ISN_OP_LEAKY_RELU},
    {"LogSoftmax", import_softmax, 1, 1, ISN_OP_LOG_SOFTMAX},
    {"Mish", import_mish, 1, 1, .flags = ISN_ONNX_WIDENS},
    {"PRelu", import_prelu, 2, 2},
    {"Relu", import_relu, 1, 1},
    {"Selu", import_selu, 1, 1, .flags = ISN_ONNX_WIDENS},
    {"Shrink", import_shrink, 1, 1},
    {"Softmax", import_softmax, 1, 1, ISN_OP_SOFTMAX},
    {"Softsign", import_softsign, 1, 1, .flags = ISN_ONNX_WIDENS},
    {"Swish", import_swish, 1, 1, false, ISN_ONNX_WIDENS},
    {"ThresholdedRelu", import_thresholded_relu, 1, 1},
    {"com.microsoft.BiasGelu", import_biased_gelu, 2, 2, ISN_OP_GELU},
    {"com.microsoft.FastGelu", import_biased_gelu, 1, 2, ISN_OP_GELU_TANH},
    {"com.microsoft.Gelu", import_biased_gelu, 1, 1, ISN_OP_GELU},
    {"com.microsoft.QuickGelu", import_swish, 1, 1, true, ISN_ONNX_WIDENS},
    {0}};
