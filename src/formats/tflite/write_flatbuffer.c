#include "formats/tflite/write_flatbuffer.h"

#include "base/checked.h"
#include "base/error.h"

#include <string.h>

#define WORD_BYTES sizeof(uint32_t)
#define MAX_FILE_BYTES ((size_t)INT32_MAX - 4095)

static bool reserve(isn_flat_builder *builder, size_t more) {
    if (builder->status == ISONN_OK && more > MAX_FILE_BYTES - builder->size)
        builder->status = ISN_FAIL(ISONN_ERROR_LIMIT, "the file would be past the limit of 2 GB");
    if (builder->status != ISONN_OK)
        return false;
    if (builder->memory && more <= builder->capacity - builder->size)
        return true;
    const size_t needed = builder->size + more;
    const size_t capacity = isn_round_up(needed + needed / 2 + 1, ISN_ALIGNMENT);
    unsigned char *memory = isn_allocate(builder->allocator, capacity);
    if (!memory) {
        builder->status = ISONN_ERROR_MEMORY;
        return false;
    }
    if (builder->memory)
        memcpy(memory + capacity - builder->size,
               builder->memory + builder->capacity - builder->size, builder->size);
    isn_release(builder->allocator, builder->memory);
    builder->memory = memory;
    builder->capacity = capacity;
    return true;
}

/* NULL data gives zeros. */
static isn_flat_place prepend(isn_flat_builder *builder, const void *data, size_t size) {
    if (!reserve(builder, size))
        return 0;
    builder->size += size;
    unsigned char *start = builder->memory + builder->capacity - builder->size;
    if (data)
        memcpy(start, data, size);
    else
        memset(start, 0, size);
    return (isn_flat_place)builder->size;
}

/* Pads so that `size` more bytes start at a multiple of `alignment`. */
static void align(isn_flat_builder *builder, size_t size, size_t alignment) {
    prepend(builder, NULL, (alignment - (builder->size + size) % alignment) % alignment);
}

static isn_flat_place prepend_word(isn_flat_builder *builder, size_t value) {
    return prepend(builder, &(uint32_t){(uint32_t)value}, WORD_BYTES);
}

static isn_flat_place prepend_reference(isn_flat_builder *builder, isn_flat_place target) {
    return prepend_word(builder, builder->size + WORD_BYTES - target);
}

isn_flat_field isn_flat_real(float value) {
    isn_flat_field field = {ISN_FLAT_WORD};
    memcpy(&field.value, &value, sizeof value);
    return field;
}

/* Each field takes a word, and each table has a vtable of its own just in front of it. */
isn_flat_place isn_flat_add_table(isn_flat_builder *builder, const isn_flat_fields *fields) {
    align(builder, 0, WORD_BYTES);
    const size_t end = builder->size;
    isn_flat_place places[ISN_FLAT_MAX_FIELDS] = {0};
    size_t slots = 0;
    for (size_t i = 0; i < ISN_FLAT_MAX_FIELDS; i++) {
        const isn_flat_field field = fields->slot[i];
        if (field.kind == ISN_FLAT_ABSENT)
            continue;
        places[i] = field.kind == ISN_FLAT_OBJECT ? prepend_reference(builder, field.value)
                                                  : prepend_word(builder, field.value);
        slots = i + 1;
    }
    uint16_t vtable[2 + ISN_FLAT_MAX_FIELDS] = {(uint16_t)((2 + slots) * sizeof(uint16_t))};
    const isn_flat_place table = prepend_word(builder, vtable[0]);
    vtable[1] = (uint16_t)(table - end);
    for (size_t i = 0; i < slots; i++)
        vtable[2 + i] = (uint16_t)(places[i] ? table - places[i] : 0);
    prepend(builder, vtable, vtable[0]);
    return table;
}

isn_flat_place isn_flat_add_vector(isn_flat_builder *builder, const void *data, size_t count,
                                   size_t element_size) {
    align(builder, count * element_size,
          element_size == 1 ? ISN_FLAT_DATA_ALIGNMENT : ISN_MAX(element_size, WORD_BYTES));
    prepend(builder, data, count * element_size);
    return prepend_word(builder, count);
}

isn_flat_place isn_flat_add_string(isn_flat_builder *builder, const char *text) {
    const size_t length = strlen(text);
    align(builder, length + 1, WORD_BYTES);
    prepend(builder, text, length + 1);
    return prepend_word(builder, length);
}

isn_flat_place isn_flat_add_list(isn_flat_builder *builder, const isn_flat_place *tables,
                                 size_t count) {
    align(builder, 0, WORD_BYTES);
    for (size_t i = count; i-- > 0;)
        prepend_reference(builder, tables[i]);
    return prepend_word(builder, count);
}

isonn_status isn_flat_finish(isn_flat_builder *builder, isn_flat_place root, const char *identifier,
                             isn_bytes *bytes) {
    align(builder, 2 * WORD_BYTES, ISN_FLAT_DATA_ALIGNMENT);
    prepend(builder, identifier, WORD_BYTES);
    prepend_reference(builder, root);
    ISN_TRY(builder->status);
    *bytes = (isn_bytes){builder->memory + builder->capacity - builder->size, builder->size};
    return ISONN_OK;
}
