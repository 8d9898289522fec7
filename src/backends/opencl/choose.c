#include "backends/opencl/opencl.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_kind(const char *text) {
    return !strcasecmp(text, "gpu") || !strcasecmp(text, "cpu") || !strcasecmp(text, "accelerator");
}

/* Longer numbers, such as 4090, are parts of names. */
static bool is_number(const char *text) {
    const size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= 2 && text[digits] == '\0';
}

static bool matches(const isn_opencl_device_info *device, size_t index, const char *wanted) {
    if (!wanted)
        return true;
    if (is_number(wanted))
        return strtoul(wanted, NULL, 10) == index;
    if (is_kind(wanted))
        return !strcasecmp(device->kind, wanted);
    return strcasestr(device->name, wanted) || strcasestr(device->platform, wanted);
}

static int merit(const isn_opencl_device_info *device) {
    if (!device->is_usable)
        return 0;
    if (strcmp(device->kind, "gpu") != 0)
        return strcmp(device->kind, "cpu") != 0 ? 2 : 1;
    return device->shares_host_memory ? 3 : 4;
}

static isonn_status fail_to_match(const isn_opencl_device_info *devices, size_t count,
                                  const char *wanted) {
    isn_error_set("no OpenCL device matches \"%s\"; the devices are:", wanted ? wanted : "");
    for (size_t i = 0; i < count; i++)
        isn_error_set("%s\n  %zu: %s (%s)", isn_error_message(), i, devices[i].name,
                      devices[i].kind);
    return ISONN_ERROR_DEVICE;
}

isonn_status isn_opencl_choose_device(const isn_opencl_device_info *devices, size_t count,
                                      const char *wanted, size_t *chosen) {
    size_t best = count;
    for (size_t i = 0; i < count; i++)
        if (matches(&devices[i], i, wanted) &&
            (best == count || merit(&devices[i]) > merit(&devices[best])))
            best = i;
    if (best == count)
        return fail_to_match(devices, count, wanted);
    ISN_REQUIRE(devices[best].is_usable, ISONN_ERROR_DEVICE,
                "OpenCL device %zu, %s (%s), is unavailable or does not compile OpenCL 1.2 with "
                "64-bit integers and IEEE rounding",
                best, devices[best].name, devices[best].version);
    *chosen = best;
    return ISONN_OK;
}
