#include "backends/opencl/device.h"

#include "backends/opencl/programs.h"
#include "base/checked.h"
#include "base/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_PLATFORMS 16
#define MAX_WORK_AXES 16
#define GPU_GROUP_SIZE 256
#define CPU_GROUP_SIZE 64
/* From cl_nv_device_attribute_query. Capabilities here are 10 * major + minor. */
#define NVIDIA_CAPABILITY_MAJOR 0x4000
#define NVIDIA_CAPABILITY_MINOR 0x4001
#define NVIDIA_DOT_PRODUCT_CAPABILITY 61
#define NVIDIA_MATRIX_CAPABILITY 80

static isn_mutex open_mutex = PTHREAD_MUTEX_INITIALIZER;
static isn_cl_device *open_devices;

/* A query that fails gives 0. */
static cl_uint query_uint(cl_device_id id, cl_device_info what) {
    cl_uint value = 0;
    isn_cl.clGetDeviceInfo(id, what, sizeof value, &value, NULL);
    return value;
}

static cl_ulong query_ulong(cl_device_id id, cl_device_info what) {
    cl_ulong value = 0;
    isn_cl.clGetDeviceInfo(id, what, sizeof value, &value, NULL);
    return value;
}

static void query_text(cl_device_id id, cl_device_info what, char text[ISN_OPENCL_TEXT_CAPACITY]) {
    char whole[1024] = "";
    isn_cl.clGetDeviceInfo(id, what, sizeof whole - 1, whole, NULL);
    (void)snprintf(text, ISN_OPENCL_TEXT_CAPACITY, "%.*s", ISN_OPENCL_TEXT_CAPACITY - 1, whole);
}

static bool uses_optional_features(void) {
    const char *setting = isn_environment("ISONN_OPENCL_FEATURES");
    return !setting || strcmp(setting, "none") != 0;
}

static bool mentions(cl_device_id id, cl_device_info what, const char *word) {
    char text[16384] = "";
    isn_cl.clGetDeviceInfo(id, what, sizeof text - 1, text, NULL);
    return strstr(text, word);
}

static bool has_extension(cl_device_id id, const char *name) {
    return uses_optional_features() && mentions(id, CL_DEVICE_EXTENSIONS, name);
}

/* The embedded profile may lack 64-bit integers and infinities, and may round toward zero. */
static bool has_full_arithmetic(cl_device_id id) {
    const cl_device_fp_config needed = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    return !mentions(id, CL_DEVICE_PROFILE, "EMBEDDED_PROFILE") ||
           (mentions(id, CL_DEVICE_EXTENSIONS, "cles_khr_int64") &&
            (query_ulong(id, CL_DEVICE_SINGLE_FP_CONFIG) & needed) == needed);
}

/* Groups lie along the first axis, which has a limit of its own. */
static size_t largest_group(cl_device_id id) {
    size_t items = 0;
    size_t along[MAX_WORK_AXES] = {SIZE_MAX};
    isn_cl.clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof items, &items, NULL);
    isn_cl.clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof along, along, NULL);
    return ISN_MIN(items, along[0]);
}

static unsigned nvidia_capability(cl_device_id id) {
    if (!has_extension(id, "cl_nv_device_attribute_query"))
        return 0;
    return 10 * query_uint(id, NVIDIA_CAPABILITY_MAJOR) + query_uint(id, NVIDIA_CAPABILITY_MINOR);
}

static cl_platform_id platform_of(cl_device_id id) {
    cl_platform_id platform = NULL;
    isn_cl.clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    return platform;
}

static void describe(cl_device_id id, isn_opencl_device_info *info) {
    *info = (isn_opencl_device_info){0};
    query_text(id, CL_DEVICE_NAME, info->name);
    query_text(id, CL_DEVICE_VERSION, info->version);
    query_text(id, CL_DRIVER_VERSION, info->driver);
    isn_cl.clGetPlatformInfo(platform_of(id), CL_PLATFORM_NAME, sizeof info->platform - 1,
                             info->platform, NULL);
    const cl_device_type type = query_ulong(id, CL_DEVICE_TYPE);
    info->kind = type & CL_DEVICE_TYPE_GPU   ? "gpu"
                 : type & CL_DEVICE_TYPE_CPU ? "cpu"
                                             : "accelerator";
    info->compute_units = query_uint(id, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->memory_bytes = query_ulong(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->shares_host_memory = query_uint(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    info->is_usable = query_uint(id, CL_DEVICE_AVAILABLE) &&
                      query_uint(id, CL_DEVICE_COMPILER_AVAILABLE) &&
                      query_uint(id, CL_DEVICE_ENDIAN_LITTLE) &&
                      strcmp(info->version, "OpenCL 1.2") >= 0 && has_full_arithmetic(id);
    const unsigned capability = nvidia_capability(id);
    info->has_matrix_units = capability >= NVIDIA_MATRIX_CAPABILITY;
    info->has_dot_product = capability >= NVIDIA_DOT_PRODUCT_CAPABILITY ||
                            has_extension(id, "cl_khr_integer_dot_product") ||
                            has_extension(id, "cl_arm_integer_dot_product_int8");
}

static isonn_status list(cl_device_id *ids, isn_opencl_device_info *devices, size_t *count) {
    *count = 0;
    ISN_TRY(isn_cl_load());
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    ISN_REQUIRE(isn_cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) == CL_SUCCESS &&
                    platform_count > 0,
                ISONN_ERROR_DEVICE, "no OpenCL driver is installed: the loader finds no platform");
    for (cl_uint i = 0; i < ISN_MIN(platform_count, MAX_PLATFORMS); i++) {
        const cl_uint room = (cl_uint)(ISN_OPENCL_MAX_DEVICES - *count);
        cl_uint found = 0;
        if (room && isn_cl.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, ids + *count,
                                          &found) == CL_SUCCESS)
            *count += ISN_MIN(found, room);
    }
    ISN_REQUIRE(*count > 0, ISONN_ERROR_DEVICE, "the OpenCL drivers find no device");
    for (size_t i = 0; i < *count; i++)
        describe(ids[i], &devices[i]);
    return ISONN_OK;
}

/* Some drivers start up wrongly when two threads first call them at once. */
isonn_status isn_opencl_list_devices(isn_opencl_device_info devices[ISN_OPENCL_MAX_DEVICES],
                                     size_t *count) {
    cl_device_id ids[ISN_OPENCL_MAX_DEVICES];
    isn_mutex_lock(&open_mutex);
    const isonn_status status = list(ids, devices, count);
    isn_mutex_unlock(&open_mutex);
    return status;
}

static isonn_status find_wanted(const char *wanted, cl_device_id *id) {
    cl_device_id ids[ISN_OPENCL_MAX_DEVICES];
    isn_opencl_device_info devices[ISN_OPENCL_MAX_DEVICES];
    size_t count = 0;
    size_t chosen = 0;
    ISN_TRY(list(ids, devices, &count));
    ISN_TRY(isn_opencl_choose_device(devices, count, wanted, &chosen));
    *id = ids[chosen];
    return ISONN_OK;
}

static isonn_status find_queue_owner(cl_command_queue queue, cl_device_id *id,
                                     cl_context *context) {
    ISN_TRY(isn_cl_load());
    cl_command_queue_properties properties = 0;
    ISN_REQUIRE(!isn_cl.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof *id, id, NULL) &&
                    !isn_cl.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof *context, context,
                                                  NULL) &&
                    !isn_cl.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties,
                                                  &properties, NULL),
                ISONN_ERROR_ARGUMENT, "the OpenCL queue is not valid");
    ISN_REQUIRE(!(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), ISONN_ERROR_ARGUMENT,
                "the OpenCL queue must run its commands in order");
    return ISONN_OK;
}

isonn_status isn_cl_check_queue(const isn_cl_device *device, cl_command_queue queue) {
    cl_device_id id = NULL;
    cl_context context = NULL;
    ISN_TRY(find_queue_owner(queue, &id, &context));
    ISN_REQUIRE(id == device->id && context == device->context, ISONN_ERROR_ARGUMENT,
                "the OpenCL queue belongs to another context or device than the program");
    return ISONN_OK;
}

static void read_limits(isn_cl_device *device) {
    cl_device_id id = device->id;
    describe(id, &device->info);
    device->is_gpu = strcmp(device->info.kind, "gpu") == 0;
    device->is_nvidia = nvidia_capability(id) > 0;
    device->max_buffer_bytes = query_ulong(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    device->local_bytes = query_ulong(id, CL_DEVICE_LOCAL_MEM_SIZE);
    device->max_group_size = largest_group(id);
    device->group_size = device->is_gpu ? GPU_GROUP_SIZE : CPU_GROUP_SIZE;
    while (device->group_size > ISN_MAX(device->max_group_size, 1))
        device->group_size /= 2;
    const cl_device_fp_config floats = query_ulong(id, CL_DEVICE_SINGLE_FP_CONFIG);
    device->has_doubles = has_extension(id, "cl_khr_fp64");
    device->has_fast_local_memory = query_uint(id, CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL;
    device->has_fma = floats & CL_FP_FMA;
    device->has_exact_divide =
        uses_optional_features() && floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
}

static isonn_status create(cl_device_id id, cl_context context, isn_cl_device **created) {
    isn_cl_device *device = isn_allocate_zeroed(NULL, 1, sizeof *device);
    if (!device)
        return ISONN_ERROR_MEMORY;
    /* Without this, which platform makes the context is left to the implementation. */
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform_of(id), 0};
    cl_int code = context ? isn_cl.clRetainContext(context) : CL_SUCCESS;
    device->id = id;
    device->is_callers_context = context != NULL;
    device->context =
        context ? context : isn_cl.clCreateContext(properties, 1, &id, NULL, NULL, &code);
    if (code != CL_SUCCESS) {
        isn_release(NULL, device);
        return isn_cl_check(code, "open the device");
    }
    read_limits(device);
    isn_mutex_init(&device->mutex);
    device->next = open_devices;
    *created = open_devices = device;
    return ISONN_OK;
}

static isonn_status open_locked(const char *wanted, cl_command_queue queue,
                                isn_cl_device **opened) {
    cl_device_id id = NULL;
    cl_context context = NULL;
    ISN_TRY(queue ? find_queue_owner(queue, &id, &context) : find_wanted(wanted, &id));
    isn_cl_device *device = open_devices;
    while (device && (device->id != id ||
                      (context ? device->context != context : device->is_callers_context)))
        device = device->next;
    if (!device)
        ISN_TRY(create(id, context, &device));
    device->users++;
    *opened = device;
    return ISONN_OK;
}

isonn_status isn_cl_device_open(const char *wanted, cl_command_queue queue,
                                isn_cl_device **device) {
    isn_mutex_lock(&open_mutex);
    const isonn_status status = open_locked(wanted, queue, device);
    isn_mutex_unlock(&open_mutex);
    return status;
}

void isn_cl_device_close(isn_cl_device *device) {
    isn_mutex_lock(&open_mutex);
    if (--device->users == 0) {
        isn_cl_device **link = &open_devices;
        while (*link != device)
            link = &(*link)->next;
        *link = device->next;
        isn_cl_programs_release(device);
        isn_cl.clReleaseContext(device->context);
        isn_mutex_destroy(&device->mutex);
        isn_release(NULL, device);
    }
    isn_mutex_unlock(&open_mutex);
}

isonn_status isn_cl_buffer_create(const isn_cl_device *device, const void *data, size_t bytes,
                                  cl_mem *buffer) {
    *buffer = NULL;
    ISN_REQUIRE(bytes <= device->max_buffer_bytes, ISONN_ERROR_MEMORY,
                "%s is out of memory: %zu bytes are needed in one buffer, and it allows %" PRIu64,
                device->info.name, bytes, device->max_buffer_bytes);
    const cl_mem_flags flags = data ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    cl_int code = CL_SUCCESS;
    *buffer = isn_cl.clCreateBuffer(device->context, flags, bytes, (void *)data, &code);
    return isn_cl_check(code, "allocate a buffer");
}
