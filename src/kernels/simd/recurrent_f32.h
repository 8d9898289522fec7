/* The float kernels of kernels/recurrent.h. */
#ifndef ISN_KERNELS_SIMD_RECURRENT_F32_H
#define ISN_KERNELS_SIMD_RECURRENT_F32_H

#include "kernels/recurrent.h"
#include "kernels/simd/functions.h"

ALWAYS_INLINE int update_cells(const isn_cell_f32_params *cells, const isn_call *call,
                               size_t gates) {
    const isn_cell_layout layout = cells->layout;
    for (size_t row = call->begin; row < call->end; row++) {
        for (size_t i = 0; i < layout.units; i += LANES) {
            const size_t lanes = layout.units - i;
            const size_t in_sequence = row * layout.row_stride + i;
            const size_t in_state = row * layout.units + i;
            vf32 from_input[ISN_LSTM_GATES];
            vf32 from_hidden[ISN_LSTM_GATES];
            UNROLLED
            for (size_t gate = 0; gate < gates; gate++) {
                from_input[gate] = load_up_to_f32((const float *)call->buffers[0] +
                                                      gate * layout.input_gate_stride + in_sequence,
                                                  lanes);
                from_hidden[gate] = load_up_to_f32((const float *)call->buffers[1] +
                                                       gate * layout.hidden_gate_stride + in_state,
                                                   lanes);
            }
            float *hidden = (float *)call->buffers[3] + in_state;
            const vf32 first = logistic_f32(from_input[0] + from_hidden[0]);
            const vf32 second = logistic_f32(from_input[1] + from_hidden[1]);
            vf32 result;
            if (gates == ISN_GRU_GATES) {
                const vf32 candidate =
                    tanh_f32(multiply_add(second, from_hidden[2], from_input[2]));
                result = multiply_add(first, load_up_to_f32(hidden, lanes) - candidate, candidate);
            } else {
                float *cell = (float *)call->buffers[4] + in_state;
                const vf32 admitted = first * tanh_f32(from_input[2] + from_hidden[2]);
                const vf32 next =
                    clamp_f32(multiply_add(second, load_up_to_f32(cell, lanes), admitted),
                              splat_f32(-cells->cell_limit), splat_f32(cells->cell_limit));
                store_up_to_f32(cell, next, lanes);
                result = logistic_f32(from_input[3] + from_hidden[3]) * tanh_f32(next);
            }
            store_up_to_f32(hidden, result, lanes);
            store_up_to_f32((float *)call->buffers[2] + in_sequence, result, lanes);
        }
    }
    return ISN_KERNEL_OK;
}

static int lstm_f32(const void *params, const isn_call *call) {
    return update_cells(params, call, ISN_LSTM_GATES);
}

static int gru_f32(const void *params, const isn_call *call) {
    return update_cells(params, call, ISN_GRU_GATES);
}

#endif
