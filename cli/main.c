#include "backends/cpu/cpu.h"
#include "cli/frame/files.h"
#include "cli/frame/help.h"
#include "isonn/isonn.h"

#include <string.h>

enum {
    EXIT_DONE = 0,
    EXIT_BAD_INPUT = 1,
    EXIT_BAD_USAGE = 2
};

static isonn_status dispatch(cli_call *call, int count, char **arguments) {
    const char *name = arguments[0];
    if (strcmp(name, "--version") == 0) {
        printf("isonn %s\nCPU tiers here:", isonn_version());
        for (size_t i = 0; isn_cpu_tier_name(i); i++)
            printf(" %s", isn_cpu_tier_name(i));
        printf("\n");
        return ISONN_OK;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)
        name = "help";
    ISN_TRY(cli_find_command(name, &call->command));
    ISN_TRY(cli_parse(call, count, arguments));
    if (!cli_has(call, "help"))
        return call->command->run(call);
    cli_print_help(call->command);
    return ISONN_OK;
}

int main(int count, char **arguments) {
    if (count < 2) {
        cli_print_overview(stderr);
        return EXIT_BAD_USAGE;
    }
    static cli_call call;
    cli_guard_files(&call);
    isonn_status status = dispatch(&call, count - 1, arguments + 1);
    const cli_command *command = call.command;
    status = cli_finish(&call, status);
    if (status == ISONN_OK)
        return EXIT_DONE;
    (void)fprintf(stderr, "isonn: %s\n", isn_error_message());
    if (status != CLI_BAD_USAGE)
        return EXIT_BAD_INPUT;
    (void)fprintf(stderr, "Try \"isonn %s%s--help\".\n", command ? command->name : "",
                  command ? " " : "");
    return EXIT_BAD_USAGE;
}
