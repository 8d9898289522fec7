/* Short lists of integers that decide shapes, as far as they are known. A graph often computes one
 * from a shape that is partly open; the other entries are then found by following its producers. */
#ifndef ISN_IR_LIST_H
#define ISN_IR_LIST_H

#include "ir/op.h"

#define ISN_LIST_CAPACITY (2 * ISONN_MAX_RANK)

typedef struct isn_list {
    int count;        /* or ISONN_UNKNOWN */
    bool is_complete; /* the count and every entry are known */
    bool is_known[ISN_LIST_CAPACITY];
    int64_t value[ISN_LIST_CAPACITY]; /* 0 where it is not known */
} isn_list;

/* Reads an integer tensor of at most `capacity` elements. NULL gives an empty list. `role` names it
 * in messages. */
isonn_status isn_list_read(const isn_tensor *tensor, const char *role, int capacity,
                           isn_list *list);

/* Counts a complete list's negative axes from the end, and refuses any outside the rank or given
 * twice. */
isonn_status isn_list_resolve_axes(isn_list *axes, int rank);

/* Whether element `index` of an integer tensor with a static shape is known. */
bool isn_tensor_known_integer(const isn_tensor *tensor, size_t index, int64_t *value);

#endif
