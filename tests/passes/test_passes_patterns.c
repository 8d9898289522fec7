/* The passes that recognise float arithmetic, and near misses that they must leave alone. */
#include "ir/ops/conv.h"
#include "ir/ops/convert.h"
#include "ir/ops/reduce.h"
#include "ir/ops/unary.h"
#include "support/passes.h"

#include <float.h>

#define WITH(op, x, number) APPLY(graph, op, NULL, x, SCALAR(graph, number))
#define PLAIN(op, ...) APPLY(graph, op, NULL, __VA_ARGS__)

static const isn_conv_attrs valid = {ISN_DEFAULT_WINDOW, .clamp = ISN_NO_CLAMP};
static const isn_clamp_attrs relu6 = {{0, 6}};

static void a_batch_norm_and_a_clamp_join_their_convolution(void **state) {
    isn_graph *graph = *state;
    isn_tensor *y = APPLY(graph, CONV, &valid, FLOAT_INPUT(graph, 1, 4, 4, 2),
                          FLOAT_WEIGHTS(graph, 3, 2, 2, 2));
    y = PLAIN(SUB, PLAIN(MUL, FLOAT_WEIGHTS(graph, 3), y), FLOAT_WEIGHTS(graph, 1, 1, 3));
    assert_becomes(graph, WITH(MINIMUM, APPLY(graph, CLAMP, &relu6, WITH(DIV, y, 3)), 0.25),
                   "CONV");
}

static void a_constant_that_is_not_per_channel_stays(void **state) {
    isn_graph *graph = *state;
    isn_tensor *y = APPLY(graph, CONV, &valid, FLOAT_INPUT(graph, 1, 3, 3, 2),
                          FLOAT_WEIGHTS(graph, 3, 1, 1, 2));
    assert_becomes(graph, PLAIN(MUL, y, FLOAT_WEIGHTS(graph, 3, 1)), "CONV MUL");
}

static void a_product_with_weights_takes_its_bias(void **state) {
    isn_graph *graph = *state;
    isn_tensor *y = PLAIN(MATMUL, open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, 3, 4), 3),
                          FLOAT_WEIGHTS(graph, 1, 4, 5));
    assert_becomes(graph, APPLY(graph, CLAMP, &relu6, PLAIN(ADD, FLOAT_WEIGHTS(graph, 5), y)),
                   "FULLY_CONNECTED");
}

static void gelu_is_found_in_any_order(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = FLOAT_INPUT(graph, 40);
    x = WITH(MUL, PLAIN(MUL, x, WITH(ADD, PLAIN(ERF, WITH(DIV, x, sqrt(2))), 1)), 0.5);
    x = PLAIN(MUL, x, WITH(ADD, WITH(MUL, PLAIN(ERF, WITH(MUL, x, sqrt(0.5))), 0.5), 0.5));
    isn_tensor *cubic = PLAIN(ADD, x, WITH(MUL, WITH(POW, x, 3), 0.044715));
    x = PLAIN(MUL, WITH(MUL, x, 0.5), WITH(ADD, PLAIN(TANH, WITH(MUL, cubic, 0.7978846)), 1));
    cubic =
        PLAIN(MUL, WITH(MUL, x, 0.7978846), WITH(ADD, PLAIN(MUL, WITH(MUL, x, 0.044715), x), 1));
    x = PLAIN(MUL, WITH(MUL, x, 0.5), WITH(ADD, PLAIN(TANH, cubic), 1));
    assert_becomes(graph, x, "GELU GELU GELU_TANH GELU_TANH");
}

static void other_constants_are_not_gelu(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = FLOAT_INPUT(graph, 40);
    x = WITH(MUL, PLAIN(MUL, x, WITH(ADD, PLAIN(ERF, WITH(DIV, x, 1.42)), 1)), 0.5);
    assert_becomes(graph, x, "DIV ERF ADD MUL MUL");
}

static void hard_swish_is_found_in_both_spellings(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = WITH(MUL, FLOAT_INPUT(graph, 40), 5);
    x = WITH(DIV, PLAIN(MUL, x, APPLY(graph, CLAMP, &relu6, WITH(ADD, x, 3))), 6);
    isn_tensor *line = WITH(ADD, WITH(MUL, x, 1.0 / 6), 0.5);
    x = PLAIN(MUL, APPLY(graph, CLAMP, (&(isn_clamp_attrs){{0, 1}}), line), x);
    assert_becomes(graph, x, "MUL HARD_SWISH HARD_SWISH");
}

static isn_tensor *mean(isn_graph *graph, isn_tensor *x, int axis) {
    return APPLY(graph, MEAN, &(isn_reduce_attrs){true}, x, ISN_EMIT_INTEGERS(graph, axis));
}

static isn_tensor *standardized(isn_graph *graph, isn_tensor *x, int axis) {
    isn_tensor *centered = PLAIN(SUB, x, mean(graph, x, axis));
    isn_tensor *variance = mean(graph, WITH(POW, centered, 2), axis);
    return PLAIN(DIV, centered, PLAIN(SQRT, WITH(ADD, variance, 0.01)));
}

static void norms_are_found_with_their_scale_and_bias(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x =
        standardized(graph, open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, 3, 8), 3), -1);
    x = PLAIN(ADD, PLAIN(MUL, x, FLOAT_WEIGHTS(graph, 8)), FLOAT_WEIGHTS(graph, 8));

    isn_tensor *root = PLAIN(SQRT, WITH(ADD, mean(graph, PLAIN(MUL, x, x), 2), 0.01));
    x = PLAIN(MUL, FLOAT_WEIGHTS(graph, 8), PLAIN(MUL, x, PLAIN(DIV, SCALAR(graph, 1), root)));

    isn_tensor *center = mean(graph, x, 2);
    isn_tensor *variance = mean(graph, PLAIN(SQUARED_DIFFERENCE, x, center), 2);
    isn_tensor *factor =
        PLAIN(MUL, PLAIN(RSQRT, WITH(ADD, variance, 0.01)), FLOAT_WEIGHTS(graph, 8));
    isn_tensor *offset = PLAIN(SUB, FLOAT_WEIGHTS(graph, 8), PLAIN(MUL, center, factor));
    assert_becomes(graph, PLAIN(ADD, PLAIN(MUL, x, factor), offset),
                   "LAYER_NORM RMS_NORM LAYER_NORM");
}

static void an_inner_axis_is_no_layer_norm(void **state) {
    isn_graph *graph = *state;
    assert_becomes(graph, standardized(graph, FLOAT_INPUT(graph, 2, 3, 8), 1),
                   "MEAN SUB POW MEAN ADD SQRT DIV");
}

static isn_tensor *heads(isn_graph *graph, int64_t rows, isn_permutation order) {
    isn_tensor *x = open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, rows, 3, 4), 3);
    return isn_emit_transpose(graph, x, order, NULL);
}

static void attention_takes_its_scales_mask_and_transposes(void **state) {
    isn_graph *graph = *state;
    const isn_permutation first = ISN_PERMUTATION(0, 2, 1, 3);
    isn_tensor *q = WITH(MUL, heads(graph, 5, first), 3);
    isn_tensor *k = heads(graph, 6, ISN_PERMUTATION(0, 2, 3, 1));
    isn_tensor *scores =
        PLAIN(ADD, FLOAT_INPUT(graph, 2, 1, 1, 6), WITH(DIV, PLAIN(MATMUL, q, k), 2));
    isn_tensor *weights = PLAIN(SOFTMAX, scores);
    weights = PLAIN(SELECT, PLAIN(NOT_EQUAL, weights, weights), SCALAR(graph, 0), weights);
    isn_tensor *y = PLAIN(MATMUL, weights, heads(graph, 6, first));
    assert_becomes(graph, isn_emit_transpose(graph, y, first, NULL), "ATTENTION");
}

/* Among 32 rows of two keys, some are hidden wholly. */
static void attention_on_a_stack_takes_a_mask_that_replaces(void **state) {
    isn_graph *graph = *state;
    isn_tensor *scores = PLAIN(MATMUL, FLOAT_INPUT(graph, 2, 32, 4), FLOAT_INPUT(graph, 2, 4, 2));
    isn_tensor *is_hidden = open_input(graph, ISONN_BOOL, ISN_SHAPE(32, 2), 0);
    scores = PLAIN(SELECT, is_hidden, SCALAR(graph, -FLT_MAX), scores);
    assert_becomes(graph, PLAIN(MATMUL, PLAIN(SOFTMAX, scores), FLOAT_INPUT(graph, 2, 2, 3)),
                   "SELECT UNSQUEEZE UNSQUEEZE TRANSPOSE UNSQUEEZE ATTENTION SQUEEZE");
}

static void attention_broadcasts_learned_queries(void **state) {
    isn_graph *graph = *state;
    isn_tensor *k =
        isn_emit_transpose(graph, open_input(graph, ISONN_FLOAT32, ISN_SHAPE(3, 1, 6, 4), 1),
                           ISN_PERMUTATION(0, 1, 3, 2), NULL);
    isn_tensor *weights = PLAIN(SOFTMAX, PLAIN(MATMUL, FLOAT_WEIGHTS(graph, 1, 2, 5, 4), k));
    assert_becomes(graph, PLAIN(MATMUL, weights, graph->inputs[0]), "ATTENTION");
}

static void packed_attention_needs_no_transposes(void **state) {
    isn_graph *graph = *state;
    isn_tensor *packed = open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, 5, 3, 2, 4), 3), *parts[3];
    packed = isn_emit_transpose(graph, packed, ISN_PERMUTATION(2, 0, 3, 1, 4), NULL);
    for (int i = 0; i < 3; i++)
        parts[i] = isn_emit_gather(graph, packed, isn_emit_scalar(graph, ISONN_INT32, i), 0, NULL);
    isn_tensor *k = isn_emit_transpose(graph, parts[1], ISN_PERMUTATION(0, 1, 3, 2), NULL);
    isn_tensor *y = PLAIN(MATMUL, PLAIN(SOFTMAX, PLAIN(MATMUL, parts[0], k)), parts[2]);
    assert_becomes(graph, isn_emit_transpose(graph, y, ISN_PERMUTATION(0, 2, 1, 3), NULL),
                   "GATHER GATHER GATHER ATTENTION");
}

static void attention_weights_that_are_an_output_stay(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = FLOAT_INPUT(graph, 1, 2, 4, 4), *weights = PLAIN(SOFTMAX, PLAIN(MATMUL, x, x));
    isn_graph_add_output(graph, weights);
    assert_becomes(graph, PLAIN(MATMUL, weights, x), "MATMUL SOFTMAX MATMUL");
}

static void half_precision_is_converted_only_at_the_ends(void **state) {
    isn_graph *graph = *state;
    isn_tensor *y = open_input(graph, ISONN_FLOAT16, ISN_SHAPE(3, 4), 1);
    y = PLAIN(MATMUL, y, random_constant(graph, ISONN_FLOAT16, ISN_SHAPE(4, 5)));
    y = PLAIN(TANH, isn_emit_slice(graph, y, 1, 1, 4, NULL));
    isn_graph_add_output(graph, y);
    check_passes_without_memory(graph);
    assert_string_equal(check_passes(graph, (pass_check){.tolerance = 2e-3}),
                        "CAST FULLY_CONNECTED SLICE TANH CAST");
}

static void a_cast_to_half_precision_still_rounds(void **state) {
    isn_graph *graph = *state;
    isn_tensor *y = isn_emit_cast(graph, FLOAT_INPUT(graph, 30), ISONN_BFLOAT16);
    assert_becomes(graph, isn_emit_cast(graph, y, ISONN_FLOAT32), "CAST CAST");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(a_batch_norm_and_a_clamp_join_their_convolution),
        graph_test(a_constant_that_is_not_per_channel_stays),
        graph_test(a_product_with_weights_takes_its_bias),
        graph_test(gelu_is_found_in_any_order),
        graph_test(other_constants_are_not_gelu),
        graph_test(hard_swish_is_found_in_both_spellings),
        graph_test(norms_are_found_with_their_scale_and_bias),
        graph_test(an_inner_axis_is_no_layer_norm),
        graph_test(attention_takes_its_scales_mask_and_transposes),
        graph_test(attention_on_a_stack_takes_a_mask_that_replaces),
        graph_test(attention_broadcasts_learned_queries),
        graph_test(packed_attention_needs_no_transposes),
        graph_test(attention_weights_that_are_an_output_stay),
        graph_test(half_precision_is_converted_only_at_the_ends),
        graph_test(a_cast_to_half_precision_still_rounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
