/* Attention, its linear form, and rotary position embeddings. */
#include "formats/onnx/layers.h"
#include "formats/onnx/loop.h"
#include "formats/onnx/operators.h"
#include "ir/ops/attention.h"

#include <math.h>

enum input {
    QUERY,
    KEY,
    VALUE,
    MASK,
    PAST_KEY,
    PAST_VALUE,
    KEY_COUNTS
};

enum {
    SCORES_OUTPUT = 3,
    FIRST_OPSET_WITH_SHORT_MASKS = 24
};

/* What the fourth output holds. */
enum stage {
    STAGE_PRODUCT,
    STAGE_CAPPED,
    STAGE_MASKED,
    STAGE_SOFTMAX,
    STAGE_COUNT
};

/* From [batch, steps, heads * depth] to [batch, heads, steps, depth], and back. */
static isn_tensor *split_heads(isn_graph *graph, isn_tensor *x, int32_t heads) {
    return isn_onnx_move_axis(graph, ISN_ONNX_REGROUP(graph, x, 0, 0, heads, -1), 4, 2, 1);
}

static isn_tensor *join_heads(isn_graph *graph, isn_tensor *x) {
    return ISN_ONNX_REGROUP(graph, isn_onnx_move_axis(graph, x, 4, 1, 2), 0, 0, -1);
}

static isn_tensor *over_root_depth(isn_graph *graph, isn_tensor *x, isn_tensor *query) {
    isn_tensor *depth = isn_emit_cast(graph, isn_emit_dim(graph, query, -1), x->type);
    return isn_onnx_multiply(graph, x, isn_onnx_unary(graph, ISN_OP_RSQRT, depth));
}

/* The mask, also hiding where `visible` is false. */
static isn_tensor *narrowed(isn_graph *graph, isn_tensor *mask, isn_tensor *visible) {
    return !mask                      ? visible
           : mask->type == ISONN_BOOL ? isn_onnx_binary(graph, ISN_OP_AND, mask, visible)
                                      : isn_onnx_where(graph, visible, mask, -INFINITY);
}

/* All that hides keys, as one mask; NULL if nothing does. */
static isn_tensor *whole_mask(isn_onnx_call *call, isn_tensor *q, isn_tensor *k, bool is_causal) {
    isn_graph *graph = call->graph;
    isn_tensor *mask = call->inputs[MASK], *past = call->inputs[PAST_KEY];
    if (mask && mask->type != ISONN_BOOL)
        mask = isn_emit_cast(graph, mask, q->type);
    if (mask && call->version >= FIRST_OPSET_WITH_SHORT_MASKS) {
        isn_tensor *missing = isn_onnx_binary(graph, ISN_OP_SUB, isn_emit_dim(graph, k, 2),
                                              isn_emit_dim(graph, mask, -1));
        isn_tensor *amounts = ISN_ONNX_JOIN(graph, ISN_EMIT_INTEGERS(graph, 0), missing);
        isn_tensor *hidden =
            isn_emit_scalar(graph, mask->type, mask->type == ISONN_BOOL ? 0 : -INFINITY);
        mask = isn_emit(graph, ISN_OP_PAD, NULL,
                        ISN_TENSORS(mask, amounts, hidden, ISN_EMIT_INTEGERS(graph, -1)), NULL);
    }
    isn_tensor *keys = isn_onnx_positions(graph, k, 2);
    if (is_causal) {
        isn_tensor *newest = isn_emit_unsqueeze(graph, isn_onnx_positions(graph, q, 2), 1, NULL);
        newest = isn_onnx_add(graph, newest, past ? isn_emit_dim(graph, past, 2) : NULL);
        mask = narrowed(graph, mask, isn_onnx_binary(graph, ISN_OP_LESS_EQUAL, keys, newest));
    }
    if (call->inputs[KEY_COUNTS]) {
        isn_tensor *counts = isn_onnx_column(graph, call->inputs[KEY_COUNTS], 3);
        mask = narrowed(graph, mask, isn_onnx_binary(graph, ISN_OP_LESS, keys, counts));
    }
    return mask;
}

/* Gives each of q's heads its own copy of the head that it reads. */
static isn_tensor *repeat_heads(isn_graph *graph, isn_tensor *x, isn_tensor *q) {
    isn_tensor *heads = isn_emit_dim(graph, q, 1);
    isn_tensor *group = isn_onnx_binary(graph, ISN_OP_DIV, heads, isn_emit_dim(graph, x, 1));
    isn_tensor *sources =
        isn_onnx_binary(graph, ISN_OP_DIV, isn_emit_positions(graph, heads), group);
    return isn_emit_gather(graph, x, sources, 1, NULL);
}

/* Step by step, for a cap on the scores or an output of them. */
static isn_tensor *attend_in_stages(isn_graph *graph, isn_tensor *const *inputs, float scale,
                                    float cap, isn_tensor *stages[STAGE_COUNT]) {
    isn_tensor *q = inputs[QUERY], *mask = inputs[MASK];
    isn_tensor *scores = isn_onnx_matmul(
        graph, (isn_onnx_product){q, repeat_heads(graph, inputs[KEY], q), .transpose_b = true});
    scores = scale != 0 ? isn_onnx_times(graph, scores, scale) : over_root_depth(graph, scores, q);
    stages[STAGE_PRODUCT] = scores;
    if (cap > 0) {
        scores = isn_onnx_unary(graph, ISN_OP_TANH, isn_onnx_with(graph, ISN_OP_DIV, scores, cap));
        scores = isn_onnx_times(graph, scores, cap);
    }
    stages[STAGE_CAPPED] = scores;
    stages[STAGE_MASKED] = mask && mask->type == ISONN_BOOL
                               ? isn_onnx_where(graph, mask, scores, -INFINITY)
                               : isn_onnx_add(graph, scores, mask);
    stages[STAGE_SOFTMAX] = isn_onnx_softmax(graph, ISN_OP_SOFTMAX, stages[STAGE_MASKED], -1);
    return isn_onnx_matmul(
        graph, (isn_onnx_product){stages[STAGE_SOFTMAX], repeat_heads(graph, inputs[VALUE], q)});
}

static isonn_status import_attention(isn_onnx_call *call) {
    const bool is_causal = isn_onnx_flag(call, "is_causal", false);
    const int32_t heads = isn_onnx_int(call, "q_num_heads", 0);
    const int32_t key_heads = isn_onnx_int(call, "kv_num_heads", 0);
    const int32_t stage = isn_onnx_int(call, "qk_matmul_output_mode", STAGE_PRODUCT);
    const float cap = isn_onnx_float(call, "softcap", 0);
    isn_attention_attrs attrs = {.scale = isn_onnx_float(call, "scale", 0)};
    isn_onnx_type(call, "softmax_precision", ISONN_FLOAT32); /* a floor, within the tolerance */
    int rank;
    ISN_TRY(isn_onnx_rank(call, call->inputs[QUERY], "Q", &rank));
    ISN_REQUIRE_VALID(rank == 4 || (rank == 3 && heads > 0 && key_heads > 0),
                      "Q must have rank 4, or rank 3 with the numbers of heads given");
    ISN_REQUIRE_SUPPORTED(stage >= 0 && stage < STAGE_COUNT,
                          "attribute \"qk_matmul_output_mode\" = %" PRId32 " is not supported",
                          stage);
    isn_graph *graph = call->graph;
    isn_tensor *inputs[MASK + 1];
    for (size_t i = QUERY; i <= VALUE; i++) {
        isn_tensor *x = call->inputs[i],
                   *past = i == QUERY ? NULL : call->inputs[PAST_KEY + i - KEY];
        x = rank == 3 ? split_heads(graph, x, i == QUERY ? heads : key_heads) : x;
        inputs[i] = call->outputs[i] =
            past ? isn_emit_concat(graph, ISN_TENSORS(past, x), 2, NULL) : x;
    }
    const bool is_staged = cap > 0 || isn_onnx_wants(call, SCORES_OUTPUT);
    attrs.causal = is_causal && !is_staged && !call->inputs[PAST_KEY];
    inputs[MASK] = whole_mask(call, inputs[QUERY], inputs[KEY], is_causal && !attrs.causal);
    isn_tensor *stages[STAGE_COUNT] = {0};
    isn_tensor *y = is_staged ? attend_in_stages(graph, inputs, attrs.scale, cap, stages)
                              : isn_emit(graph, ISN_OP_ATTENTION, &attrs, inputs, MASK + 1, NULL);
    call->outputs[SCORES_OUTPUT] = stages[stage];
    return isn_onnx_return(call, rank == 3 ? join_heads(graph, y) : y);
}

/* One step, on a state [batch, heads, depth, value depth]. Gives the next state. */
static isn_tensor *update_state(isn_onnx_loop *loop, isn_tensor *state, int32_t heads) {
    isn_graph *body = loop->body;
    isn_tensor *const *inputs = loop->call->inputs, *decay = inputs[4], *rate = inputs[5];
    isn_tensor *k =
        ISN_ONNX_REGROUP(body, isn_onnx_loop_scan(loop, inputs[KEY], 1, false), 0, heads, 1, -1);
    isn_tensor *v =
        ISN_ONNX_REGROUP(body, isn_onnx_loop_scan(loop, inputs[VALUE], 1, false), 0, heads, 1, -1);
    if (decay) {
        decay = ISN_ONNX_REGROUP(body, isn_onnx_loop_scan(loop, decay, 1, false), 0, heads, -1, 1);
        state = isn_onnx_multiply(body, state, isn_onnx_unary(body, ISN_OP_EXP, decay));
    }
    if (rate) {
        rate = ISN_ONNX_REGROUP(body, isn_onnx_loop_scan(loop, rate, 1, false), 0, 0, 1, 1);
        v = isn_onnx_binary(body, ISN_OP_SUB, v,
                            isn_onnx_matmul(body, (isn_onnx_product){k, state}));
        v = isn_onnx_multiply(body, v, rate);
    }
    return isn_onnx_matmul(body, (isn_onnx_product){k, v, .transpose_a = true, .bias = state});
}

static isonn_status import_linear_attention(isn_onnx_call *call) {
    enum {
        IS_GATED = 1,
        IS_DELTA = 2
    };
    const int rule =
        isn_onnx_choice(call, "update_rule", "linear gated delta gated_delta", IS_GATED | IS_DELTA);
    const int32_t query_heads = isn_onnx_positive(call, "q_num_heads");
    const int32_t heads = isn_onnx_positive(call, "kv_num_heads");
    const float scale = isn_onnx_float(call, "scale", 0);
    isn_onnx_int(call, "chunk_size", 0); /* a hint for kernels, with no effect on the result */
    isn_tensor *const *inputs = call->inputs;
    ISN_ONNX_VALID(call, query_heads % heads == 0, "q_num_heads is no multiple of kv_num_heads");
    ISN_REQUIRE_VALID(!(rule & IS_GATED) == !inputs[4] && !(rule & IS_DELTA) == !inputs[5],
                      "the inputs decay and beta do not suit update_rule");
    isn_graph *graph = call->graph;
    isn_tensor *q = ISN_ONNX_REGROUP(graph, inputs[QUERY], 0, 0, heads, query_heads / heads, -1);
    q = scale != 0 ? isn_onnx_times(graph, q, scale) : over_root_depth(graph, q, q);
    isn_tensor *depth =
        isn_onnx_with(graph, ISN_OP_DIV, isn_emit_dim(graph, inputs[VALUE], 2), heads);
    isn_tensor *shape =
        ISN_ONNX_JOIN(graph, isn_emit_dim(graph, q, 0), ISN_EMIT_INTEGERS(graph, heads),
                      isn_emit_dim(graph, q, -1), depth);
    isn_onnx_loop loop;
    ISN_TRY(isn_onnx_loop_begin(&loop, call, graph, isn_emit_dim(graph, q, 1), NULL));
    isn_tensor *state = isn_onnx_loop_carry(
        &loop, inputs[3] ? inputs[3] : isn_onnx_filled(graph, q->type, 0, shape));
    state = update_state(&loop, state, heads);
    isn_tensor *row = isn_onnx_loop_scan(&loop, q, 1, false);
    row = isn_onnx_matmul(loop.body, (isn_onnx_product){row, state});
    ISN_TRY(isn_onnx_loop_stack(&loop, row, &row->shape));
    loop.values[ISN_ONNX_LOOP_FIRST_VALUE].next = state;
    ISN_TRY(isn_onnx_loop_end(&loop));
    call->outputs[1] = loop.values[ISN_ONNX_LOOP_FIRST_VALUE].result;
    isn_tensor *y = ISN_ONNX_REGROUP(graph, loop.values[loop.count - 1].result, 0, 0, -1);
    return isn_onnx_return(call, isn_onnx_move_axis(graph, y, 3, 0, 1));
}

/* Turns pairs among the first 2 * half values of x's last axis by the given angles. */
static isn_tensor *rotate(isn_graph *graph, isn_tensor *x, isn_tensor *cosines, isn_tensor *sines,
                          isn_tensor *half, bool is_interleaved) {
    isn_tensor *zero = ISN_EMIT_INTEGERS(graph, 0), *whole = isn_onnx_times(graph, half, 2);
    isn_tensor *step = ISN_EMIT_INTEGERS(graph, 1 + is_interleaved);
    isn_tensor *a = isn_onnx_slice(graph, x, 3, zero, is_interleaved ? whole : half, step);
    isn_tensor *b = isn_onnx_slice(graph, x, 3, is_interleaved ? ISN_EMIT_INTEGERS(graph, 1) : half,
                                   whole, step);
    isn_tensor *real = isn_onnx_binary(graph, ISN_OP_SUB, isn_onnx_multiply(graph, a, cosines),
                                       isn_onnx_multiply(graph, b, sines));
    isn_tensor *imaginary = isn_onnx_add(graph, isn_onnx_multiply(graph, a, sines),
                                         isn_onnx_multiply(graph, b, cosines));
    const int axis = 3 + is_interleaved;
    isn_tensor *pairs =
        isn_emit_concat(graph,
                        ISN_TENSORS(isn_emit_unsqueeze(graph, real, axis, NULL),
                                    isn_emit_unsqueeze(graph, imaginary, axis, NULL)),
                        axis, NULL);
    return ISN_ONNX_REGROUP(graph, pairs, 0, 0, 0, -1);
}

static isonn_status import_rotary_embedding(isn_onnx_call *call) {
    const bool is_interleaved = isn_onnx_flag(call, "interleaved", false);
    const int32_t heads = isn_onnx_int(call, "num_heads", 0);
    const int32_t turned = isn_onnx_int(call, "rotary_embedding_dim", 0);
    int rank;
    ISN_TRY(isn_onnx_rank(call, call->inputs[0], "X", &rank));
    ISN_REQUIRE_VALID(rank == 4 || (rank == 3 && heads > 0),
                      "X must have rank 4, or rank 3 with num_heads given");
    ISN_REQUIRE_VALID(turned >= 0 && turned % 2 == 0, "rotary_embedding_dim must be even");
    isn_graph *graph = call->graph;
    isn_tensor *x = call->inputs[0], *angles[2];
    x = rank == 3 ? ISN_ONNX_REGROUP(graph, x, 0, 0, heads, -1) : x;
    isn_tensor *width = turned ? ISN_EMIT_INTEGERS(graph, turned) : isn_emit_dim(graph, x, 3);
    isn_tensor *half = isn_onnx_with(graph, ISN_OP_DIV, width, 2);
    for (size_t i = 0; i < 2; i++) {
        isn_tensor *table = call->inputs[1 + i];
        table = call->inputs[3] ? isn_emit_gather(graph, table, call->inputs[3], 0, NULL) : table;
        table = isn_onnx_slice(graph, table, 2, ISN_EMIT_INTEGERS(graph, 0), half, NULL);
        angles[i] = isn_emit_unsqueeze(graph, table, rank == 3 ? 2 : 1, NULL);
    }
    isn_tensor *y = rotate(graph, x, angles[0], angles[1], half, is_interleaved);
    if (turned)
        y = isn_emit_concat(
            graph, ISN_TENSORS(y, isn_emit_slice(graph, x, 3, turned, INT64_MAX, NULL)), 3, NULL);
    return isn_onnx_return(call, rank == 3 ? ISN_ONNX_REGROUP(graph, y, 0, 0, -1) : y);
}

const isn_onnx_operator isn_onnx_attention_operators[] = {
    {"Attention", import_attention, 3, KEY_COUNTS + 1, .flags = ISN_ONNX_WIDENS},
    {"LinearAttention", import_linear_attention, 3, 6, .flags = ISN_ONNX_WIDENS},
    {"RotaryEmbedding", import_rotary_embedding, 3, 4, .flags = ISN_ONNX_WIDENS},
    {0}};
