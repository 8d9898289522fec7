/* The processor that the library finds itself on: its cores and its instruction sets. */
#ifndef ISN_BASE_PROCESSOR_H
#define ISN_BASE_PROCESSOR_H

#include <stdbool.h>

typedef enum isn_feature {
    ISN_FEATURE_AVX2 = 1 << 0,        /* with FMA */
    ISN_FEATURE_AVX_VNNI = 1 << 1,    /* the 256-bit, VEX form */
    ISN_FEATURE_AVX512_VNNI = 1 << 2, /* with F, BW, DQ and VL */
    ISN_FEATURE_NEON = 1 << 3,        /* AArch64's */
    ISN_FEATURE_NEON_DOT = 1 << 4,
    ISN_FEATURE_NEON_I8MM = 1 << 5
} isn_feature;

/* The features that both the processor and the operating system support. */
unsigned isn_processor_features(void);

/* How many threads can run at once, given this thread's affinity and the cgroup's CPU quota. */
int isn_usable_cores(void);

/* The lowest CPU quota, in cores rounded up, of the cgroups that `membership` lists and their
 * ancestors under `root`; 0 if there is none. These are /proc/self/cgroup and /sys/fs/cgroup. */
int isn_cgroup_cores(const char *membership, const char *root);

/* Whether a thread of this process can be pinned to the core. */
bool isn_processor_is_usable(int core);
/* Keeps the calling thread on one core. */
void isn_processor_pin(int core);

/* For the body of a spin loop. */
static inline void isn_processor_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

#endif
