/* Padding, cropping and upsampling: each output pixel is one of the input's, or zeros. */
#include "nnom_internal.h"
#include "nnom_target.h"

/* Output position p shows input position p / factor - before. */
typedef struct mapping {
    int32_t factor, before, after;
} mapping;

static mapping mapping_of(const nnom_layer_t *layer, bool is_across) {
    if (layer->type == NNOM_UPSAMPLE) {
        const nnom_3d_shape_t factors = ((const nnom_upsample_layer_t *)layer)->kernel;
        return (mapping){is_across ? factors.w : factors.h, 0, 0};
    }
    const nnom_border_t edges = ((const nnom_zero_padding_layer_t *)layer)->pad;
    const int32_t sign = layer->type == NNOM_CROPPING ? -1 : 1;
    return is_across ? (mapping){1, sign * edges.left, sign * edges.right}
                     : (mapping){1, sign * edges.top, sign * edges.bottom};
}

static int64_t length_of(mapping axis, int32_t input) {
    return (int64_t)input * axis.factor + axis.before + axis.after;
}

static nnom_status_t build(nnom_layer_t *layer) {
    const nnom_tensor_t *input = layer->in->tensor;
    const isn_nnom_view x = isn_nnom_view_of(input);
    return isn_nnom_set_output(layer, input->num_dim, length_of(mapping_of(layer, false), x.h),
                               length_of(mapping_of(layer, true), x.w), x.c, input->q_dec[0]);
}

static void copy_row(mapping across, const int8_t *from, int32_t width, int32_t pixel, int8_t *to) {
    if (across.factor == 1) {
        const int32_t skipped = MAX(-across.before, 0);
        isn_copy(to + MAX(across.before, 0) * pixel, from + skipped * pixel,
                 (width - skipped + MIN(across.after, 0)) * pixel);
        return;
    }
    for (int32_t column = 0; column < width; column++, from += pixel)
        for (int32_t n = 0; n < across.factor; n++, to += pixel)
            isn_copy(to, from, pixel);
}

static nnom_status_t run(nnom_layer_t *layer) {
    const isn_nnom_view x = isn_nnom_view_of(layer->in->tensor);
    const isn_nnom_view y = isn_nnom_view_of(layer->out->tensor);
    const mapping down = mapping_of(layer, false), across = mapping_of(layer, true);
    const int32_t pixel = x.pixel_step;
    if (layer->type == NNOM_ZERO_PADDING)
        isn_fill(y.data, 0, y.h * y.w * y.c);
    for (int32_t plane = 0; plane < x.c / pixel; plane++)
        for (int32_t row = 0; row < y.h; row++) {
            const int32_t source = row / down.factor - down.before;
            if (source >= 0 && source < x.h)
                copy_row(across, x.data + (plane * x.h + source) * x.w * pixel, x.w, pixel,
                         y.data + (plane * y.h + row) * y.w * pixel);
        }
    return NN_SUCCESS;
}

static nnom_layer_t *new_border(nnom_layer_type_t type, nnom_border_t edges) {
    nnom_zero_padding_layer_t *layer = isn_nnom_new_layer(sizeof *layer, type, build, run);
    if (layer)
        layer->pad = edges;
    return (nnom_layer_t *)layer;
}

nnom_layer_t *ZeroPadding(nnom_border_t edges) {
    return new_border(NNOM_ZERO_PADDING, edges);
}

nnom_layer_t *Cropping(nnom_border_t edges) {
    return new_border(NNOM_CROPPING, edges);
}

nnom_layer_t *UpSample(nnom_3d_shape_t factors) {
    nnom_upsample_layer_t *layer = isn_nnom_new_layer(sizeof *layer, NNOM_UPSAMPLE, build, run);
    if (layer)
        layer->kernel = factors;
    return (nnom_layer_t *)layer;
}

nnom_layer_t *zeropadding_s(const nnom_zero_padding_config_t *config) {
    return isn_nnom_has(config) ? isn_nnom_configured(ZeroPadding(config->pad), config) : NULL;
}

nnom_layer_t *cropping_s(const nnom_cropping_config_t *config) {
    return isn_nnom_has(config) ? isn_nnom_configured(Cropping(config->pad), config) : NULL;
}

/* UpSampling1D is generated with one factor. */
nnom_layer_t *upsample_s(const nnom_upsample_config_t *config) {
    if (!isn_nnom_has(config))
        return NULL;
    const nnom_shape_data_t *factors = config->kernel;
    return isn_nnom_configured(
        UpSample(factors[1] ? kernel(factors[0], factors[1]) : kernel(1, factors[0])), config);
}
