/* The bilinear kernel of kernels/resize.h: two input lines are weighed into scratch, and each
 * output pixel then blends two columns of that. */
#ifndef ISN_KERNELS_SIMD_RESIZE_H
#define ISN_KERNELS_SIMD_RESIZE_H

#include "kernels/resize.h"
#include "kernels/simd/requantize.h"

#define FIXED_ONE (1 << ISN_FIXED_FRACTION_BITS)

/* Only uint8 keeps its two lines apart, to add its four terms in the reference's order. */
ALWAYS_INLINE void weigh_lines(const uint8_t *low, const uint8_t *high, size_t count,
                               isn_blend blend, float *upper, float *lower,
                               isn_resize_values values) {
    for (size_t at = 0; at < count; at += LANES) {
        const size_t left = count - at;
        if (values == ISN_RESIZE_F32) {
            const vf32 a = load_up_to_f32((const float *)(const void *)low + at, left);
            const vf32 b = load_up_to_f32((const float *)(const void *)high + at, left);
            store_f32(upper + at, a * (1 - blend.fraction) + b * blend.fraction);
        } else if (values == ISN_RESIZE_I8) {
            const vi32 a = (widen_up_to(low + at, left) ^ 128) - 128;
            const vi32 b = (widen_up_to(high + at, left) ^ 128) - 128;
            store_i32(upper + at,
                      a * (FIXED_ONE - blend.fixed_fraction) + b * blend.fixed_fraction);
        } else {
            store_f32(upper + at, to_f32(widen_up_to(low + at, left)) * (1 - blend.fraction));
            store_f32(lower + at, to_f32(widen_up_to(high + at, left)) * blend.fraction);
        }
    }
}

ALWAYS_INLINE vi32 blend_bytes(const float *upper, const float *lower, size_t low, size_t high,
                               isn_blend blend, isn_resize_values values) {
    if (values == ISN_RESIZE_I8) {
        const vi32 a = load_i32(upper + low);
        const vi32 sum = a * FIXED_ONE + (load_i32(upper + high) - a) * blend.fixed_fraction;
        return (sum + FIXED_ONE * FIXED_ONE / 2 + (sum >> 31)) >> 2 * ISN_FIXED_FRACTION_BITS;
    }
    const float rest = 1 - blend.fraction;
    const vf32 sum = load_f32(upper + low) * rest + load_f32(lower + low) * rest +
                     load_f32(upper + high) * blend.fraction +
                     load_f32(lower + high) * blend.fraction;
    return __builtin_convertvector(sum + 0.5F, vi32);
}

/* A pixel's last vector may spill into the next pixel, which is written after it. */
ALWAYS_INLINE void blend_columns(const isn_resize_params *resize, const float *upper,
                                 const float *lower, uint8_t *output, isn_resize_values values) {
    const size_t channels = resize->channels;
    const size_t line = resize->output_width * channels;
    const isn_blend *column = resize->columns;
    for (size_t start = 0; start < line; start += channels) {
        const isn_blend blend = *column++;
        const size_t low = (size_t)blend.low * channels;
        const size_t high = (size_t)blend.high * channels;
        for (size_t c = 0; c < channels && values == ISN_RESIZE_F32; c += LANES)
            store_up_to_f32((float *)(void *)output + start + c,
                            load_f32(upper + low + c) * (1 - blend.fraction) +
                                load_f32(upper + high + c) * blend.fraction,
                            line - start - c);
        for (size_t c = 0; c < channels && values != ISN_RESIZE_F32; c += 4 * LANES) {
            vi32 blended[4] = {{0}};
            UNROLLED
            for (size_t v = 0; v < 4; v++)
                if (c + v * LANES < channels)
                    blended[v] = blend_bytes(upper + c + v * LANES, lower + c + v * LANES, low,
                                             high, blend, values);
            const int8_t offset = values == ISN_RESIZE_U8 ? INT8_MIN : 0;
            store_up_to_i8(output + start + c, narrow(blended, offset) ^ splat_i8(offset),
                           line - start - c);
        }
    }
}

ALWAYS_INLINE void resize_lines(const isn_resize_params *resize, const isn_call *call,
                                isn_resize_values values) {
    const size_t element = values == ISN_RESIZE_F32 ? sizeof(float) : 1;
    const size_t count = resize->input_width * resize->channels;
    float *upper = call->scratch;
    float *lower = upper + isn_resize_line_words(resize);
    store_f32(upper + count, (vf32){0});
    store_f32(lower + count, (vf32){0});
    for (size_t row = call->begin; row < call->end; row++) {
        const isn_blend blend = resize->lines[row % resize->output_height];
        const uint8_t *image = (const uint8_t *)call->buffers[0] +
                               row / resize->output_height * resize->input_height * count * element;
        weigh_lines(image + (size_t)blend.low * count * element,
                    image + (size_t)blend.high * count * element, count, blend, upper, lower,
                    values);
        blend_columns(resize, upper, lower,
                      (uint8_t *)call->buffers[1] +
                          row * resize->output_width * resize->channels * element,
                      values);
    }
}

static int resize_bilinear(const void *params, const isn_call *call) {
    const isn_resize_params *resize = params;
    if (resize->values == ISN_RESIZE_F32)
        resize_lines(resize, call, ISN_RESIZE_F32);
    else if (resize->values == ISN_RESIZE_I8)
        resize_lines(resize, call, ISN_RESIZE_I8);
    else
        resize_lines(resize, call, ISN_RESIZE_U8);
    return ISN_KERNEL_OK;
}

#endif
