/* The commands' tables, shown as help, as a man page and as shell completion. */
#ifndef CLI_FRAME_HELP_H
#define CLI_FRAME_HELP_H

#include "cli/frame/command.h"

#include <stdio.h>

#define CLI_SUMMARY "run, inspect and measure neural networks"
#define CLI_EXIT_STATUS "0 done, 1 a bad model or input, 2 bad usage."

/* Fails with a suggestion. */
isonn_status cli_find_command(const char *name, const cli_command **command);

void cli_print_overview(FILE *stream);
void cli_print_help(const cli_command *command);
void cli_print_man_page(void);

typedef enum cli_shell {
    CLI_BASH,
    CLI_ZSH,
    CLI_FISH
} cli_shell;

void cli_print_completion(cli_shell shell);

#endif
