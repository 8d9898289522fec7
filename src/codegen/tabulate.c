#include "codegen/tabulate.h"

#include "codegen/walk.h"
#include "ir/ops/binary.h"

#include <stdlib.h>

#define BYTE_VALUES 256
#define TABLE_COST 6
#define LINEAR_COST 8
#define FINEST_SHIFT 24
#define COARSEST_SHIFT 12
#define WIDEST_NUDGE 2

/* The input that varies, if there is only one. */
static size_t varying_input(const isn_node *node) {
    return node->input_count > 1 && node->inputs[0]->data;
}

bool isn_node_is_table(const isn_node *node) {
    const size_t varying = varying_input(node);
    const isn_tensor *x = node->inputs[varying];
    const isn_tensor *other = node->input_count > 1 ? node->inputs[1 - varying] : NULL;
    const bool is_constant =
        !other || (other->data && (node->op == ISN_OP_LOOKUP || isn_tensor_elements(other) == 1));
    return isn_type_bits(x->type) == 8 && x->quant.count <= 1 &&
           node->outputs[0]->quant.count <= 1 && is_constant;
}

/* Runs the node with every byte as each of the inputs in the mask. With two, the first is along
 * the rows. Returns the outputs, or NULL. */
static void *evaluate_on_bytes(isn_unit *unit, unsigned mask) {
    uint8_t bytes[BYTE_VALUES];
    for (size_t i = 0; i < BYTE_VALUES; i++)
        bytes[i] = (uint8_t)i;
    isn_node node = *unit->node;
    isn_tensor tensors[2], y = *node.outputs[0], *inputs[] = {&tensors[0], &tensors[1]};
    const void *data[2];
    y.shape = ISN_SHAPE(mask == 3 ? BYTE_VALUES : 1, BYTE_VALUES);
    for (size_t i = 0; i < node.input_count; i++) {
        tensors[i] = *node.inputs[i];
        data[i] = mask >> i & 1 ? bytes : tensors[i].data;
        if (mask >> i & 1)
            tensors[i].shape =
                mask == 3 && i == 0 ? ISN_SHAPE(BYTE_VALUES, 1) : ISN_SHAPE(1, BYTE_VALUES);
        else if (node.op != ISN_OP_LOOKUP)
            tensors[i].shape.rank = 0;
    }
    node.inputs = inputs;
    node.outputs = (isn_tensor *[]){&y};
    void *results = isn_unit_memory(unit, isn_tensor_bytes(&y), 1);
    if (!results)
        return NULL;
    const isonn_status status = unit->module->evaluate(&node, data, &results);
    if (status == ISONN_ERROR_MEMORY)
        unit->status = status;
    return status == ISONN_OK ? results : NULL;
}

bool isn_add_table(isn_unit *unit) {
    const size_t varying = varying_input(unit->node);
    const isn_tensor *x = unit->node->inputs[varying], *y = unit->node->outputs[0];
    const void *table = evaluate_on_bytes(unit, 1U << varying);
    if (!table)
        return false;
    isn_begin_layer(unit, "copy", "isn_each", "isn_copy_params");
    isn_set(unit, "bytes", (int64_t)isn_type_size(y->type));
    isn_set_array(unit, "table", y->type, table, BYTE_VALUES);
    isn_micro_walk walk = isn_walk_of_node(unit, 0);
    isn_walk_set_buffer(&walk, 1, isn_place_of(unit, x), &x->shape, 1);
    isn_add_walk(unit, walk, "isn_table_line", TABLE_COST);
    return true;
}

typedef struct linear_form {
    int64_t a, b, offset;
    int shift;
} linear_form;

/* Each pair of inputs bounds the offset, from one side only where the result is clamped. */
static bool solve_offset(const int8_t *results, isn_int_range range, linear_form *form) {
    const int64_t one = INT64_C(1) << form->shift;
    const int64_t room = INT32_MAX - (llabs(form->a) + llabs(form->b)) * -INT8_MIN;
    int64_t low = -room, high = room;
    for (size_t i = 0; i < BYTE_VALUES * BYTE_VALUES && low <= high; i++) {
        const int64_t sum = (int8_t)(i / BYTE_VALUES) * form->a + (int8_t)i * form->b;
        if (results[i] > range.min)
            low = ISN_MAX(low, results[i] * one - sum);
        if (results[i] < range.max)
            high = ISN_MIN(high, (results[i] + 1) * one - 1 - sum);
    }
    form->offset = low;
    return low <= high;
}

static bool find_linear_form(const isn_node *node, const int8_t *results, isn_int_range range,
                             linear_form *form) {
    const double scale = isn_tensor_scale(node->outputs[0], 0);
    const double a = isn_tensor_scale(node->inputs[0], 0) / scale;
    const double b =
        isn_tensor_scale(node->inputs[1], 0) / (node->op == ISN_OP_SUB ? -scale : scale);
    const int width = 2 * WIDEST_NUDGE + 1;
    for (int shift = FINEST_SHIFT; shift >= COARSEST_SHIFT; shift--)
        for (int nudge = 0; ldexp(a + fabs(b), shift) < INT32_MAX && nudge < width * width;
             nudge++) {
            *form =
                (linear_form){llround(ldexp(a, shift)) + nudge / width - WIDEST_NUDGE,
                              llround(ldexp(b, shift)) + nudge % width - WIDEST_NUDGE, 0, shift};
            if (solve_offset(results, range, form))
                return true;
        }
    return false;
}

bool isn_add_linear_form(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_tensor *y = node->outputs[0];
    for (size_t i = 0; i < 2; i++)
        if (node->inputs[i]->type != ISONN_INT8 || y->type != ISONN_INT8 ||
            isn_tensor_elements(node->inputs[i]) != isn_tensor_elements(y))
            return false;
    const isn_int_range range = isn_clamp_quantized(isn_binary_clamp_of(node), y, node->rounding);
    const int8_t *results = evaluate_on_bytes(unit, 3);
    linear_form form;
    if (!results || !find_linear_form(node, results, range, &form))
        return false;
    isn_begin_layer(unit, "target", "isn_linear8", "isn_linear_params");
    isn_set(unit, "a_multiplier", form.a);
    isn_set(unit, "b_multiplier", form.b);
    isn_set(unit, "offset", form.offset);
    isn_set(unit, "shift", form.shift);
    isn_set(unit, "min", range.min);
    isn_set(unit, "max", range.max);
    isn_add_walk(unit, isn_walk_of_node(unit, 2), NULL, LINEAR_COST);
    return true;
}
