/* Gives a clone of the float graph the chosen types and encodings. Conversions go wherever a
 * reader takes another encoding than the writer gives. */
#include "base/checked.h"
#include "ir/infer.h"
#include "ir/ops/resize.h"
#include "passes/passes.h"
#include "quantize/quantizer.h"

/* What has been made of one tensor already. */
typedef struct copies {
    isn_tensor *by_type[4];
    isn_tensor *weights;
} copies;

typedef struct applier {
    const isn_quantizer *quantizer;
    isn_graph *graph;
    copies *made; /* by id */
} applier;

static bool has_grid(const isn_tensor *x, isn_grid grid) {
    return x->type == grid.type &&
           (grid.type == ISONN_FLOAT32 || (isn_tensor_scale(x, 0) == grid.scale &&
                                           isn_tensor_zero_point(x, 0) == grid.zero_point));
}

static isn_tensor *set_grid(isn_graph *graph, isn_tensor *x, isn_grid grid) {
    x->type = grid.type;
    if (grid.type != ISONN_FLOAT32)
        isn_tensor_set_quant(graph, x, &grid.scale, &grid.zero_point, 1, 0);
    return x;
}

/* TensorFlow 2.19's QUANTIZE does not widen. A CAST keeps the stored values, and a sum then takes
 * off their zero point and rescales. */
static isn_tensor *widened(isn_graph *graph, isn_tensor *x, isn_tensor *y) {
    const isn_grid stored = {ISONN_INT16, isn_tensor_scale(x, 0)};
    if (stored.scale > ISN_LARGEST_SUM_GAIN * isn_tensor_scale(y, 0)) {
        x = isn_unary(graph, ISN_OP_DEQUANTIZE, x);
        return isn_emit(graph, ISN_OP_QUANTIZE, NULL, &x, 1, y);
    }
    isn_tensor *wide = set_grid(graph, isn_graph_add_tensor(graph, ISONN_INT16), stored);
    isn_emit(graph, ISN_OP_CAST, NULL, &x, 1, wide);
    isn_tensor *offset = isn_scalar_like(graph, wide, -isn_tensor_zero_point(x, 0));
    return isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(wide, offset), y);
}

static isn_tensor *converted(applier *self, isn_tensor *x, isn_grid grid) {
    if (has_grid(x, grid))
        return x;
    const size_t slot = grid.type == ISONN_FLOAT32 ? 0
                        : grid.type == ISONN_UINT8 ? 3
                                                   : isn_type_size(grid.type);
    isn_tensor **copy = &self->made[x->id].by_type[slot];
    if (*copy && has_grid(*copy, grid))
        return *copy;
    if (x->type == ISONN_INT16 && grid.type == ISONN_UINT8)
        x = converted(self, x, isn_grid_of(self->quantizer, x->id, ISONN_INT8));
    isn_tensor *y = set_grid(self->graph, isn_graph_add_tensor(self->graph, grid.type), grid);
    y->name = x->data ? x->name : "";
    if (x->type == ISONN_INT8 && grid.type == ISONN_INT16)
        return *copy = widened(self->graph, x, y);
    return *copy = isn_emit(self->graph,
                            grid.type == ISONN_FLOAT32 ? ISN_OP_DEQUANTIZE : ISN_OP_QUANTIZE, NULL,
                            &x, 1, y);
}

static void apply_to_node(applier *self, isn_node *node) {
    const isn_quantizer *quantizer = self->quantizer;
    const isn_node_note *note = &quantizer->nodes[node->id];
    const isn_role role = isn_role_of(node);
    const bool takes_one_grid = role == ISN_JOINS || role == ISN_PICKS;
    isn_tensor *const *sources = quantizer->graph->tensors;
    const size_t first = node->input_count && node->inputs[0] ? node->inputs[0]->id : 0;
    isn_graph_build_before(self->graph, node);
    self->graph->rounding = ISONN_ROUND_DOUBLE;
    for (size_t i = 0; i < node->input_count; i++) {
        isn_tensor *x = node->inputs[i];
        const bool is_parameter = i > 0 && isn_has_parameters(node);
        if (x && sources[x->id]->type == ISONN_FLOAT32 && (note->cause || !is_parameter)) {
            const size_t id = takes_one_grid ? node->outputs[0]->id : x->id;
            isn_node_set_input(node, i, converted(self, x, isn_grid_of(quantizer, id, note->type)));
        }
    }
    if (note->cause)
        return;
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->type == ISONN_FLOAT32)
            set_grid(self->graph, node->outputs[i],
                     isn_grid_of(quantizer, node->outputs[i]->id, note->type));
    if (node->op != ISN_OP_RESIZE ||
        ((const isn_resize_attrs *)node->attrs)->mode != ISN_RESIZE_NEAREST)
        node->rounding = ISONN_ROUND_DOUBLE;
    if (node->op == ISN_OP_LSTM)
        isn_quantize_lstm(quantizer, node);
    if (role == ISN_LAYER)
        isn_quantize_layer(quantizer, node, &quantizer->tensors[first].statistics,
                           &self->made[node->inputs[1]->id].weights);
}

static void apply_to_input(applier *self, size_t index) {
    isn_graph *graph = self->graph;
    isn_tensor *x = graph->inputs[index];
    const isn_quantizer *quantizer = self->quantizer;
    if (x->type != ISONN_FLOAT32)
        return;
    set_grid(graph, x, isn_grid_of(quantizer, x->id, quantizer->tensors[x->id].type));
    if (quantizer->options.input_type != ISONN_UINT8)
        return;
    isn_tensor *port = set_grid(graph, isn_graph_add_tensor(graph, ISONN_UINT8),
                                isn_grid_of(quantizer, x->id, ISONN_UINT8));
    port->name = x->name;
    port->shape = x->shape;
    port->is_input = true;
    graph->inputs[index] = port;
    x->name = "";
    x->is_input = false;
    isn_emit(graph, ISN_OP_QUANTIZE, NULL, &port, 1, x);
}

static void apply_to_outputs(applier *self) {
    isn_graph *graph = self->graph;
    const isn_quantizer *quantizer = self->quantizer;
    for (size_t i = 0; i < graph->output_count; i++) {
        isn_tensor *y = graph->outputs[i];
        isonn_type type = quantizer->options.output_type;
        if (type == ISONN_TYPE_NONE)
            type = y->type == ISONN_FLOAT32 ? y->type : quantizer->options.activations;
        const isn_range range = quantizer->tensors[y->id].range;
        if (quantizer->graph->outputs[i]->type != ISONN_FLOAT32 ||
            !isfinite(range.high - range.low))
            continue;
        if (y->producer)
            graph->origin = y->producer->origin;
        isn_tensor *port = converted(self, y, isn_grid_of(quantizer, y->id, type));
        if (port == y)
            continue;
        port->name = quantizer->graph->outputs[i]->name;
        y->name = y->is_input ? y->name : "";
        y->is_output = false;
        port->is_output = true;
        graph->outputs[i] = port;
    }
}

isonn_status isn_apply_encodings(isn_quantizer *self) {
    self->integers = isn_module_clone(self->draft.module);
    applier work = {self, NULL, ISN_REGION_NEW(&self->region, copies, self->graph->tensor_count)};
    if (!self->integers || !work.made)
        return ISONN_ERROR_MEMORY;
    /* A clone borrows its variables, and an LSTM's will change their type. */
    isn_module *module = self->integers;
    if (module->variable_count > 0 &&
        !(module->variables = isn_region_copy(&module->region, module->variables,
                                              module->variable_count * sizeof(isn_tensor))))
        return ISONN_ERROR_MEMORY;
    isn_graph *graph = work.graph = self->integers->graphs[0];
    isn_node *first = graph->insert_before = graph->first;
    graph->rounding = ISONN_ROUND_DOUBLE;
    for (size_t i = 0; i < graph->input_count; i++)
        apply_to_input(&work, i);
    for (isn_node *node = first; node; node = node->next) {
        if (self->nodes[node->id].type != ISONN_TYPE_NONE)
            apply_to_node(&work, node);
        if (graph->status != ISONN_OK)
            return isn_fail_at_node(graph->status, node);
    }
    graph->insert_before = NULL;
    apply_to_outputs(&work);
    ISN_TRY(isn_infer_graph(graph));
    return isn_fold_graph(graph);
}
