/* How callers reach an execution's inputs and outputs. */
#include "runtime/execution.h"

#include <string.h>

size_t isonn_input_count(const isonn_execution *execution) {
    return execution ? execution->input_count : 0;
}

size_t isonn_output_count(const isonn_execution *execution) {
    return execution ? execution->output_count : 0;
}

isonn_status isn_execution_find_port(const isonn_execution *execution, bool is_output, size_t index,
                                     isn_port **port) {
    ISN_TRY(isn_execution_check_idle(execution));
    const size_t count = is_output ? execution->output_count : execution->input_count;
    if (index < count) {
        *port = &(is_output ? execution->outputs : execution->inputs)[index];
        return ISONN_OK;
    }
    isn_error_set("there is no %s %zu: the model has %zu", is_output ? "output" : "input", index,
                  count);
    isn_execution_report(execution, ISONN_ERROR_ARGUMENT);
    return ISONN_ERROR_ARGUMENT;
}

static isonn_status report(const isonn_execution *execution, const isn_port *port,
                           isonn_status status) {
    return isn_execution_report(execution, isn_fail_at_port(status, execution, port));
}

static isonn_status describe(const isn_port *port, const isn_shape *shape, isonn_role role,
                             isonn_tensor_info *info) {
    isonn_tensor_info own = isn_describe(port->declared, shape);
    own.role = role;
    own.layout = shape->rank == 4 ? port->layout : ISONN_LAYOUT_NONE;
    own.data = NULL;
    return ISN_WRITE_STRUCT(&own, info);
}

isonn_status isonn_input_info(const isonn_execution *execution, size_t index,
                              isonn_tensor_info *info) {
    isn_port *port;
    ISN_TRY(isn_execution_find_port(execution, false, index, &port));
    return describe(port, &port->value->shape, ISONN_ROLE_INPUT, info);
}

isonn_status isonn_output_info(const isonn_execution *execution, size_t index,
                               isonn_tensor_info *info) {
    isn_port *port;
    ISN_TRY(isn_execution_find_port(execution, true, index, &port));
    const bool is_shaped = port->has_value || port->is_planned;
    return describe(port, is_shaped ? &port->value->shape : &port->tensor->shape, ISONN_ROLE_OUTPUT,
                    info);
}

static isonn_status check_input_shape(const isn_port *port, const isn_shape *shape) {
    ISN_REQUIRE_ARGUMENT(isn_shape_compatible(&port->tensor->shape, shape),
                         "has shape %s, which cannot become %s",
                         isn_shape_text(&port->tensor->shape).text, isn_shape_text(shape).text);
    ISN_REQUIRE(isn_bytes_of(port->tensor->type, shape) < SIZE_MAX, ISONN_ERROR_LIMIT,
                "shape %s is too large for this address space", isn_shape_text(shape).text);
    return ISONN_OK;
}

static void reshape_input(isonn_execution *execution, isn_port *port, const isn_shape *shape) {
    if (isn_shape_equal(&port->value->shape, shape))
        return;
    port->value->shape = *shape;
    port->value->bytes = isn_bytes_of(port->tensor->type, shape);
    port->has_value = false;
    isn_binding_close(&port->binding);
    execution->is_prepared = false;
    for (size_t i = 0; i < execution->output_count; i++)
        execution->outputs[i].has_value = execution->outputs[i].is_planned = false;
}

isonn_status isonn_set_input_shape(isonn_execution *execution, size_t index, int rank,
                                   const int64_t *shape) {
    isn_port *port;
    isn_shape own;
    ISN_TRY(isn_execution_find_port(execution, false, index, &port));
    ISN_TRY(report(execution, port, isn_read_shape(rank, shape, false, &own)));
    ISN_TRY(report(execution, port, check_input_shape(port, &own)));
    reshape_input(execution, port, &own);
    return ISONN_OK;
}

static isonn_status use_own_memory(isonn_execution *execution, isn_port *port) {
    ISN_TRY(isn_store_reserve(&port->value->store, &execution->machine.supply, port->value->bytes));
    port->has_value = true;
    return ISONN_OK;
}

static isonn_status check_size(const isn_tensor *tensor, const isn_shape *shape, const void *data,
                               size_t size, bool may_be_larger) {
    const size_t bytes = isn_bytes_of(tensor->type, shape);
    ISN_REQUIRE_ARGUMENT(size == bytes || (may_be_larger && size > bytes),
                         "%zu bytes are given, but %s %s takes %zu", size,
                         isn_type_name(tensor->type), isn_shape_text(shape).text, bytes);
    ISN_REQUIRE_ARGUMENT(data || bytes == 0, "`data` is NULL");
    return ISONN_OK;
}

static isonn_status copy_out(const isn_tensor *tensor, const isn_shape *shape, const void *memory,
                             void *data, size_t size) {
    ISN_TRY(check_size(tensor, shape, data, size, true));
    if (data)
        memmove(data, memory, isn_bytes_of(tensor->type, shape));
    return ISONN_OK;
}

static isonn_status write_input(isonn_execution *execution, isn_port *port, const void *data,
                                size_t size) {
    ISN_TRY(isn_require_shape(&port->value->shape));
    ISN_TRY(check_size(port->tensor, &port->value->shape, data, size, false));
    ISN_TRY(use_own_memory(execution, port));
    if (size > 0)
        memmove(port->value->store.memory, data, size);
    isn_binding_close(&port->binding);
    return ISONN_OK;
}

isonn_status isonn_write_input(isonn_execution *execution, size_t index, const void *data,
                               size_t size) {
    isn_port *port;
    ISN_TRY(isn_execution_find_port(execution, false, index, &port));
    return report(execution, port, write_input(execution, port, data, size));
}

static isonn_status require_on_host(const isn_port *port) {
    ISN_REQUIRE(!port->binding.device.access, ISONN_ERROR_STATE,
                "is bound to a device's buffer: read it there");
    return ISONN_OK;
}

static isonn_status read_output(const isn_port *port, void *data, size_t size) {
    ISN_TRY(require_on_host(port));
    ISN_REQUIRE(port->has_value, ISONN_ERROR_STATE, "has no value until a run succeeds");
    ISN_TRY(isn_shared_memory_begin(&port->binding.mapping));
    const isonn_status status =
        copy_out(port->tensor, &port->value->shape, port->value->data, data, size);
    isn_shared_memory_end(&port->binding.mapping);
    return status;
}

isonn_status isonn_read_output(const isonn_execution *execution, size_t index, void *data,
                               size_t size) {
    isn_port *port;
    ISN_TRY(isn_execution_find_port(execution, true, index, &port));
    return report(execution, port, read_output(port, data, size));
}

isonn_status isonn_input_data(isonn_execution *execution, size_t index, void **data) {
    isn_port *port;
    ISN_TRY(isn_execution_find_port(execution, false, index, &port));
    ISN_REQUIRE_POINTER(data);
    const bool is_filled = port->has_value && !port->binding.is_bound;
    ISN_TRY(report(execution, port, isn_require_shape(&port->value->shape)));
    ISN_TRY(report(execution, port, use_own_memory(execution, port)));
    isn_binding_close(&port->binding);
    *data = port->value->store.memory;
    if (!is_filled)
        memset(*data, 0, port->value->bytes);
    return ISONN_OK;
}

isonn_status isonn_output_data(const isonn_execution *execution, size_t index, const void **data) {
    isn_port *port;
    ISN_TRY(isn_execution_find_port(execution, true, index, &port));
    ISN_REQUIRE_POINTER(data);
    ISN_TRY(report(execution, port, require_on_host(port)));
    *data = port->has_value || port->is_planned ? port->value->data : NULL;
    if (*data)
        return ISONN_OK;
    return report(execution, port, ISN_FAIL(ISONN_ERROR_STATE, "has no memory until it is run"));
}

static isonn_status check_input_binding(const isn_port *port, const isn_binding *binding,
                                        const isn_shape *shape) {
    ISN_TRY(isn_require_shape(shape));
    ISN_TRY(check_input_shape(port, shape));
    return isn_binding_check(binding, shape);
}

static isonn_status take_input_binding(isonn_execution *execution, isn_port *port,
                                       isn_binding *binding) {
    const isn_shape shape =
        binding->shape.rank == ISONN_UNKNOWN ? port->value->shape : binding->shape;
    const isonn_status status = check_input_binding(port, binding, &shape);
    isn_binding_close(status == ISONN_OK ? &port->binding : binding);
    ISN_TRY(status);
    reshape_input(execution, port, &shape);
    port->binding = *binding;
    port->has_value = true;
    return ISONN_OK;
}

static isonn_status bind_input(isonn_execution *execution, isn_port *port,
                               const isonn_buffer *buffer) {
    if (!buffer) {
        port->has_value &= !port->binding.is_bound;
        isn_binding_close(&port->binding);
        return ISONN_OK;
    }
    isn_binding binding;
    ISN_TRY(isn_binding_open(buffer, port->tensor, port->layout, false, &binding));
    return take_input_binding(execution, port, &binding);
}

isonn_status isonn_bind_input(isonn_execution *execution, size_t index,
                              const isonn_buffer *buffer) {
    isn_port *port;
    ISN_TRY(isn_execution_find_port(execution, false, index, &port));
    return report(execution, port, bind_input(execution, port, buffer));
}

static isonn_status take_output_binding(isn_port *port, isn_binding *binding) {
    isn_value *value = port->value;
    const isn_shape *shape = port->is_planned ? &value->shape : &port->tensor->shape;
    const isonn_status status = binding->is_bound && isn_shape_is_static(shape)
                                    ? isn_binding_check(binding, shape)
                                    : ISONN_OK;
    port->has_value &= status != ISONN_OK || !port->binding.device.access;
    isn_binding_close(status == ISONN_OK ? &port->binding : binding);
    ISN_TRY(status);
    port->binding = *binding;
    if (value->data == value->lent ||
        isn_binding_is_direct(binding, port->is_planned ? shape : NULL)) {
        port->has_value = false;
        value->data = NULL;
    }
    value->lent = NULL;
    return ISONN_OK;
}

isonn_status isn_port_take_binding(isonn_execution *execution, isn_port *port,
                                   isn_binding *binding) {
    return port < execution->outputs ? take_input_binding(execution, port, binding)
                                     : take_output_binding(port, binding);
}

static isonn_status bind_output(isn_port *port, const isonn_buffer *buffer) {
    isn_binding binding = {0};
    if (buffer)
        ISN_TRY(isn_binding_open(buffer, port->tensor, port->layout, true, &binding));
    return take_output_binding(port, &binding);
}

isonn_status isonn_bind_output(isonn_execution *execution, size_t index,
                               const isonn_buffer *buffer) {
    isn_port *port;
    ISN_TRY(isn_execution_find_port(execution, true, index, &port));
    return report(execution, port, bind_output(port, buffer));
}

/* What a name stands for: a port, a variable with its memory, or a tensor of the model's graph. */
typedef struct named {
    isonn_role role;
    isn_port *port;
    const isn_tensor *tensor;
    void *memory;
} named;

static isonn_status look_up(const isonn_execution *execution, const char *name, named *found) {
    ISN_REQUIRE_POINTER(name);
    const isonn_program *program = execution->machine.program;
    size_t index;
    for (int is_output = 0; is_output < 2; is_output++) {
        if (!isn_model_find_port(program->model, execution->graph, is_output, name, &index))
            continue;
        *found = is_output ? (named){ISONN_ROLE_OUTPUT, &execution->outputs[index]}
                           : (named){ISONN_ROLE_INPUT, &execution->inputs[index]};
        return ISONN_OK;
    }
    const isn_module *module = program->model->module;
    for (index = 0; index < module->variable_count; index++) {
        if (strcmp(module->variables[index].name, name) != 0)
            continue;
        *found = (named){ISONN_ROLE_VARIABLE, NULL, &module->variables[index],
                         execution->machine.state + program->variable_offsets[index]};
        return ISONN_OK;
    }
    const isn_graph *graph = module->graphs[execution->graph];
    for (index = 0; index < graph->tensor_count; index++) {
        const isn_tensor *tensor = graph->tensors[index];
        if (strcmp(tensor->name, name) != 0)
            continue;
        *found =
            (named){isn_tensor_is_constant(tensor) ? ISONN_ROLE_CONSTANT : ISONN_ROLE_TRANSIENT,
                    NULL, tensor, (void *)tensor->data};
        return ISONN_OK;
    }
    return ISN_FAIL(ISONN_ERROR_ARGUMENT, "there is no such tensor");
}

static isonn_status write_tensor(isonn_execution *execution, const char *name, const void *data,
                                 size_t size) {
    named found;
    ISN_TRY(look_up(execution, name, &found));
    if (found.role == ISONN_ROLE_INPUT)
        return write_input(execution, found.port, data, size);
    ISN_REQUIRE_ARGUMENT(found.role == ISONN_ROLE_VARIABLE, "is %s, so it cannot be written",
                         found.role == ISONN_ROLE_OUTPUT     ? "an output"
                         : found.role == ISONN_ROLE_CONSTANT ? "a constant"
                                                             : "transient");
    ISN_TRY(check_size(found.tensor, &found.tensor->shape, data, size, false));
    ISN_TRY(isn_state_lock(execution));
    if (size > 0)
        memcpy(found.memory, data, size);
    isn_state_unlock(execution);
    return ISONN_OK;
}

static isonn_status read_tensor(const isonn_execution *execution, const char *name, void *data,
                                size_t size) {
    named found;
    ISN_TRY(look_up(execution, name, &found));
    ISN_REQUIRE_ARGUMENT(found.role != ISONN_ROLE_TRANSIENT,
                         "is transient, so it cannot be read; an observer can see it");
    const isn_port *port = found.port;
    if (found.role == ISONN_ROLE_OUTPUT)
        return read_output(port, data, size);
    if (found.role == ISONN_ROLE_INPUT) {
        ISN_REQUIRE(port->has_value && !port->binding.is_bound, ISONN_ERROR_STATE,
                    "has not been written");
        return copy_out(port->tensor, &port->value->shape, port->value->store.memory, data, size);
    }
    ISN_TRY(isn_state_lock(execution));
    const isonn_status status =
        copy_out(found.tensor, &found.tensor->shape, found.memory, data, size);
    isn_state_unlock(execution);
    return status;
}

static isonn_status report_by_name(const isonn_execution *execution, const char *name,
                                   isonn_status status) {
    if (status != ISONN_OK && name)
        isn_error_add_place("tensor \"%.200s\"", name);
    return isn_execution_report(execution, status);
}

isonn_status isonn_write_tensor(isonn_execution *execution, const char *name, const void *data,
                                size_t size) {
    ISN_TRY(isn_execution_check_idle(execution));
    return report_by_name(execution, name, write_tensor(execution, name, data, size));
}

isonn_status isonn_read_tensor(const isonn_execution *execution, const char *name, void *data,
                               size_t size) {
    ISN_TRY(isn_execution_check_idle(execution));
    return report_by_name(execution, name, read_tensor(execution, name, data, size));
}
