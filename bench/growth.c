/* How time grows with a model's nodes, weights and batch, and how soon one past a limit is refused.
 * Times are the processor's: for growth, the least of several tries. */
#include "support/giants.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    TRIES = 7,
    FACTOR = 10
};

/* In a new process, as in a user's: otherwise small models alone would find their pages ready. */
static double time_in_child(giant_file file, bool runs, isonn_status expected) {
    double *result =
        mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = result == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        const isonn_model_options options = {sizeof options, .memory_limit = GIANT_MEMORY_LIMIT};
        const clock_t start = clock();
        const isonn_status status = giant_use(file, &options, runs);
        *result = 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC;
        if (status != expected)
            (void)fprintf(stderr, "growth: %s\n", isonn_error_message());
        _exit(status != expected);
    }
    int status = 1;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        exit(1);
    const double time = *result;
    munmap(result, sizeof *result);
    return time;
}

/* By turns, so that both sizes meet the same machine. */
static void compare(giant_file small, giant_file large, bool runs) {
    double before = INFINITY, after = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        before = fmin(before, time_in_child(small, runs, ISONN_OK));
        after = fmin(after, time_in_child(large, runs, ISONN_OK));
    }
    printf(" %7.2f to %7.2f, %5.1f times    ", before, after, after / before);
}

int main(void) {
    printf("%-26s %-34s %s\n", "ten times the", "load and plan, ms", "and run once, ms");
    for (const growing_model *model = growing_models; model->name; model++) {
        const giant_file small = model->write(model->small_size);
        const giant_file large = model->write(FACTOR * model->small_size);
        printf("%-26s", model->name);
        compare(small, large, false);
        compare(small, large, true);
        printf("\n");
        free(small.data);
        free(large.data);
    }
    printf("\n%-26s %s\n", "past the limit by", "refused in, ms");
    for (const excessive_model *model = excessive_models; model->name; model++) {
        const giant_file file = model->write();
        printf("%-26s %7.2f\n", model->name, time_in_child(file, true, model->status));
        (void)fflush(stdout);
        free(file.data);
    }
    return 0;
}
