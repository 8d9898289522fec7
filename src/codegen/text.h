/* Growing text, for C source. Once memory has run out, calls do nothing and `has_failed` says so.
 */
#ifndef ISN_CODEGEN_TEXT_H
#define ISN_CODEGEN_TEXT_H

#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>

/* Zero it and set `allocator` to begin. `data` is terminated, or NULL while it is empty. */
typedef struct isn_text {
    const isonn_allocator *allocator;
    char *data;
    size_t size, capacity;
    bool has_failed;
} isn_text;

void isn_text_add(isn_text *text, const char *data, size_t size);
void isn_text_print(isn_text *text, const char *format, ...) ISN_PRINTF(2);
void isn_text_print_list(isn_text *text, const char *format, va_list arguments);
void isn_text_clear(isn_text *text);

/* A short piece of C, returned by value. */
typedef struct isn_token {
    char text[128];
} isn_token;

/* Literals that give back the same bits, in any locale. They may name INFINITY or NAN. */
isn_token isn_float_token(float value);
isn_token isn_double_token(double value);
isn_token isn_integer_token(int64_t value);
/* The end of a name from a model, made safe for a comment or a string literal. NULL gives "". */
isn_token isn_name_token(const char *name);

#endif
