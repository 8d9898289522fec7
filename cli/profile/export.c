/* A profile as JSON, as a trace and as a page. */
#include "cli/profile/profile.h"

#include <string.h>

#define MICROSECONDS_PER_MS 1000
#define PAGE_DATA_MARK "PROFILE_JSON"

static const char page[] = {
#include "report_page.inc"
    '\0'};

static void write_row(cli_json *json, const cli_profile *profile, const cli_profile_row *row) {
    cli_json_object(json, NULL);
    cli_json_integer(json, "node", (int64_t)row->node);
    cli_json_text(json, "op", row->op);
    cli_json_text(json, "name", row->name);
    cli_json_text(json, "backend", row->backend);
    cli_json_text(json, "kernel", row->kernel);
    cli_json_shape(json, "shape", &row->shape);
    cli_json_real(json, "median_ms", row->median_ms);
    cli_json_real(json, "calls", row->calls);
    cli_json_real(json, "multiply_adds", row->multiply_adds);
    cli_json_real(json, "gmacs_per_second", cli_row_rate(row));
    cli_json_integer(json, "output_bytes", (int64_t)row->output_bytes);
    cli_json_integer(json, "weight_bytes", (int64_t)row->weight_bytes);
    cli_json_integer(json, "live_bytes", (int64_t)cli_row_live_bytes(profile, row));
    cli_json_integer(json, "step", row->step < profile->step_count ? (int64_t)row->step : -1);
    cli_json_array(json, "sources");
    for (size_t i = 0; i < row->source_count; i++)
        cli_json_integer(json, NULL, (int64_t)row->sources[i]);
    cli_json_end(json);
    cli_json_end(json);
}

void cli_write_profile(const cli_profile *profile, FILE *stream) {
    cli_json *json = &(cli_json){stream};
    cli_json_object(json, NULL);
    cli_describe_setting(json, profile->call, profile->session);
    cli_json_integer(json, "runs", (int64_t)profile->runs);
    cli_json_real(json, "total_ms", profile->total_ms);
    cli_json_integer(json, "arena_bytes", (int64_t)profile->arena_bytes);
    cli_json_integer(json, "steps", (int64_t)profile->step_count);
    cli_json_array(json, "nodes");
    for (size_t i = 0; i < profile->row_count; i++)
        write_row(json, profile, &profile->rows[i]);
    cli_json_end(json);
    cli_json_array(json, "buffers");
    for (size_t i = 0; i < profile->buffer_count; i++) {
        const cli_profile_buffer *buffer = &profile->buffers[i];
        cli_json_object(json, NULL);
        cli_json_text(json, "name", buffer->name);
        cli_json_integer(json, "offset", (int64_t)buffer->offset);
        cli_json_integer(json, "bytes", (int64_t)buffer->bytes);
        cli_json_integer(json, "first_step", (int64_t)buffer->first);
        cli_json_integer(json, "last_step", (int64_t)buffer->last);
        cli_json_end(json);
    }
    cli_json_end(json);
    cli_json_end(json);
}

/* Leaves the event's object open. */
static void begin_event(cli_json *json, const char *phase, const char *name, double start_ms) {
    cli_json_object(json, NULL);
    cli_json_text(json, "ph", phase);
    cli_json_text(json, "name", name);
    cli_json_integer(json, "pid", 1);
    cli_json_integer(json, "tid", 1);
    cli_json_real(json, "ts", start_ms * MICROSECONDS_PER_MS);
}

static void write_event(cli_json *json, const cli_profile *profile,
                        const cli_profile_event *event) {
    const cli_profile_row *row = &profile->rows[event->row];
    begin_event(json, "X", *row->op ? row->op : event->kernel, event->start_ms);
    cli_json_real(json, "dur", event->duration_ms * MICROSECONDS_PER_MS);
    cli_json_text(json, "cat", row->backend);
    cli_json_object(json, "args");
    cli_json_integer(json, "node", (int64_t)row->node);
    cli_json_text(json, "name", row->name);
    cli_json_text(json, "kernel", event->kernel);
    cli_json_text(json, "shape", isn_shape_text(&row->shape).text);
    cli_json_end(json);
    cli_json_end(json);

    begin_event(json, "C", "arena", event->start_ms);
    cli_json_object(json, "args");
    cli_json_integer(json, "bytes", (int64_t)cli_row_live_bytes(profile, row));
    cli_json_end(json);
    cli_json_end(json);
}

void cli_write_trace(const cli_profile *profile, FILE *stream) {
    cli_json *json = &(cli_json){stream};
    cli_json_object(json, NULL);
    cli_json_array(json, "traceEvents");
    begin_event(json, "M", "process_name", 0);
    cli_json_object(json, "args");
    cli_json_text(json, "name", profile->session->path);
    cli_json_end(json);
    cli_json_end(json);
    for (size_t i = 0; i < profile->event_count; i++)
        write_event(json, profile, &profile->events[i]);
    cli_json_end(json);
    cli_json_end(json);
}

void cli_write_profile_page(const cli_profile *profile, FILE *stream) {
    const char *mark = strstr(page, PAGE_DATA_MARK);
    (void)fwrite(page, 1, (size_t)(mark - page), stream);
    cli_write_profile(profile, stream);
    (void)fputs(mark + strlen(PAGE_DATA_MARK), stream);
}
