/* A FlatBuffers reader that checks every access, and needs no alignment.
 *
 * No call fails. One that would leave the buffer sets `is_damaged`, and answers as if the field
 * were absent. So check once, after a series. */
#ifndef ISN_FORMATS_TFLITE_FLATBUFFER_H
#define ISN_FORMATS_TFLITE_FLATBUFFER_H

#include "isonn/types.h"

#include <stdbool.h>

typedef struct isn_flatbuffer {
    const unsigned char *data;
    size_t size;
    bool is_damaged;
} isn_flatbuffer;

/* An absent table has no slots, so each of its fields has its default. */
typedef struct isn_flat_table {
    isn_flatbuffer *buffer;
    size_t position, slots_position, slot_count;
    bool is_present;
} isn_flat_table;

/* Its elements lie within the buffer. A string is a vector of bytes, without its terminator. */
typedef struct isn_flat_vector {
    isn_flatbuffer *buffer;
    const unsigned char *data; /* NULL if it is absent */
    size_t count, element_size;
} isn_flat_vector;

bool isn_flat_has_identifier(const unsigned char *data, size_t size, const char *identifier);
isn_flat_table isn_flat_root(isn_flatbuffer *buffer);

/* Enumerations of one byte, and booleans, are read as int8. */
int32_t isn_flat_int8(isn_flat_table table, int slot, int32_t fallback);
int32_t isn_flat_int32(isn_flat_table table, int slot, int32_t fallback);
int64_t isn_flat_int64(isn_flat_table table, int slot, int64_t fallback);
float isn_flat_float(isn_flat_table table, int slot, float fallback);
isn_flat_table isn_flat_child(isn_flat_table table, int slot);
isn_flat_vector isn_flat_array(isn_flat_table table, int slot, size_t element_size);
isn_flat_vector isn_flat_tables(isn_flat_table table, int slot);

/* An index past the end is damage. */
int64_t isn_flat_signed_at(isn_flat_vector vector, size_t index);
uint64_t isn_flat_unsigned_at(isn_flat_vector vector, size_t index);
float isn_flat_float_at(isn_flat_vector vector, size_t index);
isn_flat_table isn_flat_table_at(isn_flat_vector vector, size_t index);

/* Looks up an integer, float or boolean in the FlexBuffers map that `bytes` holds, as the options
 * of most custom operators do. False if it is not there, or the map is damaged. */
bool isn_flex_number(isn_flat_vector bytes, const char *key, double *value);

#endif
