/* The kernel of kernels/attention.h. */
#ifndef ISN_KERNELS_SIMD_ATTENTION_F32_H
#define ISN_KERNELS_SIMD_ATTENTION_F32_H

#include "kernels/attention.h"
#include "kernels/pack.h"
#include "kernels/simd/conv_f32.h"
#include "kernels/simd/normalize_f32.h"

static void pack_matrix(const float *matrix, size_t channels, size_t channel_stride, size_t depth,
                        size_t depth_stride, float *panels) {
    const isn_pack_params pack = {.view = {.groups = 1,
                                           .channels = channels,
                                           .channel_stride = channel_stride,
                                           .size = {1, 1, 1, depth},
                                           .stride = {0, 0, 0, (ptrdiff_t)depth_stride}},
                                  .lanes = LANES,
                                  .panel_channels = PANEL_CHANNELS};
    void *const buffers[] = {(void *)matrix, NULL, panels};
    isn_pack_f32_kernel(
        &pack, &(isn_call){buffers, NULL, 0, (channels + PANEL_CHANNELS - 1) / PANEL_CHANNELS});
}

/* Turns one query's scores into its weights, short of dividing by their sum. Returns 1 / sum. */
static float weigh_scores(const isn_attention_params *attention, float *scores, const void *mask,
                          size_t visible) {
    const vf32 hidden = splat_f32(-INFINITY);
    for (size_t at = 0; at < visible; at += LANES) {
        vf32 values = load_f32(scores + at) * attention->scale;
        if (mask && attention->mask_is_bool)
            values = select_f32(widen_up_to((const uint8_t *)mask + at, visible - at) != 0, values,
                                hidden);
        else if (mask)
            values += load_up_to_f32((const float *)mask + at, visible - at);
        store_f32(scores + at, values);
    }
    const vf32 largest = largest_of(scores, visible);
    const vf32 origin = select_f32(largest == hidden, (vf32){0}, largest);
    const float sum = sum_exponentials(scores, scores, visible, origin, 1.0F);
    memset(scores + visible, 0, (attention->keys - visible) * sizeof(float));
    return sum == 0 ? 0 : 1.0F / sum;
}

static size_t head_offset(const isn_head_strides *strides, size_t batch, size_t head, size_t row) {
    return batch * strides->batch + head * strides->head + row * strides->row;
}

static void attend(const isn_attention_params *attention, const isn_call *call, size_t batch,
                   size_t head, size_t query, size_t count) {
    const isn_attention_scratch offsets = isn_attention_scratch_of(attention);
    float *scores = (float *)call->scratch + offsets.scores;
    float *y = (float *)call->buffers[4] + head_offset(&attention->y, batch, head, query);
    multiply_f32((float_product){.input = (const float *)call->buffers[0] +
                                          head_offset(&attention->q, batch, head, query),
                                 .input_stride = attention->q.row,
                                 .depth = attention->depth,
                                 .panel = call->scratch,
                                 .output = scores,
                                 .output_stride = offsets.score_stride,
                                 .min = -INFINITY,
                                 .max = INFINITY},
                 count, (attention->keys + LANES - 1) / LANES * LANES);
    float factors[ISN_ATTENTION_QUERIES];
    for (size_t i = 0; i < count; i++) {
        const uint8_t *mask = call->buffers[3];
        if (mask)
            mask += head_offset(&attention->mask, batch, head, query + i) *
                    (attention->mask_is_bool ? 1 : sizeof(float));
        factors[i] = weigh_scores(
            attention, scores + i * offsets.score_stride, mask,
            min_size(attention->keys, attention->is_causal ? query + i + 1 : SIZE_MAX));
    }
    multiply_f32((float_product){.input = scores,
                                 .input_stride = offsets.score_stride,
                                 .depth = attention->keys,
                                 .panel = (float *)call->scratch + offsets.values,
                                 .output = y,
                                 .output_stride = attention->y.row,
                                 .min = -INFINITY,
                                 .max = INFINITY},
                 count, attention->value_depth);
    for (size_t i = 0; i < count; i++, y += attention->y.row)
        shift_and_scale(y, y, attention->value_depth, 0, factors[i], 0);
}

static int attention_f32(const void *params, const isn_call *call) {
    const isn_attention_params *attention = params;
    for (size_t row = call->begin; row < call->end;) {
        const size_t head = row / attention->queries % attention->heads;
        const size_t batch = row / attention->queries / attention->heads;
        const size_t key_head = head / attention->heads_per_key;
        pack_matrix((const float *)call->buffers[1] +
                        head_offset(&attention->k, batch, key_head, 0),
                    attention->keys, attention->k.row, attention->depth, 1, call->scratch);
        pack_matrix((const float *)call->buffers[2] +
                        head_offset(&attention->v, batch, key_head, 0),
                    attention->value_depth, 1, attention->keys, attention->v.row,
                    (float *)call->scratch + isn_attention_scratch_of(attention).values);
        const size_t first = row % attention->queries;
        const size_t end = min_size(attention->queries, first + call->end - row);
        for (size_t query = first; query < end; query += ISN_ATTENTION_QUERIES)
            attend(attention, call, batch, head, query,
                   min_size(end - query, ISN_ATTENTION_QUERIES));
        row += end - first;
    }
    return ISN_KERNEL_OK;
}

#endif
