/* The layer that takes a cell through a sequence. */
#include "nnom_internal.h"

typedef struct rnn_layer {
    nnom_rnn_layer_t super;
    nnom_buf_t scratch;
} rnn_layer;

static nnom_status_t build(nnom_layer_t *layer) {
    nnom_rnn_layer_t *rnn = (nnom_rnn_layer_t *)layer;
    nnom_rnn_cell_t *cell = rnn->cell;
    const isn_nnom_view x = isn_nnom_view_of(layer->in->tensor);
    ISN_NNOM_REQUIRE(x.h == 1, NN_SIZE_MISMATCH, "its input is not [steps][features]");
    rnn->timestamp_size = (uint16_t)x.w;
    cell->feature_size = (uint16_t)x.c;
    ISN_NNOM_TRY(isn_nnom_set_output(layer, rnn->return_sequence ? 2 : 1, 1,
                                     rnn->return_sequence ? x.w : 1, cell->units, 7));
    ISN_NNOM_TRY(cell->build(cell));
    layer->comp->size = cell->comp_buf_size;
    layer->stat.macc = cell->macc * rnn->timestamp_size;
    rnn->state_buf = nnom_mem(2 * cell->state_size);
    return rnn->state_buf ? NN_SUCCESS : NN_NO_MEMORY;
}

/* Going backwards too, each output lies at its input's step. */
static nnom_status_t run(nnom_layer_t *layer) {
    const nnom_rnn_layer_t *rnn = (nnom_rnn_layer_t *)layer;
    nnom_rnn_cell_t *cell = rnn->cell;
    int8_t *x = layer->in->tensor->p_data, *y = layer->out->tensor->p_data;
    int8_t *lower = rnn->state_buf, *upper = lower + cell->state_size;
    if (!rnn->stateful)
        nnom_memset(lower, 0, 2 * cell->state_size);
    for (int32_t i = 0; i < rnn->timestamp_size; i++) {
        const int32_t step = rnn->go_backwards ? rnn->timestamp_size - 1 - i : i;
        cell->in_data = x + step * cell->feature_size;
        cell->out_data = y + (rnn->return_sequence ? step * cell->units : 0);
        cell->in_state = cell->in_state == lower ? upper : lower;
        cell->out_state = cell->in_state == lower ? upper : lower;
        ISN_NNOM_TRY(cell->run(cell));
    }
    return NN_SUCCESS;
}

static nnom_status_t release(nnom_layer_t *layer) {
    const nnom_rnn_layer_t *rnn = (nnom_rnn_layer_t *)layer;
    if (rnn->state_buf)
        nnom_free(rnn->state_buf);
    return rnn->cell->free ? rnn->cell->free(rnn->cell) : NN_SUCCESS;
}

nnom_layer_t *rnn_s(nnom_rnn_cell_t *cell, const nnom_rnn_config_t *config) {
    if (!isn_nnom_has(cell) || !isn_nnom_has(config))
        return NULL;
    rnn_layer *own = isn_nnom_new_layer(sizeof *own, NNOM_RNN, build, run);
    if (!own)
        return NULL;
    nnom_rnn_layer_t *rnn = &own->super;
    rnn->super.comp = &own->scratch;
    rnn->super.free = release;
    rnn->cell = cell;
    rnn->return_sequence = config->return_sequence;
    rnn->stateful = config->stateful;
    rnn->go_backwards = config->go_backwards;
    cell->layer = &rnn->super;
    return isn_nnom_configured(&rnn->super, config);
}
