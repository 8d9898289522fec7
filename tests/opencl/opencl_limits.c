/* What the specification lets a small device lack, on a driver that this file makes up. */
#include "backends/opencl/device.h"
#include "support/test.h"

#define IEEE (CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN)

static const char *profile, *extensions;
static cl_device_fp_config floats;

static cl_int answer(const void *data, size_t size, size_t room, void *place) {
    if (size > room)
        return CL_INVALID_VALUE;
    memcpy(place, data, size);
    return CL_SUCCESS;
}

static cl_int device_info(cl_device_id id, cl_device_info what, size_t room, void *place,
                          size_t *size) {
    (void)id, (void)size;
    switch (what) {
    case CL_DEVICE_VERSION: return answer("OpenCL 1.2 ", sizeof "OpenCL 1.2 ", room, place);
    case CL_DEVICE_PROFILE: return answer(profile, strlen(profile) + 1, room, place);
    case CL_DEVICE_EXTENSIONS: return answer(extensions, strlen(extensions) + 1, room, place);
    case CL_DEVICE_SINGLE_FP_CONFIG: return answer(&floats, sizeof floats, room, place);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE: return answer(&(cl_bool){CL_TRUE}, sizeof(cl_bool), room, place);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer(&(size_t){256}, sizeof(size_t), room, place);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return answer((size_t[]){48, 256, 256}, 3 * sizeof(size_t), room, place);
    default: return CL_INVALID_VALUE;
    }
}

static cl_int platform_info(cl_platform_id id, cl_platform_info what, size_t room, void *place,
                            size_t *size) {
    (void)id, (void)what, (void)size;
    return answer("", 1, room, place);
}

static cl_int platforms(cl_uint room, cl_platform_id *ids, cl_uint *count) {
    (void)room;
    ids[0] = NULL;
    *count = 1;
    return CL_SUCCESS;
}

static cl_int devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids,
                      cl_uint *count) {
    (void)platform, (void)type, (void)room;
    ids[0] = NULL;
    *count = 1;
    return CL_SUCCESS;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *ids,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user, cl_int *code) {
    (void)properties, (void)count, (void)ids, (void)notify, (void)user;
    *code = CL_SUCCESS;
    return NULL;
}

static cl_int release_context(cl_context context) {
    (void)context;
    return CL_SUCCESS;
}

static isonn_status open_with(const char *own_profile, const char *own_extensions,
                              cl_device_fp_config own_floats, isn_cl_device **device) {
    if (isn_cl_load() != ISONN_OK)
        skip();
    isn_cl = (isn_cl_functions){.clGetDeviceInfo = device_info,
                                .clGetPlatformInfo = platform_info,
                                .clGetPlatformIDs = platforms,
                                .clGetDeviceIDs = devices,
                                .clCreateContext = create_context,
                                .clReleaseContext = release_context};
    profile = own_profile;
    extensions = own_extensions;
    floats = own_floats;
    return isn_cl_device_open(NULL, NULL, device);
}

static void an_embedded_device_needs_full_arithmetic(void **state) {
    (void)state;
    isn_cl_device *device;
    assert_fails(open_with("EMBEDDED_PROFILE", "", IEEE, &device), ISONN_ERROR_DEVICE, "64-bit");
    assert_fails(open_with("EMBEDDED_PROFILE", "cles_khr_int64",
                           CL_FP_ROUND_TO_ZERO | CL_FP_INF_NAN, &device),
                 ISONN_ERROR_DEVICE, "rounding");
    assert_ok(open_with("EMBEDDED_PROFILE", "cles_khr_int64", IEEE, &device));
    isn_cl_device_close(device);
}

static void groups_fit_the_first_axis(void **state) {
    (void)state;
    isn_cl_device *device;
    assert_ok(open_with("FULL_PROFILE", "", IEEE, &device));
    assert_int_equal(device->max_group_size, 48);
    assert_int_equal(device->group_size, 32);
    isn_cl_device_close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_embedded_device_needs_full_arithmetic),
        cmocka_unit_test(groups_fit_the_first_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
