/* isonn: load a model, compile it to a program, run it in an execution.
 *
 * A model is an immutable graph. A program is a model compiled for a back end: it holds the packed
 * weights, and any number of threads may share it. An execution holds the memory of one run, and
 * serves one thread at a time. Each object keeps alive what it was made from, so they may be
 * released in any order. Releasing NULL does nothing.
 *
 * Structs begin with `struct_size`: zero the struct, then set it to sizeof. A zero field asks for
 * the default, and a NULL options pointer for all the defaults. A call copies what it needs of its
 * arguments, unless its comment says that it borrows them.
 *
 * A call that is refused changes nothing, and leaves its object usable. */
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

/* numpy's name for a type, such as "float32", and the bits in one element; "none" and 0 if none. */
ISONN_API const char *isonn_type_name(isonn_type type);
ISONN_API size_t isonn_type_bits(isonn_type type);

/* ---- Tensors ---- */

/* The order of a picture's four axes: batch, height, width and channels. */
typedef enum isonn_layout {
    ISONN_LAYOUT_NONE = 0,
    ISONN_LAYOUT_NHWC = 1,
    ISONN_LAYOUT_NCHW = 2
} isonn_layout;

typedef enum isonn_role {
    ISONN_ROLE_TRANSIENT = 0, /* exists only during a run */
    ISONN_ROLE_INPUT = 1,
    ISONN_ROLE_OUTPUT = 2,
    ISONN_ROLE_CONSTANT = 3,
    ISONN_ROLE_VARIABLE = 4 /* keeps its value from run to run */
} isonn_role;

typedef struct isonn_shape {
    int rank;
    int64_t dim[ISONN_MAX_RANK];
} isonn_shape;

/* Pointers in it are borrowed from the model. Elements lie in C order. A quantized value q means
 * scale * (q - zero_point). */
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
    isonn_layout layout; /* of an input or output of rank 4 */
    isonn_role role;
    size_t number; /* its place among the tensors of its graph */
    /* A constant's value, which must not be written. In a callback, the tensor's memory. */
    void *data;
    /* What the file states of an input's or output's shape, or else NULL. An output is not held to
     * it. A free dimension may have a name, such as "batch"; the others have NULL. */
    int stated_rank;
    const int64_t *stated_shape;
    const char *const *stated_names;
} isonn_tensor_info;

/* ---- Models ---- */

typedef enum isonn_log_level {
    ISONN_LOG_ERROR = 0,   /* a load, a compilation or a run failed */
    ISONN_LOG_WARNING = 1, /* it works, but not as asked: nodes left to another back end, say */
    ISONN_LOG_INFO = 2     /* a plan was made for new shapes */
} isonn_log_level;

/* May be called from any thread, and must not call isonn. */
typedef void isonn_log_callback(void *user, isonn_log_level level, const char *message);

/* These serve the model's programs and executions too. */
typedef struct isonn_model_options {
    size_t struct_size;
    const isonn_allocator *allocator;
    /* The most heap memory that they may hold together. Past it, calls give ISONN_ERROR_MEMORY. */
    size_t memory_limit;
    isonn_log_callback *log;
    void *log_user;
    const char *name; /* what messages call the model; by default its path */
    /* Not 0: isonn_model_load() reads its files into memory, outside `memory_limit`. */
    int copy_files;
} isonn_model_options;

/* Maps the model's files, which must not change while it lives, unless they are copied. */
ISONN_API isonn_status isonn_model_load(const char *path, const isonn_model_options *options,
                                        isonn_model **model);
/* Borrows the bytes, at any alignment, until the model and all that is made from it are released.
 */
ISONN_API isonn_status isonn_model_load_memory(const void *data, size_t size,
                                               const isonn_model_options *options,
                                               isonn_model **model);
/* Maps `size` bytes from `offset`, or with 0 all the rest. The descriptor may then be closed. */
ISONN_API isonn_status isonn_model_load_descriptor(int descriptor, uint64_t offset, size_t size,
                                                   const isonn_model_options *options,
                                                   isonn_model **model);
ISONN_API void isonn_model_release(isonn_model *model);

/* The main graph's inputs and outputs, as the file declares them. */
ISONN_API size_t isonn_model_input_count(const isonn_model *model);
ISONN_API size_t isonn_model_output_count(const isonn_model *model);
ISONN_API isonn_status isonn_model_input_info(const isonn_model *model, size_t index,
                                              isonn_tensor_info *info);
ISONN_API isonn_status isonn_model_output_info(const isonn_model *model, size_t index,
                                               isonn_tensor_info *info);
/* Find an index by the tensor's name, or by the name that a signature gives it. */
ISONN_API isonn_status isonn_model_find_input(const isonn_model *model, const char *name,
                                              size_t *index);
ISONN_API isonn_status isonn_model_find_output(const isonn_model *model, const char *name,
                                               size_t *index);

/* Every tensor of the main graph by its number, and after them the model's variables. A number
 * that the graph does not use has ISONN_TYPE_NONE. */
ISONN_API size_t isonn_model_tensor_count(const isonn_model *model);
ISONN_API isonn_status isonn_model_tensor_info(const isonn_model *model, size_t number,
                                               isonn_tensor_info *info);

/* A named way into the model. An execution made for it has these inputs and outputs, in order. */
typedef struct isonn_signature_info {
    size_t struct_size;
    const char *name;
    size_t input_count, output_count;
    const char *const *input_names; /* an entry is NULL where the signature gives no name */
    const char *const *output_names;
    size_t graph; /* the one that it runs; the main graph is 0 */
} isonn_signature_info;

ISONN_API size_t isonn_model_signature_count(const isonn_model *model);
ISONN_API isonn_status isonn_model_signature_info(const isonn_model *model, size_t index,
                                                  isonn_signature_info *info);

typedef struct isonn_metadata {
    size_t struct_size;
    const char *name;
    const void *data; /* borrowed from the model */
    size_t size;
} isonn_metadata;

ISONN_API size_t isonn_model_metadata_count(const isonn_model *model);
ISONN_API isonn_status isonn_model_metadata(const isonn_model *model, size_t index,
                                            isonn_metadata *metadata);

/* ---- Custom operators ---- */

/* One node of a custom operator, valid during a callback. */
typedef struct isonn_custom_call {
    size_t struct_size;
    size_t node;         /* tells the model's custom nodes apart */
    const void *options; /* the node's own bytes, at any alignment */
    size_t options_size;
    size_t input_count, output_count;
    const isonn_tensor_info *const *inputs; /* NULL where an input is absent */
    isonn_tensor_info *const *outputs;
    const char *error; /* a failing callback may point this at a message that outlives it */
} isonn_custom_call;

/* Callbacks may run on several threads at once, one for each execution. */
typedef struct isonn_custom_op {
    size_t struct_size;
    const char *name;
    /* Sets each output's rank and shape, given the inputs' shapes and, if they are constant, their
     * data. If it leaves a dimension unknown, it is asked again in each run, with all the data.
     * NULL: the outputs have the shapes that the model declares. */
    isonn_status (*infer)(void *user, isonn_custom_call *call);
    isonn_status (*run)(void *user, isonn_custom_call *call); /* writes the outputs' data */
    void *user;
} isonn_custom_op;

/* ---- Programs ---- */

/* Gives a back end all the nodes of one operator, such as "CONV_2D", or the node of that name. */
typedef struct isonn_pin {
    const char *op;
    const char *backend;
} isonn_pin;

typedef enum isonn_program_flag {
    ISONN_NEVER_SPIN = 1 << 0,    /* idle threads sleep at once: less power, more latency */
    ISONN_SAVE_MEMORY = 1 << 1,   /* choose no algorithm that trades memory for speed */
    ISONN_ALLOW_FLOAT16 = 1 << 2, /* float32 operators may compute in float16 */
    ISONN_ALLOW_INEXACT = 1 << 3, /* integer nodes may go to a plug-in that rounds differently */
    ISONN_OBSERVABLE = 1 << 4     /* fuse nothing, so that an observer can see every node */
} isonn_program_flag;

typedef struct isonn_program_options {
    size_t struct_size;
    /* "cpu" (the default), "reference", "opencl" or a plug-in's. What it cannot do runs on the CPU.
     */
    const char *backend;
    const char *isa;  /* the highest CPU tier allowed, such as "portable" or "avx2" */
    int threads;      /* default: the cores that affinity and the cgroup's quota allow */
    unsigned flags;   /* of isonn_program_flag */
    const int *cores; /* the program's own threads are pinned to these in turn */
    size_t core_count;
    const char *device;         /* which of the back end's devices */
    const char *const *plugins; /* the paths of plug-ins, which are offered each node first */
    size_t plugin_count;
    const isonn_pin *pins;
    size_t pin_count;
    const isonn_custom_op *const *custom_ops;
    size_t custom_op_count;
    /* Replaces the declared shapes of all the inputs of the main graph, or of `shaped_signature`. A
     * dimension may be ISONN_UNKNOWN. Except in ONNX models, even fixed dimensions may change. */
    const isonn_shape *input_shapes;
    size_t input_shape_count;
    const char *shaped_signature;
    size_t cached_plans; /* how many sets of input shapes stay planned; default 16 */
    void *device_queue;  /* in place of `device`, a queue of the caller's: see isonn/opencl.h */
} isonn_program_options;

ISONN_API isonn_status isonn_program_create(isonn_model *model,
                                            const isonn_program_options *options,
                                            isonn_program **program);
ISONN_API void isonn_program_release(isonn_program *program);

/* The bytes that an execution of the main graph needs for its inputs, outputs and transient tensors
 * at the declared shapes. Larger shapes, control flow and shapes that depend on data take more from
 * the allocator when a run first meets them. */
ISONN_API size_t isonn_program_arena_size(const isonn_program *program);
/* The bytes that isonn_save_state() writes. */
ISONN_API size_t isonn_program_state_size(const isonn_program *program);

/* ---- Executions ---- */

typedef struct isonn_execution_options {
    size_t struct_size;
    const char *signature; /* NULL: the main graph */
    /* Borrowed while the execution lives: at least isonn_program_arena_size(), at any alignment. */
    void *arena;
    size_t arena_size;
    /* Another execution of the program, whose variables this one uses too. They take turns. */
    isonn_execution *share_state;
    uint64_t timeout_ns; /* as isonn_set_timeout() */
} isonn_execution_options;

ISONN_API isonn_status isonn_execution_create(isonn_program *program,
                                              const isonn_execution_options *options,
                                              isonn_execution **execution);
/* Cancels a started run, and waits for it and its callback. The callback may call this too. */
ISONN_API void isonn_execution_release(isonn_execution *execution);

ISONN_API size_t isonn_input_count(const isonn_execution *execution);
ISONN_API size_t isonn_output_count(const isonn_execution *execution);
/* Describes an input as now shaped, or an output as the latest run left it. */
ISONN_API isonn_status isonn_input_info(const isonn_execution *execution, size_t index,
                                        isonn_tensor_info *info);
ISONN_API isonn_status isonn_output_info(const isonn_execution *execution, size_t index,
                                         isonn_tensor_info *info);

/* Sets an input's free dimensions for the runs that follow. If its shape changes, the input must be
 * supplied again, and the outputs are void. */
ISONN_API isonn_status isonn_set_input_shape(isonn_execution *execution, size_t index, int rank,
                                             const int64_t *shape);
/* Plans for the inputs' shapes now, which the next run would otherwise do. The shapes of outputs
 * are then known, unless they depend on data or on control flow. */
ISONN_API isonn_status isonn_prepare(isonn_execution *execution);

/* Copies `size` bytes, which must be the input's size, and ends any binding. An input keeps its
 * value: runs leave it as it is. */
ISONN_API isonn_status isonn_write_input(isonn_execution *execution, size_t index, const void *data,
                                         size_t size);
/* Copies the output, in its own type and layout, into `data`, which holds at least its size. */
ISONN_API isonn_status isonn_read_output(const isonn_execution *execution, size_t index, void *data,
                                         size_t size);
/* The same by name, for inputs, outputs, variables and, to read, constants. */
ISONN_API isonn_status isonn_write_tensor(isonn_execution *execution, const char *name,
                                          const void *data, size_t size);
ISONN_API isonn_status isonn_read_tensor(const isonn_execution *execution, const char *name,
                                         void *data, size_t size);

/* The execution's own memory for an input, to fill in place. This ends any binding, and counts as
 * supplying the input, which is zeroed if it had no value. Valid until its shape changes. */
ISONN_API isonn_status isonn_input_data(isonn_execution *execution, size_t index, void **data);
/* Where an output lies, once its shape is known. Valid until that shape or its binding changes. */
ISONN_API isonn_status isonn_output_data(const isonn_execution *execution, size_t index,
                                         const void **data);

/* The caller's memory for an input or an output. Zero fields mean "as the tensor has it". */
typedef struct isonn_buffer {
    size_t struct_size;
    void *data;
    size_t size; /* in bytes, from `offset` on */
    /* Without `data`: a descriptor other than 0 to map, such as a DMA-BUF or a memfd. It may be
     * closed after binding. A DMA-BUF is synchronised around each run. */
    int descriptor;
    uint64_t offset; /* into the descriptor or `data` */
    /* Real values convert to integers with ties away from zero, and saturate. Integers of another
     * type than the tensor's, with no scale, are plain numbers. */
    isonn_type type;
    float scale;
    int32_t zero_point;
    isonn_layout layout;
    /* In the buffer's layout. It sets an input's free dimensions; an output must turn out so. */
    int rank;
    int64_t shape[ISONN_MAX_RANK];
    /* Bytes from one row to the next. A row is the last axis, or in NHWC the last two. */
    size_t row_stride;
} isonn_buffer;

/* Borrows the memory until the next binding, which may be NULL, or the execution's release. Each
 * run reads the inputs, never changing them, and writes the outputs. A dense, aligned buffer of the
 * tensor's own type and layout is used in place; any other is converted. An output may share memory
 * with an input, but not with another output. Binding an output may void its value. */
ISONN_API isonn_status isonn_bind_input(isonn_execution *execution, size_t index,
                                        const isonn_buffer *buffer);
ISONN_API isonn_status isonn_bind_output(isonn_execution *execution, size_t index,
                                         const isonn_buffer *buffer);

/* ---- Running ----
 * While an execution runs, every call on it gives ISONN_ERROR_STATE but for wait, cancel and
 * release. After a run that failed, timed out or was cancelled, the inputs are intact, reading an
 * output is refused, bound outputs hold unspecified bytes, and any variable may hold its old or its
 * new value: reset or restore the state. */

/* Allocates nothing once it has met the same shapes before. */
ISONN_API isonn_status isonn_run(isonn_execution *execution);

/* Runs on a worker thread, once the run is over and the execution is free again: it may read the
 * outputs, start again or release, but not wait. isonn_error_message() explains a failure. */
typedef void isonn_done_callback(void *user, isonn_execution *execution, isonn_status status);

/* Queues a run for the program's workers. If this succeeds, `done`, which may be NULL, is called
 * exactly once. */
ISONN_API isonn_status isonn_start(isonn_execution *execution, isonn_done_callback *done,
                                   void *user);

#define ISONN_FOREVER UINT64_MAX

/* Waits for the latest start, and for its callback, and returns that run's status as often as it is
 * asked. ISONN_PENDING means that it is still going, so a timeout of 0 polls. */
ISONN_API isonn_status isonn_wait(isonn_execution *execution, uint64_t timeout_ns);
/* From any thread: stops the current run, if there is one, before its next operator. */
ISONN_API isonn_status isonn_cancel(isonn_execution *execution);
/* Stops each later run with ISONN_ERROR_TIMEOUT once it has taken this long. 0: never. */
ISONN_API isonn_status isonn_set_timeout(isonn_execution *execution, uint64_t timeout_ns);

/* ---- State: the variables that a model keeps between runs ---- */

ISONN_API isonn_status isonn_reset_state(isonn_execution *execution);
/* `size` is at least isonn_program_state_size(). Any execution of the same model can restore it. */
ISONN_API isonn_status isonn_save_state(const isonn_execution *execution, void *data, size_t size);
ISONN_API isonn_status isonn_restore_state(isonn_execution *execution, const void *data,
                                           size_t size);

/* ---- Observing ---- */

/* A node that has just run. An operator of the file that isonn composes from several nodes is seen
 * once for each, and one that is constant for the inputs' shapes is not seen. */
typedef struct isonn_node_event {
    size_t struct_size;
    size_t index;        /* the operator's place in its graph of the file */
    const char *op;      /* as the file calls it */
    const char *name;    /* may be empty */
    const char *backend; /* that ran it */
    uint64_t nanoseconds;
    size_t output_count;
    const isonn_tensor_info *const *outputs; /* with their data */
} isonn_node_event;

/* Called on the running thread. Any status but ISONN_OK stops the run with that status. */
typedef isonn_status isonn_observer(void *user, const isonn_node_event *event);

/* The program must have been made with ISONN_OBSERVABLE. NULL stops observing. */
ISONN_API isonn_status isonn_set_observer(isonn_execution *execution, isonn_observer *observer,
                                          void *user);

#ifdef __cplusplus
}
#endif

#endif
