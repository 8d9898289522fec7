/* isonn: load a model, compile it to a program, run it in an execution.
 *
 * A model is an immutable graph. A program is a model compiled for a back end: it holds the packed
 * weights, and any number of threads may share it. An execution holds the memory of one run, and
 * serves one thread at a time. Each object keeps alive what it was made from, so they may be
 * released in any order.
 *
 * Structs begin with `struct_size`: zero the struct, then set it to sizeof. A zero field asks for
 * the default, and a NULL options pointer for all the defaults. */
#ifndef ISONN_ISONN_H
#define ISONN_ISONN_H

#include "isonn/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isonn_model isonn_model;
typedef struct isonn_program isonn_program;
typedef struct isonn_execution isonn_execution;

/* The library's version, as "major.minor.patch". */
ISONN_API const char *isonn_version(void);

/* Why this thread's latest failed call failed. Valid until the thread's next isonn call. */
ISONN_API const char *isonn_error_message(void);

/* Pointers in it are borrowed from the model. A quantized value q means scale * (q - zero_point).
 */
typedef struct isonn_tensor_info {
    size_t struct_size;
    const char *name;
    isonn_type type;
    int rank;                      /* ISONN_UNKNOWN until it is known */
    int64_t shape[ISONN_MAX_RANK]; /* a free dimension is ISONN_UNKNOWN */
    size_t bytes;                  /* 0 while a dimension is unknown */
    size_t scale_count;            /* 0: not quantized; 1: per tensor; more: along scale_axis */
    int scale_axis;
    const float *scales;
    const int32_t *zero_points;
} isonn_tensor_info;

/* ---- Models ---- */

typedef struct isonn_model_options {
    size_t struct_size;
    const isonn_allocator *allocator; /* copied; also serves the model's programs and executions */
} isonn_model_options;

/* Maps the file, which must not change while the model lives. */
ISONN_API isonn_status isonn_model_load(const char *path, const isonn_model_options *options,
                                        isonn_model **model);
ISONN_API void isonn_model_release(isonn_model *model);

ISONN_API size_t isonn_model_input_count(const isonn_model *model);
ISONN_API size_t isonn_model_output_count(const isonn_model *model);
ISONN_API isonn_status isonn_model_input_info(const isonn_model *model, size_t index,
                                              isonn_tensor_info *info);
ISONN_API isonn_status isonn_model_output_info(const isonn_model *model, size_t index,
                                               isonn_tensor_info *info);

/* ---- Programs ---- */

typedef struct isonn_program_options {
    size_t struct_size;
    const char *backend; /* "cpu" (the default), "reference" or "opencl" */
    const char *isa;     /* the highest CPU tier allowed, such as "portable" or "avx2" */
    int threads;         /* default: the cores that affinity and the cgroup's quota allow */
} isonn_program_options;

ISONN_API isonn_status isonn_program_create(isonn_model *model,
                                            const isonn_program_options *options,
                                            isonn_program **program);
ISONN_API void isonn_program_release(isonn_program *program);

/* ---- Executions ---- */

typedef struct isonn_execution_options {
    size_t struct_size;
} isonn_execution_options;

ISONN_API isonn_status isonn_execution_create(isonn_program *program,
                                              const isonn_execution_options *options,
                                              isonn_execution **execution);
ISONN_API void isonn_execution_release(isonn_execution *execution);

/* Sets an input's free dimensions for the runs that follow. */
ISONN_API isonn_status isonn_set_input_shape(isonn_execution *execution, size_t index, int rank,
                                             const int64_t *shape);
/* Copies `size` bytes, which must be the input's size. Runs leave the input as it is. */
ISONN_API isonn_status isonn_write_input(isonn_execution *execution, size_t index, const void *data,
                                         size_t size);
ISONN_API isonn_status isonn_run(isonn_execution *execution);
/* Describes an input as now shaped, or an output as the latest run left it. */
ISONN_API isonn_status isonn_input_info(const isonn_execution *execution, size_t index,
                                        isonn_tensor_info *info);
ISONN_API isonn_status isonn_output_info(const isonn_execution *execution, size_t index,
                                         isonn_tensor_info *info);
/* Copies the output into `data`, which holds at least its size. */
ISONN_API isonn_status isonn_read_output(const isonn_execution *execution, size_t index, void *data,
                                         size_t size);

#ifdef __cplusplus
}
#endif

#endif
