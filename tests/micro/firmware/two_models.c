/* Two models, compiled apart, that share their scratch memory; and the loading of pictures. */
#include "first.h"
#include "second.h"

#include <string.h>

#define CHANNELS 3
#define PIXELS (FIRST_INPUT0_ELEMENTS / CHANNELS)

static unsigned char scratch[FIRST_SCRATCH_BYTES + SECOND_SCRATCH_BYTES]
    __attribute__((aligned(16)));
static first_input0_t interleaved[PIXELS][CHANNELS], planar[CHANNELS][PIXELS];

#ifdef __arm__
/* The board has none of what the C library's stack protector needs. */
uintptr_t __stack_chk_guard = 0x5eed0a00;

void __stack_chk_fail(void) {
    __builtin_trap();
}
#endif

int main(void) {
    if (first_self_test(scratch) != 0 || second_self_test(scratch) != 0)
        return 1;
    for (int pixel = 0; pixel < PIXELS; pixel++)
        for (int channel = 0; channel < CHANNELS; channel++)
            planar[channel][pixel] = interleaved[pixel][channel] = (int8_t)(pixel * (channel + 3));
    first_output0_t scores[FIRST_OUTPUT0_ELEMENTS];
    if (first_load_hwc(scratch, 0, interleaved) != 0 || first_run_apart(scratch, scratch) != 0)
        return 2;
    memcpy(scores, first_output(scratch, 0), sizeof scores);
    if (second_load_chw(scratch, 0, planar) != 0 ||
        memcmp(second_input(scratch, 0), interleaved, sizeof interleaved) != 0 ||
        second_run_apart(scratch, scratch) != 0)
        return 3;
    if (first_input(scratch, 1) || first_output(scratch, -1) || !first_load_hwc(scratch, 1, planar))
        return 4;
    return memcmp(scores, second_output(scratch, 0), sizeof scores) != 0;
}
