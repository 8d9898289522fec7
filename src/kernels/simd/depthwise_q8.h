/* The 8-bit depthwise convolution of kernels/depthwise.h. */
#ifndef ISN_KERNELS_SIMD_DEPTHWISE_Q8_H
#define ISN_KERNELS_SIMD_DEPTHWISE_Q8_H

#include "kernels/simd/depthwise_lines.h"
#include "kernels/simd/interleave.h"
#include "kernels/simd/requantize.h"
#if defined(HAS_DEPTHWISE_SWEEP)
#include "kernels/simd/depthwise_sweep.h"
#endif

#define STAGED_VECTORS (ISN_DEPTHWISE_STAGED_CHANNELS / LANES)
#define DEPTHWISE_PIXELS 8 /* summed at once */

typedef struct depthwise_tile {
    const uint8_t *input; /* the tile's first channel, in its image's first pixel */
    uint8_t *output;      /* the same channel, in the tile's first pixel */
    size_t x, y, width, height;
    size_t channels; /* at most ISN_DEPTHWISE_STAGED_CHANNELS */
    uint8_t *staged;
    size_t band_bytes, plane_bytes; /* a plane is the bands of one vector of channels */
} depthwise_tile;

/* The lines of one band, each at its first column inside the image. */
typedef struct band_lines {
    const uint8_t *sources[DOT_DEPTH];
    size_t steps[DOT_DEPTH]; /* 0 for a line of padding */
} band_lines;

ALWAYS_INLINE void stage_columns(band_lines lines, size_t count, uint8_t flip, uint8_t *target,
                                 size_t plane_bytes, size_t vectors) {
    for (size_t i = 0; i < count; i++, target += VECTOR_BYTES) {
        vi32 staged[STAGED_VECTORS];
        interleave_several(lines.sources, 0, flip, staged, vectors);
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            store_i32(target + v * plane_bytes, staged[v]);
        UNROLLED
        for (size_t line = 0; line < DOT_DEPTH; line++)
            lines.sources[line] += i + 1 < count ? lines.steps[line] : 0;
    }
}

/* The last, partial vector of a pixel. Its other lanes may hold the next pixel's first channels,
 * except at the end of the input. */
static void stage_partial_columns(band_lines lines, size_t count, uint8_t flip, uint8_t *target,
                                  size_t channels, const uint8_t *input_end) {
    size_t safe = count;
    for (size_t line = 0; line < DOT_DEPTH; line++)
        while (safe > 0 && lines.steps[line] &&
               input_end - (lines.sources[line] + (safe - 1) * lines.steps[line]) < LANES)
            safe--;
    stage_columns(lines, safe, flip, target, 0, 1);
    for (size_t i = safe; i < count; i++) {
        uint8_t copies[DOT_DEPTH][LANES] = {{0}};
        const uint8_t *sources[DOT_DEPTH];
        UNROLLED
        for (size_t line = 0; line < DOT_DEPTH; line++) {
            sources[line] = lines.sources[line] + i * lines.steps[line];
            if (lines.steps[line] && input_end - sources[line] < LANES)
                sources[line] = memcpy(copies[line], sources[line], channels);
        }
        store_i32(target + i * VECTOR_BYTES, interleave_inputs(sources, 0, flip));
    }
}

static void stage_inner_columns(const depthwise_tile *tile, band_lines lines, size_t count,
                                uint8_t flip, uint8_t *target, const uint8_t *input_end) {
    if (tile->channels == ISN_DEPTHWISE_STAGED_CHANNELS) {
        stage_columns(lines, count, flip, target, tile->plane_bytes, STAGED_VECTORS);
        return;
    }
    for (size_t channel = 0; channel < tile->channels; channel += LANES) {
        band_lines moved = lines;
        for (size_t line = 0; line < DOT_DEPTH; line++)
            moved.sources[line] += channel;
        uint8_t *plane = target + channel / LANES * tile->plane_bytes;
        const size_t rest = tile->channels - channel;
        if (INTERLEAVED_VECTORS > 1 && INTERLEAVED_VECTORS < STAGED_VECTORS &&
            rest >= INTERLEAVED_VECTORS * LANES) {
            stage_columns(moved, count, flip, plane, tile->plane_bytes, INTERLEAVED_VECTORS);
            channel += (INTERLEAVED_VECTORS - 1) * LANES;
        } else if (rest >= LANES) {
            stage_columns(moved, count, flip, plane, 0, 1);
        } else {
            stage_partial_columns(moved, count, flip, plane, rest, input_end);
        }
    }
}

ALWAYS_INLINE void stage_outer_columns(const depthwise_tile *tile, uint8_t *target, size_t begin,
                                       size_t end, vi32 padding) {
    for (size_t i = begin; i < end; i++) {
        UNROLLED
        for (size_t v = 0; v < STAGED_VECTORS; v++)
            store_i32(target + v * tile->plane_bytes + i * VECTOR_BYTES, padding);
    }
}

NEVER_INLINE void stage_depthwise_tile(const isn_depthwise_q8_params *depthwise,
                                       const depthwise_tile *tile, const uint8_t *input_end) {
    const isn_axis height = depthwise->layout.height;
    const isn_axis width = depthwise->layout.width;
    const size_t pixel_bytes = depthwise->layout.channels;
    uint8_t outside[ISN_DEPTHWISE_STAGED_CHANNELS + VECTOR_BYTES];
    memset(outside, depthwise->padding, sizeof outside);
    const vi32 padding = load_inputs(outside, depthwise->input_flip);

    const int32_t top = (int32_t)tile->y * height.stride - height.pad;
    const int32_t last_line =
        (int32_t)(tile->height - 1) * height.stride + (height.kernel - 1) * height.dilation;
    const size_t bands = isn_depthwise_bands(depthwise, tile->height);
    const int32_t span =
        (int32_t)(tile->width - 1) * width.stride + (width.kernel - 1) * width.dilation + 1;
    for (int32_t phase = 0; phase < width.stride && phase < span; phase++) {
        /* The columns of one run are the taps of a window as wide as the tile. */
        const isn_axis run = {.input = width.input,
                              .kernel = (span - phase - 1) / width.stride + 1,
                              .stride = width.stride,
                              .dilation = width.stride,
                              .pad = width.pad - phase};
        const isn_tap_span inside = isn_taps_inside(&run, (int32_t)tile->x);
        const int32_t column = inside.origin + inside.begin * width.stride;
        uint8_t *target = tile->staged + (size_t)phase * depthwise->stride_columns * VECTOR_BYTES;
        for (int32_t first = 0; first < 2 * (int32_t)bands;
             first += 2, target += tile->band_bytes) {
            stage_outer_columns(tile, target, 0, (size_t)inside.begin, padding);
            stage_outer_columns(tile, target, (size_t)inside.end, (size_t)run.kernel, padding);
            if (inside.begin == inside.end)
                continue;
            band_lines lines;
            UNROLLED
            for (int32_t i = 0; i < DOT_DEPTH; i++) {
                const int32_t y = top + first + i;
                const bool is_read = y >= 0 && y < height.input && first + i <= last_line;
                lines.sources[i] =
                    is_read ? tile->input +
                                  ((size_t)y * (size_t)width.input + (size_t)column) * pixel_bytes
                            : outside;
                lines.steps[i] = is_read ? (size_t)width.stride * pixel_bytes : 0;
            }
            stage_inner_columns(tile, lines, (size_t)(inside.end - inside.begin),
                                depthwise->input_flip, target + (size_t)inside.begin * VECTOR_BYTES,
                                input_end);
        }
    }
}

/* Some columns of a tile, in one vector of channels. */
typedef struct depthwise_strip {
    const isn_depthwise_q8_params *depthwise;
    const uint8_t *staged, *weights;
    size_t band_bytes, height;
    size_t block, channels;
    uint8_t *output;
} depthwise_strip;

ALWAYS_INLINE void rescale_pixels(vi32 sums[DEPTHWISE_PIXELS], size_t pixels, const int32_t *words,
                                  isn_requant_form form) {
    const requant_block block = load_block(words);
    UNROLLED
    for (size_t i = 0; i < pixels; i++)
        sums[i] = rescale(sums[i], &block, form);
}

/* Stores of bytes could alias anything, so all that the loop reads is copied to locals first. */
ALWAYS_INLINE void sum_strip(const depthwise_strip *given, size_t pixels) {
    const depthwise_strip strip = *given;
    const isn_depthwise_q8_params *depthwise = strip.depthwise;
    const size_t taps = depthwise->taps;
    const uint32_t *tap_offsets = depthwise->tap_offsets;
    const size_t stride = depthwise->layout.channels;
    const size_t line_bytes = (size_t)depthwise->layout.width.output * stride;
    const size_t line_step = (size_t)depthwise->layout.height.stride;
    const int32_t *words = depthwise->requant.blocks + strip.block * BLOCK_WORDS;
    const uint8_t form = depthwise->requant.forms[strip.block];
    const isn_output_range range = depthwise->requant.range;
    for (size_t y = 0, line = 0; y < strip.height; y++, line += line_step) {
        const uint8_t *band = strip.staged + line / 2 * strip.band_bytes;
        const size_t first_tap = line % 2 ? taps : 0;
        const uint32_t *offsets = tap_offsets + first_tap;
        const uint8_t *weights = strip.weights + (1 + first_tap) * VECTOR_BYTES;
        vi32 sums[DEPTHWISE_PIXELS];
        UNROLLED
        for (size_t i = 0; i < DEPTHWISE_PIXELS; i++)
            sums[i] = load_i32(strip.weights);
        const uint32_t *offsets_end = offsets + taps;
        do {
            const vi32 weight = load_i32(weights);
            const uint8_t *inputs = band + *offsets;
            __asm__(
                ""
                : "+r"(inputs)); /* one base register: an index costs Intel's cores an operation */
            UNROLLED
            for (size_t i = 0; i < pixels; i++)
                sums[i] = dot(sums[i], load_i32(inputs + i * VECTOR_BYTES), weight);
            weights += VECTOR_BYTES;
        } while (++offsets < offsets_end);
        WITH_CONSTANT_FORM(form, rescale_pixels(sums, pixels, words, constant_form))
        uint8_t *output = strip.output + y * line_bytes;
        UNROLLED
        for (size_t i = 0; i < DEPTHWISE_PIXELS; i += 4)
            if (i < pixels)
                store_pixels(output + i * stride, stride, to_output_bytes(sums + i, range),
                             min_size(pixels - i, 4), strip.channels);
    }
}

NEVER_INLINE void sum_depthwise_strip(const depthwise_strip *strip, size_t pixels) {
    switch (pixels) {
    case 1: sum_strip(strip, 1); break;
    case 2: sum_strip(strip, 2); break;
    case 3: sum_strip(strip, 3); break;
    case 4: sum_strip(strip, 4); break;
    case 5: sum_strip(strip, 5); break;
    case 6: sum_strip(strip, 6); break;
    case 7: sum_strip(strip, 7); break;
    default: sum_strip(strip, DEPTHWISE_PIXELS); break;
    }
}

static void sum_depthwise_tile(const isn_depthwise_q8_params *depthwise, const depthwise_tile *tile,
                               const uint8_t *weights, size_t first_block) {
    const even_tiles split = split_evenly(tile->width, DEPTHWISE_PIXELS);
    depthwise_strip strip = {
        .depthwise = depthwise, .band_bytes = tile->band_bytes, .height = tile->height};
    for (size_t i = 0, x = 0; i < split.tiles; i++) {
        const size_t pixels = split.size + (i < split.larger);
        for (size_t v = 0; v * LANES < tile->channels; v++) {
            strip.block = first_block + v;
            strip.staged = tile->staged + v * tile->plane_bytes + x * VECTOR_BYTES;
            strip.weights = weights + strip.block * (1 + 2 * depthwise->taps) * VECTOR_BYTES;
            strip.channels = tile->channels - v * LANES;
            strip.output = tile->output + x * depthwise->layout.channels + v * LANES;
            sum_depthwise_strip(&strip, pixels);
        }
        x += pixels;
    }
}

NEVER_INLINE int depthwise_q8_body(const void *params, const isn_call *call) {
    const isn_depthwise_q8_params *depthwise = params;
    const isn_depthwise_layout *layout = &depthwise->layout;
    const size_t width = (size_t)layout->width.output;
    const size_t image_bytes =
        (size_t)layout->height.input * (size_t)layout->width.input * layout->channels;
    depthwise_tile tile = {.staged = call->scratch};
    tile.band_bytes = (size_t)layout->width.stride * depthwise->stride_columns * VECTOR_BYTES;
    tile.plane_bytes = depthwise->bands * tile.band_bytes;
    line_run run;
    for (size_t row = call->begin;
         next_lines(layout, &row, call->end, depthwise->tile_height, &run);) {
#if defined(HAS_DEPTHWISE_SWEEP)
        if (depthwise->sweeps)
            run.channel = sweep_run(depthwise, call, &run);
#endif
        const uint8_t *image = (const uint8_t *)call->buffers[0] + run.batch * image_bytes;
        const size_t line = run.batch * (size_t)layout->height.output + run.y;
        tile.y = run.y;
        tile.height = run.lines;
        for (tile.x = 0; tile.x < width; tile.x += tile.width) {
            tile.width = min_size(width - tile.x, depthwise->tile_width);
            for (size_t channel = run.channel; channel < run.channel_end;
                 channel += tile.channels) {
                tile.channels = min_size(run.channel_end - channel, ISN_DEPTHWISE_STAGED_CHANNELS);
                tile.input = image + channel;
                tile.output = (uint8_t *)call->buffers[2] +
                              (line * width + tile.x) * layout->channels + channel;
                stage_depthwise_tile(depthwise, &tile, image + image_bytes);
                sum_depthwise_tile(depthwise, &tile, call->buffers[1], channel / LANES);
            }
        }
    }
    return ISN_KERNEL_OK;
}

static int depthwise_q8(const void *params, const isn_call *call) {
    const isn_depthwise_q8_params *depthwise = params;
    return with_rounding(&depthwise->requant, depthwise_q8_body, params, call);
}

#endif
