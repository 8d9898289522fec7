/* Which builtin stands for each operator, for which types and at which version. */
#include "formats/tflite/write_call.h"

#include "base/checked.h"
#include "formats/tflite/operator.h"
#include "ir/infer.h"

#include <string.h>

#define ANY ISONN_MAX_RANK
#define PLAIN(op, code, int8, int16, rank)                                                         \
    { ISN_OP_##op, ISN_TFL_##code, int8, int16, rank }
#define ROW(op, code, int8, int16, rank, describe)                                                 \
    { ISN_OP_##op, ISN_TFL_##code, int8, int16, rank, ISN_TFL_NO_OPTIONS, isn_export_##describe }
#define TAGGED(op, code, int8, int16, rank, tag, describe)                                         \
    { ISN_OP_##op, ISN_TFL_##code, int8, int16, rank, ISN_TFL_OPTIONS_##tag, isn_export_##describe }

/* CEIL, ROUND, ELU and CUMSUM are left out, as the reference kernels lack them. So are those that
 * they get wrong: LOCAL_RESPONSE_NORMALIZATION, and SUM in int8 and int16. */
static const isn_tflite_export exports[] = {
    TAGGED(CONV, CONV_2D, 3, 4, 5, CONV_2D, conv),
    TAGGED(TRANSPOSE_CONV, TRANSPOSE_CONV, 2, 3, 4, TRANSPOSE_CONV, transpose_conv),
    TAGGED(FULLY_CONNECTED, FULLY_CONNECTED, 4, 7, ANY, FULLY_CONNECTED, fully_connected),
    TAGGED(MATMUL, BATCH_MATMUL, 2, 3, 5, BATCH_MATMUL, matmul),
    TAGGED(AVERAGE_POOL, AVERAGE_POOL_2D, 2, 3, 4, POOL_2D, pool),
    TAGGED(MAX_POOL, MAX_POOL_2D, 2, 3, 4, POOL_2D, pool),
    TAGGED(L2_POOL, L2_POOL_2D, 0, 0, 4, POOL_2D, pool),
    TAGGED(SOFTMAX, SOFTMAX, 2, 3, 4, SOFTMAX, softmax),
    ROW(LOG_SOFTMAX, LOG_SOFTMAX, 2, 0, ANY, softmax),
    TAGGED(L2_NORM, L2_NORMALIZATION, 2, 0, 4, L2_NORM, l2_norm),
    TAGGED(RESIZE, RESIZE_BILINEAR, 2, 4, 4, RESIZE_BILINEAR, resize),

    PLAIN(ABS, ABS, 2, 3, ANY),
    PLAIN(NEG, NEG, 0, 0, ANY),
    PLAIN(SIGN, SIGN, 0, 0, ANY),
    PLAIN(FLOOR, FLOOR, 0, 0, ANY),
    PLAIN(SQUARE, SQUARE, 0, 0, ANY),
    PLAIN(SQRT, SQRT, 0, 0, ANY),
    PLAIN(RSQRT, RSQRT, 2, 3, ANY),
    PLAIN(EXP, EXP, 2, 2, ANY),
    PLAIN(LOG, LOG, 2, 2, ANY),
    PLAIN(SIN, SIN, 0, 0, ANY),
    PLAIN(COS, COS, 0, 0, ANY),
    PLAIN(TANH, TANH, 2, 3, ANY),
    PLAIN(LOGISTIC, LOGISTIC, 2, 3, ANY),
    PLAIN(HARD_SWISH, HARD_SWISH, 1, 0, ANY),
    PLAIN(NOT, LOGICAL_NOT, 0, 0, ANY),
    ROW(CLAMP, RELU, 2, 3, ANY, clamp),
    TAGGED(LEAKY_RELU, LEAKY_RELU, 1, 2, ANY, LEAKY_RELU, activation),
    TAGGED(GELU, GELU, 2, 0, ANY, GELU, activation),
    TAGGED(GELU_TANH, GELU, 2, 0, ANY, GELU, activation),

    TAGGED(ADD, ADD, 2, 3, 6, ADD, arithmetic),
    TAGGED(SUB, SUB, 2, 5, 6, SUB, arithmetic),
    TAGGED(MUL, MUL, 2, 4, 6, MUL, arithmetic),
    TAGGED(DIV, DIV, 0, 0, 5, DIV, arithmetic),
    ROW(FLOOR_DIV, FLOOR_DIV, 0, 0, 4, logic),
    PLAIN(FLOOR_MOD, FLOOR_MOD, 0, 0, 4),
    ROW(POW, POW, 0, 0, 4, logic),
    PLAIN(MINIMUM, MINIMUM, 2, 4, 5),
    PLAIN(MAXIMUM, MAXIMUM, 2, 4, 5),
    PLAIN(SQUARED_DIFFERENCE, SQUARED_DIFFERENCE, 2, 0, 4),
    PLAIN(ATAN2, ATAN2, 0, 0, ANY),
    PLAIN(PRELU, PRELU, 1, 0, 4),
    PLAIN(AND, LOGICAL_AND, 0, 0, 4),
    PLAIN(OR, LOGICAL_OR, 0, 0, 4),
    ROW(XOR, BITWISE_XOR, 0, 0, 4, logic),
    PLAIN(EQUAL, EQUAL, 2, 0, 4),
    PLAIN(NOT_EQUAL, NOT_EQUAL, 2, 0, 4),
    PLAIN(LESS, LESS, 2, 0, 4),
    PLAIN(LESS_EQUAL, LESS_EQUAL, 2, 0, 4),
    PLAIN(GREATER, GREATER, 2, 0, 4),
    PLAIN(GREATER_EQUAL, GREATER_EQUAL, 2, 0, 4),
    PLAIN(SELECT, SELECT_V2, 1, 1, 5),

    ROW(CAST, CAST, 3, 1, ANY, convert),
    ROW(QUANTIZE, QUANTIZE, 1, 2, ANY, convert),
    ROW(DEQUANTIZE, DEQUANTIZE, 2, 3, ANY, convert),

    TAGGED(SUM, SUM, 0, 0, ANY, REDUCER, reduction),
    TAGGED(MEAN, MEAN, 2, 3, ANY, REDUCER, reduction),
    TAGGED(REDUCE_PRODUCT, REDUCE_PROD, 0, 0, ANY, REDUCER, reduction),
    TAGGED(REDUCE_MAX, REDUCE_MAX, 2, 3, ANY, REDUCER, reduction),
    TAGGED(REDUCE_MIN, REDUCE_MIN, 2, 3, ANY, REDUCER, reduction),
    TAGGED(ARG_MAX, ARG_MAX, 2, 0, ANY, ARG_MAX, along),
    TAGGED(ARG_MIN, ARG_MIN, 2, 0, ANY, ARG_MIN, along),
    ROW(TOP_K, TOPK_V2, 2, 0, ANY, along),

    ROW(IDENTITY, RESHAPE, 1, 1, ANY, shaped),
    ROW(RESHAPE, RESHAPE, 1, 1, ANY, shaped),
    ROW(SQUEEZE, RESHAPE, 1, 1, ANY, shaped),
    ROW(UNSQUEEZE, RESHAPE, 1, 1, ANY, shaped),
    ROW(BROADCAST, BROADCAST_TO, 3, 3, ANY, shaped),
    ROW(TRANSPOSE, TRANSPOSE, 2, 5, 5, transpose),
    TAGGED(CONCAT, CONCATENATION, 2, 3, ANY, CONCATENATION, join),
    TAGGED(SPLIT, SPLIT_V, 2, 1, ANY, SPLIT_V, join),
    TAGGED(SLICE, STRIDED_SLICE, 2, 2, 5, STRIDED_SLICE, slice),
    ROW(PAD, PAD, 2, 3, 5, pad),
    TAGGED(GATHER, GATHER, 2, 4, ANY, GATHER, gather),
    ROW(GATHER_ND, GATHER_ND, 1, 3, ANY, gather),

    TAGGED(LSTM, UNIDIRECTIONAL_SEQUENCE_LSTM, 1, 0, ANY, UNIDIRECTIONAL_SEQUENCE_LSTM, lstm),
    TAGGED(SVDF, SVDF, 3, 0, ANY, SVDF, svdf),

    ROW(DETECTION_POSTPROCESS, CUSTOM, 0, 0, ANY, detection),
    ROW(CUSTOM, CUSTOM, 1, 1, ANY, custom),
    PLAIN(READ_VARIABLE, READ_VARIABLE, 1, 1, ANY),
    PLAIN(ASSIGN_VARIABLE, ASSIGN_VARIABLE, 1, 1, ANY),
};

static const isn_tflite_export *find_export(isn_op op) {
    for (size_t i = 0; i < ISN_COUNT_OF(exports); i++)
        if (exports[i].op == op)
            return &exports[i];
    return NULL;
}

/* The importer's rows list each builtin's types. */
static bool lists_type(isn_tflite_code code, const char *custom_name, isonn_type type) {
    const isn_tflite_builtin *builtin = isn_tflite_find_builtin(code, custom_name);
    const char *name = isn_type_name(type);
    for (const char *word = builtin->types; word && *word; word += strspn(word, " ")) {
        const size_t length = strcspn(word, " ");
        if (strncmp(word, "any", length) == 0 ||
            (length == strlen(name) && strncmp(word, name, length) == 0))
            return true;
        word += length;
    }
    return false;
}

bool isn_tflite_computes_in(isn_op op, isonn_type type) {
    const isn_tflite_export *row = find_export(op);
    if (!row || row->code == ISN_TFL_CUSTOM)
        return false;
    if (type == ISONN_UINT8)
        return lists_type(row->code, NULL, type);
    return (type == ISONN_INT8 && row->int8_version) || (type == ISONN_INT16 && row->int16_version);
}

int isn_tflite_max_rank(isn_op op) {
    const isn_tflite_export *row = find_export(op);
    return row ? row->max_rank : ANY;
}

void isn_tflite_set_inputs(isn_tflite_call *call, isn_tensor *const *inputs, size_t count) {
    memcpy(call->own_inputs, inputs, count * sizeof(isn_tensor *));
    call->inputs = call->own_inputs;
    call->input_count = count;
}

void isn_tflite_need_version(isn_tflite_call *call, bool condition, int32_t version) {
    if (condition && version > call->version)
        call->version = version;
}

static isonn_status check_ranks(isn_tensor *const *tensors, size_t count, int max_rank) {
    for (size_t i = 0; i < count; i++)
        ISN_REQUIRE_SUPPORTED(!tensors[i] || tensors[i]->shape.rank <= max_rank,
                              "has a tensor of rank %d, and the builtin takes at most %d",
                              tensors[i]->shape.rank, max_rank);
    return ISONN_OK;
}

isonn_status isn_tflite_call_of(const isn_node *node, isn_tflite_call *call) {
    const isn_tflite_export *row = find_export(node->op);
    ISN_REQUIRE_SUPPORTED(row, "no builtin is written for %s in this form", node->def->name);
    ISN_REQUIRE_SUPPORTED(isn_node_is_static(node), "its shapes depend on the data");
    const isn_tensor *typed = isn_node_input(node, node->op == ISN_OP_SELECT);
    ISN_REQUIRE_SUPPORTED(typed || node->output_count > 0, "it has no inputs or outputs");
    typed = typed ? typed : node->outputs[0];
    const int32_t version = typed->type == ISONN_INT8    ? row->int8_version
                            : typed->type == ISONN_INT16 ? row->int16_version
                                                         : 1;
    *call = (isn_tflite_call){.code = row->code,
                              .version = version,
                              .tag = row->tag,
                              .inputs = node->inputs,
                              .outputs = node->outputs,
                              .input_count = node->input_count,
                              .output_count = node->output_count};
    if (row->describe)
        ISN_TRY(row->describe(node, call));
    ISN_TRY(node->graph->status);
    ISN_REQUIRE_SUPPORTED(version && lists_type(call->code, call->custom_name, typed->type),
                          "%s has no kernel for %s", isn_tflite_builtin_name(call->code),
                          isn_type_name(typed->type));
    ISN_TRY(check_ranks(node->inputs, node->input_count, row->max_rank));
    return check_ranks(node->outputs, node->output_count, row->max_rank);
}

isonn_status isn_tflite_check_node(isn_node *node) {
    isn_tflite_call call;
    return isn_tflite_call_of(node, &call);
}
