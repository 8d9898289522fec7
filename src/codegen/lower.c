#include "codegen/lower.h"

#include "ir/infer.h"
#include "ir/ops/control.h"

#include <string.h>

/* Room for the closing line, and for the names that callers put in front. */
#define LISTED_BYTES (ISN_MESSAGE_CAPACITY - 768)

typedef isonn_status lowering(isn_unit *unit);

static const struct {
    isn_op first, last;
    lowering *lower;
} lowerings[] = {
    {ISN_OP_CONV, ISN_OP_TRANSPOSE_CONV, isn_lower_conv},
    {ISN_OP_FULLY_CONNECTED, ISN_OP_FULLY_CONNECTED, isn_lower_fully_connected},
    {ISN_OP_MATMUL, ISN_OP_MATMUL, isn_lower_matmul},
    {ISN_OP_AVERAGE_POOL, ISN_OP_L2_POOL, isn_lower_pool},
    {ISN_OP_SOFTMAX, ISN_OP_LOG_SOFTMAX, isn_lower_softmax},
    {ISN_OP_LAYER_NORM, ISN_OP_RMS_NORM, isn_lower_norm},
    {ISN_OP_INSTANCE_NORM, ISN_OP_INSTANCE_NORM, isn_lower_instance_norm},
    {ISN_OP_L2_NORM, ISN_OP_L2_NORM, isn_lower_norm},
    {ISN_OP_RESIZE, ISN_OP_RESIZE, isn_lower_resize},
    {ISN_OP_ABS, ISN_OP_NOT, isn_lower_unary},
    {ISN_OP_LOOKUP, ISN_OP_LOOKUP, isn_lower_lookup},
    {ISN_OP_ADD, ISN_OP_GREATER_EQUAL, isn_lower_binary},
    {ISN_OP_SELECT, ISN_OP_SELECT, isn_lower_select},
    {ISN_OP_CAST, ISN_OP_CAST, isn_lower_convert},
    {ISN_OP_QUANTIZE, ISN_OP_DEQUANTIZE, isn_lower_convert},
    {ISN_OP_SUM, ISN_OP_CUMSUM, isn_lower_reduce},
    {ISN_OP_TRANSPOSE, ISN_OP_TRANSPOSE, isn_lower_transpose},
    {ISN_OP_CONCAT, ISN_OP_SPLIT, isn_lower_join},
    {ISN_OP_SLICE, ISN_OP_SLICE, isn_lower_slice},
    {ISN_OP_UPDATE_SLICE, ISN_OP_UPDATE_SLICE, isn_lower_update_slice},
    {ISN_OP_PAD, ISN_OP_PAD, isn_lower_pad},
    {ISN_OP_TILE, ISN_OP_BROADCAST, isn_lower_repeat},
    {ISN_OP_GATHER, ISN_OP_GATHER_ND, isn_lower_gather},
    {ISN_OP_LSTM, ISN_OP_RNN, isn_lower_recurrent},
    {ISN_OP_SVDF, ISN_OP_SVDF, isn_lower_svdf},
    {ISN_OP_FIXED_POINT_POOL, ISN_OP_FIXED_POINT_POOL, isn_lower_pool},
    {ISN_OP_FIXED_POINT_SOFTMAX, ISN_OP_FIXED_POINT_SOFTMAX, isn_lower_softmax2},
    {ISN_OP_FIXED_POINT_RNN, ISN_OP_FIXED_POINT_RNN, isn_lower_cells},
};

typedef struct lowerer {
    isn_unit *unit;
    size_t *positions;        /* by node id */
    size_t *next_assignments; /* by node id: where the variable that it reads is next assigned */
    isn_text problems;
    size_t problem_count, unlisted_count;
} lowerer;

static size_t variable_of(const isn_node *node) {
    return (size_t)((const isn_variable_attrs *)node->attrs)->variable;
}

static isn_place state_of(const isn_unit *unit, const isn_node *node) {
    return (isn_place){ISN_IN_STATE, 0, unit->variable_offsets[variable_of(node)]};
}

/* Readers use the state where it lies, if they are all done before it changes. */
static void lower_read(const lowerer *l, const isn_node *node) {
    const isn_tensor *value = node->outputs[0];
    bool is_borrowed = !value->is_output;
    ISN_FOR_EACH_USE(use, value)
        is_borrowed &= !(use->node->def->flags & ISN_OP_IS_VIEW) &&
                       l->positions[use->node->id] < l->next_assignments[node->id];
    if (is_borrowed)
        l->unit->places[value->id] = state_of(l->unit, node);
    else
        isn_add_plain_copy(l->unit, isn_place_of(l->unit, value), state_of(l->unit, node),
                           isn_tensor_bytes(value));
}

static isonn_status check_tensor(const isn_tensor *tensor) {
    ISN_REQUIRE_SUPPORTED(isn_shape_is_static(&tensor->shape),
                          "its shape %s is not known until the model runs",
                          isn_shape_text(&tensor->shape).text);
    ISN_REQUIRE_SUPPORTED(isn_tensor_bytes(tensor) <= ISN_MICRO_MAX_BYTES,
                          "a tensor of shape %s is past the limit of %d bytes",
                          isn_shape_text(&tensor->shape).text, ISN_MICRO_MAX_BYTES);
    return tensor->data ? ISONN_OK : isn_require_element(tensor);
}

static lowering *lowering_of(isn_op op) {
    for (size_t i = 0; i < ISN_COUNT_OF(lowerings); i++)
        if (op >= lowerings[i].first && op <= lowerings[i].last)
            return lowerings[i].lower;
    return NULL;
}

static isonn_status lower_node(const lowerer *l, const isn_node *node) {
    isn_unit *unit = l->unit;
    lowering *lower = lowering_of(node->op);
    const bool is_view = node->def->flags & ISN_OP_IS_VIEW && node->op != ISN_OP_BITCAST;
    /* Folding leaves only the SHAPE of an open tensor, which has been reported. */
    if (node->op == ISN_OP_SHAPE && l->problem_count > 0)
        return ISONN_OK;
    ISN_REQUIRE_SUPPORTED(node->op != ISN_OP_IF && node->op != ISN_OP_WHILE,
                          "its condition is not known until the model runs");
    ISN_REQUIRE_SUPPORTED(lower || is_view || node->op == ISN_OP_READ_VARIABLE ||
                              node->op == ISN_OP_ASSIGN_VARIABLE,
                          "no microcontroller kernel does %s", node->def->name);
    /* An open shape is reported once, where it arises. */
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !isn_shape_is_static(&node->inputs[i]->shape))
            return ISONN_OK;
    size_t output_bytes = 0;
    for (size_t i = 0; i < node->output_count; i++) {
        ISN_TRY(check_tensor(node->outputs[i]));
        output_bytes += isn_tensor_bytes(node->outputs[i]);
    }
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i])
            ISN_TRY(check_tensor(node->inputs[i]));
        ISN_REQUIRE_SUPPORTED(i >= 32 || !(node->def->shape_inputs >> i & 1) || !node->inputs[i] ||
                                  node->inputs[i]->data,
                              "input %zu must be a constant", i);
    }
    unit->node = node;
    if (node->op == ISN_OP_ASSIGN_VARIABLE)
        isn_add_plain_copy(unit, state_of(unit, node), isn_place_of(unit, node->inputs[0]),
                           isn_tensor_bytes(node->inputs[0]));
    else if (output_bytes == 0)
        return ISONN_OK;
    else if (node->op == ISN_OP_READ_VARIABLE)
        lower_read(l, node);
    else if (is_view)
        unit->places[node->outputs[0]->id] = isn_place_of(unit, node->inputs[0]);
    else if (lower)
        return lower(unit);
    return ISONN_OK;
}

/* Files the current message, if `status` is a refusal. */
static isonn_status note(lowerer *l, isonn_status status) {
    /* A lowering that lacked memory may have gone on to blame the node. */
    if (l->unit->status == ISONN_ERROR_MEMORY)
        return ISN_OUT_OF_MEMORY();
    if (l->unit->status || status != ISONN_ERROR_UNSUPPORTED)
        return l->unit->status ? l->unit->status : status;
    l->problem_count++;
    if (l->unlisted_count || l->problems.size + strlen(isn_error_message()) > LISTED_BYTES)
        l->unlisted_count++;
    else
        isn_text_print(&l->problems, "\n  %s", isn_error_message());
    return l->problems.has_failed ? ISONN_ERROR_MEMORY : ISONN_OK;
}

static isonn_status find_positions(lowerer *l) {
    const isn_graph *graph = l->unit->graph;
    l->positions = isn_unit_memory(l->unit, graph->node_id_limit, sizeof(size_t));
    l->next_assignments = isn_unit_memory(l->unit, graph->node_id_limit, sizeof(size_t));
    size_t *next = isn_unit_memory(l->unit, graph->module->variable_count, sizeof(size_t));
    if (!next)
        return l->unit->status;
    memset(next, 0xff, graph->module->variable_count * sizeof *next);
    size_t position = graph->node_count;
    for (const isn_node *node = graph->last; node; node = node->previous) {
        l->positions[node->id] = --position;
        if (node->op == ISN_OP_ASSIGN_VARIABLE)
            next[variable_of(node)] = position;
        else if (node->op == ISN_OP_READ_VARIABLE)
            l->next_assignments[node->id] = next[variable_of(node)];
    }
    return ISONN_OK;
}

static isonn_status place_input(isn_unit *unit, size_t index) {
    const isn_tensor *input = unit->graph->inputs[index];
    const isonn_status status = check_tensor(input);
    if (status != ISONN_OK)
        return ISN_FAIL_AT(status, "input %zu (\"%s\")", index, isn_name_token(input->name).text);
    unit->inputs[index] = isn_place_of(unit, input);
    if (!unit->status)
        unit->buffers[unit->inputs[index].index].is_input = true;
    return ISONN_OK;
}

static isonn_status place_output(isn_unit *unit, size_t index) {
    const isn_tensor *output = unit->graph->outputs[index];
    const size_t bytes = isn_tensor_bytes(output);
    if (isn_require_element(output) != ISONN_OK)
        return ISN_FAIL_AT(ISONN_ERROR_UNSUPPORTED, "output %zu", index);
    isn_place place = isn_place_of(unit, output);
    unit->node = NULL;
    if (place.space != ISN_IN_ARENA) {
        const isn_place constant = place;
        place = isn_new_buffer(unit, bytes);
        isn_add_plain_copy(unit, place, constant, bytes);
    }
    unit->outputs[index] = place;
    if (!unit->status) {
        unit->buffers[place.index].is_output = true;
        unit->buffers[place.index].is_input |= bytes == 0; /* nothing writes it */
    }
    return ISONN_OK;
}

static isonn_status lower_all(lowerer *l) {
    isn_unit *unit = l->unit;
    const isn_graph *graph = unit->graph;
    unit->places = isn_unit_memory(unit, graph->tensor_count, sizeof(isn_place));
    unit->inputs = isn_unit_memory(unit, graph->input_count, sizeof(isn_place));
    unit->outputs = isn_unit_memory(unit, graph->output_count, sizeof(isn_place));
    ISN_TRY(find_positions(l));
    for (size_t i = 0; i < graph->input_count; i++)
        ISN_TRY(note(l, place_input(unit, i)));
    ISN_FOR_EACH_NODE(node, graph) {
        const isonn_status status = lower_node(l, node);
        ISN_TRY(note(l, status == ISONN_OK ? status : isn_fail_at_node(status, node)));
    }
    for (size_t i = 0; l->problem_count == 0 && i < graph->output_count; i++)
        ISN_TRY(note(l, place_output(unit, i)));
    if (l->unlisted_count)
        isn_text_print(&l->problems, "\n  and %zu more", l->unlisted_count);
    ISN_REQUIRE_SUPPORTED(l->problem_count == 0, "cannot be compiled for a microcontroller:%s",
                          l->problems.data ? l->problems.data : "");
    return ISONN_OK;
}

isonn_status isn_lower_graph(isn_unit *unit) {
    lowerer l = {unit, .problems = {unit->region.allocator}};
    const isonn_status status = lower_all(&l);
    isn_text_clear(&l.problems);
    return status;
}
