/* The binary elementwise operators. */
#include "backends/cpu/int16.h"
#include "backends/cpu/linear_add.h"
#include "backends/cpu/requant.h"
#include "backends/cpu/strided.h"

enum {
    /* Below this, the search for a linear ADD takes longer than a thousand runs would save. */
    FEWEST_LINEAR_ELEMENTS = 256,
    BLOCK_COUNT = 3,
    /* Runs shorter than this are made longer, to about the next. */
    SHORT_RUN_BYTES = 128,
    LONG_RUN_BYTES = 4096
};

static isn_walk walk_of(const isn_node *node) {
    const isn_tensor *const tensors[] = {node->inputs[0], node->inputs[1], node->outputs[0]};
    const isn_shape *shape = &node->outputs[0]->shape;
    ptrdiff_t strides[ISN_WALK_ARRAYS][ISONN_MAX_RANK];
    for (int i = 0; i < ISN_WALK_ARRAYS; i++)
        isn_broadcast_strides(tensors[i], shape, strides[i]);
    isn_walk walk = ISN_EMPTY_WALK;
    for (int axis = 0; axis < shape->rank; axis++)
        isn_walk_add_axis(&walk, (size_t)shape->dim[axis], strides[0][axis], strides[1][axis],
                          strides[2][axis]);
    return walk;
}

/* How many short runs to join: a divisor of their count that gives whole vectors, if there is one.
 */
static size_t runs_to_join(size_t runs, size_t run_bytes) {
    size_t best = 1;
    for (size_t count = 2; count * run_bytes <= LONG_RUN_BYTES; count++)
        if (runs % count == 0 &&
            (count * run_bytes % ISN_ALIGNMENT == 0 || best * run_bytes % ISN_ALIGNMENT != 0))
            best = count;
    return best * run_bytes > SHORT_RUN_BYTES ? best : runs;
}

/* A kernel pays for each run, and more for a partial vector. Where one input repeats over short
 * runs, as a picture's means do, this copies it out to cover many of them at once. */
static isonn_status lengthen_runs(isn_lowering *lowering, isn_walk *walk, isn_slot slots[2]) {
    const size_t element = isn_type_size(lowering->node->outputs[0]->type);
    const isn_walk_axis outer = walk->axis[0];
    const isn_walk_axis inner = walk->axis[walk->rank - 1];
    const size_t run_bytes = inner.size * element;
    if (walk->rank != 2 || run_bytes >= SHORT_RUN_BYTES || outer.size < 16 ||
        (element > 1 && inner.size >= lowering->cpu->vectors->lanes))
        return ISONN_OK;
    const bool moves =
        (outer.stride[0] && !inner.stride[0]) || (outer.stride[1] && !inner.stride[1]);
    const size_t count = moves ? outer.size : runs_to_join(outer.size, run_bytes);
    ptrdiff_t strides[2];
    for (int i = 0; i < 2; i++) {
        strides[i] = outer.stride[i] ? (ptrdiff_t)(count * run_bytes) : 0;
        if (outer.stride[i] && inner.stride[i])
            continue;
        isn_walk repeats = ISN_EMPTY_WALK;
        isn_walk_add_axis(&repeats, count, outer.stride[i], (ptrdiff_t)run_bytes, 0);
        isn_walk_add_axis(&repeats, inner.size, inner.stride[i], (ptrdiff_t)element, 0);
        const isn_slot repeated = isn_cpu_temporary(lowering, count * run_bytes);
        ISN_TRY(isn_cpu_copy(lowering, isn_cpu_reread(slots[i]), repeated, &repeats, element));
        slots[i] = isn_cpu_reread(repeated);
    }
    *walk = ISN_EMPTY_WALK;
    isn_walk_add_axis(walk, outer.size / count, strides[0], strides[1],
                      (ptrdiff_t)(count * run_bytes));
    isn_walk_add_axis(walk, count * inner.size, (ptrdiff_t)element, (ptrdiff_t)element,
                      (ptrdiff_t)element);
    return ISONN_OK;
}

/* Sets the walk, which is the start of the step's params. */
static isonn_status add_binary_step(isn_lowering *lowering, const char *name, isn_kernel *kernel,
                                    isn_walk *walk, size_t params_size) {
    const isn_node *node = lowering->node;
    const isn_tensor *y = node->outputs[0];
    const size_t rows = isn_tensor_elements(y);
    isn_slot slots[] = {isn_cpu_read_in_place(lowering, node->inputs[0], y),
                        isn_cpu_read_in_place(lowering, node->inputs[1], y),
                        isn_cpu_write(lowering, y)};
    *walk = walk_of(node);
    ISN_TRY(lengthen_runs(lowering, walk, slots));
    return isn_cpu_add_step(lowering,
                            &(isn_step){.name = name,
                                        .kernel = kernel,
                                        .params = walk,
                                        .slots = slots,
                                        .slot_count = ISN_COUNT_OF(slots),
                                        .rows = rows,
                                        .grain = isn_cpu_grain(lowering, rows, 0.4, ISN_ALIGNMENT)},
                            params_size);
}

static bool supports_words(const isn_node *node) {
    const isn_tensor *y = node->outputs[0];
    if (y->type == ISONN_INT32)
        return (node->op == ISN_OP_ADD || node->op == ISN_OP_SUB || node->op == ISN_OP_MUL) &&
               !isn_node_clamps(node) && !isn_tensor_is_quantized(y) &&
               !isn_tensor_is_quantized(node->inputs[0]) &&
               !isn_tensor_is_quantized(node->inputs[1]);
    return isn_cpu_is_f32(y) && isn_cpu_is_f32(node->inputs[0]) && isn_cpu_is_f32(node->inputs[1]);
}

static isn_binary_function function_of(const isn_node *node) {
    const bool is_integer = node->outputs[0]->type == ISONN_INT32;
    switch (node->op) {
    case ISN_OP_ADD: return is_integer ? ISN_BINARY_ADD_I32 : ISN_BINARY_ADD;
    case ISN_OP_SUB: return is_integer ? ISN_BINARY_SUB_I32 : ISN_BINARY_SUB;
    case ISN_OP_MUL: return is_integer ? ISN_BINARY_MUL_I32 : ISN_BINARY_MUL;
    case ISN_OP_DIV: return ISN_BINARY_DIV;
    case ISN_OP_MINIMUM: return ISN_BINARY_MIN;
    case ISN_OP_MAXIMUM: return ISN_BINARY_MAX;
    case ISN_OP_PRELU: return ISN_BINARY_PRELU;
    default: return ISN_BINARY_SQUARED_DIFFERENCE;
    }
}

static isonn_status lower_words(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_clamp clamp = isn_binary_clamp_of(node);
    isn_binary_f32_params params = {
        .function = function_of(node), .min = clamp.min, .max = clamp.max};
    return add_binary_step(lowering, "binary_f32", lowering->cpu->vectors->binary_f32, &params.walk,
                           sizeof params);
}

static bool is_sum(const isn_node *node) {
    return node->op == ISN_OP_ADD || node->op == ISN_OP_SUB ||
           node->op == ISN_OP_SQUARED_DIFFERENCE;
}

/* The rescales of a quantized node's blocks. Those that it does not use are 0. */
static void rescales_of(const isn_node *node, isn_rescale rescales[BLOCK_COUNT]) {
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        rescales[i] = (isn_rescale){.rounding = ISONN_ROUND_DOUBLE};
    if (node->rounding == ISONN_ROUND_NEAREST_EVEN || node->op == ISN_OP_MINIMUM ||
        node->op == ISN_OP_MAXIMUM)
        return;
    if (is_sum(node)) {
        const isn_add_rescales add = isn_add_rescales_of(node);
        rescales[0] = add.a;
        rescales[1] = add.b;
        rescales[2] = add.y;
        return;
    }
    rescales[0] = isn_mul_rescale_of(node);
    if (node->op == ISN_OP_PRELU)
        rescales[1] = isn_prelu_rescale_of(node);
}

static bool supports_bytes(const isn_node *node) {
    const isn_tensor *const tensors[] = {node->inputs[0], node->inputs[1], node->outputs[0]};
    for (size_t i = 0; i < ISN_COUNT_OF(tensors); i++)
        if (!isn_cpu_is_q8(tensors[i]) || !isn_tensor_is_quantized(tensors[i]))
            return false;
    if (node->op == ISN_OP_PRELU || node->op == ISN_OP_SQUARED_DIFFERENCE
            ? node->rounding == ISONN_ROUND_NEAREST_EVEN
            : ((const isn_arithmetic_attrs *)node->attrs)->round_inputs)
        return false;
    isn_rescale rescales[BLOCK_COUNT];
    rescales_of(node, rescales);
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        if (!isn_cpu_can_rescale(rescales[i]))
            return false;
    return true;
}

static isonn_status lower_bytes(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_tensor *y = node->outputs[0];
    const bool squares = node->op == ISN_OP_SQUARED_DIFFERENCE;
    isn_binary_q8_params params = {.scale = {[2] = isn_tensor_scale(y, 0)}};
    for (size_t i = 0; i < 2; i++) {
        params.flip[i] = isn_cpu_flip(node->inputs[i], false);
        params.zero_point[i] = isn_cpu_zero_point(node->inputs[i], 0, false);
        params.scale[i] = isn_tensor_scale(node->inputs[i], 0);
    }
    params.sign = node->op == ISN_OP_SUB || squares ? -1 : 1;
    params.scale[1] *= (float)params.sign;
    if (node->rounding == ISONN_ROUND_NEAREST_EVEN)
        params.form = is_sum(node) ? ISN_Q8_REAL_SUM : ISN_Q8_REAL_PRODUCT;
    else
        params.form = squares                  ? ISN_Q8_SQUARED
                      : is_sum(node)           ? ISN_Q8_STAGES
                      : node->op == ISN_OP_MUL ? ISN_Q8_PRODUCT
                                               : ISN_Q8_PRELU;

    isn_rescale rescales[BLOCK_COUNT];
    rescales_of(node, rescales);
    ISN_TRY(isn_cpu_build_uniform_requant(
        lowering, rescales, BLOCK_COUNT,
        params.form == ISN_Q8_PRODUCT ? ISN_SPLIT_FIRST : ISN_NEVER_SPLIT,
        isn_cpu_output_range(y, isn_binary_clamp_of(node), node->rounding), &params.requant));
    if (params.form == ISN_Q8_STAGES || squares) {
        const isn_add_rescales add = isn_add_rescales_of(node);
        params.shift = add.left_shift;
        if (!squares && isn_tensor_elements(y) >= FEWEST_LINEAR_ELEMENTS)
            isn_try_linear_add(&add, &params);
    }
    return add_binary_step(lowering, params.form == ISN_Q8_LINEAR ? "add_linear_q8" : "binary_q8",
                           lowering->cpu->vectors->binary_q8, &params.walk, sizeof params);
}

static bool supports_shorts(const isn_node *node) {
    const isn_tensor *a = node->inputs[0], *b = node->inputs[1], *y = node->outputs[0];
    if (!isn_cpu_is_q16(a) || !isn_cpu_is_q16(b) || !isn_cpu_is_q16(y))
        return false;
    if (node->op == ISN_OP_MINIMUM || node->op == ISN_OP_MAXIMUM)
        return isn_tensor_same_encoding(a, y) && isn_tensor_same_encoding(b, y);
    return node->rounding == ISONN_ROUND_DOUBLE &&
           !((const isn_arithmetic_attrs *)node->attrs)->round_inputs;
}

static isonn_status lower_shorts(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const isn_int_range range =
        isn_clamp_quantized(isn_binary_clamp_of(node), node->outputs[0], node->rounding);
    isn_rescale rescales[BLOCK_COUNT];
    rescales_of(node, rescales);
    isn_requant requant;
    ISN_TRY(isn_cpu_build_uniform_requant(lowering, rescales, BLOCK_COUNT, ISN_NEVER_SPLIT,
                                          (isn_output_range){0}, &requant));
    isn_binary_q16_params params = {.function = function_of(node),
                                    .blocks = requant.blocks,
                                    .shift =
                                        is_sum(node) ? isn_add_rescales_of(node).left_shift : 0,
                                    .min = (int32_t)range.min,
                                    .max = (int32_t)range.max};
    return add_binary_step(lowering, "binary_q16", lowering->cpu->vectors->binary_q16, &params.walk,
                           sizeof params);
}

const isn_cpu_op isn_cpu_binary_ops[] = {
    {ISN_OP_ADD, supports_words, lower_words},
    {ISN_OP_SUB, supports_words, lower_words},
    {ISN_OP_MUL, supports_words, lower_words},
    {ISN_OP_DIV, supports_words, lower_words},
    {ISN_OP_MINIMUM, supports_words, lower_words},
    {ISN_OP_MAXIMUM, supports_words, lower_words},
    {ISN_OP_SQUARED_DIFFERENCE, supports_words, lower_words},
    {ISN_OP_PRELU, supports_words, lower_words},
    {ISN_OP_ADD, supports_bytes, lower_bytes},
    {ISN_OP_SUB, supports_bytes, lower_bytes},
    {ISN_OP_MUL, supports_bytes, lower_bytes},
    {ISN_OP_SQUARED_DIFFERENCE, supports_bytes, lower_bytes},
    {ISN_OP_PRELU, supports_bytes, lower_bytes},
    {ISN_OP_ADD, supports_shorts, lower_shorts},
    {ISN_OP_SUB, supports_shorts, lower_shorts},
    {ISN_OP_MUL, supports_shorts, lower_shorts},
    {ISN_OP_MINIMUM, supports_shorts, lower_shorts},
    {ISN_OP_MAXIMUM, supports_shorts, lower_shorts},
    {0},
};
