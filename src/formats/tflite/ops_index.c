#include "formats/tflite/operator.h"
#include "ir/compose.h"
#include "ir/ops/convert.h"
#include "ir/ops/index.h"

#include <float.h>

static isonn_status import_gather(isn_tflite_op *op) {
    const isn_gather_attrs attrs = {.axis = isn_tflite_int(op, ISN_TFL_GATHER_AXIS),
                                    .batch_axes = isn_tflite_int(op, ISN_TFL_GATHER_BATCH_DIMS)};
    if (op->inputs[0]->type != ISONN_INT4 || op->outputs[0]->type != ISONN_INT8)
        return isn_tflite_emit(op, &attrs);
    isn_tensor *nibbles = isn_emit(op->graph, ISN_OP_GATHER, &attrs, op->inputs, 2, NULL);
    isn_emit(op->graph, ISN_OP_CAST, NULL, &nibbles, 1, op->outputs[0]);
    return ISONN_OK;
}

/* A quantized table gives floats: only the rows that are read get scaled. Old files call a table of
 * signed bytes uint8. */
static isonn_status import_embedding_lookup(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *ids = op->inputs[0], *table = op->inputs[1], *y = op->outputs[0];
    const bool is_scaled = isn_tensor_is_quantized(table) && y->type == ISONN_FLOAT32;
    isn_tensor *rows =
        isn_emit(graph, ISN_OP_GATHER, NULL, ISN_TENSORS(table, ids), is_scaled ? NULL : y);
    if (!is_scaled)
        return ISONN_OK;
    const isn_quant quant = table->quant;
    ISN_REQUIRE_SUPPORTED(quant.axis == 0 && table->shape.rank >= 1,
                          "the table must be quantized as a whole or by rows");
    for (size_t i = 0; i < quant.count; i++)
        ISN_REQUIRE_SUPPORTED(quant.zero_points[i] == 0, "the table's zero points must be 0");
    if (table->type == ISONN_UINT8)
        rows = isn_emit_cast(graph, rows, ISONN_INT8);
    isn_shape shape = {table->shape.rank, {(int64_t)quant.count, 1, 1, 1, 1, 1, 1, 1}};
    isn_tensor *scales = isn_emit_constant(graph, ISONN_FLOAT32, shape, quant.scales);
    if (quant.count > 1)
        scales = isn_emit(graph, ISN_OP_GATHER, NULL, ISN_TENSORS(scales, ids), NULL);
    rows = isn_emit_cast(graph, rows, ISONN_FLOAT32);
    isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(rows, scales), y);
    return ISONN_OK;
}

static void scatter_into(isn_tflite_op *op, isn_tensor *background, isn_tensor *shape,
                         isn_tensor *indices, isn_tensor *updates, isn_scatter_attrs attrs) {
    isn_tensor *x = isn_emit_fill(op->graph, background, shape, NULL);
    isn_emit(op->graph, ISN_OP_SCATTER_ND, &attrs, ISN_TENSORS(x, indices, updates),
             op->outputs[0]);
}

static isonn_status import_scatter_nd(isn_tflite_op *op) {
    isn_tensor *zero = isn_emit_scalar(op->graph, op->inputs[1]->type, 0);
    scatter_into(op, zero, op->inputs[2], op->inputs[0], op->inputs[1],
                 (isn_scatter_attrs){.reduction = ISN_SCATTER_ADD});
    return ISONN_OK;
}

/* (indices, shape, values, background): indices of rank 0 or 1 are positions in a list. */
static isonn_status import_sparse_to_dense(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *rank = isn_emit_dim(graph, op->inputs[1], 0);
    isn_tensor *rows =
        isn_emit_concat(graph, ISN_TENSORS(ISN_EMIT_INTEGERS(graph, -1), rank), 0, NULL);
    isn_tensor *indices = isn_emit_reshape(graph, op->inputs[0], rows, NULL);
    isn_tensor *count = isn_emit_dim(graph, indices, 0);
    isn_tensor *values =
        isn_emit(graph, ISN_OP_BROADCAST, NULL, ISN_TENSORS(op->inputs[2], count), NULL);
    scatter_into(op, op->inputs[3], op->inputs[1], indices, values, (isn_scatter_attrs){0});
    return ISONN_OK;
}

/* (x, segment ids, count): a segment that gets nothing keeps the reduction's finite identity. */
static isonn_status reduce_segments(isn_tflite_op *op, isn_tensor *count, isn_scatter_attrs attrs) {
    isn_graph *graph = op->graph;
    isn_tensor *x = op->inputs[0], *ids = op->inputs[1];
    ISN_REQUIRE_SUPPORTED(ids->shape.rank != ISONN_UNKNOWN, "the segment ids need a fixed rank");
    const double identities[] = {
        [ISN_SCATTER_MUL] = 1, [ISN_SCATTER_MIN] = FLT_MAX, [ISN_SCATTER_MAX] = -FLT_MAX};
    isn_tensor *inner = isn_emit_dims(graph, x, ids->shape.rank, INT64_MAX);
    isn_tensor *shape = isn_emit_concat(graph, ISN_TENSORS(count, inner), 0, NULL);
    isn_tensor *identity = isn_emit_scalar(graph, x->type, identities[attrs.reduction]);
    scatter_into(op, identity, shape, isn_emit_unsqueeze(graph, ids, -1, NULL), x, attrs);
    return ISONN_OK;
}

static isonn_status import_segment_sum(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *none = ISN_EMIT_INTEGERS(graph, -1);
    isn_tensor *ids = isn_emit_list(graph, op->inputs[1]);
    ids = isn_emit_concat(graph, ISN_TENSORS(none, ids), 0, NULL);
    isn_tensor *last = isn_emit(graph, ISN_OP_REDUCE_MAX, NULL, &ids, 1, NULL);
    isn_tensor *count = isn_emit(graph, ISN_OP_SUB, NULL, ISN_TENSORS(last, none), NULL);
    return reduce_segments(op, count, (isn_scatter_attrs){.reduction = ISN_SCATTER_ADD});
}

static isonn_status import_unsorted_segments(isn_tflite_op *op) {
    const isn_tflite_code code = op->builtin->code;
    const isn_scatter_attrs attrs = {.reduction =
                                         code == ISN_TFL_UNSORTED_SEGMENT_SUM    ? ISN_SCATTER_ADD
                                         : code == ISN_TFL_UNSORTED_SEGMENT_PROD ? ISN_SCATTER_MUL
                                         : code == ISN_TFL_UNSORTED_SEGMENT_MIN  ? ISN_SCATTER_MIN
                                                                                 : ISN_SCATTER_MAX,
                                     .negative = ISN_NEGATIVE_SKIPS};
    return reduce_segments(op, isn_emit_list(op->graph, op->inputs[2]), attrs);
}

static isonn_status import_one_hot(isn_tflite_op *op) {
    ISN_REQUIRE_SUPPORTED(op->inputs[0]->shape.rank != ISONN_UNKNOWN,
                          "the indices need a fixed rank");
    isn_emit_one_hot(op->graph, op->inputs[0], op->inputs[1], op->inputs[2], op->inputs[3],
                     isn_tflite_int(op, ISN_TFL_ONE_HOT_AXIS), op->outputs[0]);
    return ISONN_OK;
}

/* The same stored values, with the output's quantization, so that SELECT only copies them. */
static isn_tensor *encoded_as_output(isn_tflite_op *op, isn_tensor *x) {
    return isn_emit(op->graph, ISN_OP_IDENTITY, NULL, &x, 1,
                    isn_emit_tensor_like(op->graph, op->outputs[0]));
}

/* `values` [..., columns] on the diagonal of [..., rows, columns], and `others` off it. */
static void select_diagonal(isn_tflite_op *op, isn_tensor *rows, isn_tensor *values,
                            isn_tensor *others) {
    isn_graph *graph = op->graph;
    isn_tensor *row = isn_emit_unsqueeze(graph, isn_emit_positions(graph, rows), 1, NULL);
    isn_tensor *column = isn_emit_positions(graph, isn_emit_dim(graph, values, -1));
    isn_tensor *is_diagonal = isn_emit(graph, ISN_OP_EQUAL, NULL, ISN_TENSORS(row, column), NULL);
    values = encoded_as_output(op, isn_emit_unsqueeze(graph, values, -2, NULL));
    others = encoded_as_output(op, others);
    isn_emit(graph, ISN_OP_SELECT, NULL, ISN_TENSORS(is_diagonal, values, others), op->outputs[0]);
}

static isonn_status import_matrix_diag(isn_tflite_op *op) {
    const isn_tensor *y = op->outputs[0];
    isn_tensor *zero = isn_emit_scalar(op->graph, y->type, isn_tensor_zero_point(y, 0));
    select_diagonal(op, isn_emit_dim(op->graph, op->inputs[0], -1), op->inputs[0], zero);
    return ISONN_OK;
}

static isonn_status import_matrix_set_diag(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    isn_tensor *x = op->inputs[0], *rows = isn_emit_dim(graph, x, -2);
    isn_tensor *columns = isn_emit_dim(graph, x, -1), *zero = ISN_EMIT_INTEGERS(graph, 0);
    isn_tensor *missing = isn_emit(graph, ISN_OP_SUB, NULL, ISN_TENSORS(columns, rows), NULL);
    missing = isn_emit(graph, ISN_OP_MAXIMUM, NULL, ISN_TENSORS(missing, zero), NULL);
    isn_tensor *amounts = isn_emit_concat(graph, ISN_TENSORS(zero, missing), 0, NULL);
    isn_tensor *values =
        isn_emit(graph, ISN_OP_PAD, NULL,
                 ISN_TENSORS(op->inputs[1], amounts, NULL, ISN_EMIT_INTEGERS(graph, -1)), NULL);
    select_diagonal(op, rows, values, x);
    return ISONN_OK;
}

static isonn_status import_reverse_sequence(isn_tflite_op *op) {
    const isn_reverse_sequence_attrs attrs = {
        .batch_axis = isn_tflite_int(op, ISN_TFL_REVERSE_SEQUENCE_BATCH_DIM),
        .sequence_axis = isn_tflite_int(op, ISN_TFL_REVERSE_SEQUENCE_SEQ_DIM)};
    return isn_tflite_emit(op, &attrs);
}

/* A value's bucket is the count of boundaries that it is not below. */
static isonn_status import_bucketize(isn_tflite_op *op) {
    isn_graph *graph = op->graph;
    const isn_flat_vector list =
        isn_flat_array(op->options, ISN_TFL_BUCKETIZE_BOUNDARIES, sizeof(float));
    const isonn_type type = op->inputs[0]->type == ISONN_FLOAT64 ? ISONN_FLOAT64 : ISONN_FLOAT32;
    void *data;
    isn_tensor *boundaries =
        isn_emit_blank_constant(graph, type, ISN_SHAPE((int64_t)list.count), &data);
    for (size_t i = 0; data && i < list.count; i++) {
        ISN_REQUIRE_VALID(i == 0 || isn_flat_float_at(list, i - 1) <= isn_flat_float_at(list, i),
                          "the boundaries are not sorted");
        isn_store_real(type, data, i, isn_flat_float_at(list, i));
    }
    isn_tensor *x = isn_emit_unsqueeze(graph, isn_emit_cast(graph, op->inputs[0], type), -1, NULL);
    isn_tensor *is_below = isn_emit(graph, ISN_OP_LESS, NULL, ISN_TENSORS(x, boundaries), NULL);
    isn_tensor *is_past = isn_emit(graph, ISN_OP_NOT, NULL, &is_below, 1, NULL);
    isn_tensor *ones = isn_emit_cast(graph, is_past, ISONN_INT32);
    isn_emit(graph, ISN_OP_SUM, NULL, ISN_TENSORS(ones, ISN_EMIT_INTEGERS(graph, -1)),
             op->outputs[0]);
    return ISONN_OK;
}

#define SEGMENT_ROW(code)                                                                          \
    { code, 1, 3, 3, 1, ISN_TFL_NO_OPTIONS, import_unsorted_segments, .types = "float32 int32" }

const isn_tflite_builtin isn_tflite_index_ops[] = {
    {ISN_TFL_GATHER, 8, 2, 2, 1, ISN_TFL_OPTIONS_GATHER, import_gather, ISN_OP_GATHER, "any"},
    {ISN_TFL_GATHER_ND, 6, 2, 2, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_plain, ISN_OP_GATHER_ND,
     "any"},
    {ISN_TFL_EMBEDDING_LOOKUP, 5, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_embedding_lookup,
     .types = "float32 int8 uint8 dynamic-range int4"},
    {ISN_TFL_SCATTER_ND, 1, 3, 3, 1, ISN_TFL_NO_OPTIONS, import_scatter_nd,
     .types = "float32 int8 uint8 int32 int64 bool"},
    {ISN_TFL_SPARSE_TO_DENSE, 3, 4, 4, 1, ISN_TFL_OPTIONS_SPARSE_TO_DENSE, import_sparse_to_dense,
     .types = "any"},
    {ISN_TFL_SEGMENT_SUM, 1, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_segment_sum,
     .types = "float32 int32"},
    SEGMENT_ROW(ISN_TFL_UNSORTED_SEGMENT_SUM),
    SEGMENT_ROW(ISN_TFL_UNSORTED_SEGMENT_PROD),
    SEGMENT_ROW(ISN_TFL_UNSORTED_SEGMENT_MIN),
    SEGMENT_ROW(ISN_TFL_UNSORTED_SEGMENT_MAX),
    {ISN_TFL_ONE_HOT, 1, 4, 4, 1, ISN_TFL_OPTIONS_ONE_HOT, import_one_hot,
     .types = "float32 int8 uint8 int32 int64 bool"},
    {ISN_TFL_MATRIX_DIAG, 1, 1, 1, 1, ISN_TFL_NO_OPTIONS, import_matrix_diag,
     .types = "float32 int8 uint8 int16 int32 int64"},
    {ISN_TFL_MATRIX_SET_DIAG, 1, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_matrix_set_diag,
     .types = "float32 int8 uint8 int16 int32 int64"},
    {ISN_TFL_REVERSE_SEQUENCE, 1, 2, 2, 1, ISN_TFL_OPTIONS_REVERSE_SEQUENCE,
     import_reverse_sequence, ISN_OP_REVERSE_SEQUENCE, "any"},
    {ISN_TFL_WHERE, 2, 1, 1, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_plain, ISN_OP_NONZERO,
     "float32 int8 uint8 int32 int64 bool"},
    {ISN_TFL_UNIQUE, 1, 1, 1, 2, ISN_TFL_OPTIONS_UNIQUE, isn_tflite_import_plain, ISN_OP_UNIQUE,
     "float32 int8 uint8 int16 int32 int64"},
    {ISN_TFL_BUCKETIZE, 1, 1, 1, 1, ISN_TFL_OPTIONS_BUCKETIZE, import_bucketize,
     .types = "float32 float64 int32 int64"},
    {0},
};
