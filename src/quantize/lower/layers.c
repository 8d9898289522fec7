/* Products, normalizations and reductions. */
#include "base/checked.h"
#include "ir/ops/attention.h"
#include "ir/ops/convert.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalize.h"
#include "ir/ops/reduce.h"
#include "passes/permute.h"
#include "quantize/lower/lower.h"

#include <float.h>

#define BUILTIN_L2_EPSILON 1e-6F
#define HIDDEN_SCORE (-1e30)
/* The int16 matrix product sums in 48 bits. */
#define LONGEST_DOT_PRODUCT 65536

static int resolved(int axis, const isn_tensor *x) {
    return axis < 0 ? axis + x->shape.rank : axis;
}

isn_tensor *isn_product_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    isn_tensor *x = node->inputs[0], *weights = node->inputs[1];
    if (node->op == ISN_OP_MATMUL) {
        /* The reference kernel misplaces matrices with adj_x and a broadcast right side. */
        isn_matmul_attrs attrs = *(const isn_matmul_attrs *)node->attrs;
        if (!attrs.transpose_a)
            return NULL;
        attrs.transpose_a = false;
        return isn_again(node, &attrs,
                         ISN_TENSORS(isn_swapped(graph, x, x->shape.rank - 2), weights));
    }
    isn_fully_connected_attrs attrs = *(const isn_fully_connected_attrs *)node->attrs;
    /* The quantizer needs the place of a bias, to correct in. */
    if (!attrs.weights_transposed)
        return node->input_count < 3 ? isn_again(node, &attrs, ISN_TENSORS(x, weights, NULL))
                                     : NULL;
    attrs.weights_transposed = false;
    isn_tensor *rows = isn_emit_tensor_like(graph, weights);
    rows->name = weights->name;
    rows->quant.axis = 0;
    isn_emit_transpose(graph, weights, ISN_PERMUTATION(1, 0), rows);
    return isn_again(node, &attrs, ISN_TENSORS(x, rows, isn_node_input(node, 2)));
}

isn_tensor *isn_softmax_rule(isn_lowering *self, isn_node *node) {
    isn_softmax_attrs attrs = *(const isn_softmax_attrs *)node->attrs;
    isn_tensor *x = node->inputs[0];
    const int axis = resolved(attrs.axis, x);
    if (axis == x->shape.rank - 1) {
        ((isn_softmax_attrs *)node->attrs)->axis = -1; /* which holds at any rank */
        return NULL;
    }
    attrs.axis = -1;
    x = isn_swapped(self->graph, x, axis);
    return isn_swapped(self->graph, isn_again(node, &attrs, &x, 1), axis);
}

static isn_tensor *mean_over(isn_graph *graph, isn_tensor *x, isn_tensor *axes) {
    return isn_emit(graph, ISN_OP_MEAN, &(isn_reduce_attrs){true}, ISN_TENSORS(x, axes), NULL);
}

/* Beside one outlier, most squares round to 0 in 16 bits. The product of a row with itself sums
 * them exactly, so that is what a norm over the last axis is quantized as. */
static isn_tensor *mean_square(const isn_lowering *self, isn_tensor *x, isn_tensor *axes) {
    isn_graph *graph = self->graph;
    if (graph->status != ISONN_OK)
        return x;
    isn_shape shape = x->shape;
    const int64_t length = isn_tensor_dim(x, -1);
    if (self->target == ISONN_FLOAT32 || isn_tensor_elements(x) == 0 ||
        length > LONGEST_DOT_PRODUCT ||
        isn_load_integer(axes->type, axes->data, 0) != shape.rank - 1)
        return mean_over(graph, isn_binary(graph, ISN_OP_MUL, x, x), axes);
    isn_tensor *rows = isn_reshaped(graph, x, ISN_SHAPE(-1, 1, length));
    isn_tensor *sums = isn_emit(graph, ISN_OP_MATMUL, &(isn_matmul_attrs){.transpose_b = true},
                                ISN_TENSORS(rows, rows), NULL);
    shape.dim[shape.rank - 1] = 1;
    return isn_with_scalar(graph, ISN_OP_MUL, isn_reshaped(graph, sums, shape),
                           1.0 / (double)length);
}

static isn_tensor *normalized(const isn_lowering *self, isn_node *node, isn_tensor *x,
                              isn_tensor *axes, float epsilon, isn_tensor *scale,
                              isn_tensor *bias) {
    isn_graph *graph = node->graph;
    isn_tensor *mean = node->op == ISN_OP_RMS_NORM ? NULL : mean_over(graph, x, axes);
    if (mean)
        x = isn_binary(graph, ISN_OP_SUB, x, mean);
    isn_tensor *variance = isn_with_scalar(graph, ISN_OP_ADD, mean_square(self, x, axes), epsilon);
    isn_tensor *inverse = isn_unary(graph, ISN_OP_RSQRT, variance);
    x = isn_binary(graph, ISN_OP_MUL, x, inverse);
    if (scale)
        x = isn_binary(graph, ISN_OP_MUL, x, scale);
    if (bias)
        x = isn_binary(graph, ISN_OP_ADD, x, bias);
    for (size_t i = 1; mean && i < node->output_count; i++)
        isn_set_result(node, i, i == 1 ? mean : inverse);
    return x;
}

static isn_tensor *lower_instance_norm(const isn_lowering *self, isn_node *node) {
    isn_graph *graph = node->graph;
    const isn_instance_norm_attrs *attrs = node->attrs;
    const isn_shape shape = node->inputs[0]->shape;
    const int64_t channels = shape.dim[shape.rank - 1],
                  groups = attrs->groups ? attrs->groups : channels;
    if (groups == 0)
        return NULL;
    isn_tensor *affine[2];
    for (size_t i = 0; i < 2; i++) {
        isn_tensor *given = isn_node_input(node, 1 + i);
        const int64_t count = given ? (int64_t)isn_tensor_elements(given) : 0;
        affine[i] =
            count > 1 ? isn_reshaped(graph, given, ISN_SHAPE(groups, count / groups)) : given;
    }
    const isn_shape grouped = ISN_SHAPE(shape.dim[0], isn_shape_product(&shape, 1, shape.rank - 1),
                                        groups, channels / groups);
    isn_tensor *x = isn_reshaped(graph, node->inputs[0], grouped);
    x = normalized(self, node, x, ISN_EMIT_INTEGERS(graph, 1, 3), attrs->epsilon, affine[0],
                   affine[1]);
    return isn_reshaped(graph, x, shape);
}

/* The builtin's int8 result has a fixed scale, which is too coarse for a long vector. */
static isn_tensor *lower_l2_norm(const isn_lowering *self, const isn_node *node) {
    isn_graph *graph = self->graph;
    const isn_norm_attrs *attrs = node->attrs;
    isn_tensor *x = node->inputs[0];
    const int axis = resolved(attrs->axis, x);
    if (self->target == ISONN_FLOAT32 && axis == x->shape.rank - 1 && x->shape.rank <= 4 &&
        attrs->epsilon == BUILTIN_L2_EPSILON)
        return NULL;
    const double count = (double)x->shape.dim[axis];
    isn_tensor *square = mean_square(self, x, ISN_EMIT_INTEGERS(graph, axis));
    square = isn_with_scalar(graph, ISN_OP_MUL, square, count);
    square = isn_clamped(graph, square, fmaxf(attrs->epsilon * attrs->epsilon, FLT_MIN), INFINITY);
    return isn_binary(graph, ISN_OP_MUL, x, isn_unary(graph, ISN_OP_RSQRT, square));
}

isn_tensor *isn_norm_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    isn_tensor *x = node->inputs[0], *y;
    if (x->type != ISONN_FLOAT32)
        return NULL;
    const size_t first = graph->node_id_limit;
    if (node->op == ISN_OP_INSTANCE_NORM || node->op == ISN_OP_L2_NORM) {
        y = node->op == ISN_OP_L2_NORM ? lower_l2_norm(self, node)
                                       : lower_instance_norm(self, node);
    } else {
        static const int64_t all[ISONN_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
        const isn_norm_attrs *attrs = node->attrs;
        const int axis = resolved(attrs->axis, x);
        y = normalized(self, node, x,
                       isn_emit_integers(graph, all + axis, (size_t)(x->shape.rank - axis)),
                       attrs->epsilon, isn_node_input(node, 1), isn_node_input(node, 2));
    }
    isn_add_marks(self, first, graph->node_id_limit, ISN_MARK_16_BITS);
    return y;
}

/* The reference kernel leaves out the window's last channel, so this sums shifted squares. */
isn_tensor *isn_local_response_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    const isn_local_response_attrs *attrs = node->attrs;
    isn_tensor *x = node->inputs[0];
    const int axis = x->shape.rank - 1;
    const int64_t depth = x->shape.dim[axis];
    const int64_t before = ISN_MIN(attrs->before, depth), after = ISN_MIN(attrs->after, depth);
    int64_t amounts[2 * ISONN_MAX_RANK] = {0};
    amounts[2 * (size_t)axis] = before;
    amounts[2 * (size_t)axis + 1] = after;
    isn_tensor *squares = isn_padded(graph, isn_binary(graph, ISN_OP_MUL, x, x), amounts, NULL);
    isn_tensor *sum = isn_emit_slice(graph, squares, axis, 0, depth, NULL);
    for (int64_t first = 1; first <= before + after; first++)
        sum = isn_binary(graph, ISN_OP_ADD, sum,
                         isn_emit_slice(graph, squares, axis, first, first + depth, NULL));
    sum = isn_with_scalar(graph, ISN_OP_MUL, sum, attrs->alpha);
    sum = isn_unary(graph, ISN_OP_LOG, isn_with_scalar(graph, ISN_OP_ADD, sum, attrs->bias));
    sum = isn_unary(graph, ISN_OP_EXP, isn_with_scalar(graph, ISN_OP_MUL, sum, -attrs->beta));
    return isn_binary(graph, ISN_OP_MUL, x, sum);
}

/* Which keys each query sees; NULL if all. */
static isn_tensor *visible_keys(const isn_node *node, const isn_attention_geometry *sizes) {
    isn_graph *graph = node->graph;
    isn_tensor *visible = isn_node_input(node, 3);
    if (visible && visible->type != ISONN_BOOL)
        visible = isn_with_scalar(graph, ISN_OP_GREATER, visible, -INFINITY);
    if (!((const isn_attention_attrs *)node->attrs)->causal)
        return visible;
    void *data;
    isn_tensor *earlier = isn_emit_blank_constant(
        graph, ISONN_BOOL, ISN_SHAPE((int64_t)sizes->queries, (int64_t)sizes->keys), &data);
    for (size_t i = 0; data && i < sizes->queries * sizes->keys; i++)
        ((bool *)data)[i] = i % sizes->keys <= i / sizes->keys;
    return visible ? isn_binary(graph, ISN_OP_AND, visible, earlier) : earlier;
}

/* The heads that share keys are taken as one, with that many more queries. */
isn_tensor *isn_attention_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    const isn_attention_geometry sizes = isn_attention_geometry_of(node);
    const isn_permutation order = ((const isn_attention_attrs *)node->attrs)->sequence_first
                                      ? ISN_PERMUTATION(0, 2, 1, 3)
                                      : isn_permutation_identity(4);
    const int64_t batch = (int64_t)sizes.batch, heads = (int64_t)sizes.heads;
    const int64_t queries = (int64_t)sizes.queries, keys = (int64_t)sizes.keys;
    const int64_t key_heads = (int64_t)sizes.key_heads;
    isn_tensor *q = isn_emit_permuted(graph, node->inputs[0], order),
               *mask = isn_node_input(node, 3);
    q = isn_reshaped(graph, q,
                     ISN_SHAPE(node->inputs[0]->shape.dim[0], key_heads, -1, (int64_t)sizes.depth));
    isn_tensor *k = isn_emit_permuted(graph, node->inputs[1], order);
    isn_tensor *scores = isn_emit(graph, ISN_OP_MATMUL, &(isn_matmul_attrs){.transpose_b = true},
                                  ISN_TENSORS(q, k), NULL);
    scores = isn_reshaped(graph, scores, ISN_SHAPE(-1, heads, queries, keys));
    scores = isn_with_scalar(graph, ISN_OP_MUL, scores, sizes.scale);
    if (mask && mask->type != ISONN_BOOL)
        scores = isn_binary(graph, ISN_OP_ADD, scores, mask);
    isn_tensor *visible = visible_keys(node, &sizes);
    if (visible)
        scores = isn_chosen(graph, visible, scores, isn_scalar_like(graph, scores, HIDDEN_SCORE));
    isn_tensor *shares = isn_unary(graph, ISN_OP_SOFTMAX, scores);
    if (mask)
        shares = isn_chosen(graph, visible, shares, isn_scalar_like(graph, shares, 0));
    shares = isn_reshaped(graph, shares,
                          ISN_SHAPE(-1, key_heads, heads / ISN_MAX(key_heads, 1) * queries, keys));
    isn_tensor *y =
        isn_binary(graph, ISN_OP_MATMUL, shares, isn_emit_permuted(graph, node->inputs[2], order));
    y = isn_reshaped(graph, y, ISN_SHAPE(batch, heads, queries, (int64_t)sizes.value_depth));
    return isn_emit_permuted(graph, y, order);
}

static isn_tensor *lower_top_k(isn_node *node) {
    isn_graph *graph = node->graph;
    const isn_top_k_attrs *attrs = node->attrs;
    isn_tensor *x = node->inputs[0];
    const int axis = resolved(attrs->axis, x);
    const isonn_type index_type = node->outputs[1]->type;
    const bool smallest = attrs->smallest;
    if (smallest ? x->type != ISONN_FLOAT32
                 : axis == x->shape.rank - 1 && index_type == ISONN_INT32)
        return NULL;
    x = isn_swapped(graph, smallest ? isn_unary(graph, ISN_OP_NEG, x) : x, axis);
    isn_tensor *best[] = {isn_emit_tensor_like(graph, node->outputs[0]),
                          isn_graph_add_tensor(graph, ISONN_INT32)};
    isn_graph_add_node(graph, ISN_OP_TOP_K, NULL, ISN_TENSORS(x, node->inputs[1]), best, 2);
    isn_tensor *values =
        isn_swapped(graph, smallest ? isn_unary(graph, ISN_OP_NEG, best[0]) : best[0], axis);
    isn_set_result(node, 1, isn_emit_cast(graph, isn_swapped(graph, best[1], axis), index_type));
    return values;
}

isn_tensor *isn_reduction_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    if (node->op == ISN_OP_TOP_K)
        return lower_top_k(node);
    if (node->op == ISN_OP_SUM) {
        /* The reference kernel reads int8 as uint8, and lets int16 wrap. */
        const size_t count = isn_reduced_count_of(node);
        if (self->target == ISONN_FLOAT32 || count == 0)
            return NULL;
        isn_tensor *mean =
            isn_emit(graph, ISN_OP_MEAN, node->attrs, node->inputs, node->input_count, NULL);
        return isn_with_scalar(graph, ISN_OP_MUL, mean, (double)count);
    }
    isn_arg_attrs attrs = *(const isn_arg_attrs *)node->attrs;
    if (!attrs.keep_dims)
        return NULL;
    attrs.keep_dims = false;
    return isn_reshaped(graph, isn_again(node, &attrs, node->inputs, 2), node->outputs[0]->shape);
}

/* x moved along the axis, with `fill` coming in behind. */
static isn_tensor *shifted(isn_graph *graph, isn_tensor *x, int axis, int64_t distance,
                           double fill) {
    int64_t amounts[2 * ISONN_MAX_RANK] = {0};
    amounts[2 * (size_t)axis] = distance;
    amounts[2 * (size_t)axis + 1] = -distance;
    return isn_padded(graph, x, amounts, isn_scalar_like(graph, x, fill));
}

/* The reference kernels lack CUMSUM. Each round doubles how far back the sums reach. */
isn_tensor *isn_cumsum_rule(isn_lowering *self, isn_node *node) {
    const isn_cumsum_attrs *attrs = node->attrs;
    if (!node->inputs[1]->data)
        return NULL;
    isn_tensor *x = node->inputs[0];
    const int axis =
        resolved((int)isn_load_integer(node->inputs[1]->type, node->inputs[1]->data, 0), x);
    const int64_t length = x->shape.dim[axis], direction = attrs->reverse ? -1 : 1;
    const double neutral = attrs->product ? 1 : 0;
    if (attrs->exclusive && length > 0)
        x = shifted(self->graph, x, axis, direction, neutral);
    for (int64_t reach = 1; reach < length; reach *= 2)
        x = isn_binary(self->graph, attrs->product ? ISN_OP_MUL : ISN_OP_ADD, x,
                       shifted(self->graph, x, axis, direction * reach, neutral));
    return x;
}
