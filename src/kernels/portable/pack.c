#include "kernels/pack.h"

#include <string.h>

typedef struct panel {
    size_t group, channel, channels;
    size_t width;  /* channels, rounded up to whole vectors */
    size_t padded; /* its first channel, counting padded ones over all groups */
} panel;

static size_t round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static panel panel_at(const isn_pack_params *pack, size_t row) {
    const size_t channels = pack->view.channels;
    const size_t per_group = round_up(channels, pack->panel_channels) / pack->panel_channels;
    panel at = {.group = row / per_group, .channel = row % per_group * pack->panel_channels};
    at.channels = channels - at.channel;
    if (at.channels > pack->panel_channels)
        at.channels = pack->panel_channels;
    at.width = round_up(at.channels, pack->lanes);
    at.padded = at.group * round_up(channels, pack->lanes) + at.channel;
    return at;
}

/* Where the run of input channels of one tap starts, from the start of its output channel. */
static ptrdiff_t tap_offset(const isn_weight_view *view, size_t tap) {
    const size_t line = tap / view->size[2];
    return (ptrdiff_t)(line / view->size[1]) * view->stride[0] +
           (ptrdiff_t)(line % view->size[1]) * view->stride[1] +
           (ptrdiff_t)(tap % view->size[2]) * view->stride[2];
}

typedef uint32_t quad __attribute__((vector_size(16)));

/* Word k of each of `rows` rows goes to line k of the target, side by side. Strides count bytes. */
static void transpose_words(uint8_t *target, size_t target_stride, const uint8_t *source,
                            size_t source_stride, size_t rows, size_t words) {
    size_t k = 0;
    for (; rows == ISN_PACKED_TOGETHER && k + 4 <= words; k += 4) {
        quad a;
        quad b;
        quad c;
        quad d;
        const uint8_t *first = source + k * sizeof(uint32_t);
        memcpy(&a, first, sizeof a);
        memcpy(&b, first + source_stride, sizeof b);
        memcpy(&c, first + 2 * source_stride, sizeof c);
        memcpy(&d, first + 3 * source_stride, sizeof d);
        const quad pairs[4] = {{a[0], b[0], a[1], b[1]},
                               {c[0], d[0], c[1], d[1]},
                               {a[2], b[2], a[3], b[3]},
                               {c[2], d[2], c[3], d[3]}};
#pragma GCC unroll 2
        for (size_t i = 0; i < 4; i += 2) {
            const quad even = {pairs[i][0], pairs[i][1], pairs[i + 1][0], pairs[i + 1][1]};
            const quad odd = {pairs[i][2], pairs[i][3], pairs[i + 1][2], pairs[i + 1][3]};
            memcpy(target + (k + i) * target_stride, &even, sizeof even);
            memcpy(target + (k + i + 1) * target_stride, &odd, sizeof odd);
        }
    }
    for (; k < words; k++)
        for (size_t row = 0; row < rows; row++)
            memcpy(target + k * target_stride + row * sizeof(uint32_t),
                   source + row * source_stride + k * sizeof(uint32_t), sizeof(uint32_t));
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* One tap's weights, for all the panel's channels. */
static void pack_float_tap(const isn_weight_view *view, panel at, const uint8_t *first,
                           float *target) {
    const size_t channel_bytes = view->channel_stride * sizeof(float);
    if (view->stride[3] == 1 && view->channel_stride != 1) {
        /* A block of lines stays in the first-level cache until all its channels are there. */
        const size_t block = 64;
        for (size_t k = 0; k < view->size[3]; k += block)
            for (size_t c = 0; c < at.channels; c += ISN_PACKED_TOGETHER)
                transpose_words((uint8_t *)(target + k * at.width + c), at.width * sizeof(float),
                                first + c * channel_bytes + k * sizeof(float), channel_bytes,
                                smaller(at.channels - c, ISN_PACKED_TOGETHER),
                                smaller(view->size[3] - k, block));
        return;
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)view->size[3]; i++, target += at.width) {
        const uint8_t *source = first + i * view->stride[3] * (ptrdiff_t)sizeof(float);
        if (view->channel_stride == 1)
            memcpy(target, source, at.channels * sizeof(float));
        else
            for (size_t c = 0; c < at.channels; c++)
                memcpy(target + c, source + c * channel_bytes, sizeof(float));
    }
}

int isn_pack_f32_kernel(const void *params, const isn_call *call) {
    const isn_pack_params *pack = params;
    const isn_weight_view view = pack->view;
    const size_t depth = isn_patch_values(&view);
    const uint8_t *biases = call->buffers[1];
    for (size_t row = call->begin; row < call->end; row++) {
        const panel at = panel_at(pack, row);
        float *target = (float *)call->buffers[2] + at.padded * (depth + 1);
        memset(target, 0, at.width * (at.width > at.channels ? depth + 1 : 1) * sizeof(float));
        if (biases)
            memcpy(target, biases + (at.group * view.channels + at.channel) * sizeof(float),
                   at.channels * sizeof(float));
        const uint8_t *first = (const uint8_t *)call->buffers[0] +
                               isn_channel_offset(&view, at.group, at.channel) * sizeof(float);
        for (size_t tap = 0; tap < depth / view.size[3]; tap++)
            pack_float_tap(&view, at, first + tap_offset(&view, tap) * (ptrdiff_t)sizeof(float),
                           target + (1 + tap * view.size[3]) * at.width);
    }
    return ISN_KERNEL_OK;
}

static void read_patch(const isn_weight_view *view, const uint8_t *weights, uint8_t *patch) {
    const size_t run = view->size[3];
    const ptrdiff_t step = view->stride[3];
    const size_t taps = isn_patch_values(view) / run;
    for (size_t tap = 0; tap < taps; tap++, patch += run) {
        const uint8_t *source = weights + (tap ? tap_offset(view, tap) : 0);
        if (step == 1)
            memcpy(patch, source, run);
        else
            for (ptrdiff_t i = 0; i < (ptrdiff_t)run; i++)
                patch[i] = source[i * step];
    }
}

/* XORs the bytes with `flip`, and returns their sum as int8 values, modulo 2^32. */
static uint32_t flip_and_sum(uint8_t *bytes, size_t count, uint8_t flip) {
    quad sums = {0};
    size_t i = 0;
    for (quad words; i + sizeof words <= count; i += sizeof words) {
        memcpy(&words, bytes + i, sizeof words);
        words ^= flip * 0x01010101U;
        memcpy(bytes + i, &words, sizeof words);
        words ^= 0x80808080U;
        const quad pairs = (words & 0x00ff00ffU) + (words >> 8 & 0x00ff00ffU);
        sums += (pairs & 0xffffU) + (pairs >> 16);
    }
    uint32_t sum = sums[0] + sums[1] + sums[2] + sums[3];
    for (; i < count; i++) {
        bytes[i] ^= flip;
        sum += bytes[i] ^ 0x80U;
    }
    return sum - 128 * (uint32_t)count;
}

static inline void scatter_steps(uint8_t *target, size_t stride, const uint8_t *patch, size_t depth,
                                 size_t dot_depth) {
    for (size_t k = 0; k < depth; k += dot_depth, target += stride)
        memcpy(target, patch + k, dot_depth);
}

/* Reads a channel's weights into `patch`, and returns its packed bias. */
static uint32_t read_channel(const isn_pack_params *pack, const isn_call *call, panel at, size_t c,
                             uint8_t *patch) {
    const isn_weight_view *view = &pack->view;
    const size_t values = isn_patch_values(view);
    const uint8_t *biases = call->buffers[1];
    const size_t first = isn_channel_offset(view, at.group, at.channel + c);
    read_patch(view, (const uint8_t *)call->buffers[0] + first, patch);
    uint32_t sum = flip_and_sum(patch, values, pack->flip);
    if (pack->weight_offsets)
        sum += (uint32_t)pack->weight_offsets[at.padded + c] * (uint32_t)values;
    uint32_t bias = 0;
    if (biases)
        memcpy(&bias, biases + (at.group * view->channels + at.channel + c) * sizeof bias,
               sizeof bias);
    return bias - (uint32_t)pack->input_zero_point * sum;
}

int isn_pack_q8_kernel(const void *params, const isn_call *call) {
    const isn_pack_params *pack = params;
    const size_t depth = round_up(isn_patch_values(&pack->view), pack->dot_depth);
    const size_t paired = pack->pairs_steps ? depth / 8 * 8 : 0;
    uint8_t *patches = memset(call->scratch, 0, ISN_PACKED_TOGETHER * depth);
    for (size_t row = call->begin; row < call->end; row++) {
        const panel at = panel_at(pack, row);
        uint8_t *target = (uint8_t *)call->buffers[2] + at.padded * (sizeof(int32_t) + depth);
        uint8_t *steps = target + at.width * sizeof(int32_t);
        if (at.width > at.channels)
            memset(target, 0, at.width * (sizeof(int32_t) + depth));
        for (size_t c = 0; c < at.channels; c += ISN_PACKED_TOGETHER) {
            const size_t count = smaller(at.channels - c, ISN_PACKED_TOGETHER);
            for (size_t i = 0; i < count; i++) {
                uint8_t *patch = patches + i * depth;
                const uint32_t bias = read_channel(pack, call, at, c + i, patch);
                memcpy(target + (c + i) * sizeof bias, &bias, sizeof bias);
                scatter_steps(steps + (c + i) * 8, at.width * 8, patch, paired, 8);
                if (pack->dot_depth == 2)
                    scatter_steps(steps + (c + i) * 2, at.width * 2, patch, depth, 2);
            }
            if (pack->dot_depth == 4)
                transpose_words(steps + at.width * paired + c * 4, at.width * 4, patches + paired,
                                depth, count, (depth - paired) / 4);
        }
    }
    return ISN_KERNEL_OK;
}
