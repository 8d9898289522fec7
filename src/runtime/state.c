/* An execution's variables. A saved state is a fingerprint of their types and shapes, and then
 * their bytes, one after another in the model's order. */
#include "base/hash.h"
#include "runtime/execution.h"

#include <string.h>

static void initialize(const isn_tensor *variable, void *memory) {
    const size_t bytes = isn_tensor_bytes(variable);
    if (variable->data) {
        memcpy(memory, variable->data, bytes);
        return;
    }
    memset(memory, 0, bytes);
    const isn_quant *quant = &variable->quant;
    if (quant->count == 0 || (quant->count == 1 && quant->zero_points[0] == 0))
        return;
    const size_t inner =
        (size_t)isn_shape_product(&variable->shape, quant->axis + 1, variable->shape.rank);
    for (size_t i = 0, count = isn_tensor_elements(variable); i < count; i++)
        isn_store_integer(variable->type, memory, i, quant->zero_points[i / inner % quant->count]);
}

isonn_status isn_state_reset(isonn_execution *execution) {
    isn_machine *machine = &execution->machine;
    const isn_module *module = machine->program->module;
    for (size_t i = 0; i < module->variable_count; i++)
        initialize(&module->variables[i], machine->state + machine->program->variable_offsets[i]);
    if (module->init_graph == ISN_NO_GRAPH)
        return ISONN_OK;
    isn_frame *frame;
    ISN_TRY(isn_machine_frame(machine, module->init_graph, &frame));
    isn_execution_set_deadline(execution);
    return isn_machine_run(machine, frame);
}

isonn_status isn_state_open(isonn_execution *execution, isn_state *shared) {
    const isonn_program *program = execution->machine.program;
    if (program->module->variable_count == 0)
        return ISONN_OK;
    isn_state *state =
        shared ? shared
               : isn_allocate_zeroed(program->allocator, 1, ISN_ALIGNMENT + program->state_bytes);
    if (!state)
        return ISONN_ERROR_MEMORY;
    atomic_fetch_add(&state->references, 1);
    execution->state = state;
    execution->machine.state = (unsigned char *)state + ISN_ALIGNMENT;
    return ISONN_OK;
}

void isn_state_close(isonn_execution *execution) {
    if (execution->state && atomic_fetch_sub(&execution->state->references, 1) == 1)
        isn_release(execution->machine.program->allocator, execution->state);
}

isonn_status isn_state_lock(const isonn_execution *execution) {
    ISN_REQUIRE(!execution->state || !atomic_exchange(&execution->state->is_in_use, true),
                ISONN_ERROR_STATE, "another execution that shares the state is using it");
    return ISONN_OK;
}

void isn_state_unlock(const isonn_execution *execution) {
    if (execution->state)
        atomic_store_explicit(&execution->state->is_in_use, false, memory_order_release);
}

isonn_status isonn_reset_state(isonn_execution *execution) {
    ISN_TRY(isn_execution_check_idle(execution));
    ISN_TRY(isn_execution_report(execution, isn_state_lock(execution)));
    const isonn_status status = isn_state_reset(execution);
    isn_state_unlock(execution);
    return isn_execution_report(execution, status);
}

static uint64_t fingerprint(const isn_module *module) {
    uint64_t hash = ISN_HASH_START;
    for (size_t i = 0; i < module->variable_count; i++) {
        const isn_tensor *variable = &module->variables[i];
        hash = isn_hash(hash, &(uint8_t){(uint8_t)variable->type}, 1);
        hash = isn_hash(hash, &(uint8_t){(uint8_t)variable->shape.rank}, 1);
        hash = isn_hash(hash, variable->shape.dim, (size_t)variable->shape.rank * sizeof(int64_t));
    }
    return hash;
}

size_t isonn_program_state_size(const isonn_program *program) {
    if (!program)
        return 0;
    size_t size = sizeof(uint64_t);
    for (size_t i = 0; i < program->module->variable_count; i++)
        size += isn_tensor_bytes(&program->module->variables[i]);
    return size;
}

/* `saved` is only read unless `is_saving`. */
static isonn_status transfer(const isonn_execution *execution, unsigned char *saved, size_t size,
                             bool is_saving) {
    const isonn_program *program = execution->machine.program;
    ISN_REQUIRE_ARGUMENT(saved, "`data` is NULL");
    ISN_REQUIRE_ARGUMENT(size >= isonn_program_state_size(program),
                         "%zu bytes are given, but the state takes %zu", size,
                         isonn_program_state_size(program));
    const uint64_t expected = fingerprint(program->module);
    ISN_REQUIRE_ARGUMENT(is_saving || memcmp(saved, &expected, sizeof expected) == 0,
                         "these bytes are not a saved state of this model");
    ISN_TRY(isn_state_lock(execution));
    if (is_saving)
        memcpy(saved, &expected, sizeof expected);
    saved += sizeof expected;
    for (size_t i = 0; i < program->module->variable_count; i++) {
        unsigned char *live = execution->machine.state + program->variable_offsets[i];
        const size_t bytes = isn_tensor_bytes(&program->module->variables[i]);
        memcpy(is_saving ? saved : live, is_saving ? live : saved, bytes);
        saved += bytes;
    }
    isn_state_unlock(execution);
    return ISONN_OK;
}

isonn_status isonn_save_state(const isonn_execution *execution, void *data, size_t size) {
    ISN_TRY(isn_execution_check_idle(execution));
    return isn_execution_report(execution, transfer(execution, data, size, true));
}

isonn_status isonn_restore_state(isonn_execution *execution, const void *data, size_t size) {
    ISN_TRY(isn_execution_check_idle(execution));
    return isn_execution_report(execution, transfer(execution, (void *)data, size, false));
}
