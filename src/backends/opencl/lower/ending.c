/* Fuses the elementwise nodes that follow a layer into its launch. Integers keep every rounding,
 * because the nodes become one table on the layer's own finished bytes. */
#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/weighted.h"
#include "ir/ops/binary.h"
#include "ir/ops/unary.h"

#define PAIRS (ISN_CL_BYTE_VALUES * ISN_CL_BYTE_VALUES)

typedef struct fusion {
    isn_cl_lowering *lowering;
    const isn_tensor *y; /* the result so far */
    isn_cl_ending ending;
    uint8_t *table; /* NULL until a node is fused into an integer layer */
} fusion;

static void absorb(fusion *f, const isn_node *node) {
    isn_cl_assign(f->lowering, f->y, NULL);
    f->y = node->outputs[0];
}

/* The binary node's other input, if it is ready and nothing broadcasts. */
static const isn_tensor *addend_of(const fusion *f, const isn_node *node) {
    const isn_tensor *other = node->inputs[node->inputs[0] == f->y];
    const size_t elements = isn_tensor_elements(node->outputs[0]);
    const bool is_usable =
        !f->ending.params.has_addend && !isn_cl_state(f->lowering, other)->is_pending &&
        isn_tensor_elements(other) == elements && isn_tensor_elements(f->y) == elements;
    return is_usable ? other : NULL;
}

static void take_addend(fusion *f, const isn_tensor *addend) {
    f->ending.params.has_addend = true;
    f->ending.addend = isn_cl_input(f->lowering, addend);
}

/* If y only feeds MUL(y, gate(y)), as in a swish, gives the MUL and sets *gate. */
static const isn_node *gated_product(const fusion *f, const isn_node **gate) {
    const isn_use *first = f->y->uses;
    if (f->lowering->partition->escapes[f->y->id] || !first || !first->next || first->next->next)
        return NULL;
    const bool is_gate_first = first->node->op != ISN_OP_MUL;
    const isn_node *product = is_gate_first ? first->next->node : first->node;
    *gate = is_gate_first ? first->node : first->next->node;
    return product->op == ISN_OP_MUL && (*gate)->input_count == 1 &&
                   isn_cl_sole_user(f->lowering, (*gate)->outputs[0]) == product
               ? product
               : NULL;
}

/* Returns whether more may follow. */
static bool fuse_real(fusion *f) {
    isn_cl_finish *params = &f->ending.params;
    const isn_node *gate = NULL;
    const isn_node *node = gated_product(f, &gate);
    if (node && gate->op == ISN_OP_LOGISTIC && !isn_node_clamps(node)) {
        absorb(f, gate);
        absorb(f, node);
        f->ending.activation = ISN_CL_SWISH;
        return false;
    }
    node = isn_cl_sole_user(f->lowering, f->y);
    const isn_cl_operator *family = node ? isn_cl_operator_for(f->lowering->backend, node) : NULL;
    if (family == &isn_cl_binary && node->op == ISN_OP_ADD && addend_of(f, node)) {
        take_addend(f, addend_of(f, node));
        params->added_min = isn_binary_clamp_of(node).min;
        params->added_max = isn_binary_clamp_of(node).max;
        absorb(f, node);
        return true;
    }
    if (family != &isn_cl_unary)
        return false;
    if (node->op == ISN_OP_CLAMP) {
        const isn_clamp clamp = ((const isn_clamp_attrs *)node->attrs)->clamp;
        float *min = params->has_addend ? &params->added_min : &params->min;
        float *max = params->has_addend ? &params->added_max : &params->max;
        *min = isn_clamp_apply(clamp, *min);
        *max = isn_clamp_apply(clamp, *max);
    } else {
        f->ending.activation = isn_cl_function_of(node);
        params->alpha = isn_cl_alpha_of(node);
    }
    absorb(f, node);
    return node->op == ISN_OP_CLAMP;
}

static size_t table_size(const fusion *f) {
    return f->ending.params.has_addend ? PAIRS : ISN_CL_BYTE_VALUES;
}

/* Passes each entry through the node. Its other input is the addend, or else the gate's result. */
static void extend_table(fusion *f, const isn_node *node, const isn_node *gate) {
    if (!f->table) {
        f->table = isn_cl_allocate(f->lowering, PAIRS, 1);
        for (size_t i = 0; f->table && i < ISN_CL_BYTE_VALUES; i++)
            f->table[i] = (uint8_t)i;
    }
    size_t bytes = 0;
    uint8_t *gates = gate ? isn_cl_tabulate(f->lowering, gate, &bytes) : NULL;
    uint8_t *results = isn_cl_tabulate(f->lowering, node, &bytes);
    const bool joins_addend = bytes == PAIRS && !gate;
    /* Downward, because the first entries are read until the last has been written. */
    for (size_t i = table_size(f); f->table && results && i-- > 0;) {
        const size_t own = f->table[joins_addend ? i % ISN_CL_BYTE_VALUES : i];
        const size_t other = gates ? gates[own] : joins_addend ? i / ISN_CL_BYTE_VALUES : 0;
        const bool is_own_first = bytes < PAIRS || node->inputs[0] == f->y;
        f->table[i] = results[is_own_first ? own + other * ISN_CL_BYTE_VALUES
                                           : other + own * ISN_CL_BYTE_VALUES];
    }
    isn_cl_release(f->lowering, results);
    isn_cl_release(f->lowering, gates);
}

static bool is_lookup(const fusion *f, const isn_node *node) {
    return node && isn_cl_operator_for(f->lowering->backend, node) == &isn_cl_lookup;
}

static bool fuse_bytes(fusion *f) {
    const isn_node *gate = NULL;
    const isn_node *node = gated_product(f, &gate);
    if (is_lookup(f, node) && is_lookup(f, gate)) {
        extend_table(f, node, gate);
        absorb(f, gate);
        absorb(f, node);
        return true;
    }
    node = isn_cl_sole_user(f->lowering, f->y);
    if (!is_lookup(f, node))
        return false;
    if (isn_cl_indexes_table(node, 0) && isn_cl_indexes_table(node, 1)) {
        if (!addend_of(f, node))
            return false;
        take_addend(f, addend_of(f, node));
    }
    extend_table(f, node, NULL);
    absorb(f, node);
    return true;
}

/* The last layer of a quantized model often feeds only this. */
static void fuse_dequantization(fusion *f) {
    const isn_node *node = isn_cl_sole_user(f->lowering, f->y);
    if (!node || node->op != ISN_OP_DEQUANTIZE || !isn_type_is_8bit(f->y->type) ||
        isn_cl_format(f->lowering->backend, node->outputs[0]->type) != ISN_CL_FLOAT)
        return;
    isn_cl_finish *params = &f->ending.params;
    params->dequantizes = true;
    params->scale = isn_tensor_scale(f->y, 0);
    params->y_bytes = sizeof(float);
    params->is_aligned = false;
    absorb(f, node);
}

isn_cl_finish isn_cl_finish_of(const isn_node *node, isn_clamp clamp, size_t columns) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const isn_cl_encoding encoding = isn_cl_encoding_of(y, clamp, node->rounding);
    return (isn_cl_finish){
        .min = clamp.min,
        .max = clamp.max,
        .rounding = isn_type_is_float(x->type) ? 0 : isn_cl_channel_rescale(node, 0).rounding,
        .zero = encoding.zero,
        .low = encoding.low,
        .high = encoding.high,
        .y_bytes = (int32_t)isn_type_size(y->type),
        .is_aligned = columns % 4 == 0 && isn_type_size(y->type) == isn_type_size(x->type)};
}

isn_cl_ending isn_cl_end_layer(isn_cl_lowering *lowering, const isn_node *node, isn_clamp clamp,
                               size_t columns) {
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    const bool is_real = isn_type_is_float(x->type);
    fusion f = {lowering, y, {isn_cl_finish_of(node, clamp, columns)}};
    if (is_real || (isn_type_is_8bit(x->type) && isn_type_is_8bit(y->type)))
        while (lowering->status == ISONN_OK && (is_real ? fuse_real(&f) : fuse_bytes(&f)))
            continue;
    if (!f.table)
        fuse_dequantization(&f);
    f.ending.params.has_table = f.table != NULL;
    if (f.table)
        f.ending.table = isn_cl_upload(lowering, f.table, table_size(&f));
    isn_cl_release(lowering, f.table);
    f.ending.y = isn_cl_output(lowering, f.y);
    f.ending.result = f.y;
    return f.ending;
}

void isn_cl_define_ending(isn_cl_lowering *lowering, const isn_cl_ending *ending) {
    isn_cl_define(lowering, "ACTIVATION", ending->activation);
    isn_cl_specialize(lowering, "IS_ALIGNED", ending->params.is_aligned);
    isn_cl_specialize(lowering, "ROUNDING", ending->params.rounding);
}
