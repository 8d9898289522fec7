/* The IR as a plug-in sees it. Descriptions lie in a region, and borrow from the graph. */
#ifndef ISN_BACKENDS_PLUGIN_DESCRIBE_H
#define ISN_BACKENDS_PLUGIN_DESCRIBE_H

#include "isonn/plugin.h"
#include "plan/backend.h"

typedef struct isn_described_subgraph {
    isonn_plugin_subgraph subgraph;
    const isn_tensor **boundary; /* its inputs, and then its outputs */
} isn_described_subgraph;

/* Each returns NULL when memory runs out. */
const isonn_plugin_node *isn_describe_node(isn_region *region, const isn_node *node);
/* `seen` has a NULL for each of the graph's tensors, and is left so. */
const isn_described_subgraph *isn_describe_partition(isn_region *region,
                                                     const isn_partition *partition,
                                                     const isonn_plugin_tensor **seen);

#endif
