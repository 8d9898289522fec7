/* The custom operator that ends an SSD detector. Its options are a FlexBuffer map. */
#include "formats/tflite/write_call.h"
#include "ir/ops/detection.h"

#include <string.h>

enum {
    OPTION_COUNT = 11,
    KEY_BYTES = 192, /* room for the keys' text */
    WORD_BYTES = 4,
    /* A type's number, shifted over the code for a width of four bytes. */
    FLEX_INTEGER = 1 << 2 | 2,
    FLEX_FLOAT = 3 << 2 | 2,
    FLEX_MAP = 9 << 2 | 2,
    FLEX_BOOL = 26 << 2 | 2
};

typedef struct option {
    const char *key;
    int type;
    isn_flat_field number;
} option;

static size_t put_word(unsigned char *bytes, size_t place, size_t value) {
    memcpy(bytes + place, &(uint32_t){(uint32_t)value}, WORD_BYTES);
    return place + WORD_BYTES;
}

/* The keys' text, the list of keys, the values, their types, and the root. References count
 * backwards. */
static size_t put_map(unsigned char *bytes, const option options[OPTION_COUNT]) {
    size_t place = put_word(bytes, KEY_BYTES, OPTION_COUNT);
    const size_t keys = place;
    for (size_t i = 0, text = 0; i < OPTION_COUNT; i++) {
        const size_t size = strlen(options[i].key) + 1;
        memcpy(bytes + text, options[i].key, size);
        place = put_word(bytes, place, place - text);
        text += size;
    }
    place = put_word(bytes, place, place - keys);
    place = put_word(bytes, place, WORD_BYTES);
    place = put_word(bytes, place, OPTION_COUNT);
    const size_t values = place;
    for (size_t i = 0; i < OPTION_COUNT; i++)
        place = put_word(bytes, place, options[i].number.value);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        bytes[place++] = (unsigned char)options[i].type;
    bytes[place] = (unsigned char)(place - values);
    bytes[++place] = FLEX_MAP;
    bytes[++place] = 1;
    return place + 1;
}

isonn_status isn_export_detection(const isn_node *node, isn_tflite_call *call) {
    const isn_detection_attrs *attrs = node->attrs;
    /* In the order of their keys. */
    const option options[OPTION_COUNT] = {
        {"detections_per_class", FLEX_INTEGER, isn_flat_word(attrs->detections_per_class)},
        {"h_scale", FLEX_FLOAT, isn_flat_real(attrs->scales[2])},
        {"max_classes_per_detection", FLEX_INTEGER,
         isn_flat_word(attrs->max_classes_per_detection)},
        {"max_detections", FLEX_INTEGER, isn_flat_word(attrs->max_detections)},
        {"nms_iou_threshold", FLEX_FLOAT, isn_flat_real(attrs->overlap_threshold)},
        {"nms_score_threshold", FLEX_FLOAT, isn_flat_real(attrs->score_threshold)},
        {"num_classes", FLEX_INTEGER, isn_flat_word(attrs->class_count)},
        {"use_regular_nms", FLEX_BOOL, isn_flat_word(attrs->per_class != 0)},
        {"w_scale", FLEX_FLOAT, isn_flat_real(attrs->scales[3])},
        {"x_scale", FLEX_FLOAT, isn_flat_real(attrs->scales[1])},
        {"y_scale", FLEX_FLOAT, isn_flat_real(attrs->scales[0])},
    };
    unsigned char *bytes = isn_region_array(&node->graph->region, 2, KEY_BYTES);
    if (!bytes)
        return ISONN_ERROR_MEMORY;
    call->custom_name = "TFLite_Detection_PostProcess";
    call->custom_options = (isn_bytes){bytes, put_map(bytes, options)};
    return ISONN_OK;
}
