#include "emit.h"

#include <stdlib.h>

#define BYTE_VALUES 256

isonn_tensor isn_nnom_refuse(isn_emitter *e, isonn_status status, const char *cause) {
    if (e->status == ISONN_OK) {
        e->status = status;
        e->cause = cause;
    }
    return ISONN_NO_TENSOR;
}

void *isn_nnom_temporary(isn_emitter *e, size_t count, size_t size) {
    void *memory = e->status == ISONN_OK ? calloc(count, size) : NULL;
    if (!memory)
        isn_nnom_refuse(e, ISONN_ERROR_MEMORY, "memory ran out");
    return memory;
}

isonn_tensor_spec isn_nnom_values(isonn_type type) {
    return (isonn_tensor_spec){.struct_size = sizeof(isonn_tensor_spec),
                               .role = ISONN_ROLE_TRANSIENT,
                               .type = type,
                               .scale = type == ISONN_INT32 ? 0 : 1};
}

isonn_tensor_spec isn_nnom_shaped(isonn_type type, const int32_t *dims, size_t rank) {
    isonn_tensor_spec spec = isn_nnom_values(type);
    spec.rank = (int)rank;
    for (size_t i = 0; i < rank; i++)
        spec.shape[i] = dims[i];
    return spec;
}

isonn_tensor isn_nnom_tensor(isn_emitter *e, isonn_tensor_spec spec) {
    isonn_tensor tensor = ISONN_NO_TENSOR;
    if (e->status == ISONN_OK)
        e->status = isonn_builder_add_tensor(e->builder, &spec, &tensor);
    return tensor;
}

isonn_tensor isn_nnom_constant(isn_emitter *e, isonn_tensor_spec spec, const void *data) {
    spec.role = ISONN_ROLE_CONSTANT;
    spec.data = data;
    spec.size = spec.type == ISONN_INT32 ? 4 : spec.type == ISONN_INT16 ? 2 : 1;
    for (int i = 0; i < spec.rank; i++)
        spec.size *= (size_t)spec.shape[i];
    return isn_nnom_tensor(e, spec);
}

isonn_tensor isn_nnom_numbers(isn_emitter *e, const int32_t *numbers, size_t count) {
    return isn_nnom_constant(e, isn_nnom_shaped(ISONN_INT32, ISN_NUMBERS((int32_t)count)), numbers);
}

static isonn_tensor add_node(isn_emitter *e, const char *op, isonn_tensor_spec output,
                             const isonn_tensor *inputs, size_t input_count,
                             const isonn_attribute *attributes, size_t attribute_count) {
    const isonn_tensor y = isn_nnom_tensor(e, output);
    const isonn_op_spec spec = {sizeof spec, op, e->name,    inputs,          input_count,
                                &y,          1,  attributes, attribute_count, ISONN_ROUND_SHIFT};
    if (e->status == ISONN_OK)
        e->status = isonn_builder_add_op(e->builder, &spec);
    return e->status == ISONN_OK ? y : ISONN_NO_TENSOR;
}

isonn_tensor isn_nnom_op(isn_emitter *e, const char *op, isonn_type type,
                         const isonn_tensor *inputs, size_t input_count,
                         const isonn_attribute *attributes, size_t attribute_count) {
    return add_node(e, op, isn_nnom_values(type), inputs, input_count, attributes, attribute_count);
}

isonn_tensor isn_nnom_relabel(isn_emitter *e, isonn_tensor x, isonn_tensor_spec spec) {
    return add_node(e, "IDENTITY", spec, &x, 1, ISN_NONE);
}

isonn_tensor isn_nnom_reshape(isn_emitter *e, isonn_tensor x, const int32_t *dims, size_t rank) {
    const isonn_tensor inputs[] = {x, isn_nnom_numbers(e, dims, rank)};
    return isn_nnom_op(e, "RESHAPE", ISONN_INT8, inputs, 2, ISN_NONE);
}

/* isonn always adds half a step before it shifts. This is what must be taken off beforehand. */
static int32_t excess_of(int32_t shift) {
    return (1 << shift >> 1) - NNOM_ROUND(shift);
}

/* An operator whose int8 output has steps of 2^shift. */
static isonn_tensor shifting_op(isn_emitter *e, const char *op, int32_t shift,
                                const isonn_tensor *inputs, size_t count) {
    isonn_tensor_spec spec = isn_nnom_values(ISONN_INT8);
    spec.scale = ISONN_FIXED_POINT(-shift);
    const isonn_tensor y = add_node(e, op, spec, inputs, count, ISN_NONE);
    return isn_nnom_relabel(e, y, isn_nnom_values(ISONN_INT8));
}

isonn_tensor isn_nnom_combine(isn_emitter *e, const char *op, int32_t shift,
                              const isonn_tensor *inputs, size_t count) {
    if (count == 2 && excess_of(shift) == 0)
        return shifting_op(e, op, shift, inputs, 2);
    isonn_tensor result = isn_nnom_op(e, "CAST", ISONN_INT32, inputs, 1, ISN_NONE);
    for (size_t i = 1; i < count; i++) {
        const isonn_tensor wide = isn_nnom_op(e, "CAST", ISONN_INT32, inputs + i, 1, ISN_NONE);
        result = isn_nnom_op(e, op, ISONN_INT32, ISN_INPUTS(result, wide), ISN_NONE);
    }
    isonn_tensor_spec spec = isn_nnom_values(ISONN_INT32);
    spec.scale = 1;
    spec.zero_point = excess_of(shift);
    result = isn_nnom_relabel(e, result, spec);
    return shifting_op(e, "QUANTIZE", shift, &result, 1);
}

isonn_tensor isn_nnom_weigh(isn_emitter *e, isn_nnom_product p, const isonn_attribute *attributes,
                            size_t attribute_count) {
    const size_t channels = (size_t)p.weights.shape[p.axis];
    float *scales = isn_nnom_temporary(e, channels, sizeof *scales);
    int32_t *biases = isn_nnom_temporary(e, channels, sizeof *biases);
    for (int32_t c = 0; scales && biases && c < (int32_t)channels; c++) {
        const int32_t shift = p.scaling.output_shifts[c * p.scaling.step];
        scales[c] = ISONN_FIXED_POINT(shift);
        biases[c] = (int32_t)(isn_nnom_bias(&p.scaling, c) - (uint32_t)excess_of(shift));
    }
    p.weights.scale = p.scaling.step ? 0 : ISONN_FIXED_POINT(p.scaling.output_shifts[0]);
    p.weights.scale_count = p.scaling.step ? channels : 0;
    p.weights.scale_axis = p.axis;
    p.weights.scales = scales;
    const isonn_tensor inputs[] = {p.x, isn_nnom_constant(e, p.weights, p.data),
                                   isn_nnom_numbers(e, biases, channels)};
    free(scales);
    free(biases);
    return isn_nnom_op(e, p.op, ISONN_INT8, inputs, 3, attributes, attribute_count);
}

int8_t *isn_nnom_plain_rows(isn_emitter *e, const int8_t *matrix, int32_t rows, int32_t depth,
                            int32_t block) {
    int8_t *plain = isn_nnom_temporary(e, (size_t)rows, (size_t)depth);
    for (int32_t i = 0; plain && i < rows * depth; i++)
        plain[i] =
            matrix[block ? isn_nnom_interleaved(block, rows, depth, i / depth, i % depth) : i];
    return plain;
}

/* A clamp, unlike a table, joins the operator before it. */
isonn_tensor isn_nnom_tabulate(isn_emitter *e, isonn_tensor x, nnom_activation_t *act,
                               int32_t dec_bit) {
    if (act->type == ACT_UNKNOWN)
        return isn_nnom_refuse(e, ISONN_ERROR_UNSUPPORTED, "its activation is the user's own code");
    int8_t table[BYTE_VALUES];
    for (int i = 0; i < BYTE_VALUES; i++)
        table[i] = (int8_t)(i + INT8_MIN);
    nnom_tensor_t ramp = {table, &(uint16_t){BYTE_VALUES}, &dec_bit, .num_dim = 1, .bitwidth = 8};
    act_tensor_run(act, &ramp);
    act->tensor = NULL;
    const int min = table[0], max = table[BYTE_VALUES - 1];
    bool is_clamp = min <= max;
    for (int i = 0; i < BYTE_VALUES; i++)
        is_clamp &= table[i] == MIN(MAX(i + INT8_MIN, min), max);
    if (is_clamp)
        return isn_nnom_op(e, "CLAMP", ISONN_INT8, &x, 1, ISN_ATTRIBUTES({"clamp", 2, {min, max}}));
    const isonn_tensor values =
        isn_nnom_constant(e, isn_nnom_shaped(ISONN_INT8, ISN_NUMBERS(BYTE_VALUES)), table);
    return isn_nnom_op(e, "LOOKUP", ISONN_INT8, ISN_INPUTS(x, values), ISN_NONE);
}
