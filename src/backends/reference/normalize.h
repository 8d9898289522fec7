/* What the normalizing operators share: lines of elements, and their real values. */
#ifndef ISN_BACKENDS_REFERENCE_NORMALIZE_H
#define ISN_BACKENDS_REFERENCE_NORMALIZE_H

#include "backends/reference/ops.h"

/* The elements of x along one axis. */
typedef struct isn_line {
    size_t offset, count, stride;
} isn_line;

static inline size_t isn_line_at(isn_line line, size_t position) {
    return line.offset + position * line.stride;
}

/* Calls `visit` for each line along `axis`, which may be negative. */
void isn_reference_each_line(const isn_reference_call *call, int axis,
                             void (*visit)(const isn_reference_call *call, isn_line line));

double isn_reference_load_value(const isn_reference_call *call, size_t input, size_t index);
void isn_reference_store_value(const isn_reference_call *call, size_t output, size_t index,
                               double value);

isonn_status isn_reference_softmax(const isn_reference_call *call);
size_t isn_reference_softmax_scratch_bytes(const isn_node *node);

#endif
