#include "formats/onnx/call.h"

#include "formats/onnx/tensor.h"

#include <string.h>
#include <strings.h>

void isn_onnx_refuse(isn_onnx_call *call, isonn_status status) {
    if (call->graph->status != ISONN_OK && !call->is_reported)
        return;
    const isonn_status fatal = isn_onnx_report(call->scope->importer, status, NULL, (isn_bytes){0});
    call->graph->status = fatal != ISONN_OK ? fatal : status;
    call->is_reported = fatal == ISONN_OK;
}

isonn_status isn_onnx_rank(isn_onnx_call *call, const isn_tensor *tensor, const char *role,
                           int *rank) {
    *rank = tensor->shape.rank;
    ISN_ONNX_SUPPORTED(call, *rank != ISONN_UNKNOWN,
                       "the rank of %s must be known when the model loads", role);
    return ISONN_OK;
}

isonn_status isn_onnx_constant_integer(isn_onnx_call *call, const isn_tensor *tensor,
                                       const char *role, int64_t *value) {
    size_t count;
    ISN_TRY(call->graph->status);
    ISN_TRY(isn_tensor_integers(tensor, role, value, 1, &count));
    ISN_REQUIRE_VALID(count == 1, "%s is empty", role);
    return ISONN_OK;
}

isonn_status isn_onnx_axis(isn_onnx_call *call, int64_t axis, int *resolved) {
    int rank;
    ISN_TRY(isn_onnx_rank(call, call->inputs[0], "the input", &rank));
    return isn_resolve_axis(axis, rank, resolved);
}

static const isn_onnx_attribute empty_attribute;

const isn_onnx_attribute *isn_onnx_attribute_of(isn_onnx_call *call, const char *name,
                                                isn_onnx_kind kind) {
    for (size_t i = 0; i < call->node.attribute_count; i++) {
        isn_onnx_attribute *attribute = &call->node.attributes[i];
        if (!isn_bytes_are(attribute->name, name))
            continue;
        attribute->was_read = true;
        if (attribute->kind == kind)
            return attribute;
        ISN_ONNX_REFUSE(call, ISONN_ERROR_MODEL, "attribute \"%s\" has the wrong type", name);
        break;
    }
    return NULL;
}

const isn_onnx_attribute *isn_onnx_required(isn_onnx_call *call, const char *name,
                                            isn_onnx_kind kind) {
    const isn_onnx_attribute *attribute = isn_onnx_attribute_of(call, name, kind);
    if (!attribute)
        ISN_ONNX_REFUSE(call, ISONN_ERROR_MODEL, "attribute \"%s\" is missing", name);
    return attribute ? attribute : &empty_attribute;
}

const isn_onnx_attribute *isn_onnx_list_of(isn_onnx_call *call, const char *name,
                                           isn_onnx_kind kind) {
    const isn_onnx_attribute *attribute = isn_onnx_attribute_of(call, name, kind);
    return attribute ? attribute : &empty_attribute;
}

static int32_t integer_within(isn_onnx_call *call, const char *name, int32_t min, int32_t max,
                              int32_t fallback) {
    const isn_onnx_attribute *attribute = isn_onnx_attribute_of(call, name, ISN_ONNX_INT);
    if (!attribute)
        return fallback;
    if (attribute->integer >= min && attribute->integer <= max)
        return (int32_t)attribute->integer;
    ISN_ONNX_REFUSE(call, ISONN_ERROR_UNSUPPORTED,
                    "attribute \"%s\" = %" PRId64 " is not supported", name, attribute->integer);
    return fallback;
}

int32_t isn_onnx_int(isn_onnx_call *call, const char *name, int32_t fallback) {
    return integer_within(call, name, -INT32_MAX, INT32_MAX, fallback);
}

int32_t isn_onnx_positive(isn_onnx_call *call, const char *name) {
    isn_onnx_required(call, name, ISN_ONNX_INT);
    return integer_within(call, name, 1, INT32_MAX, 1);
}

bool isn_onnx_flag(isn_onnx_call *call, const char *name, bool fallback) {
    return integer_within(call, name, 0, 1, fallback);
}

void isn_onnx_only(isn_onnx_call *call, const char *name, int32_t only) {
    integer_within(call, name, only, only, only);
}

float isn_onnx_float(isn_onnx_call *call, const char *name, float fallback) {
    const isn_onnx_attribute *attribute = isn_onnx_attribute_of(call, name, ISN_ONNX_FLOAT);
    return attribute ? attribute->real : fallback;
}

isonn_type isn_onnx_type(isn_onnx_call *call, const char *name, isonn_type fallback) {
    const int32_t data_type = isn_onnx_int(call, name, 0);
    if (data_type == 0 || (call->graph->status != ISONN_OK && !call->is_reported))
        return fallback;
    isonn_type type;
    const isonn_status status = isn_onnx_element_type(data_type, &type);
    if (status == ISONN_OK)
        return type;
    isn_onnx_refuse(call, ISN_FAIL_AT(status, "attribute \"%s\"", name));
    return fallback;
}

int isn_onnx_find_choice(isn_bytes text, const char *choices) {
    for (int i = 0; *choices; i++) {
        const size_t length = strcspn(choices, " ");
        if (length == text.size && strncasecmp(choices, (const char *)text.data, length) == 0)
            return i;
        choices += length + (choices[length] == ' ');
    }
    return -1;
}

int isn_onnx_choice(isn_onnx_call *call, const char *name, const char *choices, int fallback) {
    const isn_onnx_attribute *attribute = isn_onnx_attribute_of(call, name, ISN_ONNX_STRING);
    if (!attribute || attribute->bytes.size == 0)
        return fallback;
    const int choice = isn_onnx_find_choice(attribute->bytes, choices);
    if (choice >= 0)
        return choice;
    ISN_ONNX_REFUSE(call, ISONN_ERROR_UNSUPPORTED, "attribute \"%s\" = \"%.*s\" is not supported",
                    name, ISN_BYTES_TEXT(attribute->bytes));
    return fallback;
}

isn_tensor *isn_onnx_moved_list(isn_onnx_call *call, const char *name, int64_t since,
                                size_t input) {
    if (call->version >= since)
        return call->inputs[input];
    const isn_onnx_attribute *list = isn_onnx_attribute_of(call, name, ISN_ONNX_INTS);
    if (call->inputs[input])
        ISN_ONNX_REFUSE(call, ISONN_ERROR_MODEL, "has an input %zu, which needs opset %" PRId64,
                        input, since);
    return list ? isn_emit_integers(call->graph, list->integers, list->count) : NULL;
}
