#include "base/thread.h"
#include "cli/frame/print.h"
#include "cli/frame/progress.h"
#include "cli/model/inputs.h"
#include "cli/model/timing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_SECONDS 1.0
#define MIN_TIMED_RUNS 5
#define MAX_TIMED_RUNS 100000 /* their times must not swell the peak memory */
#define MAX_RUNS 100000000
#define WARMUP_SHARE 0.1

typedef struct timings {
    double load_ms, compile_ms, first_run_ms;
    double *run_ms;
    size_t runs;
} timings;

static double lap_ms(uint64_t *clock) {
    const uint64_t start = *clock;
    *clock = isn_clock_ns();
    return (double)(*clock - start) * CLI_MS_PER_NS;
}

/* NaN if the system does not say. getrusage() would count the process that started this one. */
static double peak_resident_bytes(void) {
    static const char field[] = "VmHWM:";
    double bytes = NAN;
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return bytes;
    for (char line[CLI_STRING_CAPACITY]; fgets(line, sizeof line, status);)
        if (strncmp(line, field, strlen(field)) == 0)
            bytes = strtod(line + strlen(field), NULL) * 1024;
    (void)fclose(status);
    return bytes;
}

static isonn_status warm_up(const cli_call *call, const cli_session *session, double budget_ms) {
    const int64_t runs = cli_integer(call, "warmup", MAX_RUNS);
    uint64_t clock = isn_clock_ns();
    for (int64_t i = 0; i < runs && (budget_ms > 0 || cli_has(call, "warmup")); i++) {
        ISN_TRY(isonn_run(session->execution));
        budget_ms -= lap_ms(&clock);
    }
    return ISONN_OK;
}

static isonn_status time_runs(cli_call *call, const cli_session *session, timings *times) {
    const double budget_ms = 1000 * cli_real(call, "seconds", DEFAULT_SECONDS);
    ISN_TRY(warm_up(call, session, WARMUP_SHARE * budget_ms - times->first_run_ms));
    const bool is_counted = cli_has(call, "runs");
    const size_t limit = (size_t)cli_integer(call, "runs", MAX_TIMED_RUNS);
    times->run_ms = isn_region_buffer(&call->region, limit * sizeof(double));
    if (!times->run_ms)
        return ISN_OUT_OF_MEMORY();
    cli_progress progress = cli_progress_begin("timing", limit);
    for (double spent_ms = 0; times->runs < limit && (is_counted || spent_ms < budget_ms ||
                                                      times->runs < MIN_TIMED_RUNS);) {
        uint64_t clock = isn_clock_ns();
        ISN_TRY(isonn_run(session->execution));
        spent_ms += times->run_ms[times->runs++] = lap_ms(&clock);
        const double expected = fmax((double)times->runs * budget_ms / spent_ms, MIN_TIMED_RUNS);
        progress.total = is_counted ? limit : (size_t)fmin(expected, (double)limit);
        cli_progress_show(&progress, times->runs);
    }
    cli_progress_erase();
    return ISONN_OK;
}

static isonn_status report(cli_call *call, const cli_session *session, const timings *times) {
    const double peak_bytes = peak_resident_bytes();
    const double *sorted = times->run_ms;
    const size_t last = times->runs - 1;
    const double median = cli_median(times->run_ms, times->runs);
    const double p90 = sorted[last - times->runs / 10];
    const double p99 = sorted[last - times->runs / 100];
    if (!cli_has(call, "json")) {
        const char *setting = cli_setting_text(call, session);
        if (!setting)
            return ISN_OUT_OF_MEMORY();
        printf("%s on %s\nmedian  %.4g ms over %zu runs (min %.4g, p90 %.4g, p99 %.4g, max %.4g)\n",
               cli_name_text(session->path).text, setting, median, times->runs, sorted[0], p90, p99,
               sorted[last]);
        printf("ready   %.3g ms (load %.3g, compile %.3g); first run %.4g ms\n",
               times->load_ms + times->compile_ms, times->load_ms, times->compile_ms,
               times->first_run_ms);
        if (!isnan(peak_bytes))
            printf("memory  %s resident at its peak\n", cli_bytes_text(peak_bytes).text);
        return ISONN_OK;
    }
    double total = 0;
    for (size_t i = 0; i <= last; i++)
        total += sorted[i];
    cli_json *json = &(cli_json){stdout};
    cli_json_object(json, NULL);
    cli_describe_setting(json, call, session);
    cli_json_integer(json, "runs", (int64_t)times->runs);
    cli_json_real(json, "median_ms", median);
    cli_json_real(json, "mean_ms", total / (double)times->runs);
    cli_json_real(json, "min_ms", sorted[0]);
    cli_json_real(json, "p90_ms", p90);
    cli_json_real(json, "p99_ms", p99);
    cli_json_real(json, "max_ms", sorted[last]);
    cli_json_real(json, "load_ms", times->load_ms);
    cli_json_real(json, "compile_ms", times->compile_ms);
    cli_json_real(json, "first_run_ms", times->first_run_ms);
    cli_json_real(json, "peak_resident_bytes", peak_bytes);
    cli_json_end(json);
    return ISONN_OK;
}

static isonn_status bench(cli_call *call) {
    const isonn_program_options options = cli_chosen_program_options(call);
    timings times = {0};
    cli_session session;
    cli_inputs inputs;
    uint64_t clock = isn_clock_ns();
    ISN_TRY(cli_load_model(call, call->operands[0], &session));
    times.load_ms = lap_ms(&clock);
    ISN_TRY(cli_gather_inputs(call, &session, call->operands + 1, call->operand_count - 1,
                              CLI_FILES_OR_RANDOM, &inputs));
    lap_ms(&clock);
    ISN_TRY(cli_compile_model(call, &options, &session));
    ISN_TRY(cli_feed_all(&session, inputs.arrays));
    ISN_TRY(isonn_prepare(session.execution));
    times.compile_ms = lap_ms(&clock);
    ISN_TRY(isonn_run(session.execution));
    times.first_run_ms = lap_ms(&clock);
    ISN_TRY(time_runs(call, &session, &times));
    return report(call, &session, &times);
}

static const cli_option options[] = {
    {"seconds", CLI_REAL, "S", "How long to time runs for (default: 1)", .maximum = 86400},
    {"runs", CLI_INTEGER, "N", "Time exactly this many runs", .minimum = 1, .maximum = MAX_RUNS},
    {"warmup", CLI_INTEGER, "N",
     "Runs between the first and the timed ones (default: a tenth of --seconds)",
     .maximum = MAX_RUNS},
    {0},
};

const cli_command cli_bench_command = {
    .name = "bench",
    .operands = "MODEL [INPUT...]",
    .summary = "Time a model's runs and its start, and measure its memory",
    .description = "Runs the model again and again, and prints the median time of a run, the time "
                   "from opening the file until it is ready, and the peak resident memory. An "
                   "input without a file gets seeded noise.",
    .examples = "isonn bench model.tflite --threads 2 --json",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options, cli_json_options, cli_program_options, cli_model_options,
                CLI_INPUT_OPTIONS},
    .run = bench,
};
