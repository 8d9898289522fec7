/* Constants on the device. Those made from lasting data are uploaded once for all of a program's
 * plans; the others go with their plan. Each function returns NULL after a failure. */
#ifndef ISN_BACKENDS_OPENCL_LOWER_CONSTANTS_H
#define ISN_BACKENDS_OPENCL_LOWER_CONSTANTS_H

#include "backends/opencl/lower/lowering.h"

typedef struct isn_cl_constant {
    isn_cl_value value;
    const int64_t *sums; /* whatever its maker keeps on the host */
    const void *key;
    size_t key_size;
    struct isn_cl_constant *next;
} isn_cl_constant;

/* What a constant is made from: a tensor, and bytes that say how it is laid out. */
typedef struct isn_cl_recipe {
    const isn_tensor *tensor;
    const void *layout;
    size_t layout_size;
} isn_cl_recipe;

/* Also returns NULL if nothing has been kept for the recipe. */
isn_cl_constant *isn_cl_find_constant(isn_cl_lowering *lowering, const isn_cl_recipe *recipe);
/* Uploads the data, and copies the sums. */
isn_cl_constant *isn_cl_keep_constant(isn_cl_lowering *lowering, const isn_cl_recipe *recipe,
                                      isn_bytes data, const int64_t *sums, size_t sum_count);

/* A constant of the plan's own. */
isn_cl_value *isn_cl_upload(isn_cl_lowering *lowering, const void *data, size_t size);
/* A known tensor, in its type's format. */
isn_cl_value *isn_cl_upload_tensor(isn_cl_lowering *lowering, const isn_tensor *tensor);

void isn_cl_release_constants(isn_cl_backend *backend);

#endif
