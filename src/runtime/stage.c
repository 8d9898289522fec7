/* Running one planned segment. */
#include "base/checked.h"
#include "base/poison.h"
#include "runtime/machine.h"

#include <string.h>

static isonn_status open_instances(isn_machine *machine, isn_stage *stage) {
    isonn_program *program = machine->program;
    const isn_schedule *schedule = stage->segment->schedule;
    isonn_status status = ISONN_OK;
    isn_mutex_lock(&program->mutex);
    while (status == ISONN_OK && schedule && stage->instance_count < schedule->instance_count) {
        const isn_instance *instance = &schedule->instances[stage->instance_count];
        status = instance->type->open(instance->context, &machine->link,
                                      &stage->instances[stage->instance_count]);
        stage->instance_count += status == ISONN_OK;
    }
    isn_mutex_unlock(&program->mutex);
    return status;
}

isonn_status isn_stage_open(isn_machine *machine, isn_segment *segment, isn_stage **stage) {
    const isn_schedule *schedule = segment->schedule;
    const size_t slots = schedule ? schedule->slot_count : 0;
    const size_t ports = segment->graph->input_count + segment->graph->output_count;
    const size_t instances = schedule ? schedule->instance_count : 0;
    isn_stage *opened =
        isn_allocate_zeroed(machine->supply.allocator, 1,
                            sizeof *opened + (slots + ports + instances) * sizeof(void *));
    if (!opened) {
        isn_segment_release(machine->program, segment);
        return ISONN_ERROR_MEMORY;
    }
    opened->segment = segment;
    opened->pointers = (void **)(opened + 1);
    opened->ports = opened->pointers + slots;
    opened->instances = opened->ports + ports;
    const isonn_status status = open_instances(machine, opened);
    if (status == ISONN_OK)
        *stage = opened;
    else
        isn_stage_close(machine, opened);
    return status;
}

void isn_stage_close(isn_machine *machine, isn_stage *stage) {
    isn_mutex_lock(&machine->program->mutex);
    for (size_t i = 0; i < stage->instance_count; i++) {
        const isn_instance *instance = &stage->segment->schedule->instances[i];
        instance->type->close(instance->context, stage->instances[i]);
    }
    isn_mutex_unlock(&machine->program->mutex);
    isn_segment_release(machine->program, stage->segment);
    isn_release(machine->supply.allocator, stage);
}

static void *address_of(const isn_machine *machine, const isn_stage *stage, const isn_slot *slot) {
    if (slot->buffer == ISN_NO_BUFFER)
        return NULL;
    const isn_buffer *buffer = &stage->segment->schedule->buffers[slot->buffer];
    unsigned char *base = stage->arena;
    if (buffer->storage == ISN_IN_CONSTANT)
        base = (unsigned char *)buffer->data;
    else if (buffer->storage == ISN_IN_VARIABLE)
        base = machine->state + machine->program->variable_offsets[buffer->index];
    else if (buffer->storage == ISN_IN_INSTANCE)
        base = stage->instances[buffer->index];
    else if (buffer->storage == ISN_IN_PORT)
        base = stage->ports[buffer->index];
    return base ? base + buffer->offset + slot->offset : NULL;
}

static void resolve_slots(const isn_machine *machine, isn_stage *stage) {
    const isn_schedule *schedule = stage->segment->schedule;
    void **pointer = stage->pointers;
    for (size_t i = 0; i < schedule->step_count; i++)
        for (size_t slot = 0; slot < schedule->steps[i].step.slot_count; slot++)
            *pointer++ = address_of(machine, stage, &schedule->steps[i].step.slots[slot]);
    stage->is_resolved = true;
}

static void set_address(isn_stage *stage, void **address, void *memory) {
    stage->is_resolved &= *address == memory;
    *address = memory;
}

isonn_status isn_stage_bind(isn_machine *machine, isn_frame *frame, isn_stage *stage) {
    const isn_segment *segment = stage->segment;
    ISN_TRY(isn_store_reserve(&machine->arena, &machine->supply, segment->schedule->arena_bytes));
    set_address(stage, &stage->arena, machine->arena.memory);
    for (size_t i = 0; i < segment->guard_count; i++) {
        const isn_crossing *guard = &segment->guards[i];
        if (guard->certainty == ISN_VARYING)
            set_address(stage, &stage->ports[guard->port], frame->values[guard->source->id]->data);
    }
    for (size_t i = 0; i < segment->result_count; i++) {
        const isn_crossing *result = &segment->results[i];
        isn_value *value;
        ISN_TRY(isn_frame_value(machine, frame, result->source, &value));
        if (result->certainty == ISN_LASTING)
            isn_value_borrow(value, &(isn_value){result->tensor->shape, result->bytes,
                                                 (void *)result->tensor->data});
        else
            ISN_TRY(
                isn_value_reserve(value, &machine->supply, &result->tensor->shape, result->bytes));
        value->certainty = result->certainty;
        set_address(stage, &stage->ports[result->port], value->data);
    }
    if (!stage->is_resolved)
        resolve_slots(machine, stage);
    return ISONN_OK;
}

typedef struct shared_step {
    const isn_step *step;
    void *const *buffers;
    unsigned char *scratch;
    atomic_int result;
    /* A message belongs to its thread, so the first worker to fail leaves its own here. */
    char message[ISN_MESSAGE_CAPACITY / 8];
} shared_step;

static void run_rows(void *context, size_t begin, size_t end, int thread) {
    shared_step *shared = context;
    const isn_step *step = shared->step;
    const size_t skipped = (size_t)thread * isn_round_up(step->scratch_bytes, ISN_ALIGNMENT);
    const isn_call call = {shared->buffers, shared->scratch ? shared->scratch + skipped : NULL,
                           begin, end};
    const int result = step->kernel(step->params, &call);
    int none = ISN_KERNEL_OK;
    if (result == ISN_KERNEL_OK || !atomic_compare_exchange_strong(&shared->result, &none, result))
        return;
    const size_t length = ISN_MIN(strlen(isn_error_message()), sizeof shared->message - 1);
    memcpy(shared->message, isn_error_message(), length);
    shared->message[length] = '\0';
}

static int run_step(isn_thread_pool *pool, const isn_step *step, void *const *buffers,
                    void *scratch) {
    if (!pool || step->grain == 0 || step->grain >= step->rows)
        return step->kernel(step->params, &(isn_call){buffers, scratch, 0, step->rows});
    shared_step shared;
    shared.step = step;
    shared.buffers = buffers;
    shared.scratch = scratch;
    atomic_init(&shared.result, ISN_KERNEL_OK);
    isn_thread_pool_run(pool, step->rows, step->grain, run_rows, &shared);
    const int result = atomic_load(&shared.result);
    if (result > 0)
        isn_error_set("%s", shared.message);
    return result;
}

static void expose(const isn_stage *stage, isn_buffer_id id) {
    const isn_buffer *buffer = id == ISN_NO_BUFFER ? NULL : &stage->segment->schedule->buffers[id];
    if (buffer && buffer->storage == ISN_IN_ARENA)
        ISN_UNPOISON((char *)stage->arena + buffer->offset, buffer->bytes);
}

/* For AddressSanitizer: of the arena, a step may touch only the buffers that it names. */
static void fence_step(const isn_stage *stage, const isn_scheduled_step *entry) {
    ISN_POISON(stage->arena, stage->segment->schedule->arena_bytes);
    expose(stage, entry->scratch);
    for (size_t i = 0; i < entry->step.slot_count; i++)
        expose(stage, entry->step.slots[i].buffer);
}

static isonn_status explain(const isn_step *step, int result) {
    isonn_status status = (isonn_status)result;
    if (result < 0)
        status = ISN_FAIL(ISONN_ERROR_DATA, "%s",
                          result == ISN_KERNEL_DIVISION_BY_ZERO ? "division by zero"
                                                                : "an index is out of range");
    return step->node ? isn_fail_at_node(status, step->node) : status;
}

isonn_status isn_stage_run(isn_machine *machine, const isn_frame *frame, const isn_stage *stage) {
    const isn_segment *segment = stage->segment;
    const isn_schedule *schedule = segment->schedule;
    void *const *buffers = stage->pointers;
    for (size_t i = 0; i < schedule->step_count; i++) {
        const isn_scheduled_step *entry = &schedule->steps[i];
        ISN_TRY(isn_machine_may_go_on(machine));
        void *scratch = address_of(machine, stage, &(isn_slot){.buffer = entry->scratch});
        const uint64_t start_ns = machine->watcher ? isn_clock_ns() : 0;
        if (ISN_POISONS)
            fence_step(stage, entry);
        const int result = run_step(machine->program->pool, &entry->step, buffers, scratch);
        ISN_UNPOISON(stage->arena, schedule->arena_bytes);
        if (result != ISN_KERNEL_OK)
            return explain(&entry->step, result);
        if (machine->watcher)
            ISN_TRY(machine->watcher(
                machine->watcher_context,
                &(isn_step_event){entry, segment, buffers, isn_clock_ns() - start_ns}));
        buffers += entry->step.slot_count;
    }
    for (size_t i = 0; i < segment->result_count; i++) {
        const isn_crossing *result = &segment->results[i];
        if (result->tensor->data && result->certainty != ISN_LASTING)
            memcpy(frame->values[result->source->id]->data, result->tensor->data, result->bytes);
    }
    return ISONN_OK;
}
