#include "cli/model/micro_gaps.h"

#include "cli/frame/print.h"
#include "formats/tflite/write.h"
#include "ir/ops/resize.h"

/* The quantizer avoids every other gap. */
static bool micro_lacks(const isn_node *node, isonn_type type) {
    switch (node->op) {
    case ISN_OP_ATAN2:
    case ISN_OP_POW:
    case ISN_OP_SIGN:
    case ISN_OP_GELU:
    case ISN_OP_GELU_TANH:
    case ISN_OP_REDUCE_PRODUCT:
    case ISN_OP_TOP_K: return true;
    case ISN_OP_CONV: return node->inputs[0]->shape.rank > 4;
    case ISN_OP_LSTM: return !isn_tflite_is_plain_lstm(node);
    case ISN_OP_CAST: return type == ISONN_INT64;
    case ISN_OP_GATHER:
    case ISN_OP_GATHER_ND: return node->inputs[1]->type == ISONN_INT64;
    case ISN_OP_EXP: return type == ISONN_INT16;
    case ISN_OP_RESIZE:
        return type == ISONN_INT16 &&
               ((const isn_resize_attrs *)node->attrs)->mode != ISN_RESIZE_NEAREST;
    default: return false;
    }
}

void cli_note_micro_gaps(const isn_graph *graph) {
    bool is_noted[ISN_OP_COUNT] = {false};
    ISN_FOR_EACH_NODE(node, graph) {
        const isn_tensor *x = isn_node_input(node, 0);
        if (!x || is_noted[node->op] || !micro_lacks(node, x->type))
            continue;
        is_noted[node->op] = true;
        cli_note("TensorFlow Lite Micro has no kernel for this model's %s %s%s",
                 isn_type_name(x->type), node->def->name,
                 x->type == ISONN_INT16 ? "; it has one for --keep-float" : "");
    }
}
