/* What lies behind the interface's opaque types. */
#ifndef ISONN_COMPAT_TFLITE_OBJECTS_H
#define ISONN_COMPAT_TFLITE_OBJECTS_H

#include "tflite_c.h"

#include <isonn/isonn.h>
#include <stdatomic.h>

typedef struct tfl_reporter {
    TfLiteReporter *report; /* NULL: standard error, as the interface specifies */
    void *user;
} tfl_reporter;

/* Returns kTfLiteError. */
TfLiteStatus tfl_fail(tfl_reporter reporter, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Reports a failure with isonn's message, and translates the status. */
TfLiteStatus tfl_check(tfl_reporter reporter, isonn_status status);

#define TFL_TRY(call)                                                                              \
    do {                                                                                           \
        const TfLiteStatus tfl_status = (call);                                                    \
        if (tfl_status != kTfLiteOk)                                                               \
            return tfl_status;                                                                     \
    } while (0)

struct TfLiteModel {
    atomic_size_t references;
    isonn_model *model;
    tfl_reporter reporter;
};

struct TfLiteInterpreterOptions {
    int threads, delegate_threads; /* the second counts, unless it is 0 */
    tfl_reporter reporter;
    bool may_cancel, asks_for_nnapi;
    const char *unsupported; /* what was asked for that cannot be had, or NULL */
};

/* The thread count of one of this library's XNNPACK delegates, or -1 for any other delegate. */
int tfl_delegate_threads(const TfLiteDelegate *delegate);

typedef struct tfl_tensor {
    TfLiteTensor visible;
    size_t number;
    void *memory;    /* its own, which `visible.data` points at unless the client supplied some */
    size_t capacity; /* of whichever that is */
} tfl_tensor;

/* Each returns false when memory runs out. A tensor starts zeroed, and is closed even then. */
bool tfl_tensor_open(tfl_tensor *tensor, const isonn_tensor_info *declared);
/* Takes the shape, unless that is still open. */
void tfl_tensor_set_shape(tfl_tensor *tensor, const isonn_tensor_info *info);
/* Makes room for its bytes, keeping its memory if that is enough. */
TfLiteStatus tfl_tensor_reserve(tfl_tensor *tensor, tfl_reporter reporter);
void tfl_tensor_close(tfl_tensor *tensor);

/* Runs one graph, for the interpreter and all the signatures that lead to it. */
typedef struct tfl_runner {
    TfLiteInterpreter *interpreter;
    size_t graph;
    const char *signature; /* one that leads to it, or NULL for the main graph */
    isonn_execution *execution;
    tfl_tensor *inputs, *outputs; /* one array */
    int *numbers;                 /* of those, in their graph */
    size_t input_count, output_count;
    bool is_allocated;
    struct tfl_runner *next;
} tfl_runner;

struct TfLiteInterpreter {
    TfLiteModel *model;
    TfLiteInterpreterOptions options;
    isonn_program *program;  /* for the declared shapes */
    isonn_execution *sharer; /* its first execution, whose variables the later ones share */
    tfl_runner main;         /* the first of a list */
    tfl_tensor **others;     /* by number: the main graph's other tensors, once asked for */
    size_t tensor_count, first_variable;
    unsigned char *state; /* room for isonn_save_state() */
    size_t state_size;
};

/* A runner starts with its first three fields set, and is closed even if opening fails. */
TfLiteStatus tfl_runner_open(tfl_runner *runner);
TfLiteStatus tfl_runner_resize(tfl_runner *runner, size_t index, const int *dims, int32_t rank);
TfLiteStatus tfl_runner_allocate(tfl_runner *runner);
TfLiteStatus tfl_runner_invoke(tfl_runner *runner);
TfLiteStatus tfl_runner_cancel(const tfl_runner *runner);
void tfl_runner_close(tfl_runner *runner);
/* Moves every runner to a program with that many threads, keeping tensors and variables. */
TfLiteStatus tfl_set_threads(TfLiteInterpreter *interpreter, int threads);

/* Copies the variables that the client has seen into the execution, or back out of it. */
TfLiteStatus tfl_exchange_variables(const TfLiteInterpreter *interpreter, bool is_inward);
TfLiteStatus tfl_read_variable(const TfLiteInterpreter *interpreter, const tfl_tensor *variable);

#endif
