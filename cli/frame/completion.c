#include "cli/frame/help.h"

static void print_choices(const cli_option *option) {
    for (const char *c = option->value; *c; c++)
        printf("%c", *c == '|' ? ' ' : *c);
}

/* For use inside single quotes. Brackets would end a description in zsh. */
static void print_quoted(const char *text) {
    for (; *text && *text != '\n'; text++) {
        if (*text == '\'')
            printf("'\\''");
        else
            printf("%c", *text == '[' ? '(' : *text == ']' ? ')' : *text);
    }
}

static void print_bash_command(const cli_command *command) {
    printf("    %s)\n        case $previous in\n", command->name);
    for (size_t i = 0; cli_option_at(command, i); i++) {
        const cli_option *option = cli_option_at(command, i);
        if (option->kind == CLI_FLAG)
            continue;
        printf("        --%s", option->name);
        if (option->letter)
            printf("|-%c", option->letter);
        if (option->kind == CLI_CHOICE) {
            printf(") words='");
            print_choices(option);
            printf("' ;;\n");
        } else {
            printf(") return ;;\n");
        }
    }
    printf("        *) [[ $word == -* ]] && words='");
    for (size_t i = 0; cli_option_at(command, i); i++)
        printf("%s--%s", i ? " " : "", cli_option_at(command, i)->name);
    printf("' ;;\n        esac ;;\n");
}

static void print_bash(void) {
    printf("_isonn() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words=\n"
           "    COMPREPLY=()\n    case ${COMP_WORDS[1]} in\n");
    for (const cli_command *const *row = cli_commands; *row; row++)
        print_bash_command(*row);
    printf("    esac\n    [[ $COMP_CWORD == 1 || $previous == help ]] && words='--help --version");
    for (const cli_command *const *row = cli_commands; *row; row++)
        printf(" %s", (*row)->name);
    printf("'\n    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\n"
           "complete -o default -F _isonn isonn\n");
}

static void print_zsh_option(const cli_option *option) {
    printf(" \\\n        '--%s%s[", option->name, option->kind == CLI_FLAG ? "" : "=");
    print_quoted(option->help);
    printf("]");
    if (option->kind != CLI_FLAG)
        printf(":%s:", option->name);
    if (option->kind == CLI_FILE || option->kind == CLI_FOLDER)
        printf("_files%s", option->kind == CLI_FOLDER ? " -/" : "");
    if (option->kind == CLI_CHOICE) {
        printf("(");
        print_choices(option);
        printf(")");
    }
    printf("'");
}

static void print_zsh(void) {
    printf("#compdef isonn\nif ((CURRENT == 2)); then\n    local -a names=(\n");
    for (const cli_command *const *row = cli_commands; *row; row++) {
        printf("        '%s:", (*row)->name);
        print_quoted((*row)->summary);
        printf("'\n");
    }
    printf("    )\n    _describe command names\n    return\nfi\n"
           "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const cli_command *const *row = cli_commands; *row; row++) {
        printf("%s)\n    _arguments '*:file:_files'", (*row)->name);
        for (size_t i = 0; cli_option_at(*row, i); i++)
            print_zsh_option(cli_option_at(*row, i));
        printf(" ;;\n");
    }
    printf("esac\n");
}

static void print_fish_option(const cli_command *command, const cli_option *option) {
    printf("complete -c isonn -n '__fish_seen_subcommand_from %s' -l %s", command->name,
           option->name);
    if (option->letter)
        printf(" -s %c", option->letter);
    if (option->kind != CLI_FLAG)
        printf(option->kind == CLI_FILE || option->kind == CLI_FOLDER ? " -r" : " -x");
    if (option->kind == CLI_CHOICE) {
        printf(" -a '");
        print_choices(option);
        printf("'");
    }
    printf(" -d '");
    print_quoted(option->help);
    printf("'\n");
}

static void print_fish(void) {
    for (const cli_command *const *row = cli_commands; *row; row++) {
        printf("complete -c isonn -f -n __fish_use_subcommand -a %s -d '", (*row)->name);
        print_quoted((*row)->summary);
        printf("'\n");
        for (size_t i = 0; cli_option_at(*row, i); i++)
            print_fish_option(*row, cli_option_at(*row, i));
    }
}

void cli_print_completion(cli_shell shell) {
    switch (shell) {
    case CLI_BASH: print_bash(); break;
    case CLI_ZSH: print_zsh(); break;
    case CLI_FISH: print_fish(); break;
    }
}
