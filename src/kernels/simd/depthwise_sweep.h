/* The 3x3 case of the 8-bit depthwise convolution, without staging: a window slides along four
 * input lines in registers, two vectors of channels wide. It reads the same packed weights. */
#ifndef ISN_KERNELS_SIMD_DEPTHWISE_SWEEP_H
#define ISN_KERNELS_SIMD_DEPTHWISE_SWEEP_H

#include "kernels/simd/depthwise_lines.h"
#include "kernels/simd/interleave.h"
#include "kernels/simd/requantize.h"

#define SWEPT_CHANNELS ((size_t)2 * LANES)

typedef struct sweep {
    const uint8_t *lines[DOT_DEPTH]; /* each at its first pixel */
    size_t pixel_bytes, line_bytes;
    size_t start; /* the first window's offset into a line, wrapped if that is padding */
    size_t outputs;
    uint8_t *output, *output_below; /* the second is only for stride 1 */
    size_t channels;                /* from the lines' first on, a whole number of vectors */
    const uint8_t *weights;
    isn_requant requant; /* at the first channel */
    bool is_whole_int8;
    uint8_t flip, padding;
} sweep;

typedef struct swept_column {
    vi32 vector[2];
} swept_column;

ALWAYS_INLINE swept_column next_column(const sweep *at, size_t *offset, vi32 padding) {
    swept_column next = {{padding, padding}};
    if (__builtin_expect(*offset < at->line_bytes, 1))
        interleave_several(at->lines, *offset, at->flip, next.vector, 2);
    *offset += at->pixel_bytes;
    return next;
}

ALWAYS_INLINE void sum_window(const uint8_t *weights, size_t pieces, size_t phase,
                              const swept_column window[3], vi32 sums[2]) {
    const size_t taps = 3 * pieces;
    UNROLLED
    for (size_t v = 0; v < 2; v++) {
        const uint8_t *block = weights + v * (1 + 2 * taps) * VECTOR_BYTES;
        sums[v] = load_i32(block);
        UNROLLED
        for (size_t tap = 0; tap < taps; tap++)
            sums[v] = dot(sums[v], window[tap % 3].vector[v],
                          load_i32(block + (1 + phase * taps + tap) * VECTOR_BYTES));
    }
}

ALWAYS_INLINE void rescale_pairs(vi32 sums[4], const int32_t *words, isn_requant_form first,
                                 isn_requant_form second) {
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        const requant_block block = load_block(words + i % 2 * BLOCK_WORDS);
        sums[i] = rescale(sums[i], &block, i % 2 ? second : first);
    }
}

/* Rare, so it is kept out of the loop's registers. */
NEVER_INLINE void rescale_unlike_pairs(vi32 sums[4], const int32_t *words, const uint8_t forms[2]) {
    rescale_pairs(sums, words, forms[0], forms[1]);
}

/* With stride 1 a turn gives a pixel of two lines, and with stride 2 two pixels of one line. */
ALWAYS_INLINE void sweep_pair(const sweep *at, size_t channel, size_t stride, size_t pieces) {
    const size_t block = channel / LANES;
    const uint8_t *weights = at->weights + block * (1 + 6 * pieces) * VECTOR_BYTES;
    const int32_t *words = at->requant.blocks + block * BLOCK_WORDS;
    const uint8_t *forms = at->requant.forms + block;
    const int form = forms[0] == forms[1] ? forms[0] : -1;
    const vi32 padding = (vi32)splat_i8((int8_t)(at->padding ^ at->flip));
    size_t offset = at->start + channel;
    swept_column window[5];
    window[0] = next_column(at, &offset, padding);
    if (stride == 1)
        window[1] = next_column(at, &offset, padding);
    const size_t end = at->outputs * at->pixel_bytes;
    for (size_t done = channel; done < end; done += stride * at->pixel_bytes) {
        UNROLLED
        for (size_t i = 3 - stride; i < 1 + 2 * stride; i++)
            window[i] = next_column(at, &offset, padding);
        vi32 sums[4];
        sum_window(weights, pieces, 0, window, sums);
        sum_window(weights, pieces, stride == 1, stride == 1 ? window : window + 2, sums + 2);
        if (__builtin_expect(form == ISN_REQUANT_SPLIT_POSITIVE, 1)) {
            rescale_pairs(sums, words, ISN_REQUANT_SPLIT_POSITIVE, ISN_REQUANT_SPLIT_POSITIVE);
        } else if (form == ISN_REQUANT_SPLIT) {
            rescale_pairs(sums, words, ISN_REQUANT_SPLIT, ISN_REQUANT_SPLIT);
        } else if (form == ISN_REQUANT_NEAREST) {
            rescale_pairs(sums, words, ISN_REQUANT_NEAREST, ISN_REQUANT_NEAREST);
        } else {
            vi32 copies[4] = {sums[0], sums[1], sums[2], sums[3]};
            rescale_unlike_pairs(copies, words, forms);
            UNROLLED
            for (size_t i = 0; i < 4; i++)
                sums[i] = copies[i];
        }
        uint8_t *second = at->output_below + done;
        if (stride == 2)
            second = done + at->pixel_bytes < end ? at->output + done + at->pixel_bytes : second;
        vi8 bytes = narrow(sums, at->requant.range.zero_point);
        if (!at->is_whole_int8)
            bytes = fit_range(bytes, at->requant.range);
        store_halves(at->output + done, second, bytes);
        window[0] = window[stride == 1 ? 1 : 4];
        window[1] = window[2];
    }
}

/* An odd vector at the end is swept along with the one before it. */
ALWAYS_INLINE void sweep_channels(const sweep *given, size_t stride, size_t pieces) {
    const sweep at = *given;
    for (size_t channel = 0; channel < at.channels; channel += SWEPT_CHANNELS)
        sweep_pair(&at, min_size(channel, at.channels - SWEPT_CHANNELS), stride, pieces);
}

NEVER_INLINE void sweep_lines(const sweep *at, size_t stride, size_t pieces) {
    if (stride == 1 && pieces == 1)
        sweep_channels(at, 1, 1);
    else if (stride == 1)
        sweep_channels(at, 1, 2);
    else if (pieces == 1)
        sweep_channels(at, 2, 1);
    else
        sweep_channels(at, 2, 2);
}

/* Does the run's whole vectors of channels, if there are two. Returns the first channel left. */
static size_t sweep_run(const isn_depthwise_q8_params *depthwise, const isn_call *call,
                        const line_run *run) {
    const isn_depthwise_layout *layout = &depthwise->layout;
    const isn_axis height = layout->height;
    const size_t block = run->channel / LANES;
    const size_t line_bytes = (size_t)layout->width.input * layout->channels;
    const size_t output_bytes = (size_t)layout->width.output * layout->channels;
    sweep at = {.pixel_bytes = layout->channels,
                .line_bytes = line_bytes,
                .start = 0 - (size_t)layout->width.pad * layout->channels,
                .outputs = (size_t)layout->width.output,
                .channels = (run->channel_end - run->channel) / LANES * LANES,
                .weights = (const uint8_t *)call->buffers[1] +
                           block * (1 + 2 * depthwise->taps) * VECTOR_BYTES,
                .requant = depthwise->requant,
                .is_whole_int8 = is_whole_int8(depthwise->requant.range),
                .flip = depthwise->input_flip,
                .padding = depthwise->padding};
    if (at.channels < SWEPT_CHANNELS)
        return run->channel;
    at.requant.blocks += block * BLOCK_WORDS;
    at.requant.forms += block;
    const uint8_t *image = (const uint8_t *)call->buffers[0] +
                           run->batch * (size_t)height.input * line_bytes + run->channel;
    uint8_t *outside = NULL;
    uint8_t *unused = (uint8_t *)call->scratch + line_bytes;
    const size_t together = height.stride == 1 ? 2 : 1;
    for (size_t y = run->y; y < run->y + run->lines; y += together) {
        const bool has_two = together == 2 && y + 1 < run->y + run->lines;
        for (size_t i = 0; i < 3 + (size_t)has_two; i++) {
            const size_t line = y * (size_t)height.stride + i - (size_t)height.pad;
            if (line >= (size_t)height.input && !outside)
                outside = memset(call->scratch, depthwise->padding, line_bytes);
            at.lines[i] = line < (size_t)height.input ? image + line * line_bytes : outside;
        }
        at.lines[3] = at.lines[2 + has_two];
        at.output = (uint8_t *)call->buffers[2] +
                    (run->batch * (size_t)height.output + y) * output_bytes + run->channel;
        at.output_below = has_two ? at.output + output_bytes : unused;
        sweep_lines(&at, (size_t)height.stride, depthwise->taps / 3);
    }
    return run->channel + at.channels;
}

#endif
