/* The kernels of kernels/elementwise.h that read or write bytes: tables, and quantizing. */
#ifndef ISN_KERNELS_SIMD_CONVERT_H
#define ISN_KERNELS_SIMD_CONVERT_H

#include "base/dynamic_range.h"
#include "kernels/conv.h"
#include "kernels/elementwise.h"
#include "kernels/simd/pool.h"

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

ALWAYS_INLINE vi32 round_steps(vf32 steps, isn_tie_rule ties) {
    const vi32 is_number = steps == steps; // NOLINT(misc-redundant-expression)
    steps = clamp_f32((vf32)((vi32)steps & is_number), splat_f32(-1024.0F), splat_f32(1024.0F));
    if (ties == ISN_TIES_EVEN)
        return round_to_i32(steps);
    const vi32 whole = __builtin_convertvector(steps, vi32);
    const vf32 rest = steps - to_f32(whole);
    if (ties == ISN_TIES_TRUNCATE)
        return whole;
    return whole - (rest >= 0.5F) + (ties == ISN_TIES_AWAY ? rest <= -0.5F : rest < -0.5F);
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

static int quantize_rows(const void *params, const isn_call *call) {
    const isn_quantize_rows_params rows = *(const isn_quantize_rows_params *)params;
    isn_row_scale *scales = call->buffers[2];
    for (size_t row = call->begin; row < call->end; row++) {
        const size_t first = row * rows.length;
        const float *x = (const float *)call->buffers[0] + first;
        const float low = reduce_floats(x, rows.length, ISN_POOL_MIN);
        const float high = reduce_floats(x, rows.length, ISN_POOL_MAX);
        const isn_dynamic_range range =
            isnan(low) ? (isn_dynamic_range){NAN, 0, 0}
                       : isn_dynamic_range_between(low < 0 ? low : 0, high > 0 ? high : 0,
                                                   rows.is_asymmetric);
        for (size_t at = 0; at < rows.length; at += VECTOR_BYTES) {
            vi32 values[4] = {{0}};
            UNROLLED
            for (size_t i = 0; i < 4; i++) {
                const size_t next = at + i * LANES;
                if (next >= rows.length)
                    continue;
                const vf32 steps =
                    load_up_to_f32(x + next, rows.length - next) * range.inverse_scale +
                    (float)range.zero_point;
                values[i] = round_steps(clamp_f32(steps, splat_f32(INT8_MIN), splat_f32(INT8_MAX)),
                                        ISN_TIES_AWAY);
                if (!scales)
                    store_up_to_f32((float *)call->buffers[1] + first + next,
                                    to_f32(values[i] - range.zero_point) * range.scale,
                                    rows.length - next);
            }
            if (scales)
                store_up_to_i8((uint8_t *)call->buffers[1] + first + at, narrow(values, 0),
                               rows.length - at);
        }
        if (scales)
            scales[row] = (isn_row_scale){range.scale, range.zero_point + rows.staged_offset};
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
