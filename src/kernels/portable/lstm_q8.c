#include "base/gate.h"
#include "kernels/recurrent.h"

static int32_t clamp(int64_t value, int32_t min, int32_t max) {
    return value < min ? min : value > max ? max : (int32_t)value;
}

int isn_lstm_q8_kernel(const void *params, const isn_call *call) {
    const isn_lstm_q8_params *lstm = params;
    const isn_cell_layout layout = lstm->layout;
    for (size_t row = call->begin; row < call->end; row++) {
        const int32_t *from_input = (const int32_t *)call->buffers[0] + row * layout.row_stride;
        const int32_t *from_hidden = (const int32_t *)call->buffers[1] + row * layout.units;
        int8_t *y = (int8_t *)call->buffers[2] + row * layout.row_stride;
        int8_t *hidden = (int8_t *)call->buffers[3] + row * layout.units;
        int16_t *cell = (int16_t *)call->buffers[4] + row * layout.units;
        for (size_t i = 0; i < layout.units; i++) {
            int16_t sums[ISN_LSTM_GATES];
            for (size_t gate = 0; gate < ISN_LSTM_GATES; gate++) {
                const int64_t first = isn_gate_saturate(isn_rescale_apply(
                    &lstm->input[gate], from_input[gate * layout.input_gate_stride + i]));
                sums[gate] = isn_gate_saturate(
                    first + isn_rescale_apply(&lstm->hidden[gate],
                                              from_hidden[gate * layout.hidden_gate_stride + i]));
            }
            const int16_t next = isn_gate_update_cell(
                cell[i], isn_gate_logistic(sums[1]), isn_gate_logistic(sums[0]),
                isn_gate_tanh(sums[2], ISN_GATE_INTEGER_BITS), lstm->cell_integer_bits);
            cell[i] = (int16_t)clamp(next, lstm->cell_min, lstm->cell_max);
            const int32_t gated =
                isn_gate_logistic(sums[3]) * isn_gate_tanh(cell[i], lstm->cell_integer_bits);
            const int64_t steps = isn_rescale_apply(&lstm->product, gated);
            y[i] = hidden[i] = (int8_t)clamp(steps + lstm->zero_point, INT8_MIN, INT8_MAX);
        }
    }
    return ISN_KERNEL_OK;
}
