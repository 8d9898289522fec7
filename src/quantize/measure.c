/* Runs both graphs on some samples, and compares each layer's result. */
#include "base/checked.h"
#include "ir/ops/convert.h"
#include "quantize/quantizer.h"

#include <string.h>

typedef struct comparison {
    void *expected; /* of the latest sample */
    double signal, noise, largest_error;
} comparison;

typedef struct measurement {
    isn_quantizer *quantizer;
    comparison *tensors; /* by id */
    isonn_execution *integers;
} measurement;

static isonn_status keep(void *user, const isonn_node_event *event) {
    const measurement *self = user;
    for (size_t i = 0; i < event->output_count; i++) {
        const isonn_tensor_info *output = event->outputs[i];
        void **expected = &self->tensors[output->number].expected;
        if (!*expected && !(*expected = isn_region_buffer(&self->quantizer->region, output->bytes)))
            return ISONN_ERROR_MEMORY;
        if (output->bytes > 0)
            memcpy(*expected, output->data, output->bytes);
    }
    return ISONN_OK;
}

static double value_at(isonn_type type, const void *data, size_t index) {
    return type == ISONN_FLOAT32 ? ((const float *)data)[index]
           : type == ISONN_INT8  ? ((const int8_t *)data)[index]
                                 : isn_load_real(type, data, index);
}

static void compare(const measurement *self, const isonn_tensor_info *output) {
    const isn_tensor *source = self->quantizer->graph->tensors[output->number];
    const bool is_real = source->type == ISONN_FLOAT32 && output->scale_count > 0;
    const double scale = is_real ? output->scales[0] : 1,
                 zero = is_real ? output->zero_points[0] : 0;
    const isn_range useful = self->quantizer->tensors[source->id].useful;
    comparison total = self->tensors[source->id];
    for (size_t i = 0, count = isn_tensor_elements(source); i < count; i++) {
        double wanted = value_at(source->type, total.expected, i);
        double found = (value_at(output->type, output->data, i) - zero) * scale;
        wanted = ISN_MIN(ISN_MAX(wanted, useful.low), useful.high);
        found = ISN_MIN(ISN_MAX(found, useful.low), useful.high);
        const double error = fabs(found - wanted);
        if (!isfinite(wanted))
            continue;
        total.signal += wanted * wanted;
        total.noise += error * error;
        total.largest_error = ISN_MAX(error, total.largest_error);
    }
    self->tensors[source->id] = total;
}

static isonn_status compare_node(void *user, const isonn_node_event *event) {
    const measurement *self = user;
    for (size_t i = 0; i < event->output_count; i++) {
        const size_t id = event->outputs[i]->number;
        if (id < self->quantizer->graph->tensor_count && self->tensors[id].expected)
            compare(self, event->outputs[i]);
    }
    return ISONN_OK;
}

static isonn_status copy_input(const measurement *self, size_t index) {
    const isn_tensor *source = self->quantizer->graph->inputs[index];
    const isn_tensor *port = self->quantizer->integers->graphs[0]->inputs[index];
    void *from, *to;
    ISN_TRY(isonn_input_data(self->quantizer->floats, index, &from));
    if (port->type == source->type)
        return isonn_write_input(self->integers, index, from, isn_tensor_bytes(source));
    ISN_TRY(isonn_input_data(self->integers, index, &to));
    const isn_encoding encoding = isn_encoding_of(port, 0);
    for (size_t i = 0; i < isn_tensor_elements(port); i++)
        isn_store_integer(port->type, to, i,
                          isn_quantize(&encoding, ((const float *)from)[i], ISONN_ROUND_DOUBLE));
    return ISONN_OK;
}

static isonn_status run_samples(measurement *self) {
    const isn_quantizer *quantizer = self->quantizer;
    const isonn_quantize_options *options = &quantizer->options;
    ISN_TRY(isn_open_observable(quantizer, quantizer->integers, &self->integers));
    ISN_TRY(isonn_reset_state(quantizer->floats));
    ISN_TRY(isonn_set_observer(quantizer->floats, keep, self));
    ISN_TRY(isonn_set_observer(self->integers, compare_node, self));
    for (size_t i = 0; i < options->measured_count; i++) {
        ISN_TRY(isn_load_sample(
            quantizer, (size_t)((uint64_t)i * options->sample_count / options->measured_count)));
        for (size_t k = 0; k < quantizer->graph->input_count; k++)
            ISN_TRY(copy_input(self, k));
        ISN_TRY(isonn_run(quantizer->floats));
        ISN_TRY(isonn_run(self->integers));
    }
    return ISONN_OK;
}

static const char *copied(isonn_tflite *tflite, const char *text) {
    return isn_region_string(&tflite->region, text, strlen(text));
}

static isonn_status add_layer(const measurement *self, const isn_node *node,
                              const isn_tensor *source, isonn_tflite *tflite) {
    const isn_tensor *y = self->quantizer->integers->graphs[0]->tensors[source->id];
    const comparison *total = &self->tensors[source->id];
    isonn_quantized_layer *layer = &tflite->layers[tflite->layer_count++];
    *layer = (isonn_quantized_layer){
        .struct_size = sizeof *layer,
        .op = node->def->name,
        .name = copied(tflite, source->name),
        .type = y->type,
        .float_cause = self->quantizer->nodes[node->id].cause,
        .is_output = source->is_output,
        .scale = isn_tensor_is_quantized(y) ? isn_tensor_scale(y, 0) : 0,
        .zero_point = isn_tensor_zero_point(y, 0),
        .largest_error = total->largest_error,
        .decibels = total->noise > 0 ? 10 * log10(total->signal / total->noise) : INFINITY,
    };
    for (size_t i = 0; y->producer && i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->data && node->inputs[i]->type == ISONN_FLOAT32)
            layer->weight_bytes += isn_tensor_bytes(y->producer->inputs[i]);
    return layer->name ? ISONN_OK : ISONN_ERROR_MEMORY;
}

isonn_status isn_measure_layers(isn_quantizer *self, isonn_tflite *tflite) {
    measurement work = {self, ISN_REGION_NEW(&self->region, comparison, self->graph->tensor_count)};
    size_t count = 0;
    ISN_FOR_EACH_NODE(node, self->graph)
        count += node->output_count;
    tflite->layers = ISN_REGION_NEW(&tflite->region, isonn_quantized_layer, count);
    if (!work.tensors || !tflite->layers)
        return ISONN_ERROR_MEMORY;
    const isonn_status status = run_samples(&work);
    isonn_execution_release(work.integers);
    ISN_TRY(status);
    ISN_FOR_EACH_NODE(node, self->graph) {
        const size_t shown = isn_tflite_is_inner_access(node) ? 0
                             : isn_tflite_keeps_state(node)   ? 1
                                                              : node->output_count;
        for (size_t i = 0; i < shown; i++)
            ISN_TRY(add_layer(&work, node, node->outputs[i], tflite));
    }
    return ISONN_OK;
}
