#include "cli/frame/help.h"

static isonn_status show_help(cli_call *call) {
    const cli_command *command = NULL;
    if (call->operand_count > 0)
        ISN_TRY(cli_find_command(call->operands[0], &command));
    if (cli_has(call, "man"))
        cli_print_man_page();
    else if (cli_has(call, "completion"))
        cli_print_completion((cli_shell)cli_choice(call, "completion", CLI_BASH));
    else if (command)
        cli_print_help(command);
    else
        cli_print_overview(stdout);
    return ISONN_OK;
}

static const cli_option options[] = {
    {"man", CLI_FLAG, NULL, "Print the man page"},
    {"completion", CLI_CHOICE, "bash|zsh|fish", "Print the completion script for a shell"},
    {0},
};

const cli_command cli_help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "Show help, the man page or a completion script",
    .description = "Lists the commands, or describes one.",
    .examples = "source <(isonn help --completion bash)",
    .max_operands = 1,
    .options = {options},
    .run = show_help,
};
