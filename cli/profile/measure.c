#include "base/hash.h"
#include "cli/frame/progress.h"
#include "cli/model/describe.h"
#include "cli/profile/profile.h"
#include "runtime/execution.h"

#include <string.h>

#define NOT_FOUND SIZE_MAX
#define FIRST_CAPACITY 256
#define MAX_VIEW_CHAIN 16

typedef struct entry {
    const void *key;
    size_t value;
} entry;

typedef struct profiler {
    cli_profile *profile;
    isn_region *region;
    /* From a node to its row, and from a schedule to the number of its first step. */
    entry *table;
    size_t capacity, used;
    size_t run;
    uint64_t start_ns;
} profiler;

static entry *find_entry(entry *table, size_t capacity, const void *key) {
    size_t slot = (size_t)isn_hash(ISN_HASH_START, &key, sizeof key) & (capacity - 1);
    while (table[slot].key && table[slot].key != key)
        slot = (slot + 1) & (capacity - 1);
    return &table[slot];
}

static size_t look_up(const profiler *state, const void *key) {
    const entry *found = state->table ? find_entry(state->table, state->capacity, key) : NULL;
    return found && found->key ? found->value : NOT_FOUND;
}

static isonn_status remember(profiler *state, const void *key, size_t value) {
    if (2 * ++state->used > state->capacity) {
        const size_t capacity = ISN_MAX(2 * state->capacity, FIRST_CAPACITY);
        entry *table = ISN_REGION_NEW(state->region, entry, capacity);
        if (!table)
            return ISN_OUT_OF_MEMORY();
        for (size_t i = 0; i < state->capacity; i++)
            if (state->table[i].key)
                *find_entry(table, capacity, state->table[i].key) = state->table[i];
        state->table = table;
        state->capacity = capacity;
    }
    *find_entry(state->table, state->capacity, key) = (entry){key, value};
    return ISONN_OK;
}

/* A node that runs unplanned is shown as a fresh copy each time, but keeps its list of uses. */
static const void *key_of(const isn_node *node) {
    return node->input_count > 0 ? (const void *)node->uses : node;
}

static isonn_status add_schedule(profiler *state, const isn_schedule *schedule) {
    cli_profile *profile = state->profile;
    const size_t base = profile->step_count;
    profile->step_count += schedule->step_count;
    profile->arena_bytes = ISN_MAX(profile->arena_bytes, schedule->arena_bytes);
    for (size_t i = 0; i < schedule->buffer_count; i++) {
        const isn_buffer *buffer = &schedule->buffers[i];
        if (buffer->storage != ISN_IN_ARENA || (size_t)buffer->host != i ||
            buffer->first > buffer->last || buffer->bytes == 0)
            continue;
        const char *name =
            cli_format(profile->call, "%s", buffer->tensor ? buffer->tensor->name : "");
        profile->buffers = isn_region_grow(state->region, profile->buffers, profile->buffer_count,
                                           sizeof(cli_profile_buffer));
        if (!profile->buffers || !name)
            return ISN_OUT_OF_MEMORY();
        profile->buffers[profile->buffer_count++] =
            (cli_profile_buffer){name, buffer->offset, buffer->bytes, base + buffer->first,
                                 base + ISN_MIN(buffer->last, schedule->step_count - 1)};
    }
    return remember(state, schedule, base);
}

/* Reshapes and the like have no step, and so no row: look through them. */
static size_t row_that_wrote(const profiler *state, const isn_tensor *tensor) {
    for (int hop = 0; hop < MAX_VIEW_CHAIN && tensor && tensor->producer; hop++) {
        const size_t row = look_up(state, key_of(tensor->producer));
        if (row != NOT_FOUND)
            return row;
        tensor = isn_node_input(tensor->producer, 0);
    }
    return NOT_FOUND;
}

static isonn_status add_node(profiler *state, const isn_node *node, size_t index) {
    cli_profile_row *row = &state->profile->rows[index];
    row->op = cli_format(state->profile->call, "%s%s%s", row->op, *row->op ? "+" : "",
                         cli_node_operator(node));
    row->multiply_adds += cli_node_multiply_adds(node);
    row->output_bytes = 0;
    for (size_t i = node->output_count; i-- > 0;) {
        row->shape = node->outputs[i]->shape;
        row->output_bytes +=
            isn_shape_is_static(&row->shape) ? isn_tensor_bytes(node->outputs[i]) : 0;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        const isn_tensor *input = node->inputs[i];
        const size_t source = row_that_wrote(state, input);
        if (input && isn_tensor_is_constant(input))
            row->weight_bytes += isn_tensor_bytes(input);
        if (source == NOT_FOUND || source == index)
            continue;
        row->sources =
            isn_region_grow(state->region, row->sources, row->source_count, sizeof source);
        if (!row->sources)
            return ISN_OUT_OF_MEMORY();
        row->sources[row->source_count++] = source;
    }
    return row->op ? remember(state, key_of(node), index) : ISN_OUT_OF_MEMORY();
}

static size_t step_number(const profiler *state, const isn_step_event *event) {
    const isn_schedule *schedule = event->segment ? event->segment->schedule : NULL;
    return schedule ? look_up(state, schedule) + (size_t)(event->step - schedule->steps) : SIZE_MAX;
}

static isonn_status add_row(profiler *state, const isn_step_event *event, size_t *index) {
    cli_profile *profile = state->profile;
    const isn_schedule *schedule = event->segment ? event->segment->schedule : NULL;
    const isn_step *step = &event->step->step;
    const isn_node *node = step->node;
    if (schedule && look_up(state, schedule) == NOT_FOUND)
        ISN_TRY(add_schedule(state, schedule));
    profile->rows =
        isn_region_grow(state->region, profile->rows, profile->row_count, sizeof(cli_profile_row));
    double *run_ms = ISN_REGION_NEW(state->region, double, profile->runs);
    const char *name = cli_format(profile->call, "%s", node ? cli_node_name(node) : "");
    if (!profile->rows || !run_ms || !name)
        return ISN_OUT_OF_MEMORY();
    *index = profile->row_count++;
    profile->rows[*index] = (cli_profile_row){
        .node = node ? node->origin.index : 0,
        .op = "",
        .name = name,
        .backend = event->step->backend,
        .kernel = "",
        .step = step_number(state, event),
        .run_ms = run_ms,
    };
    if (!node)
        return remember(state, event->step, *index);
    for (size_t i = 0; node && i <= step->fused_nodes; i++, node = node->next)
        ISN_TRY(add_node(state, node, *index));
    return ISONN_OK;
}

static isonn_status add_event(profiler *state, const isn_step_event *event, size_t row,
                              uint64_t end_ns) {
    cli_profile *profile = state->profile;
    profile->events = isn_region_grow(state->region, profile->events, profile->event_count,
                                      sizeof(cli_profile_event));
    const char *kernel = cli_format(profile->call, "%s", event->step->step.name);
    if (!profile->events || !kernel)
        return ISN_OUT_OF_MEMORY();
    const double duration_ms = (double)event->nanoseconds * CLI_MS_PER_NS;
    const double end_ms = (double)(end_ns - state->start_ns) * CLI_MS_PER_NS;
    profile->events[profile->event_count++] =
        (cli_profile_event){row, kernel, end_ms - duration_ms, duration_ms};
    return ISONN_OK;
}

static isonn_status watch(void *context, const isn_step_event *event) {
    const uint64_t end_ns = isn_clock_ns();
    profiler *state = context;
    cli_profile *profile = state->profile;
    const isn_step *step = &event->step->step;
    size_t index = look_up(state, step->node ? key_of(step->node) : event->step);
    if (index == NOT_FOUND)
        ISN_TRY(add_row(state, event, &index));
    cli_profile_row *row = &profile->rows[index];
    if (!strstr(row->kernel, step->name))
        row->kernel =
            cli_format(profile->call, "%s%s%s", row->kernel, *row->kernel ? "+" : "", step->name);
    if (!row->kernel)
        return ISN_OUT_OF_MEMORY();
    row->run_ms[state->run] += (double)event->nanoseconds * CLI_MS_PER_NS;
    row->calls += row->step == step_number(state, event);
    return state->run + 1 == profile->runs ? add_event(state, event, index, end_ns) : ISONN_OK;
}

static isonn_status sum_up(cli_profile *profile) {
    for (size_t i = 0; i < profile->row_count; i++) {
        cli_profile_row *row = &profile->rows[i];
        row->median_ms = cli_median(row->run_ms, profile->runs);
        row->calls /= (double)profile->runs;
        row->multiply_adds *= row->calls;
        profile->total_ms += row->median_ms;
    }
    size_t *live = ISN_REGION_NEW(&profile->call->region, size_t, profile->step_count + 1);
    if (!live)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < profile->buffer_count; i++) {
        live[profile->buffers[i].first] += profile->buffers[i].bytes;
        live[profile->buffers[i].last + 1] -= profile->buffers[i].bytes;
    }
    for (size_t step = 1; step < profile->step_count; step++)
        live[step] += live[step - 1];
    profile->live_bytes = live;
    return ISONN_OK;
}

isonn_status cli_profile_session(cli_call *call, const cli_session *session, size_t runs,
                                 cli_profile *profile) {
    *profile = (cli_profile){call, session, runs};
    profiler state = {profile, &call->region};
    isn_execution_watch(session->execution, watch, &state);
    isonn_status status = ISONN_OK;
    cli_progress progress = cli_progress_begin("profiling", runs);
    for (; state.run < runs && status == ISONN_OK; state.run++) {
        state.start_ns = isn_clock_ns();
        status = isonn_run(session->execution);
        cli_progress_show(&progress, state.run + 1);
    }
    isn_execution_watch(session->execution, NULL, NULL);
    return status == ISONN_OK ? sum_up(profile) : status;
}
