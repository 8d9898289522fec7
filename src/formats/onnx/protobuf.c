#include "formats/onnx/protobuf.h"

#include "base/half.h"

#include <string.h>

enum {
    LONGEST_VARINT = 10,
    WIRE_TYPE_BITS = 3,
    DEEPEST_GROUP = 100 /* as in the format's own library */
};

isn_bytes isn_bytes_of(const char *text) {
    return (isn_bytes){(const unsigned char *)text, strlen(text)};
}

bool isn_bytes_equal(isn_bytes a, isn_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool isn_bytes_are(isn_bytes bytes, const char *text) {
    return isn_bytes_equal(bytes, isn_bytes_of(text));
}

static void skip(isn_bytes *bytes, size_t count) {
    bytes->data += count;
    bytes->size -= count;
}

static bool take_varint(isn_bytes *bytes, uint64_t *value) {
    *value = 0;
    for (size_t i = 0; i < LONGEST_VARINT && i < bytes->size; i++) {
        *value |= (uint64_t)(bytes->data[i] & 0x7fU) << (7 * i);
        if (bytes->data[i] < 0x80U) {
            skip(bytes, i + 1);
            return true;
        }
    }
    return false;
}

static bool take_number(isn_bytes *bytes, isn_wire_type wire_type, uint64_t *value) {
    if (wire_type == ISN_WIRE_VARINT)
        return take_varint(bytes, value);
    const size_t size = wire_type == ISN_WIRE_FIXED32 ? sizeof(uint32_t) : sizeof(uint64_t);
    if ((wire_type != ISN_WIRE_FIXED32 && wire_type != ISN_WIRE_FIXED64) || bytes->size < size)
        return false;
    *value = 0;
    for (size_t i = 0; i < size; i++)
        *value |= (uint64_t)bytes->data[i] << (8 * i);
    skip(bytes, size);
    return true;
}

static bool take_field(isn_protobuf *reader, int depth);

/* ONNX has no groups, but a reader must step over an unknown field that is one. */
static bool skip_group(isn_protobuf *reader, int depth) {
    isn_protobuf inner = {.rest = reader->rest};
    while (inner.wire_type != ISN_WIRE_GROUP_END)
        if (depth == DEEPEST_GROUP || !take_field(&inner, depth + 1))
            return false;
    reader->rest = inner.rest;
    return inner.number == reader->number;
}

static bool take_field(isn_protobuf *reader, int depth) {
    isn_bytes *rest = &reader->rest;
    uint64_t tag;
    if (!take_varint(rest, &tag) || tag > UINT32_MAX || tag >> WIRE_TYPE_BITS == 0)
        return false;
    reader->number = (uint32_t)(tag >> WIRE_TYPE_BITS);
    reader->wire_type = (isn_wire_type)(tag & ((1U << WIRE_TYPE_BITS) - 1));
    if (reader->wire_type == ISN_WIRE_GROUP_START)
        return skip_group(reader, depth);
    if (reader->wire_type == ISN_WIRE_GROUP_END)
        return depth > 0;
    if (reader->wire_type != ISN_WIRE_BYTES) {
        const unsigned char *start = rest->data;
        const bool is_whole = take_number(rest, reader->wire_type, &reader->integer);
        reader->payload = (isn_bytes){start, (size_t)(rest->data - start)};
        return is_whole;
    }
    uint64_t length;
    if (!take_varint(rest, &length) || length > rest->size)
        return false;
    reader->payload = (isn_bytes){rest->data, (size_t)length};
    skip(rest, (size_t)length);
    return true;
}

isn_protobuf isn_protobuf_open(isn_bytes message) {
    return (isn_protobuf){.rest = message, .field_start = message.data};
}

bool isn_protobuf_next(isn_protobuf *reader) {
    if (reader->is_damaged || reader->rest.size == 0)
        return false;
    reader->field_start = reader->rest.data;
    reader->is_damaged = !take_field(reader, 0);
    return !reader->is_damaged;
}

static bool expect(isn_protobuf *reader, isn_wire_type wire_type) {
    reader->is_damaged |= reader->wire_type != wire_type;
    return !reader->is_damaged;
}

int64_t isn_protobuf_integer(isn_protobuf *reader) {
    return expect(reader, ISN_WIRE_VARINT) ? (int64_t)reader->integer : 0;
}

float isn_protobuf_float(isn_protobuf *reader) {
    return expect(reader, ISN_WIRE_FIXED32) ? isn_float_from_bits((uint32_t)reader->integer) : 0;
}

isn_bytes isn_protobuf_bytes(isn_protobuf *reader) {
    return expect(reader, ISN_WIRE_BYTES) ? reader->payload : (isn_bytes){0};
}

isn_protobuf_numbers isn_protobuf_open_numbers(isn_bytes message, uint32_t number,
                                               isn_wire_type wire_type) {
    return (isn_protobuf_numbers){
        .reader = isn_protobuf_open(message), .number = number, .wire_type = wire_type};
}

bool isn_protobuf_next_number(isn_protobuf_numbers *numbers, uint64_t *bits) {
    isn_protobuf *reader = &numbers->reader;
    while (numbers->run.size == 0) {
        if (!isn_protobuf_next(reader))
            return false;
        if (reader->number == numbers->number &&
            (reader->wire_type == ISN_WIRE_BYTES || expect(reader, numbers->wire_type)))
            numbers->run = reader->payload;
    }
    reader->is_damaged |= !take_number(&numbers->run, numbers->wire_type, bits);
    return !reader->is_damaged;
}

size_t isn_protobuf_count(isn_bytes message, uint32_t number) {
    size_t count = 0;
    for (isn_protobuf reader = isn_protobuf_open(message); isn_protobuf_next(&reader);)
        count += reader.number == number;
    return count;
}
