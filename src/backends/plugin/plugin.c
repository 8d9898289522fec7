/* A partition becomes one step, whose slots are its instance and then its boundary. */
#include "backends/plugin/plugin.h"

#include "backends/plugin/describe.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/file.h"
#include "base/library.h"
#include "ir/ops/weighted.h"

#include <stdio.h>
#include <string.h>

#define NO_REASON "it gave no reason"

typedef struct plugin_backend {
    isn_backend base;
    isn_region region;
    isn_library *library;
    isonn_plugin table; /* a copy, in which fields that the plug-in lacks are zero */
    isonn_plugin_host host;
    isonn_allocator arena_allocator;
    void *state;
    bool is_open;
    const isonn_plugin_tensor **seen;
    size_t seen_capacity;
} plugin_backend;

typedef struct compiled_step {
    const plugin_backend *backend;
    const isonn_plugin_subgraph *subgraph;
    void *handle;
} compiled_step;

typedef struct instance {
    void *handle;
    const isn_link *link;
    isonn_plugin_buffer buffers[];
} instance;

static void report(const char *message) {
    isn_error_set("%s", message ? message : NO_REASON);
}

static isonn_plugin_rescale rescale(const isonn_plugin_node *node, size_t channel) {
    const isn_rescale own = isn_weighted_rescale(node->host_node, channel);
    return (isonn_plugin_rescale){own.multiplier, own.exponent, own.factor};
}

static int evaluate(const isonn_plugin_node *node, const void *const *inputs,
                    void *const *outputs) {
    const isn_node *own = node->host_node;
    return (int)own->graph->module->evaluate(own, inputs, outputs);
}

/* report(NULL) goes before each call, so that an older message is not taken for its reason. */
static isonn_status check(const plugin_backend *backend, int result, const char *doing) {
    return result == 0 ? ISONN_OK
                       : ISN_FAIL_AT(ISONN_ERROR_DEVICE, "plug-in \"%.200s\" could not %s",
                                     backend->table.name, doing);
}

static isn_support supports(const isn_backend *base, const isn_node *node) {
    const plugin_backend *backend = (const plugin_backend *)base;
    /* These need the runtime's own state. */
    if (node->def->flags & ISN_OP_HAS_EFFECTS || node->op >= ISN_OP_IF)
        return ISN_SUPPORT_NONE;
    isn_region region = {.allocator = backend->region.allocator};
    const isonn_plugin_node *described = isn_describe_node(&region, node);
    const isonn_plugin_claim claim =
        described ? backend->table.claim(backend->state, described) : ISONN_PLUGIN_DECLINES;
    isn_region_clear(&region);
    return claim == ISONN_PLUGIN_EXACT         ? ISN_SUPPORT_EXACT
           : claim == ISONN_PLUGIN_APPROXIMATE ? ISN_SUPPORT_APPROXIMATE
                                               : ISN_SUPPORT_NONE;
}

static isonn_status open_instance(void *context, isn_link *link, void **opened) {
    const compiled_step *step = context;
    const plugin_backend *backend = step->backend;
    const size_t count = step->subgraph->input_count + step->subgraph->output_count;
    instance *own = isn_allocate_zeroed(backend->region.allocator, 1,
                                        sizeof *own + count * sizeof *own->buffers);
    if (!own)
        return ISONN_ERROR_MEMORY;
    own->link = link;
    report(NULL);
    const int result =
        backend->table.open_instance ? backend->table.open_instance(step->handle, &own->handle) : 0;
    if (result == 0)
        *opened = own;
    else
        isn_release(backend->region.allocator, own);
    return check(backend, result, "prepare an execution");
}

static void close_instance(void *context, void *opened) {
    const compiled_step *step = context;
    if (step->backend->table.close_instance)
        step->backend->table.close_instance(step->handle, ((instance *)opened)->handle);
    isn_release(step->backend->region.allocator, opened);
}

static void discard(void *context) {
    const compiled_step *step = context;
    if (step->backend->table.discard)
        step->backend->table.discard(step->backend->state, step->handle);
}

static isonn_plugin_buffer buffer_at(const isn_link *link, void *data) {
    for (size_t i = 0; i < link->port_count; i++) {
        const isn_shared_memory *mapping = link->ports[i].mapping;
        const size_t offset = (uintptr_t)data - (uintptr_t)mapping->data;
        if (mapping->data && offset < mapping->size)
            return (isonn_plugin_buffer){data, mapping->descriptor, mapping->offset + offset};
    }
    return (isonn_plugin_buffer){data, -1, 0};
}

static int run(const void *params, const isn_call *call) {
    const compiled_step *step = params;
    instance *own = call->buffers[0];
    const size_t inputs = step->subgraph->input_count;
    for (size_t i = 0; i < inputs + step->subgraph->output_count; i++)
        own->buffers[i] = buffer_at(own->link, call->buffers[1 + i]);
    report(NULL);
    const int result =
        step->backend->table.run(step->handle, own->handle, own->buffers, own->buffers + inputs);
    return (int)check(step->backend, result, "run");
}

static const isn_described_subgraph *describe(plugin_backend *backend,
                                              const isn_partition *partition, isn_region *region) {
    const size_t count = partition->graph->tensor_count;
    if (count > backend->seen_capacity) {
        isn_release(backend->region.allocator, backend->seen);
        backend->seen =
            isn_allocate_zeroed(backend->region.allocator, count, sizeof *backend->seen);
        backend->seen_capacity = backend->seen ? count : 0;
    }
    return backend->seen ? isn_describe_partition(region, partition, backend->seen) : NULL;
}

static isonn_status lower(isn_backend *base, const isn_partition *partition,
                          isn_schedule *schedule) {
    static const isn_instance_type instance_type = {open_instance, close_instance, discard};
    plugin_backend *backend = (plugin_backend *)base;
    isn_region *region = isn_schedule_region(schedule);
    const isn_described_subgraph *described = describe(backend, partition, region);
    if (!described)
        return ISONN_ERROR_MEMORY;
    const size_t inputs = described->subgraph.input_count;
    const size_t count = inputs + described->subgraph.output_count;
    compiled_step *step = ISN_REGION_NEW(region, compiled_step, 1);
    isn_slot *slots = ISN_REGION_NEW(region, isn_slot, 1 + count);
    if (!step || !slots)
        return ISONN_ERROR_MEMORY;
    *step = (compiled_step){backend, &described->subgraph};
    report(NULL);
    const isonn_status status = check(
        backend, backend->table.compile(backend->state, step->subgraph, &step->handle), "compile");
    if (status != ISONN_OK)
        return isn_fail_at_node(status, partition->nodes[0]);
    slots[0] = (isn_slot){isn_schedule_instance(schedule, &instance_type, step), ISN_READ};
    for (size_t i = 0; i < count; i++)
        slots[1 + i] = (isn_slot){isn_schedule_tensor(schedule, described->boundary[i]),
                                  i < inputs ? ISN_READ : ISN_WRITE};
    return isn_schedule_add_step(schedule, &(isn_step){.name = base->name,
                                                       .node = partition->nodes[0],
                                                       .fused_nodes = partition->node_count - 1,
                                                       .nodes = partition->nodes,
                                                       .kernel = run,
                                                       .params = step,
                                                       .slots = slots,
                                                       .slot_count = 1 + count,
                                                       .rows = 1});
}

static void destroy(isn_backend *base) {
    plugin_backend *backend = (plugin_backend *)base;
    if (backend->is_open && backend->table.close)
        backend->table.close(backend->state);
    isn_library_close(backend->library);
    isn_release(backend->region.allocator, backend->seen);
    isn_region_clear(&backend->region);
    isn_release(backend->region.allocator, backend);
}

static isonn_status load_table(plugin_backend *backend, const char *path) {
    struct {
        const isonn_plugin *(*function)(uint32_t host_version);
    } entry;
    /* A bare name is a file here, not something for the system's loader to search for. */
    char file[ISN_PATH_CAPACITY];
    ISN_REQUIRE(snprintf(file, sizeof file, "%s%s", strchr(path, '/') ? "" : "./", path) <
                    ISN_PATH_CAPACITY,
                ISONN_ERROR_ARGUMENT, "the path is too long");
    ISN_TRY(isn_library_open(file, &(isn_symbol){"isonn_plugin_entry", 0}, 1, &entry,
                             ISONN_ERROR_DEVICE, &backend->library));
    const isonn_plugin *table = entry.function(ISONN_PLUGIN_VERSION);
    ISN_REQUIRE(table, ISONN_ERROR_DEVICE, "does not offer version %d of the plug-in interface",
                ISONN_PLUGIN_VERSION);
    ISN_REQUIRE(table->version == ISONN_PLUGIN_VERSION, ISONN_ERROR_DEVICE,
                "was built for version %u of the plug-in interface, and this isonn has version %d",
                (unsigned)table->version, ISONN_PLUGIN_VERSION);
    isonn_plugin *own = memcpy(&backend->table, table, ISN_MIN(table->struct_size, sizeof *table));
    ISN_REQUIRE(own->name && own->name[0] && own->claim && own->compile && own->run &&
                    !own->allocate == !own->release,
                ISONN_ERROR_DEVICE, "its table lacks a name or a required function");
    return ISONN_OK;
}

static isonn_status open_plugin(plugin_backend *backend, const char *path,
                                const isn_backend_options *options) {
    ISN_TRY(load_table(backend, path));
    const isonn_plugin *table = &backend->table;
    backend->host = (isonn_plugin_host){sizeof backend->host,
                                        NULL,
                                        options->threads,
                                        options->allow_float16,
                                        report,
                                        rescale,
                                        evaluate};
    if (options->device) {
        backend->host.device =
            isn_region_string(&backend->region, options->device, strlen(options->device));
        if (!backend->host.device)
            return ISONN_ERROR_MEMORY;
    }
    report(NULL);
    ISN_TRY(check(backend, table->open ? table->open(&backend->host, &backend->state) : 0, "open"));
    backend->is_open = true;
    backend->arena_allocator = (isonn_allocator){table->allocate, table->release, backend->state};
    backend->base =
        (isn_backend){.name = table->name,
                      .is_remote = table->is_remote,
                      .arena_allocator = table->allocate ? &backend->arena_allocator : NULL,
                      .supports = supports,
                      .lower = lower,
                      .destroy = destroy};
    return ISONN_OK;
}

isonn_status isn_plugin_backend_create(const char *path, const isn_backend_options *options,
                                       isn_backend **created) {
    plugin_backend *backend = isn_allocate_zeroed(options->allocator, 1, sizeof *backend);
    if (!backend)
        return ISONN_ERROR_MEMORY;
    backend->region.allocator = options->allocator;
    const isonn_status status = open_plugin(backend, path, options);
    if (status != ISONN_OK) {
        destroy(&backend->base);
        return ISN_FAIL_AT(status, "plug-in %s", path);
    }
    *created = &backend->base;
    return ISONN_OK;
}
