/* What is wrong with a graph's nodes, so that one failure can list it all. */
#ifndef ISN_QUANTIZE_FINDINGS_H
#define ISN_QUANTIZE_FINDINGS_H

#include "ir/graph.h"

/* Zero it and set `region` to begin. */
typedef struct isn_findings {
    isn_region *region;
    const char **lines;
    size_t count;
    size_t latest_origin;
} isn_findings;

/* Files this thread's message under the node, unless the latest line is about the same operator of
 * the file. Running out of memory fails the node's graph. */
void isn_add_finding(isn_findings *findings, const isn_node *node);

/* ISONN_OK without any. Otherwise the message is "3 nodes <verdict>:", and then the lines. */
isonn_status isn_report_findings(const isn_findings *findings, const char *verdict);

#endif
