/* NNoM's layers. Each is made from arguments, or by NAME_s() from a configuration that must outlive
 * it. A constructor that fails returns NULL, and model_compile() then says why. */
#ifndef ISN_NNOM_LAYERS_H
#define ISN_NNOM_LAYERS_H

#include "nnom.h"

#ifdef __cplusplus
extern "C" {
#endif

nnom_3d_shape_t shape(size_t h, size_t w, size_t c);
nnom_3d_shape_t kernel(size_t h, size_t w);
nnom_3d_shape_t stride(size_t h, size_t w);
nnom_3d_shape_t dilation(size_t h, size_t w);
nnom_border_t border(size_t top, size_t bottom, size_t left, size_t right);
size_t shape_size(const nnom_3d_shape_t *size);

/* ---- Input and output. Each run copies the buffers; the input's is always HWC. ---- */

typedef struct nnom_io_config_t {
    nnom_layer_config_t super;
    nnom_tensor_t *tensor;
} nnom_io_config_t;

typedef struct nnom_io_layer_t {
    nnom_layer_t super;
    nnom_3d_shape_t shape;
    nnom_qformat_param_t dec_bit;
    void *buf;
} nnom_io_layer_t;

nnom_layer_t *Input(nnom_3d_shape_t size, void *buffer);
nnom_layer_t *Output(nnom_3d_shape_t size, void *buffer);
nnom_layer_t *input_s(const nnom_io_config_t *config);
nnom_layer_t *output_s(const nnom_io_config_t *config);

/* ---- Layers with weights: sat8((sum + (bias << bias_shift) + half) >> output_shift) ---- */

typedef struct nnom_conv2d_config_t {
    nnom_layer_config_t super;
    nnom_qtype_t qtype; /* it is the weight's that gives each channel its own shifts */
    nnom_tensor_t *weight, *bias;
    nnom_qformat_param_t *output_shift, *bias_shift;
    uint32_t filter_size; /* output channels; in a depthwise layer, for each input channel */
    int8_t kernel_size[2], stride_size[2], padding_size[2], dilation_size[2];
    nnom_padding_t padding_type;
} nnom_conv2d_config_t, nnom_conv2d_trans_config_t;

typedef struct nnom_conv2d_layer_t {
    nnom_layer_t super;
    nnom_3d_shape_t kernel, stride, pad, dilation;
    nnom_padding_t padding_type;
    uint32_t filter_mult;
    nnom_tensor_t *weight, *bias;
    const nnom_qformat_param_t *output_rshift, *bias_lshift;
} nnom_conv2d_layer_t, nnom_conv2d_trans_layer_t;

typedef nnom_layer_t *nnom_conv2d_maker_t(uint32_t filters, nnom_3d_shape_t size,
                                          nnom_3d_shape_t step, nnom_3d_shape_t spread,
                                          nnom_padding_t padding, const nnom_weight_t *weight,
                                          const nnom_bias_t *bias);
nnom_conv2d_maker_t Conv2D, DW_Conv2D, Conv2DTrans;
nnom_layer_t *conv2d_s(const nnom_conv2d_config_t *config);
nnom_layer_t *dw_conv2d_s(const nnom_conv2d_config_t *config);
nnom_layer_t *conv2d_trans_s(const nnom_conv2d_config_t *config);

/* Headers that NNoM 0.3 generated leave out the dilation. */
#define ISN_NNOM_EIGHTH(a, b, c, d, e, f, g, h, ...) h
#define ISN_NNOM_ALL(...) __VA_ARGS__
#define ISN_NNOM_UNDILATED(filters, size, step, ...)                                               \
    filters, size, step, dilation(1, 1), __VA_ARGS__
#define ISN_NNOM_DILATED(...)                                                                      \
    ISN_NNOM_EIGHTH(__VA_ARGS__, ISN_NNOM_ALL, ISN_NNOM_UNDILATED, 0)(__VA_ARGS__)
#define Conv2D(...) (Conv2D)(ISN_NNOM_DILATED(__VA_ARGS__))
#define DW_Conv2D(...) (DW_Conv2D)(ISN_NNOM_DILATED(__VA_ARGS__))

typedef struct nnom_dense_config_t {
    nnom_layer_config_t super;
    nnom_qtype_t qtype;
    nnom_tensor_t *weight, *bias;
    nnom_qformat_param_t *output_shift, *bias_shift; /* one of each */
} nnom_dense_config_t;

typedef struct nnom_dense_layer_t {
    nnom_layer_t super;
    size_t output_unit;
    nnom_tensor_t *weight, *bias;
    const nnom_qformat_param_t *output_rshift, *bias_lshift;
} nnom_dense_layer_t;

nnom_layer_t *Dense(size_t units, const nnom_weight_t *weight, const nnom_bias_t *bias);
nnom_layer_t *dense_s(const nnom_dense_config_t *config);

/* ---- Pools. An average is sum / (count >> output_shift), truncated. A sum is shifted as in a
 * layer with weights. ---- */

typedef struct nnom_pool_config_t {
    nnom_layer_config_t super;
    nnom_padding_t padding_type;
    int16_t output_shift;
    int8_t kernel_size[2], stride_size[2], num_dim;
} nnom_pool_config_t;

typedef struct nnom_global_pool_config_t {
    nnom_layer_config_t super;
    int16_t output_shift;
} nnom_global_pool_config_t;

typedef struct nnom_maxpool_layer_t {
    nnom_layer_t super;
    nnom_3d_shape_t kernel, stride, pad;
    nnom_padding_t padding_type;
    int16_t output_shift;
} nnom_maxpool_layer_t, nnom_avgpool_layer_t, nnom_sumpool_layer_t;

nnom_layer_t *MaxPool(nnom_3d_shape_t size, nnom_3d_shape_t step, nnom_padding_t padding);
nnom_layer_t *AvgPool(nnom_3d_shape_t size, nnom_3d_shape_t step, nnom_padding_t padding);
nnom_layer_t *SumPool(nnom_3d_shape_t size, nnom_3d_shape_t step, nnom_padding_t padding);
nnom_layer_t *GlobalMaxPool(void);
nnom_layer_t *GlobalAvgPool(void);
nnom_layer_t *GlobalSumPool(void);
nnom_layer_t *maxpool_s(const nnom_pool_config_t *config);
nnom_layer_t *avgpool_s(const nnom_pool_config_t *config);
nnom_layer_t *sumpool_s(const nnom_pool_config_t *config);
nnom_layer_t *global_maxpool_s(const nnom_global_pool_config_t *config);
nnom_layer_t *global_avgpool_s(const nnom_global_pool_config_t *config);
nnom_layer_t *global_sumpool_s(const nnom_global_pool_config_t *config);

/* ---- Activations, for model.active() or as layers. `dec_bit` is the input's. ---- */

typedef struct nnom_activation_layer_t {
    nnom_layer_t super;
    nnom_activation_t *act;
} nnom_activation_layer_t;

nnom_activation_t *act_relu(void);
nnom_activation_t *act_leaky_relu(float slope);
nnom_activation_t *act_adv_relu(float slope, float max, float threshold);
nnom_activation_t *act_sigmoid(int32_t dec_bit);
nnom_activation_t *act_tanh(int32_t dec_bit);
nnom_activation_t *act_hard_sigmoid(int32_t dec_bit);
nnom_activation_t *act_hard_tanh(int32_t dec_bit);
nnom_status_t act_tensor_run(nnom_activation_t *act, nnom_tensor_t *tensor);
/* The output's bits after the point. */
int32_t act_get_dec_bit(nnom_activation_type_t type, int32_t dec_bit);
void act_delete(nnom_activation_t *act);

nnom_layer_t *Activation(nnom_activation_t *act);
nnom_layer_t *ReLU(void);
nnom_layer_t *LeakyReLU(float slope);
nnom_layer_t *AdvReLU(float slope, float max, float threshold);
nnom_layer_t *Sigmoid(int32_t dec_bit);
nnom_layer_t *TanH(int32_t dec_bit);

typedef struct nnom_softmax_config_t {
    nnom_layer_config_t super;
} nnom_softmax_config_t;

/* In base 2, on the stored integers of the whole tensor. */
nnom_layer_t *Softmax(void);
nnom_layer_t *softmax_s(const nnom_softmax_config_t *config);

/* ---- Merges. They combine stored integers, whatever their Q formats. ---- */

typedef struct nnom_matrix_config_t {
    nnom_layer_config_t super;
    int16_t output_shift;
} nnom_matrix_config_t;

typedef struct nnom_matrix_layer_t {
    nnom_layer_t super;
    int16_t oshift;
} nnom_matrix_layer_t;

nnom_layer_t *Add(int16_t shift);
nnom_layer_t *Sub(int16_t shift);
nnom_layer_t *Mult(int16_t shift);
nnom_layer_t *add_s(const nnom_matrix_config_t *config);
nnom_layer_t *sub_s(const nnom_matrix_config_t *config);
nnom_layer_t *mult_s(const nnom_matrix_config_t *config);

typedef struct nnom_concat_config_t {
    nnom_layer_config_t super;
    int8_t axis;
} nnom_concat_config_t;

typedef struct nnom_concat_layer_t {
    nnom_layer_t super;
    int8_t axis; /* once compiled, an index of the output's dimensions */
} nnom_concat_layer_t;

/* Axes count from 1, or back from -1. */
nnom_layer_t *Concat(int8_t axis);
nnom_layer_t *concat_s(const nnom_concat_config_t *config);

/* ---- Shapes ---- */

typedef struct nnom_zero_padding_config_t {
    nnom_layer_config_t super;
    nnom_border_t pad;
} nnom_zero_padding_config_t, nnom_cropping_config_t;

typedef struct nnom_zero_padding_layer_t {
    nnom_layer_t super;
    nnom_border_t pad;
} nnom_zero_padding_layer_t, nnom_cropping_layer_t;

typedef struct nnom_upsample_config_t {
    nnom_layer_config_t super;
    nnom_shape_data_t kernel[2];
} nnom_upsample_config_t;

typedef struct nnom_upsample_layer_t {
    nnom_layer_t super;
    nnom_3d_shape_t kernel;
} nnom_upsample_layer_t;

typedef struct nnom_flatten_config_t {
    nnom_layer_config_t super;
} nnom_flatten_config_t;

typedef struct nnom_reshape_config_t {
    nnom_layer_config_t super;
    nnom_shape_data_t *dim;
    uint8_t num_dim;
} nnom_reshape_config_t;

nnom_layer_t *ZeroPadding(nnom_border_t edges);
nnom_layer_t *Cropping(nnom_border_t edges);
nnom_layer_t *UpSample(nnom_3d_shape_t factors);
nnom_layer_t *Flatten(void);
nnom_layer_t *zeropadding_s(const nnom_zero_padding_config_t *config);
nnom_layer_t *cropping_s(const nnom_cropping_config_t *config);
nnom_layer_t *upsample_s(const nnom_upsample_config_t *config);
nnom_layer_t *flatten_s(const nnom_flatten_config_t *config);
nnom_layer_t *reshape_s(const nnom_reshape_config_t *config);

/* ---- The user's own layers ---- */

typedef struct nnom_lambda_config_t {
    nnom_layer_config_t super;
    nnom_layer_method_t *run_func_name, *build_func_name, *free_func_name;
    void *parameters;
} nnom_lambda_config_t;

typedef struct nnom_lambda_layer_t {
    nnom_layer_t super;
    void *parameters;
} nnom_lambda_layer_t;

/* What a Lambda does where its method is NULL: the output is a copy of the input. */
nnom_layer_method_t default_build, default_run;

/* `build` makes layer->out->tensor with new_tensor(). */
nnom_layer_t *Lambda(nnom_layer_method_t *run, nnom_layer_method_t *build,
                     nnom_layer_method_t *release, void *parameters);
nnom_layer_t *lambda_s(const nnom_lambda_config_t *config);
nnom_layer_t *BaseLayer(void);
nnom_layer_t *baselayer_s(const nnom_layer_config_t *config);

/* ---- Recurrent layers ---- */

typedef struct nnom_rnn_config_t {
    nnom_layer_config_t super;
    bool return_sequence, stateful, go_backwards;
} nnom_rnn_config_t;

typedef struct nnom_simple_cell_config_t {
    nnom_layer_config_t super;
    nnom_tensor_t *weights, *recurrent_weights, *bias;
    nnom_qformat_param_t q_dec_iw, q_dec_hw, q_dec_h;
    nnom_activation_type_t act_type; /* ACT_TANH or ACT_SIGMOID */
    uint16_t units;
} nnom_simple_cell_config_t;

typedef struct nnom_gru_cell_config_t {
    nnom_layer_config_t super;
    nnom_tensor_t *weights, *recurrent_weights, *bias;
    nnom_qformat_param_t q_dec_z, q_dec_h;
    uint16_t units;
} nnom_gru_cell_config_t;

typedef struct nnom_lstm_cell_config_t {
    nnom_layer_config_t super;
    nnom_tensor_t *weights, *recurrent_weights, *bias;
    nnom_qformat_param_t q_dec_z, q_dec_h, q_dec_c;
    uint16_t units;
} nnom_lstm_cell_config_t;

/* `build` sets the sizes. `run` takes one step, from in_data and in_state to the other two. */
typedef struct nnom_rnn_cell_t nnom_rnn_cell_t;
struct nnom_rnn_cell_t {
    nnom_status_t (*run)(nnom_rnn_cell_t *cell);
    nnom_status_t (*build)(nnom_rnn_cell_t *cell);
    nnom_status_t (*free)(nnom_rnn_cell_t *cell);
    nnom_layer_t *layer;
    nnom_layer_config_t *config;
    nnom_rnn_cell_type_t type;
    void *in_data, *out_data, *in_state, *out_state;
    size_t comp_buf_size, state_size;
    uint16_t units, feature_size;
    size_t macc;
};

typedef struct nnom_rnn_layer_t {
    nnom_layer_t super;
    nnom_rnn_cell_t *cell;
    void *state_buf; /* twice the cell's state_size; zero it to start afresh */
    uint16_t timestamp_size;
    bool return_sequence, stateful, go_backwards;
} nnom_rnn_layer_t;

nnom_rnn_cell_t *simple_cell_s(const nnom_simple_cell_config_t *config);
nnom_rnn_cell_t *gru_cell_s(const nnom_gru_cell_config_t *config);
nnom_rnn_cell_t *lstm_cell_s(const nnom_lstm_cell_config_t *config);
nnom_layer_t *rnn_s(nnom_rnn_cell_t *cell, const nnom_rnn_config_t *config);

#ifdef __cplusplus
}
#endif

#endif
