/* Shares a static graph's nodes out among back ends, and has each lower its share. */
#ifndef ISN_PLAN_PARTITION_H
#define ISN_PLAN_PARTITION_H

#include "plan/backend.h"

typedef struct isn_partition_policy {
    void *context;
    /* The back end for a node. With `prefer_local`, a remote one only if nothing else may serve. */
    isonn_status (*choose)(void *context, const isn_node *node, bool prefer_local,
                           isn_backend **backend);
    /* If set, each node is lowered alone, in the graph's order, and this is called after it. */
    isonn_status (*after_node)(const isn_node *node, isn_schedule *schedule);
} isn_partition_policy;

/* Orders the nodes so that tensors move to and from remote back ends as few times as can be.
 * `is_lasting` is as isn_partition describes it. */
isonn_status isn_partition_graph(const isn_graph *graph, const bool *is_lasting,
                                 const isn_partition_policy *policy, isn_schedule *schedule);

#endif
