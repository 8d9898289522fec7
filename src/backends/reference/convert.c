#include "ir/ops/convert.h"

#include "backends/reference/ops.h"

#include <string.h>

/* Clears the half of a last byte that no 4-bit element will fill. */
static void clear_spare_bits(const isn_tensor *tensor, void *data) {
    if (isn_type_bits(tensor->type) < 8)
        memset(data, 0, isn_tensor_bytes(tensor));
}

static void cast_element(isonn_type from, const void *x, isonn_type to, void *y, size_t i) {
    if (from == ISONN_COMPLEX64) {
        const float *parts = (const float *)x + 2 * i;
        const bool is_true = parts[0] != 0 || parts[1] != 0;
        isn_store_real(to, y, i, to == ISONN_BOOL ? (float)is_true : parts[0]);
    } else if (to == ISONN_COMPLEX64) {
        float *parts = (float *)y + 2 * i;
        parts[0] = (float)isn_load_real(from, x, i);
        parts[1] = 0;
    } else if (from == ISONN_INT64 && to == ISONN_FLOAT32) {
        ((float *)y)[i] = (float)((const int64_t *)x)[i]; /* a double would round it twice */
    } else if (isn_type_is_float(from) || isn_type_is_float(to)) {
        isn_store_real(to, y, i, isn_load_real(from, x, i));
    } else {
        isn_store_integer(to, y, i, isn_load_integer(from, x, i));
    }
}

static isonn_status run_bitcast(const isn_reference_call *call) {
    const size_t bytes = isn_tensor_bytes(call->node->inputs[0]);
    if (bytes > 0)
        memcpy(call->outputs[0], call->inputs[0], bytes);
    return ISONN_OK;
}

static isonn_status run_cast(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0], *y = call->node->outputs[0];
    const size_t count = isn_tensor_elements(x);
    if (x->type == y->type || count == 0)
        return run_bitcast(call);
    clear_spare_bits(y, call->outputs[0]);
    for (size_t i = 0; i < count; i++)
        cast_element(x->type, call->inputs[0], y->type, call->outputs[0], i);
    return ISONN_OK;
}

/* How many elements in a row share one scale. */
static size_t channel_length(const isn_tensor *tensor) {
    const int first_axis = tensor->quant.count > 1 ? tensor->quant.axis + 1 : 0;
    return (size_t)isn_shape_product(&tensor->shape, first_axis, tensor->shape.rank);
}

static isn_encoding encoding_of_run(const isn_tensor *tensor, size_t run) {
    return isn_encoding_of(tensor, tensor->quant.count > 1 ? run % tensor->quant.count : 0);
}

static void requantize(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0], *y = call->node->outputs[0];
    const isn_requantization change = isn_requantization_of(x, y, call->node->rounding);
    for (size_t i = 0, count = isn_tensor_elements(x); i < count; i++)
        isn_store_integer(y->type, call->outputs[0], i,
                          isn_requantize(&change, isn_load_integer(x->type, call->inputs[0], i)));
}

static isonn_status run_quantize(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0], *y = call->node->outputs[0];
    const size_t count = isn_tensor_elements(x), length = channel_length(y);
    if (count == 0)
        return ISONN_OK;
    clear_spare_bits(y, call->outputs[0]);
    if (!isn_type_is_float(x->type)) {
        requantize(call);
        return ISONN_OK;
    }
    for (size_t start = 0; start < count; start += length) {
        const isn_encoding encoding = encoding_of_run(y, start / length);
        for (size_t i = start; i < start + length; i++) {
            const float value = (float)isn_load_real(x->type, call->inputs[0], i);
            isn_store_integer(y->type, call->outputs[0], i,
                              isn_quantize(&encoding, value, call->node->rounding));
        }
    }
    return ISONN_OK;
}

static isonn_status run_dequantize(const isn_reference_call *call) {
    const isn_tensor *x = call->node->inputs[0], *y = call->node->outputs[0];
    const size_t count = isn_tensor_elements(x), length = channel_length(x);
    for (size_t start = 0; start < count; start += length) {
        const isn_encoding encoding = encoding_of_run(x, start / length);
        for (size_t i = start; i < start + length; i++)
            isn_store_real(
                y->type, call->outputs[0], i,
                isn_dequantize(&encoding, isn_load_integer(x->type, call->inputs[0], i)));
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_convert_ops[] = {
    {ISN_OP_CAST, run_cast},
    {ISN_OP_BITCAST, run_bitcast},
    {ISN_OP_QUANTIZE, run_quantize},
    {ISN_OP_DEQUANTIZE, run_dequantize},
    {0},
};
