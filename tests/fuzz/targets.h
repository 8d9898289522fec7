/* What the fuzzers feed. A target may be refused its input; anything else that goes wrong aborts.
 */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include <stddef.h>
#include <stdint.h>

typedef enum fuzz_outcome {
    FUZZ_REFUSED,
    FUZZ_LOADED,
    FUZZ_RAN
} fuzz_outcome;

typedef struct fuzz_target {
    const char *name;
    fuzz_outcome (*feed)(const uint8_t *data, size_t size);
} fuzz_target;

/* Exits, listing the targets, if there is none of that name. */
const fuzz_target *fuzz_find_target(const char *name);

/* Feeds the target, and aborts if that takes too much of the processor's time. */
fuzz_outcome fuzz_feed(const fuzz_target *target, const uint8_t *data, size_t size);

#endif
