/* fuzzer --target=NAME [libFuzzer's flags] CORPUS... */
#include "fuzz/damage.h"
#include "fuzz/targets.h"

#include <signal.h>
#include <string.h>

#define TARGET_FLAG "--target="

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's names */
int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const fuzz_target *target;

/* libFuzzer has only the wall's clock. This makes `ulimit -S -t` end it in good order. */
static void finish(int signal_number) {
    (void)signal_number;
    (void)raise(SIGUSR1);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    (void)signal(SIGXCPU, finish);
    const char *name = "";
    for (int i = 1; i < *count; i++)
        if (strncmp((*arguments)[i], TARGET_FLAG, strlen(TARGET_FLAG)) == 0)
            name = (*arguments)[i] + strlen(TARGET_FLAG);
    target = fuzz_find_target(name);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_feed(target, data, size);
    return 0;
}

/* The parsers need broken framing, and all that comes after them needs it whole. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    test_random random = {seed};
    const bool is_text = size == 0 || data[0] == '{' || data[0] == 0x93;
    if (is_text || random_one_in(&random, strcmp(target->name, "run") == 0 ? 10 : 3))
        return LLVMFuzzerMutate(data, size, capacity);
    return fuzz_damage_structure(&random, data, size, capacity);
}
/* NOLINTEND(readability-identifier-naming) */
