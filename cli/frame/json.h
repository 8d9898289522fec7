/* Writes JSON as it goes, so a report takes no memory and --json needs no optional library.
 * `key` is NULL at the top and inside arrays. */
#ifndef CLI_FRAME_JSON_H
#define CLI_FRAME_JSON_H

#include "cli/frame/command.h"
#include "ir/shape.h"

#include <stdio.h>

/* --json, for a command's option tables. */
extern const cli_option cli_json_options[];

/* Set `stream`, and zero the rest. It nests up to 63 deep. */
typedef struct cli_json {
    FILE *stream;
    int depth;
    uint64_t arrays; /* a bit for each level, the latest lowest: whether it is an array */
    bool follows_value;
} cli_json;

void cli_json_object(cli_json *json, const char *key);
void cli_json_array(cli_json *json, const char *key);
/* Closes the latest object or array. The outermost also ends the line. */
void cli_json_end(cli_json *json);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. The result is safe inside HTML. */
void cli_json_text(cli_json *json, const char *key, const char *text);
void cli_json_integer(cli_json *json, const char *key, int64_t value);
/* Nine digits, which hold any float32; a whole number in full. NaN and the infinities give null. */
void cli_json_real(cli_json *json, const char *key, double value);
void cli_json_bool(cli_json *json, const char *key, bool value);
/* An array in which unknown dimensions are -1; null for an unknown rank. */
void cli_json_shape(cli_json *json, const char *key, const isn_shape *shape);

#endif
