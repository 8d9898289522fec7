#include "base/error.h"
#include "ir/compose.h"
#include "ir/infer.h"
#include "ir/ops/control.h"
#include "passes/inline.h"

#include <string.h>

typedef struct loop {
    isn_node *call;
    const isn_graph *condition, *body;
    size_t carried;       /* the values in front of the stacks */
    isn_tensor **values;  /* of the next round */
    isn_tensor ***rounds; /* what the body gave in each */
    size_t round_count;
} loop;

static void add_round(loop *l) {
    isn_graph *graph = l->call->graph;
    isn_tensor **results = isn_inline_graph(graph, l->body, l->values);
    isn_tensor ***rounds =
        results ? isn_region_grow(&graph->region, l->rounds, l->round_count, sizeof *rounds) : NULL;
    if (!rounds) {
        isn_graph_fail(graph, ISONN_ERROR_MEMORY);
        return;
    }
    l->rounds = rounds;
    rounds[l->round_count++] = results;
    memcpy(l->values, results, l->carried * sizeof(isn_tensor *));
}

static isonn_status write_results(const loop *l) {
    isn_graph *graph = l->call->graph;
    isn_tensor **rows = ISN_REGION_NEW(&graph->region, isn_tensor *, l->round_count);
    if (!rows)
        return ISONN_ERROR_MEMORY;
    isn_graph_build_before(graph, l->call);
    isn_node_remove(l->call);
    for (size_t i = 0; i < l->call->output_count; i++) {
        if (i < l->carried || l->round_count == 0) {
            isn_emit(graph, ISN_OP_IDENTITY, NULL, &l->values[i], 1, l->call->outputs[i]);
            continue;
        }
        for (size_t round = 0; round < l->round_count; round++)
            rows[round] = isn_emit_unsqueeze(graph, l->rounds[round][i], 0, NULL);
        isn_emit_concat(graph, rows, l->round_count, 0, l->call->outputs[i]);
    }
    return graph->status;
}

/* Takes the nodes after `last` and before the call away again. */
static void undo(const isn_node *call, const isn_node *last) {
    while (call->previous != last)
        isn_node_remove(call->previous);
}

/* `budget` is how many more nodes may be made. A round costs one even if it is empty. */
static isonn_status unroll(isn_node *call, size_t *budget, bool *is_unrolled) {
    isn_graph *graph = call->graph;
    const isn_while_attrs *attrs = call->attrs;
    const isn_node *last = call->previous;
    loop l = {call, graph->module->graphs[attrs->condition_graph],
              graph->module->graphs[attrs->body_graph],
              call->input_count - (size_t)attrs->stack_count,
              ISN_REGION_NEW(&graph->region, isn_tensor *, call->input_count)};
    if (!l.values)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < call->input_count; i++)
        l.values[i] = call->inputs[i];
    graph->insert_before = call;
    for (const size_t cost = l.condition->node_count + l.body->node_count + 1;; *budget -= cost) {
        isn_tensor **verdict = isn_inline_graph(graph, l.condition, l.values);
        ISN_TRY(graph->status);
        *is_unrolled = verdict[0]->data != NULL;
        if (!*is_unrolled) {
            undo(call, last);
            return ISONN_OK;
        }
        ISN_REQUIRE_VALID(isn_tensor_elements(verdict[0]) == 1,
                          "the condition has shape %s, not one value",
                          isn_shape_text(&verdict[0]->shape).text);
        if (!isn_load_integer(ISONN_BOOL, verdict[0]->data, 0))
            return write_results(&l);
        ISN_REQUIRE(cost <= *budget, ISONN_ERROR_LIMIT,
                    "a loop of more than %zu such rounds is too long to unroll", l.round_count);
        add_round(&l);
    }
}

/* What a loop settles may settle later ones, so every node is inferred again. */
isonn_status isn_unroll_loops(isn_graph *graph, size_t most_nodes) {
    for (isn_node *node = graph->first; node;) {
        isn_node *before = node->previous;
        bool is_unrolled = false;
        isonn_status status = isn_infer_node(node);
        if (status == ISONN_OK && node->op == ISN_OP_WHILE)
            status = unroll(node, &most_nodes, &is_unrolled);
        graph->insert_before = NULL;
        if (status != ISONN_OK)
            return isn_fail_at_node(status, node);
        node = !is_unrolled ? node->next : before ? before->next : graph->first;
    }
    return ISONN_OK;
}
