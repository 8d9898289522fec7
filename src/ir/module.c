#include "ir/module.h"

#include "base/error.h"
#include "base/limits.h"

#include <string.h>

enum {
    MAX_PROBLEMS = 1000
};

/* Appends a copy of *item to module->list, whose length is module->count. */
#define APPEND(module, list, count, item)                                                          \
    do {                                                                                           \
        void *grown =                                                                              \
            isn_region_grow(&(module)->region, (module)->list, (module)->count, sizeof(*(item)));  \
        if (!grown)                                                                                \
            return ISONN_ERROR_MEMORY;                                                             \
        (module)->list = grown;                                                                    \
        (module)->list[(module)->count++] = *(item);                                               \
    } while (0)

isn_module *isn_module_create(const isonn_allocator *allocator, isn_evaluator *evaluate,
                              const char *source) {
    isn_module *module = isn_allocate(allocator, sizeof *module);
    if (!module)
        return NULL;
    *module = (isn_module){.allocator = allocator,
                           .evaluate = evaluate,
                           .format = "built",
                           .region = {.allocator = allocator},
                           .init_graph = ISN_NO_GRAPH};
    module->source = isn_region_string(&module->region, source, strlen(source));
    if (module->source)
        return module;
    isn_module_destroy(module);
    return NULL;
}

static isonn_status append_graph(isn_module *module, isn_graph *graph) {
    isn_graph **graphs = graph ? isn_region_grow(&module->region, module->graphs,
                                                 module->graph_count, sizeof(isn_graph *))
                               : NULL;
    if (!graphs) {
        isn_graph_destroy(graph);
        return ISONN_ERROR_MEMORY;
    }
    graphs[module->graph_count++] = graph;
    module->graphs = graphs;
    return ISONN_OK;
}

isn_module *isn_module_clone(const isn_module *module) {
    isn_module *clone = isn_allocate(module->allocator, sizeof *clone);
    if (!clone)
        return NULL;
    *clone = *module;
    clone->region = (isn_region){.allocator = module->allocator};
    clone->is_clone = true;
    clone->graphs = NULL;
    clone->graph_count = 0;
    for (size_t i = 0; i < module->graph_count; i++) {
        if (append_graph(clone, isn_graph_clone(module->graphs[i], clone)) != ISONN_OK) {
            isn_module_destroy(clone);
            return NULL;
        }
    }
    return clone;
}

void isn_module_destroy(isn_module *module) {
    if (!module)
        return;
    for (size_t i = 0; i < module->graph_count; i++)
        isn_graph_destroy(module->graphs[i]);
    for (size_t i = 0; i < module->mapping_count && !module->is_clone; i++)
        isn_unmap(&module->mappings[i]);
    isn_region_clear(&module->region);
    isn_release(module->allocator, module);
}

isonn_status isn_module_add_graph(isn_module *module, isn_graph **graph) {
    ISN_REQUIRE(module->graph_count < ISN_MAX_GRAPHS, ISONN_ERROR_LIMIT,
                "the model is past the limit of %d graphs", ISN_MAX_GRAPHS);
    ISN_TRY(append_graph(module, isn_graph_create(module)));
    *graph = module->graphs[module->graph_count - 1];
    return ISONN_OK;
}

isonn_status isn_module_add_variable(isn_module *module, const isn_tensor *variable,
                                     size_t *index) {
    ISN_TRY(isn_tensor_check(variable));
    ISN_REQUIRE_SUPPORTED(isn_shape_is_static(&variable->shape),
                          "variable \"%s\" has the open shape %s", variable->name,
                          isn_shape_text(&variable->shape).text);
    *index = module->variable_count;
    const isn_tensor unlinked = {.name = variable->name,
                                 .id = *index,
                                 .type = variable->type,
                                 .quant = variable->quant,
                                 .shape = variable->shape,
                                 .data = variable->data};
    APPEND(module, variables, variable_count, &unlinked);
    return ISONN_OK;
}

isonn_status isn_module_add_custom(isn_module *module, const isn_custom *custom, size_t *index) {
    *index = module->custom_count;
    APPEND(module, customs, custom_count, custom);
    return ISONN_OK;
}

isonn_status isn_module_add_signature(isn_module *module, const isn_signature *signature) {
    APPEND(module, signatures, signature_count, signature);
    return ISONN_OK;
}

isonn_status isn_module_add_metadata(isn_module *module, const isn_metadata *metadata) {
    APPEND(module, metadata, metadata_count, metadata);
    return ISONN_OK;
}

static isonn_status append_mapping(isn_module *module, const isn_mapping *mapping) {
    APPEND(module, mappings, mapping_count, mapping);
    return ISONN_OK;
}

isonn_status isn_module_add_mapping(isn_module *module, isn_mapping mapping) {
    const isonn_status status = append_mapping(module, &mapping);
    if (status != ISONN_OK)
        isn_unmap(&mapping);
    return status;
}

isonn_status isn_module_add_file(isn_module *module, const char *path, isn_mapping *mapping) {
    ISN_TRY(module->copies_files ? isn_copy_file(path, mapping) : isn_map_file(path, mapping));
    return isn_module_add_mapping(module, *mapping);
}

isonn_status isn_module_add_problem(isn_module *module, isonn_status status) {
    if (status == ISONN_OK || status == ISONN_ERROR_MEMORY || status == ISONN_ERROR_LIMIT)
        return status;
    if (module->problem_count == MAX_PROBLEMS)
        return ISONN_OK;
    const char *message = isn_error_message();
    const char *copy = isn_region_string(&module->region, message, strlen(message));
    if (!copy)
        return ISONN_ERROR_MEMORY;
    if (module->problem_count == 0)
        module->problem_status = status;
    APPEND(module, problems, problem_count, &copy);
    return ISONN_OK;
}

void isn_module_evict(const isn_module *module, const isn_tensor *constant) {
    for (size_t i = 0; i < module->mapping_count; i++)
        isn_mapping_evict(&module->mappings[i], constant->data, isn_tensor_bytes(constant));
}
