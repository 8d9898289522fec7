#include "cli/data/text.h"

#include <iconv.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_NO_BREAK_SPACE "\xe2\x80\xaf"
#define END_OF_FILE '\x1a' /* as DOS programs write it */

static bool starts_with(const void *data, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(data, prefix, strlen(prefix)) == 0;
}

static size_t count_line_feeds(const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == '\n';
    return count;
}

static isonn_status decode(isn_region *region, const void *data, size_t size, const char *encoding,
                           char **text) {
    ISN_REQUIRE(size <= CLI_MAX_TEXT_BYTES, ISONN_ERROR_LIMIT, "has more than %d bytes of text",
                CLI_MAX_TEXT_BYTES);
    if (starts_with(data, size, "\xff\xfe") || starts_with(data, size, "\xfe\xff"))
        encoding = "UTF-16";
    else if (starts_with(data, size, UTF8_MARK))
        encoding = "UTF-8";
    size_t room = 3 * size; /* no byte grows to more than three */
    char *next = *text = isn_region_buffer(region, room + 1);
    if (!next)
        return ISN_OUT_OF_MEMORY();
    iconv_t converter = iconv_open("UTF-8", encoding);
    CLI_REQUIRE_USAGE((intptr_t)converter != -1, "the encoding \"%s\" is unknown", encoding);
    char *source = (char *)data;
    if (size > 0)
        (void)iconv(converter, &source, &size, &next, &room);
    iconv_close(converter);
    *next = '\0';
    const size_t length = (size_t)(next - *text);
    CLI_REQUIRE_INPUT(size == 0,
                      "line %zu is not in %s; save the file as UTF-8, or name its encoding, as in "
                      "--encoding windows-1252",
                      count_line_feeds(*text, length) + 1, encoding);
    CLI_REQUIRE_INPUT(strlen(*text) == length,
                      "holds zero bytes: it is not text, or needs --encoding UTF-16LE");
    if (length > 0 && next[-1] == END_OF_FILE)
        next[-1] = '\0';
    *text += starts_with(*text, length, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    return ISONN_OK;
}

static void replace_no_break_spaces(char *text) {
    char *next = text;
    for (; *text; text++) {
        const size_t extra = strncmp(text, NO_BREAK_SPACE, 2) == 0          ? 1
                             : strncmp(text, NARROW_NO_BREAK_SPACE, 3) == 0 ? 2
                                                                            : 0;
        *next++ = (char)(extra ? ' ' : *text);
        text += extra;
    }
    *next = '\0';
}

static char *trim(char *text, const char *spaces) {
    text += strspn(text, spaces);
    for (size_t length = strlen(text); length > 0 && strchr(spaces, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

char *cli_trim(char *text) {
    return trim(text, " \t");
}

isonn_status cli_split_lines(isn_region *region, const void *data, size_t size,
                             const char *encoding, cli_lines *text) {
    *text = (cli_lines){0};
    char *next = NULL;
    ISN_TRY(decode(region, data, size, encoding, &next));
    replace_no_break_spaces(next);
    while (*next) {
        char *line = next;
        char *end = line + strcspn(line, "\r\n");
        /* A CRLF that was written in text mode has two CRs. */
        const size_t returns = end[0] == '\r' ? 1 + (end[1] == '\r' && end[2] == '\n') : 0;
        next = end + returns + (end[returns] == '\n');
        *end = '\0';
        text->lines = isn_region_grow(region, text->lines, text->count, sizeof(char *));
        if (!text->lines)
            return ISN_OUT_OF_MEMORY();
        text->lines[text->count++] = trim(line, " "); /* a tab stands for an empty cell */
    }
    return ISONN_OK;
}

char *cli_unquote(char *text) {
    const size_t length = strlen(text);
    if (length < 2 || text[0] != '"' || text[length - 1] != '"')
        return text;
    for (size_t i = 1; i + 1 < length; i++)
        if (text[i] == '"' && (text[++i] != '"' || i + 1 == length))
            return text;
    char *next = text;
    for (size_t i = 1; i + 1 < length; i += 1 + (text[i] == '"'))
        *next++ = text[i];
    *next = '\0';
    return cli_trim(text);
}
