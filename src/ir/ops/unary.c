#include "ir/ops/unary.h"

#include "base/error.h"
#include "ir/ops/groups.h"
#include "ir/ops/operands.h"

#define GELU_CUBIC_WEIGHT 0.044715

static double alpha_of(const isn_node *node) {
    return ((const isn_alpha_attrs *)node->attrs)->alpha;
}

static double clamp(double x, double min, double max) {
    return x < min ? min : x > max ? max : x;
}

/* x times a gate that closes toward -infinity, where the product itself would be NaN. */
static double gated(double x, double gate) {
    return gate == 0 ? -0.0 : x * gate;
}

static double gelu_tanh(double x) {
    const double inner = M_2_SQRTPI * M_SQRT1_2 * (x + GELU_CUBIC_WEIGHT * x * x * x);
    return gated(x, (1 + tanh(inner)) / 2);
}

double isn_unary_real(const isn_node *node, double x) {
    switch (node->op) {
    case ISN_OP_ABS: return fabs(x);
    case ISN_OP_NEG: return -x;
    case ISN_OP_SIGN: return x > 0 ? 1 : x < 0 ? -1 : x;
    case ISN_OP_FLOOR: return floor(x);
    case ISN_OP_CEIL: return ceil(x);
    case ISN_OP_ROUND: return rint(x);
    case ISN_OP_SQUARE: return x * x;
    case ISN_OP_SQRT: return sqrt(x);
    case ISN_OP_RSQRT: return 1 / sqrt(x);
    case ISN_OP_EXP: return exp(x);
    case ISN_OP_LOG: return log(x);
    case ISN_OP_SIN: return sin(x);
    case ISN_OP_COS: return cos(x);
    case ISN_OP_TAN: return tan(x);
    case ISN_OP_ASIN: return asin(x);
    case ISN_OP_ACOS: return acos(x);
    case ISN_OP_ATAN: return atan(x);
    case ISN_OP_SINH: return sinh(x);
    case ISN_OP_COSH: return cosh(x);
    case ISN_OP_TANH: return tanh(x);
    case ISN_OP_ASINH: return asinh(x);
    case ISN_OP_ACOSH: return acosh(x);
    case ISN_OP_ATANH: return atanh(x);
    case ISN_OP_ERF: return erf(x);
    case ISN_OP_LOGISTIC: return 1 / (1 + exp(-x));
    case ISN_OP_LEAKY_RELU: return x < 0 ? alpha_of(node) * x : x;
    case ISN_OP_ELU: return x < 0 ? alpha_of(node) * expm1(x) : x;
    case ISN_OP_GELU: return gated(x, erfc(-x * M_SQRT1_2) / 2);
    case ISN_OP_GELU_TANH: return gelu_tanh(x);
    case ISN_OP_HARD_SWISH: return gated(x, clamp(x + 3, 0, 6) / 6);
    case ISN_OP_SOFTPLUS: return fmax(x, 0) + log1p(exp(-fabs(x)));
    default: {
        const isn_clamp limits = ((const isn_clamp_attrs *)node->attrs)->clamp;
        return clamp(x, limits.min, limits.max);
    }
    }
}

static isonn_status infer_from(isn_node *node, unsigned kinds) {
    const isn_tensor *x = node->inputs[0];
    isn_tensor *y = node->outputs[0];
    y->shape = x->shape;
    if (!(kinds & ISN_QUANTIZED) || (!isn_tensor_is_quantized(x) && !isn_tensor_is_quantized(y))) {
        ISN_TRY(isn_require_kind(x, "the input", kinds));
        return isn_require_same_type(y, "the output", x, "the input");
    }
    ISN_TRY(isn_require_narrow_integers(x, "the input"));
    ISN_TRY(isn_require_narrow_integers(y, "the output"));
    ISN_REQUIRE_SUPPORTED(isn_type_is_8bit(x->type) ? isn_type_is_8bit(y->type)
                                                    : x->type == ISONN_INT16 && y->type == x->type,
                          "quantized %s cannot give %s", isn_type_name(x->type),
                          isn_type_name(y->type));
    return ISONN_OK;
}

static isonn_status infer_real(isn_node *node) {
    return infer_from(node, ISN_FLOATS | ISN_QUANTIZED);
}

static isonn_status infer_number(isn_node *node) {
    return infer_from(node, ISN_NUMBERS);
}

static isonn_status infer_not(isn_node *node) {
    return infer_from(node, ISN_INTEGERS | ISN_BOOLS);
}

static isonn_status infer_clamp(isn_node *node) {
    ISN_TRY(isn_clamp_check(((const isn_clamp_attrs *)node->attrs)->clamp));
    return infer_number(node);
}

static isonn_status infer_with_alpha(isn_node *node) {
    ISN_REQUIRE_VALID(isfinite(alpha_of(node)), "alpha is %g", alpha_of(node));
    return infer_real(node);
}

static isonn_status infer_lookup(isn_node *node) {
    const isn_tensor *x = node->inputs[0], *table = node->inputs[1];
    const bool interpolates = x->type == ISONN_INT16;
    ISN_REQUIRE_SUPPORTED(interpolates || isn_type_is_8bit(x->type), "the input cannot be %s",
                          isn_type_name(x->type));
    ISN_REQUIRE_SUPPORTED(
        interpolates ? table->type == ISONN_INT16 : isn_type_bits(table->type) >= 8,
        "the table for %s cannot be %s", isn_type_name(x->type), isn_type_name(table->type));
    const isn_shape expected =
        ISN_SHAPE(interpolates ? ISN_INTERPOLATED_KNOTS : ISN_BYTE_TABLE_SIZE);
    ISN_REQUIRE_VALID(isn_shape_compatible(&table->shape, &expected),
                      "the table for %s has shape %s, not %s", isn_type_name(x->type),
                      isn_shape_text(&table->shape).text, isn_shape_text(&expected).text);
    node->outputs[0]->shape = x->shape;
    return isn_require_same_type(node->outputs[0], "the output", table, "the table");
}

static void default_to_table_type(isn_node *node) {
    isn_tensor *y = node->outputs[0];
    if (y->type == ISONN_TYPE_NONE) {
        y->type = node->inputs[1]->type;
        y->quant = node->inputs[1]->quant;
    }
}

static const isn_attr_layout clamp_attrs = {
    sizeof(isn_clamp_attrs), &(const isn_clamp_attrs){ISN_NO_CLAMP},
    (const isn_attr_field[]){ISN_CLAMP_FIELD(isn_clamp_attrs), {0}}};

static const isn_attr_field alpha_fields[] = {ISN_FLOAT_FIELD(isn_alpha_attrs, alpha), {0}};
static const isn_attr_layout leaky_relu_attrs = {sizeof(isn_alpha_attrs),
                                                 &(const isn_alpha_attrs){0.01F}, alpha_fields};
static const isn_attr_layout elu_attrs = {sizeof(isn_alpha_attrs), &(const isn_alpha_attrs){1},
                                          alpha_fields};

#define UNARY(op, name, attrs, infer)                                                              \
    { op, name, 1, 1, 1, 1, attrs, infer, ISN_OP_IS_ELEMENTWISE }

const isn_op_def isn_unary_ops[] = {
    UNARY(ISN_OP_ABS, "ABS", NULL, infer_number),
    UNARY(ISN_OP_NEG, "NEG", NULL, infer_number),
    UNARY(ISN_OP_SIGN, "SIGN", NULL, infer_number),
    UNARY(ISN_OP_FLOOR, "FLOOR", NULL, infer_number),
    UNARY(ISN_OP_CEIL, "CEIL", NULL, infer_number),
    UNARY(ISN_OP_ROUND, "ROUND", NULL, infer_number),
    UNARY(ISN_OP_SQUARE, "SQUARE", NULL, infer_number),
    UNARY(ISN_OP_SQRT, "SQRT", NULL, infer_real),
    UNARY(ISN_OP_RSQRT, "RSQRT", NULL, infer_real),
    UNARY(ISN_OP_EXP, "EXP", NULL, infer_real),
    UNARY(ISN_OP_LOG, "LOG", NULL, infer_real),
    UNARY(ISN_OP_SIN, "SIN", NULL, infer_real),
    UNARY(ISN_OP_COS, "COS", NULL, infer_real),
    UNARY(ISN_OP_TAN, "TAN", NULL, infer_real),
    UNARY(ISN_OP_ASIN, "ASIN", NULL, infer_real),
    UNARY(ISN_OP_ACOS, "ACOS", NULL, infer_real),
    UNARY(ISN_OP_ATAN, "ATAN", NULL, infer_real),
    UNARY(ISN_OP_SINH, "SINH", NULL, infer_real),
    UNARY(ISN_OP_COSH, "COSH", NULL, infer_real),
    UNARY(ISN_OP_TANH, "TANH", NULL, infer_real),
    UNARY(ISN_OP_ASINH, "ASINH", NULL, infer_real),
    UNARY(ISN_OP_ACOSH, "ACOSH", NULL, infer_real),
    UNARY(ISN_OP_ATANH, "ATANH", NULL, infer_real),
    UNARY(ISN_OP_ERF, "ERF", NULL, infer_real),
    UNARY(ISN_OP_LOGISTIC, "LOGISTIC", NULL, infer_real),
    UNARY(ISN_OP_GELU, "GELU", NULL, infer_real),
    UNARY(ISN_OP_GELU_TANH, "GELU_TANH", NULL, infer_real),
    UNARY(ISN_OP_HARD_SWISH, "HARD_SWISH", NULL, infer_real),
    UNARY(ISN_OP_SOFTPLUS, "SOFTPLUS", NULL, infer_real),
    UNARY(ISN_OP_CLAMP, "CLAMP", &clamp_attrs, infer_clamp),
    UNARY(ISN_OP_LEAKY_RELU, "LEAKY_RELU", &leaky_relu_attrs, infer_with_alpha),
    UNARY(ISN_OP_ELU, "ELU", &elu_attrs, infer_with_alpha),
    UNARY(ISN_OP_NOT, "NOT", NULL, infer_not),
    {ISN_OP_LOOKUP, "LOOKUP", 2, 2, 1, 1, NULL, infer_lookup, 0, 0, default_to_table_type},
    {0},
};
