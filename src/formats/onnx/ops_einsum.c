/* Einsum, as diagonals, sums and one matrix product for each operand after the first. */
#include "formats/onnx/layers.h"
#include "formats/onnx/operators.h"

#include <string.h>

/* An ellipsis stands for the last of the labels below FIRST_LETTER. Letters follow in ASCII order.
 */
enum {
    FIRST_LETTER = ISONN_MAX_RANK,
    LETTERS = 26,
    LABEL_COUNT = FIRST_LETTER + 2 * LETTERS
};

typedef uint64_t label_set;

typedef struct operand {
    isn_tensor *tensor;
    int rank;
    int labels[ISONN_MAX_RANK];
} operand;

static label_set bit(int label) {
    return UINT64_C(1) << label;
}

static label_set labels_of(const operand *x) {
    label_set set = 0;
    for (int i = 0; i < x->rank; i++)
        set |= bit(x->labels[i]);
    return set;
}

static int axis_of(const operand *x, int label) {
    int axis = 0;
    while (axis < x->rank && x->labels[axis] != label)
        axis++;
    return axis;
}

static isonn_status append(operand *x, int label) {
    ISN_REQUIRE_SUPPORTED(x->rank < ISONN_MAX_RANK,
                          "the equation needs a rank past the limit of %d", ISONN_MAX_RANK);
    x->labels[x->rank++] = label;
    return ISONN_OK;
}

/* Appends those labels of `source` that are in `set`. */
static isonn_status append_all(operand *x, const operand *source, label_set set) {
    for (int i = 0; i < source->rank; i++)
        if (set & bit(source->labels[i]))
            ISN_TRY(append(x, source->labels[i]));
    return ISONN_OK;
}

/* Takes one term off the text. An ellipsis stands for `ellipsis_rank` axes or, if that is unknown,
 * for those of the tensor that have no letter. */
static isonn_status parse_term(const char **text, int ellipsis_rank, operand *term) {
    const char *start = *text, *end = start + strcspn(start, ",-");
    const char *ellipsis = memchr(start, '.', (size_t)(end - start));
    if (ellipsis && ellipsis_rank == ISONN_UNKNOWN)
        ellipsis_rank = (int)ISN_MAX(term->tensor->shape.rank - (end - start - 3), 0);
    for (const char *next = start; next < end; next++) {
        if (next == ellipsis && strncmp(next, "...", 3) == 0) {
            for (int label = FIRST_LETTER - ellipsis_rank; label < FIRST_LETTER; label++)
                ISN_TRY(append(term, label));
            next += 2;
            continue;
        }
        const bool is_upper = *next >= 'A' && *next <= 'Z';
        ISN_REQUIRE_VALID(is_upper || (*next >= 'a' && *next <= 'z'),
                          "the equation has a stray character");
        ISN_TRY(append(term, FIRST_LETTER + (is_upper ? *next - 'A' : LETTERS + *next - 'a')));
    }
    *text = end;
    return ISONN_OK;
}

static isonn_status parse_result(const char *text, const size_t uses[LABEL_COUNT],
                                 operand *result) {
    if (!*text) {
        for (int label = 0; label < LABEL_COUNT; label++)
            if (uses[label] == 1 || (uses[label] && label < FIRST_LETTER))
                ISN_TRY(append(result, label));
        return ISONN_OK;
    }
    ISN_REQUIRE_VALID(strncmp(text, "->", 2) == 0, "the equation has more terms than inputs");
    int ellipsis_rank = 0;
    for (int label = 0; label < FIRST_LETTER; label++)
        ellipsis_rank += uses[label] > 0;
    text += 2;
    ISN_TRY(parse_term(&text, ellipsis_rank, result));
    ISN_REQUIRE_VALID(!*text, "the equation has a stray character");
    for (int i = 0; i < result->rank; i++)
        ISN_REQUIRE_VALID(uses[result->labels[i]] && axis_of(result, result->labels[i]) == i,
                          "the equation's result has a label that is new or repeated");
    return ISONN_OK;
}

static isonn_status parse(isn_onnx_call *call, isn_bytes equation, operand *terms,
                          operand *result) {
    char *compact = isn_region_array(&call->region, equation.size + 1, 1);
    if (!compact)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0, length = 0; i < equation.size; i++)
        if (equation.data[i] != ' ')
            compact[length++] = (char)equation.data[i];
    const char *text = compact;
    size_t uses[LABEL_COUNT] = {0};
    for (size_t i = 0; i < call->input_count; i++) {
        ISN_REQUIRE_VALID(call->inputs[i], "input %zu is missing", i);
        ISN_REQUIRE_VALID(i == 0 || *text++ == ',', "the equation has fewer terms than inputs");
        operand *term = &terms[i];
        term->tensor = call->inputs[i];
        int rank;
        ISN_TRY(isn_onnx_rank(call, term->tensor, "each input", &rank));
        ISN_TRY(parse_term(&text, ISONN_UNKNOWN, term));
        ISN_REQUIRE_VALID(term->rank == rank, "input %zu has rank %d, but %d labels", i, rank,
                          term->rank);
        for (int axis = 0; axis < rank; axis++)
            uses[term->labels[axis]]++;
    }
    return parse_result(text, uses, result);
}

/* Gives x the order of `target`, which has the same labels, none repeated. */
static isn_tensor *arranged(isn_graph *graph, const operand *x, const operand *target) {
    isn_permutation permutation = {.rank = x->rank};
    bool moves = false;
    for (int i = 0; i < x->rank; i++) {
        permutation.axis[i] = axis_of(x, target->labels[i]);
        moves |= permutation.axis[i] != i;
    }
    return moves ? isn_emit_transpose(graph, x->tensor, permutation, NULL) : x->tensor;
}

static void drop_axis(operand *x, int axis) {
    for (x->rank--; axis < x->rank; axis++)
        x->labels[axis] = x->labels[axis + 1];
}

/* With the two axes side by side and merged, every (length + 1)th value lies on the diagonal. */
static void take_diagonal(isn_graph *graph, operand *x, int first, int second) {
    isn_tensor *y = isn_onnx_move_axis(graph, x->tensor, x->rank, second, first + 1);
    isn_tensor *length = isn_emit_dim(graph, y, first);
    isn_tensor *before = isn_emit_dims(graph, y, 0, first);
    isn_tensor *after = isn_emit_dims(graph, y, first + 2, INT64_MAX);
    isn_tensor *area = isn_onnx_multiply(graph, length, length);
    y = isn_emit_reshape(graph, y, ISN_ONNX_JOIN(graph, before, area, after), NULL);
    x->tensor = isn_onnx_slice(graph, y, first, ISN_EMIT_INTEGERS(graph, 0), area,
                               isn_onnx_with(graph, ISN_OP_ADD, length, 1));
    drop_axis(x, second);
}

/* Leaves each label once, and sums over those that are not `needed`. */
static void simplify(isn_graph *graph, operand *x, label_set needed) {
    for (int axis = x->rank - 1; axis >= 0; axis--) {
        const int first = axis_of(x, x->labels[axis]);
        if (first < axis) {
            take_diagonal(graph, x, first, axis);
        } else if (!(needed & bit(x->labels[axis]))) {
            x->tensor = isn_onnx_reduce(graph, ISN_OP_SUM, x->tensor,
                                        ISN_EMIT_INTEGERS(graph, axis), false);
            drop_axis(x, axis);
        }
    }
}

/* x as [shared..., kept, summed], where the last two each merge several axes. `order` gives the
 * order of the shared and the summed labels. *kept_dims are the dimensions that were merged. */
static isonn_status as_matrices(isn_graph *graph, const operand *x, const operand *order,
                                label_set shared, label_set summed, isn_tensor **matrices,
                                isn_tensor **kept_dims) {
    operand target = {0};
    ISN_TRY(append_all(&target, order, shared));
    const int kept_start = target.rank;
    ISN_TRY(append_all(&target, x, ~(shared | summed)));
    const int summed_start = target.rank;
    ISN_TRY(append_all(&target, order, summed));
    isn_tensor *y = arranged(graph, x, &target);
    *kept_dims = isn_emit_dims(graph, y, kept_start, summed_start);
    isn_tensor *batch = isn_emit_dims(graph, y, 0, kept_start);
    isn_tensor *rows = isn_onnx_extent(graph, y, kept_start, summed_start);
    isn_tensor *depth = isn_onnx_extent(graph, y, summed_start, INT64_MAX);
    *matrices = isn_emit_reshape(graph, y, ISN_ONNX_JOIN(graph, batch, rows, depth), NULL);
    return graph->status;
}

/* Multiplies `b` into `a`, summing over their common labels that are not `needed`. */
static isonn_status contract(isn_graph *graph, operand *a, const operand *b, label_set needed) {
    const label_set common = labels_of(a) & labels_of(b);
    const label_set shared = common & needed, summed = common & ~needed;
    isn_onnx_product product = {.transpose_b = true};
    isn_tensor *rows, *columns;
    ISN_TRY(as_matrices(graph, a, a, shared, summed, &product.a, &rows));
    ISN_TRY(as_matrices(graph, b, a, shared, summed, &product.b, &columns));
    operand result = {0};
    ISN_TRY(append_all(&result, a, shared));
    isn_tensor *y = isn_onnx_matmul(graph, product);
    isn_tensor *batch = isn_emit_dims(graph, y, 0, result.rank);
    result.tensor = isn_emit_reshape(graph, y, ISN_ONNX_JOIN(graph, batch, rows, columns), NULL);
    ISN_TRY(append_all(&result, a, ~common));
    ISN_TRY(append_all(&result, b, ~common));
    *a = result;
    return graph->status;
}

static isonn_status import_einsum(isn_onnx_call *call) {
    const isn_bytes equation = isn_onnx_required(call, "equation", ISN_ONNX_STRING)->bytes;
    isn_graph *graph = call->graph;
    ISN_TRY(graph->status);
    const size_t count = call->input_count;
    operand *terms = ISN_REGION_NEW(&call->region, operand, count), result = {0};
    label_set *later = ISN_REGION_NEW(&call->region, label_set, count);
    if (!terms || !later)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(parse(call, equation, terms, &result));
    later[count - 1] = labels_of(&result);
    for (size_t i = count - 1; i > 0; i--)
        later[i - 1] = later[i] | labels_of(&terms[i]);
    simplify(graph, &terms[0], later[0]);
    for (size_t i = 1; i < count; i++) {
        simplify(graph, &terms[i], later[i] | labels_of(&terms[0]));
        ISN_TRY(contract(graph, &terms[0], &terms[i], later[i]));
    }
    return isn_onnx_return(call, arranged(graph, &terms[0], &result));
}

const isn_onnx_operator isn_onnx_einsum_operators[] = {
    {"Einsum", import_einsum, 1, ISN_ANY_COUNT, .flags = ISN_ONNX_WIDENS}, {0}};
