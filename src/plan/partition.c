/* Nodes run in phases, which are local and remote by turns. Each node takes the earliest phase of
 * its kind that its inputs allow, which gives the fewest phases. */
#include "plan/partition.h"

#include "base/checked.h"
#include "base/error.h"
#include "ir/module.h"
#include "ir/ops/control.h"
#include "plan/layout.h"

#include <string.h>

typedef struct partitioner {
    const isn_graph *graph;
    const isn_partition_policy *policy;
    isn_backend **backends; /* by node id */
    size_t *phases;         /* by node id; later, each node's partition */
    size_t *tallies;        /* by phase */
    size_t *latest_uses;    /* by variable: the phase that last reads or assigns it */
    const isn_node **order;
    bool *escapes;
} partitioner;

static size_t *latest_use_of(const partitioner *work, const isn_node *node) {
    if (node->op != ISN_OP_READ_VARIABLE && node->op != ISN_OP_ASSIGN_VARIABLE)
        return NULL;
    return &work->latest_uses[((const isn_variable_attrs *)node->attrs)->variable];
}

/* Odd phases are remote. Returns the number of phases from `first` on. Effects keep their order,
 * except that uses of different variables may pass each other. */
static size_t assign_phases(const partitioner *work, size_t first) {
    size_t last = first;
    size_t latest_effect = first;
    size_t latest_barrier = first;
    memset(work->latest_uses, 0, work->graph->module->variable_count * sizeof *work->latest_uses);
    ISN_FOR_EACH_NODE(node, work->graph) {
        const bool has_effects = node->def->flags & ISN_OP_HAS_EFFECTS;
        size_t *latest_use = latest_use_of(work, node);
        size_t phase = latest_use    ? ISN_MAX(*latest_use, latest_barrier)
                       : has_effects ? latest_effect
                                     : first;
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i] && node->inputs[i]->producer)
                phase = ISN_MAX(phase, work->phases[node->inputs[i]->producer->id]);
        phase += phase % 2 != work->backends[node->id]->is_remote;
        work->phases[node->id] = phase;
        if (has_effects) {
            *(latest_use ? latest_use : &latest_barrier) = phase;
            latest_effect = ISN_MAX(latest_effect, phase);
        }
        last = ISN_MAX(last, phase);
    }
    return last + 1 - first;
}

/* Whether a node is worth a transfer: 2 if it multiplies matrices, 0 if it does no work. */
static size_t weight_of(const isn_node *node) {
    switch (node->op) {
    case ISN_OP_CONV:
    case ISN_OP_TRANSPOSE_CONV:
    case ISN_OP_FULLY_CONNECTED:
    case ISN_OP_MATMUL:
    case ISN_OP_ATTENTION: return 2;
    default: return node->def->flags & ISN_OP_IS_VIEW ? 0 : 1;
    }
}

/* Brings home each remote phase whose nodes are all lighter than the graph's heaviest. */
static isonn_status keep_light_phases_local(const partitioner *work) {
    assign_phases(work, 0);
    size_t heaviest = 0;
    ISN_FOR_EACH_NODE(node, work->graph) {
        size_t *phase_weight = &work->tallies[work->phases[node->id]];
        *phase_weight = ISN_MAX(*phase_weight, weight_of(node));
        heaviest = ISN_MAX(heaviest, weight_of(node));
    }
    ISN_FOR_EACH_NODE(node, work->graph)
        if (work->backends[node->id]->is_remote && work->tallies[work->phases[node->id]] < heaviest)
            ISN_TRY(
                work->policy->choose(work->policy->context, node, true, &work->backends[node->id]));
    return ISONN_OK;
}

static void order_by_phase(const partitioner *work) {
    const size_t from_remote = assign_phases(work, 1);
    if (from_remote < assign_phases(work, 0))
        assign_phases(work, 1);
    const size_t phase_limit = work->graph->node_count + 2;
    for (size_t phase = 0; phase <= phase_limit; phase++)
        work->tallies[phase] = 0;
    ISN_FOR_EACH_NODE(node, work->graph)
        work->tallies[work->phases[node->id] + 1]++;
    for (size_t phase = 1; phase <= phase_limit; phase++)
        work->tallies[phase] += work->tallies[phase - 1];
    ISN_FOR_EACH_NODE(node, work->graph)
        work->order[work->tallies[work->phases[node->id]]++] = node;
}

static isonn_status order_nodes(partitioner *work, isn_region *region) {
    bool has_remote = false;
    size_t count = 0;
    ISN_FOR_EACH_NODE(node, work->graph) {
        isn_backend **backend = &work->backends[node->id];
        const isonn_status status =
            work->policy->choose(work->policy->context, node, false, backend);
        if (status != ISONN_OK)
            return isn_fail_at_node(status, node);
        has_remote |= (*backend)->is_remote;
        work->order[count++] = node;
    }
    if (has_remote && !work->policy->after_node) {
        work->latest_uses = ISN_REGION_NEW(region, size_t, work->graph->module->variable_count);
        if (!work->latest_uses)
            return ISONN_ERROR_MEMORY;
        ISN_TRY(keep_light_phases_local(work));
        order_by_phase(work);
    }
    return ISONN_OK;
}

/* A partition is known by the place of its first node. */
static void find_partitions(const partitioner *work) {
    const isn_graph *graph = work->graph;
    const bool alone = work->policy->after_node;
    for (size_t i = 0, begin = 0; i < graph->node_count; i++) {
        if (alone || work->backends[work->order[i]->id] != work->backends[work->order[begin]->id])
            begin = i;
        work->phases[work->order[i]->id] = begin;
    }
    for (size_t id = 0; id < graph->tensor_count; id++) {
        const isn_tensor *tensor = graph->tensors[id];
        work->escapes[id] = alone || tensor->is_output || !tensor->producer;
        for (const isn_use *use = tensor->uses; use && !work->escapes[id]; use = use->next)
            work->escapes[id] = work->phases[use->node->id] != work->phases[tensor->producer->id];
    }
}

static isonn_status lower_partitions(const partitioner *work, const bool *is_lasting,
                                     isn_schedule *schedule) {
    for (size_t begin = 0, end = 0; begin < work->graph->node_count; begin = end) {
        while (end < work->graph->node_count && work->phases[work->order[end]->id] == begin)
            end++;
        isn_backend *backend = work->backends[work->order[begin]->id];
        schedule->backend = backend->name;
        const isn_partition partition = {work->graph, work->order + begin, end - begin,
                                         work->escapes, is_lasting};
        ISN_TRY(backend->lower(backend, &partition, schedule));
        if (work->policy->after_node)
            ISN_TRY(work->policy->after_node(work->order[begin], schedule));
    }
    return ISONN_OK;
}

isonn_status isn_partition_graph(const isn_graph *graph, const bool *is_lasting,
                                 const isn_partition_policy *policy, isn_schedule *schedule) {
    /* A back end may keep a partition's arrays for as long as the schedule. */
    isn_region *region = isn_schedule_region(schedule);
    partitioner work = {graph,
                        policy,
                        ISN_REGION_NEW(region, isn_backend *, graph->node_id_limit),
                        ISN_REGION_NEW(region, size_t, graph->node_id_limit),
                        ISN_REGION_NEW(region, size_t, graph->node_count + 3),
                        NULL,
                        ISN_REGION_NEW(region, const isn_node *, graph->node_count),
                        ISN_REGION_NEW(region, bool, graph->tensor_count)};
    if (!work.backends || !work.phases || !work.tallies || !work.order || !work.escapes)
        return ISONN_ERROR_MEMORY;
    ISN_TRY(order_nodes(&work, region));
    find_partitions(&work);
    return lower_partitions(&work, is_lasting, schedule);
}
