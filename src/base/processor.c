#include "base/processor.h"

#include "base/checked.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

enum {
    PATH_CAPACITY = 1024
};

#if defined(__x86_64__)

static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

/* Each CPUID traps to the hypervisor in a virtual machine, so this asks as little as it can. */
unsigned isn_processor_features(void) {
    const unsigned ymm_state = 0x06;
    const unsigned zmm_state = 0xe6;
    const unsigned avx_vnni_bit = 1U << 4;
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;
    unsigned saved_state;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA))
        return 0;
    __asm__ volatile("xgetbv" : "=a"(saved_state), "=d"(edx) : "c"(0));
    if (!has_all(saved_state, ymm_state) || !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
        !(ebx & bit_AVX2))
        return 0;
    unsigned features = ISN_FEATURE_AVX2;
    if (has_all(saved_state, zmm_state) && ecx & bit_AVX512VNNI &&
        has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | (unsigned)bit_AVX512VL))
        features |= ISN_FEATURE_AVX512_VNNI;
    if (eax >= 1) {
        __cpuid_count(7, 1, eax, ebx, ecx, edx);
        if (eax & avx_vnni_bit)
            features |= ISN_FEATURE_AVX_VNNI;
    }
    return features;
}

#elif defined(__aarch64__) && defined(__linux__)

unsigned isn_processor_features(void) {
    const unsigned long dot_bit = 1UL << 20;
    const unsigned long i8mm_bit = 1UL << 13;
    return ISN_FEATURE_NEON | (getauxval(AT_HWCAP) & dot_bit ? ISN_FEATURE_NEON_DOT : 0) |
           (getauxval(AT_HWCAP2) & i8mm_bit ? ISN_FEATURE_NEON_I8MM : 0);
}

#elif defined(__aarch64__)

unsigned isn_processor_features(void) {
    return ISN_FEATURE_NEON;
}

#else

unsigned isn_processor_features(void) {
    return 0;
}

#endif

/* The first two numbers in a file. One that is missing, or is a word such as "max", is 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char text[PATH_CAPACITY + 32];
    numbers[0] = numbers[1] = 0;
    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return;
    if (fgets(text, sizeof text, file)) {
        char *rest;
        numbers[0] = strtoll(text, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    (void)fclose(file);
}

static int quota_in_cores(const char *folder, bool is_unified) {
    long long quota[2];
    long long period[2];
    read_numbers(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
    period[0] = quota[1];
    if (!is_unified)
        read_numbers(folder, "cpu.cfs_period_us", period);
    if (quota[0] <= 0 || period[0] <= 0)
        return 0;
    return (int)ISN_MIN((quota[0] - 1) / period[0] + 1, INT32_MAX);
}

static int lower_limit(int a, int b) {
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* A line is "id:controllers:path", with no controllers in cgroup v2. */
static int cores_of_membership(char *line, const char *root) {
    char *controllers = strchr(line, ':');
    char *path = controllers ? strchr(++controllers, ':') : NULL;
    if (!path)
        return 0;
    *path++ = '\0';
    path[strcspn(path, "\n")] = '\0';
    const bool is_unified = controllers[0] == '\0';
    if (!is_unified && strcmp(controllers, "cpu") != 0 && !strstr(controllers, "cpu,"))
        return 0;
    for (int cores = 0;;) {
        char folder[PATH_CAPACITY];
        if (snprintf(folder, sizeof folder, "%s/%s%s", root, controllers, path) < PATH_CAPACITY)
            cores = lower_limit(cores, quota_in_cores(folder, is_unified));
        char *slash = strrchr(path, '/');
        if (!slash)
            return cores;
        *slash = '\0';
    }
}

int isn_cgroup_cores(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return 0;
    int cores = 0;
    for (char line[PATH_CAPACITY]; fgets(line, sizeof line, file);)
        cores = lower_limit(cores, cores_of_membership(line, root));
    (void)fclose(file);
    return cores;
}

#if defined(__linux__)

int isn_usable_cores(void) {
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return lower_limit(ISN_MAX(cores, 1), isn_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
}

/* A caller that has pinned itself may still give its workers other cores, so this asks whether the
 * kernel would accept the core, and then puts the affinity back. */
bool isn_processor_is_usable(int core) {
    cpu_set_t before;
    cpu_set_t only;
    if (core < 0 || core >= CPU_SETSIZE || sched_getaffinity(0, sizeof before, &before) != 0)
        return false;
    CPU_ZERO(&only);
    CPU_SET(core, &only);
    return CPU_ISSET(core, &before) || (sched_setaffinity(0, sizeof only, &only) == 0 &&
                                        sched_setaffinity(0, sizeof before, &before) == 0);
}

void isn_processor_pin(int core) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core, &only);
    sched_setaffinity(0, sizeof only, &only);
}

#else

int isn_usable_cores(void) {
    return (int)ISN_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

bool isn_processor_is_usable(int core) {
    (void)core;
    return false;
}

void isn_processor_pin(int core) {
    (void)core;
}

#endif
