#include "cli/frame/print.h"

#include "base/checked.h"
#include "cli/frame/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_NOTES 32

static bool is_continuation(char c) {
    return ((unsigned char)c & 0xc0) == 0x80;
}

size_t cli_utf8_length(const char *text) {
    static const uint32_t lowest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char lead = (unsigned char)text[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead >= 0xf8)
        return 0;
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text[i]))
            return 0;
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest_of_length[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

cli_string cli_short_name_text(const char *name, size_t width) {
    static const char ellipsis[] = "...";
    cli_string result = {{0}};
    char *next = result.text;
    if (name && strlen(name) > width) {
        name += strlen(name) - (width - strlen(ellipsis));
        while (is_continuation(*name))
            name++;
        next = stpcpy(next, ellipsis);
    }
    while (name && *name) {
        const unsigned char c = (unsigned char)*name;
        const size_t length = cli_utf8_length(name);
        const bool is_control =
            c < ' ' || c == 0x7f || (c == 0xc2 && (unsigned char)name[1] < 0xa0);
        if (length == 0 || is_control)
            *next++ = '?';
        else
            next = (char *)memcpy(next, name, length) + length;
        name += ISN_MAX(length, 1);
    }
    return result;
}

cli_string cli_name_text(const char *name) {
    return cli_short_name_text(name, CLI_STRING_CAPACITY - 1);
}

cli_string cli_class_text(const char *label, size_t index) {
    enum {
        INDEX_ROOM = 32
    };
    cli_string result = cli_short_name_text(label, CLI_STRING_CAPACITY - INDEX_ROOM);
    (void)snprintf(result.text + strlen(result.text), INDEX_ROOM,
                   label ? " (class %zu)" : "class %zu", index);
    return result;
}

static cli_string scaled_text(double value, const char *unit) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t power = 0;
    for (; value >= 999.5 && power + 1 < ISN_COUNT_OF(prefixes); power++)
        value /= 1000;
    const int decimals = power == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    cli_string result;
    (void)snprintf(result.text, sizeof result.text, "%.*f%s%s%s", decimals, value,
                   power || *unit ? " " : "", prefixes[power], unit);
    return result;
}

cli_string cli_bytes_text(double bytes) {
    return scaled_text(bytes, "B");
}

cli_string cli_count_text(double count) {
    return scaled_text(count, "");
}

void cli_note(const char *format, ...) {
    static const char *said[MAX_NOTES];
    size_t slot = 0;
    for (; slot < MAX_NOTES && said[slot]; slot++)
        if (said[slot] == format)
            return;
    said[slot % MAX_NOTES] = format;
    cli_progress_erase();
    (void)fputs("isonn: note: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
}
