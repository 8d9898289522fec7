/* A command is one file under commands/ and one row of commands/table.c. Its option tables drive
 * parsing, --help, suggestions, the man page and shell completion.
 *
 * A command returns a status with the message set, and main() prints it. What the command takes
 * belongs to its call and goes with it, so it may return from anywhere. */
#ifndef CLI_FRAME_COMMAND_H
#define CLI_FRAME_COMMAND_H

#include "base/checked.h"
#include "base/error.h"
#include "base/memory.h"

/* Exits with 2, where every other failure exits with 1. */
#define CLI_BAD_USAGE ((isonn_status)15)
#define CLI_REQUIRE_USAGE(condition, ...) ISN_REQUIRE(condition, CLI_BAD_USAGE, __VA_ARGS__)
#define CLI_REQUIRE_INPUT(condition, ...) ISN_REQUIRE(condition, ISONN_ERROR_ARGUMENT, __VA_ARGS__)

typedef enum cli_option_kind {
    CLI_FLAG,
    CLI_TEXT,
    CLI_FILE,
    CLI_FOLDER,
    CLI_CHOICE,  /* one of the words in `value`, which are parted by '|', in any letter case */
    CLI_INTEGER, /* from `minimum` to `maximum` */
    CLI_REAL,    /* the same */
    CLI_REALS    /* finite numbers parted by commas, at most `maximum` of them */
} cli_option_kind;

/* A table of options ends with a zeroed one. */
typedef struct cli_option {
    const char *name; /* without the dashes */
    cli_option_kind kind;
    const char *value; /* what help shows for the value, such as "N" */
    const char *help;
    char letter; /* the short form, or 0 */
    bool is_required;
    double minimum, maximum;
} cli_option;

typedef struct cli_call cli_call;

#define CLI_MAX_OPTION_TABLES 12

typedef struct cli_command {
    const char *name;
    const char *operands;    /* "MODEL [INPUT...]" */
    const char *summary;     /* one line, without a full stop */
    const char *description; /* paragraphs parted by '\n', which help wraps */
    const char *examples;    /* command lines parted by '\n', or NULL */
    size_t min_operands, max_operands;
    const cli_option *options[CLI_MAX_OPTION_TABLES];
    isonn_status (*run)(cli_call *call);
} cli_command;

/* Ends with NULL. */
extern const cli_command *const cli_commands[];

typedef struct cli_setting {
    const cli_option *option;
    const char *text;
} cli_setting;

/* One use of a command. A zeroed one is valid, and has no options set. */
struct cli_call {
    const cli_command *command;
    char **operands;
    size_t operand_count;
    cli_setting *settings;
    size_t setting_count;
    isn_region region; /* memory that lasts until the call ends */
    struct cli_cleanup *cleanups;
    struct cli_staged *staged; /* see files.h */
};

/* The command's options, across its tables; NULL past the last. */
const cli_option *cli_option_at(const cli_command *command, size_t index);

/* Parses what follows the command's name, which is arguments[0]. */
isonn_status cli_parse(cli_call *call, int count, char **arguments);

/* Options are checked as they are parsed. Of one that is given twice, the later counts. */
bool cli_has(const cli_call *call, const char *name);
const char *cli_text(const cli_call *call, const char *name, const char *fallback);
int64_t cli_integer(const cli_call *call, const char *name, int64_t fallback);
double cli_real(const cli_call *call, const char *name, double fallback);
/* The word's place among the choices. */
int cli_choice(const cli_call *call, const char *name, int fallback);
/* `values` holds the option's `maximum`. Returns how many were given. */
size_t cli_reals(const cli_call *call, const char *name, double *values);
/* For an option that may be repeated: its values in order, then NULL. */
const char *cli_nth_text(const cli_call *call, const char *name, size_t index);

/* Has release(object) called as the call ends, latest first; or at once, if this fails. */
isonn_status cli_defer(cli_call *call, void (*release)(void *object), void *object);
/* Text in the call's region, or NULL with the message set. */
char *cli_format(cli_call *call, const char *format, ...) ISN_PRINTF(2);

/* Puts the staged files in place if `status` is ISONN_OK, and frees all. Returns the outcome. */
isonn_status cli_finish(cli_call *call, isonn_status status);

#endif
