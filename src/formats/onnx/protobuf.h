/* Protocol Buffers' wire format, read in place. Nothing is read outside the bytes given. */
#ifndef ISN_FORMATS_ONNX_PROTOBUF_H
#define ISN_FORMATS_ONNX_PROTOBUF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Part of the file: a message, a string or raw data. Strings are not terminated. */
typedef struct isn_bytes {
    const unsigned char *data;
    size_t size;
} isn_bytes;

/* The two arguments of "%.*s". Long strings are cut. */
#define ISN_BYTES_TEXT(bytes)                                                                      \
    (int)((bytes).size < 200 ? (bytes).size : 200), (bytes).data ? (const char *)(bytes).data : ""

isn_bytes isn_bytes_of(const char *text);
bool isn_bytes_equal(isn_bytes a, isn_bytes b);
bool isn_bytes_are(isn_bytes bytes, const char *text);

typedef enum isn_wire_type {
    ISN_WIRE_VARINT = 0,
    ISN_WIRE_FIXED64 = 1,
    ISN_WIRE_BYTES = 2,
    ISN_WIRE_GROUP_START = 3,
    ISN_WIRE_GROUP_END = 4,
    ISN_WIRE_FIXED32 = 5
} isn_wire_type;

/* A walk over one message's fields, which holds the latest one. */
typedef struct isn_protobuf {
    isn_bytes rest;
    const unsigned char *field_start;
    bool is_damaged; /* the walk ended early, at `field_start` */
    uint32_t number;
    isn_wire_type wire_type;
    uint64_t integer;  /* the bits of a varint or a fixed-width field */
    isn_bytes payload; /* what follows the tag and any length */
} isn_protobuf;

isn_protobuf isn_protobuf_open(isn_bytes message);
/* Returns false at the end of the message, or once it is found damaged. */
bool isn_protobuf_next(isn_protobuf *reader);

/* The latest field's value. A field of another wire type gives 0 and marks the message damaged. */
int64_t isn_protobuf_integer(isn_protobuf *reader);
float isn_protobuf_float(isn_protobuf *reader);
isn_bytes isn_protobuf_bytes(isn_protobuf *reader);

/* A walk over all the numbers of one repeated field, whether they are packed or not. */
typedef struct isn_protobuf_numbers {
    isn_protobuf reader;
    uint32_t number;
    isn_wire_type wire_type;
    isn_bytes run;
} isn_protobuf_numbers;

isn_protobuf_numbers isn_protobuf_open_numbers(isn_bytes message, uint32_t number,
                                               isn_wire_type wire_type);
bool isn_protobuf_next_number(isn_protobuf_numbers *numbers, uint64_t *bits);

/* How often a field appears before the message ends or is found damaged. */
size_t isn_protobuf_count(isn_bytes message, uint32_t number);

#endif
