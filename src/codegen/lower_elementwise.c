#include "codegen/lower.h"
#include "codegen/tabulate.h"
#include "ir/ops/binary.h"
#include "ir/ops/unary.h"

#include <stdio.h>

#define REAL_COST 40
#define INTEGER_COST 120
#define QUICK_COST 40
#define SELECT_COST 20
#define MOST_QUICK_EXPONENT 14 /* an int16 can be shifted left so far */

/* What does an operator: the endings of the names of its functions in kernels/micro. */
typedef struct functions {
    isn_op op;
    const char *real, *plain, *quantized;
    bool needs_libm;
    const char *outcomes;
} functions;

static const functions all_functions[] = {
    {ISN_OP_ABS, "abs", "abs"},
    {ISN_OP_NEG, "neg", "neg"},
    {ISN_OP_SIGN, "sign"},
    {ISN_OP_SQUARE, "square"},
    {ISN_OP_CLAMP, "same"},
    {ISN_OP_LEAKY_RELU, "prelu"},
    {ISN_OP_HARD_SWISH, "hard_swish"},
    {ISN_OP_FLOOR, "floor", "same", .needs_libm = true},
    {ISN_OP_CEIL, "ceil", "same", .needs_libm = true},
    {ISN_OP_ROUND, "round", "same", .needs_libm = true},
    {ISN_OP_SQRT, "sqrt", .needs_libm = true},
    {ISN_OP_RSQRT, "rsqrt", .needs_libm = true},
    {ISN_OP_EXP, "exp", .needs_libm = true},
    {ISN_OP_LOG, "log", .needs_libm = true},
    {ISN_OP_SIN, "sin", .needs_libm = true},
    {ISN_OP_COS, "cos", .needs_libm = true},
    {ISN_OP_TANH, "tanh", .needs_libm = true},
    {ISN_OP_ERF, "erf", .needs_libm = true},
    {ISN_OP_LOGISTIC, "logistic", .needs_libm = true},
    {ISN_OP_ELU, "elu", .needs_libm = true},
    {ISN_OP_GELU, "gelu", .needs_libm = true},
    {ISN_OP_GELU_TANH, "gelu_tanh", .needs_libm = true},
    {ISN_OP_SOFTPLUS, "softplus", .needs_libm = true},
    {ISN_OP_ADD, "add", "add", "add"},
    {ISN_OP_SUB, "sub", "add", "add"},
    {ISN_OP_MUL, "mul", "mul", "mul"},
    {ISN_OP_DIV, "div", "div", "div"},
    {ISN_OP_MOD, "mod", "mod", .needs_libm = true},
    {ISN_OP_FLOOR_DIV, "floor_div", "floor_div", .needs_libm = true},
    {ISN_OP_FLOOR_MOD, "floor_mod", "floor_mod", .needs_libm = true},
    {ISN_OP_POW, "pow", .needs_libm = true},
    {ISN_OP_ATAN2, "atan2", .needs_libm = true},
    {ISN_OP_MINIMUM, "minimum", "choose", "choose", .outcomes = "ISN_BELOW"},
    {ISN_OP_MAXIMUM, "maximum", "choose", "choose", .outcomes = "ISN_ABOVE"},
    {ISN_OP_SQUARED_DIFFERENCE, "squared_difference", NULL, "squared_difference"},
    {ISN_OP_PRELU, "prelu", NULL, "prelu"},
    {ISN_OP_AND, NULL, "and"},
    {ISN_OP_OR, NULL, "or"},
    {ISN_OP_XOR, NULL, "xor"},
    {ISN_OP_EQUAL, "equal", "compare", "compare", .outcomes = "ISN_SAME"},
    {ISN_OP_NOT_EQUAL, "not_equal", "compare", "compare", .outcomes = "ISN_BELOW | ISN_ABOVE"},
    {ISN_OP_LESS, "less", "compare", "compare", .outcomes = "ISN_BELOW"},
    {ISN_OP_LESS_EQUAL, "less_equal", "compare", "compare", .outcomes = "ISN_BELOW | ISN_SAME"},
    {ISN_OP_GREATER, "greater", "compare", "compare", .outcomes = "ISN_ABOVE"},
    {ISN_OP_GREATER_EQUAL, "greater_equal", "compare", "compare",
     .outcomes = "ISN_ABOVE | ISN_SAME"},
};

static functions functions_of(isn_op op) {
    for (size_t i = 0; i < ISN_COUNT_OF(all_functions); i++)
        if (all_functions[i].op == op)
            return all_functions[i];
    return (functions){op};
}

static isonn_status refuse(const isn_node *node) {
    return ISN_NO_KERNEL("does %s from %s to %s", node->def->name,
                         isn_type_name(node->inputs[0]->type),
                         isn_type_name(node->outputs[0]->type));
}

/* Refuses what the kernels could not read exactly. */
static isonn_status check_operands(const isn_node *node, size_t count) {
    for (size_t i = 0; i <= count; i++) {
        const isn_tensor *tensor = i < count ? node->inputs[i] : node->outputs[0];
        if (tensor->quant.count > 1)
            return ISN_NO_KERNEL("does %s with a scale for each channel", node->def->name);
        if (!isn_element_name(tensor->type) || (i < count && tensor->type == ISONN_INT64))
            return refuse(node);
    }
    return ISONN_OK;
}

/* ---- Through float32 ---- */

static void set_real_input(isn_unit *unit, const char *name, const isn_tensor *x, bool is_scaled) {
    isn_set_text(unit, name, "{%s, %d, %s}", isn_element_name(x->type),
                 is_scaled ? (int)isn_tensor_zero_point(x, 0) : 0,
                 isn_float_token(is_scaled ? isn_tensor_scale(x, 0) : 1).text);
}

static void begin_real(isn_unit *unit, const char *function, bool needs_libm, isn_clamp clamp,
                       const isn_tensor *y) {
    isn_begin_layer(unit, needs_libm ? "functions" : "mixed", "isn_each", "isn_mixed_params");
    isn_set_text(unit, "function", "isn_real_%s", function);
    if (y->type == ISONN_FLOAT32) {
        isn_set_storage(unit, "y", y, NULL);
        isn_set_real(unit, "min", clamp.min);
        isn_set_real(unit, "max", clamp.max);
        return;
    }
    const isn_int_range range = isn_clamp_quantized(clamp, y, unit->node->rounding);
    isn_set_storage(unit, "y", y, &range);
    isn_set_real(unit, "y_scale", unit->node->op == ISN_OP_CAST ? 0 : isn_tensor_scale(y, 0));
    isn_set_text(unit, "rule", "%s", isn_rule_name(unit->node->rounding));
}

void isn_add_real_binary(isn_unit *unit, isn_micro_walk walk, const char *function) {
    const isn_tensor *y = unit->node->outputs[0];
    begin_real(unit, function, false, (isn_clamp)ISN_NO_CLAMP, y);
    set_real_input(unit, "a", y, false);
    set_real_input(unit, "b", y, false);
    isn_add_walk(unit, walk, "isn_real_line", REAL_COST);
}

/* The line of kernels/micro/mixed.h that runs the node. */
static const char *real_line(const isn_node *node, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (node->inputs[i]->type != ISONN_FLOAT32)
            return "isn_mixed_line";
    const isonn_type type = node->outputs[0]->type;
    if (type != ISONN_FLOAT32)
        return node->op == ISN_OP_QUANTIZE && isn_type_is_8bit(type) ? "isn_quantize_line"
                                                                     : "isn_mixed_line";
    return node->op == ISN_OP_ADD   ? "isn_real_add_line"
           : node->op == ISN_OP_MUL ? "isn_real_mul_line"
                                    : "isn_real_line";
}

static void end_real(isn_unit *unit, size_t count) {
    const isn_node *node = unit->node;
    isn_set(unit, "is_unary", count == 1);
    for (size_t i = 0; i < count; i++)
        set_real_input(unit, i ? "b" : "a", node->inputs[i], node->op != ISN_OP_CAST);
    isn_add_walk(unit, isn_walk_of_node(unit, count), real_line(node, count), REAL_COST);
}

static isonn_status add_real(isn_unit *unit, size_t count, isn_clamp clamp) {
    const isn_node *node = unit->node;
    const functions found = functions_of(node->op);
    /* Another libm would give other integers. */
    if (!found.real || (found.needs_libm && node->outputs[0]->type != ISONN_FLOAT32))
        return refuse(node);
    begin_real(unit, found.real, found.needs_libm, clamp, node->outputs[0]);
    if (node->op == ISN_OP_LEAKY_RELU || node->op == ISN_OP_ELU)
        isn_set_real(unit, "constant", ((const isn_alpha_attrs *)node->attrs)->alpha);
    end_real(unit, count);
    return ISONN_OK;
}

/* ---- In integers ---- */

/* Whether a node has the types and rounding of a line in kernels/micro/quick_lines.h. */
static bool is_narrow(const isn_node *node, size_t count) {
    for (size_t i = 0; i <= count; i++) {
        const isn_tensor *tensor = i < count ? node->inputs[i] : node->outputs[0];
        if (!isn_tensor_is_quantized(tensor) ||
            (!isn_type_is_8bit(tensor->type) &&
             (tensor->type != ISONN_INT16 || isn_tensor_zero_point(tensor, 0) != 0)))
            return false;
    }
    return node->rounding == ISONN_ROUND_DOUBLE;
}

/* Each returns the kind of quick line that runs the node, or NULL. */
static const char *quick_binary(const isn_node *node) {
    const isonn_type type = node->outputs[0]->type;
    if (!is_narrow(node, 2) || node->inputs[0]->type != type || node->inputs[1]->type != type)
        return NULL;
    if (node->op == ISN_OP_MUL)
        return isn_mul_rescale_of(node).exponent <= 0 ? "mul" : NULL;
    if (node->op != ISN_OP_ADD && node->op != ISN_OP_SUB)
        return NULL;
    const isn_add_rescales rescales = isn_add_rescales_of(node);
    return rescales.a.exponent <= 0 && rescales.b.exponent <= 0 && rescales.y.exponent <= 0 ? "add"
                                                                                            : NULL;
}

static const char *quick_bend(const isn_node *node, int32_t exponent) {
    const isonn_type from = node->inputs[0]->type, to = node->outputs[0]->type;
    const bool has_line =
        from != ISONN_UINT8 && to != ISONN_UINT8 && (from == ISONN_INT16 || to == ISONN_INT16);
    return is_narrow(node, 1) && has_line && exponent <= MOST_QUICK_EXPONENT ? "bend" : NULL;
}

/* With `counts_steps`, the function takes and gives steps from the zero points. */
static void begin_integer(isn_unit *unit, const char *source, const char *family, const char *name,
                          size_t count, bool counts_steps, const isn_int_range *range,
                          const char *quick) {
    const isn_node *node = unit->node;
    isn_tensor y = *node->outputs[0];
    y.quant.count = counts_steps ? y.quant.count : 0;
    isn_begin_layer(unit, source, "isn_each", "isn_integer_params");
    isn_set_text(unit, "function", "isn_%s%s", family, name);
    isn_set(unit, "is_unary", count == 1);
    for (size_t i = 0; i < count; i++) {
        isn_set_text(unit, i ? "b.type" : "a.type", "%s", isn_element_name(node->inputs[i]->type));
        if (counts_steps)
            isn_set(unit, i ? "b.zero" : "a.zero", isn_tensor_zero_point(node->inputs[i], 0));
    }
    isn_set_storage(unit, "y", &y, range);
    isn_token line = {"isn_integer_line"};
    if (quick) {
        isn_unit_needs(unit, "kernels/micro/quick_lines.h");
        snprintf(line.text, sizeof line.text, "isn_%s_%s_to_%s", quick,
                 isn_type_name(node->inputs[0]->type), isn_type_name(y.type));
    }
    isn_add_walk(unit, isn_walk_of_node(unit, count), line.text, quick ? QUICK_COST : INTEGER_COST);
}

static void set_rescale(isn_unit *unit, const char *name, isn_rescale rescale) {
    isn_set_factor(unit, name, isn_factor_of(rescale, false));
}

/* Storing keeps the low bits, which is how plain integers wrap. */
static const isn_int_range any_value = {INT32_MIN, INT32_MAX};

static isonn_status add_plain(isn_unit *unit, size_t count, isn_clamp clamp) {
    const isn_node *node = unit->node;
    const functions found = functions_of(node->op);
    const bool clamps = isfinite(clamp.min) || isfinite(clamp.max);
    const char *name = node->op == ISN_OP_CLAMP ? "same" : found.plain;
    if (!name || (clamps && count > 1 && node->outputs[0]->type != ISONN_INT32))
        return refuse(node);
    const isn_int_range range = isn_clamp_quantized(clamp, node->outputs[0], ISONN_ROUND_DOUBLE);
    begin_integer(unit, "integer", "plain_", name, count, false, clamps ? &range : &any_value,
                  NULL);
    isn_set(unit, "sign", node->op == ISN_OP_SUB ? -1 : 1);
    isn_set(unit, "divides", node->op >= ISN_OP_DIV && node->op <= ISN_OP_FLOOR_MOD);
    if (found.outcomes)
        isn_set_text(unit, "outcomes", "%s", found.outcomes);
    return ISONN_OK;
}

static void add_interpolated(isn_unit *unit, const void *knots) {
    begin_integer(unit, "curves", "", "interpolated", 1, false, NULL, NULL);
    isn_set_array(unit, "more", ISONN_INT16, knots, ISN_INTERPOLATED_KNOTS);
}

static isonn_status add_quantized_unary(isn_unit *unit, isn_clamp clamp) {
    isn_unary_integer *function = isn_unit_memory(unit, 1, sizeof *function);
    if (!function)
        return ISONN_OK;
    isn_unary_integer_of(unit->node, function);
    if (function->form == ISN_UNARY_INTERPOLATED) {
        add_interpolated(unit, function->knots);
    } else if (function->form == ISN_UNARY_TWO_SLOPES) {
        const isn_two_slopes *slopes = &function->slopes;
        begin_integer(unit, "integer", "", "two_slopes", 1, true, &slopes->range,
                      quick_bend(unit->node, ISN_MAX(slopes->below.rescale.exponent,
                                                     slopes->above.rescale.exponent)));
        set_rescale(unit, "a.factor", slopes->below.rescale);
        set_rescale(unit, "factor", slopes->above.rescale);
        isn_set(unit, "sign", slopes->below.sign);
        isn_set(unit, "outcomes", slopes->above.sign);
    } else if (function->form == ISN_UNARY_LOGISTIC || function->form == ISN_UNARY_TANH) {
        begin_integer(unit, "curves", "",
                      function->form == ISN_UNARY_TANH ? "tanh16" : "logistic16", 1, false, NULL,
                      NULL);
        isn_unit_needs(unit, "base/activation.c");
        isn_set(unit, "a.factor.multiplier", function->sigmoid.multiplier);
        isn_set(unit, "a.factor.exponent", function->sigmoid.shift);
    } else {
        return add_real(unit, 1, clamp);
    }
    return ISONN_OK;
}

isonn_status isn_lower_unary(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_tensor *x = node->inputs[0];
    const isn_clamp clamp = node->op == ISN_OP_CLAMP ? ((const isn_clamp_attrs *)node->attrs)->clamp
                                                     : (isn_clamp)ISN_NO_CLAMP;
    ISN_TRY(check_operands(node, 1));
    if (isn_node_is_table(node) && isn_add_table(unit))
        return ISONN_OK;
    if (x->type == ISONN_FLOAT32)
        return add_real(unit, 1, clamp);
    if (node->op != ISN_OP_NOT &&
        (isn_tensor_is_quantized(x) || isn_tensor_is_quantized(node->outputs[0])))
        return add_quantized_unary(unit, clamp);
    return add_plain(unit, 1, clamp);
}

isonn_status isn_lower_lookup(isn_unit *unit) {
    const isn_node *node = unit->node;
    ISN_REQUIRE_SUPPORTED(node->inputs[1]->data, "its table must be a constant");
    if (node->inputs[0]->type == ISONN_INT16)
        add_interpolated(unit, node->inputs[1]->data);
    else if (!isn_node_is_table(node) || !isn_add_table(unit))
        return refuse(node);
    return ISONN_OK;
}

static isn_micro_factor requantizing_factor(const isn_node *node, size_t input) {
    const isn_requantization change =
        isn_requantization_of(node->inputs[input], node->outputs[0], node->rounding);
    return change.from.scale == change.to.scale ? ISN_UNIT_FACTOR
                                                : isn_factor_of(change.rescale, false);
}

/* Requantizing to nearest even divides, unless the scales agree. */
static bool requantizes_by_factor(const isn_node *node, size_t input) {
    return node->rounding != ISONN_ROUND_NEAREST_EVEN ||
           isn_tensor_scale(node->inputs[input], 0) == isn_tensor_scale(node->outputs[0], 0);
}

static bool has_integer_form(const isn_node *node) {
    const bool is_8bit =
        isn_type_is_8bit(node->inputs[0]->type) && isn_type_is_8bit(node->inputs[1]->type);
    if (node->op == ISN_OP_MINIMUM || node->op == ISN_OP_MAXIMUM)
        return requantizes_by_factor(node, 0) && requantizes_by_factor(node, 1);
    if (node->op == ISN_OP_DIV || isn_op_is_comparison(node->op))
        return is_8bit && node->rounding == ISONN_ROUND_DOUBLE;
    return functions_of(node->op).quantized && node->rounding != ISONN_ROUND_NEAREST_EVEN &&
           (is_8bit || node->op != ISN_OP_SQUARED_DIFFERENCE);
}

static void add_quantized_binary(isn_unit *unit, isn_clamp clamp) {
    const isn_node *node = unit->node;
    const isn_op op = node->op;
    const functions found = functions_of(op);
    const isn_int_range range = isn_clamp_quantized(clamp, node->outputs[0], node->rounding);
    begin_integer(unit, op == ISN_OP_DIV ? "curves" : "integer", "quantized_", found.quantized, 2,
                  true, &range, quick_binary(node));
    isn_set(unit, "sign", op == ISN_OP_ADD ? 1 : -1);
    if (found.outcomes)
        isn_set_text(unit, "outcomes", "%s", found.outcomes);
    if (op == ISN_OP_MINIMUM || op == ISN_OP_MAXIMUM) {
        isn_set_factor(unit, "a.factor", requantizing_factor(node, 0));
        isn_set_factor(unit, "b.factor", requantizing_factor(node, 1));
    } else if (op == ISN_OP_DIV) {
        isn_set(unit, "divides", true);
        set_rescale(unit, "factor", isn_div_rescale_of(node));
    } else if (op == ISN_OP_MUL || op == ISN_OP_PRELU) {
        set_rescale(unit, "factor", isn_mul_rescale_of(node));
        set_rescale(unit, "a.factor", isn_prelu_rescale_of(node));
    } else {
        const isn_add_rescales rescales = isn_add_rescales_of(node);
        isn_set(unit, "left_shift", rescales.left_shift);
        set_rescale(unit, "a.factor", rescales.a);
        set_rescale(unit, "b.factor", rescales.b);
        set_rescale(unit, "factor", rescales.y);
    }
}

isonn_status isn_lower_binary(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_clamp clamp = isn_binary_clamp_of(node);
    const bool adds = node->op == ISN_OP_ADD || node->op == ISN_OP_SUB;
    ISN_TRY(check_operands(node, 2));
    if (isn_node_is_table(node) && isn_add_table(unit))
        return ISONN_OK;
    if (node->inputs[0]->type == ISONN_FLOAT32)
        return add_real(unit, 2, clamp);
    if (!isn_binary_is_quantized(node) ||
        (node->op >= ISN_OP_AND && node->op <= ISN_OP_SHIFT_RIGHT))
        return add_plain(unit, 2, clamp);
    if (adds && isn_add_linear_form(unit))
        return ISONN_OK;
    if (!has_integer_form(node))
        return add_real(unit, 2, clamp);
    add_quantized_binary(unit, clamp);
    return ISONN_OK;
}

isonn_status isn_lower_select(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_tensor *y = node->outputs[0];
    if (!isn_tensor_same_encoding(node->inputs[1], y) ||
        !isn_tensor_same_encoding(node->inputs[2], y))
        return ISN_NO_KERNEL("selects between tensors of unequal scales");
    isn_begin_layer(unit, "copy", "isn_each", "isn_copy_params");
    isn_set(unit, "bytes", (int64_t)isn_type_size(y->type));
    isn_add_walk(unit, isn_walk_of_node(unit, 3), "isn_select_line", SELECT_COST);
    return ISONN_OK;
}

static isonn_status add_cast(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (x->type != ISONN_FLOAT32 && y->type != ISONN_FLOAT32) {
        begin_integer(unit, "integer", "plain_", "same", 1, false, &any_value, NULL);
        return ISONN_OK;
    }
    if (y->type == ISONN_INT64)
        return refuse(node);
    isn_tensor stored = *y;
    stored.quant.count = 0;
    begin_real(unit, y->type == ISONN_BOOL ? "not_equal" : "same", false, (isn_clamp)ISN_NO_CLAMP,
               &stored);
    end_real(unit, 1);
    return ISONN_OK;
}

/* Positions that ARG_MAX found fit 32 bits, whatever their type. */
static bool holds_positions(const isn_tensor *x) {
    return x->producer && (x->producer->op == ISN_OP_ARG_MAX || x->producer->op == ISN_OP_ARG_MIN);
}

isonn_status isn_lower_convert(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (node->op != ISN_OP_CAST || !holds_positions(x))
        ISN_TRY(check_operands(node, 1));
    if (isn_type_bits(y->type) == 8 && isn_node_is_table(node) && isn_add_table(unit))
        return ISONN_OK;
    if (node->op == ISN_OP_CAST)
        return add_cast(unit);
    if (x->type == ISONN_FLOAT32 || y->type == ISONN_FLOAT32 || !requantizes_by_factor(node, 0)) {
        begin_real(unit, "same", false, (isn_clamp)ISN_NO_CLAMP, y);
        end_real(unit, 1);
        return ISONN_OK;
    }
    const isn_micro_factor factor = requantizing_factor(node, 0);
    begin_integer(unit, "integer", "", "two_slopes", 1, true, NULL,
                  factor.rounding == ISONN_ROUND_DOUBLE ? quick_bend(node, factor.exponent) : NULL);
    isn_set_factor(unit, "a.factor", factor);
    isn_set_factor(unit, "factor", factor);
    isn_set(unit, "sign", 1);
    isn_set(unit, "outcomes", 1);
    return ISONN_OK;
}
