/* Sequences: lists that are known when the model loads, or the rows of one tensor. */
#include "formats/onnx/operators.h"
#include "formats/onnx/sequence.h"

enum {
    LONGEST_SEQUENCE = 1 << 16
};

typedef struct sequence {
    isn_tensor handle; /* what scopes hold; it is in no graph */
    size_t count;
    isn_tensor **items;
    const isn_tensor *opened; /* in a loop's body: the unseen part that comes before the items */
    isn_tensor *stack;        /* in place of the items, or the same tensors as they */
} sequence;

static const char sequence_name[] = "a sequence";

bool isn_onnx_is_sequence(const isn_tensor *value) {
    return value->name == sequence_name;
}

/* Makes output 0 a sequence, for the caller to fill. */
static isonn_status create(isn_onnx_call *call, size_t count, isn_tensor ***items) {
    isn_onnx_importer *importer = call->scope->importer;
    ISN_ONNX_SUPPORTED(call, count <= LONGEST_SEQUENCE,
                       "a sequence is past the limit of %d tensors", LONGEST_SEQUENCE);
    ISN_TRY(isn_onnx_expand(importer, count * sizeof(isn_tensor *)));
    ISN_TRY(isn_onnx_stacked_sequence(call, NULL, &call->outputs[0]));
    sequence *made = (sequence *)call->outputs[0];
    made->count = count;
    made->items = *items = ISN_REGION_NEW(&importer->region, isn_tensor *, count);
    return *items ? ISONN_OK : ISONN_ERROR_MEMORY;
}

#define ONLY_APPENDS                                                                               \
    "a sequence that a Loop carries is not supported, unless it starts empty and each step only "  \
    "appends one tensor"

isonn_status isn_onnx_open_sequence(isn_onnx_call *call, const isn_tensor *initial,
                                    isn_tensor **opened) {
    const sequence *start = (const sequence *)initial;
    ISN_REQUIRE_SUPPORTED(start->count == 0 && !start->opened && !start->stack, ONLY_APPENDS);
    ISN_TRY(isn_onnx_stacked_sequence(call, NULL, opened));
    ((sequence *)*opened)->opened = *opened;
    return ISONN_OK;
}

isonn_status isn_onnx_appended(const isn_tensor *opened, const isn_tensor *next, isn_tensor **row) {
    const sequence *grown = (const sequence *)next;
    ISN_REQUIRE_SUPPORTED(
        isn_onnx_is_sequence(next) && grown->opened == opened && grown->count == 1, ONLY_APPENDS);
    *row = grown->items[0];
    return ISONN_OK;
}

static isonn_status rows_of(isn_onnx_importer *importer, isn_tensor *stack, isn_tensor **rows) {
    sequence *made = ISN_REGION_NEW(&importer->region, sequence, 1);
    if (!made)
        return ISONN_ERROR_MEMORY;
    *made = (sequence){{.name = sequence_name, .shape = {.rank = ISONN_UNKNOWN}}, .stack = stack};
    *rows = &made->handle;
    return ISONN_OK;
}

isonn_status isn_onnx_stacked_sequence(isn_onnx_call *call, isn_tensor *stack, isn_tensor **rows) {
    return rows_of(call->scope->importer, stack, rows);
}

isonn_status isn_onnx_capture_sequence(isn_onnx_scope *scope, isn_bytes name,
                                       const isn_tensor *outer) {
    const isn_bytes stack_name = isn_bytes_of("\xff"); /* not text, so no value has it */
    isn_tensor *stack = ((const sequence *)outer)->stack;
    ISN_REQUIRE_SUPPORTED(stack, "a sequence is not supported in a subgraph, unless a Loop has "
                                 "built it or it is a tensor split into parts of 1");
    ISN_TRY(scope->capture(scope->context, stack_name, stack));
    isn_tensor *inner = isn_names_find(&scope->values, stack_name);
    if (inner != &scope->importer->lost)
        ISN_TRY(rows_of(scope->importer, inner, &inner));
    return isn_onnx_bind(scope, name, inner);
}

/* What an operator does with its sequence. */
typedef enum usage {
    READS,
    APPENDS,
    CHANGES
} usage;

static isonn_status first_input(isn_onnx_call *call, usage use, const sequence **input) {
    ISN_ONNX_VALID(call, isn_onnx_is_sequence(call->inputs[0]), "input 0 must be a sequence");
    for (size_t i = 1; i < call->input_count; i++)
        ISN_REQUIRE_VALID(!call->inputs[i] || !isn_onnx_is_sequence(call->inputs[i]),
                          "input %zu must be a tensor", i);
    *input = (const sequence *)call->inputs[0];
    ISN_REQUIRE_SUPPORTED(!(*input)->opened || use == APPENDS, ONLY_APPENDS);
    ISN_REQUIRE_SUPPORTED((*input)->items || !(*input)->stack || use == READS,
                          "changes to a sequence of unknown length are not supported");
    return ISONN_OK;
}

/* The position that an input gives, by default the last of `places`. */
static isonn_status position(isn_onnx_call *call, size_t input, size_t count, size_t places,
                             size_t *place) {
    int64_t value = (int64_t)places - 1;
    if (call->inputs[input])
        ISN_TRY(isn_onnx_constant_integer(call, call->inputs[input], "the position", &value));
    ISN_REQUIRE_VALID(value >= -(int64_t)count && value < (int64_t)places,
                      "position %" PRId64 " is outside a sequence of %zu", value, count);
    *place = (size_t)(value < 0 ? value + (int64_t)count : value);
    return ISONN_OK;
}

static isonn_status import_construct(isn_onnx_call *call) {
    if (call->input_count == 0)
        isn_onnx_type(call, "dtype", ISONN_FLOAT32); /* the tensors to come have types */
    isn_tensor **items;
    ISN_TRY(create(call, call->input_count, &items));
    for (size_t i = 0; i < call->input_count; i++) {
        ISN_REQUIRE_VALID(call->inputs[i], "input %zu is missing", i);
        items[i] = call->inputs[i];
    }
    return ISONN_OK;
}

static isonn_status import_insert(isn_onnx_call *call) {
    const sequence *old;
    isn_tensor **items;
    size_t place;
    ISN_TRY(first_input(call, call->inputs[2] ? CHANGES : APPENDS, &old));
    ISN_TRY(position(call, 2, old->count, old->count + 1, &place));
    ISN_TRY(create(call, old->count + 1, &items));
    ((sequence *)call->outputs[0])->opened = old->opened;
    for (size_t i = 0; i <= old->count; i++)
        items[i] = i == place ? call->inputs[1] : old->items[i - (i > place)];
    return ISONN_OK;
}

static isonn_status import_erase(isn_onnx_call *call) {
    const sequence *old;
    isn_tensor **items;
    size_t place;
    ISN_TRY(first_input(call, CHANGES, &old));
    ISN_TRY(position(call, 1, old->count, old->count, &place));
    ISN_TRY(create(call, old->count - 1, &items));
    for (size_t i = 0; i + 1 < old->count; i++)
        items[i] = old->items[i + (i >= place)];
    return ISONN_OK;
}

static isonn_status import_at(isn_onnx_call *call) {
    const sequence *input;
    size_t place;
    ISN_TRY(first_input(call, READS, &input));
    if (input->stack && !(input->items && call->inputs[1]->data))
        return isn_onnx_return(call, isn_emit_gather(call->graph, input->stack,
                                                     isn_onnx_scalar(call->graph, call->inputs[1]),
                                                     0, NULL));
    ISN_TRY(position(call, 1, input->count, input->count, &place));
    return isn_onnx_return(call, input->items[place]);
}

static isonn_status import_length(isn_onnx_call *call) {
    const sequence *input;
    ISN_TRY(first_input(call, READS, &input));
    if (input->stack && !input->items)
        return isn_onnx_return(
            call, isn_onnx_scalar(call->graph, isn_emit_dim(call->graph, input->stack, 0)));
    return isn_onnx_return(call, isn_emit_scalar(call->graph, ISONN_INT64, (double)input->count));
}

static isonn_status join_rows(isn_onnx_call *call, isn_tensor *stack, int axis, bool adds_axis) {
    isn_graph *graph = call->graph;
    int rank;
    ISN_TRY(isn_onnx_rank(call, stack, "the sequence's tensors", &rank));
    ISN_TRY(isn_resolve_axis(axis, adds_axis ? rank : rank - 1, &axis));
    isn_tensor *y = isn_onnx_move_axis(graph, stack, rank, 0, axis);
    if (adds_axis)
        return isn_onnx_return(call, y);
    isn_tensor *shape = ISN_ONNX_JOIN(graph, isn_emit_dims(graph, y, 0, axis),
                                      isn_onnx_extent(graph, y, axis, axis + 2),
                                      isn_emit_dims(graph, y, axis + 2, INT64_MAX));
    return isn_onnx_return(call, isn_emit_reshape(graph, y, shape, NULL));
}

static isonn_status import_concat(isn_onnx_call *call) {
    isn_onnx_required(call, "axis", ISN_ONNX_INT);
    const int32_t axis = isn_onnx_int(call, "axis", 0);
    const bool stacks = isn_onnx_flag(call, "new_axis", false);
    const sequence *input;
    ISN_TRY(first_input(call, READS, &input));
    if (input->stack && !input->items)
        return join_rows(call, input->stack, axis, stacks);
    isn_tensor **parts = ISN_REGION_NEW(&call->region, isn_tensor *, input->count);
    if (!parts)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < input->count; i++)
        parts[i] =
            stacks ? isn_emit_unsqueeze(call->graph, input->items[i], axis, NULL) : input->items[i];
    return isn_onnx_return(call, isn_emit_concat(call->graph, parts, input->count, axis, NULL));
}

/* x's parts of 1 along an axis, as the rows of one tensor; NULL if its rank would be too high. */
static isn_tensor *stack_of_parts(isn_graph *graph, isn_tensor *x, int axis, bool keeps_axis) {
    if (keeps_axis && x->shape.rank == ISONN_MAX_RANK)
        return NULL;
    isn_tensor *stack = isn_onnx_move_axis(graph, x, x->shape.rank, axis, 0);
    return keeps_axis ? isn_emit_unsqueeze(graph, stack, axis + 1, NULL) : stack;
}

static isonn_status split_evenly(isn_onnx_call *call, int32_t axis, bool keeps_axis) {
    isn_tensor *x = call->inputs[0], **items;
    int64_t size = 1;
    int resolved;
    if (call->inputs[1])
        ISN_TRY(isn_onnx_constant_integer(call, call->inputs[1], "the size of the parts", &size));
    ISN_TRY(isn_onnx_axis(call, axis, &resolved));
    const int64_t length = x->shape.dim[resolved];
    ISN_REQUIRE_VALID(size > 0, "the size of the parts must be positive");
    /* ONNX ignores keepdims beside a size, but PyTorch's unbind and onnxruntime heed it at 1. */
    keeps_axis |= size > 1;
    isn_tensor *stack = size == 1 ? stack_of_parts(call->graph, x, resolved, keeps_axis) : NULL;
    ISN_TRY(call->graph->status);
    if (stack && length == ISONN_UNKNOWN)
        return isn_onnx_stacked_sequence(call, stack, &call->outputs[0]);
    ISN_REQUIRE_SUPPORTED(length != ISONN_UNKNOWN,
                          "the number of parts must be known when the model loads");
    const int64_t count = length / size + (length % size != 0);
    ISN_TRY(create(call, (size_t)count, &items));
    ((sequence *)call->outputs[0])->stack = stack;
    for (int64_t i = 0; i < count; i++)
        items[i] = keeps_axis ? isn_emit_slice(call->graph, x, axis, i * size, (i + 1) * size, NULL)
                              : isn_onnx_pick(call->graph, x, axis, i);
    return call->graph->status;
}

static isonn_status import_split(isn_onnx_call *call) {
    const isn_join_attrs attrs = {isn_onnx_int(call, "axis", 0)};
    const bool keeps_axis = isn_onnx_flag(call, "keepdims", true);
    isn_tensor *sizes = call->inputs[1], **items;
    if (!sizes || sizes->shape.rank == 0)
        return split_evenly(call, attrs.axis, keeps_axis);
    ISN_ONNX_SUPPORTED(call, isn_shape_is_static(&sizes->shape),
                       "the number of parts must be known when the model loads");
    const size_t count = isn_tensor_elements(sizes);
    ISN_TRY(create(call, count, &items));
    for (size_t i = 0; i < count; i++)
        items[i] = isn_graph_add_tensor(call->graph, ISONN_TYPE_NONE);
    isn_graph_add_node(call->graph, ISN_OP_SPLIT, &attrs, call->inputs, 2, items, count);
    return call->graph->status;
}

const isn_onnx_operator isn_onnx_sequence_operators[] = {
    {"ConcatFromSequence", import_concat, 1, 1, .flags = ISN_ONNX_SEES_SEQUENCES},
    {"SequenceAt", import_at, 2, 2, .flags = ISN_ONNX_SEES_SEQUENCES},
    {"SequenceConstruct", import_construct, 1, ISN_ANY_COUNT},
    {"SequenceEmpty", import_construct, 0, 0},
    {"SequenceErase", import_erase, 1, 2, .flags = ISN_ONNX_SEES_SEQUENCES},
    {"SequenceInsert", import_insert, 2, 3, .flags = ISN_ONNX_SEES_SEQUENCES},
    {"SequenceLength", import_length, 1, 1, .flags = ISN_ONNX_SEES_SEQUENCES},
    {"SplitToSequence", import_split, 1, 2},
    {0}};
