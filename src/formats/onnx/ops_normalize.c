/* The normalizations. */
#include "formats/onnx/operators.h"
#include "ir/ops/normalize.h"

#define DEFAULT_EPSILON 1e-5F
/* MeanVarianceNormalization adds this to the deviation. */
#define DEVIATION_EPSILON 1e-9

/* x with its channels last. If its rank is open, the axes after the channels become one. */
static isn_tensor *with_channels_last(isn_graph *graph, isn_tensor *x) {
    if (x->shape.rank == ISONN_UNKNOWN)
        return isn_onnx_channels_last(graph, ISN_ONNX_REGROUP(graph, x, 0, 0, -1), 3);
    return x->shape.rank > 2 ? isn_onnx_channels_last(graph, x, x->shape.rank) : x;
}

/* The way back, to the layout of x. */
static isn_tensor *laid_out_as(isn_graph *graph, isn_tensor *y, isn_tensor *x) {
    if (x->shape.rank == ISONN_UNKNOWN)
        return isn_emit_reshape(graph, isn_onnx_channels_first(graph, y, 3),
                                isn_onnx_shape(graph, x), NULL);
    return x->shape.rank > 2 ? isn_onnx_channels_first(graph, y, x->shape.rank) : y;
}

static isn_tensor *variance_about(isn_graph *graph, isn_tensor *x, isn_tensor *mean,
                                  isn_tensor *axes, bool keep_dims) {
    isn_tensor *squares = isn_onnx_binary(graph, ISN_OP_SQUARED_DIFFERENCE, x, mean);
    return isn_onnx_reduce(graph, ISN_OP_MEAN, squares, axes, keep_dims);
}

static isn_tensor *blend(isn_graph *graph, isn_tensor *old, isn_tensor *new, float momentum) {
    isn_tensor *kept = isn_onnx_times(graph, old, momentum);
    return isn_onnx_add(graph, kept, isn_onnx_times(graph, new, 1 - momentum));
}

/* A product and a sum over the last axis, which a pass folds into the layer before. */
static isonn_status import_batch_norm(isn_onnx_call *call) {
    const float epsilon = isn_onnx_float(call, "epsilon", DEFAULT_EPSILON);
    const float momentum = isn_onnx_float(call, "momentum", 0.9F);
    const bool trains = isn_onnx_flag(call, "training_mode", false);
    const bool is_per_channel = isn_onnx_flag(call, "spatial", true);
    isn_onnx_only(call, "is_test", 1);
    isn_graph *graph = call->graph;
    isn_tensor *x = is_per_channel ? with_channels_last(graph, call->inputs[0]) : call->inputs[0];
    for (size_t i = 1; i < call->input_count; i++)
        call->inputs[i] = isn_emit_cast(graph, call->inputs[i], x->type);
    isn_tensor *mean = call->inputs[3], *variance = call->inputs[4];
    if (trains) {
        const int rank = call->inputs[0]->shape.rank == ISONN_UNKNOWN ? 3 : x->shape.rank;
        isn_tensor *axes =
            isn_emit_positions(graph, ISN_EMIT_INTEGERS(graph, ISN_MAX(rank - 1, 1)));
        mean = isn_onnx_reduce(graph, ISN_OP_MEAN, x, axes, false);
        variance = variance_about(graph, x, mean, axes, false);
        call->outputs[1] = blend(graph, call->inputs[3], mean, momentum);
        call->outputs[2] = blend(graph, call->inputs[4], variance, momentum);
    }
    isn_tensor *deviation =
        isn_onnx_unary(graph, ISN_OP_SQRT, isn_onnx_with(graph, ISN_OP_ADD, variance, epsilon));
    isn_tensor *factor = isn_onnx_binary(graph, ISN_OP_DIV, call->inputs[1], deviation);
    isn_tensor *offset =
        isn_onnx_binary(graph, ISN_OP_SUB, call->inputs[2], isn_onnx_multiply(graph, mean, factor));
    isn_tensor *y = isn_onnx_add(graph, isn_onnx_multiply(graph, x, factor), offset);
    return isn_onnx_return(call, is_per_channel ? laid_out_as(graph, y, call->inputs[0]) : y);
}

/* The variant says that it is GroupNormalization. */
static isonn_status import_instance_norm(isn_onnx_call *call) {
    isn_instance_norm_attrs attrs = {.epsilon = isn_onnx_float(call, "epsilon", DEFAULT_EPSILON)};
    if (call->variant) {
        attrs.groups = isn_onnx_positive(call, "num_groups");
        isn_onnx_type(call, "stash_type", ISONN_FLOAT32); /* the least precision; float32 serves */
    }
    ISN_ONNX_VALID(call,
                   call->inputs[0]->shape.rank >= 2 || call->inputs[0]->shape.rank == ISONN_UNKNOWN,
                   "the input has no channels");
    isn_graph *graph = call->graph;
    isn_tensor *x = with_channels_last(graph, call->inputs[0]);
    isn_tensor *y = isn_emit(graph, ISN_OP_INSTANCE_NORM, &attrs,
                             ISN_TENSORS(x, call->inputs[1], call->inputs[2]), NULL);
    return isn_onnx_return(call, laid_out_as(graph, y, call->inputs[0]));
}

static isonn_status import_layer_norm(isn_onnx_call *call) {
    isn_norm_attrs attrs = {.axis = isn_onnx_int(call, "axis", -1)};
    attrs.epsilon = isn_onnx_float(call, "epsilon", DEFAULT_EPSILON);
    const isonn_type stash = isn_onnx_type(call, "stash_type", ISONN_FLOAT32);
    isn_graph *graph = call->graph;
    /* The result has the scale's type, which only RMSNormalization lets differ from x's. */
    call->inputs[0] = isn_emit_cast(graph, call->inputs[0], call->inputs[1]->type);
    const bool has_statistics =
        call->variant == ISN_OP_LAYER_NORM && (isn_onnx_wants(call, 1) || isn_onnx_wants(call, 2));
    const size_t output_count = has_statistics ? 3 : 1;
    for (size_t i = 0; i < output_count; i++)
        call->outputs[i] = isn_graph_add_tensor(graph, i ? stash : call->inputs[0]->type);
    isn_graph_add_node(graph, (isn_op)call->variant, &attrs, call->inputs, call->input_count,
                       call->outputs, output_count);
    return graph->status;
}

static isonn_status import_lp_norm(isn_onnx_call *call) {
    const int32_t axis = isn_onnx_int(call, "axis", -1), power = isn_onnx_int(call, "p", 2);
    ISN_ONNX_VALID(call, power == 1 || power == 2, "p must be 1 or 2, not %" PRId32, power);
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0];
    isn_tensor *terms = isn_onnx_unary(graph, power == 1 ? ISN_OP_ABS : ISN_OP_SQUARE, x);
    isn_tensor *norm =
        isn_onnx_reduce(graph, ISN_OP_SUM, terms, ISN_EMIT_INTEGERS(graph, axis), true);
    norm = power == 1 ? norm : isn_onnx_unary(graph, ISN_OP_SQRT, norm);
    norm = isn_onnx_where(graph, isn_onnx_with(graph, ISN_OP_NOT_EQUAL, norm, 0), norm, 1);
    return isn_onnx_return(call, isn_onnx_binary(graph, ISN_OP_DIV, x, norm));
}

static isonn_status import_local_response(isn_onnx_call *call) {
    const int32_t size = isn_onnx_positive(call, "size");
    isn_local_response_attrs attrs = {.before = (size - 1) / 2, .after = size / 2};
    attrs.bias = isn_onnx_float(call, "bias", 1);
    attrs.alpha = isn_onnx_float(call, "alpha", 1e-4F) / (float)size;
    attrs.beta = isn_onnx_float(call, "beta", 0.75F);
    ISN_ONNX_VALID(call,
                   call->inputs[0]->shape.rank >= 2 || call->inputs[0]->shape.rank == ISONN_UNKNOWN,
                   "the input has no channels");
    isn_graph *graph = call->graph;
    isn_tensor *x = with_channels_last(graph, call->inputs[0]);
    isn_tensor *y = isn_emit(graph, ISN_OP_LOCAL_RESPONSE_NORM, &attrs, &x, 1, NULL);
    return isn_onnx_return(call, laid_out_as(graph, y, call->inputs[0]));
}

static isonn_status import_mean_variance(isn_onnx_call *call) {
    const isn_onnx_attribute *listed = isn_onnx_attribute_of(call, "axes", ISN_ONNX_INTS);
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0];
    isn_tensor *axes = listed ? isn_emit_integers(graph, listed->integers, listed->count)
                              : ISN_EMIT_INTEGERS(graph, 0, 2, 3);
    isn_tensor *mean = isn_onnx_reduce(graph, ISN_OP_MEAN, x, axes, true);
    isn_tensor *deviation =
        isn_onnx_unary(graph, ISN_OP_SQRT, variance_about(graph, x, mean, axes, true));
    deviation = isn_onnx_with(graph, ISN_OP_ADD, deviation, DEVIATION_EPSILON);
    return isn_onnx_return(
        call,
        isn_onnx_binary(graph, ISN_OP_DIV, isn_onnx_binary(graph, ISN_OP_SUB, x, mean), deviation));
}

const isn_onnx_operator isn_onnx_normalize_operators[] = {
    {"BatchNormalization", import_batch_norm, 5, 5, .flags = ISN_ONNX_WIDENS},
    {"GroupNormalization", import_instance_norm, 3, 3, true},
    {"InstanceNormalization", import_instance_norm, 3, 3, false},
    {"LRN", import_local_response, 1, 1},
    {"LayerNormalization", import_layer_norm, 2, 3, ISN_OP_LAYER_NORM},
    {"LpNormalization", import_lp_norm, 1, 1, .flags = ISN_ONNX_WIDENS},
    {"MeanVarianceNormalization", import_mean_variance, 1, 1, .flags = ISN_ONNX_WIDENS},
    {"RMSNormalization", import_layer_norm, 2, 2, ISN_OP_RMS_NORM},
    {"SimplifiedLayerNormalization", import_layer_norm, 2, 2, ISN_OP_RMS_NORM},
    {0}};
