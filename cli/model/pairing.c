#include "cli/model/pairing.h"

#include "base/sort.h"
#include "cli/data/compare.h"

#include <string.h>

/* How far past the latest pair a layer without a namesake may look for its partner. */
#define SEARCH_WINDOW 4

isonn_status cli_record_layer(void *recording, const cli_layer *layer) {
    cli_recording *record = recording;
    isn_region *region = &record->call->region;
    record->layers = isn_region_grow(region, record->layers, record->count, sizeof *layer);
    if (!record->layers)
        return ISN_OUT_OF_MEMORY();
    cli_layer *copy = &record->layers[record->count++];
    *copy = *layer;
    copy->op = cli_format(record->call, "%s", layer->op);
    copy->name = cli_format(record->call, "%s", layer->name);
    copy->array.data = isn_region_copy(region, layer->array.data, layer->array.bytes);
    isn_quant *quant = &copy->array.quant;
    quant->scales = isn_region_copy(region, quant->scales, quant->count * sizeof(float));
    quant->zero_points =
        isn_region_copy(region, quant->zero_points, quant->count * sizeof(int32_t));
    return copy->op && copy->name && copy->array.data && quant->scales && quant->zero_points
               ? ISONN_OK
               : ISN_OUT_OF_MEMORY();
}

static int compare_names(const void *layers, uint32_t a, uint32_t b) {
    return strcmp(((const cli_layer *)layers)[a].name, ((const cli_layer *)layers)[b].name);
}

static uint32_t *order_by_name(const cli_recording *record) {
    uint32_t *order = ISN_REGION_NEW(&record->call->region, uint32_t, 2 * record->count);
    if (!order)
        return NULL;
    for (size_t i = 0; i < record->count; i++)
        order[i] = (uint32_t)i;
    isn_sort(order, order + record->count, record->count, compare_names, record->layers);
    return order;
}

static void pair_by_place(const cli_recording *expected, const cli_recording *actual,
                          bool *is_taken, const cli_layer **partners) {
    for (size_t i = 0, next = 0; i < actual->count; i++) {
        const cli_layer *layer = &actual->layers[i];
        for (size_t k = next; !partners[i] && k < ISN_MIN(next + SEARCH_WINDOW, expected->count);
             k++) {
            const cli_layer *other = &expected->layers[k];
            if (!is_taken[k] && strcmp(layer->op, other->op) == 0 &&
                cli_shapes_correspond(&other->array.shape, &layer->array.shape)) {
                is_taken[k] = true;
                partners[i] = other;
            }
        }
        if (partners[i])
            next = (size_t)(partners[i] - expected->layers) + 1;
    }
}

isonn_status cli_pair_layers(const cli_recording *expected, const cli_recording *actual,
                             const cli_layer ***partners) {
    isn_region *region = &actual->call->region;
    const uint32_t *expected_order = order_by_name(expected);
    const uint32_t *actual_order = order_by_name(actual);
    bool *is_taken = ISN_REGION_NEW(region, bool, expected->count);
    *partners = ISN_REGION_NEW(region, const cli_layer *, actual->count);
    if (!expected_order || !actual_order || !is_taken || !*partners)
        return ISN_OUT_OF_MEMORY();
    /* A name that a loop repeats pairs up in the order of its turns. */
    for (size_t e = 0, a = 0; e < expected->count && a < actual->count;) {
        const cli_layer *wanted = &expected->layers[expected_order[e]];
        const cli_layer *found = &actual->layers[actual_order[a]];
        const int order = strcmp(wanted->name, found->name);
        if (order == 0 && cli_shapes_correspond(&wanted->array.shape, &found->array.shape)) {
            (*partners)[actual_order[a]] = wanted;
            is_taken[expected_order[e]] = true;
        }
        e += order <= 0;
        a += order >= 0;
    }
    pair_by_place(expected, actual, is_taken, *partners);
    return ISONN_OK;
}
