/* Reductions, softmax and normalization: operators along an axis. */
#include "codegen/lower.h"
#include "ir/ops/convert.h"
#include "ir/ops/reduce.h"
#include "ir/ops/softmax.h"

#define ITEM_COST 20
/* The longest lines whose sums fit 32 bits. */
#define LONGEST_LOG_SOFTMAX 4095
#define LONGEST_SOFTMAX2 (INT32_MAX / 256)
#define LONGEST_L2_NORM 32768
#define L2_NORM_STEPS 128

/* Begins a layer along the axes in the mask, and adds its step. Axes that are not adjacent are
 * first moved to the end. */
static void begin_along(isn_unit *unit, const char *source, const char *function, uint32_t mask) {
    const isn_tensor *x = unit->node->inputs[0], *y = unit->node->outputs[0];
    size_t rows = 1, length = 1, inner = 1;
    bool is_split = false;
    int order[ISONN_MAX_RANK], placed = 0;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const size_t size = (size_t)x->shape.dim[axis];
        is_split |= mask >> axis & 1 && size > 1 && inner > 1;
        *(mask >> axis & 1 ? &length : length > 1 ? &inner : &rows) *= size;
    }
    isn_place input = isn_place_of(unit, x);
    if (is_split) {
        for (uint32_t reduced = 0; reduced <= 1; reduced++)
            for (int axis = 0; axis < x->shape.rank; axis++)
                if ((mask >> axis & 1) == reduced)
                    order[placed++] = axis;
        input = isn_new_buffer(unit, isn_tensor_bytes(x));
        isn_add_transpose(unit, x, order, input);
        rows *= inner;
        inner = 1;
    }
    isn_begin_layer(unit, source, "isn_along", "isn_along_params");
    isn_set_text(unit, "function", "isn_%s", function);
    isn_set(unit, "length", (int64_t)length);
    isn_set(unit, "inner", (int64_t)inner);
    isn_set_text(unit, "input_type", "%s", isn_element_name(x->type));
    isn_set(unit, "input_zero", isn_tensor_zero_point(x, 0));
    isn_set(unit, "sign",
            unit->node->op == ISN_OP_ARG_MIN || unit->node->op == ISN_OP_REDUCE_MIN ? -1 : 1);
    isn_set_storage(unit, "y", y, NULL);
    isn_add_step(
        unit, (isn_micro_step){.task = {.operands = {isn_by_rows(rows, isn_tensor_bytes(y) / rows),
                                                     isn_by_rows(rows, isn_tensor_bytes(x) / rows)},
                                        .rows = rows,
                                        .cost = isn_tensor_elements(x) * ITEM_COST},
                               .places = {isn_place_of(unit, y), input}});
}

static isonn_status refuse(const isn_node *node) {
    return ISN_NO_KERNEL("does this %s on %s", node->def->name,
                         isn_type_name(node->inputs[0]->type));
}

static void add_real_reduction(isn_unit *unit, uint32_t mask) {
    const isn_node *node = unit->node;
    const char *function = node->op == ISN_OP_REDUCE_PRODUCT                   ? "product_real"
                           : node->op == ISN_OP_CUMSUM                         ? "cumsum_real"
                           : node->op == ISN_OP_SUM || node->op == ISN_OP_MEAN ? "sum_real"
                                                                               : "best_real";
    begin_along(unit, "along_real", function, mask);
    isn_set(unit, "divisor", node->op == ISN_OP_MEAN ? (int64_t)isn_reduced_count_of(node) : 1);
    if (node->op == ISN_OP_CUMSUM) {
        const isn_cumsum_attrs *attrs = node->attrs;
        isn_set_text(unit, "options", "%s | %s", attrs->exclusive ? "ISN_EXCLUSIVE" : "0",
                     attrs->reverse ? "ISN_REVERSED" : "0");
    }
}

static isonn_status add_integer_reduction(isn_unit *unit, uint32_t mask) {
    const isn_node *node = unit->node;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    const bool is_quantized = isn_tensor_is_quantized(x) || isn_tensor_is_quantized(y);
    if (node->op == ISN_OP_REDUCE_MAX || node->op == ISN_OP_REDUCE_MIN) {
        const isn_requantization change = isn_requantization_of(x, y, node->rounding);
        const bool is_alike = change.from.scale == change.to.scale;
        if (!is_alike && node->rounding == ISONN_ROUND_NEAREST_EVEN)
            return refuse(node);
        begin_along(unit, "along", "best", mask);
        isn_set_factor(unit, "factor",
                       is_alike ? ISN_UNIT_FACTOR : isn_factor_of(change.rescale, false));
        return ISONN_OK;
    }
    const bool is_mean = node->op == ISN_OP_MEAN;
    if ((!is_mean && node->op != ISN_OP_SUM) ||
        (!is_quantized && (is_mean || x->type != ISONN_INT32)))
        return refuse(node);
    begin_along(unit, "along", "sum", mask);
    isn_set_factor(unit, "factor",
                   is_quantized ? isn_factor_of(isn_reduce_rescale_of(node), false)
                                : ISN_UNIT_FACTOR);
    isn_set(unit, "divisor",
            is_mean && node->rounding == ISONN_ROUND_SHIFT ? (int64_t)isn_reduced_count_of(node)
                                                           : 1);
    return ISONN_OK;
}

isonn_status isn_lower_reduce(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_tensor *x = node->inputs[0], *axes = isn_node_input(node, 1);
    ISN_REQUIRE_SUPPORTED(!axes || axes->data, "its axes must be constants");
    ISN_REQUIRE_SUPPORTED(isn_tensor_elements(x) > 0, "its input is empty");
    if (x->type == ISONN_INT64)
        return refuse(node);
    const uint32_t mask = isn_reduced_axes_of(node);
    const bool is_real = x->type == ISONN_FLOAT32;
    if (node->op == ISN_OP_ARG_MAX || node->op == ISN_OP_ARG_MIN) {
        begin_along(unit, is_real ? "along_real" : "along", is_real ? "arg_best_real" : "arg_best",
                    mask);
        if (((const isn_arg_attrs *)node->attrs)->last_index)
            isn_set_text(unit, "options", "ISN_TAKES_LAST");
    } else if (is_real) {
        add_real_reduction(unit, mask);
    } else {
        return add_integer_reduction(unit, mask);
    }
    return ISONN_OK;
}

static int resolved(const isn_node *node, int32_t axis) {
    return axis < 0 ? axis + node->inputs[0]->shape.rank : axis;
}

static void set_constant(isn_unit *unit, const char *name, float value) {
    isn_set_text(unit, name, "(const float[]){%s}", isn_float_token(value).text);
}

static void add_softmax8(isn_unit *unit, uint32_t mask) {
    const isn_node *node = unit->node;
    int32_t *powers = isn_unit_memory(unit, 2 * ISN_SOFTMAX_DISTANCES, sizeof *powers);
    if (!powers)
        return;
    isn_softmax_exponentials(node, powers);
    size_t count = ISN_SOFTMAX_DISTANCES;
    while (count > 1 && powers[count - 1] == 0)
        count--;
    begin_along(unit, "softmax", node->op == ISN_OP_SOFTMAX ? "softmax8" : "log_softmax8", mask);
    isn_set_array(unit, "table", ISONN_INT32, powers, count);
    isn_set(unit, "divisor", (int64_t)count);
    isn_set(unit, "options", (int64_t)isn_type_bits(node->outputs[0]->type));
    if (node->op == ISN_OP_LOG_SOFTMAX) {
        int32_t *exponents = powers + ISN_SOFTMAX_DISTANCES;
        isn_softmax_exponents(node, exponents);
        isn_set_array(unit, "other_table", ISONN_INT32, exponents, ISN_SOFTMAX_DISTANCES);
        isn_unit_needs(unit, "base/fixed_point.c");
    }
}

static void add_softmax16(isn_unit *unit, uint32_t mask) {
    isn_softmax_int16 *tables = isn_unit_memory(unit, 1, sizeof *tables);
    if (!tables)
        return;
    isn_softmax_int16_of(unit->node, tables);
    begin_along(unit, "softmax", "softmax16", mask);
    isn_set_array(unit, "table", ISONN_INT16, tables->exp_knots, ISN_INTERPOLATED_KNOTS);
    isn_set_array(unit, "other_table", ISONN_INT16, tables->reciprocal_knots,
                  ISN_INTERPOLATED_KNOTS);
    isn_set_factor(unit, "factor", isn_factor_of(tables->rescale, false));
}

static void add_softmax_by_table(isn_unit *unit, uint32_t mask, double beta) {
    const isn_node *node = unit->node;
    double *powers = isn_unit_memory(unit, ISN_SOFTMAX_DISTANCES, sizeof *powers);
    for (int distance = 0; powers && distance < ISN_SOFTMAX_DISTANCES; distance++)
        powers[distance] = exp(-beta * (distance * (double)isn_tensor_scale(node->inputs[0], 0)));
    begin_along(unit, "softmax_table", "softmax_by_table", mask);
    isn_set_array(unit, "table", ISONN_FLOAT64, powers, ISN_SOFTMAX_DISTANCES);
    set_constant(unit, "other_table", isn_tensor_scale(node->outputs[0], 0));
    isn_set_text(unit, "options", "%s", isn_rule_name(node->rounding));
}

isonn_status isn_lower_softmax(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_softmax_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    const uint32_t mask = 1U << resolved(node, attrs->axis);
    const isn_softmax_form form = isn_softmax_form_of(node);
    const bool is_log = node->op == ISN_OP_LOG_SOFTMAX;
    if (x->type == ISONN_FLOAT32 && y->type == ISONN_FLOAT32) {
        begin_along(unit, "along_real", "softmax_real", mask);
        set_constant(unit, "table", attrs->beta);
        isn_set(unit, "options", is_log);
    } else if (form == ISN_SOFTMAX_8BIT &&
               (!is_log || isn_tensor_dim(x, attrs->axis) <= LONGEST_LOG_SOFTMAX)) {
        add_softmax8(unit, mask);
    } else if (form == ISN_SOFTMAX_16BIT) {
        add_softmax16(unit, mask);
    } else if (!is_log && isn_type_is_8bit(x->type) && isn_tensor_is_quantized(y) &&
               attrs->beta >= 0) {
        add_softmax_by_table(unit, mask, attrs->beta);
    } else {
        return refuse(node);
    }
    return ISONN_OK;
}

isonn_status isn_lower_softmax2(isn_unit *unit) {
    const isn_tensor *x = unit->node->inputs[0], *y = unit->node->outputs[0];
    const size_t length = (size_t)isn_tensor_dim(x, -1), rows = isn_tensor_elements(x) / length;
    ISN_REQUIRE_SUPPORTED(length <= LONGEST_SOFTMAX2, "its axis is too long for 32-bit sums");
    isn_begin_layer(unit, "q_format", "isn_softmax2", "isn_softmax2_params");
    isn_set(unit, "length", (int64_t)length);
    const isn_row_task task = {.operands = {isn_by_rows(rows, length), isn_by_rows(rows, length)},
                               .rows = rows,
                               .is_pointwise = true,
                               .cost = rows * length * ITEM_COST};
    isn_add_step(unit, (isn_micro_step){task, {isn_place_of(unit, y), isn_place_of(unit, x)}});
    return ISONN_OK;
}

/* Scales or shifts the output, which then has a new place. */
static isonn_status add_affine(isn_unit *unit, const isn_tensor *values, const char *function) {
    const isn_tensor *y = unit->node->outputs[0];
    if (!values)
        return ISONN_OK;
    if (values->type != ISONN_FLOAT32)
        return refuse(unit->node);
    isn_micro_walk walk = isn_walk_of_node(unit, 0);
    const isn_place result = isn_new_buffer(unit, isn_tensor_bytes(y));
    isn_walk_set_buffer(&walk, 1, walk.places[0], &y->shape, sizeof(float));
    const isn_shape shape = unit->node->op == ISN_OP_INSTANCE_NORM
                                ? ISN_SHAPE((int64_t)isn_tensor_elements(values))
                                : values->shape;
    isn_walk_set_buffer(&walk, 2, isn_place_of(unit, values), &shape, sizeof(float));
    unit->places[y->id] = walk.places[0] = result;
    isn_add_real_binary(unit, walk, function);
    return ISONN_OK;
}

isonn_status isn_lower_norm(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_norm_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    const bool is_real = x->type == ISONN_FLOAT32 && y->type == ISONN_FLOAT32;
    const int axis = resolved(node, attrs->axis);
    if (node->op == ISN_OP_L2_NORM) {
        const bool is_fixed = node->rounding == ISONN_ROUND_DOUBLE && isn_type_is_8bit(x->type) &&
                              y->type == x->type && isn_tensor_scale(y, 0) * L2_NORM_STEPS == 1 &&
                              x->shape.dim[axis] <= LONGEST_L2_NORM;
        if (!is_real && !is_fixed)
            return refuse(node);
        begin_along(unit, is_real ? "along_real" : "softmax", is_real ? "l2_norm_real" : "l2_norm8",
                    1U << axis);
        if (is_real)
            set_constant(unit, "table", attrs->epsilon);
        return ISONN_OK;
    }
    if (!is_real || node->output_count > 1)
        return refuse(node);
    begin_along(unit, "along_real", "standardize_real", ~0U << axis);
    set_constant(unit, "table", attrs->epsilon);
    isn_set(unit, "options", node->op == ISN_OP_RMS_NORM);
    ISN_TRY(add_affine(unit, isn_node_input(node, 1), "mul"));
    return add_affine(unit, isn_node_input(node, 2), "add");
}

isonn_status isn_lower_instance_norm(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_instance_norm_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0];
    if (x->type != ISONN_FLOAT32 || node->outputs[0]->type != ISONN_FLOAT32)
        return refuse(node);
    if (attrs->groups != 0 && attrs->groups != isn_tensor_dim(x, -1))
        return ISN_NO_KERNEL("normalizes groups of channels");
    const uint32_t inner_axes = ((1U << (x->shape.rank - 1)) - 1) & ~1U;
    begin_along(unit, "along_real", "standardize_real", inner_axes);
    set_constant(unit, "table", attrs->epsilon);
    ISN_TRY(add_affine(unit, isn_node_input(node, 1), "mul"));
    return add_affine(unit, isn_node_input(node, 2), "add");
}
