#include "backends/cpu/lowering.h"

enum {
    /* Handing work to another core, and moving its data there, costs about as much as this. */
    CYCLES_PER_THREAD = 10000,
    /* Spare pieces let a thread that runs late be helped. */
    PIECES_PER_THREAD = 4
};

isn_slot isn_cpu_read(isn_lowering *lowering, const isn_tensor *tensor) {
    return (isn_slot){isn_schedule_tensor(lowering->schedule, tensor), ISN_READ, 0};
}

isn_slot isn_cpu_write(isn_lowering *lowering, const isn_tensor *tensor) {
    return (isn_slot){isn_schedule_tensor(lowering->schedule, tensor), ISN_WRITE, 0};
}

isn_slot isn_cpu_read_in_place(isn_lowering *lowering, const isn_tensor *tensor,
                               const isn_tensor *output) {
    isn_slot slot = isn_cpu_read(lowering, tensor);
    if (tensor && isn_tensor_elements(tensor) == isn_tensor_elements(output) &&
        isn_type_bits(tensor->type) == isn_type_bits(output->type))
        slot.access = ISN_READ_IN_PLACE;
    return slot;
}

isn_slot isn_cpu_temporary(isn_lowering *lowering, size_t bytes) {
    return (isn_slot){isn_schedule_temporary(lowering->schedule, bytes), ISN_WRITE, 0};
}

isn_slot isn_cpu_constant(isn_lowering *lowering, const void *data, size_t bytes) {
    return (isn_slot){isn_schedule_constant(lowering->schedule, data, bytes), ISN_READ, 0};
}

isonn_status isn_cpu_add_step(isn_lowering *lowering, const isn_step *step, size_t params_size) {
    isn_step own = *step;
    own.node = lowering->node;
    own.fused_nodes = lowering->fused_nodes;
    own.params = isn_region_copy(lowering->region, step->params, params_size);
    if (!own.params)
        return ISONN_ERROR_MEMORY;
    if (!lowering->captured)
        return isn_schedule_add_step(lowering->schedule, &own);
    own.slots = NULL;
    *lowering->captured = (isn_captured_step){own, step->slots[1]};
    return ISONN_OK;
}

size_t isn_cpu_threads_for(const isn_lowering *lowering, double cycles) {
    const double worthwhile = ISN_MAX(cycles / CYCLES_PER_THREAD, 1);
    return lowering->captured ? 1 : (size_t)ISN_MIN(worthwhile, lowering->cpu->options.threads);
}

size_t isn_cpu_grain(const isn_lowering *lowering, size_t rows, double cycles_per_row,
                     size_t multiple) {
    const double cycles = (double)rows * cycles_per_row;
    const size_t threads = isn_cpu_threads_for(lowering, cycles);
    if (threads == 1)
        return 0;
    const double worthwhile = cycles / CYCLES_PER_THREAD / (double)threads;
    const size_t pieces = threads * (size_t)ISN_MIN(worthwhile, PIECES_PER_THREAD);
    return isn_round_up(isn_divide_up(rows, ISN_MAX(pieces, threads)), multiple);
}

const isn_node *isn_cpu_fusable_user(const isn_lowering *lowering) {
    const isn_partition *partition = lowering->partition;
    const size_t next = lowering->position + lowering->fused_nodes + 1;
    if (lowering->cpu->options.keep_tensors || next == partition->node_count)
        return NULL;
    const isn_tensor *output = partition->nodes[next - 1]->outputs[0];
    const isn_node *user = isn_tensor_sole_user(output);
    return user == partition->nodes[next] && !partition->escapes[output->id] ? user : NULL;
}
