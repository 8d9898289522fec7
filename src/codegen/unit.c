#include "codegen/unit.h"

#include "base/hash.h"
#include "ir/ops/clamp.h"

#include <stdio.h>
#include <string.h>

#define FIELD_BYTES 4
/* Equal arrays and parameters lie close together, and looking no further keeps this linear. */
#define MOST_SEARCHED 1024

#define APPEND(unit, list, count, ...)                                                             \
    do {                                                                                           \
        void *grown = (unit)->status ? NULL                                                        \
                                     : isn_region_grow(&(unit)->region, (void *)(unit)->list,      \
                                                       (unit)->count, sizeof *(unit)->list);       \
        if (grown) {                                                                               \
            (unit)->list = grown;                                                                  \
            (unit)->list[(unit)->count++] = __VA_ARGS__;                                           \
        } else if (!(unit)->status) {                                                              \
            (unit)->status = ISONN_ERROR_MEMORY;                                                   \
        }                                                                                          \
    } while (0)

void isn_unit_clear(isn_unit *unit) {
    for (size_t i = 0; i < unit->layer_count; i++)
        isn_text_clear(&unit->layers[i].fields);
    isn_region_clear(&unit->region);
}

void *isn_unit_memory(isn_unit *unit, size_t count, size_t size) {
    void *memory = unit->status ? NULL : isn_region_array(&unit->region, count, size);
    if (!memory && !unit->status)
        unit->status = ISONN_ERROR_MEMORY;
    return memory;
}

void isn_unit_needs(isn_unit *unit, const char *source) {
    for (size_t i = 0; i < unit->source_count; i++)
        if (strcmp(unit->sources[i], source) == 0)
            return;
    char *copy = isn_unit_memory(unit, strlen(source) + 1, 1);
    if (copy)
        APPEND(unit, sources, source_count, memcpy(copy, source, strlen(source) + 1));
}

isn_place isn_new_buffer(isn_unit *unit, size_t bytes) {
    APPEND(unit, buffers, buffer_count, (isn_row_buffer){bytes});
    return (isn_place){ISN_IN_ARENA, unit->buffer_count - 1};
}

isn_place isn_new_constant(isn_unit *unit, const char *role, isonn_type type, const void *data,
                           size_t count) {
    if (unit->status)
        return (isn_place){ISN_NOWHERE};
    const size_t bytes = count * isn_type_size(type);
    const isn_array array = {role,  unit->node ? unit->layer_count - 1 : SIZE_MAX, type, data,
                             count, isn_hash(ISN_HASH_START, data, bytes)};
    for (size_t i = unit->array_count; i-- > 0 && i + MOST_SEARCHED >= unit->array_count;) {
        const isn_array *known = &unit->arrays[i];
        if (known->hash == array.hash && known->type == type && known->count == count &&
            (bytes == 0 || memcmp(known->data, data, bytes) == 0))
            return (isn_place){ISN_IN_CONSTANT, i};
    }
    APPEND(unit, arrays, array_count, array);
    if (array.layer < unit->layer_count)
        unit->layers[array.layer].flash_bytes += bytes;
    return (isn_place){ISN_IN_CONSTANT, unit->array_count - 1};
}

isn_token isn_array_name(const isn_unit *unit, size_t array) {
    const char *role = unit->arrays[array].role, *dot = strrchr(role, '.');
    isn_token token;
    snprintf(token.text, sizeof token.text, "%s_%s%zu", unit->name, dot ? dot + 1 : role, array);
    return token;
}

isn_place isn_place_of(isn_unit *unit, const isn_tensor *tensor) {
    isn_place *place = &unit->places[tensor->id];
    if (place->space == ISN_NOWHERE)
        *place = tensor->data ? isn_new_constant(unit, "constant", tensor->type, tensor->data,
                                                 isn_tensor_elements(tensor))
                              : isn_new_buffer(unit, isn_tensor_bytes(tensor));
    return *place;
}

void isn_begin_layer(isn_unit *unit, const char *source, const char *kernel,
                     const char *params_type) {
    isn_token path;
    snprintf(path.text, sizeof path.text, "kernels/micro/%s.h", source);
    isn_unit_needs(unit, path.text);
    APPEND(unit, layers, layer_count,
           (isn_layer){unit->node, kernel, params_type, {unit->region.allocator}});
}

void isn_add_step(isn_unit *unit, isn_micro_step step) {
    if (unit->step_count == ISN_MICRO_MAX_STEPS && !unit->status)
        unit->status =
            ISN_FAIL(ISONN_ERROR_LIMIT, "the model needs more than %d steps", ISN_MICRO_MAX_STEPS);
    step.layer = unit->layer_count - 1;
    step.task.rows = ISN_MAX(step.task.rows, 1);
    step.row_size = ISN_MAX(step.row_size, 1);
    for (size_t i = 0; i < ISN_ROW_OPERANDS && step.places[i].space != ISN_NOWHERE; i++) {
        const isn_place place = step.places[i];
        step.task.operands[i].buffer =
            place.space == ISN_IN_ARENA ? place.index : ISN_OUTSIDE_ARENA;
        step.task.operands[i].offset = place.offset;
        step.task.operand_count = i + 1;
    }
    APPEND(unit, steps, step_count, step);
}

static bool have_equal_parameters(const isn_layer *a, const isn_layer *b) {
    return a->params_type && b->params_type && a->fields.size == b->fields.size &&
           strcmp(a->params_type, b->params_type) == 0 &&
           strcmp(a->fields.data, b->fields.data) == 0;
}

void isn_share_parameters(isn_unit *unit) {
    for (size_t i = 0; !unit->status && i < unit->layer_count; i++) {
        isn_layer *layer = &unit->layers[i];
        layer->params_owner = i;
        for (size_t j = i; j-- > 0 && j + MOST_SEARCHED >= i && layer->params_owner == i;)
            if (have_equal_parameters(layer, &unit->layers[j]))
                layer->params_owner = unit->layers[j].params_owner;
        layer->flash_bytes -= layer->params_owner == i ? 0 : layer->field_bytes;
    }
}

static void print_field(isn_unit *unit, size_t bytes, const char *before, const char *after,
                        const char *format, va_list arguments) {
    if (unit->status)
        return;
    isn_layer *layer = &unit->layers[unit->layer_count - 1];
    isn_text_print(&layer->fields, "%s", before);
    isn_text_print_list(&layer->fields, format, arguments);
    isn_text_print(&layer->fields, "%s", after);
    layer->flash_bytes += bytes;
    layer->field_bytes += bytes;
    if (layer->fields.has_failed)
        unit->status = ISONN_ERROR_MEMORY;
}

static void ISN_PRINTF(2) print_plain(isn_unit *unit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_field(unit, 0, "", "", format, arguments);
    va_end(arguments);
}

void isn_set_text(isn_unit *unit, const char *name, const char *format, ...) {
    size_t values = 1;
    for (const char *comma = format; (comma = strchr(comma, ',')); comma++)
        values++;
    print_plain(unit, "    .%s", name);
    va_list arguments;
    va_start(arguments, format);
    print_field(unit, values * FIELD_BYTES, " = ", ",\n", format, arguments);
    va_end(arguments);
}

void isn_set(isn_unit *unit, const char *name, int64_t value) {
    isn_set_text(unit, name, "%s", isn_integer_token(value).text);
}

void isn_set_real(isn_unit *unit, const char *name, float value) {
    isn_set_text(unit, name, "%s", isn_float_token(value).text);
}

void isn_set_array(isn_unit *unit, const char *name, isonn_type type, const void *data,
                   size_t count) {
    char *role = isn_unit_memory(unit, strlen(name) + 1, 1);
    if (!role)
        return;
    memcpy(role, name, strlen(name) + 1);
    const isn_place place = isn_new_constant(unit, role, type, data, count);
    if (!unit->status)
        isn_set_text(unit, name, "%s", isn_array_name(unit, place.index).text);
}

void isn_begin_items(isn_unit *unit, const char *name, const char *type) {
    print_plain(unit, "    .%s = (const %s[]){\n", name, type);
}

void isn_add_item(isn_unit *unit, size_t bytes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_field(unit, bytes, "        {", "},\n", format, arguments);
    va_end(arguments);
}

void isn_end_items(isn_unit *unit) {
    print_plain(unit, "    },\n");
}
