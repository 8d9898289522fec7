/* Convolutions and pools. */
#include "emit.h"

#include <stdlib.h>

#define WINDOW_ATTRIBUTES 4
/* The weight of each tap in an average: enough that no rounding of the factor reaches a tie. */
#define TAP_WEIGHT 64
#define MOST_WEIGHTED_TAPS 4096

typedef struct window {
    isonn_attribute attributes[WINDOW_ATTRIBUTES + 2]; /* the last two are the operator's */
    bool is_padded;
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
                     {"pad_after", 2, {below, right}}},
                    pad.h || pad.w || below || right};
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

/* A pool, as a depthwise convolution whose weights are all alike. */
typedef struct pooling {
    isn_emitter *e;
    const nnom_maxpool_layer_t *layer;
    isonn_tensor input;
    isn_nnom_view x, y;
    window window;
    int32_t taps;
    isonn_tensor_spec filter;
    int8_t *weights;
} pooling;

static isonn_tensor filter_of(const pooling *p, int8_t weight) {
    memset(p->weights, weight, (size_t)p->taps * (size_t)p->x.c);
    return isn_nnom_constant(p->e, p->filter, p->weights);
}

/* The averages of one sign, and 0 for the others. With n - 1 halves taken off its magnitude, a sum
 * over n rounds to what it would have been truncated to. */
static isonn_tensor average_of_sign(pooling *p, int32_t sign) {
    isn_emitter *e = p->e;
    int32_t *biases = isn_nnom_temporary(e, (size_t)p->x.c, sizeof *biases);
    for (int32_t c = 0; biases && c < p->x.c; c++)
        biases[c] = -sign * (p->taps - 1) * TAP_WEIGHT / 2;
    const isonn_tensor inputs[] = {p->input, filter_of(p, TAP_WEIGHT),
                                   isn_nnom_numbers(e, biases, (size_t)p->x.c)};
    free(biases);
    isonn_tensor_spec spec = isn_nnom_values(ISONN_INT8);
    spec.scale = (float)(p->taps * TAP_WEIGHT);
    p->window.attributes[WINDOW_ATTRIBUTES + 1] =
        (isonn_attribute){"clamp", 2, {sign > 0 ? 0 : -INFINITY, sign > 0 ? INFINITY : 0}};
    const isonn_tensor y = isn_nnom_node(e, "CONV", ISONN_ROUND_DOUBLE, isn_nnom_tensor(e, spec),
                                         inputs, 3, p->window.attributes, WINDOW_ATTRIBUTES + 2);
    return isn_nnom_relabel(e, y, isn_nnom_values(ISONN_INT8));
}

static int32_t taps_inside(int32_t position, int32_t size, int32_t step, int32_t pad,
                           int32_t input) {
    const int32_t start = position * step - pad;
    return MIN(start + size, input) - MAX(start, 0);
}

static isonn_tensor divided_sums(const pooling *p) {
    isn_emitter *e = p->e;
    const nnom_maxpool_layer_t *pool = p->layer;
    int32_t *divisors = isn_nnom_temporary(e, (size_t)p->y.h * (size_t)p->y.w, sizeof *divisors);
    for (int32_t i = 0; divisors && i < p->y.h * p->y.w; i++) {
        const int32_t count =
            taps_inside(i / p->y.w, pool->kernel.h, pool->stride.h, pool->pad.h, p->x.h) *
            taps_inside(i % p->y.w, pool->kernel.w, pool->stride.w, pool->pad.w, p->x.w);
        divisors[i] = MAX(count >> pool->output_shift, 1);
    }
    const isonn_tensor inputs[] = {p->input, filter_of(p, 1)};
    const isonn_tensor operands[] = {
        isn_nnom_op(e, "CONV", ISONN_INT32, inputs, 2, p->window.attributes, WINDOW_ATTRIBUTES + 1),
        isn_nnom_constant(e, isn_nnom_shaped(ISONN_INT32, ISN_NUMBERS(p->y.h, p->y.w, 1)),
                          divisors)};
    free(divisors);
    const isonn_tensor quotients = isn_nnom_op(e, "DIV", ISONN_INT32, operands, 2, ISN_NONE);
    return isn_nnom_op(e, "CAST", ISONN_INT8, &quotients, 1, ISN_NONE);
}

/* isonn's AVERAGE_POOL rounds, where NNoM's truncates. */
static isonn_tensor average(pooling *p) {
    if (p->layer->output_shift || p->window.is_padded || p->taps > MOST_WEIGHTED_TAPS)
        return divided_sums(p);
    const nnom_activation_t *before = p->layer->super.in->hook.io->owner->actail;
    const isonn_tensor above = average_of_sign(p, 1);
    if (before && before->type == ACT_RELU)
        return above;
    const isonn_tensor parts[] = {above, average_of_sign(p, -1)};
    return isn_nnom_combine(p->e, "ADD", 0, parts, 2);
}

static isonn_tensor sum(const pooling *p) {
    const int32_t shift = p->layer->output_shift;
    memset(p->weights, 1, (size_t)p->taps * (size_t)p->x.c);
    const isn_nnom_product product = {"CONV",     p->input, p->filter,
                                      p->weights, 3,        {.output_shifts = &shift}};
    return isn_nnom_weigh(p->e, product, p->window.attributes, WINDOW_ATTRIBUTES + 1);
}

isonn_tensor isn_nnom_capture_pool(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor input) {
    const nnom_maxpool_layer_t *pool = (const nnom_maxpool_layer_t *)layer;
    const nnom_3d_shape_t size = pool->kernel;
    pooling p = {e,
                 pool,
                 input,
                 isn_nnom_view_of(layer->in->tensor),
                 isn_nnom_view_of(layer->out->tensor),
                 .taps = size.h * size.w};
    p.window = window_of(p.x, p.y, size, pool->stride, dilation(1, 1), pool->pad);
    if (layer->type <= NNOM_GLOBAL_MAXPOOL) {
        p.window.attributes[WINDOW_ATTRIBUTES] = (isonn_attribute){"kernel", 2, {size.h, size.w}};
        return isn_nnom_op(e, "MAX_POOL", ISONN_INT8, &input, 1, p.window.attributes,
                           WINDOW_ATTRIBUTES + 1);
    }
    if (layer->type == NNOM_GLOBAL_AVGPOOL && pool->output_shift == 0) {
        const isonn_tensor axes = isn_nnom_numbers(e, ISN_NUMBERS(1, 2));
        return isn_nnom_op(e, "MEAN", ISONN_INT8, ISN_INPUTS(input, axes),
                           ISN_ATTRIBUTES({"keep_dims", 1, {1}}));
    }
    p.window.attributes[WINDOW_ATTRIBUTES] = layout("hwio");
    p.filter = isn_nnom_shaped(ISONN_INT8, ISN_NUMBERS(size.h, size.w, 1, p.x.c));
    int8_t *weights = p.weights = isn_nnom_temporary(e, (size_t)p.taps, (size_t)p.x.c);
    if (!weights)
        return ISONN_NO_TENSOR;
    const isonn_tensor y = layer->type >= NNOM_SUMPOOL ? sum(&p) : average(&p);
    free(weights);
    return y;
}
