/* The kernels of kernels/pool.h. */
#ifndef ISN_KERNELS_SIMD_POOL_H
#define ISN_KERNELS_SIMD_POOL_H

#include "kernels/pool.h"
#include "kernels/simd/depthwise_lines.h"
#include "kernels/simd/requantize.h"

#include <math.h>

/* The taps of one window that lie inside the input. Steps are in bytes. */
typedef struct pool_window {
    const uint8_t *first;
    size_t lines, columns, line_step, column_step;
} pool_window;

/* Pools up to four vectors of channels. */
typedef void window_function(const isn_pool_params *pool, const pool_window *window,
                             uint8_t *output, size_t channels);

ALWAYS_INLINE int for_each_window(const isn_pool_params *pool, const isn_call *call,
                                  size_t element_bytes, window_function *function) {
    const isn_depthwise_layout *layout = &pool->layout;
    const isn_axis width = layout->width;
    const size_t pixel_bytes = layout->channels * element_bytes;
    const size_t line_bytes = (size_t)width.input * pixel_bytes;
    pool_window window = {.line_step = (size_t)layout->height.dilation * line_bytes,
                          .column_step = (size_t)width.dilation * pixel_bytes};
    line_run run;
    for (size_t row = call->begin; next_lines(layout, &row, call->end, 1, &run);) {
        const isn_tap_span y = isn_taps_inside(&layout->height, (int32_t)run.y);
        const size_t line = run.batch * (size_t)layout->height.input +
                            (size_t)(y.origin + y.begin * layout->height.dilation);
        size_t pixel = (run.batch * (size_t)layout->height.output + run.y) * (size_t)width.output;
        window.lines = (size_t)(y.end - y.begin);
        for (int32_t i = 0; i < width.output; i++, pixel++) {
            const isn_tap_span x = isn_taps_inside(&width, i);
            const uint8_t *input = (const uint8_t *)call->buffers[0] + line * line_bytes +
                                   (size_t)(x.origin + x.begin * width.dilation) * pixel_bytes;
            uint8_t *output = (uint8_t *)call->buffers[1] + pixel * pixel_bytes;
            window.columns = (size_t)(x.end - x.begin);
            for (size_t channel = run.channel; channel < run.channel_end; channel += 4 * LANES) {
                window.first = input + channel * element_bytes;
                function(pool, &window, output + channel * element_bytes,
                         run.channel_end - channel);
            }
        }
    }
    return ISN_KERNEL_OK;
}

ALWAYS_INLINE vf32 pool_identity(isn_pool_function function) {
    return splat_f32(function == ISN_POOL_MAX   ? -INFINITY
                     : function == ISN_POOL_MIN ? INFINITY
                                                : 0);
}

ALWAYS_INLINE vf32 pool_floats(isn_pool_function function, vf32 a, vf32 b) {
    return function == ISN_POOL_MAX   ? max_or_nan(a, b)
           : function == ISN_POOL_MIN ? min_or_nan(a, b)
                                      : a + b;
}

/* Either four whole vectors, or one that may be partial. */
ALWAYS_INLINE void pool_float_vectors(const isn_pool_params *pool, const pool_window *window,
                                      size_t offset, uint8_t *output, size_t vectors, size_t lanes,
                                      isn_pool_function function) {
    vf32 results[4];
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        results[v] = pool_identity(function);
    for (size_t y = 0; y < window->lines; y++) {
        for (size_t x = 0; x < window->columns; x++) {
            const float *tap = (const void *)(window->first + offset + y * window->line_step +
                                              x * window->column_step);
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                results[v] =
                    pool_floats(function, results[v], load_up_to_f32(tap + v * LANES, lanes));
        }
    }
    const float scale = pool->function == ISN_POOL_AVERAGE
                            ? 1.0F / (float)(int32_t)(window->lines * window->columns)
                            : pool->scale;
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        const vf32 result = function == ISN_POOL_SUM ? results[v] * scale : results[v];
        store_up_to_f32((float *)(void *)(output + offset) + v * LANES,
                        clamp_f32(result, splat_f32(pool->min), splat_f32(pool->max)), lanes);
    }
}

ALWAYS_INLINE void pool_float_channels(const isn_pool_params *pool, const pool_window *window,
                                       uint8_t *output, size_t channels,
                                       isn_pool_function function) {
    if (channels >= 4 * LANES)
        pool_float_vectors(pool, window, 0, output, 4, LANES, function);
    else
        for (size_t i = 0; i < channels; i += LANES)
            pool_float_vectors(pool, window, i * sizeof(float), output, 1, channels - i, function);
}

ALWAYS_INLINE void pool_float_window(const isn_pool_params *pool, const pool_window *window,
                                     uint8_t *output, size_t channels) {
    if (pool->function == ISN_POOL_MAX)
        pool_float_channels(pool, window, output, channels, ISN_POOL_MAX);
    else if (pool->function == ISN_POOL_MIN)
        pool_float_channels(pool, window, output, channels, ISN_POOL_MIN);
    else
        pool_float_channels(pool, window, output, channels, ISN_POOL_SUM);
}

static int pool_f32(const void *params, const isn_call *call) {
    return for_each_window(params, call, sizeof(float), pool_float_window);
}

ALWAYS_INLINE vi8 largest_bytes(const isn_pool_params *pool, const pool_window *window,
                                size_t channels) {
    /* Inverting the bits reverses the order, which makes the largest the smallest. */
    const vi8 invert = splat_i8(pool->function == ISN_POOL_MIN ? -1 : 0);
    const isn_output_range range = pool->requant.range;
    const vi8 flip = splat_i8((int8_t)range.flip);
    vi8 largest = splat_i8(INT8_MIN);
    for (size_t y = 0; y < window->lines; y++) {
        for (size_t x = 0; x < window->columns; x++) {
            const uint8_t *tap = window->first + y * window->line_step + x * window->column_step;
            largest = max_i8(largest, load_up_to_i8(tap, channels) ^ (flip ^ invert));
        }
    }
    return min_i8(max_i8(largest ^ invert, splat_i8(range.min)), splat_i8(range.max)) ^ flip;
}

/* sums / count, ties away from zero. A count up to 2^15 keeps the float quotient's whole part true.
 */
ALWAYS_INLINE vi32 divide_rounding(vi32 sums, int32_t count) {
    const vi32 sign = sums >> 31;
    const vf32 quotient = to_f32((sums ^ sign) - sign + count / 2) / (float)count;
    return (__builtin_convertvector(quotient, vi32) ^ sign) - sign;
}

ALWAYS_INLINE vi8 summed_bytes(const isn_pool_params *pool, const pool_window *window,
                               size_t channels) {
    const vi32 flip = splat_i32(pool->input_flip);
    vi32 sums[4] = {{0}};
    for (size_t y = 0; y < window->lines; y++) {
        for (size_t x = 0; x < window->columns; x++) {
            const uint8_t *tap = window->first + y * window->line_step + x * window->column_step;
            UNROLLED
            for (size_t v = 0; v < 4; v++)
                if (v * LANES < channels)
                    sums[v] += widen_up_to(tap + v * LANES, channels - v * LANES) ^ flip;
        }
    }
    const int32_t count = (int32_t)(window->lines * window->columns);
    for (size_t v = 0; v < 4; v++) {
        if (pool->function == ISN_POOL_AVERAGE) {
            sums[v] = divide_rounding(sums[v] - count * pool->input_flip, count);
        } else {
            const requant_block block = load_block(pool->requant.blocks);
            sums[v] = rescale(sums[v] + pool->bias, &block, pool->requant.forms[0]);
        }
    }
    return to_output_bytes(sums, pool->requant.range);
}

ALWAYS_INLINE vi8 pooled_bytes(const isn_pool_params *pool, const pool_window *window,
                               size_t channels) {
    return pool->function <= ISN_POOL_MIN ? largest_bytes(pool, window, channels)
                                          : summed_bytes(pool, window, channels);
}

ALWAYS_INLINE void pool_byte_window(const isn_pool_params *pool, const pool_window *window,
                                    uint8_t *output, size_t channels) {
    if (channels >= VECTOR_BYTES)
        store_i32(output, (vi32)pooled_bytes(pool, window, VECTOR_BYTES));
    else
        store_up_to_i8(output, pooled_bytes(pool, window, channels), channels);
}

/* Its block is never in a split form. */
static int pool_q8(const void *params, const isn_call *call) {
    return for_each_window(params, call, 1, pool_byte_window);
}

ALWAYS_INLINE float reduce_floats(const float *x, size_t length, isn_pool_function function) {
    const vf32 identity = pool_identity(function);
    vf32 results[4] = {identity, identity, identity, identity};
    size_t at = 0;
    for (; length - at >= 4 * LANES; at += 4 * LANES) {
        UNROLLED
        for (size_t v = 0; v < 4; v++)
            results[v] = pool_floats(function, results[v], load_f32(x + at + v * LANES));
    }
    vf32 result = pool_floats(function, pool_floats(function, results[0], results[1]),
                              pool_floats(function, results[2], results[3]));
    for (; at < length; at += LANES)
        result =
            pool_floats(function, result,
                        first_lanes_or(load_up_to_f32(x + at, length - at), length - at, identity));
#define POOL_TWO(a, b) pool_floats(function, a, b)
    FOLD_LANES(vf32, result, POOL_TWO);
#undef POOL_TWO
    return result[0];
}

static int reduce_rows_f32(const void *params, const isn_call *call) {
    const isn_reduce_rows_params reduce = *(const isn_reduce_rows_params *)params;
    float *y = call->buffers[1];
    for (size_t row = call->begin; row < call->end; row++) {
        const float *x = (const float *)call->buffers[0] + row * reduce.length;
        if (reduce.function == ISN_POOL_MAX)
            y[row] = reduce_floats(x, reduce.length, ISN_POOL_MAX);
        else if (reduce.function == ISN_POOL_MIN)
            y[row] = reduce_floats(x, reduce.length, ISN_POOL_MIN);
        else
            y[row] = reduce_floats(x, reduce.length, ISN_POOL_SUM) * reduce.scale;
    }
    return ISN_KERNEL_OK;
}

/* The sum or the largest of `length` bytes, each XORed with `flip` and read as unsigned. */
ALWAYS_INLINE int32_t reduce_bytes(const uint8_t *x, size_t length, int32_t flip, bool sums) {
#define POOL_TWO(a, b) (sums ? (a) + (b) : max_i32(a, b))
    vi32 result = {0};
    size_t at = 0;
    for (; length - at >= LANES; at += LANES)
        result = POOL_TWO(result, widen_bytes(x + at) ^ flip);
    if (at < length)
        result = POOL_TWO(result, (widen_few(x + at, length - at) ^ flip) &
                                      (lane_numbers() < (int32_t)(length - at)));
    FOLD_LANES(vi32, result, POOL_TWO);
#undef POOL_TWO
    return result[0];
}

static int reduce_rows_q8(const void *params, const isn_call *call) {
    const isn_pool_params *pool = params;
    const size_t length = (size_t)pool->layout.width.input;
    const int32_t flip = pool->input_flip ^ (pool->function == ISN_POOL_MIN ? UINT8_MAX : 0);
    const uint8_t *x = (const uint8_t *)call->buffers[0] + call->begin * length;
    for (size_t row = call->begin; row < call->end; row += VECTOR_BYTES) {
        const size_t count = min_size(call->end - row, VECTOR_BYTES);
        uint8_t *y = (uint8_t *)call->buffers[1] + row;
        if (pool->function != ISN_POOL_SUM) {
            for (size_t i = 0; i < count; i++, x += length)
                y[i] = (uint8_t)(reduce_bytes(x, length, flip, false) ^ flip);
            continue;
        }
        int32_t sums[VECTOR_BYTES] = {0};
        for (size_t i = 0; i < count; i++, x += length)
            sums[i] = reduce_bytes(x, length, flip, true) + pool->bias;
        const requant_block block = load_block(pool->requant.blocks);
        vi32 values[4];
        for (size_t v = 0; v < 4; v++)
            values[v] = rescale(load_i32(sums + v * LANES), &block, pool->requant.forms[0]);
        store_up_to_i8(y, to_output_bytes(values, pool->requant.range), count);
    }
    return ISN_KERNEL_OK;
}

ALWAYS_INLINE vf32 load_ranked(const isn_arg_columns_params *matrix, const void *input, size_t at,
                               size_t lanes) {
    if (matrix->is_float)
        return (vf32)((vu32)load_up_to_f32((const float *)input + at, lanes) ^
                      (uint32_t)matrix->arg.flip << 24);
    return to_f32(widen_up_to((const uint8_t *)input + at, matrix->arg.input_bytes - at) ^
                  matrix->arg.flip);
}

static int arg_columns(const void *params, const isn_call *call) {
    const isn_arg_columns_params matrix = *(const isn_arg_columns_params *)params;
    for (size_t row = call->begin; row < call->end; row++) {
        for (size_t column = 0; column < matrix.columns; column += LANES) {
            const size_t lanes = min_size(matrix.columns - column, LANES);
            size_t at = row * matrix.arg.length * matrix.columns + column;
            vf32 best = load_ranked(&matrix, call->buffers[0], at, lanes);
            vi32 positions = {0};
            for (int32_t i = 1; i < (int32_t)matrix.arg.length; i++) {
                const vf32 values =
                    load_ranked(&matrix, call->buffers[0], at += matrix.columns, lanes);
                const vf32 loser_if_nan = matrix.arg.flip ? values : best;
                const vi32 wins = ~(values <= best) & (loser_if_nan >= -INFINITY);
                best = select_f32(wins, values, best);
                positions = select_i32(wins, splat_i32(i), positions);
            }
            for (size_t i = 0, first = row * matrix.columns + column; i < lanes; i++) {
                if (matrix.arg.is_int64)
                    ((int64_t *)call->buffers[1])[first + i] = positions[i];
                else
                    ((int32_t *)call->buffers[1])[first + i] = positions[i];
            }
        }
    }
    return ISN_KERNEL_OK;
}

/* A key is the byte above its position, both such that the winner has the largest key. */
static int arg_max_q8(const void *params, const isn_call *call) {
    const int position_bits = 23;
    const int32_t positions = (1 << position_bits) - 1;
    const isn_arg_max_params arg = *(const isn_arg_max_params *)params;
    const size_t whole = arg.length / LANES * LANES;
    const vi32 in_row = lane_numbers() < (int32_t)(arg.length - whole);
    const vi32 first_keys = lane_numbers() ^ (arg.flip << position_bits | positions);
    const uint8_t *input = call->buffers[0];
    void *output = call->buffers[1];
    for (size_t row = call->begin, end = call->end; row < end; row++) {
        const uint8_t *x = input + row * arg.length;
        vi32 best = {0};
        vi32 keys = first_keys;
        for (size_t at = 0; at < whole; at += LANES, keys -= LANES)
            best = max_i32(best, widen_bytes(x + at) << position_bits ^ keys);
        if (whole < arg.length) {
            const vi32 last = widen_up_to(x + whole, arg.input_bytes - row * arg.length - whole);
            best = max_i32(best, (last << position_bits ^ keys) & in_row);
        }
        FOLD_LANES(vi32, best, max_i32);
        if (arg.is_int64)
            ((int64_t *)output)[row] = ~best[0] & positions;
        else
            ((int32_t *)output)[row] = ~best[0] & positions;
    }
    return ISN_KERNEL_OK;
}

#endif
