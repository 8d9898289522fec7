/* Moves transposes toward the outputs until they cancel. A channels-first network, whose spatial
 * operators each arrive between two, then pays for them only at its ends. */
#include "base/checked.h"
#include "ir/ops/matmul.h"
#include "passes/permute.h"

/* A tensor with more readers than this counts as shared, without a look at them. */
#define MAX_READERS 8
/* Paths that part and meet again count their gains twice, so gains are capped. */
#define MAX_GAIN 4

static const isn_node *transpose_before(const isn_tensor *x) {
    const isn_node *node = isn_producer(x, ISN_OP_TRANSPOSE);
    return node && isn_node_keeps_encoding(node) && !x->data ? node : NULL;
}

static int count_long_axes(const isn_tensor *x) {
    int count = 0;
    for (int axis = 0; axis < x->shape.rank; axis++)
        count += x->shape.dim[axis] != 1;
    return count;
}

/* Whether turning an operand around is a cost worth counting: not so for a mask or a scale. */
static bool is_heavy(const isn_tensor *x, const isn_node *node) {
    return !x->data && count_long_axes(x) > 1 &&
           count_long_axes(x) >= count_long_axes(node->outputs[0]);
}

/* What it would bring if a tensor came with a transpose still to be done. */
typedef struct outlook {
    bool may_come_transposed;
    bool is_needed_plain;  /* some reader would have the transpose done after all */
    int cancelled;         /* transposes ahead, less those that other operands would need */
    isn_permutation order; /* of the transposes ahead; rank 0 if the axes change on the way */
} outlook;

/* Transposes saved, or if negative added, beyond the node's outputs. */
static int gain_after(const isn_node *node, const outlook *outlooks) {
    int gain = 0;
    for (size_t i = 0; i < node->output_count; i++) {
        const outlook *own = &outlooks[node->outputs[i]->id];
        gain += own->cancelled - (own->is_needed_plain || node->outputs[i]->is_output);
    }
    return gain;
}

static void look_through(const isn_node *node, outlook *outlooks) {
    const bool is_transpose = node->op == ISN_OP_TRANSPOSE;
    const size_t operands = is_transpose ? 1 : isn_permutable_operands(node);
    isn_permutation order = operands ? outlooks[node->outputs[0]->id].order : (isn_permutation){0};
    int gain = is_transpose ? 1 : gain_after(node, outlooks);
    if (is_transpose) {
        const isn_permutation own = isn_transpose_permutation_of(node);
        order = order.rank == own.rank ? isn_permutation_then(own, order) : own;
    }
    for (size_t i = 0; i < operands && !is_transpose; i++)
        gain -=
            !outlooks[node->inputs[i]->id].may_come_transposed && is_heavy(node->inputs[i], node);
    for (size_t i = 0; i < node->input_count && node->op != ISN_OP_SHAPE; i++) {
        const isn_tensor *x = node->inputs[i];
        outlook *own = x ? &outlooks[x->id] : NULL;
        if (own && (i >= operands || gain < 0)) {
            own->is_needed_plain = true;
        } else if (own) {
            own->cancelled = ISN_MIN(own->cancelled + gain, MAX_GAIN);
            if (node->op != ISN_OP_RESHAPE && x->shape.rank == order.rank)
                own->order = order;
        }
    }
}

static void look_ahead(const isn_graph *graph, outlook *outlooks) {
    ISN_FOR_EACH_NODE(node, graph) {
        bool is_transposed = node->op == ISN_OP_TRANSPOSE;
        for (size_t i = isn_permutable_operands(node); i-- > 0;)
            is_transposed |= outlooks[node->inputs[i]->id].may_come_transposed;
        for (size_t i = 0; i < node->output_count; i++)
            outlooks[node->outputs[i]->id].may_come_transposed = is_transposed;
    }
    for (const isn_node *node = graph->last; node; node = node->previous)
        look_through(node, outlooks);
}

static bool is_read_only_by(const isn_tensor *x, const isn_node *node) {
    int readers = 0;
    ISN_FOR_EACH_USE(use, x)
        if (++readers > MAX_READERS || (use->node != node && use->node->op != ISN_OP_SHAPE))
            return false;
    return !x->is_output;
}

static bool is_single(const isn_tensor *x) {
    return isn_shape_product(&x->shape, 0, x->shape.rank) == 1;
}

/* Whether sinking saves transposes, or costs none and lets the node meet its producer. */
static bool is_worthwhile(const isn_node *node, size_t operands, isn_permutation order,
                          const outlook *outlooks) {
    int removed = 0, added = 0;
    for (size_t i = 0; i < operands; i++) {
        const isn_tensor *x = node->inputs[i];
        const isn_node *transpose = transpose_before(x);
        if (transpose && isn_permutation_equal(isn_transpose_permutation_of(transpose), order))
            removed += is_read_only_by(x, node);
        else
            added += is_heavy(x, node) && !(transpose && is_read_only_by(x, node));
    }
    const int gain = gain_after(node, outlooks) + removed - added;
    return gain > 0 ||
           (gain == 0 && added == 0 && node->op != ISN_OP_TILE && node->op != ISN_OP_RESHAPE);
}

/* An operand as it was before `order`, which broadcasts alike. */
static isn_tensor *undo(isn_graph *graph, isn_tensor *x, isn_permutation order) {
    static const int64_t leading[ISONN_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (is_single(x))
        return x;
    if (x->shape.rank < order.rank) {
        isn_tensor *axes = isn_emit_integers(graph, leading, (size_t)(order.rank - x->shape.rank));
        x = isn_emit(graph, ISN_OP_UNSQUEEZE, NULL, ISN_TENSORS(x, axes), NULL);
    }
    return isn_emit_permuted(graph, x, isn_permutation_inverse(order));
}

/* The first transpose of an operand that is as broad as any other that varies. A small one, such as
 * a mask, must not turn the large one around. */
static const isn_node *leading_transpose(const isn_node *node, size_t operands) {
    const isn_node *best = NULL;
    int most_axes = -1;
    for (size_t i = 0; i < operands; i++) {
        const isn_tensor *x = node->inputs[i];
        const int axes = count_long_axes(x);
        if (!x->data && (axes > most_axes || (axes == most_axes && !best))) {
            best = transpose_before(x);
            most_axes = axes;
        }
    }
    return best;
}

/* A channel shuffle merges axes that only its own transpose brings together. That one then stays,
 * and takes in the transpose that lies ahead, whose inverse goes on to cancel it. */
static void fetch_through_reshape(isn_node *node, isn_permutation ahead) {
    isn_graph *graph = node->graph;
    isn_tensor *x = node->inputs[0];
    const isn_shape *shape = &node->outputs[0]->shape;
    isn_shape unused, turned = *shape;
    isn_permutation order;
    if (ahead.rank <= 0 || !is_read_only_by(x, node) || !isn_node_keeps_encoding(node) ||
        !isn_commute_reshape(shape, &x->shape, isn_permutation_inverse(ahead), &unused, &order))
        return;
    for (int axis = 0; axis < ahead.rank; axis++)
        turned.dim[axis] = shape->dim[ahead.axis[axis]];
    x = isn_emit_permuted(graph, x, isn_permutation_inverse(order));
    x = isn_emit_reshape(graph, x, isn_emit_integers(graph, turned.dim, (size_t)turned.rank), NULL);
    isn_replace_output(node, 0, isn_emit_permuted(graph, x, isn_permutation_inverse(ahead)));
}

static void sink_through(isn_node *node, const outlook *outlooks) {
    isn_graph *graph = node->graph;
    const size_t operands = isn_permutable_operands(node);
    const isn_node *transpose = leading_transpose(node, operands);
    if (!transpose)
        return;
    const isn_permutation order = isn_transpose_permutation_of(transpose);
    const isn_origin origin = transpose->origin;
    isn_permuted_node permuted;
    if (!is_worthwhile(node, operands, order, outlooks) ||
        !isn_permute_node(node, order, &permuted)) {
        if (node->op == ISN_OP_RESHAPE)
            fetch_through_reshape(node, outlooks[node->outputs[0]->id].order);
        return;
    }
    for (size_t i = 0; i < operands; i++)
        permuted.inputs[i] = undo(graph, node->inputs[i], order);
    const isn_node *sunk = isn_try_node(graph, node->op, permuted.attrs, permuted.inputs,
                                        permuted.input_count, node->outputs, node->output_count);
    if (!sunk)
        return;
    graph->origin = origin;
    /* The node goes, and loses its inputs, with the last output that is needed. */
    for (size_t i = 0; i < node->output_count && node->inputs[0]; i++)
        isn_replace_output(node, i, isn_emit_permuted(graph, sunk->outputs[i], permuted.result));
}

static void absorb_into_product(isn_node *node) {
    isn_matmul_attrs *attrs = node->attrs;
    for (size_t i = 0; i < 2 && attrs->input_quantization == ISN_INPUT_STAYS_FLOAT; i++) {
        const isn_node *transpose = transpose_before(node->inputs[i]);
        if (!transpose || !isn_permutation_equal(isn_transpose_permutation_of(transpose),
                                                 isn_permutation_swap(node->inputs[i]->shape.rank)))
            continue;
        int32_t *is_swapped = i == 0 ? &attrs->transpose_a : &attrs->transpose_b;
        *is_swapped = !*is_swapped;
        isn_change_input(node, i, transpose->inputs[0]);
    }
}

static void measure_earlier(isn_node *node, const isn_node *transpose) {
    isn_graph *graph = node->graph;
    isn_tensor *shape = isn_emit(graph, ISN_OP_SHAPE, NULL, transpose->inputs, 1,
                                 isn_emit_tensor_like(graph, node->outputs[0]));
    const isn_permutation order = isn_transpose_permutation_of(transpose);
    isn_replace_output(node, 0, isn_emit_permuted_list(graph, shape, order, NULL));
}

static void merge(isn_node *node) {
    const isn_permutation order = isn_transpose_permutation_of(node);
    if (isn_node_keeps_encoding(node) &&
        (transpose_before(node->inputs[0]) ||
         isn_permutation_equal(order, isn_permutation_identity(order.rank))))
        isn_replace_output(node, 0, isn_emit_permuted(node->graph, node->inputs[0], order));
}

static void sink(isn_node *node, void *context) {
    if (node->op == ISN_OP_TRANSPOSE)
        merge(node);
    else if (node->op == ISN_OP_MATMUL)
        absorb_into_product(node);
    else if (node->op == ISN_OP_SHAPE && transpose_before(node->inputs[0]))
        measure_earlier(node, node->inputs[0]->producer);
    else
        sink_through(node, context);
}

isonn_status isn_sink_transposes(isn_graph *graph) {
    const isonn_allocator *allocator = graph->region.allocator;
    outlook *outlooks = isn_allocate_zeroed(allocator, graph->tensor_count, sizeof *outlooks);
    if (!outlooks)
        return ISONN_ERROR_MEMORY;
    look_ahead(graph, outlooks);
    const isonn_status status = isn_rewrite_graph(graph, sink, outlooks);
    isn_release(allocator, outlooks);
    return status;
}
