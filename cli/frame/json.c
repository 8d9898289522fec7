#include "cli/frame/json.h"

#include "cli/frame/print.h"

#include <inttypes.h>
#include <math.h>

const cli_option cli_json_options[] = {
    {"json", CLI_FLAG, NULL, "Print the result as one JSON object"},
    {0},
};

static void write_string(FILE *stream, const char *text) {
    (void)fputc('"', stream);
    while (*text) {
        const unsigned char c = (unsigned char)*text;
        const size_t length = cli_utf8_length(text);
        if (length == 0)
            (void)fputs("\\ufffd", stream);
        else if (c == '"' || c == '\\')
            (void)fprintf(stream, "\\%c", c);
        else if (c < ' ' || c == '<' || c == 0x7f)
            (void)fprintf(stream, "\\u%04x", c);
        else
            (void)fwrite(text, 1, length, stream);
        text += ISN_MAX(length, 1);
    }
    (void)fputc('"', stream);
}

static void begin_value(cli_json *json, const char *key) {
    if (json->follows_value)
        (void)fputs(", ", json->stream);
    if (key) {
        write_string(json->stream, key);
        (void)fputs(": ", json->stream);
    }
    json->follows_value = true;
}

static void open_level(cli_json *json, const char *key, bool is_array) {
    begin_value(json, key);
    (void)fputc(is_array ? '[' : '{', json->stream);
    json->arrays = json->arrays << 1 | is_array;
    json->depth++;
    json->follows_value = false;
}

void cli_json_object(cli_json *json, const char *key) {
    open_level(json, key, false);
}

void cli_json_array(cli_json *json, const char *key) {
    open_level(json, key, true);
}

void cli_json_end(cli_json *json) {
    (void)fputc(json->arrays & 1 ? ']' : '}', json->stream);
    json->arrays >>= 1;
    json->follows_value = --json->depth > 0;
    if (json->depth == 0)
        (void)fputc('\n', json->stream);
}

static void write_word(cli_json *json, const char *key, const char *word) {
    begin_value(json, key);
    (void)fputs(word, json->stream);
}

void cli_json_text(cli_json *json, const char *key, const char *text) {
    write_word(json, key, text ? "" : "null");
    if (text)
        write_string(json->stream, text);
}

void cli_json_integer(cli_json *json, const char *key, int64_t value) {
    begin_value(json, key);
    (void)fprintf(json->stream, "%" PRId64, value);
}

void cli_json_real(cli_json *json, const char *key, double value) {
    write_word(json, key, isfinite(value) ? "" : "null");
    if (isfinite(value))
        (void)fprintf(json->stream, value == floor(value) ? "%.17g" : "%.9g", value);
}

void cli_json_bool(cli_json *json, const char *key, bool value) {
    write_word(json, key, value ? "true" : "false");
}

void cli_json_shape(cli_json *json, const char *key, const isn_shape *shape) {
    if (shape->rank == ISONN_UNKNOWN) {
        cli_json_text(json, key, NULL);
        return;
    }
    cli_json_array(json, key);
    for (int axis = 0; axis < shape->rank; axis++)
        cli_json_integer(json, NULL, shape->dim[axis]);
    cli_json_end(json);
}
