#include "support/onnx_file.h"

#include "support/test.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    IR_VERSION = 10,
    TYPE_FLOAT32 = 1,
    KIND_INT = 2,
    KIND_STRING = 3,
    KIND_GRAPH = 5,
    KIND_INTS = 7
};

static void put_varint(onnx_message *message, uint64_t value) {
    do {
        assert_true(message->size < ONNX_MESSAGE_CAPACITY);
        message->bytes[message->size++] = (unsigned char)(value % 128 + (value >= 128 ? 128 : 0));
        value /= 128;
    } while (value);
}

void onnx_put_integer(onnx_message *message, uint32_t field, int64_t value) {
    put_varint(message, field << 3);
    put_varint(message, (uint64_t)value);
}

void onnx_put_bytes(onnx_message *message, uint32_t field, const void *data, size_t size) {
    put_varint(message, field << 3 | 2);
    put_varint(message, size);
    assert_true(size <= ONNX_MESSAGE_CAPACITY - message->size);
    memcpy(message->bytes + message->size, data, size);
    message->size += size;
}

void onnx_put_message(onnx_message *message, uint32_t field, const onnx_message *part) {
    onnx_put_bytes(message, field, part->bytes, part->size);
}

static void put_text(onnx_message *message, uint32_t field, const char *text) {
    onnx_put_bytes(message, field, text, strlen(text));
}

static const char *next_word(const char *word) {
    word += strcspn(word, " ");
    return word + strspn(word, " ");
}

/* Puts the text up to any of `ends`, and returns what follows that character. */
static const char *put_until(onnx_message *message, uint32_t field, const char *text,
                             const char *ends) {
    const size_t length = strcspn(text, ends);
    onnx_put_bytes(message, field, text, length);
    return text + length + (text[length] != 0);
}

static void put_attribute(onnx_message *node, const char *word) {
    onnx_message attribute = {0};
    const char *value = put_until(&attribute, 1, word, "=");
    if (*value == '[') {
        for (char *rest = (char *)value; *rest != ']';)
            onnx_put_integer(&attribute, 8, strtoll(rest + 1, &rest, 10));
        onnx_put_integer(&attribute, 20, KIND_INTS);
    } else if (isalpha((unsigned char)*value)) {
        put_until(&attribute, 4, value, " ");
        onnx_put_integer(&attribute, 20, KIND_STRING);
    } else {
        onnx_put_integer(&attribute, 3, strtoll(value, NULL, 10));
        onnx_put_integer(&attribute, 20, KIND_INT);
    }
    onnx_put_message(node, 5, &attribute);
}

onnx_message onnx_node(const char *op, const char *inputs, const char *outputs,
                       const char *attributes) {
    onnx_message node = {0};
    while (*inputs)
        inputs = put_until(&node, 1, inputs, " ");
    while (*outputs)
        outputs = put_until(&node, 2, outputs, " ");
    put_text(&node, 4, strchr(op, ':') ? put_until(&node, 7, op, ":") : op);
    for (const char *word = attributes; *word; word = next_word(word))
        put_attribute(&node, word);
    return node;
}

void onnx_add_subgraph(onnx_message *node, const char *name, const onnx_message *graph) {
    onnx_message attribute = {0};
    put_text(&attribute, 1, name);
    onnx_put_message(&attribute, 6, graph);
    onnx_put_integer(&attribute, 20, KIND_GRAPH);
    onnx_put_message(node, 5, &attribute);
}

void onnx_add_node(onnx_message *graph, const char *op, const char *inputs, const char *outputs,
                   const char *attributes) {
    const onnx_message node = onnx_node(op, inputs, outputs, attributes);
    onnx_put_message(graph, ONNX_GRAPH_NODE, &node);
}

void onnx_add_input(onnx_message *graph, const char *name, const char *shape) {
    onnx_message dims = {0}, tensor = {0}, type = {0}, value = {0};
    for (const char *word = shape; *word; word = next_word(word)) {
        onnx_message dim = {0};
        if (isdigit((unsigned char)*word))
            onnx_put_integer(&dim, 1, strtoll(word, NULL, 10));
        else
            put_until(&dim, 2, word, " ");
        onnx_put_message(&dims, 1, &dim);
    }
    onnx_put_integer(&tensor, 1, TYPE_FLOAT32);
    onnx_put_message(&tensor, 2, &dims);
    onnx_put_message(&type, 1, &tensor);
    put_text(&value, 1, name);
    onnx_put_message(&value, 2, &type);
    onnx_put_message(graph, ONNX_GRAPH_INPUT, &value);
}

void onnx_add_output(onnx_message *graph, const char *name) {
    onnx_message value = {0};
    put_text(&value, 1, name);
    onnx_put_message(graph, ONNX_GRAPH_OUTPUT, &value);
}

static onnx_message tensor_without_data(const char *name, const char *shape) {
    onnx_message tensor = {0};
    for (const char *word = shape; *word; word = next_word(word))
        onnx_put_integer(&tensor, 1, strtoll(word, NULL, 10));
    onnx_put_integer(&tensor, 2, TYPE_FLOAT32);
    put_text(&tensor, 8, name);
    return tensor;
}

void onnx_add_weights(onnx_message *graph, const char *name, const char *shape, const float *values,
                      size_t count) {
    onnx_message tensor = tensor_without_data(name, shape);
    onnx_put_bytes(&tensor, 9, values, count * sizeof *values);
    onnx_put_message(graph, ONNX_GRAPH_INITIALIZER, &tensor);
}

void onnx_add_external(onnx_message *graph, const char *name, const char *shape,
                       const char *entries) {
    onnx_message tensor = tensor_without_data(name, shape);
    while (*entries) {
        onnx_message entry = {0};
        entries = put_until(&entry, 2, put_until(&entry, 1, entries, "="), " ");
        onnx_put_message(&tensor, 13, &entry);
    }
    onnx_put_integer(&tensor, 14, 1);
    onnx_put_message(graph, ONNX_GRAPH_INITIALIZER, &tensor);
}

onnx_message onnx_function(const char *name) {
    onnx_message function = {0};
    put_text(&function, 1, name);
    put_text(&function, 4, "x");
    put_text(&function, 5, "y");
    put_text(&function, 10, "local");
    return function;
}

onnx_message onnx_model(const onnx_message *graph, int opset) {
    onnx_message model = {0}, import = {0};
    onnx_put_integer(&model, 1, IR_VERSION);
    onnx_put_message(&model, 7, graph);
    onnx_put_integer(&import, 2, opset);
    onnx_put_message(&model, 8, &import);
    return model;
}
