/* Making, connecting, ordering and deleting layers. */
#include "nnom_internal.h"

void *isn_nnom_new_layer(size_t size, nnom_layer_type_t type, nnom_layer_method_t *build,
                         nnom_layer_method_t *run) {
    nnom_layer_t *layer = nnom_mem(size + 2 * sizeof(nnom_layer_io_t));
    if (!layer)
        return NULL;
    layer->type = type;
    layer->build = build;
    layer->run = run;
    layer->in = (void *)((char *)layer + size);
    layer->out = layer->in + 1;
    layer->in->owner = layer->out->owner = layer;
    layer->in->type = layer->out->type = NNOM_TENSOR_BUF_TEMP;
    return layer;
}

nnom_layer_t *isn_nnom_configured(nnom_layer_t *layer, const void *config) {
    if (layer)
        layer->config = (nnom_layer_config_t *)config;
    return layer;
}

nnom_layer_t *isn_nnom_in_place(nnom_layer_t *layer) {
    if (layer)
        layer->out->type = NNOM_TENSOR_BUF_NULL;
    return layer;
}

size_t nnom_io_length(nnom_layer_io_t *io) {
    size_t length = 0;
    for (; io; io = io->aux)
        length++;
    return length;
}

size_t nnom_hook_length(nnom_layer_hook_t *hook) {
    size_t length = 0;
    for (; hook; hook = hook->next)
        length++;
    return length;
}

static nnom_layer_t *join(nnom_layer_t *layer, nnom_layer_t *source) {
    if (!isn_nnom_has(layer) || !isn_nnom_has(source))
        return NULL;
    nnom_layer_io_t *input = layer->in;
    while (input->aux)
        input = input->aux;
    if (input->hook.io && !(input = input->aux = nnom_mem(sizeof *input)))
        return NULL;
    input->owner = layer;
    nnom_layer_hook_t *reader = &source->out->hook;
    while (reader->next)
        reader = reader->next;
    if (reader->io && !(reader = reader->next = nnom_mem(sizeof *reader)))
        return NULL;
    reader->io = input;
    input->hook.io = source->out;
    return layer;
}

static nnom_layer_t *merge_two(nnom_layer_t *layer, nnom_layer_t *first, nnom_layer_t *second) {
    return join(join(layer, first), second);
}

static nnom_layer_t *merge_many(nnom_layer_t *layer, int count, ...) {
    va_list sources;
    va_start(sources, count);
    for (int i = 0; i < count; i++)
        layer = join(layer, va_arg(sources, nnom_layer_t *));
    va_end(sources);
    return layer;
}

static nnom_layer_t *activate(nnom_activation_t *act, nnom_layer_t *layer) {
    if (!isn_nnom_has(act) || !isn_nnom_has(layer))
        return NULL;
    if (layer->actail != act)
        act_delete(layer->actail);
    layer->actail = act;
    return layer;
}

static nnom_status_t append(nnom_model_t *model, nnom_layer_t *layer) {
    if (!isn_nnom_has(model))
        return NN_ARGUMENT_ERROR;
    nnom_layer_t *last = model->head;
    while (last && last->out->hook.io)
        last = last->out->hook.io->owner;
    if (!isn_nnom_has(layer) || (last && !join(layer, last)))
        return NN_NO_MEMORY;
    if (!last)
        model->head = layer;
    return NN_SUCCESS;
}

nnom_model_t *new_model(nnom_model_t *model) {
    const bool allocates = !model;
    isn_nnom_take_fault(NULL);
    if (allocates && !(model = nnom_mem(sizeof *model)))
        return NULL;
    *model = (nnom_model_t){.add = append,
                            .hook = join,
                            .merge = merge_two,
                            .mergex = merge_many,
                            .active = activate,
                            .is_allocated = allocates,
                            .status = NN_ARGUMENT_ERROR};
    return model;
}

static bool is_ordered(const nnom_layer_t *layer, const nnom_layer_t *last) {
    return layer == last || layer->shortcut;
}

static bool is_ready(const nnom_layer_t *layer, const nnom_layer_t *last) {
    for (const nnom_layer_io_t *input = layer->in; input; input = input->aux)
        if (!input->hook.io || !is_ordered(input->hook.io->owner, last))
            return false;
    return !is_ordered(layer, last);
}

/* Depth first, as NNoM's callbacks see it. Only forks recurse. Returns the new last layer. */
static nnom_layer_t *order_after(nnom_layer_t *last) {
    const nnom_layer_hook_t *hook = &last->out->hook;
    while (hook && hook->io) {
        nnom_layer_t *reader = hook->io->owner;
        hook = hook->next;
        if (!is_ready(reader, last))
            continue;
        last->shortcut = reader;
        last = hook ? order_after(reader) : reader;
        hook = hook ? hook : &reader->out->hook;
    }
    return last;
}

bool isn_nnom_order(nnom_layer_t *head) {
    const nnom_layer_t *last = order_after(head);
    for (const nnom_layer_t *layer = head; layer; layer = layer->shortcut)
        for (const nnom_layer_hook_t *hook = &layer->out->hook; hook && hook->io; hook = hook->next)
            if (!is_ordered(hook->io->owner, last))
                return false;
    return true;
}

static void delete_layer(nnom_layer_t *layer) {
    if (layer->free)
        layer->free(layer);
    for (nnom_layer_io_t *input = layer->in->aux, *next; input; input = next) {
        next = input->aux;
        nnom_free(input);
    }
    for (nnom_layer_hook_t *reader = layer->out->hook.next, *next; reader; reader = next) {
        next = reader->next;
        nnom_free(reader);
    }
    delete_tensor(layer->out->tensor);
    act_delete(layer->actail);
    nnom_free(layer);
}

void model_delete(nnom_model_t *model) {
    if (!model)
        return;
    if (model->head && !model->head->shortcut)
        order_after(model->head);
    for (nnom_layer_t *layer = model->head, *next; layer; layer = next) {
        next = layer->shortcut;
        delete_layer(layer);
    }
    if (model->blocks)
        nnom_free(model->blocks);
    if (model->arena)
        nnom_free(model->arena);
    if (model->is_allocated)
        nnom_free(model);
    else
        *model = (nnom_model_t){.status = NN_ARGUMENT_ERROR};
    isn_nnom_forget_memory();
}
