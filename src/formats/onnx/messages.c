#include "formats/onnx/messages.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/half.h"

/* A field that holds strings or messages, and where they go: to one place or to a list. */
typedef struct slot {
    uint32_t number;
    isn_bytes *single;
    isn_onnx_list *list;
    bool is_message;
} slot;

#define MESSAGE(number, place)                                                                     \
    { number, place, .is_message = true }
#define SLOTS(...) (const slot[]){__VA_ARGS__}, sizeof((const slot[]){__VA_ARGS__}) / sizeof(slot)

isonn_status isn_onnx_check_walk(const isn_onnx_decoder *decoder, const isn_protobuf *reader,
                                 const char *message_name) {
    ISN_REQUIRE_VALID(!reader->is_damaged, "%s is damaged or cut short at byte %zu of %zu",
                      message_name, (size_t)(reader->field_start - decoder->file.data),
                      decoder->file.size);
    return ISONN_OK;
}

/* Of a string that is given twice, the later counts. The parts of a message would have to be
 * merged, as when two files are joined: to read only one would give another model than other
 * readers see. */
static isonn_status check_whole(isn_bytes earlier) {
    ISN_REQUIRE_SUPPORTED(earlier.size == 0, "a message in several parts is not supported; load "
                                             "the model with the onnx package and save it again");
    return ISONN_OK;
}

static isonn_status fill_slot(isn_region *region, const slot *target, isn_bytes value) {
    isn_onnx_list *list = target->list;
    if (!list) {
        if (target->is_message)
            ISN_TRY(check_whole(*target->single));
        *target->single = value;
        return ISONN_OK;
    }
    list->items = isn_region_grow(region, list->items, list->count, sizeof *list->items);
    if (!list->items)
        return ISONN_ERROR_MEMORY;
    list->items[list->count++] = value;
    return ISONN_OK;
}

static isonn_status fill_slots(const isn_onnx_decoder *decoder, isn_bytes message,
                               const char *message_name, const slot *slots, size_t slot_count) {
    isn_protobuf reader = isn_protobuf_open(message);
    while (isn_protobuf_next(&reader))
        for (size_t i = 0; i < slot_count; i++)
            if (slots[i].number == reader.number)
                ISN_TRY(fill_slot(decoder->region, &slots[i], isn_protobuf_bytes(&reader)));
    return isn_onnx_check_walk(decoder, &reader, message_name);
}

/* Leaves *value as it is if the field is absent. */
static isonn_status find_integer(const isn_onnx_decoder *decoder, isn_bytes message,
                                 const char *message_name, uint32_t number, int64_t *value) {
    isn_protobuf reader = isn_protobuf_open(message);
    while (isn_protobuf_next(&reader))
        if (reader.number == number)
            *value = isn_protobuf_integer(&reader);
    return isn_onnx_check_walk(decoder, &reader, message_name);
}

isonn_status isn_onnx_decode_model(const isn_onnx_decoder *decoder, isn_onnx_model *model) {
    *model = (isn_onnx_model){0};
    return fill_slots(decoder, decoder->file, "the model",
                      SLOTS(MESSAGE(7, &model->graph), {8, .list = &model->opsets},
                            {14, .list = &model->metadata}, {25, .list = &model->functions}));
}

isonn_status isn_onnx_decode_graph(const isn_onnx_decoder *decoder, isn_bytes message,
                                   isn_onnx_graph *graph) {
    *graph = (isn_onnx_graph){0};
    return fill_slots(decoder, message, "a graph",
                      SLOTS({1, .list = &graph->nodes}, {2, &graph->name},
                            {5, .list = &graph->initializers}, {11, .list = &graph->inputs},
                            {12, .list = &graph->outputs},
                            {15, .list = &graph->sparse_initializers}));
}

isonn_status isn_onnx_decode_function(const isn_onnx_decoder *decoder, isn_bytes message,
                                      isn_onnx_function *function) {
    *function = (isn_onnx_function){.size = message.size};
    return fill_slots(
        decoder, message, "a function",
        SLOTS({1, &function->name}, {4, .list = &function->inputs}, {5, .list = &function->outputs},
              {6, .list = &function->attribute_names}, {7, .list = &function->nodes},
              {9, .list = &function->opsets}, {10, &function->domain},
              {11, .list = &function->attribute_defaults}, {13, &function->overload}));
}

static isonn_status decode_numbers(const isn_onnx_decoder *decoder, isn_bytes message,
                                   isn_onnx_attribute *attribute) {
    const bool is_real = attribute->kind == ISN_ONNX_FLOATS;
    const isn_protobuf_numbers start = is_real
                                           ? isn_protobuf_open_numbers(message, 7, ISN_WIRE_FIXED32)
                                           : isn_protobuf_open_numbers(message, 8, ISN_WIRE_VARINT);
    isn_protobuf_numbers numbers = start;
    uint64_t bits;
    while (isn_protobuf_next_number(&numbers, &bits))
        attribute->count++;
    ISN_TRY(isn_onnx_check_walk(decoder, &numbers.reader, "an attribute"));
    if (is_real)
        attribute->reals = ISN_REGION_NEW(decoder->region, float, attribute->count);
    else
        attribute->integers = ISN_REGION_NEW(decoder->region, int64_t, attribute->count);
    if (is_real ? !attribute->reals : !attribute->integers)
        return ISONN_ERROR_MEMORY;
    numbers = start;
    for (size_t i = 0; isn_protobuf_next_number(&numbers, &bits); i++) {
        if (is_real)
            attribute->reals[i] = isn_float_from_bits((uint32_t)bits);
        else
            attribute->integers[i] = (int64_t)bits;
    }
    return ISONN_OK;
}

isonn_status isn_onnx_decode_attribute(const isn_onnx_decoder *decoder, isn_bytes message,
                                       isn_onnx_attribute *attribute) {
    *attribute = (isn_onnx_attribute){0};
    isn_protobuf reader = isn_protobuf_open(message);
    while (isn_protobuf_next(&reader)) {
        switch (reader.number) {
        case 1: attribute->name = isn_protobuf_bytes(&reader); break;
        case 2: attribute->real = isn_protobuf_float(&reader); break;
        case 3: attribute->integer = isn_protobuf_integer(&reader); break;
        case 5:
        case 6:
        case 22: ISN_TRY(check_whole(attribute->bytes)); /* fall through */
        case 4: attribute->bytes = isn_protobuf_bytes(&reader); break;
        case 20: attribute->kind = isn_protobuf_integer(&reader); break;
        case 21: attribute->reference = isn_protobuf_bytes(&reader); break;
        default: break;
        }
    }
    ISN_TRY(isn_onnx_check_walk(decoder, &reader, "an attribute"));
    if (attribute->kind == ISN_ONNX_FLOATS || attribute->kind == ISN_ONNX_INTS)
        return decode_numbers(decoder, message, attribute);
    isn_onnx_list strings = {0};
    if (attribute->kind == ISN_ONNX_STRINGS)
        ISN_TRY(fill_slots(decoder, message, "an attribute", SLOTS({9, .list = &strings})));
    attribute->strings = strings.items;
    attribute->count = strings.count;
    return ISONN_OK;
}

isonn_status isn_onnx_decode_node(const isn_onnx_decoder *decoder, isn_bytes message,
                                  isn_onnx_node *node) {
    *node = (isn_onnx_node){0};
    isn_onnx_list attributes = {0};
    ISN_TRY(fill_slots(decoder, message, "a node",
                       SLOTS({1, .list = &node->inputs}, {2, .list = &node->outputs},
                             {3, &node->name}, {4, &node->op_type}, {5, .list = &attributes},
                             {7, &node->domain}, {8, &node->overload})));
    node->attribute_count = attributes.count;
    node->attributes = ISN_REGION_NEW(decoder->region, isn_onnx_attribute, attributes.count);
    if (!node->attributes)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < attributes.count; i++)
        ISN_TRY(isn_onnx_decode_attribute(decoder, attributes.items[i], &node->attributes[i]));
    return ISONN_OK;
}

static isonn_status decode_shape(const isn_onnx_decoder *decoder, isn_bytes message,
                                 isn_onnx_value_info *info) {
    isn_shape *shape = &info->shape;
    isn_onnx_list dimensions = {0};
    ISN_TRY(fill_slots(decoder, message, "a shape", SLOTS({1, .list = &dimensions})));
    ISN_REQUIRE_SUPPORTED(dimensions.count <= ISONN_MAX_RANK, "rank %zu is past the limit of %d",
                          dimensions.count, ISONN_MAX_RANK);
    *shape = isn_shape_unknown((int)dimensions.count);
    for (size_t i = 0; i < dimensions.count; i++) {
        ISN_TRY(find_integer(decoder, dimensions.items[i], "a dimension", 1, &shape->dim[i]));
        shape->dim[i] = ISN_MAX(shape->dim[i], ISONN_UNKNOWN);
        ISN_TRY(fill_slots(decoder, dimensions.items[i], "a dimension",
                           SLOTS({2, &info->dimension_names[i]})));
    }
    return ISONN_OK;
}

isonn_status isn_onnx_decode_value_info(const isn_onnx_decoder *decoder, isn_bytes message,
                                        isn_onnx_value_info *info) {
    *info = (isn_onnx_value_info){.shape = isn_shape_unknown(ISONN_UNKNOWN)};
    isn_bytes type = {0}, tensor = {0}, sequence = {0}, map = {0}, optional = {0}, other = {0};
    ISN_TRY(fill_slots(decoder, message, "a value", SLOTS({1, &info->name}, MESSAGE(2, &type))));
    ISN_TRY(fill_slots(decoder, type, "a type",
                       SLOTS(MESSAGE(1, &tensor), {4, &sequence}, {5, &map}, {7, &other},
                             {8, &other}, {9, &optional})));
    info->other_kind = sequence.data   ? "a sequence"
                       : map.data      ? "a map"
                       : optional.data ? "an optional"
                       : other.data    ? "a sparse or opaque value"
                                       : NULL;
    isn_bytes shape = {0};
    ISN_TRY(find_integer(decoder, tensor, "a type", 1, &info->data_type));
    ISN_TRY(fill_slots(decoder, tensor, "a type", SLOTS(MESSAGE(2, &shape))));
    return shape.data ? decode_shape(decoder, shape, info) : ISONN_OK;
}

isonn_status isn_onnx_decode_opset(const isn_onnx_decoder *decoder, isn_bytes message,
                                   isn_bytes *domain, int64_t *version) {
    *domain = (isn_bytes){0};
    *version = 0;
    ISN_TRY(fill_slots(decoder, message, "an opset", SLOTS({1, domain})));
    return find_integer(decoder, message, "an opset", 2, version);
}

isonn_status isn_onnx_decode_entry(const isn_onnx_decoder *decoder, isn_bytes message,
                                   isn_bytes *key, isn_bytes *value) {
    *key = *value = (isn_bytes){0};
    return fill_slots(decoder, message, "a key and its value", SLOTS({1, key}, {2, value}));
}
