/* Reductions, running sums and rankings. */
#include "formats/onnx/operators.h"
#include "ir/ops/reduce.h"

#include <float.h>

typedef enum composed_reduction {
    REDUCE_L1 = ISN_OP_COUNT,
    REDUCE_L2,
    REDUCE_SUM_SQUARE,
    REDUCE_LOG_SUM,
    REDUCE_LOG_SUM_EXP
} composed_reduction;

typedef struct reduction {
    isn_graph *graph;
    isn_tensor *axes; /* NULL: all */
    bool keep_dims;
} reduction;

static isn_tensor *sum_of(const reduction *along, isn_op term, isn_tensor *x) {
    x = term == ISN_OP_IDENTITY ? x : isn_onnx_unary(along->graph, term, x);
    return isn_onnx_reduce(along->graph, ISN_OP_SUM, x, along->axes, along->keep_dims);
}

/* The largest value is taken out first, and kept finite so that infinities do not cancel. */
static isn_tensor *log_sum_exp(const reduction *along, isn_tensor *x) {
    isn_graph *graph = along->graph;
    const double limit = x->type == ISONN_FLOAT64 ? DBL_MAX : FLT_MAX;
    isn_tensor *peak = isn_onnx_reduce(graph, ISN_OP_REDUCE_MAX, x, along->axes, true);
    peak = isn_onnx_with(graph, ISN_OP_MAXIMUM, peak, -limit);
    peak = isn_onnx_with(graph, ISN_OP_MINIMUM, peak, limit);
    isn_tensor *sum = sum_of(along, ISN_OP_EXP, isn_onnx_binary(graph, ISN_OP_SUB, x, peak));
    isn_tensor *logarithm = isn_onnx_unary(graph, ISN_OP_LOG, sum);
    return isn_onnx_add(graph, logarithm,
                        along->keep_dims ? peak : sum_of(along, ISN_OP_IDENTITY, peak));
}

static isn_tensor *reduce(const reduction *along, int kind, isn_tensor *x) {
    isn_graph *graph = along->graph;
    const isonn_type type = x->type;
    const isonn_type real = isn_type_is_integer(type) ? ISONN_FLOAT64 : type;
    switch (kind) {
    case REDUCE_L1: return sum_of(along, ISN_OP_ABS, x);
    case REDUCE_SUM_SQUARE: return sum_of(along, ISN_OP_SQUARE, x);
    case REDUCE_L2:
        x = sum_of(along, ISN_OP_SQUARE, isn_emit_cast(graph, x, real));
        return isn_emit_cast(graph, isn_onnx_unary(graph, ISN_OP_SQRT, x), type);
    case REDUCE_LOG_SUM:
        x = sum_of(along, ISN_OP_IDENTITY, isn_emit_cast(graph, x, real));
        return isn_emit_cast(graph, isn_onnx_unary(graph, ISN_OP_LOG, x), type);
    case REDUCE_LOG_SUM_EXP:
        return isn_emit_cast(graph, log_sum_exp(along, isn_emit_cast(graph, x, real)), type);
    default: return isn_onnx_reduce(graph, (isn_op)kind, x, along->axes, along->keep_dims);
    }
}

static isonn_status import_reduce(isn_onnx_call *call) {
    reduction along = {call->graph, .keep_dims = isn_onnx_flag(call, "keepdims", true)};
    along.axes = isn_onnx_moved_list(call, "axes", call->variant == ISN_OP_SUM ? 13 : 18, 1);
    const bool empty_means_none = isn_onnx_flag(call, "noop_with_empty_axes", false);
    if (empty_means_none && !along.axes)
        along.axes = isn_emit_integers(call->graph, NULL, 0);
    if (!empty_means_none && along.axes) {
        ISN_ONNX_SUPPORTED(call, isn_shape_is_static(&along.axes->shape),
                           "the number of axes must be known when the model loads");
        along.axes = isn_tensor_elements(along.axes) ? along.axes : NULL;
    }
    return isn_onnx_return(call, reduce(&along, call->variant, call->inputs[0]));
}

static isonn_status import_arg(isn_onnx_call *call) {
    isn_arg_attrs attrs = {.keep_dims = isn_onnx_flag(call, "keepdims", true)};
    attrs.last_index = isn_onnx_flag(call, "select_last_index", false);
    isn_tensor *axis = ISN_EMIT_INTEGERS(call->graph, isn_onnx_int(call, "axis", 0));
    return isn_onnx_return(call, isn_emit(call->graph, (isn_op)call->variant, &attrs,
                                          ISN_TENSORS(call->inputs[0], axis), NULL));
}

static isonn_status import_running(isn_onnx_call *call) {
    isn_cumsum_attrs attrs = {.product = call->variant};
    attrs.exclusive = isn_onnx_flag(call, "exclusive", false);
    attrs.reverse = isn_onnx_flag(call, "reverse", false);
    return isn_onnx_return(call,
                           isn_emit(call->graph, ISN_OP_CUMSUM, &attrs, call->inputs, 2, NULL));
}

static isonn_status import_top_k(isn_onnx_call *call) {
    isn_top_k_attrs attrs = {.axis = isn_onnx_int(call, "axis", -1)};
    attrs.smallest = !isn_onnx_flag(call, "largest", true);
    isn_onnx_flag(call, "sorted", true); /* without it any order will do */
    isn_graph *graph = call->graph;
    isn_tensor *count = call->version >= 10
                            ? call->inputs[1]
                            : ISN_EMIT_INTEGERS(graph, isn_onnx_positive(call, "k"));
    call->outputs[0] = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
    call->outputs[1] = isn_graph_add_tensor(graph, ISONN_INT64);
    isn_graph_add_node(graph, ISN_OP_TOP_K, &attrs, ISN_TENSORS(call->inputs[0], count),
                       call->outputs, 2);
    return graph->status;
}

const isn_onnx_operator isn_onnx_reduce_operators[] = {
    {"ArgMax", import_arg, 1, 1, ISN_OP_ARG_MAX},
    {"ArgMin", import_arg, 1, 1, ISN_OP_ARG_MIN},
    {"CumProd", import_running, 2, 2, true},
    {"CumSum", import_running, 2, 2, false},
    {"ReduceL1", import_reduce, 1, 2, REDUCE_L1},
    {"ReduceL2", import_reduce, 1, 2, REDUCE_L2, ISN_ONNX_WIDENS},
    {"ReduceLogSum", import_reduce, 1, 2, REDUCE_LOG_SUM, ISN_ONNX_WIDENS},
    {"ReduceLogSumExp", import_reduce, 1, 2, REDUCE_LOG_SUM_EXP, ISN_ONNX_WIDENS},
    {"ReduceMax", import_reduce, 1, 2, ISN_OP_REDUCE_MAX},
    {"ReduceMean", import_reduce, 1, 2, ISN_OP_MEAN},
    {"ReduceMin", import_reduce, 1, 2, ISN_OP_REDUCE_MIN},
    {"ReduceProd", import_reduce, 1, 2, ISN_OP_REDUCE_PRODUCT},
    {"ReduceSum", import_reduce, 1, 2, ISN_OP_SUM},
    {"ReduceSumSquare", import_reduce, 1, 2, REDUCE_SUM_SQUARE, ISN_ONNX_WIDENS},
    {"TopK", import_top_k, 1, 2},
    {0}};
