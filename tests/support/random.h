/* A seeded generator that gives the same numbers on every platform. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct test_random {
    uint64_t state; /* any seed */
} test_random;

static inline uint32_t random_bits(test_random *random) {
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    const uint64_t mixed = (random->state ^ random->state >> 29) * 0x9e3779b97f4a7c15U;
    return (uint32_t)(mixed >> 32);
}

/* From low to high, both included. */
static inline int32_t random_int(test_random *random, int32_t low, int32_t high) {
    return (int32_t)(low + (int64_t)random_bits(random) % ((int64_t)high - low + 1));
}

static inline float random_float(test_random *random, float low, float high) {
    return low + (high - low) * (float)(random_bits(random) >> 8) * 0x1p-24F;
}

static inline bool random_one_in(test_random *random, int32_t count) {
    return random_int(random, 1, count) == 1;
}

#endif
