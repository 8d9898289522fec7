/* The vector kernels of kernels/int16.h and kernels/wide.h. */
#ifndef ISN_KERNELS_SIMD_INT16_H
#define ISN_KERNELS_SIMD_INT16_H

#include "kernels/int16.h"
#include "kernels/simd/convert.h"
#include "kernels/wide.h"

typedef int16_t half_vi16 __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef int8_t half_vi8 __attribute__((vector_size(VECTOR_BYTES / 2)));

NEVER_INLINE void copy_part(void *target, const void *source, size_t bytes) {
    copy_few(target, source, bytes);
}

/* Up to LANES values, one to a lane. */
ALWAYS_INLINE vi32 load_shorts(const int16_t *source, size_t count) {
    int16_t few[LANES] = {0};
    if (count < LANES)
        copy_part(few, source, count * sizeof *source);
    half_vi16 values;
    memcpy(&values, count < LANES ? few : source, sizeof values);
    return __builtin_convertvector(values, vi32);
}

ALWAYS_INLINE void store_shorts(int16_t *target, vi32 values, size_t count) {
    const half_vi16 narrowed = __builtin_convertvector(values, half_vi16);
    int16_t few[LANES];
    memcpy(count < LANES ? few : target, &narrowed, sizeof narrowed);
    if (count < LANES)
        copy_part(target, few, count * sizeof *target);
}

ALWAYS_INLINE vi32 rescale_by(const isn_binary_q16_params *binary, size_t block, vi32 values) {
    const requant_block words = load_block(binary->blocks + block * BLOCK_WORDS);
    return rescale(values, &words, ISN_REQUANT_FIXED);
}

ALWAYS_INLINE vi32 combine_shorts(const isn_binary_q16_params *binary, vi32 a, vi32 b) {
    if (binary->function == ISN_BINARY_MIN)
        return min_i32(a, b);
    if (binary->function == ISN_BINARY_MAX)
        return max_i32(a, b);
    const bool multiplies = binary->function == ISN_BINARY_MUL;
    a = rescale_by(binary, 0, multiplies ? a * b : a * (1 << binary->shift));
    if (multiplies)
        return a;
    b = rescale_by(binary, 1, b * (1 << binary->shift));
    return rescale_by(binary, 2, binary->function == ISN_BINARY_ADD ? a + b : a - b);
}

static int binary_q16(const void *params, const isn_call *call) {
    const isn_binary_q16_params *binary = params;
    const isn_walk *walk = &binary->walk;
    const ptrdiff_t *strides = walk->axis[walk->rank - 1].stride;
    isn_run run;
    for (isn_first_run(walk, call, &run); run.length > 0; isn_next_run(walk, &run)) {
        const int16_t *a = (const void *)((const uint8_t *)call->buffers[0] + run.offset[0]);
        const int16_t *b = (const void *)((const uint8_t *)call->buffers[1] + run.offset[1]);
        int16_t *y = (void *)((uint8_t *)call->buffers[2] + run.offset[2]);
        for (size_t at = 0, length = run.length; at < length; at += LANES) {
            const vi32 result = combine_shorts(
                binary, strides[0] ? load_shorts(a + at, length - at) : splat_i32(*a),
                strides[1] ? load_shorts(b + at, length - at) : splat_i32(*b));
            store_shorts(y + at,
                         min_i32(max_i32(result, splat_i32(binary->min)), splat_i32(binary->max)),
                         length - at);
        }
    }
    return ISN_KERNEL_OK;
}

static int convert_q16(const void *params, const isn_call *call) {
    const isn_convert_q16_params convert = *(const isn_convert_q16_params *)params;
    int16_t *shorts = call->buffers[!convert.to_floats];
    float *floats = call->buffers[convert.to_floats];
    for (size_t at = call->begin, end = call->end; at < end; at += LANES) {
        if (convert.to_floats) {
            store_up_to_f32(floats + at, to_f32(load_shorts(shorts + at, end - at)) * convert.scale,
                            end - at);
            continue;
        }
        const vf32 steps = zero_if_nan(load_up_to_f32(floats + at, end - at) / convert.scale);
        store_shorts(shorts + at,
                     round_away(clamp_f32(steps, splat_f32(INT16_MIN), splat_f32(INT16_MAX))),
                     end - at);
    }
    return ISN_KERNEL_OK;
}

static int split_wide(const void *params, const isn_call *call) {
    const bool as_floats = ((const isn_split_wide_params *)params)->as_floats;
    const int16_t *x = call->buffers[0];
    void *high = call->buffers[1];
    void *low = call->buffers[2];
    const size_t end = call->end;
    size_t at = call->begin;
    for (; as_floats && at < end; at += LANES) {
        const vi32 values = load_shorts(x + at, end - at);
        store_up_to_f32((float *)high + at, to_f32(values >> 8), end - at);
        store_up_to_f32((float *)low + at, to_f32(values & 0xff), end - at);
    }
    for (; at + 2 * LANES <= end; at += 2 * LANES) {
        const vi16 values = (vi16)load_i32(x + at);
        const half_vi8 parts[] = {__builtin_convertvector(values >> 8, half_vi8),
                                  __builtin_convertvector(values, half_vi8)};
        memcpy((int8_t *)high + at, &parts[0], sizeof parts[0]);
        memcpy((uint8_t *)low + at, &parts[1], sizeof parts[1]);
    }
    for (; at < end; at++) {
        ((int8_t *)high)[at] = (int8_t)(x[at] >> 8);
        ((uint8_t *)low)[at] = (uint8_t)x[at];
    }
    return ISN_KERNEL_OK;
}

#endif
