/* One step in time of a recurrent layer, once its gates' products are known. A row is an entry of
 * the batch. Buffers: the input's products at this step, the hidden state's products, y at this
 * step, the hidden state, and for an LSTM the cell. The states are updated in place. */
#ifndef ISN_KERNELS_RECURRENT_H
#define ISN_KERNELS_RECURRENT_H

#include "base/rescale.h"
#include "kernels/kernel.h"

#define ISN_LSTM_GATES 4 /* input, forget, candidate, output */
#define ISN_GRU_GATES 3  /* update, reset, candidate; the reset gate scales a product */

/* Products are [gate][row][unit]. Strides count elements. */
typedef struct isn_cell_layout {
    size_t units;
    size_t row_stride; /* between entries, in the input's products and in y */
    size_t input_gate_stride, hidden_gate_stride;
} isn_cell_layout;

typedef struct isn_cell_f32_params {
    isn_cell_layout layout;
    float cell_limit; /* on magnitude */
} isn_cell_f32_params;

/* Products are int32, the cell int16, and the rest int8. It needs no vector tier. */
typedef struct isn_lstm_q8_params {
    isn_cell_layout layout;
    isn_rescale input[ISN_LSTM_GATES], hidden[ISN_LSTM_GATES], product;
    int32_t cell_integer_bits, cell_min, cell_max, zero_point;
} isn_lstm_q8_params;

isn_kernel isn_lstm_q8_kernel;

#endif
