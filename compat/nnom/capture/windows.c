/* Convolutions and pools. */
#include "emit.h"

#include <stdlib.h>

#define WINDOW_ATTRIBUTES 4

typedef struct window {
    isonn_attribute attributes[WINDOW_ATTRIBUTES + 2]; /* the last two are the operator's */
} window;

/* The padding after the input that the last window reaches. */
static int32_t overhang(int32_t input, int32_t output, int32_t size, int32_t step, int32_t spread,
                        int32_t before) {
    return MAX((output - 1) * step + (size - 1) * spread + 1 - input - before, 0);
}

static window window_of(isn_nnom_view x, isn_nnom_view y, nnom_3d_shape_t size,
                        nnom_3d_shape_t step, nnom_3d_shape_t spread, nnom_3d_shape_t pad) {
    const int32_t below = overhang(x.h, y.h, size.h, step.h, spread.h, pad.h);
    const int32_t right = overhang(x.w, y.w, size.w, step.w, spread.w, pad.w);
    return (window){{{"stride", 2, {step.h, step.w}},
                     {"dilation", 2, {spread.h, spread.w}},
                     {"pad_before", 2, {pad.h, pad.w}},
                     {"pad_after", 2, {below, right}}}};
}

static isonn_attribute layout(const char *name) {
    return (isonn_attribute){"filter_layout", .choice = name};
}

isonn_tensor isn_nnom_capture_conv(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor input) {
    const nnom_conv2d_layer_t *conv = (const nnom_conv2d_layer_t *)layer;
    const isn_nnom_view x = isn_nnom_view_of(layer->in->tensor);
    const isn_nnom_view y = isn_nnom_view_of(layer->out->tensor);
    const nnom_3d_shape_t size = conv->kernel, step = conv->stride, spread = conv->dilation;
    const bool is_transposed = layer->type == NNOM_CONV2D_TRANS;
    window w =
        window_of(is_transposed ? y : x, is_transposed ? x : y, size, step, spread, conv->pad);
    isn_nnom_product product = {is_transposed ? "TRANSPOSE_CONV" : "CONV", input,
                                isn_nnom_shaped(ISONN_INT8, ISN_NUMBERS(y.c, size.h, size.w, x.c)),
                                conv->weight->p_data, .scaling = isn_nnom_scaling_of(layer)};
    w.attributes[WINDOW_ATTRIBUTES] = layout(is_transposed ? "ihwo" : "ohwi");
    if (ISN_NNOM_CHW || layer->type == NNOM_DW_CONV_2D) {
        const int32_t inputs = layer->type == NNOM_DW_CONV_2D ? 1 : x.c;
        product.weights = isn_nnom_shaped(ISONN_INT8, ISN_NUMBERS(size.h, size.w, inputs, y.c));
        product.axis = 3;
        w.attributes[WINDOW_ATTRIBUTES] = layout("hwio");
    }
    w.attributes[WINDOW_ATTRIBUTES + 1] =
        (isonn_attribute){"output_padding",
                          2,
                          {overhang((size.h - 1) * spread.h + 1, 1, step.h, 1, 1, 0),
                           overhang((size.w - 1) * spread.w + 1, 1, step.w, 1, 1, 0)}};
    return isn_nnom_weigh(e, product, w.attributes, WINDOW_ATTRIBUTES + 1 + is_transposed);
}

/* A depthwise convolution whose weights are all 1. */
static isonn_tensor add_sums(isn_emitter *e, const nnom_maxpool_layer_t *pool, isonn_tensor input,
                             int32_t channels, window w) {
    const size_t taps = (size_t)pool->kernel.h * pool->kernel.w;
    int8_t *weights = isn_nnom_temporary(e, taps, (size_t)channels);
    if (!weights)
        return ISONN_NO_TENSOR;
    memset(weights, 1, taps * (size_t)channels);
    const int32_t shift = pool->output_shift;
    const isonn_tensor_spec filter =
        isn_nnom_shaped(ISONN_INT8, ISN_NUMBERS(pool->kernel.h, pool->kernel.w, 1, channels));
    const isn_nnom_product product = {"CONV", input, filter, weights, 3, {.output_shifts = &shift}};
    w.attributes[WINDOW_ATTRIBUTES] = layout("hwio");
    const isonn_tensor y = isn_nnom_weigh(e, product, w.attributes, WINDOW_ATTRIBUTES + 1);
    free(weights);
    return y;
}

isonn_tensor isn_nnom_capture_pool(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor input) {
    const nnom_maxpool_layer_t *pool = (const nnom_maxpool_layer_t *)layer;
    const nnom_3d_shape_t size = pool->kernel;
    const isn_nnom_view x = isn_nnom_view_of(layer->in->tensor);
    window w = window_of(x, isn_nnom_view_of(layer->out->tensor), size, pool->stride,
                         dilation(1, 1), pool->pad);
    if (layer->type >= NNOM_SUMPOOL)
        return add_sums(e, pool, input, x.c, w);
    const bool averages = layer->type >= NNOM_AVGPOOL;
    w.attributes[WINDOW_ATTRIBUTES] = (isonn_attribute){"kernel", 2, {size.h, size.w}};
    w.attributes[WINDOW_ATTRIBUTES + 1] =
        (isonn_attribute){"divisor_shift", 1, {pool->output_shift}};
    return isn_nnom_op(e, averages ? "FIXED_POINT_POOL" : "MAX_POOL", ISONN_INT8, &input, 1,
                       w.attributes, WINDOW_ATTRIBUTES + 1 + averages);
}
