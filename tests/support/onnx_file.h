/* Writes small .onnx files, message by message. Every value is float32. */
#ifndef TESTS_SUPPORT_ONNX_FILE_H
#define TESTS_SUPPORT_ONNX_FILE_H

#include <stddef.h>
#include <stdint.h>

#define ONNX_MESSAGE_CAPACITY 8192

/* Zero it to begin. */
typedef struct onnx_message {
    size_t size;
    unsigned char bytes[ONNX_MESSAGE_CAPACITY];
} onnx_message;

/* The fields that tests add themselves. */
enum {
    ONNX_MODEL_FUNCTION = 25,
    ONNX_GRAPH_NODE = 1,
    ONNX_GRAPH_INITIALIZER = 5,
    ONNX_GRAPH_INPUT = 11,
    ONNX_GRAPH_OUTPUT = 12,
    ONNX_FUNCTION_NODE = 7
};

void onnx_put_integer(onnx_message *message, uint32_t field, int64_t value);
void onnx_put_bytes(onnx_message *message, uint32_t field, const void *data, size_t size);
void onnx_put_message(onnx_message *message, uint32_t field, const onnx_message *part);

/* Lists are words with spaces between. In a shape, a word that is no number is symbolic. */

/* `attributes` are like "axis=1 pads=[0,1] mode=edge". "domain:Op" gives the operator a domain. */
onnx_message onnx_node(const char *op, const char *inputs, const char *outputs,
                       const char *attributes);
void onnx_add_subgraph(onnx_message *node, const char *name, const onnx_message *graph);

void onnx_add_node(onnx_message *graph, const char *op, const char *inputs, const char *outputs,
                   const char *attributes);
void onnx_add_input(onnx_message *graph, const char *name, const char *shape);
/* Of no declared type. */
void onnx_add_output(onnx_message *graph, const char *name);
void onnx_add_weights(onnx_message *graph, const char *name, const char *shape, const float *values,
                      size_t count);
/* `entries` are like "location=weights.bin offset=4". */
void onnx_add_external(onnx_message *graph, const char *name, const char *shape,
                       const char *entries);

/* A function from x to y in the domain "local", still without nodes. */
onnx_message onnx_function(const char *name);
onnx_message onnx_model(const onnx_message *graph, int opset);

#endif
