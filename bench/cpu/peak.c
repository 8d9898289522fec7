/* Prints one core's multiply-adds a nanosecond, as JSON, from loops that never leave the registers.
 * Without VNNI, the int8 figure is that of byte products, which saturate. */
#include "base/processor.h"
#include "base/thread.h"

#include <stdio.h>

#if defined(__x86_64__)

enum {
    ITERATIONS = 20000,
    TRIES = 200,
    CHAINS = 12
};

#define EACH_CHAIN(instructions) ".irp i,0,1,2,3,4,5,6,7,8,9,10,11\n" instructions "\n.endr\n"
#define TIMED_LOOP(name, instructions)                                                             \
    static void name(void) {                                                                       \
        long count = ITERATIONS;                                                                   \
        __asm__ volatile("vzeroall\n1:\n" EACH_CHAIN(instructions) "dec %0\njnz 1b\nvzeroupper"    \
                         : "+r"(count)                                                             \
                         :                                                                         \
                         : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",   \
                           "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");  \
    }

TIMED_LOOP(floats_256, "vfmadd231ps %%ymm14, %%ymm15, %%ymm\\i")
TIMED_LOOP(floats_512, "vfmadd231ps %%zmm14, %%zmm15, %%zmm\\i")
TIMED_LOOP(bytes_256, "vpmaddubsw %%ymm14, %%ymm15, %%ymm13\nvpmaddwd %%ymm13, %%ymm15, %%ymm13\n"
                      "vpaddd %%ymm13, %%ymm\\i, %%ymm\\i")
TIMED_LOOP(vnni_256, "%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\i")
TIMED_LOOP(vnni_512, "vpdpbusd %%zmm14, %%zmm15, %%zmm\\i")

static double rate_of(void (*loop)(void), int products) {
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        const uint64_t start = isn_clock_ns();
        loop();
        const uint64_t taken = isn_clock_ns() - start;
        least = taken < least ? taken : least;
    }
    return (double)ITERATIONS * CHAINS * products / (double)least;
}

int main(void) {
    const unsigned features = isn_processor_features();
    if (!(features & ISN_FEATURE_AVX2)) {
        (void)fputs("peak: this processor lacks AVX2\n", stderr);
        return 1;
    }
    const bool is_wide = features & ISN_FEATURE_AVX512_VNNI;
    void (*const bytes)(void) = features & ISN_FEATURE_AVX_VNNI ? vnni_256 : bytes_256;
    printf("{\"float32\": %.1f, \"int8\": %.1f}\n",
           is_wide ? rate_of(floats_512, 16) : rate_of(floats_256, 8),
           is_wide ? rate_of(vnni_512, 64) : rate_of(bytes, 32));
    return 0;
}

#else

/* No loop is written for this architecture, so every share of the peak is given as 0. */
int main(void) {
    puts("{\"float32\": Infinity, \"int8\": Infinity}");
    return 0;
}

#endif
