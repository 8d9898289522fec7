#include "support/layers.h"

#include "backends/reference/reference.h"
#include "ir/emit.h"
#include "ir/print.h"
#include "support/test.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define TYPICAL_SCALE (1.0F / 64)

int32_t layer_channels(test_layer *layer, int32_t most) {
    const int32_t kind = layer_int(layer, 0, 3);
    const int32_t vectors = 8 * layer_int(layer, 1, ISN_MAX(most / 8, 1));
    return kind == 0 ? ISN_MIN(vectors, most)
                     : layer_int(layer, 1, kind == 1 ? most : ISN_MIN(most, 11));
}

float layer_scale(test_layer *layer, float typical) {
    const float scale = typical * exp2f(random_float(&layer->random, -1.5F, 1.5F));
    /* Powers of two put many results exactly on a tie. */
    const bool is_round = layer->graph->rounding == ISONN_ROUND_SHIFT || layer->seed % 5 == 0;
    return is_round ? exp2f(roundf(log2f(scale))) : scale;
}

isn_tensor *layer_tensor(test_layer *layer, float typical) {
    isn_tensor *tensor = isn_graph_add_tensor(layer->graph, layer->type);
    if (layer->type != ISONN_FLOAT32) {
        const float scale = layer_scale(layer, typical);
        const int32_t low = (int32_t)isn_type_min(layer->type);
        const int32_t zero_point = layer_one_in(layer, 4) ? low : low + layer_int(layer, 0, 255);
        isn_tensor_set_quant(layer->graph, tensor, &scale,
                             layer->type == ISONN_INT16 ? NULL : &zero_point, 1, 0);
    }
    return tensor;
}

/* Some tensors hold only their type's two extremes, where arithmetic saturates or overflows. */
static void *random_values(test_layer *layer, const isn_tensor *tensor) {
    void *data = isn_region_array(&layer->graph->region, isn_tensor_bytes(tensor), 1);
    assert_non_null(data);
    const bool is_extreme = layer_one_in(layer, 8);
    const int32_t low = (int32_t)ISN_MAX(isn_type_min(tensor->type), -40000);
    const int32_t high = (int32_t)ISN_MIN(isn_type_max(tensor->type), 40000);
    for (size_t i = 0, count = isn_tensor_elements(tensor); i < count; i++) {
        if (tensor->type == ISONN_FLOAT32)
            ((float *)data)[i] = random_float(&layer->random, -2, 2);
        else if (is_extreme)
            isn_store_integer(tensor->type, data, i, layer_one_in(layer, 2) ? low : high);
        else
            isn_store_integer(tensor->type, data, i, layer_int(layer, low, high));
    }
    return data;
}

isn_tensor *layer_input(test_layer *layer, isn_tensor *tensor, isn_shape shape) {
    tensor->shape = shape;
    isn_graph_add_input(layer->graph, tensor);
    return tensor;
}

isn_tensor *layer_constant(test_layer *layer, isn_tensor *tensor, isn_shape shape) {
    tensor->shape = shape;
    tensor->data = random_values(layer, tensor);
    return tensor;
}

isn_tensor *layer_activations(test_layer *layer, isn_shape shape) {
    return layer_input(layer, layer_tensor(layer, TYPICAL_SCALE), shape);
}

void layer_clamp(test_layer *layer, float *min, float *max) {
    static const float clamps[][2] = {
        {-INFINITY, INFINITY}, {-INFINITY, INFINITY}, {0, INFINITY}, {0, 6}, {-1, 1}};
    const float *clamp = clamps[layer_int(layer, 0, ISN_COUNT_OF(clamps) - 1)];
    *min = clamp[0];
    *max = clamp[1];
}

static void run_reference(test_layer *layer, const isn_node *node) {
    isn_region *region = &layer->graph->region;
    const void **inputs = ISN_REGION_NEW(region, const void *, node->input_count);
    void **outputs = ISN_REGION_NEW(region, void *, node->output_count);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            inputs[i] =
                node->inputs[i]->data ? node->inputs[i]->data : layer->values[node->inputs[i]->id];
    for (size_t i = 0; i < node->output_count; i++) {
        isn_tensor *output = node->outputs[i];
        outputs[i] = layer->values[output->id] =
            isn_region_array(region, isn_tensor_bytes(output), 1);
        if (!output->uses)
            isn_graph_add_output(layer->graph, output);
    }
    assert_ok(isn_reference_evaluate(node, inputs, outputs));
}

void layer_open(test_layer *layer, const test_layer_kind *kind, uint64_t seed) {
    static const isonn_type types[] = {ISONN_FLOAT32, ISONN_INT8, ISONN_UINT8};
    static const isonn_rounding roundings[] = {ISONN_ROUND_DOUBLE, ISONN_ROUND_NEAREST_EVEN,
                                               ISONN_ROUND_DOUBLE, ISONN_ROUND_SHIFT};
    *layer = (test_layer){.kind = kind,
                          .seed = seed,
                          .random = {seed},
                          .type = types[seed % ISN_COUNT_OF(types)],
                          .module = isn_module_create(NULL, isn_reference_evaluate, kind->name)};
    assert_non_null(layer->module);
    assert_ok(isn_module_add_graph(layer->module, &layer->graph));
    isn_graph *graph = layer->graph;
    graph->rounding = roundings[seed % ISN_COUNT_OF(roundings)];
    kind->build(layer);
    if (graph->status != ISONN_OK)
        fail_msg("%s, seed %" PRIu64 ": %s", kind->name, seed, isn_error_message());
    layer->values = ISN_REGION_NEW(&graph->region, void *, graph->tensor_count);
    for (size_t i = 0; i < graph->input_count; i++)
        layer->values[graph->inputs[i]->id] = random_values(layer, graph->inputs[i]);
    ISN_FOR_EACH_NODE(node, graph)
        run_reference(layer, node);
}

void layer_close(test_layer *layer) {
    isn_module_destroy(layer->module);
}

void layer_check(const test_layer *layer, const isn_tensor *tensor, const void *data,
                 double tolerance, const char *who) {
    const void *expected = layer->values[tensor->id];
    if (memcmp(data, expected, isn_tensor_bytes(tensor)) == 0)
        return;
    const size_t count = isn_tensor_elements(tensor);
    double largest = 0;
    for (size_t i = 0; i < count && isn_type_is_float(tensor->type); i++) {
        const double value = isn_load_real(tensor->type, expected, i);
        largest = isfinite(value) ? fmax(largest, fmax(fabs(value), 1)) : largest;
    }
    for (size_t i = 0; i < count; i++) {
        const double got = isn_load_real(tensor->type, data, i);
        const double wanted = isn_load_real(tensor->type, expected, i);
        if (got == wanted || fabs(got - wanted) <= tolerance * largest ||
            (isnan(got) && isnan(wanted)))
            continue;
        isn_print_graph(layer->graph, isn_write_to_file, stderr);
        fail_msg("%s, seed %" PRIu64 ", %s: element %zu is %.9g, and the reference has %.9g",
                 layer->kind->name, layer->seed, who, i, got, wanted);
    }
}
