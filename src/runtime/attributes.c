#include "runtime/attributes.h"

#include "runtime/api.h"

#include <math.h>
#include <strings.h>

static isonn_status find_field(const isn_op_def *def, const char *name,
                               const isn_attr_field **field) {
    ISN_REQUIRE_ARGUMENT(name, "an attribute has no name");
    ISN_REQUIRE_ARGUMENT(def->attrs, "has no attributes, but \"%.200s\" is given", name);
    for (*field = def->attrs->fields; (*field)->name; ++*field)
        if (strcasecmp((*field)->name, name) == 0)
            return ISONN_OK;
    isn_error_set("has no attribute \"%.200s\"; it has", name);
    for (const isn_attr_field *known = def->attrs->fields; known->name; known++)
        isn_error_set("%s%s %s", isn_error_message(), known == def->attrs->fields ? "" : ",",
                      known->name);
    return ISONN_ERROR_ARGUMENT;
}

static isonn_status set_choice(const isn_attr_field *field, const char *choice, int32_t *values) {
    ISN_REQUIRE_ARGUMENT(field->choices, "%s takes numbers, not \"%.200s\"", field->name, choice);
    for (int32_t value = 0; field->choices[value]; value++) {
        if (strcasecmp(field->choices[value], choice) != 0)
            continue;
        for (size_t i = 0; i < field->count; i++)
            values[i] = value;
        return ISONN_OK;
    }
    isn_error_set("%s cannot be \"%.200s\"; it can be", field->name, choice);
    for (size_t i = 0; field->choices[i]; i++)
        isn_error_set("%s%s %s", isn_error_message(), i ? "," : "", field->choices[i]);
    return ISONN_ERROR_ARGUMENT;
}

static isonn_status set_integers(const isn_attr_field *field, const isonn_attribute *attribute,
                                 int32_t *values) {
    const bool repeats = attribute->count == 1 && field->kind != ISN_ATTR_LIST;
    for (size_t i = 0; i < (repeats ? field->count : attribute->count); i++) {
        const double value = attribute->values[repeats ? 0 : i];
        ISN_REQUIRE_ARGUMENT(value == floor(value) && value >= INT32_MIN && value <= INT32_MAX,
                             "%s takes 32-bit whole numbers, not %g", field->name, value);
        values[i] = (int32_t)value;
    }
    return ISONN_OK;
}

isonn_status isn_set_attribute(const isn_op_def *def, void *attrs,
                               const isonn_attribute *attribute) {
    const isn_attr_field *field;
    ISN_TRY(find_field(def, attribute->name, &field));
    void *values = (char *)attrs + field->offset;
    if (attribute->choice)
        return set_choice(field, attribute->choice, values);
    /* The numbers behind the names are the library's own business. */
    if (field->choices)
        return set_choice(field, "a number", values);
    ISN_REQUIRE_ARGUMENT(attribute->count >= 1 && attribute->count <= field->count &&
                             attribute->count <= ISONN_MAX_RANK,
                         "%s is given %zu values, and takes 1 to %zu", field->name,
                         attribute->count, field->count);
    if (field->kind == ISN_ATTR_LIST)
        ((int32_t *)values)[-1] = (int32_t)attribute->count;
    if (field->kind != ISN_ATTR_FLOAT)
        return set_integers(field, attribute, values);
    for (size_t i = 0; i < attribute->count; i++)
        isn_store_real(ISONN_FLOAT32, values, i, attribute->values[i]);
    return ISONN_OK;
}
