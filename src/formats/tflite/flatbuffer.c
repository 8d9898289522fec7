#include "formats/tflite/flatbuffer.h"

#include "base/half.h"

enum {
    OFFSET_BYTES = 4,
    IDENTIFIER_BYTES = 4,
    SLOT_BYTES = 2,
    VTABLE_HEADER_BYTES = 4
};

static bool holds(isn_flatbuffer *buffer, uint64_t position, uint64_t size) {
    if (position <= buffer->size && size <= buffer->size - position)
        return true;
    buffer->is_damaged = true;
    return false;
}

/* A little-endian number of 1 to 8 bytes. */
static uint64_t read_unsigned(isn_flatbuffer *buffer, uint64_t position, size_t size) {
    uint64_t value = 0;
    if (holds(buffer, position, size))
        for (size_t i = 0; i < size; i++)
            value |= (uint64_t)buffer->data[position + i] << 8 * i;
    return value;
}

static int64_t extend_sign(uint64_t value, size_t size) {
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((value ^ sign) - sign);
}

static uint64_t follow_offset(isn_flatbuffer *buffer, uint64_t position) {
    return position + read_unsigned(buffer, position, OFFSET_BYTES);
}

static isn_flat_table table_at(isn_flatbuffer *buffer, uint64_t position) {
    const isn_flat_table absent = {.buffer = buffer};
    if (!holds(buffer, position, OFFSET_BYTES))
        return absent;
    const uint64_t vtable =
        position -
        (uint64_t)extend_sign(read_unsigned(buffer, position, OFFSET_BYTES), OFFSET_BYTES);
    const size_t vtable_bytes = (size_t)read_unsigned(buffer, vtable, SLOT_BYTES);
    if (vtable_bytes < VTABLE_HEADER_BYTES || !holds(buffer, vtable, vtable_bytes)) {
        buffer->is_damaged = true;
        return absent;
    }
    return (isn_flat_table){buffer, (size_t)position, (size_t)vtable + VTABLE_HEADER_BYTES,
                            (vtable_bytes - VTABLE_HEADER_BYTES) / SLOT_BYTES, true};
}

/* 0 if the field is absent. */
static uint64_t field_position(isn_flat_table table, int slot) {
    if ((size_t)slot >= table.slot_count)
        return 0;
    const uint64_t offset =
        read_unsigned(table.buffer, table.slots_position + (size_t)slot * SLOT_BYTES, SLOT_BYTES);
    return offset ? table.position + offset : 0;
}

static int64_t read_field(isn_flat_table table, int slot, size_t size, int64_t fallback) {
    const uint64_t position = field_position(table, slot);
    return position ? extend_sign(read_unsigned(table.buffer, position, size), size) : fallback;
}

bool isn_flat_has_identifier(const unsigned char *data, size_t size, const char *identifier) {
    return size >= OFFSET_BYTES + IDENTIFIER_BYTES &&
           memcmp(data + OFFSET_BYTES, identifier, IDENTIFIER_BYTES) == 0;
}

isn_flat_table isn_flat_root(isn_flatbuffer *buffer) {
    return table_at(buffer, follow_offset(buffer, 0));
}

int32_t isn_flat_int8(isn_flat_table table, int slot, int32_t fallback) {
    return (int32_t)read_field(table, slot, sizeof(int8_t), fallback);
}

int32_t isn_flat_int32(isn_flat_table table, int slot, int32_t fallback) {
    return (int32_t)read_field(table, slot, sizeof(int32_t), fallback);
}

int64_t isn_flat_int64(isn_flat_table table, int slot, int64_t fallback) {
    return read_field(table, slot, sizeof(int64_t), fallback);
}

float isn_flat_float(isn_flat_table table, int slot, float fallback) {
    return isn_float_from_bits(
        (uint32_t)read_field(table, slot, sizeof(float), isn_float_bits(fallback)));
}

isn_flat_table isn_flat_child(isn_flat_table table, int slot) {
    const uint64_t position = field_position(table, slot);
    if (!position)
        return (isn_flat_table){.buffer = table.buffer};
    return table_at(table.buffer, follow_offset(table.buffer, position));
}

isn_flat_vector isn_flat_array(isn_flat_table table, int slot, size_t element_size) {
    isn_flat_vector vector = {.buffer = table.buffer, .element_size = element_size};
    const uint64_t field = field_position(table, slot);
    if (!field)
        return vector;
    const uint64_t position = follow_offset(table.buffer, field);
    const uint64_t count = read_unsigned(table.buffer, position, OFFSET_BYTES);
    if (holds(table.buffer, position + OFFSET_BYTES, count * element_size)) {
        vector.data = table.buffer->data + position + OFFSET_BYTES;
        vector.count = (size_t)count;
    }
    return vector;
}

isn_flat_vector isn_flat_tables(isn_flat_table table, int slot) {
    return isn_flat_array(table, slot, OFFSET_BYTES);
}

/* The buffer's end, where nothing can be read, if there is no such element. */
static uint64_t element_position(isn_flat_vector vector, size_t index) {
    if (index >= vector.count)
        return vector.buffer->size;
    return (size_t)(vector.data - vector.buffer->data) + index * vector.element_size;
}

uint64_t isn_flat_unsigned_at(isn_flat_vector vector, size_t index) {
    return read_unsigned(vector.buffer, element_position(vector, index), vector.element_size);
}

int64_t isn_flat_signed_at(isn_flat_vector vector, size_t index) {
    return extend_sign(isn_flat_unsigned_at(vector, index), vector.element_size);
}

float isn_flat_float_at(isn_flat_vector vector, size_t index) {
    return isn_float_from_bits((uint32_t)isn_flat_unsigned_at(vector, index));
}

isn_flat_table isn_flat_table_at(isn_flat_vector vector, size_t index) {
    return table_at(vector.buffer, follow_offset(vector.buffer, element_position(vector, index)));
}

/* A FlexBuffers type byte holds one of these above the logarithm of the value's width. */
enum {
    FLEX_INT = 1,
    FLEX_UINT = 2,
    FLEX_FLOAT = 3,
    FLEX_INDIRECT_INT = 6, /* the same three, behind an offset */
    FLEX_INDIRECT_FLOAT = 8,
    FLEX_MAP = 9,
    FLEX_BOOL = 26,
    FLEX_WIDTH_BITS = 2,
    FLEX_WIDTH_MASK = 3
};

static bool is_flex_width(uint64_t width) {
    return width == 1 || width == 2 || width == 4 || width == 8;
}

/* FlexBuffers offsets point backward. */
static uint64_t follow_flex_offset(isn_flatbuffer *buffer, uint64_t position, size_t width) {
    return position - read_unsigned(buffer, position, width);
}

static bool decode_flex_number(uint64_t type, uint64_t bits, size_t width, double *value) {
    if (type == FLEX_INT)
        *value = (double)extend_sign(bits, width);
    else if (type == FLEX_UINT || type == FLEX_BOOL)
        *value = (double)bits;
    else if (type == FLEX_FLOAT && width == sizeof(float))
        *value = isn_float_from_bits((uint32_t)bits);
    else if (type == FLEX_FLOAT && width == sizeof(double))
        memcpy(value, &bits, sizeof *value);
    else
        return false;
    return true;
}

/* A value in place has its parent's width, and one behind an offset has its own. */
static bool read_flex_number(isn_flatbuffer *buffer, uint64_t packed_type, uint64_t position,
                             size_t width, double *value) {
    uint64_t type = packed_type >> FLEX_WIDTH_BITS;
    if (type >= FLEX_INDIRECT_INT && type <= FLEX_INDIRECT_FLOAT) {
        position = follow_flex_offset(buffer, position, width);
        width = (size_t)1 << (packed_type & FLEX_WIDTH_MASK);
        type -= FLEX_INDIRECT_INT - FLEX_INT;
    }
    const uint64_t bits = read_unsigned(buffer, position, width);
    return !buffer->is_damaged && decode_flex_number(type, bits, width, value);
}

bool isn_flex_number(isn_flat_vector bytes, const char *key, double *value) {
    isn_flatbuffer buffer = {bytes.data, bytes.count, false};
    const uint64_t end = bytes.count;
    const size_t root_width = (size_t)read_unsigned(&buffer, end - 1, 1);
    const uint64_t root_type = read_unsigned(&buffer, end - 2, 1);
    if (!is_flex_width(root_width) || root_type >> FLEX_WIDTH_BITS != FLEX_MAP)
        return false;
    /* Before a map's values come its keys' offset, their width and its size; after, their types. */
    const size_t width = (size_t)1 << (root_type & FLEX_WIDTH_MASK);
    const uint64_t values = follow_flex_offset(&buffer, end - 2 - root_width, root_width);
    const uint64_t keys = follow_flex_offset(&buffer, values - 3 * width, width);
    const uint64_t key_width = read_unsigned(&buffer, values - 2 * width, width);
    const uint64_t count = read_unsigned(&buffer, values - width, width);
    const size_t key_bytes = strlen(key) + 1;
    for (uint64_t i = 0; i < count && is_flex_width(key_width) && !buffer.is_damaged; i++) {
        const uint64_t name = follow_flex_offset(&buffer, keys + i * key_width, (size_t)key_width);
        if (name >= end || key_bytes > end - name || memcmp(bytes.data + name, key, key_bytes) != 0)
            continue;
        const uint64_t type = read_unsigned(&buffer, values + count * width + i, 1);
        return read_flex_number(&buffer, type, values + i * width, width, value);
    }
    return false;
}
