#include "fuzz/targets.h"

#include "base/file.h"
#include "cli/data/npy.h"
#include "formats/onnx/onnx.h"
#include "formats/tflite/tflite.h"
#include "fuzz/exercise.h"
#include "runtime/model.h"
#include "support/package.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    /* Small inputs get little memory, which also bounds the work that they can rightly ask for. */
    LEAST_MEMORY_BYTES = 4 << 20,
    LEAST_SECONDS = 8,
    BYTES_FOR_A_SECOND = 4096,
    LARGE_FILE_BYTES = 32 << 10,
    LARGE_MEMORY_BYTES = 1 << 30,
    /* These end an endless WHILE. */
    SMALL_TIMEOUT_NS = 50000000,
    LARGE_TIMEOUT_NS = 2000000000
};

/* Aborts on a failure that has no message. */
static bool succeeds(isonn_status status) {
    if (status != ISONN_OK && !isonn_error_message()[0])
        abort();
    isn_error_set("%s", "");
    return status == ISONN_OK;
}

static isonn_model_options options_for(size_t size) {
    return (isonn_model_options){sizeof(isonn_model_options),
                                 .memory_limit = size < LARGE_FILE_BYTES ? LEAST_MEMORY_BYTES
                                                                         : LARGE_MEMORY_BYTES};
}

static fuzz_outcome inspect(const uint8_t *data, size_t size) {
    const isonn_model_options options = options_for(size);
    isonn_model *model;
    if (!succeeds(isonn_model_load_memory(data, size, &options, &model)))
        return FUZZ_REFUSED;
    fuzz_inspect(model);
    isonn_model_release(model);
    return FUZZ_LOADED;
}

static fuzz_outcome feed_tflite(const uint8_t *data, size_t size) {
    return isn_tflite_recognizes(&(isn_source){data, size}) ? inspect(data, size) : FUZZ_REFUSED;
}

static fuzz_outcome feed_onnx(const uint8_t *data, size_t size) {
    return isn_onnx_recognizes(&(isn_source){data, size}) ? inspect(data, size) : FUZZ_REFUSED;
}

static bool has_floats(const isn_module *module) {
    for (size_t i = 0; i < module->graph_count; i++) {
        const isn_graph *graph = module->graphs[i];
        for (size_t id = 0; id < graph->tensor_count; id++)
            if (isn_type_is_float(graph->tensors[id]->type) ||
                graph->tensors[id]->type == ISONN_COMPLEX64)
                return true;
    }
    return false;
}

/* A small model also goes to the reference, which must give an integer model the same bits, or is
 * written in another form. Its size decides, so that small damage keeps the choice. Releases it. */
static fuzz_outcome run(isonn_model *model, size_t size) {
    static const char *const others[] = {"reference", "c", "reference", "tflite", "reference"};
    static const char *const tiers[] = {NULL, "portable", NULL};
    const bool is_small = size < LARGE_FILE_BYTES;
    fuzz_plan plan = {"cpu", is_small ? tiers[size / 4 % ISN_COUNT_OF(tiers)] : NULL, 1,
                      is_small ? SMALL_TIMEOUT_NS : LARGE_TIMEOUT_NS, is_small};
    uint64_t digests[2];
    const bool has_run = succeeds(fuzz_run(model, &plan, &digests[0]));
    plan.backend = others[size / 4 % ISN_COUNT_OF(others)];
    if (is_small && succeeds(fuzz_run(model, &plan, &digests[1])) && has_run &&
        strcmp(plan.backend, "reference") == 0 && digests[0] != digests[1] &&
        !has_floats(model->module)) {
        (void)fputs("ERROR: the CPU and the reference give different integers\n", stderr);
        abort();
    }
    isonn_model_release(model);
    return has_run ? FUZZ_RAN : FUZZ_LOADED;
}

static fuzz_outcome feed_run(const uint8_t *data, size_t size) {
    const isonn_model_options options = options_for(size);
    isonn_model *model;
    return succeeds(isonn_model_load_memory(data, size, &options, &model)) ? run(model, size)
                                                                           : FUZZ_REFUSED;
}

static fuzz_outcome feed_npy(const uint8_t *data, size_t size) {
    /* The array owns its mapping, so it must be a real one. */
    const int file = memfd_create("array", 0);
    cli_array array = {0};
    if (write(file, data, size) != (ssize_t)size ||
        isn_map_descriptor(file, 0, 0, &array.mapping) != ISONN_OK)
        abort();
    close(file);
    const bool is_read = succeeds(cli_parse_npy(&array));
    if (is_read) {
        cli_array converted;
        fuzz_touch(array.data, array.bytes);
        succeeds(cli_array_convert(&array, ISONN_INT32, NULL, &converted));
        cli_array_release(&converted);
    }
    cli_array_release(&array);
    return is_read ? FUZZ_LOADED : FUZZ_REFUSED;
}

static test_package package;

static void remove_package(void) {
    package_remove(&package);
}

static fuzz_outcome feed_manifest(const uint8_t *data, size_t size) {
    if (!package.folder[0]) {
        package_create(&package);
        (void)atexit(remove_package);
        dlopen("libcjson.so.1", RTLD_NOW); /* or each input would load it afresh */
    }
    package_write(&package, package_files[0], data, size);
    const isonn_model_options options = options_for(size);
    isonn_model *model;
    return succeeds(isonn_model_load(package.folder, &options, &model)) ? run(model, size)
                                                                        : FUZZ_REFUSED;
}

static const fuzz_target targets[] = {
    {"tflite", feed_tflite},     {"onnx", feed_onnx}, {"npy", feed_npy},
    {"manifest", feed_manifest}, {"run", feed_run},
};

const fuzz_target *fuzz_find_target(const char *name) {
    for (size_t i = 0; i < ISN_COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    (void)fprintf(stderr, "\"%s\" is not one of the targets:", name);
    for (size_t i = 0; i < ISN_COUNT_OF(targets); i++)
        (void)fprintf(stderr, " %s", targets[i].name);
    (void)fputc('\n', stderr);
    exit(2);
}

static void report_hang(int signal_number) {
    (void)signal_number;
    static const char message[] = "ERROR: the input hangs\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}

/* A clock on the wall would blame the input for a busy machine. */
static void limit_processor_time(size_t seconds) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = (time_t)seconds}, NULL);
}

fuzz_outcome fuzz_feed(const fuzz_target *target, const uint8_t *data, size_t size) {
    (void)signal(SIGPROF, report_hang);
    limit_processor_time(LEAST_SECONDS + size / BYTES_FOR_A_SECOND);
    const fuzz_outcome outcome = target->feed(data, size);
    limit_processor_time(0);
    return outcome;
}
