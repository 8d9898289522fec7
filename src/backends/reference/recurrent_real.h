/* What the float forms of the recurrent layers share. They work in double. */
#ifndef ISN_BACKENDS_REFERENCE_RECURRENT_REAL_H
#define ISN_BACKENDS_REFERENCE_RECURRENT_REAL_H

#include "backends/reference/ops.h"
#include "ir/ops/recurrent.h"

double isn_activate(isn_activation activation, double x);

/* Element `index` of an input, which lies in `row`, as a real value; 0 if the input is absent. */
double isn_recurrent_value(const isn_reference_call *call, size_t input, size_t row, size_t index);

/* Reads row `row` of an input, of `length` values. */
void isn_recurrent_read_row(const isn_reference_call *call, size_t input, size_t row, size_t length,
                            double *values);

/* sums += matrix x vector, if the input `matrix` is present. Where quantized weights meet it, the
 * vector is first rounded as `input_quantization` says. `spare` is as long as the vector. */
void isn_recurrent_add_product(const isn_reference_call *call, size_t matrix, const double *vector,
                               int32_t input_quantization, double *spare, double *sums);

/* Room for `count` doubles, saturating. */
size_t isn_recurrent_scratch_bytes(uint64_t count);

#endif
