/* Runs the float graph on each sample, and keeps statistics of every tensor. */
#include "quantize/quantizer.h"

isonn_status isn_open_observable(const isn_quantizer *self, const isn_module *module,
                                 isonn_execution **execution) {
    isn_module *clone = isn_module_clone(module);
    if (!clone)
        return ISONN_ERROR_MEMORY;
    clone->source = "calibrating";
    isonn_model *model;
    ISN_TRY(isn_model_wrap(clone, &model));
    const isonn_program_options options = {
        .struct_size = sizeof options, .threads = self->options.threads, .flags = ISONN_OBSERVABLE};
    isonn_program *program;
    isonn_status status = isonn_program_create(model, &options, &program);
    if (status == ISONN_OK)
        status = isonn_execution_create(program, NULL, execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return status;
}

isonn_status isn_load_sample(const isn_quantizer *self, size_t sample) {
    for (size_t i = 0; i < self->graph->input_count; i++) {
        const isn_tensor *input = self->graph->inputs[i];
        isonn_tensor_info info = isn_describe(input, &input->shape);
        ISN_TRY(isonn_input_data(self->floats, i, &info.data));
        const isonn_status status = self->options.read_sample(self->options.user, sample, i, &info);
        ISN_REQUIRE(status == ISONN_OK, status, "sample %zu of input \"%s\" was not given", sample,
                    input->name);
        isn_range range = {0};
        if (input->type == ISONN_FLOAT32)
            (void)isn_range_of(info.data, isn_tensor_elements(input), &range);
        ISN_REQUIRE(isfinite(range.low) && isfinite(range.high), ISONN_ERROR_DATA,
                    "sample %zu of input \"%s\" holds a NaN or an infinity", sample, input->name);
    }
    return ISONN_OK;
}

/* Makes room for what the tensor's readers will ask of it. */
static isonn_status prepare_statistics(isn_quantizer *self, const isn_tensor *tensor) {
    isn_statistics *statistics = &self->tensors[tensor->id].statistics;
    if (tensor->type != ISONN_FLOAT32 || tensor->data || !(tensor->producer || tensor->is_input) ||
        isn_tensor_elements(tensor) == 0)
        return ISONN_OK;
    const isn_role role = tensor->producer ? isn_role_of(tensor->producer) : ISN_RESCALES;
    if (self->options.ranges != ISONN_RANGE_MIN_MAX && role != ISN_PICKS && role != ISN_BLENDS &&
        !(statistics->histogram = ISN_REGION_NEW(&self->region, isn_histogram, 1)))
        return ISONN_ERROR_MEMORY;
    ISN_FOR_EACH_USE(use, tensor) {
        const isn_node *reader = use->node;
        if (reader->op == ISN_OP_SOFTMAX)
            statistics->row_length = (size_t)isn_tensor_dim(tensor, -1);
        if (!isn_op_is_layer(reader->op) || reader->inputs[0] != tensor || statistics->sums ||
            self->options.flags & ISONN_NO_BIAS_CORRECTION)
            continue;
        statistics->depth = (size_t)isn_tensor_dim(
            reader->op == ISN_OP_FULLY_CONNECTED ? reader->inputs[1] : tensor, -1);
        if (!(statistics->sums = ISN_REGION_NEW(&self->region, double, statistics->depth)))
            return ISONN_ERROR_MEMORY;
    }
    return ISONN_OK;
}

typedef struct watch {
    isn_quantizer *quantizer;
    const isn_node *first_nan; /* in this sample */
    bool spoils_output;
} watch;

static isonn_status observe(void *user, const isonn_node_event *event) {
    watch *self = user;
    for (size_t i = 0; i < event->output_count; i++) {
        const isonn_tensor_info *output = event->outputs[i];
        const isn_tensor *tensor = self->quantizer->graph->tensors[output->number];
        if (output->type != ISONN_FLOAT32 ||
            isn_statistics_add(&self->quantizer->tensors[tensor->id].statistics, output->data,
                               isn_tensor_elements(tensor)))
            continue;
        self->first_nan = self->first_nan ? self->first_nan : tensor->producer;
        self->spoils_output |= tensor->is_output;
    }
    return ISONN_OK;
}

static isonn_status note_inputs(isn_quantizer *self) {
    for (size_t i = 0; i < self->graph->input_count; i++) {
        const isn_tensor *input = self->graph->inputs[i];
        isn_statistics *statistics = &self->tensors[input->id].statistics;
        void *data;
        ISN_TRY(isonn_input_data(self->floats, i, &data));
        const float *values = data;
        const size_t count = input->type == ISONN_FLOAT32 ? isn_tensor_elements(input) : 0;
        (void)isn_statistics_add(statistics, values, count);
        for (size_t k = 0; k < count && !statistics->has_fractions; k++)
            statistics->has_fractions = values[k] != floorf(values[k]);
    }
    return ISONN_OK;
}

isonn_status isn_calibrate(isn_quantizer *self) {
    for (size_t id = 0; id < self->graph->tensor_count; id++)
        ISN_TRY(prepare_statistics(self, self->graph->tensors[id]));
    ISN_TRY(isn_open_observable(self, self->draft.module, &self->floats));
    watch watched;
    ISN_TRY(isonn_set_observer(self->floats, observe, &watched));
    for (size_t sample = 0; sample < self->options.sample_count; sample++) {
        watched = (watch){self};
        ISN_TRY(isn_load_sample(self, sample));
        ISN_TRY(note_inputs(self));
        isonn_status status = isonn_run(self->floats);
        if (status == ISONN_OK && watched.spoils_output)
            status = isn_fail_at_node(ISN_FAIL(ISONN_ERROR_DATA, "gives NaN"), watched.first_nan);
        if (status != ISONN_OK)
            return ISN_FAIL_AT(status, "sample %zu", sample);
    }
    return ISONN_OK;
}
