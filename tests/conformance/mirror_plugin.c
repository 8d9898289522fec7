/* A plug-in that claims every node and hands it back to the host's reference, so that any
 * difference is the interface's fault. Its device names a way to misbehave, or something to insist
 * on. */
#include "isonn/plugin.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_OPERANDS 32

typedef struct mirror {
    const isonn_plugin_host *host;
    char *arena; /* the latest */
    size_t arena_size;
} mirror;

typedef struct compiled {
    const mirror *state;
    const isonn_plugin_subgraph *subgraph;
} compiled;

static bool is_asked(const isonn_plugin_host *host, const char *behaviour) {
    return host->device && strcmp(host->device, behaviour) == 0;
}

static int fail_if(const isonn_plugin_host *host, bool condition, const char *message) {
    if (condition)
        host->report(message);
    return condition;
}

static int open_mirror(const isonn_plugin_host *host, void **state) {
    if (fail_if(host, is_asked(host, "fails-to-open"), "the mirror is broken"))
        return 1;
    mirror *own = *state = malloc(sizeof *own);
    if (own)
        *own = (mirror){host};
    return !own;
}

static isonn_plugin_claim claim(void *state, const isonn_plugin_node *node) {
    if (node->input_count > MOST_OPERANDS || node->output_count > MOST_OPERANDS)
        return ISONN_PLUGIN_DECLINES;
    return is_asked(((mirror *)state)->host, "approximates") ? ISONN_PLUGIN_APPROXIMATE
                                                             : ISONN_PLUGIN_EXACT;
}

static int compile(void *state, const isonn_plugin_subgraph *subgraph, void **handle) {
    const mirror *own = state;
    if (fail_if(own->host, is_asked(own->host, "fails-to-compile"), "too many layers"))
        return 1;
    compiled *result = *handle = malloc(sizeof *result);
    if (result)
        *result = (compiled){own, subgraph};
    return !result;
}

static void release(void *state, void *memory) {
    (void)state;
    free(memory);
}

static void *allocate(void *state, size_t size, size_t alignment) {
    mirror *own = state;
    own->arena_size = (size + alignment - 1) / alignment * alignment;
    return own->arena = aligned_alloc(alignment, own->arena_size);
}

/* An instance holds a copy of every tensor, by id. */
static void close_instance(void *handle, void *instance) {
    for (size_t id = 0; id < ((compiled *)handle)->subgraph->tensor_count; id++)
        free(((void **)instance)[id]);
    free(instance);
}

static bool make_copies(void **copies, const isonn_plugin_tensor *const *tensors, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const isonn_plugin_tensor *tensor = tensors[i];
        if (!tensor || copies[tensor->id])
            continue;
        copies[tensor->id] = malloc(tensor->bytes + 1);
        if (!copies[tensor->id])
            return false;
        if (tensor->data)
            memcpy(copies[tensor->id], tensor->data, tensor->bytes);
    }
    return true;
}

static int open_instance(void *handle, void **instance) {
    const isonn_plugin_subgraph *subgraph = ((compiled *)handle)->subgraph;
    void **copies = *instance = calloc(subgraph->tensor_count, sizeof *copies);
    for (size_t i = 0; copies && i < subgraph->node_count; i++) {
        const isonn_plugin_node *node = subgraph->nodes[i];
        if (!make_copies(copies, node->inputs, node->input_count) ||
            !make_copies(copies, node->outputs, node->output_count)) {
            close_instance(handle, copies);
            return 1;
        }
    }
    return !copies;
}

static int read_input(const mirror *state, const isonn_plugin_buffer *buffer, size_t bytes,
                      void *copy) {
    const isonn_plugin_host *host = state->host;
    if (is_asked(host, "reads-descriptors"))
        return fail_if(
            host, pread(buffer->descriptor, copy, bytes, (off_t)buffer->offset) != (ssize_t)bytes,
            "an input has no descriptor");
    if (bytes > 0)
        memcpy(copy, buffer->data, bytes);
    const bool is_outside = (uintptr_t)buffer->data - (uintptr_t)state->arena >= state->arena_size;
    return fail_if(host, is_asked(host, "needs-own-memory") && is_outside,
                   "an input is out of reach");
}

static int run(void *handle, void *instance, const isonn_plugin_buffer *inputs,
               const isonn_plugin_buffer *outputs) {
    const compiled *own = handle;
    const isonn_plugin_subgraph *subgraph = own->subgraph;
    void **copies = instance;
    int result = is_asked(own->state->host, "fails-to-run");
    for (size_t i = 0; result == 0 && i < subgraph->input_count; i++)
        result = read_input(own->state, &inputs[i], subgraph->inputs[i]->bytes,
                            copies[subgraph->inputs[i]->id]);
    for (size_t i = 0; result == 0 && i < subgraph->node_count; i++) {
        const isonn_plugin_node *node = subgraph->nodes[i];
        const void *from[MOST_OPERANDS];
        void *to[MOST_OPERANDS];
        for (size_t j = 0; j < node->input_count; j++)
            from[j] = node->inputs[j] ? copies[node->inputs[j]->id] : NULL;
        for (size_t j = 0; j < node->output_count; j++)
            to[j] = copies[node->outputs[j]->id];
        result = own->state->host->evaluate(node, from, to);
    }
    for (size_t i = 0; result == 0 && i < subgraph->output_count; i++)
        if (subgraph->outputs[i]->bytes > 0)
            memcpy(outputs[i].data, copies[subgraph->outputs[i]->id], subgraph->outputs[i]->bytes);
    return result;
}

/* $MIRROR_VERSION is the version to pretend to have. */
const isonn_plugin *isonn_plugin_entry(uint32_t host_version) {
    static isonn_plugin plugin = {.struct_size = sizeof plugin,
                                  .name = "mirror",
                                  .is_remote = true,
                                  .open = open_mirror,
                                  .close = free,
                                  .claim = claim,
                                  .compile = compile,
                                  .discard = release,
                                  .open_instance = open_instance,
                                  .close_instance = close_instance,
                                  .run = run,
                                  .allocate = allocate,
                                  .release = release};
    const char *version = getenv("MIRROR_VERSION");
    plugin.version = version ? (uint32_t)strtoul(version, NULL, 10) : host_version;
    return &plugin;
}
