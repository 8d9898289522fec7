#include "cli/data/number.h"

#include <stdlib.h>
#include <string.h>

#define MINUS_SIGN "\xe2\x88\x92"
#define DIGITS "0123456789"
#define LONGEST_NUMBER 128
#define GROUP_DIGITS 3

/* How many times a mark and three digits follow the first digits. */
static size_t count_groups(const char *text, size_t first_digits) {
    const char mark = text[first_digits];
    if (first_digits == 0 || first_digits > GROUP_DIGITS || *text == '0' || !mark ||
        !strchr(".,' ", mark))
        return 0;
    size_t groups = 0;
    for (text += first_digits; *text == mark && strspn(text + 1, DIGITS) == GROUP_DIGITS; groups++)
        text += 1 + GROUP_DIGITS;
    return groups;
}

bool cli_parse_number(const char *text, cli_number *number) {
    *number = (cli_number){0};
    const bool has_minus_sign = strncmp(text, MINUS_SIGN, strlen(MINUS_SIGN)) == 0;
    const bool is_negative = has_minus_sign || *text == '-';
    text += has_minus_sign ? strlen(MINUS_SIGN) : *text == '-' || *text == '+';
    if (strchr("+- ", *text) || strlen(text) >= LONGEST_NUMBER)
        return false;

    const size_t first_digits = strspn(text, DIGITS);
    const char group_mark = text[first_digits];
    const bool could_be_decimal = group_mark == '.' || group_mark == ',';
    size_t groups = count_groups(text, first_digits);
    const char after = text[first_digits + groups * (1 + GROUP_DIGITS)];
    if (groups == 1 && could_be_decimal && after != '.' && after != ',') {
        number->is_doubtful = after == '\0';
        groups = 0;
    }
    char plain[LONGEST_NUMBER];
    char *next = (char *)memcpy(plain, text, first_digits) + first_digits;
    for (text += first_digits; groups > 0; groups--, text += 1 + GROUP_DIGITS) {
        next = (char *)memcpy(next, text + 1, GROUP_DIGITS) + GROUP_DIGITS;
        number->decimal_mark = (char)(!could_be_decimal ? 0 : group_mark == '.' ? ',' : '.');
    }
    memcpy(next, text, strlen(text) + 1);
    if (*next == '.' || *next == ',') {
        if (number->decimal_mark && number->decimal_mark != *next)
            return false;
        number->decimal_mark = *next;
        *next = '.';
    }
    char *end = NULL;
    number->value = strtod(plain, &end) * (is_negative ? -1 : 1);
    return *end == '\0';
}
