/* Staging: copying the 8-bit patches of output pixels into rows of scratch, as dot() takes them. */
#ifndef ISN_KERNELS_SIMD_PATCHES_H
#define ISN_KERNELS_SIMD_PATCHES_H

#include "kernels/conv.h"
#include "kernels/simd/lanes.h"

#define STEP_BYTES ((size_t)LANES * DOT_DEPTH) /* of the inputs or weights of one vector */

typedef struct stager {
    uint8_t flip, padding;
    const uint8_t *input_end;
} stager;

/* Each stages `bytes` input bytes, may write up to a vector more, and returns their true end. */
ALWAYS_INLINE uint8_t *stage_run(stager stage, uint8_t *target, const uint8_t *source,
                                 size_t bytes) {
    const size_t growth = VECTOR_BYTES / STEP_BYTES;
    const bool may_read_on = bytes + STEP_BYTES <= (size_t)(stage.input_end - source);
    const size_t whole = may_read_on ? bytes : bytes / STEP_BYTES * STEP_BYTES;
    size_t done = 0;
    for (; done < whole; done += STEP_BYTES)
        store_i32(target + done * growth, load_inputs(source + done, stage.flip));
    if (done < bytes) {
        uint8_t rest[VECTOR_BYTES] = {0};
        memcpy(rest, source + done, bytes - done);
        store_i32(target + done * growth, load_inputs(rest, stage.flip));
    }
    return target + bytes * growth;
}

ALWAYS_INLINE uint8_t *stage_padding(stager stage, uint8_t *target, size_t bytes) {
    const vi8 raw = splat_i8((int8_t)stage.padding);
    const vi32 padding = load_inputs((const uint8_t *)&raw, stage.flip);
    const size_t staged = bytes * (VECTOR_BYTES / STEP_BYTES);
    for (size_t done = 0; done < staged; done += VECTOR_BYTES)
        store_i32(target + done, padding);
    return target + staged;
}

/* The taps of one line of the window. `line` is the start of that line of the input. */
ALWAYS_INLINE uint8_t *stage_line(stager stage, const isn_patches *patches, uint8_t *target,
                                  const uint8_t *line, isn_tap_span x) {
    const size_t tap_bytes = patches->tap_bytes;
    const size_t step = patches->pixel_bytes * (size_t)patches->width.dilation;
    const int32_t taps_per_run = step == tap_bytes ? x.end - x.begin : 1;
    target = stage_padding(stage, target, (size_t)x.begin * tap_bytes);
    for (int32_t tap = x.begin; tap < x.end; tap += taps_per_run) {
        const int32_t column = x.origin + tap * patches->width.dilation;
        target = stage_run(stage, target, line + (size_t)column * patches->pixel_bytes,
                           (size_t)taps_per_run * tap_bytes);
    }
    return stage_padding(stage, target, (size_t)(patches->width.kernel - x.end) * tap_bytes);
}

/* A run of pixels on one line of the output. */
typedef struct pixel_run {
    const uint8_t *image;
    isn_tap_span z, y;
    int32_t x, x_end;
} pixel_run;

ALWAYS_INLINE void stage_patch(stager stage, const isn_patches *patches, const pixel_run *run,
                               uint8_t *target) {
    const isn_tap_span x = isn_taps_inside(&patches->width, run->x);
    const size_t line_bytes = (size_t)patches->width.input * patches->pixel_bytes;
    for (int32_t z = 0; z < patches->depth.kernel; z++) {
        for (int32_t y = 0; y < patches->height.kernel; y++) {
            if (z < run->z.begin || z >= run->z.end || y < run->y.begin || y >= run->y.end) {
                target = stage_padding(stage, target,
                                       (size_t)patches->width.kernel * patches->tap_bytes);
                continue;
            }
            const int32_t plane = run->z.origin + z * patches->depth.dilation;
            const size_t line = (size_t)plane * (size_t)patches->height.input +
                                (size_t)(run->y.origin + y * patches->height.dilation);
            target = stage_line(stage, patches, target, run->image + line * line_bytes, x);
        }
    }
}

/* Stages the pixels from run->x on while their patches are whole lines that touch no edge, as
 * nearly all do. Returns how many that was. */
ALWAYS_INLINE size_t stage_inner_patches(stager stage, const isn_patches *patches,
                                         const pixel_run *run, uint8_t *target,
                                         size_t staged_bytes) {
    const isn_axis width = patches->width;
    const int32_t lines = patches->height.kernel;
    const int32_t column = run->x * width.stride - width.pad;
    if (patches->pixel_bytes * (size_t)width.dilation != patches->tap_bytes || column < 0 ||
        column + width.kernel > width.input || run->y.end - run->y.begin != lines ||
        patches->depth.kernel != 1 || run->z.end == run->z.begin)
        return 0;
    const size_t line_bytes = (size_t)width.input * patches->pixel_bytes;
    const size_t line_step = line_bytes * (size_t)patches->height.dilation;
    const size_t run_bytes = (size_t)width.kernel * patches->tap_bytes;
    const size_t pixel_step = (size_t)width.stride * patches->pixel_bytes;
    const size_t line =
        (size_t)run->z.origin * (size_t)patches->height.input + (size_t)run->y.origin;
    const uint8_t *source = run->image + line * line_bytes + (size_t)column * patches->pixel_bytes;
    const size_t reach = (size_t)(lines - 1) * line_step + run_bytes + STEP_BYTES;
    const size_t limit =
        min_size((size_t)(run->x_end - run->x),
                 (size_t)((width.input - width.kernel - column) / width.stride) + 1);
    const size_t available = (size_t)(stage.input_end - source);
    size_t count = limit;
    while (count > 0 && (count - 1) * pixel_step + reach > available)
        count--;
    const size_t growth = VECTOR_BYTES / STEP_BYTES;
    for (size_t i = 0; i < count; i++, source += i < count ? pixel_step : 0, target += staged_bytes)
        for (size_t y = 0; y < (size_t)lines; y++)
            for (size_t done = 0; done < run_bytes; done += STEP_BYTES)
                store_i32(target + (y * run_bytes + done) * growth,
                          load_inputs(source + y * line_step + done, stage.flip));
    return count;
}

#define STRIP_BYTES 8192
#define LONGEST_SHORT_RUN 96
#define LINE_SLACK 320 /* for aligning a line, and for writing and reading past its end */

/* Whether each line of a patch is one short run of the input, as in a network's first layer. */
ALWAYS_INLINE bool has_short_runs(const isn_patches *patches) {
    return patches->pixel_bytes * (size_t)patches->width.dilation == patches->tap_bytes &&
           (size_t)patches->width.kernel * patches->tap_bytes * (VECTOR_BYTES / STEP_BYTES) <=
               LONGEST_SHORT_RUN &&
           patches->width.stride <= patches->width.kernel + 1 && patches->depth.kernel == 1 &&
           patches->height.kernel <= STRIP_BYTES / (LONGEST_SHORT_RUN + LINE_SLACK);
}

typedef struct strip_copy {
    const uint8_t *strip;
    size_t line_bytes, lines, run_bytes, pixel_step, pixels, staged_bytes;
} strip_copy;

/* Copies `size` bytes for each run, of which the next run overwrites the excess. */
ALWAYS_INLINE void copy_short_runs(strip_copy copy, uint8_t *target, size_t size) {
    const uint8_t *source = copy.strip;
    const uint8_t *end = source + copy.pixels * copy.pixel_step;
    if (copy.lines == 3) {
        for (; source < end; source += copy.pixel_step, target += copy.staged_bytes) {
            UNROLLED
            for (size_t y = 0; y < 3; y++)
                memcpy(target + y * copy.run_bytes, source + y * copy.line_bytes, size);
        }
        return;
    }
    for (; source < end; source += copy.pixel_step, target += copy.staged_bytes)
        for (size_t y = 0; y < copy.lines; y++)
            memcpy(target + y * copy.run_bytes, source + y * copy.line_bytes, size);
}

/* Stages the lines under a run of pixels once, with their padding, so that cutting patches from
 * them meets no edge. Returns how many pixels that did. */
NEVER_INLINE size_t stage_short_patches(stager stage, const isn_patches *patches,
                                        const pixel_run *run, uint8_t *target,
                                        size_t staged_bytes) {
    uint8_t strip[STRIP_BYTES] __attribute__((aligned(64)));
    const isn_axis width = patches->width;
    const size_t pixel_bytes = patches->pixel_bytes;
    const size_t staged_pixel = pixel_bytes * (VECTOR_BYTES / STEP_BYTES);
    strip_copy copy = {.strip = strip,
                       .lines = (size_t)patches->height.kernel,
                       .run_bytes = (size_t)width.kernel * staged_pixel,
                       .pixel_step = (size_t)width.stride * staged_pixel,
                       .pixels = (size_t)(run->x_end - run->x),
                       .staged_bytes = staged_bytes};
    while (((copy.pixels - 1) * copy.pixel_step + copy.run_bytes + LINE_SLACK) * copy.lines >
           STRIP_BYTES)
        copy.pixels = (copy.pixels + 1) / 2;
    isn_axis span = width;
    span.kernel += (int32_t)(copy.pixels - 1) * width.stride;
    const isn_tap_span x = isn_taps_inside(&span, run->x);

    /* Each line's input starts on a whole vector. All sizes here are of input bytes. */
    const size_t growth = VECTOR_BYTES / STEP_BYTES;
    const size_t left = (size_t)x.begin * pixel_bytes;
    const size_t before = (left + STEP_BYTES - 1) / STEP_BYTES * STEP_BYTES;
    const size_t inside = (size_t)(x.end - x.begin) * pixel_bytes;
    const size_t after = (size_t)(span.kernel - x.end) * pixel_bytes + DOT_DEPTH;
    copy.line_bytes = (before + inside + after + STEP_BYTES - 1) / STEP_BYTES * VECTOR_BYTES;
    copy.strip += (before - left) * growth;
    const bool has_input = inside > 0 && run->z.begin < run->z.end;
    for (int32_t y = 0; y < patches->height.kernel; y++) {
        uint8_t *end = strip + (size_t)y * copy.line_bytes;
        if (!has_input || y < run->y.begin || y >= run->y.end) {
            stage_padding(stage, end, before + inside + after);
            continue;
        }
        const size_t line = (size_t)run->z.origin * (size_t)patches->height.input +
                            (size_t)(run->y.origin + y * patches->height.dilation);
        const size_t pixel = line * (size_t)width.input + (size_t)(x.origin + x.begin);
        end = stage_padding(stage, end, before);
        end = stage_run(stage, end, run->image + pixel * pixel_bytes, inside);
        stage_padding(stage, end, after);
    }
    if (copy.run_bytes <= 4)
        copy_short_runs(copy, target, 4);
    else if (copy.run_bytes <= 16)
        copy_short_runs(copy, target, 16);
    else if (copy.run_bytes <= 32)
        copy_short_runs(copy, target, 32);
    else if (copy.run_bytes <= 64)
        copy_short_runs(copy, target, 64);
    else
        copy_short_runs(copy, target, LONGEST_SHORT_RUN);
    return copy.pixels;
}

/* `input` points at the group's first channel. */
ALWAYS_INLINE void stage_patches(stager stage, const isn_patches *patches, const uint8_t *input,
                                 size_t pixel, size_t count, uint8_t *target, size_t staged_bytes) {
    if (patches->is_pointwise) {
        const size_t stride = patches->pixel_bytes;
        const size_t bytes = patches->tap_bytes;
        if (stride == bytes && bytes * (VECTOR_BYTES / STEP_BYTES) == staged_bytes)
            stage_run(stage, target, input + pixel * stride, count * bytes);
        else
            for (size_t i = 0; i < count; i++)
                stage_run(stage, target + i * staged_bytes, input + (pixel + i) * stride, bytes);
        return;
    }
    const isn_patches local = *patches;
    const bool is_short = has_short_runs(patches);
    const size_t image_bytes = (size_t)local.depth.input * (size_t)local.height.input *
                               (size_t)local.width.input * local.pixel_bytes;
    for (size_t done = 0; done < count;) {
        const uint32_t line = (uint32_t)(pixel + done) / (uint32_t)local.width.output;
        const uint32_t plane = line / (uint32_t)local.height.output;
        pixel_run run = {
            .image = input + plane / (uint32_t)local.depth.output * image_bytes,
            .z = isn_taps_inside(&local.depth, (int32_t)(plane % (uint32_t)local.depth.output)),
            .y = isn_taps_inside(&local.height, (int32_t)(line % (uint32_t)local.height.output)),
            .x = (int32_t)((uint32_t)(pixel + done) % (uint32_t)local.width.output)};
        run.x_end = (int32_t)min_size((size_t)local.width.output, (size_t)run.x + count - done);
        while (run.x < run.x_end) {
            uint8_t *row = target + done * staged_bytes;
            size_t staged = is_short ? stage_short_patches(stage, patches, &run, row, staged_bytes)
                                     : stage_inner_patches(stage, &local, &run, row, staged_bytes);
            if (staged == 0) {
                stage_patch(stage, &local, &run, row);
                staged = 1;
            }
            run.x += (int32_t)staged;
            done += staged;
        }
    }
}

#endif
