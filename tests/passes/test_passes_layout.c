/* The passes that remove nodes and move data: what each leaves of a graph, with equal results. */
#include "ir/ops/control.h"
#include "ir/ops/conv.h"
#include "ir/ops/normalize.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/reshape.h"
#include "ir/ops/unary.h"
#include "passes/passes.h"
#include "support/passes.h"

#define LONG_CHAIN 30000

static const isn_clamp_attrs relu = {{0, INFINITY}};
static const isn_conv_attrs valid = {ISN_DEFAULT_WINDOW, .clamp = ISN_NO_CLAMP};

static isn_tensor *to_last(isn_graph *graph, isn_tensor *x) {
    return isn_emit_transpose(graph, x, ISN_PERMUTATION(0, 2, 3, 1), NULL);
}

static isn_tensor *to_first(isn_graph *graph, isn_tensor *x) {
    return isn_emit_transpose(graph, x, ISN_PERMUTATION(0, 3, 1, 2), NULL);
}

static isn_tensor *channels_first_conv(isn_graph *graph, isn_tensor *x, int64_t channels) {
    isn_tensor *filter = FLOAT_WEIGHTS(graph, channels, 1, 1, x->shape.dim[1]);
    return to_first(graph, APPLY(graph, CONV, &valid, to_last(graph, x), filter));
}

static isn_tensor *reshape(isn_graph *graph, isn_tensor *x, isn_shape shape) {
    return isn_emit_reshape(graph, x, isn_emit_integers(graph, shape.dim, (size_t)shape.rank),
                            NULL);
}

static void channels_first_networks_pay_at_their_ends(void **state) {
    isn_graph *graph = *state;
    graph->rounding = ISONN_ROUND_NEAREST_EVEN;
    isn_tensor *x = open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, 3, 4, 5), 1 | 4 | 8);
    isn_tensor *skip = APPLY(graph, CLAMP, &relu, channels_first_conv(graph, x, 4));
    isn_tensor *y = APPLY(graph, PRELU, NULL, channels_first_conv(graph, skip, 4),
                          FLOAT_WEIGHTS(graph, 4, 1, 1));
    y = isn_emit_concat(graph, ISN_TENSORS(APPLY(graph, ADD, NULL, y, skip), skip), 1, NULL);
    y = isn_emit_slice(graph, y, 1, 1, 7, NULL);
    y = APPLY(graph, PAD, &(isn_pad_attrs){ISN_PAD_REFLECT}, y,
              ISN_EMIT_INTEGERS(graph, 0, 0, 1, 0, 0, 0, 0, 2));
    y = APPLY(graph, RESIZE, NULL, y, NULL, LIST(graph, ISONN_FLOAT32, 1, 1, 2, 2));
    isn_tensor *mean =
        APPLY(graph, MEAN, &(isn_reduce_attrs){true}, y, ISN_EMIT_INTEGERS(graph, 2, 3));
    y = APPLY(graph, MUL, NULL, y, channels_first_conv(graph, mean, 6));
    y = APPLY(graph, SOFTMAX, (&(isn_softmax_attrs){1, 1}), channels_first_conv(graph, y, 3));
    assert_becomes(graph, y,
                   "TRANSPOSE CONV CONV PRELU ADD CONCAT SLICE PAD RESIZE MEAN CONV MUL CONV "
                   "SOFTMAX TRANSPOSE");
}

/* A residual block, and the next stage's two ways in. The second has a window of `size`. */
static isn_tensor *between_stages(isn_graph *graph, int64_t size) {
    isn_conv_attrs same = valid;
    same.window.padding = ISN_PADDING_SAME;
    isn_conv_attrs strided = same;
    strided.window.stride[0] = 2;
    strided.window.stride[1] = 3;
    isn_tensor *x = FLOAT_INPUT(graph, 2, 8, 7, 3);
    isn_tensor *y = APPLY(graph, CONV, &same, x, FLOAT_WEIGHTS(graph, 4, 3, 2, 3));
    y = APPLY(graph, CONV, &valid, y, FLOAT_WEIGHTS(graph, 3, 1, 1, 4));
    y = APPLY(graph, CLAMP, &relu, APPLY(graph, ADD, NULL, x, y));
    return APPLY(graph, MUL, NULL,
                 APPLY(graph, CONV, &strided, y, FLOAT_WEIGHTS(graph, 5, 1, 1, 3)),
                 APPLY(graph, CONV, &strided, y, FLOAT_WEIGHTS(graph, 5, size, size, 3)));
}

static void skipped_pixels_are_not_computed(void **state) {
    isn_graph *graph = *state;
    assert_becomes(graph, between_stages(graph, 1), "SLICE CONV CONV ADD CONV CONV MUL");
}

static void pixels_that_any_window_reads_are_computed(void **state) {
    isn_graph *graph = *state;
    assert_becomes(graph, between_stages(graph, 3), "CONV CONV ADD CONV CONV MUL");
}

static void a_channel_shuffle_keeps_one_transpose(void **state) {
    isn_graph *graph = *state;
    isn_tensor *y = to_first(graph, open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, 4, 5, 6), 1));
    y = reshape(graph, y, ISN_SHAPE(-1, 2, 3, 4, 5));
    y = isn_emit_transpose(graph, y, ISN_PERMUTATION(0, 2, 1, 3, 4), NULL);
    isn_graph_add_output(graph, to_last(graph, reshape(graph, y, ISN_SHAPE(-1, 6, 4, 5))));
    const char *operators = check_passes(graph, (pass_check){0});
    assert_string_equal(operators, "RESHAPE TRANSPOSE RESHAPE");
}

static void a_product_takes_transposes_as_flags(void **state) {
    isn_graph *graph = *state;
    isn_tensor *a =
        isn_emit_transpose(graph, FLOAT_INPUT(graph, 2, 3, 4), ISN_PERMUTATION(0, 2, 1), NULL);
    isn_tensor *b =
        isn_emit_transpose(graph, FLOAT_INPUT(graph, 5, 3), ISN_PERMUTATION(1, 0), NULL);
    assert_becomes(graph, APPLY(graph, MATMUL, NULL, a, b), "MATMUL");
}

static void a_transpose_that_leads_nowhere_is_not_multiplied(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = to_first(graph, FLOAT_INPUT(graph, 2, 3, 4, 5));
    assert_becomes(graph, APPLY(graph, ADD, NULL, x, FLOAT_INPUT(graph, 2, 5, 3, 4)),
                   "TRANSPOSE ADD");
}

static void a_transpose_stays_out_of_a_residual_stream(void **state) {
    isn_graph *graph = *state;
    const isn_permutation swap = ISN_PERMUTATION(1, 0);
    isn_tensor *y = isn_emit_transpose(graph, FLOAT_INPUT(graph, 4, 5), swap, NULL);
    for (int i = 0; i < 2; i++)
        y = APPLY(graph, ADD, NULL, y,
                  APPLY(graph, FULLY_CONNECTED, NULL, y, FLOAT_WEIGHTS(graph, 4, 4)));
    assert_becomes(graph, isn_emit_transpose(graph, y, swap, NULL),
                   "TRANSPOSE FULLY_CONNECTED ADD FULLY_CONNECTED ADD TRANSPOSE");
}

static void padding_passes_the_first_transpose(void **state) {
    isn_graph *graph = *state;
    isn_tensor *amounts = ISN_EMIT_INTEGERS(graph, 0, 0, 0, 1, 0, 0, 2, 0);
    isn_tensor *y = APPLY(graph, PAD, NULL, FLOAT_INPUT(graph, 1, 2, 3, 4), amounts);
    assert_becomes(graph, channels_first_conv(graph, y, 3), "TRANSPOSE CONV TRANSPOSE");
}

static void group_norms_keep_the_channels_last(void **state) {
    isn_graph *graph = *state;
    const isn_permutation swap = ISN_PERMUTATION(0, 2, 1);
    isn_tensor *x = to_first(graph, open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, 3, 4, 6), 7));
    isn_tensor *y =
        APPLY(graph, RESHAPE, &(isn_reshape_attrs){true}, x, ISN_EMIT_INTEGERS(graph, 0, 2, -1));
    y = APPLY(graph, INSTANCE_NORM, NULL, isn_emit_transpose(graph, y, swap, NULL),
              FLOAT_WEIGHTS(graph, 2), FLOAT_WEIGHTS(graph, 2));
    y = isn_emit_reshape(graph, isn_emit_transpose(graph, y, swap, NULL),
                         isn_emit_dims(graph, x, 0, INT64_MAX), NULL);
    assert_becomes(graph, to_last(graph, y), "INSTANCE_NORM");
}

static void views_become_one(void **state) {
    isn_graph *graph = *state;
    isn_tensor *y = to_first(graph, open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, 1, 1, 6), 1));
    y = isn_emit_squeeze(graph, APPLY(graph, IDENTITY, NULL, y), 3, NULL);
    assert_becomes(graph, reshape(graph, y, ISN_SHAPE(-1, 2, 3)), "RESHAPE");
}

static void an_output_that_is_an_input_keeps_its_node(void **state) {
    isn_graph *graph = *state;
    assert_becomes(graph, to_last(graph, to_first(graph, FLOAT_INPUT(graph, 2, 3, 4, 5))),
                   "IDENTITY");
}

static void known_dimensions_need_no_nodes(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, 3, 4), 1);
    assert_becomes(
        graph, APPLY(graph, MUL, NULL, isn_emit_dim(graph, x, 1), isn_emit_dim(graph, x, -1)), "");
}

static void duplicates_are_computed_once(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = FLOAT_INPUT(graph, 5), *terms[3];
    for (int i = 0; i < 3; i++)
        terms[i] =
            APPLY(graph, SIN, NULL, APPLY(graph, ADD, NULL, x, SCALAR(graph, i < 2 ? 1 : 2)));
    assert_becomes(graph, isn_emit_concat(graph, terms, 3, 0, NULL), "ADD SIN ADD SIN CONCAT");
}

static isn_tensor *pad_picture(isn_graph *graph, isn_tensor *x) {
    return APPLY(graph, PAD, NULL, x, ISN_EMIT_INTEGERS(graph, 0, 1, 0, 0, 0, 1, 2, 0));
}

static void padding_joins_a_window_only_if_it_cannot_show(void **state) {
    isn_graph *graph = *state;
    const isn_pool_attrs pool = {ISN_DEFAULT_WINDOW, {3, 3, 1}, .clamp = ISN_NO_CLAMP};
    isn_tensor *y = pad_picture(graph, FLOAT_INPUT(graph, 1, 6, 6, 2));
    y = APPLY(graph, CONV, &valid, y, FLOAT_WEIGHTS(graph, 3, 3, 3, 2));
    y = APPLY(graph, MAX_POOL, &pool, pad_picture(graph, y));
    isn_graph_add_output(graph, y);
    y = APPLY(graph, MAX_POOL, &pool, pad_picture(graph, APPLY(graph, CLAMP, &relu, y)));
    assert_becomes(graph, APPLY(graph, AVERAGE_POOL, &pool, pad_picture(graph, y)),
                   "CONV PAD MAX_POOL CLAMP MAX_POOL AVERAGE_POOL");
}

static void blocks_in_the_batch_become_dilation(void **state) {
    isn_graph *graph = *state;
    isn_tensor *y = open_input(graph, ISONN_FLOAT32, ISN_SHAPE(2, 5, 2), 1);
    y = APPLY(graph, PAD, NULL, y, ISN_EMIT_INTEGERS(graph, 0, 3, 0, 0, 4, 0));
    y = reshape(graph, y, ISN_SHAPE(-1, 4, 3, 2));
    y = reshape(graph, isn_emit_transpose(graph, y, ISN_PERMUTATION(2, 0, 1, 3), NULL),
                ISN_SHAPE(-1, 4, 2));
    y = reshape(graph, APPLY(graph, CONV, &valid, y, FLOAT_WEIGHTS(graph, 4, 3, 2)),
                ISN_SHAPE(3, -1, 2, 4));
    y = reshape(graph, isn_emit_transpose(graph, y, ISN_PERMUTATION(1, 2, 0, 3), NULL),
                ISN_SHAPE(-1, 6, 4));
    assert_becomes(graph, APPLY(graph, PAD, NULL, y, ISN_EMIT_INTEGERS(graph, 0, 0, 0, 0, -1, 0)),
                   "CONV");
}

static int32_t add_branch(isn_module *module, isn_op op) {
    isn_graph *branch;
    assert_ok(isn_module_add_graph(module, &branch));
    isn_tensor *x = open_input(branch, ISONN_FLOAT32, ISN_SHAPE(2), 1);
    isn_graph_add_output(branch,
                         isn_emit(branch, op, NULL, ISN_TENSORS(x, SCALAR(branch, 3)), NULL));
    return (int32_t)module->graph_count - 1;
}

static void known_conditions_choose_their_branch(void **state) {
    isn_graph *graph = *state;
    const int32_t adds = add_branch(graph->module, ISN_OP_ADD);
    const isn_if_attrs attrs = {adds, add_branch(graph->module, ISN_OP_MUL)};
    isn_tensor *y =
        APPLY(graph, IF, &attrs, LIST(graph, ISONN_BOOL, 0), LIST(graph, ISONN_FLOAT32, 1, 2));
    isn_tensor *is_pair =
        APPLY(graph, EQUAL, NULL, isn_emit_dim(graph, y, 0), ISN_EMIT_INTEGERS(graph, 2));
    isn_graph_add_output(graph, APPLY(graph, IF, &attrs, is_pair, y));
    assert_ok(isn_run_passes(graph->module, &(isn_pass_options){0}));
    assert_int_equal(graph->node_count, 0);
    assert_holds(graph->outputs[0], 6, 9);
}

/* Time or recursion that grew faster than the graph would not get through this. */
static void long_chains_collapse(void **state) {
    isn_graph *graph = *state;
    isn_tensor *y = FLOAT_INPUT(graph, 2, 3);
    for (int i = 0; i < LONG_CHAIN; i++) {
        y = isn_emit_transpose(graph, y, ISN_PERMUTATION(1, 0), NULL);
        y = APPLY(graph, CLAMP, &relu, APPLY(graph, IDENTITY, NULL, y));
    }
    isn_graph_add_output(graph, y);
    assert_ok(isn_run_passes(graph->module, &(isn_pass_options){0}));
    assert_int_equal(graph->node_count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(channels_first_networks_pay_at_their_ends),
        graph_test(skipped_pixels_are_not_computed),
        graph_test(pixels_that_any_window_reads_are_computed),
        graph_test(a_channel_shuffle_keeps_one_transpose),
        graph_test(a_product_takes_transposes_as_flags),
        graph_test(a_transpose_that_leads_nowhere_is_not_multiplied),
        graph_test(a_transpose_stays_out_of_a_residual_stream),
        graph_test(padding_passes_the_first_transpose),
        graph_test(group_norms_keep_the_channels_last),
        graph_test(views_become_one),
        graph_test(an_output_that_is_an_input_keeps_its_node),
        graph_test(known_dimensions_need_no_nodes),
        graph_test(duplicates_are_computed_once),
        graph_test(padding_joins_a_window_only_if_it_cannot_show),
        graph_test(blocks_in_the_batch_become_dilation),
        graph_test(known_conditions_choose_their_branch),
        graph_test(long_chains_collapse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
