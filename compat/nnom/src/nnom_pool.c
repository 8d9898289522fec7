#include "nnom_internal.h"
#include "nnom_target.h"

#include "kernels/micro/q_format.h"

static bool is_global(nnom_layer_type_t type) {
    return type == NNOM_GLOBAL_MAXPOOL || type == NNOM_GLOBAL_AVGPOOL ||
           type == NNOM_GLOBAL_SUMPOOL;
}

static nnom_status_t build(nnom_layer_t *layer) {
    nnom_maxpool_layer_t *pool = (nnom_maxpool_layer_t *)layer;
    const nnom_tensor_t *input = layer->in->tensor;
    const isn_nnom_view x = isn_nnom_view_of(input);
    if (layer->type >= NNOM_AVGPOOL)
        ISN_NNOM_TRY(isn_nnom_check_shift(pool->output_shift));
    if (is_global(layer->type))
        pool->kernel = kernel((size_t)x.h, (size_t)x.w);
    const nnom_3d_shape_t size = pool->kernel, step = pool->stride;
    ISN_NNOM_REQUIRE((int64_t)size.h * size.w < INT32_MAX >> 8, NN_LENGTH_ERROR,
                     "its window is too large for 32-bit sums");
    return isn_nnom_set_output(
        layer, is_global(layer->type) ? 1 : input->num_dim,
        isn_nnom_slide(x.h, size.h, step.h, 1, pool->padding_type, &pool->pad.h),
        isn_nnom_slide(x.w, size.w, step.w, 1, pool->padding_type, &pool->pad.w), x.c,
        input->q_dec[0]);
}

/* `more` is the output's shift. */
static void total(const isn_pool_params *p, const isn_area *area, const void *x, void *y,
                  int32_t index) {
    const uint32_t sum = (uint32_t)isn_area_fold(1, ISN_I8, area, x);
    ((int8_t *)y)[index] = isn_nnom_saturate(isn_nnom_shift(sum, *(const int16_t *)p->more));
}

static nnom_status_t run(nnom_layer_t *layer) {
    const nnom_maxpool_layer_t *pool = (nnom_maxpool_layer_t *)layer;
    const isn_nnom_view x = isn_nnom_view_of(layer->in->tensor);
    const isn_nnom_view y = isn_nnom_view_of(layer->out->tensor);
    const isn_pool_params params = {
        .height = {x.h, y.h, pool->kernel.h, pool->stride.h, 1, pool->pad.h},
        .width = {x.w, y.w, pool->kernel.w, pool->stride.w, 1, pool->pad.w},
        .channels = x.pixel_step,
        .per_call = layer->type >= NNOM_SUMPOOL ? 1 : x.pixel_step,
        .function = layer->type >= NNOM_SUMPOOL   ? total
                    : layer->type >= NNOM_AVGPOOL ? isn_truncated_average
                                                  : isn_largest8,
        .y = {.min = INT8_MIN, .max = INT8_MAX},
        .more = &pool->output_shift};
    for (int32_t plane = 0; plane < x.c / x.pixel_step; plane++) {
        void *const buffers[] = {y.data + plane * y.h * y.w, x.data + plane * x.h * x.w};
        isn_pool(&params, &(isn_call){.buffers = buffers, .end = (size_t)y.h});
    }
    return NN_SUCCESS;
}

static nnom_layer_t *new_pool(nnom_layer_type_t type, nnom_3d_shape_t size, nnom_3d_shape_t step,
                              nnom_padding_t padding, int16_t shift) {
    nnom_maxpool_layer_t *pool = isn_nnom_new_layer(sizeof *pool, type, build, run);
    if (!pool)
        return NULL;
    pool->kernel = size;
    pool->stride = step;
    pool->padding_type = padding;
    pool->output_shift = shift;
    return &pool->super;
}

static nnom_layer_t *new_global(nnom_layer_type_t type, int16_t shift) {
    return new_pool(type, kernel(1, 1), stride(1, 1), PADDING_VALID, shift);
}

static nnom_layer_t *configure(nnom_layer_type_t type, const nnom_pool_config_t *config) {
    if (!isn_nnom_has(config))
        return NULL;
    const bool is_1d = config->num_dim == 1;
    return isn_nnom_configured(new_pool(type, isn_nnom_window(config->kernel_size, is_1d),
                                        isn_nnom_window(config->stride_size, is_1d),
                                        config->padding_type, config->output_shift),
                               config);
}

static nnom_layer_t *configure_global(nnom_layer_type_t type,
                                      const nnom_global_pool_config_t *config) {
    if (!isn_nnom_has(config))
        return NULL;
    return isn_nnom_configured(new_global(type, config->output_shift), config);
}

nnom_layer_t *MaxPool(nnom_3d_shape_t size, nnom_3d_shape_t step, nnom_padding_t padding) {
    return new_pool(NNOM_MAXPOOL, size, step, padding, 0);
}

nnom_layer_t *GlobalMaxPool(void) {
    return new_global(NNOM_GLOBAL_MAXPOOL, 0);
}

nnom_layer_t *maxpool_s(const nnom_pool_config_t *config) {
    return configure(NNOM_MAXPOOL, config);
}

nnom_layer_t *global_maxpool_s(const nnom_global_pool_config_t *config) {
    return configure_global(NNOM_GLOBAL_MAXPOOL, config);
}

nnom_layer_t *AvgPool(nnom_3d_shape_t size, nnom_3d_shape_t step, nnom_padding_t padding) {
    return new_pool(NNOM_AVGPOOL, size, step, padding, 0);
}

nnom_layer_t *GlobalAvgPool(void) {
    return new_global(NNOM_GLOBAL_AVGPOOL, 0);
}

nnom_layer_t *avgpool_s(const nnom_pool_config_t *config) {
    return configure(NNOM_AVGPOOL, config);
}

nnom_layer_t *global_avgpool_s(const nnom_global_pool_config_t *config) {
    return configure_global(NNOM_GLOBAL_AVGPOOL, config);
}

nnom_layer_t *SumPool(nnom_3d_shape_t size, nnom_3d_shape_t step, nnom_padding_t padding) {
    return new_pool(NNOM_SUMPOOL, size, step, padding, 0);
}

nnom_layer_t *GlobalSumPool(void) {
    return new_global(NNOM_GLOBAL_SUMPOOL, 0);
}

nnom_layer_t *sumpool_s(const nnom_pool_config_t *config) {
    return configure(NNOM_SUMPOOL, config);
}

nnom_layer_t *global_sumpool_s(const nnom_global_pool_config_t *config) {
    return configure_global(NNOM_GLOBAL_SUMPOOL, config);
}
