/* Memory objects: a mapped descriptor, or a block made for some inputs and outputs. */
#ifndef ISONN_COMPAT_NNAPI_MEMORY_H
#define ISONN_COMPAT_NNAPI_MEMORY_H

#include "operand.h"

/* An input or an output of a compilation. */
typedef struct isnn_role {
    const ANeuralNetworksCompilation *compilation;
    bool is_output;
    uint32_t index;
} isnn_role;

struct ANeuralNetworksMemoryDesc {
    isnn_role *roles;
    size_t role_count;
    isnn_type type; /* that all the roles have */
    bool is_finished;
};

struct ANeuralNetworksMemory {
    unsigned char *data;
    size_t size;
    size_t lead; /* mapped bytes before `data` */
    int protection;
    ANeuralNetworksMemoryDesc desc; /* has no roles if the memory is mapped */
    bool has_value;
};

/* Finds a part of mapped memory. */
int isnn_memory_region(const ANeuralNetworksMemory *memory, bool to_write, size_t offset,
                       size_t length, void **data);
bool isnn_has_role(const ANeuralNetworksMemoryDesc *desc, isnn_role role);

#endif
