/* Where a run's time and memory go, node by node, with fusion as it is in any run. */
#ifndef CLI_PROFILE_PROFILE_H
#define CLI_PROFILE_PROFILE_H

#include "cli/model/timing.h"

/* A node, with any that are fused to it. All of its steps in a run count together. */
typedef struct cli_profile_row {
    size_t node; /* the operator's place in the file */
    const char *op, *name, *backend;
    const char *kernel; /* several are joined by '+' */
    isn_shape shape;    /* of its first output */
    size_t *sources;    /* the rows whose outputs it reads */
    size_t source_count;
    size_t output_bytes, weight_bytes;
    size_t step;                 /* of its first step, among all that are planned */
    double multiply_adds, calls; /* in a run */
    double *run_ms, median_ms;
} cli_profile_row;

/* A buffer in the arena, from its first step to its last. */
typedef struct cli_profile_buffer {
    const char *name;
    size_t offset, bytes, first, last;
} cli_profile_buffer;

typedef struct cli_profile_event {
    size_t row;
    const char *kernel;
    double start_ms, duration_ms;
} cli_profile_event;

typedef struct cli_profile {
    cli_call *call;
    const cli_session *session;
    size_t runs;
    double total_ms; /* the sum of the rows' medians */
    cli_profile_row *rows;
    cli_profile_buffer *buffers;
    cli_profile_event *events; /* the steps of the last run */
    size_t *live_bytes;        /* by step: what the arena then holds */
    size_t row_count, buffer_count, event_count, step_count, arena_bytes;
} cli_profile;

/* Times `runs` runs of a session whose inputs are set. The result belongs to the call. */
isonn_status cli_profile_session(cli_call *call, const cli_session *session, size_t runs,
                                 cli_profile *profile);

static inline size_t cli_row_live_bytes(const cli_profile *profile, const cli_profile_row *row) {
    return row->step < profile->step_count ? profile->live_bytes[row->step] : 0;
}

/* Billions of multiply-adds a second. */
static inline double cli_row_rate(const cli_profile_row *row) {
    return row->median_ms > 0 ? row->multiply_adds / row->median_ms * 1e-6 : 0;
}

void cli_write_profile(const cli_profile *profile, FILE *stream); /* as JSON */
/* In Chrome's trace event format, which Perfetto opens. */
void cli_write_trace(const cli_profile *profile, FILE *stream);
/* One page that needs no other file. */
void cli_write_profile_page(const cli_profile *profile, FILE *stream);

#endif
