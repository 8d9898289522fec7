#include "cli/profile/profile.h"

#include "base/sort.h"
#include "base/thread.h"
#include "cli/frame/files.h"
#include "cli/frame/print.h"
#include "cli/model/inputs.h"

#include <string.h>

#define BUDGET_NS 1000000000U
#define MIN_RUNS 3
#define USUAL_RUNS 100
#define MAX_RUNS 100000
#define NAME_WIDTH 30

static int compare_times(const void *context, uint32_t a, uint32_t b) {
    const cli_profile_row *rows = context;
    return (rows[a].median_ms < rows[b].median_ms) - (rows[a].median_ms > rows[b].median_ms);
}

static void print_row(const cli_profile *profile, const cli_profile_row *row, int op_width,
                      int kernel_width) {
    printf("%5zu  %-*s %-9s %-*s %8.*f %5.1f%%", row->node, op_width, cli_name_text(row->op).text,
           row->backend, kernel_width, cli_name_text(row->kernel).text,
           profile->total_ms < 1 ? 5 : 3, row->median_ms,
           profile->total_ms > 0 ? 100 * row->median_ms / profile->total_ms : 0);
    if (row->multiply_adds > 0)
        printf(" %7.1f", cli_row_rate(row));
    else
        printf(" %7s", "");
    printf(" %8s %8s %8s  %s\n", cli_bytes_text((double)row->output_bytes).text,
           row->weight_bytes ? cli_bytes_text((double)row->weight_bytes).text : "",
           cli_bytes_text((double)cli_row_live_bytes(profile, row)).text,
           cli_short_name_text(row->name, NAME_WIDTH).text);
}

static isonn_status print_table(const cli_profile *profile) {
    cli_call *call = profile->call;
    const size_t count = profile->row_count;
    uint32_t *order = ISN_REGION_NEW(&call->region, uint32_t, 2 * count);
    const char *setting = cli_setting_text(call, profile->session);
    if (!order || !setting)
        return ISN_OUT_OF_MEMORY();
    size_t op_width = strlen("operator");
    size_t kernel_width = strlen("kernel");
    double multiply_adds = 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = (uint32_t)i;
        op_width = ISN_MAX(op_width, ISN_MIN(strlen(profile->rows[i].op), NAME_WIDTH));
        kernel_width = ISN_MAX(kernel_width, ISN_MIN(strlen(profile->rows[i].kernel), NAME_WIDTH));
        multiply_adds += profile->rows[i].multiply_adds;
    }
    if (cli_has(call, "slowest"))
        isn_sort(order, order + count, count, compare_times, profile->rows);
    printf("%s on %s; medians of %zu run%s\n\n", cli_name_text(profile->session->path).text,
           setting, profile->runs, cli_plural(profile->runs));
    printf("%5s  %-*s %-9s %-*s %8s %6s %7s %8s %8s %8s  %s\n", "node", (int)op_width, "operator",
           "back end", (int)kernel_width, "kernel", "ms", "share", "GMAC/s", "output", "weights",
           "arena", "name");
    for (size_t i = 0; i < ISN_MIN(count, (size_t)cli_integer(call, "slowest", INT32_MAX)); i++)
        print_row(profile, &profile->rows[order[i]], (int)op_width, (int)kernel_width);
    printf("\ntotal: %.4g ms, %s multiply-adds, an arena of %s\n", profile->total_ms,
           cli_count_text(multiply_adds).text, cli_bytes_text((double)profile->arena_bytes).text);
    return ISONN_OK;
}

static isonn_status save(const cli_profile *profile, const char *option,
                         void (*write)(const cli_profile *, FILE *)) {
    if (!cli_has(profile->call, option))
        return ISONN_OK;
    FILE *stream = NULL;
    ISN_TRY(cli_create_file(profile->call, cli_text(profile->call, option, NULL), &stream));
    write(profile, stream);
    return cli_close_file(profile->call, stream);
}

static isonn_status profile_model(cli_call *call) {
    cli_session session;
    cli_inputs inputs;
    ISN_TRY(cli_open_session(call, call->operands[0], &session));
    ISN_TRY(cli_gather_inputs(call, &session, call->operands + 1, call->operand_count - 1,
                              CLI_FILES_OR_RANDOM, &inputs));
    ISN_TRY(cli_feed_all(&session, inputs.arrays));
    const uint64_t start_ns = isn_clock_ns();
    ISN_TRY(isonn_run(session.execution));
    const int64_t affordable = (int64_t)(BUDGET_NS / (isn_clock_ns() - start_ns + 1));
    const int64_t runs = cli_integer(call, "runs", isn_clamp_i64(affordable, MIN_RUNS, USUAL_RUNS));

    cli_profile profile;
    ISN_TRY(cli_profile_session(call, &session, (size_t)runs, &profile));
    ISN_TRY(save(&profile, "trace", cli_write_trace));
    ISN_TRY(save(&profile, "html", cli_write_profile_page));
    if (!cli_has(call, "json"))
        return print_table(&profile);
    cli_write_profile(&profile, stdout);
    return ISONN_OK;
}

static const cli_option options[] = {
    {"runs", CLI_INTEGER, "N", "How many runs to time (default: up to 100, within a second)",
     .minimum = 1, .maximum = MAX_RUNS},
    {"slowest", CLI_INTEGER, "N", "Print only the N slowest nodes", .minimum = 1,
     .maximum = INT32_MAX},
    {"trace", CLI_FILE, "FILE.json", "Write the last run as a trace that Perfetto opens"},
    {"html", CLI_FILE, "FILE.html",
     "Write one self-contained page with the graph, time bars and the arena over time"},
    {0},
};

const cli_command cli_profile_command = {
    .name = "profile",
    .operands = "MODEL [INPUT...]",
    .summary = "Show each node's time, kernel and memory",
    .description = "Times each node, fused as in any run, and prints its back end, its kernel, its "
                   "rate, the bytes of its output and its weights, and what the arena holds while "
                   "it runs. An input without a file gets seeded noise.",
    .examples = "isonn profile model.tflite --slowest 10 --html report.html",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options, cli_json_options, cli_program_options, cli_model_options,
                CLI_INPUT_OPTIONS},
    .run = profile_model,
};
