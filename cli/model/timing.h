/* Timing repeated runs. */
#ifndef CLI_MODEL_TIMING_H
#define CLI_MODEL_TIMING_H

#include "cli/frame/json.h"
#include "cli/model/session.h"

#define CLI_MS_PER_NS 1e-6

/* Sorts the values, of which there is at least one. */
double cli_median(double *values, size_t count);

/* Where the session runs: "cpu (avx2), 2 threads". NULL when memory runs out. */
const char *cli_setting_text(cli_call *call, const cli_session *session);
/* The same as members of an open object, with the model's path. */
void cli_describe_setting(cli_json *json, cli_call *call, const cli_session *session);

#endif
