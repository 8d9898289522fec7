/* Runs the self-test of each model in cases.h, whose code sources.h includes, in an arena of its
 * exact size between guards, and names those that fail. It builds for the host, or with BOARD for
 * an emulated core. */
#include <stddef.h>

#ifdef BOARD
#include "board.h"
#define print board_print
#else
#include <stdio.h>
#define print(text) fputs(text, stdout)
#endif

#include "sources.h"

#ifdef __SANITIZE_ADDRESS__
#include <stdlib.h>
#endif

#define GUARD_BYTES 256
#define MOST_ARENA_BYTES 120000

static const struct {
    const char *name;
    int (*test)(void *arena);
    size_t arena_bytes;
} cases[] = {
#define CASE(name, arena_bytes) {#name, name##_self_test, arena_bytes},
#include "cases.h"
};

static unsigned char memory[MOST_ARENA_BYTES + 2 * GUARD_BYTES] __attribute__((aligned(16)));

static unsigned char pattern(size_t index) {
    return (unsigned char)(index * 37 + 11);
}

static const char *fault_of(size_t index) {
    const size_t end = GUARD_BYTES + cases[index].arena_bytes;
    for (size_t i = 0; i < end + GUARD_BYTES; i++)
        memory[i] = pattern(i);
    if (cases[index].test(memory + GUARD_BYTES) != 0)
        return " gives wrong outputs\n";
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (memory[i] != pattern(i) || memory[end + i] != pattern(end + i))
            return " writes outside its arena\n";
#ifdef __SANITIZE_ADDRESS__ /* which sees stray reads too */
    void *exact = calloc(cases[index].arena_bytes, 1);
    cases[index].test(exact);
    free(exact);
#endif
    return NULL;
}

int main(void) {
    int status = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *fault = fault_of(i);
        if (fault) {
            print(cases[i].name);
            print(fault);
            status = 1;
        }
    }
    return status;
}
