/* The unary operators, and the conversions. */
#include "backends/cpu/unary.h"

#include "backends/cpu/requant.h"
#include "ir/ops/unary.h"

static const struct float_function {
    isn_op op;
    isn_unary_function function;
    float cycles; /* for each element, on 8 lanes */
} float_functions[] = {
    {ISN_OP_CLAMP, ISN_FUNCTION_CLAMP, 0.3F},
    {ISN_OP_ABS, ISN_FUNCTION_ABS, 0.3F},
    {ISN_OP_NEG, ISN_FUNCTION_NEG, 0.3F},
    {ISN_OP_SQUARE, ISN_FUNCTION_SQUARE, 0.3F},
    {ISN_OP_SQRT, ISN_FUNCTION_SQRT, 0.7F},
    {ISN_OP_RSQRT, ISN_FUNCTION_RSQRT, 1.2F},
    {ISN_OP_EXP, ISN_FUNCTION_EXP, 1},
    {ISN_OP_LOG, ISN_FUNCTION_LOG, 1.2F},
    {ISN_OP_SIN, ISN_FUNCTION_SIN, 1.2F},
    {ISN_OP_COS, ISN_FUNCTION_COS, 1.2F},
    {ISN_OP_POW, ISN_FUNCTION_SQUARE, 0.3F},
    {ISN_OP_LOGISTIC, ISN_FUNCTION_LOGISTIC, 1},
    {ISN_OP_TANH, ISN_FUNCTION_TANH, 1},
    {ISN_OP_ERF, ISN_FUNCTION_ERF, 1.8F},
    {ISN_OP_GELU, ISN_FUNCTION_GELU, 1.5F},
    {ISN_OP_GELU_TANH, ISN_FUNCTION_GELU_TANH, 1.5F},
    {ISN_OP_HARD_SWISH, ISN_FUNCTION_HARD_SWISH, 0.3F},
    {ISN_OP_LEAKY_RELU, ISN_FUNCTION_LEAKY_RELU, 0.3F},
    {ISN_OP_ELU, ISN_FUNCTION_ELU, 1},
    {ISN_OP_ROUND, ISN_FUNCTION_ROUND, 0.3F},
    {ISN_OP_CAST, ISN_FUNCTION_FROM_I32, 0.3F},
};

static isonn_status add_map_step(isn_lowering *lowering, const char *name, isn_kernel *kernel,
                                 const void *params, size_t params_size, double cycles) {
    const isn_tensor *y =
        lowering->partition->nodes[lowering->position + lowering->fused_nodes]->outputs[0];
    const size_t rows = isn_tensor_elements(y);
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = name,
                    .kernel = kernel,
                    .params = params,
                    ISN_SLOTS(isn_cpu_read_in_place(lowering, lowering->node->inputs[0], y),
                              isn_cpu_write(lowering, y)),
                    .rows = rows,
                    .grain = isn_cpu_grain(lowering, rows, cycles, ISN_ALIGNMENT)},
        params_size);
}

static const struct float_function *float_function_of(const isn_node *node) {
    const isonn_type input = node->op == ISN_OP_CAST ? ISONN_INT32 : ISONN_FLOAT32;
    if (node->inputs[0]->type != input || !isn_cpu_is_f32(node->outputs[0]))
        return NULL;
    for (size_t i = 0; i < ISN_COUNT_OF(float_functions); i++)
        if (float_functions[i].op == node->op)
            return &float_functions[i];
    return NULL;
}

static bool starts_a_swish(const isn_lowering *lowering) {
    const isn_node *user = isn_cpu_fusable_user(lowering);
    if (lowering->node->op != ISN_OP_LOGISTIC || !user || user->op != ISN_OP_MUL)
        return false;
    const isn_tensor *x = lowering->node->inputs[0];
    return (user->inputs[0] == x || user->inputs[1] == x) && isn_cpu_is_f32(user->outputs[0]) &&
           !isn_node_clamps(user);
}

static isonn_status lower_float_function(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    const struct float_function *row = float_function_of(node);
    isn_unary_f32_params params = {.function = row->function};
    if (node->op == ISN_OP_CLAMP) {
        params.alpha = ((const isn_clamp_attrs *)node->attrs)->clamp.min;
        params.beta = ((const isn_clamp_attrs *)node->attrs)->clamp.max;
    } else if (node->op == ISN_OP_LEAKY_RELU || node->op == ISN_OP_ELU) {
        params.alpha = ((const isn_alpha_attrs *)node->attrs)->alpha;
    } else if (starts_a_swish(lowering)) {
        params.function = ISN_FUNCTION_SWISH;
        lowering->fused_nodes++;
    }
    return add_map_step(lowering, "unary_f32", lowering->cpu->vectors->unary_f32, &params,
                        sizeof params, row->cycles);
}

isonn_status isn_cpu_lookup(isn_lowering *lowering, isn_slot source, isn_slot target, size_t count,
                            const isn_lookup_params *params) {
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "lookup",
                    .kernel = lowering->cpu->vectors->lookup,
                    .params = params,
                    ISN_SLOTS(source, target),
                    .rows = count,
                    .grain = isn_cpu_grain(lowering, count, 0.3, ISN_ALIGNMENT)},
        sizeof *params);
}

static bool maps_bytes(const isn_node *node) {
    return isn_cpu_is_q8(node->inputs[0]) && isn_cpu_is_q8(node->outputs[0]) &&
           (node->op != ISN_OP_LOOKUP || node->inputs[1]->data);
}

isonn_status isn_cpu_tabulate(const isn_lowering *lowering, const void *values, size_t count,
                              void *table) {
    const isn_node *node = lowering->node;
    isn_tensor x = *node->inputs[0];
    isn_tensor y = *node->outputs[0];
    x.shape = y.shape = ISN_SHAPE((int64_t)count);
    isn_node probe = *node;
    probe.inputs = (isn_tensor *[]){&x, isn_node_input(node, 1)};
    probe.outputs = (isn_tensor *[]){&y};
    const void *const inputs[] = {values, probe.inputs[1] ? probe.inputs[1]->data : NULL};
    return lowering->cpu->options.evaluate(&probe, inputs, &table);
}

static isonn_status lower_byte_table(isn_lowering *lowering) {
    const isn_node *node = lowering->node;
    uint8_t bytes[ISN_BYTE_TABLE_SIZE];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    isn_lookup_params params;
    ISN_TRY(isn_cpu_tabulate(lowering, bytes, sizeof bytes, params.table));
    return isn_cpu_lookup(
        lowering, isn_cpu_read_in_place(lowering, node->inputs[0], node->outputs[0]),
        isn_cpu_write(lowering, node->outputs[0]), isn_tensor_elements(node->outputs[0]), &params);
}

static bool supports_unary(const isn_node *node) {
    return float_function_of(node) || maps_bytes(node);
}

static isonn_status lower_unary(isn_lowering *lowering) {
    return maps_bytes(lowering->node) ? lower_byte_table(lowering) : lower_float_function(lowering);
}

static bool supports_square(const isn_node *node) {
    const isn_tensor *exponent = node->inputs[1];
    return float_function_of(node) && exponent->data && isn_tensor_elements(exponent) == 1 &&
           !isn_tensor_is_quantized(exponent) &&
           isn_load_real(exponent->type, exponent->data, 0) == 2;
}

static bool supports_to_bytes(const isn_node *node) {
    return isn_cpu_is_f32(node->inputs[0]) && isn_cpu_is_q8(node->outputs[0]);
}

static isonn_status lower_to_bytes(isn_lowering *lowering) {
    static const isn_tie_rule ties[] = {[ISONN_ROUND_DOUBLE] = ISN_TIES_AWAY,
                                        [ISONN_ROUND_NEAREST_EVEN] = ISN_TIES_EVEN,
                                        [ISONN_ROUND_SHIFT] = ISN_TIES_UP};
    const isn_node *node = lowering->node;
    isn_tensor y = *node->outputs[0];
    if (node->op == ISN_OP_CAST)
        y.quant.count = 0;
    const isn_quantize_params params = {
        isn_tensor_scale(&y, 0), node->op == ISN_OP_CAST ? ISN_TIES_TRUNCATE : ties[node->rounding],
        isn_cpu_output_range(&y, (isn_clamp)ISN_NO_CLAMP, node->rounding)};
    return add_map_step(lowering, "quantize", lowering->cpu->vectors->quantize, &params,
                        sizeof params, 0.7);
}

static bool supports_from_bytes(const isn_node *node) {
    return isn_cpu_is_q8(node->inputs[0]) && isn_cpu_is_f32(node->outputs[0]);
}

static isonn_status lower_from_bytes(isn_lowering *lowering) {
    isn_tensor x = *lowering->node->inputs[0];
    if (lowering->node->op == ISN_OP_CAST)
        x.quant.count = 0;
    const isn_dequantize_params params = {isn_cpu_flip(&x, false), isn_cpu_zero_point(&x, 0, false),
                                          isn_tensor_scale(&x, 0)};
    return add_map_step(lowering, "dequantize", lowering->cpu->vectors->dequantize, &params,
                        sizeof params, 0.3);
}

#define UNARY(op)                                                                                  \
    { op, supports_unary, lower_unary }

const isn_cpu_op isn_cpu_unary_ops[] = {
    UNARY(ISN_OP_ABS),
    UNARY(ISN_OP_NEG),
    UNARY(ISN_OP_SIGN),
    UNARY(ISN_OP_FLOOR),
    UNARY(ISN_OP_CEIL),
    UNARY(ISN_OP_ROUND),
    UNARY(ISN_OP_SQUARE),
    UNARY(ISN_OP_SQRT),
    UNARY(ISN_OP_RSQRT),
    UNARY(ISN_OP_EXP),
    UNARY(ISN_OP_LOG),
    UNARY(ISN_OP_SIN),
    UNARY(ISN_OP_COS),
    UNARY(ISN_OP_TANH),
    UNARY(ISN_OP_ERF),
    UNARY(ISN_OP_LOGISTIC),
    UNARY(ISN_OP_CLAMP),
    UNARY(ISN_OP_LEAKY_RELU),
    UNARY(ISN_OP_ELU),
    UNARY(ISN_OP_GELU),
    UNARY(ISN_OP_GELU_TANH),
    UNARY(ISN_OP_HARD_SWISH),
    UNARY(ISN_OP_SOFTPLUS),
    UNARY(ISN_OP_LOOKUP),
    UNARY(ISN_OP_CAST),
    UNARY(ISN_OP_QUANTIZE),
    {ISN_OP_POW, supports_square, lower_float_function},
    {ISN_OP_CAST, supports_to_bytes, lower_to_bytes},
    {ISN_OP_QUANTIZE, supports_to_bytes, lower_to_bytes},
    {ISN_OP_CAST, supports_from_bytes, lower_from_bytes},
    {ISN_OP_DEQUANTIZE, supports_from_bytes, lower_from_bytes},
    {0},
};
