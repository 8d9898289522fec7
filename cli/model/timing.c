#include "cli/model/timing.h"

#include "backends/cpu/cpu.h"
#include "cli/frame/print.h"
#include "runtime/program.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double cli_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_reals);
    return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

/* The limit if this processor has that tier, and else its best. */
static const char *tier_in_use(const char *limit) {
    const char *tier = NULL;
    for (size_t i = 0; isn_cpu_tier_name(i) && !(tier && limit && strcasecmp(tier, limit) == 0);
         i++)
        tier = isn_cpu_tier_name(i);
    return tier;
}

const char *cli_setting_text(cli_call *call, const cli_session *session) {
    const isonn_program_options options = cli_chosen_program_options(call);
    const char *tier = strcmp(options.backend, "cpu") == 0 ? tier_in_use(options.isa) : NULL;
    const int threads = session->program->threads;
    return cli_format(call, "%s%s%s%s, %d thread%s", options.backend, tier ? " (" : "",
                      tier ? tier : "", tier ? ")" : "", threads, cli_plural((size_t)threads));
}

void cli_describe_setting(cli_json *json, cli_call *call, const cli_session *session) {
    const isonn_program_options options = cli_chosen_program_options(call);
    cli_json_text(json, "model", session->path);
    cli_json_text(json, "backend", options.backend);
    cli_json_text(json, "isa", tier_in_use(options.isa));
    cli_json_integer(json, "threads", session->program->threads);
}
