#include "backends/cpu/cpu.h"

#include "base/error.h"

static isn_support supports(const isn_backend *backend, const isn_node *node) {
    (void)backend;
    (void)node;
    return ISN_SUPPORT_NONE;
}

static void destroy(isn_backend *backend) {
    (void)backend;
}

isonn_status isn_cpu_backend_create(const isn_backend_options *options, isn_backend **backend) {
    static isn_backend cpu = {.name = "cpu", .supports = supports, .destroy = destroy};
    (void)options;
    *backend = &cpu;
    return ISONN_OK;
}

const char *isn_cpu_tier_name(size_t index) {
    return index == 0 ? "portable" : NULL;
}
