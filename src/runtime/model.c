#include "runtime/model.h"

#include "backends/reference/reference.h"
#include "base/checked.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_LISTED_PROBLEMS = 20
};

/* Each block starts with its size, so that releasing it can give the bytes back. */
static void *allocate_within_limit(void *user, size_t size, size_t alignment) {
    (void)alignment;
    isonn_model *model = user;
    const size_t bytes = size + ISN_ALIGNMENT;
    size_t used = atomic_load(&model->memory_used);
    do {
        if (bytes > model->memory_limit - used)
            return NULL;
    } while (!atomic_compare_exchange_weak(&model->memory_used, &used, used + bytes));
    unsigned char *block = isn_allocate(model->source, bytes);
    if (!block) {
        atomic_fetch_sub(&model->memory_used, bytes);
        return NULL;
    }
    memcpy(block, &bytes, sizeof bytes);
    return block + ISN_ALIGNMENT;
}

static void release_within_limit(void *user, void *memory) {
    isonn_model *model = user;
    unsigned char *block = (unsigned char *)memory - ISN_ALIGNMENT;
    size_t bytes;
    memcpy(&bytes, block, sizeof bytes);
    isn_release(model->source, block);
    atomic_fetch_sub(&model->memory_used, bytes);
}

static isonn_model *new_model(const isonn_allocator *allocator) {
    isonn_model *model = isn_allocate_zeroed(allocator, 1, sizeof *model);
    if (!model)
        return NULL;
    atomic_init(&model->references, 1);
    if (allocator) {
        model->users = *allocator;
        model->source = &model->users;
    }
    return model;
}

isonn_status isn_model_create(const isonn_model_options *options, const char *name,
                              isonn_model **model) {
    *model = NULL;
    isonn_model_options own;
    ISN_TRY(ISN_READ_STRUCT(options, &own));
    ISN_REQUIRE_ARGUMENT(!own.allocator || (own.allocator->allocate && own.allocator->release),
                         "an allocator needs both `allocate` and `release`");
    isonn_model *created = new_model(own.allocator);
    if (!created)
        return ISONN_ERROR_MEMORY;
    created->limited = (isonn_allocator){allocate_within_limit, release_within_limit, created};
    created->memory_limit = own.memory_limit;
    created->log = own.log;
    created->log_user = own.log_user;
    created->module = isn_module_create(own.memory_limit ? &created->limited : created->source,
                                        isn_reference_evaluate, own.name ? own.name : name);
    if (!created->module) {
        isonn_model_release(created);
        return ISONN_ERROR_MEMORY;
    }
    created->module->copies_files = own.copy_files != 0;
    *model = created;
    return ISONN_OK;
}

isonn_status isn_model_wrap(isn_module *module, isonn_model **model) {
    *model = new_model(module->allocator);
    if (!*model) {
        isn_module_destroy(module);
        return ISONN_ERROR_MEMORY;
    }
    (*model)->module = module;
    return ISONN_OK;
}

isonn_status isn_model_check(const isonn_model *model) {
    const isn_module *module = model->module;
    if (module->problem_count == 0) {
        ISN_REQUIRE_VALID(module->graph_count > 0, "has no graph");
        return ISONN_OK;
    }
    if (module->problem_count == 1)
        return ISN_FAIL(module->problem_status, "%s", module->problems[0]);
    isn_error_set("%zu problems:", module->problem_count);
    const size_t listed = ISN_MIN(module->problem_count, (size_t)MAX_LISTED_PROBLEMS);
    for (size_t i = 0; i < listed; i++)
        isn_error_set("%s\n  %s", isn_error_message(), module->problems[i]);
    if (listed < module->problem_count)
        isn_error_set("%s\n  and %zu more", isn_error_message(), module->problem_count - listed);
    return module->problem_status;
}

isonn_model *isn_model_retain(isonn_model *model) {
    atomic_fetch_add(&model->references, 1);
    return model;
}

void isonn_model_release(isonn_model *model) {
    if (!model || atomic_fetch_sub(&model->references, 1) != 1)
        return;
    isn_module_destroy(model->module);
    const isonn_allocator users = model->users;
    isn_release(model->source ? &users : NULL, model);
}

void isn_model_log(const isonn_model *model, isonn_log_level level, const char *format, ...) {
    if (!model->log)
        return;
    char message[ISN_MESSAGE_CAPACITY];
    const int length = snprintf(message, sizeof message, "%.1000s: ", model->module->source);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    model->log(model->log_user, level, message);
}

isonn_status isn_model_report(const isonn_model *model, isonn_status status) {
    if (status == ISONN_OK)
        return status;
    if (status == ISONN_ERROR_MEMORY && model->memory_limit)
        isn_error_set("%s (the limit is %zu bytes)", isn_error_message(), model->memory_limit);
    isn_model_log(model, ISONN_LOG_ERROR, "%s", isn_error_message());
    return ISN_FAIL_AT(status, "%s", model->module->source);
}
