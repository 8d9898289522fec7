#include "compilation.h"

#include <stdlib.h>

static int create(ANeuralNetworksModel *model, const char *backend, bool has_one_device,
                  ANeuralNetworksCompilation **compilation) {
    ISNN_REQUIRE_STATE(model->is_valid, "a model must be finished before it is compiled");
    *compilation = malloc(sizeof **compilation);
    ISNN_REQUIRE_MEMORY(*compilation);
    **compilation = (ANeuralNetworksCompilation){model, backend, has_one_device,
                                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    return 0;
}

int ANeuralNetworksCompilation_create(ANeuralNetworksModel *model,
                                      ANeuralNetworksCompilation **compilation) {
    if (compilation)
        *compilation = NULL;
    ISNN_REQUIRE_POINTERS(model && compilation);
    return create(model, NULL, false, compilation);
}

int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel *model,
                                                const ANeuralNetworksDevice *const *devices,
                                                uint32_t count,
                                                ANeuralNetworksCompilation **compilation) {
    if (compilation)
        *compilation = NULL;
    ISNN_REQUIRE_POINTERS(model && devices && compilation);
    const char *backend;
    ISNN_TRY(isnn_choose_backend(devices, count, &backend));
    return create(model, backend, count == 1, compilation);
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation *compilation) {
    if (!compilation)
        return;
    isnn_free_variants(compilation->variants);
    pthread_mutex_destroy(&compilation->lock);
    free(compilation);
}

static int check_open(const ANeuralNetworksCompilation *compilation) {
    ISNN_REQUIRE_POINTERS(compilation);
    ISNN_REQUIRE_STATE(!compilation->is_closed, "a finished compilation cannot change");
    return 0;
}

int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation *compilation,
                                             int32_t preference) {
    ISNN_TRY(check_open(compilation));
    ISNN_REQUIRE_DATA((uint32_t)preference <= ANEURALNETWORKS_PREFER_SUSTAINED_SPEED,
                      "there is no preference %d", preference);
    compilation->saves_power = preference == ANEURALNETWORKS_PREFER_LOW_POWER;
    return 0;
}

/* The interface defines the next three as hints. They are checked, and change nothing. */
int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation *compilation, int priority) {
    ISNN_TRY(check_open(compilation));
    ISNN_REQUIRE_DATA(priority == ANEURALNETWORKS_PRIORITY_LOW ||
                          priority == ANEURALNETWORKS_PRIORITY_MEDIUM ||
                          priority == ANEURALNETWORKS_PRIORITY_HIGH,
                      "there is no priority %d", priority);
    return 0;
}

int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation *compilation,
                                          uint64_t nanoseconds) {
    (void)nanoseconds;
    ISNN_TRY(check_open(compilation));
    ISNN_REQUIRE_DATA(compilation->has_one_device, "a timeout needs a compilation for one device");
    return 0;
}

int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation *compilation,
                                          const char *folder, const uint8_t *token) {
    ISNN_REQUIRE_POINTERS(folder && token);
    return check_open(compilation);
}

int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation *compilation) {
    ISNN_TRY(check_open(compilation));
    compilation->is_closed = true;
    ISNN_TRY(isnn_compile(compilation));
    compilation->is_valid = true;
    return 0;
}

int isnn_find_port(const ANeuralNetworksCompilation *compilation, bool is_output, uint32_t index,
                   const isnn_operand **operand) {
    const isnn_list ports = is_output ? compilation->model->outputs : compilation->model->inputs;
    ISNN_REQUIRE_DATA(index < ports.count, "there is no %s %d", is_output ? "output" : "input",
                      (int)index);
    *operand = isnn_listed(compilation->model, ports, index);
    return 0;
}

static int prefer(const ANeuralNetworksCompilation *compilation, bool is_output, uint32_t index,
                  uint32_t preferred, uint32_t *bytes) {
    ISNN_REQUIRE_POINTERS(compilation && bytes);
    ISNN_REQUIRE_STATE(compilation->is_valid, "the compilation is not finished");
    const isnn_operand *operand;
    ISNN_TRY(isnn_find_port(compilation, is_output, index, &operand));
    *bytes = preferred;
    return 0;
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *bytes) {
    return prefer(compilation, false, index, ISNN_ALIGNMENT, bytes);
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *bytes) {
    return prefer(compilation, true, index, ISNN_ALIGNMENT, bytes);
}

/* No kernel reads or writes past a buffer. */
int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *bytes) {
    return prefer(compilation, false, index, 1, bytes);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *bytes) {
    return prefer(compilation, true, index, 1, bytes);
}
