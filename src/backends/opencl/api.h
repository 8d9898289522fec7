/* The OpenCL 1.2 functions that isonn calls, found in the system's loader at run time. */
#ifndef ISN_BACKENDS_OPENCL_API_H
#define ISN_BACKENDS_OPENCL_API_H

#include "base/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* clang-format off */
#define ISN_CL_FUNCTIONS(EACH)                                                                     \
    EACH(clBuildProgram) EACH(clCreateBuffer) EACH(clCreateCommandQueue) EACH(clCreateContext)     \
    EACH(clCreateKernel) EACH(clCreateProgramWithBinary) EACH(clCreateProgramWithSource)           \
    EACH(clEnqueueCopyBuffer) EACH(clEnqueueFillBuffer) EACH(clEnqueueMapBuffer)                   \
    EACH(clEnqueueMarkerWithWaitList) EACH(clEnqueueNDRangeKernel) EACH(clEnqueueReadBuffer)       \
    EACH(clEnqueueUnmapMemObject) EACH(clEnqueueWriteBuffer) EACH(clFinish)                        \
    EACH(clGetCommandQueueInfo) EACH(clGetDeviceIDs) EACH(clGetDeviceInfo)                         \
    EACH(clGetEventProfilingInfo) EACH(clGetMemObjectInfo) EACH(clGetPlatformIDs)                  \
    EACH(clGetPlatformInfo) EACH(clGetProgramBuildInfo) EACH(clGetProgramInfo)                     \
    EACH(clReleaseCommandQueue) EACH(clReleaseContext) EACH(clReleaseEvent) EACH(clReleaseKernel)  \
    EACH(clReleaseMemObject) EACH(clReleaseProgram) EACH(clRetainCommandQueue)                     \
    EACH(clRetainContext) EACH(clRetainMemObject) EACH(clSetKernelArg) EACH(clWaitForEvents)
/* clang-format on */

#define ISN_CL_POINTER(function) __typeof__(function) *(function);
typedef struct isn_cl_functions {
    ISN_CL_FUNCTIONS(ISN_CL_POINTER)
} isn_cl_functions;

/* Filled by the first isn_cl_load() that succeeds. */
extern isn_cl_functions isn_cl;

/* Opens the loader, which then stays open: drivers do not survive being unloaded. */
isonn_status isn_cl_load(void);

/* Turns a driver's code into a status. `doing` completes "OpenCL could not ...". */
isonn_status isn_cl_check(cl_int code, const char *doing);

#endif
