#include "formats/onnx/tensor.h"

#include "base/checked.h"
#include "base/error.h"
#include "ir/compose.h"
#include "ir/ops/index.h"

#include <inttypes.h>

/* TensorProto's fields. */
enum {
    FIELD_DIMS = 1,
    FIELD_DATA_TYPE = 2,
    FIELD_SEGMENT = 3,
    FIELD_FLOAT_DATA = 4,
    FIELD_INT32_DATA = 5,
    FIELD_INT64_DATA = 7,
    FIELD_NAME = 8,
    FIELD_RAW_DATA = 9,
    FIELD_DOUBLE_DATA = 10,
    FIELD_UINT64_DATA = 11,
    FIELD_EXTERNAL_DATA = 13,
    FIELD_DATA_LOCATION = 14
};

/* From this size on, data is not copied just because it is misaligned. */
#define LARGE_TENSOR_BYTES 4096

/* SparseTensorProto's. */
enum {
    SPARSE_VALUES = 1,
    SPARSE_INDICES = 2,
    SPARSE_DIMS = 3
};

/* In the order of TensorProto.DataType. */
static const struct {
    isonn_type type;
    const char *unsupported;
} data_types[] = {{.unsupported = "undefined"},
                  {ISONN_FLOAT32},
                  {ISONN_UINT8},
                  {ISONN_INT8},
                  {ISONN_UINT16},
                  {ISONN_INT16},
                  {ISONN_INT32},
                  {ISONN_INT64},
                  {.unsupported = "string"},
                  {ISONN_BOOL},
                  {ISONN_FLOAT16},
                  {ISONN_FLOAT64},
                  {ISONN_UINT32},
                  {ISONN_UINT64},
                  {ISONN_COMPLEX64},
                  {.unsupported = "complex128"},
                  {ISONN_BFLOAT16},
                  {.unsupported = "float8e4m3fn"},
                  {.unsupported = "float8e4m3fnuz"},
                  {.unsupported = "float8e5m2"},
                  {.unsupported = "float8e5m2fnuz"},
                  {ISONN_UINT4},
                  {ISONN_INT4},
                  {.unsupported = "float4e2m1"},
                  {.unsupported = "float8e8m0"},
                  {.unsupported = "uint2"},
                  {.unsupported = "int2"}};

isonn_status isn_onnx_element_type(int64_t data_type, isonn_type *type) {
    ISN_REQUIRE_SUPPORTED(data_type >= 0 && data_type < (int64_t)ISN_COUNT_OF(data_types),
                          "element type %" PRId64 " is not supported", data_type);
    *type = data_types[data_type].type;
    ISN_REQUIRE_SUPPORTED(*type, "element type %s is not supported",
                          data_types[data_type].unsupported);
    return ISONN_OK;
}

typedef struct stored_tensor {
    isn_bytes name, raw_data;
    int64_t data_type;
    bool is_external, is_segment;
    isn_onnx_external external;
} stored_tensor;

static isonn_status read_external_entry(const isn_onnx_decoder *decoder, isn_bytes message,
                                        isn_onnx_external *external) {
    isn_bytes key, value;
    ISN_TRY(isn_onnx_decode_entry(decoder, message, &key, &value));
    if (isn_bytes_are(key, "location"))
        external->location = value;
    else if (isn_bytes_are(key, "offset"))
        external->offset = value;
    else if (isn_bytes_are(key, "length"))
        external->length = value;
    return ISONN_OK;
}

static isonn_status read_fields(const isn_onnx_decoder *decoder, isn_bytes message,
                                stored_tensor *stored) {
    isn_protobuf reader = isn_protobuf_open(message);
    while (isn_protobuf_next(&reader)) {
        switch (reader.number) {
        case FIELD_DATA_TYPE: stored->data_type = isn_protobuf_integer(&reader); break;
        case FIELD_SEGMENT: stored->is_segment = true; break;
        case FIELD_NAME: stored->name = isn_protobuf_bytes(&reader); break;
        case FIELD_RAW_DATA: stored->raw_data = isn_protobuf_bytes(&reader); break;
        case FIELD_DATA_LOCATION: stored->is_external = isn_protobuf_integer(&reader); break;
        case FIELD_EXTERNAL_DATA:
            ISN_TRY(read_external_entry(decoder, isn_protobuf_bytes(&reader), &stored->external));
            break;
        default: break;
        }
    }
    return isn_onnx_check_walk(decoder, &reader, "a tensor");
}

static isonn_status read_shape(const isn_onnx_decoder *decoder, isn_bytes message, uint32_t field,
                               isn_shape *shape) {
    *shape = (isn_shape){.rank = 0};
    isn_protobuf_numbers dims = isn_protobuf_open_numbers(message, field, ISN_WIRE_VARINT);
    for (uint64_t dim; isn_protobuf_next_number(&dims, &dim);) {
        ISN_REQUIRE_SUPPORTED(shape->rank < ISONN_MAX_RANK, "its rank is past the limit of %d",
                              ISONN_MAX_RANK);
        ISN_REQUIRE_VALID(dim <= INT64_MAX, "has a negative dimension");
        shape->dim[shape->rank++] = (int64_t)dim;
    }
    ISN_TRY(isn_onnx_check_walk(decoder, &dims.reader, "a tensor"));
    return isn_shape_check(shape);
}

static isn_protobuf_numbers open_values(isn_bytes message, isonn_type type) {
    switch (type) {
    case ISONN_FLOAT32:
    case ISONN_COMPLEX64:
        return isn_protobuf_open_numbers(message, FIELD_FLOAT_DATA, ISN_WIRE_FIXED32);
    case ISONN_FLOAT64:
        return isn_protobuf_open_numbers(message, FIELD_DOUBLE_DATA, ISN_WIRE_FIXED64);
    case ISONN_INT64: return isn_protobuf_open_numbers(message, FIELD_INT64_DATA, ISN_WIRE_VARINT);
    case ISONN_UINT32:
    case ISONN_UINT64:
        return isn_protobuf_open_numbers(message, FIELD_UINT64_DATA, ISN_WIRE_VARINT);
    default: return isn_protobuf_open_numbers(message, FIELD_INT32_DATA, ISN_WIRE_VARINT);
    }
}

/* The bytes of values that are stored one number at a time, each of which holds a value's bits. */
static isonn_status read_values(const isn_onnx_decoder *decoder, isn_graph *graph,
                                isn_bytes message, const isn_tensor *tensor, isn_bytes *data) {
    const size_t size = isn_tensor_bytes(tensor);
    const size_t width =
        tensor->type == ISONN_COMPLEX64 ? sizeof(float) : isn_type_size(tensor->type);
    isn_protobuf_numbers values = open_values(message, tensor->type);
    size_t count = 0;
    for (uint64_t bits; isn_protobuf_next_number(&values, &bits);)
        count++;
    ISN_TRY(isn_onnx_check_walk(decoder, &values.reader, "a tensor"));
    ISN_REQUIRE_VALID(count == size / width, "has %zu values, but its shape is %s", count,
                      isn_shape_text(&tensor->shape).text);
    if (values.wire_type != ISN_WIRE_VARINT && isn_protobuf_count(message, values.number) == 1) {
        for (isn_protobuf reader = isn_protobuf_open(message); isn_protobuf_next(&reader);)
            if (reader.number == values.number)
                *data = reader.payload;
        return ISONN_OK;
    }
    unsigned char *bytes = isn_region_array(&graph->region, size, 1);
    if (!bytes)
        return ISONN_ERROR_MEMORY;
    *data = (isn_bytes){bytes, size};
    values = open_values(message, tensor->type);
    for (uint64_t bits; isn_protobuf_next_number(&values, &bits);)
        for (size_t i = 0; i < width; i++)
            *bytes++ = (unsigned char)(bits >> (8 * i));
    return ISONN_OK;
}

isonn_status isn_onnx_read_tensor(isn_onnx_importer *importer, isn_graph *graph, isn_bytes message,
                                  isn_bytes *name, isn_tensor **tensor) {
    const isn_onnx_decoder *decoder = &importer->decoder;
    stored_tensor stored = {0};
    const isonn_status status = read_fields(decoder, message, &stored);
    *name = stored.name;
    ISN_TRY(status);
    ISN_REQUIRE_SUPPORTED(!stored.is_segment, "tensors in segments are not supported");
    isn_tensor described = {.name = ""};
    ISN_TRY(isn_onnx_element_type(stored.data_type, &described.type));
    ISN_TRY(read_shape(decoder, message, FIELD_DIMS, &described.shape));
    ISN_TRY(isn_tensor_check(&described));
    isn_bytes data = stored.raw_data;
    if (stored.is_external)
        ISN_TRY(isn_onnx_external_data(importer, &stored.external, isn_tensor_bytes(&described),
                                       &data));
    else if (data.size == 0)
        ISN_TRY(read_values(decoder, graph, message, &described, &data));

    *tensor = isn_graph_add_tensor(graph, described.type);
    ISN_TRY(graph->status);
    (*tensor)->shape = described.shape;
    isn_tensor_set_name(graph, *tensor, (const char *)stored.name.data, stored.name.size);
    if (data.size >= LARGE_TENSOR_BYTES && data.size == isn_tensor_bytes(&described))
        (*tensor)->data = data.data;
    else
        isn_tensor_borrow_data(graph, *tensor, data.data, data.size);
    return graph->status;
}

static bool is_read_as_weights(const isn_use *use) {
    const isn_node *node = use->node;
    const size_t input = (size_t)(use - node->uses);
    switch (node->op) {
    case ISN_OP_TRANSPOSE_CONV: return input == 1 && !isn_node_input(node, 3);
    case ISN_OP_CONV:
    case ISN_OP_FULLY_CONNECTED: return input == 1;
    case ISN_OP_GATHER: return input == 0;
    default: return node->op == ISN_OP_SHAPE;
    }
}

isonn_status isn_onnx_align_constants(isn_graph *graph) {
    for (size_t i = 0; i < graph->tensor_count; i++) {
        isn_tensor *tensor = graph->tensors[i];
        bool may_stay = true;
        ISN_FOR_EACH_USE(use, tensor)
            may_stay &= is_read_as_weights(use);
        if (may_stay || isn_tensor_is_aligned(tensor))
            continue;
        const isn_tensor in_file = *tensor;
        isn_tensor_borrow_data(graph, tensor, in_file.data, isn_tensor_bytes(tensor));
        isn_module_evict(graph->module, &in_file);
    }
    return graph->status;
}

isonn_status isn_onnx_read_sparse_tensor(isn_onnx_importer *importer, isn_graph *graph,
                                         isn_bytes message, isn_bytes *name, isn_tensor **tensor) {
    isn_bytes parts[SPARSE_INDICES + 1] = {{0}}, indices_name;
    *name = (isn_bytes){0};
    isn_protobuf reader = isn_protobuf_open(message);
    while (isn_protobuf_next(&reader))
        if (reader.number <= SPARSE_INDICES)
            parts[reader.number] = isn_protobuf_bytes(&reader);
    ISN_TRY(isn_onnx_check_walk(&importer->decoder, &reader, "a sparse tensor"));
    isn_tensor *values, *indices;
    isn_shape shape;
    ISN_TRY(isn_onnx_read_tensor(importer, graph, parts[SPARSE_VALUES], name, &values));
    ISN_TRY(isn_onnx_read_tensor(importer, graph, parts[SPARSE_INDICES], &indices_name, &indices));
    ISN_TRY(read_shape(&importer->decoder, message, SPARSE_DIMS, &shape));

    isn_tensor *dims = isn_emit_integers(graph, shape.dim, (size_t)shape.rank);
    isn_tensor *dense = isn_emit_fill(graph, isn_emit_scalar(graph, values->type, 0), dims, NULL);
    if (indices->shape.rank == 1) {
        dense = isn_emit_reshape(graph, dense, ISN_EMIT_INTEGERS(graph, -1), NULL);
        indices = isn_emit_unsqueeze(graph, indices, 1, NULL);
    }
    dense = isn_emit(graph, ISN_OP_SCATTER_ND, NULL, ISN_TENSORS(dense, indices, values), NULL);
    *tensor = isn_emit_reshape(graph, dense, dims, NULL);
    return graph->status;
}
