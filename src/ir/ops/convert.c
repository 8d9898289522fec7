#include "ir/ops/convert.h"

#include "base/checked.h"
#include "base/error.h"
#include "ir/emit.h"
#include "ir/ops/groups.h"
#include "ir/ops/operands.h"

#include <math.h>

/* Past every quantized type's range, and safe to add a zero point to. */
#define STEP_LIMIT 0x1p40F
#define POWER_OF_TWO_TOLERANCE 1e-3F

isn_encoding isn_encoding_of(const isn_tensor *tensor, size_t channel) {
    return (isn_encoding){isn_tensor_scale(tensor, channel), isn_tensor_zero_point(tensor, channel),
                          isn_type_min(tensor->type), isn_type_max(tensor->type)};
}

bool isn_scale_is_power_of_two(float scale, int *exponent) {
    const float logarithm = logf(scale) * (1 / logf(2));
    *exponent = isfinite(logarithm) ? (int)roundf(logarithm) : 0;
    return fabsf(logarithm - (float)*exponent) < POWER_OF_TWO_TOLERANCE;
}

int64_t isn_encode_steps(const isn_encoding *encoding, int64_t steps) {
    return isn_clamp_i64(steps + encoding->zero_point, encoding->min, encoding->max);
}

int64_t isn_quantize(const isn_encoding *encoding, float value, isonn_rounding rounding) {
    const float steps = value / encoding->scale;
    if (isnan(steps))
        return encoding->zero_point;
    const float bounded = fminf(fmaxf(steps, -STEP_LIMIT), STEP_LIMIT);
    const double rounded = rounding == ISONN_ROUND_NEAREST_EVEN ? rintf(bounded)
                           : rounding == ISONN_ROUND_SHIFT      ? floor(bounded + 0.5)
                                                                : roundf(bounded);
    return isn_encode_steps(encoding, (int64_t)rounded);
}

isn_requantization isn_requantization_of(const isn_tensor *from, const isn_tensor *to,
                                         isonn_rounding rounding) {
    const double ratio = (double)isn_tensor_scale(from, 0) / isn_tensor_scale(to, 0);
    return (isn_requantization){isn_encoding_of(from, 0), isn_encoding_of(to, 0),
                                isn_rescale_make(ratio, rounding)};
}

int64_t isn_requantize(const isn_requantization *requantization, int64_t stored) {
    const isn_encoding *from = &requantization->from, *to = &requantization->to;
    const int64_t steps = stored - from->zero_point;
    if (from->scale == to->scale)
        return isn_encode_steps(to, steps);
    if (requantization->rescale.rounding == ISONN_ROUND_NEAREST_EVEN)
        return isn_quantize(to, isn_dequantize(from, stored), ISONN_ROUND_NEAREST_EVEN);
    return isn_encode_steps(to,
                            isn_rescale_apply(&requantization->rescale, isn_saturate_i32(steps)));
}

isn_tensor *isn_emit_cast(isn_graph *graph, isn_tensor *x, isonn_type type) {
    if (x->type == type && !isn_tensor_is_quantized(x))
        return x;
    return isn_emit(graph, ISN_OP_CAST, NULL, &x, 1, isn_graph_add_tensor(graph, type));
}

static isonn_status infer_cast(isn_node *node) {
    node->outputs[0]->shape = node->inputs[0]->shape;
    return ISONN_OK;
}

static isonn_status infer_bitcast(isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    isn_tensor *y = node->outputs[0];
    const int64_t from = (int64_t)isn_type_bits(x->type), to = (int64_t)isn_type_bits(y->type);
    ISN_REQUIRE_SUPPORTED(from >= 8 && to >= 8, "%s cannot be read as %s", isn_type_name(x->type),
                          isn_type_name(y->type));
    isn_shape shape = x->shape;
    if (from > to) {
        ISN_REQUIRE(shape.rank < ISONN_MAX_RANK, ISONN_ERROR_LIMIT,
                    "the output would pass the limit of rank %d", ISONN_MAX_RANK);
        shape.dim[shape.rank++] = from / to;
    } else if (from < to) {
        ISN_REQUIRE_VALID(shape.rank > 0 && isn_dim_compatible(isn_tensor_dim(x, -1), to / from),
                          "%s %s needs a last axis of %d to be read as %s", isn_type_name(x->type),
                          isn_shape_text(&shape).text, (int)(to / from), isn_type_name(y->type));
        shape.dim[--shape.rank] = 0;
    }
    y->shape = shape;
    return ISONN_OK;
}

static bool can_be_encoded(isonn_type type) {
    return isn_type_is_integer(type) && isn_type_bits(type) <= 32;
}

static isonn_status infer_quantize(isn_node *node) {
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    const bool is_float = isn_type_is_float(x->type);
    ISN_REQUIRE_SUPPORTED((is_float || can_be_encoded(x->type)) && can_be_encoded(y->type),
                          "%s cannot be quantized to %s", isn_type_name(x->type),
                          isn_type_name(y->type));
    ISN_REQUIRE_SUPPORTED(is_float || (x->quant.count <= 1 && y->quant.count <= 1),
                          "integers cannot be requantized per axis");
    return infer_cast(node);
}

static isonn_status infer_dequantize(isn_node *node) {
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    ISN_REQUIRE_SUPPORTED(isn_type_is_integer(x->type) && isn_type_is_float(y->type),
                          "%s cannot be dequantized to %s", isn_type_name(x->type),
                          isn_type_name(y->type));
    return infer_cast(node);
}

static void default_to_float(isn_node *node) {
    isn_default_output_type(node, 0, ISONN_FLOAT32);
}

const isn_op_def isn_convert_ops[] = {
    {ISN_OP_CAST, "CAST", 1, 1, 1, 1, NULL, infer_cast, ISN_OP_IS_ELEMENTWISE},
    /* Not a view, because the wider type may need an alignment that the input lacks. */
    {ISN_OP_BITCAST, "BITCAST", 1, 1, 1, 1, NULL, infer_bitcast},
    {ISN_OP_QUANTIZE, "QUANTIZE", 1, 1, 1, 1, NULL, infer_quantize, ISN_OP_IS_ELEMENTWISE},
    {ISN_OP_DEQUANTIZE, "DEQUANTIZE", 1, 1, 1, 1, NULL, infer_dequantize, ISN_OP_IS_ELEMENTWISE, 0,
     default_to_float},
    {0},
};
