/* The interface of a back-end plug-in: a shared library that claims nodes, compiles runs of them,
 * and computes them on an accelerator. This header stands alone, and a plug-in links nothing of
 * isonn's. It exports one function, isonn_plugin_entry().
 *
 * Within a version, structs only gain fields at their ends; the two that come in arrays never do.
 * isonn makes one call at a time on a plug-in's state, except `run`, `allocate` and `release`. */
#ifndef ISONN_PLUGIN_H
#define ISONN_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ISONN_PLUGIN_VERSION 1

enum isonn_plugin_type {
    ISONN_PLUGIN_FLOAT32 = 1,
    ISONN_PLUGIN_FLOAT16 = 2,
    ISONN_PLUGIN_FLOAT64 = 3,
    ISONN_PLUGIN_BFLOAT16 = 4,
    ISONN_PLUGIN_INT8 = 5,
    ISONN_PLUGIN_UINT8 = 6,
    ISONN_PLUGIN_INT16 = 7,
    ISONN_PLUGIN_UINT16 = 8,
    ISONN_PLUGIN_INT32 = 9,
    ISONN_PLUGIN_UINT32 = 10,
    ISONN_PLUGIN_INT64 = 11,
    ISONN_PLUGIN_UINT64 = 12,
    ISONN_PLUGIN_BOOL = 13,
    ISONN_PLUGIN_INT4 = 14, /* two to a byte, the first in the low half */
    ISONN_PLUGIN_UINT4 = 15,
    ISONN_PLUGIN_COMPLEX64 = 16
};

enum isonn_plugin_rounding {
    ISONN_PLUGIN_ROUND_DOUBLE = 0,       /* a Q31 multiply, then a shift */
    ISONN_PLUGIN_ROUND_NEAREST_EVEN = 1, /* a float32 multiply, ties to even */
    ISONN_PLUGIN_ROUND_SHIFT = 2         /* a power-of-two scale, ties upward */
};

/* Elements lie in C order, and pictures are [batch, height, width, channels]. Shapes are fixed: new
 * input shapes bring new subgraphs. A quantized value q means scale * (q - zero_point). */
typedef struct isonn_plugin_tensor {
    size_t id; /* below its subgraph's tensor_count */
    const char *name;
    int32_t type; /* isonn_plugin_type */
    int32_t rank;
    const int64_t *shape;
    size_t bytes;
    size_t scale_count; /* 0: not quantized; 1: per tensor; more: along scale_axis */
    int32_t scale_axis;
    const float *scales;
    const int32_t *zero_points;
    const void *data; /* a constant's value, at any alignment; otherwise NULL */
    /* `data` stays where and what it is until `close`, so its address may key packed weights that
     * several subgraphs share. False during `claim`. */
    int32_t is_lasting;
} isonn_plugin_tensor;

/* The names and their meanings are those of isonn/builder.h. */
typedef struct isonn_plugin_attribute {
    const char *name;
    size_t count;
    const int32_t *integers; /* one of these two is NULL */
    const float *reals;
    const char *word; /* for an enumeration, the name of its value; otherwise NULL */
} isonn_plugin_attribute;

/* The window of a convolution or a pool, with its padding worked out. The arrays are by depth,
 * height and width; a node with fewer axes has the last ones. */
typedef struct isonn_plugin_window {
    int32_t input[3], output[3], kernel[3], stride[3], dilation[3], pad_before[3], pad_after[3];
    /* Convolutions: the weight of output channel o, tap t and input channel i within the group is
     * element o * output_stride + t * tap_stride + i * input_stride of the filter. For
     * TRANSPOSE_CONV, o is the input's channel and i the output's. */
    int32_t groups;
    size_t output_stride, tap_stride, input_stride;
} isonn_plugin_window;

typedef struct isonn_plugin_node {
    const char *op;   /* such as "CONV" or "ADD" */
    const char *name; /* may be empty */
    int32_t rounding; /* isonn_plugin_rounding */
    size_t input_count, output_count, attribute_count;
    const isonn_plugin_tensor *const *inputs; /* NULL where an optional input is absent */
    const isonn_plugin_tensor *const *outputs;
    const isonn_plugin_attribute *attributes;
    const isonn_plugin_window *window; /* NULL if the operator has none */
    const void *host_node;             /* isonn's own */
} isonn_plugin_node;

/* Claimed nodes, in an order in which they can run. Its inputs are the tensors that it reads and
 * that are neither constant nor its own; its outputs are those of its own that others read. */
typedef struct isonn_plugin_subgraph {
    size_t node_count, input_count, output_count, tensor_count;
    const isonn_plugin_node *const *nodes;
    const isonn_plugin_tensor *const *inputs;
    const isonn_plugin_tensor *const *outputs;
} isonn_plugin_subgraph;

/* A tensor's own memory, aligned to its type: nothing is copied for a plug-in. It is the caller's,
 * if the caller bound some; or else part of an arena, which comes from `allocate` if there is one.
 */
typedef struct isonn_plugin_buffer {
    void *data;
    int32_t descriptor; /* of the DMA-BUF or memfd that `data` maps, borrowed for the run; or -1 */
    uint64_t offset;    /* of `data` in it */
} isonn_plugin_buffer;

/* The factor is multiplier * 2^(exponent - 31), or `factor` when rounding to nearest even. */
typedef struct isonn_plugin_rescale {
    int32_t multiplier, exponent;
    float factor;
} isonn_plugin_rescale;

/* What isonn offers. It stays valid until `close`, and its functions are thread-safe. */
typedef struct isonn_plugin_host {
    size_t struct_size;
    const char *device; /* the user's choice, or NULL */
    int32_t threads;
    int32_t allows_float16;
    /* Copies the reason for the failure that the calling thread is about to return. */
    void (*report)(const char *message);
    /* From one output channel's sum to the output's scale, for an integer CONV, TRANSPOSE_CONV,
     * FULLY_CONNECTED or MATMUL. Exact results need these very numbers. */
    isonn_plugin_rescale (*rescale)(const isonn_plugin_node *node, size_t channel);
    /* Computes a node with isonn's reference kernels: for building tables, and for checking. */
    int (*evaluate)(const isonn_plugin_node *node, const void *const *inputs, void *const *outputs);
} isonn_plugin_host;

typedef enum isonn_plugin_claim {
    ISONN_PLUGIN_DECLINES = 0,
    /* Close to the reference. An integer node goes to such a claim only if the user allows it. */
    ISONN_PLUGIN_APPROXIMATE = 1,
    ISONN_PLUGIN_EXACT = 2 /* the reference's bits */
} isonn_plugin_claim;

/* Functions that return int give 0 for success. Those marked optional may be NULL. */
typedef struct isonn_plugin {
    uint32_t version; /* ISONN_PLUGIN_VERSION; the first field in every version */
    size_t struct_size;
    const char *name; /* of the back end, for options and messages */
    /* Handing over costs time, so isonn keeps its nodes together, and spares it trivial ones. */
    int32_t is_remote;

    /* Optional. One state for each program. */
    int (*open)(const isonn_plugin_host *host, void **state);
    void (*close)(void *state);

    /* The node is valid during the call. */
    isonn_plugin_claim (*claim)(void *state, const isonn_plugin_node *node);
    /* The subgraph and all that it points to are valid until `discard`, which is optional. */
    int (*compile)(void *state, const isonn_plugin_subgraph *subgraph, void **compiled);
    void (*discard)(void *state, void *compiled);

    /* Optional. One instance for each execution that runs the subgraph, for its working memory. */
    int (*open_instance)(void *compiled, void **instance);
    void (*close_instance)(void *compiled, void *instance);

    /* Writes the outputs, and returns once they are complete. It must not change the inputs.
     * Several threads may run one compiled subgraph at once, each with its own instance. */
    int (*run)(void *compiled, void *instance, const isonn_plugin_buffer *inputs,
               const isonn_plugin_buffer *outputs);

    /* Optional, as a pair. Memory that both the processor and the accelerator can reach, from which
     * isonn takes each execution's arena. Tensors of larger shapes than the program was made for
     * may lie elsewhere. `allocate` returns NULL on failure. */
    void *(*allocate)(void *state, size_t size, size_t alignment);
    void (*release)(void *state, void *memory);
} isonn_plugin;

/* Returns a table that lives as long as the library. A plug-in that has several versions picks by
 * `host_version`; isonn refuses a table of another version than its own. */
#if defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const isonn_plugin *
isonn_plugin_entry(uint32_t host_version);

#ifdef __cplusplus
}
#endif

#endif
