/* Element types, and reading or writing one element of any of them. */
#ifndef ISN_IR_TYPE_H
#define ISN_IR_TYPE_H

#include "isonn/types.h"

#include <stdbool.h>

#define ISN_TYPE_COUNT (ISONN_COMPLEX64 + 1)

const char *isn_type_name(isonn_type type); /* numpy's spelling: "float32" */
size_t isn_type_bits(isonn_type type);
bool isn_type_is_float(isonn_type type);   /* real floating point, of any width */
bool isn_type_is_integer(isonn_type type); /* not bool */
/* The range of an integer type or bool. The maximum of uint64 is given as INT64_MAX. */
int64_t isn_type_min(isonn_type type);
int64_t isn_type_max(isonn_type type);

/* Bytes in one element; 1 for the 4-bit types. */
static inline size_t isn_type_size(isonn_type type) {
    return (isn_type_bits(type) + 7) / 8;
}

static inline bool isn_type_is_8bit(isonn_type type) {
    return type == ISONN_INT8 || type == ISONN_UINT8;
}

/* Element `index` of an array of an integer type or bool. Loads take any alignment, and stores keep
 * the low bits. */
int64_t isn_load_integer(isonn_type type, const void *data, size_t index);
void isn_store_integer(isonn_type type, void *data, size_t index, int64_t value);

/* The same for any type but complex64. Stores to integers truncate and saturate, and NaN gives 0.
 */
double isn_load_real(isonn_type type, const void *data, size_t index);
void isn_store_real(isonn_type type, void *data, size_t index, double value);

#endif
