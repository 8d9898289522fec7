#include "backends/opencl/lower/operators.h"

static const isn_cl_operator *family_of(const isn_node *node) {
    switch (node->op) {
    case ISN_OP_CONV:
    case ISN_OP_TRANSPOSE_CONV: return &isn_cl_conv;
    case ISN_OP_FULLY_CONNECTED:
    case ISN_OP_MATMUL: return &isn_cl_matmul;
    case ISN_OP_AVERAGE_POOL:
    case ISN_OP_MAX_POOL:
    case ISN_OP_L2_POOL: return &isn_cl_pooling;
    case ISN_OP_SUM:
    case ISN_OP_MEAN:
    case ISN_OP_REDUCE_PRODUCT:
    case ISN_OP_REDUCE_MAX:
    case ISN_OP_REDUCE_MIN:
    case ISN_OP_ARG_MAX:
    case ISN_OP_ARG_MIN: return &isn_cl_reduction;
    case ISN_OP_SOFTMAX:
        return isn_type_is_float(node->inputs[0]->type) ? &isn_cl_normalization
                                                        : &isn_cl_integer_softmax;
    case ISN_OP_LOG_SOFTMAX: return &isn_cl_normalization;
    case ISN_OP_LAYER_NORM:
    case ISN_OP_RMS_NORM:
    case ISN_OP_INSTANCE_NORM:
    case ISN_OP_L2_NORM:
        return isn_type_is_float(node->inputs[0]->type) ? &isn_cl_normalization
                                                        : &isn_cl_quantized_normalization;
    case ISN_OP_LOCAL_RESPONSE_NORM: return &isn_cl_response_norm;
    case ISN_OP_RESIZE: return &isn_cl_resizing;
    case ISN_OP_SELECT: return &isn_cl_select;
    case ISN_OP_CAST:
    case ISN_OP_QUANTIZE:
    case ISN_OP_DEQUANTIZE: return &isn_cl_conversion;
    case ISN_OP_TRANSPOSE:
    case ISN_OP_SLICE:
    case ISN_OP_TILE:
    case ISN_OP_BROADCAST: return &isn_cl_rearrangement;
    case ISN_OP_CONCAT: return &isn_cl_concatenation;
    case ISN_OP_SPLIT: return &isn_cl_splitting;
    case ISN_OP_GATHER: return &isn_cl_gathering;
    case ISN_OP_ATTENTION: return &isn_cl_attending;
    case ISN_OP_PAD: return &isn_cl_padding;
    default: break;
    }
    if (node->def->flags & ISN_OP_IS_VIEW)
        return &isn_cl_view;
    if (isn_cl_function_of(node) == ISN_CL_NO_FUNCTION)
        return NULL;
    return node->input_count == 1 ? &isn_cl_unary : &isn_cl_binary;
}

bool isn_cl_is_layer(const isn_node *node) {
    return family_of(node) == &isn_cl_conv || family_of(node) == &isn_cl_matmul;
}

static bool fits(const isn_tensor *tensor) {
    const size_t elements = isn_tensor_elements(tensor);
    return elements > 0 && elements <= ISN_CL_MAX_ELEMENTS;
}

/* A known list, of axes say, may be empty. */
static bool tensors_fit(const isn_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        const bool is_list = i > 0 && i < 32 && node->def->shape_inputs >> i & 1;
        if (node->inputs[i] && !is_list && !fits(node->inputs[i]))
            return false;
    }
    for (size_t i = 0; i < node->output_count; i++)
        if (!fits(node->outputs[i]))
            return false;
    return node->input_count > 0 && node->output_count > 0;
}

const isn_cl_operator *isn_cl_operator_for(const isn_cl_backend *backend, const isn_node *node) {
    if (!tensors_fit(node))
        return NULL;
    if (isn_cl_lookup.accepts(backend, node))
        return &isn_cl_lookup;
    const isn_cl_operator *family = family_of(node);
    return family && family->accepts(backend, node) ? family : NULL;
}
