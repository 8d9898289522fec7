/* Writes small .tflite files. A file grows from its end, so a table's parts are made before it. */
#ifndef TESTS_SUPPORT_TFLITE_FILE_H
#define TESTS_SUPPORT_TFLITE_FILE_H

#include "formats/tflite/schema.h"

#include <stdbool.h>

#define FILE_CAPACITY 8192
#define FILE_MAX_ITEMS 16

/* The distance of a table or a vector from the file's end. */
typedef uint32_t file_part;

/* Zero it to begin. */
typedef struct tflite_file {
    _Alignas(16) unsigned char bytes[FILE_CAPACITY];
    uint32_t size;
    file_part opcodes[FILE_MAX_ITEMS], buffers[FILE_MAX_ITEMS], subgraphs[FILE_MAX_ITEMS];
    file_part tensors[FILE_MAX_ITEMS], operators[FILE_MAX_ITEMS]; /* of the open subgraph */
    size_t opcode_count, buffer_count, subgraph_count, tensor_count, operator_count;
    file_part signatures, metadata; /* vectors, or 0 */
} tflite_file;

typedef struct file_field {
    int slot;
    int64_t value;
    bool is_part; /* a part of 0 is absent */
} file_field;

#define NUMBER(slot, value)                                                                        \
    { slot, value, false }
#define PART(slot, part)                                                                           \
    { slot, part, true }
#define TABLE(file, ...)                                                                           \
    file_table(file, (file_field[]){__VA_ARGS__},                                                  \
               sizeof((file_field[]){__VA_ARGS__}) / sizeof(file_field))
#define VECTOR(file, type, ...)                                                                    \
    file_vector(file, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type),         \
                sizeof(type))
#define INTS(file, ...) VECTOR(file, int32_t, __VA_ARGS__)

file_part file_table(tflite_file *file, const file_field *fields, size_t count);
file_part file_vector(tflite_file *file, const void *items, size_t count, size_t size);
file_part file_parts(tflite_file *file, const file_part *parts, size_t count);
file_part file_string(tflite_file *file, const char *text);

/* Each returns the index of what it adds. Buffer 0 is empty. */
int32_t file_buffer(tflite_file *file, const void *data, size_t size);
int32_t file_add_buffer(tflite_file *file, file_part table);
int32_t file_add_tensor(tflite_file *file, file_part table);
int32_t file_tensor(tflite_file *file, const char *name, int type, file_part shape, int32_t buffer,
                    file_part quantization);

file_part file_opcode(tflite_file *file, int32_t code, int32_t version);
void file_operator(tflite_file *file, file_part opcode, file_part inputs, file_part outputs,
                   isn_tflite_options tag, file_part options);
void file_close_subgraph(tflite_file *file, file_part inputs, file_part outputs);
/* Returns the start of the file's `size` bytes. */
unsigned char *file_finish(tflite_file *file, const char *identifier);

#endif
