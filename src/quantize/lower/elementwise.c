/* Elementwise operators that have no builtin, or none for the type that they are about to get. */
#include "base/checked.h"
#include "base/error.h"
#include "formats/tflite/write.h"
#include "ir/ops/binary.h"
#include "ir/ops/unary.h"
#include "quantize/lower/lower.h"

#define SQRT_8_OVER_PI 1.5957691216057308
#define GELU_CUBIC 0.044715
#define FIRST_WITHOUT_FRACTIONS 0x1p23

/* Limits that are no fused activation become nodes of their own. Until a node is quantized that
 * stays open, since its range alone may clamp alike. */
isn_tensor *isn_clamp_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    const isn_clamp *clamp = isn_node_clamp(node);
    const isn_tensor *like = node->outputs[0];
    if (!clamp || self->target != ISONN_FLOAT32)
        return NULL;
    if (node->op != ISN_OP_CLAMP) {
        if (isn_tflite_activation_of(*clamp, like) != ISN_TFLITE_NO_ACTIVATION)
            return NULL;
        isn_tensor *y = isn_again(node, node->attrs, node->inputs, node->input_count);
        if (!y->producer)
            return NULL;
        *isn_node_clamp(y->producer) = (isn_clamp)ISN_NO_CLAMP;
        return isn_clamped(graph, y, clamp->min, clamp->max);
    }
    /* TensorFlow Lite Micro has only RELU and RELU6. */
    const bool is_usual = clamp->min == 0 && (clamp->max == 6 || clamp->max == INFINITY);
    if (!isn_node_keeps_encoding(node) || (is_usual && isn_tflite_check_node(node) == ISONN_OK))
        return NULL;
    isn_tensor *y = node->inputs[0];
    const bool is_float = isn_type_is_float(y->type);
    const isn_int_range range =
        is_float ? (isn_int_range){0} : isn_clamp_quantized(*clamp, like, node->rounding);
    if (is_float ? clamp->min > -INFINITY : range.min > isn_type_min(like->type))
        y = isn_with_scalar(graph, ISN_OP_MAXIMUM, y, is_float ? clamp->min : (double)range.min);
    if (is_float ? clamp->max < INFINITY : range.max < isn_type_max(like->type))
        y = isn_with_scalar(graph, ISN_OP_MINIMUM, y, is_float ? clamp->max : (double)range.max);
    return y;
}

static isn_tensor *affine(isn_graph *graph, isn_tensor *x, double factor, double offset) {
    return isn_with_scalar(graph, ISN_OP_ADD, isn_with_scalar(graph, ISN_OP_MUL, x, factor),
                           offset);
}

static isn_tensor *negated(isn_graph *graph, isn_tensor *x) {
    return isn_with_scalar(graph, ISN_OP_MUL, x, -1);
}

static isn_tensor *squared(isn_graph *graph, isn_tensor *x) {
    return isn_binary(graph, ISN_OP_MUL, x, x);
}

static isn_tensor *with_sign_of(isn_graph *graph, isn_tensor *x, isn_tensor *magnitude) {
    isn_tensor *is_negative = isn_with_scalar(graph, ISN_OP_LESS, x, 0);
    return isn_chosen(graph, is_negative, negated(graph, magnitude), magnitude);
}

/* Abramowitz and Stegun's 7.1.26, which is within 1.5e-7. */
static isn_tensor *error_function(isn_graph *graph, isn_tensor *x) {
    static const double terms[] = {-1.453152027, 1.421413741, -0.284496736, 0.254829592};
    isn_tensor *divisor = affine(graph, isn_unary(graph, ISN_OP_ABS, x), 0.3275911, 1);
    isn_tensor *t = isn_binary(graph, ISN_OP_DIV, isn_scalar_like(graph, x, 1), divisor);
    isn_tensor *sum = isn_with_scalar(graph, ISN_OP_MUL, t, 1.061405429);
    for (size_t i = 0; i < ISN_COUNT_OF(terms); i++)
        sum = isn_binary(graph, ISN_OP_MUL, isn_with_scalar(graph, ISN_OP_ADD, sum, terms[i]), t);
    isn_tensor *bell = isn_unary(graph, ISN_OP_EXP, negated(graph, squared(graph, x)));
    return with_sign_of(graph, x, affine(graph, isn_binary(graph, ISN_OP_MUL, sum, bell), -1, 1));
}

/* Adding 2^23 pushes the fraction out of a float, with ties to even. */
static isn_tensor *rounded(isn_graph *graph, isn_tensor *x) {
    isn_tensor *size = isn_unary(graph, ISN_OP_ABS, x);
    isn_tensor *whole = isn_with_scalar(graph, ISN_OP_ADD, size, FIRST_WITHOUT_FRACTIONS);
    whole =
        with_sign_of(graph, x, isn_with_scalar(graph, ISN_OP_SUB, whole, FIRST_WITHOUT_FRACTIONS));
    isn_tensor *is_small = isn_with_scalar(graph, ISN_OP_LESS, size, FIRST_WITHOUT_FRACTIONS);
    return isn_chosen(graph, is_small, whole, x);
}

/* log(x + sqrt(x^2 + offset)) */
static isn_tensor *area_function(isn_graph *graph, isn_tensor *x, double offset) {
    isn_tensor *square = isn_with_scalar(graph, ISN_OP_ADD, squared(graph, x), offset);
    return isn_unary(graph, ISN_OP_LOG,
                     isn_binary(graph, ISN_OP_ADD, x, isn_unary(graph, ISN_OP_SQRT, square)));
}

static isn_tensor *compose_trigonometry(isn_graph *graph, isn_op op, isn_tensor *x) {
    if (op == ISN_OP_ATAN)
        return isn_binary(graph, ISN_OP_ATAN2, x, affine(graph, isn_clamped(graph, x, 0, 1), 0, 1));
    if (op == ISN_OP_ASINH)
        return with_sign_of(graph, x, area_function(graph, isn_unary(graph, ISN_OP_ABS, x), 1));
    if (op == ISN_OP_ACOSH)
        return area_function(graph, x, -1);
    if (op == ISN_OP_ASIN || op == ISN_OP_ACOS) {
        isn_tensor *side = isn_unary(graph, ISN_OP_SQRT, affine(graph, squared(graph, x), -1, 1));
        return op == ISN_OP_ASIN ? isn_binary(graph, ISN_OP_ATAN2, x, side)
                                 : isn_binary(graph, ISN_OP_ATAN2, side, x);
    }
    if (op == ISN_OP_TAN) {
        isn_tensor *sine = isn_unary(graph, ISN_OP_SIN, x);
        return isn_binary(graph, ISN_OP_DIV, sine, isn_unary(graph, ISN_OP_COS, x));
    }
    isn_tensor *twice;
    if (op == ISN_OP_ATANH) {
        isn_tensor *above = isn_with_scalar(graph, ISN_OP_ADD, x, 1);
        twice = isn_binary(graph, ISN_OP_DIV, above, affine(graph, x, -1, 1));
        twice = isn_unary(graph, ISN_OP_LOG, twice);
    } else {
        isn_tensor *rising = isn_unary(graph, ISN_OP_EXP, x);
        twice = isn_binary(graph, op == ISN_OP_SINH ? ISN_OP_SUB : ISN_OP_ADD, rising,
                           isn_unary(graph, ISN_OP_EXP, negated(graph, x)));
    }
    return isn_with_scalar(graph, ISN_OP_MUL, twice, 0.5);
}

/* max(x, 0) + slope * below, where `below` is made from min(x, 0). */
static isn_tensor *rectified(isn_graph *graph, isn_tensor *x, isn_tensor *slope, bool is_curved) {
    isn_tensor *below = isn_clamped(graph, x, -INFINITY, 0);
    if (is_curved)
        below = isn_with_scalar(graph, ISN_OP_SUB, isn_unary(graph, ISN_OP_EXP, below), 1);
    below = isn_binary(graph, ISN_OP_MUL, below, slope);
    return isn_binary(graph, ISN_OP_ADD, isn_clamped(graph, x, 0, INFINITY), below);
}

/* x times a gate, for the activations that have no int16 kernel. GELU takes its tanh form, which is
 * within 5e-4; beyond 4 its gate is open or shut. */
static isn_tensor *gated(isn_graph *graph, isn_op op, isn_tensor *x) {
    if (op == ISN_OP_HARD_SWISH) {
        isn_tensor *gate = isn_emit(graph, ISN_OP_ADD, &(isn_arithmetic_attrs){{0, 6}},
                                    ISN_TENSORS(x, isn_scalar_like(graph, x, 3)), NULL);
        return isn_with_scalar(graph, ISN_OP_MUL, isn_binary(graph, ISN_OP_MUL, x, gate), 1.0 / 6);
    }
    isn_tensor *near = isn_clamped(graph, x, -4, 4);
    isn_tensor *slope =
        affine(graph, squared(graph, near), SQRT_8_OVER_PI * GELU_CUBIC, SQRT_8_OVER_PI);
    isn_tensor *gate =
        isn_unary(graph, ISN_OP_LOGISTIC, isn_binary(graph, ISN_OP_MUL, near, slope));
    return isn_binary(graph, ISN_OP_MUL, x, gate);
}

isn_tensor *isn_curve_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    isn_tensor *x = node->inputs[0];
    const isn_op op = node->op;
    if (x->type != ISONN_FLOAT32)
        return NULL;
    if (self->target != ISONN_FLOAT32 && op == ISN_OP_RSQRT)
        isn_add_marks(self, node->id, node->id + 1, ISN_MARK_16_BITS);
    if (self->target != ISONN_FLOAT32 && (op == ISN_OP_SQUARE || op == ISN_OP_NEG))
        return op == ISN_OP_NEG ? negated(graph, x) : squared(graph, x);
    if (self->target == ISONN_INT16 &&
        (op == ISN_OP_HARD_SWISH || op == ISN_OP_GELU || op == ISN_OP_GELU_TANH))
        return gated(graph, op, x);
    if (op == ISN_OP_ELU && self->target != ISONN_INT8) {
        const float alpha = ((const isn_alpha_attrs *)node->attrs)->alpha;
        return rectified(graph, x, isn_scalar_like(graph, x, alpha), true);
    }
    /* In int8 the rest become tables, and in int16 they come here again as floats. */
    if (self->target != ISONN_FLOAT32)
        return NULL;
    if (op == ISN_OP_CEIL)
        return negated(graph, isn_unary(graph, ISN_OP_FLOOR, negated(graph, x)));
    if (op == ISN_OP_SOFTPLUS) {
        isn_tensor *tail =
            isn_unary(graph, ISN_OP_EXP, negated(graph, isn_unary(graph, ISN_OP_ABS, x)));
        tail = isn_unary(graph, ISN_OP_LOG, isn_with_scalar(graph, ISN_OP_ADD, tail, 1));
        return isn_binary(graph, ISN_OP_ADD, isn_clamped(graph, x, 0, INFINITY), tail);
    }
    if (op >= ISN_OP_TAN && op <= ISN_OP_ATANH && op != ISN_OP_TANH)
        return compose_trigonometry(graph, op, x);
    return op == ISN_OP_ERF     ? error_function(graph, x)
           : op == ISN_OP_ROUND ? rounded(graph, x)
                                : NULL;
}

static isn_tensor *lower_power(isn_graph *graph, isn_tensor *x, double exponent) {
    if (exponent == 2 || exponent == 3)
        return exponent == 2 ? squared(graph, x)
                             : isn_binary(graph, ISN_OP_MUL, squared(graph, x), x);
    return fabs(exponent) == 0.5 ? isn_unary(graph, exponent < 0 ? ISN_OP_RSQRT : ISN_OP_SQRT, x)
                                 : NULL;
}

/* These builtins take no int64, and shapes and indices fit an int32. */
static bool wants_int32(const isn_node *node) {
    return node->inputs[0]->type == ISONN_INT64 &&
           (node->op == ISN_OP_DIV || node->op == ISN_OP_FLOOR_DIV);
}

isn_tensor *isn_arithmetic_rule(isn_lowering *self, isn_node *node) {
    isn_graph *graph = self->graph;
    isn_tensor *a = node->inputs[0], *b = isn_node_input(node, 1);
    if (b && wants_int32(node)) {
        isn_error_set("divides int64, which TensorFlow Lite does only as int32");
        isn_add_finding(self->inexact, node);
        a = isn_emit_cast(graph, a, ISONN_INT32);
        b = isn_emit_cast(graph, b, ISONN_INT32);
        return isn_emit_cast(graph, isn_emit(graph, node->op, node->attrs, ISN_TENSORS(a, b), NULL),
                             ISONN_INT64);
    }
    if (!b || a->type != ISONN_FLOAT32)
        return NULL;
    if (node->op == ISN_OP_POW && b->type != a->type)
        return isn_binary(graph, ISN_OP_POW, a, isn_emit_cast(graph, b, a->type));
    double exponent;
    if (node->op == ISN_OP_POW && isn_scalar_value(b, &exponent) && b->shape.rank <= a->shape.rank)
        return lower_power(graph, a, exponent);
    if (node->op == ISN_OP_PRELU && (self->target == ISONN_INT16 || a->shape.rank > 4))
        return rectified(graph, a, b, false);
    if (self->target == ISONN_FLOAT32)
        return NULL;
    if (node->op == ISN_OP_SQUARED_DIFFERENCE)
        return squared(graph, isn_binary(graph, ISN_OP_SUB, a, b));
    if (node->op != ISN_OP_DIV || !b->data)
        return NULL;
    isn_tensor *inverse = isn_binary(graph, ISN_OP_DIV, isn_scalar_like(graph, b, 1), b);
    return isn_emit(graph, ISN_OP_MUL, node->attrs, ISN_TENSORS(a, inverse), NULL);
}
