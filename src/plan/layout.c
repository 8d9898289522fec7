#include "plan/layout.h"

#include "base/checked.h"
#include "base/error.h"
#include "plan/arena.h"

enum {
    SEARCH_ROUNDS = 48
};

static void note_use(isn_schedule *schedule, isn_buffer_id id, size_t step) {
    if (id == ISN_NO_BUFFER)
        return;
    isn_buffer *host = isn_schedule_host(schedule, id);
    host->first = ISN_MIN(host->first, step);
    host->last = step;
}

static void find_lifetimes(isn_schedule *schedule) {
    for (size_t index = 0; index < schedule->step_count; index++) {
        const isn_scheduled_step *entry = &schedule->steps[index];
        note_use(schedule, entry->scratch, index);
        for (size_t i = 0; i < entry->step.slot_count; i++)
            note_use(schedule, entry->step.slots[i].buffer, index);
    }
}

/* The slot's host, if that is arena memory which the slot covers whole. */
static isn_buffer *covered_host(isn_schedule *schedule, const isn_slot *slot) {
    if (slot->buffer == ISN_NO_BUFFER || slot->offset != 0)
        return NULL;
    isn_buffer *host = isn_schedule_host(schedule, slot->buffer);
    return host->storage == ISN_IN_ARENA && host->bytes == schedule->buffers[slot->buffer].bytes
               ? host
               : NULL;
}

static isn_buffer *sole_output(isn_schedule *schedule, const isn_step *step) {
    const isn_slot *written = NULL;
    for (size_t i = 0; i < step->slot_count; i++) {
        if (step->slots[i].access != ISN_WRITE)
            continue;
        if (written)
            return NULL;
        written = &step->slots[i];
    }
    return written ? covered_host(schedule, written) : NULL;
}

static bool is_only_read_in_place(isn_schedule *schedule, const isn_step *step,
                                  const isn_buffer *host) {
    for (size_t i = 0; i < step->slot_count; i++) {
        const isn_slot *slot = &step->slots[i];
        if (slot->buffer != ISN_NO_BUFFER && isn_schedule_host(schedule, slot->buffer) == host &&
            (slot->access != ISN_READ_IN_PLACE || !covered_host(schedule, slot)))
            return false;
    }
    return true;
}

static void run_in_place(isn_schedule *schedule, size_t index) {
    const isn_step *step = &schedule->steps[index].step;
    isn_buffer *output = sole_output(schedule, step);
    for (size_t i = 0; output && output->first == index && i < step->slot_count; i++) {
        isn_buffer *input = step->slots[i].access == ISN_READ_IN_PLACE
                                ? covered_host(schedule, &step->slots[i])
                                : NULL;
        if (input && input->last == index && input->bytes == output->bytes &&
            is_only_read_in_place(schedule, step, input)) {
            output->host = input->host;
            input->last = output->last;
            return;
        }
    }
}

static bool takes_arena(const isn_schedule *schedule, size_t id) {
    const isn_buffer *buffer = &schedule->buffers[id];
    return buffer->host == (isn_buffer_id)id && buffer->storage == ISN_IN_ARENA &&
           buffer->first <= buffer->last;
}

static isonn_status place_hosts(isn_schedule *schedule) {
    const isonn_allocator *allocator = schedule->region.allocator;
    isn_arena_buffer *needs = isn_allocate_zeroed(allocator, schedule->buffer_count, sizeof *needs);
    if (!needs)
        return ISONN_ERROR_MEMORY;
    size_t count = 0;
    for (size_t id = 0; id < schedule->buffer_count; id++) {
        const isn_buffer *buffer = &schedule->buffers[id];
        if (takes_arena(schedule, id))
            needs[count++] = (isn_arena_buffer){buffer->bytes, buffer->first, buffer->last};
    }
    const isonn_status status =
        isn_plan_arena(needs, count, &(isn_arena_options){allocator, ISN_ALIGNMENT, SEARCH_ROUNDS},
                       &schedule->arena_bytes);
    count = 0;
    for (size_t id = 0; id < schedule->buffer_count; id++)
        if (takes_arena(schedule, id))
            schedule->buffers[id].offset = needs[count++].offset;
    isn_release(allocator, needs);
    return status;
}

isonn_status isn_schedule_lay_out(isn_schedule *schedule) {
    if (schedule->is_out_of_memory)
        return ISN_OUT_OF_MEMORY();
    find_lifetimes(schedule);
    for (size_t index = 0; index < schedule->step_count; index++)
        run_in_place(schedule, index);
    for (size_t id = 0; id < schedule->buffer_count; id++)
        isn_schedule_host(schedule, (isn_buffer_id)id);
    ISN_TRY(place_hosts(schedule));
    for (size_t id = 0; id < schedule->buffer_count; id++) {
        isn_buffer *buffer = &schedule->buffers[id];
        isn_buffer placed = schedule->buffers[buffer->host];
        if (buffer->host == (isn_buffer_id)id)
            continue;
        placed.tensor = buffer->tensor;
        placed.bytes = buffer->bytes;
        placed.offset += buffer->offset;
        *buffer = placed;
    }
    return ISONN_OK;
}
