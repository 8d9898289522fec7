#include "runtime/device.h"

#include "base/checked.h"
#include "isonn/opencl.h"

static const isn_backend *find_device(const isonn_program *program) {
    for (size_t i = 0; i < program->backend_count; i++)
        if (program->backends[i]->access)
            return program->backends[i];
    return NULL;
}

static isonn_status require_access(const isonn_program *program, const isn_device_access **access) {
    const isn_backend *backend = find_device(program);
    ISN_REQUIRE_ARGUMENT(backend, "the program does not use the opencl back end");
    *access = backend->access;
    return ISONN_OK;
}

static isonn_status set_queue(isn_machine *machine, void *queue) {
    const isn_device_access *access = NULL;
    ISN_TRY(require_access(machine->program, &access));
    if (!queue)
        queue = access->default_queue;
    if (queue)
        ISN_TRY(access->hold_queue(access, queue));
    isn_link_close(&machine->link);
    machine->link.access = access;
    machine->link.queue = queue;
    return ISONN_OK;
}

isonn_status isn_link_open(isonn_execution *execution) {
    isn_machine *machine = &execution->machine;
    isn_link *link = &machine->link;
    const size_t count = execution->input_count + execution->output_count;
    link->ports = ISN_REGION_NEW(&machine->region, isn_link_port, count);
    if (!link->ports)
        return ISONN_ERROR_MEMORY;
    for (; link->port_count < count; link->port_count++) {
        isn_port *port = &execution->inputs[link->port_count];
        link->ports[link->port_count] =
            (isn_link_port){&port->value->data, &port->binding.device, &port->binding.mapping};
    }
    return find_device(machine->program) ? set_queue(machine, NULL) : ISONN_OK;
}

void isn_link_close(isn_link *link) {
    if (link->queue)
        link->access->drop_queue(link->queue);
    link->queue = NULL;
}

static bool runs_in_one_step(const isonn_execution *execution) {
    const isn_schedule *schedule = isn_execution_schedule(execution);
    if (!schedule || schedule->step_count != 1 ||
        schedule->steps[0].backend != find_device(execution->machine.program)->name)
        return false;
    for (size_t i = 0; i < execution->output_count; i++)
        if (execution->outputs[i].value != execution->outputs[i].source)
            return false;
    const isn_frame *frame = execution->frame;
    return frame->stages[0]->segment->end == frame->routine->graph->node_count &&
           schedule->steps[0].step.fused_nodes + 1 == schedule->graph->node_count;
}

static isonn_status transfer(const isonn_execution *execution, const isn_port *port) {
    const isn_device_buffer *buffer = &port->binding.device;
    if (!buffer->access || buffer->is_written || port->value->bytes == 0)
        return ISONN_OK;
    return isn_fail_at_port(buffer->access->transfer(buffer, execution->machine.link.queue,
                                                     port->value->data, port->value->bytes,
                                                     port >= execution->outputs),
                            execution, port);
}

isonn_status isn_link_begin_run(isonn_execution *execution) {
    isn_link *link = &execution->machine.link;
    link->is_direct = runs_in_one_step(execution);
    for (size_t i = 0; i < link->port_count; i++)
        link->ports[i].buffer->is_written = false;
    for (size_t i = 0; i < execution->input_count && !link->is_direct; i++)
        ISN_TRY(transfer(execution, &execution->inputs[i]));
    return ISONN_OK;
}

isonn_status isn_link_end_run(const isonn_execution *execution) {
    for (size_t i = 0; i < execution->output_count; i++)
        ISN_TRY(transfer(execution, &execution->outputs[i]));
    return ISONN_OK;
}

isonn_status isonn_opencl_context(const isonn_program *program, struct _cl_context **context,
                                  struct _cl_device_id **device) {
    ISN_REQUIRE_POINTER(program);
    const isn_device_access *access = NULL;
    ISN_TRY(require_access(program, &access));
    if (context)
        *context = access->context;
    if (device)
        *device = access->device;
    return ISONN_OK;
}

isonn_status isonn_opencl_set_queue(isonn_execution *execution, struct _cl_command_queue *queue) {
    ISN_TRY(isn_execution_check_idle(execution));
    return isn_execution_report(execution, set_queue(&execution->machine, queue));
}

static isonn_status open_binding(const isonn_execution *execution, const isn_port *port,
                                 void *handle, size_t offset, isn_binding *binding) {
    const isn_device_access *access = NULL;
    size_t bytes = 0;
    ISN_TRY(require_access(execution->machine.program, &access));
    ISN_TRY(access->hold_buffer(access, handle, port >= execution->outputs, &bytes));
    *binding = (isn_binding){.is_bound = true,
                             .raster.type = port->tensor->type,
                             .size = bytes - ISN_MIN(offset, bytes),
                             .shape = isn_shape_unknown(ISONN_UNKNOWN),
                             .device = {access, handle, offset}};
    return ISONN_OK;
}

static isonn_status bind(isonn_execution *execution, bool is_output, size_t index, void *handle,
                         size_t offset) {
    isn_port *port = NULL;
    isn_binding binding;
    ISN_TRY(isn_execution_find_port(execution, is_output, index, &port));
    isonn_status status = open_binding(execution, port, handle, offset, &binding);
    if (status == ISONN_OK)
        status = isn_port_take_binding(execution, port, &binding);
    return isn_execution_report(execution, isn_fail_at_port(status, execution, port));
}

isonn_status isonn_opencl_bind_input(isonn_execution *execution, size_t index,
                                     struct _cl_mem *buffer, size_t offset) {
    return buffer ? bind(execution, false, index, buffer, offset)
                  : isonn_bind_input(execution, index, NULL);
}

isonn_status isonn_opencl_bind_output(isonn_execution *execution, size_t index,
                                      struct _cl_mem *buffer, size_t offset) {
    return buffer ? bind(execution, true, index, buffer, offset)
                  : isonn_bind_output(execution, index, NULL);
}

isonn_status isonn_opencl_enqueue(isonn_execution *execution, struct _cl_event **event) {
    ISN_TRY(isn_execution_check_idle(execution));
    isn_link *link = &execution->machine.link;
    if (!link->queue)
        return isn_execution_report(
            execution,
            ISN_FAIL(ISONN_ERROR_STATE, "there is no queue of the caller's: set one first"));
    link->may_run_on = true;
    const isonn_status status = isonn_run(execution);
    link->may_run_on = false;
    if (status != ISONN_OK || !event)
        return status;
    return isn_execution_report(execution, link->access->mark(link->queue, event));
}
