/* The constants of convolutions, dense layers and cells. */
#include "nnom_internal.h"

nnom_tensor_t *isn_nnom_wrap(const void *data) {
    nnom_tensor_t *tensor = new_tensor(NNOM_QTYPE_PER_TENSOR, 1, 1);
    if (tensor)
        tensor->p_data = (void *)data;
    return tensor;
}

nnom_status_t isn_nnom_check_constant(const nnom_tensor_t *tensor, int64_t count) {
    ISN_NNOM_REQUIRE(tensor && tensor->p_data && tensor->q_dec, NN_ARGUMENT_ERROR,
                     "its weights, or their Q formats, are NULL");
    ISN_NNOM_REQUIRE(tensor->bitwidth <= 8, NN_ARGUMENT_ERROR, "only 8-bit weights are supported");
    ISN_NNOM_REQUIRE(count <= ISN_NNOM_MOST_ELEMENTS, NN_LENGTH_ERROR, "it has over 2^28 weights");
    ISN_NNOM_REQUIRE(tensor_size(tensor) == 0 || (int64_t)tensor_size(tensor) == count,
                     NN_SIZE_MISMATCH, "its weights or biases do not fit its input and output");
    return NN_SUCCESS;
}

isn_nnom_scaling isn_nnom_scaling_of(const nnom_layer_t *layer) {
    if (layer->type == NNOM_DENSE) {
        const nnom_dense_layer_t *dense = (const nnom_dense_layer_t *)layer;
        return (isn_nnom_scaling){dense->bias ? dense->bias->p_data : NULL, dense->bias_lshift,
                                  dense->output_rshift, 0};
    }
    const nnom_conv2d_layer_t *conv = (const nnom_conv2d_layer_t *)layer;
    return (isn_nnom_scaling){conv->bias ? conv->bias->p_data : NULL, conv->bias_lshift,
                              conv->output_rshift, conv->weight->qtype == NNOM_QTYPE_PER_AXIS};
}

nnom_status_t isn_nnom_check_weights(const nnom_layer_t *layer, const nnom_tensor_t *weight,
                                     const nnom_tensor_t *bias, int64_t depth, int64_t channels) {
    ISN_NNOM_REQUIRE(channels <= UINT16_MAX && depth <= ISN_NNOM_MOST_ELEMENTS, NN_LENGTH_ERROR,
                     "it has over 65535 channels, or 2^28 weights");
    ISN_NNOM_TRY(isn_nnom_check_constant(weight, depth * channels));
    const isn_nnom_scaling scaling = isn_nnom_scaling_of(layer);
    if (scaling.biases)
        ISN_NNOM_TRY(isn_nnom_check_constant(bias, channels));
    ISN_NNOM_REQUIRE(scaling.output_shifts && (scaling.bias_shifts || !scaling.biases),
                     NN_ARGUMENT_ERROR, "its shifts are NULL");
    for (int32_t c = 0; c < (scaling.step ? channels : 1); c++) {
        ISN_NNOM_TRY(isn_nnom_check_shift(scaling.output_shifts[c]));
        ISN_NNOM_TRY(isn_nnom_check_shift(scaling.biases ? scaling.bias_shifts[c] : 0));
    }
    return NN_SUCCESS;
}
