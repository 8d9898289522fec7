/* A tensor's shape and bytes during a run, where it passes between segments or graphs. */
#ifndef ISN_RUNTIME_VALUE_H
#define ISN_RUNTIME_VALUE_H

#include "ir/shape.h"

/* How much a plan may assume of a value. */
typedef enum isn_certainty {
    ISN_VARYING, /* only its shape */
    ISN_SETTLED, /* its bytes too: they are few, and follow from shapes */
    ISN_LASTING  /* its address too: it is a constant of the program */
} isn_certainty;

/* Memory that only ever grows, so that a steady run allocates nothing. */
typedef struct isn_store {
    void *memory;
    size_t capacity;
    bool is_owned;
} isn_store;

/* Where stores get memory: from what is left of one block, and then from the allocator. */
typedef struct isn_supply {
    const isonn_allocator *allocator;
    unsigned char *next;
    size_t remaining;
} isn_supply;

typedef struct isn_value {
    isn_shape shape;
    size_t bytes;
    void *data;
    isn_certainty certainty;
    isn_store store;
    void *lent; /* the caller's memory, which serves instead of the store if it is large enough */
    size_t lent_bytes;
} isn_value;

/* Growing loses the contents. After a failure the store is as it was. */
isonn_status isn_store_reserve(isn_store *store, isn_supply *supply, size_t bytes);
void isn_store_release(isn_store *store, const isn_supply *supply);

/* Gives the value a shape, and memory of its own that is still to be written. */
isonn_status isn_value_reserve(isn_value *value, isn_supply *supply, const isn_shape *shape,
                               size_t bytes);
/* Makes the value refer to the bytes of `source`. */
void isn_value_borrow(isn_value *value, const isn_value *source);
isonn_status isn_value_copy(isn_value *value, isn_supply *supply, const isn_value *source);
/* Adds the bytes of `source` after those in the value's own store. Its shape is left as it is. */
isonn_status isn_value_append(isn_value *value, isn_supply *supply, const isn_value *source);

#endif
