#include "cli/frame/help.h"

#include "isonn/isonn.h"

/* Prints text as roff, with `line_break` for each newline. */
static void print_roff(const char *text, const char *line_break) {
    printf("\\&");
    for (; *text; text++) {
        switch (*text) {
        case '\n': printf("%s\\&", line_break); break;
        case '-': printf("\\-"); break;
        case '\\': printf("\\e"); break;
        case '\'': printf("\\(aq"); break;
        default: printf("%c", *text);
        }
    }
}

static void print_option(const cli_option *option) {
    printf(".TP\n");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    printf("\\fB\\-\\-");
    print_roff(option->name, "");
    if (option->kind != CLI_FLAG) {
        printf(" \\fI");
        print_roff(option->value, "");
    }
    printf("\\fR\n");
    print_roff(option->help, "\n.IP\n");
    printf("%s\n", option->is_required ? " (required)" : "");
}

static void print_command(const cli_command *command) {
    printf(".SS \"isonn %s %s\"\n", command->name, command->operands);
    print_roff(command->description, "\n.PP\n");
    printf("\n");
    /* The last option is --help, which the synopsis covers. */
    for (size_t i = 0; cli_option_at(command, i + 1); i++)
        print_option(cli_option_at(command, i));
    if (command->examples) {
        printf(".PP\n.EX\n");
        print_roff(command->examples, "\n");
        printf("\n.EE\n");
    }
}

void cli_print_man_page(void) {
    printf(".TH ISONN 1 \"\" \"isonn %s\" \"User Commands\"\n.nh\n.ad l\n"
           ".SH NAME\nisonn \\- " CLI_SUMMARY "\n"
           ".SH SYNOPSIS\n\\fBisonn\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...]\n.br\n"
           "\\fBisonn\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n"
           "\\fBisonn \\-\\-version\\fR\n"
           ".SH DESCRIPTION\nA model is a .tflite, .circle or .onnx file, or an nnpackage.\n"
           "Results go to standard output, and messages to standard error.\n"
           "Files are written whole or not at all.\n.SH COMMANDS\n",
           isonn_version());
    for (const cli_command *const *row = cli_commands; *row; row++)
        print_command(*row);
    printf(".SH \"EXIT STATUS\"\n" CLI_EXIT_STATUS "\n");
}
