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
            const size_t plane = (size_t)(run->z.origin + z * patches->depth.dilation);
            const size_t line = plane * (size_t)patches->height.input +
                                (size_t)(run->y.origin + y * patches->height.dilation);
            target = stage_line(stage, patches, target, run->image + line * line_bytes, x);
        }
    }
}

ALWAYS_INLINE void stage_lines(uint8_t flip, const uint8_t *source, size_t line_step, int32_t lines,
                               size_t run_bytes, bool is_short, uint8_t *target) {
    const size_t growth = VECTOR_BYTES / STEP_BYTES;
#pragma GCC unroll 3
    for (int32_t y = 0; y < lines; y++, target += run_bytes * growth) {
        size_t done = 0;
        do {
            store_i32(target + done * growth,
                      load_inputs(source + (size_t)y * line_step + done, flip));
            done += STEP_BYTES;
        } while (!is_short && done < run_bytes);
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
    /* The first layer of most networks has three lines that each fit a vector. */
    if (lines == 3 && run_bytes <= STEP_BYTES)
        for (size_t i = 0; i < count; i++)
            stage_lines(stage.flip, source + i * pixel_step, line_step, 3, run_bytes, true,
                        target + i * staged_bytes);
    else
        for (size_t i = 0; i < count; i++)
            stage_lines(stage.flip, source + i * pixel_step, line_step, lines, run_bytes, false,
                        target + i * staged_bytes);
    return count;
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
            size_t staged = stage_inner_patches(stage, &local, &run, row, staged_bytes);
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
