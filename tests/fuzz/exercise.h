/* Using a model that may be hostile, through the public interface, as a careful program would. */
#ifndef TESTS_FUZZ_EXERCISE_H
#define TESTS_FUZZ_EXERCISE_H

#include "isonn/isonn.h"

#include <stdbool.h>

/* Reads the bytes, so that a sanitizer can judge whether they are there. */
void fuzz_touch(const void *data, size_t size);

/* Reads all that the model says about itself. */
void fuzz_inspect(const isonn_model *model);

typedef struct fuzz_plan {
    const char *backend; /* or "c" or "tflite", which only write the model as that */
    const char *isa;
    int threads; /* with more than one, runs are asynchronous too */
    uint64_t timeout_ns;
    bool tries_extremes; /* after the run on tame inputs, one on extreme ones, which may fail */
} fuzz_plan;

/* Compiles the model and runs it. The digest is of the outputs for the tame inputs. */
isonn_status fuzz_run(isonn_model *model, const fuzz_plan *plan, uint64_t *digest);

#endif
