/* A model in the form that NNoM generates: a 1-D convolution, a ReLU, a pool and a dense layer. */
#include "nnom.h"

#define TENSOR(name, data, ...)                                                                    \
    static nnom_shape_data_t name##_dim[] = {__VA_ARGS__};                                         \
    static nnom_tensor_t name = {(void *)(data),                                                   \
                                 name##_dim,                                                       \
                                 &seven,                                                           \
                                 &zero,                                                            \
                                 NNOM_QTYPE_PER_TENSOR,                                            \
                                 sizeof name##_dim / sizeof *name##_dim,                           \
                                 8}

static nnom_qformat_param_t zero = 0, one = 1, seven = 7;
static int8_t nnom_input_data[5], nnom_output_data[2];
static const int8_t slopes[] = {-2, 2, 2, -2}, sums[] = {2, 0, 2, 0, 0, 2, 0, 2}, biases[] = {0, 1};
TENSOR(samples, nnom_input_data, 5, 1);
TENSOR(scores, nnom_output_data, 2);
TENSOR(conv_kernel, slopes, 2, 1, 2);
TENSOR(dense_kernel, sums, 4, 2);
TENSOR(bias, biases, 2);

static const nnom_io_config_t input_config = {{"samples"}, &samples};
static const nnom_io_config_t output_config = {{"rise and fall */"}, &scores};
static const nnom_conv2d_config_t conv_config = {.weight = &conv_kernel,
                                                 .bias = &bias,
                                                 .output_shift = &one,
                                                 .bias_shift = &one,
                                                 .filter_size = 2,
                                                 .kernel_size = {2},
                                                 .stride_size = {1},
                                                 .dilation_size = {1}};
static const nnom_pool_config_t pool_config = {
    .kernel_size = {2}, .stride_size = {2}, .num_dim = 1};
static const nnom_dense_config_t dense_config = {
    .weight = &dense_kernel, .bias = &bias, .output_shift = &one, .bias_shift = &one};

static nnom_model_t *nnom_model_create(void) {
    static nnom_model_t model;
    new_model(&model);
    nnom_layer_t *input = input_s(&input_config);
    nnom_layer_t *last = model.active(act_relu(), model.hook(conv2d_s(&conv_config), input));
    last = model.hook(dense_s(&dense_config), model.hook(maxpool_s(&pool_config), last));
    model_compile(&model, input, model.hook(output_s(&output_config), last));
    return &model;
}
