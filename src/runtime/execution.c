#include "runtime/execution.h"

#include "base/checked.h"
#include "runtime/device.h"

static isonn_status open_port(isonn_execution *execution, isn_port *port, const isn_tensor *tensor,
                              const isn_tensor *declared, bool is_output) {
    isn_machine *machine = &execution->machine;
    const bool is_taken = execution->frame->values[tensor->id];
    port->tensor = tensor;
    port->declared = declared;
    port->layout = isn_model_layout(machine->program->model, declared);
    ISN_TRY(isn_frame_value(machine, execution->frame, tensor, &port->source));
    if (is_output && (is_taken || !tensor->producer)) {
        port->value = ISN_REGION_NEW(&machine->region, isn_value, 1);
        return port->value ? ISONN_OK : ISONN_ERROR_MEMORY;
    }
    port->value = port->source;
    if (!is_output)
        port->value->shape = isn_default_shape(tensor);
    if (isn_shape_is_static(&port->value->shape))
        port->value->bytes = isn_bytes_of(tensor->type, &port->value->shape);
    return ISONN_OK;
}

static isonn_status open_ports(isonn_execution *execution) {
    const isn_graph *graph = execution->frame->routine->graph;
    const isn_graph *declared = execution->machine.program->model->module->graphs[execution->graph];
    execution->inputs = ISN_REGION_NEW(&execution->machine.region, isn_port,
                                       graph->input_count + graph->output_count);
    if (!execution->inputs)
        return ISONN_ERROR_MEMORY;
    execution->outputs = execution->inputs + graph->input_count;
    execution->input_count = graph->input_count;
    execution->output_count = graph->output_count;
    for (size_t i = 0; i < graph->input_count; i++)
        ISN_TRY(open_port(execution, &execution->inputs[i], graph->inputs[i], declared->inputs[i],
                          false));
    for (size_t i = 0; i < graph->output_count; i++)
        ISN_TRY(open_port(execution, &execution->outputs[i], graph->outputs[i],
                          declared->outputs[i], true));
    return ISONN_OK;
}

static const isonn_allocator *arena_allocator(const isonn_program *program) {
    for (size_t i = 0; i < program->backend_count; i++)
        if (program->backends[i]->arena_allocator)
            return program->backends[i]->arena_allocator;
    return program->allocator;
}

static isonn_status open_arena(isonn_execution *execution, const isonn_execution_options *options) {
    isonn_program *program = execution->machine.program;
    size_t bytes = program->arena_bytes;
    if (execution->graph != 0)
        ISN_TRY(isn_program_plan_entry(program, execution->graph, &bytes));
    unsigned char *memory = options->arena;
    if (memory) {
        /* Callers can learn only the main graph's size, so that must do for any signature. */
        bytes = ISN_MIN(bytes, program->arena_bytes);
        ISN_REQUIRE_ARGUMENT(options->arena_size >= bytes,
                             "the arena has %zu bytes, but the program needs %zu",
                             options->arena_size, bytes);
        bytes = options->arena_size;
    } else if (!(memory = execution->block = isn_allocate(arena_allocator(program), bytes))) {
        return ISONN_ERROR_MEMORY;
    }
    const size_t skipped = (size_t)(-(uintptr_t)memory) % ISN_ALIGNMENT;
    execution->machine.supply.next = memory + skipped;
    execution->machine.supply.remaining = bytes - skipped;
    return ISONN_OK;
}

static isonn_status open_execution(isonn_execution *execution, isonn_program *program,
                                   const isonn_execution_options *options) {
    ISN_TRY(isn_machine_open(&execution->machine, isn_program_retain(program)));
    const isonn_execution *other = options->share_state;
    ISN_REQUIRE_ARGUMENT(!other || other->machine.program == program,
                         "`share_state` is an execution of another program");
    execution->timeout_ns = options->timeout_ns;
    ISN_TRY(isn_model_find_graph(program->model, options->signature, &execution->graph));
    ISN_TRY(open_arena(execution, options));
    ISN_TRY(isn_machine_frame(&execution->machine, execution->graph, &execution->frame));
    ISN_TRY(open_ports(execution));
    ISN_TRY(isn_link_open(execution));
    ISN_TRY(isn_state_open(execution, other ? other->state : NULL));
    /* Default shapes may be open, or unworkable; the user has yet to give the real ones. */
    const isonn_status status = isn_execution_prepare(execution);
    if (status != ISONN_OK && status != ISONN_ERROR_STATE && status != ISONN_ERROR_MODEL)
        return status;
    return other ? ISONN_OK : isn_state_reset(execution);
}

isonn_status isonn_execution_create(isonn_program *program, const isonn_execution_options *options,
                                    isonn_execution **execution) {
    ISN_REQUIRE_POINTER(execution);
    *execution = NULL;
    ISN_REQUIRE_POINTER(program);
    isonn_execution_options own;
    ISN_TRY(ISN_READ_STRUCT(options, &own));
    isonn_execution *created = isn_allocate_zeroed(program->allocator, 1, sizeof *created);
    if (!created)
        return isn_model_report(program->model, ISONN_ERROR_MEMORY);
    const isonn_status status =
        isn_model_report(program->model, open_execution(created, program, &own));
    if (status == ISONN_OK)
        *execution = created;
    else
        isn_execution_destroy(created);
    return status;
}

void isn_execution_destroy(isonn_execution *execution) {
    isn_machine *machine = &execution->machine;
    isonn_program *program = machine->program;
    for (size_t i = 0; i < execution->input_count + execution->output_count; i++) {
        isn_port *port = &execution->inputs[i];
        isn_binding_close(&port->binding);
        if (port->value)
            isn_store_release(&port->value->store, &machine->supply);
    }
    isn_link_close(&machine->link);
    isn_state_close(execution);
    isn_store_release(&execution->observed, &machine->supply);
    isn_machine_close(machine);
    isn_release(arena_allocator(program), execution->block);
    isn_release(program->allocator, execution);
    isonn_program_release(program);
}

void isonn_execution_release(isonn_execution *execution) {
    if (execution && isn_workers_let_go(execution))
        isn_execution_destroy(execution);
}

isonn_status isn_execution_report(const isonn_execution *execution, isonn_status status) {
    return status == ISONN_OK ? status
                              : isn_model_report(execution->machine.program->model, status);
}

isonn_status isn_execution_check_idle(const isonn_execution *execution) {
    ISN_REQUIRE_POINTER(execution);
    if (atomic_load(&execution->machine.activity) == ISN_IDLE)
        return ISONN_OK;
    return isn_execution_report(execution, ISN_FAIL(ISONN_ERROR_STATE, ISN_BUSY_MESSAGE));
}

isonn_status isn_fail_at_port(isonn_status status, const isonn_execution *execution,
                              const isn_port *port) {
    if (status == ISONN_OK)
        return status;
    const bool is_output = port >= execution->outputs;
    return ISN_FAIL_AT(status, "%s %zu (\"%.200s\")", is_output ? "output" : "input",
                       (size_t)(port - (is_output ? execution->outputs : execution->inputs)),
                       port->declared->name);
}

isonn_status isonn_set_timeout(isonn_execution *execution, uint64_t timeout_ns) {
    ISN_TRY(isn_execution_check_idle(execution));
    execution->timeout_ns = timeout_ns;
    return ISONN_OK;
}

void isn_execution_watch(isonn_execution *execution, isn_step_watcher *watcher, void *context) {
    execution->machine.watcher = watcher;
    execution->machine.watcher_context = context;
}

const isn_schedule *isn_execution_schedule(const isonn_execution *execution) {
    const isn_frame *frame = execution->frame;
    const isn_stage *stage = frame->routine->graph->node_count ? frame->stages[0] : NULL;
    return stage && execution->is_prepared ? stage->segment->schedule : NULL;
}
