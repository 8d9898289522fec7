/* Which back ends a program has, and which of them gets each node. */
#include "backends/cpu/cpu.h"
#include "backends/opencl/opencl.h"
#include "backends/plugin/plugin.h"
#include "backends/reference/reference.h"
#include "base/checked.h"
#include "runtime/builtin.h"
#include "runtime/program.h"

#include <string.h>
#include <strings.h>

typedef struct known_backend {
    const char *name;
    isn_backend_factory *create;
} known_backend;

static const known_backend known_backends[] = {
    {"cpu", isn_cpu_backend_create},
    {"reference", isn_reference_backend_create},
    {"opencl", isn_opencl_backend_create},
};

/* Takes the back end over, even if this fails. */
static isonn_status add_backend(isonn_program *program, isn_backend *backend) {
    isn_backend **grown = isn_region_grow(&program->region, program->backends,
                                          program->backend_count, sizeof(isn_backend *));
    if (!grown) {
        backend->destroy(backend);
        return ISONN_ERROR_MEMORY;
    }
    grown[program->backend_count++] = backend;
    program->backends = grown;
    return ISONN_OK;
}

/* Finds a back end's place in the program, opening it if need be. */
static isonn_status open_backend(isonn_program *program, const isn_backend_options *options,
                                 const char *name, size_t *index) {
    for (*index = 0; *index < program->backend_count; ++*index)
        if (strcasecmp(program->backends[*index]->name, name) == 0)
            return ISONN_OK;
    for (size_t i = 0; i < ISN_COUNT_OF(known_backends); i++) {
        isn_backend *backend;
        if (strcasecmp(known_backends[i].name, name) != 0)
            continue;
        ISN_TRY(known_backends[i].create(options, &backend));
        return add_backend(program, backend);
    }
    isn_error_set("there is no back end \"%.200s\"", name);
    for (size_t i = 0; i < ISN_COUNT_OF(known_backends); i++)
        isn_error_set("%s%s %s", isn_error_message(), i ? "," : "; this build has",
                      known_backends[i].name);
    return ISONN_ERROR_ARGUMENT;
}

/* Makes a back end the next to be tried, unless it is tried earlier. */
static isonn_status prefer(isonn_program *program, const isn_backend_options *options,
                           const char *name) {
    size_t index;
    ISN_TRY(open_backend(program, options, name, &index));
    if (index < program->preferred_count)
        return ISONN_OK;
    isn_backend *backend = program->backends[index];
    program->backends[index] = program->backends[program->preferred_count];
    program->backends[program->preferred_count++] = backend;
    return ISONN_OK;
}

static bool is_name_taken(const isonn_program *program, const char *name) {
    for (size_t i = 0; i < program->backend_count; i++)
        if (strcasecmp(program->backends[i]->name, name) == 0)
            return true;
    for (size_t i = 0; i < ISN_COUNT_OF(known_backends); i++)
        if (strcasecmp(known_backends[i].name, name) == 0)
            return true;
    return false;
}

/* Plug-ins are offered each node first, in the order given. */
static isonn_status add_plugin(isonn_program *program, const isn_backend_options *options,
                               const char *path) {
    isn_backend *backend;
    ISN_REQUIRE_ARGUMENT(path, "a plug-in's path is NULL");
    ISN_TRY(isn_plugin_backend_create(path, options, &backend));
    const bool is_taken = is_name_taken(program, backend->name);
    ISN_TRY(add_backend(program, backend));
    ISN_REQUIRE_ARGUMENT(!is_taken, "plug-in %s: there is already a back end \"%.200s\"", path,
                         backend->name);
    return prefer(program, options, backend->name);
}

static bool is_named(const isn_node *node, const char *name) {
    const isn_origin *origin = &node->origin;
    return strcasecmp(node->def->name, name) == 0 ||
           (origin->op_name && strcasecmp(origin->op_name, name) == 0) ||
           (origin->name && strcmp(origin->name, name) == 0);
}

static bool names_any_node(const isn_module *module, const char *name) {
    for (size_t i = 0; i < module->graph_count; i++)
        ISN_FOR_EACH_NODE(node, module->graphs[i])
            if (is_named(node, name))
                return true;
    return false;
}

static isonn_status add_pins(isonn_program *program, const isonn_program_options *options,
                             const isn_backend_options *backend_options) {
    program->pins = ISN_REGION_NEW(&program->region, isn_pin, options->pin_count);
    if (!program->pins)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < options->pin_count; i++) {
        const isonn_pin *pin = &options->pins[i];
        ISN_REQUIRE_ARGUMENT(pin->op && pin->backend, "pin %zu lacks an operator or a back end", i);
        ISN_REQUIRE_ARGUMENT(names_any_node(program->model->module, pin->op),
                             "there is no operator or node \"%.200s\" to pin", pin->op);
        size_t index;
        ISN_TRY(open_backend(program, backend_options, pin->backend, &index));
        const char *op = isn_region_string(&program->region, pin->op, strlen(pin->op));
        if (!op)
            return ISONN_ERROR_MEMORY;
        program->pins[program->pin_count++] = (isn_pin){op, program->backends[index]};
    }
    return ISONN_OK;
}

isonn_status isn_program_open_backends(isonn_program *program,
                                       const isonn_program_options *options) {
    const isn_backend_options backend_options = {.allocator = program->allocator,
                                                 .evaluate = isn_reference_evaluate,
                                                 .threads = program->threads,
                                                 .isa = options->isa,
                                                 .device = options->device,
                                                 .device_queue = options->device_queue,
                                                 .allow_float16 =
                                                     options->flags & ISONN_ALLOW_FLOAT16,
                                                 .save_memory = options->flags & ISONN_SAVE_MEMORY,
                                                 .keep_tensors = options->flags & ISONN_OBSERVABLE};
    ISN_TRY(add_backend(program, isn_builtin_backend()));
    for (size_t i = 0; i < options->plugin_count; i++)
        ISN_TRY(add_plugin(program, &backend_options, options->plugins[i]));
    const char *chosen = options->backend ? options->backend : "cpu";
    if (strcasecmp(chosen, "reference") != 0) {
        ISN_TRY(prefer(program, &backend_options, chosen));
        ISN_TRY(prefer(program, &backend_options, "cpu"));
    }
    ISN_TRY(prefer(program, &backend_options, isn_builtin_backend()->name));
    ISN_TRY(prefer(program, &backend_options, "reference"));
    ISN_TRY(add_pins(program, options, &backend_options));
    bool has_device = options->plugin_count > 0;
    for (size_t i = 0; i < program->backend_count; i++)
        has_device |= program->backends[i]->access != NULL;
    ISN_REQUIRE_ARGUMENT(has_device || !(options->device || options->device_queue),
                         "a device is given, but the %s back end has none: choose opencl too",
                         chosen);
    return ISONN_OK;
}

static bool has_floats(const isn_node *node) {
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const isn_tensor *tensor =
            i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        if (tensor && (isn_type_is_float(tensor->type) || tensor->type == ISONN_COMPLEX64))
            return true;
    }
    return false;
}

static bool may_run(const isonn_program *program, const isn_backend *backend,
                    const isn_node *node) {
    const isn_support support = backend->supports(backend, node);
    return support == ISN_SUPPORT_EXACT ||
           (support == ISN_SUPPORT_APPROXIMATE &&
            (program->flags & ISONN_ALLOW_INEXACT || has_floats(node)));
}

isonn_status isn_program_choose_backend(void *program, const isn_node *node, bool prefer_local,
                                        isn_backend **backend) {
    const isonn_program *own = program;
    for (size_t i = 0; i < own->pin_count; i++) {
        if (!is_named(node, own->pins[i].op))
            continue;
        *backend = own->pins[i].backend;
        if (may_run(own, *backend, node))
            return ISONN_OK;
        ISN_REQUIRE_SUPPORTED(may_run(own, isn_builtin_backend(), node),
                              "is pinned to the %s back end, which cannot run it",
                              (*backend)->name);
    }
    for (size_t i = 0; i < own->preferred_count; i++) {
        *backend = own->backends[i];
        if (!(prefer_local && (*backend)->is_remote) && may_run(own, *backend, node))
            return ISONN_OK;
    }
    return ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "no back end can run it");
}
