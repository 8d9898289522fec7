/* The vocabulary that every isonn header shares: statuses, element types and callbacks. */
#ifndef ISONN_TYPES_H
#define ISONN_TYPES_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define ISONN_API __attribute__((visibility("default")))
#else
#define ISONN_API
#endif

#define ISONN_MAX_RANK 8
/* A dimension, or a rank, that is not known until the model runs. */
#define ISONN_UNKNOWN (-1)

/* After any status but ISONN_OK, isonn_error_message() says what went wrong and where. */
typedef enum isonn_status {
    ISONN_OK = 0,
    ISONN_ERROR_ARGUMENT = 1,    /* the call was wrong: a null, an index, a size, a shape */
    ISONN_ERROR_MODEL = 2,       /* the model is damaged or contradicts itself */
    ISONN_ERROR_UNSUPPORTED = 3, /* the request is valid, but this build cannot do it */
    ISONN_ERROR_MEMORY = 4,      /* memory or threads ran out */
    ISONN_ERROR_LIMIT = 5,       /* a documented limit was passed */
    ISONN_ERROR_IO = 6,          /* a file could not be read or written */
    ISONN_ERROR_DATA = 7,        /* a value met during a run: a bad index, a division by zero */
    ISONN_ERROR_STATE = 8,       /* the object cannot do that now, such as while it runs */
    ISONN_ERROR_DEVICE = 9,      /* a driver or plug-in is missing or failed */
    ISONN_ERROR_CANCELLED = 10,
    ISONN_ERROR_TIMEOUT = 11, /* a run took longer than it was allowed */
    ISONN_PENDING = 12        /* not a failure: the run that was waited for is still going */
} isonn_status;

typedef enum isonn_type {
    ISONN_TYPE_NONE = 0,
    ISONN_FLOAT32 = 1,
    ISONN_FLOAT16 = 2,
    ISONN_FLOAT64 = 3,
    ISONN_BFLOAT16 = 4,
    ISONN_INT8 = 5,
    ISONN_UINT8 = 6,
    ISONN_INT16 = 7,
    ISONN_UINT16 = 8,
    ISONN_INT32 = 9,
    ISONN_UINT32 = 10,
    ISONN_INT64 = 11,
    ISONN_UINT64 = 12,
    ISONN_BOOL = 13,  /* one byte; any value but 0 is true */
    ISONN_INT4 = 14,  /* two to a byte, the first in the low half */
    ISONN_UINT4 = 15, /* packed like ISONN_INT4 */
    ISONN_COMPLEX64 = 16
} isonn_type;

/* How an integer operator scales its accumulator to its output. */
typedef enum isonn_rounding {
    ISONN_ROUND_DOUBLE = 0,       /* a Q31 multiply, then a shift: TensorFlow Lite, circle, NNAPI */
    ISONN_ROUND_NEAREST_EVEN = 1, /* a float32 multiply, ties to even: ONNX */
    ISONN_ROUND_SHIFT = 2         /* a power-of-two scale, ties upward: NNoM */
} isonn_rounding;

/* A source of memory. Both functions may be called from several threads at once. `allocate`
 * returns NULL on failure; `alignment` is a power of two; `size` is never 0. */
typedef struct isonn_allocator {
    void *(*allocate)(void *user, size_t size, size_t alignment);
    void (*release)(void *user, void *memory);
    void *user;
} isonn_allocator;

#endif
