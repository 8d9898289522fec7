/* Devices, which are isonn's back ends. */
#include "compilation.h"

/* The fastest comes first. */
static ANeuralNetworksDevice own_devices[] = {{"isonn-cpu", "cpu"},
                                              {"isonn-reference", "reference"}};

#define DEVICE_COUNT (sizeof own_devices / sizeof *own_devices)

int64_t ANeuralNetworks_getRuntimeFeatureLevel(void) {
    return ANEURALNETWORKS_FEATURE_LEVEL_7;
}

int ANeuralNetworks_getDeviceCount(uint32_t *count) {
    ISNN_REQUIRE_POINTERS(count);
    *count = DEVICE_COUNT;
    return 0;
}

int ANeuralNetworks_getDevice(uint32_t index, ANeuralNetworksDevice **device) {
    ISNN_REQUIRE_POINTERS(device);
    ISNN_REQUIRE_DATA(index < DEVICE_COUNT, "there is no device %u", index);
    *device = &own_devices[index];
    return 0;
}

int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice *device, const char **name) {
    ISNN_REQUIRE_POINTERS(device && name);
    *name = device->name;
    return 0;
}

int ANeuralNetworksDevice_getVersion(const ANeuralNetworksDevice *device, const char **version) {
    ISNN_REQUIRE_POINTERS(device && version);
    *version = isonn_version();
    return 0;
}

int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice *device, int32_t *type) {
    ISNN_REQUIRE_POINTERS(device && type);
    *type = ANEURALNETWORKS_DEVICE_CPU;
    return 0;
}

int ANeuralNetworksDevice_getFeatureLevel(const ANeuralNetworksDevice *device, int64_t *level) {
    ISNN_REQUIRE_POINTERS(device && level);
    *level = ANeuralNetworks_getRuntimeFeatureLevel();
    return 0;
}

int ANeuralNetworksDevice_getExtensionSupport(const ANeuralNetworksDevice *device, const char *name,
                                              bool *is_supported) {
    ISNN_REQUIRE_POINTERS(device && name && is_supported);
    *is_supported = false;
    return 0;
}

/* A device is part of the process, so it is always alive. */
int ANeuralNetworksDevice_wait(const ANeuralNetworksDevice *device) {
    ISNN_REQUIRE_POINTERS(device);
    return 0;
}

int isnn_choose_backend(const ANeuralNetworksDevice *const *devices, uint32_t count,
                        const char **backend) {
    ISNN_REQUIRE_DATA(count > 0, "the list of devices is empty");
    const ANeuralNetworksDevice *fastest = devices[0];
    for (uint32_t i = 0; i < count; i++) {
        ISNN_REQUIRE_POINTERS(devices[i]);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            ISNN_REQUIRE_DATA(devices[earlier] != devices[i], "%s is listed twice",
                              devices[i]->name);
        if (devices[i] < fastest)
            fastest = devices[i];
    }
    *backend = fastest->backend;
    return 0;
}

int ANeuralNetworksModel_getSupportedOperationsForDevices(
    const ANeuralNetworksModel *model, const ANeuralNetworksDevice *const *devices, uint32_t count,
    bool *supported) {
    ISNN_REQUIRE_POINTERS(model && devices && supported);
    ISNN_REQUIRE_STATE(model->is_valid, "the model is not finished");
    const char *backend;
    ISNN_TRY(isnn_choose_backend(devices, count, &backend));
    return isnn_survey(model, supported);
}
