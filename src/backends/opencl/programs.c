#include "backends/opencl/programs.h"

#include "backends/opencl/texts.h"
#include "base/checked.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_TEXTS 9

typedef struct isn_cl_program {
    char subject[2 * ISN_CL_OPTIONS_CAPACITY]; /* the kernel's name, a space and all the options */
    cl_program program;
    struct isn_cl_program *next;
} isn_cl_program;

static uint64_t source_hash(void) {
    static _Atomic uint64_t known;
    if (known)
        return known;
    uint64_t hash = ISN_HASH_START;
    for (const isn_cl_text *file = isn_cl_texts; file->name; file++)
        hash = isn_hash(hash, file->text, strlen(file->text));
    known = hash;
    return hash;
}

void isn_cl_cache_key(const isn_cl_device *device, const char *subject,
                      char key[ISN_CL_KEY_CAPACITY]) {
    const isn_opencl_device_info *info = &device->info;
    (void)snprintf(key, ISN_CL_KEY_CAPACITY, "%s; %s; %s; %s; %016" PRIx64 "; %s", info->platform,
                   info->name, info->version, info->driver, source_hash(), subject);
}

/* The files that a kernel's own follows, after those that all of them follow. */
#define FINISH "activation.cl", "finish.cl"
#define PRODUCT FINISH, "gemm.cl", "gemm_store.cl"
static const struct {
    const char *kernel, *files[7];
} preludes[] = {
    {"gemm_direct", {PRODUCT}},
    {"gemm_tiled", {PRODUCT, "staging.cl"}},
    {"gemm_matrix", {PRODUCT, "matrix_units.cl"}},
    {"gemm_staged", {PRODUCT, "matrix_units.cl", "staging.cl"}},
    {"gemm_separable", {PRODUCT, "depthwise_sums.cl", "separable_rows.cl"}},
    {"bottleneck", {FINISH, "gemm.cl", "depthwise_sums.cl", "separable_rows.cl"}},
    {"winograd_output", {FINISH}},
    {"gather", {"blocks.cl"}},
    {"join", {"blocks.cl"}},
    {"depthwise", {FINISH, "depthwise_sums.cl"}},
    {"pack", {FINISH}},
    {"unary", {"activation.cl"}},
    {"binary", {"activation.cl", "broadcast.cl"}},
    {"lookup", {"broadcast.cl"}},
    {"copy", {"blocks.cl"}},
    {"choose", {"blocks.cl"}},
    {"transpose", {"blocks.cl"}},
    {"pad", {"blocks.cl"}},
    {"pool", {"average.cl"}},
    {"reduce", {"average.cl", "lines.cl"}},
    {"normalize_lines", {"lines.cl"}},
    {"normalize_quantized", {"lines.cl"}},
    {"l2_norm_fixed", {"lines.cl"}},
    {"softmax_integer", {"lines.cl"}},
};

static const char *text_of(const char *name, const char *extension) {
    const size_t length = strlen(name);
    for (const isn_cl_text *file = isn_cl_texts; file->name; file++)
        if (strncmp(file->name, name, length) == 0 && strcmp(file->name + length, extension) == 0)
            return file->text;
    return "";
}

static cl_uint gather_texts(const char *kernel, const char *texts[MAX_TEXTS]) {
    cl_uint count = 0;
    texts[count++] = text_of("params", ".h");
    texts[count++] = text_of("common", ".cl");
    for (size_t i = 0; i < ISN_COUNT_OF(preludes); i++)
        if (strcmp(preludes[i].kernel, kernel) == 0)
            for (const char *const *file = preludes[i].files; *file; file++)
                texts[count++] = text_of(*file, "");
    texts[count++] = text_of(kernel, ".cl");
    return count;
}

static isonn_status fail_with_log(const isn_cl_device *device, cl_program program,
                                  const char *kernel, cl_int code) {
    size_t size = 0;
    isn_cl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = isn_allocate_zeroed(NULL, size + 1, 1);
    if (!log)
        return ISONN_ERROR_MEMORY;
    isn_cl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const isonn_status status = isn_cl_check(code, "build it");
    isn_error_set("kernel %s for %s: %s\n%s", kernel, device->info.name, isn_error_message(), log);
    isn_release(NULL, log);
    return status;
}

static isonn_status build_from_source(const isn_cl_device *device, const char *kernel,
                                      const char *options, cl_program *program) {
    const char *texts[MAX_TEXTS];
    const cl_uint count = gather_texts(kernel, texts);
    cl_int code = CL_SUCCESS;
    *program = isn_cl.clCreateProgramWithSource(device->context, count, texts, NULL, &code);
    ISN_TRY(isn_cl_check(code, "create a program"));
    code = isn_cl.clBuildProgram(*program, 1, &device->id, options, NULL, NULL);
    if (code == CL_SUCCESS)
        return ISONN_OK;
    const isonn_status status = fail_with_log(device, *program, kernel, code);
    isn_cl.clReleaseProgram(*program);
    return status;
}

static cl_program load_binary(const isn_cl_device *device, const isn_cl_cache *cache,
                              const char *key, const char *options) {
    isn_mapping mapping;
    isn_bytes binary;
    if (!isn_cl_cache_read(cache, "kernel", key, &mapping, &binary))
        return NULL;
    const unsigned char *bytes = binary.data;
    cl_program program = isn_cl.clCreateProgramWithBinary(device->context, 1, &device->id,
                                                          &binary.size, &bytes, NULL, NULL);
    if (program && isn_cl.clBuildProgram(program, 1, &device->id, options, NULL, NULL)) {
        isn_cl.clReleaseProgram(program);
        program = NULL;
    }
    isn_unmap(&mapping);
    return program;
}

/* In a caller's context a program has a binary for each of the context's devices. */
static void save_binary(const isn_cl_device *device, const isn_cl_cache *cache, const char *key,
                        cl_program program) {
    cl_device_id ids[ISN_OPENCL_MAX_DEVICES] = {0};
    size_t sizes[ISN_OPENCL_MAX_DEVICES] = {0};
    unsigned char *binaries[ISN_OPENCL_MAX_DEVICES] = {0};
    if (!cache->folder[0] ||
        isn_cl.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof ids, ids, NULL) ||
        isn_cl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL))
        return;
    for (size_t i = 0; i < ISN_OPENCL_MAX_DEVICES; i++) {
        if (ids[i] != device->id || sizes[i] == 0)
            continue;
        binaries[i] = isn_allocate(NULL, sizes[i]);
        if (binaries[i] &&
            !isn_cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL))
            isn_cl_cache_write(cache, "kernel", key, (isn_bytes){binaries[i], sizes[i]});
        isn_release(NULL, binaries[i]);
        return;
    }
}

static void format_subject(const isn_cl_device *device, const char *kernel, const char *options,
                           isn_cl_program *entry) {
    const char *extra = isn_environment("ISONN_OPENCL_BUILD_OPTIONS");
    (void)snprintf(entry->subject, sizeof entry->subject, "%s -w -DGROUP_SIZE=%zu%s%s%s%s%s %.256s",
                   kernel, device->group_size, device->is_nvidia ? " -DIS_NVIDIA" : "",
                   device->info.has_dot_product ? " -DHAS_DOT_PRODUCT" : "",
                   device->has_fma ? " -DHAS_FMA" : "",
                   device->has_exact_divide
                       ? " -DHAS_EXACT_DIVIDE -cl-fp32-correctly-rounded-divide-sqrt"
                       : "",
                   options, extra ? extra : "");
}

/* The caller holds the device's mutex. */
static cl_program find_built(const isn_cl_device *device, const char *subject) {
    for (const isn_cl_program *entry = device->programs; entry; entry = entry->next)
        if (strcmp(entry->subject, subject) == 0)
            return entry->program;
    return NULL;
}

static isonn_status build(const isn_cl_device *device, const isn_cl_cache *cache,
                          const char *kernel, isn_cl_program *entry) {
    const char *options = entry->subject + strlen(kernel) + 1;
    char key[ISN_CL_KEY_CAPACITY];
    isn_cl_cache_key(device, entry->subject, key);
    entry->program = load_binary(device, cache, key, options);
    if (!entry->program) {
        ISN_TRY(build_from_source(device, kernel, options, &entry->program));
        save_binary(device, cache, key, entry->program);
    }
    return ISONN_OK;
}

/* Builds run side by side. If two threads build the same program, the device keeps both. */
isonn_status isn_cl_program_for(isn_cl_device *device, const isn_cl_cache *cache,
                                const char *kernel, const char *options, cl_program *program) {
    isn_cl_program wanted = {0};
    format_subject(device, kernel, options, &wanted);
    isn_mutex_lock(&device->mutex);
    *program = find_built(device, wanted.subject);
    isn_mutex_unlock(&device->mutex);
    if (*program)
        return ISONN_OK;
    ISN_TRY(build(device, cache, kernel, &wanted));
    isn_cl_program *entry = isn_allocate(NULL, sizeof *entry);
    if (!entry) {
        isn_cl.clReleaseProgram(wanted.program);
        return ISONN_ERROR_MEMORY;
    }
    *entry = wanted;
    *program = wanted.program;
    isn_mutex_lock(&device->mutex);
    entry->next = device->programs;
    device->programs = entry;
    isn_mutex_unlock(&device->mutex);
    return ISONN_OK;
}

void isn_cl_programs_release(isn_cl_device *device) {
    while (device->programs) {
        isn_cl_program *entry = device->programs;
        device->programs = entry->next;
        isn_cl.clReleaseProgram(entry->program);
        isn_release(NULL, entry);
    }
}
