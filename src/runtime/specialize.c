/* Builds a segment's static graph by copying nodes for as long as their shapes can be known. */
#include "base/limits.h"
#include "ir/emit.h"
#include "ir/infer.h"
#include "ir/ops/control.h"
#include "passes/passes.h"
#include "runtime/segment.h"

enum {
    SHAPE_INPUT_BITS = 32
};

/* The graph that nodes are being copied from: the routine's own, or a branch of an IF. */
typedef struct scope {
    isn_routine *routine;
    size_t stamp;
} scope;

typedef struct specializer {
    isonn_program *program;
    isn_value *const *values;
    isn_segment *segment;
    isn_graph *graph;
    bool *is_lasting; /* one for each of the graph's tensors */
    size_t inlined_nodes;
} specializer;

static isn_tensor *find_counterpart(const scope *from, const isn_tensor *source) {
    const isn_counterpart *counterpart = &from->routine->counterparts[source->id];
    return counterpart->stamp == from->stamp ? counterpart->tensor : NULL;
}

static void set_counterpart(const scope *from, const isn_tensor *source, isn_tensor *tensor) {
    from->routine->counterparts[source->id] = (isn_counterpart){tensor, from->stamp};
}

/* Returns the array with room for one more, or after a failure NULL. */
static void *grow(specializer *work, void *array, size_t count, size_t size) {
    if (work->graph->status != ISONN_OK)
        return NULL;
    void *grown = isn_region_grow(&work->graph->region, array, count, size);
    isn_graph_fail(work->graph, grown ? ISONN_OK : ISONN_ERROR_MEMORY);
    return grown;
}

static isn_tensor *add_like(specializer *work, const isn_tensor *source, bool is_lasting) {
    const size_t id = work->graph->tensor_count;
    bool *flags = grow(work, work->is_lasting, id, sizeof *flags);
    size_t *source_ids = grow(work, work->segment->source_ids, id, sizeof *source_ids);
    if (flags && source_ids) {
        flags[id] = is_lasting;
        source_ids[id] = source->id;
        work->is_lasting = flags;
        work->segment->source_ids = source_ids;
    }
    isn_tensor *tensor = isn_emit_tensor_like(work->graph, source);
    tensor->name = source->name;
    tensor->shape = source->shape;
    tensor->declared_shape = source->declared_shape;
    return tensor;
}

static void add_crossing(specializer *work, isn_crossing **list, size_t *count,
                         isn_crossing crossing) {
    isn_crossing *grown = grow(work, *list, *count, sizeof crossing);
    if (!grown)
        return;
    crossing.bytes = isn_tensor_bytes(crossing.tensor);
    grown[(*count)++] = crossing;
    *list = grown;
}

static isn_tensor *add_guard(specializer *work, const isn_tensor *source, isn_certainty certainty) {
    const isn_value *value = work->values[source->id];
    isn_tensor *tensor = add_like(work, source, certainty == ISN_LASTING);
    tensor->shape = value->shape;
    const isn_crossing guard = {source, tensor, certainty, 0, work->graph->input_count};
    if (certainty == ISN_VARYING)
        isn_graph_add_input(work->graph, tensor);
    else if (certainty == ISN_LASTING)
        tensor->data = value->data;
    else if (!(tensor->data = isn_region_copy(&work->graph->region, value->data, value->bytes)))
        isn_graph_fail(work->graph, ISONN_ERROR_MEMORY);
    add_crossing(work, &work->segment->guards, &work->segment->guard_count, guard);
    return tensor;
}

/* What is neither copied yet nor constant was written before the segment. */
static isn_tensor *resolve(specializer *work, const scope *from, const isn_tensor *source) {
    isn_tensor *tensor = find_counterpart(from, source);
    if (tensor)
        return tensor;
    if (isn_tensor_is_constant(source)) {
        tensor = add_like(work, source, true);
        tensor->data = source->data;
    } else {
        tensor = add_guard(work, source, work->values[source->id]->certainty);
    }
    set_counterpart(from, source, tensor);
    return tensor;
}

static bool is_known(const specializer *work, const scope *from, const isn_tensor *source) {
    const isn_tensor *tensor = find_counterpart(from, source);
    if (tensor)
        return tensor->data;
    return isn_tensor_is_constant(source) || work->values[source->id]->certainty != ISN_VARYING;
}

static const isn_tensor *unknown_shape_input(const specializer *work, const scope *from,
                                             const isn_node *node, size_t index) {
    const isn_tensor *input = isn_node_input(node, index);
    return input && node->def->shape_inputs >> index & 1U && !is_known(work, from, input) ? input
                                                                                          : NULL;
}

static isonn_status copy_node(specializer *work, const scope *from, const isn_node *node,
                              bool *is_copied);

static bool encodings_agree(isn_tensor *const *a, isn_tensor *const *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isn_tensor_same_encoding(a[i], b[i]))
            return false;
    return true;
}

static isonn_status inline_branch(specializer *work, const scope *from, const isn_node *node,
                                  bool *is_copied) {
    const isn_tensor *condition = resolve(work, from, node->inputs[0]);
    ISN_TRY(work->graph->status);
    if (isn_tensor_elements(condition) != 1)
        return ISONN_OK;
    const isn_if_attrs *attrs = node->attrs;
    const int32_t taken = *(const uint8_t *)condition->data ? attrs->then_graph : attrs->else_graph;
    const scope branch = {&work->program->routines[taken], ++work->program->stamp};
    const isn_graph *graph = branch.routine->graph;
    work->inlined_nodes += graph->node_count;
    if (work->inlined_nodes > ISN_MAX_NODES / 2 ||
        !encodings_agree(node->inputs + 1, graph->inputs, graph->input_count) ||
        !encodings_agree(node->outputs, graph->outputs, graph->output_count))
        return ISONN_OK;
    for (size_t i = 0; i < graph->input_count; i++) {
        isn_tensor *argument = resolve(work, from, node->inputs[i + 1]);
        if (!isn_shape_compatible(&argument->shape, &graph->inputs[i]->shape))
            return work->graph->status;
        set_counterpart(&branch, graph->inputs[i], argument);
    }
    *is_copied = true;
    for (const isn_node *inner = graph->first; inner && *is_copied; inner = inner->next)
        ISN_TRY(copy_node(work, &branch, inner, is_copied));
    for (size_t i = 0; i < graph->output_count && *is_copied; i++)
        set_counterpart(from, node->outputs[i], resolve(work, &branch, graph->outputs[i]));
    return work->graph->status;
}

/* Weights that a loop or a branch hands back must stay lasting, or each run would copy them. */
static bool pass_constant_on(specializer *work, const scope *from, const isn_node *identity) {
    isn_tensor *input = resolve(work, from, identity->inputs[0]);
    if (work->graph->status != ISONN_OK || !work->is_lasting[input->id] ||
        !isn_tensor_same_encoding(input, identity->outputs[0]))
        return false;
    set_counterpart(from, identity->outputs[0], input);
    return true;
}

static isonn_status copy_operator(specializer *work, const scope *from, const isn_node *node,
                                  bool *is_copied) {
    for (size_t i = 0; i < SHAPE_INPUT_BITS; i++)
        if (unknown_shape_input(work, from, node, i))
            return ISONN_OK;
    isn_graph *graph = work->graph;
    if (node->op == ISN_OP_IDENTITY && pass_constant_on(work, from, node)) {
        *is_copied = true;
        return ISONN_OK;
    }
    isn_tensor **inputs =
        ISN_REGION_NEW(&graph->region, isn_tensor *, node->input_count + node->output_count);
    if (!inputs)
        return ISONN_ERROR_MEMORY;
    isn_tensor **outputs = inputs + node->input_count;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = node->inputs[i] ? resolve(work, from, node->inputs[i]) : NULL;
    for (size_t i = 0; i < node->output_count; i++) {
        outputs[i] = add_like(work, node->outputs[i], false);
        set_counterpart(from, node->outputs[i], outputs[i]);
    }
    graph->origin = node->origin;
    graph->rounding = node->rounding;
    const isn_node *copy = isn_graph_add_node(graph, node->op, node->attrs, inputs,
                                              node->input_count, outputs, node->output_count);
    *is_copied = copy && isn_node_is_static(copy);
    return graph->status;
}

/* Adds no node unless all that this one stands for is static. */
static isonn_status copy_node(specializer *work, const scope *from, const isn_node *node,
                              bool *is_copied) {
    const isn_node *last_kept = work->graph->last;
    isonn_status status = ISONN_OK;
    *is_copied = false;
    if (node->op == ISN_OP_IF && is_known(work, from, node->inputs[0]))
        status = inline_branch(work, from, node, is_copied);
    else if (node->op != ISN_OP_IF && node->op != ISN_OP_WHILE)
        status = copy_operator(work, from, node, is_copied);
    if (status != ISONN_OK)
        return isn_fail_at_node(status, node);
    while (!*is_copied && work->graph->last != last_kept)
        isn_node_remove(work->graph->last);
    return ISONN_OK;
}

/* For these, the values that decide a shape seldom repeat, so a plan for them would be wasted. */
static bool is_better_unplanned(const isn_node *node) {
    return node->op == ISN_OP_SLICE || node->op == ISN_OP_RANGE || node->op == ISN_OP_NONZERO ||
           node->op == ISN_OP_UNIQUE;
}

/* Makes constants of the small values that decide the first node's shapes. Returns false if one of
 * them is not there yet. */
static bool settle_shape_inputs(specializer *work, const scope *from, const isn_node *node) {
    for (size_t i = 0; i < SHAPE_INPUT_BITS && !is_better_unplanned(node); i++) {
        const isn_tensor *input = unknown_shape_input(work, from, node, i);
        const isn_value *value = input ? work->values[input->id] : NULL;
        if (!value ||
            isn_shape_product(&value->shape, 0, value->shape.rank) > ISN_SMALL_TENSOR_ELEMENTS)
            continue;
        if (!value->data)
            return false;
        set_counterpart(from, input, add_guard(work, input, ISN_SETTLED));
    }
    return true;
}

static void add_result(specializer *work, const isn_tensor *source, isn_tensor *tensor) {
    if (!tensor->data && (tensor->is_input || tensor->is_output))
        tensor = isn_emit(work->graph, ISN_OP_IDENTITY, NULL, ISN_TENSORS(tensor),
                          add_like(work, source, false));
    const size_t port = work->graph->input_count + work->graph->output_count;
    isn_graph_add_output(work->graph, tensor);
    add_crossing(work, &work->segment->results, &work->segment->result_count,
                 (isn_crossing){source, tensor, ISN_VARYING, 0, port});
}

static isonn_status finish_graph(specializer *work, const scope *from, size_t begin) {
    isn_segment *segment = work->segment;
    for (size_t position = begin; position < segment->end; position++) {
        const isn_node *node = from->routine->nodes[position];
        work->graph->origin = node->origin;
        for (size_t i = 0; i < node->output_count; i++)
            if (from->routine->needed_until[node->outputs[i]->id] > segment->end)
                add_result(work, node->outputs[i], find_counterpart(from, node->outputs[i]));
    }
    ISN_TRY(work->graph->status);
    ISN_TRY(isn_fold_graph(work->graph));
    for (size_t i = 0; i < segment->result_count; i++) {
        isn_crossing *result = &segment->results[i];
        if (work->is_lasting[result->tensor->id])
            result->certainty = ISN_LASTING;
        else if (result->tensor->data &&
                 isn_tensor_elements(result->tensor) <= ISN_SMALL_TENSOR_ELEMENTS)
            result->certainty = ISN_SETTLED;
    }
    return ISONN_OK;
}

static isonn_status specialize(specializer *work, isn_routine *routine, size_t begin) {
    isn_segment *segment = work->segment = ISN_REGION_NEW(&work->graph->region, isn_segment, 1);
    if (!segment)
        return ISONN_ERROR_MEMORY;
    *segment = (isn_segment){.references = 1, .end = begin, .graph = work->graph};
    const scope from = {routine, ++work->program->stamp};
    if (!settle_shape_inputs(work, &from, routine->nodes[begin])) {
        work->segment = NULL;
        return ISONN_OK;
    }
    for (bool is_copied = true; is_copied && segment->end < routine->graph->node_count;
         segment->end += is_copied)
        ISN_TRY(copy_node(work, &from, routine->nodes[segment->end], &is_copied));
    if (segment->end == begin) {
        segment->end++;
        segment->guard_count = 0;
        work->is_lasting = NULL;
        return work->graph->status;
    }
    if (!work->is_lasting && !(work->is_lasting = ISN_REGION_NEW(&work->graph->region, bool, 1)))
        return ISONN_ERROR_MEMORY;
    return finish_graph(work, &from, begin);
}

isonn_status isn_segment_specialize(isonn_program *program, isn_routine *routine, size_t begin,
                                    isn_value *const *values, isn_segment **segment,
                                    const bool **is_lasting) {
    *segment = NULL;
    specializer work = {program, values, .graph = isn_graph_create(program->module)};
    if (!work.graph)
        return ISONN_ERROR_MEMORY;
    work.graph->name = routine->graph->name;
    const isonn_status status = specialize(&work, routine, begin);
    if (status == ISONN_OK && work.segment)
        *segment = work.segment;
    else
        isn_graph_destroy(work.graph);
    *is_lasting = work.is_lasting;
    return status;
}
