/* The program's cache of segments. */
#include "runtime/segment.h"

#include "plan/partition.h"
#include "runtime/builtin.h"

#include <string.h>

static bool guard_holds(const isn_crossing *guard, const isn_value *value) {
    if (!isn_shape_equal(&value->shape, &guard->tensor->shape))
        return false;
    if (guard->certainty == ISN_SETTLED)
        return value->data && memcmp(value->data, guard->tensor->data, guard->bytes) == 0;
    return guard->certainty == ISN_VARYING ||
           (value->certainty == ISN_LASTING && value->data == guard->tensor->data);
}

bool isn_segment_fits(const isn_segment *segment, isn_value *const *values) {
    for (size_t i = 0; i < segment->guard_count; i++)
        if (!guard_holds(&segment->guards[i], values[segment->guards[i].source->id]))
            return false;
    return true;
}

/* The segment lies in its own graph's region. */
static void drop(isn_segment *segment) {
    if (--segment->references > 0)
        return;
    isn_schedule_destroy(segment->schedule);
    isn_graph_destroy(segment->graph);
}

static void drop_all(isn_segment **list) {
    while (*list) {
        isn_segment *segment = *list;
        *list = segment->next;
        drop(segment);
    }
}

static void log_plan(const isonn_program *program, const isn_schedule *schedule) {
    const char *chosen = program->backends[0]->name;
    const char *builtin = isn_builtin_backend()->name;
    const isn_scheduled_step *stray = NULL;
    size_t stray_count = 0;
    for (size_t i = schedule->step_count; chosen != builtin && i-- > 0;) {
        const isn_scheduled_step *entry = &schedule->steps[i];
        if (entry->backend != chosen && entry->backend != builtin && entry->step.node) {
            stray = entry;
            stray_count++;
        }
    }
    isn_model_log(program->model, ISONN_LOG_INFO, "planned %zu steps in an arena of %zu bytes",
                  schedule->step_count, schedule->arena_bytes);
    if (stray)
        isn_model_log(program->model, ISONN_LOG_WARNING,
                      "node %zu (%s) runs on %s; steps that are not on %s: %zu",
                      stray->step.node->origin.index, stray->step.node->def->name, stray->backend,
                      chosen, stray_count);
}

static isonn_status schedule_segment(isonn_program *program, isn_segment *segment,
                                     const bool *is_lasting) {
    segment->schedule = isn_schedule_create(segment->graph, program->threads);
    if (!segment->schedule)
        return ISONN_ERROR_MEMORY;
    const isn_partition_policy policy = {program, isn_program_choose_backend,
                                         program->flags & ISONN_OBSERVABLE ? isn_add_observation
                                                                           : NULL};
    ISN_TRY(isn_partition_graph(segment->graph, is_lasting, &policy, segment->schedule));
    ISN_TRY(isn_schedule_lay_out(segment->schedule));
    log_plan(program, segment->schedule);
    return ISONN_OK;
}

static isonn_status plan_segment(isonn_program *program, isn_routine *routine, size_t begin,
                                 isn_value *const *values, isn_segment **segment) {
    const bool *is_lasting;
    ISN_TRY(isn_segment_specialize(program, routine, begin, values, segment, &is_lasting));
    const isonn_status status =
        *segment && is_lasting ? schedule_segment(program, *segment, is_lasting) : ISONN_OK;
    if (status != ISONN_OK) {
        drop(*segment);
        *segment = NULL;
    }
    return status;
}

static isonn_status acquire(isonn_program *program, isn_routine *routine, size_t begin,
                            isn_value *const *values, isn_segment **segment) {
    isn_segment **list = &routine->segments[begin];
    isn_segment **link = list;
    while (*link && !isn_segment_fits(*link, values))
        link = &(*link)->next;
    *segment = *link;
    if (*segment)
        *link = (*segment)->next;
    else
        ISN_TRY(plan_segment(program, routine, begin, values, segment));
    if (!*segment)
        return ISONN_OK;
    (*segment)->references++;
    (*segment)->next = *list;
    *list = *segment;
    for (size_t kept = 0; *list && kept < program->cached_plans; kept++)
        list = &(*list)->next;
    drop_all(list);
    return ISONN_OK;
}

isonn_status isn_segment_acquire(isonn_program *program, isn_routine *routine, size_t begin,
                                 isn_value *const *values, isn_segment **segment) {
    isn_mutex_lock(&program->mutex);
    const isonn_status status = acquire(program, routine, begin, values, segment);
    isn_mutex_unlock(&program->mutex);
    return status;
}

void isn_segment_release(isonn_program *program, isn_segment *segment) {
    if (!segment)
        return;
    isn_mutex_lock(&program->mutex);
    drop(segment);
    isn_mutex_unlock(&program->mutex);
}

void isn_routine_forget_segments(isn_routine *routine) {
    for (size_t i = 0; routine->segments && i < routine->graph->node_count; i++)
        drop_all(&routine->segments[i]);
}
