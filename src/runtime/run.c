/* One run of an execution: inputs in, the graph, outputs out. */
#include "base/checked.h"
#include "runtime/device.h"

isonn_status isn_require_shape(const isn_shape *shape) {
    ISN_REQUIRE(isn_shape_is_static(shape), ISONN_ERROR_STATE,
                "has the open shape %s: set its shape first", isn_shape_text(shape).text);
    return ISONN_OK;
}

static bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return a && b && (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

/* Kernels must not write where they read an input, so an output that is bound there is copied. */
static void lend_to_output(const isonn_execution *execution, const isn_port *port) {
    const isn_binding *binding = &port->binding;
    isn_value *value = port->value;
    const bool is_direct = isn_binding_is_direct(binding, port->is_planned ? &value->shape : NULL);
    value->lent = is_direct ? binding->raster.data : NULL;
    value->lent_bytes = port->is_planned ? ISN_MIN(value->bytes, binding->size) : binding->size;
    for (size_t i = 0; value->lent && i < execution->input_count; i++) {
        const isn_store *store = &execution->inputs[i].value->store;
        if (overlap(value->lent, value->lent_bytes, store->memory, store->capacity))
            value->lent = NULL;
    }
}

static isonn_status plan_output(isn_machine *machine, isn_port *port) {
    const isn_value *source = port->source;
    port->is_planned = isn_shape_is_static(&source->shape);
    if (!port->is_planned || port->value == source)
        return ISONN_OK;
    return isn_value_reserve(port->value, &machine->supply, &source->shape, source->bytes);
}

isonn_status isn_execution_prepare(isonn_execution *execution) {
    if (execution->is_prepared)
        return ISONN_OK;
    for (isn_port *port = execution->inputs; port < execution->outputs; port++) {
        ISN_TRY(isn_fail_at_port(isn_require_shape(&port->value->shape), execution, port));
        port->value->data = NULL;
    }
    for (size_t i = 0; i < execution->output_count; i++) {
        isn_port *port = &execution->outputs[i];
        port->has_value = port->is_planned = false;
        lend_to_output(execution, port);
        if (port->tensor->producer)
            port->source->shape = isn_shape_unknown(ISONN_UNKNOWN);
    }
    ISN_TRY(isn_machine_prepare(&execution->machine, execution->frame));
    for (size_t i = 0; i < execution->output_count; i++)
        ISN_TRY(plan_output(&execution->machine, &execution->outputs[i]));
    execution->is_prepared = true;
    return ISONN_OK;
}

isonn_status isonn_prepare(isonn_execution *execution) {
    ISN_TRY(isn_execution_check_idle(execution));
    return isn_execution_report(execution, isn_execution_prepare(execution));
}

static isonn_status check_supplied(const isonn_execution *execution) {
    for (const isn_port *port = execution->inputs; port < execution->outputs; port++) {
        if (port->has_value)
            continue;
        ISN_TRY(isn_fail_at_port(isn_require_shape(&port->value->shape), execution, port));
        if (port->value->bytes > 0)
            return isn_fail_at_port(
                ISN_FAIL(ISONN_ERROR_STATE, "has no value: write it or bind it first"), execution,
                port);
    }
    return ISONN_OK;
}

isonn_status isn_execution_claim(isonn_execution *execution) {
    int idle = ISN_IDLE;
    if (!atomic_compare_exchange_strong(&execution->machine.activity, &idle, ISN_RUNNING))
        return isn_execution_report(execution, ISN_FAIL(ISONN_ERROR_STATE, ISN_BUSY_MESSAGE));
    const isonn_status status = isn_execution_report(execution, check_supplied(execution));
    if (status != ISONN_OK)
        atomic_store(&execution->machine.activity, ISN_IDLE);
    return status;
}

/* Callers feed an output back by binding its memory to an input, which must then be copied. */
static bool is_overwritten(const isonn_execution *execution, const isn_port *input) {
    const void *data = input->binding.raster.data;
    const size_t bytes = input->value->bytes;
    for (size_t i = 0; i < execution->output_count; i++) {
        const isn_port *port = &execution->outputs[i];
        const isn_value *output = port->value;
        if (overlap(data, bytes, output->lent, output->lent_bytes) ||
            overlap(data, bytes, output->store.memory, output->store.capacity) ||
            (output->lent &&
             isn_shared_memory_overlaps(&input->binding.mapping, bytes, &port->binding.mapping,
                                        output->lent_bytes)))
            return true;
    }
    return false;
}

static isonn_status take_input(isonn_execution *execution, const isn_port *port) {
    isn_value *value = port->value;
    const isn_binding *binding = &port->binding;
    if (binding->is_bound && isn_binding_is_direct(binding, &value->shape) &&
        !is_overwritten(execution, port)) {
        value->data = binding->raster.data;
        return ISONN_OK;
    }
    ISN_TRY(isn_store_reserve(&value->store, &execution->machine.supply, value->bytes));
    value->data = value->store.memory;
    if (binding->is_bound)
        isn_binding_transfer(binding, port->tensor, &value->shape, value->data, false);
    return ISONN_OK;
}

static isonn_status give_output(const isn_port *port) {
    const isn_value *value = port->value;
    const isn_binding *binding = &port->binding;
    if (!binding->is_bound)
        return ISONN_OK;
    if (!port->is_planned)
        ISN_TRY(isn_binding_check(binding, &value->shape));
    if (value->data != binding->raster.data)
        isn_binding_transfer(binding, port->tensor, &value->shape, value->data, true);
    return ISONN_OK;
}

static isonn_status run_graph(isonn_execution *execution) {
    isn_machine *machine = &execution->machine;
    isn_port *const end = execution->outputs + execution->output_count;
    for (isn_port *port = execution->outputs; port < end; port++) {
        port->has_value = false;
        lend_to_output(execution, port);
        if (port->binding.is_bound && port->is_planned)
            ISN_TRY(isn_fail_at_port(isn_binding_check(&port->binding, &port->value->shape),
                                     execution, port));
    }
    for (const isn_port *port = execution->inputs; port < execution->outputs; port++)
        ISN_TRY(take_input(execution, port));
    if (machine->link.access)
        ISN_TRY(isn_link_begin_run(execution));
    ISN_TRY(isn_machine_run(machine, execution->frame));
    for (const isn_port *port = execution->outputs; port < end; port++)
        if (port->value != port->source)
            ISN_TRY(isn_value_copy(port->value, &machine->supply, port->source));
    for (const isn_port *port = execution->outputs; port < end; port++)
        ISN_TRY(isn_fail_at_port(give_output(port), execution, port));
    if (machine->link.access)
        ISN_TRY(isn_link_end_run(execution));
    for (isn_port *port = execution->outputs; port < end; port++)
        port->has_value = true;
    return ISONN_OK;
}

static isonn_status run_with_memory_synchronised(isonn_execution *execution) {
    const isn_port *port = execution->inputs;
    isonn_status status = ISONN_OK;
    while (status == ISONN_OK && port < execution->outputs + execution->output_count) {
        if (port->binding.mapping.is_dma)
            status =
                isn_fail_at_port(isn_shared_memory_begin(&port->binding.mapping), execution, port);
        port += status == ISONN_OK;
    }
    if (status == ISONN_OK)
        status = run_graph(execution);
    /* Without its end, a device may not see what the run wrote. */
    for (const isn_port *begun = execution->inputs; begun < port; begun++) {
        const isonn_status ended = begun->binding.mapping.is_dma
                                       ? isn_shared_memory_end(&begun->binding.mapping)
                                       : ISONN_OK;
        if (ended != ISONN_OK)
            status = isn_fail_at_port(ended, execution, begun);
    }
    for (size_t i = 0; i < execution->output_count && status != ISONN_OK; i++)
        execution->outputs[i].has_value = false;
    return status;
}

void isn_execution_set_deadline(isonn_execution *execution) {
    execution->machine.deadline_ns =
        execution->timeout_ns ? isn_deadline_after(execution->timeout_ns) : 0;
}

isonn_status isn_execution_perform(isonn_execution *execution) {
    isn_execution_set_deadline(execution);
    execution->node_ns = 0;
    ISN_TRY(isn_execution_prepare(execution));
    ISN_TRY(isn_state_lock(execution));
    const isonn_status status = run_with_memory_synchronised(execution);
    isn_state_unlock(execution);
    return status;
}

isonn_status isonn_run(isonn_execution *execution) {
    ISN_REQUIRE_POINTER(execution);
    ISN_TRY(isn_execution_claim(execution));
    const isonn_status status = isn_execution_report(execution, isn_execution_perform(execution));
    atomic_store_explicit(&execution->machine.activity, ISN_IDLE, memory_order_release);
    return status;
}

isonn_status isonn_cancel(isonn_execution *execution) {
    ISN_REQUIRE_POINTER(execution);
    int running = ISN_RUNNING;
    atomic_compare_exchange_strong(&execution->machine.activity, &running, ISN_CANCELLING);
    return ISONN_OK;
}
