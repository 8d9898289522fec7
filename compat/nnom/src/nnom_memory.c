/* Memory, and the fault that making a model met. NNoM's interface makes both global. */
#include "nnom_internal.h"

static size_t taken;
static nnom_status_t fault;
static const char *fault_reason;

nnom_status_t isn_nnom_fail(nnom_status_t status, const char *reason) {
    if (fault == NN_SUCCESS) {
        fault = status;
        fault_reason = reason;
    }
    return status;
}

nnom_status_t isn_nnom_take_fault(const char **reason) {
    const nnom_status_t status = fault;
    if (status != NN_SUCCESS && reason)
        *reason = fault_reason;
    fault = NN_SUCCESS;
    return status;
}

size_t nnom_alignto(size_t value, uint32_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

#ifdef NNOM_USING_STATIC_MEMORY
static char *unused;
static size_t unused_size;

void nnom_set_static_buf(void *buffer, size_t size) {
    const size_t skipped = (0 - (uintptr_t)buffer) % NNOM_ALIGN;
    const bool has_room = buffer && size > skipped;
    unused = has_room ? (char *)buffer + skipped : NULL;
    unused_size = has_room ? (size - skipped) / NNOM_ALIGN * NNOM_ALIGN : 0;
    taken = 0;
}

void *nnom_malloc(size_t size) {
    if (!unused || size > unused_size) {
        isn_nnom_fail(NN_NO_MEMORY, unused ? "the buffer of nnom_set_static_buf() is too small"
                                           : "call nnom_set_static_buf() first");
        return NULL;
    }
    void *memory = unused;
    unused += nnom_alignto(size, NNOM_ALIGN);
    unused_size -= nnom_alignto(size, NNOM_ALIGN);
    return memory;
}

void nnom_free(void *memory) {
    (void)memory;
}
#endif

void *nnom_mem(size_t size) {
    void *memory = nnom_malloc(size ? size : 1);
    if (!memory) {
        isn_nnom_fail(NN_NO_MEMORY, "memory ran out");
        return NULL;
    }
    taken += nnom_alignto(size, NNOM_ALIGN);
    nnom_memset(memory, 0, size);
    return memory;
}

size_t nnom_mem_stat(void) {
    return taken;
}

void isn_nnom_forget_memory(void) {
    taken = 0;
}
