/* Compiling and running a model. */
#include "nnom_internal.h"

nnom_status_t isn_nnom_set_output(nnom_layer_t *layer, int rank, int64_t h, int64_t w, int64_t c,
                                  int32_t dec_bit) {
    ISN_NNOM_REQUIRE(h > 0 && w > 0 && c > 0, NN_ARGUMENT_ERROR,
                     "its output would be empty: a size is 0, or too large for its input");
    ISN_NNOM_REQUIRE((h | w | c) <= UINT16_MAX && h * w * c <= ISN_NNOM_MOST_ELEMENTS,
                     NN_LENGTH_ERROR, "its output is past the limit of 65535 a side, 2^28 in all");
    ISN_NNOM_REQUIRE((rank > 2 || h == 1) && (rank > 1 || w == 1), NN_SIZE_MISMATCH,
                     "it works along an axis that its input lacks");
    const nnom_shape_data_t dim[] = {(uint16_t)h, (uint16_t)w, (uint16_t)c};
    layer->out->tensor = tensor_set_attr_v(new_tensor(NNOM_QTYPE_PER_TENSOR, (uint32_t)rank, 1),
                                           dec_bit, 0, dim + 3 - rank, (uint32_t)rank, 8);
    return layer->out->tensor ? NN_SUCCESS : NN_NO_MEMORY;
}

nnom_status_t isn_nnom_check_shift(int64_t shift) {
    ISN_NNOM_REQUIRE(shift >= 0 && shift <= ISN_NNOM_MOST_SHIFT, NN_ARGUMENT_ERROR,
                     "a shift is not from 0 to 30");
    return NN_SUCCESS;
}

static bool is_merge(const nnom_layer_t *layer) {
    return layer->type >= NNOM_LAMBDA && layer->type <= NNOM_MULT;
}

/* In NNoM some layers keep their Q format after any activation, and later shifts depend on it. */
static bool notes_activation(const nnom_layer_t *layer) {
    return layer->type != NNOM_INPUT && layer->type != NNOM_CONCAT &&
           layer->type != NNOM_CROPPING && layer->type != NNOM_FLATTEN &&
           layer->type != NNOM_RESHAPE;
}

static nnom_status_t build_layer(nnom_layer_t *layer) {
    ISN_NNOM_REQUIRE(!layer->in->aux || is_merge(layer), NN_ARGUMENT_ERROR, "it takes one input");
    for (nnom_layer_io_t *input = layer->in; input && input->hook.io; input = input->aux) {
        input->tensor = input->hook.io->tensor;
        ISN_NNOM_REQUIRE(input->tensor->bitwidth == 8 || layer->type == NNOM_LAMBDA,
                         NN_ARGUMENT_ERROR, "only 8-bit tensors are supported");
    }
    ISN_NNOM_TRY(layer->build(layer));
    nnom_tensor_t *output = layer->out->tensor;
    ISN_NNOM_REQUIRE(tensor_size(output) > 0 && output->num_dim <= 3, NN_ARGUMENT_ERROR,
                     "it made no output of rank 1 to 3");
    if (layer->actail && notes_activation(layer))
        output->q_dec[0] = act_get_dec_bit(layer->actail->type, output->q_dec[0]);
    return NN_SUCCESS;
}

/* Leaves in *place the layer that failed, if one did. */
static nnom_status_t compile(nnom_model_t *model, nnom_layer_t **place) {
    const char *reason = NULL;
    const nnom_status_t earlier = isn_nnom_take_fault(&reason);
    ISN_NNOM_REQUIRE(earlier == NN_SUCCESS, earlier, reason);
    ISN_NNOM_REQUIRE(model->head && model->head->type == NNOM_INPUT && !model->head->in->hook.io,
                     NN_ARGUMENT_ERROR, "a model begins with an Input layer");
    ISN_NNOM_REQUIRE(isn_nnom_order(model->head), NN_ARGUMENT_ERROR,
                     "a layer waits for a second Input, or for itself");
    nnom_layer_t *last = NULL;
    bool has_tail = false;
    for (*place = model->head; *place; *place = last->shortcut) {
        last = *place;
        ISN_NNOM_REQUIRE(last == model->head || last->type != NNOM_INPUT, NN_ARGUMENT_ERROR,
                         "a model has one Input layer");
        ISN_NNOM_TRY(build_layer(last));
        model->total_ops += last->stat.macc;
        has_tail |= last == model->tail;
    }
    ISN_NNOM_REQUIRE(has_tail || !model->tail, NN_ARGUMENT_ERROR,
                     "the output is not connected to the input");
    model->tail = has_tail ? model->tail : last;
    return isn_nnom_plan(model);
}

static void log_failure(const nnom_model_t *model, const nnom_layer_t *layer, const char *reason,
                        nnom_status_t status) {
    int number = 1;
    for (const nnom_layer_t *before = model->head; layer && before != layer; number++)
        before = before->shortcut;
    NNOM_LOG("Error %d: ", (int)status);
    if (layer) {
        NNOM_LOG("layer #%d (%s \"%s\"): ", number, default_layer_names[layer->type],
                 isn_nnom_layer_name(layer));
    }
    NNOM_LOG("%s\n", reason);
    (void)number, (void)reason, (void)status; /* NNOM_LOG may be empty */
}

nnom_status_t model_compile(nnom_model_t *model, nnom_layer_t *input, nnom_layer_t *output) {
    if (!model || model->is_inited)
        return NN_ARGUMENT_ERROR;
    model->is_inited = true;
    model->head = input;
    model->tail = output;
    nnom_layer_t *place = NULL;
    const char *reason = "it could not be built";
    model->status = compile(model, &place);
    isn_nnom_take_fault(&reason);
    if (model->status != NN_SUCCESS) {
        log_failure(model, place, reason, model->status);
        return model->status;
    }
    NNOM_LOG("Model compiled: %lu multiply-adds, %lu bytes of memory\n",
             (unsigned long)model->total_ops, (unsigned long)nnom_mem_stat());
    return NN_SUCCESS;
}

nnom_status_t sequencial_compile(nnom_model_t *model) {
    return model_compile(model, model ? model->head : NULL, NULL);
}

static nnom_status_t run_layer(nnom_layer_t *layer) {
    const uint32_t start = nnom_us_get();
    ISN_NNOM_TRY(layer->run(layer));
    if (layer->actail)
        ISN_NNOM_TRY(act_tensor_run(layer->actail, layer->out->tensor));
    layer->stat.time = nnom_us_get() - start;
    return NN_SUCCESS;
}

nnom_status_t model_run_to(nnom_model_t *model, nnom_layer_t *last) {
    if (!model || !model->is_inited)
        return NN_ARGUMENT_ERROR;
    ISN_NNOM_TRY(model->status);
    for (nnom_layer_t *layer = model->head; layer; layer = layer == last ? NULL : layer->shortcut) {
        nnom_status_t status = run_layer(layer);
        if (status == NN_SUCCESS && model->layer_callback)
            status = model->layer_callback(model, layer);
        if (status != NN_SUCCESS) {
            log_failure(model, layer, "it, or the callback, ended the run", status);
            return status;
        }
    }
    return NN_SUCCESS;
}

nnom_status_t model_run(nnom_model_t *model) {
    return model_run_to(model, NULL);
}

nnom_status_t model_set_callback(nnom_model_t *model, nnom_callback_t *callback) {
    if (!model)
        return NN_ARGUMENT_ERROR;
    if (model->layer_callback && model->layer_callback != callback)
        return NN_LENGTH_ERROR;
    model->layer_callback = callback;
    return NN_SUCCESS;
}

void model_delete_callback(nnom_model_t *model) {
    if (model)
        model->layer_callback = NULL;
}

nnom_status_t check_model_version(unsigned long version) {
    if (version == NNOM_VERSION)
        return NN_SUCCESS;
    NNOM_LOG("Warning: the model is from NNoM %lu.%lu.%lu, and this interface is that of 0.4.3\n",
             version / 10000, version / 100 % 100, version % 100);
    return (nnom_status_t)-NN_ARGUMENT_ERROR;
}
