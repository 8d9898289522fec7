#include "base/checked.h"
#include "base/error.h"
#include "ir/module.h"
#include "plan/layout.h"

isn_region *isn_schedule_region(isn_schedule *schedule) {
    return &schedule->region;
}

static isn_buffer_id add_buffer(isn_schedule *schedule, isn_buffer buffer) {
    isn_buffer *buffers = schedule->buffer_count < INT32_MAX
                              ? isn_region_grow(&schedule->region, schedule->buffers,
                                                schedule->buffer_count, sizeof buffer)
                              : NULL;
    if (!buffers) {
        schedule->is_out_of_memory = true;
        return ISN_NO_BUFFER;
    }
    buffer.host = (isn_buffer_id)schedule->buffer_count++;
    buffer.first = SIZE_MAX;
    buffers[buffer.host] = buffer;
    schedule->buffers = buffers;
    return buffer.host;
}

isn_buffer_id isn_schedule_tensor(isn_schedule *schedule, const isn_tensor *tensor) {
    if (!tensor)
        return ISN_NO_BUFFER;
    isn_buffer_id *id = &schedule->tensor_buffers[tensor->id];
    if (*id != ISN_NO_BUFFER)
        return *id;
    const void *data = tensor->data;
    if (!isn_tensor_is_aligned(tensor)) {
        data = isn_region_copy(&schedule->region, data, isn_tensor_bytes(tensor));
        schedule->is_out_of_memory |= !data;
    }
    *id =
        add_buffer(schedule, (isn_buffer){.tensor = tensor,
                                          .bytes = isn_tensor_bytes(tensor),
                                          .storage = tensor->data ? ISN_IN_CONSTANT : ISN_IN_ARENA,
                                          .data = data});
    return *id;
}

isn_buffer_id isn_schedule_temporary(isn_schedule *schedule, size_t bytes) {
    return add_buffer(schedule, (isn_buffer){.bytes = bytes, .storage = ISN_IN_ARENA});
}

isn_buffer_id isn_schedule_constant(isn_schedule *schedule, const void *data, size_t bytes) {
    return add_buffer(schedule,
                      (isn_buffer){.bytes = bytes, .storage = ISN_IN_CONSTANT, .data = data});
}

isn_buffer_id isn_schedule_variable(isn_schedule *schedule, size_t index) {
    const isn_tensor *variable = &schedule->graph->module->variables[index];
    return add_buffer(schedule, (isn_buffer){.tensor = variable,
                                             .bytes = isn_tensor_bytes(variable),
                                             .storage = ISN_IN_VARIABLE,
                                             .index = index});
}

isn_buffer_id isn_schedule_instance(isn_schedule *schedule, const isn_instance_type *type,
                                    void *context) {
    isn_instance *instances = isn_region_grow(&schedule->region, schedule->instances,
                                              schedule->instance_count, sizeof *instances);
    if (!instances) {
        if (type->release_context)
            type->release_context(context);
        schedule->is_out_of_memory = true;
        return ISN_NO_BUFFER;
    }
    const size_t index = schedule->instance_count++;
    instances[index] = (isn_instance){type, context};
    schedule->instances = instances;
    return add_buffer(schedule, (isn_buffer){.storage = ISN_IN_INSTANCE, .index = index});
}

isn_buffer *isn_schedule_host(isn_schedule *schedule, isn_buffer_id id) {
    isn_buffer *buffers = schedule->buffers;
    isn_buffer_id root = id;
    size_t offset = 0;
    for (; buffers[root].host != root; root = buffers[root].host)
        offset += buffers[root].offset;
    while (id != root) {
        isn_buffer *guest = &buffers[id];
        const size_t own_offset = guest->offset;
        id = guest->host;
        guest->host = root;
        guest->offset = offset;
        offset -= own_offset;
    }
    return &buffers[root];
}

/* Moves a host into another, if the tensor `member` fills it and it has no place yet. */
static bool move_into(isn_buffer *host, const isn_buffer *member, const isn_buffer *target,
                      size_t offset) {
    if (host->storage != ISN_IN_ARENA || host->bytes != member->bytes)
        return false;
    host->host = target->host;
    host->offset = offset;
    return true;
}

bool isn_schedule_alias(isn_schedule *schedule, const isn_tensor *part, const isn_tensor *whole,
                        size_t offset) {
    const isn_buffer_id part_id = isn_schedule_tensor(schedule, part);
    const isn_buffer_id whole_id = isn_schedule_tensor(schedule, whole);
    /* The caller's memory is aligned only for its own tensor's type. */
    if (schedule->is_out_of_memory || isn_type_size(part->type) != isn_type_size(whole->type))
        return false;
    isn_buffer *part_host = isn_schedule_host(schedule, part_id);
    isn_buffer *whole_host = isn_schedule_host(schedule, whole_id);
    const isn_buffer *inner = &schedule->buffers[part_id];
    const isn_buffer *outer = &schedule->buffers[whole_id];
    if (offset > outer->bytes || inner->bytes > outer->bytes - offset)
        return false;
    if (part_host == whole_host)
        return inner->offset == outer->offset + offset;
    return move_into(part_host, inner, whole_host, outer->offset + offset) ||
           (inner->bytes == outer->bytes && move_into(whole_host, outer, part_host, inner->offset));
}

static isonn_status add_scratch(isn_schedule *schedule, const isn_step *step, isn_buffer_id *id) {
    const size_t threads = step->grain && step->grain < step->rows ? (size_t)schedule->threads : 1;
    ISN_REQUIRE(step->scratch_bytes < PTRDIFF_MAX / threads - ISN_ALIGNMENT, ISONN_ERROR_LIMIT,
                "the scratch memory is too large for this address space");
    const size_t bytes = isn_round_up(step->scratch_bytes, ISN_ALIGNMENT) * threads;
    *id = bytes ? isn_schedule_temporary(schedule, bytes) : ISN_NO_BUFFER;
    return ISONN_OK;
}

isonn_status isn_schedule_add_step(isn_schedule *schedule, const isn_step *step) {
    isn_scheduled_step added = {*step, schedule->backend, ISN_NO_BUFFER};
    if (step->rows > 0)
        ISN_TRY(add_scratch(schedule, step, &added.scratch));
    if (schedule->is_out_of_memory)
        return ISN_OUT_OF_MEMORY();
    if (step->rows == 0)
        return ISONN_OK;
    added.step.slots =
        isn_region_copy(&schedule->region, step->slots, step->slot_count * sizeof *step->slots);
    isn_scheduled_step *steps =
        isn_region_grow(&schedule->region, schedule->steps, schedule->step_count, sizeof added);
    if (!added.step.slots || !steps)
        return ISONN_ERROR_MEMORY;
    steps[schedule->step_count++] = added;
    schedule->steps = steps;
    schedule->slot_count += step->slot_count;
    return ISONN_OK;
}

static void add_port(isn_schedule *schedule, const isn_tensor *tensor, size_t port) {
    const isn_buffer_id id = isn_schedule_tensor(schedule, tensor);
    if (id == ISN_NO_BUFFER || schedule->buffers[id].storage != ISN_IN_ARENA)
        return;
    schedule->buffers[id].storage = ISN_IN_PORT;
    schedule->buffers[id].index = port;
}

isn_schedule *isn_schedule_create(const isn_graph *graph, int threads) {
    isn_schedule *schedule = isn_allocate(graph->region.allocator, sizeof *schedule);
    if (!schedule)
        return NULL;
    *schedule = (isn_schedule){graph, {.allocator = graph->region.allocator}, threads, ""};
    schedule->tensor_buffers =
        ISN_REGION_NEW(&schedule->region, isn_buffer_id, graph->tensor_count);
    if (schedule->tensor_buffers) {
        for (size_t i = 0; i < graph->tensor_count; i++)
            schedule->tensor_buffers[i] = ISN_NO_BUFFER;
        for (size_t i = 0; i < graph->input_count; i++)
            add_port(schedule, graph->inputs[i], i);
        for (size_t i = 0; i < graph->output_count; i++)
            add_port(schedule, graph->outputs[i], graph->input_count + i);
        if (!schedule->is_out_of_memory)
            return schedule;
    }
    isn_schedule_destroy(schedule);
    return NULL;
}

void isn_schedule_destroy(isn_schedule *schedule) {
    if (!schedule)
        return;
    for (size_t i = 0; i < schedule->instance_count; i++)
        if (schedule->instances[i].type->release_context)
            schedule->instances[i].type->release_context(schedule->instances[i].context);
    const isonn_allocator *allocator = schedule->region.allocator;
    isn_region_clear(&schedule->region);
    isn_release(allocator, schedule);
}
