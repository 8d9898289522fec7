/* Parses and checks a command line against the command's option tables. */
#include "cli/frame/command.h"
#include "cli/frame/suggest.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* getopt_long() returns this plus the option's index: past every letter. */
#define FIRST_CODE 256

static const cli_option help_option = {"help", CLI_FLAG, NULL, "Show this help", .letter = 'h'};

const cli_option *cli_option_at(const cli_command *command, size_t index) {
    for (size_t table = 0; table < CLI_MAX_OPTION_TABLES && command->options[table]; table++)
        for (const cli_option *option = command->options[table]; option->name; option++)
            if (index-- == 0)
                return option;
    return index == 0 ? &help_option : NULL;
}

static int find_choice(const char *choices, const char *word) {
    for (int index = 0; *choices; index++) {
        const size_t length = strcspn(choices, "|");
        if (length == strlen(word) && strncasecmp(choices, word, length) == 0)
            return index;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

/* Returns 0 unless the text is a list of at most `capacity` numbers. `values` may be NULL. */
static size_t parse_reals(const char *text, double *values, size_t capacity) {
    for (size_t count = 0; count < capacity;) {
        char *end = NULL;
        const double value = strtod(text, &end);
        if (end == text || !isfinite(value))
            return 0;
        if (values)
            values[count] = value;
        count++;
        end += strspn(end, " ");
        if (*end == '\0')
            return count;
        text = end + (*end == ',');
    }
    return 0;
}

static isonn_status check_value(const cli_option *option, const char *text) {
    double value = 0;
    const bool is_integer = option->kind == CLI_INTEGER;
    switch (option->kind) {
    case CLI_FLAG: break;
    case CLI_CHOICE:
        CLI_REQUIRE_USAGE(find_choice(option->value, text) >= 0, "--%s takes %s, not \"%s\"",
                          option->name, option->value, text);
        break;
    case CLI_INTEGER:
    case CLI_REAL:
        CLI_REQUIRE_USAGE(parse_reals(text, &value, 1) && value >= option->minimum &&
                              value <= option->maximum && (!is_integer || value == floor(value)),
                          "--%s takes a %snumber from %.15g to %.15g, not \"%s\"", option->name,
                          is_integer ? "whole " : "", option->minimum, option->maximum, text);
        break;
    case CLI_REALS:
        CLI_REQUIRE_USAGE(parse_reals(text, NULL, (size_t)option->maximum),
                          "--%s takes up to %g numbers parted by commas, not \"%s\"", option->name,
                          option->maximum, text);
        break;
    default: CLI_REQUIRE_USAGE(*text, "--%s needs a value: %s", option->name, option->value);
    }
    return ISONN_OK;
}

static isonn_status refuse_option(const cli_command *command, const char *typed) {
    const int length = (int)strcspn(typed, "=");
    const size_t dashes = strspn(typed, "-");
    cli_suggestion suggestion = {typed + dashes, (size_t)length - dashes};
    for (size_t i = 0; cli_option_at(command, i); i++)
        cli_suggest(&suggestion, cli_option_at(command, i)->name);
    CLI_REQUIRE_USAGE(!suggestion.best, "unknown option %.*s; did you mean --%s?", length, typed,
                      suggestion.best);
    return ISN_FAIL(CLI_BAD_USAGE, "unknown option %.*s", length, typed);
}

static const cli_option *option_of_code(const cli_command *command, int code) {
    if (code >= FIRST_CODE)
        return cli_option_at(command, (size_t)(code - FIRST_CODE));
    for (size_t i = 0; code != 0 && cli_option_at(command, i); i++)
        if (cli_option_at(command, i)->letter == code)
            return cli_option_at(command, i);
    return NULL;
}

/* `typed` is the argument that getopt_long() read `code` from. */
static isonn_status take_option(cli_call *call, int code, const char *typed) {
    const bool is_refused = code == '?' || code == ':';
    const cli_option *option = option_of_code(call->command, is_refused ? optopt : code);
    /* An abbreviation would stop working as soon as a later option shared it. */
    if (!option || (typed[1] == '-' && strcspn(typed + 2, "=") != strlen(option->name)))
        return refuse_option(call->command, typed);
    CLI_REQUIRE_USAGE(code != ':', "--%s needs a value: %s", option->name, option->value);
    CLI_REQUIRE_USAGE(code != '?', "--%s takes no value", option->name);
    const char *text = optarg ? optarg : "";
    ISN_TRY(check_value(option, text));
    call->settings =
        isn_region_grow(&call->region, call->settings, call->setting_count, sizeof(cli_setting));
    if (!call->settings)
        return ISN_OUT_OF_MEMORY();
    call->settings[call->setting_count++] = (cli_setting){option, text};
    return ISONN_OK;
}

static isonn_status check_complete(const cli_call *call) {
    const cli_command *command = call->command;
    CLI_REQUIRE_USAGE(call->operand_count >= command->min_operands, "%s needs %s", command->name,
                      command->operands);
    CLI_REQUIRE_USAGE(call->operand_count <= command->max_operands, "unexpected argument \"%s\"",
                      call->operands[command->max_operands]);
    for (size_t i = 0; cli_option_at(command, i); i++) {
        const cli_option *option = cli_option_at(command, i);
        CLI_REQUIRE_USAGE(!option->is_required || cli_has(call, option->name), "%s needs --%s %s",
                          command->name, option->name, option->value);
    }
    return ISONN_OK;
}

isonn_status cli_parse(cli_call *call, int count, char **arguments) {
    size_t option_count = 0;
    while (cli_option_at(call->command, option_count))
        option_count++;
    struct option *longs = ISN_REGION_NEW(&call->region, struct option, option_count + 1);
    char *letters = ISN_REGION_NEW(&call->region, char, 2 * option_count + 3);
    call->operands = ISN_REGION_NEW(&call->region, char *, (size_t)count);
    if (!longs || !letters || !call->operands)
        return ISN_OUT_OF_MEMORY();
    char *letter = stpcpy(letters, "-:"); /* operands come in order, as code 1; no messages */
    for (size_t i = 0; i < option_count; i++) {
        const cli_option *option = cli_option_at(call->command, i);
        const bool has_value = option->kind != CLI_FLAG;
        longs[i] = (struct option){option->name, has_value, NULL, FIRST_CODE + (int)i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && has_value)
            *letter++ = ':';
    }

    optind = 0;
    for (int next = 1, code; (code = getopt_long(count, arguments, letters, longs, NULL)) != -1;
         next = optind) {
        if (code == 1)
            call->operands[call->operand_count++] = optarg;
        else
            ISN_TRY(take_option(call, code, arguments[next]));
    }
    while (optind < count)
        call->operands[call->operand_count++] = arguments[optind++];
    return cli_has(call, "help") ? ISONN_OK : check_complete(call);
}

static const cli_setting *find_setting(const cli_call *call, const char *name) {
    for (size_t i = call->setting_count; i-- > 0;)
        if (strcmp(call->settings[i].option->name, name) == 0)
            return &call->settings[i];
    return NULL;
}

bool cli_has(const cli_call *call, const char *name) {
    return find_setting(call, name) != NULL;
}

const char *cli_text(const cli_call *call, const char *name, const char *fallback) {
    const cli_setting *setting = find_setting(call, name);
    return setting ? setting->text : fallback;
}

int64_t cli_integer(const cli_call *call, const char *name, int64_t fallback) {
    return cli_has(call, name) ? (int64_t)cli_real(call, name, 0) : fallback;
}

double cli_real(const cli_call *call, const char *name, double fallback) {
    const cli_setting *setting = find_setting(call, name);
    return setting ? strtod(setting->text, NULL) : fallback;
}

int cli_choice(const cli_call *call, const char *name, int fallback) {
    const cli_setting *setting = find_setting(call, name);
    return setting ? find_choice(setting->option->value, setting->text) : fallback;
}

size_t cli_reals(const cli_call *call, const char *name, double *values) {
    const cli_setting *setting = find_setting(call, name);
    return setting ? parse_reals(setting->text, values, (size_t)setting->option->maximum) : 0;
}

const char *cli_nth_text(const cli_call *call, const char *name, size_t index) {
    for (size_t i = 0; i < call->setting_count; i++)
        if (strcmp(call->settings[i].option->name, name) == 0 && index-- == 0)
            return call->settings[i].text;
    return NULL;
}
