/* Builds a FlatBuffer from its end to its start, so whatever a table refers to is added first.
 * The first failure is kept in `status`, and later calls do nothing. */
#ifndef ISN_FORMATS_TFLITE_WRITE_FLATBUFFER_H
#define ISN_FORMATS_TFLITE_WRITE_FLATBUFFER_H

#include "base/file.h"
#include "base/memory.h"

#define ISN_FLAT_MAX_FIELDS 9
#define ISN_FLAT_DATA_ALIGNMENT 16

/* An object's distance from the end of the buffer. 0 stands for none. */
typedef uint32_t isn_flat_place;

/* Zero it and set `allocator` to begin. The caller releases `memory`. */
typedef struct isn_flat_builder {
    const isonn_allocator *allocator;
    unsigned char *memory;
    size_t capacity, size;
    isonn_status status;
} isn_flat_builder;

typedef enum isn_flat_kind {
    ISN_FLAT_ABSENT,
    ISN_FLAT_BYTE,
    ISN_FLAT_WORD,
    ISN_FLAT_OBJECT
} isn_flat_kind;

typedef struct isn_flat_field {
    isn_flat_kind kind;
    uint32_t value;
} isn_flat_field;

/* A table's fields, by their slots. */
typedef struct isn_flat_fields {
    isn_flat_field slot[ISN_FLAT_MAX_FIELDS];
} isn_flat_fields;

static inline isn_flat_field isn_flat_byte(int value) {
    return (isn_flat_field){ISN_FLAT_BYTE, (uint8_t)value};
}

static inline isn_flat_field isn_flat_word(int64_t value) {
    return (isn_flat_field){ISN_FLAT_WORD, (uint32_t)value};
}

static inline isn_flat_field isn_flat_object(isn_flat_place place) {
    return (isn_flat_field){place ? ISN_FLAT_OBJECT : ISN_FLAT_ABSENT, place};
}

isn_flat_field isn_flat_real(float value);

isn_flat_place isn_flat_add_table(isn_flat_builder *builder, const isn_flat_fields *fields);
/* Vectors start at a multiple of their elements' size, and vectors of bytes at one of 16. */
isn_flat_place isn_flat_add_vector(isn_flat_builder *builder, const void *data, size_t count,
                                   size_t element_size);
isn_flat_place isn_flat_add_string(isn_flat_builder *builder, const char *text);
isn_flat_place isn_flat_add_list(isn_flat_builder *builder, const isn_flat_place *tables,
                                 size_t count);

/* `identifier` has four characters. The bytes lie in the builder's memory. */
isonn_status isn_flat_finish(isn_flat_builder *builder, isn_flat_place root, const char *identifier,
                             isn_bytes *bytes);

#endif
