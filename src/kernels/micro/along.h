/* Operators along the middle axis of x [rows][length][inner]. y is laid out the same, or has one
 * value for each line. Buffers: y, x. */
#ifndef ISN_KERNELS_MICRO_ALONG_H
#define ISN_KERNELS_MICRO_ALONG_H

#include "kernels/micro/factor.h"

typedef struct isn_along_params isn_along_params;

/* One line: its element i is at start + i * inner, and a lone result goes to `index`. */
typedef void isn_along_function(const isn_along_params *p, const void *x, void *y, int32_t start,
                                int32_t index);

struct isn_along_params {
    isn_along_function *function;
    int32_t length, inner;
    int32_t input_type, input_zero;
    int32_t sign;    /* 1 seeks the largest, and -1 the least */
    int32_t options; /* what the function says, like the next three */
    int32_t divisor;
    const void *table, *other_table;
    isn_factor factor;
    isn_storage y;
};

enum {
    ISN_TAKES_LAST = 1, /* of equals */
    ISN_EXCLUSIVE = 1,
    ISN_REVERSED = 2
};

ISN_MICRO int isn_along(const void *params, const isn_call *call) {
    const isn_along_params *p = params;
    for (int32_t row = 0; row < (int32_t)(call->end - call->begin); row++)
        for (int32_t i = 0; i < p->inner; i++)
            p->function(p, call->buffers[1], call->buffers[0], row * p->length * p->inner + i,
                        row * p->inner + i);
    return ISN_KERNEL_OK;
}

ISN_INLINE int32_t isn_item(const isn_along_params *p, const void *x, int32_t start, int32_t i) {
    const int32_t at = start + i * p->inner;
    return p->input_type == ISN_I8 ? ((const int8_t *)x)[at] : isn_get(p->input_type, x, at);
}

ISN_MICRO int32_t isn_best_place(const isn_along_params *p, const void *x, int32_t start) {
    int32_t place = 0, best = isn_item(p, x, start, 0);
    for (int32_t i = 1; i < p->length; i++) {
        const int32_t value = isn_item(p, x, start, i);
        if (value == best ? p->options & ISN_TAKES_LAST : (value > best) == (p->sign > 0)) {
            place = i;
            best = value;
        }
    }
    return place;
}

ISN_MICRO void isn_arg_best(const isn_along_params *p, const void *x, void *y, int32_t start,
                            int32_t index) {
    isn_put(p->y.type, y, index, isn_best_place(p, x, start));
}

ISN_MICRO void isn_best(const isn_along_params *p, const void *x, void *y, int32_t start,
                        int32_t index) {
    const int32_t steps = isn_item(p, x, start, isn_best_place(p, x, start)) - p->input_zero;
    isn_store_steps(&p->y, y, index, isn_scale(&p->factor, steps));
}

/* The sum is scaled, then divided by `divisor`. A plain int32 sum wraps. */
ISN_MICRO void isn_sum(const isn_along_params *p, const void *x, void *y, int32_t start,
                       int32_t index) {
    int64_t sum = -(int64_t)p->length * p->input_zero;
    for (int32_t i = 0; i < p->length; i++)
        sum += isn_item(p, x, start, i);
    const int32_t total = p->input_type == ISN_I32 ? (int32_t)(uint32_t)sum : isn_narrow(sum);
    isn_store_steps(&p->y, y, index, isn_scale(&p->factor, total) / p->divisor);
}

#endif
