/* MediaPipe's custom operators. Their options are TensorFlow Lite's C structs: lists of int32. */
#include "base/checked.h"
#include "formats/tflite/window.h"
#include "ir/compose.h"
#include "ir/ops/conv.h"
#include "ir/ops/pool.h"

enum {
    PADDING,
    STRIDE_W,
    STRIDE_H,
    FILTER_W,
    FILTER_H,
    ACTIVATION,
    POOL_FIELDS,
    CONV_FIELDS = FILTER_W
};

/* The C enumeration has "unknown" before the schema's values. */
#define FIRST_PADDING 1
/* Indices travel as floats with this added, so that truncating them is safe. */
#define INDEX_MARGIN 0.1

static isonn_status read_fields(const isn_tflite_op *op, size_t count, int32_t *fields,
                                isn_window *window) {
    isn_flat_vector words = op->custom_options;
    words.element_size = sizeof(int32_t);
    words.count /= sizeof(int32_t);
    ISN_REQUIRE_VALID(words.count >= count, "its options are cut short");
    for (size_t i = 0; i < count; i++)
        fields[i] = (int32_t)isn_flat_signed_at(words, i);
    ISN_REQUIRE_VALID(fields[PADDING] >= FIRST_PADDING && fields[STRIDE_H] > 0 &&
                          fields[STRIDE_W] > 0,
                      "its options have no valid padding and strides");
    ISN_TRY(isn_tflite_window(op->inputs[0], 2, fields[PADDING] - FIRST_PADDING, window));
    window->stride[0] = fields[STRIDE_H];
    window->stride[1] = fields[STRIDE_W];
    return ISONN_OK;
}

/* MediaPipe's SAME pads as a convolution of the input would. That is the usual SAME unless the
 * stride fails to divide the input, or exceeds the filter. */
static void fix_unusual_padding(const isn_shape *x, const isn_shape *filter, isn_window *window) {
    if (window->padding != ISN_PADDING_SAME || x->rank != 4 || filter->rank != 4 ||
        x->dim[1] <= 0 || x->dim[2] <= 0)
        return;
    isn_window fixed = *window;
    fixed.padding = ISN_PADDING_EXPLICIT;
    bool is_usual = true;
    for (int i = 0; i < 2; i++) {
        const int64_t kernel = filter->dim[i + 1];
        const int64_t total = ISN_MAX(kernel - 1 - (x->dim[i + 1] - 1) % window->stride[i], 0);
        is_usual = is_usual && total == kernel - window->stride[i];
        fixed.pad_before[i] = (int32_t)(total / 2);
        fixed.pad_after[i] = (int32_t)(total - total / 2);
    }
    if (!is_usual)
        *window = fixed;
}

static isonn_status import_transpose_bias(isn_tflite_op *op) {
    int32_t fields[CONV_FIELDS];
    isn_transpose_conv_attrs attrs = {
        .conv = {.filter_layout = ISN_FILTER_IHWO, .clamp = ISN_NO_CLAMP}};
    ISN_TRY(read_fields(op, CONV_FIELDS, fields, &attrs.conv.window));
    fix_unusual_padding(&op->inputs[0]->shape, &op->inputs[1]->shape, &attrs.conv.window);
    return isn_tflite_emit(op, &attrs);
}

static isonn_status import_pool_with_indices(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    int32_t fields[POOL_FIELDS];
    isn_pool_attrs attrs = {.index = ISN_POOL_INDEX_WINDOW};
    ISN_TRY(read_fields(op, POOL_FIELDS, fields, &attrs.window));
    ISN_TRY(isn_tflite_activation_clamp(fields[ACTIVATION], &attrs.clamp));
    attrs.kernel[0] = fields[FILTER_H];
    attrs.kernel[1] = fields[FILTER_W];
    isn_tensor *taps = isn_graph_add_tensor(graph, ISONN_INT32);
    isn_graph_add_node(graph, ISN_OP_MAX_POOL, &attrs, op->inputs, 1,
                       ISN_TENSORS(op->outputs[0], taps));
    taps = isn_emit(graph, ISN_OP_CAST, NULL, ISN_TENSORS(taps),
                    isn_graph_add_tensor(graph, ISONN_FLOAT32));
    isn_tensor *margin = isn_emit_scalar(graph, ISONN_FLOAT32, INDEX_MARGIN);
    isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(taps, margin), op->outputs[1]);
    return ISONN_OK;
}

/* Each position spreads to [row, tap row, column, tap column], where its index picks one tap. */
static isonn_status import_unpooling(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    int32_t fields[POOL_FIELDS];
    isn_window window;
    ISN_TRY(read_fields(op, POOL_FIELDS, fields, &window));
    const int64_t rows = fields[FILTER_H];
    const int64_t columns = fields[FILTER_W];
    ISN_REQUIRE_SUPPORTED(rows == fields[STRIDE_H] && columns == fields[STRIDE_W],
                          "a stride other than the window's size is not supported");
    void *numbers;
    isn_tensor *taps =
        isn_emit_blank_constant(graph, ISONN_FLOAT32, ISN_SHAPE(rows, 1, columns, 1), &numbers);
    for (size_t i = 0; numbers && i < isn_tensor_elements(taps); i++)
        ((float *)numbers)[i] = (float)i;
    isn_tensor *axes = ISN_EMIT_INTEGERS(graph, 2, 4);
    isn_tensor *x = isn_emit(graph, ISN_OP_UNSQUEEZE, NULL, ISN_TENSORS(op->inputs[0], axes), NULL);
    isn_tensor *indices = isn_emit(graph, ISN_OP_FLOOR, NULL, &op->inputs[1], 1, NULL);
    indices = isn_emit(graph, ISN_OP_UNSQUEEZE, NULL, ISN_TENSORS(indices, axes), NULL);
    isn_tensor *is_picked = isn_emit(graph, ISN_OP_EQUAL, NULL, ISN_TENSORS(indices, taps), NULL);
    isn_tensor *zero = isn_emit_scalar(graph, ISONN_FLOAT32, 0);
    x = isn_emit(graph, ISN_OP_SELECT, NULL, ISN_TENSORS(is_picked, x, zero), NULL);
    isn_tensor *shape = isn_emit(graph, ISN_OP_SHAPE, NULL, op->inputs, 1, NULL);
    isn_tensor *growth = ISN_EMIT_INTEGERS(graph, 1, rows, columns, 1);
    shape = isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(shape, growth), NULL);
    isn_emit_reshape(graph, x, shape, op->outputs[0]);
    return ISONN_OK;
}

const isn_tflite_builtin isn_tflite_mediapipe_ops[] = {
    {ISN_TFL_CUSTOM, 1, 3, 3, 1, ISN_TFL_NO_OPTIONS, import_transpose_bias, ISN_OP_TRANSPOSE_CONV,
     "float32", "Convolution2DTransposeBias"},
    {ISN_TFL_CUSTOM, 1, 1, 1, 2, ISN_TFL_NO_OPTIONS, import_pool_with_indices, ISN_OP_MAX_POOL,
     "float32", "MaxPoolingWithArgmax2D"},
    {ISN_TFL_CUSTOM, 1, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_unpooling, .types = "float32",
     "MaxUnpooling2D"},
    {0},
};
