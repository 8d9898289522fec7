/* CAST, QUANTIZE from floats, and DEQUANTIZE. Requantizing is a lookup. */
#include "backends/opencl/lower/operators.h"

static void add_conversion(isn_cl_lowering *lowering, const isn_cl_convert *params, isn_cl_value *x,
                           isn_cl_value *y) {
    isn_cl_add_launch(lowering, ISN_CL_FLOAT, params, sizeof *params, ISN_CL_OPERANDS(x, y));
    isn_cl_specialize(lowering, "FROM", params->from);
    isn_cl_specialize(lowering, "TO", params->to);
    isn_cl_specialize(lowering, "CONVERSION", params->conversion);
    isn_cl_run_items(lowering, "convert", params->count, 1);
}

void isn_cl_cast(isn_cl_lowering *lowering, size_t count, int from, isn_cl_value *x, int to,
                 isn_cl_value *y) {
    add_conversion(lowering, &(isn_cl_convert){(uint32_t)count, ISN_CL_CAST, from, to}, x, y);
}

int32_t isn_cl_quantization_of(isonn_rounding rounding) {
    static const int32_t quantizations[] = {[ISONN_ROUND_DOUBLE] = ISN_CL_QUANTIZE_AWAY,
                                            [ISONN_ROUND_NEAREST_EVEN] = ISN_CL_QUANTIZE_EVEN,
                                            [ISONN_ROUND_SHIFT] = ISN_CL_QUANTIZE_UP};
    return quantizations[rounding];
}

static bool accepts(const isn_cl_backend *backend, const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const int from = isn_cl_format(backend, x->type);
    const int to = isn_cl_format(backend, y->type);
    if (from == ISN_CL_NO_FORMAT || to == ISN_CL_NO_FORMAT)
        return false;
    if (node->op == ISN_OP_QUANTIZE)
        return isn_cl_is_real(from) && y->quant.count <= 1 && to != ISN_CL_INT;
    return node->op == ISN_OP_CAST || (x->quant.count <= 1 && from != ISN_CL_LONG);
}

static void lower(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const isn_clamp none = ISN_NO_CLAMP;
    const isn_cl_convert params = {(uint32_t)isn_tensor_elements(x),
                                   node->op == ISN_OP_CAST ? ISN_CL_CAST
                                   : node->op == ISN_OP_DEQUANTIZE
                                       ? ISN_CL_DEQUANTIZE
                                       : isn_cl_quantization_of(node->rounding),
                                   isn_cl_format(lowering->backend, x->type),
                                   isn_cl_format(lowering->backend, y->type),
                                   isn_cl_encoding_of(x, none, node->rounding),
                                   isn_cl_encoding_of(y, none, node->rounding)};
    add_conversion(lowering, &params, isn_cl_input(lowering, x), isn_cl_output(lowering, y));
}

const isn_cl_operator isn_cl_conversion = {accepts, lower};
