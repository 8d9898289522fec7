/* An 8-bit softmax that is defined on real values, as in ONNX, without libm. `table` has the
 * exponential of each distance as a double, `other_table` the scale of y, and `options` its rule.
 */
#ifndef ISN_KERNELS_MICRO_SOFTMAX_TABLE_H
#define ISN_KERNELS_MICRO_SOFTMAX_TABLE_H

#include "kernels/micro/along.h"
#include "kernels/micro/real.h"

ISN_MICRO void isn_softmax_by_table(const isn_along_params *p, const void *x, void *y,
                                    int32_t start, int32_t index) {
    const double *powers = p->table;
    const int32_t largest = isn_item(p, x, start, isn_best_place(p, x, start));
    double sum = 0;
    (void)index;
    for (int32_t i = 0; i < p->length; i++)
        sum += powers[largest - isn_item(p, x, start, i)];
    for (int32_t i = 0; i < p->length; i++) {
        const float share = (float)(powers[largest - isn_item(p, x, start, i)] / sum);
        isn_store_steps(&p->y, y, start + i * p->inner,
                        isn_steps_of(share, *(const float *)p->other_table, p->options));
    }
}

#endif
