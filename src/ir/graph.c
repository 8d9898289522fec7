#include "ir/graph.h"

#include "base/error.h"
#include "base/limits.h"
#include "ir/infer.h"
#include "ir/module.h"

#include <string.h>

static const isn_tensor blank_tensor = {.name = "", .shape = {.rank = ISONN_UNKNOWN}};

isn_graph *isn_graph_create(isn_module *module) {
    isn_graph *graph = isn_allocate_zeroed(module->allocator, 1, sizeof *graph);
    if (graph) {
        graph->module = module;
        graph->name = "";
        graph->region.allocator = module->allocator;
        graph->placeholder = blank_tensor;
    }
    return graph;
}

void isn_graph_destroy(isn_graph *graph) {
    if (!graph)
        return;
    const isonn_allocator *allocator = graph->region.allocator;
    isn_region_clear(&graph->region);
    isn_release(allocator, graph);
}

isonn_status isn_graph_fail(isn_graph *graph, isonn_status status) {
    if (graph->status == ISONN_OK)
        graph->status = status;
    return graph->status;
}

static bool append(isn_graph *graph, isn_tensor ***list, size_t *count, isn_tensor *tensor) {
    if (graph->status != ISONN_OK)
        return false;
    isn_tensor **grown =
        tensor ? isn_region_grow(&graph->region, *list, *count, sizeof(isn_tensor *)) : NULL;
    if (!grown) {
        graph->status = ISONN_ERROR_MEMORY;
        return false;
    }
    grown[(*count)++] = tensor;
    *list = grown;
    return true;
}

isn_tensor *isn_graph_add_tensor(isn_graph *graph, isonn_type type) {
    if (graph->status == ISONN_OK && graph->tensor_count >= ISN_MAX_TENSORS)
        graph->status = ISN_FAIL(ISONN_ERROR_LIMIT, "the graph is past the limit of %d tensors",
                                 ISN_MAX_TENSORS);
    isn_tensor *tensor =
        graph->status == ISONN_OK ? ISN_REGION_NEW(&graph->region, isn_tensor, 1) : NULL;
    if (!append(graph, &graph->tensors, &graph->tensor_count, tensor))
        tensor = &graph->placeholder;
    *tensor = blank_tensor;
    tensor->id = graph->tensor_count ? graph->tensor_count - 1 : 0;
    tensor->type = type;
    return tensor;
}

void isn_graph_add_input(isn_graph *graph, isn_tensor *tensor) {
    if (append(graph, &graph->inputs, &graph->input_count, tensor))
        tensor->is_input = true;
}

void isn_graph_add_output(isn_graph *graph, isn_tensor *tensor) {
    if (append(graph, &graph->outputs, &graph->output_count, tensor))
        tensor->is_output = true;
}

void isn_node_set_input(isn_node *node, size_t index, isn_tensor *tensor) {
    isn_use *use = &node->uses[index];
    if (node->inputs[index]) {
        *(use->previous ? &use->previous->next : &node->inputs[index]->uses) = use->next;
        if (use->next)
            use->next->previous = use->previous;
    }
    node->inputs[index] = tensor;
    if (tensor) {
        *use = (isn_use){.node = node, .next = tensor->uses};
        if (use->next)
            use->next->previous = use;
        tensor->uses = use;
    }
}

/* A node without tensors yet, linked in at the graph's insertion point. */
static isn_node *link_node(isn_graph *graph, const isn_op_def *def, const void *attrs,
                           size_t input_count, size_t output_count) {
    isn_region *region = &graph->region;
    isn_node *node = ISN_REGION_NEW(region, isn_node, 1);
    isn_tensor **tensors = ISN_REGION_NEW(region, isn_tensor *, input_count + output_count);
    isn_use *uses = ISN_REGION_NEW(region, isn_use, input_count);
    void *own_attrs =
        def->attrs ? isn_region_copy(region, attrs ? attrs : def->attrs->defaults, def->attrs->size)
                   : NULL;
    if (!node || !tensors || !uses || (def->attrs && !own_attrs)) {
        graph->status = ISONN_ERROR_MEMORY;
        return NULL;
    }
    isn_node *next = graph->insert_before;
    *node = (isn_node){.op = def->op,
                       .def = def,
                       .id = graph->node_id_limit++,
                       .rounding = graph->rounding,
                       .attrs = own_attrs,
                       .input_count = input_count,
                       .output_count = output_count,
                       .inputs = tensors,
                       .outputs = tensors + input_count,
                       .origin = graph->origin,
                       .graph = graph,
                       .previous = next ? next->previous : graph->last,
                       .next = next,
                       .uses = uses};
    *(node->previous ? &node->previous->next : &graph->first) = node;
    *(next ? &next->previous : &graph->last) = node;
    graph->node_count++;
    return node;
}

static isonn_status check_count(const char *what, size_t count, size_t min, size_t max) {
    ISN_REQUIRE_VALID(count >= min, "has %zu %s, and needs at least %zu", count, what, min);
    ISN_REQUIRE_VALID(count <= max, "has %zu %s, and takes at most %zu", count, what, max);
    return ISONN_OK;
}

static isonn_status check_wiring(const isn_op_def *def, isn_tensor *const *inputs,
                                 size_t input_count, isn_tensor *const *outputs,
                                 size_t output_count) {
    ISN_TRY(check_count("inputs", input_count, def->min_inputs, def->max_inputs));
    ISN_TRY(check_count("outputs", output_count, def->min_outputs, def->max_outputs));
    for (size_t i = 0; i < input_count; i++) {
        const isn_tensor *input = inputs[i];
        const bool is_optional = i >= def->min_inputs && def->max_inputs != ISN_ANY_COUNT;
        ISN_REQUIRE_VALID(input || is_optional, "input %zu is missing", i);
        ISN_REQUIRE_VALID(!input || input->producer || input->data || input->is_input,
                          "input %zu (\"%s\") is read before anything writes it", i, input->name);
    }
    for (size_t i = 0; i < output_count; i++) {
        const isn_tensor *output = outputs[i];
        ISN_REQUIRE_VALID(output, "output %zu is missing", i);
        ISN_REQUIRE_VALID(!output->producer && !output->is_input,
                          "output %zu (\"%s\") already has a value", i, output->name);
    }
    return ISONN_OK;
}

static isonn_status attach_outputs(isn_node *node, isn_tensor *const *outputs) {
    isonn_status status = ISONN_OK;
    for (size_t i = 0; i < node->output_count; i++) {
        if (outputs[i]->producer || (outputs[i]->uses && outputs[i]->uses->node == node))
            status = ISN_FAIL(ISONN_ERROR_MODEL, "output %zu (\"%s\") already has a value", i,
                              outputs[i]->name);
        node->outputs[i] = outputs[i];
        outputs[i]->producer = node;
    }
    return status;
}

static isonn_status add_node(isn_graph *graph, isn_op op, const void *attrs,
                             isn_tensor *const *inputs, size_t input_count,
                             isn_tensor *const *outputs, size_t output_count, isn_node **added) {
    const isn_op_def *def = isn_op_definition(op);
    ISN_REQUIRE_SUPPORTED(def, "operator %d of the IR is not defined", (int)op);
    ISN_REQUIRE(graph->node_count < ISN_MAX_NODES, ISONN_ERROR_LIMIT,
                "the graph is past the limit of %d nodes", ISN_MAX_NODES);
    ISN_TRY(check_wiring(def, inputs, input_count, outputs, output_count));
    isn_node *node = link_node(graph, def, attrs, input_count, output_count);
    if (!node)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < input_count; i++)
        isn_node_set_input(node, i, inputs[i]);
    isonn_status status = attach_outputs(node, outputs);
    if (status == ISONN_OK)
        status = isn_infer_node(node);
    if (status == ISONN_OK)
        *added = node;
    else
        isn_node_remove(node);
    return status;
}

isn_node *isn_graph_add_node(isn_graph *graph, isn_op op, const void *attrs,
                             isn_tensor *const *inputs, size_t input_count,
                             isn_tensor *const *outputs, size_t output_count) {
    isn_node *node = NULL;
    if (graph->status == ISONN_OK)
        graph->status =
            add_node(graph, op, attrs, inputs, input_count, outputs, output_count, &node);
    return node;
}

void isn_graph_build_before(isn_graph *graph, isn_node *node) {
    graph->insert_before = node;
    graph->origin = node->origin;
    graph->rounding = node->rounding;
}

/* The node keeps its `next`, so that a walk of the graph can go on from it. */
void isn_node_remove(isn_node *node) {
    isn_graph *graph = node->graph;
    for (size_t i = 0; i < node->input_count; i++)
        isn_node_set_input(node, i, NULL);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->producer == node)
            node->outputs[i]->producer = NULL;
    if (graph->insert_before == node)
        graph->insert_before = node->next;
    *(node->previous ? &node->previous->next : &graph->first) = node->next;
    *(node->next ? &node->next->previous : &graph->last) = node->previous;
    graph->node_count--;
}

void isn_tensor_redirect_uses(isn_tensor *old, isn_tensor *replacement) {
    while (old != replacement && old->uses) {
        isn_node *node = old->uses->node;
        isn_node_set_input(node, (size_t)(old->uses - node->uses), replacement);
    }
}

static void clone_node(isn_graph *clone, const isn_node *node) {
    isn_node *copy =
        link_node(clone, node->def, node->attrs, node->input_count, node->output_count);
    if (!copy)
        return;
    copy->id = node->id;
    copy->origin = node->origin;
    copy->rounding = node->rounding;
    for (size_t i = 0; i < node->input_count; i++)
        isn_node_set_input(copy, i, node->inputs[i] ? clone->tensors[node->inputs[i]->id] : NULL);
    for (size_t i = 0; i < node->output_count; i++) {
        copy->outputs[i] = clone->tensors[node->outputs[i]->id];
        copy->outputs[i]->producer = copy;
    }
}

isn_graph *isn_graph_clone(const isn_graph *graph, isn_module *module) {
    isn_graph *clone = isn_graph_create(module);
    if (!clone)
        return NULL;
    clone->name = graph->name;
    for (size_t i = 0; i < graph->tensor_count && clone->status == ISONN_OK; i++) {
        isn_tensor *tensor = isn_graph_add_tensor(clone, ISONN_TYPE_NONE);
        *tensor = *graph->tensors[i];
        tensor->producer = NULL;
        tensor->uses = NULL;
    }
    for (size_t i = 0; i < graph->input_count && clone->status == ISONN_OK; i++)
        isn_graph_add_input(clone, clone->tensors[graph->inputs[i]->id]);
    for (size_t i = 0; i < graph->output_count && clone->status == ISONN_OK; i++)
        isn_graph_add_output(clone, clone->tensors[graph->outputs[i]->id]);
    for (const isn_node *node = graph->first; node && clone->status == ISONN_OK; node = node->next)
        clone_node(clone, node);
    clone->node_id_limit = graph->node_id_limit;
    if (clone->status == ISONN_OK)
        return clone;
    isn_graph_destroy(clone);
    return NULL;
}

isonn_status isn_fail_at_origin(isonn_status status, const isn_origin *origin) {
    if (origin->name && origin->name[0])
        return ISN_FAIL_AT(status, "node %zu (%s \"%.200s\")", origin->index, origin->op_name,
                           origin->name);
    return ISN_FAIL_AT(status, "node %zu (%s)", origin->index, origin->op_name);
}

isonn_status isn_fail_at_node(isonn_status status, const isn_node *node) {
    isn_origin origin = node->origin;
    if (!origin.op_name)
        origin.op_name = node->def->name;
    return isn_fail_at_origin(status, &origin);
}
