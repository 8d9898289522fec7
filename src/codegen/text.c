#include "codegen/text.h"

#include "base/checked.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 256
#define LONGEST_NAME 60
#define DOUBLE_DIGITS 17

static bool reserve(isn_text *text, size_t more) {
    if (text->has_failed || more < text->capacity - text->size)
        return !text->has_failed;
    size_t capacity;
    char *data = isn_mul_size(text->size + more + FIRST_CAPACITY, 2, &capacity)
                     ? isn_allocate(text->allocator, capacity)
                     : NULL;
    text->has_failed = !data;
    if (!data)
        return false;
    if (text->data)
        memcpy(data, text->data, text->size + 1);
    isn_release(text->allocator, text->data);
    text->data = data;
    text->capacity = capacity;
    return true;
}

void isn_text_add(isn_text *text, const char *data, size_t size) {
    if (size == 0 || !reserve(text, size))
        return;
    memcpy(text->data + text->size, data, size);
    text->size += size;
    text->data[text->size] = '\0';
}

void isn_text_print_list(isn_text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    if (reserve(text, size))
        text->size += (size_t)vsnprintf(text->data + text->size, size + 1, format, again);
    va_end(again);
}

void isn_text_print(isn_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    isn_text_print_list(text, format, arguments);
    va_end(arguments);
}

void isn_text_clear(isn_text *text) {
    isn_release(text->allocator, text->data);
    *text = (isn_text){.allocator = text->allocator};
}

static isn_token real_token(double value, bool is_float) {
    if (!isfinite(value))
        return isnan(value) ? (isn_token){"NAN"}
               : value > 0  ? (isn_token){"INFINITY"}
                            : (isn_token){"-INFINITY"};
    char local[sizeof(isn_token) / 2];
    for (int digits = is_float ? 6 : DOUBLE_DIGITS; digits <= DOUBLE_DIGITS; digits++) {
        snprintf(local, sizeof local, "%.*g", digits, value);
        if (!is_float || strtof(local, NULL) == (float)value)
            break;
    }
    /* The locale's decimal point may be any text. */
    const int whole = (int)strspn(local, "-0123456789");
    const char *rest = local + whole + strcspn(local + whole, "0123456789e");
    isn_token token;
    snprintf(token.text, sizeof token.text, "%.*s.%s%s%s", whole, local,
             *rest && *rest != 'e' ? "" : "0", rest, is_float ? "F" : "");
    return token;
}

isn_token isn_float_token(float value) {
    return real_token(value, true);
}

isn_token isn_double_token(double value) {
    return real_token(value, false);
}

isn_token isn_integer_token(int64_t value) {
    if (value == INT64_MIN || value == INT32_MIN)
        return value == INT32_MIN ? (isn_token){"INT32_MIN"} : (isn_token){"INT64_MIN"};
    isn_token token;
    snprintf(token.text, sizeof token.text, "%" PRId64, value);
    return token;
}

isn_token isn_name_token(const char *name) {
    const size_t length = name ? strlen(name) : 0;
    const size_t kept = ISN_MIN(length, LONGEST_NAME);
    isn_token token = {""};
    for (size_t i = 0; i < kept; i++) {
        const char letter = name[length - kept + i];
        const bool is_safe = letter >= ' ' && letter <= '~' && !strchr("*\\\"?", letter);
        token.text[i] = is_safe ? letter : '_';
    }
    return token;
}
