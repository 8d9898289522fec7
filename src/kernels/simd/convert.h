/* The kernels of kernels/elementwise.h that read or write bytes: tables, and quantizing. */
#ifndef ISN_KERNELS_SIMD_CONVERT_H
#define ISN_KERNELS_SIMD_CONVERT_H

#include "base/dynamic_range.h"
#include "kernels/conv.h"
#include "kernels/elementwise.h"
#include "kernels/simd/requantize.h"

/* A table that only XORs, as between int8 and uint8, needs no lookups. */
static bool table_is_flip(const uint8_t table[256]) {
    const vi8 flip = splat_i8((int8_t)table[0]);
    const vu32 first = (vu32)lane_numbers() * 0x04040404U + 0x03020100U;
    vi32 differences = {0};
    for (uint32_t at = 0; at < 256; at += VECTOR_BYTES)
        differences |= load_i32(table + at) ^ (vi32)(first + at * 0x01010101U) ^ (vi32)flip;
    return sum_lanes_i32(differences != 0) == 0;
}

static int lookup(const void *params, const isn_call *call) {
    const uint8_t *table = ((const isn_lookup_params *)params)->table;
    const uint8_t *x = call->buffers[0];
    uint8_t *y = call->buffers[1];
    const size_t end = call->end;
    size_t at = call->begin;
    if (end - at >= VECTOR_BYTES && table_is_flip(table)) {
        const vi32 flip = (vi32)splat_i8((int8_t)table[0]);
        for (; end - at >= VECTOR_BYTES; at += VECTOR_BYTES)
            store_i32(y + at, load_i32(x + at) ^ flip);
    }
    for (; end - at >= VECTOR_BYTES; at += VECTOR_BYTES)
        store_i32(y + at, (vi32)look_up_bytes(table, (vi8)load_i32(x + at)));
    for (; at < end; at++)
        y[at] = table[x[at]];
    return ISN_KERNEL_OK;
}

/* For magnitudes below 2^23. Adding a whole half would round up the float just below it. */
ALWAYS_INLINE vi32 round_away(vf32 steps) {
    const vf32 nearly_half = (vf32)((vi32)splat_f32(0x1.fffffep-2F) | ((vi32)steps & INT32_MIN));
    return __builtin_convertvector(steps + nearly_half, vi32);
}

ALWAYS_INLINE vf32 zero_if_nan(vf32 value) {
    return (vf32)((vi32)value & (value == value)); // NOLINT(misc-redundant-expression)
}

ALWAYS_INLINE vi32 round_steps(vf32 steps, isn_tie_rule ties) {
    steps = clamp_f32(zero_if_nan(steps), splat_f32(-1024.0F), splat_f32(1024.0F));
    if (ties == ISN_TIES_EVEN)
        return round_to_i32(steps);
    if (ties == ISN_TIES_AWAY)
        return round_away(steps);
    const vi32 whole = __builtin_convertvector(steps, vi32);
    const vf32 rest = steps - to_f32(whole);
    return ties == ISN_TIES_TRUNCATE ? whole : whole - (rest >= 0.5F) + (rest < -0.5F);
}

/* Quantizes up to VECTOR_BYTES floats. */
ALWAYS_INLINE void quantize_some(const isn_quantize_params *to, const float *x, uint8_t *y,
                                 size_t count) {
    vi32 values[4];
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        const size_t first = min_size(i * LANES, count);
        values[i] = round_steps(load_up_to_f32(x + first, count - first) / to->scale, to->ties);
    }
    store_up_to_i8(y, to_output_bytes(values, to->range), count);
}

NEVER_INLINE void quantize_floats(isn_quantize_params to, const float *x, uint8_t *y,
                                  size_t count) {
    size_t at = 0;
    for (; count - at >= VECTOR_BYTES; at += VECTOR_BYTES)
        quantize_some(&to, x + at, y + at, VECTOR_BYTES);
    if (at < count)
        quantize_some(&to, x + at, y + at, count - at);
}

static int quantize(const void *params, const isn_call *call) {
    quantize_floats(*(const isn_quantize_params *)params,
                    (const float *)call->buffers[0] + call->begin,
                    (uint8_t *)call->buffers[1] + call->begin, call->end - call->begin);
    return ISN_KERNEL_OK;
}

ALWAYS_INLINE isn_dynamic_range range_of_row(const isn_quantize_rows_params *rows, const float *x) {
    vf32 low = {0};
    vf32 high = {0};
    vi32 nans = {0};
    for (size_t at = 0; at < rows->length; at += LANES) {
        const vf32 values = load_up_to_f32(x + at, rows->length - at);
        low = at_most(values, low);
        high = at_least(values, high);
        nans |= values != values; // NOLINT(misc-redundant-expression)
    }
    low = (vf32)((vi32)low | nans);
    FOLD_LANES(vf32, low, min_or_nan);
    FOLD_LANES(vf32, high, at_least);
    return isnan(low[0]) ? (isn_dynamic_range){NAN, 0, 0}
                         : isn_dynamic_range_between(low[0], high[0], rows->is_asymmetric);
}

ALWAYS_INLINE vi32 quantize_in_range(isn_dynamic_range range, const float *x, size_t count) {
    const vf32 steps = load_up_to_f32(x, count) * range.inverse_scale + (float)range.zero_point;
    return round_away(clamp_f32(zero_if_nan(steps), splat_f32(INT8_MIN), splat_f32(INT8_MAX)));
}

ALWAYS_INLINE void quantize_row(isn_dynamic_range range, const float *x, uint8_t *y,
                                size_t length) {
    for (size_t at = 0; at < length; at += VECTOR_BYTES) {
        vi32 values[4] = {{0}};
        UNROLLED
        for (size_t i = 0; i < 4; i++)
            if (at + i * LANES < length)
                values[i] = quantize_in_range(range, x + at + i * LANES, length - at - i * LANES);
        store_up_to_i8(y + at, narrow(values, 0), length - at);
    }
}

ALWAYS_INLINE void round_row(isn_dynamic_range range, const float *x, float *y, size_t length) {
    for (size_t at = 0; at < length; at += LANES) {
        const vi32 steps = quantize_in_range(range, x + at, length - at) - range.zero_point;
        store_up_to_f32(y + at, to_f32(steps) * range.scale, length - at);
    }
}

/* A range takes a long chain of divisions, so those of several rows are found together. */
static int quantize_rows(const void *params, const isn_call *call) {
    enum {
        TOGETHER = 8
    };
    const isn_quantize_rows_params rows = *(const isn_quantize_rows_params *)params;
    const float *x = call->buffers[0];
    isn_row_scale *scales = call->buffers[2];
    for (size_t row = call->begin; row < call->end; row += TOGETHER) {
        const size_t count = min_size(call->end - row, TOGETHER);
        isn_dynamic_range ranges[TOGETHER];
        for (size_t i = 0; i < count; i++)
            ranges[i] = range_of_row(&rows, x + (row + i) * rows.length);
        for (size_t i = 0, first = row * rows.length; i < count; i++, first += rows.length) {
            if (!scales) {
                round_row(ranges[i], x + first, (float *)call->buffers[1] + first, rows.length);
                continue;
            }
            quantize_row(ranges[i], x + first, (uint8_t *)call->buffers[1] + first, rows.length);
            scales[row + i] =
                (isn_row_scale){ranges[i].scale, ranges[i].zero_point + rows.staged_offset};
        }
    }
    return ISN_KERNEL_OK;
}

static int dequantize(const void *params, const isn_call *call) {
    const isn_dequantize_params from = *(const isn_dequantize_params *)params;
    const uint8_t *x = call->buffers[0];
    float *y = call->buffers[1];
    for (size_t at = call->begin, end = call->end; at < end; at += LANES) {
        const vi32 steps = (widen_up_to(x + at, end - at) ^ from.flip) - from.zero_point;
        store_up_to_f32(y + at, to_f32(steps) * from.scale, end - at);
    }
    return ISN_KERNEL_OK;
}

#endif
