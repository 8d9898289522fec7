/* Walks a model's layers. In the graph each layer's output is [1, height, width, channels]. */
#include "emit.h"
#include "isonn_nnom.h"

#include <stdlib.h>

#define MOST_DEC_BITS 30

typedef struct capture {
    isn_emitter emitter;
    const nnom_layer_t *head;
    isonn_tensor *values; /* of each layer, in the order of a run */
} capture;

static isonn_tensor value_of(const capture *c, const nnom_layer_t *wanted) {
    const isonn_tensor *value = c->values;
    for (const nnom_layer_t *layer = c->head; layer && layer != wanted; layer = layer->shortcut)
        value++;
    return *value;
}

static isonn_tensor as_picture(isn_emitter *e, isonn_tensor x, const nnom_tensor_t *tensor) {
    const isn_nnom_view view = isn_nnom_view_of(tensor);
    return isn_nnom_reshape(e, x, ISN_NUMBERS(1, view.h, view.w, view.c));
}

/* Some layers read a tensor in the order in which NNoM stores it. These two go there and back. */
static isonn_tensor to_stored(isn_emitter *e, isonn_tensor x, const nnom_tensor_t *tensor) {
    if (!isn_nnom_view_of(tensor).is_planar)
        return x;
    return isn_nnom_op(e, "TRANSPOSE", ISONN_INT8, &x, 1,
                       ISN_ATTRIBUTES({"permutation", 4, {0, 3, 1, 2}}));
}

static isonn_tensor from_stored(isn_emitter *e, isonn_tensor x, const nnom_tensor_t *tensor) {
    const isn_nnom_view view = isn_nnom_view_of(tensor);
    if (!view.is_planar)
        return as_picture(e, x, tensor);
    x = isn_nnom_reshape(e, x, ISN_NUMBERS(1, view.c, view.h, view.w));
    return isn_nnom_op(e, "TRANSPOSE", ISONN_INT8, &x, 1,
                       ISN_ATTRIBUTES({"permutation", 4, {0, 2, 3, 1}}));
}

static isonn_tensor_spec port_of(isonn_tensor_spec spec, isonn_role role,
                                 const nnom_layer_t *layer) {
    const bool is_io = layer->type == NNOM_INPUT || layer->type == NNOM_OUTPUT;
    const int32_t bits =
        is_io ? ((const nnom_io_layer_t *)layer)->dec_bit : layer->out->tensor->q_dec[0];
    spec.role = role;
    spec.name = isn_nnom_layer_name(layer);
    spec.scale = ISONN_FIXED_POINT(MIN(MAX(bits, -MOST_DEC_BITS), MOST_DEC_BITS));
    return spec;
}

static isonn_tensor add_input(isn_emitter *e, const nnom_layer_t *layer) {
    const isn_nnom_view x = isn_nnom_view_of(layer->out->tensor);
    const isonn_tensor_spec spec = isn_nnom_shaped(ISONN_INT8, ISN_NUMBERS(1, x.h, x.w, x.c));
    const isonn_tensor input = isn_nnom_tensor(e, port_of(spec, ISONN_ROLE_INPUT, layer));
    return isn_nnom_relabel(e, input, isn_nnom_values(ISONN_INT8));
}

static void add_output(capture *c, const nnom_layer_t *layer) {
    isn_emitter *e = &c->emitter;
    const nnom_tensor_t *tensor = layer->out->tensor;
    const bool is_planar = isn_nnom_view_of(tensor).is_planar;
    int32_t dims[4] = {1};
    for (int i = 0; i < tensor->num_dim; i++)
        dims[i + 1] = tensor->dim[is_planar ? (i + 2) % 3 : i];
    const nnom_layer_t *source = layer->type == NNOM_OUTPUT ? layer->in->hook.io->owner : layer;
    const isonn_tensor y = to_stored(e, value_of(c, source), tensor);
    isn_nnom_relabel(e, isn_nnom_reshape(e, y, dims, tensor->num_dim + 1U),
                     port_of(isn_nnom_values(ISONN_INT8), ISONN_ROLE_OUTPUT, layer));
}

static isonn_tensor add_softmax(isn_emitter *e, isonn_tensor x, const nnom_tensor_t *tensor) {
    x = isn_nnom_reshape(e, x, ISN_NUMBERS((int32_t)tensor_size(tensor)));
    return as_picture(e, isn_nnom_op(e, "FIXED_POINT_SOFTMAX", ISONN_INT8, &x, 1, ISN_NONE),
                      tensor);
}

static isonn_tensor add_merge(capture *c, const nnom_layer_t *layer) {
    isn_emitter *e = &c->emitter;
    const nnom_tensor_t *output = layer->out->tensor;
    isonn_tensor *inputs = isn_nnom_temporary(e, nnom_io_length(layer->in), sizeof *inputs), y;
    if (!inputs)
        return ISONN_NO_TENSOR;
    size_t count = 0;
    for (const nnom_layer_io_t *input = layer->in; input; input = input->aux, count++) {
        const nnom_tensor_t *part = input->tensor;
        inputs[count] = value_of(c, input->hook.io->owner);
        if (layer->type != NNOM_CONCAT &&
            (part->num_dim != output->num_dim ||
             memcmp(part->dim, output->dim, part->num_dim * sizeof *part->dim) != 0))
            inputs[count] = from_stored(e, to_stored(e, inputs[count], part), output);
    }
    if (layer->type == NNOM_CONCAT) {
        const int axis = ((const nnom_concat_layer_t *)layer)->axis + 4 - output->num_dim;
        y = isn_nnom_op(e, "CONCAT", ISONN_INT8, inputs, count,
                        ISN_ATTRIBUTES({"axis", 1, {axis}}));
    } else {
        const char *op = layer->type == NNOM_ADD ? "ADD" : layer->type == NNOM_SUB ? "SUB" : "MUL";
        y = isn_nnom_combine(e, op, ((const nnom_matrix_layer_t *)layer)->oshift, inputs, count);
    }
    free(inputs);
    return y;
}

static isonn_tensor add_resize(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor x) {
    const isn_nnom_view y = isn_nnom_view_of(layer->out->tensor);
    if (layer->type == NNOM_UPSAMPLE) {
        const isonn_tensor sizes = isn_nnom_numbers(e, ISN_NUMBERS(1, y.h, y.w, y.c));
        return isn_nnom_op(e, "RESIZE", ISONN_INT8, ISN_INPUTS(x, sizes),
                           ISN_ATTRIBUTES({"coordinates", .choice = "pixel_center"},
                                          {"nearest", .choice = "floor"}));
    }
    const nnom_border_t edges = ((const nnom_zero_padding_layer_t *)layer)->pad;
    if (layer->type == NNOM_CROPPING) {
        const isonn_tensor inputs[] = {
            x, isn_nnom_numbers(e, ISN_NUMBERS(0, edges.top, edges.left, 0)),
            isn_nnom_numbers(e, ISN_NUMBERS(1, edges.top + y.h, edges.left + y.w, y.c))};
        return isn_nnom_op(e, "SLICE", ISONN_INT8, inputs, 3, ISN_NONE);
    }
    const int32_t amounts[] = {0, 0, edges.top, edges.bottom, edges.left, edges.right, 0, 0};
    const isonn_tensor pairs =
        isn_nnom_constant(e, isn_nnom_shaped(ISONN_INT32, ISN_NUMBERS(4, 2)), amounts);
    return isn_nnom_op(e, "PAD", ISONN_INT8, ISN_INPUTS(x, pairs), ISN_NONE);
}

static isonn_tensor add_dense(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor x) {
    const nnom_dense_layer_t *dense = (const nnom_dense_layer_t *)layer;
    const int32_t depth = (int32_t)tensor_size(layer->in->tensor);
    const int32_t units = (int32_t)dense->output_unit;
    int8_t *rows =
        isn_nnom_plain_rows(e, dense->weight->p_data, units, depth, DENSE_WEIGHT_OPT ? 4 : 0);
    const isn_nnom_product product = {"FULLY_CONNECTED",
                                      isn_nnom_reshape(e, x, ISN_NUMBERS(1, 1, 1, depth)),
                                      isn_nnom_shaped(ISONN_INT8, ISN_NUMBERS(units, depth)),
                                      rows,
                                      0,
                                      isn_nnom_scaling_of(layer)};
    const isonn_tensor y = isn_nnom_weigh(e, product, ISN_ATTRIBUTES({"keep_rank", 1, {1}}));
    free(rows);
    return y;
}

static isonn_tensor add_layer(capture *c, const nnom_layer_t *layer) {
    isn_emitter *e = &c->emitter;
    if (layer->type == NNOM_INPUT)
        return add_input(e, layer);
    const nnom_tensor_t *input = layer->in->tensor, *output = layer->out->tensor;
    const isonn_tensor x = value_of(c, layer->in->hook.io->owner);
    if (layer->type >= NNOM_CONV_2D && layer->type <= NNOM_CONV2D_TRANS)
        return isn_nnom_capture_conv(e, layer, x);
    if (layer->type >= NNOM_ACTIVATION && layer->type <= NNOM_TANH)
        return isn_nnom_tabulate(e, x, ((const nnom_activation_layer_t *)layer)->act,
                                 input->q_dec[0]);
    if (layer->type >= NNOM_MAXPOOL && layer->type <= NNOM_GLOBAL_SUMPOOL)
        return isn_nnom_capture_pool(e, layer, x);
    if (layer->type >= NNOM_CONCAT && layer->type <= NNOM_MULT)
        return add_merge(c, layer);
    if (layer->run == default_run && tensor_size_byte(input) == tensor_size_byte(output))
        return from_stored(e, to_stored(e, x, input), output);
    switch (layer->type) {
    case NNOM_OUTPUT: return x;
    case NNOM_FLATTEN: return as_picture(e, x, output);
    case NNOM_SOFTMAX: return add_softmax(e, x, output);
    case NNOM_ZERO_PADDING:
    case NNOM_CROPPING:
    case NNOM_UPSAMPLE: return add_resize(e, layer, x);
    case NNOM_DENSE: return add_dense(e, layer, to_stored(e, x, input));
    case NNOM_RNN: {
        const isn_nnom_view view = isn_nnom_view_of(input);
        const isonn_tensor steps =
            isn_nnom_reshape(e, to_stored(e, x, input), ISN_NUMBERS(view.w, view.c));
        return as_picture(e, isn_nnom_capture_rnn(e, layer, steps), output);
    }
    default: return isn_nnom_refuse(e, ISONN_ERROR_UNSUPPORTED, "it is the user's own code");
    }
}

static void add_layers(capture *c, const nnom_model_t *source) {
    isn_emitter *e = &c->emitter;
    int number = 0;
    for (const nnom_layer_t *layer = c->head; layer; layer = layer->shortcut) {
        e->name = isn_nnom_layer_name(layer);
        isonn_tensor y = add_layer(c, layer);
        if (layer->actail)
            y = isn_nnom_tabulate(e, y, layer->actail, layer->out->tensor->q_dec[0]);
        c->values[number++] = y;
        if (e->status != ISONN_OK) {
            NNOM_LOG("layer #%d (%s \"%s\") ", number, default_layer_names[layer->type], e->name);
            return;
        }
    }
    e->name = NULL;
    add_output(c, source->tail);
    for (const nnom_layer_t *layer = c->head; layer; layer = layer->shortcut)
        if (layer->type == NNOM_OUTPUT && layer != source->tail)
            add_output(c, layer);
}

isonn_status isonn_nnom_capture(nnom_model_t *source, isonn_model **model) {
    capture c = {.head = source ? source->head : NULL};
    isn_emitter *e = &c.emitter;
    if (model)
        *model = NULL;
    if (!source || !model)
        isn_nnom_refuse(e, ISONN_ERROR_ARGUMENT, "an argument is NULL");
    else if (!source->is_inited || source->status != NN_SUCCESS)
        isn_nnom_refuse(e, ISONN_ERROR_MODEL, "the model is not compiled");
    else
        e->status = isonn_builder_create(NULL, &e->builder);
    size_t count = 1;
    for (const nnom_layer_t *layer = c.head; layer; layer = layer->shortcut)
        count++;
    isonn_tensor *values = c.values = isn_nnom_temporary(e, count, sizeof *values);
    if (source && values)
        add_layers(&c, source);
    if (e->status == ISONN_OK)
        e->status = isonn_builder_finish(e->builder, model);
    if (e->status != ISONN_OK) {
        NNOM_LOG("cannot be captured: %s\n", e->cause ? e->cause : isonn_error_message());
    }
    isonn_builder_release(e->builder);
    free(values);
    return e->status;
}
