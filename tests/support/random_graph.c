#include "support/random_graph.h"

#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalize.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/unary.h"
#include "support/passes.h"

#define MAX_STEPS 14
#define MAX_SMALL_ELEMENTS 600
#define MAX_LARGE_ELEMENTS 40000

typedef struct maker {
    isn_graph *graph;
    test_random random;
    isonn_type type;
    bool is_large;
    isn_tensor *made[MAX_STEPS + 2];
    int count;
} maker;

static int pick(maker *make, int low, int high) {
    return random_int(&make->random, low, high);
}

static bool one_in(maker *make, int count) {
    return random_one_in(&make->random, count);
}

static int any_axis(maker *make, const isn_tensor *x) {
    return x->shape.rank ? pick(make, -x->shape.rank, x->shape.rank - 1) : 0;
}

static isn_tensor *scaled(maker *make, isn_tensor *tensor) {
    if (make->type == ISONN_FLOAT32)
        return tensor;
    const float scale = random_float(&make->random, 0.01F, 0.05F);
    return with_scale(make->graph, tensor, scale,
                      pick(make, -20, 20) + (make->type == ISONN_UINT8 ? 128 : 0));
}

static isn_tensor *new_output(maker *make) {
    return one_in(make, 2) ? scaled(make, isn_graph_add_tensor(make->graph, make->type)) : NULL;
}

static isn_tensor *constant(maker *make, isn_shape shape) {
    return scaled(make, random_constant(make->graph, make->type, shape));
}

/* Small enough that sums of `depth` products seldom saturate or grow. Most int8 ones are symmetric.
 */
static isn_tensor *weights(maker *make, isn_shape shape, int64_t depth) {
    isn_tensor *tensor = constant(make, shape);
    if (make->graph->status != ISONN_OK)
        return tensor;
    const float size = 1 / sqrtf((float)depth);
    if (make->type != ISONN_FLOAT32)
        return with_scale(
            make->graph, tensor, size / 64,
            make->type == ISONN_INT8 && !one_in(make, 4) ? 0 : tensor->quant.zero_points[0]);
    for (size_t i = 0; i < isn_tensor_elements(tensor); i++)
        ((float *)tensor->data)[i] *= size;
    return tensor;
}

static isn_tensor *bias(maker *make, int64_t channels) {
    const isonn_type type = make->type == ISONN_FLOAT32 ? ISONN_FLOAT32 : ISONN_INT32;
    return one_in(make, 2) ? random_constant(make->graph, type, ISN_SHAPE(channels)) : NULL;
}

static int any_channels(maker *make) {
    return make->is_large ? pick(make, 1, 5) * (one_in(make, 2) ? 8 : 7) : pick(make, 1, 3);
}

static isn_tensor *earlier(maker *make) {
    return make->made[pick(make, 0, make->count - 1)];
}

static isn_clamp any_clamp(maker *make) {
    static const isn_clamp clamps[] = {ISN_NO_CLAMP, ISN_NO_CLAMP, {0, INFINITY}, {-0.4F, 0.7F}};
    return clamps[pick(make, 0, 3)];
}

static isn_tensor *transpose(maker *make, isn_tensor *x) {
    isn_permutation order = {x->shape.rank, {0, 1, 2, 3, 4, 5, 6, 7}};
    for (int swaps = x->shape.rank ? pick(make, 1, 2) : 0; swaps > 0; swaps--) {
        const int a = pick(make, 0, order.rank - 1), b = pick(make, 0, order.rank - 1);
        const int kept = order.axis[a];
        order.axis[a] = order.axis[b];
        order.axis[b] = kept;
    }
    return isn_emit_transpose(make->graph, x, order, NULL);
}

static isn_tensor *unary(maker *make, isn_tensor *x) {
    static const isn_op ops[] = {ISN_OP_TANH, ISN_OP_LOGISTIC, ISN_OP_ABS, ISN_OP_IDENTITY};
    const isn_clamp_attrs attrs = {any_clamp(make)};
    if (one_in(make, 2))
        return isn_emit(make->graph, ISN_OP_CLAMP, &attrs, &x, 1, new_output(make));
    const isn_op op = ops[pick(make, 0, 3)];
    return isn_emit(make->graph, op, NULL, &x, 1, new_output(make));
}

static isn_tensor *binary(maker *make, isn_tensor *x) {
    static const isn_op ops[] = {ISN_OP_ADD, ISN_OP_MUL, ISN_OP_SUB, ISN_OP_MAXIMUM, ISN_OP_PRELU};
    isn_shape shape = {pick(make, 0, x->shape.rank)};
    for (int back = 1; back <= shape.rank; back++)
        shape.dim[shape.rank - back] = one_in(make, 2) ? 1 : isn_tensor_dim(x, -back);
    isn_tensor *operands[2] = {x, x};
    const int side = pick(make, 0, 1);
    operands[side] = one_in(make, 2) ? earlier(make) : constant(make, shape);
    const isn_arithmetic_attrs attrs = {any_clamp(make)};
    const isn_op op = ops[pick(make, 0, 4)];
    return isn_emit(make->graph, op, &attrs, operands, 2, new_output(make));
}

static isn_tensor *pad(maker *make, isn_tensor *x) {
    const int rank = x->shape.rank, low = -pick(make, 0, 1), high = low + pick(make, 1, 2);
    int64_t amounts[2 * ISONN_MAX_RANK] = {0};
    const int margin = !one_in(make, 4);
    for (int axis = margin; axis < rank - margin; axis++) {
        amounts[axis] = pick(make, low, high);
        amounts[rank + axis] = pick(make, low, high);
    }
    const isn_pad_attrs attrs = {one_in(make, 4) ? pick(make, 0, ISN_PAD_WRAP) : ISN_PAD_CONSTANT};
    isn_tensor *value = one_in(make, 4) ? isn_emit_scalar(make->graph, x->type, -128) : NULL;
    return APPLY(make->graph, PAD, &attrs, x, isn_emit_integers(make->graph, amounts, 2 * rank),
                 value);
}

static isn_tensor *windowed(maker *make, isn_tensor *x) {
    isn_window window = ISN_DEFAULT_WINDOW;
    window.padding = one_in(make, 4) ? ISN_PADDING_SAME : ISN_PADDING_EXPLICIT;
    window.stride[0] = one_in(make, 4) ? 2 : 1;
    window.pad_before[0] = window.pad_after[1] = !window.padding && one_in(make, 2);
    const int height = pick(make, 1, 3), width = one_in(make, 2) ? height : pick(make, 1, 2);
    window.stride[1] = one_in(make, 2) ? window.stride[0] : 1;
    if (one_in(make, 3)) {
        isn_pool_attrs attrs = {window, {height, width, 1}, .clamp = any_clamp(make)};
        attrs.count_padding = one_in(make, 2);
        /* The largest of no floats would overflow later sums, whose order then matters. */
        if (make->type == ISONN_FLOAT32) {
            attrs.window.pad_before[0] &= height > 1;
            attrs.window.pad_after[1] &= width > 1;
        }
        return isn_emit(make->graph, one_in(make, 2) ? ISN_OP_MAX_POOL : ISN_OP_AVERAGE_POOL,
                        &attrs, &x, 1, NULL);
    }
    const int64_t groups = one_in(make, 3) ? x->shape.dim[3] : 1, depth = x->shape.dim[3] / groups;
    const int64_t channels = groups > 1 || one_in(make, 3) ? x->shape.dim[3] : any_channels(make);
    const isn_shape layouts[] = {
        ISN_SHAPE(channels, height, width, depth), ISN_SHAPE(depth, height, width, channels),
        ISN_SHAPE(channels, depth, height, width), ISN_SHAPE(height, width, depth, channels)};
    isn_transpose_conv_attrs attrs = {{window, (int32_t)groups, pick(make, 0, 3)}};
    attrs.conv.clamp = any_clamp(make);
    isn_tensor *filter = weights(make, layouts[attrs.conv.filter_layout], depth * height * width);
    isn_tensor *offsets = bias(make, channels);
    const isn_op op = channels == depth && one_in(make, 3) ? ISN_OP_TRANSPOSE_CONV : ISN_OP_CONV;
    return isn_emit(make->graph, op, &attrs, ISN_TENSORS(x, filter, offsets), new_output(make));
}

static isn_tensor *spatial(maker *make, isn_tensor *x) {
    if (x->shape.rank != 4)
        return isn_emit_unsqueeze(make->graph, x, any_axis(make, x), NULL);
    if (one_in(make, 2))
        return windowed(make, one_in(make, 2) ? pad(make, x) : x);
    x = windowed(make, isn_emit_transpose(make->graph, x, ISN_PERMUTATION(0, 2, 3, 1), NULL));
    return isn_emit_transpose(make->graph, x, ISN_PERMUTATION(0, 3, 1, 2), NULL);
}

/* Splits the elements anew, among axes of which some may have length 1. */
static isn_tensor *reshape(maker *make, isn_tensor *x) {
    if (one_in(make, 4))
        return isn_emit_reshape(make->graph, x,
                                isn_emit_dims(make->graph, earlier(make), 0, INT64_MAX), NULL);
    int64_t dims[ISONN_MAX_RANK] = {1};
    size_t rank = 1;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int64_t factor = x->shape.dim[axis] % 2 == 0 && one_in(make, 2) ? 2 : 1;
        dims[rank - 1] *= factor;
        if (rank < 5 && !one_in(make, 3))
            dims[rank++] = 1;
        dims[rank - 1] *= x->shape.dim[axis] / factor;
    }
    const int free_axis = pick(make, 0, (int)rank);
    dims[free_axis] = -1;
    return isn_emit_reshape(make->graph, x, isn_emit_integers(make->graph, dims, rank), NULL);
}

static isn_tensor *along_axis(maker *make, isn_tensor *x) {
    isn_graph *graph = make->graph;
    const int axis = any_axis(make, x);
    isn_tensor *axes = ISN_EMIT_INTEGERS(graph, axis), *parts[2];
    const isn_reduce_attrs reduce = {one_in(make, 2)};
    const isn_resize_attrs resize = {pick(make, 0, 1), .axis_count = 1, .axes = {axis}};
    switch (pick(make, 0, 10)) {
    case 0: return isn_emit_concat(graph, ISN_TENSORS(x, earlier(make)), axis, NULL);
    case 1: return isn_emit_slice(graph, x, axis, pick(make, 0, 1), INT64_MAX, NULL);
    case 2: return APPLY(graph, MEAN, &reduce, x, axes);
    case 3: return APPLY(graph, REDUCE_MAX, &reduce, x, one_in(make, 4) ? NULL : axes);
    case 4: return APPLY(graph, SOFTMAX, (&(isn_softmax_attrs){axis, 1}), x);
    case 5: return isn_emit_squeeze(graph, x, axis, NULL);
    case 6: return isn_emit_gather(graph, x, isn_emit_scalar(graph, ISONN_INT32, -1), axis, NULL);
    case 7: return isn_emit_gather(graph, x, ISN_EMIT_INTEGERS(graph, -1, 0, 0), axis, NULL);
    case 8: return APPLY(graph, RESIZE, &resize, x, ISN_EMIT_INTEGERS(graph, 5));
    case 9:
        return APPLY(
            graph, TILE, NULL, x,
            isn_emit_integers(graph, (int64_t[]){1, 2, 1, 1, 3, 1, 1, 1}, (size_t)x->shape.rank));
    default:
        parts[0] = isn_emit_tensor_like(graph, x);
        parts[1] = isn_emit_tensor_like(graph, x);
        isn_graph_add_node(graph, ISN_OP_SPLIT, &(isn_join_attrs){axis}, &x, 1, parts, 2);
        return parts[pick(make, 0, 1)];
    }
}

static isn_tensor *product(maker *make, isn_tensor *x) {
    const isn_matmul_attrs attrs = {.transpose_b = one_in(make, 2)};
    const int64_t depth = x->shape.rank ? isn_tensor_dim(x, -1) : 1;
    if (one_in(make, 3)) {
        const isn_fully_connected_attrs dense = {.keep_rank = one_in(make, 2),
                                                 .clamp = any_clamp(make)};
        const int64_t channels = any_channels(make);
        isn_tensor *matrix = weights(make, ISN_SHAPE(channels, depth), depth),
                   *offsets = bias(make, channels);
        return isn_emit(make->graph, ISN_OP_FULLY_CONNECTED, &dense,
                        ISN_TENSORS(x, matrix, offsets), new_output(make));
    }
    isn_tensor *b = one_in(make, 2)     ? earlier(make)
                    : attrs.transpose_b ? constant(make, ISN_SHAPE(1, 3, depth))
                                        : constant(make, ISN_SHAPE(depth, 2));
    return isn_emit(make->graph, ISN_OP_MATMUL, &attrs, ISN_TENSORS(x, b), new_output(make));
}

static isn_tensor *through_floats(maker *make, isn_tensor *x) {
    if (make->type == ISONN_FLOAT32)
        return binary(make, x);
    make->graph->rounding = ISONN_ROUND_DOUBLE;
    x = APPLY(make->graph, DEQUANTIZE, NULL, x);
    x = one_in(make, 2) ? APPLY(make->graph, SIN, NULL, x) : transpose(make, x);
    return isn_emit(make->graph, ISN_OP_QUANTIZE, NULL, &x, 1,
                    scaled(make, isn_graph_add_tensor(make->graph, make->type)));
}

/* A step that inference refuses is left out. */
static void add_step(maker *make) {
    static isn_tensor *(*const steps[])(maker *, isn_tensor *) = {
        transpose, transpose, transpose, unary,      unary,      binary,  binary,        spatial,
        spatial,   pad,       reshape,   along_axis, along_axis, product, through_floats};
    isn_tensor *x = one_in(make, 5) ? earlier(make) : make->made[make->count - 1];
    make->graph->rounding = one_in(make, 2) ? ISONN_ROUND_DOUBLE : ISONN_ROUND_NEAREST_EVEN;
    /* Large graphs look more like networks, whose neighbours back ends fuse. */
    const bool is_layer = make->is_large && x->shape.rank == 4 && !one_in(make, 3);
    isn_tensor *y = is_layer ? (one_in(make, 3) ? binary : windowed)(make, x)
                             : steps[pick(make, 0, ISN_COUNT_OF(steps) - 1)](make, x);
    if (make->graph->status == ISONN_OK &&
        isn_tensor_elements(y) <= (make->is_large ? MAX_LARGE_ELEMENTS : MAX_SMALL_ELEMENTS) &&
        isn_tensor_elements(y) > 0)
        make->made[make->count++] = y;
    make->graph->status = ISONN_OK;
}

void make_random_graph(isn_graph *graph, uint64_t seed, bool is_large) {
    maker *make = &(maker){graph, {seed}, .is_large = is_large};
    isn_shape shape = {4};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dim[axis] = pick(make, 1, 4);
    if (is_large)
        shape = ISN_SHAPE(1 + one_in(make, 4), pick(make, 5, 20), pick(make, 5, 20),
                          any_channels(make));
    make->type = one_in(make, 2) ? ISONN_FLOAT32 : one_in(make, 4) ? ISONN_UINT8 : ISONN_INT8;
    while (make->count < 2)
        make->made[make->count++] = scaled(make, open_input(make->graph, make->type, shape, 0));
    for (int steps = pick(make, 2, MAX_STEPS); steps > 0; steps--)
        add_step(make);
    for (int i = 2; i < make->count; i++)
        if (!make->made[i]->uses || one_in(make, 12))
            isn_graph_add_output(make->graph, make->made[i]);
    for (int axis = 0; axis < shape.rank; axis++)
        if (one_in(make, 5))
            make->made[0]->shape.dim[axis] = make->made[1]->shape.dim[axis] = ISONN_UNKNOWN;
}
