/* isonn_quantize(): the options, and the stages in their order. */
#include "base/checked.h"
#include "base/thread_pool.h"
#include "ir/infer.h"
#include "quantize/quantizer.h"

#include <string.h>
#include <strings.h>

#define DEFAULT_PERCENTILE 99.99
#define DEFAULT_MEASURED_COUNT 8
#define ALL_FLAGS (2 * ISONN_DENSE_PER_TENSOR - 1)

static isonn_status check_port_type(isonn_type type, isonn_type activations) {
    ISN_REQUIRE_ARGUMENT(type == ISONN_TYPE_NONE || type == ISONN_FLOAT32 || type == activations ||
                             (type == ISONN_UINT8 && activations == ISONN_INT8),
                         "with %s activations, inputs and outputs cannot be %s",
                         isn_type_name(activations), isonn_type_name(type));
    return ISONN_OK;
}

static isonn_status complete_options(isonn_quantize_options *options) {
    options->activations = options->activations ? options->activations : ISONN_INT8;
    options->percentile = options->percentile != 0 ? options->percentile : DEFAULT_PERCENTILE;
    options->measured_count =
        options->measured_count ? options->measured_count : DEFAULT_MEASURED_COUNT;
    options->measured_count = ISN_MIN(options->measured_count, options->sample_count);
    ISN_REQUIRE_ARGUMENT(options->read_sample, "`read_sample` is NULL");
    ISN_REQUIRE_ARGUMENT(options->sample_count > 0, "there are no samples to calibrate on");
    ISN_REQUIRE_ARGUMENT(options->activations == ISONN_INT8 || options->activations == ISONN_INT16,
                         "activations are int8 or int16, not %s",
                         isonn_type_name(options->activations));
    ISN_TRY(check_port_type(options->input_type, options->activations));
    ISN_TRY(check_port_type(options->output_type, options->activations));
    ISN_REQUIRE_ARGUMENT((unsigned)options->ranges <= ISONN_RANGE_KL,
                         "the range method %d is not known", (int)options->ranges);
    ISN_REQUIRE_ARGUMENT(options->percentile > 50 && options->percentile <= 100,
                         "the percentile %g is not above 50 and at most 100", options->percentile);
    ISN_REQUIRE_ARGUMENT(!(options->flags & ~(unsigned)ALL_FLAGS), "the flags 0x%x are not known",
                         options->flags & ~(unsigned)ALL_FLAGS);
    ISN_REQUIRE_ARGUMENT(options->threads >= 0 && options->threads <= ISN_MAX_THREADS,
                         "the thread count %d is not from 1 to %d", options->threads,
                         ISN_MAX_THREADS);
    for (size_t i = 0; i < options->float_layer_count; i++)
        ISN_REQUIRE_ARGUMENT(options->float_layers && options->float_layers[i],
                             "float layer %zu is NULL", i);
    return ISONN_OK;
}

static isonn_status require_floats(const isn_graph *graph) {
    bool has_floats = false;
    ISN_FOR_EACH_NODE(node, graph) {
        const bool has_weights = isn_op_is_layer(node->op) || node->op == ISN_OP_MATMUL;
        if (node->op == ISN_OP_QUANTIZE ||
            (has_weights && isn_tensor_is_quantized(node->inputs[0])))
            return isn_fail_at_node(
                ISN_FAIL(ISONN_ERROR_UNSUPPORTED,
                         "is quantized already; converting the model keeps its scales"),
                node);
        has_floats |= node->output_count > 0 && node->outputs[0]->type == ISONN_FLOAT32;
    }
    ISN_REQUIRE_SUPPORTED(has_floats,
                          "computes nothing in float32, so there is nothing to quantize");
    return ISONN_OK;
}

static bool matches(const char *pattern, const char *text) {
    const char *star = NULL, *resume = NULL;
    while (text && *text) {
        if (*pattern == '*') {
            star = ++pattern;
            resume = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (star) {
            pattern = star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return text && pattern[strspn(pattern, "*")] == '\0';
}

static bool names_operator(const char *pattern, const char *name) {
    return matches(pattern, name) || (name && strcasecmp(pattern, name) == 0);
}

static void mark_float_layers(isn_quantizer *self, bool *is_found) {
    ISN_FOR_EACH_NODE(node, self->graph) {
        for (size_t i = 0; i < self->options.float_layer_count; i++) {
            const char *pattern = self->options.float_layers[i];
            bool is_meant =
                names_operator(pattern, node->def->name) ||
                names_operator(pattern, node->origin.op_name) ||
                (node->origin.name && node->origin.name[0] && matches(pattern, node->origin.name));
            for (size_t k = 0; k < node->output_count; k++)
                is_meant |= node->outputs[k]->name[0] && matches(pattern, node->outputs[k]->name);
            isn_add_marks(&self->lowering, node->id, node->id + 1, is_meant ? ISN_MARK_FLOAT : 0);
            is_found[i] |= is_meant;
        }
    }
}

/* These are lowered once they are quantized. */
static bool is_lowered_later(const isn_node *node) {
    return (isn_op_is_curve(node->op) || isn_node_clamps(node)) &&
           node->outputs[0]->type == ISONN_FLOAT32 && isn_node_is_static(node);
}

/* Layers go by their names in the model, and by those in the report. */
static isonn_status lower(isn_quantizer *self, isonn_tflite *tflite) {
    bool *is_found = ISN_REGION_NEW(&self->region, bool, self->options.float_layer_count);
    if (!is_found)
        return ISONN_ERROR_MEMORY;
    self->lowering = (isn_lowering){self->graph, self->options.activations, &tflite->inexact};
    mark_float_layers(self, is_found);
    ISN_TRY(isn_lower_to_builtins(&self->lowering));
    isn_invent_names(self->graph);
    mark_float_layers(self, is_found);
    for (size_t i = 0; i < self->options.float_layer_count; i++)
        ISN_REQUIRE_ARGUMENT(is_found[i], "has no layer \"%s\" to leave in float",
                             self->options.float_layers[i]);
    return isn_check_writable(self->graph, is_lowered_later);
}

static isonn_status quantize(isn_quantizer *self, isonn_model *model, isonn_tflite *tflite) {
    const isonn_convert_options shapes = {.signature = self->options.signature,
                                          .input_shapes = self->options.input_shapes,
                                          .input_shape_count = self->options.input_shape_count};
    ISN_TRY(complete_options(&self->options));
    ISN_TRY(isn_draft_begin(model, &shapes, true, &self->draft));
    self->graph = self->draft.module->graphs[0];
    ISN_TRY(require_floats(self->graph));
    ISN_TRY(lower(self, tflite));
    self->tensors = ISN_REGION_NEW(&self->region, isn_tensor_note, self->graph->tensor_count);
    self->nodes = ISN_REGION_NEW(&self->region, isn_node_note, self->graph->node_id_limit);
    if (!self->tensors || !self->nodes)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(isn_calibrate(self));
    isn_choose_ranges(self);
    isn_choose_types(self);
    isn_share_encodings(self);
    ISN_TRY(isn_apply_encodings(self));
    ISN_TRY(isn_measure_layers(self, tflite));
    return isn_draft_write(&self->draft, self->integers, true, tflite);
}

isonn_status isonn_quantize(isonn_model *model, const isonn_quantize_options *options,
                            isonn_tflite **tflite) {
    ISN_REQUIRE_POINTER(tflite);
    *tflite = NULL;
    ISN_REQUIRE_POINTER(model);
    isn_quantizer self = {.region = {.allocator = model->module->allocator}};
    ISN_TRY(ISN_READ_STRUCT(options, &self.options));
    isonn_status status = isn_tflite_create(model, tflite);
    if (status == ISONN_OK)
        status = quantize(&self, model, *tflite);
    isonn_execution_release(self.floats);
    isn_module_destroy(self.integers);
    isn_draft_clear(&self.draft);
    isn_region_clear(&self.region);
    return isn_tflite_finish(status, model, tflite);
}
