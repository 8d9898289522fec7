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
        for (size_t tap = 0; tap < depth / view.size[3]; tap++) {
            const ptrdiff_t start = tap_offset(&view, tap);
            for (ptrdiff_t i = 0; i < (ptrdiff_t)view.size[3]; i++) {
                const uint8_t *source =
                    first + (start + i * view.stride[3]) * (ptrdiff_t)sizeof(float);
                target += at.width;
                if (view.channel_stride == 1)
                    memcpy(target, source, at.channels * sizeof(float));
                else
                    for (size_t c = 0; c < at.channels; c++)
                        memcpy(target + c, source + c * view.channel_stride * sizeof(float),
                               sizeof(float));
            }
        }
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
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    const uint64_t even_bytes = UINT64_C(0x00ff00ff00ff00ff);
    uint32_t sum = 0;
    size_t i = 0;
    for (uint64_t word; i + sizeof word <= count; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        word ^= flip * each_byte;
        memcpy(bytes + i, &word, sizeof word);
        word ^= 0x80 * each_byte;
        const uint64_t pairs = (word & even_bytes) + (word >> 8 & even_bytes);
        sum += (uint32_t)(pairs * UINT64_C(0x0001000100010001) >> 48);
    }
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

int isn_pack_q8_kernel(const void *params, const isn_call *call) {
    const isn_pack_params *pack = params;
    const isn_weight_view *view = &pack->view;
    const size_t values = isn_patch_values(view);
    const size_t depth = round_up(values, pack->dot_depth);
    const uint8_t *biases = call->buffers[1];
    uint8_t *patch = call->scratch;
    memset(patch + values, 0, depth - values);
    for (size_t row = call->begin; row < call->end; row++) {
        const panel at = panel_at(pack, row);
        uint8_t *target = (uint8_t *)call->buffers[2] + at.padded * (sizeof(int32_t) + depth);
        if (at.width > at.channels)
            memset(target, 0, at.width * (sizeof(int32_t) + depth));
        for (size_t c = 0; c < at.channels; c++) {
            const size_t first = isn_channel_offset(view, at.group, at.channel + c);
            read_patch(view, (const uint8_t *)call->buffers[0] + first, patch);
            uint32_t sum = flip_and_sum(patch, values, pack->flip);
            if (pack->weight_offsets)
                sum += (uint32_t)pack->weight_offsets[at.padded + c] * (uint32_t)values;
            uint32_t bias = 0;
            if (biases)
                memcpy(&bias, biases + (at.group * view->channels + at.channel + c) * sizeof bias,
                       sizeof bias);
            bias -= (uint32_t)pack->input_zero_point * sum;
            memcpy(target + c * sizeof bias, &bias, sizeof bias);
            uint8_t *steps = target + at.width * sizeof bias;
            const size_t paired = pack->pairs_steps ? depth / 8 * 8 : 0;
            scatter_steps(steps + c * 8, at.width * 8, patch, paired, 8);
            steps += at.width * paired + c * pack->dot_depth;
            if (pack->dot_depth == 2)
                scatter_steps(steps, at.width * 2, patch, depth, 2);
            else
                scatter_steps(steps, at.width * 4, patch + paired, depth - paired, 4);
        }
    }
    return ISN_KERNEL_OK;
}
