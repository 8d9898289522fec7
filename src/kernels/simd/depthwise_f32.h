/* The float depthwise convolution of kernels/depthwise.h. */
#ifndef ISN_KERNELS_SIMD_DEPTHWISE_F32_H
#define ISN_KERNELS_SIMD_DEPTHWISE_F32_H

#include "kernels/simd/depthwise_lines.h"

#define LARGEST_SLIDING_WINDOW 7

/* One line of the output, from one channel on, and perhaps the line after it. */
typedef struct float_line {
    const isn_depthwise_f32_params *depthwise;
    const float *image, *weights;
    float *output;
    isn_tap_span y;
} float_line;

/* Any window: one pixel and up to four vectors at a time. `lanes` of the last vector are real. */
ALWAYS_INLINE void sum_float_pixels(const float_line *line, size_t vectors, size_t lanes) {
    const isn_depthwise_layout *layout = &line->depthwise->layout;
    const isn_axis width = layout->width;
    const size_t channels = layout->channels;
    const size_t block_floats = (1 + (size_t)layout->height.kernel * (size_t)width.kernel) * LANES;
    const vf32 min = splat_f32(line->depthwise->min);
    const vf32 max = splat_f32(line->depthwise->max);
    for (int32_t pixel = 0; pixel < width.output; pixel++) {
        const isn_tap_span x = isn_taps_inside(&width, pixel);
        vf32 sums[4];
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[v] = load_f32(line->weights + v * block_floats);
        for (int32_t y = line->y.begin; y < line->y.end; y++) {
            const size_t start =
                (size_t)(line->y.origin + y * layout->height.dilation) * (size_t)width.input;
            for (int32_t tap = x.begin; tap < x.end; tap++) {
                const float *input =
                    line->image + (start + (size_t)(x.origin + tap * width.dilation)) * channels;
                const float *weights = line->weights + (size_t)(1 + y * width.kernel + tap) * LANES;
                UNROLLED
                for (size_t v = 0; v < vectors; v++)
                    sums[v] = multiply_add(
                        load_up_to_f32(input + v * LANES, v + 1 < vectors ? LANES : lanes),
                        load_f32(weights + v * block_floats), sums[v]);
            }
        }
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            store_up_to_f32(line->output + (size_t)pixel * channels + v * LANES,
                            clamp_f32(sums[v], min, max), v + 1 < vectors ? LANES : lanes);
    }
}

/* A square window that slides along one or two lines, in one vector of channels. Each column of the
 * input is loaded once, and added to the sums of all the pixels that it falls in. */
typedef struct slide_shape {
    int size, stride, lines;
    size_t lanes;
} slide_shape;

typedef struct sliding_window {
    const float *inputs[LARGEST_SLIDING_WINDOW];
    size_t masks[LARGEST_SLIDING_WINDOW]; /* of offsets: 0 for a line of padding */
    vf32 weights[LARGEST_SLIDING_WINDOW * LARGEST_SLIDING_WINDOW];
    vf32 sums[2][LARGEST_SLIDING_WINDOW]; /* by line; [0] is the next to finish */
} sliding_window;

/* Adds a column as tap `tap` of the first sums, and so tap - stride of the second, and so on. */
ALWAYS_INLINE void add_column(sliding_window *window, size_t offset, int tap, slide_shape shape) {
    UNROLLED
    for (int y = 0; y < shape.size + (shape.lines - 1) * shape.stride; y++) {
        const vf32 input =
            load_up_to_f32(window->inputs[y] + (offset & window->masks[y]), shape.lanes);
        UNROLLED
        for (int i = 0; i < shape.lines * shape.size; i++) {
            const int row = y - i / shape.size * shape.stride;
            const int column = tap - i % shape.size * shape.stride;
            vf32 *sum = &window->sums[i / shape.size][i % shape.size];
            if (row >= 0 && row < shape.size && column >= 0)
                *sum = multiply_add(input, window->weights[row * shape.size + column], *sum);
        }
    }
}

ALWAYS_INLINE void slide_window(const float_line *line, slide_shape shape) {
    static const float zeros[LANES];
    const isn_depthwise_layout *layout = &line->depthwise->layout;
    const isn_axis width = layout->width;
    const size_t channels = layout->channels;
    const size_t line_floats = (size_t)width.input * channels;
    const vf32 bias = load_f32(line->weights);
    const vf32 min = splat_f32(line->depthwise->min);
    const vf32 max = splat_f32(line->depthwise->max);
    sliding_window window;
    UNROLLED
    for (int y = 0; y < shape.size + (shape.lines - 1) * shape.stride; y++) {
        const bool is_inside = line->y.origin + y >= 0 && line->y.origin + y < layout->height.input;
        window.inputs[y] =
            is_inside ? line->image + (size_t)(line->y.origin + y) * line_floats : zeros;
        window.masks[y] = is_inside ? SIZE_MAX : 0;
    }
    UNROLLED
    for (int y = 0; y < shape.size; y++) {
        window.sums[0][y] = window.sums[1][y] = bias;
        UNROLLED
        for (int x = 0; x < shape.size; x++)
            window.weights[y * shape.size + x] =
                load_f32(line->weights + (1 + y * shape.size + x) * LANES);
    }
    /* Offsets left of the line wrap around, so one comparison finds both edges. */
    size_t offset = (size_t)-width.pad * channels;
    UNROLLED
    for (int tap = 0; tap < shape.size - shape.stride; tap++, offset += channels)
        if (offset < line_floats)
            add_column(&window, offset, tap, shape);
    float *output = line->output;
    for (size_t at = 0, end = (size_t)width.output * channels; at < end; at += channels) {
        UNROLLED
        for (int tap = shape.size - shape.stride; tap < shape.size; tap++, offset += channels)
            if (__builtin_expect(offset < line_floats, 1))
                add_column(&window, offset, tap, shape);
        UNROLLED
        for (int y = 0; y < shape.lines; y++) {
            vf32 *sums = window.sums[y];
            store_up_to_f32(output + (size_t)y * end + at, clamp_f32(sums[0], min, max),
                            shape.lanes);
            UNROLLED
            for (int i = 0; i < shape.size; i++)
                sums[i] = (i + 1) * shape.stride < shape.size ? sums[i + 1] : bias;
        }
    }
}

/* The window as its size and stride, 31 for 3x3 by 1, if it is square and dense; else 0. */
static int window_code(const isn_depthwise_layout *layout) {
    const isn_axis *height = &layout->height;
    const isn_axis *width = &layout->width;
    const bool is_square = height->kernel == width->kernel && height->stride == width->stride &&
                           height->dilation == 1 && width->dilation == 1;
    return is_square && width->stride <= 2 && width->kernel <= LARGEST_SLIDING_WINDOW
               ? width->kernel * 10 + width->stride
               : 0;
}

/* Two lines of a 3x3 window by 1, in a whole vector of channels. */
NEVER_INLINE void sum_float_line_pair(const float_line *line) {
    slide_window(line, (slide_shape){3, 1, 2, LANES});
}

/* Does the first channels of a line, and returns how many. */
NEVER_INLINE size_t sum_float_line(const float_line *line, int code, size_t channels) {
    switch (channels >= LANES ? code : -code) {
    case 31: slide_window(line, (slide_shape){3, 1, 1, LANES}); return LANES;
    case 32: slide_window(line, (slide_shape){3, 2, 1, LANES}); return LANES;
    case -31: slide_window(line, (slide_shape){3, 1, 1, channels % LANES}); return LANES;
    case -32: slide_window(line, (slide_shape){3, 2, 1, channels % LANES}); return LANES;
    case 51: slide_window(line, (slide_shape){5, 1, 1, LANES}); return LANES;
    case 52: slide_window(line, (slide_shape){5, 2, 1, LANES}); return LANES;
    case 71: slide_window(line, (slide_shape){7, 1, 1, LANES}); return LANES;
    default: break;
    }
    if (channels >= 4 * LANES) {
        sum_float_pixels(line, 4, LANES);
        return 4 * LANES;
    }
    sum_float_pixels(line, 1, channels);
    return LANES;
}

static int depthwise_f32(const void *params, const isn_call *call) {
    const isn_depthwise_f32_params *depthwise = params;
    const isn_depthwise_layout *layout = &depthwise->layout;
    const size_t image_floats =
        (size_t)layout->height.input * (size_t)layout->width.input * layout->channels;
    const size_t line_floats = (size_t)layout->width.output * layout->channels;
    const size_t taps = (size_t)layout->height.kernel * (size_t)layout->width.kernel;
    const int code = window_code(layout);
    line_run run;
    for (size_t row = call->begin; next_lines(layout, &row, call->end, code == 31 ? 2 : 1, &run);) {
        const size_t first = (run.batch * (size_t)layout->height.output + run.y) * line_floats;
        float_line line = {.depthwise = depthwise,
                           .y = isn_taps_inside(&layout->height, (int32_t)run.y)};
        for (size_t channel = run.channel; channel < run.channel_end;) {
            const size_t channels = run.channel_end - channel;
            line.image = (const float *)call->buffers[0] + run.batch * image_floats + channel;
            line.weights = (const float *)call->buffers[1] + channel * (1 + taps);
            line.output = (float *)call->buffers[2] + first + channel;
            if (run.lines == 2 && channels >= LANES) {
                sum_float_line_pair(&line);
                channel += LANES;
                continue;
            }
            channel += sum_float_line(&line, code, channels);
            if (run.lines == 2) {
                line.y = isn_taps_inside(&layout->height, (int32_t)run.y + 1);
                line.output += line_floats;
                sum_float_line(&line, code, channels);
            }
        }
    }
    return ISN_KERNEL_OK;
}

#endif
