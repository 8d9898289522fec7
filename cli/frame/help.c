#include "cli/frame/help.h"

#include "cli/frame/suggest.h"

#include <string.h>

#define LINE_WIDTH 80
#define HELP_COLUMN 26

isonn_status cli_find_command(const char *name, const cli_command **command) {
    cli_suggestion suggestion = {name, strlen(name)};
    for (const cli_command *const *row = cli_commands; *row; row++) {
        if (strcmp((*row)->name, name) == 0) {
            *command = *row;
            return ISONN_OK;
        }
        cli_suggest(&suggestion, (*row)->name);
    }
    cli_suggest(&suggestion, "--version");
    cli_suggest(&suggestion, "--help");
    CLI_REQUIRE_USAGE(!suggestion.best, "unknown command \"%s\"; did you mean \"%s\"?", name,
                      suggestion.best);
    return ISN_FAIL(CLI_BAD_USAGE, "unknown command \"%s\"", name);
}

/* The cursor stands at `indent`. */
static void print_wrapped(const char *text, int indent) {
    int column = indent;
    while (*text) {
        const int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n')
            column = printf("\n\n%*s", indent, "") - 2;
        text += *text != '\0';
    }
    printf("\n");
}

void cli_print_overview(FILE *stream) {
    (void)fputs("isonn: " CLI_SUMMARY "\n\nUsage: isonn COMMAND [ARGUMENT...]\n"
                "       isonn --version\n\nCommands:\n",
                stream);
    for (const cli_command *const *row = cli_commands; *row; row++)
        (void)fprintf(stream, "  %-12s%s\n", (*row)->name, (*row)->summary);
    (void)fputs("\n\"isonn COMMAND --help\" describes a command.\nExit status: " CLI_EXIT_STATUS
                "\n",
                stream);
}

static void print_option(const cli_option *option) {
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s", option->name);
    if (option->kind != CLI_FLAG)
        column += printf(" %s", option->value);
    if (column + 2 > HELP_COLUMN)
        printf("\n%*s", HELP_COLUMN, "");
    else
        printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(option->help, HELP_COLUMN);
}

void cli_print_help(const cli_command *command) {
    printf("Usage: isonn %s%s%s", command->name, *command->operands ? " " : "", command->operands);
    for (size_t i = 0; cli_option_at(command, i); i++) {
        const cli_option *option = cli_option_at(command, i);
        if (option->is_required)
            printf(" --%s %s", option->name, option->value);
    }
    printf(" [OPTION...]\n\n");
    print_wrapped(command->description, 0);
    printf("\nOptions:\n");
    for (size_t i = 0; cli_option_at(command, i); i++)
        print_option(cli_option_at(command, i));
    if (command->examples)
        printf("\nExamples:\n");
    for (const char *line = command->examples; line && *line;) {
        const int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}
