/* Layers of several inputs: add, subtract, multiply and concatenate. */
#include "nnom_internal.h"
#include "nnom_target.h"

static nnom_status_t build_arithmetic(nnom_layer_t *layer) {
    ISN_NNOM_TRY(isn_nnom_check_shift(((nnom_matrix_layer_t *)layer)->oshift));
    for (const nnom_layer_io_t *input = layer->in->aux; input; input = input->aux)
        ISN_NNOM_REQUIRE(tensor_size(input->tensor) == tensor_size(layer->in->tensor),
                         NN_SIZE_MISMATCH, "its inputs differ in size");
    return default_build(layer);
}

static nnom_status_t run_arithmetic(nnom_layer_t *layer) {
    const int32_t shift = ((nnom_matrix_layer_t *)layer)->oshift;
    const int32_t sign = layer->type == NNOM_SUB ? -1 : 1;
    const size_t count = tensor_size(layer->out->tensor);
    const nnom_layer_io_t *others = layer->in->aux;
    int8_t *y = layer->out->tensor->p_data, *first = layer->in->tensor->p_data;
    if (layer->type != NNOM_MULT && others && !others->aux) {
        const isn_linear_params linear = {.a_multiplier = 1,
                                          .b_multiplier = sign,
                                          .offset = NNOM_ROUND(shift),
                                          .shift = shift,
                                          .min = INT8_MIN,
                                          .max = INT8_MAX};
        void *const buffers[] = {y, first, others->tensor->p_data};
        isn_linear8(&linear, &(isn_call){.buffers = buffers, .end = count});
        return NN_SUCCESS;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t result = (uint32_t)first[i];
        for (const nnom_layer_io_t *input = others; input; input = input->aux) {
            const uint32_t value = (uint32_t)(sign * ((const int8_t *)input->tensor->p_data)[i]);
            result = layer->type == NNOM_MULT ? result * value : result + value;
        }
        y[i] = isn_nnom_saturate(isn_nnom_shift(result, shift));
    }
    return NN_SUCCESS;
}

static nnom_layer_t *new_arithmetic(nnom_layer_type_t type, int16_t shift) {
    nnom_matrix_layer_t *layer =
        isn_nnom_new_layer(sizeof *layer, type, build_arithmetic, run_arithmetic);
    if (layer)
        layer->oshift = shift;
    return (nnom_layer_t *)layer;
}

static nnom_layer_t *configure(nnom_layer_type_t type, const nnom_matrix_config_t *config) {
    if (!isn_nnom_has(config))
        return NULL;
    return isn_nnom_configured(new_arithmetic(type, config->output_shift), config);
}

nnom_layer_t *Add(int16_t shift) {
    return new_arithmetic(NNOM_ADD, shift);
}

nnom_layer_t *Sub(int16_t shift) {
    return new_arithmetic(NNOM_SUB, shift);
}

nnom_layer_t *Mult(int16_t shift) {
    return new_arithmetic(NNOM_MULT, shift);
}

nnom_layer_t *add_s(const nnom_matrix_config_t *config) {
    return configure(NNOM_ADD, config);
}

nnom_layer_t *sub_s(const nnom_matrix_config_t *config) {
    return configure(NNOM_SUB, config);
}

nnom_layer_t *mult_s(const nnom_matrix_config_t *config) {
    return configure(NNOM_MULT, config);
}

static nnom_status_t build_concat(nnom_layer_t *layer) {
    nnom_concat_layer_t *concat = (nnom_concat_layer_t *)layer;
    const nnom_tensor_t *first = layer->in->tensor;
    const int rank = first->num_dim;
    const int axis = concat->axis < 0 ? concat->axis + rank : MAX(concat->axis - 1, 0);
    ISN_NNOM_REQUIRE(axis >= 0 && axis < rank, NN_ARGUMENT_ERROR, "its inputs lack that axis");
    concat->axis = (int8_t)axis;
    const isn_nnom_view x = isn_nnom_view_of(first);
    int64_t size[] = {x.h, x.w, x.c};
    for (const nnom_layer_io_t *input = layer->in->aux; input; input = input->aux) {
        const isn_nnom_view part = isn_nnom_view_of(input->tensor);
        const int32_t more[] = {part.h, part.w, part.c};
        for (int i = 0; i < 3; i++) {
            const bool is_joined = i == axis + 3 - rank;
            ISN_NNOM_REQUIRE((is_joined || more[i] == size[i]) && part.is_planar == x.is_planar,
                             NN_ARGUMENT_ERROR, "its inputs differ along another axis");
            size[i] += is_joined ? more[i] : 0;
        }
    }
    return isn_nnom_set_output(layer, rank, size[0], size[1], size[2], first->q_dec[0]);
}

static nnom_status_t run_concat(nnom_layer_t *layer) {
    const int axis = ((nnom_concat_layer_t *)layer)->axis;
    const nnom_tensor_t *output = layer->out->tensor;
    const isn_nnom_view y = isn_nnom_view_of(output);
    int32_t rows = y.is_planar ? y.c : 1;
    for (int i = 0; i < axis; i++)
        rows *= output->dim[i];
    rows = y.is_planar && axis == 2 ? 1 : rows;
    const int32_t row_size = (int32_t)tensor_size(output) / rows;
    int8_t *start = y.data;
    for (const nnom_layer_io_t *input = layer->in; input; input = input->aux) {
        const int32_t length = (int32_t)tensor_size(input->tensor) / rows;
        const int8_t *x = input->tensor->p_data;
        for (int32_t row = 0; row < rows; row++)
            isn_copy(start + row * row_size, x + row * length, length);
        start += length;
    }
    return NN_SUCCESS;
}

nnom_layer_t *Concat(int8_t axis) {
    nnom_concat_layer_t *layer =
        isn_nnom_new_layer(sizeof *layer, NNOM_CONCAT, build_concat, run_concat);
    if (layer)
        layer->axis = axis;
    return (nnom_layer_t *)layer;
}

nnom_layer_t *concat_s(const nnom_concat_config_t *config) {
    return isn_nnom_has(config) ? isn_nnom_configured(Concat(config->axis), config) : NULL;
}
