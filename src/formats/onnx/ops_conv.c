/* Convolutions, and operators that come to one. */
#include "formats/onnx/layers.h"
#include "formats/onnx/operators.h"

isonn_status isn_onnx_import_conv(isn_onnx_call *call) {
    isn_onnx_window window = isn_onnx_read_window(call);
    isn_conv_attrs attrs;
    int rank;
    ISN_TRY(isn_onnx_read_conv(call, &window, call->inputs[1], &attrs, &rank));
    isn_graph *graph = call->graph;
    isn_tensor *x = isn_onnx_channels_last(graph, call->inputs[0], rank);
    isn_tensor *y = isn_emit(graph, ISN_OP_CONV, &attrs,
                             ISN_TENSORS(x, call->inputs[1], call->inputs[2]), NULL);
    return isn_onnx_return(call, isn_onnx_channels_first(graph, y, rank));
}

static isonn_status import_conv_transpose(isn_onnx_call *call) {
    isn_onnx_window window = isn_onnx_read_window(call);
    isn_transpose_conv_attrs attrs = {0};
    isn_onnx_read_per_axis(call, "output_padding", &window, attrs.output_padding);
    const isn_onnx_attribute *sizes = isn_onnx_list_of(call, "output_shape", ISN_ONNX_INTS);
    int rank;
    ISN_TRY(isn_onnx_read_conv(call, &window, call->inputs[1], &attrs.conv, &rank));
    isn_graph *graph = call->graph;
    isn_tensor *size = NULL;
    if (sizes->count) {
        const size_t axis_count = (size_t)rank - 2;
        ISN_REQUIRE_VALID(sizes->count == axis_count || sizes->count == (size_t)rank,
                          "output_shape has %zu values for %zu spatial axes", sizes->count,
                          axis_count);
        size = isn_emit_integers(graph, sizes->integers + sizes->count - axis_count, axis_count);
        attrs.size_sets_padding = true;
        if (attrs.conv.window.padding == ISN_PADDING_EXPLICIT)
            attrs.conv.window.padding = ISN_PADDING_SAME_LOWER;
    }
    isn_tensor *x = isn_onnx_channels_last(graph, call->inputs[0], rank);
    isn_tensor *y = isn_emit(graph, ISN_OP_TRANSPOSE_CONV, &attrs,
                             ISN_TENSORS(x, call->inputs[1], call->inputs[2], size), NULL);
    return isn_onnx_return(call, isn_onnx_channels_first(graph, y, rank));
}

static isonn_status import_causal_conv(isn_onnx_call *call) {
    const bool is_gated = isn_onnx_choice(call, "activation", "none silu swish", 0) != 0;
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0], *filter = call->inputs[1], *past = call->inputs[3];
    if (!past) {
        isn_tensor *length = isn_onnx_with(graph, ISN_OP_SUB, isn_emit_dim(graph, filter, 2), 1);
        past = isn_onnx_filled(graph, x->type, 0,
                               ISN_ONNX_JOIN(graph, isn_emit_dims(graph, x, 0, 2), length));
    }
    isn_tensor *whole = isn_emit_concat(graph, ISN_TENSORS(past, x), 2, NULL);
    call->outputs[1] = isn_onnx_slice(graph, whole, 2, isn_emit_dim(graph, x, 2),
                                      ISN_EMIT_INTEGERS(graph, INT64_MAX), NULL);
    const isn_conv_attrs depthwise = {
        .window = ISN_DEFAULT_WINDOW, .filter_layout = ISN_FILTER_OIHW, .clamp = ISN_NO_CLAMP};
    isn_tensor *y = isn_onnx_channels_last(graph, whole, 3);
    y = isn_emit(graph, ISN_OP_CONV, &depthwise, ISN_TENSORS(y, filter, call->inputs[2]), NULL);
    if (is_gated)
        y = isn_onnx_multiply(graph, y, isn_onnx_unary(graph, ISN_OP_LOGISTIC, y));
    return isn_onnx_return(call, isn_onnx_channels_first(graph, y, 3));
}

static isn_tensor *per_axis(isn_graph *graph, const int32_t *values, int count) {
    int64_t wide[ISN_SPATIAL_AXES];
    for (int i = 0; i < count; i++)
        wide[i] = values[i];
    return isn_emit_integers(graph, wide, (size_t)count);
}

/* How many windows of size `block` fit along each axis of `image`. */
static isn_tensor *window_counts(isn_graph *graph, const isn_window *window, int axis_count,
                                 isn_tensor *image, isn_tensor *block) {
    isn_tensor *reach = isn_onnx_multiply(graph, isn_onnx_with(graph, ISN_OP_SUB, block, 1),
                                          per_axis(graph, window->dilation, axis_count));
    isn_tensor *room = isn_onnx_add(graph, image, per_axis(graph, window->pad_before, axis_count));
    room = isn_onnx_add(graph, room, per_axis(graph, window->pad_after, axis_count));
    room = isn_onnx_binary(graph, ISN_OP_SUB, room, isn_onnx_with(graph, ISN_OP_ADD, reach, 1));
    isn_tensor *steps =
        isn_onnx_binary(graph, ISN_OP_FLOOR_DIV, room, per_axis(graph, window->stride, axis_count));
    return isn_onnx_with(graph, ISN_OP_ADD, steps, 1);
}

/* A transposed convolution of each channel, in which tap t of the filter takes only row t. */
static isonn_status import_col2im(isn_onnx_call *call) {
    const isn_onnx_window window = isn_onnx_read_window(call);
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0], *image = call->inputs[1], *block = call->inputs[2];
    const int64_t axis_count = image->shape.rank == 1 ? image->shape.dim[0] : 0;
    ISN_ONNX_SUPPORTED(call, axis_count >= 1 && axis_count <= ISN_SPATIAL_AXES,
                       "image_shape must have a fixed length of 1 to %d", ISN_SPATIAL_AXES);
    ISN_REQUIRE_VALID(!window.axis_count || window.axis_count == axis_count,
                      "image_shape disagrees with the attributes' lengths");
    const int rank = (int)axis_count + 2;
    isn_tensor *taps = isn_onnx_reduce(graph, ISN_OP_REDUCE_PRODUCT, block, NULL, true);
    isn_tensor *filter = isn_emit_one_hot(graph, isn_emit_positions(graph, taps), taps,
                                          isn_emit_scalar(graph, x->type, 1),
                                          isn_emit_scalar(graph, x->type, 0), -1, NULL);
    filter = isn_emit_reshape(graph, filter,
                              ISN_ONNX_JOIN(graph, taps, ISN_EMIT_INTEGERS(graph, 1), block), NULL);
    isn_tensor *free_axis = ISN_EMIT_INTEGERS(graph, -1);
    isn_tensor *counts = window_counts(graph, &window.window, (int)axis_count, image, block);
    isn_tensor *rows =
        isn_emit_reshape(graph, x, ISN_ONNX_JOIN(graph, free_axis, taps, counts), NULL);
    const isn_transpose_conv_attrs attrs = {
        {.window = window.window, .filter_layout = ISN_FILTER_OIHW, .clamp = ISN_NO_CLAMP}};
    rows = isn_onnx_channels_last(graph, rows, rank);
    isn_tensor *y = isn_emit(graph, ISN_OP_TRANSPOSE_CONV, &attrs,
                             ISN_TENSORS(rows, filter, NULL, image), NULL);
    isn_tensor *shape = ISN_ONNX_JOIN(graph, isn_emit_dim(graph, x, 0), free_axis, image);
    return isn_onnx_return(call, isn_emit_reshape(graph, y, shape, NULL));
}

const isn_onnx_operator isn_onnx_conv_operators[] = {
    {"CausalConvWithState", import_causal_conv, 2, 4, .flags = ISN_ONNX_WIDENS},
    {"Col2Im", import_col2im, 3, 3},
    {"Conv", isn_onnx_import_conv, 2, 3},
    {"ConvTranspose", import_conv_transpose, 2, 3},
    {0}};
