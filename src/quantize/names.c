/* The passes drop and merge tensors, but people and "isonn diff" know layers by their names. */
#include "base/checked.h"
#include "quantize/draft.h"

#include "ir/emit.h"

#include <stdio.h>
#include <string.h>

#define NAME_CAPACITY 256

/* The last node that stands for one operator of the file, in each graph. */
typedef struct counterparts {
    const isn_node *original, *kept;
    bool may_be_absorbed; /* it has such a node, perhaps between transposes */
} counterparts;

static bool may_be_absorbed(isn_op op) {
    return op == ISN_OP_CLAMP || op == ISN_OP_MINIMUM || op == ISN_OP_MAXIMUM || op == ISN_OP_ADD ||
           op == ISN_OP_SUB || op == ISN_OP_MUL || op == ISN_OP_DIV || op == ISN_OP_QUANTIZE;
}

/* Follows an operator's result through the operators that were absorbed into it. */
static const isn_tensor *absorbed_result(const counterparts *operators, size_t index) {
    const isn_node *node = operators[index].original;
    const isn_tensor *result = node->outputs[0];
    while ((node = isn_tensor_sole_user(result)) && !operators[node->origin.index].kept &&
           operators[node->origin.index].may_be_absorbed &&
           operators[node->origin.index].original->output_count == 1)
        result = operators[node->origin.index].original->outputs[0];
    return result;
}

isonn_status isn_restore_names(const isn_graph *original, isn_graph *graph) {
    size_t count = 0;
    ISN_FOR_EACH_NODE(node, original)
        count = ISN_MAX(count, node->origin.index + 1);
    counterparts *operators = ISN_REGION_NEW(&graph->region, counterparts, count);
    if (!operators)
        return ISONN_ERROR_MEMORY;
    ISN_FOR_EACH_NODE(node, original) {
        operators[node->origin.index].original = node;
        operators[node->origin.index].may_be_absorbed |= may_be_absorbed(node->op);
    }
    ISN_FOR_EACH_NODE(node, graph) {
        const bool only_rearranges =
            node->op == ISN_OP_TRANSPOSE || node->def->flags & ISN_OP_IS_VIEW;
        /* An inlined node has its index in another graph. */
        const isn_node *source =
            node->origin.index < count ? operators[node->origin.index].original : NULL;
        if (source && source->origin.name == node->origin.name && source->op != ISN_OP_IF &&
            source->op != ISN_OP_WHILE && !only_rearranges)
            operators[node->origin.index].kept = node;
    }
    for (size_t i = 0; i < count; i++) {
        const isn_node *kept = operators[i].kept, *source = operators[i].original;
        if (!kept || kept->output_count != 1 || source->output_count != 1 ||
            kept->outputs[0]->is_output)
            continue;
        const isn_tensor *result = absorbed_result(operators, i);
        kept->outputs[0]->name = result->is_output ? "" : result->name;
    }
    return ISONN_OK;
}

void isn_invent_names(isn_graph *graph) {
    ISN_FOR_EACH_NODE(node, graph) {
        const isn_origin *origin = &node->origin;
        for (size_t i = 0; i < node->output_count; i++) {
            isn_tensor *y = node->outputs[i];
            char name[NAME_CAPACITY];
            if (y->name[0])
                continue;
            /* Cutting a name short could split a character. */
            if (origin->name && origin->name[0] && strlen(origin->name) < sizeof name - 64)
                (void)snprintf(name, sizeof name, "%s/%s_%zu", origin->name, node->def->name,
                               y->id);
            else
                (void)snprintf(name, sizeof name, "node_%zu/%s_%zu", origin->index, node->def->name,
                               y->id);
            isn_tensor_set_name(graph, y, name, strlen(name));
        }
    }
}
