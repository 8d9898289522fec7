#include "backends/opencl/api.h"

#include "base/checked.h"
#include "base/file.h"
#include "base/library.h"
#include "base/thread.h"

#if defined(__ANDROID__)
#define LOADER_NAME "libOpenCL.so"
#else
#define LOADER_NAME "libOpenCL.so.1"
#endif

#define SYMBOL(function) ISN_SYMBOL(isn_cl_functions, function),
#define CODE(code)                                                                                 \
    { code, #code }

isn_cl_functions isn_cl;

isonn_status isn_cl_load(void) {
    static const isn_symbol symbols[] = {ISN_CL_FUNCTIONS(SYMBOL)};
    static isn_mutex mutex = PTHREAD_MUTEX_INITIALIZER;
    static isn_library *loader;
    const char *name = isn_environment("ISONN_OPENCL_LIBRARY");
    isonn_status status = ISONN_OK;
    isn_mutex_lock(&mutex);
    if (!loader)
        status = isn_library_open(name ? name : LOADER_NAME, symbols, ISN_COUNT_OF(symbols),
                                  &isn_cl, ISONN_ERROR_DEVICE, &loader);
    isn_mutex_unlock(&mutex);
    return status == ISONN_OK ? ISONN_OK : ISN_FAIL_AT(status, "no OpenCL driver is installed");
}

static const char *code_name(cl_int code) {
    static const struct {
        cl_int code;
        const char *name;
    } names[] = {CODE(CL_DEVICE_NOT_AVAILABLE),
                 CODE(CL_COMPILER_NOT_AVAILABLE),
                 CODE(CL_OUT_OF_RESOURCES),
                 CODE(CL_BUILD_PROGRAM_FAILURE),
                 CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
                 CODE(CL_INVALID_VALUE),
                 CODE(CL_INVALID_CONTEXT),
                 CODE(CL_INVALID_COMMAND_QUEUE),
                 CODE(CL_INVALID_MEM_OBJECT),
                 CODE(CL_INVALID_BUILD_OPTIONS),
                 CODE(CL_INVALID_WORK_GROUP_SIZE)};
    for (size_t i = 0; i < ISN_COUNT_OF(names); i++)
        if (names[i].code == code)
            return names[i].name;
    return "the driver failed";
}

isonn_status isn_cl_check(cl_int code, const char *doing) {
    if (code == CL_SUCCESS)
        return ISONN_OK;
    ISN_REQUIRE(code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_INVALID_BUFFER_SIZE,
                ISONN_ERROR_MEMORY, "OpenCL could not %s: the device is out of memory", doing);
    ISN_REQUIRE(code != CL_OUT_OF_HOST_MEMORY, ISONN_ERROR_MEMORY,
                "OpenCL could not %s: the driver is out of memory", doing);
    return ISN_FAIL(ISONN_ERROR_DEVICE, "OpenCL could not %s: %s (%d)", doing, code_name(code),
                    (int)code);
}
