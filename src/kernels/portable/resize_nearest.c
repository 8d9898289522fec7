#include "kernels/resize.h"

#include "kernels/copy.h"

int isn_resize_nearest_kernel(const void *params, const isn_call *call) {
    const isn_resize_params *resize = params;
    const size_t pixel_bytes = resize->channels;
    const size_t line_bytes = resize->output_width * pixel_bytes;
    const uint8_t *previous = NULL;
    for (size_t row = call->begin; row < call->end; row++) {
        const size_t line = row / resize->output_height * resize->input_height +
                            (size_t)resize->lines[row % resize->output_height].low;
        const uint8_t *input =
            (const uint8_t *)call->buffers[0] + line * resize->input_width * pixel_bytes;
        uint8_t *output = (uint8_t *)call->buffers[1] + row * line_bytes;
        if (input == previous)
            memcpy(output, output - line_bytes, line_bytes);
        else
            for (size_t x = 0; x < resize->output_width; x++)
                isn_copy_bytes(output + x * pixel_bytes,
                               input + (size_t)resize->columns[x].low * pixel_bytes, pixel_bytes);
        previous = input;
    }
    return ISN_KERNEL_OK;
}
