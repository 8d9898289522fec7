#include "nnom_internal.h"

static nnom_status_t build(nnom_layer_t *layer) {
    const nnom_dense_layer_t *dense = (nnom_dense_layer_t *)layer;
    const nnom_tensor_t *input = layer->in->tensor;
    const int64_t depth = (int64_t)tensor_size(input), units = (int64_t)dense->output_unit;
    ISN_NNOM_REQUIRE(depth <= UINT16_MAX, NN_LENGTH_ERROR, "it has over 65535 inputs");
    ISN_NNOM_TRY(isn_nnom_check_weights(layer, dense->weight, dense->bias, depth, units));
    layer->stat.macc = (size_t)(depth * units);
    return isn_nnom_set_output(layer, input->num_dim == 3 ? 2 : 1, 1, 1, units,
                               input->q_dec[0] + dense->weight->q_dec[0] - dense->output_rshift[0]);
}

static nnom_status_t run(nnom_layer_t *layer) {
    const nnom_dense_layer_t *dense = (nnom_dense_layer_t *)layer;
    const isn_nnom_scaling scaling = isn_nnom_scaling_of(layer);
    isn_nnom_multiply8(layer->in->tensor->p_data, (int32_t)tensor_size(layer->in->tensor),
                       dense->weight->p_data, (int32_t)dense->output_unit, DENSE_WEIGHT_OPT,
                       &scaling, layer->out->tensor->p_data);
    return NN_SUCCESS;
}

static nnom_status_t release(nnom_layer_t *layer) {
    delete_tensor(((nnom_dense_layer_t *)layer)->weight);
    delete_tensor(((nnom_dense_layer_t *)layer)->bias);
    return NN_SUCCESS;
}

nnom_layer_t *Dense(size_t units, const nnom_weight_t *weight, const nnom_bias_t *bias) {
    nnom_dense_layer_t *dense =
        isn_nnom_has(weight) ? isn_nnom_new_layer(sizeof *dense, NNOM_DENSE, build, run) : NULL;
    if (!dense)
        return NULL;
    dense->super.free = release;
    dense->output_unit = units;
    dense->weight = isn_nnom_wrap(weight->p_value);
    dense->output_rshift = &weight->shift;
    dense->bias = bias ? isn_nnom_wrap(bias->p_value) : NULL;
    dense->bias_lshift = bias ? &bias->shift : NULL;
    return &dense->super;
}

nnom_layer_t *dense_s(const nnom_dense_config_t *config) {
    nnom_dense_layer_t *dense =
        isn_nnom_has(config) ? isn_nnom_new_layer(sizeof *dense, NNOM_DENSE, build, run) : NULL;
    if (!dense)
        return NULL;
    dense->output_unit = tensor_get_num_channel(config->weight);
    dense->weight = config->weight;
    dense->output_rshift = config->output_shift;
    dense->bias = config->bias;
    dense->bias_lshift = config->bias_shift;
    return isn_nnom_configured(&dense->super, config);
}
