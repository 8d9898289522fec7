#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[ISN_MESSAGE_CAPACITY];

/* Names come from files, and messages go to terminals: control characters must not pass. */
static void store_printable(const char *text) {
    size_t length = 0;
    for (; text[length] != '\0'; length++) {
        const unsigned char c = (unsigned char)text[length];
        const int is_control = (c < 0x20 && c != '\n') || c == 0x7f;
        message[length] = (char)(is_control ? '?' : c);
    }
    message[length] = '\0';
}

void isn_error_set(const char *format, ...) {
    char text[ISN_MESSAGE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    store_printable(text);
}

void isn_error_add_place(const char *format, ...) {
    char place[ISN_MESSAGE_CAPACITY / 4];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    isn_error_set("%s: %s", place, message);
}

const char *isn_error_message(void) {
    return message;
}
