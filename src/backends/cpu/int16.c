#include "backends/cpu/int16.h"

#include "backends/cpu/unary.h"

enum {
    /* Filling a table then takes no longer than eight runs without one. */
    FEWEST_TABLE_ELEMENTS = ISN_INT16_VALUES / 8
};

isonn_status isn_cpu_convert_q16(isn_lowering *lowering, isn_slot source, isn_slot target,
                                 size_t count, isn_convert_q16_params params) {
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "convert_q16",
                    .kernel = lowering->cpu->vectors->convert_q16,
                    .params = &params,
                    ISN_SLOTS(source, target),
                    .rows = count,
                    .grain = isn_cpu_grain(lowering, count, 0.5, ISN_ALIGNMENT)},
        sizeof params);
}

static bool supports_conversion(const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    return (isn_cpu_is_q16(x) && isn_cpu_is_f32(y)) ||
           (isn_cpu_is_f32(x) && isn_cpu_is_q16(y) && node->rounding == ISONN_ROUND_DOUBLE);
}

static isonn_status lower_conversion(isn_lowering *lowering) {
    const isn_tensor *x = lowering->node->inputs[0];
    const isn_tensor *y = lowering->node->outputs[0];
    const bool to_floats = isn_cpu_is_f32(y);
    return isn_cpu_convert_q16(
        lowering, isn_cpu_read(lowering, x), isn_cpu_write(lowering, y), isn_tensor_elements(y),
        (isn_convert_q16_params){isn_tensor_scale(to_floats ? x : y, 0), to_floats});
}

static bool supports_table(const isn_node *node) {
    return isn_cpu_is_q16(node->inputs[0]) && isn_cpu_is_q16(node->outputs[0]) &&
           isn_tensor_elements(node->outputs[0]) >= FEWEST_TABLE_ELEMENTS;
}

static isonn_status lower_table(isn_lowering *lowering) {
    const isn_tensor *y = lowering->node->outputs[0];
    const size_t bytes = ISN_INT16_VALUES * sizeof(uint16_t);
    isn_region passing = {.allocator = lowering->region->allocator};
    uint16_t *values = isn_region_buffer(&passing, bytes);
    void *table = isn_region_buffer(lowering->region, bytes);
    for (size_t i = 0; values && i < ISN_INT16_VALUES; i++)
        values[i] = (uint16_t)i;
    const isonn_status status = values && table
                                    ? isn_cpu_tabulate(lowering, values, ISN_INT16_VALUES, table)
                                    : ISONN_ERROR_MEMORY;
    isn_region_clear(&passing);
    ISN_TRY(status);
    const size_t rows = isn_tensor_elements(y);
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "lookup_q16",
                    .kernel = isn_lookup_q16_kernel,
                    ISN_SLOTS(isn_cpu_read_in_place(lowering, lowering->node->inputs[0], y),
                              isn_cpu_write(lowering, y), isn_cpu_constant(lowering, table, bytes)),
                    .rows = rows,
                    .grain = isn_cpu_grain(lowering, rows, 2, ISN_ALIGNMENT)},
        0);
}

const isn_cpu_op isn_cpu_int16_ops[] = {
    {ISN_OP_QUANTIZE, supports_conversion, lower_conversion},
    {ISN_OP_DEQUANTIZE, supports_conversion, lower_conversion},
    {ISN_OP_QUANTIZE, supports_table, lower_table},
    {ISN_OP_CLAMP, supports_table, lower_table},
    {ISN_OP_LEAKY_RELU, supports_table, lower_table},
    {ISN_OP_LOGISTIC, supports_table, lower_table},
    {ISN_OP_TANH, supports_table, lower_table},
    {ISN_OP_GELU, supports_table, lower_table},
    {ISN_OP_EXP, supports_table, lower_table},
    {ISN_OP_ABS, supports_table, lower_table},
    {0},
};
