#include "backends/reference/normalize.h"

#include "base/checked.h"
#include "ir/ops/softmax.h"

#include <math.h>

/* Q5.26 to steps of 1/16. */
#define LOG_OUTPUT_SHIFT 22

typedef struct byte_tables {
    int32_t exponents[ISN_SOFTMAX_DISTANCES], exponentials[ISN_SOFTMAX_DISTANCES];
} byte_tables;

static void softmax_real(const isn_reference_call *call, isn_line line) {
    const double beta = ((const isn_softmax_attrs *)call->node->attrs)->beta;
    double largest = -INFINITY;
    for (size_t i = 0; i < line.count; i++)
        largest = fmax(largest, beta * isn_reference_load_value(call, 0, isn_line_at(line, i)));
    double sum = 0;
    for (size_t i = 0; i < line.count; i++)
        sum += exp(beta * isn_reference_load_value(call, 0, isn_line_at(line, i)) - largest);
    const double log_sum = log(sum);
    for (size_t i = 0; i < line.count; i++) {
        const double exponent =
            beta * isn_reference_load_value(call, 0, isn_line_at(line, i)) - largest;
        isn_reference_store_value(call, 0, isn_line_at(line, i),
                                  call->node->op == ISN_OP_SOFTMAX ? exp(exponent) / sum
                                                                   : exponent - log_sum);
    }
}

static int32_t stored_at(const isn_reference_call *call, isn_line line, size_t position) {
    return (int32_t)isn_load_integer(call->node->inputs[0]->type, call->inputs[0],
                                     isn_line_at(line, position));
}

static int32_t largest_stored(const isn_reference_call *call, isn_line line) {
    int32_t largest = INT32_MIN;
    for (size_t i = 0; i < line.count; i++)
        largest = ISN_MAX(largest, stored_at(call, line, i));
    return largest;
}

static void store_saturated(const isn_reference_call *call, isn_line line, size_t position,
                            int64_t value) {
    const isonn_type type = call->node->outputs[0]->type;
    isn_store_integer(type, call->outputs[0], isn_line_at(line, position),
                      isn_clamp_i64(value, isn_type_min(type), isn_type_max(type)));
}

/* In Q12.19, but with room for any number of terms. */
static uint64_t sum_exponentials(const isn_reference_call *call, isn_line line, int32_t largest) {
    const byte_tables *tables = call->scratch;
    uint64_t sum = 0;
    for (size_t i = 0; i < line.count; i++)
        sum += (uint64_t)isn_shift_right_away(
            tables->exponentials[largest - stored_at(call, line, i)], ISN_SOFTMAX_SUM_BITS);
    return sum;
}

static void softmax_8bit(const isn_reference_call *call, isn_line line) {
    const byte_tables *tables = call->scratch;
    const isonn_type type = call->node->outputs[0]->type;
    const int32_t largest = largest_stored(call, line);
    int shift;
    const int32_t reciprocal = isn_reciprocal_wide(sum_exponentials(call, line, largest), &shift);
    shift += ISN_SOFTMAX_SUM_BITS - (int)isn_type_bits(type);
    for (size_t i = 0; i < line.count; i++) {
        const int32_t share =
            isn_multiply_q31(reciprocal, tables->exponentials[largest - stored_at(call, line, i)]);
        store_saturated(call, line, i, isn_type_min(type) + isn_shift_right_away(share, shift));
    }
}

static void log_softmax_8bit(const isn_reference_call *call, isn_line line) {
    const byte_tables *tables = call->scratch;
    const int32_t largest = largest_stored(call, line);
    const uint64_t sum = sum_exponentials(call, line, largest);
    if (sum > INT32_MAX) {
        softmax_real(call, line);
        return;
    }
    const int64_t log_sum = isn_log_q12((int32_t)sum);
    for (size_t i = 0; i < line.count; i++) {
        const int32_t value =
            isn_saturate_i32(tables->exponents[largest - stored_at(call, line, i)] - log_sum);
        store_saturated(call, line, i,
                        isn_type_max(call->node->outputs[0]->type) +
                            isn_shift_right_away(value, LOG_OUTPUT_SHIFT));
    }
}

static int64_t interpolate(const int16_t *knots, int64_t x) {
    return isn_interpolate_i16(knots, (int16_t)isn_clamp_i64(x, INT16_MIN, INT16_MAX));
}

static int64_t exponential_16bit(const isn_softmax_int16 *tables, int32_t difference) {
    return interpolate(tables->exp_knots,
                       (int64_t)isn_rescale_apply(&tables->rescale, difference) + INT16_MAX);
}

static void softmax_16bit(const isn_reference_call *call, isn_line line) {
    const isn_softmax_int16 *tables = call->scratch;
    const int32_t largest = largest_stored(call, line);
    int64_t sum = 0;
    for (size_t i = 0; i < line.count; i++)
        sum += exponential_16bit(tables, stored_at(call, line, i) - largest);
    /* The sum is 2^shift times a number in [1, 2), which `mantissa` holds with 16 fraction bits. */
    const int shift = 63 - __builtin_clzll((uint64_t)sum);
    const int64_t mantissa = (((sum << 17) >> shift) + 1) >> 1;
    const int64_t reciprocal = interpolate(tables->reciprocal_knots, mantissa - 3 * (1 << 15));
    for (size_t i = 0; i < line.count; i++) {
        const int64_t share =
            exponential_16bit(tables, stored_at(call, line, i) - largest) * reciprocal;
        store_saturated(call, line, i, ((share >> (shift - 1)) + 1) >> 1);
    }
}

isonn_status isn_reference_softmax(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const int axis = ((const isn_softmax_attrs *)node->attrs)->axis;
    const isn_softmax_form form = isn_softmax_form_of(node);
    if (form == ISN_SOFTMAX_8BIT) {
        byte_tables *tables = call->scratch;
        isn_softmax_exponents(node, tables->exponents);
        isn_softmax_exponentials(node, tables->exponentials);
        isn_reference_each_line(call, axis,
                                node->op == ISN_OP_SOFTMAX ? softmax_8bit : log_softmax_8bit);
    } else if (form == ISN_SOFTMAX_16BIT) {
        isn_softmax_int16_of(node, call->scratch);
        isn_reference_each_line(call, axis, softmax_16bit);
    } else {
        isn_reference_each_line(call, axis, softmax_real);
    }
    return ISONN_OK;
}

size_t isn_reference_softmax_scratch_bytes(const isn_node *node) {
    const isn_softmax_form form = isn_softmax_form_of(node);
    return form == ISN_SOFTMAX_8BIT    ? sizeof(byte_tables)
           : form == ISN_SOFTMAX_16BIT ? sizeof(isn_softmax_int16)
                                       : 0;
}
