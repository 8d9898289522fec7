#include "ir/ops/binary.h"

#include "base/error.h"
#include "ir/ops/groups.h"
#include "ir/ops/operands.h"

/* The room that each operator makes below its inputs before it rescales them. */
#define ADD_SHIFT_8BIT 20
#define ADD_SHIFT_16BIT 15
#define SQUARED_DIFFERENCE_SHIFT 7
#define COMPARISON_SHIFT 8

static const isn_attr_layout arithmetic_attrs = {
    sizeof(isn_arithmetic_attrs), &(const isn_arithmetic_attrs){ISN_NO_CLAMP},
    (const isn_attr_field[]){ISN_CLAMP_FIELD(isn_arithmetic_attrs),
                             ISN_INT_FIELD(isn_arithmetic_attrs, round_inputs),
                             {0}}};

bool isn_op_is_comparison(isn_op op) {
    return op >= ISN_OP_EQUAL && op <= ISN_OP_GREATER_EQUAL;
}

/* a is operand 0 and b operand 1, whether or not a condition comes first. */
static const isn_tensor *operand(const isn_node *node, size_t index) {
    return node->inputs[node->input_count - 2 + index];
}

bool isn_binary_is_quantized(const isn_node *node) {
    return isn_tensor_is_quantized(operand(node, 0)) || isn_tensor_is_quantized(operand(node, 1)) ||
           isn_tensor_is_quantized(node->outputs[0]);
}

isn_clamp isn_binary_clamp_of(const isn_node *node) {
    if (node->def->attrs != &arithmetic_attrs)
        return (isn_clamp)ISN_NO_CLAMP;
    return ((const isn_arithmetic_attrs *)node->attrs)->clamp;
}

static isn_add_rescales make_add_rescales(const isn_node *node, int left_shift, double common_scale,
                                          double output_factor) {
    return (isn_add_rescales){
        left_shift,
        isn_rescale_make(isn_tensor_scale(operand(node, 0), 0) / common_scale, node->rounding),
        isn_rescale_make(isn_tensor_scale(operand(node, 1), 0) / common_scale, node->rounding),
        isn_rescale_make(output_factor, node->rounding)};
}

isn_add_rescales isn_add_rescales_of(const isn_node *node) {
    const isn_tensor *a = operand(node, 0), *b = operand(node, 1);
    const double output_scale = isn_tensor_scale(node->outputs[0], 0);
    const double common = 2.0 * fmaxf(isn_tensor_scale(a, 0), isn_tensor_scale(b, 0));
    if (isn_op_is_comparison(node->op))
        return make_add_rescales(node, COMPARISON_SHIFT, 1, 1);
    if (node->op == ISN_OP_SQUARED_DIFFERENCE)
        return make_add_rescales(node, SQUARED_DIFFERENCE_SHIFT, common,
                                 common * common /
                                     ldexp(output_scale, 2 * SQUARED_DIFFERENCE_SHIFT));
    const bool is_8bit = isn_type_is_8bit(a->type) && isn_type_is_8bit(b->type);
    const int shift = is_8bit ? ADD_SHIFT_8BIT : ADD_SHIFT_16BIT;
    if (((const isn_arithmetic_attrs *)node->attrs)->round_inputs)
        return make_add_rescales(node, shift, ldexp(output_scale, shift), 1);
    return make_add_rescales(node, shift, common, common / ldexp(output_scale, shift));
}

isn_rescale isn_mul_rescale_of(const isn_node *node) {
    const float product =
        isn_tensor_scale(operand(node, 0), 0) * isn_tensor_scale(operand(node, 1), 0);
    return isn_rescale_make(product / isn_tensor_scale(node->outputs[0], 0), node->rounding);
}

isn_rescale isn_prelu_rescale_of(const isn_node *node) {
    return isn_rescale_make(isn_tensor_scale(operand(node, 0), 0) /
                                isn_tensor_scale(node->outputs[0], 0),
                            node->rounding);
}

isn_rescale isn_div_rescale_of(const isn_node *node) {
    const float divisor =
        isn_tensor_scale(operand(node, 1), 0) * isn_tensor_scale(node->outputs[0], 0);
    return isn_rescale_make(isn_tensor_scale(operand(node, 0), 0) / divisor, node->rounding);
}

static isonn_status check_types(const isn_node *node, unsigned kinds) {
    const isn_tensor *a = operand(node, 0), *b = operand(node, 1), *y = node->outputs[0];
    const bool compares = isn_op_is_comparison(node->op);
    if (compares)
        ISN_TRY(isn_require_kind(y, "the output", ISN_BOOLS));
    if (kinds & ISN_QUANTIZED && isn_binary_is_quantized(node)) {
        ISN_TRY(isn_require_narrow_integers(a, "the first operand"));
        ISN_TRY(isn_require_narrow_integers(b, "the second operand"));
        return compares ? ISONN_OK : isn_require_narrow_integers(y, "the output");
    }
    ISN_TRY(isn_require_kind(a, "the first operand", kinds));
    ISN_TRY(isn_require_kind(b, "the second operand", kinds));
    if (node->op != ISN_OP_POW)
        ISN_TRY(isn_require_same_type(b, "the second operand", a, "the first"));
    if (compares)
        return ISONN_OK;
    ISN_TRY(isn_require_same_type(y, "the output", a, "the first operand"));
    return isn_require_kind(y, "the output", kinds);
}

static isonn_status infer_from(isn_node *node, unsigned kinds) {
    ISN_TRY(check_types(node, kinds));
    isn_shape shape = node->inputs[0]->shape;
    for (size_t i = 1; i < node->input_count; i++)
        ISN_TRY(isn_shape_broadcast(&shape, &node->inputs[i]->shape, &shape));
    node->outputs[0]->shape = shape;
    return ISONN_OK;
}

static isonn_status infer_arithmetic(isn_node *node) {
    const isn_clamp clamp = isn_binary_clamp_of(node);
    ISN_TRY(isn_clamp_check(clamp));
    const bool may_be_complex = node->op != ISN_OP_DIV && isn_clamp_is_none(clamp);
    return infer_from(node, may_be_complex ? ISN_NUMBERS | ISN_COMPLEX : ISN_NUMBERS);
}

static isonn_status infer_number(isn_node *node) {
    return infer_from(node, ISN_NUMBERS);
}

static isonn_status infer_ordered(isn_node *node) {
    return infer_from(node, ISN_NUMBERS | ISN_BOOLS);
}

static isonn_status infer_float(isn_node *node) {
    return infer_from(node, ISN_FLOATS);
}

static isonn_status infer_logical(isn_node *node) {
    return infer_from(node, ISN_INTEGERS | ISN_BOOLS);
}

static isonn_status infer_shift(isn_node *node) {
    return infer_from(node, ISN_INTEGERS);
}

static isonn_status infer_select(isn_node *node) {
    ISN_TRY(isn_require_kind(node->inputs[0], "the condition", ISN_BOOLS));
    return infer_from(node, ISN_NUMBERS | ISN_BOOLS | ISN_COMPLEX);
}

static void default_to_bool(isn_node *node) {
    isn_default_output_type(node, 0, ISONN_BOOL);
}

static void default_to_choice(isn_node *node) {
    isn_tensor *y = node->outputs[0];
    if (y->type == ISONN_TYPE_NONE) {
        y->type = operand(node, 0)->type;
        y->quant = operand(node, 0)->quant;
    }
}

#define BINARY(op, name, attrs, infer)                                                             \
    { op, name, 2, 2, 1, 1, attrs, infer, ISN_OP_IS_ELEMENTWISE }
#define COMPARISON(op, name)                                                                       \
    { op, name, 2, 2, 1, 1, NULL, infer_ordered, ISN_OP_IS_ELEMENTWISE, 0, default_to_bool }

const isn_op_def isn_binary_ops[] = {
    BINARY(ISN_OP_ADD, "ADD", &arithmetic_attrs, infer_arithmetic),
    BINARY(ISN_OP_SUB, "SUB", &arithmetic_attrs, infer_arithmetic),
    BINARY(ISN_OP_MUL, "MUL", &arithmetic_attrs, infer_arithmetic),
    BINARY(ISN_OP_DIV, "DIV", &arithmetic_attrs, infer_arithmetic),
    BINARY(ISN_OP_MOD, "MOD", NULL, infer_number),
    BINARY(ISN_OP_FLOOR_DIV, "FLOOR_DIV", NULL, infer_number),
    BINARY(ISN_OP_FLOOR_MOD, "FLOOR_MOD", NULL, infer_number),
    BINARY(ISN_OP_POW, "POW", NULL, infer_number),
    BINARY(ISN_OP_SQUARED_DIFFERENCE, "SQUARED_DIFFERENCE", NULL, infer_number),
    BINARY(ISN_OP_PRELU, "PRELU", NULL, infer_number),
    BINARY(ISN_OP_MINIMUM, "MINIMUM", NULL, infer_ordered),
    BINARY(ISN_OP_MAXIMUM, "MAXIMUM", NULL, infer_ordered),
    BINARY(ISN_OP_ATAN2, "ATAN2", NULL, infer_float),
    BINARY(ISN_OP_AND, "AND", NULL, infer_logical),
    BINARY(ISN_OP_OR, "OR", NULL, infer_logical),
    BINARY(ISN_OP_XOR, "XOR", NULL, infer_logical),
    BINARY(ISN_OP_SHIFT_LEFT, "SHIFT_LEFT", NULL, infer_shift),
    BINARY(ISN_OP_SHIFT_RIGHT, "SHIFT_RIGHT", NULL, infer_shift),
    COMPARISON(ISN_OP_EQUAL, "EQUAL"),
    COMPARISON(ISN_OP_NOT_EQUAL, "NOT_EQUAL"),
    COMPARISON(ISN_OP_LESS, "LESS"),
    COMPARISON(ISN_OP_LESS_EQUAL, "LESS_EQUAL"),
    COMPARISON(ISN_OP_GREATER, "GREATER"),
    COMPARISON(ISN_OP_GREATER_EQUAL, "GREATER_EQUAL"),
    {ISN_OP_SELECT, "SELECT", 3, 3, 1, 1, NULL, infer_select, ISN_OP_IS_ELEMENTWISE, 0,
     default_to_choice},
    {0},
};
