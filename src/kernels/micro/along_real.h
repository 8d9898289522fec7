/* Operators along an axis of float32. `table` holds the constant of those that have one. */
#ifndef ISN_KERNELS_MICRO_ALONG_REAL_H
#define ISN_KERNELS_MICRO_ALONG_REAL_H

#include "kernels/micro/along.h"

#include <math.h>

#define ISN_REAL_LINE(name)                                                                        \
    ISN_MICRO void name(const isn_along_params *p, const void *x, void *y, int32_t start,          \
                        int32_t index)
#define ISN_X(i) (((const float *)x)[start + (i)*p->inner])
#define ISN_Y(i) (((float *)y)[start + (i)*p->inner])

/* NaN is the largest value, and with `spreads` also the least. */
ISN_MICRO int32_t isn_best_real_place(const isn_along_params *p, const void *x, int32_t start,
                                      int spreads) {
    int32_t place = 0;
    for (int32_t i = 1; i < p->length; i++) {
        const float a = ISN_X(i), b = ISN_X(place);
        const int nans = !isnan(b) - !isnan(a);
        const int32_t order =
            nans ? (spreads ? nans : nans * p->sign) : ((a > b) - (a < b)) * p->sign;
        if (order > 0 || (order == 0 && p->options & ISN_TAKES_LAST))
            place = i;
    }
    return place;
}

ISN_REAL_LINE(isn_arg_best_real) {
    isn_put(p->y.type, y, index, isn_best_real_place(p, x, start, 0));
}

ISN_REAL_LINE(isn_best_real) {
    ((float *)y)[index] = ISN_X(isn_best_real_place(p, x, start, 1));
}

ISN_REAL_LINE(isn_sum_real) {
    float sum = 0;
    for (int32_t i = 0; i < p->length; i++)
        sum += ISN_X(i);
    ((float *)y)[index] = sum / (float)p->divisor;
}

ISN_REAL_LINE(isn_product_real) {
    float product = 1;
    for (int32_t i = 0; i < p->length; i++)
        product *= ISN_X(i);
    ((float *)y)[index] = product;
}

ISN_REAL_LINE(isn_cumsum_real) {
    float sum = 0;
    (void)index;
    for (int32_t n = 0; n < p->length; n++) {
        const int32_t i = p->options & ISN_REVERSED ? p->length - 1 - n : n;
        const float before = sum;
        sum += ISN_X(i);
        ISN_Y(i) = p->options & ISN_EXCLUSIVE ? before : sum;
    }
}

/* The constant is beta, and `options` asks for the logarithm. */
ISN_REAL_LINE(isn_softmax_real) {
    const float beta = *(const float *)p->table;
    float largest = -INFINITY, sum = 0;
    (void)index;
    for (int32_t i = 0; i < p->length; i++)
        largest = fmaxf(largest, beta * ISN_X(i));
    for (int32_t i = 0; i < p->length; i++) {
        const float exponent = beta * ISN_X(i) - largest, power = expf(exponent);
        ISN_Y(i) = p->options ? exponent : power;
        sum += power;
    }
    const float log_sum = p->options ? logf(sum) : 0;
    for (int32_t i = 0; i < p->length; i++)
        ISN_Y(i) = p->options ? ISN_Y(i) - log_sum : ISN_Y(i) / sum;
}

/* The constant is epsilon. */
ISN_REAL_LINE(isn_l2_norm_real) {
    float sum = 0;
    (void)index;
    for (int32_t i = 0; i < p->length; i++)
        sum += ISN_X(i) * ISN_X(i);
    const float length = fmaxf(sqrtf(sum), *(const float *)p->table);
    for (int32_t i = 0; i < p->length; i++)
        ISN_Y(i) = length > 0 ? ISN_X(i) / length : 0;
}

/* The constant is epsilon, and `options` takes the mean as 0. */
ISN_REAL_LINE(isn_standardize_real) {
    float mean = 0, sum = 0;
    (void)index;
    for (int32_t i = 0; !p->options && i < p->length; i++)
        mean += ISN_X(i);
    mean /= (float)p->length;
    for (int32_t i = 0; i < p->length; i++)
        sum += (ISN_X(i) - mean) * (ISN_X(i) - mean);
    const float inverse = 1 / sqrtf(sum / (float)p->length + *(const float *)p->table);
    for (int32_t i = 0; i < p->length; i++)
        ISN_Y(i) = (ISN_X(i) - mean) * inverse;
}

#endif
