/* Feeds files to a fuzz target without libFuzzer, so any compiler's build can. */
#include "base/mapping.h"
#include "fuzz/damage.h"
#include "fuzz/targets.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE                                                                                      \
    "usage: fuzz_replay [-s COUNT] [-b COUNT] [-r SEED] [-o FILE] TARGET FILE...\n"                \
    "Feeds each file as it is, in COUNT copies with a damaged structure (-s), and in COUNT\n"      \
    "blindly damaged ones (-b). -o keeps the latest input in FILE, where a finding stays.\n"

enum {
    ROOM_TO_GROW = 4096
};

typedef struct replay {
    const fuzz_target *target;
    long structured, blind, seed;
    const char *kept;
    size_t whole[FUZZ_RAN + 1], damaged[FUZZ_RAN + 1]; /* by outcome */
} replay;

static const char *current_path = "";

static void name_the_file(int signal_number) {
    static const char message[] = "\nThe finding came from ";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    (void)!write(STDERR_FILENO, current_path, strlen(current_path));
    (void)!write(STDERR_FILENO, "\n", 1);
    _exit(128 + signal_number);
}

/* From a block of the exact size, where a sanitizer sees a byte too many. */
static fuzz_outcome feed(const replay *work, const uint8_t *data, size_t size) {
    uint8_t *exact = malloc(size + (size == 0));
    FILE *kept = work->kept ? fopen(work->kept, "wb") : NULL;
    if (!exact || (work->kept && (!kept || fwrite(data, 1, size, kept) != size || fclose(kept))))
        abort();
    const fuzz_outcome outcome = fuzz_feed(work->target, memcpy(exact, data, size), size);
    free(exact);
    return outcome;
}

static void replay_file(replay *work, const isn_mapping *file) {
    const size_t capacity = file->size + ROOM_TO_GROW;
    uint8_t *copy = malloc(capacity);
    if (!copy)
        abort();
    work->whole[feed(work, file->data, file->size)]++;
    test_random random = {(uint64_t)work->seed << 32 ^ file->size};
    for (long i = 0; i < work->structured + work->blind; i++) {
        size_t size = file->size;
        memcpy(copy, file->data, size);
        if (i >= work->structured)
            size = fuzz_damage_blindly(&random, copy, size);
        for (int count = i < work->structured ? random_int(&random, 1, 2) : 0; count > 0; count--)
            size = fuzz_damage_structure(&random, copy, size, capacity);
        work->damaged[feed(work, copy, size)]++;
    }
    free(copy);
}

static void print_outcomes(const char *what, const size_t *counts) {
    printf("%zu %s (%zu refused, %zu loaded, %zu ran)",
           counts[FUZZ_REFUSED] + counts[FUZZ_LOADED] + counts[FUZZ_RAN], what,
           counts[FUZZ_REFUSED], counts[FUZZ_LOADED], counts[FUZZ_RAN]);
}

int main(int count, char **arguments) {
    replay work = {0};
    int flag;
    while ((flag = getopt(count, arguments, "s:b:r:o:")) != -1 && flag != '?') {
        if (flag == 'o')
            work.kept = optarg;
        else
            *(flag == 's'   ? &work.structured
              : flag == 'b' ? &work.blind
                            : &work.seed) = strtol(optarg, NULL, 10);
    }
    if (flag == '?' || count - optind < 2) {
        (void)fputs(USAGE, stderr);
        return 2;
    }
    work.target = fuzz_find_target(arguments[optind]);
    (void)signal(SIGABRT, name_the_file);
    for (int i = optind + 1; i < count; i++) {
        isn_mapping file;
        current_path = arguments[i];
        if (isn_map_file(current_path, &file) != ISONN_OK || file.size == 0) {
            (void)fprintf(stderr, "%s cannot be read, or is empty\n", current_path);
            return 1;
        }
        replay_file(&work, &file);
        isn_unmap(&file);
    }
    printf("%s: ", work.target->name);
    print_outcomes("files", work.whole);
    printf(", ");
    print_outcomes("damaged copies", work.damaged);
    printf("\n");
    return 0;
}
