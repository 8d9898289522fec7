#include "runtime/machine.h"

isonn_status isn_machine_open(isn_machine *machine, isonn_program *program) {
    machine->program = program;
    machine->region.allocator = machine->supply.allocator = program->allocator;
    machine->frames = ISN_REGION_NEW(&machine->region, isn_frame *, program->module->graph_count);
    return machine->frames ? ISONN_OK : ISONN_ERROR_MEMORY;
}

static void close_stages(isn_machine *machine, isn_stage **list) {
    while (*list) {
        isn_stage *stage = *list;
        *list = stage->next;
        isn_stage_close(machine, stage);
    }
}

static void close_frame(isn_machine *machine, const isn_frame *frame) {
    const isn_graph *graph = frame->routine->graph;
    for (size_t i = 0; i < graph->node_count; i++)
        close_stages(machine, &frame->stages[i]);
    for (size_t i = 0; i < graph->tensor_count; i++)
        if (frame->values[i])
            isn_store_release(&frame->values[i]->store, &machine->supply);
    for (size_t i = 0; frame->carried && i < ISN_CARRIED_SETS * graph->input_count; i++)
        isn_store_release(&frame->carried[i].store, &machine->supply);
}

void isn_machine_close(isn_machine *machine) {
    for (size_t i = 0; machine->frames && i < machine->program->module->graph_count; i++)
        if (machine->frames[i])
            close_frame(machine, machine->frames[i]);
    isn_store_release(&machine->arena, &machine->supply);
    isn_store_release(&machine->probe, &machine->supply);
    isn_store_release(&machine->scratch, &machine->supply);
    isn_region_clear(&machine->region);
}

isonn_status isn_machine_frame(isn_machine *machine, size_t graph, isn_frame **frame) {
    *frame = machine->frames[graph];
    if (*frame)
        return ISONN_OK;
    isn_routine *routine = &machine->program->routines[graph];
    const isn_frame created = {
        routine, ISN_REGION_NEW(&machine->region, isn_value *, routine->graph->tensor_count),
        ISN_REGION_NEW(&machine->region, isn_stage *, routine->graph->node_count)};
    if (created.values && created.stages)
        *frame = machine->frames[graph] =
            isn_region_copy(&machine->region, &created, sizeof created);
    return *frame ? ISONN_OK : ISONN_ERROR_MEMORY;
}

isonn_status isn_frame_value(isn_machine *machine, isn_frame *frame, const isn_tensor *tensor,
                             isn_value **value) {
    *value = frame->values[tensor->id];
    if (*value)
        return ISONN_OK;
    *value = frame->values[tensor->id] = ISN_REGION_NEW(&machine->region, isn_value, 1);
    if (!*value)
        return ISONN_ERROR_MEMORY;
    (*value)->shape = tensor->shape;
    if (isn_tensor_is_constant(tensor))
        **value =
            (isn_value){tensor->shape, isn_tensor_bytes(tensor), (void *)tensor->data, ISN_LASTING};
    return ISONN_OK;
}

/* Gives NULL if the plan needs the bytes of a value that has none yet. */
static isonn_status find_stage(isn_machine *machine, isn_frame *frame, size_t position,
                               isn_stage **stage) {
    isn_stage **list = &frame->stages[position];
    isn_stage **link = list;
    while (*link && !isn_segment_fits((*link)->segment, frame->values))
        link = &(*link)->next;
    *stage = *link;
    if (*stage) {
        *link = (*stage)->next;
    } else {
        isn_segment *segment;
        ISN_TRY(isn_segment_acquire(machine->program, frame->routine, position, frame->values,
                                    &segment));
        if (!segment)
            return ISONN_OK;
        ISN_TRY(isn_stage_open(machine, segment, stage));
        link = list;
        for (size_t kept = 1; *link && kept < machine->program->cached_plans; kept++)
            link = &(*link)->next;
        close_stages(machine, link);
    }
    (*stage)->next = *list;
    *list = *stage;
    return ISONN_OK;
}

isonn_status isn_machine_prepare(isn_machine *machine, isn_frame *frame) {
    isn_stage *stage = NULL;
    if (frame->routine->graph->node_count > 0)
        ISN_TRY(find_stage(machine, frame, 0, &stage));
    return stage && stage->segment->schedule ? isn_stage_bind(machine, frame, stage) : ISONN_OK;
}

isonn_status isn_machine_run(isn_machine *machine, isn_frame *frame) {
    ISN_TRY(isn_machine_may_go_on(machine));
    for (size_t position = 0; position < frame->routine->graph->node_count;) {
        isn_stage *stage;
        ISN_TRY(find_stage(machine, frame, position, &stage));
        ISN_REQUIRE(stage, ISONN_ERROR_STATE, "a tensor that decides a shape has no value");
        if (stage->segment->schedule) {
            ISN_TRY(isn_stage_bind(machine, frame, stage));
            ISN_TRY(isn_stage_run(machine, frame, stage));
        } else {
            const isn_node *node = frame->routine->nodes[position];
            const isonn_status status = isn_run_unplanned(machine, frame, node);
            if (status != ISONN_OK)
                return isn_fail_at_node(status, node);
        }
        position = stage->segment->end;
    }
    return ISONN_OK;
}
