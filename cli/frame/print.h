/* Text for people. Each string is returned by value: printf("%s", cli_bytes_text(size).text). */
#ifndef CLI_FRAME_PRINT_H
#define CLI_FRAME_PRINT_H

#include "base/error.h"

#define CLI_STRING_CAPACITY 256

typedef struct cli_string {
    char text[CLI_STRING_CAPACITY];
} cli_string;

/* The bytes in the character that terminated text starts with; 0 if they are not UTF-8. */
size_t cli_utf8_length(const char *text);

/* A name from a file, made safe for a terminal. A very long one keeps its end. NULL gives "". */
cli_string cli_name_text(const char *name);
/* The same, in at most `width` bytes. */
cli_string cli_short_name_text(const char *name, size_t width);

/* "tabby (class 282)", or without a label "class 282". */
cli_string cli_class_text(const char *label, size_t index);

cli_string cli_bytes_text(double bytes); /* "3.4 MB", in powers of 1000 */
cli_string cli_count_text(double count); /* "301 M" */

/* Tells the user of a guess, on standard error. Each place that calls it speaks only once. */
void cli_note(const char *format, ...) ISN_PRINTF(1);

static inline const char *cli_plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
