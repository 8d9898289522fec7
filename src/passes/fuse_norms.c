/* Recognises layer and RMS normalization over the last axes, as PyTorch and Keras spell them, and
 * then takes in the constant scale and bias that follow. */
#include "ir/list.h"
#include "ir/ops/normalize.h"
#include "ir/ops/reduce.h"
#include "passes/rewrite.h"

static isn_node *unclamped(const isn_tensor *tensor, isn_op op) {
    isn_node *node = isn_producer(tensor, op);
    return node && !isn_node_clamps(node) ? node : NULL;
}

/* If `mean` averages over the last axes and keeps them: its input, and the first of those axes. */
static isn_tensor *averaged(const isn_tensor *mean, int *first_axis) {
    const isn_node *node = isn_producer(mean, ISN_OP_MEAN);
    if (!node || !((const isn_reduce_attrs *)node->attrs)->keep_dims)
        return NULL;
    const int rank = mean->shape.rank;
    isn_list axes;
    if (isn_list_read(isn_node_input(node, 1), "", rank, &axes) != ISONN_OK || !axes.is_complete ||
        axes.count == 0 || isn_list_resolve_axes(&axes, rank) != ISONN_OK)
        return NULL;
    *first_axis = rank - axes.count;
    for (int i = 0; i < axes.count; i++)
        if (axes.value[i] < *first_axis)
            return NULL;
    return node->inputs[0];
}

static bool is_mean_of(const isn_tensor *mean, const isn_tensor *x, int axis) {
    int own_axis = -1;
    return averaged(mean, &own_axis) == x && own_axis == axis;
}

static bool is_scalar(const isn_tensor *tensor, double wanted) {
    return tensor->data && isn_tensor_elements(tensor) == 1 && tensor->type != ISONN_COMPLEX64 &&
           isn_load_real(tensor->type, tensor->data, 0) == wanted;
}

static isn_tensor *squared(const isn_node *node) {
    const bool is_square =
        node->op == ISN_OP_SQUARE || (node->op == ISN_OP_POW && is_scalar(node->inputs[1], 2)) ||
        (node->op == ISN_OP_MUL && node->inputs[0] == node->inputs[1] && !isn_node_clamps(node));
    return is_square ? node->inputs[0] : NULL;
}

/* The x of x - mean(x), or NULL. */
static isn_tensor *uncentered(const isn_node *difference, int axis) {
    return difference && is_mean_of(difference->inputs[1], difference->inputs[0], axis)
               ? difference->inputs[0]
               : NULL;
}

/* sqrt(mean(value^2) + epsilon), where value is x, or x - mean(x) if `is_centered`. */
typedef struct deviation {
    isn_tensor *x;
    bool is_centered;
    isn_norm_attrs attrs;
} deviation;

static bool match_root(const isn_node *root, deviation *found) {
    const isn_node *sum = root ? unclamped(root->inputs[0], ISN_OP_ADD) : NULL;
    const size_t side = sum && sum->inputs[0]->data;
    double epsilon;
    int axis;
    if (!sum || !isn_scalar_value(sum->inputs[1 - side], &epsilon) || !(epsilon >= 0))
        return false;
    const isn_tensor *squares = averaged(sum->inputs[side], &axis);
    if (!squares || !squares->producer)
        return false;
    isn_tensor *value = squared(squares->producer);
    isn_tensor *x = uncentered(value ? unclamped(value, ISN_OP_SUB)
                                     : isn_producer(squares, ISN_OP_SQUARED_DIFFERENCE),
                               axis);
    *found = (deviation){x ? x : value, x != NULL, {axis, (float)epsilon}};
    return found->x != NULL;
}

static bool match_inverse(const isn_tensor *factor, deviation *found) {
    const isn_node *quotient = unclamped(factor, ISN_OP_DIV);
    if (quotient && is_scalar(quotient->inputs[0], 1))
        return match_root(isn_producer(quotient->inputs[1], ISN_OP_SQRT), found);
    return match_root(isn_producer(factor, ISN_OP_RSQRT), found);
}

static void replace_by_norm(isn_node *node, const deviation *found, isn_tensor *scale,
                            isn_tensor *bias) {
    isn_try_replace(node, found->is_centered ? ISN_OP_LAYER_NORM : ISN_OP_RMS_NORM, &found->attrs,
                    ISN_TENSORS(found->x, scale, bias));
}

/* value / deviation, or value * (1 / deviation). */
static bool fuse_quotient(isn_node *node, size_t side) {
    isn_tensor *value = node->inputs[side];
    const isn_tensor *other = node->inputs[1 - side];
    deviation found;
    if (!(node->op == ISN_OP_DIV ? side == 0 && match_root(isn_producer(other, ISN_OP_SQRT), &found)
                                 : node->op == ISN_OP_MUL && match_inverse(other, &found)))
        return false;
    if (found.is_centered)
        value = uncentered(unclamped(value, ISN_OP_SUB), found.attrs.axis);
    if (value != found.x)
        return false;
    replace_by_norm(node, &found, NULL, NULL);
    return true;
}

/* Whether a constant has a value for each position of the axes from `axis` on. */
static bool spans_axes(const isn_tensor *constant, const isn_tensor *x, int axis) {
    const int count = x->shape.rank - axis;
    if (!constant->data || constant->shape.rank < count || constant->shape.rank > x->shape.rank)
        return false;
    for (int back = 1; back <= constant->shape.rank; back++)
        if (isn_tensor_dim(constant, -back) != (back <= count ? isn_tensor_dim(x, -back) : 1))
            return false;
    return true;
}

static isn_tensor *other_operand(const isn_node *node, const isn_tensor *known) {
    return node->inputs[0] == known   ? node->inputs[1]
           : node->inputs[1] == known ? node->inputs[0]
                                      : NULL;
}

/* Keras: x * factor + (bias - mean * factor), where factor = scale / deviation. */
static bool fuse_distributed(isn_node *node, size_t side) {
    const isn_node *scaled = unclamped(node->inputs[side], ISN_OP_MUL);
    const isn_node *offset = unclamped(node->inputs[1 - side], ISN_OP_SUB);
    const isn_node *scaled_mean = offset ? unclamped(offset->inputs[1], ISN_OP_MUL) : NULL;
    if (node->op != ISN_OP_ADD || !scaled || !scaled_mean)
        return false;
    const isn_tensor *factor =
        scaled->inputs[other_operand(scaled_mean, scaled->inputs[1]) != NULL];
    const isn_tensor *mean = other_operand(scaled_mean, factor), *inverse = factor;
    const isn_node *product = unclamped(factor, ISN_OP_MUL);
    isn_tensor *scale = product ? product->inputs[!product->inputs[0]->data] : NULL;
    if (product)
        inverse = other_operand(product, scale);
    deviation found;
    if (!mean || !match_inverse(inverse, &found) || !found.is_centered)
        return false;
    const int axis = found.attrs.axis;
    if (other_operand(scaled, factor) != found.x || !is_mean_of(mean, found.x, axis) ||
        !spans_axes(offset->inputs[0], found.x, axis) ||
        (scale && !spans_axes(scale, found.x, axis)))
        return false;
    replace_by_norm(node, &found, scale, offset->inputs[0]);
    return true;
}

static bool absorb_constant(isn_node *node, size_t side) {
    const isn_node *norm = isn_private_producer(node->inputs[side], ISN_OP_LAYER_NORM);
    norm = norm ? norm : isn_private_producer(node->inputs[side], ISN_OP_RMS_NORM);
    if (!norm || norm->output_count != 1 || isn_node_input(norm, 2))
        return false;
    isn_tensor *x = norm->inputs[0], *scale = isn_node_input(norm, 1);
    isn_tensor *constant = node->inputs[1 - side];
    const int axis = ((const isn_norm_attrs *)norm->attrs)->axis;
    const bool is_bias = node->op == ISN_OP_ADD;
    if (!(is_bias || (node->op == ISN_OP_MUL && !scale)) ||
        !spans_axes(constant, x, isn_shape_axis(&x->shape, axis)))
        return false;
    node->graph->origin = norm->origin;
    isn_try_replace(node, norm->op, norm->attrs,
                    ISN_TENSORS(x, is_bias ? scale : constant, is_bias ? constant : NULL));
    return true;
}

static void fuse(isn_node *node, void *context) {
    (void)context;
    if ((node->op != ISN_OP_ADD && node->op != ISN_OP_MUL && node->op != ISN_OP_DIV) ||
        node->outputs[0]->type != ISONN_FLOAT32 || isn_node_clamps(node))
        return;
    for (size_t side = 0; side < 2; side++)
        if (fuse_quotient(node, side) || fuse_distributed(node, side) ||
            absorb_constant(node, side))
            return;
}

isonn_status isn_fuse_norms(isn_graph *graph) {
    return isn_rewrite_graph(graph, fuse, NULL);
}
