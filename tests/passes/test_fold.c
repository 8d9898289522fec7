#include "passes/passes.h"
#include "support/constants.h"

static void constants_fold_and_dead_nodes_go(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = isn_graph_add_tensor(graph, ISONN_INT32);
    x->shape = ISN_SHAPE(100);
    isn_graph_add_input(graph, x);
    isn_tensor *threes = constant_of(graph, ISONN_INT32, x->shape, NUMBERS(3));
    isn_tensor *nines = isn_emit(graph, ISN_OP_MUL, NULL, ISN_TENSORS(threes, threes), NULL);
    isn_emit(graph, ISN_OP_NEG, NULL, ISN_TENSORS(x), NULL);
    isn_graph_add_output(graph, isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(x, nines), NULL));
    assert_ok(isn_fold_graph(graph));
    assert_true(graph->node_count == 1 && !nines->producer);
    assert_int_equal(((const int32_t *)nines->data)[99], 9);
}

static void what_would_grow_or_fail_is_left_to_the_run(void **state) {
    isn_graph *graph = *state;
    isn_tensor *index = isn_graph_add_tensor(graph, ISONN_INT32);
    index->shape = ISN_SHAPE(1);
    isn_graph_add_input(graph, index);
    isn_tensor *table =
        with_scale(graph, constant_of(graph, ISONN_INT8, ISN_SHAPE(5000, 64), NUMBERS(1)), 0.5F, 0);
    isn_tensor *reals = isn_emit(graph, ISN_OP_DEQUANTIZE, NULL, ISN_TENSORS(table), NULL);
    isn_tensor *zero = LIST(graph, ISONN_INT32, 0);
    isn_tensor *size = ISN_EMIT_INTEGERS(graph, 3000, 3000);
    isn_graph_add_output(graph,
                         isn_emit(graph, ISN_OP_GATHER, NULL, ISN_TENSORS(reals, index), NULL));
    isn_graph_add_output(graph, isn_emit(graph, ISN_OP_DIV, NULL, ISN_TENSORS(zero, zero), NULL));
    isn_graph_add_output(graph,
                         isn_emit(graph, ISN_OP_BROADCAST, NULL, ISN_TENSORS(zero, size), NULL));
    assert_ok(isn_fold_graph(graph));
    assert_int_equal(graph->node_count, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(constants_fold_and_dead_nodes_go),
        graph_test(what_would_grow_or_fail_is_left_to_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
