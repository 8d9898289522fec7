/* ONNX's messages as structs. Strings, tensors and subgraphs point into the file. */
#ifndef ISN_FORMATS_ONNX_MESSAGES_H
#define ISN_FORMATS_ONNX_MESSAGES_H

#include "base/memory.h"
#include "formats/onnx/protobuf.h"
#include "ir/shape.h"

typedef struct isn_onnx_list {
    isn_bytes *items;
    size_t count;
} isn_onnx_list;

/* AttributeProto.AttributeType. */
typedef enum isn_onnx_kind {
    ISN_ONNX_FLOAT = 1,
    ISN_ONNX_INT = 2,
    ISN_ONNX_STRING = 3,
    ISN_ONNX_TENSOR = 4,
    ISN_ONNX_GRAPH = 5,
    ISN_ONNX_FLOATS = 6,
    ISN_ONNX_INTS = 7,
    ISN_ONNX_STRINGS = 8,
    ISN_ONNX_SPARSE_TENSOR = 11
} isn_onnx_kind;

typedef struct isn_onnx_attribute {
    isn_bytes name;
    isn_bytes reference; /* in a function: the caller's attribute that stands here */
    int64_t kind;        /* isn_onnx_kind */
    int64_t integer;
    float real;
    isn_bytes bytes; /* a string, a tensor or a graph */
    size_t count;    /* of the list that `kind` names */
    int64_t *integers;
    float *reals;
    isn_bytes *strings;
    bool was_read;
} isn_onnx_attribute;

typedef struct isn_onnx_node {
    isn_bytes name, op_type, domain, overload;
    isn_onnx_list inputs, outputs; /* an empty name is an absent value */
    isn_onnx_attribute *attributes;
    size_t attribute_count;
} isn_onnx_node;

typedef struct isn_onnx_value_info {
    isn_bytes name;
    const char *other_kind; /* "a sequence" and so on; NULL for a tensor */
    int64_t data_type;      /* 0 if it is not given */
    isn_shape shape;
    isn_bytes dimension_names[ISONN_MAX_RANK];
} isn_onnx_value_info;

/* Its lists hold messages. */
typedef struct isn_onnx_graph {
    isn_bytes name;
    isn_onnx_list nodes, initializers, sparse_initializers, inputs, outputs;
} isn_onnx_graph;

typedef struct isn_onnx_function {
    isn_bytes name, domain, overload;
    isn_onnx_list inputs, outputs, attribute_names; /* names */
    isn_onnx_list nodes, attribute_defaults, opsets;
    size_t size; /* of its message */
} isn_onnx_function;

typedef struct isn_onnx_model {
    isn_bytes graph;
    isn_onnx_list opsets, functions, metadata;
} isn_onnx_model;

typedef struct isn_onnx_decoder {
    isn_region *region; /* holds the lists */
    isn_bytes file;     /* messages count bytes from its start */
} isn_onnx_decoder;

/* Fails, giving the place in the file, if the walk met damage. */
isonn_status isn_onnx_check_walk(const isn_onnx_decoder *decoder, const isn_protobuf *reader,
                                 const char *message_name);

isonn_status isn_onnx_decode_model(const isn_onnx_decoder *decoder, isn_onnx_model *model);
isonn_status isn_onnx_decode_graph(const isn_onnx_decoder *decoder, isn_bytes message,
                                   isn_onnx_graph *graph);
isonn_status isn_onnx_decode_function(const isn_onnx_decoder *decoder, isn_bytes message,
                                      isn_onnx_function *function);
isonn_status isn_onnx_decode_node(const isn_onnx_decoder *decoder, isn_bytes message,
                                  isn_onnx_node *node);
isonn_status isn_onnx_decode_attribute(const isn_onnx_decoder *decoder, isn_bytes message,
                                       isn_onnx_attribute *attribute);
isonn_status isn_onnx_decode_value_info(const isn_onnx_decoder *decoder, isn_bytes message,
                                        isn_onnx_value_info *info);
isonn_status isn_onnx_decode_opset(const isn_onnx_decoder *decoder, isn_bytes message,
                                   isn_bytes *domain, int64_t *version);
/* A StringStringEntryProto. */
isonn_status isn_onnx_decode_entry(const isn_onnx_decoder *decoder, isn_bytes message,
                                   isn_bytes *key, isn_bytes *value);

#endif
