/* Random layers that sum products. */
#include "base/checked.h"
#include "ir/emit.h"
#include "ir/ops/attention.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "ir/ops/recurrent.h"
#include "support/layers.h"

#define WEIGHT_SCALE (1.0F / 128)

typedef struct weighted {
    isn_tensor *x, *weights, *bias, *y;
    int32_t input_quantization;
} weighted;

/* Per-channel scales reach far down, as those of pruned channels do, and up past the output's. */
static void quantize_weights(test_layer *layer, isn_tensor *weights, int axis, int32_t channels) {
    const size_t count = layer_one_in(layer, 2) ? 1 : (size_t)channels;
    const bool has_zero_points = weights->type == ISONN_UINT8 || layer_one_in(layer, 8);
    const bool is_wide = layer->type != ISONN_FLOAT32 && layer_one_in(layer, 3);
    float *scales = ISN_REGION_NEW(&layer->graph->region, float, count);
    int32_t *zero_points = ISN_REGION_NEW(&layer->graph->region, int32_t, count);
    for (size_t i = 0; i < count; i++) {
        const int32_t exponent = is_wide && layer_one_in(layer, 4) ? layer_int(layer, -14, 14) : 0;
        scales[i] = layer_scale(layer, ldexpf(WEIGHT_SCALE, exponent));
        if (has_zero_points && isn_type_is_8bit(layer->type))
            zero_points[i] = layer_int(layer, (int32_t)isn_type_min(weights->type),
                                       (int32_t)isn_type_max(weights->type));
    }
    isn_tensor_set_quant(layer->graph, weights, scales, zero_points, count, axis);
}

/* Trained weights are mostly small, which some kernels count on for speed, but not for results. */
static void shrink_most(test_layer *layer, isn_tensor *weights) {
    const int64_t middle = isn_type_min(weights->type) + 128;
    for (size_t i = 0, count = isn_tensor_elements(weights); i < count; i++) {
        const int64_t value = isn_load_integer(weights->type, weights->data, i) - middle;
        if (!layer_one_in(layer, 12))
            isn_store_integer(weights->type, (void *)weights->data, i, middle + value / 2);
    }
}

static weighted make_weighted(test_layer *layer, isn_shape x_shape, isn_shape shape, int axis,
                              int32_t channels, int64_t depth) {
    isn_graph *graph = layer->graph;
    const bool is_float = layer->type == ISONN_FLOAT32;
    const bool is_computed = layer_one_in(layer, 8);
    isonn_type type = layer->type == ISONN_INT16 ? ISONN_INT8 : layer->type;
    if (layer_one_in(layer, 4) && !is_computed)
        type = layer_one_in(layer, 4) ? ISONN_INT4 : ISONN_INT8;
    weighted made = {.x = layer_activations(layer, x_shape),
                     .weights = isn_graph_add_tensor(graph, type)};
    if (type != ISONN_FLOAT32)
        quantize_weights(layer, made.weights, axis, (int32_t)shape.dim[axis]);
    if (type != ISONN_FLOAT32 && is_float)
        made.input_quantization = layer_int(layer, ISN_INPUT_STAYS_FLOAT, ISN_INPUT_ASYMMETRIC);
    (is_computed ? layer_input : layer_constant)(layer, made.weights, shape);
    if (isn_type_is_8bit(type) && !is_computed && layer_one_in(layer, 2))
        shrink_most(layer, made.weights);
    if (channels > 0 && !layer_one_in(layer, 5))
        made.bias = layer_constant(
            layer,
            isn_graph_add_tensor(graph, is_float ? ISONN_FLOAT32
                                        : layer->type == ISONN_INT16 && layer->seed % 2
                                            ? ISONN_INT64
                                            : ISONN_INT32),
            ISN_SHAPE(channels));
    made.y = !is_float && layer_one_in(layer, 10) ? isn_graph_add_tensor(graph, ISONN_INT32)
                                                  : layer_tensor(layer, sqrtf((float)depth) / 48);
    return made;
}

/* What follows a layer in a residual network. */
static void maybe_add(test_layer *layer, isn_tensor *y) {
    if (layer->graph->status != ISONN_OK || y->type != layer->type || !layer_one_in(layer, 4))
        return;
    isn_arithmetic_attrs attrs = {0};
    layer_clamp(layer, &attrs.clamp.min, &attrs.clamp.max);
    isn_emit(layer->graph, ISN_OP_ADD, &attrs, ISN_TENSORS(layer_activations(layer, y->shape), y),
             layer_tensor(layer, 1.0F / 16));
}

typedef struct conv_case {
    int spatial;
    int32_t inputs, outputs, groups; /* channels of one group */
    int32_t kernel[ISN_SPATIAL_AXES], size[ISN_SPATIAL_AXES];
    isn_conv_attrs attrs;
} conv_case;

static conv_case random_window(test_layer *layer, int spatial, int32_t longest) {
    conv_case conv = {.spatial = spatial, .groups = 1};
    isn_op_default_attrs(ISN_OP_CONV, &conv.attrs);
    isn_window *window = &conv.attrs.window;
    const bool is_common = layer_one_in(layer, 2);
    const int32_t common_kernel = 2 * layer_int(layer, 0, layer_one_in(layer, 3) ? 3 : 1) + 1;
    const int32_t common_stride = layer_int(layer, 1, 2);
    window->padding = layer_int(layer, ISN_PADDING_EXPLICIT, ISN_PADDING_SAME_LOWER);
    for (int i = 0; i < spatial; i++) {
        conv.kernel[i] =
            is_common && spatial < 3 ? common_kernel : layer_int(layer, 1, 6 - spatial);
        window->stride[i] = is_common ? common_stride : layer_int(layer, 1, 3);
        window->dilation[i] = !is_common && layer_one_in(layer, 3) ? layer_int(layer, 2, 4) : 1;
        conv.size[i] = layer_int(layer, 1, longest);
        if (window->padding == ISN_PADDING_EXPLICIT) {
            window->pad_before[i] = layer_int(layer, 0, 3);
            window->pad_after[i] = layer_int(layer, 0, 3);
            conv.size[i] += (conv.kernel[i] - 1) * window->dilation[i];
        }
    }
    conv.attrs.filter_layout = layer_int(layer, ISN_FILTER_OHWI, ISN_FILTER_HWIO);
    layer_clamp(layer, &conv.attrs.clamp.min, &conv.attrs.clamp.max);
    return conv;
}

static void emit_conv(test_layer *layer, conv_case *conv, isn_op op) {
    const int rank = conv->spatial + 2;
    const int axes[][3] = {/* O, I, and the first spatial one */
                           [ISN_FILTER_OHWI] = {0, rank - 1, 1},
                           [ISN_FILTER_IHWO] = {rank - 1, 0, 1},
                           [ISN_FILTER_OIHW] = {0, 1, 2},
                           [ISN_FILTER_HWIO] = {rank - 1, rank - 2, 0}};
    const int *axis = axes[conv->attrs.filter_layout];
    const bool is_forward = op == ISN_OP_CONV;
    isn_shape x = {rank, {layer_one_in(layer, 4) ? 2 : 1}};
    isn_shape filter = {.rank = rank};
    int64_t depth = conv->inputs;
    for (int i = 0; i < conv->spatial; i++) {
        x.dim[1 + i] = conv->size[i];
        depth *= filter.dim[axis[2] + i] = conv->kernel[i];
    }
    x.dim[rank - 1] = conv->inputs * conv->groups;
    filter.dim[axis[0]] = (is_forward ? conv->outputs : conv->inputs) * conv->groups;
    filter.dim[axis[1]] = is_forward ? conv->inputs : conv->outputs;
    const weighted made =
        make_weighted(layer, x, filter, axis[!is_forward], conv->outputs * conv->groups, depth);
    isn_transpose_conv_attrs attrs = {.conv = conv->attrs};
    attrs.conv.groups = conv->groups;
    attrs.conv.input_quantization = made.input_quantization;
    if (made.y->type == ISONN_INT32 && layer->seed % 3 != 0)
        attrs.conv.clamp = (isn_clamp)ISN_NO_CLAMP;
    maybe_add(layer, isn_emit(layer->graph, op, &attrs,
                              ISN_TENSORS(made.x, made.weights, made.bias), made.y));
}

static void build_conv(test_layer *layer) {
    const int spatial = layer_one_in(layer, 5) ? 2 * layer_int(layer, 0, 1) + 1 : 2;
    conv_case conv = random_window(layer, spatial, spatial == 3 ? 4 : 13);
    conv.groups = layer_one_in(layer, 5) ? layer_int(layer, 2, 3) : 1;
    conv.inputs = layer_channels(layer, 20);
    conv.outputs = layer_channels(layer, 80 / conv.groups);
    emit_conv(layer, &conv, ISN_OP_CONV);
}

/* The shape that real networks spend their time in, large enough for other algorithms. */
static void build_wide_conv(test_layer *layer) {
    conv_case conv = random_window(layer, 2, 12);
    for (int i = 0; i < 2; i++) {
        conv.kernel[i] = 3;
        conv.size[i] += 2;
        conv.attrs.window.stride[i] = conv.attrs.window.dilation[i] = 1;
    }
    conv.inputs = layer_int(layer, 14, 35);
    conv.outputs = layer_int(layer, 14, 35);
    emit_conv(layer, &conv, ISN_OP_CONV);
}

static void build_depthwise(test_layer *layer) {
    conv_case conv =
        random_window(layer, layer_one_in(layer, 6) ? 1 : 2, layer_one_in(layer, 4) ? 40 : 12);
    conv.inputs = 1;
    conv.outputs = layer_one_in(layer, 5) ? layer_int(layer, 2, 3) : 1;
    conv.groups = layer_channels(layer, conv.size[0] * conv.size[1] > 200 ? 40 : 140);
    emit_conv(layer, &conv, ISN_OP_CONV);
}

static void build_transpose_conv(test_layer *layer) {
    conv_case conv = random_window(layer, layer_one_in(layer, 4) ? 1 : 2, 6);
    for (int i = 0; i < conv.spatial; i++)
        conv.size[i] += conv.attrs.window.pad_before[i] + conv.attrs.window.pad_after[i];
    conv.groups = layer_one_in(layer, 5) ? 2 : 1;
    conv.inputs = layer_channels(layer, 12);
    conv.outputs = layer_channels(layer, 20);
    emit_conv(layer, &conv, ISN_OP_TRANSPOSE_CONV);
}

static void build_fully_connected(test_layer *layer) {
    const int32_t rows =
        layer_one_in(layer, 6) ? layer_int(layer, 100, 230) : layer_int(layer, 1, 14);
    const int32_t depth = layer_channels(layer, rows > 14 ? 40 : 300);
    const int32_t channels = layer_channels(layer, rows > 14 ? 40 : 200);
    isn_fully_connected_attrs attrs = {.keep_rank = layer_one_in(layer, 2),
                                       .weights_transposed = layer_one_in(layer, 3),
                                       .clamp = ISN_NO_CLAMP};
    const weighted made = make_weighted(layer, ISN_SHAPE(1, rows, depth),
                                        attrs.weights_transposed ? ISN_SHAPE(depth, channels)
                                                                 : ISN_SHAPE(channels, depth),
                                        attrs.weights_transposed, channels, depth);
    attrs.input_quantization = made.input_quantization;
    if (made.y->type != ISONN_INT32 || layer->seed % 3 == 0)
        layer_clamp(layer, &attrs.clamp.min, &attrs.clamp.max);
    maybe_add(layer, isn_emit(layer->graph, ISN_OP_FULLY_CONNECTED, &attrs,
                              ISN_TENSORS(made.x, made.weights, made.bias), made.y));
}

static void build_matmul(test_layer *layer) {
    isn_matmul_attrs attrs = {layer_one_in(layer, 3), layer_one_in(layer, 3), 0};
    const int32_t rows = layer_int(layer, 1, 20);
    const int32_t depth = layer_channels(layer, 40);
    const int32_t columns = layer_channels(layer, 70);
    isn_shape a = attrs.transpose_a ? ISN_SHAPE(2, 3, depth, rows) : ISN_SHAPE(2, 3, rows, depth);
    isn_shape b =
        attrs.transpose_b ? ISN_SHAPE(2, 3, columns, depth) : ISN_SHAPE(2, 3, depth, columns);
    for (int axis = 0; axis < 2; axis++) {
        a.dim[axis] = layer_one_in(layer, 3) ? 1 : a.dim[axis];
        b.dim[axis] = layer_one_in(layer, 3) ? 1 : b.dim[axis];
    }
    weighted made;
    if (layer_one_in(layer, 2))
        made = make_weighted(layer, a, b, attrs.transpose_b ? 2 : 3, 0, depth);
    else
        made = (weighted){layer_activations(layer, a), layer_activations(layer, b), NULL,
                          layer_tensor(layer, sqrtf((float)depth) / 24), 0};
    attrs.input_quantization = made.input_quantization;
    maybe_add(layer, isn_emit(layer->graph, ISN_OP_MATMUL, &attrs,
                              ISN_TENSORS(made.x, made.weights), made.y));
}

static isn_tensor *heads_input(test_layer *layer, const isn_attention_attrs *attrs, int32_t batch,
                               int32_t heads, int32_t rows, int32_t depth) {
    return layer_activations(layer, attrs->sequence_first ? ISN_SHAPE(batch, rows, heads, depth)
                                                          : ISN_SHAPE(batch, heads, rows, depth));
}

static void build_attention(test_layer *layer) {
    layer->type = ISONN_FLOAT32;
    const isn_attention_attrs attrs = {0, layer_one_in(layer, 3), layer_one_in(layer, 2)};
    const int32_t batch = layer_int(layer, 1, 2);
    const int32_t key_heads = layer_int(layer, 1, 2);
    const int32_t queries = layer_int(layer, 1, 30);
    const int32_t keys = layer_channels(layer, 70);
    const int32_t depth = layer_channels(layer, 24);
    isn_tensor *q =
        heads_input(layer, &attrs, batch, key_heads * layer_int(layer, 1, 2), queries, depth);
    isn_tensor *k = heads_input(layer, &attrs, batch, key_heads, keys, depth);
    isn_tensor *v = heads_input(layer, &attrs, batch, key_heads, keys, layer_channels(layer, 40));
    isn_tensor *mask = NULL;
    if (layer_one_in(layer, 2)) {
        mask =
            isn_graph_add_tensor(layer->graph, layer_one_in(layer, 2) ? ISONN_BOOL : ISONN_FLOAT32);
        layer_input(layer, mask, ISN_SHAPE(batch, 1, layer_one_in(layer, 2) ? 1 : queries, keys));
    }
    isn_emit(layer->graph, ISN_OP_ATTENTION, &attrs, ISN_TENSORS(q, k, v, mask), NULL);
}

/* One of the layers above, with int16 activations. */
static void build_int16(test_layer *layer) {
    static void (*const builders[])(test_layer *) = {
        build_conv, build_depthwise, build_transpose_conv, build_fully_connected, build_matmul};
    layer->type = ISONN_INT16;
    builders[layer->seed % ISN_COUNT_OF(builders)](layer);
}

static isn_tensor *recurrent_matrix(test_layer *layer, int32_t units, int32_t depth,
                                    bool is_quantized) {
    isn_tensor *matrix =
        isn_graph_add_tensor(layer->graph, is_quantized ? ISONN_INT8 : ISONN_FLOAT32);
    if (is_quantized)
        isn_tensor_set_quant(layer->graph, matrix, &(float){layer_scale(layer, WEIGHT_SCALE / 4)},
                             NULL, 1, 0);
    return layer_constant(layer, matrix, ISN_SHAPE(units, depth));
}

/* Few steps and units: with weights this large, rounding errors grow quickly from step to step. */
static void build_recurrent(test_layer *layer) {
    isn_graph *graph = layer->graph;
    const bool is_integer = layer->type == ISONN_INT8;
    const bool is_quantized = layer->type != ISONN_FLOAT32;
    const isn_op op = is_integer || layer_one_in(layer, 2) ? ISN_OP_LSTM : ISN_OP_GRU;
    layer->type = is_integer ? ISONN_INT8 : ISONN_FLOAT32;
    graph->rounding = ISONN_ROUND_DOUBLE;
    isn_recurrent_attrs attrs;
    isn_op_default_attrs(op, &attrs);
    attrs.time_major = layer_one_in(layer, 2);
    attrs.reverse = layer_one_in(layer, 3);
    attrs.linear_before_reset = op == ISN_OP_GRU;
    attrs.cell_clip = op == ISN_OP_LSTM && layer_one_in(layer, 3) ? 0.75F : 0;
    const int32_t batch = layer_int(layer, 1, 3);
    const int32_t steps = layer_int(layer, 1, 3);
    const int32_t depth = layer_channels(layer, 20);
    const int32_t units = layer_channels(layer, 20);
    isn_tensor *inputs[ISN_RECURRENT_INPUT_COUNT] = {layer_activations(
        layer, attrs.time_major ? ISN_SHAPE(steps, batch, depth) : ISN_SHAPE(batch, steps, depth))};
    isn_tensor *outputs[3] = {layer_tensor(layer, 1.0F / 128)};
    outputs[1] = isn_emit_tensor_like(graph, outputs[0]);
    outputs[2] = isn_graph_add_tensor(graph, is_integer ? ISONN_INT16 : ISONN_FLOAT32);
    if (is_integer)
        isn_tensor_set_quant(graph, outputs[2], &(float){0x1p-12F}, NULL, 1, 0);
    attrs.product_scale = isn_tensor_scale(outputs[0], 0);
    attrs.product_zero_point = isn_tensor_zero_point(outputs[0], 0);
    const size_t states = op == ISN_OP_LSTM ? 2 : 1;
    for (size_t i = 0; i < states; i++)
        if (is_integer || layer_one_in(layer, 2))
            inputs[ISN_RECURRENT_HIDDEN + i] = layer_input(
                layer, isn_emit_tensor_like(graph, outputs[1 + i]), ISN_SHAPE(batch, units));
    for (size_t gate = 0; gate < states + 2; gate++) {
        inputs[ISN_RECURRENT_WEIGHTS + gate] = recurrent_matrix(layer, units, depth, is_quantized);
        inputs[ISN_RECURRENT_RECURRENT + gate] =
            recurrent_matrix(layer, units, units, is_quantized);
        inputs[op == ISN_OP_GRU && gate == 0 ? ISN_RECURRENT_CANDIDATE_BIAS
                                             : ISN_RECURRENT_BIAS + gate] =
            layer_constant(layer,
                           isn_graph_add_tensor(graph, is_integer ? ISONN_INT32 : ISONN_FLOAT32),
                           ISN_SHAPE(units));
    }
    isn_graph_add_node(graph, op, &attrs, inputs, ISN_COUNT_OF(inputs), outputs,
                       1 + (size_t)layer_int(layer, 0, (int32_t)states));
}

const test_layer_kind weighted_layer_kinds[] = {
    {"int16", build_int16},
    {"recurrent", build_recurrent},
    {"conv", build_conv},
    {"wide_conv", build_wide_conv},
    {"depthwise", build_depthwise},
    {"transpose_conv", build_transpose_conv},
    {"fully_connected", build_fully_connected},
    {"matmul", build_matmul},
    {"attention", build_attention},
    {0},
};
