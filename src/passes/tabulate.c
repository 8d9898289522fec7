/* Elementwise arithmetic on one 8-bit tensor and scalar constants has 256 possible results. Where
 * two or more such nodes end in 8 bits again, the reference works out all of them for one LOOKUP.
 */
#include "ir/ops/unary.h"
#include "passes/rewrite.h"

#define MAX_OPERANDS 3
#define WIDEST_ELEMENT 8

/* A tensor's value for each value of `root`, from the lowest. */
typedef struct function {
    isn_tensor *root;
    const void *values;
} function;

typedef struct tables {
    function *of_tensor;
    size_t count;
    isn_region region;
    uint8_t ramps[2][ISN_BYTE_TABLE_SIZE]; /* every uint8, and every int8 */
} tables;

static function function_of(const tables *known, isn_tensor *tensor) {
    if (tensor->id < known->count && known->of_tensor[tensor->id].root)
        return known->of_tensor[tensor->id];
    if (!isn_type_is_8bit(tensor->type))
        return (function){0};
    return (function){tensor, known->ramps[tensor->type == ISONN_INT8]};
}

/* Computes the node on a list of 256 values. Returns its root, or NULL if it has no single one. */
static isn_tensor *evaluate(const tables *known, const isn_node *node, void *values,
                            bool *is_chain) {
    isn_tensor operands[MAX_OPERANDS], result = *node->outputs[0], *inputs[MAX_OPERANDS];
    const void *data[MAX_OPERANDS];
    isn_tensor *root = NULL, *output = &result;
    for (size_t i = 0; i < node->input_count; i++) {
        isn_tensor *x = node->inputs[i];
        if (!x || x->quant.count > 1)
            return NULL;
        operands[i] = *x;
        inputs[i] = &operands[i];
        data[i] = x->data;
        if (x->data && (node->op == ISN_OP_LOOKUP ? i == 1 : node->op == ISN_OP_GATHER && i == 0))
            continue;
        if (x->data && isn_tensor_elements(x) == 1) {
            operands[i].shape.rank = 0;
            continue;
        }
        const function f = x->data ? (function){0} : function_of(known, x);
        if (!f.root || (root && f.root != root) || f.root->shape.rank != result.shape.rank)
            return NULL;
        root = f.root;
        *is_chain |= root != x;
        data[i] = f.values;
        operands[i].shape = ISN_SHAPE(ISN_BYTE_TABLE_SIZE);
    }
    result.shape = ISN_SHAPE(ISN_BYTE_TABLE_SIZE);
    isn_node flat = *node;
    flat.inputs = inputs;
    flat.outputs = &output;
    const isonn_status status =
        root ? node->graph->module->evaluate(&flat, data, &values) : ISONN_OK;
    isn_graph_fail(node->graph, status == ISONN_ERROR_MEMORY ? status : ISONN_OK);
    return status == ISONN_OK ? root : NULL;
}

static void tabulate(isn_node *node, void *context) {
    tables *known = context;
    isn_tensor *y = node->outputs[0];
    const bool reads_list =
        node->op == ISN_OP_GATHER && node->inputs[0]->data && node->inputs[0]->shape.rank == 1;
    const bool is_pointwise = node->def->flags & ISN_OP_IS_ELEMENTWISE || reads_list ||
                              node->op == ISN_OP_IDENTITY || node->op == ISN_OP_LOOKUP;
    if (!is_pointwise || node->input_count > MAX_OPERANDS || y->quant.count > 1 || y->data)
        return;
    _Alignas(WIDEST_ELEMENT) uint8_t values[ISN_BYTE_TABLE_SIZE * WIDEST_ELEMENT] = {0};
    bool is_chain = false;
    isn_tensor *root = evaluate(known, node, values, &is_chain);
    if (!root)
        return;
    const void *kept =
        isn_region_copy(&known->region, values, ISN_BYTE_TABLE_SIZE * isn_type_size(y->type));
    if (isn_graph_fail(node->graph, kept ? ISONN_OK : ISONN_ERROR_MEMORY) != ISONN_OK)
        return;
    known->of_tensor[y->id] = (function){root, kept};
    if (is_chain && isn_type_is_8bit(y->type) && node->op != ISN_OP_IDENTITY) {
        isn_tensor *table =
            isn_emit_constant(node->graph, y->type, ISN_SHAPE(ISN_BYTE_TABLE_SIZE), values);
        isn_try_replace(node, ISN_OP_LOOKUP, NULL, ISN_TENSORS(root, table));
    }
}

isonn_status isn_tabulate(isn_graph *graph) {
    tables known = {.count = graph->tensor_count, .region = {graph->region.allocator}};
    known.of_tensor = ISN_REGION_NEW(&known.region, function, known.count);
    for (int i = 0; i < ISN_BYTE_TABLE_SIZE; i++) {
        known.ramps[0][i] = (uint8_t)i;
        known.ramps[1][i] = (uint8_t)(i + INT8_MIN);
    }
    const isonn_status status =
        known.of_tensor ? isn_rewrite_graph(graph, tabulate, &known) : ISONN_ERROR_MEMORY;
    isn_region_clear(&known.region);
    return status;
}
