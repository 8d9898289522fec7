/* Pools, over a window or the whole picture. */
#include "formats/onnx/layers.h"
#include "formats/onnx/operators.h"

static isonn_status import_pool(isn_onnx_call *call) {
    const isn_op op = (isn_op)call->variant;
    isn_pool_attrs attrs = {0};
    if (op == ISN_OP_AVERAGE_POOL)
        attrs.count_padding = isn_onnx_flag(call, "count_include_pad", false);
    else if (isn_onnx_flag(call, "storage_order", false))
        attrs.index = ISN_POOL_INDEX_COLUMN_MAJOR;
    int rank;
    ISN_TRY(isn_onnx_read_pool(call, &attrs, &rank));
    isn_graph *graph = call->graph;
    isn_tensor *x = isn_onnx_channels_last(graph, call->inputs[0], rank);
    const size_t output_count = op == ISN_OP_MAX_POOL && isn_onnx_wants(call, 1) ? 2 : 1;
    for (size_t i = 0; i < output_count; i++)
        call->outputs[i] = isn_graph_add_tensor(graph, i ? ISONN_INT64 : ISONN_TYPE_NONE);
    isn_graph_add_node(graph, op, &attrs, &x, 1, call->outputs, output_count);
    for (size_t i = 0; i < output_count; i++)
        call->outputs[i] = isn_onnx_channels_first(graph, call->outputs[i], rank);
    return graph->status;
}

static isn_tensor *magnitude_to(isn_graph *graph, isn_tensor *x, double power) {
    return isn_onnx_with(graph, ISN_OP_POW, isn_onnx_unary(graph, ISN_OP_ABS, x), power);
}

/* The sum of each window is an average that counts every tap, so the partial windows of ceil_mode
 * get padding of their own. */
static isn_tensor *window_sums(isn_graph *graph, isn_tensor *x, isn_pool_attrs attrs, int rank) {
    attrs.count_padding = true;
    isn_tensor *means = isn_emit(graph, ISN_OP_AVERAGE_POOL, &attrs, &x, 1, NULL);
    if (attrs.ceil_mode && attrs.window.padding == ISN_PADDING_EXPLICIT) {
        isn_tensor *shape = isn_onnx_shape(graph, means);
        attrs.ceil_mode = false;
        for (int i = 0; i < rank - 2; i++)
            attrs.window.pad_after[i] =
                isn_saturate_i32((int64_t)attrs.window.pad_after[i] + attrs.window.stride[i] - 1);
        means = isn_emit(graph, ISN_OP_AVERAGE_POOL, &attrs, &x, 1, NULL);
        isn_tensor *origin = isn_onnx_filled(graph, ISONN_INT64, 0, ISN_EMIT_INTEGERS(graph, rank));
        means = isn_emit(graph, ISN_OP_SLICE, NULL, ISN_TENSORS(means, origin, shape), NULL);
    }
    return isn_onnx_times(graph, means,
                          (double)attrs.kernel[0] * attrs.kernel[1] * attrs.kernel[2]);
}

static isonn_status import_lp_pool(isn_onnx_call *call) {
    const int32_t power = isn_onnx_int(call, "p", 2);
    isn_pool_attrs attrs = {0};
    int rank;
    ISN_TRY(isn_onnx_read_pool(call, &attrs, &rank));
    ISN_REQUIRE_VALID(power > 0, "p must be positive, not %" PRId32, power);
    isn_graph *graph = call->graph;
    isn_tensor *x =
        magnitude_to(graph, isn_onnx_channels_last(graph, call->inputs[0], rank), power);
    isn_tensor *y =
        isn_onnx_with(graph, ISN_OP_POW, window_sums(graph, x, attrs, rank), 1.0 / power);
    return isn_onnx_return(call, isn_onnx_channels_first(graph, y, rank));
}

static isonn_status import_global_pool(isn_onnx_call *call) {
    const isn_op op = (isn_op)call->variant;
    const int32_t power = op == ISN_OP_SUM ? isn_onnx_int(call, "p", 2) : 1;
    isn_tensor *x = call->inputs[0];
    const bool is_open = x->shape.rank == ISONN_UNKNOWN;
    const int rank = is_open ? 3 : x->shape.rank;
    ISN_ONNX_VALID(call, rank >= 2, "the input has rank %d, and so no channels", rank);
    ISN_REQUIRE_VALID(power > 0, "p must be positive, not %" PRId32, power);
    isn_graph *graph = call->graph;
    isn_tensor *y =
        isn_onnx_channels_last(graph, is_open ? ISN_ONNX_REGROUP(graph, x, 0, 0, -1) : x, rank);
    y = op == ISN_OP_SUM ? magnitude_to(graph, y, power) : y;
    y = isn_onnx_reduce(graph, op, y, isn_onnx_spatial_axes(graph, rank), true);
    y = op == ISN_OP_SUM ? isn_onnx_with(graph, ISN_OP_POW, y, 1.0 / power) : y;
    y = isn_onnx_channels_first(graph, y, rank);
    if (is_open) {
        isn_tensor *ones = isn_onnx_filled(
            graph, ISONN_INT64, 1, isn_onnx_shape(graph, isn_emit_dims(graph, x, 2, INT64_MAX)));
        y = isn_emit_reshape(graph, y, ISN_ONNX_JOIN(graph, isn_emit_dims(graph, x, 0, 2), ones),
                             NULL);
    }
    return isn_onnx_return(call, y);
}

/* The indices count within the shape that the window implies, and output_shape then pads that. */
static isonn_status import_max_unpool(isn_onnx_call *call) {
    isn_pool_attrs attrs = {0};
    int rank;
    ISN_TRY(isn_onnx_read_pool(call, &attrs, &rank));
    int64_t factors[ISONN_MAX_RANK] = {1, 1}, terms[ISONN_MAX_RANK] = {0};
    for (int i = 0; i < rank - 2; i++) {
        const isn_window *window = &attrs.window;
        factors[i + 2] = window->stride[i];
        terms[i + 2] = (int64_t)attrs.kernel[i] - window->stride[i];
        if (!call->inputs[2])
            terms[i + 2] -= (int64_t)window->pad_before[i] + window->pad_after[i];
    }
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0];
    isn_tensor *shape = isn_onnx_multiply(graph, isn_onnx_shape(graph, x),
                                          isn_emit_integers(graph, factors, (size_t)rank));
    shape = isn_onnx_add(graph, shape, isn_emit_integers(graph, terms, (size_t)rank));
    isn_tensor *y = isn_onnx_column(graph, isn_onnx_filled(graph, x->type, 0, shape), 0);
    isn_tensor *places = isn_onnx_column(graph, call->inputs[1], 0);
    y = isn_emit(graph, ISN_OP_SCATTER_ELEMENTS, NULL,
                 ISN_TENSORS(y, places, isn_onnx_column(graph, x, 0)), NULL);
    y = isn_emit_reshape(graph, y, shape, NULL);
    if (call->inputs[2]) {
        isn_tensor *after = isn_onnx_binary(graph, ISN_OP_SUB, call->inputs[2], shape);
        y = isn_onnx_binary(graph, ISN_OP_PAD, y,
                            ISN_ONNX_JOIN(graph, isn_onnx_times(graph, after, 0), after));
    }
    return isn_onnx_return(call, y);
}

const isn_onnx_operator isn_onnx_pool_operators[] = {
    {"AveragePool", import_pool, 1, 1, ISN_OP_AVERAGE_POOL},
    {"GlobalAveragePool", import_global_pool, 1, 1, ISN_OP_MEAN},
    {"GlobalLpPool", import_global_pool, 1, 1, ISN_OP_SUM, ISN_ONNX_WIDENS},
    {"GlobalMaxPool", import_global_pool, 1, 1, ISN_OP_REDUCE_MAX},
    {"LpPool", import_lp_pool, 1, 1, .flags = ISN_ONNX_WIDENS},
    {"MaxPool", import_pool, 1, 1, ISN_OP_MAX_POOL, ISN_ONNX_KEEPS_SCALE},
    {"MaxUnpool", import_max_unpool, 2, 3},
    {0}};
