/* Builds kernels: once for each device and set of options, and from the disk cache if it can. */
#ifndef ISN_BACKENDS_OPENCL_PROGRAMS_H
#define ISN_BACKENDS_OPENCL_PROGRAMS_H

#include "backends/opencl/cache.h"
#include "backends/opencl/device.h"

#define ISN_CL_OPTIONS_CAPACITY 512
#define ISN_CL_KEY_CAPACITY 2048

/* `kernel` names a kernel function and the file of kernels/ that holds it. The program belongs to
 * the device. A failed build reports the compiler's log. */
isonn_status isn_cl_program_for(isn_cl_device *device, const isn_cl_cache *cache,
                                const char *kernel, const char *options, cl_program *program);

/* A cache key: the device, its driver, the kernels' source, and then `subject`. */
void isn_cl_cache_key(const isn_cl_device *device, const char *subject,
                      char key[ISN_CL_KEY_CAPACITY]);

void isn_cl_programs_release(isn_cl_device *device);

#endif
