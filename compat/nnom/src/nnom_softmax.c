#include "nnom_internal.h"
#include "nnom_target.h"

#include "kernels/micro/q_format.h"

static nnom_status_t build(nnom_layer_t *layer) {
    ISN_NNOM_REQUIRE(tensor_size(layer->in->tensor) <= INT32_MAX / 256, NN_LENGTH_ERROR,
                     "its input is too large for 32-bit sums");
    ISN_NNOM_TRY(default_build(layer));
    layer->out->tensor->q_dec[0] = 7;
    return NN_SUCCESS;
}

static nnom_status_t run(nnom_layer_t *layer) {
    const isn_softmax2_params params = {(int32_t)tensor_size(layer->in->tensor)};
    void *const buffers[] = {layer->out->tensor->p_data, layer->in->tensor->p_data};
    isn_softmax2(&params, &(isn_call){.buffers = buffers, .end = 1});
    return NN_SUCCESS;
}

nnom_layer_t *Softmax(void) {
    return isn_nnom_new_layer(sizeof(nnom_layer_t), NNOM_SOFTMAX, build, run);
}

nnom_layer_t *softmax_s(const nnom_softmax_config_t *config) {
    return isn_nnom_configured(Softmax(), config);
}
