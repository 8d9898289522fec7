#include "formats/tflite/operator.h"
#include "ir/compose.h"
#include "ir/ops/unary.h"

#include <inttypes.h>

#define FAKE_QUANT_MIN_BITS 2
#define FAKE_QUANT_MAX_BITS 16

static isonn_status import_quantize(isn_tflite_op *op) {
    ISN_REQUIRE_VALID(isn_tensor_is_quantized(op->outputs[0]), "the output has no scale");
    return isn_tflite_import_plain(op);
}

static isonn_status import_dequantize(isn_tflite_op *op) {
    const bool is_float = isn_type_is_float(op->inputs[0]->type);
    ISN_REQUIRE_VALID(is_float || isn_tensor_is_quantized(op->inputs[0]), "the input has no scale");
    isn_emit(op->graph, is_float ? ISN_OP_CAST : ISN_OP_DEQUANTIZE, NULL, op->inputs, 1,
             op->outputs[0]);
    return ISONN_OK;
}

static isn_tensor *with_scalar(isn_graph *graph, isn_op op, isn_tensor *x, float value,
                               isn_tensor *output) {
    return isn_emit(graph, op, NULL, ISN_TENSORS(x, isn_emit_scalar(graph, ISONN_FLOAT32, value)),
                    output);
}

/* Rounds to a grid over the range, which is first moved so that the grid includes 0. */
static isonn_status import_fake_quant(isn_tflite_op *op) {
    const float min = isn_flat_float(op->options, ISN_TFL_FAKE_QUANT_MIN, 0);
    const float max = isn_flat_float(op->options, ISN_TFL_FAKE_QUANT_MAX, 0);
    const int32_t bits = isn_tflite_int(op, ISN_TFL_FAKE_QUANT_NUM_BITS);
    ISN_REQUIRE_VALID(bits >= FAKE_QUANT_MIN_BITS && bits <= FAKE_QUANT_MAX_BITS,
                      "num_bits is %" PRId32 ", and must be from %d to %d", bits,
                      FAKE_QUANT_MIN_BITS, FAKE_QUANT_MAX_BITS);
    const float steps =
        (float)((1 << bits) - 1 - isn_tflite_flag(op, ISN_TFL_FAKE_QUANT_NARROW_RANGE));
    const float scale = (max - min) / steps;
    ISN_REQUIRE_VALID(scale > 0 && isfinite(scale), "the range from %g to %g has no grid", min,
                      max);
    const float zero_point = roundf(fminf(fmaxf(-min / scale, 0), steps));
    const isn_clamp_attrs range = {{-zero_point * scale, (steps - zero_point) * scale}};
    isn_graph *graph = op->graph;
    isn_tensor *x = isn_emit(graph, ISN_OP_CLAMP, &range, op->inputs, 1, NULL);
    x = with_scalar(graph, ISN_OP_SUB, x, range.clamp.min, NULL);
    x = with_scalar(graph, ISN_OP_MUL, x, 1 / scale, NULL);
    x = isn_emit(graph, ISN_OP_QUANTIZE, NULL, &x, 1, isn_graph_add_tensor(graph, ISONN_INT32));
    x = with_scalar(graph, ISN_OP_MUL, isn_emit_cast(graph, x, ISONN_FLOAT32), scale, NULL);
    with_scalar(graph, ISN_OP_ADD, x, range.clamp.min, op->outputs[0]);
    return ISONN_OK;
}

/* REAL, IMAG and COMPLEX_ABS see the input as pairs of floats. */
static isonn_status import_complex_part(isn_tflite_op *op) {
    ISN_REQUIRE_SUPPORTED(op->inputs[0]->type == ISONN_COMPLEX64 &&
                              op->outputs[0]->type == ISONN_FLOAT32,
                          "only complex64 to float32 is supported, not %s to %s",
                          isn_type_name(op->inputs[0]->type), isn_type_name(op->outputs[0]->type));
    isn_graph *graph = op->graph;
    isn_tensor *pairs = isn_emit(graph, ISN_OP_BITCAST, NULL, op->inputs, 1,
                                 isn_graph_add_tensor(graph, ISONN_FLOAT32));
    if (op->builtin->code != ISN_TFL_COMPLEX_ABS) {
        isn_tensor *part = isn_emit_scalar(graph, ISONN_INT32, op->builtin->code == ISN_TFL_IMAG);
        isn_emit_gather(graph, pairs, part, -1, op->outputs[0]);
        return ISONN_OK;
    }
    /* In float64 the squares neither overflow nor vanish. */
    isn_tensor *x = isn_emit_cast(graph, pairs, ISONN_FLOAT64);
    x = isn_emit(graph, ISN_OP_SQUARE, NULL, &x, 1, NULL);
    x = isn_emit(graph, ISN_OP_SUM, NULL, ISN_TENSORS(x, ISN_EMIT_INTEGERS(graph, -1)), NULL);
    x = isn_emit(graph, ISN_OP_SQRT, NULL, &x, 1, NULL);
    isn_emit(graph, ISN_OP_CAST, NULL, &x, 1, op->outputs[0]);
    return ISONN_OK;
}

#define ROW(code, version, import, ir_op, types)                                                   \
    { code, version, 1, 1, 1, ISN_TFL_NO_OPTIONS, import, ir_op, types }

const isn_tflite_builtin isn_tflite_convert_ops[] = {
    ROW(ISN_TFL_CAST, 8, isn_tflite_import_plain, ISN_OP_CAST,
        "float32 float16 float64 int4 int8 uint8 int16 uint16 int32 uint32 int64 bool complex64"),
    ROW(ISN_TFL_BITCAST, 1, isn_tflite_import_plain, ISN_OP_BITCAST,
        "float32 int8 uint8 int16 uint16 int32 uint32 int64"),
    ROW(ISN_TFL_QUANTIZE, 5, import_quantize, ISN_OP_QUANTIZE, "float32 int8 uint8 int16 int32"),
    ROW(ISN_TFL_DEQUANTIZE, 8, import_dequantize, ISN_OP_DEQUANTIZE,
        "float16 int4 int8 uint8 int16"),
    ROW(ISN_TFL_REAL, 1, import_complex_part, ISN_OP_BITCAST, "complex64"),
    ROW(ISN_TFL_IMAG, 1, import_complex_part, ISN_OP_BITCAST, "complex64"),
    ROW(ISN_TFL_COMPLEX_ABS, 1, import_complex_part, ISN_OP_BITCAST, "complex64"),
    {ISN_TFL_FAKE_QUANT, 2, 1, 1, 1, ISN_TFL_OPTIONS_FAKE_QUANT, import_fake_quant, ISN_OP_QUANTIZE,
     "float32"},
    {0},
};
