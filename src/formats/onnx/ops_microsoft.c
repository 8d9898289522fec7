/* The fused operators that onnxruntime's optimizers and weight quantizers leave in a model. */
#include "formats/onnx/layers.h"
#include "formats/onnx/operators.h"
#include "formats/onnx/quantized.h"
#include "ir/ops/attention.h"
#include "ir/ops/normalize.h"
#include "ir/ops/unary.h"

#include <math.h>

#define DEFAULT_EPSILON 1e-12F
#define DEFAULT_MASK_VALUE (-10000.0F)

enum activation {
    NONE,
    RELU,
    TANH,
    SIGMOID,
    LEAKY_RELU,
    HARD_SIGMOID,
    CLIP
};

static int read_activation(isn_onnx_call *call) {
    return isn_onnx_choice(call, "activation",
                           "Identity Relu Tanh Sigmoid LeakyRelu HardSigmoid Clip", NONE);
}

static isn_tensor *activate(isn_graph *graph, isn_tensor *x, int activation, float alpha,
                            float beta) {
    switch (activation) {
    case RELU: return isn_onnx_clamp(graph, x, 0, INFINITY);
    case TANH: return isn_onnx_unary(graph, ISN_OP_TANH, x);
    case SIGMOID: return isn_onnx_unary(graph, ISN_OP_LOGISTIC, x);
    case LEAKY_RELU:
        return isn_emit(graph, ISN_OP_LEAKY_RELU, &(isn_alpha_attrs){alpha}, &x, 1, NULL);
    case HARD_SIGMOID:
        return isn_onnx_clamp(
            graph, isn_onnx_with(graph, ISN_OP_ADD, isn_onnx_times(graph, x, alpha), beta), 0, 1);
    case CLIP: return isn_onnx_clamp(graph, x, alpha, beta);
    default: return x;
    }
}

static isonn_status import_fused_conv(isn_onnx_call *call) {
    const int activation = read_activation(call);
    const isn_onnx_attribute *parameters =
        isn_onnx_list_of(call, "activation_params", ISN_ONNX_FLOATS);
    ISN_TRY(isn_onnx_import_conv(call));
    const size_t needed = activation < LEAKY_RELU ? 0 : activation == LEAKY_RELU ? 1 : 2;
    ISN_REQUIRE_VALID(parameters->count == needed, "has %zu activation_params, and needs %zu",
                      parameters->count, needed);
    isn_tensor *sum = isn_onnx_add(call->graph, call->outputs[0], call->inputs[3]);
    return isn_onnx_return(call, activate(call->graph, sum, activation,
                                          needed > 0 ? parameters->reals[0] : 0,
                                          needed > 1 ? parameters->reals[1] : 0));
}

static isonn_status import_fused_gemm(isn_onnx_call *call) {
    const int activation = read_activation(call);
    const float alpha =
        isn_onnx_float(call, "activation_alpha", activation == LEAKY_RELU ? 0.01F : 0.2F);
    const float beta = isn_onnx_float(call, "activation_beta", 0.5F);
    ISN_TRY(isn_onnx_import_gemm(call));
    return isn_onnx_return(call, activate(call->graph, call->outputs[0], activation, alpha, beta));
}

static isonn_status import_skip_norm(isn_onnx_call *call) {
    const isn_norm_attrs attrs = {-1, isn_onnx_float(call, "epsilon", DEFAULT_EPSILON)};
    const isn_op op = (isn_op)call->variant;
    isn_graph *graph = call->graph;
    isn_tensor *const *inputs = call->inputs;
    isn_tensor *shift = op == ISN_OP_LAYER_NORM ? inputs[3] : NULL;
    isn_tensor *x = isn_onnx_add(graph, inputs[0], inputs[op == ISN_OP_LAYER_NORM ? 4 : 3]);
    x = call->outputs[3] = isn_onnx_add(graph, x, inputs[1]);
    return isn_onnx_return(call,
                           isn_emit(graph, op, &attrs, ISN_TENSORS(x, inputs[2], shift), NULL));
}

static isonn_status import_embed_norm(isn_onnx_call *call) {
    enum {
        WORDS,
        SEGMENTS,
        WORD_TABLE,
        POSITION_TABLE,
        SEGMENT_TABLE,
        SCALE,
        SHIFT,
        MASK,
        POSITIONS
    };
    const isn_norm_attrs attrs = {-1, isn_onnx_float(call, "epsilon", DEFAULT_EPSILON)};
    isn_onnx_flag(call, "mask_index_type", true); /* 0 only says that output 1 goes unused */
    isn_graph *graph = call->graph;
    isn_tensor *const *inputs = call->inputs;
    ISN_ONNX_VALID(call,
                   inputs[WORD_TABLE] && inputs[POSITION_TABLE] && inputs[SCALE] &&
                       !inputs[SEGMENTS] == !inputs[SEGMENT_TABLE],
                   "an input is missing");
    isn_tensor *positions =
        inputs[POSITIONS] ? inputs[POSITIONS] : isn_onnx_positions(graph, inputs[WORDS], 1);
    isn_tensor *x = isn_emit_gather(graph, inputs[WORD_TABLE], inputs[WORDS], 0, NULL);
    x = isn_onnx_add(graph, x, isn_emit_gather(graph, inputs[POSITION_TABLE], positions, 0, NULL));
    if (inputs[SEGMENTS])
        x = isn_onnx_add(graph, x,
                         isn_emit_gather(graph, inputs[SEGMENT_TABLE], inputs[SEGMENTS], 0, NULL));
    call->outputs[1] =
        inputs[MASK]
            ? isn_onnx_reduce(graph, ISN_OP_SUM, inputs[MASK], ISN_EMIT_INTEGERS(graph, 1), false)
            : isn_onnx_filled(graph, ISONN_INT32, 0, isn_emit_dim(graph, inputs[WORDS], 0));
    call->outputs[2] = x;
    return isn_onnx_return(call, isn_emit(graph, ISN_OP_LAYER_NORM, &attrs,
                                          ISN_TENSORS(x, inputs[SCALE], inputs[SHIFT]), NULL));
}

typedef struct attention {
    isn_attention_attrs attrs;
    int32_t heads;
    float mask_value;
} attention;

static attention read_attention(isn_onnx_call *call) {
    attention read = {{.scale = isn_onnx_float(call, "scale", 0), .sequence_first = true}};
    read.attrs.causal = isn_onnx_flag(call, "unidirectional", false);
    read.heads = isn_onnx_positive(call, "num_heads");
    read.mask_value = isn_onnx_float(call, "mask_filter_value", DEFAULT_MASK_VALUE);
    return read;
}

/* Each of `parts` is [batch, steps, width]. `mask` holds each entry's number of keys, or a 0 for
 * each hidden key. It and `bias` may be NULL. */
static isonn_status attend(isn_onnx_call *call, const attention *read, isn_tensor *const *parts,
                           isn_tensor *mask, isn_tensor *bias) {
    isn_graph *graph = call->graph;
    isn_tensor *inputs[4];
    for (size_t i = 0; i < 3; i++) {
        ISN_ONNX_SUPPORTED(call, parts[i] && isn_dim_compatible(parts[i]->shape.rank, 3),
                           "the query, the key and the value must each have rank 3");
        inputs[i] = ISN_ONNX_REGROUP(graph, parts[i], 0, 0, read->heads, -1);
    }
    if (mask) {
        const int rank = mask->shape.rank;
        ISN_ONNX_SUPPORTED(call, rank >= 1 && rank <= 3, "the mask must have rank 1, 2 or 3");
        mask = isn_emit_cast(graph, mask, ISONN_INT64);
        isn_tensor *is_hidden = rank == 1 ? isn_onnx_binary(graph, ISN_OP_GREATER_EQUAL,
                                                            isn_onnx_positions(graph, parts[1], 1),
                                                            isn_onnx_column(graph, mask, 1))
                                          : isn_onnx_with(graph, ISN_OP_LESS_EQUAL, mask, 0);
        for (int i = ISN_MAX(rank, 2); i < 4; i++)
            is_hidden = isn_emit_unsqueeze(graph, is_hidden, 1, NULL);
        isn_tensor *penalty = isn_emit_scalar(graph, parts[0]->type, read->mask_value);
        bias = isn_onnx_add(graph, isn_onnx_where(graph, is_hidden, penalty, 0), bias);
    }
    inputs[3] = bias;
    isn_tensor *y = isn_emit(graph, ISN_OP_ATTENTION, &read->attrs, inputs, 4, NULL);
    return isn_onnx_return(call, ISN_ONNX_REGROUP(graph, y, 0, 0, -1));
}

static isonn_status import_attention(isn_onnx_call *call) {
    const attention read = read_attention(call);
    const isn_onnx_attribute *widths = isn_onnx_list_of(call, "qkv_hidden_sizes", ISN_ONNX_INTS);
    isn_onnx_only(call, "do_rotary", 0);
    isn_onnx_only(call, "past_present_share_buffer", 0);
    ISN_ONNX_SUPPORTED(call, !call->inputs[4], "the input past is not supported");
    isn_graph *graph = call->graph;
    isn_tensor *packed = isn_onnx_matmul(
        graph, (isn_onnx_product){call->inputs[0], call->inputs[1], .bias = call->inputs[2]});
    isn_tensor *sizes =
        widths->count ? isn_emit_integers(graph, widths->integers, widths->count) : NULL;
    isn_tensor *parts[3];
    for (size_t i = 0; i < 3; i++)
        parts[i] = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
    isn_graph_add_node(graph, ISN_OP_SPLIT, &(isn_join_attrs){2}, ISN_TENSORS(packed, sizes), parts,
                       3);
    return attend(call, &read, parts, call->inputs[3], call->inputs[5]);
}

static isonn_status import_multi_head_attention(isn_onnx_call *call) {
    const attention read = read_attention(call);
    isn_graph *graph = call->graph;
    isn_tensor **parts = call->inputs, *bias = call->inputs[3],
               *start = ISN_EMIT_INTEGERS(graph, 0);
    for (size_t i = 0; bias && i < 3; i++) {
        isn_tensor *end = isn_onnx_add(graph, start, isn_emit_dim(graph, parts[i], -1));
        parts[i] = isn_onnx_add(graph, parts[i], isn_onnx_slice(graph, bias, 0, start, end, NULL));
        start = end;
    }
    return attend(call, &read, parts, call->inputs[4], call->inputs[5]);
}

/* A constant's bytes as rows of `bits`-bit numbers. */
static isn_tensor *unpacked(isn_graph *graph, const isn_tensor *bytes, int32_t bits, int64_t rows) {
    isn_tensor *values = isn_graph_add_tensor(graph, bits == 4 ? ISONN_UINT4 : ISONN_UINT8);
    const size_t size = isn_tensor_bytes(bytes);
    values->shape = ISN_SHAPE(rows, (int64_t)size * (8 / bits) / rows);
    isn_tensor_borrow_data(graph, values, bytes->data, size);
    return values;
}

/* The weights are expanded to floats when the program is built. */
static isonn_status import_blocked_matmul(isn_onnx_call *call) {
    const int32_t depth = isn_onnx_positive(call, "K"), outputs = isn_onnx_positive(call, "N");
    const int32_t block = isn_onnx_positive(call, "block_size"),
                  bits = isn_onnx_int(call, "bits", 4);
    isn_onnx_int(call, "accuracy_level", 0); /* the least precision allowed for the input */
    isn_graph *graph = call->graph;
    isn_tensor *const *inputs = call->inputs, *zero = inputs[3];
    ISN_ONNX_SUPPORTED(call, bits == 4 || bits == 8,
                       "attribute \"bits\" = %" PRId32 " is not supported", bits);
    ISN_REQUIRE_SUPPORTED(!inputs[4], "the input g_idx is not supported");
    ISN_REQUIRE_SUPPORTED(inputs[1]->data && (!zero || zero->data),
                          "the weights and their zero points must be constant");
    if (zero && zero->type == ISONN_UINT8)
        zero = unpacked(graph, zero, bits, outputs);
    zero = zero ? ISN_ONNX_REGROUP(graph, isn_emit_cast(graph, zero, ISONN_FLOAT32), outputs, -1)
                : isn_emit_scalar(graph, ISONN_FLOAT32, 1 << (bits - 1));
    const isn_onnx_encoding encoding = {ISN_ONNX_REGROUP(graph, inputs[2], outputs, -1), zero, 1,
                                        block};
    isn_tensor *weights = isn_onnx_dequantize(call, unpacked(graph, inputs[1], bits, outputs),
                                              &encoding, inputs[0]->type);
    weights = isn_emit_slice(graph, weights, 1, 0, depth, NULL);
    return isn_onnx_return(
        call, isn_onnx_matmul(graph, (isn_onnx_product){inputs[0], weights, .transpose_b = true,
                                                        .bias = inputs[5]}));
}

const isn_onnx_operator isn_onnx_microsoft_operators[] = {
    {"com.microsoft.Attention", import_attention, 2, 6},
    {"com.microsoft.EmbedLayerNormalization", import_embed_norm, 1, 9},
    {"com.microsoft.FusedConv", import_fused_conv, 2, 4},
    {"com.microsoft.FusedGemm", import_fused_gemm, 2, 3},
    {"com.microsoft.MatMulNBits", import_blocked_matmul, 3, 6},
    {"com.microsoft.MultiHeadAttention", import_multi_head_attention, 3, 6},
    {"com.microsoft.SkipLayerNormalization", import_skip_norm, 3, 5, ISN_OP_LAYER_NORM},
    {"com.microsoft.SkipSimplifiedLayerNormalization", import_skip_norm, 3, 4, ISN_OP_RMS_NORM},
    {0}};
