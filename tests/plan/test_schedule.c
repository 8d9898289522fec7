/* Schedules and partitions, with back ends that only record what they are given. */
#include "ir/module.h"
#include "ir/ops/control.h"
#include "plan/layout.h"
#include "plan/partition.h"
#include "support/constants.h"

enum {
    TENSOR_BYTES = 256
};

static isn_tensor *add_input(isn_graph *graph, isn_shape shape) {
    isn_tensor *input = isn_graph_add_tensor(graph, ISONN_FLOAT32);
    input->shape = shape;
    isn_graph_add_input(graph, input);
    return input;
}

static isn_tensor *unary(isn_graph *graph, isn_op op, isn_tensor *x) {
    return isn_emit(graph, op, NULL, ISN_TENSORS(x), NULL);
}

static void add_step(isn_schedule *schedule, const isn_tensor *from, isn_access access,
                     const isn_tensor *to) {
    const isn_slot slots[] = {{isn_schedule_tensor(schedule, from), access},
                              {isn_schedule_tensor(schedule, to), ISN_WRITE}};
    assert_ok(
        isn_schedule_add_step(schedule, &(isn_step){.slots = slots, .slot_count = 2, .rows = 1}));
}

static const isn_buffer *buffer_of(const isn_schedule *schedule, const isn_tensor *tensor) {
    return &schedule->buffers[schedule->tensor_buffers[tensor->id]];
}

static void only_a_dying_transient_is_overwritten(void **state) {
    isn_graph *graph = *state;
    isn_tensor *t[6] = {add_input(graph, ISN_SHAPE(TENSOR_BYTES / 4))};
    for (int i = 1; i < 6; i++)
        t[i] = unary(graph, ISN_OP_NEG, t[i - 1]);
    isn_schedule *schedule = isn_schedule_create(graph, 1);
    add_step(schedule, t[0], ISN_READ_IN_PLACE, t[1]);
    add_step(schedule, t[1], ISN_READ_IN_PLACE, t[2]);
    assert_true(isn_schedule_alias(schedule, t[3], t[2], 0));
    add_step(schedule, t[2], ISN_READ_IN_PLACE, t[4]);
    add_step(schedule, t[3], ISN_READ, t[5]);
    assert_ok(isn_schedule_lay_out(schedule));
    assert_int_equal(buffer_of(schedule, t[1])->storage, ISN_IN_ARENA);
    assert_int_equal(buffer_of(schedule, t[1])->offset, buffer_of(schedule, t[3])->offset);
    assert_int_not_equal(buffer_of(schedule, t[4])->offset, buffer_of(schedule, t[3])->offset);
    assert_int_equal(schedule->arena_bytes, 2 * TENSOR_BYTES);
    isn_schedule_destroy(schedule);
}

static void parts_lie_inside_their_whole(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = add_input(graph, ISN_SHAPE(TENSOR_BYTES / 4));
    isn_tensor *a = unary(graph, ISN_OP_NEG, x);
    isn_tensor *view = unary(graph, ISN_OP_IDENTITY, a);
    isn_tensor *inner = isn_emit(graph, ISN_OP_CONCAT, NULL, ISN_TENSORS(view, view), NULL);
    isn_tensor *outer = isn_emit(graph, ISN_OP_CONCAT, NULL, ISN_TENSORS(x, inner), NULL);
    isn_tensor *y = unary(graph, ISN_OP_IDENTITY, outer);
    isn_graph_add_output(graph, y);
    isn_schedule *schedule = isn_schedule_create(graph, 1);
    assert_true(isn_schedule_alias(schedule, view, a, 0));
    assert_true(isn_schedule_alias(schedule, view, inner, TENSOR_BYTES));
    assert_false(isn_schedule_alias(schedule, view, inner, 0));
    assert_false(isn_schedule_alias(schedule, x, outer, 0));
    assert_true(isn_schedule_alias(schedule, inner, outer, TENSOR_BYTES));
    assert_true(isn_schedule_alias(schedule, y, outer, 0));
    assert_ok(isn_schedule_lay_out(schedule));
    const isn_buffer *placed = buffer_of(schedule, a);
    assert_true(placed->storage == ISN_IN_PORT && placed->index == 1);
    assert_int_equal(placed->offset, 2 * TENSOR_BYTES);
    isn_schedule_destroy(schedule);
}

static char partitions[32];

static char mark_of(const isn_partition *partition, const isn_node *node) {
    if (node->op == ISN_OP_ASSIGN_VARIABLE)
        return '=';
    return partition->escapes[node->outputs[0]->id] ? '|' : '.';
}

/* Notes the back end's initial, and a dot for each node, or a bar if its output escapes. */
static isonn_status record(isn_backend *backend, const isn_partition *partition,
                           isn_schedule *schedule) {
    (void)schedule;
    char *end = partitions + strlen(partitions);
    *end++ = backend->name[0];
    for (size_t i = 0; i < partition->node_count; i++)
        *end++ = mark_of(partition, partition->nodes[i]);
    *end = '\0';
    return ISONN_OK;
}

static isonn_status choose(void *context, const isn_node *node, bool prefer_local,
                           isn_backend **backend) {
    (void)context;
    static isn_backend local = {.name = "local", .lower = record};
    static isn_backend remote = {.name = "remote", .is_remote = true, .lower = record};
    const bool is_local = node->op == ISN_OP_ABS || node->def->flags & ISN_OP_HAS_EFFECTS;
    *backend = prefer_local || is_local ? &local : &remote;
    return ISONN_OK;
}

static void assert_partitions(isn_graph *graph, const char *expected) {
    isn_schedule *schedule = isn_schedule_create(graph, 1);
    partitions[0] = '\0';
    assert_ok(graph->status);
    assert_ok(
        isn_partition_graph(graph, NULL, &(isn_partition_policy){.choose = choose}, schedule));
    assert_string_equal(partitions, expected);
    isn_schedule_destroy(schedule);
}

static void remote_nodes_are_kept_together(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = add_input(graph, ISN_SHAPE(2, 2));
    /* In this order the back ends would take eight turns. */
    for (int branch = 0; branch < 2; branch++) {
        isn_tensor *product = isn_emit(graph, ISN_OP_MATMUL, NULL, ISN_TENSORS(x, x), NULL);
        isn_tensor *size = unary(graph, ISN_OP_ABS, unary(graph, ISN_OP_NEG, product));
        isn_graph_add_output(graph, unary(graph, ISN_OP_ABS, unary(graph, ISN_OP_NEG, size)));
    }
    assert_partitions(graph, "r.|.|l..|..|");
}

/* A streaming layer: it multiplies x by a variable, and keeps the result there. */
static isn_tensor *stream(isn_graph *graph, isn_tensor *x, int32_t variable) {
    const isn_variable_attrs attrs = {variable};
    isn_tensor *kept = isn_emit(graph, ISN_OP_READ_VARIABLE, &attrs, NULL, 0, NULL);
    x = isn_emit(graph, ISN_OP_MATMUL, NULL, ISN_TENSORS(x, kept), NULL);
    isn_graph_add_node(graph, ISN_OP_ASSIGN_VARIABLE, &attrs, &x, 1, NULL, 0);
    return x;
}

static void only_uses_of_one_variable_keep_their_order(void **state) {
    isn_graph *graph = *state;
    isn_tensor *x = add_input(graph, ISN_SHAPE(2, 2));
    for (int32_t variable = 0; variable < 3; variable++) {
        size_t index = 0;
        assert_ok(isn_module_add_variable(graph->module, x, &index));
        x = stream(graph, x, variable);
    }
    assert_partitions(graph, "l|||r|||l===");
    stream(graph, x, 1);
    assert_partitions(graph, "l|||r|||l===|r|l=");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(only_a_dying_transient_is_overwritten),
        graph_test(parts_lie_inside_their_whole),
        graph_test(remote_nodes_are_kept_together),
        graph_test(only_uses_of_one_variable_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
