#include "nnom_internal.h"

static nnom_status_t build(nnom_layer_t *layer) {
    ISN_NNOM_REQUIRE(tensor_size(layer->in->tensor) <= (size_t)(INT32_MAX / isn_nnom_power(0)),
                     NN_LENGTH_ERROR, "its input is too large for 32-bit sums");
    ISN_NNOM_TRY(default_build(layer));
    layer->out->tensor->q_dec[0] = 7;
    return NN_SUCCESS;
}

static nnom_status_t run(nnom_layer_t *layer) {
    const size_t count = tensor_size(layer->in->tensor);
    const int8_t *x = layer->in->tensor->p_data;
    int8_t *y = layer->out->tensor->p_data;
    int32_t largest = INT8_MIN, sum = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, x[i]);
    for (size_t i = 0; i < count; i++)
        sum += isn_nnom_power(largest - x[i]);
    const int32_t unit = ISN_NNOM_SOFTMAX_ONE / MAX(sum, 1);
    for (size_t i = 0; i < count; i++)
        y[i] = isn_nnom_saturate((unit * isn_nnom_power(largest - x[i])) >> ISN_NNOM_SOFTMAX_SHIFT);
    return NN_SUCCESS;
}

nnom_layer_t *Softmax(void) {
    return isn_nnom_new_layer(sizeof(nnom_layer_t), NNOM_SOFTMAX, build, run);
}

nnom_layer_t *softmax_s(const nnom_softmax_config_t *config) {
    return isn_nnom_configured(Softmax(), config);
}
