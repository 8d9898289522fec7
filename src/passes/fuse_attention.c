/* Recognises MATMUL(SOFTMAX(MATMUL(q, k) * scale + mask), v) in float32, with the scale on any of
 * its factors, and takes in the transposes that put the heads first. */
#include "ir/ops/attention.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalize.h"
#include "passes/permute.h"

#define MAX_WRAPPERS 6
/* Adding this much to a score gives exactly this much, so it may as well replace the score. */
#define ABSORBING_SCORE (-1e30)

static const isn_permutation heads_first = {4, {0, 2, 1, 3}};

/* The tensor `source`, transposed by `order`. */
typedef struct operand {
    isn_tensor *source;
    isn_permutation order;
} operand;

/* If x is a product or quotient with a scalar: its other operand, and the factor in *scale. */
static isn_tensor *unscaled(const isn_tensor *x, double *scale) {
    const isn_node *node = isn_private_producer(x, ISN_OP_MUL);
    node = node ? node : isn_private_producer(x, ISN_OP_DIV);
    const size_t side = node && node->op == ISN_OP_MUL && node->inputs[0]->data;
    double factor;
    if (!node || isn_node_clamps(node) || !isn_scalar_value(node->inputs[1 - side], &factor) ||
        node->inputs[side]->shape.rank != x->shape.rank)
        return NULL;
    *scale *= node->op == ISN_OP_MUL ? factor : 1 / factor;
    return node->inputs[side];
}

/* If x is a stack of matrices that was flattened, transposed and restored: the stack. */
static isn_tensor *unswapped(const isn_tensor *x) {
    const isn_node *restore = isn_private_producer(x, ISN_OP_RESHAPE);
    const isn_node *swap =
        restore ? isn_private_producer(restore->inputs[0], ISN_OP_TRANSPOSE) : NULL;
    const isn_node *flatten = swap ? isn_private_producer(swap->inputs[0], ISN_OP_RESHAPE) : NULL;
    if (!flatten || !isn_shape_is_static(&x->shape) ||
        !isn_permutation_equal(isn_transpose_permutation_of(swap), isn_permutation_swap(3)))
        return NULL;
    const isn_tensor *stack = flatten->inputs[0], *flat = flatten->outputs[0];
    isn_shape swapped = x->shape;
    swapped.dim[swapped.rank - 2] = isn_tensor_dim(x, -1);
    swapped.dim[swapped.rank - 1] = isn_tensor_dim(x, -2);
    return isn_shape_equal(&stack->shape, &swapped) &&
                   isn_tensor_dim(flat, -1) == isn_tensor_dim(stack, -1) &&
                   isn_tensor_dim(flat, -2) == isn_tensor_dim(stack, -2)
               ? flatten->inputs[0]
               : NULL;
}

/* Looks behind transposes and, unless `scale` is NULL, scalar factors. */
static operand unwrap(isn_tensor *x, bool is_swapped, double *scale) {
    const int rank = x->shape.rank;
    operand found = {x, is_swapped ? isn_permutation_swap(rank) : isn_permutation_identity(rank)};
    for (int i = 0; i < MAX_WRAPPERS; i++) {
        const isn_node *transpose = isn_private_producer(found.source, ISN_OP_TRANSPOSE);
        isn_tensor *inner = transpose ? transpose->inputs[0] : unswapped(found.source);
        if (inner)
            found.order = isn_permutation_then(transpose ? isn_transpose_permutation_of(transpose)
                                                         : isn_permutation_swap(rank),
                                               found.order);
        else if (scale)
            inner = unscaled(found.source, scale);
        found.source = inner ? inner : found.source;
    }
    return found;
}

/* Looks behind PyTorch's guard, which makes zeros of the NaNs of a wholly hidden row. */
static const isn_node *softmax_before(const isn_tensor *weights) {
    const isn_node *guard = isn_private_producer(weights, ISN_OP_SELECT);
    if (!guard)
        return isn_private_producer(weights, ISN_OP_SOFTMAX);
    const isn_node *test = isn_private_producer(guard->inputs[0], ISN_OP_NOT_EQUAL);
    const isn_tensor *raw = guard->inputs[2];
    double zero;
    return test && test->inputs[0] == raw && test->inputs[1] == raw && !raw->is_output &&
                   isn_scalar_value(guard->inputs[1], &zero) && zero == 0
               ? isn_producer(raw, ISN_OP_SOFTMAX)
               : NULL;
}

typedef struct scores {
    const isn_node *product;
    double scale;
    const isn_node *masking; /* an ADD or a SELECT, or NULL */
    size_t side;             /* its input that has the scores */
} scores;

static bool match_product(const isn_tensor *x, scores *found) {
    found->scale = 1;
    for (int i = 0; i < MAX_WRAPPERS; i++) {
        const isn_tensor *inner = unscaled(x, &found->scale);
        x = inner ? inner : x;
    }
    found->product = isn_private_producer(x, ISN_OP_MATMUL);
    return found->product != NULL;
}

static bool match_scores(const isn_tensor *x, scores *found) {
    const isn_node *sum = isn_private_producer(x, ISN_OP_ADD);
    const isn_node *choice = isn_private_producer(x, ISN_OP_SELECT);
    found->masking = sum ? sum : choice;
    if (!found->masking)
        return match_product(x, found);
    for (size_t i = 0; i < 2; i++) {
        double hidden;
        found->side = sum ? i : i + 1;
        if ((sum ? !isn_node_clamps(sum)
                 : isn_scalar_value(choice->inputs[2 - i], &hidden) && hidden <= ABSORBING_SCORE) &&
            match_product(found->masking->inputs[found->side], found))
            return true;
    }
    return false;
}

static isn_tensor *emit_mask(isn_graph *graph, const scores *found) {
    const isn_node *node = found->masking;
    if (!node || node->op == ISN_OP_ADD)
        return node ? node->inputs[1 - found->side] : NULL;
    isn_tensor *inputs[] = {node->inputs[0], node->inputs[1], node->inputs[2]};
    inputs[found->side] = isn_emit_scalar(graph, ISONN_FLOAT32, 0);
    return isn_emit(graph, ISN_OP_SELECT, NULL, inputs, 3, NULL);
}

static bool is_plain_product(const isn_node *node, int rank) {
    for (size_t i = 0; i < 2; i++)
        if (node->inputs[i]->type != ISONN_FLOAT32 || node->inputs[i]->shape.rank != rank)
            return false;
    return true;
}

/* ATTENTION broadcasts its batch, and the keys' heads. Open heads are taken to be the queries'. */
static bool heads_agree(const isn_node *first, const isn_node *second) {
    const int64_t heads = isn_tensor_dim(first->inputs[0], -3);
    return isn_tensor_dim(first->inputs[1], -3) == isn_tensor_dim(second->inputs[1], -3) &&
           (heads != 1 || isn_tensor_dim(second->outputs[0], -3) == 1);
}

/* Whether the operand is cut from a transposed tensor, as when q, k and v come packed. */
static bool is_cut_from_transpose(const isn_tensor *x) {
    for (int i = 0; i < MAX_WRAPPERS && x->producer; i++) {
        const isn_op op = x->producer->op;
        if (op != ISN_OP_SPLIT && op != ISN_OP_SLICE && op != ISN_OP_GATHER && op != ISN_OP_SQUEEZE)
            return op == ISN_OP_TRANSPOSE;
        x = x->producer->inputs[0];
    }
    return false;
}

/* Any transposes that this takes are ones that a later pass can cancel. */
static bool prefers_sequence_first(const isn_node *node, const operand parts[3]) {
    const isn_node *next = isn_tensor_sole_user(node->outputs[0]);
    bool is_packed = next && next->op == ISN_OP_TRANSPOSE &&
                     isn_permutation_equal(isn_transpose_permutation_of(next), heads_first);
    for (size_t i = 0; i < 3; i++) {
        if (isn_permutation_equal(parts[i].order, heads_first))
            return true;
        is_packed &= is_cut_from_transpose(parts[i].source);
    }
    return is_packed;
}

static void emit_attention(isn_node *node, const scores *found, const operand parts[3]) {
    isn_graph *graph = node->graph;
    const bool is_stack = parts[0].order.rank == 3;
    const bool swaps = prefers_sequence_first(node, parts);
    const isn_attention_attrs attrs = {.scale = (float)found->scale, .sequence_first = swaps};
    isn_tensor *inputs[4] = {[3] = emit_mask(graph, found)};
    for (size_t i = 0; i < 3; i++) {
        const isn_permutation order = parts[i].order;
        inputs[i] = isn_emit_permuted(graph, parts[i].source,
                                      swaps ? isn_permutation_then(order, heads_first) : order);
        inputs[i] = is_stack ? isn_emit_unsqueeze(graph, inputs[i], 0, NULL) : inputs[i];
    }
    const isn_node *fused =
        isn_try_node(graph, ISN_OP_ATTENTION, &attrs, inputs, 4, node->outputs, 1);
    if (!fused)
        return;
    isn_tensor *y = fused->outputs[0];
    y = swaps ? isn_emit_transpose(graph, y, heads_first, NULL) : y;
    isn_replace_output(node, 0, is_stack ? isn_emit_squeeze(graph, y, 0, NULL) : y);
}

static void fuse(isn_node *node, void *context) {
    (void)context;
    const int rank = node->outputs[0]->shape.rank;
    if (node->op != ISN_OP_MATMUL || rank < 3 || rank > 4 || !is_plain_product(node, rank))
        return;
    const isn_matmul_attrs *second = node->attrs;
    const isn_node *softmax = softmax_before(node->inputs[0]);
    const isn_softmax_attrs *normalization = softmax ? softmax->attrs : NULL;
    scores found;
    if (!softmax || second->transpose_a || normalization->beta != 1 ||
        (normalization->axis != -1 && normalization->axis != rank - 1) ||
        !match_scores(softmax->inputs[0], &found) || !is_plain_product(found.product, rank) ||
        !heads_agree(found.product, node))
        return;
    const isn_matmul_attrs *first = found.product->attrs;
    operand parts[3];
    parts[0] = unwrap(found.product->inputs[0], first->transpose_a, &found.scale);
    parts[1] = unwrap(found.product->inputs[1], !first->transpose_b, &found.scale);
    parts[2] = unwrap(node->inputs[1], second->transpose_b, NULL);
    node->graph->origin = softmax->origin;
    if (isnormal((float)found.scale))
        emit_attention(node, &found, parts);
}

isonn_status isn_fuse_attention(isn_graph *graph) {
    return isn_rewrite_graph(graph, fuse, NULL);
}
