/* Takes the back end's place in a build without OpenCL's headers. */
#include "backends/opencl/opencl.h"

#include "base/error.h"

static isonn_status fail(void) {
    return ISN_FAIL(ISONN_ERROR_UNSUPPORTED,
                    "this build has no OpenCL back end: install Khronos's headers and build again");
}

isonn_status isn_opencl_list_devices(isn_opencl_device_info devices[ISN_OPENCL_MAX_DEVICES],
                                     size_t *count) {
    (void)devices;
    *count = 0;
    return fail();
}

isonn_status isn_opencl_backend_create(const isn_backend_options *options, isn_backend **created) {
    (void)options;
    *created = NULL;
    return fail();
}
