/* Plain, depthwise and transposed convolutions. Weights are [outputs][height][width][inputs], but
 * [height][width][outputs] if depthwise, and [height][width][inputs][outputs] with CHW. */
#include "nnom_internal.h"
#include "nnom_target.h"

#include "kernels/micro/filter.h"

/* Windows up to this size are gathered on the stack. Larger ones are read where they lie. */
#define PATCH_BYTES 128

/* isn_nnom_slide() for a transposed convolution, as Keras has it. */
static int32_t scatter(int32_t input, int32_t size, int32_t step, int32_t spread,
                       nnom_padding_t padding, nnom_shape_data_t *pad) {
    const int64_t overhang = MAX((int64_t)(size - 1) * spread + 1 - step, 0);
    if (size < 1 || spread < 1 || overhang > UINT16_MAX)
        return 0;
    *pad = (uint16_t)(padding == PADDING_SAME ? overhang / 2 : 0);
    return isn_narrow((int64_t)input * step + (padding == PADDING_SAME ? 0 : overhang));
}

static nnom_status_t build(nnom_layer_t *layer) {
    nnom_conv2d_layer_t *conv = (nnom_conv2d_layer_t *)layer;
    const nnom_tensor_t *input = layer->in->tensor;
    const isn_nnom_view x = isn_nnom_view_of(input);
    const nnom_3d_shape_t size = conv->kernel, step = conv->stride, spread = conv->dilation;
    const bool is_depthwise = layer->type == NNOM_DW_CONV_2D;
    const bool is_transposed = layer->type == NNOM_CONV2D_TRANS;
    ISN_NNOM_REQUIRE(!is_transposed || !ISN_NNOM_CHW, NN_ARGUMENT_ERROR, "it needs HWC");
    ISN_NNOM_REQUIRE(!is_transposed || (MIN(step.h, spread.h) < 2 && MIN(step.w, spread.w) < 2),
                     NN_ARGUMENT_ERROR, "it has both a stride and a dilation");
    const int64_t depth = (int64_t)size.h * size.w * (is_depthwise ? 1 : x.c);
    const int64_t channels = (int64_t)conv->filter_mult * (is_depthwise ? x.c : 1);
    ISN_NNOM_TRY(isn_nnom_check_weights(layer, conv->weight, conv->bias, depth, channels));
    const int32_t h = (is_transposed ? scatter : isn_nnom_slide)(x.h, size.h, step.h, spread.h,
                                                                 conv->padding_type, &conv->pad.h);
    const int32_t w = (is_transposed ? scatter : isn_nnom_slide)(x.w, size.w, step.w, spread.w,
                                                                 conv->padding_type, &conv->pad.w);
    ISN_NNOM_TRY(
        isn_nnom_set_output(layer, input->num_dim, h, w, channels,
                            input->q_dec[0] + conv->weight->q_dec[0] - conv->output_rshift[0]));
    layer->stat.macc = (size_t)depth * tensor_size(layer->out->tensor);
    return NN_SUCCESS;
}

typedef struct job {
    isn_nnom_view x, y;
    isn_filter filter; /* where the outputs are the weights' last axis, of one channel */
    const int8_t *weights;
    int32_t multiplier; /* 0 unless depthwise */
    int32_t depth;
    isn_nnom_scaling scaling;
} job;

static bool has_outputs_last(const job *j) {
    return ISN_NNOM_CHW || j->multiplier;
}

static job job_of(const nnom_conv2d_layer_t *conv) {
    const nnom_layer_t *layer = &conv->super;
    const nnom_3d_shape_t size = conv->kernel, step = conv->stride, spread = conv->dilation;
    const bool is_transposed = layer->type == NNOM_CONV2D_TRANS;
    const int32_t direction = is_transposed ? -1 : 1;
    job j = {.x = isn_nnom_view_of(layer->in->tensor),
             .y = isn_nnom_view_of(layer->out->tensor),
             .weights = conv->weight->p_data,
             .multiplier = layer->type == NNOM_DW_CONV_2D ? (int32_t)conv->filter_mult : 0,
             .scaling = isn_nnom_scaling_of(layer)};
    const int32_t inputs = has_outputs_last(&j) ? 1 : j.x.c;
    j.filter = (isn_filter){.height = {j.x.h, j.y.h, size.h, step.h, spread.h, conv->pad.h},
                            .width = {j.x.w, j.y.w, size.w, step.w, spread.w, conv->pad.w},
                            .input_channels = inputs,
                            .group_inputs = inputs,
                            .is_transposed = is_transposed,
                            .tap_steps = {is_transposed ? step.h : 1, is_transposed ? step.w : 1},
                            .source_steps = {direction * spread.h, direction * spread.w}};
    j.depth = isn_filter_depth(&j.filter);
    return j;
}

/* Adds one input pixel's products with the weights of its tap. */
static void add_tap(const job *j, int32_t pixel, int32_t tap, int32_t first, int32_t count,
                    int32_t *sums) {
    const int8_t *x = j->x.data + pixel * j->x.pixel_step;
    const int32_t step = j->x.channel_step, outputs = j->y.c, multiplier = j->multiplier;
    const int8_t *weights = j->weights + tap * (multiplier ? 1 : j->x.c) * outputs + first;
    if (multiplier == 1)
        for (int32_t i = 0; i < count; i++)
            sums[i] = isn_wrapping_add(sums[i], x[(first + i) * step] * weights[i]);
    else if (multiplier)
        for (int32_t i = 0; i < count; i++)
            sums[i] = isn_wrapping_add(sums[i], x[(first + i) / multiplier * step] * weights[i]);
    else
        for (int32_t k = 0; k < j->x.c; k++)
            for (int32_t i = 0, value = x[k * step]; i < count; i++)
                sums[i] = isn_wrapping_add(sums[i], value * weights[k * outputs + i]);
}

static void add_window(const job *j, const isn_products *p, int32_t first, int32_t count,
                       int32_t *sums) {
    for (int32_t row = 0; row < p->rows; row++)
        for (int32_t run = 0; run < p->runs; run++) {
            const int32_t x = p->x + row * p->x_row + run * p->x_run;
            const int32_t tap = p->weights + row * p->weight_row + run * p->weight_run;
            if (has_outputs_last(j))
                for (int32_t i = 0; i < p->length; i++)
                    add_tap(j, x + i, tap + i, first, count, sums);
            else
                isn_nnom_add_rows(j->x.data + x, p->length, j->weights + first * j->depth + tap,
                                  j->depth, count, sums);
        }
}

static void gather(const job *j, const isn_products *p, int8_t *patch) {
    if (p->rows * p->runs * p->length != j->depth)
        isn_fill(patch, 0, j->depth);
    for (int32_t row = 0; row < p->rows; row++)
        for (int32_t run = 0; run < p->runs; run++)
            isn_copy(patch + p->weights + row * p->weight_row + run * p->weight_run,
                     j->x.data + p->x + row * p->x_row + run * p->x_run, p->length);
}

static void compute_pixel(const job *j, const isn_products *products, int8_t *y) {
    int8_t patch[PATCH_BYTES];
    const bool gathers =
        !has_outputs_last(j) && j->depth <= PATCH_BYTES && products->rows * products->runs > 1;
    if (gathers)
        gather(j, products, patch);
    for (int32_t first = 0; first < j->y.c; first += ISN_CHUNK) {
        const int32_t count = isn_least(ISN_CHUNK, j->y.c - first), step = j->y.channel_step;
        int32_t sums[ISN_CHUNK];
        isn_fill(sums, 0, count * (int32_t)sizeof *sums);
        if (gathers)
            isn_nnom_add_rows(patch, j->depth, j->weights + first * j->depth, j->depth, count,
                              sums);
        else
            add_window(j, products, first, count, sums);
        isn_nnom_finish(&j->scaling, sums, first, count, y + first * step, step);
    }
}

static nnom_status_t run(nnom_layer_t *layer) {
    const job j = job_of((nnom_conv2d_layer_t *)layer);
    const isn_call whole = {.end = (size_t)j.y.h};
    for (int32_t row = 0; row < j.y.h; row++)
        for (int32_t column = 0; column < j.y.w; column++) {
            const isn_products products = isn_products_at(&j.filter, &whole, row, column);
            compute_pixel(&j, &products, j.y.data + (row * j.y.w + column) * j.y.pixel_step);
        }
    return NN_SUCCESS;
}

static nnom_status_t release(nnom_layer_t *layer) {
    delete_tensor(((nnom_conv2d_layer_t *)layer)->weight);
    delete_tensor(((nnom_conv2d_layer_t *)layer)->bias);
    return NN_SUCCESS;
}

static nnom_layer_t *new_conv(nnom_layer_type_t type, uint32_t filters, nnom_3d_shape_t size,
                              nnom_3d_shape_t step, nnom_3d_shape_t spread, nnom_padding_t padding,
                              const nnom_weight_t *weight, const nnom_bias_t *bias) {
    nnom_conv2d_layer_t *conv =
        isn_nnom_has(weight) ? isn_nnom_new_layer(sizeof *conv, type, build, run) : NULL;
    if (!conv)
        return NULL;
    conv->super.free = release;
    conv->filter_mult = filters;
    conv->kernel = size;
    conv->stride = step;
    conv->dilation = spread;
    conv->padding_type = padding;
    conv->weight = isn_nnom_wrap(weight->p_value);
    conv->output_rshift = &weight->shift;
    conv->bias = bias ? isn_nnom_wrap(bias->p_value) : NULL;
    conv->bias_lshift = bias ? &bias->shift : NULL;
    return &conv->super;
}

#define DEFINE_MAKER(name, type)                                                                   \
    nnom_layer_t *(name)(uint32_t filters, nnom_3d_shape_t size, nnom_3d_shape_t step,             \
                         nnom_3d_shape_t spread, nnom_padding_t padding,                           \
                         const nnom_weight_t *weight, const nnom_bias_t *bias) {                   \
        return new_conv(type, filters, size, step, spread, padding, weight, bias);                 \
    }

DEFINE_MAKER(Conv2D, NNOM_CONV_2D)
DEFINE_MAKER(DW_Conv2D, NNOM_DW_CONV_2D)
DEFINE_MAKER(Conv2DTrans, NNOM_CONV2D_TRANS)

static nnom_layer_t *configure(nnom_layer_type_t type, const nnom_conv2d_config_t *config) {
    if (!isn_nnom_has(config) || !isn_nnom_has(config->weight))
        return NULL;
    nnom_conv2d_layer_t *conv = isn_nnom_new_layer(sizeof *conv, type, build, run);
    if (!conv)
        return NULL;
    const bool is_1d = config->weight->num_dim == 3;
    conv->filter_mult = config->filter_size;
    conv->kernel = isn_nnom_window(config->kernel_size, is_1d);
    conv->stride = isn_nnom_window(config->stride_size, is_1d);
    conv->dilation = isn_nnom_window(config->dilation_size, is_1d);
    conv->padding_type = config->padding_type;
    conv->weight = config->weight;
    conv->output_rshift = config->output_shift;
    conv->bias = config->bias;
    conv->bias_lshift = config->bias_shift;
    return isn_nnom_configured(&conv->super, config);
}

nnom_layer_t *conv2d_s(const nnom_conv2d_config_t *config) {
    return configure(NNOM_CONV_2D, config);
}

nnom_layer_t *dw_conv2d_s(const nnom_conv2d_config_t *config) {
    return configure(NNOM_DW_CONV_2D, config);
}

nnom_layer_t *conv2d_trans_s(const nnom_conv2d_config_t *config) {
    return configure(NNOM_CONV2D_TRANS, config);
}
