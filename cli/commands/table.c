#include "cli/frame/command.h"

/* In the order in which help lists them. */
#define COMMANDS(ROW)                                                                              \
    ROW(cli_run_command)                                                                           \
    ROW(cli_info_command)                                                                          \
    ROW(cli_check_command)                                                                         \
    ROW(cli_bench_command)                                                                         \
    ROW(cli_profile_command)                                                                       \
    ROW(cli_diff_command)                                                                          \
    ROW(cli_eval_command)                                                                          \
    ROW(cli_quantize_command)                                                                      \
    ROW(cli_convert_command)                                                                       \
    ROW(cli_compile_command)                                                                       \
    ROW(cli_devices_command)                                                                       \
    ROW(cli_help_command)

#define DECLARE(command) extern const cli_command command;
#define LIST(command) &(command),

COMMANDS(DECLARE)

const cli_command *const cli_commands[] = {COMMANDS(LIST) NULL};
