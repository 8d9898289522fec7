/* An array in memory, in C order, and what its numbers mean. */
#ifndef CLI_DATA_ARRAY_H
#define CLI_DATA_ARRAY_H

#include "base/mapping.h"
#include "cli/frame/command.h"
#include "ir/tensor.h"
#include "isonn/isonn.h"

/* A zeroed array is empty. After any failure, an array can still be released. */
typedef struct cli_array {
    isonn_type type;
    isn_shape shape;
    isn_quant quant;  /* borrowed */
    const void *data; /* aligned to its type */
    size_t bytes;
    void *buffer;        /* `data` if the array allocated it, else NULL */
    isn_mapping mapping; /* the file that `data` lies in, if the array mapped it */
} cli_array;

/* Makes a zero-filled array, to be written through `buffer`. */
isonn_status cli_array_create(isonn_type type, const isn_shape *shape, cli_array *array);
void cli_array_release(cli_array *array);
/* Empty arrays that are released as the call ends. */
isonn_status cli_new_arrays(cli_call *call, size_t count, cli_array **arrays);

/* Arrays that borrow all they have. */
cli_array cli_array_view(const isonn_tensor_info *info, const void *data);
cli_array cli_array_entry(const cli_array *array, size_t index); /* along the leading axis */

isn_shape cli_info_shape(const isonn_tensor_info *info);
isonn_tensor_info cli_array_info(const cli_array *array);

static inline size_t cli_array_elements(const cli_array *array) {
    return (size_t)isn_shape_product(&array->shape, 0, array->shape.rank);
}

/* The number that an element stands for: dequantized; of a complex number, the magnitude. */
double cli_array_real(const cli_array *array, size_t index);

/* Makes `result` hold the same numbers in another type and quantization (NULL: none). Quantizing
 * rounds and saturates; a plain integer type refuses what it cannot hold. */
isonn_status cli_array_convert(const cli_array *array, isonn_type type, const isn_quant *quant,
                               cli_array *result);

/* Refuses a NaN or an infinity, by its place. */
isonn_status cli_array_require_finite(const cli_array *array);

#endif
