/* The caller's memory, bound to an input or an output. Messages leave the port's name out. */
#ifndef ISN_RUNTIME_BINDING_H
#define ISN_RUNTIME_BINDING_H

#include "plan/link.h"
#include "runtime/api.h"
#include "runtime/convert.h"

typedef struct isn_binding {
    bool is_bound;
    isn_raster raster; /* a row stride of 0 means dense */
    size_t size;
    isonn_layout layout; /* that the caller asked for */
    bool converts, transposes;
    isn_shape shape; /* in the tensor's layout; of unknown rank if the caller gave none */
    isn_shared_memory mapping;
    isn_device_buffer device; /* in place of the raster's data */
} isn_binding;

/* `layout` is the tensor's, if it has rank 4. */
isonn_status isn_binding_open(const isonn_buffer *buffer, const isn_tensor *tensor,
                              isonn_layout layout, bool is_output, isn_binding *binding);
void isn_binding_close(isn_binding *binding);

/* In the following, `shape` is the tensor's static shape. Whether the memory can hold it: */
isonn_status isn_binding_check(const isn_binding *binding, const isn_shape *shape);
/* Whether kernels can use the memory as it is. `shape` may be NULL if it is not known yet. */
bool isn_binding_is_direct(const isn_binding *binding, const isn_shape *shape);
/* Copies to or from the tensor's own dense memory, after the check. Device buffers are left to
 * the execution's link. */
void isn_binding_transfer(const isn_binding *binding, const isn_tensor *tensor,
                          const isn_shape *shape, void *memory, bool is_output);

#endif
