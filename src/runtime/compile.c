/* From the model's module to the program's own. */
#include "base/checked.h"
#include "base/limits.h"
#include "ir/infer.h"
#include "ir/ops/control.h"
#include "passes/passes.h"
#include "runtime/custom.h"
#include "runtime/program.h"

#include <string.h>

typedef struct graph_notes {
    bool is_entry, is_called, is_open, is_done;
    int height; /* the deepest chain of calls under it */
} graph_notes;

static isonn_status replace_shape(const isn_module *module, isn_tensor *input,
                                  const isonn_shape *given) {
    isn_shape shape;
    ISN_TRY(isn_read_shape(given->rank, given->dim, true, &shape));
    /* The ONNX importer has already built on the dimensions that the file fixes. */
    bool may_change = true;
    if (strcmp(module->format, "onnx") == 0 && input->shape.rank != ISONN_UNKNOWN) {
        may_change = shape.rank == input->shape.rank;
        for (int axis = 0; may_change && axis < shape.rank; axis++)
            may_change = input->shape.dim[axis] == ISONN_UNKNOWN ||
                         input->shape.dim[axis] == shape.dim[axis];
    }
    ISN_REQUIRE_ARGUMENT(may_change, "has shape %s, which cannot become %s",
                         isn_shape_text(&input->shape).text, isn_shape_text(&shape).text);
    input->shape = shape;
    return ISONN_OK;
}

isonn_status isn_replace_shapes(const isonn_model *model, isn_module *clone,
                                const isonn_program_options *options) {
    if (options->input_shape_count == 0)
        return ISONN_OK;
    size_t index;
    ISN_TRY(isn_model_find_graph(model, options->shaped_signature, &index));
    const isn_graph *graph = clone->graphs[index];
    ISN_REQUIRE_ARGUMENT(options->input_shape_count == graph->input_count,
                         "%zu shapes are given for %zu inputs", options->input_shape_count,
                         graph->input_count);
    for (size_t i = 0; i < graph->input_count; i++) {
        const isonn_status status =
            replace_shape(clone, graph->inputs[i], &options->input_shapes[i]);
        if (status != ISONN_OK)
            return ISN_FAIL_AT(status, "input %zu (\"%s\")", i, graph->inputs[i]->name);
    }
    return ISONN_OK;
}

static isonn_status infer_callees_first(isn_module *module, graph_notes *notes, size_t index,
                                        int depth);

static isonn_status infer_callees(const isn_node *node, graph_notes *notes, graph_notes *caller,
                                  int depth) {
    int32_t callees[2];
    const size_t count = isn_node_callees(node, callees);
    ISN_TRY(isn_check_call(node));
    for (size_t i = 0; i < count; i++) {
        const graph_notes *callee = &notes[callees[i]];
        ISN_REQUIRE_VALID(!callee->is_open, "graph %d calls itself", (int)callees[i]);
        ISN_REQUIRE(depth + callee->height < ISN_MAX_NESTING, ISONN_ERROR_LIMIT,
                    "control flow is nested past the limit of %d", ISN_MAX_NESTING);
        ISN_TRY(infer_callees_first(node->graph->module, notes, (size_t)callees[i], depth + 1));
        caller->height = ISN_MAX(caller->height, callee->height + 1);
    }
    return ISONN_OK;
}

static isonn_status infer_callees_first(isn_module *module, graph_notes *notes, size_t index,
                                        int depth) {
    isn_graph *graph = module->graphs[index];
    graph_notes *own = &notes[index];
    if (own->is_done)
        return ISONN_OK;
    own->is_open = true;
    ISN_FOR_EACH_NODE(node, graph) {
        const isonn_status status = infer_callees(node, notes, own, depth);
        if (status != ISONN_OK)
            return isn_fail_at_node(status, node);
    }
    own->is_open = false;
    own->is_done = true;
    for (size_t i = 0; own->is_called && !own->is_entry && i < graph->input_count; i++)
        graph->inputs[i]->shape = isn_shape_unknown(graph->inputs[i]->shape.rank);
    return isn_infer_graph(graph);
}

/* The passes may assume only what holds in every call, so called graphs lose their dimensions. */
static isonn_status infer_module(isn_module *module) {
    graph_notes *notes = ISN_REGION_NEW(&module->region, graph_notes, module->graph_count);
    if (!notes)
        return ISONN_ERROR_MEMORY;
    notes[0].is_entry = true;
    for (size_t i = 0; i < module->signature_count; i++)
        notes[module->signatures[i].graph].is_entry = true;
    for (size_t i = 0; i < module->graph_count; i++) {
        ISN_FOR_EACH_NODE(node, module->graphs[i]) {
            int32_t callees[2];
            for (size_t j = isn_node_callees(node, callees); j-- > 0;)
                if ((size_t)callees[j] < module->graph_count)
                    notes[callees[j]].is_called = true;
        }
    }
    for (size_t i = 0; i < module->graph_count; i++)
        ISN_TRY(infer_callees_first(module, notes, i, 0));
    ISN_REQUIRE_VALID(module->init_graph == ISN_NO_GRAPH ||
                          module->graphs[module->init_graph]->input_count == 0,
                      "the graph that initialises the variables has inputs");
    return ISONN_OK;
}

isonn_status isn_program_make_module(isonn_program *program, const isonn_program_options *options) {
    for (size_t i = 0; i < program->model->module->graph_count; i++)
        ISN_TRY(program->model->module->graphs[i]->status);
    program->module = isn_module_clone(program->model->module);
    if (!program->module)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(isn_replace_shapes(program->model, program->module, options));
    ISN_TRY(isn_resolve_customs(program->module, options->custom_ops, options->custom_op_count));
    ISN_TRY(infer_module(program->module));
    return isn_run_passes(program->module,
                          &(isn_pass_options){.keep_tensors = program->flags & ISONN_OBSERVABLE});
}
