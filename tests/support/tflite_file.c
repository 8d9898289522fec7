#include "support/tflite_file.h"

#include "support/test.h"

enum {
    MAX_SLOTS = 16
};

static file_part prepend(tflite_file *file, const void *data, size_t size) {
    assert_true(size <= FILE_CAPACITY - file->size);
    file->size += (uint32_t)size;
    if (size > 0)
        memcpy(file->bytes + FILE_CAPACITY - file->size, data, size);
    return file->size;
}

static file_part prepend_word(tflite_file *file, uint32_t word) {
    return prepend(file, &word, sizeof word);
}

static file_part prepend_offset(tflite_file *file, file_part part) {
    return prepend_word(file, file->size + (uint32_t)sizeof(uint32_t) - part);
}

/* Every number takes eight bytes, of which a reader takes as many as it needs. */
file_part file_table(tflite_file *file, const file_field *fields, size_t count) {
    file_part places[MAX_SLOTS] = {0};
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].is_part)
            places[fields[i].slot] = prepend(file, &fields[i].value, sizeof fields[i].value);
        else if (fields[i].value)
            places[fields[i].slot] = prepend_offset(file, (file_part)fields[i].value);
    }
    uint16_t slots[2 + MAX_SLOTS] = {sizeof slots};
    const file_part table = prepend_word(file, sizeof slots);
    for (size_t i = 0; i < MAX_SLOTS; i++)
        slots[2 + i] = (uint16_t)(places[i] ? table - places[i] : 0);
    prepend(file, slots, sizeof slots);
    return table;
}

file_part file_vector(tflite_file *file, const void *items, size_t count, size_t size) {
    prepend(file, "\0\0\0", 4 - count * size % 4);
    prepend(file, items, count * size);
    return prepend_word(file, (uint32_t)count);
}

file_part file_parts(tflite_file *file, const file_part *parts, size_t count) {
    for (size_t i = count; i-- > 0;)
        prepend_offset(file, parts[i]);
    return prepend_word(file, (uint32_t)count);
}

file_part file_string(tflite_file *file, const char *text) {
    return file_vector(file, text, strlen(text), 1);
}

static int32_t append(file_part *list, size_t *count, file_part part) {
    assert_true(*count < FILE_MAX_ITEMS);
    list[*count] = part;
    return (int32_t)(*count)++;
}

int32_t file_add_buffer(tflite_file *file, file_part table) {
    if (file->buffer_count == 0)
        append(file->buffers, &file->buffer_count, file_table(file, NULL, 0));
    return append(file->buffers, &file->buffer_count, table);
}

int32_t file_buffer(tflite_file *file, const void *data, size_t size) {
    return file_add_buffer(
        file, TABLE(file, PART(ISN_TFL_BUFFER_DATA, file_vector(file, data, size, 1))));
}

int32_t file_add_tensor(tflite_file *file, file_part table) {
    return append(file->tensors, &file->tensor_count, table);
}

int32_t file_tensor(tflite_file *file, const char *name, int type, file_part shape, int32_t buffer,
                    file_part quantization) {
    return file_add_tensor(file, TABLE(file, PART(ISN_TFL_TENSOR_NAME, file_string(file, name)),
                                       NUMBER(ISN_TFL_TENSOR_TYPE, type),
                                       PART(ISN_TFL_TENSOR_SHAPE, shape),
                                       NUMBER(ISN_TFL_TENSOR_BUFFER, buffer),
                                       PART(ISN_TFL_TENSOR_QUANTIZATION, quantization)));
}

file_part file_opcode(tflite_file *file, int32_t code, int32_t version) {
    return TABLE(file, NUMBER(ISN_TFL_OPCODE_BUILTIN_CODE, code),
                 NUMBER(ISN_TFL_OPCODE_VERSION, version));
}

void file_operator(tflite_file *file, file_part opcode, file_part inputs, file_part outputs,
                   isn_tflite_options tag, file_part options) {
    const int32_t index = append(file->opcodes, &file->opcode_count, opcode);
    const int tag_slot = (int)tag > ISN_TFL_SECOND_UNION ? ISN_TFL_OPERATOR_BUILTIN_OPTIONS_2_TAG
                                                         : ISN_TFL_OPERATOR_BUILTIN_OPTIONS_TAG;
    append(file->operators, &file->operator_count,
           TABLE(file, NUMBER(ISN_TFL_OPERATOR_OPCODE_INDEX, index),
                 PART(ISN_TFL_OPERATOR_INPUTS, inputs), PART(ISN_TFL_OPERATOR_OUTPUTS, outputs),
                 NUMBER(tag_slot, (uint8_t)tag), PART(tag_slot + 1, options)));
}

void file_close_subgraph(tflite_file *file, file_part inputs, file_part outputs) {
    const file_part tensors = file_parts(file, file->tensors, file->tensor_count);
    const file_part operators = file_parts(file, file->operators, file->operator_count);
    append(file->subgraphs, &file->subgraph_count,
           TABLE(file, PART(ISN_TFL_SUBGRAPH_TENSORS, tensors),
                 PART(ISN_TFL_SUBGRAPH_INPUTS, inputs), PART(ISN_TFL_SUBGRAPH_OUTPUTS, outputs),
                 PART(ISN_TFL_SUBGRAPH_OPERATORS, operators)));
    file->tensor_count = file->operator_count = 0;
}

unsigned char *file_finish(tflite_file *file, const char *identifier) {
    const file_part opcodes = file_parts(file, file->opcodes, file->opcode_count);
    const file_part subgraphs = file_parts(file, file->subgraphs, file->subgraph_count);
    const file_part buffers = file_parts(file, file->buffers, file->buffer_count);
    const file_part root =
        TABLE(file, NUMBER(ISN_TFL_MODEL_VERSION, ISN_TFL_SCHEMA_VERSION),
              PART(ISN_TFL_MODEL_OPERATOR_CODES, opcodes), PART(ISN_TFL_MODEL_SUBGRAPHS, subgraphs),
              PART(ISN_TFL_MODEL_BUFFERS, buffers), PART(ISN_TFL_MODEL_METADATA, file->metadata),
              PART(ISN_TFL_MODEL_SIGNATURE_DEFS, file->signatures));
    prepend(file, identifier, strlen(identifier));
    prepend_offset(file, root);
    return file->bytes + FILE_CAPACITY - file->size;
}
