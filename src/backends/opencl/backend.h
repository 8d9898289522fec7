/* What one program keeps on its device. */
#ifndef ISN_BACKENDS_OPENCL_BACKEND_H
#define ISN_BACKENDS_OPENCL_BACKEND_H

#include "backends/opencl/programs.h"

#define ISN_CL_CONSTANT_BUCKETS 256

typedef enum isn_cl_tuning {
    ISN_CL_TUNE_NOTHING,   /* each launch takes its first variant */
    ISN_CL_TUNE_SAME_BITS, /* among the variants that add floats in the same order */
    ISN_CL_TUNE_EVERYTHING,
    ISN_CL_TUNE_BY_NAME /* the variant that `tuning_name` names, where there is one */
} isn_cl_tuning;

typedef struct isn_cl_backend {
    isn_backend base;
    isn_backend_options options;
    isn_cl_device *device;
    cl_command_queue queue;     /* for transfers outside any plan */
    cl_command_queue own_queue; /* never the caller's, whose work need not be waited for */
    isn_device_access access;
    isonn_allocator pinned;
    isn_cl_cache cache;
    bool specializes; /* builds more kernels, each for fewer cases */
    isn_cl_tuning tuning;
    char tuning_name[ISN_OPENCL_TEXT_CAPACITY];

    isn_region region; /* of the lasting constants */
    struct isn_cl_constant *constants[ISN_CL_CONSTANT_BUCKETS];

    /* By tensor id, and all zeros between partitions. */
    struct isn_cl_tensor_state *tensor_states;
    size_t tensor_capacity;
    bool narrows; /* the partition being lowered stores float32 as halves */
} isn_cl_backend;

isn_device_access isn_cl_access_to(isn_cl_backend *backend);
isonn_allocator isn_cl_pinned_allocator(isn_cl_backend *backend);

#endif
