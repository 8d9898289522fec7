#include "isonn/builder.h"

#include "base/limits.h"
#include "ir/emit.h"
#include "ir/infer.h"
#include "ir/ops/control.h"
#include "runtime/attributes.h"
#include "runtime/model.h"

#include <string.h>

enum {
    LONGEST_OP_NAME = 63
};

typedef struct handle {
    isn_graph *graph; /* NULL for a variable */
    size_t index;     /* among the graph's tensors, or the module's variables */
} handle;

struct isonn_builder {
    isonn_model *model;
    isn_region region;
    isn_graph *graph;
    handle *handles; /* tensor n is handles[n - 1] */
    size_t handle_count, op_count;
    bool is_finished;
};

isonn_status isonn_builder_create(const isonn_model_options *options, isonn_builder **builder) {
    ISN_REQUIRE_POINTER(builder);
    *builder = NULL;
    isonn_model *model;
    ISN_TRY(isn_model_create(options, "built model", &model));
    isn_module *module = model->module;
    isn_graph *graph;
    if (isn_module_add_graph(module, &graph) != ISONN_OK ||
        !(*builder = isn_allocate(module->allocator, sizeof **builder))) {
        isonn_model_release(model);
        return ISONN_ERROR_MEMORY;
    }
    **builder = (isonn_builder){model, {.allocator = module->allocator}, graph};
    return ISONN_OK;
}

void isonn_builder_release(isonn_builder *builder) {
    if (!builder)
        return;
    isonn_model *model = builder->model;
    isn_region_clear(&builder->region);
    isn_release(model->module->allocator, builder);
    isonn_model_release(model);
}

static isonn_status check_open(const isonn_builder *builder) {
    ISN_REQUIRE_POINTER(builder);
    ISN_REQUIRE(!builder->is_finished, ISONN_ERROR_STATE, "the builder has finished its model");
    return ISONN_OK;
}

/* A graph keeps its first failure, but a builder goes on after one. */
static isonn_status settle(isonn_builder *builder, isonn_status status) {
    builder->graph->status = ISONN_OK;
    return isn_model_report(builder->model, status);
}

static isonn_status set_quantization(isn_graph *graph, isn_tensor *tensor,
                                     const isonn_tensor_spec *spec) {
    const bool is_per_tensor = spec->scale != 0 || spec->zero_point != 0;
    ISN_REQUIRE_ARGUMENT(!is_per_tensor || !spec->scale_count,
                         "has both a `scale` and per-channel `scales`");
    ISN_REQUIRE_ARGUMENT(spec->scales || !spec->scale_count, "`scales` is NULL");
    ISN_REQUIRE_ARGUMENT(spec->type || !(is_per_tensor || spec->scale_count),
                         "is quantized, so it needs a type");
    ISN_REQUIRE_ARGUMENT(!is_per_tensor || spec->scale > 0, "scale %g is not a positive number",
                         spec->scale);
    if (is_per_tensor)
        isn_tensor_set_quant(graph, tensor, &spec->scale, &spec->zero_point, 1, 0);
    else if (spec->scale_count)
        isn_tensor_set_quant(graph, tensor, spec->scales, spec->zero_points, spec->scale_count,
                             spec->scale_axis);
    return graph->status;
}

static isonn_status set_value(isn_graph *graph, isn_tensor *tensor, const isonn_tensor_spec *spec) {
    const bool has_value = spec->data || spec->size || spec->role == ISONN_ROLE_CONSTANT;
    if (!has_value)
        return ISONN_OK;
    ISN_REQUIRE_ARGUMENT(spec->role == ISONN_ROLE_CONSTANT || spec->role == ISONN_ROLE_VARIABLE,
                         "has data, but is neither a constant nor a variable");
    ISN_REQUIRE_ARGUMENT(spec->data || !spec->size, "`data` is NULL");
    ISN_REQUIRE_ARGUMENT(spec->size == isn_bytes_of(tensor->type, &tensor->shape),
                         "%zu bytes are given, but %s %s takes %zu", spec->size,
                         isn_type_name(tensor->type), isn_shape_text(&tensor->shape).text,
                         isn_bytes_of(tensor->type, &tensor->shape));
    if (spec->borrow)
        isn_tensor_borrow_data(graph, tensor, spec->data, spec->size);
    else if (!(tensor->data = isn_region_copy(&graph->region, spec->data, spec->size)))
        return ISONN_ERROR_MEMORY;
    return graph->status;
}

/* Fills a tensor that is not yet part of the graph, though the graph owns what it points to. */
static isonn_status draft_tensor(isn_graph *graph, const isonn_tensor_spec *spec,
                                 isn_tensor *draft) {
    ISN_REQUIRE_ARGUMENT((unsigned)spec->role <= ISONN_ROLE_VARIABLE, "there is no role %d",
                         (int)spec->role);
    const bool is_computed = spec->role == ISONN_ROLE_TRANSIENT || spec->role == ISONN_ROLE_OUTPUT;
    *draft = (isn_tensor){.name = "", .type = spec->type};
    ISN_TRY(isn_read_shape(spec->rank, spec->shape, is_computed || spec->role == ISONN_ROLE_INPUT,
                           &draft->shape));
    if (is_computed && spec->rank == 0)
        draft->shape.rank = ISONN_UNKNOWN;
    if (is_computed && draft->shape.rank > 0 &&
        !(draft->declared_shape =
              isn_region_copy(&graph->region, &draft->shape, sizeof(isn_shape))))
        return ISONN_ERROR_MEMORY;
    ISN_TRY(set_quantization(graph, draft, spec));
    if (spec->type || !is_computed)
        ISN_TRY(isn_tensor_check(draft));
    ISN_TRY(set_value(graph, draft, spec));
    if (spec->name)
        isn_tensor_set_name(graph, draft, spec->name, strlen(spec->name));
    return graph->status;
}

static isonn_status add_tensor(isonn_builder *builder, const isonn_tensor_spec *spec) {
    isn_graph *graph = builder->graph;
    isn_tensor draft;
    ISN_TRY(draft_tensor(graph, spec, &draft));
    handle *handles =
        isn_region_grow(&builder->region, builder->handles, builder->handle_count, sizeof *handles);
    if (!handles)
        return ISONN_ERROR_MEMORY;
    builder->handles = handles;
    handle *added = &handles[builder->handle_count];
    *added = (handle){NULL, 0};
    if (spec->role == ISONN_ROLE_VARIABLE)
        return isn_module_add_variable(graph->module, &draft, &added->index);
    isn_tensor *tensor = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
    if (spec->role == ISONN_ROLE_INPUT)
        isn_graph_add_input(graph, tensor);
    if (spec->role == ISONN_ROLE_OUTPUT)
        isn_graph_add_output(graph, tensor);
    ISN_TRY(graph->status);
    draft.id = tensor->id;
    draft.is_input = tensor->is_input;
    draft.is_output = tensor->is_output;
    *tensor = draft;
    *added = (handle){graph, tensor->id};
    return ISONN_OK;
}

isonn_status isonn_builder_add_tensor(isonn_builder *builder, const isonn_tensor_spec *spec,
                                      isonn_tensor *tensor) {
    ISN_REQUIRE_POINTER(tensor);
    *tensor = ISONN_NO_TENSOR;
    ISN_TRY(check_open(builder));
    ISN_REQUIRE_POINTER(spec);
    isonn_tensor_spec own;
    ISN_TRY(ISN_READ_STRUCT(spec, &own));
    const isonn_status status = add_tensor(builder, &own);
    if (status == ISONN_OK)
        *tensor = (isonn_tensor)++builder->handle_count;
    else
        isn_error_add_place("tensor %zu (\"%.200s\")", builder->handle_count + 1,
                            own.name ? own.name : "");
    return settle(builder, status);
}

static isonn_status find_handle(const isonn_builder *builder, isonn_tensor tensor, handle *found,
                                isn_tensor **target) {
    ISN_REQUIRE_ARGUMENT(tensor >= 1 && tensor <= builder->handle_count, "there is no tensor %lu",
                         (unsigned long)tensor);
    *found = builder->handles[tensor - 1];
    *target = found->graph ? found->graph->tensors[found->index]
                           : &builder->model->module->variables[found->index];
    return ISONN_OK;
}

isonn_status isonn_builder_tensor_info(const isonn_builder *builder, isonn_tensor tensor,
                                       isonn_tensor_info *info) {
    ISN_REQUIRE_POINTER(builder);
    handle found;
    isn_tensor *target;
    ISN_TRY(find_handle(builder, tensor, &found, &target));
    isonn_tensor_info own = isn_describe(target, &target->shape);
    own.role = found.graph ? own.role : ISONN_ROLE_VARIABLE;
    own.data = own.role == ISONN_ROLE_CONSTANT ? own.data : NULL;
    return ISN_WRITE_STRUCT(&own, info);
}

/* An operator's input or output. A variable's stand-in is a new tensor, read from it or to be
 * assigned to it. */
static isonn_status operand(const isonn_builder *builder, isonn_tensor tensor, bool is_output,
                            isn_tensor **target) {
    isn_graph *graph = builder->graph;
    handle found;
    ISN_TRY(find_handle(builder, tensor, &found, target));
    ISN_REQUIRE_ARGUMENT(!found.graph || found.graph == graph,
                         "tensor %lu (\"%s\") belongs to another graph", (unsigned long)tensor,
                         (*target)->name);
    if (found.graph) {
        ISN_REQUIRE_ARGUMENT(!is_output || !isn_tensor_is_constant(*target),
                             "tensor %lu (\"%s\") is a constant, so it cannot be written",
                             (unsigned long)tensor, (*target)->name);
        return ISONN_OK;
    }
    *target = isn_emit_tensor_like(graph, *target);
    if (!is_output)
        isn_emit(graph, ISN_OP_READ_VARIABLE, &(isn_variable_attrs){(int32_t)found.index}, NULL, 0,
                 *target);
    return graph->status;
}

static isonn_status find_op(const char *name, const isn_op_def **def) {
    char capitals[LONGEST_OP_NAME + 1] = "";
    for (size_t i = 0; i < LONGEST_OP_NAME && name[i]; i++)
        capitals[i] = (char)(name[i] >= 'a' && name[i] <= 'z' ? name[i] - 'a' + 'A' : name[i]);
    *def = isn_op_find(capitals);
    ISN_REQUIRE_SUPPORTED(*def && (*def)->op != ISN_OP_CUSTOM &&
                              (*def)->op != ISN_OP_READ_VARIABLE &&
                              (*def)->op != ISN_OP_ASSIGN_VARIABLE,
                          "there is no such operator");
    return ISONN_OK;
}

static isonn_status declare_custom(isn_module *module, const isonn_op_spec *spec,
                                   isn_custom_attrs *attrs) {
    ISN_REQUIRE_ARGUMENT(spec->attribute_count == 0, "takes `custom_options`, not attributes");
    ISN_REQUIRE_ARGUMENT(spec->custom_options || !spec->custom_options_size,
                         "`custom_options` is NULL");
    const isn_custom custom = {
        isn_region_string(&module->region, spec->op, strlen(spec->op)),
        isn_region_copy(&module->region, spec->custom_options, spec->custom_options_size),
        spec->custom_options_size};
    if (!custom.name || !custom.options)
        return ISONN_ERROR_MEMORY;
    size_t index;
    ISN_TRY(isn_module_add_custom(module, &custom, &index));
    attrs->index = (int32_t)index;
    return ISONN_OK;
}

static isonn_status read_operator(isonn_builder *builder, const isonn_op_spec *spec,
                                  const isn_op_def **def, void **attrs) {
    *def = isn_op_definition(ISN_OP_CUSTOM);
    if (!spec->is_custom)
        ISN_TRY(find_op(spec->op, def));
    const isn_attr_layout *layout = (*def)->attrs;
    *attrs = layout ? isn_region_copy(&builder->region, layout->defaults, layout->size) : NULL;
    if ((layout || spec->is_custom) && !*attrs)
        return ISONN_ERROR_MEMORY;
    if (spec->is_custom)
        return declare_custom(builder->model->module, spec, *attrs);
    for (size_t i = 0; i < spec->attribute_count; i++)
        ISN_TRY(isn_set_attribute(*def, *attrs, &spec->attributes[i]));
    return ISONN_OK;
}

static isonn_status finish_outputs(const isonn_builder *builder, const isonn_op_spec *spec,
                                   const isn_node *node) {
    for (size_t i = 0; i < node->output_count; i++) {
        const isn_tensor *output = node->outputs[i];
        const handle *written = &builder->handles[spec->outputs[i] - 1];
        ISN_REQUIRE_VALID(
            !output->declared_shape || isn_shape_compatible(output->declared_shape, &output->shape),
            "output %zu (\"%s\") is declared %s, but comes out as %s", i, output->name,
            isn_shape_text(output->declared_shape).text, isn_shape_text(&output->shape).text);
        if (!written->graph)
            isn_graph_add_node(builder->graph, ISN_OP_ASSIGN_VARIABLE,
                               &(isn_variable_attrs){(int32_t)written->index}, &node->outputs[i], 1,
                               NULL, 0);
    }
    return builder->graph->status;
}

static isonn_status add_node(isonn_builder *builder, const isonn_op_spec *spec,
                             isn_tensor **tensors, isn_tensor *saved) {
    const isn_op_def *def;
    void *attrs;
    ISN_TRY(read_operator(builder, spec, &def, &attrs));
    isn_tensor **outputs = tensors + spec->input_count;
    for (size_t i = 0; i < spec->input_count; i++)
        if (spec->inputs[i] != ISONN_NO_TENSOR)
            ISN_TRY(operand(builder, spec->inputs[i], false, &tensors[i]));
    for (size_t i = 0; i < spec->output_count; i++) {
        isn_tensor *output;
        ISN_TRY(operand(builder, spec->outputs[i], true, &output));
        outputs[i] = output;
        saved[i] = *output;
    }
    const isn_node *node = isn_graph_add_node(builder->graph, def->op, attrs, tensors,
                                              spec->input_count, outputs, spec->output_count);
    ISN_TRY(builder->graph->status);
    ISN_TRY(isn_check_call(node));
    return finish_outputs(builder, spec, node);
}

static const char *copy_name(isn_graph *graph, const char *name) {
    const char *copy = name ? isn_region_string(&graph->region, name, strlen(name)) : "";
    isn_graph_fail(graph, copy ? ISONN_OK : ISONN_ERROR_MEMORY);
    return copy;
}

static isonn_status add_op(isonn_builder *builder, const isonn_op_spec *spec) {
    ISN_REQUIRE_ARGUMENT(spec->inputs || !spec->input_count, "`inputs` is NULL");
    ISN_REQUIRE_ARGUMENT(spec->outputs || !spec->output_count, "`outputs` is NULL");
    ISN_REQUIRE_ARGUMENT(spec->attributes || !spec->attribute_count, "`attributes` is NULL");
    ISN_REQUIRE_ARGUMENT((unsigned)spec->rounding <= ISONN_ROUND_SHIFT, "there is no rounding %d",
                         (int)spec->rounding);
    ISN_REQUIRE(spec->input_count < ISN_MAX_TENSORS && spec->output_count < ISN_MAX_TENSORS,
                ISONN_ERROR_LIMIT, "is past the limit of %d tensors", ISN_MAX_TENSORS);
    isn_graph *graph = builder->graph;
    graph->rounding = spec->rounding;
    graph->origin =
        (isn_origin){copy_name(graph, spec->op), copy_name(graph, spec->name), builder->op_count};
    ISN_TRY(graph->status);
    isn_tensor **tensors =
        ISN_REGION_NEW(&builder->region, isn_tensor *, spec->input_count + spec->output_count);
    isn_tensor *saved = ISN_REGION_NEW(&builder->region, isn_tensor, spec->output_count);
    if (!tensors || !saved)
        return ISONN_ERROR_MEMORY;
    const isn_node *last_kept = graph->last;
    const isonn_status status = add_node(builder, spec, tensors, saved);
    if (status == ISONN_OK)
        return status;
    while (graph->last != last_kept)
        isn_node_remove(graph->last);
    for (size_t i = 0; i < spec->output_count && tensors[spec->input_count + i]; i++)
        *tensors[spec->input_count + i] = saved[i];
    return status;
}

isonn_status isonn_builder_add_op(isonn_builder *builder, const isonn_op_spec *spec) {
    ISN_TRY(check_open(builder));
    ISN_REQUIRE_POINTER(spec);
    isonn_op_spec own;
    ISN_TRY(ISN_READ_STRUCT(spec, &own));
    ISN_REQUIRE_ARGUMENT(own.op, "`op` is NULL");
    const isonn_status status = add_op(builder, &own);
    if (status == ISONN_OK)
        builder->op_count++;
    else
        isn_fail_at_origin(status, &(isn_origin){own.op, own.name, builder->op_count});
    return settle(builder, status);
}

static isonn_status add_graph(isonn_builder *builder, const char *signature) {
    isn_module *module = builder->model->module;
    size_t existing;
    ISN_REQUIRE_ARGUMENT(!signature ||
                             isn_model_find_graph(builder->model, signature, &existing) != ISONN_OK,
                         "there is a signature \"%.200s\" already", signature);
    const isn_signature entry = {copy_name(builder->graph, signature), module->graph_count};
    ISN_TRY(builder->graph->status);
    isn_graph *graph;
    ISN_TRY(isn_module_add_graph(module, &graph));
    if (signature)
        ISN_TRY(isn_module_add_signature(module, &entry));
    builder->graph = graph;
    return ISONN_OK;
}

isonn_status isonn_builder_add_graph(isonn_builder *builder, const char *signature, size_t *graph) {
    ISN_TRY(check_open(builder));
    ISN_REQUIRE_POINTER(graph);
    *graph = builder->model->module->graph_count;
    return settle(builder, add_graph(builder, signature));
}

isonn_status isonn_builder_select_graph(isonn_builder *builder, size_t graph) {
    ISN_TRY(check_open(builder));
    const isn_module *module = builder->model->module;
    ISN_REQUIRE_ARGUMENT(graph < module->graph_count, "there is no graph %zu: the builder has %zu",
                         graph, module->graph_count);
    builder->graph = module->graphs[graph];
    return ISONN_OK;
}

static const char **names_of(isn_region *region, isn_tensor *const *tensors, size_t count) {
    const char **names = ISN_REGION_NEW(region, const char *, count);
    for (size_t i = 0; names && i < count; i++)
        names[i] = tensors[i]->name;
    return names;
}

static isonn_status finish_module(isn_module *module) {
    for (size_t i = 0; i < module->graph_count; i++)
        ISN_TRY(isn_infer_graph(module->graphs[i]));
    for (size_t i = 0; i < module->signature_count; i++) {
        isn_signature *signature = &module->signatures[i];
        const isn_graph *graph = module->graphs[signature->graph];
        signature->input_names = names_of(&module->region, graph->inputs, graph->input_count);
        signature->output_names = names_of(&module->region, graph->outputs, graph->output_count);
        if (!signature->input_names || !signature->output_names)
            return ISONN_ERROR_MEMORY;
    }
    return ISONN_OK;
}

isonn_status isonn_builder_finish(isonn_builder *builder, isonn_model **model) {
    ISN_REQUIRE_POINTER(model);
    *model = NULL;
    ISN_TRY(check_open(builder));
    ISN_TRY(settle(builder, finish_module(builder->model->module)));
    builder->is_finished = true;
    *model = isn_model_retain(builder->model);
    return ISONN_OK;
}
