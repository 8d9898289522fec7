/* The binary kernels of kernels/elementwise.h. An input that stands still is read from a vector of
 * copies, with its offsets masked to 0, so that one loop serves every kind of broadcast. */
#ifndef ISN_KERNELS_SIMD_BINARY_H
#define ISN_KERNELS_SIMD_BINARY_H

#include "kernels/elementwise.h"
#include "kernels/simd/requantize.h"

ALWAYS_INLINE vf32 combine_floats(isn_binary_function function, vf32 a, vf32 b, vf32 min,
                                  vf32 max) {
    switch (function) {
    case ISN_BINARY_ADD: return clamp_f32(a + b, min, max);
    case ISN_BINARY_SUB: return clamp_f32(a - b, min, max);
    case ISN_BINARY_MUL: return clamp_f32(a * b, min, max);
    case ISN_BINARY_DIV: return clamp_f32(a / b, min, max);
    case ISN_BINARY_MIN: return min_or_nan(a, b);
    case ISN_BINARY_MAX: return max_or_nan(a, b);
    case ISN_BINARY_SQUARED_DIFFERENCE: return (a - b) * (a - b);
    case ISN_BINARY_PRELU: return select_f32(a < 0.0F, a * b, a);
    case ISN_BINARY_ADD_I32: return (vf32)((vu32)a + (vu32)b);
    case ISN_BINARY_SUB_I32: return (vf32)((vu32)a - (vu32)b);
    default: return (vf32)((vu32)a * (vu32)b);
    }
}

typedef struct operand {
    const uint8_t *data;
    size_t mask;
} operand;

ALWAYS_INLINE operand operand_of(const isn_walk *walk, const isn_run *run, const isn_call *call,
                                 int array, size_t element_bytes, vi32 *copies) {
    const uint8_t *data = (const uint8_t *)call->buffers[array] + run->offset[array];
    if (walk->axis[walk->rank - 1].stride[array] != 0)
        return (operand){data, SIZE_MAX};
    *copies = element_bytes == 1 ? (vi32)splat_i8((int8_t)*data) : splat_word(data);
    return (operand){(const uint8_t *)copies, 0};
}

ALWAYS_INLINE void combine_float_runs(const isn_binary_f32_params *binary, const isn_call *call,
                                      isn_run *run, isn_binary_function function) {
    const isn_walk *walk = &binary->walk;
    const vf32 min = splat_f32(binary->min);
    const vf32 max = splat_f32(binary->max);
    vi32 copies[2];
    for (; run->length > 0; isn_next_run(walk, run)) {
        const operand a = operand_of(walk, run, call, 0, sizeof(float), &copies[0]);
        const operand b = operand_of(walk, run, call, 1, sizeof(float), &copies[1]);
        uint8_t *y = (uint8_t *)call->buffers[2] + run->offset[2];
        const size_t rest = run->length % LANES;
        const size_t whole = (run->length - rest) * sizeof(float);
        for (size_t at = 0; at < whole; at += VECTOR_BYTES)
            store_f32(y + at, combine_floats(function, load_f32(a.data + (at & a.mask)),
                                             load_f32(b.data + (at & b.mask)), min, max));
        if (rest > 0) {
            const vf32 last_a = load_few_f32((const void *)(a.data + (whole & a.mask)), rest);
            const vf32 last_b = load_few_f32((const void *)(b.data + (whole & b.mask)), rest);
            store_few_f32((void *)(y + whole), combine_floats(function, last_a, last_b, min, max),
                          rest);
        }
    }
}

static int binary_f32(const void *params, const isn_call *call) {
    const isn_binary_f32_params *binary = params;
    isn_run run;
    isn_first_run(&binary->walk, call, &run);
#define FUNCTION_CASE(function)                                                                    \
    case function: combine_float_runs(binary, call, &run, function); break
    switch (binary->function) {
        FUNCTION_CASE(ISN_BINARY_ADD);
        FUNCTION_CASE(ISN_BINARY_SUB);
        FUNCTION_CASE(ISN_BINARY_MUL);
        FUNCTION_CASE(ISN_BINARY_DIV);
        FUNCTION_CASE(ISN_BINARY_MIN);
        FUNCTION_CASE(ISN_BINARY_MAX);
        FUNCTION_CASE(ISN_BINARY_SQUARED_DIFFERENCE);
        FUNCTION_CASE(ISN_BINARY_PRELU);
        FUNCTION_CASE(ISN_BINARY_ADD_I32);
        FUNCTION_CASE(ISN_BINARY_SUB_I32);
        FUNCTION_CASE(ISN_BINARY_MUL_I32);
    }
#undef FUNCTION_CASE
    return ISN_KERNEL_OK;
}

/* The parameters that the loop reads, in a form that stores cannot alias. */
typedef struct byte_combiner {
    vi32 flip[2], zero_point[2], factor[2], constant;
    vf32 scale[3];
    int32_t shift, sign;
    bool squares;
    requant_block blocks[3];
} byte_combiner;

ALWAYS_INLINE vi32 combine_bytes(const byte_combiner *with, isn_binary_q8_form form,
                                 isn_requant_form requant, vi32 a, vi32 b) {
    a ^= with->flip[0];
    b ^= with->flip[1];
    if (form == ISN_Q8_LINEAR)
        return add_wrapping(a * with->factor[0] + b * with->factor[1], with->constant) >>
               with->shift;
    a -= with->zero_point[0];
    b -= with->zero_point[1];
    switch (form) {
    case ISN_Q8_STAGES: {
        const vi32 sum =
            rescale(a * (1 << with->shift), &with->blocks[0], ISN_REQUANT_FIXED) +
            rescale(b * (1 << with->shift), &with->blocks[1], ISN_REQUANT_FIXED) * with->sign;
        return rescale(with->squares ? sum * sum : sum, &with->blocks[2], ISN_REQUANT_FIXED);
    }
    case ISN_Q8_PRODUCT: return rescale(a * b, &with->blocks[0], requant);
    case ISN_Q8_PRELU:
        return select_i32(a < 0, rescale(a * b, &with->blocks[0], ISN_REQUANT_FIXED),
                          rescale(a, &with->blocks[1], ISN_REQUANT_FIXED));
    case ISN_Q8_REAL_SUM:
        return round_saturating((to_f32(a) * with->scale[0] + to_f32(b) * with->scale[1]) /
                                with->scale[2]);
    default:
        return round_saturating(to_f32(a) * with->scale[0] * (to_f32(b) * with->scale[1]) /
                                with->scale[2]);
    }
}

ALWAYS_INLINE void combine_byte_vectors(const isn_binary_q8_params *binary, operand a, operand b,
                                        uint8_t *y, size_t bytes, isn_binary_q8_form form,
                                        isn_requant_form requant) {
    byte_combiner with = {.constant = splat_i32(binary->constant),
                          .shift = binary->shift,
                          .sign = binary->sign,
                          .squares = binary->form == ISN_Q8_SQUARED};
    UNROLLED
    for (size_t i = 0; i < 3; i++) {
        with.flip[i % 2] = splat_i32(binary->flip[i % 2]);
        with.zero_point[i % 2] = splat_i32(binary->zero_point[i % 2]);
        with.factor[i % 2] = splat_i32(binary->factor[i % 2]);
        with.scale[i] = splat_f32(binary->scale[i]);
        with.blocks[i] = load_block(binary->requant.blocks + i * BLOCK_WORDS);
    }
    const isn_output_range range = binary->requant.range;
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
        vi32 values[4];
        UNROLLED
        for (size_t i = 0; i < 4; i++)
            values[i] =
                combine_bytes(&with, form, requant, widen_bytes(a.data + (at & a.mask) + i * LANES),
                              widen_bytes(b.data + (at & b.mask) + i * LANES));
        store_i32(y + at, (vi32)to_output_bytes(values, range));
    }
}

/* `bytes` is a multiple of VECTOR_BYTES. */
NEVER_INLINE void combine_whole_bytes(const isn_binary_q8_params *binary, operand a, operand b,
                                      uint8_t *y, size_t bytes) {
#define BYTE_CASE(form)                                                                            \
    case form: combine_byte_vectors(binary, a, b, y, bytes, form, ISN_REQUANT_FIXED); break
    switch (binary->form) {
        BYTE_CASE(ISN_Q8_LINEAR);
    case ISN_Q8_SQUARED:
        BYTE_CASE(ISN_Q8_STAGES);
        BYTE_CASE(ISN_Q8_PRELU);
        BYTE_CASE(ISN_Q8_REAL_SUM);
        BYTE_CASE(ISN_Q8_REAL_PRODUCT);
    case ISN_Q8_PRODUCT:
        if (HAS_SPLIT_REQUANT && binary->requant.rounds_down)
            combine_byte_vectors(binary, a, b, y, bytes, ISN_Q8_PRODUCT, ISN_REQUANT_SPLIT);
        else
            combine_byte_vectors(binary, a, b, y, bytes, ISN_Q8_PRODUCT, ISN_REQUANT_FIXED);
    }
#undef BYTE_CASE
}

NEVER_INLINE int binary_q8_body(const void *params, const isn_call *call) {
    const isn_binary_q8_params *binary = params;
    const isn_walk *walk = &binary->walk;
    vi32 copies[2];
    isn_run run;
    for (isn_first_run(walk, call, &run); run.length > 0; isn_next_run(walk, &run)) {
        const operand a = operand_of(walk, &run, call, 0, 1, &copies[0]);
        const operand b = operand_of(walk, &run, call, 1, 1, &copies[1]);
        uint8_t *y = (uint8_t *)call->buffers[2] + run.offset[2];
        const size_t rest = run.length % VECTOR_BYTES;
        const size_t whole = run.length - rest;
        if (whole > 0)
            combine_whole_bytes(binary, a, b, y, whole);
        if (rest > 0) {
            uint8_t last[2][VECTOR_BYTES] = {{0}};
            copy_few(last[0], a.data + (whole & a.mask), rest);
            copy_few(last[1], b.data + (whole & b.mask), rest);
            combine_whole_bytes(binary, (operand){last[0], 0}, (operand){last[1], 0}, last[0],
                                VECTOR_BYTES);
            copy_few(y + whole, last[0], rest);
        }
    }
    return ISN_KERNEL_OK;
}

static int binary_q8(const void *params, const isn_call *call) {
    const isn_binary_q8_params *binary = params;
    return with_rounding(&binary->requant, binary_q8_body, params, call);
}

#endif
