/* What every kernel is: a freestanding function of plain parameters, buffers and a range of rows.
 * Kernels allocate nothing, keep no state, and touch no byte outside the buffers they are given. */
#ifndef ISN_KERNELS_KERNEL_H
#define ISN_KERNELS_KERNEL_H

#include <stddef.h>
#include <stdint.h>

/* What a kernel returns. Only values that arrive as data can make it fail. */
enum {
    ISN_KERNEL_OK = 0,
    ISN_KERNEL_BAD_INDEX = -1,
    ISN_KERNEL_DIVISION_BY_ZERO = -2
};

typedef struct isn_call {
    void *const *buffers; /* in the order that the kernel's header gives */
    void *scratch;        /* this thread's own, with nothing kept between calls */
    size_t begin, end;    /* the rows to produce; the kernel's header says what a row is */
} isn_call;

typedef int isn_kernel(const void *params, const isn_call *call);

#endif
