#include "lower.h"

#include "ops/op.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_NESTING = 32
};

isonn_tensor isnn_add_tensor(isnn_lowering *lowering, isonn_tensor_spec spec,
                             const isonn_shape *shape) {
    spec.struct_size = sizeof spec;
    if (shape && (shape->rank != ISONN_UNKNOWN || spec.role == ISONN_ROLE_INPUT)) {
        spec.rank = shape->rank;
        memcpy(spec.shape, shape->dim, sizeof spec.shape);
    }
    isonn_tensor tensor = ISONN_NO_TENSOR;
    if (!lowering->result)
        lowering->result = isnn_check(isonn_builder_add_tensor(lowering->builder, &spec, &tensor));
    return tensor;
}

isonn_tensor_info isnn_tensor_info(isnn_lowering *lowering, isonn_tensor tensor) {
    isonn_tensor_info info = {.struct_size = sizeof info};
    if (!lowering->result)
        lowering->result = isnn_check(isonn_builder_tensor_info(lowering->builder, tensor, &info));
    return info;
}

void isnn_add_op(isnn_lowering *lowering, isonn_op_spec spec) {
    spec.struct_size = sizeof spec;
    if (!lowering->result)
        lowering->result = isnn_check(isonn_builder_add_op(lowering->builder, &spec));
}

/* The scale of an int32 tensor only repeats what its convolution implies. */
static isonn_tensor declare(isnn_scope *scope, const isnn_operand *operand, isonn_role role,
                            const isonn_shape *shape) {
    const isnn_type *type = &operand->type;
    isonn_tensor_spec spec = {.role = role,
                              .type = isnn_element_type(type->code),
                              .scale = type->code == ANEURALNETWORKS_TENSOR_INT32 ? 0 : type->scale,
                              .zero_point = type->zero_point};
    if (type->channel_scales) {
        spec.scales = type->channel_scales;
        spec.scale_axis = type->channel_axis;
        spec.scale_count = (size_t)type->shape.dim[type->channel_axis];
    }
    if (role == ISONN_ROLE_CONSTANT) {
        spec.data = operand->value;
        spec.size = isnn_bytes(type->code, shape);
        spec.borrow = true;
    }
    return isnn_add_tensor(scope->lowering, spec, shape);
}

isonn_tensor isnn_tensor_of(isnn_scope *scope, uint32_t operand) {
    const isnn_operand *own = &scope->model->operands[operand];
    if (!scope->tensors[operand] && (own->source == ISNN_CONSTANT || own->source == ISNN_TEMPORARY))
        scope->tensors[operand] = declare(
            scope, own, own->source == ISNN_CONSTANT ? ISONN_ROLE_CONSTANT : ISONN_ROLE_TRANSIENT,
            &own->type.shape);
    return scope->tensors[operand];
}

const isnn_operand *isnn_origin(isnn_scope **scope, uint32_t operand) {
    const isnn_operand *own = &(*scope)->model->operands[operand];
    if (own->source != ISNN_INPUT || !(*scope)->caller || own->port < (*scope)->varying)
        return own;
    operand = (*scope)->passed[own->port];
    *scope = (*scope)->caller;
    return isnn_origin(scope, operand);
}

static isonn_tensor declare_input(isnn_scope *scope, uint32_t port) {
    isnn_lowering *lowering = scope->lowering;
    const isnn_operand *operand = isnn_listed(scope->model, scope->model->inputs, port);
    isonn_shape shape = operand->type.shape;
    if (scope->caller && port >= scope->varying) {
        const isonn_tensor_info info =
            isnn_tensor_info(lowering, isnn_tensor_of(scope->caller, scope->passed[port]));
        const isonn_shape passed = isnn_shape_of_info(&info);
        (void)isnn_merge_shape(&shape, &passed); /* the call refuses a shape that disagrees */
    } else if (!scope->caller && lowering->assumptions) {
        const isnn_argument *argument = lowering->arguments ? &lowering->arguments[port] : NULL;
        if (argument && lowering->fixes_shapes)
            shape = argument->shape;
        lowering->assumptions[port] = (isnn_assumption){argument && !argument->data, shape};
        if (lowering->assumptions[port].is_omitted)
            return ISONN_NO_TENSOR;
    }
    return declare(scope, operand, ISONN_ROLE_INPUT, &shape);
}

/* The caller frees `tensors`. */
static void open_scope(isnn_scope *scope) {
    const ANeuralNetworksModel *model = scope->model;
    scope->tensors = calloc(model->operand_count, sizeof *scope->tensors);
    if (!scope->tensors) {
        scope->lowering->result = ANEURALNETWORKS_OUT_OF_MEMORY;
        return;
    }
    for (uint32_t i = 0; i < model->inputs.count; i++)
        scope->tensors[model->inputs.operands[i]] = declare_input(scope, i);
    for (uint32_t i = 0; i < model->outputs.count; i++) {
        const isnn_operand *operand = isnn_listed(model, model->outputs, i);
        scope->tensors[model->outputs.operands[i]] =
            declare(scope, operand, ISONN_ROLE_OUTPUT, &operand->type.shape);
    }
}

static void lower_operation(isnn_scope *scope, uint32_t index) {
    const isnn_operation *operation = &scope->model->operations[index];
    isnn_op op = {scope, scope->lowering, operation, operation->definition->code,
                  operation->definition->target};
    if (isnn_require(&op, operation->definition->lower, "it is not supported"))
        operation->definition->lower(&op);
    if (op.lowering->result && op.lowering->result != ANEURALNETWORKS_INCOMPLETE)
        isnn_log("operation %u, of type %d, is refused", index, op.code);
}

static void lower_operations(isnn_scope *scope) {
    for (uint32_t i = 0; i < scope->model->operation_count && !scope->lowering->result; i++)
        lower_operation(scope, scope->model->order[i]);
}

size_t isnn_lower_submodel(isnn_scope scope, bool is_body) {
    isnn_lowering *lowering = scope.lowering = scope.caller->lowering;
    scope.depth = scope.caller->depth + 1;
    if (!lowering->result && scope.depth > DEEPEST_NESTING) {
        isnn_log("models may nest only %d deep", DEEPEST_NESTING);
        lowering->result = ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT;
    }
    if (!lowering->result)
        lowering->result =
            isnn_check(isonn_builder_add_graph(lowering->builder, NULL, &scope.graph));
    if (lowering->result)
        return 0;
    open_scope(&scope);
    lower_operations(&scope);
    const isnn_list inputs = scope.model->inputs;
    for (uint32_t i = scope.model->outputs.count; is_body && !lowering->result && i < inputs.count;
         i++) {
        const isonn_tensor output =
            declare(&scope, isnn_listed(scope.model, inputs, i), ISONN_ROLE_OUTPUT, NULL);
        isnn_add_op(lowering, (isonn_op_spec){.op = "IDENTITY",
                                              .inputs = &scope.tensors[inputs.operands[i]],
                                              .input_count = 1,
                                              .outputs = &output,
                                              .output_count = 1});
    }
    free(scope.tensors);
    (void)isonn_builder_select_graph(lowering->builder, scope.caller->graph);
    return scope.graph;
}

int isnn_lower(const ANeuralNetworksModel *model, isnn_lowering *lowering, isonn_model **lowered) {
    const isonn_model_options options = {.struct_size = sizeof options, .name = "NNAPI model"};
    ISNN_TRY(isnn_check(isonn_builder_create(&options, &lowering->builder)));
    isnn_scope scope = {lowering, model};
    open_scope(&scope);
    lower_operations(&scope);
    if (!lowering->result)
        lowering->result = isnn_check(isonn_builder_finish(lowering->builder, lowered));
    free(scope.tensors);
    isonn_builder_release(lowering->builder);
    return lowering->result;
}

/* Goes on after an operation that could not be built, as if its outputs were inputs. */
static void skip_operation(isnn_scope *scope, uint32_t index) {
    const isnn_list outputs = scope->model->operations[index].outputs;
    scope->lowering->result = 0;
    for (uint32_t i = 0; i < outputs.count; i++) {
        const isnn_operand *operand = isnn_listed(scope->model, outputs, i);
        scope->tensors[outputs.operands[i]] =
            declare(scope, operand, ISONN_ROLE_INPUT, &operand->type.shape);
    }
}

int isnn_survey(const ANeuralNetworksModel *model, bool *supported) {
    isnn_lowering lowering = {0};
    ISNN_TRY(isnn_check(isonn_builder_create(NULL, &lowering.builder)));
    isnn_scope scope = {&lowering, model};
    open_scope(&scope);
    for (uint32_t i = 0; i < model->operation_count && !lowering.result; i++) {
        const uint32_t index = model->order[i];
        lower_operation(&scope, index);
        const bool is_deferred = lowering.result == ANEURALNETWORKS_INCOMPLETE;
        if (supported)
            supported[index] = !lowering.result || is_deferred;
        if (is_deferred ||
            (supported && lowering.result && lowering.result != ANEURALNETWORKS_OUT_OF_MEMORY))
            skip_operation(&scope, index);
    }
    free(scope.tensors);
    isonn_builder_release(lowering.builder);
    return lowering.result;
}
