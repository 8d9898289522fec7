#include "quantize/quantizer.h"

isn_role isn_role_of(const isn_node *node) {
    switch (node->op) {
    case ISN_OP_CONV:
    case ISN_OP_TRANSPOSE_CONV:
    case ISN_OP_FULLY_CONNECTED: return ISN_LAYER;
    case ISN_OP_MATMUL:
    case ISN_OP_ADD:
    case ISN_OP_SUB:
    case ISN_OP_MUL:
    case ISN_OP_PRELU:
    case ISN_OP_MEAN: return ISN_RESCALES;
    case ISN_OP_LOGISTIC:
    case ISN_OP_TANH:
    case ISN_OP_SOFTMAX:
    case ISN_OP_LOG_SOFTMAX: return ISN_FIXES;
    case ISN_OP_LSTM: return isn_tflite_is_plain_lstm(node) ? ISN_FIXES : ISN_FLOAT_ONLY;
    case ISN_OP_IDENTITY:
    case ISN_OP_RESHAPE:
    case ISN_OP_SQUEEZE:
    case ISN_OP_UNSQUEEZE:
    case ISN_OP_TRANSPOSE:
    case ISN_OP_SPLIT:
    case ISN_OP_SLICE:
    case ISN_OP_PAD:
    case ISN_OP_BROADCAST:
    case ISN_OP_GATHER:
    case ISN_OP_GATHER_ND:
    case ISN_OP_MAX_POOL:
    case ISN_OP_REDUCE_MAX:
    case ISN_OP_REDUCE_MIN:
    case ISN_OP_CLAMP: return ISN_PICKS;
    case ISN_OP_AVERAGE_POOL:
    case ISN_OP_RESIZE: return ISN_BLENDS;
    case ISN_OP_CONCAT:
    case ISN_OP_MINIMUM:
    case ISN_OP_MAXIMUM:
    case ISN_OP_SELECT: return ISN_JOINS;
    case ISN_OP_ARG_MAX:
    case ISN_OP_ARG_MIN: return ISN_RANKS;
    /* These give whole numbers, or need fine steps near 0. */
    case ISN_OP_SIGN:
    case ISN_OP_FLOOR:
    case ISN_OP_CEIL:
    case ISN_OP_ROUND:
    case ISN_OP_LOG: return ISN_FLOAT_ONLY;
    default: return isn_op_is_curve(node->op) ? ISN_RESCALES : ISN_FLOAT_ONLY;
    }
}

bool isn_has_parameters(const isn_node *node) {
    return isn_op_is_layer(node->op) || node->op == ISN_OP_RESIZE || node->op == ISN_OP_LSTM;
}

bool isn_is_operand(const isn_node *node, size_t index) {
    const isn_tensor *x = node->inputs[index];
    return x && x->type == ISONN_FLOAT32 && (index == 0 || !isn_has_parameters(node));
}
