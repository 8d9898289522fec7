/* The OpenCL back end. In a build without OpenCL's headers, listing and creating say so. */
#ifndef ISN_BACKENDS_OPENCL_OPENCL_H
#define ISN_BACKENDS_OPENCL_OPENCL_H

#include "plan/backend.h"

#define ISN_OPENCL_MAX_DEVICES 32
#define ISN_OPENCL_TEXT_CAPACITY 128

typedef struct isn_opencl_device_info {
    char name[ISN_OPENCL_TEXT_CAPACITY], platform[ISN_OPENCL_TEXT_CAPACITY];
    char version[ISN_OPENCL_TEXT_CAPACITY], driver[ISN_OPENCL_TEXT_CAPACITY];
    const char *kind; /* "gpu", "cpu" or "accelerator" */
    unsigned compute_units;
    uint64_t memory_bytes;
    bool shares_host_memory;
    bool is_usable; /* it is available, and compiles OpenCL 1.2 with the full profile's numbers */
    bool has_dot_product, has_matrix_units;
} isn_opencl_device_info;

/* Every device of every driver, in the order in which the option `device` numbers them. Finding
 * none is an error. */
isonn_status isn_opencl_list_devices(isn_opencl_device_info devices[ISN_OPENCL_MAX_DEVICES],
                                     size_t *count);

/* Picks by number, by kind or by a part of the name, in any letter case; NULL matches all. Among
 * the matches a GPU wins, and among GPUs one with memory of its own. */
isonn_status isn_opencl_choose_device(const isn_opencl_device_info *devices, size_t count,
                                      const char *wanted, size_t *chosen);

isonn_status isn_opencl_backend_create(const isn_backend_options *options, isn_backend **created);

#endif
