/* Layers that pass their values on: input, output, flatten and reshape; and the user's own. */
#include "nnom_internal.h"

nnom_status_t default_build(nnom_layer_t *layer) {
    const nnom_tensor_t *input = layer->in->tensor;
    const isn_nnom_view x = isn_nnom_view_of(input);
    ISN_NNOM_TRY(isn_nnom_set_output(layer, input->num_dim, x.h, x.w, x.c, input->q_dec[0]));
    layer->out->tensor->bitwidth = input->bitwidth;
    return NN_SUCCESS;
}

nnom_status_t default_run(nnom_layer_t *layer) {
    const nnom_tensor_t *input = layer->in->tensor, *output = layer->out->tensor;
    if (output->p_data != input->p_data)
        nnom_memcpy(output->p_data, input->p_data,
                    MIN(tensor_size_byte(input), tensor_size_byte(output)));
    return NN_SUCCESS;
}

static nnom_status_t build_input(nnom_layer_t *layer) {
    const nnom_io_layer_t *io = (nnom_io_layer_t *)layer;
    ISN_NNOM_REQUIRE(io->buf, NN_ARGUMENT_ERROR, "its buffer is NULL");
    ISN_NNOM_TRY(isn_nnom_set_output(layer, 3, io->shape.h, io->shape.w, io->shape.c, io->dec_bit));
    layer->in->tensor = layer->out->tensor;
    return NN_SUCCESS;
}

static nnom_status_t run_input(nnom_layer_t *layer) {
    const nnom_io_layer_t *io = (nnom_io_layer_t *)layer;
    if (ISN_NNOM_CHW)
        hwc2chw_q7(io->shape, io->buf, layer->out->tensor->p_data);
    else
        nnom_memcpy(layer->out->tensor->p_data, io->buf, shape_size(&io->shape));
    return NN_SUCCESS;
}

static nnom_status_t build_output(nnom_layer_t *layer) {
    const nnom_io_layer_t *io = (nnom_io_layer_t *)layer;
    ISN_NNOM_REQUIRE(io->buf, NN_ARGUMENT_ERROR, "its buffer is NULL");
    ISN_NNOM_REQUIRE(shape_size(&io->shape) >= tensor_size(layer->in->tensor), NN_SIZE_MISMATCH,
                     "its buffer is smaller than its input");
    return default_build(layer);
}

static nnom_status_t run_output(nnom_layer_t *layer) {
    const nnom_tensor_t *input = layer->in->tensor;
    nnom_memcpy(((nnom_io_layer_t *)layer)->buf, input->p_data, tensor_size(input));
    return default_run(layer);
}

static nnom_layer_t *new_io(nnom_layer_type_t type, nnom_3d_shape_t size, void *buffer,
                            int32_t dec_bit) {
    const bool is_input = type == NNOM_INPUT;
    nnom_io_layer_t *io = isn_nnom_new_layer(
        sizeof *io, type, is_input ? build_input : build_output, is_input ? run_input : run_output);
    if (!io)
        return NULL;
    io->shape = size;
    io->buf = buffer;
    io->dec_bit = dec_bit;
    return is_input ? &io->super : isn_nnom_in_place(&io->super);
}

static nnom_layer_t *configure_io(nnom_layer_type_t type, const nnom_io_config_t *config) {
    if (!isn_nnom_has(config) || !isn_nnom_has(config->tensor))
        return NULL;
    const nnom_tensor_t *tensor = config->tensor;
    if (!tensor_size(tensor) || tensor->num_dim > 3 || tensor->bitwidth > 8 || !tensor->q_dec) {
        isn_nnom_fail(NN_ARGUMENT_ERROR, "inputs and outputs have 8 bits, and rank 1 to 3");
        return NULL;
    }
    const isn_nnom_view x = isn_nnom_view_of(tensor);
    const nnom_3d_shape_t size = shape((size_t)x.h, (size_t)x.w, (size_t)x.c);
    return isn_nnom_configured(new_io(type, size, x.data, tensor->q_dec[0]), config);
}

nnom_layer_t *Input(nnom_3d_shape_t size, void *buffer) {
    return new_io(NNOM_INPUT, size, buffer, 7);
}

nnom_layer_t *Output(nnom_3d_shape_t size, void *buffer) {
    return new_io(NNOM_OUTPUT, size, buffer, 7);
}

nnom_layer_t *input_s(const nnom_io_config_t *config) {
    return configure_io(NNOM_INPUT, config);
}

nnom_layer_t *output_s(const nnom_io_config_t *config) {
    return configure_io(NNOM_OUTPUT, config);
}

static nnom_status_t build_flatten(nnom_layer_t *layer) {
    const nnom_tensor_t *input = layer->in->tensor;
    if (!isn_nnom_view_of(input).is_planar)
        isn_nnom_in_place(layer);
    return isn_nnom_set_output(layer, 1, 1, 1, (int64_t)tensor_size(input), input->q_dec[0]);
}

static nnom_status_t run_flatten(nnom_layer_t *layer) {
    if (!isn_nnom_view_of(layer->in->tensor).is_planar)
        return default_run(layer);
    tensor_chw2hwc_q7(layer->out->tensor, layer->in->tensor);
    return NN_SUCCESS;
}

nnom_layer_t *Flatten(void) {
    return isn_nnom_new_layer(sizeof(nnom_layer_t), NNOM_FLATTEN, build_flatten, run_flatten);
}

nnom_layer_t *flatten_s(const nnom_flatten_config_t *config) {
    return isn_nnom_configured(Flatten(), config);
}

static nnom_status_t build_reshape(nnom_layer_t *layer) {
    const nnom_reshape_config_t *config = (nnom_reshape_config_t *)layer->config;
    const nnom_tensor_t wanted = {.dim = config->dim, .num_dim = config->num_dim};
    const nnom_tensor_t *input = layer->in->tensor;
    ISN_NNOM_REQUIRE(wanted.num_dim <= 3, NN_ARGUMENT_ERROR, "its rank is over 3");
    ISN_NNOM_REQUIRE(tensor_size(&wanted) == tensor_size(input), NN_SIZE_MISMATCH,
                     "its shape and its input differ in size");
    const isn_nnom_view y = isn_nnom_view_of(&wanted);
    return isn_nnom_set_output(layer, wanted.num_dim, y.h, y.w, y.c, input->q_dec[0]);
}

nnom_layer_t *reshape_s(const nnom_reshape_config_t *config) {
    if (!isn_nnom_has(config))
        return NULL;
    nnom_layer_t *layer =
        isn_nnom_new_layer(sizeof *layer, NNOM_RESHAPE, build_reshape, default_run);
    return isn_nnom_configured(isn_nnom_in_place(layer), config);
}

nnom_layer_t *BaseLayer(void) {
    return isn_nnom_in_place(
        isn_nnom_new_layer(sizeof(nnom_layer_t), NNOM_BASE, default_build, default_run));
}

nnom_layer_t *baselayer_s(const nnom_layer_config_t *config) {
    return isn_nnom_configured(BaseLayer(), config);
}

nnom_layer_t *Lambda(nnom_layer_method_t *run, nnom_layer_method_t *build,
                     nnom_layer_method_t *release, void *parameters) {
    nnom_lambda_layer_t *lambda = isn_nnom_new_layer(
        sizeof *lambda, NNOM_LAMBDA, build ? build : default_build, run ? run : default_run);
    if (!lambda)
        return NULL;
    lambda->super.free = release;
    lambda->parameters = parameters;
    return &lambda->super;
}

nnom_layer_t *lambda_s(const nnom_lambda_config_t *config) {
    if (!isn_nnom_has(config))
        return NULL;
    return isn_nnom_configured(Lambda(config->run_func_name, config->build_func_name,
                                      config->free_func_name, config->parameters),
                               config);
}
