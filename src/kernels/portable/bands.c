#include "kernels/bands.h"

int isn_bands_kernel(const void *params, const isn_call *call) {
    const isn_bands_params *chain = params;
    const size_t last = chain->layer_count - 1;
    uint8_t *scratch = call->scratch;
    uint8_t *addend = call->buffers[2];
    for (size_t row = call->begin; row < call->end; row++) {
        const size_t picture = row / chain->band_count;
        const isn_band *band = &chain->bands[row % chain->band_count];
        const size_t output_offset = picture * chain->output_bytes + band->output_offset;
        uint8_t *input =
            (uint8_t *)call->buffers[0] + picture * chain->input_bytes + band->input_offset;
        for (size_t i = 0; i <= last; i++) {
            uint8_t *output = i < last ? scratch + chain->scratch_offsets[i]
                                       : (uint8_t *)call->buffers[1] + output_offset;
            void *const buffers[] = {input, call->buffers[3 + i], output,
                                     i == last && addend ? addend + output_offset : NULL};
            const isn_band_call *layer = &band->calls[i];
            layer->kernel(
                layer->params,
                &(isn_call){buffers, scratch + chain->scratch_offsets[last], 0, layer->rows});
            input = output;
        }
    }
    return ISN_KERNEL_OK;
}
