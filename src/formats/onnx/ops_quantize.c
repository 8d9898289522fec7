/* Conversions between real values and quantized ones. */
#include "formats/onnx/operators.h"
#include "formats/onnx/quantized.h"

#include <math.h>

static bool is_single(const isn_tensor *values) {
    return !values || (isn_shape_is_static(&values->shape) && isn_tensor_elements(values) == 1);
}

bool isn_onnx_is_per_tensor(const isn_onnx_encoding *encoding) {
    return is_single(encoding->scale) && is_single(encoding->zero);
}

static bool is_constant_list(const isn_tensor *values) {
    return !values || (values->data && values->shape.rank <= 1 && isn_tensor_elements(values) > 0);
}

bool isn_onnx_is_fixed(const isn_onnx_encoding *encoding) {
    const isn_tensor *scale = encoding->scale, *zero = encoding->zero;
    if (encoding->block_size || !is_constant_list(scale) || !is_constant_list(zero) ||
        (scale && !isn_type_is_float(scale->type)) || (zero && !isn_type_is_integer(zero->type)))
        return false;
    for (size_t i = 0; scale && i < isn_tensor_elements(scale); i++) {
        const float value = (float)isn_load_real(scale->type, scale->data, i);
        if (!isfinite(value) || value <= 0)
            return false;
    }
    return is_single(scale) || is_single(zero) || isn_shape_equal(&scale->shape, &zero->shape);
}

static double value_at(const isn_tensor *values, size_t index, double absent) {
    return values ? isn_load_real(values->type, values->data, is_single(values) ? 0 : index)
                  : absent;
}

static isonn_status resolve_axis(const isn_onnx_encoding *encoding, int rank, int *axis) {
    ISN_REQUIRE_SUPPORTED(
        rank != ISONN_UNKNOWN,
        "the rank of a tensor with several scales must be known when the model loads");
    return isn_resolve_axis(encoding->axis, rank, axis);
}

isn_tensor *isn_onnx_encoded_output(isn_onnx_call *call, isonn_type type, int rank,
                                    const isn_onnx_encoding *encoding) {
    isn_graph *graph = call->graph;
    isn_tensor *tensor = isn_graph_add_tensor(graph, type);
    const isn_tensor *list = is_single(encoding->scale) ? encoding->zero : encoding->scale;
    const size_t count = list ? isn_tensor_elements(list) : 1;
    int axis = 0;
    if (graph->status != ISONN_OK ||
        (count > 1 && isn_graph_fail(graph, resolve_axis(encoding, rank, &axis))))
        return tensor;
    float *scales = ISN_REGION_NEW(&call->region, float, count);
    int32_t *zero_points = ISN_REGION_NEW(&call->region, int32_t, count);
    if (!scales || !zero_points) {
        isn_graph_fail(graph, ISONN_ERROR_MEMORY);
        return tensor;
    }
    for (size_t i = 0; i < count; i++) {
        scales[i] = (float)value_at(encoding->scale, i, 1);
        isn_store_real(ISONN_INT32, zero_points, i, value_at(encoding->zero, i, 0));
    }
    isn_tensor_set_quant(graph, tensor, scales, zero_points, count, axis);
    return tensor;
}

isn_tensor *isn_onnx_encoded(isn_onnx_call *call, isn_tensor *x,
                             const isn_onnx_encoding *encoding) {
    isn_graph *graph = call->graph;
    isn_tensor *carrier = isn_onnx_encoded_output(call, x->type, x->shape.rank, encoding);
    if (graph->status != ISONN_OK || isn_tensor_same_encoding(x, carrier))
        return x;
    if (!x->data)
        return isn_emit(graph, ISN_OP_IDENTITY, NULL, &x, 1, carrier);
    isn_tensor *constant = isn_onnx_shared_constant(graph, x);
    constant->quant = carrier->quant;
    if (graph->status == ISONN_OK)
        isn_graph_fail(graph, isn_tensor_check(constant));
    return constant;
}

/* Scales or zero points as `type`, shaped to broadcast over x. */
static isn_tensor *spread(isn_graph *graph, isn_tensor *values, const isn_onnx_encoding *encoding,
                          isn_tensor *x, isonn_type type) {
    if (!values)
        return NULL;
    values = isn_emit_cast(graph, values, type);
    if (is_single(values))
        return isn_onnx_scalar(graph, values);
    if (encoding->block_size) {
        isn_tensor *blocks = isn_onnx_with(
            graph, ISN_OP_DIV, isn_onnx_positions(graph, x, encoding->axis), encoding->block_size);
        return isn_emit_gather(graph, values, blocks, encoding->axis, NULL);
    }
    int axis = 0;
    if (graph->status != ISONN_OK ||
        isn_graph_fail(graph, resolve_axis(encoding, x->shape.rank, &axis)))
        return values;
    return isn_onnx_column(graph, values, x->shape.rank - 1 - axis);
}

isn_tensor *isn_onnx_dequantize(isn_onnx_call *call, isn_tensor *x,
                                const isn_onnx_encoding *encoding, isonn_type type) {
    isn_graph *graph = call->graph;
    if (isn_onnx_is_fixed(encoding)) {
        x = isn_onnx_encoded(call, x, encoding);
        return isn_emit(graph, ISN_OP_DEQUANTIZE, NULL, &x, 1, isn_graph_add_tensor(graph, type));
    }
    isn_tensor *y = isn_emit_cast(graph, x, ISONN_FLOAT32);
    if (encoding->zero)
        y = isn_onnx_binary(graph, ISN_OP_SUB, y,
                            spread(graph, encoding->zero, encoding, x, y->type));
    y = isn_onnx_multiply(graph, y, spread(graph, encoding->scale, encoding, x, y->type));
    return isn_emit_cast(graph, y, type);
}

isn_tensor *isn_onnx_encode_steps(isn_graph *graph, isn_tensor *steps, isn_tensor *zero,
                                  isonn_type type) {
    steps = isn_emit_cast(graph, isn_onnx_unary(graph, ISN_OP_ROUND, steps), ISONN_FLOAT32);
    steps = isn_onnx_add(graph, steps, zero ? isn_emit_cast(graph, zero, ISONN_FLOAT32) : NULL);
    return isn_emit_cast(graph, steps, type);
}

static isn_tensor *quantize_in(isn_graph *graph, isn_tensor *x, const isn_onnx_encoding *encoding,
                               isonn_type precision, isonn_type type) {
    isn_tensor *steps = isn_emit_cast(graph, x, precision);
    steps = isn_onnx_binary(graph, ISN_OP_DIV, steps,
                            spread(graph, encoding->scale, encoding, x, precision));
    return isn_onnx_encode_steps(graph, steps,
                                 spread(graph, encoding->zero, encoding, x, ISONN_FLOAT32), type);
}

isn_tensor *isn_onnx_quantize(isn_onnx_call *call, isn_tensor *x, const isn_onnx_encoding *encoding,
                              isonn_type type) {
    if (!isn_onnx_is_fixed(encoding) || !isn_type_is_float(x->type))
        return quantize_in(call->graph, x, encoding, ISONN_FLOAT32, type);
    return isn_emit(call->graph, ISN_OP_QUANTIZE, NULL, &x, 1,
                    isn_onnx_encoded_output(call, type, x->shape.rank, encoding));
}

isn_tensor *isn_onnx_quantize_by_range(isn_graph *graph, isn_tensor *x,
                                       isn_onnx_encoding *encoding) {
    isn_tensor *low = isn_onnx_reduce(graph, ISN_OP_REDUCE_MIN, x, NULL, false);
    isn_tensor *high = isn_onnx_reduce(graph, ISN_OP_REDUCE_MAX, x, NULL, false);
    low = isn_onnx_with(graph, ISN_OP_MINIMUM, isn_onnx_scalar(graph, low), 0);
    high = isn_onnx_with(graph, ISN_OP_MAXIMUM, isn_onnx_scalar(graph, high), 0);
    isn_tensor *scale =
        isn_onnx_with(graph, ISN_OP_DIV, isn_onnx_binary(graph, ISN_OP_SUB, high, low), UINT8_MAX);
    scale = isn_onnx_where(graph, isn_onnx_with(graph, ISN_OP_NOT_EQUAL, scale, 0), scale, 1);
    isn_tensor *steps =
        isn_onnx_binary(graph, ISN_OP_DIV, isn_onnx_unary(graph, ISN_OP_NEG, low), scale);
    *encoding = (isn_onnx_encoding){scale, isn_onnx_encode_steps(graph, steps, NULL, ISONN_UINT8)};
    return quantize_in(graph, x, encoding, ISONN_FLOAT32, ISONN_UINT8);
}

static isn_onnx_encoding read_encoding(isn_onnx_call *call) {
    isn_onnx_encoding encoding = isn_onnx_encoding_at(call, 1);
    encoding.axis = isn_onnx_int(call, "axis", 1);
    encoding.block_size = isn_onnx_int(call, "block_size", 0);
    if (encoding.block_size < 0)
        ISN_ONNX_REFUSE(call, ISONN_ERROR_MODEL, "block_size is negative");
    return encoding;
}

static isonn_status import_quantize(isn_onnx_call *call) {
    const isn_onnx_encoding encoding = read_encoding(call);
    const isonn_type type =
        isn_onnx_type(call, "output_dtype", encoding.zero ? encoding.zero->type : ISONN_UINT8);
    const isonn_type precision = isn_onnx_type(call, "precision", ISONN_FLOAT32);
    isn_onnx_flag(call, "saturate", true); /* it governs only the 8-bit floats, which are refused */
    ISN_ONNX_VALID(call, isn_type_is_integer(type), "cannot quantize to %s", isn_type_name(type));
    isn_tensor *x = call->inputs[0];
    return isn_onnx_return(call, precision == ISONN_FLOAT32
                                     ? isn_onnx_quantize(call, x, &encoding, type)
                                     : quantize_in(call->graph, x, &encoding, precision, type));
}

static isonn_status import_dequantize(isn_onnx_call *call) {
    const isn_onnx_encoding encoding = read_encoding(call);
    const isonn_type type = isn_onnx_type(call, "output_dtype", encoding.scale->type);
    return isn_onnx_return(call, isn_onnx_dequantize(call, call->inputs[0], &encoding, type));
}

static isonn_status import_dynamic_quantize(isn_onnx_call *call) {
    isn_onnx_encoding encoding;
    isn_tensor *y = isn_onnx_quantize_by_range(call->graph, call->inputs[0], &encoding);
    call->outputs[1] = encoding.scale;
    call->outputs[2] = encoding.zero;
    return isn_onnx_return(call, y);
}

const isn_onnx_operator isn_onnx_quantize_operators[] = {
    {"DequantizeLinear", import_dequantize, 2, 3, .flags = ISN_ONNX_SEES_SCALES},
    {"DynamicQuantizeLinear", import_dynamic_quantize, 1, 1},
    {"QuantizeLinear", import_quantize, 2, 3},
    {"com.microsoft.DequantizeLinear", import_dequantize, 2, 3, .flags = ISN_ONNX_SEES_SCALES},
    {"com.microsoft.QuantizeLinear", import_quantize, 2, 3},
    {0}};
