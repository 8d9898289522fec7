#include "ir/infer.h"

#include "base/error.h"
#include "ir/module.h"

#include <inttypes.h>
#include <string.h>

static isonn_status check_choices(const isn_node *node) {
    for (const isn_attr_field *field = node->def->attrs->fields; field->name; field++) {
        int32_t choice_count = 0;
        while (field->choices && field->choices[choice_count])
            choice_count++;
        const int32_t *values = (const void *)((const char *)node->attrs + field->offset);
        for (size_t i = 0; field->choices && i < field->count; i++)
            ISN_REQUIRE_VALID(values[i] >= 0 && values[i] < choice_count,
                              "%s has the unknown value %" PRId32, field->name, values[i]);
    }
    return ISONN_OK;
}

static void reset_outputs(isn_node *node) {
    if (node->def->default_types)
        node->def->default_types(node);
    for (size_t i = 0; i < node->output_count; i++) {
        isn_tensor *output = node->outputs[i];
        output->shape = isn_shape_unknown(ISONN_UNKNOWN);
        output->data = NULL;
        if (output->type == ISONN_TYPE_NONE && isn_node_input(node, 0)) {
            output->type = node->inputs[0]->type;
            output->quant = node->inputs[0]->quant;
        }
    }
}

static bool input_ranks_are_known(const isn_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->shape.rank == ISONN_UNKNOWN)
            return false;
    return true;
}

bool isn_node_is_static(const isn_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !isn_shape_is_static(&node->inputs[i]->shape))
            return false;
    for (size_t i = 0; i < node->output_count; i++)
        if (!isn_shape_is_static(&node->outputs[i]->shape))
            return false;
    return true;
}

bool isn_node_can_be_evaluated(const isn_node *node) {
    if (node->def->flags & ISN_OP_HAS_EFFECTS)
        return false;
    for (size_t i = 0; i < node->input_count && !(node->def->flags & ISN_OP_READS_SHAPES); i++)
        if (node->inputs[i] && !node->inputs[i]->data)
            return false;
    return isn_node_is_static(node);
}

/* Misaligned weights are copied for the length of the call. */
static isonn_status evaluate_aligned(const isn_node *node, const void **inputs, void **outputs) {
    isn_region copies = {.allocator = node->graph->region.allocator};
    isonn_status status = ISONN_OK;
    for (size_t i = 0; i < node->input_count && status == ISONN_OK; i++) {
        const isn_tensor *input = node->inputs[i];
        if (!input || isn_tensor_is_aligned(input) || node->def->flags & ISN_OP_READS_SHAPES)
            continue;
        inputs[i] = isn_region_copy(&copies, input->data, isn_tensor_bytes(input));
        status = inputs[i] ? ISONN_OK : ISONN_ERROR_MEMORY;
    }
    if (status == ISONN_OK)
        status = node->graph->module->evaluate(node, inputs, outputs);
    isn_region_clear(&copies);
    return status;
}

isonn_status isn_node_evaluate(isn_node *node) {
    isn_region *region = &node->graph->region;
    const void **inputs = ISN_REGION_NEW(region, const void *, node->input_count);
    void **outputs = ISN_REGION_NEW(region, void *, node->output_count);
    if (!inputs || !outputs)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = node->inputs[i] ? node->inputs[i]->data : NULL;
    if (node->def->flags & ISN_OP_IS_VIEW) {
        node->outputs[0]->data = inputs[0];
        return ISONN_OK;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        outputs[i] = isn_region_array(region, isn_tensor_bytes(node->outputs[i]), 1);
        if (!outputs[i])
            return ISONN_ERROR_MEMORY;
    }
    ISN_TRY(evaluate_aligned(node, inputs, outputs));
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i]->data = outputs[i];
    return ISONN_OK;
}

static bool outputs_are_small(const isn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (isn_tensor_elements(node->outputs[i]) > ISN_SMALL_TENSOR_ELEMENTS)
            return false;
    return true;
}

isonn_status isn_infer_node(isn_node *node) {
    reset_outputs(node);
    if (node->def->attrs)
        ISN_TRY(check_choices(node));
    if (input_ranks_are_known(node) || node->def->flags & ISN_OP_INFERS_ANY_RANK)
        ISN_TRY(node->def->infer(node));
    for (size_t i = 0; i < node->output_count; i++)
        ISN_TRY(isn_tensor_check(node->outputs[i]));
    if (!isn_node_can_be_evaluated(node) || !outputs_are_small(node))
        return ISONN_OK;
    /* Bad data is an error only if the node runs, and it may lie in a branch that never does. */
    const isonn_status status = isn_node_evaluate(node);
    return status == ISONN_ERROR_DATA ? ISONN_OK : status;
}

static bool has_value(const isn_tensor *tensor, const bool *is_written) {
    return tensor->producer ? is_written[tensor->id] : tensor->is_input || tensor->data;
}

static isonn_status infer_in_order(isn_node *node, bool *is_written) {
    for (size_t i = 0; i < node->input_count; i++)
        ISN_REQUIRE_VALID(!node->inputs[i] || has_value(node->inputs[i], is_written),
                          "input %zu (\"%s\") is read before anything writes it", i,
                          node->inputs[i]->name);
    for (size_t i = 0; i < node->output_count; i++)
        is_written[node->outputs[i]->id] = true;
    return isn_infer_node(node);
}

static isonn_status infer_graph(isn_graph *graph, bool *is_written) {
    for (size_t i = 0; i < graph->input_count; i++)
        ISN_TRY(isn_tensor_check(graph->inputs[i]));
    ISN_FOR_EACH_NODE(node, graph) {
        const isonn_status status = infer_in_order(node, is_written);
        if (status != ISONN_OK)
            return isn_fail_at_node(status, node);
    }
    for (size_t i = 0; i < graph->output_count; i++)
        ISN_REQUIRE_VALID(has_value(graph->outputs[i], is_written),
                          "nothing writes output %zu (\"%s\")", i, graph->outputs[i]->name);
    return ISONN_OK;
}

isonn_status isn_infer_graph(isn_graph *graph) {
    ISN_TRY(graph->status);
    const isonn_allocator *allocator = graph->region.allocator;
    bool *is_written = isn_allocate_zeroed(allocator, graph->tensor_count, sizeof *is_written);
    if (!is_written)
        return ISONN_ERROR_MEMORY;
    const isonn_status status = infer_graph(graph, is_written);
    isn_release(allocator, is_written);
    return status;
}
